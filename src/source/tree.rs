//! Gives each piece its parent and id, keeping a stack of the clauses that are still open.
//!
//! `sections` places divisions, sections and headings; `limbs` places numbered lists; `prose`
//! places everything that has no number.

mod limbs;
mod prose;
mod sections;

use std::collections::HashMap;

use super::label::{Form, Label};
use super::lines::{self, Kind};
use super::pieces::{NEARBY, Piece};
use super::series::Reading;
use super::{Clause, MAX_DEPTH, Role, SplitError, wording};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Open {
    Division,
    Section,
    Limb,
    /// An unnumbered heading with text under it.
    Topic,
    Paragraph,
    Definition,
    Bullet,
}

/// A clause that later pieces may still fall under.
struct Frame<'a> {
    open: Open,
    clause: usize,
    /// The piece that opened it: its heading, where the words under a heading took the number.
    piece: &'a Piece,
    /// The latest numbered list directly under it.
    list: Option<List>,
    /// What the ids of sections under it start with, where their numbers restart.
    scope: Option<String>,
}

#[derive(Clone)]
struct List {
    form: Form,
    last: Reading,
    column: usize,
    /// What the ids of its limbs start with.
    prefix: String,
}

struct Builder<'a> {
    pieces: &'a [Piece],
    /// The piece being placed. Every piece makes one clause, so this is also its clause's index.
    at: usize,
    clauses: Vec<Clause>,
    stack: Vec<Frame<'a>>,
    /// How often each id has been asked for.
    taken: HashMap<String, usize>,
    /// The last number given after each stem, such as `6(4)-note`.
    counters: HashMap<String, usize>,
    /// The list that stands at the top of the document, under no clause.
    root_list: Option<List>,
    /// A heading that is named and placed after the clause that follows it.
    marginal: Option<usize>,
    /// How many lists or runs of sections start at `1.`
    dotted_runs: usize,
    /// The id of the current table, and the clause that its rows fall under.
    table: (String, Option<usize>),
}

pub fn build(text: &str, pieces: &[Piece]) -> Result<Vec<Clause>, SplitError> {
    let starts_run =
        |piece: &&Piece| piece.has_label(|label| label.form == Form::Dot && label.number == "1");
    let mut builder = Builder {
        pieces,
        at: 0,
        clauses: Vec::with_capacity(pieces.len()),
        stack: Vec::new(),
        taken: HashMap::new(),
        counters: HashMap::new(),
        root_list: None,
        marginal: None,
        dotted_runs: pieces.iter().filter(starts_run).count(),
        table: (String::new(), None),
    };
    for (at, piece) in pieces.iter().enumerate() {
        builder.at = at;
        builder.clauses.push(unplaced(piece));
        builder.place(piece);
        if builder.clauses[at].depth > MAX_DEPTH {
            let line = lines::number_at(text, piece.start);
            return Err(SplitError::TooDeep { line });
        }
    }
    Ok(tiled(builder.clauses, text.len()))
}

fn unplaced(piece: &Piece) -> Clause {
    let printed = piece.label.as_ref().map(|label| label.printed.clone());
    Clause {
        id: String::new(),
        parent: None,
        role: piece.role,
        depth: 0,
        label: printed
            .or(piece.bullet.map(String::from))
            .unwrap_or_default(),
        words: piece.words.clone(),
        span: piece.start..piece.start,
    }
}

/// Runs each span up to the next. A clause left without an id only repeats the number of one
/// that is open, as `5` does in `5(2)`, and goes to the clause after it.
fn tiled(placed: Vec<Clause>, length: usize) -> Vec<Clause> {
    let mut clauses: Vec<Clause> = Vec::with_capacity(placed.len());
    let mut repeated = String::new();
    let mut start = Some(0);
    for mut clause in placed {
        clause.span.start = *start.get_or_insert(clause.span.start);
        if clause.id.is_empty() {
            repeated.push_str(&clause.label);
            continue;
        }
        start = None;
        clause.label.insert_str(0, &std::mem::take(&mut repeated));
        clause.span.end = length;
        if let Some(previous) = clauses.last_mut() {
            previous.span.end = clause.span.start;
        }
        clauses.push(clause);
    }
    clauses
}

/// The first words of a heading or defined term, fit for an id.
fn slug(words: &str) -> String {
    let lower = words.to_lowercase().replace(['\'', '’'], "");
    let mut slug = String::new();
    for word in lower
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
    {
        if slug.len() + word.len() > 48 {
            break;
        }
        slug.push_str(word);
        slug.push('-');
    }
    // A heading such as "2024" must not take the id of a section.
    if !slug.contains(char::is_alphabetic) {
        slug.insert_str(0, "heading-");
    }
    slug.trim_end_matches('-').to_owned()
}

