//! Finds the one quantity that some words test, where a number can safely stand for them.
//!
//! Anything doubtful stays a yes-or-no fact, which is never wrong: it is true when its words hold.

use std::ops::Range;

use rust_decimal::Decimal;

use super::span::{End, Span};
use crate::language::logic::Passage;
use crate::language::logic::lexicon::{
    AUXILIARY, CASE_OPENING, CONDITION, EXCEPTION, EXCLUSION, NEGATOR,
};
use crate::language::logic::words::{Word, find, has, is_aside, opens, words};
use crate::language::quantity::{self, Interval, Quantity, Side, Unit};
use crate::source::Source;

/// Before a period, they make it the time that is looked at, and no limit on anything.
const WINDOWS: &str = "the|a|any|last|past|previous|preceding|that|each|every|same";
/// Just before another figure, they show that it only sets the scene.
const CONTEXT: &str = "the|a|any|each|every|per|period|last|past|previous|preceding|during|first|that|this|such|those";
/// After "within 30 days", they show that the days are counted from an event.
const STARTS: &str = "after|of|from|following|before";

#[derive(Debug, Clone, PartialEq)]
pub struct Threshold {
    lower: Option<Limit>,
    upper: Option<Limit>,
    /// The words are true of the numbers outside the limits.
    pub is_denied: bool,
    /// The bytes of the limits' own words, in the clause.
    pub phrase: Range<usize>,
}

#[derive(Debug, Clone, PartialEq)]
struct Limit {
    end: End,
    unit: Unit,
    /// The words do not say whether the value itself is within it.
    is_loose: bool,
}

impl Threshold {
    pub fn read(source: &Source, passage: &Passage) -> Option<Self> {
        let clause = source.clause(&passage.clause)?;
        let all = words(&clause.words);
        let within = |range: &Range<usize>| {
            passage.range.start <= range.start && range.end <= passage.range.end
        };
        let own: Vec<Word> = all.into_iter().filter(|it| within(&it.range)).collect();
        let mut quantities = quantity::read_clause(source, clause);
        quantities.retain(|it| {
            within(&it.span) && !is_aside(&own, it.span.start) && !is_window(&own, it)
        });
        let [interval] = quantity::intervals(&quantities)[..] else {
            return None;
        };
        let mut threshold = Self::of(interval)?;
        let before = &own[..own.partition_point(|it| it.range.end <= threshold.phrase.start)];
        let after = &own[own.partition_point(|it| it.range.start < threshold.phrase.end)..];
        // In "if over 18, holds a permit" the number only says who must hold one.
        let is_preface = opens(&own, "within|during|for|after|before").is_some()
            && find(after, ",")
                .is_some_and(|comma| after[comma.end..].iter().any(Word::is_finite_verb))
            && !before.iter().any(Word::is_finite_verb);
        let is_proviso = is_preface
            || opens(&own, CASE_OPENING).is_some()
                && (has(after, ",") || after.iter().any(Word::is_finite_verb));
        let denies = |words: &[Word], at: usize| {
            words[at].is(NEGATOR)
                && !words[at].is("non")
                && !words[at].aside
                && !has(&words[at.saturating_sub(2)..at], "whether")
        };
        let is_qualified = has(before.get(1..).unwrap_or_default(), CONDITION)
            && opens(&own, CONDITION).is_none()
            || has(before, EXCLUSION)
            || has(before, EXCEPTION)
            || has(after, CONDITION)
            || has(after, EXCEPTION)
            || (0..after.len()).any(|at| denies(after, at));
        // "Cancelled or delayed by over an hour" can hold with no delay at all.
        let is_alternative = opens(after, "or").is_some()
            || has(after, ":|, and")
            || has(before, "either")
            || after
                .windows(2)
                .any(|it| it[0].is("or") && it[1].is_finite_verb())
            || before
                .windows(2)
                .any(|it| it[0].text.ends_with("ed") && it[1].is("or"))
            || has(&own, ";|one or more|1 or more")
            || has(&own, ", or") && !has(before, "been , or");
        // "Was here at the start, and that the days away do not exceed 90" is two tests.
        let is_second = before.iter().enumerate().any(|(at, it)| {
            it.is("and")
                && [&before[..at], &before[at + 1..]]
                    .iter()
                    .all(|side| side.iter().any(|word| word.is(AUXILIARY) && !word.aside))
        });
        let is_context = |it: &Quantity| {
            let at = own.partition_point(|word| word.range.end <= it.span.start);
            it.bound.is_some()
                || it.number().is_none()
                || has(&own[at.saturating_sub(3)..at], CONTEXT)
        };
        // "Has a child under 16" is false of the childless, who have no age to give.
        let may_not_exist = threshold.lower.is_none()
            && (has(before, "has a|has an|have a|have an|has any")
                && matches!(threshold.unit(), Unit::Age(_))
                || before.iter().skip(1).any(|it| it.is("who|whose")));
        if is_proviso
            || is_qualified
            || is_alternative
            || is_second
            || may_not_exist
            || !quantities.iter().all(is_context)
        {
            return None;
        }
        let denials = (0..before.len()).filter(|at| denies(before, *at));
        // "Not absent for more than 90 days" is plain. "Not employed for at least 6 months" is not.
        let is_excess =
            matches!((&threshold.lower, &threshold.upper), (Some(it), None) if !it.end.inclusive);
        match denials.count() {
            0 => {}
            1 if is_excess => threshold.is_denied = true,
            _ => return None,
        }
        Some(threshold)
    }

