//! Sorts the rows under the headings into attributes of the columns, rules, and remarks.

use super::book::Row;
use super::columns::Column;
use super::frame::Frame;
use super::words::{self, Attribute, Worded};
use super::{Answers, Basis, HiddenRules, Reading, Role, Setting, ranges};
use crate::decision::ValueType;
use crate::finding::Finding;
use crate::grid;
use crate::wording::{excerpt, list};

#[derive(Default)]
pub struct Body<'a> {
    pub attributes: Vec<(Attribute, &'a Row)>,
    pub rules: Vec<&'a Row>,
}

impl<'a> Body<'a> {
    pub fn read(
        frame: &Frame<'a>,
        columns: &[Column],
        answers: &Answers,
        reading: &mut Reading,
    ) -> Self {
        let mut body = Self::default();
        let left_out = |row: &Row, why: String| {
            let message = format!("Row {} {why}", row.line);
            frame.sheet.warning("not_imported", row.line, message)
        };
        for row in frame.body.iter().copied() {
            let repeats = |it: &Column| {
                row.text(it.at)
                    .eq_ignore_ascii_case(frame.header.text(it.at))
            };
            if let Some(attribute) = attribute(row, columns).filter(|_| body.rules.is_empty()) {
                body.attributes.push((attribute, row));
            } else if columns.iter().all(repeats) {
                let why =
                    "repeats the headings. The rules above and below it are read as one table.";
                reading.notes.push(left_out(row, why.to_owned()));
            } else if is_remark(row, columns) {
                let why = format!(
                    "is not a rule, and has no effect: “{}”",
                    excerpt(&row.joined())
                );
                reading.notes.push(left_out(row, why));
            } else {
                body.rules.push(row);
            }
        }
        body.report_second_headings(frame, reading);
        body.settle_hidden(frame, answers, reading);
        body.report_strays(frame, columns, reading);
        body
    }

