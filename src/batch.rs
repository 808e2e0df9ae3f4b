//! Many cases at once: a sheet read as one case to a row, and the results written back beside it.

mod column;
mod header;
pub mod results;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use column::Spellings;
pub use column::{Column, Form};

use crate::grid::{self, Csv, DecimalMark, Locale};
use crate::policy::CaseError;
use crate::wording::{excerpt, grouped};

pub const MAX_ROWS: usize = 10_000;

/// Why one row has no run. The other rows are not affected.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[schema(as = RowFault)]
pub struct Fault {
    /// What a single run would be refused with, such as `invalid_input` or `no_match`.
    pub code: String,
    pub detail: String,
    /// The facts at fault.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
}

impl From<CaseError> for Fault {
    fn from(error: CaseError) -> Self {
        Self {
            code: error.code.to_owned(),
            detail: error.message,
            fields: error.facts,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Row {
    /// As a spreadsheet numbers it, or a case's place in a list, from 1.
    pub number: usize,
    /// One for each heading, as typed.
    pub cells: Vec<String>,
    pub inputs: Result<Value, Fault>,
}

#[derive(Debug, Clone, Default)]
pub struct Cases {
    /// Empty where the cases came as a list.
    pub headings: Vec<String>,
    /// For each heading, the fact that it gives. Other columns only label their rows.
    pub facts: Vec<Option<Column>>,
    /// The rows above the header, such as a title.
    pub passed_over: Vec<grid::Row>,
    /// As it was given, or as the cells settled it.
    pub locale: Locale,
    pub rows: Vec<Row>,
}

impl Cases {
    pub fn listed(inputs: Vec<Value>) -> Self {
        let rows = (1..).zip(inputs).map(|(number, inputs)| Row {
            number,
            cells: Vec::new(),
            inputs: Ok(inputs),
        });
        Self {
            rows: rows.collect(),
            ..Self::default()
        }
    }

    /// Refuses the whole sheet, with a sentence, where its header is in doubt.
    pub fn read(csv: Csv, form: &Form, locale: Locale) -> Result<Self, String> {
        let mut rows = csv.rows;
        let (at, mut facts) = header::find(&rows, form)?;
        let body = rows.split_off(at + 1);
        let header = rows.remove(at);
        // Each row is kept at the header's width, however few cells it has in the file.
        if body.len() * facts.len() > grid::MAX_CELLS {
            return Err(format!(
                "A sheet of cases has up to {} cells, counting the empty ones under its headings.",
                grouped(grid::MAX_CELLS)
            ));
        }
        for (column, fact) in facts.iter_mut().enumerate() {
            let Some(fact) = fact else { continue };
            let cells = body.iter().map(|row| row.cell(column));
            let cells = Vec::from_iter(cells.filter(|it| !it.is_empty()));
            fact.settle_type(&cells);
            if fact.shows_locale() {
                require_one_currency(column, &cells)?;
            }
        }
        // Some programs end every row but the header with a separator.
        let narrowest = body.iter().map(|row| row.width).min().unwrap_or(0);
        let width = header.width.max(narrowest);
        let spellings = facts
            .iter()
            .map(|fact| fact.as_ref().map(Column::spellings));
        let spellings = Vec::from_iter(spellings.map(Option::unwrap_or_default));
        let settling = facts.iter().enumerate();
        let settling = settling.filter(|(_, fact)| fact.as_ref().is_some_and(Column::shows_locale));
        let cells = settling.flat_map(|(column, _)| body.iter().map(move |row| row.cell(column)));
        let mut cases = Self {
            locale: locale.settled_by(cells),
            headings: Vec::from_iter((0..facts.len()).map(|it| header.cell(it).to_owned())),
            facts,
            passed_over: rows,
            rows: Vec::new(),
        };
        let labels = HashSet::from_iter(body.iter().map(|row| grid::key(row.cell(0))));
        cases.rows = Vec::from_iter(body.into_iter().map(|row| Row {
            number: row.line,
            inputs: match cases.not_a_case(&row, &spellings, &labels) {
                Some(fault) => Err(fault),
                None => cases.inputs_of(&row, width, &spellings, form),
            },
            cells: Vec::from_iter((0..cases.facts.len()).map(|it| row.cell(it).to_owned())),
        }));
        Ok(cases)
    }

    fn inputs_of(
        &self,
        row: &grid::Row,
        width: usize,
        spellings: &[Spellings],
        form: &Form,
    ) -> Result<Value, Fault> {
        let stray = (self.facts.len()..row.cells.len()).find(|it| !row.cell(*it).is_empty());
        // What slips past the last heading is empty if the last cell was.
        let last = self.facts.last().and_then(Option::as_ref);
        let may_have_slipped = row.width > width && last.is_none_or(Column::may_be_empty);
        if let Some(stray) = stray.or(may_have_slipped.then_some(width)) {
            let cause = "this cell has no heading, so the row's cells may have slipped; \
                         put quotes around any value that has the separator in it";
            return Err(fault_at(row, stray, cause, Vec::new()));
        }
        let mut inputs = Map::new();
        for record in &form.records {
            inputs.insert(record.clone(), Map::new().into());
        }
        let mut inputs = Value::Object(inputs);
        for (at, fact) in self.facts.iter().enumerate() {
            let Some(fact) = fact else { continue };
            let value = fact.read(row.cell(at), self.locale, &spellings[at]);
            let value = value.map_err(|cause| fault_at(row, at, &cause, vec![fact.name()]))?;
            if let Some(value) = value {
                crate::json::insert(&mut inputs, &fact.path, value);
            }
        }
        Ok(inputs)
    }

    /// A total, or the header once more, may have cells that would pass for a case's.
    fn not_a_case(
        &self,
        row: &grid::Row,
        spellings: &[Spellings],
        labels: &HashSet<String>,
    ) -> Option<Fault> {
        let first = (0..self.facts.len()).find(|it| !row.cell(*it).is_empty())?;
        let label = row.cell(first);
        let repeats = |(at, heading): (usize, &String)| row.cell(at) == heading.as_str();
        // "Colgate Total" is a name, unless it follows empty cells or other rows are of "Colgate".
        let adds_up = |group: String| group.is_empty() || first > 0 || labels.contains(&group);
        let cause = if spellings[first].contains_key(&column::folded(label)) {
            return None;
        } else if grid::total_of(label).is_some_and(adds_up) {
            "makes this row look like a total, not a case; remove the row, or change that cell"
        } else if self.headings.iter().enumerate().all(repeats) {
            "begins the header once more, and is not a case; remove the row"
        } else {
            return None;
        };
        let cause = format!("“{}” {cause}", excerpt(label));
        Some(fault_at(row, first, &cause, Vec::new()))
    }
}

fn fault_at(row: &grid::Row, column: usize, cause: &str, fields: Vec<String>) -> Fault {
    Fault {
        code: "invalid_input".to_owned(),
        detail: format!("{}: {cause}.", grid::address(row.line, column)),
        fields,
    }
}

/// A run takes bare numbers, so it would treat $100 and ¥100 alike.
fn require_one_currency(column: usize, cells: &[&str]) -> Result<(), String> {
    let either = [DecimalMark::Point, DecimalMark::Comma].map(|mark| Locale {
        decimal: Some(mark),
        dates: None,
    });
    let mut priced = cells.iter().filter_map(|cell| {
        let unit = either.iter().find_map(|it| it.amount(cell).ok())?.unit?;
        (unit != "%").then_some((unit, *cell))
    });
    let Some((currency, first)) = priced.next() else {
        return Ok(());
    };
    match priced.find(|(unit, _)| *unit != currency) {
        Some((_, other)) => Err(format!(
            "Column {} has “{}” and “{}”, and a run does not convert currencies. Use one, or write bare numbers.",
            grid::letters(column),
            excerpt(first),
            excerpt(other)
        )),
        None => Ok(()),
    }
}
