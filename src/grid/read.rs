//! Reads CSV, whichever of the usual separators it has.

use std::collections::HashMap;

use super::write::unguarded;
use crate::files;
use crate::wording::grouped;

pub const MAX_BYTES: usize = 16 << 20;
pub const MAX_ROWS: usize = 100_000;
pub const MAX_CELLS: usize = 2_000_000;
/// A tie goes to the later one, since commas are also found in numbers and in prose.
pub(super) const SEPARATORS: [char; 4] = [',', '|', ';', '\t'];
const SAMPLED_LINES: usize = 200;

#[derive(Debug, PartialEq)]
pub struct Csv {
    pub separator: char,
    /// Without those that hold nothing. They may differ in length.
    pub rows: Vec<Row>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Row {
    /// From 1, as a spreadsheet numbers its rows.
    pub line: usize,
    pub cells: Vec<String>,
    /// How many cells it has in the file, with the empty ones at its end.
    pub width: usize,
}

impl Row {
    /// Trimmed, and empty past the row's end.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell.trim())
    }
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum CsvError {
    #[error("line {line} is not valid UTF-8; save the file as “CSV UTF-8”")]
    NotText { line: usize },
    #[error("it is a workbook or an archive, not CSV; save the sheet as “CSV UTF-8”")]
    Workbook,
    #[error("a quotation mark in row {line} is never closed")]
    OpenQuote { line: usize },
    #[error("it is larger than the limit of {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error("it has more than the limit of {} rows", grouped(MAX_ROWS))]
    TooManyRows,
    #[error("it has more than the limit of {} cells", grouped(MAX_CELLS))]
    TooManyCells,
}

impl CsvError {
    pub fn is_too_large(&self) -> bool {
        matches!(
            self,
            Self::TooLarge | Self::TooManyRows | Self::TooManyCells
        )
    }
}

pub fn read_csv(bytes: &[u8]) -> Result<Csv, CsvError> {
    if bytes.len() > MAX_BYTES {
        return Err(CsvError::TooLarge);
    }
    if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xD0\xCF\x11\xE0") {
        return Err(CsvError::Workbook);
    }
    let text = files::decode(bytes).map_err(|fault| CsvError::NotText { line: fault.line })?;
    let mut text = text.replace("\r\n", "\n").replace('\r', "\n");
    let separator = match declared_separator(&text) {
        Some((separator, length)) => {
            text.drain(..length);
            separator
        }
        None => likeliest_separator(&text),
    };
    let rows = rows(text, separator)?;
    Ok(Csv { separator, rows })
}

/// Excel's `sep=;`, and the length of its line.
fn declared_separator(text: &str) -> Option<(char, usize)> {
    let line = text.lines().next()?;
    let declared = line.trim_matches([' ', '"']).to_ascii_lowercase();
    let mut rest = declared.strip_prefix("sep=")?.chars();
    let separator = rest.next().filter(char::is_ascii)?;
    rest.all(|c| c == separator)
        .then_some((separator, line.len()))
}

/// The one that splits most lines, and most of them alike.
fn likeliest_separator(text: &str) -> char {
    let lines = unquoted_lines(text);
    let score = |separator: &char| {
        let mut by_count = HashMap::<usize, usize>::new();
        let each_in = |line: &str, is: fn((&str, &str)) -> bool| {
            (line.match_indices(*separator)).all(|(at, _)| is(line.split_at(at)))
        };
        // A separator that is plain on one line, such as the header, is no decimal comma on the rest.
        let is_never_plain = lines.iter().all(|it| each_in(it, could_be_within_a_cell));
        for line in &lines {
            let count = line.matches(*separator).count();
            let is_doubtful = is_never_plain || each_in(line, is_spaced_as_in_prose);
            if count > 0 {
                *by_count.entry(count).or_default() += if is_doubtful { 1 } else { 2 };
            }
        }
        by_count.values().sum::<usize>() + by_count.values().max().unwrap_or(&0)
    };
    let found = SEPARATORS.into_iter().filter(|it| score(it) > 0);
    found.max_by_key(score).unwrap_or(',')
}

fn is_spaced_as_in_prose((_, rest): (&str, &str)) -> bool {
    rest[1..].starts_with(' ')
}

/// Whether the separator that begins `rest` is spaced as in prose, or placed as a decimal comma.
fn could_be_within_a_cell((before, rest): (&str, &str)) -> bool {
    let is_digit = |it: char| it.is_ascii_digit();
    is_spaced_as_in_prose((before, rest))
        || rest.starts_with(',') && before.ends_with(is_digit) && rest[1..].starts_with(is_digit)
}

/// The first lines that hold anything, without what they have in quotation marks.
fn unquoted_lines(text: &str) -> Vec<String> {
    let (mut lines, mut line) = (Vec::new(), String::new());
    let (mut quoted, mut may_open) = (false, true);
    for character in text.chars().chain(['\n']) {
        match character {
            '"' if quoted || may_open => (quoted, may_open) = (!quoted, true),
            _ if quoted => {}
            '\n' if lines.len() == SAMPLED_LINES => break,
            '\n' => {
                lines.extend(Some(std::mem::take(&mut line)).filter(|it| !it.is_empty()));
                may_open = true;
            }
            _ => {
                line.push(character);
                may_open = SEPARATORS.contains(&character);
            }
        }
    }
    lines
}

fn rows(mut text: String, separator: char) -> Result<Vec<Row>, CsvError> {
    // The library lets an open quotation swallow the rest of a file. Text holds no NUL, so this
    // last row is found alone unless that happened.
    const END: &str = "\0";
    text.extend(["\n", END]);
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator as u8)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let (mut rows, mut line, mut held) = (Vec::new(), 0, 0);
    let mut record = csv::StringRecord::new();
    while (reader.read_record(&mut record)).map_err(|_| CsvError::NotText { line })? {
        let start = record.position().map_or(0, |at| at.byte() as usize);
        let skipped = text.bytes().skip(start).take_while(|it| *it == b'\n');
        line += 1 + skipped.count();
        if record.len() == 1 && record.as_slice() == END {
            return Ok(rows);
        }
        let blank = record.iter().rev().take_while(|it| it.trim().is_empty());
        let filled = record.len() - blank.count();
        held += filled;
        match filled {
            0 => {}
            _ if held > MAX_CELLS => return Err(CsvError::TooManyCells),
            _ if rows.len() == MAX_ROWS => return Err(CsvError::TooManyRows),
            _ => rows.push(Row {
                line,
                cells: record.iter().take(filled).map(unguarded).collect(),
                width: record.len(),
            }),
        }
    }
    Err(CsvError::OpenQuote { line })
}
