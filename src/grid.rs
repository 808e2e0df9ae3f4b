//! Rows and cells as people save them: CSV in and out, and numbers, dates and yes or no as they are
//! typed. What could mean two things is an error that says so, and never a guess.

mod accents;
mod cell;
mod dates;
mod numbers;
mod read;
#[cfg(test)]
mod tests;
mod write;

pub(crate) use accents::composed;
pub use cell::{CellError, DateOrder, DecimalMark, Locale, boolean};
pub use numbers::Amount;
pub(crate) use numbers::may_be_code;
pub use read::{Csv, CsvError, MAX_BYTES, MAX_CELLS, MAX_ROWS, Row, read_csv};
pub use write::CsvWriter;

/// `A3`. Lines count from 1 and columns from 0.
pub fn address(line: usize, column: usize) -> String {
    format!("{}{line}", letters(column))
}

/// `A` for column 0, and `AA` for column 26.
pub fn letters(column: usize) -> String {
    let last = char::from(b'A' + (column % 26) as u8);
    match column / 26 {
        0 => last.to_string(),
        before => format!("{}{last}", letters(before - 1)),
    }
}

/// A heading without its letter case and spacing: `Days  Late` and `days-late` are `days_late`.
pub fn key(heading: &str) -> String {
    let words = heading.split(|c: char| c.is_whitespace() || "_-\u{200b}\u{feff}".contains(c));
    composed(&Vec::from_iter(words.filter(|word| !word.is_empty())).join("_")).to_lowercase()
}

/// What the first cell of a row says that it is the total of, as a key: `north` for `North Total`,
/// and nothing for `Total` or `Grand total`.
pub(crate) fn total_of(cell: &str) -> Option<String> {
    const WORDS: [&str; 8] = [
        "total",
        "totals",
        "subtotal",
        "totale",
        "totaal",
        "summe",
        "gesamt",
        "gesamtergebnis",
    ];
    let key = key(cell.trim_end_matches([':', '.']));
    match key.rsplit_once('_').unwrap_or(("", &key)) {
        _ if key.starts_with("total_for_") => Some(String::new()),
        (_, last) if !WORDS.contains(&last) => None,
        ("grand" | "sub" | "sum" | "overall" | "running", _) => Some(String::new()),
        (group, _) => Some(group.to_owned()),
    }
}
