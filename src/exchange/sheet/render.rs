//! Writes a draft as an xlsx workbook, or one of its tables as CSV. No cell is ever a formula.

use std::collections::HashSet;

use rust_xlsxwriter::{
    DataValidation, Format, FormatAlign, FormatBorder, Workbook, Worksheet, XlsxError,
};

use super::layout::{self, Layout, Part, Written};
use super::words::{FILES_HEADINGS, FILES_SHEET, Hit};
use crate::decision::{Decision, Table};
use crate::exchange::{Exported, RefusedError};
use crate::files::Files;
use crate::finding::Finding;
use crate::grid::CsvWriter;
use crate::wording::{excerpt, list, single_spaced};

const MAX_SHEET_NAME: usize = 31;
/// Within the 32,767 characters of a cell.
const LINE_PIECE: usize = 10_000;
const INK: u32 = 0x16191d;
const QUIET: u32 = 0x525a65;
const RULE: u32 = 0xd9dde3;
const WASH: u32 = 0xf5f6f8;
const WHEN: (u32, u32) = (0x1a4f9c, 0xe9f0fb);
const THEN: (u32, u32) = (0x17633a, 0xe6f5ec);

/// `wanted` is a table's id, which a draft with one table does not need.
pub fn export_csv(files: &Files, wanted: Option<&str>) -> Result<Exported, RefusedError> {
    let decision = Decision::compile(files)?;
    let table = match (decision.tables(), wanted) {
        ([only], None) => Some(only),
        (tables, _) => tables.iter().find(|it| Some(it.id.as_str()) == wanted),
    };
    let table = table.ok_or_else(|| {
        let message = match list(decision.tables().iter().map(|it| &it.id)) {
            ids if ids.is_empty() => "The draft has no table. Export it as xlsx or DMN.".to_owned(),
            ids => format!(
                "A CSV file holds one table. Name one of these: {}.",
                excerpt(&ids)
            ),
        };
        Finding::error("unknown_table", message)
    })?;
    let Layout {
        rows,
        inputs,
        outputs,
    } = layout::of(table);
    let width = rows
        .iter()
        .map(|(_, cells)| cells.len())
        .fold(inputs + outputs + 3, usize::max);
    let mut writer = CsvWriter::new();
    for (_, cells) in &rows {
        writer.row((0..width).map(|at| cells.get(at).map_or("", |it| it.text.as_str())));
    }
    let mut notes = losses([table], files);
    let others = Vec::from_iter(files.keys().filter(|path| **path != table.file));
    if !others.is_empty() {
        let message = format!(
            "A CSV file holds one table, so it lacks {}.",
            excerpt(&list(others))
        );
        notes.push(
            Finding::warning("not_exported", message).with_remedy(
                "Import it as a revision of this draft, which keeps them, or use xlsx.",
            ),
        );
    }
    Ok(Exported {
        bytes: writer.take(),
        notes,
    })
}

pub fn export_xlsx(files: &Files) -> Result<Exported, RefusedError> {
    let decision = Decision::compile(files)?;
    let bytes = workbook(&decision, files).map_err(|cause| {
        Finding::error(
            "limit_exceeded",
            format!("The draft does not fit in a workbook: {cause}"),
        )
    })?;
    Ok(Exported {
        bytes,
        notes: losses(decision.tables(), files),
    })
}

fn losses<'a>(tables: impl IntoIterator<Item = &'a Table>, files: &Files) -> Vec<Finding> {
    let mut notes = Vec::new();
    for table in tables {
        let text = files.get(&table.file).map_or("", String::as_str);
        let has_comments = text
            .lines()
            .any(|line| line.trim_start().starts_with('#') || line.contains(" # "));
        let is_claimed = table
            .provenance
            .claim
            .as_ref()
            .is_some_and(|it| it.review.is_some());
        for (_, what) in [
            (has_comments, "comments are"),
            (is_claimed, "claim of a review is"),
        ]
        .into_iter()
        .filter(|it| it.0)
        {
            notes.push(
                Finding::info("not_exported", format!("The file’s {what} left out."))
                    .in_file(&table.file),
            );
        }
    }
    notes
}

