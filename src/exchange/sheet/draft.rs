//! Puts the tables of a workbook together as a draft, and has the compiler judge it.

use serde_json::json;

use super::book::{Sheet, Workbook};
use super::frame::Frame;
use super::table::{self, Grid};
use super::words::{self, FILES_HEADINGS, FILES_SHEET, Hit, Property};
use super::{Answers, Basis, Reading, Setting, about, layout};
use crate::decision::{Decision, Table};
use crate::files::{self, Files};
use crate::finding::Finding;
use crate::policy::Policy;
use crate::wording::excerpt;
use crate::yaml::write;

struct Placed<'a> {
    frame: Frame<'a>,
    path: String,
    grid: Grid,
    /// Its hit policy is neither stated nor answered.
    is_unsettled: bool,
}

/// `file` is the file's own name. The tables replace their namesakes in `base`, whose other files
/// are kept unless the workbook has its own.
pub fn import(file: &str, book: &Workbook, answers: &Answers, base: Option<&Files>) -> Reading {
    let mut reading = Reading::default();
    reading.files =
        assemble(file, book, answers, base, &mut reading).filter(|_| !reading.is_blocked());
    reading.shorten();
    reading
}

fn assemble(
    file: &str,
    book: &Workbook,
    answers: &Answers,
    base: Option<&Files>,
    reading: &mut Reading,
) -> Option<Files> {
    let earlier = base.and_then(|it| Decision::compile(it).ok());
    let earlier = earlier.as_ref().map_or(&[][..], Decision::tables);
    let own_files = book
        .sheets
        .iter()
        .find(|it| holds_files(it))
        .map(other_files);
    let has_files = own_files.is_some();
    let frames = frames(book, has_files, answers, reading)?;
    let is_alone = frames.len() == 1;
    let mut files = own_files.or(base.cloned()).unwrap_or_default();
    let mut placed = Vec::<Placed<'_>>::new();
    // What was noted of the workbook as a whole goes with its first table.
    let mut noted = 0;
    for frame in frames {
        let mut id = about::id(&frame, file);
        let namesake = match earlier {
            [only] if is_alone && !has_files => Some(only),
            _ => earlier.iter().find(|it| it.id == id),
        };
        if let Some(table) = namesake.filter(|_| frame.stated(Property::Id).is_none()) {
            id.clone_from(&table.id);
        }
        let hit = about::hit_policy(&frame, answers, reading);
        let grid = table::read(&frame, &id, answers, reading)?;
        let mut record = about::record(&frame, &id, hit.unwrap_or(Hit::UNIQUE), &grid, reading);
        record["import_notes"] = about::import_notes(&frame, &reading.notes[noted..]);
        noted = reading.notes.len();
        let path = namesake
            .map(|it| it.file.clone())
            .or(frame.stated(Property::File));
        let path = path.unwrap_or_else(|| words::table_path(&id));
        if let Some(twin) = placed.iter().find(|it| it.path == path) {
            let message = format!(
                "This sheet and “{}” are both the table “{id}”.",
                twin.frame.sheet.name
            );
            let finding = Finding::error("duplicate_name", message).in_file(&frame.sheet.name);
            reading
                .problems
                .push(finding.with_remedy("Remove one, or change its “Table id”."));
        }
        files.insert(path.clone(), write::file(record));
        placed.push(Placed {
            frame,
            path,
            grid,
            is_unsettled: hit.is_none(),
        });
    }
    if !is_alone {
        reading.settings.retain(|it| it.basis != Basis::Stated);
    }
    if book.has_comments {
        reading.notes.push(
            Finding::warning(
                "not_imported",
                "The workbook has comments on its cells, which are not read.",
            )
            .in_file(file),
        );
    }
    if reading.is_blocked() {
        return None;
    }
    reading.problems = files::check(&files);
    let decision = match Decision::compile(&files) {
        Ok(decision) => decision,
        Err(malformed) => {
            malformed
                .findings
                .into_iter()
                .for_each(|it| relocate(it, &placed, reading));
            return None;
        }
    };
    infer_hit_policy(&decision, &placed, reading);
    for (old, new) in earlier.iter().filter_map(|old| {
        Some((
            old,
            decision.tables().iter().find(|it| it.file == old.file)?,
        ))
    }) {
        // An untouched table keeps its comments, and shows no change in review.
        if let Some(text) = base
            .and_then(|it| it.get(&old.file))
            .filter(|_| layout::of(old) == layout::of(new))
        {
            files.insert(old.file.clone(), text.clone());
        } else if is_grounded(old) && !is_grounded(new) {
            let message = format!(
                "The table “{}” had citations, and the sheet that replaces it has none.",
                old.id
            );
            reading
                .notes
                .push(Finding::warning("not_imported", message).in_file(file));
        }
    }
    Some(files)
}

