//! Cells and values in plain words, for people who do not read FEEL.

use super::ast::{Comparison, Endpoint, Operand, Test, Tests};
use super::temporal::{self, DAY};
use super::{Type, Value};

pub fn tests(tests: &Tests, text: &str) -> String {
    let list = tests.list();
    let Some(phrases) = list
        .iter()
        .map(|each| test(each, text))
        .collect::<Option<Vec<_>>>()
    else {
        return text.trim().to_owned();
    };
    let is_value =
        |test: &Test| matches!(test, Test::Compare(Comparison::Equal, Operand::Constant(_)));
    match (tests, list) {
        (Tests::Any, _) => "any".to_owned(),
        (Tests::OneOf(_), _) => alternatives(&phrases),
        (_, [Test::Compare(Comparison::Equal, Operand::Constant(Value::Null))]) => {
            HAS_VALUE.to_owned()
        }
        _ if list.iter().all(is_value) => format!("anything but {}", alternatives(&phrases)),
        // A double negative is harder to read in words than in FEEL.
        _ if list
            .iter()
            .any(|test| matches!(test, Test::Compare(Comparison::NotEqual, _))) =>
        {
            text.trim().to_owned()
        }
        (_, [_]) => format!("not {}", phrases.concat()),
        _ => format!("neither {}", phrases.join(" nor ")),
    }
}

const HAS_VALUE: &str = "has a value";

fn alternatives(phrases: &[String]) -> String {
    match phrases {
        [first @ .., last] if !first.is_empty() => format!("{} or {last}", first.join(", ")),
        _ => phrases.concat(),
    }
}

fn test(test: &Test, text: &str) -> Option<String> {
    match test {
        Test::Compare(comparison, subject) => Some(comparing(*comparison, subject, text)),
        Test::Range(low, high) => Some(range(low, high, text)),
        Test::Condition(_) => None,
    }
}

fn comparing(comparison: Comparison, subject: &Operand, text: &str) -> String {
    let words = operand(subject, text);
    let lead = match (comparison, operand_type(subject)) {
        (Comparison::Equal, _) if subject.constant().is_some() => return words,
        (Comparison::Equal, Type::List(_)) => "one of",
        (Comparison::Equal, _) => "equal to",
        (Comparison::NotEqual, Type::Null) => return HAS_VALUE.to_owned(),
        (Comparison::NotEqual, _) => "anything but",
        (Comparison::Less, Type::Date | Type::String) => "before",
        (Comparison::Less, _) => "under",
        (Comparison::LessOrEqual, Type::Date) => "on or before",
        (Comparison::LessOrEqual, _) => "at most",
        (Comparison::Greater, Type::Date | Type::String) => "after",
        (Comparison::Greater, _) => "over",
        (Comparison::GreaterOrEqual, Type::Date) => "on or after",
        (Comparison::GreaterOrEqual, _) => "at least",
    };
    format!("{lead} {words}")
}

fn range(low: &Endpoint, high: &Endpoint, text: &str) -> String {
    let start = if low.inclusive {
        format!("from {}", operand(&low.value, text))
    } else {
        comparing(Comparison::Greater, &low.value, text)
    };
    let end = if high.inclusive {
        "up to and including"
    } else {
        "up to but not including"
    };
    format!("{start} {end} {}", operand(&high.value, text))
}

fn operand_type(operand: &Operand) -> Type {
    match operand {
        Operand::Constant(constant) => constant.ty(),
        Operand::Computed(expr) => expr.ty.clone(),
    }
}

fn operand(operand: &Operand, text: &str) -> String {
    match operand {
        Operand::Constant(constant) => value(constant),
        Operand::Computed(expr) => text[expr.span.clone()].to_owned(),
    }
}

pub fn value(value: &Value) -> String {
    match value {
        Value::Null => "no value".to_owned(),
        Value::Boolean(true) => "yes".to_owned(),
        Value::Boolean(false) => "no".to_owned(),
        Value::Number(_) => grouped(&value.to_string()),
        Value::String(text) => format!("“{text}”"),
        Value::Date(date) => date.strftime("%-d %B %Y").to_string(),
        Value::DaysDuration(seconds) if seconds % DAY == 0 => counted(seconds / DAY, "day"),
        Value::DaysDuration(seconds) => temporal::format_seconds(*seconds),
        Value::MonthsDuration(months) if *months != 0 && months % 12 == 0 => {
            counted(months / 12, "year")
        }
        Value::MonthsDuration(months) => counted(*months, "month"),
        Value::List(_) | Value::Context(_) => value.to_string(),
    }
}

fn counted(count: i64, unit: &str) -> String {
    let plural = if count.unsigned_abs() == 1 { "" } else { "s" };
    format!("{} {unit}{plural}", grouped(&count.to_string()))
}

/// Puts commas between the thousands.
fn grouped(digits: &str) -> String {
    let mut grouped = digits.to_owned();
    let first_digit = usize::from(digits.starts_with('-'));
    let mut boundary = digits.find('.').unwrap_or(digits.len());
    while boundary > first_digit + 3 {
        boundary -= 3;
        grouped.insert(boundary, ',');
    }
    grouped
}
