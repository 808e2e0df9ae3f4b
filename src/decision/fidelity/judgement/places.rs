//! Where a draft's citations point, and how that stands to the words that call for judgement.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use crate::decision::{Citation, Decision};
use crate::finding::Reason;
use crate::language::discretion::{Cue, Sort, shared_words};
use crate::language::quantity;
use crate::source::{Clause, Source};

/// Checking a cue reads its whole clause, so a very long paragraph needs a bound.
const MAX_CUES: usize = 50;

/// A clause that a citation points at.
#[derive(Clone)]
pub(super) struct Place<'a> {
    pub clause: &'a Clause,
    /// The bytes of its words that are quoted.
    pub quote: Option<Range<usize>>,
    has_figure: OnceCell<bool>,
}

pub(super) struct Places<'a> {
    source: &'a Source,
    resolved: HashMap<(&'a Option<String>, &'a Option<String>), Vec<Place<'a>>>,
    /// Cues for the clauses that only the draft says turn on judgement.
    declared: HashMap<&'a str, Vec<Cue>>,
}

pub(super) fn gives_figure(words: &str) -> bool {
    !quantity::read(words).is_empty()
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

impl<'a> Places<'a> {
    pub fn new(decision: &'a Decision, source: &'a Source) -> Self {
        let mut places = Self {
            source,
            resolved: HashMap::new(),
            declared: HashMap::new(),
        };
        for citation in decision.citations().map(|citing| citing.citation) {
            let key = (&citation.clause, &citation.quote);
            (places.resolved.entry(key)).or_insert_with(|| resolve(citation, source));
        }
        let entries = decision.provenances().flat_map(|(_, it)| &it.unmapped);
        for entry in entries.filter(|entry| entry.reason == Reason::Discretion) {
            for Place { clause, quote, .. } in resolve(&entry.citation, source) {
                let range = quote.unwrap_or(0..clause.words.len());
                places.declared.entry(&clause.id).or_default().push(Cue {
                    sort: Sort::OpenStandard,
                    sentence: range.clone(),
                    range,
                    follows_tests: false,
                });
            }
        }
        places
    }

    /// A citation that does not resolve points nowhere; another check reports it.
    pub fn of(&self, cites: &'a [Citation]) -> impl Iterator<Item = &Place<'a>> {
        let found = |it: &'a Citation| self.resolved.get(&(&it.clause, &it.quote));
        cites.iter().filter_map(found).flatten()
    }

    /// The cues in the sentences that some citations point at.
    pub fn cues(&self, cites: &'a [Citation]) -> impl Iterator<Item = (&Place<'a>, &Cue)> {
        let with_cues = |place| self.near(place).take(MAX_CUES).map(move |cue| (place, cue));
        self.of(cites).flat_map(with_cues)
    }

    fn near<'p>(&'p self, place: &'p Place<'a>) -> impl Iterator<Item = &'p Cue> {
        let detected = self.source.cues(place.clause);
        let cues = match self.declared.get(place.clause.id.as_str()) {
            Some(declared) if !detected.iter().any(Cue::is_firm) => declared,
            _ => detected,
        };
        (cues.iter()).filter(|cue| cue.is_firm() && place.touches(&cue.sentence))
    }

    /// A sentence for each cited clause that has more cues than are checked.
    pub fn unchecked(&self) -> Vec<String> {
        let all = self.resolved.values().flatten();
        let crowded = all.filter(|place| self.near(place).nth(MAX_CUES).is_some());
        let ids: BTreeSet<&str> = crowded.map(|place| place.clause.id.as_str()).collect();
        let say = |id| {
            format!("In clause {id}, only the first {MAX_CUES} calls for judgement were checked.")
        };
        ids.into_iter().map(say).collect()
    }
}

fn resolve<'a>(citation: &Citation, source: &'a Source) -> Vec<Place<'a>> {
    let place = |clause| Place {
        clause,
        quote: (citation.quote.as_ref()).and_then(|quote| source.highlight(clause, quote)),
        has_figure: OnceCell::new(),
    };
    let clauses = citation.resolve(source).unwrap_or_default();
    clauses.into_iter().map(place).collect()
}

impl<'a> Place<'a> {
    pub fn words(&self) -> &'a str {
        let words = &self.clause.words;
        self.quote.clone().map_or(words, |quote| &words[quote])
    }

    /// Whether the clause, or a limb of it, gives a number or a date.
    pub fn has_figure(&self, source: &Source) -> bool {
        let mut all = std::iter::once(self.clause).chain(source.children(&self.clause.id));
        *(self.has_figure).get_or_init(|| all.any(|clause| gives_figure(&clause.words)))
    }

    pub fn touches(&self, range: &Range<usize>) -> bool {
        self.quote
            .as_ref()
            .is_none_or(|quote| overlap(quote, range))
    }

    /// Whether it picks the cue out, rather than taking in most of the sentence.
    pub fn singles_out(&self, cue: &Cue) -> bool {
        let is_narrow = |quote: &Range<usize>| quote.len() * 5 < cue.sentence.len() * 4;
        (self.quote.as_ref()).is_some_and(|quote| overlap(quote, &cue.range) && is_narrow(quote))
    }

    /// Whether the input of this name is about another sentence of the clause than the cue's.
    pub fn is_elsewhere(&self, name: &str, cue: &Cue) -> bool {
        let words = &self.clause.words;
        let Range { start, end } = cue.sentence;
        let in_others = shared_words(name, &words[..start]).max(shared_words(name, &words[end..]));
        let by_name = in_others > shared_words(name, &words[start..end]);
        !self.touches(&cue.sentence) || (by_name && !self.singles_out(cue))
    }
}
