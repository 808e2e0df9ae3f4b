//! Settles which columns are conditions and which are results.

use std::collections::HashSet;

use super::body::Body;
use super::columns::{self, Column, Half};
use super::{Answers, Basis, Reading, Role, Setting, types};
use crate::decision::ValueType;
use crate::wording::excerpt;

pub fn settle(columns: &mut [Column], body: &Body<'_>, answers: &Answers, reading: &mut Reading) {
    let is_stated = columns.iter().any(|it| it.is(Role::Output));
    let mut resolve = |listed: &Option<String>| {
        let listed = listed.as_deref().unwrap_or_default();
        let mut found = Vec::new();
        for name in listed.split(',').filter(|it| !it.trim().is_empty()) {
            match columns::find(columns, name) {
                Some(column) => found.push(column.at),
                None => reading.unused_answer(format!("There is no column “{}”.", excerpt(name))),
            }
        }
        found
    };
    let (ignored, mut outputs) = (resolve(&answers.ignore), resolve(&answers.outputs));
    let basis = match ignored.is_empty() {
        true => Basis::Inferred,
        false => Basis::Answered,
    };
    let mut leaving = Setting::new("ignore", "Columns to leave out", basis, "");
    let has_types = body.attribute(super::words::Attribute::Type).is_some();
    for column in columns.iter_mut() {
        let is_empty = column.role.is_none()
            && !has_types
            && body.rules.iter().all(|row| row.text(column.at).is_empty());
        if is_empty || ignored.contains(&column.at) {
            column.role = Some(Role::Ignored);
        }
        leaving = leaving.or(&column.name, &column.heading, column.is(Role::Ignored));
    }
    let (basis, reason) = if is_stated {
        outputs = Vec::from_iter(
            columns
                .iter()
                .filter(|it| it.is(Role::Output))
                .map(|it| it.at),
        );
        (Basis::Stated, String::new())
    } else if !outputs.is_empty() {
        (Basis::Answered, String::new())
    } else {
        let inferred = infer(columns, body);
        outputs = inferred.0;
        (inferred.1, inferred.2)
    };
    let mut setting = Setting::new("outputs", "Columns that hold results", basis, reason);
    for column in columns
        .iter_mut()
        .filter(|it| !it.is(Role::Ignored) && !it.is(Role::Rule))
    {
        if outputs.contains(&column.at) {
            column.role = Some(Role::Output);
        }
        column.role.get_or_insert(Role::Input);
        setting = setting.or(&column.name, &column.heading, column.is(Role::Output));
    }
    reading.settle(setting);
    if !has_types || !ignored.is_empty() {
        reading.settle(leaving);
    }
    for at in 1..columns.len() {
        let [low, high] = &mut columns[at - 1..=at] else {
            continue;
        };
        if let Some(name) =
            range_name(low, high, body).filter(|_| low.is(Role::Input) && high.is(Role::Input))
        {
            (low.half, high.half) = (Some(Half::Low), Some(Half::High));
            (low.name, high.name) = (name.clone(), name);
        }
    }
}

/// The results come last. A column is a condition if it or a later one holds a test, or if the
/// columns before it do not tell the rules apart. Only one column may be left in the end.
fn infer(columns: &[Column], body: &Body<'_>) -> (Vec<usize>, Basis, String) {
    let values = Vec::from_iter(columns.iter().filter(|it| it.holds_values()));
    let Some(last) = values.last() else {
        return (
            Vec::new(),
            Basis::Open,
            "No column holds values.".to_owned(),
        );
    };
    let is_tested = |(place, column): &(usize, &&Column)| {
        let ends_range = (1..values.len() - 1).contains(place)
            && range_name(values[place - 1], column, body).is_some();
        column.is(Role::Input)
            || ends_range
            || types::evidence(&body.rules, column.at, true).has_tests
    };
    let tested = values
        .iter()
        .enumerate()
        .rfind(is_tested)
        .map_or(0, |(place, _)| place + 1);
    let tells_apart = |inputs: &usize| {
        let mut seen = HashSet::new();
        (body.rules.iter()).all(|row| {
            seen.insert(Vec::from_iter(
                values[..*inputs]
                    .iter()
                    .map(|it| row.text(it.at).to_lowercase()),
            ))
        })
    };
    let counts = Vec::from_iter(tested.max(1)..values.len());
    let inputs = counts.get(counts.partition_point(|it| !tells_apart(it)));
    let rest = inputs.map_or(&values[values.len() - 1..], |inputs| &values[*inputs..]);
    let heading = |column: &Column| excerpt(&column.heading);
    let (basis, reason) = match rest {
        _ if values.len() == 2 && tested < 2 => (
            Basis::Inferred,
            "It is the second of two columns.".to_owned(),
        ),
        _ if tested == values.len() => (
            Basis::Open,
            format!(
                "Results usually come last, but “{}” looks like a condition.",
                heading(last)
            ),
        ),
        [first, _, ..] => (
            Basis::Open,
            format!("“{}” could be a condition or a result.", heading(first)),
        ),
        _ => (
            Basis::Inferred,
            "Each column before it holds tests, or is needed to tell the rules apart.".to_owned(),
        ),
    };
    (vec![last.at], basis, reason)
}

/// The input whose range two columns give, as `Age from` and `Age to` do.
fn range_name(low: &Column, high: &Column, body: &Body<'_>) -> Option<String> {
    let stem = &low.limit.as_ref().filter(|it| it.half == Half::Low)?.stem;
    let other = &high.limit.as_ref().filter(|it| it.half == Half::High)?.stem;
    let is_ordered = |it: &Column| {
        let ty = it
            .ty
            .unwrap_or_else(|| types::evidence(&body.rules, it.at, true).ty);
        !it.is_declared && matches!(ty, ValueType::Number | ValueType::Date)
    };
    let name = if stem.is_empty() {
        "value"
    } else {
        stem.as_str()
    };
    ((stem == other || other.is_empty()) && is_ordered(low) && is_ordered(high))
        .then(|| name.to_owned())
}
