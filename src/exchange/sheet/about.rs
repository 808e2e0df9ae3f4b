//! What a sheet says of its table as a whole: its name, its hit policy and its provenance.

use serde_json::{Value as Json, json};

use super::frame::{Frame, SEARCHED_ROWS, Statement};
use super::table::Grid;
use super::words::{self, Hit, Property};
use super::{Answers, Basis, Reading, Setting, cites, text};
use crate::decision::hit_policy_in_words;
use crate::finding::{Finding, Severity};
use crate::wording::excerpt;
use crate::yaml::write::stated;

/// A table's id: as stated, or else from the name of its sheet or file.
pub fn id(frame: &Frame<'_>, file: &str) -> String {
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    let sheet = &frame.sheet.name;
    let is_unnamed = frame.sheet.is_csv
        || sheet.ends_with(|c: char| c.is_ascii_digit()) && !sheet.contains(' ')
        || sheet == "Sheet";
    let name = words::name_of(&excerpt(if is_unnamed { stem } else { sheet }).replace('.', " "));
    frame.stated(Property::Id).unwrap_or(if name.is_empty() {
        "table".to_owned()
    } else {
        name
    })
}

/// The whole record of a table's file.
pub fn record(frame: &Frame<'_>, id: &str, hit: Hit, grid: &Grid, reading: &mut Reading) -> Json {
    // In an export the title is just above the table, and anything higher up was added later.
    let is_export = frame.stated(Property::Id).is_some();
    let above = if is_export {
        frame.above.split_last()
    } else {
        frame.above.split_first()
    };
    let (title, remarks) = match above {
        Some((first, rest)) if first.filled().count() == 1 => {
            (Some(text::label(&first.joined())), rest)
        }
        _ => (None, &frame.above[..]),
    };
    for row in remarks {
        let message = format!(
            "Row {} is above the table, and has no effect: “{}”",
            row.line,
            excerpt(&row.joined())
        );
        reading
            .notes
            .push(frame.sheet.warning("above_table", row.line, message));
    }
    let mut cited = |statement: &Statement<'_>| {
        let fault = |problem: String| {
            reading.problems.push(frame.sheet.bad_cell(
                statement.row.line,
                statement.column,
                &problem,
            ))
        };
        cites::read(statement.value)
            .map_err(fault)
            .unwrap_or_default()
    };
    let (mut table_cites, mut unmapped) = (grid.cites.clone(), Vec::new());
    for statement in &frame.statements {
        match statement.property {
            Property::Cites => table_cites.extend(cited(statement)),
            Property::Unmapped => {
                unmapped.extend(cited(statement).into_iter().map(|mut marker| {
                    for (key, offset) in [("reason", 1), ("note", 2), ("text", 3)] {
                        let typed = text::label(statement.row.text(statement.column + offset));
                        marker[key] = json!(Some(typed).filter(|it| !it.is_empty()));
                    }
                    stated(marker)
                }))
            }
            _ => {}
        }
    }
    let provenance = stated(json!({
        "generated_by": frame.stated(Property::GeneratedBy),
        "source": frame.stated(Property::MadeFrom),
        "source_doc": frame.stated(Property::SourceDoc),
        "source_sha256": frame.stated(Property::SourceHash),
        "unmapped": unmapped,
    }));
    json!({
        "id": id,
        "name": frame.stated(Property::Name).or(title).filter(|it| it != id),
        "version": frame.stated(Property::Version),
        "hit_policy": hit.0,
        "aggregation": hit.1,
        "inputs": grid.inputs,
        "outputs": grid.outputs,
        "rules": grid.rules,
        "default": grid.default,
        "cites": Some(table_cites).filter(|it| !it.is_empty()),
        "source": frame.stated(Property::Source),
        "provenance": Some(provenance).filter(|it| *it != json!({})),
    })
}

