//! Walks the tokens once, putting values, units and bounds together and pairing the ends of ranges.

use std::cmp::Ordering;
use std::ops::Range;

use rust_decimal::Decimal;

use super::numerals::{self, Form};
use super::tokens::Tokens;
use super::{Amount, Bound, Dimension, Quantity, Side, Unit, bounds, dates, references, units};
use crate::language::logic::words::is_among;

/// A quantity whose places are still counted in tokens.
struct Found {
    amount: Amount,
    unit: Unit,
    span: Range<usize>,
    phrase: Range<usize>,
    bound: Option<Bound>,
    closes_range: bool,
}

pub fn quantities(tokens: &Tokens) -> Vec<Quantity> {
    let mut all: Vec<Found> = Vec::new();
    let mut at = 0;
    while at < tokens.count() {
        let taken = all.last().map_or(0, |it| it.phrase.end);
        let found = match moment(tokens, at) {
            Some(found) => Some(found),
            None => match references::end(tokens, at) {
                Some(end) => {
                    at = end;
                    continue;
                }
                None => number(tokens, at).or_else(|| one_of_a_measure(tokens, at, taken)),
            },
        };
        let Some(mut found) = found else {
            at += 1;
            continue;
        };
        found.add_half(tokens);
        // With no bound the parts stay apart, since a table may give each as a result of its own.
        let whole = found.with_remainder(tokens).and_then(|mut whole| {
            whole.add_bound(tokens, taken);
            whole.bound.map(|_| whole)
        });
        found = whole.unwrap_or(found);
        found.add_bound(tokens, taken);
        if let Some(last) = all.last_mut().filter(|it| !it.closes_range) {
            pair(tokens, last, &mut found);
        }
        at = found.phrase.end;
        all.push(found);
    }
    let in_bytes = |found: Found| Quantity {
        amount: found.amount,
        unit: found.unit,
        span: tokens.bytes(found.span),
        phrase: tokens.bytes(found.phrase),
        bound: found.bound,
        closes_range: found.closes_range,
        cell: None,
    };
    all.into_iter().map(in_bytes).collect()
}

impl Found {
    fn new(amount: Amount, unit: Unit, span: Range<usize>) -> Self {
        let phrase = span.clone();
        Self {
            amount,
            unit,
            span,
            phrase,
            bound: None,
            closes_range: false,
        }
    }

    /// Tokens before `taken` belong to the quantity before.
    fn add_bound(&mut self, tokens: &Tokens, taken: usize) {
        if self.bound.is_some() {
            return;
        }
        let end = tokens.skip(self.span.end, "'");
        let end = tokens.skip(
            end,
            "a week|per week|a month|per month|a year|per year|a day|per day|\
            per annum|per night|of service|of employment|in total|in length|in value",
        );
        let leading =
            bounds::before(tokens, self.span.start, &self.unit).filter(|it| it.1 >= taken);
        if let Some((bound, end)) = bounds::after(tokens, end) {
            self.bound = Some(bound);
            self.phrase.end = end;
        } else if let Some((bound, start)) = leading {
            self.bound = Some(bound);
            self.phrase.start = start;
        }
    }

    /// "A year and a half".
    fn add_half(&mut self, tokens: &Tokens) {
        if let Some(end) = tokens.any(self.span.end, "and a half")
            && self.unit.measure().is_some()
            && self.bound.is_none()
            && !units::is_unit(tokens, end)
            && let Amount::Number(number) = &mut self.amount
        {
            *number = number.saturating_add(Decimal::new(5, 1));
            self.extend(end);
        }
    }

    /// "66 years and 6 months" as one quantity, in the smaller measure.
    fn with_remainder(&self, tokens: &Tokens) -> Option<Self> {
        let large = self.unit.measure().filter(|_| self.bound.is_none())?;
        let small = large.remainder()?;
        let rest = number(tokens, tokens.skip(self.span.end, "and"))?;
        let part = rest.amount.number()?;
        if rest.unit.measure() != Some(small) || part >= large.convert(Decimal::ONE, small)? {
            return None;
        }
        let total = large
            .convert(self.amount.number()?, small)?
            .checked_add(part)?;
        let span = self.span.start..rest.span.end;
        Some(Self::new(Amount::Number(total), Unit::Measure(small), span))
    }

    fn scale(&mut self, factor: Decimal) {
        if let Amount::Number(number) = &mut self.amount {
            *number = number.checked_mul(factor).unwrap_or(*number).normalize();
        }
    }

    /// Reads the unit that follows, if there is one.
    fn add_unit(&mut self, tokens: &Tokens, at: usize) -> bool {
        let Some(named) = units::named(tokens, at) else {
            return false;
        };
        self.scale(named.factor);
        self.unit = match (&self.unit, named.unit) {
            (Unit::Age(_), Unit::Measure(measure)) => Unit::Age(measure),
            (_, unit) => unit,
        };
        self.extend(named.end);
        true
    }