fn workbook(decision: &Decision, files: &Files) -> Result<Vec<u8>, XlsxError> {
    let mut book = Workbook::new();
    let mut taken = HashSet::from([FILES_SHEET.to_lowercase(), "history".to_owned()]);
    for table in decision.tables() {
        let sheet = book
            .add_worksheet()
            .set_name(sheet_name(table, &mut taken))?;
        table_sheet(sheet, &layout::of(table))?;
    }
    let tables: HashSet<&String> = decision.tables().iter().map(|it| &it.file).collect();
    let others = Vec::from_iter(files.iter().filter(|(path, _)| !tables.contains(path)));
    if !others.is_empty() {
        files_sheet(book.add_worksheet().set_name(FILES_SHEET)?, &others)?;
    }
    book.save_to_buffer()
}

fn sheet_name(table: &Table, taken: &mut HashSet<String>) -> String {
    let plain = table.title().replace(
        |c: char| !c.is_alphanumeric() && c != '_' || c.len_utf16() > 1,
        " ",
    );
    let plain = single_spaced(&plain);
    let name = |number: usize| {
        let ending = if number > 1 || plain.is_empty() {
            format!(" {number}")
        } else {
            String::new()
        };
        let start: String = plain.chars().take(MAX_SHEET_NAME - ending.len()).collect();
        (start + &ending).trim().to_owned()
    };
    (1..)
        .map(name)
        .find(|it| taken.insert(it.to_lowercase()))
        .unwrap_or_default()
}

/// A cell formatted as text keeps `1-5` or `=x` as it is typed.
fn text_format() -> Format {
    Format::new()
        .set_num_format("@")
        .set_font_color(INK)
        .set_align(FormatAlign::Top)
        .set_align(FormatAlign::Left)
}

fn cell_format(layout: &Layout, part: Part, column: usize) -> Format {
    let first_output = layout.inputs + 1;
    let side = match column {
        0 => None,
        _ if column < first_output => Some(WHEN),
        _ => (column < first_output + layout.outputs).then_some(THEN),
    };
    let (colour, wash) = side.unwrap_or((QUIET, WASH));
    let ruled = text_format()
        .set_text_wrap()
        .set_border(FormatBorder::Thin)
        .set_border_color(RULE);
    let ruled = match column == first_output {
        true => ruled
            .set_border_left(FormatBorder::Medium)
            .set_border_left_color(QUIET),
        false => ruled,
    };
    match part {
        Part::Title => text_format().set_bold().set_font_size(16),
        Part::Property if column == 0 => text_format().set_font_color(QUIET),
        Part::Property | Part::Gap => text_format(),
        Part::Band if side.is_none() => text_format(),
        Part::Band => ruled
            .set_bold()
            .set_font_color(0xffffff)
            .set_background_color(colour),
        Part::Header => ruled.set_bold().set_background_color(wash),
        Part::Attribute => ruled
            .set_font_color(QUIET)
            .set_font_size(9)
            .set_background_color(WASH),
        Part::Rule if side.is_none() => ruled.set_font_color(QUIET),
        Part::Rule => ruled,
    }
}

