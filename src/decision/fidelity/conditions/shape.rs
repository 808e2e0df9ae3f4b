//! A provision's formula, cut down to the grain at which one table expresses it.
//!
//! Tests without an input are left out. Tests that share an input become one atom, since the table
//! does not show them apart, and so does a list whose connective is not stated.

use std::collections::BTreeSet;

use super::Mapped;
use super::sets::{EVERYTHING, NOTHING, Set, Sets};
use crate::language::logic::{Formula, Leaf};

/// A part of the formula that some inputs decide by themselves.
pub struct Atom<'a> {
    pub columns: BTreeSet<usize>,
    /// Its tests, each with whether its holding helps the atom to hold. Never empty.
    pub leaves: Vec<(&'a Leaf, bool)>,
    /// Whether its holding helps the consequence to follow.
    pub helps: bool,
}

/// An "and" or an "or" between atoms.
pub struct Join {
    pub is_and: bool,
    pub atoms: std::ops::Range<usize>,
}

enum Node {
    Atom(usize),
    Not(Box<Node>),
    Join(usize, Vec<Node>),
}

pub struct Shape<'a> {
    pub atoms: Vec<Atom<'a>>,
    pub joins: Vec<Join>,
    /// Whether it holds a list that does not say how its limbs are joined.
    pub has_unstated: bool,
    root: Node,
}

struct Builder<'a, 'm> {
    mapped: &'m Mapped<'a>,
    with_idle: bool,
    unstated_is_and: Option<bool>,
    shape: Shape<'a>,
}

impl<'a> Shape<'a> {
    /// `with_idle` keeps the inputs that have no effect. `unstated_is_and` supposes a connective for
    /// lists that have none. `None` if no input is left.
    pub fn new(
        formula: &'a Formula,
        mapped: &Mapped<'a>,
        with_idle: bool,
        unstated_is_and: Option<bool>,
    ) -> Option<Self> {
        let shape = Self {
            atoms: Vec::new(),
            joins: Vec::new(),
            has_unstated: false,
            root: Node::Atom(0),
        };
        let mut builder = Builder {
            mapped,
            with_idle,
            unstated_is_and,
            shape,
        };
        builder.shape.root = builder.node(formula, true)?;
        Some(builder.shape)
    }

    /// The cases in which the consequence follows, given those in which each atom holds, and with
    /// one join's "and" and "or" exchanged.
    pub fn cases(&self, holds: &[Set], swapped: Option<usize>, sets: &mut Sets) -> Set {
        self.cases_of(&self.root, holds, swapped, sets)
    }

    fn cases_of(&self, node: &Node, holds: &[Set], swapped: Option<usize>, sets: &mut Sets) -> Set {
        match node {
            Node::Atom(at) => holds[*at],
            Node::Not(inner) => {
                let inner = self.cases_of(inner, holds, swapped, sets);
                sets.complement(inner)
            }
            Node::Join(at, parts) => {
                let is_and = self.joins[*at].is_and != (swapped == Some(*at));
                let start = if is_and { EVERYTHING } else { NOTHING };
                parts.iter().rfold(start, |all, part| {
                    let part = self.cases_of(part, holds, swapped, sets);
                    if is_and {
                        sets.both(all, part)
                    } else {
                        sets.either(all, part)
                    }
                })
            }
        }
    }
}

impl<'a> Builder<'a, '_> {
    fn columns(&self, formula: &'a Formula) -> BTreeSet<usize> {
        let columns = formula
            .leaves()
            .into_iter()
            .flat_map(|leaf| self.mapped.ties.columns(leaf));
        columns
            .copied()
            .filter(|&it| self.with_idle || self.mapped.effective[it])
            .collect()
    }

    fn node(&mut self, formula: &'a Formula, helps: bool) -> Option<Node> {
        if let Formula::Not(inner) = formula {
            return Some(Node::Not(Box::new(self.node(inner, !helps)?)));
        }
        let groups = self.groups(formula.parts());
        let is_unstated = matches!(formula, Formula::Unstated(_)) && groups.len() > 1;
        self.shape.has_unstated |= is_unstated;
        if is_unstated && self.unstated_is_and.is_none() || matches!(formula, Formula::Leaf(_)) {
            return self.atom(&[formula], self.columns(formula), helps);
        }
        let first = self.shape.atoms.len();
        let part = |(columns, group): (_, Vec<&'a Formula>)| match group.as_slice() {
            [only] => self.node(only, helps),
            _ => self.atom(&group, columns, helps),
        };
        let mut parts: Vec<Node> = groups.into_iter().filter_map(part).collect();
        if parts.len() < 2 {
            return parts.pop();
        }
        let (is_and, atoms) = (
            matches!(formula, Formula::All(_)) || is_unstated && self.unstated_is_and == Some(true),
            first..self.shape.atoms.len(),
        );
        self.shape.joins.push(Join { is_and, atoms });
        Some(Node::Join(self.shape.joins.len() - 1, parts))
    }

    /// The parts that have inputs, with those that share one put together.
    fn groups(&self, parts: &'a [Formula]) -> Vec<(BTreeSet<usize>, Vec<&'a Formula>)> {
        let mut groups: Vec<(BTreeSet<usize>, Vec<&Formula>)> = Vec::new();
        for part in parts {
            let (mut columns, mut members) = (self.columns(part), Vec::new());
            let sharing: Vec<_> = groups
                .extract_if(.., |it| !it.0.is_disjoint(&columns))
                .collect();
            for (theirs, mut others) in sharing {
                columns.extend(theirs);
                others.append(&mut members);
                members = others;
            }
            members.push(part);
            groups.extend((!columns.is_empty()).then_some((columns, members)));
        }
        groups
    }

    fn atom(
        &mut self,
        group: &[&'a Formula],
        columns: BTreeSet<usize>,
        helps: bool,
    ) -> Option<Node> {
        let mut leaves = Vec::new();
        group
            .iter()
            .for_each(|formula| signed_leaves(formula, true, &mut leaves));
        leaves.retain(|(leaf, _)| {
            self.mapped
                .ties
                .columns(leaf)
                .iter()
                .any(|it| columns.contains(it))
        });
        if leaves.is_empty() {
            return None;
        }
        self.shape.atoms.push(Atom {
            columns,
            leaves,
            helps,
        });
        Some(Node::Atom(self.shape.atoms.len() - 1))
    }
}

fn signed_leaves<'a>(formula: &'a Formula, sign: bool, leaves: &mut Vec<(&'a Leaf, bool)>) {
    if let Formula::Leaf(leaf) = formula {
        leaves.push((leaf, sign));
    }
    let sign = sign != matches!(formula, Formula::Not(_));
    formula
        .parts()
        .iter()
        .for_each(|part| signed_leaves(part, sign, leaves));
}
