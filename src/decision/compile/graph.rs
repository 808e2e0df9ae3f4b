//! Orders a workflow's nodes so that each comes after those that it reads.

use std::collections::BTreeSet;

pub struct Ordered {
    /// Every node. Those in or behind a cycle come last.
    pub order: Vec<usize>,
    /// One cycle, if there is any, with its first node repeated at the end.
    pub cycle: Option<Vec<usize>>,
}

/// `reads[n]` holds the nodes that node `n` reads. Ties keep the order written.
pub fn order(reads: &[BTreeSet<usize>]) -> Ordered {
    let mut readers = vec![Vec::new(); reads.len()];
    for (node, read) in reads.iter().enumerate() {
        read.iter().for_each(|&other| readers[other].push(node));
    }
    let mut waiting: Vec<usize> = reads.iter().map(BTreeSet::len).collect();
    let mut ready: BTreeSet<usize> = (0..reads.len()).filter(|&n| waiting[n] == 0).collect();
    let mut order = Vec::with_capacity(reads.len());
    while let Some(node) = ready.pop_first() {
        order.push(node);
        for &reader in &readers[node] {
            waiting[reader] -= 1;
            if waiting[reader] == 0 {
                ready.insert(reader);
            }
        }
    }
    let stuck: BTreeSet<usize> = (0..reads.len()).filter(|&n| waiting[n] > 0).collect();
    let cycle = find_cycle(reads, &stuck);
    order.extend(stuck);
    Ordered { order, cycle }
}

/// Every stuck node reads another, so following them must come round.
fn find_cycle(reads: &[BTreeSet<usize>], stuck: &BTreeSet<usize>) -> Option<Vec<usize>> {
    let mut walked = Vec::new();
    let mut node = *stuck.first()?;
    loop {
        let seen = walked.iter().position(|&earlier| earlier == node);
        walked.push(node);
        if let Some(start) = seen {
            return Some(walked.split_off(start));
        }
        node = *reads[node].intersection(stuck).next()?;
    }
}
