//! Parts a tier's words into its amount and the case that gets it, and reads that case.

use std::ops::Range;

use super::amount::{Amount, NOTHING};
use super::condition::{Condition, Fact};
use super::name;
use crate::language::logic::lexicon::{DIVISION, EXCEPTION, EXCLUSION};
use crate::language::logic::sentence::coordinated;
use crate::language::logic::words::{Word, find, has, is_aside, opens, trimmed, words};
use crate::language::logic::{Connective, Passage};
use crate::language::quantity::{self, Quantity};
use crate::source::{Clause, Source};

const OPENING: &str = "if|where|when|in the case of|in case of|in respect of|in relation to";
/// They open a case too, but also a rate: "for each year of service".
const WEAK_OPENING: &str = "for|after|to";
const OTHERWISE: &str = "otherwise|in any other case|in all other cases|in every other case|\
    in other cases|in any other circumstances|for any other|for all others|for everyone else|\
    thereafter|else";
const NOT_COVERED: &str = "not falling under|not falling within|not covered by|not described in|\
    not included in|not referred to in|not mentioned in";
/// In a sentence such as "Staff with 5 years get 20 days", they come between case and amount.
const GIVING: &str = "is|are|shall|must|will|may|receive|receives|get|gets|earn|earns|accrue|accrues|\
    pay|pays|have|has|can";

/// A tier's words, parted.
pub struct Tier {
    /// `None` where the words give no one plain figure.
    pub amount: Option<Amount>,
    /// The words that give it, with any subject and verb.
    pub giving: Passage,
    /// `None` for "in any other case".
    pub case: Option<Condition>,
}

pub struct Reader<'s> {
    source: &'s Source,
    clause: &'s Clause,
    quantities: Vec<Quantity>,
}

impl<'s> Reader<'s> {
    pub fn new(source: &'s Source, clause: &'s Clause) -> Self {
        let quantities = quantity::read_clause(source, clause);
        Self {
            source,
            clause,
            quantities,
        }
    }

    /// Only the last tier can be whatever the others are not.
    pub fn tier(&self, words: &[Word], is_last: bool) -> Option<Tier> {
        let words = trimmed(words);
        let (giving, case) = self
            .amount_first(words)
            .or_else(|| self.case_first(words))?;
        let giving = self.passage(giving)?;
        let quantities = self.among(&giving.range);
        let amount = Amount::read(giving.text(self.source), giving.range.start, &quantities);
        Some(Tier {
            amount: amount.filter(|_| {
                self.source
                    .cues(self.clause)
                    .iter()
                    .all(|cue| !giving.range.contains(&cue.range.start) || cue.follows_tests)
            }),
            case: match is_last && is_otherwise(case) {
                true => None,
                false => Some(self.case(case)?),
            },
            giving,
        })
    }

