//! Pairs the items of two lists, by one test after another, from the surest to the loosest.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::hash::Hash;

/// How far each way an edited item is looked for, among the items that have no exact twin.
const REACH: usize = 8;

/// The share of their words that two items must have in common to be one item, edited.
const LIKENESS: f32 = 0.5;

pub struct Pairs<'a, T> {
    before: &'a [T],
    after: &'a [T],
    later: Vec<Option<usize>>,
    taken: Vec<bool>,
}

impl<'a, T> Pairs<'a, T> {
    pub fn new(before: &'a [T], after: &'a [T]) -> Self {
        Self {
            before,
            after,
            later: vec![None; before.len()],
            taken: vec![false; after.len()],
        }
    }

    /// For each earlier item, the index of the later item that continues it, if any does.
    pub fn finish(self) -> Vec<Option<usize>> {
        self.later
    }

    fn join(&mut self, earlier: usize, later: usize) {
        self.later[earlier] = Some(later);
        self.taken[later] = true;
    }

    /// The later items that are still unpaired, in order, by key.
    fn free<K: Hash + Eq>(&self, key: impl Fn(&'a T) -> Option<K>) -> HashMap<K, VecDeque<usize>> {
        let mut free: HashMap<K, VecDeque<usize>> = HashMap::new();
        for (index, item) in self.after.iter().enumerate() {
            if let (false, Some(key)) = (self.taken[index], key(item)) {
                free.entry(key).or_default().push_back(index);
            }
        }
        free
    }

    pub fn equal<K: Hash + Eq>(mut self, key: impl Fn(&'a T) -> Option<K>) -> Self {
        let mut free = self.free(&key);
        for (index, item) in self.before.iter().enumerate() {
            if self.later[index].is_none()
                && let Some(twin) = key(item).and_then(|key| free.get_mut(&key)?.pop_front())
            {
                self.join(index, twin);
            }
        }
        self
    }

    /// Pairs nearby items of one group that share most of their words. The most alike go first, so
    /// that a removed item cannot claim its neighbour's edit.
    pub fn alike<K: Hash + Eq>(
        mut self,
        group: impl Fn(&'a T) -> K,
        text: impl Fn(&'a T) -> &'a str,
        may_pair: impl Fn(&T, &T) -> bool,
    ) -> Self {
        let free = self.free(|item| Some(group(item)));
        let mut candidates = Vec::new();
        // Where the item would stand if nothing had been added since the last pair.
        let mut expected = 0;
        for (earlier, item) in self.before.iter().enumerate() {
            if let (None, Some(free)) = (self.later[earlier], free.get(&group(item))) {
                let middle = free.partition_point(|later| *later < expected);
                let nearby =
                    free.range(middle.saturating_sub(REACH)..free.len().min(middle + REACH));
                for &later in nearby.filter(|later| may_pair(item, &self.after[**later])) {
                    candidates.push((
                        likeness(text(item), text(&self.after[later])),
                        earlier,
                        later,
                    ));
                }
            }
            expected = self.later[earlier].unwrap_or(expected) + 1;
        }
        candidates.retain(|(likeness, ..)| *likeness >= LIKENESS);
        candidates.sort_by(|left, right| right.0.total_cmp(&left.0));
        for (_, earlier, later) in candidates {
            if self.later[earlier].is_none() && !self.taken[later] {
                self.join(earlier, later);
            }
        }
        self
    }
}

fn likeness(left: &str, right: &str) -> f32 {
    let left: BTreeSet<&str> = left.split_whitespace().collect();
    let right: BTreeSet<&str> = right.split_whitespace().collect();
    2.0 * left.intersection(&right).count() as f32 / (left.len() + right.len()).max(1) as f32
}