    pub fn attribute(&self, wanted: Attribute) -> Option<&'a Row> {
        let found = self
            .attributes
            .iter()
            .find(|(attribute, _)| *attribute == wanted);
        found.map(|(_, row)| *row)
    }

    /// What an attribute's row says of a column, with the row's line.
    pub fn about(&self, wanted: Attribute, column: &Column) -> Option<(&'a str, usize)> {
        let row = self.attribute(wanted)?;
        Some((row.text(column.at), row.line)).filter(|(text, _)| !text.is_empty())
    }

    /// In columns of text, nothing but a gap sets other headings apart from the rules.
    fn report_second_headings(&self, frame: &Frame<'_>, reading: &mut Reading) {
        let rows = Vec::from_iter([frame.header].into_iter().chain(self.rules.iter().copied()));
        let is_apart = |it: &&[&Row]| {
            it[1].line > it[0].line + 1
                && it[2].line == it[1].line + 1
                && super::frame::is_wordy(it[1])
        };
        if let Some(found) = rows
            .windows(3)
            .find(is_apart)
            .filter(|_| self.attributes.is_empty())
        {
            let message = format!(
                "Row {} is read as a rule, though it follows a gap and could be a row of headings: “{}”",
                found[1].line,
                excerpt(&found[1].joined())
            );
            let finding = Finding::warning("second_headings", message).in_file(&frame.sheet.name);
            reading.notes.push(finding.with_remedy(
                "If it is, choose it as the headings, or give each table a sheet of its own.",
            ));
        }
    }

    fn settle_hidden(&mut self, frame: &Frame<'_>, answers: &Answers, reading: &mut Reading) {
        let is_unseen = |row: &Row| row.hidden || row.is_struck();
        let lines = Vec::from_iter(
            self.rules
                .iter()
                .filter(|it| is_unseen(it))
                .map(|it| it.line),
        );
        let Some(&first) = lines.first() else {
            return;
        };
        let rows = match lines.len() {
            1 => format!("Row {first} is hidden or struck out"),
            _ => format!("Rows {} are hidden or struck out", excerpt(&list(&lines))),
        };
        let basis = answers.hidden.map_or(Basis::Open, |_| Basis::Answered);
        let skips = answers.hidden == Some(HiddenRules::Skip);
        let setting = Setting::new("hidden", "Hidden rules", basis, format!("{rows}."))
            .or(HiddenRules::Read, "Read them like the others", !skips)
            .or(HiddenRules::Skip, "Leave them out", skips);
        reading.settle(setting);
        if skips {
            self.rules.retain(|row| !is_unseen(row));
            let message = format!("{rows}, and so left out.");
            reading
                .notes
                .push(frame.sheet.warning("not_imported", first, message));
        }
    }

    /// Cells under no heading. In CSV, one may mean that a row's cells have all moved along.
    fn report_strays(&self, frame: &Frame<'_>, columns: &[Column], reading: &mut Reading) {
        let (sheet, last) = (frame.sheet, columns.last().map_or(0, |it| it.at));
        for row in &self.rules {
            let is_stray =
                |(at, _): &(usize, &str)| columns.binary_search_by_key(at, |it| it.at).is_err();
            let Some((at, text)) = row.filled().find(is_stray) else {
                continue;
            };
            let text = excerpt(text);
            if at > last && !sheet.is_csv {
                let message = format!(
                    "Cell {} is beside the table, and has no effect: “{text}”",
                    grid::address(row.line, at)
                );
                reading
                    .notes
                    .push(sheet.warning("not_imported", row.line, message));
            } else {
                let remedy = match sheet.is_csv {
                    true => {
                        "Give the column a heading. If a cell holds the file’s separator, as 1,5 may, put it in quotation marks."
                    }
                    false => "Give the column a heading, or empty it.",
                };
                let problem = format!("“{text}” is under no heading");
                reading
                    .problems
                    .push(sheet.bad_cell(row.line, at, &problem).with_remedy(remedy));
            }
        }
    }
}

fn attribute(row: &Row, columns: &[Column]) -> Option<Attribute> {
    let labels = columns.first().filter(|it| it.is(Role::Rule));
    labels
        .and_then(|it| Attribute::named(row.text(it.at)))
        .or_else(|| {
            let mut values = columns.iter().filter(|it| it.holds_values());
            let are_types = values.all(|it| ValueType::named(row.text(it.at)).is_some());
            (are_types && labels.is_none_or(|it| row.text(it.at).is_empty()))
                .then_some(Attribute::Type)
        })
}

/// A lone condition is no remark, but a rule that lacks its result.
fn is_remark(row: &Row, columns: &[Column]) -> bool {
    let mut cells = row.filled();
    let Some((at, text)) = cells.next() else {
        return true;
    };
    let role = columns.iter().find(|it| it.at == at).map(|it| it.role);
    let is_marked = ["note:", "notes:", "nb:", "n.b.", "* ", "# ", "†"]
        .iter()
        .any(|it| words::after(text, it).is_some());
    if cells.next().is_some() {
        let is_unfinished = columns
            .iter()
            .rfind(|it| it.holds_values())
            .is_some_and(|it| row.text(it.at).is_empty());
        return is_marked && is_unfinished;
    }
    let reader = ranges::Reader::NUMBERS;
    let is_prose = text.split_whitespace().count() > 2 && reader.condition(text).is_err();
    let is_merged = row.cells.len() > 1
        && row
            .cells
            .values()
            .any(|it| it.merged.is_some_and(|from| from == (row.line, at)));
    match role {
        None | Some(Some(Role::Note | Role::Cites | Role::Quote | Role::Ignored)) => true,
        Some(Some(Role::Output)) => false,
        _ => {
            is_marked
                || is_prose
                || is_merged
                || text.ends_with([':', '.'])
                || words::aside(text).is_some()
        }
    }
}
