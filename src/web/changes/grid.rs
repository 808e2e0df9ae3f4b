//! Lays compared sheets out for one page: folds unchanged rows, and links the rest.

use std::collections::HashMap;

use super::sheet::{Column, Mark, Piece, RowChange, SheetChange, Subject, pieces};
use crate::service::Result;
use crate::web::markup::{Markup, Window};
use crate::web::permalinks::Permalinks;
use crate::wording::count;

const ROWS_PER_PAGE: usize = 200;
/// More conditions than this would push the outcomes off the screen.
const MAX_CONDITION_COLUMNS: usize = 5;

/// The ids of the open threads at each subject of the later revision.
pub type OpenThreads = HashMap<Subject, Vec<i64>>;

pub struct Layout<'a> {
    pub from: &'a Permalinks,
    pub to: &'a Permalinks,
    pub threads: &'a OpenThreads,
    pub unfolded: bool,
    pub page: usize,
}

/// A line of the list of what changed.
pub struct Heading {
    pub title: String,
    pub summary: String,
    pub link: String,
}

/// The part of a sheet that is on this page.
pub struct Grid {
    pub number: usize,
    pub title: String,
    pub summary: String,
    pub noun: &'static str,
    pub hint: &'static str,
    pub columns: Vec<(Column, Option<Mark>)>,
    pub lines: Vec<Line>,
}

pub enum Line {
    Row(ShownRow),
    Fold { words: String, link: String },
}

pub struct ShownRow {
    /// Its place among the rows of every sheet, when none is folded.
    pub position: usize,
    pub label: String,
    pub link: Option<String>,
    /// Its id or number, where it is a rule.
    pub rule: Option<String>,
    pub marks: Vec<Mark>,
    /// Its earlier label, where that helps to find it.
    pub was: Option<String>,
    pub threads: Vec<i64>,
    pub cells: Vec<Vec<Piece>>,
}

/// One row, or a run of folded ones.
struct Entry<'a> {
    sheet: usize,
    row: &'a RowChange,
    position: usize,
    folded: usize,
}

impl Layout<'_> {
    pub fn arrange(
        &self,
        mut sheets: Vec<SheetChange>,
    ) -> Result<(Vec<Heading>, Vec<Grid>, Markup)> {
        sheets.retain(|sheet| sheet.rows.iter().any(|row| self.is_notable(sheet, row)));
        let entries = self.entries(&sheets);
        let window = Window::new(self.page, ROWS_PER_PAGE, entries.len());
        let pager = window.pager("Rows", |page| self.link(self.unfolded, page))?;
        let headings = sheets.iter().enumerate().map(|(number, sheet)| {
            let first = entries.partition_point(|entry| entry.sheet < number);
            let page = if window.range().contains(&first) {
                String::new()
            } else {
                self.link(self.unfolded, Window::page_of(first, ROWS_PER_PAGE))
            };
            Heading {
                title: sheet.title.clone(),
                summary: sheet.summary(),
                link: format!("{page}#part-{number}"),
            }
        });
        let headings = headings.filter(|heading| !heading.summary.is_empty());
        let by_sheet = entries[window.range()].chunk_by(|left, right| left.sheet == right.sheet);
        let grids = by_sheet.map(|entries| self.grid(&sheets[entries[0].sheet], entries));
        Ok((headings.collect(), grids.collect(), pager))
    }

    fn link(&self, unfolded: bool, page: usize) -> String {
        let unchanged = if unfolded { "&unchanged=shown" } else { "" };
        format!(
            "{}{unchanged}&page={page}",
            self.to.changes_since(self.from.revision)
        )
    }

    fn threads_at(&self, sheet: &SheetChange, row: &RowChange) -> &[i64] {
        let subject = row
            .new
            .and_then(|new| sheet.after.rows[new].subject.as_ref());
        subject
            .and_then(|subject| self.threads.get(subject))
            .map_or(&[], Vec::as_slice)
    }

    fn is_notable(&self, sheet: &SheetChange, row: &RowChange) -> bool {
        !row.marks.is_empty() || !self.threads_at(sheet, row).is_empty()
    }

    fn entries<'s>(&self, sheets: &'s [SheetChange]) -> Vec<Entry<'s>> {
        let rows = (sheets.iter().enumerate())
            .flat_map(|(number, sheet)| sheet.rows.iter().map(move |row| (number, row)));
        let mut entries: Vec<Entry> = Vec::new();
        for (position, (sheet, row)) in rows.enumerate() {
            let folds = !self.unfolded && !self.is_notable(&sheets[sheet], row);
            match entries.last_mut() {
                Some(last) if folds && last.folded > 0 && last.sheet == sheet => last.folded += 1,
                _ => entries.push(Entry {
                    sheet,
                    row,
                    position,
                    folded: folds.into(),
                }),
            }
        }
        entries
    }

    fn grid(&self, sheet: &SheetChange, entries: &[Entry<'_>]) -> Grid {
        let is_in_both = !sheet.before.columns.is_empty() && !sheet.after.columns.is_empty();
        let columns = sheet.columns.iter().map(|(column, indexes)| {
            let mark = match indexes {
                (None, _) => Some(Mark::Added),
                (_, None) => Some(Mark::Removed),
                _ => None,
            };
            (column.clone(), mark.filter(|_| is_in_both))
        });
        let mut grid = Grid {
            number: entries[0].sheet,
            title: sheet.title.clone(),
            summary: sheet.summary(),
            noun: sheet.noun,
            hint: sheet.hint,
            columns: columns.collect(),
            lines: entries
                .iter()
                .map(|entry| self.line(sheet, entry))
                .collect(),
        };
        grid.list_conditions();
        grid.drop_empty_columns();
        grid
    }

    fn line(&self, sheet: &SheetChange, entry: &Entry<'_>) -> Line {
        let Entry { row, position, .. } = *entry;
        if entry.folded > 0 {
            return Line::Fold {
                words: count(entry.folded, &format!("unchanged {}", sheet.noun)),
                link: format!(
                    "{}#row-{position}",
                    self.link(true, Window::page_of(position, ROWS_PER_PAGE))
                ),
            };
        }
        let old = row.old.map(|old| &sheet.before.rows[old]);
        let new = row.new.map(|new| &sheet.after.rows[new]);
        let links = if new.is_some() { self.to } else { self.from };
        let label = new.or(old).map(|row| row.label.clone()).unwrap_or_default();
        let subject = new.or(old).and_then(|row| row.subject.as_ref());
        Line::Row(ShownRow {
            position,
            link: subject.map(|subject| match subject {
                Subject::Rule { file, rule } => links.rule(file, rule),
                Subject::Clause(id) => links.clause(id),
                Subject::Line { file, line } => links.line(file, *line),
            }),
            rule: match subject {
                Some(Subject::Rule { rule, .. }) => Some(rule.clone()),
                _ => None,
            },
            marks: row.marks.clone(),
            was: old.map(|old| old.label.clone()).filter(|was| *was != label),
            label,
            threads: self.threads_at(sheet, row).to_vec(),
            cells: sheet
                .cells(row)
                .map(|(old, new)| pieces(old, new))
                .collect(),
        })
    }
}

