//! Accounts for every clause that no admitted table expresses, with one marker each.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;

use super::Withheld;
use crate::drafter::{Cite, Omission, Selection, Table};
use crate::finding::{Finding, Reason};
use crate::language::discretion;
use crate::source::{Clause, Source};
use crate::wording::{cut, excerpt};

const MAX_NOTE_BYTES: usize = 400;
const MAX_NOTES: usize = 3;

const OUTSIDE: &str = "Outside the sections chosen for this draft.";
const UNREAD: &str = "The drafter found no decision here that it could put in a table.";
const ASKED: &str = "A person is asked when the outcome turns on it.";

pub struct Markers<'a> {
    source: &'a Source,
    selection: &'a Selection,
    cited: HashSet<String>,
    /// By clause id.
    remarks: HashMap<&'a str, Remark>,
}

struct Remark {
    reason: Reason,
    notes: IndexSet<String>,
}

impl<'a> Markers<'a> {
    pub fn new(source: &'a Source, selection: &'a Selection, omissions: Vec<Omission>) -> Self {
        let mut markers = Self {
            source,
            selection,
            cited: HashSet::new(),
            remarks: HashMap::new(),
        };
        for omission in omissions {
            for clause in markers.clauses([&Cite::naming(&omission.clause)]) {
                markers.remark(clause, omission.reason, &omission.note);
            }
        }
        markers
    }

    pub fn cite(&mut self, clauses: impl IntoIterator<Item = String>) {
        self.cited.extend(clauses);
    }

    /// Takes note of an admitted table, and of the clauses that it cites.
    pub fn map(&mut self, table: &Table, cited: Vec<String>) {
        self.cite(cited);
        let judgements = table.inputs.iter().filter(|input| input.judgement);
        for clause in self.clauses(judgements.flat_map(|input| &input.cites)) {
            self.remark(clause, Reason::Discretion, ASKED);
        }
    }

    /// Marks a withheld table's clauses, even those that another table cites.
    pub fn withhold(&mut self, table: &Table, fault: Box<Finding>) -> Withheld {
        let inputs = table.inputs.iter().flat_map(|input| &input.cites);
        let rules = table.rules.iter().flat_map(|rule| &rule.cites);
        let clauses = self.clauses(table.cites.iter().chain(inputs).chain(rules));
        let name = excerpt(&table.name);
        let note = format!("The table “{name}” was withheld. {}", fault.message);
        for clause in &clauses {
            self.remark(clause, Reason::Unsupported, &note);
        }
        Withheld {
            table: name,
            clauses: clauses.iter().map(|clause| clause.id.clone()).collect(),
            code: fault.code,
            reason: fault.message,
        }
    }

    /// In the order of the source.
    pub fn finish(mut self) -> Vec<Omission> {
        let clauses = self.source.clauses().iter();
        clauses.filter_map(|clause| self.marker(clause)).collect()
    }

    fn marker(&mut self, clause: &Clause) -> Option<Omission> {
        let cues = self.source.cues(clause);
        let remark = self.remarks.remove(clause.id.as_str());
        let (reason, notes) = match remark {
            // A drafter cannot talk the detector out of a clause.
            _ if !cues.is_empty() => {
                let described = format!("{}.", discretion::describe(clause, cues));
                let notes = remark.into_iter().flat_map(|remark| remark.notes);
                let notes = Vec::from_iter(
                    notes.map(|it| it.trim_end_matches(&described).trim_end().to_owned()),
                );
                (
                    Reason::Discretion,
                    [described].into_iter().chain(notes).collect(),
                )
            }
            Some(remark) => (remark.reason, Vec::from_iter(remark.notes)),
            None if !clause.is_operative() || self.cited.contains(&clause.id) => return None,
            None if self.selection.contains(&clause.id) => {
                (Reason::Unsupported, vec![UNREAD.into()])
            }
            None => (Reason::External, vec![OUTSIDE.into()]),
        };
        Some(Omission::new(&clause.id, reason, notes.join(" ")))
    }

    fn remark(&mut self, clause: &'a Clause, reason: Reason, note: &str) {
        let remark = self.remarks.entry(&clause.id).or_insert(Remark {
            reason: Reason::Unsupported,
            notes: IndexSet::new(),
        });
        if remark.reason != Reason::Discretion && reason != Reason::Unaddressed {
            remark.reason = reason;
        }
        if remark.notes.len() < MAX_NOTES && !note.trim().is_empty() {
            remark.notes.insert(cut(note.trim(), MAX_NOTE_BYTES));
        }
    }

    fn clauses<'c>(&self, cites: impl IntoIterator<Item = &'c Cite>) -> Vec<&'a Clause> {
        let resolve = |cite: &Cite| cite.clauses(self.source).unwrap_or_default();
        let mut seen = HashSet::new();
        let clauses = cites.into_iter().flat_map(resolve);
        clauses.filter(|clause| seen.insert(&clause.id)).collect()
    }
}
