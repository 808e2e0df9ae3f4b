//! Undoes one operation on numbers, dates and lengths of time.

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use crate::decision::analysis::axis::{DAY, step};
use crate::feel::ast::Operator;
use crate::feel::{self, Value};

fn date(value: &Value) -> Option<jiff::civil::Date> {
    match value {
        Value::Date(date) => Some(*date),
        Value::String(text) => feel::parse_date(text),
        _ => None,
    }
}

/// `a + sign * b`, where a length of time and a number of days are the same thing.
pub fn add(a: &Value, b: &Value, sign: i64) -> Option<Value> {
    Some(match (date(a), date(b), b) {
        (Some(a), Some(b), _) => Value::DaysDuration(i64::from(a.since(b).ok()?.get_days()) * DAY),
        (Some(a), _, Value::MonthsDuration(months)) => {
            let span = jiff::Span::new()
                .try_months(months.checked_mul(sign)?)
                .ok()?;
            Value::Date(a.checked_add(span).ok()?)
        }
        (Some(a), ..) => step(
            &Value::Date(a),
            b.as_days()?.ceil().to_i64()?.checked_mul(sign)?,
        )?,
        _ => a
            .as_days()?
            .checked_add(b.as_days()?.checked_mul(sign.into())?)?
            .normalize()
            .into(),
    })
}

/// What one side must be for the operation to give `target`, with `other` on the other side.
pub fn undo(operator: Operator, left: bool, target: &Value, other: &Value) -> Option<Value> {
    let with = |a: &Value, b: &Value, operation: fn(Decimal, Decimal) -> Option<Decimal>| {
        Some(operation(a.as_days()?, b.as_days()?)?.normalize().into())
    };
    match (operator, left) {
        (Operator::Add, _) => add(target, other, -1),
        (Operator::Subtract, true) if date(target).is_some() => add(target, other, 1),
        (Operator::Subtract, true) => add(other, target, 1),
        (Operator::Subtract, false) => add(other, target, -1),
        (Operator::Multiply, _) => with(target, other, Decimal::checked_div),
        (Operator::Divide, true) if other.as_days()?.is_zero() => None,
        (Operator::Divide, true) => with(target, other, Decimal::checked_mul),
        (Operator::Divide, false) => with(other, target, Decimal::checked_div),
        (Operator::Power, _) => None,
    }
}

/// A date or a length of time like `current` whose property is `target`.
pub fn with_property(current: Option<Value>, property: &str, target: &Value) -> Option<Value> {
    let number = target.as_days()?.ceil().to_i64()?;
    let changed = || Some(date(current.as_ref()?)?.with());
    let date = match property {
        "days" => return Some(number.into()),
        "years" => return Some(Value::MonthsDuration(number.checked_mul(12)?)),
        "months" => return Some(Value::MonthsDuration(number)),
        "year" => changed()?.year(number.try_into().ok()?),
        "month" => changed()?.month(number.try_into().ok()?),
        "day" => changed()?.day(number.try_into().ok()?),
        _ => return step(current.as_ref()?, 1),
    };
    date.build().ok().map(Value::Date)
}