/// What reviewers are told: the notes that an export carried, and the warnings of this import.
pub fn import_notes(frame: &Frame<'_>, noted: &[Finding]) -> Json {
    const HARMLESS: [&str; 3] = ["above_table", "sheet_left_out", "percentage"];
    let carried = frame.statements.iter().filter_map(|it| match it.property {
        Property::Note => Some((text::label(it.value), false)),
        Property::Warning => Some((text::label(it.value), true)),
        _ => None,
    });
    let warnings = noted
        .iter()
        .filter(|it| it.severity == Severity::Warning && it.line.is_some());
    let fresh = warnings.map(|it| (it.message.clone(), !HARMLESS.contains(&it.code.as_str())));
    let all: indexmap::IndexSet<(String, bool)> =
        carried.chain(fresh).filter(|it| !it.0.is_empty()).collect();
    let record = |(note, is_grave): (String, bool)| {
        stated(json!({"note": note, "changes_answers": is_grave.then_some(true)}))
    };
    json!(Some(Vec::from_iter(all.into_iter().map(record))).filter(|it| !it.is_empty()))
}

/// The hit policy, unless it is left to be inferred from the rules.
pub fn hit_policy(frame: &Frame<'_>, answers: &Answers, reading: &mut Reading) -> Option<Hit> {
    fn named(typed: &str) -> (&str, Option<Hit>) {
        (typed, Hit::named(typed))
    }
    let (stated, answer) = (frame.hit_policy(), answers.hit_policy.as_deref().map(named));
    let mut repeated = frame
        .statements
        .iter()
        .filter(|it| it.property == Property::HitPolicy)
        .skip(1);
    if let Some(again) = repeated.next() {
        let problem = "the hit policy is given twice; give each table a sheet of its own";
        reading
            .problems
            .push(frame.sheet.bad_cell(again.row.line, again.column, problem));
    }
    let (hit, basis, reason) = match (stated.as_deref().map(named), answer) {
        (Some((_, Some(hit))), answer) => {
            if answer.is_some_and(|(_, other)| other != Some(hit)) {
                reading.unused_answer(format!(
                    "The sheet states the hit policy {}. To use another, change it there.",
                    hit.name()
                ));
            }
            (hit, Basis::Stated, String::new())
        }
        (_, Some((_, Some(hit)))) => (hit, Basis::Answered, String::new()),
        (_, Some((typed, None))) => (
            Hit::UNIQUE,
            Basis::Open,
            format!("“{}” is not a hit policy.", excerpt(typed)),
        ),
        (Some((typed, None)), None) => (
            Hit::UNIQUE,
            Basis::Open,
            format!("The sheet’s “{}” is not a hit policy.", excerpt(typed)),
        ),
        (None, None) => return None,
    };
    reading.settle(hit_setting(hit, basis, reason));
    Some(hit)
}

pub fn hit_setting(chosen: Hit, basis: Basis, reason: String) -> Setting {
    Hit::all().fold(
        Setting::new("hit_policy", "Hit policy", basis, reason),
        |setting, hit| {
            let label = format!("{}: {}", hit.name(), hit_policy_in_words(hit.0, hit.1));
            setting.or(
                hit.name().to_lowercase().replace(' ', "-"),
                &label,
                hit == chosen,
            )
        },
    )
}

/// Shows which row was taken for the headings, and offers the others near it.
pub fn header_setting(
    sheet: &super::book::Sheet,
    found: Option<usize>,
    answers: &Answers,
) -> Setting {
    let (basis, reason) = match (found, answers.header_row) {
        (None, _) => (
            Basis::Open,
            "No row looks like headings with rules beneath. A table has one row for each rule, and a heading in words above each condition and result.",
        ),
        (Some(_), Some(_)) => (Basis::Answered, ""),
        (Some(_), None) => (Basis::Inferred, ""),
    };
    let rows = sheet
        .rows
        .iter()
        .filter(|row| row.filled().count() > 1)
        .take(SEARCHED_ROWS);
    let near = rows.take_while(|row| found.is_none_or(|line| row.line < line + 6));
    near.fold(
        Setting::new("header_row", "Headings", basis, reason),
        |setting, row| {
            let cells = Vec::from_iter(row.filled().take(8).map(|(_, text)| text)).join(", ");
            setting.or(
                row.line,
                &format!("Row {}: {cells}", row.line),
                found == Some(row.line),
            )
        },
    )
}
