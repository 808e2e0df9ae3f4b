//! Makes one table of some tiers, if they are choices between amounts of one thing.

use indexmap::IndexMap;

use super::{Entry, columns};
use crate::decision::HitPolicy;
use crate::drafter::builtin::amount::{Amount, Column, WORKED_OUT};
use crate::drafter::builtin::condition::{Condition, Premise};
use crate::drafter::builtin::sheet::{Row, Sheet};
use crate::drafter::builtin::{Reading, leftovers, name, quoting};
use crate::drafter::{Cite, Omission, Table, Then};
use crate::language::discretion::Sort;
use crate::language::logic::Passage;
use crate::language::logic::lexicon::{AUXILIARY, MODAL, PREPOSITION};
use crate::language::logic::words::{is_among, opens, words};
use crate::source::{Clause, Source};

/// They say nothing of what an amount is.
const GIVING: &str = "provide|pay|receive|allow|take|give|given|entitled|amounting|equal|paid|set|out|\
    below|payable|determined|accordance|get|gets";

pub struct Schedule<'s> {
    pub source: &'s Source,
    pub clause: &'s Clause,
    pub premise: Premise,
    /// The words that say what the amounts are.
    pub opening: Vec<Passage>,
    /// The opening words run on into the tiers, which shows that all are amounts of one thing.
    pub is_led: bool,
}

impl Schedule<'_> {
    pub fn table(self, mut entries: Vec<Entry>) -> Option<Reading> {
        let source = self.source;
        let amounts = Vec::from_iter(entries.iter().filter_map(|it| it.tier.amount.as_ref()));
        let column = Column::of(&amounts, |it| self.subject(it)).filter(|_| amounts.len() > 1)?;
        let mut sheet = Sheet::new(source);
        let premise = self.premise.condition.iter();
        let premised = Vec::from_iter(premise.clone().flat_map(Condition::facts));
        sheet.place(&premised).ok()?;
        let shares_a_quantity = columns::place(source, &mut sheet, &mut entries)?;
        if !shares_a_quantity && !self.are_alternatives(&entries) {
            return None;
        }

        let mut rows: Vec<(Row, Option<IndexMap<String, Then>>)> = Vec::new();
        let mut caveats = leftovers::scope(source, &self.premise.scope);
        let mut expressed = self.opening.clone();
        expressed.extend(premised.iter().map(|it| it.words.clone()));
        for Entry {
            tier,
            above,
            clauses,
        } in &entries
        {
            let condition = Condition::all(premise.clone().chain(above).chain(&tier.case).cloned());
            let own = condition
                .map_or(Ok(vec![Row::default()]), |it| sheet.rows(&it, true))
                .ok()?;
            let then = tier.amount.as_ref().and_then(|it| column.results(it));
            match then {
                Some(_) => expressed.push(tier.giving.clone()),
                None => caveats.push(Omission::unsupported(&tier.giving.clause, WORKED_OUT)),
            }
            let cited = own
                .into_iter()
                .map(|row| clauses.iter().fold(row, |row, it| row.citing(it)));
            rows.extend(cited.map(|row| (row, then.clone().map(IndexMap::from_iter))));
        }
        let steps = Vec::from_iter(rows.iter().map(|it| it.0.clone()));
        for (row, _) in &mut rows {
            steps.iter().for_each(|step| row.stop_at(step));
        }
        // A tier that is left out must not have its cases fall to another, and "otherwise" comes last.
        let later = |at: usize| rows[at + 1..].iter().map(|it| &it.0);
        let clash = |at: usize| later(at).any(|it| it.and(&rows[at].0).is_some());
        let is_unsafe =
            |at: usize| clash(at) && (rows[at].1.is_none() || rows[at].0.tests_nothing());
        if (0..rows.len()).any(is_unsafe) {
            return None;
        }
        // Where tiers only touch, the text gives no answer, and UNIQUE refuses to pick one.
        let is_ranked = |a: &Row, b: &Row| a.and(b).is_some() && !a.only_touches(b);
        let overlaps = (0..rows.len()).any(|at| later(at).any(|it| is_ranked(&rows[at].0, it)));
        let rows = rows
            .into_iter()
            .filter_map(|(row, then)| Some((row, then?)));
        let (inputs, rules) = sheet.finish(rows);
        let mut cites = Vec::from_iter(self.opening.iter().map(|it| quoting(source, it)));
        if cites.is_empty() {
            cites.push(Cite::naming(&self.clause.id));
        }
        let titles = Vec::from_iter(self.opening.iter().map(|it| name::title(it.text(source))));
        let table = Table {
            id: column.name().to_owned(),
            name: titles.join(" … "),
            hit_policy: if overlaps {
                HitPolicy::First
            } else {
                HitPolicy::Unique
            },
            cites,
            inputs,
            outputs: column.outputs(),
            rules,
            default: None,
        };
        (table.rules.len() > 1).then_some(Reading {
            table,
            expressed,
            caveats,
        })
    }

    /// Whether cases that share no quantity are still choices between amounts of one thing.
    fn are_alternatives(&self, entries: &[Entry]) -> bool {
        // "$100 for each adult; and $50 for each child" are added up.
        let is_added = |it: &Entry| {
            let giving = &it.tier.giving;
            let rest = self
                .source
                .clause(&giving.clause)
                .map(|it| &it.words[giving.range.end..]);
            let is_rate = opens(&words(rest.unwrap_or_default()), "for each|for every").is_some();
            is_rate && it.tier.amount.as_ref().is_some_and(Amount::is_money)
        };
        let ends_otherwise = entries.last().is_some_and(|it| it.tier.case.is_none());
        let is_elliptical = |it: &Entry| name::subject(it.tier.giving.text(self.source)).len() <= 2;
        let wording = |it: &Entry| it.wording(self.source);
        let is_parallel = entries
            .windows(2)
            .all(|it| wording(&it[0]) == wording(&it[1]));
        let is_one_thing =
            self.is_led || is_parallel || ends_otherwise || entries[1..].iter().all(is_elliptical);
        is_one_thing && !entries.iter().any(is_added)
    }

    /// What the amounts are: from their own noun if they have one, or else from the opening words.
    fn subject(&self, amount: &Amount) -> Vec<String> {
        let content = |text: &str| {
            let mut words = name::telling(text);
            let lists = [AUXILIARY, MODAL, PREPOSITION, GIVING];
            words.retain(|it| !lists.iter().any(|list| is_among(it, list)));
            words.retain(|it| !it.starts_with(|c: char| c.is_ascii_digit()));
            words
        };
        let mut words = content(&amount.noun);
        words.truncate(4);
        if words.is_empty() {
            let opening = self.opening.last().map_or("", |it| it.text(self.source));
            words = content(opening);
            // "The fee for a permit is" names it first, and "must pay a fee of" last.
            let names_first = name::title(opening).ends_with(" is");
            let surplus = words.len().saturating_sub(3);
            words.drain(if names_first {
                words.len() - surplus..words.len()
            } else {
                0..surplus
            });
        }
        let is_power = self
            .source
            .cues(self.clause)
            .iter()
            .any(|it| it.sort == Sort::Choice);
        words.splice(..0, is_power.then(|| "allowed".to_owned()));
        words
    }
}
