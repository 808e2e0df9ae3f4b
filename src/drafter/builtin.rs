//! The drafter that needs no model. It maps what the grammar of a provision settles, and no more.
//!
//! There are three shapes of table: `grid` reads a table in the text, `tiers` a list or sentence
//! of amounts, and `verdict` any other provision with conditions. All build on `condition` (the
//! tests and how they combine) and `sheet` (their columns and rows). `doubt` drops a reading that
//! looks wrong, and `leftovers` names the words of a cited clause that no table expresses.

mod amount;
mod cases;
mod condition;
mod doubt;
mod grid;
mod leftovers;
mod name;
mod sheet;
mod span;
#[cfg(test)]
mod tests;
mod threshold;
mod tiers;
mod verdict;

use std::collections::{HashMap, HashSet};

use super::{Cite, Omission, Progress, Proposal, Selection, Stage, TOO_LONG, Table, is_too_long};
use crate::language::logic::{self, ListKind, Passage, Provision};
use crate::source::{Clause, Source};
use leftovers::Leftovers;

/// Why some words that state a decision were not put in a table. It is written for the policy owner.
type Unread = &'static str;

const UNTIERED: Unread = "The drafter could not read every amount in this list with its case.";

/// A table, with what its reader must know that it leaves out.
struct Reading {
    table: Table,
    /// The words that it expresses.
    expressed: Vec<Passage>,
    caveats: Vec<Omission>,
}

pub fn propose(source: &Source, selection: &Selection, progress: &Progress) -> Proposal {
    let provisions = logic::read_around(source, selection.clauses(source));
    let mut stated: HashMap<&str, Vec<&Provision>> = HashMap::new();
    for provision in &provisions {
        stated.entry(&provision.clause).or_default().push(provision);
    }
    let mut drafting = Drafting {
        source,
        selection,
        stated: &stated,
        proposal: Proposal::default(),
        leftovers: Leftovers::default(),
        tiered: HashSet::new(),
    };
    progress.begin(Stage::Drafting, selection.clauses(source).count());
    for clause in selection.clauses(source) {
        let provisions = stated.get(clause.id.as_str());
        drafting.clause(clause, provisions.map_or(&[], Vec::as_slice));
        progress.advance(1);
    }
    let mut proposal = drafting.proposal;
    proposal.omissions.extend(drafting.leftovers.finish(source));
    proposal
}

struct Drafting<'s> {
    source: &'s Source,
    selection: &'s Selection,
    /// By clause.
    stated: &'s HashMap<&'s str, Vec<&'s Provision>>,
    proposal: Proposal,
    leftovers: Leftovers,
    /// The limbs that are rows of a table of tiers, and so have no table of their own.
    tiered: HashSet<String>,
}

impl Drafting<'_> {
    fn clause(&mut self, clause: &Clause, provisions: &[&Provision]) {
        let source = self.source;
        if is_too_long(clause) {
            return self.take(clause, Err(TOO_LONG), None);
        }
        if grid::starts_at(source, clause) {
            return self.take(clause, grid::read(source, clause), None);
        }
        let is_item = provisions.iter().any(|it| it.item_of.is_some());
        if is_item && logic::ancestry(source, clause).any(is_too_long) {
            return self.take(clause, Err(TOO_LONG), None);
        }
        if self.tiered.contains(&clause.id) {
            return;
        }
        let mut provisions = provisions;
        let lead_in = provisions.last().copied().filter(|it| it.list.is_some());
        if let Some((reading, limbs)) = tiers::in_list(source, clause, lead_in) {
            self.tiered.extend(limbs);
            self.take(clause, Ok(Some(reading)), lead_in);
            provisions = &provisions[..provisions.len() - usize::from(lead_in.is_some())];
        }
        let in_prose = provisions
            .first()
            .and_then(|it| tiers::in_prose(source, it));
        let spent = in_prose.as_ref().map(|it| it.expressed.clone());
        self.take(clause, Ok(in_prose), provisions.first().copied());
        let is_spent = |it: &Passage| spent.iter().flatten().any(|used| used.overlaps(it));
        for provision in provisions {
            if !provision.consequence.iter().any(is_spent) {
                let above = provision.item_of.as_ref().and(clause.parent.as_deref());
                let lead_in = above.and_then(|id| self.stated.get(id)?.last().copied());
                let reading = match lead_in.and_then(|it| it.list) {
                    Some(ListKind::Tiers) => Err(UNTIERED),
                    _ if provision.list == Some(ListKind::Tiers) => Err(UNTIERED),
                    _ => verdict::read(source, provision, lead_in),
                };
                self.take(clause, reading, Some(provision));
            }
        }
    }

    fn take(
        &mut self,
        clause: &Clause,
        reading: Result<Option<Reading>, Unread>,
        provision: Option<&Provision>,
    ) {
        let omissions = &mut self.proposal.omissions;
        match reading {
            Ok(Some(reading)) => {
                let caveats = reading.caveats.into_iter();
                omissions.extend(caveats.filter(|it| self.selection.contains(&it.clause)));
                omissions.extend(provision.and_then(leftovers::overrides));
                self.leftovers.add(reading.expressed);
                self.proposal.tables.push(reading.table);
            }
            Ok(None) => {}
            Err(why) => omissions.push(Omission::unsupported(&clause.id, why)),
        }
    }
}

fn whole(clause: &Clause) -> Passage {
    Passage {
        clause: clause.id.clone(),
        range: 0..clause.words.len(),
    }
}

fn quoting(source: &Source, words: &Passage) -> Cite {
    Cite::new(&words.clause, words.text(source))
}
