//! Which rule decides where several match.

use crate::decision::run::tally::{self, Row, literals};
use crate::decision::{HitPolicy, Rule, Table};

pub enum Precedence {
    None,
    Earlier,
    /// Each rule's rank and outputs, unless a formula gives them.
    Ranked(Vec<Option<(Vec<usize>, Row)>>),
}

impl Precedence {
    pub fn of(table: &Table) -> Self {
        let ranked = |rule: &Rule| literals(&rule.then).map(|row| (tally::rank(table, &row), row));
        match table.hit_policy {
            HitPolicy::First => Self::Earlier,
            HitPolicy::Priority => Self::Ranked(table.rules.iter().map(ranked).collect()),
            _ => Self::None,
        }
    }

    /// How many rules, from the top, could beat this one.
    pub fn rivals(&self, rule: usize) -> usize {
        match self {
            Self::None => 0,
            Self::Earlier => rule,
            Self::Ranked(ranks) => ranks.len(),
        }
    }

    pub fn beats(&self, other: usize, rule: usize) -> bool {
        match self {
            Self::None => false,
            Self::Earlier => other < rule,
            Self::Ranked(ranks) => match (&ranks[other], &ranks[rule]) {
                (Some(a), Some(b)) => (&a.0, other) < (&b.0, rule) && a.1 != b.1,
                _ => false,
            },
        }
    }
}