fn is_grounded(table: &Table) -> bool {
    table.rules.iter().any(|rule| !rule.cites.is_empty())
}

fn holds_files(sheet: &Sheet) -> bool {
    let is_headed = |row: &super::book::Row| [row.text(0), row.text(1)] == FILES_HEADINGS;
    sheet.name.eq_ignore_ascii_case(FILES_SHEET) && sheet.rows.first().is_some_and(is_headed)
}

/// A row without a path belongs to the file above it.
fn other_files(sheet: &Sheet) -> Files {
    let (mut lines, mut path) = (std::collections::BTreeMap::<&str, Vec<String>>::new(), "");
    for row in sheet.rows.iter().skip(1) {
        path = Some(row.text(0))
            .filter(|it| !it.is_empty())
            .unwrap_or(path);
        let line = row.cells.range(1..).map(|(_, cell)| cell.text.as_str());
        lines.entry(path).or_default().push(line.collect());
    }
    lines
        .into_iter()
        .map(|(path, lines)| (path.to_owned(), lines.join("\n")))
        .collect()
}

/// The sheets to read: all that name their table, or else the only one that holds any.
fn frames<'a>(
    book: &'a Workbook,
    has_files: bool,
    answers: &Answers,
    reading: &mut Reading,
) -> Option<Vec<Frame<'a>>> {
    let sheets = Vec::from_iter(
        book.sheets
            .iter()
            .filter(|it| !it.rows.is_empty() && !holds_files(it)),
    );
    let mut named = Vec::from_iter(sheets.iter().filter_map(|it| Frame::find(it, None)));
    let with_tables = Vec::from_iter(named.iter().map(|it| it.sheet));
    named.retain(|it| it.stated(Property::Id).is_some());
    let wanted = answers
        .sheet
        .as_deref()
        .filter(|_| !sheets.iter().any(|it| it.is_csv));
    let frames =
        if wanted.is_none() && answers.header_row.is_none() && (has_files || !named.is_empty()) {
            named
        } else {
            let sheet = choose_sheet(&sheets, with_tables, wanted, reading)?;
            let frame = Frame::find(sheet, answers.header_row.map(|it| it as usize));
            let setting =
                about::header_setting(sheet, frame.as_ref().map(|it| it.header.line), answers);
            if setting.choices.is_empty() && frame.is_none() {
                reading.problems.push(
                    Finding::error("no_table", "There is no table here: no row has two cells.")
                        .in_file(&sheet.name),
                );
            } else {
                reading.settle(setting);
            }
            vec![frame?]
        };
    for sheet in sheets
        .iter()
        .filter(|sheet| !frames.iter().any(|it| it.sheet.name == sheet.name))
    {
        let hidden = if sheet.hidden { "hidden " } else { "" };
        let message = format!("The {hidden}sheet “{}” is left out.", sheet.name);
        reading
            .notes
            .push(sheet.warning("sheet_left_out", 1, message));
    }
    Some(frames)
}