    fn extend(&mut self, end: usize) {
        (self.span.end, self.phrase.end) = (end, end);
    }

    fn order(&self, other: &Self) -> Option<Ordering> {
        if let (Amount::Date(this), Amount::Date(that)) = (self.amount, other.amount) {
            return Some(this.cmp(&that));
        }
        let this = match (self.unit.measure(), other.unit.measure()) {
            (Some(from), Some(to)) => from.convert(self.amount.number()?, to)?,
            _ => self.amount.number()?,
        };
        Some(this.cmp(&other.amount.number()?))
    }
}

fn moment(tokens: &Tokens, at: usize) -> Option<Found> {
    if let Some((amount, end)) = dates::date(tokens, at) {
        return Some(Found::new(amount, Unit::Date, at..end));
    }
    let (amount, end) = dates::time_of_day(tokens, at)?;
    Some(Found::new(amount, Unit::TimeOfDay, at..end))
}

fn number(tokens: &Tokens, at: usize) -> Option<Found> {
    let numeral = numerals::read(tokens, at)?;
    let mut found = Found::new(numeral.amount, Unit::Bare, at..numeral.end);
    if numeral.form == Form::Multiple {
        found.unit = Unit::Multiple;
        return Some(found);
    }
    let negative = tokens.before(at, 1) == "-"
        && tokens.is_joined(at)
        && !tokens.is_joined(at - 1)
        && !(at > 1 && tokens.is_digits(at - 2));
    // Elsewhere "minus" takes one amount from another.
    let below_zero = is_among(tokens.before(at, 1), "minus|negative")
        && is_among(tokens.word(numeral.end), "°|degree|degrees");
    if negative && tokens.is_digits(at) || below_zero {
        found.scale(Decimal::NEGATIVE_ONE);
        found.span.start -= 1;
    } else if let Some((unit, start)) = units::currency_before(tokens, at) {
        found.unit = unit;
        found.span.start = start;
        if follows_minus(tokens, start) {
            found.scale(Decimal::NEGATIVE_ONE);
            found.span.start -= 1;
        }
    }
    found.phrase = found.span.clone();
    add_suffix(tokens, &mut found);
    skip_repetition(tokens, &mut found);
    if found.unit != Unit::Bare {
        return Some(found);
    }
    found.unit = units::introduced(tokens, at).unwrap_or(Unit::Bare);
    let mut next = found.span.end;
    if numeral.form == Form::Share {
        next = tokens.skip(next, "of a|of an|of one|a|an");
    }
    if found.add_unit(tokens, next) {
        skip_repetition(tokens, &mut found);
        return Some(found);
    }
    // "3 or more consecutive days".
    if let Some((bound, end)) = bounds::after(tokens, next) {
        found.bound = Some(bound);
        found.phrase.end = end;
        next = end;
        if found.add_unit(tokens, next) {
            return Some(found);
        }
    }
    if found.unit == Unit::Bare
        && numeral.form != Form::Share
        && let Some((unit, end)) = units::counted(tokens, next)
        && (next..end).all(|at| numerals::read(tokens, at).is_none())
    {
        found.unit = unit;
        found.extend(end);
    }
    (!is_mere_word(tokens, at, &found, numeral.form)).then_some(found)
}

/// Whether a currency has the sign of "less than -$5" before it, and not the dash of "Adults -$5".
fn follows_minus(tokens: &Tokens, at: usize) -> bool {
    let leading = ":|(|,|is|of|to|from|between|and|or|than|over|under|above|below|least|most";
    tokens.before(at, 1) == "-"
        && tokens.is_joined(at)
        && (at == 1 || is_among(tokens.before(at, 2), leading))
}

/// "$5k", "£1.5m".
fn add_suffix(tokens: &Tokens, found: &mut Found) {
    let end = found.span.end;
    let factor: u32 = match (tokens.word(end), &found.unit) {
        _ if !tokens.is_joined(end) => return,
        ("k", _) => 1_000,
        ("m", Unit::Money(_)) => 1_000_000,
        ("bn", _) => 1_000_000_000,
        _ => return,
    };
    found.scale(factor.into());
    found.extend(end + 1);
}

/// "Thirty (30)" and "ten per cent (10%)" are one quantity each.
fn skip_repetition(tokens: &Tokens, found: &mut Found) {
    let open = found.span.end;
    if tokens.word(open) != "(" {
        return;
    }
    let again = numerals::read(tokens, tokens.skip(open + 1, "$|€|£"));
    if let Some(again) = again.filter(|it| it.amount == found.amount)
        && let Some(end) = tokens.any(again.end, ")|% )")
    {
        if tokens.word(again.end) == "%" {
            found.unit = Unit::Percent;
        }
        found.extend(end);
    }
}

