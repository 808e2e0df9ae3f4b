//! Turns the table of one sheet into the record of a table's file, with a reading of each cell.

mod describe;

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value as Json, json};

use super::body::Body;
use super::book::{Cell, Row};
use super::columns::{self, Column, Half};
use super::frame::Frame;
use super::habits::Cells;
use super::meaning::{End, Item, Meaning};
use super::words::{self, Attribute, Property, Worded};
use super::{
    Answers, CellReading, ColumnReading, Reading, Role, RowReading, TableReading, blanks, cites,
    ranges, roles, text, types,
};
use crate::decision::ValueType;
use crate::decision::limits::{MAX_COLUMNS, MAX_RULES};
use crate::exchange::literal;
use crate::feel::Value;
use crate::finding::{Finding, Severity};
use crate::grid;
use crate::wording::{excerpt, grouped};
use crate::yaml::write::stated;

/// The parts of a table that lie under its headings.
#[derive(Default)]
pub struct Grid {
    pub inputs: Vec<Json>,
    pub outputs: Vec<Json>,
    pub rules: Vec<Json>,
    pub default: Option<Json>,
    /// Those of the default's row.
    pub cites: Vec<Json>,
    /// The row of each rule, by its label.
    pub lines: HashMap<String, usize>,
}

struct Reader<'a, 'r> {
    frame: &'r Frame<'a>,
    body: &'r Body<'a>,
    cells: Cells<'a>,
    reading: &'r mut Reading,
    /// The first unit that each column shows.
    units: HashMap<usize, String>,
    gives_null: HashSet<usize>,
    /// The columns that have a number without a unit.
    bare: HashSet<usize>,
    words: HashMap<(usize, String), String>,
}

pub fn read(frame: &Frame<'_>, id: &str, answers: &Answers, reading: &mut Reading) -> Option<Grid> {
    let sheet = frame.sheet;
    let mut columns = columns::read(frame);
    if columns.len() > 2 * MAX_COLUMNS + 3 || frame.body.len() > MAX_RULES + 100 {
        let message = format!(
            "A table has at most {} rules, {MAX_COLUMNS} inputs and {MAX_COLUMNS} outputs.",
            grouped(MAX_RULES)
        );
        reading
            .problems
            .push(sheet.error("limit_exceeded", frame.header.line, message));
        return None;
    }
    let body = Body::read(frame, &columns, answers, reading);
    for column in columns.iter_mut().filter(|it| it.holds_values()) {
        if let Some((typed, line)) = body.about(Attribute::Type, column) {
            (column.ty, column.is_declared) = (ValueType::named(typed), true);
            let problem = format!(
                "“{}” is not a type; write number, text, yes/no, date or days",
                excerpt(typed)
            );
            reading.problems.extend(
                column
                    .ty
                    .is_none()
                    .then(|| sheet.bad_cell(line, column.at, &problem)),
            );
        }
    }
    roles::settle(&mut columns, &body, answers, reading);
    types::settle(&mut columns, &body, answers, reading);
    columns.iter_mut().for_each(|column| learn(column, &body));
    let sample = frame
        .statement(Property::NumberSample)
        .and_then(|it| it.row.cells.get(&it.column));
    let repeats = blanks::repeat(sheet, &columns, &body, answers, reading);
    let mut reader = Reader {
        frame,
        body: &body,
        cells: Cells::read(&columns, &body, sample, answers, reading),
        reading,
        units: HashMap::new(),
        gives_null: HashSet::new(),
        bare: HashSet::new(),
        words: HashMap::new(),
    };
    let (mut grid, mut rows, mut above) = (Grid::default(), Vec::new(), HashMap::new());
    for row in body.rules.iter().copied() {
        // A blank repeats only within its group: one in which nothing to its left has changed.
        let mut in_group = repeats;
        for column in &columns {
            let is_input = column.is(Role::Input) && column.half.is_none();
            in_group &= !is_input || row.text(column.at).is_empty();
            if !(in_group && is_input) {
                above.insert(column.at, row);
            }
        }
        let sources = Vec::from_iter(
            columns
                .iter()
                .map(|it| above.get(&it.at).copied().unwrap_or(row)),
        );
        rows.push(reader.rule(row, &columns, &sources, &mut grid));
    }
    for column in columns.iter().filter(|it| it.half != Some(Half::High)) {
        match column.role {
            Some(Role::Input) => grid.inputs.push(reader.column(column)),
            Some(Role::Output) => grid.outputs.push(reader.column(column)),
            _ => {}
        }
        reader.remark_on(column);
    }
    let columns = columns.iter().map(|it| ColumnReading {
        letter: grid::letters(it.at),
        heading: it.heading.clone(),
        role: it.role.unwrap_or(Role::Ignored),
        name: it.holds_values().then(|| it.name.clone()),
        kind: it
            .ty
            .filter(|_| it.holds_values())
            .map(|ty| ty.word().to_owned()),
    });
    reading.tables.push(TableReading {
        sheet: sheet.name.clone(),
        id: id.to_owned(),
        columns: columns.collect(),
        rows,
    });
    Some(grid)
}

