//! Calendar dates and the two kinds of duration. There are no times of day, zones or clocks.

use std::fmt::Write;

use jiff::Span;
use jiff::civil::Date;

use super::error::mention;
use super::{EvalError, Fault, Type, Value};

/// Seconds in a day.
pub const DAY: i64 = 86_400;
const TIME_UNITS: [(char, i64); 3] = [('H', 3_600), ('M', 60), ('S', 1)];
const MONTH_UNITS: [(char, i64); 2] = [('Y', 12), ('M', 1)];

/// Reads a real date written exactly as YYYY-MM-DD.
pub fn parse_date(text: &str) -> Option<Date> {
    if !has_date_shape(text) {
        return None;
    }
    Date::new(
        text[..4].parse().ok()?,
        text[5..7].parse().ok()?,
        text[8..].parse().ok()?,
    )
    .ok()
}

/// Whether the text is laid out as YYYY-MM-DD, real date or not.
pub fn has_date_shape(text: &str) -> bool {
    let fits = |(index, byte): (usize, u8)| match index {
        4 | 7 => byte == b'-',
        _ => byte.is_ascii_digit(),
    };
    text.len() == 10 && text.bytes().enumerate().all(fits)
}

/// A date, or the text of one, since that is how dates arrive in JSON.
pub fn to_date(value: &Value) -> Result<Date, EvalError> {
    match value {
        Value::Date(date) => Ok(*date),
        Value::String(text) => parse_date(text).ok_or_else(|| {
            let problem = format!(
                "{} is not a real date written as YYYY-MM-DD",
                mention(value)
            );
            EvalError::new(Fault::ImpossibleDate, problem)
        }),
        _ => Err(EvalError::wrong_type(Type::Date, value)),
    }
}

pub fn date_from_parts(year: i64, month: i64, day: i64) -> Result<Date, EvalError> {
    let build = || {
        Date::new(
            year.try_into().ok()?,
            month.try_into().ok()?,
            day.try_into().ok()?,
        )
        .ok()
    };
    build().filter(|date| date.year() >= 0).ok_or_else(|| {
        EvalError::new(
            Fault::ImpossibleDate,
            format!("there is no date with year {year}, month {month} and day {day}"),
        )
    })
}

/// The day on which the moment `seconds` after the start of `date` falls.
pub fn add_seconds(date: Date, seconds: i64) -> Result<Date, EvalError> {
    shifted(date, Span::new().try_days(seconds.div_euclid(DAY)).ok())
}

/// A day that the resulting month lacks becomes its last day.
pub fn add_months(date: Date, months: i64) -> Result<Date, EvalError> {
    shifted(date, Span::new().try_months(months).ok())
}

fn shifted(date: Date, span: Option<Span>) -> Result<Date, EvalError> {
    span.and_then(|span| date.checked_add(span).ok())
        .filter(|date| date.year() >= 0)
        .ok_or_else(|| {
            EvalError::new(
                Fault::ImpossibleDate,
                "the result falls outside the years 0 to 9999",
            )
        })
}

/// Complete months: one is complete when the starting day of the month comes round.
pub fn months_between(from: Date, to: Date) -> i64 {
    let index = |date: Date| i64::from(date.year()) * 12 + i64::from(date.month());
    match index(to) - index(from) {
        months if months > 0 && to.day() < from.day() => months - 1,
        months if months < 0 && to.day() > from.day() => months + 1,
        months => months,
    }
}

/// Reads `P1Y6M` or `-P2DT12H`. Mixing the two kinds is refused, as months have no fixed length.
pub fn parse_duration(text: &str) -> Option<Value> {
    let (sign, unsigned) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let body = unsigned
        .strip_prefix('P')
        .filter(|body| !body.is_empty() && !body.ends_with('T'))?;
    if let Some(months) = read_units(body, &MONTH_UNITS) {
        return Some(Value::MonthsDuration(sign * months));
    }
    let (days, time) = body.split_once('T').unwrap_or((body, ""));
    let seconds = read_units(days, &[('W', 7 * DAY), ('D', DAY)])?
        .checked_add(read_units(time, &TIME_UNITS)?)?;
    Some(Value::DaysDuration(sign * seconds))
}

fn read_units(mut text: &str, units: &[(char, i64)]) -> Option<i64> {
    let mut total = 0_i64;
    for &(letter, size) in units {
        if let Some((count, rest)) = text.split_once(letter) {
            if !count.bytes().all(|byte| byte.is_ascii_digit()) {
                return None;
            }
            total = total.checked_add(count.parse::<i64>().ok()?.checked_mul(size)?)?;
            text = rest;
        }
    }
    text.is_empty().then_some(total)
}

pub fn format_seconds(seconds: i64) -> String {
    let days = write_units(seconds / DAY, &[('D', 1)]);
    match write_units(seconds % DAY, &TIME_UNITS) {
        time if time.is_empty() => period(seconds, &days, "0D"),
        time => period(seconds, &format!("{days}T{time}"), "0D"),
    }
}

pub fn format_months(months: i64) -> String {
    period(months, &write_units(months, &MONTH_UNITS), "0M")
}

fn period(amount: i64, body: &str, zero: &str) -> String {
    match amount {
        0 => format!("P{zero}"),
        ..0 => format!("-P{body}"),
        _ => format!("P{body}"),
    }
}

fn write_units(mut amount: i64, units: &[(char, i64)]) -> String {
    let mut text = String::new();
    for &(letter, size) in units {
        if amount / size != 0 {
            let _ = write!(text, "{}{letter}", (amount / size).unsigned_abs());
        }
        amount %= size;
    }
    text
}

/// The names that may follow a dot on a value of this type. Each gives a number.
pub fn properties(ty: &Type) -> &'static [&'static str] {
    match ty {
        Type::Date => &["year", "month", "day", "weekday"],
        Type::DaysDuration => &["days", "hours", "minutes", "seconds"],
        Type::MonthsDuration => &["years", "months"],
        _ => &[],
    }
}

pub fn property(value: &Value, name: &str) -> Option<i64> {
    Some(match (value, name) {
        (Value::Date(date), "year") => date.year().into(),
        (Value::Date(date), "month") => date.month().into(),
        (Value::Date(date), "day") => date.day().into(),
        (Value::Date(date), "weekday") => date.weekday().to_monday_one_offset().into(),
        (Value::DaysDuration(seconds), "days") => seconds / DAY,
        (Value::DaysDuration(seconds), "hours") => seconds % DAY / 3_600,
        (Value::DaysDuration(seconds), "minutes") => seconds % 3_600 / 60,
        (Value::DaysDuration(seconds), "seconds") => seconds % 60,
        (Value::MonthsDuration(months), "years") => months / 12,
        (Value::MonthsDuration(months), "months") => months % 12,
        _ => return None,
    })
}
