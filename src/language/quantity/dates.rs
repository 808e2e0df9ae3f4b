//! Reads dates and times of day. "1/7/2018" is read only where its order is plain.

use jiff::civil::Date;
use rust_decimal::Decimal;

use super::tokens::Tokens;
use super::{Amount, numerals};

const MONTHS: &str =
    "january|february|march|april|may|june|july|august|september|october|november|december";
const LEAP_YEAR: i16 = 2000;

/// A date and the token after it.
pub fn date(tokens: &Tokens, at: usize) -> Option<(Amount, usize)> {
    if let Some(date) = in_figures(tokens, at) {
        return Some((Amount::Date(date), at + 5));
    }
    let (month, day, end) = day_first(tokens, at).or_else(|| month_first(tokens, at))?;
    let year_at = tokens.skip(end, ",");
    match year(tokens, year_at) {
        Some(year) => Some((Amount::Date(Date::new(year, month, day).ok()?), year_at + 1)),
        None => {
            Date::new(LEAP_YEAR, month, day).ok()?;
            Some((Amount::DayOfYear { month, day }, end))
        }
    }
}

fn year(tokens: &Tokens, at: usize) -> Option<i16> {
    tokens
        .word(at)
        .parse()
        .ok()
        .filter(|it| (1000..=9999).contains(it))
}

fn in_figures(tokens: &Tokens, at: usize) -> Option<Date> {
    let mark = tokens.word(at + 1);
    let parted = tokens.joins_digits(at + 1, mark) && tokens.joins_digits(at + 3, mark);
    if !parted || !matches!(mark, "-" | "/" | ".") {
        return None;
    }
    let part = |offset| tokens.word(at + offset).parse::<i8>().ok();
    if let Some(year) = year(tokens, at) {
        return Date::new(year, part(2)?, part(4)?).ok();
    }
    let (year, first, second) = (year(tokens, at + 4)?, part(0)?, part(2)?);
    let plain = first == second || first.max(second) > 12;
    Date::new(year, first.min(second), first.max(second))
        .ok()
        .filter(|_| plain)
}

fn month(tokens: &Tokens, at: usize) -> Option<(i8, usize)> {
    let word = tokens.word(at);
    if word.len() < 3 || tokens.written(at) == "may" {
        return None;
    }
    let names =
        |name: &str| name == word || name[..3] == *word || word == "sept" && name == "september";
    let (name, number) = MONTHS.split('|').zip(1..).find(|it| names(it.0))?;
    let dotted = name != word && tokens.word(at + 1) == "." && tokens.is_digits(at + 2);
    Some((number, at + 1 + usize::from(dotted)))
}

fn day(tokens: &Tokens, at: usize) -> Option<(i8, usize)> {
    let plain = || Some((tokens.word(at).parse().ok()?, at + 1));
    let (day, end) = numerals::ordinal(tokens, at).or_else(plain)?;
    Some((i8::try_from(day).ok()?, end))
}

fn day_first(tokens: &Tokens, at: usize) -> Option<(i8, i8, usize)> {
    let (day, end) = day(tokens, at)?;
    let (month, end) = month(tokens, tokens.skip(end, "of|day of"))?;
    Some((month, day, end))
}

fn month_first(tokens: &Tokens, at: usize) -> Option<(i8, i8, usize)> {
    let (month, end) = month(tokens, at)?;
    let (day, end) = day(tokens, end)?;
    Some((month, day, end))
}

/// "5 pm" or "17:30" as hours since midnight, and the token after it.
pub fn time_of_day(tokens: &Tokens, at: usize) -> Option<(Amount, usize)> {
    let hour: u8 = tokens.word(at).parse().ok().filter(|it| *it <= 24)?;
    let colon = tokens.joins_digits(at + 1, ":") && tokens.word(at + 2).len() == 2;
    let (minute, end): (u8, _) = match colon || tokens.joins_digits(at + 1, ".") {
        true => (
            tokens.word(at + 2).parse().ok().filter(|it| *it < 60)?,
            at + 3,
        ),
        false => (0, at + 1),
    };
    let morning = tokens.any(end, "am|a . m .").map(|end| (hour % 12, end));
    let afternoon = tokens
        .any(end, "pm|p . m .")
        .map(|end| (hour % 12 + 12, end));
    let (hour, end) = morning.or(afternoon).or(colon.then_some((hour, end)))?;
    let hours = Decimal::from(hour) + Decimal::from(minute) / Decimal::from(60);
    Some((Amount::Number(hours.normalize()), end))
}
