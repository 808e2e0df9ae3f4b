//! Parts running words at the places where a draft says that separate tests stand.
//!
//! Grammar alone often cannot tell where one test ends and the next begins. The quotes of a draft's
//! inputs show that, and the source's own words between two quotes then say how they combine.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::lexicon::*;
use super::sentence::is_clause;
use super::words::{Word, denials, has, opens, trimmed};
use super::{Connective, Formula, Part, ancestry};
use crate::source::{Clause, Source};

/// Words with more marks than this stay whole, which bounds the depth of a formula.
const MAX_MARKS: usize = 32;

/// The words that a draft's inputs cite.
#[derive(Default)]
pub struct Marks<'s> {
    /// For each clause, quotes that do not overlap, in order.
    quotes: HashMap<&'s str, Vec<Range<usize>>>,
    /// The cited clauses, and all above them.
    reached: HashSet<&'s str>,
}

impl<'s> Marks<'s> {
    /// Takes each cited clause, with the bytes of its `words` that are quoted, if any are.
    pub fn new(
        source: &'s Source,
        cited: impl IntoIterator<Item = (&'s Clause, Option<Range<usize>>)>,
    ) -> Self {
        let mut marks = Self::default();
        for (clause, quoted) in cited {
            let above = ancestry(source, clause).map(|it| it.id.as_str());
            marks.reached.extend(above);
            marks.quotes.entry(&clause.id).or_default().extend(quoted);
        }
        for quotes in marks.quotes.values_mut() {
            quotes.sort_by_key(|it| (it.end, std::cmp::Reverse(it.start)));
            quotes.dedup_by(|later, earlier| later.start < earlier.end);
        }
        marks
    }

    /// Whether an input cites this clause or one under it.
    pub(super) fn reaches(&self, clause: &Clause) -> bool {
        self.reached.contains(clause.id.as_str())
    }

    /// The quotes that touch some words of a clause, as positions among those words.
    pub(super) fn among(&self, clause: &Clause, words: &[Word]) -> Vec<Range<usize>> {
        let touching = self.touching(clause, words).iter();
        let found = touching.map(|quote| positions(words, quote));
        let mut found: Vec<_> = found
            .filter(|it| !trimmed(&words[it.clone()]).is_empty())
            .collect();
        found.dedup_by(|later, earlier| later.start < earlier.end);
        found
    }

    /// The stretch of these words that is quoted, leaving out quotes that `is_taken` by a test.
    pub(super) fn stretch<'w>(
        &self,
        clause: &Clause,
        words: &'w [Word],
        is_taken: impl Fn(&Range<usize>) -> bool,
    ) -> Option<&'w [Word]> {
        let mut free = self
            .touching(clause, words)
            .iter()
            .filter(|it| !is_taken(it));
        let first = positions(words, free.next()?);
        let end = free
            .next_back()
            .map_or(first.end, |it| positions(words, it).end);
        // A "not" just before the quote belongs to it, unless it denies the main verb.
        let denies = |&at: &usize| {
            words[at].is("not|no|non|without|never") && (at == 0 || !words[at - 1].is_finite_verb())
        };
        let start = (first.start.saturating_sub(3)..first.start).find(denies);
        words.get(start.unwrap_or(first.start)..end)
    }

    fn touching(&self, clause: &Clause, words: &[Word]) -> &[Range<usize>] {
        let (Some(quotes), Some(first), Some(last)) = (
            self.quotes.get(clause.id.as_str()),
            words.first(),
            words.last(),
        ) else {
            return &[];
        };
        let quotes = &quotes[quotes.partition_point(|it| it.end <= first.range.start)..];
        &quotes[..quotes.partition_point(|it| it.start < last.range.end)]
    }
}

fn positions(words: &[Word], quote: &Range<usize>) -> Range<usize> {
    let start = words.partition_point(|it| it.range.end <= quote.start);
    start
        ..words
            .partition_point(|it| it.range.start < quote.end)
            .max(start)
}

#[derive(Clone, Copy, PartialEq)]
enum Link {
    And,
    Or,
    Except,
    Comma,
    /// Nothing joins the two, so the second narrows the first.
    Narrows,
    /// An "or" stands between them, but may join other words.
    Doubtful,
}

/// What stands between two marked tests.
struct Joint {
    link: Link,
    /// The words that belong to neither.
    at: Range<usize>,
    /// A comma or a new clause sets it off, so it binds more loosely than one without.
    is_loose: bool,
}

