//! Settles each column's type: as the sheet states it, as it is answered, or as all its cells agree.

use std::collections::HashSet;

use rust_decimal::Decimal;
use strum::VariantArray;

use super::body::Body;
use super::book::{Kind, Row};
use super::columns::{self, Column};
use super::meaning::{Meaning, Readings};
use super::words::{self, Worded};
use super::{Answers, Basis, Reading, Role, Setting, ranges, text};
use crate::decision::ValueType;
use crate::feel::Value;
use crate::grid::{self, CellError, Locale};
use crate::wording::excerpt;

/// What a column's cells suggest.
pub struct Evidence {
    pub ty: ValueType,
    /// Why that is not certain.
    pub doubt: Option<String>,
    /// Whether a cell is more than a value, such as a range or `any`.
    pub has_tests: bool,
}

pub fn evidence(rules: &[&Row], at: usize, is_condition: bool) -> Evidence {
    let (mut seen, mut has_tests) = (HashSet::new(), false);
    let mut found: Vec<(Option<ValueType>, usize, &str)> = Vec::new();
    for row in rules {
        let Some(cell) = row.cells.get(&at).filter(|it| it.fault().is_none()) else {
            continue;
        };
        let typed = cell.text.trim();
        let is_wild = words::is_any(typed) || words::is_otherwise(typed);
        has_tests |= is_wild && !typed.is_empty();
        let is_neutral = words::is_no_value(typed) || words::after(typed, words::FORMULA).is_some();
        if !is_wild && !is_neutral && seen.insert(typed) {
            let (ty, is_test) = suggested(typed, cell.kind, is_condition);
            has_tests |= is_test;
            found.push((ty, row.line, typed));
        }
    }
    let count = |ty| found.iter().filter(|it| it.0 == Some(ty)).count();
    let strict = [ValueType::Boolean, ValueType::Date, ValueType::Number].into_iter();
    let likeliest = strict
        .filter(|ty| count(*ty) > 0)
        .max_by_key(|ty| count(*ty));
    // `NO` is also a country, and `N` a direction.
    let ty = likeliest.filter(|ty| *ty != ValueType::Boolean || 2 * count(*ty) >= found.len());
    let cell =
        |it: &(_, usize, &str)| format!("“{}” in {}", excerpt(it.2), grid::address(it.1, at));
    let doubt = match ty {
        Some(ty) => (found.iter().find(|it| it.0 == Some(ty)))
            .zip(found.iter().find(|it| it.0 != Some(ty)))
            .map(|(usual, odd)| {
                format!(
                    "{} reads as {}, but {} does not.",
                    cell(usual),
                    ty.word(),
                    cell(odd)
                )
            }),
        None => (found
            .first()
            .filter(|_| found.iter().all(|it| it.0.is_none())))
        .map(|odd| {
            format!(
                "{} starts like a number, but cannot be read as one.",
                cell(odd)
            )
        }),
    };
    Evidence {
        ty: ty.unwrap_or(ValueType::String),
        doubt,
        has_tests,
    }
}

/// A cell's type, or `None` where it could be a code or a mistyped number; and whether it is a test.
fn suggested(typed: &str, kind: Kind, is_condition: bool) -> (Option<ValueType>, bool) {
    let is_code =
        typed.len() > 1 && typed.starts_with('0') && typed.bytes().all(|it| it.is_ascii_digit());
    if is_code {
        return (Some(ValueType::String), false);
    }
    let known = text::Known::default();
    let is_test = |meaning: &Meaning| meaning.single().is_none();
    let may_be_ordered =
        typed.contains(|c: char| c.is_ascii_digit()) || typed.starts_with(['<', '>']);
    for ty in [ValueType::Number, ValueType::Date]
        .into_iter()
        .filter(|_| may_be_ordered)
    {
        let readings = Readings::of(typed, kind, ty, is_condition, &known);
        if readings.any().next().is_some() {
            return (Some(ty), readings.any().all(is_test));
        }
    }
    if kind == Kind::Date || matches!(Locale::default().date(typed), Err(CellError::ShortYear(_))) {
        (Some(ValueType::Date), false)
    } else if grid::boolean(typed).is_ok() && !["t", "f"].contains(&typed.to_lowercase().as_str()) {
        (Some(ValueType::Boolean), false)
    } else if ranges::looks_numeric(typed) && (is_condition || typed.split_whitespace().count() < 3)
    {
        (None, false)
    } else {
        (
            Some(ValueType::String),
            matches!(text::condition(typed, &known), Ok(Meaning::NoneOf(_))),
        )
    }
}