/// Gives a column its exact name, and the texts that it knows.
fn learn(column: &mut Column, body: &Body<'_>) {
    if let Some((name, _)) = body.about(Attribute::Name, column) {
        column.name = text::label(name);
    }
    if column.ty != Some(ValueType::String) {
        return;
    }
    let allowed = body
        .about(Attribute::Values, column)
        .and_then(|(typed, _)| text::condition(typed, &Default::default()).ok());
    for point in allowed.iter().flat_map(Meaning::points) {
        column.known.allow(&point.written.to_text());
    }
    let is_condition = column.is(Role::Input);
    for row in &body.rules {
        column.known.see(row.text(column.at), is_condition);
    }
}

/// One end of a range, from a column that holds only such ends.
fn end(meaning: &Meaning, column: &Column, half: Half) -> Result<Option<End>, String> {
    match (meaning, meaning.items(), half) {
        (Meaning::Any, ..) => Ok(None),
        (Meaning::OneOf(_), [Item::Is(point)], _) => Ok(Some(End {
            point: point.clone(),
            inclusive: column.limit.as_ref().is_none_or(|it| it.inclusive),
        })),
        (Meaning::OneOf(_), [Item::Within(end, None)], Half::Low)
        | (Meaning::OneOf(_), [Item::Within(None, end)], Half::High) => Ok(end.clone()),
        _ => Err("it must hold one end of a range, or nothing".to_owned()),
    }
}

fn origin(cell: &Cell, source: &Row, row: &Row, at: usize) -> Option<String> {
    match (cell.merged, &cell.formula) {
        _ if source.line != row.line => Some(format!("repeats {}", grid::address(source.line, at))),
        (Some((line, column)), _) => Some(format!("merged with {}", grid::address(line, column))),
        (_, formula) => formula
            .as_ref()
            .map(|it| format!("the saved value of ={}", excerpt(it))),
    }
}

#[derive(Default)]
struct Rule {
    id: Option<String>,
    when: Map<String, Json>,
    then: Map<String, Json>,
    notes: Vec<String>,
    cites: Vec<Json>,
    low: Option<End>,
}

