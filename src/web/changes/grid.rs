//! Lays compared sheets out for one page: folds unchanged rows, and links the rest.

use std::collections::HashMap;

use super::sheet::{Column, Mark, Piece, RowChange, SheetChange, Subject, pieces};
use crate::web::address::Address;
use crate::web::pager::Pager;
use crate::wording::count;

const ROWS_PER_PAGE: usize = 200;

/// The ids of the open threads at each subject of the later revision.
pub type OpenThreads = HashMap<Subject, Vec<i64>>;

pub struct Layout<'a> {
    pub from: &'a Address,
    pub to: &'a Address,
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
    pub fn arrange(&self, mut sheets: Vec<SheetChange>) -> (Vec<Heading>, Vec<Grid>, Pager) {
        sheets.retain(|sheet| sheet.rows.iter().any(|row| self.is_notable(sheet, row)));
        let entries = self.entries(&sheets);
        let pager = Pager::new("Rows", entries.len(), ROWS_PER_PAGE, self.page, |page| {
            self.link(self.unfolded, page)
        });
        let headings = sheets.iter().enumerate().map(|(number, sheet)| {
            let first = entries.partition_point(|entry| entry.sheet < number);
            let page = if pager.shown.contains(&first) {
                String::new()
            } else {
                self.link(self.unfolded, first / ROWS_PER_PAGE + 1)
            };
            Heading {
                title: sheet.title.clone(),
                summary: sheet.summary(),
                link: format!("{page}#part-{number}"),
            }
        });
        let headings = headings.filter(|heading| !heading.summary.is_empty());
        let by_sheet =
            entries[pager.shown.clone()].chunk_by(|left, right| left.sheet == right.sheet);
        let grids = by_sheet.map(|entries| self.grid(&sheets[entries[0].sheet], entries));
        (headings.collect(), grids.collect(), pager)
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
            columns: columns.collect(),
            lines: entries
                .iter()
                .map(|entry| self.line(sheet, entry))
                .collect(),
        };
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
                    self.link(true, position / ROWS_PER_PAGE + 1)
                ),
            };
        }
        let old = row.old.map(|old| &sheet.before.rows[old]);
        let new = row.new.map(|new| &sheet.after.rows[new]);
        let address = if new.is_some() { self.to } else { self.from };
        let label = new.or(old).map(|row| row.label.clone()).unwrap_or_default();
        let subject = new.or(old).and_then(|row| row.subject.as_ref());
        Line::Row(ShownRow {
            position,
            link: subject.map(|subject| match subject {
                Subject::Rule { file, rule } => address.rule(file, rule),
                Subject::Clause(id) => address.clause(id),
                Subject::Line { file, line } => address.line(file, *line),
            }),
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

impl Grid {
    fn drop_empty_columns(&mut self) {
        let mut rows: Vec<&mut ShownRow> = (self.lines.iter_mut())
            .filter_map(|line| match line {
                Line::Row(row) => Some(row),
                Line::Fold { .. } => None,
            })
            .collect();
        let nothing = Piece::Same(String::new());
        for column in (0..self.columns.len()).rev() {
            if rows
                .iter()
                .all(|row| row.cells[column].iter().all(|piece| *piece == nothing))
            {
                self.columns.remove(column);
                rows.iter_mut()
                    .for_each(|row| drop(row.cells.remove(column)));
            }
        }
    }
}