    /// "$400, if the flight is late".
    fn amount_first<'w>(&self, words: &'w [Word]) -> Option<(&'w [Word], &'w [Word])> {
        if let Some(end) = opens(words, NOTHING).filter(|end| {
            opens(trimmed(&words[*end..]), OPENING)
                .or(opens(trimmed(&words[*end..]), WEAK_OPENING))
                .is_some()
        }) {
            return Some(words.split_at(end));
        }
        let first = *self.among(&self.passage(words)?.range).first()?;
        let figure = words.partition_point(|it| it.range.end <= first.span.start);
        let end = words.partition_point(|it| it.range.start < first.span.end);
        let is_case = |list| has(&words[..figure], list);
        let opens_with_case = opens(words, WEAK_OPENING).is_some() || opens(words, "in").is_some();
        if is_case(OPENING) || is_case(OTHERWISE) || opens_with_case || first.closes_range {
            return None;
        }
        let opening = |list| find(&words[end..], list).map(|it| end + it.start);
        let start = opening(OPENING).into_iter().chain(opening(OTHERWISE)).min();
        let weak = opening(WEAK_OPENING).filter(|_| first.bound.is_none());
        // "For each year" before an "if" is a rate, but any other "for" already opens the case.
        let weak = weak.filter(|&at| {
            start.is_none() || opens(&words[at..], "for each|for every|to").is_none()
        });
        let after_rate = |at: usize| {
            let is_rate = opens(&words[at..], "for each|for every").is_some();
            let next = words[at + 1..]
                .iter()
                .rposition(|it| it.is("for") && !it.aside);
            next.filter(|_| is_rate).map_or(at, |next| at + 1 + next)
        };
        let start = start.into_iter().chain(weak.map(after_rate)).min()?;
        Some((&words[..start], &words[start..]))
    }

    /// "If the flight is late, $400", "Under 2 years: 10 days".
    fn case_first<'w>(&self, words: &'w [Word]) -> Option<(&'w [Word], &'w [Word])> {
        let outside = |at: &usize| !words[*at].aside && !words[at - 1].aside;
        let quantities = self.among(&self.passage(words)?.range);
        let in_figure = |at: &usize| {
            let gap = words[at - 1].range.start..words[*at].range.end;
            let splits = |it: &&Quantity| {
                it.phrase.start < gap.end
                    && words[*at].range.start < it.phrase.end
                    && it.phrase.start < words[at - 1].range.end
            };
            quantities.iter().any(splits)
        };
        let is_dash = |at: &usize| {
            let gap = &self.clause.words[words[at - 1].range.end..words[*at].range.start];
            gap.contains(['—', '–', '=', '→']) || gap.contains("--") || gap.contains(" - ")
        };
        let last = quantities
            .iter()
            .rfind(|it| !is_aside(words, it.span.start));
        let figure = last.map(|last| words.partition_point(|it| it.range.end <= last.phrase.start));
        let breaks = || (1..words.len()).filter(outside).filter(|at| !in_figure(at));
        let before_figure = || breaks().filter(|at| figure.is_some_and(|figure| *at <= figure));
        let start = (breaks().find(|at| words[at - 1].is(":") || is_dash(at)))
            .or_else(|| before_figure().rfind(|at| words[at - 1].is(",")))
            .or_else(|| {
                before_figure().rfind(|at| words[*at].is(GIVING) && !words[at - 1].is(GIVING))
            })
            .or_else(|| opens(words, OTHERWISE))?;
        Some((&words[start..], &words[..start]))
    }

    /// The words of a case. "For A, and for B" is two cases that get the same.
    pub fn case(&self, words: &[Word]) -> Option<Condition> {
        let mut alternatives = Vec::new();
        let mut rest = trimmed(words);
        while let Some(next) = find(
            rest,
            "and for|or for|and of all|and in the case of|or in the case of",
        ) {
            alternatives.push(self.alternative(&rest[..next.start])?);
            rest = &rest[next.start + 1..];
        }
        alternatives.push(self.alternative(rest)?);
        Condition::any(alternatives)
    }

    fn alternative(&self, words: &[Word]) -> Option<Condition> {
        let words = trimmed(words);
        let opening = opens(words, OPENING).or(opens(words, "for|to|of"));
        let words = &words[opening.unwrap_or(0)..];
        let exception = find(words, EXCEPTION).or_else(|| find(words, EXCLUSION));
        let exception = exception.filter(|it| it.start > 0 && !self.in_figure(&words[it.start]));
        let own = exception.as_ref().map_or(words, |it| &words[..it.start]);
        let whole = self.fact(words, false);
        let (parts, connective) = coordinated(trimmed(own), false);
        let facts: Option<Vec<Fact>> = parts.iter().map(|it| self.fact(it, true)).collect();
        // Only a limit needs a column apart from the rest of its case.
        let Some(facts) = facts.filter(|it| it.iter().any(|fact| fact.threshold.is_some())) else {
            return whole.map(Condition::Fact);
        };
        let facts = facts.into_iter().map(Condition::Fact);
        let own = match connective {
            Connective::Or => Condition::any(facts),
            _ => Condition::all(facts),
        };
        let exception = exception.and_then(|it| self.fact(&words[it.end..], true));
        Condition::all(
            own.into_iter()
                .chain(exception.map(|it| Condition::Fact(it).negated())),
        )
    }

    fn fact(&self, words: &[Word], is_single: bool) -> Option<Fact> {
        Some(Fact::new(
            self.source,
            self.passage(words)?,
            Vec::new(),
            is_single,
        ))
    }

    /// It reaches over a sign that is no word, such as the "+" of "10+" or the "-" of "-5".
    pub fn passage(&self, words: &[Word]) -> Option<Passage> {
        let words = trimmed(words);
        let mut range = words.first()?.range.start..words.last()?.range.end;
        for it in &self.quantities {
            if let Some("-" | "−" | "–") = self.clause.words.get(it.span.start..range.start) {
                range.start = it.span.start;
            }
            if range.start <= it.span.start && it.span.start < range.end {
                range.end = range.end.max(it.span.end);
            }
        }
        let clause = self.clause.id.clone();
        Some(Passage { clause, range })
    }

    fn among(&self, range: &Range<usize>) -> Vec<&Quantity> {
        let all = self.quantities.iter();
        all.filter(|it| range.contains(&it.span.start)).collect()
    }

    fn in_figure(&self, word: &Word) -> bool {
        let mut ranges = self.quantities.chunk_by(|_, next| next.closes_range);
        ranges
            .any(|it| (it[0].phrase.start..it[it.len() - 1].phrase.end).contains(&word.range.start))
    }
}

/// Whether a case is whatever the ones before it are not.
pub fn is_otherwise(case: &[Word]) -> bool {
    let case = trimmed(case);
    let names_limbs = |at: Range<usize>| {
        let mut named = case[at.end..].iter().take_while(|it| !it.is(","));
        named.all(|it| it.is_mark() || it.aside || it.is(DIVISION) || it.is("or|and|above"))
    };
    let is_short = |length| case.len() <= length + 2 || !case[0].is("for");
    opens(case, OTHERWISE).is_some_and(is_short) || find(case, NOT_COVERED).is_some_and(names_limbs)
}

/// The words of a limit's fact that `common` lacks, as a fact of their own: the "full-time" of
/// "a full-time employee with 5 years' service".
pub fn qualifier(
    source: &Source,
    fact: &Fact,
    is_common: impl Fn(&String) -> bool,
) -> Option<Fact> {
    let clause = source.clause(&fact.words.clause)?;
    let phrase = &fact.threshold.as_ref()?.phrase;
    let is_own = |it: &Word| {
        fact.words.range.contains(&it.range.start)
            && !phrase.contains(&it.range.start)
            && !it.aside
            && !name::subject(&it.text).iter().all(&is_common)
    };
    let own = Vec::from_iter(words(&clause.words).into_iter().filter(is_own));
    let (first, last) = (own.first()?, own.last()?);
    // It takes in the noun that it qualifies, and stops short of the limit where it can.
    let range = match (
        last.range.end <= phrase.start,
        first.range.start >= phrase.end,
    ) {
        (true, _) => fact.words.range.start..phrase.start,
        (_, true) => phrase.end..fact.words.range.end,
        _ => fact.words.range.clone(),
    };
    let text = &clause.words[range.clone()];
    let start = range.start + (text.len() - text.trim_start_matches([' ', ',']).len());
    let words = Passage {
        clause: clause.id.clone(),
        range: start..start + text.trim_matches([' ', ',']).len(),
    };
    Some(Fact::new(source, words, Vec::new(), false))
}