impl<'a> Reader<'a, '_> {
    /// `sources` holds, for each column, the row whose cell is meant.
    fn rule(
        &mut self,
        row: &'a Row,
        columns: &[Column],
        sources: &[&'a Row],
        grid: &mut Grid,
    ) -> RowReading {
        let deciding = || {
            columns
                .iter()
                .filter(|it| it.is(Role::Input) || it.is(Role::Rule))
        };
        let is_default = deciding().any(|it| {
            words::is_otherwise(row.text(it.at)) && it.known.allowed(row.text(it.at)).is_none()
        }) && (deciding()
            .filter(|it| it.is(Role::Input))
            .map(|it| row.text(it.at)))
        .all(|it| words::is_any(it) || words::is_otherwise(it));
        let has_result = columns
            .iter()
            .any(|it| it.is(Role::Output) && !row.text(it.at).is_empty());
        let (mut rule, mut cells) = (Rule::default(), Vec::new());
        for (column, source) in columns.iter().zip(sources) {
            let cell = source
                .cells
                .get(&column.at)
                .filter(|it| !it.text.trim().is_empty());
            let read = match column.role {
                Some(Role::Input | Role::Rule) if is_default => {
                    Ok("when no rule applies".to_owned())
                }
                Some(Role::Input) => self.condition(column, cell, &mut rule),
                Some(Role::Output) if cell.is_none() && !has_result => {
                    Err("the rule has no result".to_owned())
                }
                Some(Role::Output) => self.result(column, cell, row.line, &mut rule),
                _ => aside(column, row.text(column.at), &mut rule),
            };
            if let Err(problem) = &read {
                self.reading
                    .problems
                    .push(self.frame.sheet.bad_cell(row.line, column.at, problem));
            }
            cells.push(CellReading {
                address: grid::address(row.line, column.at),
                typed: row.text(column.at).to_owned(),
                origin: cell.and_then(|cell| origin(cell, source, row, column.at)),
                problem: read.clone().err(),
                read: read.unwrap_or_default(),
            });
        }
        let line = row.line;
        if is_default {
            if let Some(first) = grid.lines.insert("default".to_owned(), line) {
                let message =
                    format!("Rows {first} and {line} both say what happens when no rule applies.");
                let problem = self.frame.sheet.error("bad_cell", line, message);
                self.reading.problems.push(problem);
            }
            if !rule.notes.is_empty() {
                let message =
                    format!("The note in row {line} is left out, since a default has none.");
                self.note(Severity::Info, "not_imported", line, message);
            }
            (grid.default, grid.cites) = (Some(rule.then.into()), rule.cites);
        } else {
            let number = (grid.rules.len() + 1).to_string();
            grid.lines.insert(rule.id.clone().unwrap_or(number), line);
            let annotation = Some(rule.notes.join(" ")).filter(|it| !it.is_empty());
            let record = json!({"id": rule.id, "when": rule.when, "then": rule.then, "annotation": annotation, "cites": rule.cites});
            grid.rules.push(stated(record));
        }
        RowReading { line, cells }
    }

    /// `Ok(None)` while the cell waits for an answer.
    fn meaning(&mut self, column: &Column, cell: &'a Cell) -> Result<Option<Meaning>, String> {
        let Some(meaning) = self.cells.meaning(column, cell).transpose()? else {
            return Ok(None);
        };
        // Beside 5%, a bare 10 may be meant as 10%. Beside $5, it is no less a sum of money.
        let needs_unit = |value: &Value| matches!(value, Value::Number(it) if !it.is_zero());
        let has_percentages = self.has_percentages(column);
        for point in meaning.points() {
            match &point.unit {
                Some(unit) => {
                    let is_foreign = |it: &str| !column.measures.contains(&it);
                    if let Some(named) = column.measures.first()
                        && ranges::measure(unit).is_some_and(is_foreign)
                    {
                        return Err(format!(
                            "“{}” is in {unit}, but its heading is in {named}; use one unit in a column",
                            excerpt(cell.text.trim())
                        ));
                    }
                    let first = self.units.entry(column.at).or_insert_with(|| unit.clone());
                    if first != unit {
                        return Err(format!(
                            "“{}” is in {unit}, but an earlier cell is in {first}; use one unit in a column",
                            excerpt(cell.text.trim())
                        ));
                    }
                }
                None if !needs_unit(&point.written) => {}
                None if has_percentages => {
                    return Err(format!(
                        "“{}” is among percentages, so it could mean {1} or {1}%",
                        excerpt(cell.text.trim()),
                        point.written
                    ));
                }
                None => {
                    self.bare.insert(column.at);
                }
            }
        }
        Ok(Some(meaning))
    }

    fn has_percentages(&self, column: &Column) -> bool {
        self.cells.percentages.contains(&column.at)
    }

    fn in_words(&mut self, column: &Column, meaning: &Meaning) -> String {
        let ty = column.ty.unwrap_or(ValueType::String);
        let words = self.words.entry((column.at, meaning.feel()));
        words.or_insert_with(|| meaning.in_words(ty)).clone()
    }

    fn condition(
        &mut self,
        column: &Column,
        cell: Option<&'a Cell>,
        rule: &mut Rule,
    ) -> Result<String, String> {
        const OPEN_ENDS: [&str; 8] = [
            "and over",
            "and above",
            "or more",
            "over",
            "above",
            "no limit",
            "+",
            "∞",
        ];
        let is_open = |it: &&Cell| {
            column.half == Some(Half::High)
                && OPEN_ENDS.contains(&it.text.trim().to_lowercase().as_str())
        };
        let meaning = match cell.filter(|it| !is_open(it)) {
            Some(cell) => self.meaning(column, cell)?,
            None => Some(Meaning::Any),
        };
        let Some(mut meaning) = meaning else {
            return Ok(WAITING.to_owned());
        };
        let within = |low: Option<End>, high: Option<End>| match (low, high) {
            (None, None) => Meaning::Any,
            (low, high) => Meaning::OneOf(vec![Item::Within(low, high)]),
        };
        match column.half {
            Some(Half::Low) => {
                rule.low = end(&meaning, column, Half::Low)?;
                return Ok(self.in_words(column, &within(rule.low.clone(), None)));
            }
            Some(Half::High) => {
                meaning = within(rule.low.take(), end(&meaning, column, Half::High)?)
            }
            None => {}
        }
        if meaning != Meaning::Any {
            rule.when.insert(column.name.clone(), meaning.feel().into());
        }
        Ok(self.in_words(column, &meaning))
    }

    fn result(
        &mut self,
        column: &Column,
        cell: Option<&'a Cell>,
        line: usize,
        rule: &mut Rule,
    ) -> Result<String, String> {
        let meaning = match cell {
            Some(cell) => self.meaning(column, cell)?,
            None => {
                let message = format!(
                    "Cell {} is empty, so its rule gives no value for “{}”.",
                    grid::address(line, column.at),
                    column.name
                );
                self.note(Severity::Warning, "empty_cell", line, message);
                Some(Meaning::of(Value::Null))
            }
        };
        let Some(meaning) = meaning else {
            return Ok(WAITING.to_owned());
        };
        let value = meaning.single().map_or_else(
            || json!({"feel": meaning.feel()}),
            |it| literal(&it.value()),
        );
        self.gives_null.extend(value.is_null().then_some(column.at));
        rule.then.insert(column.name.clone(), value);
        Ok(self.in_words(column, &meaning))
    }

    fn note(&mut self, severity: Severity, code: &str, line: usize, message: String) {
        let finding = Finding::new(severity, code, message).at(&self.frame.sheet.name, line);
        self.reading.notes.push(finding);
    }
}