fn choose_sheet<'a>(
    sheets: &[&'a Sheet],
    mut with_tables: Vec<&'a Sheet>,
    wanted: Option<&str>,
    reading: &mut Reading,
) -> Option<&'a Sheet> {
    with_tables.retain(|it| !it.hidden);
    let (chosen, basis, reason) = match (wanted, sheets, with_tables.as_slice()) {
        (_, [], _) => {
            reading
                .problems
                .push(Finding::error("no_table", "The file is empty."));
            return None;
        }
        (Some(name), ..) => match sheets
            .iter()
            .find(|it| it.name.trim().to_lowercase() == name.trim().to_lowercase())
        {
            Some(sheet) => (Some(*sheet), Basis::Answered, String::new()),
            None => (
                None,
                Basis::Open,
                format!("No sheet is called “{}”.", excerpt(name)),
            ),
        },
        (None, [only], _) => return Some(only),
        (None, _, [only]) => (
            Some(*only),
            Basis::Inferred,
            "No other visible sheet holds a table.".to_owned(),
        ),
        _ => (
            None,
            Basis::Open,
            "There are several sheets, and nothing says how they fit together.".to_owned(),
        ),
    };
    let is_chosen = |sheet: &Sheet| chosen.is_some_and(|it| it.name == sheet.name);
    let setting = Setting::new("sheet", "Sheet", basis, reason);
    reading.settle(sheets.iter().fold(setting, |setting, it| {
        setting.or(&it.name, &it.name, is_chosen(it))
    }));
    chosen
}

/// Where no two rules overlap, every policy that gives one result gives the same. `UNIQUE` is the
/// one that refuses a case, rather than answer it, if the search missed an overlap.
fn infer_hit_policy(decision: &Decision, placed: &[Placed<'_>], reading: &mut Reading) {
    let unsettled = |finding: &Finding| {
        placed
            .iter()
            .find(|it| it.is_unsettled && finding.file.as_ref() == Some(&it.path))
    };
    if !placed.iter().any(|it| it.is_unsettled) {
        return;
    }
    let findings = decision.check(None).findings;
    let overlap = findings
        .iter()
        .filter(|it| it.code == "overlap")
        .find_map(|it| Some((it, unsettled(it)?)));
    let (basis, reason) = match overlap {
        Some((finding, table)) => {
            let line = finding
                .rule
                .as_ref()
                .and_then(|it| table.grid.lines.get(it))
                .copied()
                .unwrap_or_default();
            let case = finding.witness.as_ref().map_or(json!({}), Clone::clone);
            (
                Basis::Open,
                format!(
                    "The sheet does not say what happens when several rules apply, as row {line} and an earlier one do to {}.",
                    excerpt(&write::inline(&case))
                ),
            )
        }
        None => (
            Basis::Inferred,
            "No case was found to which two rules apply.".to_owned(),
        ),
    };
    reading.settle(about::hit_setting(Hit::UNIQUE, basis, reason));
}

/// Reports a fault of the written files at the cell that it came from.
fn relocate(mut finding: Finding, placed: &[Placed<'_>], reading: &mut Reading) {
    let is_its = |(it, _): &(&Placed<'_>, _)| finding.file.as_ref() == Some(&it.path);
    if let Some((place, table)) = placed.iter().zip(&mut reading.tables).find(is_its) {
        let lead = format!(
            "Rule {}: ",
            excerpt(finding.rule.as_deref().unwrap_or_default())
        );
        if let Some(rest) = finding.message.strip_prefix(&lead) {
            finding.message = rest.to_owned();
        }
        let line = finding
            .rule
            .take()
            .and_then(|it| place.grid.lines.get(&it).copied());
        let named =
            |it: &super::ColumnReading| finding.message.find(&format!("“{}”", it.name.as_ref()?));
        let column = table
            .columns
            .iter()
            .enumerate()
            .filter_map(|(at, it)| Some((named(it)?, at)))
            .min();
        let row = table.rows.iter_mut().find(|it| Some(it.line) == line);
        if let Some((row, (_, column))) = row.zip(column) {
            row.cells[column].problem = Some(finding.message.clone());
            finding.message = format!("Cell {}: {}", row.cells[column].address, finding.message);
        }
        // The compiler's remedies and line numbers speak of YAML.
        finding.remedy = match finding.code.as_str() {
            "bad_hit_policy" => Some(
                "Choose another hit policy, or add the row “Allowed values:” that an export has."
                    .to_owned(),
            ),
            "bad_value" => Some(
                "Change the cell, or the rows “Allowed values:” and “May have no value:” above it."
                    .to_owned(),
            ),
            _ => None,
        };
        if let Some((start, _)) = finding.message.split_once(" is already used on line") {
            finding.message = format!("{start} is used twice.");
        }
        finding = finding.at(
            &place.frame.sheet.name,
            line.unwrap_or(place.frame.header.line),
        );
    }
    reading.problems.push(finding);
}