fn table_sheet(sheet: &mut Worksheet, layout: &Layout) -> Result<(), XlsxError> {
    let width = layout.inputs + layout.outputs + 3;
    let mut widths = vec![14_usize; width];
    widths[0] = 19;
    for ((part, cells), line) in layout.rows.iter().zip(0..) {
        let is_ruled = matches!(part, Part::Header | Part::Attribute | Part::Rule);
        let filled = if is_ruled { width } else { cells.len() };
        for column in 0..filled {
            let cell = cells.get(column).cloned().unwrap_or_default();
            let format = cell_format(layout, *part, column);
            write(sheet, line, column as u16, &cell, format)?;
            if is_ruled && let Some(held) = widths.get_mut(column) {
                let most = if *part == Part::Attribute {
                    24
                } else if column + 2 < width {
                    38
                } else {
                    44
                };
                let longest = cell
                    .text
                    .lines()
                    .map(|it| it.chars().count())
                    .max()
                    .unwrap_or(0);
                *held = (*held).max((longest + 2).min(most));
            }
        }
        if *part == Part::Header {
            sheet
                .set_freeze_panes(line + 1, 1)?
                .set_repeat_rows(line - 1, line)?;
        }
    }
    // Not every program fits a row to its wrapped text on opening.
    for ((part, cells), line) in layout.rows.iter().zip(0..) {
        let wrapped = |(cell, width): (&Written, &usize)| {
            let lines = cell
                .text
                .lines()
                .map(|it| (it.chars().count() + 1).div_ceil(*width));
            lines.sum::<usize>()
        };
        let lines = cells
            .iter()
            .zip(&widths)
            .map(wrapped)
            .max()
            .unwrap_or(1)
            .clamp(1, 25);
        let height = match part {
            Part::Title => 26,
            Part::Attribute => 12 * lines + 3,
            Part::Header | Part::Rule => 15 * lines + 3,
            Part::Property | Part::Gap | Part::Band => 17,
        };
        sheet.set_row_height(line, height as f64)?;
    }
    for (width, column) in widths.into_iter().zip(0..) {
        sheet
            .set_column_width(column, width as f64)?
            .set_column_format(column, &text_format())?;
    }
    let policies =
        DataValidation::new().allow_list_strings(&Vec::from_iter(Hit::all().map(Hit::name)))?;
    sheet.add_data_validation(1, 1, 1, 1, &policies)?;
    sheet
        .set_screen_gridlines(false)
        .set_landscape()
        .set_print_fit_to_pages(1, 0);
    Ok(())
}

fn write(
    sheet: &mut Worksheet,
    line: u32,
    column: u16,
    cell: &Written,
    format: Format,
) -> Result<(), XlsxError> {
    match cell.text.parse::<f64>().ok().filter(|_| cell.is_number) {
        Some(number) => {
            let places = cell
                .text
                .split_once('.')
                .map(|(_, fraction)| "0".repeat(fraction.len()));
            let code = places.map_or("General".to_owned(), |it| format!("0.{it}"));
            sheet.write_number_with_format(line, column, number, &format.set_num_format(code))?
        }
        None => sheet.write_string_with_format(line, column, &cell.text, &format)?,
    };
    Ok(())
}

fn files_sheet(sheet: &mut Worksheet, files: &[(&String, &String)]) -> Result<(), XlsxError> {
    let heading = text_format().set_bold().set_background_color(WASH);
    let (first, again) = (
        text_format().set_bold(),
        text_format().set_font_color(0x737c88),
    );
    let code = text_format().set_font_name("Consolas").set_font_size(10);
    for (text, column) in FILES_HEADINGS.into_iter().zip(0..) {
        sheet.write_string_with_format(0, column, text, &heading)?;
    }
    let lines = files
        .iter()
        .flat_map(|(path, text)| text.split('\n').enumerate().map(move |line| (path, line)));
    for ((path, (number, text)), line) in lines.zip(1..) {
        sheet.write_string_with_format(
            line,
            0,
            *path,
            if number == 0 { &first } else { &again },
        )?;
        let characters = Vec::from_iter(text.trim_end_matches('\r').chars());
        for (piece, column) in characters.chunks(LINE_PIECE).zip(1..) {
            sheet.write_string_with_format(line, column, String::from_iter(piece), &code)?;
        }
    }
    sheet
        .set_column_width(0, 30)?
        .set_column_width(1, 120)?
        .set_freeze_panes(1, 0)?;
    sheet
        .set_screen_gridlines(false)
        .set_landscape()
        .set_print_fit_to_pages(1, 0);
    Ok(())
}