const WAITING: &str = "not read until the question is answered";

/// A cell that is neither a condition nor a result.
fn aside(column: &Column, typed: &str, rule: &mut Rule) -> Result<String, String> {
    let label = text::label(typed);
    let is_count = typed
        .strip_prefix('#')
        .is_some_and(|it| it.parse::<u32>().is_ok());
    Ok(match column.role {
        _ if typed.is_empty() => String::new(),
        Some(Role::Rule) if is_count => "no id".to_owned(),
        Some(Role::Rule) if words::is_otherwise(typed) => {
            return Err(format!("“{typed}” is for a row without conditions"));
        }
        Some(Role::Rule) => rule.id.insert(label).clone(),
        Some(Role::Note) => {
            rule.notes.push(label.clone());
            label
        }
        Some(Role::Cites) => {
            let cites = cites::read(typed)?;
            let clause = |it: &Json| {
                it["clause"]
                    .as_str()
                    .map_or("a quotation".to_owned(), |it| format!("clause {it}"))
            };
            let words = crate::wording::list(cites.iter().map(clause));
            rule.cites.extend(cites);
            words
        }
        Some(Role::Quote) => {
            match rule.cites.last_mut().filter(|it| it.get("quote").is_none()) {
                Some(cite) => cite["quote"] = label.into(),
                None => rule.cites.push(json!({"quote": label})),
            }
            "a quotation".to_owned()
        }
        _ => "left out".to_owned(),
    })
}
