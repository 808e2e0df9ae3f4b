//! Draws a source as a document: numbers in a gutter, depth as indentation, and tables as tables.

use std::collections::BTreeMap;
use std::ops::Range;

use askama::Template;

use super::markup::{Markup, Window, element_id};
use crate::service::Result;
use crate::source::{Clause, Role, Source};

pub const CLAUSES_PER_PAGE: usize = 500;

/// Deeper limbs are drawn at this depth, to leave room for their words.
const MAX_INDENT: usize = 5;

pub fn clause_element(id: &str) -> String {
    element_id("clause", &[id])
}

/// The page of the source that holds the clause at a position.
pub fn clause_page(position: usize) -> usize {
    Window::page_of(position, CLAUSES_PER_PAGE)
}

/// What a page adds to a clause.
#[derive(Default)]
pub struct Margin {
    pub class: &'static str,
    /// The bytes of its words to mark. They may overlap.
    pub quoted: Vec<Range<usize>>,
    pub notes: Markup,
}

/// A stretch of a clause's words that no quotation starts or ends within.
#[derive(Debug, PartialEq)]
pub struct Stretch {
    pub text: String,
    /// Where it starts in the clause's words.
    pub at: usize,
    pub quoted: bool,
}

pub fn stretches(words: &str, quoted: &[Range<usize>]) -> Vec<Stretch> {
    let mut edges = BTreeMap::from([(words.len(), 0)]);
    for range in quoted {
        *edges.entry(range.start.min(words.len())).or_insert(0) += 1;
        *edges.entry(range.end.min(words.len())).or_insert(0) -= 1;
    }
    let (mut stretches, mut at, mut open) = (Vec::new(), 0, 0);
    for (edge, change) in edges {
        if edge > at && words.is_char_boundary(edge) {
            stretches.push(Stretch {
                text: words[at..edge].to_owned(),
                at,
                quoted: open > 0,
            });
            at = edge;
        }
        open += change;
    }
    stretches
}

struct Shown<'a> {
    clause: &'a Clause,
    element: String,
    indent: usize,
    /// It is shown with its markup and line breaks, and so without marked words.
    as_written: bool,
    /// A table's row has one for each cell, and any other clause has one.
    cells: Vec<Vec<Stretch>>,
    margin: Margin,
}

impl Shown<'_> {
    fn is_in_table(&self) -> bool {
        !self.as_written && matches!(self.clause.role, Role::TableHeader | Role::TableRow)
    }

    fn is_header(&self) -> bool {
        self.clause.role == Role::TableHeader
    }

    fn is_heading(&self) -> bool {
        self.clause.role == Role::Heading
    }

    /// Whether `next` is a further row of the same table.
    fn runs_on_to(&self, next: &Self) -> bool {
        let same_table = self.is_header() || self.clause.parent == next.clause.parent;
        self.is_in_table() && next.is_in_table() && !next.is_header() && same_table
    }
}

#[derive(Template)]
#[template(path = "clauses.html")]
struct Document<'a> {
    /// Each is a table's rows, or one other clause.
    passages: Vec<&'a [Shown<'a>]>,
}

impl Document<'_> {
    fn width(rows: &[Shown<'_>]) -> usize {
        rows.iter().map(|row| row.cells.len()).max().unwrap_or(1)
    }
}

/// Draws the clauses at some positions, asking `margin` what to add to each.
pub fn draw(
    source: &Source,
    positions: Range<usize>,
    as_written: bool,
    margin: impl Fn(usize, &Clause) -> Result<Margin>,
) -> Result<Markup> {
    let mut shown = Vec::new();
    for position in positions {
        let clause = &source.clauses()[position];
        let margin = margin(position, clause)?;
        let verbatim = source.verbatim(clause).trim_end();
        // The lines of a code fence are part of what it says.
        let as_written = as_written
            || ["```", "~~~"]
                .iter()
                .any(|fence| verbatim.trim_start().starts_with(fence));
        let cells = if as_written {
            vec![stretches(verbatim, &[])]
        } else {
            cells(source, clause, &margin.quoted)
        };
        shown.push(Shown {
            clause,
            element: clause_element(&clause.id),
            indent: indent(source, clause),
            as_written,
            cells,
            margin,
        });
    }
    Markup::of(&Document {
        passages: shown.chunk_by(Shown::runs_on_to).collect(),
    })
}

/// Headings add no depth, and closing words return to the depth of the words that they close.
fn indent(source: &Source, clause: &Clause) -> usize {
    let parent = |clause: &Clause| source.clause(clause.parent.as_deref()?);
    let above = std::iter::successors(parent(clause), |clause| parent(clause));
    let depth = above
        .filter(|above| !matches!(above.role, Role::Heading | Role::Closing))
        .count();
    let closes = usize::from(clause.role == Role::Closing);
    depth.saturating_sub(closes).min(MAX_INDENT)
}

fn cells(source: &Source, clause: &Clause, quoted: &[Range<usize>]) -> Vec<Vec<Stretch>> {
    let cells = source.cells(clause);
    if cells.is_empty() {
        return vec![stretches(&clause.words, quoted)];
    }
    let mut passed = 0;
    let mark_cell = |cell: &String| {
        let Some(found) = clause.words[passed..].find(cell.as_str()) else {
            return stretches(cell, &[]);
        };
        let start = passed + found;
        passed = start + cell.len();
        let within = |range: &Range<usize>| {
            range.start.saturating_sub(start)..range.end.saturating_sub(start)
        };
        let mut marked = stretches(cell, &Vec::from_iter(quoted.iter().map(within)));
        marked.iter_mut().for_each(|stretch| stretch.at += start);
        marked
    };
    cells.iter().map(mark_cell).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_quotations_keep_every_word_once() {
        let found = stretches("one two three four", &[4..13, 8..18, 4..13]);
        let found: Vec<_> = found
            .iter()
            .map(|it| (it.text.as_str(), it.at, it.quoted))
            .collect();
        let expected = [
            ("one ", 0, false),
            ("two ", 4, true),
            ("three", 8, true),
            (" four", 13, true),
        ];
        assert_eq!(found, expected);
    }
}
