//! Finds a sheet's header, and the fact that each column gives.

use std::collections::HashMap;

use super::{Column, Form};
use crate::exchange::sheet::column_name;
use crate::grid::{self, Row};
use crate::wording::{excerpt, list};

/// How far down a header is looked for.
const MAX_ROWS_ABOVE: usize = 20;
const MAX_COLUMNS: usize = 1_000;
const MAX_NAMED: usize = 20;

/// `loan.due_on`, `Loan due on?` and `Loan › due on` are one heading.
fn fold(heading: &str) -> String {
    grid::key(&heading.replace(['.', '›', '?', ':', '(', ')', '[', ']'], " "))
}

fn quoted(names: impl Iterator<Item = String>) -> String {
    list(
        names
            .take(MAX_NAMED)
            .map(|it| format!("“{}”", excerpt(&it))),
    )
}

struct Names<'a> {
    exact: HashMap<String, &'a Column>,
    folded: HashMap<String, Vec<&'a Column>>,
}

impl<'a> Names<'a> {
    fn new(form: &'a Form) -> Self {
        let mut folded: HashMap<_, Vec<_>> = HashMap::new();
        for column in &form.columns {
            folded.entry(fold(&column.name())).or_default().push(column);
        }
        let exact = form.columns.iter().map(|it| (it.name(), it)).collect();
        Self { exact, folded }
    }

    /// More than one, where facts differ only in their spelling.
    fn candidates(&self, heading: &str) -> &[&'a Column] {
        if let Some(column) = self.exact.get(heading) {
            return std::slice::from_ref(column);
        }
        let mut found = self.folded.get(&fold(heading));
        // A table imported with the heading `Weight (kg)` asks for `weight`.
        if found.is_none() && heading.contains(char::is_alphanumeric) {
            found = self.folded.get(&fold(&column_name(heading)));
        }
        found.map_or(&[], Vec::as_slice)
    }
}

/// The header's place among the rows, and a fact or none for each of its cells.
pub fn find(rows: &[Row], form: &Form) -> Result<(usize, Vec<Option<Column>>), String> {
    let names = Names::new(form);
    let named = |row: &Row| {
        let cells = row.cells.iter().take(MAX_COLUMNS);
        cells
            .filter(|it| !names.candidates(it.trim()).is_empty())
            .count()
    };
    let counts = rows.iter().take(MAX_ROWS_ABOVE + 1).map(named).enumerate();
    let Some((at, 1..)) = counts.min_by_key(|(_, count)| std::cmp::Reverse(*count)) else {
        let wanted = quoted(form.columns.iter().map(Column::name));
        return Err(format!(
            "No row is a header. The header must name the facts: {wanted}."
        ));
    };
    let header = &rows[at];
    let width = header.cells.len();
    if width > MAX_COLUMNS {
        return Err(format!("A sheet of cases has up to {MAX_COLUMNS} columns."));
    }
    let mut facts: Vec<Option<Column>> = Vec::new();
    for column in 0..width {
        let fact = fact_of(header.cell(column), &names, form)
            .map_err(|cause| format!("{}: {cause}", grid::address(header.line, column)))?;
        if let Some(fact) = &fact
            && let Some(first) = facts.iter().position(|it| it.as_ref() == Some(fact))
        {
            let (first, second) = (grid::letters(first), grid::letters(column));
            return Err(format!(
                "Columns {first} and {second} both give “{}”. Remove one.",
                fact.name()
            ));
        }
        facts.push(fact);
    }
    require_every_fact(header, &facts, form)?;
    Ok((at, facts))
}

fn fact_of(heading: &str, names: &Names, form: &Form) -> Result<Option<Column>, String> {
    match names.candidates(heading) {
        [only] => Ok(Some((*only).clone())),
        [] if form.judgements.iter().any(|it| fold(it) == fold(heading)) => Err(format!(
            "“{heading}” is for a person to judge, run by run. Remove the column; a run that turns on it will wait."
        )),
        [] if form.takes_any && !heading.is_empty() => Ok(Some(Column {
            path: vec![heading.to_owned()],
            domain: None,
            required: false,
        })),
        [] => Ok(None),
        several => Err(format!(
            "“{heading}” could be any of {}. Spell it exactly.",
            quoted(several.iter().map(|it| it.name()))
        )),
    }
}

/// An optional fact may go without a column, unless some column is unused: that may be the fact,
/// misspelt, and every row would then be decided without it.
fn require_every_fact(header: &Row, facts: &[Option<Column>], form: &Form) -> Result<(), String> {
    let unused = (0..facts.len()).filter(|it| facts[*it].is_none() && !header.cell(*it).is_empty());
    let unused = quoted(unused.map(|it| header.cell(it).to_owned()));
    let absent = |required| {
        let is_given = |column| facts.iter().flatten().any(|it| it == column);
        let absent = form
            .columns
            .iter()
            .filter(|it| it.required == required && !is_given(*it));
        quoted(absent.map(Column::name))
    };
    let (line, required, optional) = (header.line, absent(true), absent(false));
    match (required.is_empty(), unused.is_empty()) {
        (false, true) => Err(format!(
            "The header in row {line} has no column for {required}."
        )),
        (false, false) => Err(format!(
            "The header in row {line} has no column for {required}, and no fact is called {unused}."
        )),
        (true, false) if !optional.is_empty() => Err(format!(
            "The header in row {line} has no column for {optional}, and no fact is called {unused}. \
             If a heading is misspelt, correct it. If not, add an empty column for what is left out."
        )),
        (true, _) => Ok(()),
    }
}
