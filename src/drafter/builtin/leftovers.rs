//! Says what a table leaves out of the clauses that it cites, since a citation hides its clause
//! from the count of unmapped ones.

use indexmap::IndexMap;

use super::name;
use crate::drafter::Omission;
use crate::finding::Reason;
use crate::language::logic::sentence::sentences;
use crate::language::logic::words::words;
use crate::language::logic::{Passage, Provision};
use crate::source::Source;
use crate::wording::{cut, list};

const QUOTED_BYTES: usize = 160;
/// A shorter sentence is a run-in heading.
const FEWEST_WORDS: usize = 6;

/// The words that tables express, by clause.
#[derive(Default)]
pub struct Leftovers(IndexMap<String, Vec<Passage>>);

impl Leftovers {
    pub fn add(&mut self, expressed: Vec<Passage>) {
        for passage in expressed {
            let known = self.0.entry(passage.clause.clone()).or_default();
            known.push(passage);
        }
    }

    /// A marker for each clause with a sentence that no table touches.
    pub fn finish(self, source: &Source) -> Vec<Omission> {
        let marker = |(id, expressed): (String, Vec<Passage>)| {
            let text = &source.clause(&id)?.words;
            let all = words(text);
            let sentences = sentences(text, &all).into_iter();
            let passages = sentences
                .filter(|it| it.len() >= FEWEST_WORDS)
                .map(|it| Passage {
                    clause: id.clone(),
                    range: it[0].range.start..it[it.len() - 1].range.end,
                });
            let left = passages.filter(|it| !expressed.iter().any(|used| used.overlaps(it)));
            let left = Vec::from_iter(left.map(|it| quoted(source, &it)));
            let note = format!("No table expresses {}.", list(&left));
            (!left.is_empty()).then(|| Omission::unsupported(&id, note))
        };
        self.0.into_iter().filter_map(marker).collect()
    }
}

pub fn scope(source: &Source, scope: &[Passage]) -> Vec<Omission> {
    let marker = |passages: &[Passage]| {
        let words = list(passages.iter().map(|it| quoted(source, it)));
        let note =
            format!("The table does not test {words}. Use it only for cases where that is so.");
        Omission::new(&passages[0].clause, Reason::External, note)
    };
    scope
        .chunk_by(|a, b| a.clause == b.clause)
        .map(marker)
        .collect()
}

/// A table covers its own provision, so its reader must know of those that prevail over it.
pub fn overrides(provision: &Provision) -> Option<Omission> {
    let others = Vec::from_iter(provision.overridden_by.iter().map(|it| &it.clause));
    let note = format!(
        "It gives way to {} in some cases, and its table does not allow for that.",
        list(&others)
    );
    (!others.is_empty()).then(|| Omission::new(&provision.clause, Reason::External, note))
}

fn quoted(source: &Source, passage: &Passage) -> String {
    format!("“{}”", cut(name::title(passage.text(source)), QUOTED_BYTES))
}