    /// `None` for dates, and for ends that measure different things.
    pub fn of(interval: Interval<'_>) -> Option<Self> {
        let ends = || interval.lower.into_iter().chain(interval.upper);
        let limit = |it: &Quantity| {
            let (value, inclusive) = (it.number()?.normalize(), it.bound?.inclusive);
            let (end, unit) = (End { value, inclusive }, it.unit.clone());
            (unit != Unit::TimeOfDay).then_some(Limit {
                end,
                unit,
                is_loose: it.bound?.ambiguous,
            })
        };
        if ends().any(|it| limit(it).is_none()) {
            return None;
        }
        let start = ends().map(|it| it.phrase.start).min()?;
        let threshold = Self {
            lower: interval.lower.and_then(limit),
            upper: interval.upper.and_then(limit),
            is_denied: false,
            phrase: start..ends().map(|it| it.phrase.end).max()?,
        };
        threshold.span(threshold.unit())?;
        Some(threshold)
    }

    /// Leaves to a neighbour the value at which they meet, if only the neighbour's words claim it:
    /// "between 3 and 15" beside "15 or more".
    pub fn yield_to(&mut self, other: &Self) {
        for (own, theirs) in [
            (&mut self.lower, &other.upper),
            (&mut self.upper, &other.lower),
        ] {
            if let (Some(own), Some(theirs)) = (own, theirs)
                && own.is_loose
                && !theirs.is_loose
                && convert(theirs.end.value, &theirs.unit, &own.unit) == Some(own.end.value)
            {
                own.end.inclusive = !theirs.end.inclusive;
            }
        }
    }

    /// The finer of its ends' units.
    pub fn unit(&self) -> &Unit {
        let units = self.lower.iter().chain(&self.upper).map(|it| &it.unit);
        units.reduce(finer).unwrap_or(&Unit::Bare)
    }

    /// Its limits in a unit, if they convert to it exactly.
    pub fn span(&self, unit: &Unit) -> Option<Span> {
        let end = |limit: &Option<Limit>| match limit {
            None => Some(None),
            Some(limit) => {
                let value = convert(limit.end.value, &limit.unit, unit)?;
                Some(Some(End { value, ..limit.end }))
            }
        };
        Span::new(end(&self.lower)?, end(&self.upper)?)
    }
}

/// Of two units of one thing, the one in which both can be written. A bare number takes the other's.
pub fn finer<'u>(a: &'u Unit, b: &'u Unit) -> &'u Unit {
    let is_coarser = convert(Decimal::ONE, a, b).is_some_and(|it| it > Decimal::ONE);
    if is_coarser || *a == Unit::Bare { b } else { a }
}

/// Never years into days or weeks, which is only nearly right.
pub fn convert(value: Decimal, from: &Unit, to: &Unit) -> Option<Decimal> {
    use quantity::Measure::{Months, Years};
    match (from.measure(), to.measure()) {
        (Some(Years), Some(to)) if !matches!(to, Years | Months) => None,
        (Some(from), Some(to)) => from.convert(value, to),
        _ => match (from, to) {
            (Unit::Count(a), Unit::Count(b)) => {
                (a.trim_end_matches('s') == b.trim_end_matches('s')).then_some(value)
            }
            _ => (from == to || *from == Unit::Bare).then_some(value),
        },
    }
}

/// "Within the five years before", "over a period of 6 months".
fn is_window(words: &[Word], quantity: &Quantity) -> bool {
    let from = words.partition_point(|it| it.range.end <= quantity.phrase.start);
    let at = words.partition_point(|it| it.range.end <= quantity.span.start);
    let next = words.partition_point(|it| it.range.start < quantity.span.end);
    let bound = &words[from..at.max(from)];
    let is_period = matches!(quantity.unit, Unit::Measure(_));
    // "Since attaining the age of 20" says from when something else is counted.
    let is_start = from > 0
        && words[from - 1].is("since|after|before")
        && bound.first().is_some_and(|it| it.text.ends_with("ing"));
    is_start
        || is_period
            && match quantity.side() {
                Some(Side::Upper) if opens(bound, "within").is_some() => {
                    has(bound, WINDOWS) || opens(&words[next..], STARTS).is_none()
                }
                Some(Side::Lower) => opens(bound, "over").is_some() && has(bound, WINDOWS),
                _ => false,
            }
}
