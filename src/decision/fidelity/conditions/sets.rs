//! Sets of cases, as reduced decision diagrams over the classes of each column's values.
//!
//! Equal sets are the same number. Each operation recurses once for each column. When the steps run
//! out every operation gives the empty set, so callers ask [`Sets::is_spent`] before they conclude.

use std::collections::{BTreeSet, HashMap, HashSet};

use indexmap::IndexSet;

pub type Set = usize;
pub const NOTHING: Set = 0;
pub const EVERYTHING: Set = 1;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Operation {
    Both,
    Either,
    Differ,
}

pub struct Sets {
    /// How many classes each column has.
    pub widths: Vec<usize>,
    /// A column, and the set that each of its classes leads to.
    branches: IndexSet<(usize, Vec<Set>)>,
    /// The share of all cases that each set holds.
    shares: Vec<f64>,
    combined: HashMap<(Operation, Set, Set), Set>,
    fixed: HashMap<(Set, usize, usize), Set>,
    steps_left: Option<usize>,
}

impl Sets {
    pub fn new(steps: usize) -> Self {
        Self {
            widths: Vec::new(),
            branches: IndexSet::from([NOTHING, EVERYTHING].map(|end| (usize::MAX, vec![end]))),
            shares: vec![0.0, 1.0],
            combined: HashMap::new(),
            fixed: HashMap::new(),
            steps_left: Some(steps),
        }
    }

    pub fn is_spent(&self) -> bool {
        self.steps_left.is_none()
    }

    pub fn steps_left(&self) -> usize {
        self.steps_left.unwrap_or(0)
    }

    /// Whether there were enough steps left.
    pub fn spend(&mut self, steps: usize) -> bool {
        self.steps_left = self.steps_left.and_then(|left| left.checked_sub(steps));
        !self.is_spent()
    }

    pub fn share(&self, set: Set) -> f64 {
        self.shares[set]
    }

    fn branch(&mut self, column: usize, children: Vec<Set>) -> Set {
        if children.iter().all(|child| *child == children[0]) {
            return children[0];
        }
        let share = children.iter().map(|&it| self.shares[it]).sum::<f64>() / children.len() as f64;
        let (set, is_new) = self.branches.insert_full((column, children));
        self.shares.extend(is_new.then_some(share));
        set
    }

    fn child(&self, set: Set, column: usize, class: usize) -> Set {
        match &self.branches[set] {
            (own, children) if *own == column => children[class],
            _ => set,
        }
    }

    /// The cases in which a column's class is one of those chosen.
    pub fn of(&mut self, column: usize, chosen: impl Fn(usize) -> bool) -> Set {
        if !self.spend(self.widths[column]) {
            return NOTHING;
        }
        let children = (0..self.widths[column]).map(|class| usize::from(chosen(class)));
        self.branch(column, children.collect())
    }

    pub fn both(&mut self, a: Set, b: Set) -> Set {
        self.combine(Operation::Both, a, b)
    }

    pub fn either(&mut self, a: Set, b: Set) -> Set {
        self.combine(Operation::Either, a, b)
    }

    /// The cases in exactly one of the two.
    pub fn differ(&mut self, a: Set, b: Set) -> Set {
        self.combine(Operation::Differ, a, b)
    }

    pub fn complement(&mut self, set: Set) -> Set {
        self.differ(set, EVERYTHING)
    }

    fn combine(&mut self, operation: Operation, a: Set, b: Set) -> Set {
        let (a, b) = (a.min(b), a.max(b));
        match (operation, a) {
            (Operation::Differ, _) if a == b => return NOTHING,
            (Operation::Both, NOTHING) | (Operation::Either, EVERYTHING) => return a,
            (Operation::Both, EVERYTHING) | (_, NOTHING) => return b,
            _ if a == b => return a,
            _ => {}
        }
        if let Some(&known) = self.combined.get(&(operation, a, b)) {
            return known;
        }
        let column = self.branches[a].0.min(self.branches[b].0);
        if !self.spend(self.widths[column]) {
            return NOTHING;
        }
        let children = (0..self.widths[column]).map(|class| {
            let (a, b) = (self.child(a, column, class), self.child(b, column, class));
            self.combine(operation, a, b)
        });
        let children = children.collect();
        let set = self.branch(column, children);
        self.combined.insert((operation, a, b), set);
        set
    }

    /// What is left of a set once a column's class is known.
    pub fn fix(&mut self, set: Set, column: usize, class: usize) -> Set {
        let own = self.branches[set].0;
        if own >= column {
            return self.child(set, column, class);
        }
        if let Some(&known) = self.fixed.get(&(set, column, class)) {
            return known;
        }
        if !self.spend(self.widths[own]) {
            return NOTHING;
        }
        let children = self.branches[set].1.clone().into_iter();
        let children = children.map(|it| self.fix(it, column, class)).collect();
        let left = self.branch(own, children);
        self.fixed.insert((set, column, class), left);
        left
    }

    /// The columns on which membership of any of these sets depends.
    pub fn columns(&mut self, sets: impl IntoIterator<Item = Set>) -> BTreeSet<usize> {
        let mut pending: Vec<Set> = sets.into_iter().collect();
        let (mut columns, mut seen) = (BTreeSet::new(), HashSet::new());
        while let Some(set) = pending.pop() {
            if set > EVERYTHING && seen.insert(set) && self.spend(self.branches[set].1.len()) {
                columns.insert(self.branches[set].0);
                pending.extend(&self.branches[set].1);
            }
        }
        columns
    }

    /// One case of a set, as the classes of the columns that put it there.
    pub fn example(&self, mut set: Set) -> Vec<(usize, usize)> {
        let mut case = Vec::new();
        while set > EVERYTHING {
            let (column, children) = &self.branches[set];
            let class = children.iter().position(|it| *it != NOTHING).unwrap_or(0);
            case.push((*column, class));
            set = children[class];
        }
        case
    }
}