fn shown_rows(lines: &mut [Line]) -> impl Iterator<Item = &mut ShownRow> {
    lines.iter_mut().filter_map(|line| match line {
        Line::Row(row) => Some(row),
        Line::Fold { .. } => None,
    })
}

/// Whether a cell says these words, and did so wherever its row stood.
fn only_says(cell: &[Piece], words: &str) -> bool {
    cell.iter()
        .all(|(Piece::Same(text) | Piece::Old(text) | Piece::New(text))| text == words)
}

impl Grid {
    /// In a wide table, puts a row's conditions in one cell, without those that match anything.
    /// The conditions are the columns that mean something when absent, and stand together.
    fn list_conditions(&mut self) {
        let is_condition = |(column, _): &&(Column, Option<Mark>)| !column.absent.is_empty();
        let start = self
            .columns
            .iter()
            .take_while(|column| !is_condition(column))
            .count();
        let range = start
            ..start
                + self.columns[start..]
                    .iter()
                    .take_while(is_condition)
                    .count();
        if range.len() <= MAX_CONDITION_COLUMNS {
            return;
        }
        let listed = Column {
            name: String::new(),
            ..self.columns[start].0.clone()
        };
        let columns: Vec<_> = self
            .columns
            .splice(range.clone(), [(listed, None)])
            .collect();
        for row in shown_rows(&mut self.lines) {
            let mut listed = Vec::new();
            for ((column, _), cell) in columns.iter().zip(row.cells.drain(range.clone())) {
                if !only_says(&cell, column.absent) {
                    let gap = if listed.is_empty() { "" } else { "\n" };
                    listed.push(Piece::Same(format!("{gap}{}: ", column.heading())));
                    listed.extend(cell);
                }
            }
            if listed.is_empty() {
                listed.push(Piece::Same(self.columns[start].0.absent.to_owned()));
            }
            row.cells.insert(start, listed);
        }
    }

    fn drop_empty_columns(&mut self) {
        for column in (0..self.columns.len()).rev() {
            if shown_rows(&mut self.lines).all(|row| only_says(&row.cells[column], "")) {
                self.columns.remove(column);
                shown_rows(&mut self.lines).for_each(|row| drop(row.cells.remove(column)));
            }
        }
    }
}
