//! Reads how a provision's conditions and exceptions combine.
//!
//! `sentence` finds the tests in running words, `list` says how limbs are joined and what they
//! are, `reader` assembles both over the clause tree, and `references` finds the exceptions that
//! one provision makes to another. `marks` parts words where a draft's quotes show separate tests.
//! `naming` relates a name to the words of a test.

pub mod lexicon;
mod list;
mod marks;
pub mod naming;
mod reader;
mod references;
pub mod sentence;
#[cfg(test)]
mod tests;
pub mod words;

use std::collections::HashSet;
use std::ops::Range;

pub use self::marks::Marks;
use crate::source::{Clause, Source};

/// One consequence, and when it follows.
#[derive(Debug, Clone, PartialEq)]
pub struct Provision {
    /// The clause that states it. A clause of several sentences can state several.
    pub clause: String,
    /// The words that say what follows: whatever is not a test.
    pub consequence: Vec<Passage>,
    /// `None` where it follows without any test. A limb's includes the tests of its lead-in.
    pub condition: Option<Formula>,
    /// What the limbs under it are, if it has any.
    pub list: Option<ListKind>,
    /// For a tier, duty or consequence in a list, the clause that opens the outermost such list.
    pub item_of: Option<String>,
    /// The other provisions that set this one aside, wholly or in part. They are not in `condition`.
    pub overridden_by: Vec<Override>,
}

/// Some of a clause's own words.
#[derive(Debug, Clone, PartialEq)]
pub struct Passage {
    pub clause: String,
    /// Bytes of the clause's `words`.
    pub range: Range<usize>,
}

/// What the limbs of a list are. Only conditions combine into their provision's formula; each limb
/// of the other kinds is a [`Provision`] of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ListKind {
    Conditions,
    /// Amounts, each for its own cases.
    Tiers,
    Duties,
    /// Matters to weigh.
    Factors,
    Consequences,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Formula {
    Leaf(Leaf),
    All(Vec<Formula>),
    Any(Vec<Formula>),
    /// A list of tests that does not say whether all must hold or one is enough.
    Unstated(Vec<Formula>),
    Not(Box<Formula>),
}

/// One test. It is true when its words hold, any "not" among them included.
#[derive(Debug, Clone, PartialEq)]
pub struct Leaf {
    pub words: Passage,
    pub part: Part,
    /// The clauses whose words open the lists that it stands in, innermost first.
    pub lead_ins: Vec<String>,
}

/// What a test does in its provision.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// It only says who or what the provision is about: "an employee who travels".
    Scope,
    Condition,
    /// It stands under "unless" or the like.
    Exception,
}

/// Another provision that prevails over this one.
#[derive(Debug, Clone, PartialEq)]
pub struct Override {
    pub clause: String,
    /// It says that the whole provision "does not apply". Otherwise it sets aside only a limb, or
    /// prevails by "despite" or "subject to".
    pub disapplies: bool,
}

/// Every provision of a source, in reading order.
pub fn read(source: &Source) -> Vec<Provision> {
    read_where(source, |_| true, &Marks::default())
}

/// The provisions that hold any of these clauses, which is quicker than reading a long source whole.
pub fn read_around<'s>(
    source: &'s Source,
    clauses: impl IntoIterator<Item = &'s Clause>,
) -> Vec<Provision> {
    read_marked(source, clauses, &Marks::default())
}

/// As [`read_around`], but words that a draft's inputs cite are taken to be tests.
pub fn read_marked<'s>(
    source: &'s Source,
    clauses: impl IntoIterator<Item = &'s Clause>,
    marks: &Marks<'_>,
) -> Vec<Provision> {
    let above = clauses
        .into_iter()
        .flat_map(|clause| ancestry(source, clause));
    let wanted: HashSet<&str> = above.map(|clause| clause.id.as_str()).collect();
    read_where(source, |clause| wanted.contains(clause.id.as_str()), marks)
}

/// The limbs under a clause, if "and" alone joins them.
pub fn cumulative_limbs<'s>(source: &'s Source, clause: &str) -> Vec<&'s Clause> {
    let mut list = list::List::default();
    let limbs = source.children(clause).filter(|it| !it.label.is_empty());
    limbs.for_each(|limb| list.push(source, limb));
    if list.is_cumulative() {
        list.limbs
    } else {
        Vec::new()
    }
}

/// A clause, then each one above it.
pub fn ancestry<'s>(source: &'s Source, clause: &'s Clause) -> impl Iterator<Item = &'s Clause> {
    std::iter::successors(Some(clause), |it| source.clause(it.parent.as_ref()?))
}

fn read_where(
    source: &Source,
    wanted: impl Fn(&Clause) -> bool,
    marks: &Marks<'_>,
) -> Vec<Provision> {
    let mut provisions = reader::provisions(source, wanted, marks);
    references::link(source, &mut provisions);
    provisions
}

impl Passage {
    pub fn text<'s>(&self, source: &'s Source) -> &'s str {
        let clause = source.clause(&self.clause);
        let words = clause.and_then(|clause| clause.words.get(self.range.clone()));
        words.unwrap_or_default()
    }

    /// The words of its clause that stand before it.
    pub(crate) fn preceding<'s>(&self, source: &'s Source) -> &'s str {
        let clause = source.clause(&self.clause);
        let words = clause.and_then(|clause| clause.words.get(..self.range.start));
        words.unwrap_or_default()
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.clause == other.clause
            && self.range.start < other.range.end
            && other.range.start < self.range.end
    }
}

impl Formula {
    /// The formulas directly under this one.
    pub fn parts(&self) -> &[Formula] {
        match self {
            Self::Leaf(_) => &[],
            Self::All(parts) | Self::Any(parts) | Self::Unstated(parts) => parts,
            Self::Not(inner) => std::slice::from_ref(inner),
        }
    }

    /// Its tests, from left to right.
    pub fn leaves(&self) -> Vec<&Leaf> {
        match self {
            Self::Leaf(leaf) => vec![leaf],
            _ => self.parts().iter().flat_map(Self::leaves).collect(),
        }
    }

    fn each_leaf(&mut self, change: &mut impl FnMut(&mut Leaf)) {
        match self {
            Self::Leaf(leaf) => change(leaf),
            Self::All(parts) | Self::Any(parts) | Self::Unstated(parts) => {
                parts.iter_mut().for_each(|part| part.each_leaf(change));
            }
            Self::Not(inner) => inner.each_leaf(change),
        }
    }

    fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }
}

/// How tests are joined.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Connective {
    And,
    Or,
    Unstated,
}

impl Connective {
    /// One part stands for itself, and none for nothing.
    fn join(self, parts: impl IntoIterator<Item = Formula>) -> Option<Formula> {
        let mut parts: Vec<Formula> = parts.into_iter().collect();
        if parts.len() < 2 {
            return parts.pop();
        }
        Some(match self {
            Self::And => Formula::All(parts),
            Self::Or => Formula::Any(parts),
            Self::Unstated => Formula::Unstated(parts),
        })
    }
}
