//! Joins the provisions of one table that speak of the same consequence.
//!
//! Alone, each agrees with a table that needs them all, since the others' inputs can be set to
//! suit it. Together they are alternatives, and one that denies the consequence is an exception.

use super::law::Law;
use crate::language::logic::naming::same_consequence;
use crate::language::logic::{Formula, Provision};

/// Every pair is compared, so a table that maps more provisions than this is left to each alone.
pub const MAX_JOINED: usize = 24;

/// Each joint provision, with the index of its first member.
pub fn provisions(law: &Law<'_>, mapped: impl Iterator<Item = usize>) -> Vec<(usize, Provision)> {
    let stands_alone = |&at: &usize| {
        let provision = &law.provisions[at];
        provision.condition.is_some() && provision.item_of.is_none() && !law.is_tiered(provision)
    };
    let mut left: Vec<usize> = mapped.filter(stands_alone).collect();
    let mut joint = Vec::new();
    while (2..=MAX_JOINED).contains(&left.len()) {
        let first = left.remove(0);
        let base = &law.provisions[first];
        let (mut ways, mut bars) = (Vec::from_iter(base.condition.clone()), Vec::new());
        left.retain(|&at| {
            let other = &law.provisions[at];
            match gives_same(law, base, other) {
                Some(true) => ways.extend(other.condition.clone()),
                Some(false) => bars.extend(other.condition.clone()),
                None => return true,
            }
            false
        });
        if ways.len() + bars.len() > 1 {
            let bars = bars.into_iter().map(|it| Formula::Not(Box::new(it)));
            let parts = [Formula::Any(ways)].into_iter().chain(bars);
            let condition = Some(Formula::All(parts.collect()));
            joint.push((
                first,
                Provision {
                    condition,
                    ..base.clone()
                },
            ));
        }
    }
    joint
}

/// Whether a later provision gives the same consequence, or takes it away.
fn gives_same(law: &Law<'_>, base: &Provision, other: &Provision) -> Option<bool> {
    let mut overrides = base.overridden_by.iter();
    if overrides.any(|it| it.disapplies && it.clause == other.clause) {
        return Some(false);
    }
    let sets_minimum = |it: &Provision| {
        law.source
            .clause(&it.clause)
            .is_some_and(|it| crate::language::logic::naming::sets_minimum(&it.words))
    };
    if sets_minimum(base) || sets_minimum(other) {
        return None;
    }
    same_consequence(&law.consequence(base), &law.consequence(other))
}
