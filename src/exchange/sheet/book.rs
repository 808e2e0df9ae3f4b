//! The cells of a workbook or a CSV file, before anything is made of them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::finding::Finding;
use crate::grid::{self, Csv};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Workbook {
    pub(super) sheets: Vec<Sheet>,
    pub(super) has_comments: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Sheet {
    pub name: String,
    /// It is a CSV file, and has the file's name.
    pub is_csv: bool,
    pub hidden: bool,
    pub hidden_columns: Vec<(usize, usize)>,
    pub rows: Vec<Row>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Row {
    pub line: usize,
    pub hidden: bool,
    pub cells: BTreeMap<usize, Cell>,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Cell {
    /// A stored number has a decimal point, and a stored date is in ISO form.
    pub text: String,
    pub kind: Kind,
    pub formula: Option<String>,
    pub struck: bool,
    /// The line and column of the cell that it is merged into.
    pub merged: Option<(usize, usize)>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    #[default]
    Text,
    /// Stored as one, so no locale bears on it.
    Number,
    Date,
    /// A number with more digits than a spreadsheet keeps.
    Rounded,
    Error,
    /// A formula whose value was never saved.
    Uncomputed,
    /// Text in which some words are struck out.
    PartlyStruck,
}

impl Workbook {
    pub fn of_csv(name: &str, csv: Csv) -> Self {
        let cell = |(column, text)| {
            (
                column,
                Cell {
                    text,
                    ..Cell::default()
                },
            )
        };
        let row = |row: grid::Row| {
            let cells = row.cells.into_iter().enumerate();
            Row {
                line: row.line,
                hidden: false,
                cells: cells
                    .filter(|(_, text)| !text.is_empty())
                    .map(cell)
                    .collect(),
            }
        };
        let sheet = Sheet {
            name: name.to_owned(),
            is_csv: true,
            rows: csv.rows.into_iter().map(row).collect(),
            ..Sheet::default()
        };
        Self {
            sheets: vec![sheet],
            has_comments: false,
        }
    }
}

impl Sheet {
    pub fn warning(&self, code: &str, line: usize, message: String) -> Finding {
        Finding::warning(code, message).at(&self.name, line)
    }

    pub fn error(&self, code: &str, line: usize, message: String) -> Finding {
        Finding::error(code, message).at(&self.name, line)
    }

    pub fn bad_cell(&self, line: usize, column: usize, problem: &str) -> Finding {
        let message = format!("Cell {}: {problem}.", grid::address(line, column));
        self.error("bad_cell", line, message)
    }
}

impl Row {
    /// Trimmed, and empty where there is no cell.
    pub fn text(&self, column: usize) -> &str {
        self.cells.get(&column).map_or("", |cell| cell.text.trim())
    }

    /// The cells that say something, with their columns. One that is merged across counts once.
    pub fn filled(&self) -> impl Iterator<Item = (usize, &str)> {
        let own = |(column, cell): &(&usize, &Cell)| cell.merged.is_none_or(|it| it.1 == **column);
        let cells = self.cells.iter().filter(own);
        cells
            .map(|(column, cell)| (*column, cell.text.trim()))
            .filter(|(_, text)| !text.is_empty())
    }

    pub fn joined(&self) -> String {
        Vec::from_iter(self.filled().map(|(_, text)| text)).join(" ")
    }

    pub fn is_struck(&self) -> bool {
        self.cells.values().any(|cell| cell.struck)
    }
}

impl Cell {
    /// Why it has no value that can be trusted, whatever its column.
    pub fn fault(&self) -> Option<String> {
        const ERRORS: [&str; 8] = [
            "#N/A", "#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!",
        ];
        let text = self.text.trim();
        match self.kind {
            Kind::Uncomputed => Some("its formula has no saved value; open the workbook in a spreadsheet program and save it".to_owned()),
            Kind::PartlyStruck => Some("some of its words are struck out; delete them, or remove the line through them".to_owned()),
            Kind::Rounded => Some(format!("{text} has more than the 15 digits that a spreadsheet keeps; format the cell as text and type it again")),
            kind if kind == Kind::Error || ERRORS.contains(&text) => Some(format!("it shows the error {text}")),
            _ => None,
        }
    }
}