impl<'a> Builder<'a> {
    fn place(&mut self, piece: &'a Piece) {
        let marginal = self.marginal.take();
        match (&piece.label, piece.kind) {
            (Some(label), _) if self.repeats_open_number(label) => {
                self.marginal = marginal;
                return;
            }
            (Some(label), _) if label.form == Form::Division => self.place_division(label),
            (Some(label), _) if self.is_section(label) => self.place_section(label),
            (Some(label), _) => self.place_limb(label),
            (None, Kind::Row { first, .. }) => self.place_row(first),
            (None, _) if piece.is_aside() => self.place_aside(),
            (None, _) if piece.role == Role::Heading => self.place_heading(),
            (None, _) if piece.is_captioned_note() => self.place_aside(),
            (None, _) => self.place_prose(),
        }
        if let Some(heading) = marginal {
            self.set_beside(heading, self.at);
        }
    }

    fn piece(&self) -> &'a Piece {
        &self.pieces[self.at]
    }

    fn ahead(&self) -> &'a [Piece] {
        let rest = &self.pieces[self.at + 1..];
        &rest[..rest.len().min(NEARBY)]
    }

    fn top(&self) -> Option<&Frame<'a>> {
        self.stack.last()
    }

    fn id_of(&self, frame: &Frame) -> &str {
        &self.clauses[frame.clause].id
    }

    /// The id that unnumbered clauses under the top of the stack are named from.
    fn stem(&self) -> String {
        self.top().map_or("text", |top| self.id_of(top)).to_owned()
    }

    /// Whether the clause on top of the stack has just broken off for what follows to complete it.
    fn is_led_in(&self) -> bool {
        let just_before = |top: &Frame| top.clause + 1 == self.at;
        self.top().is_some_and(|top| {
            just_before(top) && wording::leads_in(&self.clauses[top.clause].words)
        })
    }

    /// Closes clauses from the top of the stack for as long as they pass the test.
    fn close_while(&mut self, test: impl Fn(&Frame) -> bool) {
        while self.stack.pop_if(|top| test(top)).is_some() {}
    }

    fn is_taken(&self, id: &str) -> bool {
        self.taken.contains_key(id)
    }

    /// Reserves an id, adding `~2`, `~3`… where a document repeats itself.
    fn claim(&mut self, id: String) -> String {
        let uses = self.taken.entry(id.clone()).or_default();
        *uses += 1;
        if *uses == 1 {
            id
        } else {
            format!("{id}~{uses}")
        }
    }

    fn count(&mut self, stem: &str) -> usize {
        let counter = self.counters.entry(stem.to_owned()).or_default();
        *counter += 1;
        *counter
    }

    /// `stem/1`, `stem/2`…
    fn next_under(&mut self, stem: &str) -> String {
        format!("{stem}/{}", self.count(stem))
    }

    /// `stem-note`, `stem-note-2`…
    fn next_named(&mut self, stem: &str, name: &str) -> String {
        let id = format!("{stem}-{name}");
        match self.count(&format!("{id}-")) {
            1 => id,
            n => format!("{id}-{n}"),
        }
    }

    fn set_under(&mut self, parent: Option<usize>, id: String) {
        let id = self.claim(id);
        let above = parent.map(|parent| &self.clauses[parent]);
        let (parent, depth) =
            above.map_or((None, 0), |above| (Some(above.id.clone()), above.depth + 1));
        let clause = &mut self.clauses[self.at];
        (clause.id, clause.parent, clause.depth) = (id, parent, depth);
    }

    /// Makes a heading the sibling of the clause that it heads, and names it after that clause.
    fn set_beside(&mut self, heading: usize, headed: usize) {
        let Clause {
            id, parent, depth, ..
        } = self.clauses[headed].clone();
        let id = self.claim(format!("{id}-heading"));
        let clause = &mut self.clauses[heading];
        (clause.id, clause.parent, clause.depth) = (id, parent, depth);
    }

    /// Puts the current piece under the top of the stack, and leaves it open.
    fn open(&mut self, open: Open, id: String) {
        let parent = self.top().map(|top| top.clause);
        self.set_under(parent, id);
        self.stack.push(Frame {
            open,
            clause: self.at,
            piece: self.piece(),
            list: None,
            scope: None,
        });
    }

    /// Some drafters print the whole number each time: `5(1)`, `5(2)`.
    fn repeats_open_number(&mut self, label: &Label) -> bool {
        let child = self.ahead().first().filter(|next| next.inline);
        if !self.piece().words.is_empty()
            || child.is_none_or(|child| child.has_label(Label::is_first) && !label.is_major())
        {
            return false;
        }
        let same = |frame: &Frame| {
            matches!(frame.open, Open::Section | Open::Limb)
                && frame.piece.has_label(|open| {
                    open.number == label.number
                        && open.is_major() == label.is_major()
                        && (open.is_major() || open.form == label.form)
                })
        };
        let found = self.stack.iter().rposition(same);
        if let Some(found) = found {
            self.stack.truncate(found + 1);
        }
        found.is_some()
    }
}
