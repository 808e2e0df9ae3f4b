//! Finds amounts that depend on the case, in a list or in a run of sentences. `columns` says which
//! of their limits are on one quantity, and `schedule` makes the table.

mod columns;
mod schedule;

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::cases::{self, Reader, Tier};
use super::condition::{Condition, Premise};
use super::{Reading, name, whole};
use crate::drafter::is_too_long;
use crate::language::logic::sentence::sentences;
use crate::language::logic::words::{Word, has, opens, words};
use crate::language::logic::{ListKind, Provision};
use crate::source::{Clause, Role, Source};
use schedule::Schedule;

/// After these, the limbs are the terms of one sum and not alternatives.
const COMBINING: &str = "sum of|total of|aggregate of|greater of|lesser of|greatest of|least of|\
    higher of|lower of|highest of|lowest of|product of|whichever|adding|earlier of|later of";
const MOST_TIERS: usize = 100;

/// A tier, under the cases of the limbs above it.
struct Entry {
    tier: Tier,
    above: Vec<Condition>,
    /// Its clause, after those of the limbs above it.
    clauses: Vec<String>,
}

/// Reads the limbs under a clause, and gives their ids too. `None` unless all are tiers.
pub fn in_list(
    source: &Source,
    clause: &Clause,
    lead_in: Option<&Provision>,
) -> Option<(Reading, Vec<String>)> {
    let is_other =
        |it: &Provision| matches!(it.list, Some(ListKind::Conditions | ListKind::Factors));
    if lead_in.is_some_and(is_other) || has(&words(&clause.words), COMBINING) {
        return None;
    }
    let mut entries = Vec::new();
    gather(source, clause, &[], &[], &mut entries)?;
    let limbs: BTreeSet<String> = entries.iter().flat_map(|it| it.clauses.clone()).collect();
    let premise = lead_in.map_or(Ok(Premise::default()), |it| Premise::of(source, it, true));
    let opening = lead_in.map_or_else(|| vec![whole(clause)], |it| it.consequence.clone());
    let schedule = Schedule {
        source,
        clause,
        premise: premise.ok()?,
        opening,
        is_led: lead_in.is_some(),
    };
    Some((schedule.table(entries)?, limbs.into_iter().collect()))
}

fn gather(
    source: &Source,
    parent: &Clause,
    above: &[Condition],
    clauses: &[String],
    entries: &mut Vec<Entry>,
) -> Option<()> {
    let is_limb = |it: &&Clause| it.role == Role::Provision && !it.label.is_empty();
    let mut limbs = source.children(&parent.id).filter(is_limb).peekable();
    while let Some(limb) = limbs.next() {
        (!is_too_long(limb)).then_some(())?;
        let is_last = limbs.peek().is_none();
        let (reader, all) = (Reader::new(source, limb), words(&limb.words));
        let clauses = [clauses, std::slice::from_ref(&limb.id)].concat();
        if source.children(&limb.id).any(|it| is_limb(&it)) {
            // A limb that is a rule itself, "The fee is:", has a table of its own.
            let opens_case =
                opens(&all, "if|where|when|for|to|in").is_some() && !has(&all, "means");
            (opens_case || !all.iter().any(Word::is_finite_verb)).then_some(())?;
            let case = match is_last && cases::is_otherwise(&all) {
                true => None,
                false => Some(reader.case(&all)?),
            };
            let above = Vec::from_iter(above.iter().cloned().chain(case));
            gather(source, limb, &above, &clauses, entries)?;
        } else {
            let (tier, above) = (
                reader.tier(sentences(&limb.words, &all)[0], is_last)?,
                above.to_vec(),
            );
            entries.push(Entry {
                tier,
                above,
                clauses,
            });
        }
        (entries.len() <= MOST_TIERS).then_some(())?;
    }
    Some(())
}

/// Reads "$5 if …, and $10 if …", and the same in neighbouring sentences of one clause.
pub fn in_prose(source: &Source, first: &Provision) -> Option<Reading> {
    let clause = source.clause(&first.clause)?;
    if first.item_of.is_some()
        && first
            .condition
            .as_ref()?
            .leaves()
            .iter()
            .any(|it| it.words.clause != clause.id)
    {
        return None;
    }
    let (reader, all) = (Reader::new(source, clause), words(&clause.words));
    let entry = |words: &[Word]| {
        let tier = reader.tier(words, true).filter(|it| it.amount.is_some())?;
        let (above, clauses) = (Vec::new(), vec![clause.id.clone()]);
        Some(Entry {
            tier,
            above,
            clauses,
        })
    };
    let read = |sentence| {
        segments(sentence)
            .into_iter()
            .map(entry)
            .collect::<Option<Vec<Entry>>>()
    };
    let sentences = Vec::from_iter(sentences(&clause.words, &all).into_iter().take(MOST_TIERS));
    let table = |entries: Vec<Entry>| {
        let schedule = Schedule {
            source,
            clause,
            premise: Premise::default(),
            opening: vec![entries.first()?.tier.giving.clone()],
            is_led: false,
        };
        schedule.table(entries)
    };
    // Sentences that give their amounts in the same words belong together, whatever lies between.
    let mut parallel: IndexMap<BTreeSet<String>, Vec<Entry>> = IndexMap::new();
    for entry in sentences
        .iter()
        .filter_map(|it| read(it))
        .filter(|it| it.len() == 1)
        .flatten()
    {
        parallel
            .entry(entry.wording(source))
            .or_default()
            .push(entry);
    }
    let runs = sentences.split(|it| read(it).is_none());
    let runs = runs.map(|run| Vec::from_iter(run.iter().filter_map(|it| read(it)).flatten()));
    let is_whole = |entries: &Vec<Entry>| entries.len() > 1;
    let runs = Vec::from_iter(runs.filter(is_whole));
    let is_uniform = |run: &Vec<Entry>| {
        let sorts = BTreeSet::from_iter(run.iter().map(|it| it.wording(source)));
        sorts.len() < 2 || parallel.values().filter(|it| is_whole(it)).count() < 2
    };
    let runs = Vec::from_iter(runs.into_iter().filter(is_uniform));
    runs.into_iter()
        .chain(parallel.into_values())
        .find_map(table)
}

impl Entry {
    /// The words around its amount.
    fn wording(&self, source: &Source) -> BTreeSet<String> {
        let mut words = name::subject(self.tier.giving.text(source));
        words.retain(|it| !it.starts_with(|c: char| c.is_ascii_digit()));
        words
    }
}

/// Parts a sentence wherever another amount or another case begins.
fn segments(sentence: &[Word]) -> Vec<&[Word]> {
    let begins = |at: usize| {
        let (before, word) = (&sentence[at - 1], &sentence[at]);
        let is_figure = word.is_number() || word.is("$|£|€");
        let is_case = opens(&sentence[at..], "if|otherwise|in any other case").is_some();
        let is_joined = before.is("and|or|but") && at > 1 && !sentence[at - 2].is_number();
        let has_case = has(&sentence[..at], "if|for|where|when");
        !word.aside && (before.is(";") || is_joined && has_case && (is_figure || is_case))
    };
    let starts = Vec::from_iter((1..sentence.len()).filter(|&at| begins(at)));
    let ends = starts.iter().copied().chain([sentence.len()]);
    let ranges = [0].into_iter().chain(starts.iter().copied()).zip(ends);
    let segments = ranges.map(|(start, end)| &sentence[start..end]);
    segments
        .filter(|it| {
            it.iter()
                .any(|word| !word.is_mark() && !word.is("and|or|but"))
        })
        .collect()
}