fn joint(words: &[Word], left: &Range<usize>, right: &Range<usize>) -> Joint {
    let between = || (left.end - 1..=right.start).filter(|&at| !words[at].aside);
    let joint = |link, at, is_loose| Joint { link, at, is_loose };
    let excepts = |at: usize| {
        let rest = &words[at..];
        let length = opens(rest, EXCEPTION).or(opens(rest, EXCLUSION))?;
        opens(rest, IDIOM).is_none().then_some(at..at + length)
    };
    if let Some(at) = (left.end..=right.start)
        .find_map(excepts)
        .filter(|it| it.end < right.end)
    {
        return joint(Link::Except, at, true);
    }
    let joins = |&at: &usize| {
        let is_bound = words[at].is("or") && words.get(at + 1).is_some_and(|it| it.is(COMPARATIVE));
        at > 0 && words[at].is("and|or|but|nor") && !is_bound
    };
    let link = |at: usize| {
        if words[at].is("or|nor") {
            Link::Or
        } else {
            Link::And
        }
    };
    let is_loose = |&at: &usize| words[at - 1].is(",|;") || is_clause(&words[at + 1..]);
    let is_adjacent = |&at: &usize| {
        let lead = words.get(at + 1..right.start).unwrap_or_default();
        at <= left.end
            || lead
                .iter()
                .all(|it| it.is(DETERMINER) || it.is(PREPOSITION))
    };
    if let Some(at) = between().filter(joins).rfind(is_loose) {
        joint(link(at), at..at + 1, true)
    } else if let Some(at) = between().filter(joins).rfind(is_adjacent) {
        joint(link(at), at..at + 1, false)
    } else if between().filter(joins).any(|at| link(at) == Link::Or) {
        joint(Link::Doubtful, right.start..right.start, false)
    } else if let Some(at) = between().rfind(|&at| words[at].is(",|;")) {
        joint(Link::Comma, at..at + 1, false)
    } else {
        let denial = (left.end..right.start).find(|&at| words[at].is(NEGATOR));
        let at = denial.unwrap_or(right.start);
        joint(Link::Narrows, at..at, false)
    }
}

/// Makes a formula of words with marks among them.
pub(super) struct Parting<'a> {
    /// Makes one test.
    pub leaf: &'a dyn Fn(&[Word]) -> Option<Formula>,
    /// The words are not known to be a test, so "and" between things may only add another kind.
    pub is_loose: bool,
}

impl Parting<'_> {
    pub fn formula(&self, words: &[Word], marks: &[Range<usize>]) -> Option<Formula> {
        if !(2..=MAX_MARKS).contains(&marks.len()) {
            return (self.leaf)(words);
        }
        let joints: Vec<Joint> = marks
            .windows(2)
            .map(|it| joint(words, &it[0], &it[1]))
            .collect();
        self.part(words, 0..words.len(), &joints)
    }

    fn part(&self, words: &[Word], span: Range<usize>, joints: &[Joint]) -> Option<Formula> {
        let own = words.get(span.clone())?;
        let Some(first) = joints.first() else {
            return (self.leaf)(own);
        };
        if let Some(at) = joints.iter().position(|it| it.link == Link::Except) {
            let rule = self.part(words, span.start..joints[at].at.start, &joints[..at]);
            let mut exception = self.part(words, joints[at].at.end..span.end, &joints[at + 1..])?;
            exception.each_leaf(&mut |leaf| leaf.part = Part::Exception);
            return Connective::And.join(rule.into_iter().chain([exception.negated()]));
        }
        let any = |link| joints.iter().any(|it| it.link == link);
        let loosest = joints.iter().find(|it| it.is_loose).map(|it| it.link);
        let loosest =
            loosest.filter(|&link| joints.iter().all(|it| !it.is_loose || it.link == link));
        let is_mixed =
            any(Link::Doubtful) || any(Link::Or) && (any(Link::And) || any(Link::Narrows));
        // "If it is a boat, it is moored" is met by a car too, or by no car, as its list goes.
        let is_conditional =
            any(Link::Comma) && (has(own, CASE_OPENING) || !any(Link::And) && !any(Link::Or));
        let names_kinds =
            self.is_loose && joints.iter().any(|it| it.link == Link::And && !it.is_loose);
        let connective = match loosest.filter(|_| is_mixed) {
            Some(Link::Or) => Connective::Or,
            Some(_) => Connective::And,
            None if is_mixed || is_conditional || names_kinds => Connective::Unstated,
            None if any(Link::Or) => Connective::Or,
            None => Connective::And,
        };
        let cuts = |it: &Joint| !is_mixed || loosest.is_none() || it.is_loose;
        let (mut parts, mut start, mut from) = (Vec::new(), span.start, 0);
        for (at, joint) in joints.iter().enumerate().filter(|(_, it)| cuts(it)) {
            parts.extend(self.part(words, start..joint.at.start, &joints[from..at]));
            (start, from) = (joint.at.end, at + 1);
        }
        parts.extend(self.part(words, start..span.end, &joints[from..]));
        // In "is not a student or a trainee" the "not" reaches both.
        let is_denied = denials(words.get(span.start..first.at.start)?).last() == Some(&true);
        let has_own_verb = |it: &Joint| it.link == Link::Or && is_clause(&words[it.at.end..]);
        if connective == Connective::Or && is_denied && !joints.iter().any(has_own_verb) {
            let denied = |(at, part): (usize, Formula)| if at == 0 { part } else { part.negated() };
            return Connective::And.join(parts.into_iter().enumerate().map(denied));
        }
        connective.join(parts)
    }
}
