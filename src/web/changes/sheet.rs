//! Compares two grids of words, row by row and cell by cell.
//!
//! Every part of a revision (rules, columns, tests, clauses) is laid out as a [`Sheet`], so one
//! comparison and one template serve them all.

use std::time::Duration;

use indexmap::IndexMap;
use similar::{ChangeTag, TextDiff};

use crate::diff::pair_rules;
use crate::policy::RulePlace;
use crate::web::values::name_in_words;
use crate::wording::{count, list};

/// A cell with no more words than this reads best as the whole old value beside the whole new one.
const SHORT_WORDS: usize = 5;
/// Past this a cell's changed words are still right, but no longer the fewest.
const SEARCH_TIME: Duration = Duration::from_millis(20);

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Cell {
    pub words: String,
    /// The text behind the words, where two texts could come out as the same words.
    pub written: String,
}

impl<T: Into<String>> From<T> for Cell {
    fn from(words: T) -> Self {
        Self {
            words: words.into(),
            written: String::new(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Column {
    /// Such as "When"; it may be empty.
    pub group: &'static str,
    pub name: String,
    /// What a row says in a revision that lacks this column.
    pub absent: &'static str,
}

impl Column {
    pub fn heading(&self) -> String {
        name_in_words(&self.name)
    }
}

impl From<&str> for Column {
    fn from(name: &str) -> Self {
        Self {
            group: "",
            name: name.to_owned(),
            absent: "",
        }
    }
}

/// What a row stands for, which gives it a link and its threads.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Subject {
    Rule { file: String, rule: String },
    Clause(String),
    Line { file: String, line: usize },
}

#[derive(Debug, Clone)]
pub struct Row {
    pub label: String,
    /// How it is known in the other revision.
    pub identity: RulePlace,
    pub subject: Option<Subject>,
    /// One for each column.
    pub cells: Vec<Cell>,
}

impl Row {
    /// A row that is known by its name alone.
    pub fn named<C: Into<Cell>>(name: &str, cells: impl IntoIterator<Item = C>) -> Self {
        Self {
            label: name.to_owned(),
            identity: RulePlace {
                file: String::new(),
                rule: name.to_owned(),
                named: true,
                line: 0,
                text: name.to_owned(),
            },
            subject: None,
            cells: cells.into_iter().map(Into::into).collect(),
        }
    }

    pub fn about(self, subject: Subject) -> Self {
        let subject = Some(subject);
        Self { subject, ..self }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Sheet {
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
}

impl Sheet {
    pub fn new(columns: &[&str], rows: impl IntoIterator<Item = Row>) -> Self {
        Self {
            columns: columns.iter().copied().map(Column::from).collect(),
            rows: rows.into_iter().collect(),
        }
    }

    /// Names with one value each. Those without a value are left out.
    pub fn of_details(details: impl IntoIterator<Item = (&'static str, Option<String>)>) -> Self {
        let given = details.into_iter().filter_map(|(name, value)| {
            Some(Row::named(name, [value.filter(|value| !value.is_empty())?]))
        });
        Self::new(&["Value"], given)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Mark {
    Added,
    Removed,
    Changed,
    Moved,
}

/// A row in either revision or both, by its index in each.
#[derive(Debug, Clone, PartialEq)]
pub struct RowChange {
    pub old: Option<usize>,
    pub new: Option<usize>,
    /// Empty when it is unchanged.
    pub marks: Vec<Mark>,
}

/// One sheet against its counterpart.
#[derive(Debug)]
pub struct SheetChange {
    pub title: String,
    /// What a row is: "rule".
    pub noun: &'static str,
    /// How to read it, where that is not plain.
    pub hint: &'static str,
    pub before: Sheet,
    pub after: Sheet,
    /// The columns of both, each with its index before and after.
    pub columns: IndexMap<Column, (Option<usize>, Option<usize>)>,
    /// In the later order, with removed rows where they stood.
    pub rows: Vec<RowChange>,
}

impl SheetChange {
    pub fn new(title: impl Into<String>, noun: &'static str, before: Sheet, after: Sheet) -> Self {
        let mut change = Self {
            title: title.into(),
            noun,
            hint: "",
            columns: join_columns(&before.columns, &after.columns),
            before,
            after,
            rows: Vec::new(),
        };
        change.rows = change.align();
        change
    }

    fn align(&self) -> Vec<RowChange> {
        let identities = |sheet: &Sheet| -> Vec<RulePlace> {
            sheet.rows.iter().map(|row| row.identity.clone()).collect()
        };
        let later = pair_rules(&identities(&self.before), &identities(&self.after));
        let mut earlier = vec![None; self.after.rows.len()];
        for (old, new) in later.iter().enumerate() {
            if let Some(new) = new {
                earlier[*new] = Some(old);
            }
        }
        let steady = in_order(&later);
        let removed_from = |start: usize| {
            let until_steady = (start..later.len()).take_while(|old| !steady[*old]);
            let removed = until_steady.filter(|old| later[*old].is_none());
            removed.map(|old| self.row_change(Some(old), None, false))
        };
        let mut rows: Vec<RowChange> = removed_from(0).collect();
        for (new, old) in earlier.into_iter().enumerate() {
            rows.push(self.row_change(old, Some(new), old.is_some_and(|old| !steady[old])));
            if let Some(old) = old.filter(|old| steady[*old]) {
                rows.extend(removed_from(old + 1));
            }
        }
        rows
    }

    fn row_change(&self, old: Option<usize>, new: Option<usize>, moved: bool) -> RowChange {
        let marks = Vec::new();
        let mut row = RowChange { old, new, marks };
        let mark = match (old, new) {
            (None, _) => Some(Mark::Added),
            (_, None) => Some(Mark::Removed),
            _ => (self.cells(&row).any(|(old, new)| old != new)).then_some(Mark::Changed),
        };
        row.marks
            .extend(mark.into_iter().chain(moved.then_some(Mark::Moved)));
        row
    }

    /// A row's old and new cell in each column. Both are empty on a side that lacks the row.
    pub fn cells(&self, row: &RowChange) -> impl Iterator<Item = (Cell, Cell)> + use<'_> {
        let old_row = row.old.map(|index| &self.before.rows[index]);
        let new_row = row.new.map(|index| &self.after.rows[index]);
        self.columns.iter().map(move |(column, (old, new))| {
            let cell = |row: Option<&Row>, index: &Option<usize>| match (row, index) {
                (Some(row), Some(index)) => row.cells[*index].clone(),
                (Some(_), None) => column.absent.into(),
                (None, _) => Cell::default(),
            };
            (cell(old_row, old), cell(new_row, new))
        })
    }

    /// "2 rules added and 1 changed"; empty when nothing is.
    pub fn summary(&self) -> String {
        let mut parts = Vec::new();
        for mark in [Mark::Added, Mark::Removed, Mark::Changed, Mark::Moved] {
            match self
                .rows
                .iter()
                .filter(|row| row.marks.contains(&mark))
                .count()
            {
                0 => {}
                number if parts.is_empty() => {
                    parts.push(format!("{} {mark}", count(number, self.noun)))
                }
                number => parts.push(format!("{number} {mark}")),
            }
        }
        list(parts)
    }
}

/// A column that is gone stays with the others of its group.
fn join_columns(
    before: &[Column],
    after: &[Column],
) -> IndexMap<Column, (Option<usize>, Option<usize>)> {
    let mut columns: IndexMap<_, _> = (after.iter().enumerate())
        .map(|(new, column)| (column.clone(), (None, Some(new))))
        .collect();
    let mut next = 0;
    for (old, column) in before.iter().enumerate() {
        if !columns.contains_key(column) {
            columns.shift_insert(next, column.clone(), (None, None));
        }
        if let Some((place, _, indexes)) = columns.get_full_mut(column) {
            indexes.0 = Some(old);
            next = next.max(place + 1);
        }
    }
    columns
}

/// Marks the most rows that kept their order (a longest increasing subsequence), so that the
/// fewest are called moved.
fn in_order(later: &[Option<usize>]) -> Vec<bool> {
    let mut ends: Vec<usize> = Vec::new();
    let mut previous = vec![None; later.len()];
    for (old, new) in later.iter().enumerate().filter(|(_, new)| new.is_some()) {
        let length = ends.partition_point(|end| later[*end] < *new);
        previous[old] = length.checked_sub(1).map(|shorter| ends[shorter]);
        match ends.get_mut(length) {
            Some(end) => *end = old,
            None => ends.push(old),
        }
    }
    let mut steady = vec![false; later.len()];
    for old in std::iter::successors(ends.last().copied(), |old| previous[*old]) {
        steady[old] = true;
    }
    steady
}

/// A stretch of a cell's words.
#[derive(Debug, PartialEq)]
pub enum Piece {
    Same(String),
    Old(String),
    New(String),
}

pub fn pieces(old: Cell, new: Cell) -> Vec<Piece> {
    let (old, new) = match (old.words == new.words, old.written == new.written) {
        (true, true) => return vec![Piece::Same(new.words)],
        (true, false) => (old.written, new.written),
        (false, _) => (old.words, new.words),
    };
    let is_short = |text: &str| text.split_whitespace().nth(SHORT_WORDS).is_none();
    if is_short(&old) || is_short(&new) {
        return replacement(old, new).collect();
    }
    let words = TextDiff::configure()
        .timeout(SEARCH_TIME)
        .diff_words(&old, &new);
    let (mut pieces, mut gone, mut come) = (Vec::new(), String::new(), String::new());
    for change in words.iter_all_changes() {
        let word = change.value();
        match change.tag() {
            ChangeTag::Delete => gone += word,
            ChangeTag::Insert => come += word,
            // A shared space would chop one rewritten phrase into alternating words.
            ChangeTag::Equal if word == " " && !gone.is_empty() && !come.is_empty() => {
                gone += word;
                come += word;
            }
            ChangeTag::Equal => {
                pieces.extend(replacement(
                    std::mem::take(&mut gone),
                    std::mem::take(&mut come),
                ));
                match pieces.last_mut() {
                    Some(Piece::Same(same)) => *same += word,
                    _ => pieces.push(Piece::Same(word.to_owned())),
                }
            }
        }
    }
    pieces.extend(replacement(gone, come));
    pieces
}

fn replacement(old: String, new: String) -> impl Iterator<Item = Piece> {
    let old = (!old.is_empty()).then_some(Piece::Old(old));
    old.into_iter()
        .chain((!new.is_empty()).then_some(Piece::New(new)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each word is a row: its first letter names it, and the rest is its one cell.
    fn compared(before: &str, after: &str) -> String {
        let sheet = |rows: &str| {
            let rows = rows
                .split_whitespace()
                .map(|row| Row::named(&row[..1], [&row[1..]]));
            Sheet::new(&["Value"], rows)
        };
        let change = SheetChange::new("", "row", sheet(before), sheet(after));
        let rows = change.rows.iter().map(|row| {
            let label = match row.new {
                Some(new) => &change.after.rows[new].label,
                None => &change.before.rows[row.old.unwrap()].label,
            };
            row.marks
                .iter()
                .fold(label.clone(), |text, mark| format!("{text}:{mark}"))
        });
        rows.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn an_insertion_moves_nothing_and_a_move_marks_one_row() {
        assert_eq!(compared("a b c", "x a b c"), "x:added a b c");
        assert_eq!(compared("a b c d", "b c d a1"), "b c d a:changed:moved");
        assert_eq!(compared("a b c d", "d a b c"), "d:moved a b c");
    }

    #[test]
    fn removed_rows_stand_where_they_were() {
        assert_eq!(
            compared("a b c d", "b x"),
            "a:removed b c:removed d:removed x:added"
        );
        assert_eq!(compared("a b c d e", "c d e a"), "b:removed c d e a:moved");
        assert_eq!(compared("a", ""), "a:removed");
    }

    #[test]
    fn a_change_that_the_words_hide_is_shown_as_written() {
        let cell = |written: &str| Cell {
            words: "anything but 5".into(),
            written: written.into(),
        };
        assert_eq!(
            pieces(cell("!= 5"), cell("not(5)")),
            [Piece::Old("!= 5".into()), Piece::New("not(5)".into())]
        );
    }

    #[test]
    fn prose_is_compared_by_phrase() {
        let clause = |limit: &str| {
            Cell::from(format!(
                "A member who returns an item {limit} late pays the fee."
            ))
        };
        assert_eq!(
            pieces(clause("seven days"), clause("two weeks")),
            [
                Piece::Same("A member who returns an item ".into()),
                Piece::Old("seven days ".into()),
                Piece::New("two weeks ".into()),
                Piece::Same("late pays the fee.".into()),
            ]
        );
    }
}