/// Why a column whose cells all read as numbers may hold something else.
fn lookalike(column: &Column, body: &Body<'_>) -> Option<String> {
    const OF_DATES: &str = "date dates dated dob birthday birthdate born due deadline expiry \
        expires start starts end ends effective valid on datum fecha";
    let cells = body.rules.iter().map(|row| (row.text(column.at), row.line));
    let mut cells = cells.filter(|(typed, _)| {
        typed.contains(|c: char| c.is_ascii_digit())
            && words::after(typed, words::FORMULA).is_none()
    });
    let named = |(typed, line): (&str, usize)| {
        format!("“{}” in {}", excerpt(typed), grid::address(line, column.at))
    };
    if let Some(code) = cells.clone().find(|it| grid::may_be_code(it.0)) {
        return Some(format!(
            "{} could be a number, a code, or a long number that the spreadsheet cut short.",
            named(code)
        ));
    }
    let heading = words::name_of(&column.heading);
    let is_of_dates = |word: &str| OF_DATES.split(' ').any(|it| it == word);
    let first = cells
        .next()
        .filter(|_| heading.split('_').any(is_of_dates))?;
    (is_serial(first.0) && cells.all(|it| is_serial(it.0))).then(|| {
        format!(
            "{} could be a number, or a date that has lost its format. If the column holds dates, format it so and save it again.",
            named(first)
        )
    })
}

/// Whether each number in a cell is one by which a spreadsheet counts a day from 1927 to 2099.
fn is_serial(typed: &str) -> bool {
    let days = Decimal::from(10_000)..=Decimal::from(73_050);
    let reader = ranges::Reader::NUMBERS;
    reader.condition(typed).is_ok_and(|meaning| {
        meaning.points().all(|it| {
            it.unit.is_none() && matches!(&it.written, Value::Number(day) if days.contains(day))
        })
    })
}

pub fn settle(columns: &mut [Column], body: &Body<'_>, answers: &Answers, reading: &mut Reading) {
    let mut answered = Vec::new();
    for pair in answers
        .types
        .iter()
        .flat_map(|it| it.split(','))
        .filter(|it| !it.trim().is_empty())
    {
        let (name, ty) = pair.split_once('=').unwrap_or((pair, ""));
        match columns::find(columns, name).zip(ValueType::named(ty)) {
            Some((column, ty)) => answered.push((column.at, ty)),
            None => reading.unused_answer(format!(
                "“{}” does not name a column and its type, as code=text does.",
                excerpt(pair)
            )),
        }
    }
    for column in columns
        .iter_mut()
        .filter(|it| it.holds_values() && it.ty.is_none())
    {
        let Evidence { ty, doubt, .. } = evidence(&body.rules, column.at, !column.is(Role::Output));
        let doubt = doubt.or_else(|| (ty == ValueType::Number).then(|| lookalike(column, body))?);
        let answer = answered
            .iter()
            .find(|(at, _)| *at == column.at)
            .map(|(_, ty)| *ty);
        let basis = match (answer, &doubt) {
            (Some(_), _) => Basis::Answered,
            (None, Some(_)) => Basis::Open,
            (None, None) => Basis::Inferred,
        };
        let ty = answer.unwrap_or(ty);
        column.ty = Some(ty);
        let subject = format!("Type of “{}”", excerpt(&column.heading));
        let mut setting = Setting::new("types", subject, basis, doubt.unwrap_or_default());
        for choice in ValueType::VARIANTS {
            setting = setting.or(
                format!("{}={}", column.name, choice.word()),
                choice.word(),
                *choice == ty,
            );
        }
        reading.settle(setting);
    }
}