/// "No one", "must first apply" and "a third party" count nothing.
fn is_mere_word(tokens: &Tokens, at: usize, found: &Found, form: Form) -> bool {
    let pronoun = tokens.word(at) == "one"
        && (is_among(tokens.before(at, 1), "no|the|loved|which")
            || is_among(tokens.word(at + 1), "another|'|who|that|which|referred|-"));
    let adverb =
        found.unit == Unit::Bare || is_among(tokens.word(at + 1), "party|parties|class|aid");
    let determined = is_among(
        tokens.before(at, 1),
        "a|the|any|each|every|their|your|for|or",
    );
    pronoun || form == Form::Ordinal && tokens.is_letters(at) && (adverb || !determined)
}

/// "Within a week", but not the rate in "10 hours a week".
fn one_of_a_measure(tokens: &Tokens, at: usize, taken: usize) -> Option<Found> {
    if !is_among(tokens.word(at), "a|an") || taken > 0 && at == taken {
        return None;
    }
    let named = units::named(tokens, at + 1)?;
    let refers = is_among(tokens.before(at, 1), "on|in|of")
        && bounds::before(tokens, at, &named.unit).is_none();
    (named.unit.dimension() == Some(Dimension::Time) && !refers)
        .then(|| Found::new(Amount::Number(Decimal::ONE), named.unit, at..named.end))
}

/// Makes two quantities the ends of one range, if the words between them do.
fn pair(tokens: &Tokens, first: &mut Found, second: &mut Found) {
    let dimensions = first.unit.dimension().zip(second.unit.dimension());
    if dimensions.is_some_and(|(one, other)| one != other) {
        return;
    }
    let gap = first.phrase.end;
    let linked = |links| tokens.any(gap, links) == Some(second.phrase.start);
    let between = "between|between the ages of|between ages|between the";
    let opening = tokens.any_before(first.phrase.start, between);
    let spanned =
        linked("to|-|through|thru|until|to the") || opening.is_some() && linked("and|and the");
    let sides = first
        .bound
        .zip(second.bound)
        .map(|it| (it.0.side, it.1.side));
    let opposed = sides.is_some_and(|(one, other)| one != other);
    let conjoined = gap == second.phrase.start
        || linked(
            "but|and|,|, but|, and|but is|and is|but for|but by|but has|but does|of service but",
        );
    let changes = tokens
        .any_before(
            first.phrase.start,
            "increased from|reduced from|rises from|\
        increases from|decreases from|raised from|changed from",
        )
        .is_some();
    // In "60 and under 120" and "3 but less than 15 years", the band starts at the first.
    let is_band = first.bound.is_none()
        && second.bound.is_some_and(|it| it.side == Side::Upper)
        && linked("and|but|, but")
        && (first.unit == Unit::Bare || first.unit == second.unit)
        && first.order(second) == Some(Ordering::Less);
    if !(spanned && !changes || opposed && conjoined || is_band) {
        if linked("or") && first.unit == Unit::Bare {
            first.unit = second.unit.clone();
        }
        return;
    }
    let rising = first.order(second) != Some(Ordering::Greater);
    // "Under 5 and over 60" are two groups.
    let first_side = if rising { Side::Lower } else { Side::Upper };
    if first.bound.is_some_and(|it| it.side != first_side) {
        return;
    }
    match (&first.unit, &second.unit) {
        (Unit::Bare, unit) => first.unit = unit.clone(),
        (unit, Unit::Bare) => second.unit = unit.clone(),
        (Unit::Age(_), Unit::Measure(measure)) => second.unit = Unit::Age(*measure),
        _ => {}
    }
    if let (Amount::DayOfYear { month, day }, Amount::Date(last)) = (first.amount, second.amount)
        && let Ok(date) = jiff::civil::Date::new(last.year(), month, day)
        && date <= last
    {
        first.amount = Amount::Date(date);
    }
    let settled = tokens.any(
        second.phrase.end,
        "inclusive|, inclusive|( inclusive )|( both inclusive )",
    );
    let ambiguous = !is_band && settled.is_none() && !linked("through|thru");
    let end = |side| Bound {
        side,
        inclusive: true,
        ambiguous,
    };
    first.bound.get_or_insert(end(first_side));
    second.bound.get_or_insert(end(first_side.opposite()));
    second.closes_range = true;
    if spanned {
        let start = opening.unwrap_or(first.phrase.start);
        first.phrase = start..settled.unwrap_or(second.phrase.end);
        second.phrase = first.phrase.clone();
    }
}
