//! Lays conditions out as a table's columns and rows.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use indexmap::{IndexMap, IndexSet};

use super::condition::{Condition, Fact};
use super::span::Span;
use super::threshold::{self, Threshold};
use super::{Unread, name, quoting};
use crate::decision::ValueType;
use crate::drafter::{Cite, Input, Rule, Then};
use crate::language::logic::Passage;
use crate::language::quantity::Unit;
use crate::source::Source;

/// More than this and nobody could check the table against its provision.
const MOST_ROWS: usize = 128;
const MOST_FACTS: usize = 120;

const TOO_LARGE: Unread =
    "Its conditions combine in too many ways for a table that a person could check.";
const MIXED_UNITS: Unread = "Its limits are in units that do not convert exactly.";

#[derive(Debug, Clone, PartialEq)]
enum Cell {
    Is(bool),
    Within(Span),
}

/// One way for a condition to hold.
#[derive(Debug, Clone, Default)]
pub struct Row {
    cells: BTreeMap<usize, Cell>,
    /// The clauses that its tests stand in, and their lead-ins.
    clauses: IndexSet<String>,
}

struct Column {
    input: Input,
    /// For a number: its unit, and what its words are about.
    measure: Option<(Unit, BTreeSet<String>)>,
}

pub struct Sheet<'s> {
    source: &'s Source,
    columns: Vec<Column>,
    placed: HashMap<Key, usize>,
}

impl<'s> Sheet<'s> {
    pub fn new(source: &'s Source) -> Self {
        Self {
            source,
            columns: Vec::new(),
            placed: HashMap::new(),
        }
    }

    /// Gives each fact a column. Limits on one quantity share theirs, as do the same words.
    pub fn place(&mut self, facts: &[&Fact]) -> Result<(), Unread> {
        if facts.len() + self.placed.len() > MOST_FACTS {
            return Err(TOO_LARGE);
        }
        for fact in facts {
            if !self.placed.contains_key(&key(fact)) {
                let shared = self.columns.iter().position(|it| self.suits(it, fact));
                self.put(fact, shared);
            }
        }
        Ok(())
    }

    /// Gives one column to limits that the caller knows to be on one quantity.
    pub fn share(&mut self, facts: &[&Fact]) {
        let mut column = None;
        for fact in facts {
            column = Some(self.put(fact, column));
        }
    }

    fn put(&mut self, fact: &Fact, shared: Option<usize>) -> usize {
        let at = shared.unwrap_or(self.columns.len());
        if shared.is_none() {
            self.columns.push(self.column(fact));
        }
        let column = &mut self.columns[at];
        if let (Some((unit, _)), Some(threshold)) = (&mut column.measure, &fact.threshold) {
            let finer = threshold::finer(unit, threshold.unit()).clone();
            let stem = column.input.name.strip_suffix(&name::unit(unit));
            if let Some(stem) = stem.filter(|_| *unit != finer && *unit != Unit::Bare) {
                column.input.name = format!("{stem}{}", name::unit(&finer));
            }
            *unit = finer;
        }
        self.placed.insert(key(fact), at);
        at
    }

    fn suits(&self, column: &Column, fact: &Fact) -> bool {
        match (&column.measure, &fact.threshold) {
            (Some((unit, subject)), Some(threshold)) => {
                let unit = threshold::finer(unit, threshold.unit());
                *subject == self::subject(self.source, fact) && threshold.span(unit).is_some()
            }
            // The same words under another lead-in can be about something else.
            (None, None) => {
                let quote = column
                    .input
                    .cites
                    .first()
                    .and_then(|it| it.quote.as_deref());
                fact.lead_ins.is_empty() && quote == Some(fact.words.text(self.source))
            }
            _ => false,
        }
    }

    fn column(&self, fact: &Fact) -> Column {
        let lead_in = fact.lead_ins.first().and_then(|it| self.source.clause(it));
        let lead_in = lead_in.map_or("", |it| it.words.as_str());
        let (name, ty) = match &fact.threshold {
            None => {
                let name = name::fact(fact.words.text(self.source), lead_in);
                (name, ValueType::Boolean)
            }
            Some(threshold) => {
                let (before, after) = around(self.source, fact, threshold);
                let is_bare = name::subject(before).is_empty() && name::subject(after).is_empty();
                let stem = lead_in.rsplit([',', '.']).next().unwrap_or_default();
                let before = if is_bare { stem } else { before };
                let name = name::measure(before, after, threshold.unit());
                (name, ValueType::Number)
            }
        };
        let measure = |it: &Threshold| (it.unit().clone(), subject(self.source, fact));
        Column {
            input: Input {
                name,
                ty,
                values: Vec::new(),
                judgement: fact.is_judgement,
                cites: vec![quoting(self.source, &fact.words)],
            },
            measure: fact.threshold.as_ref().map(measure),
        }
    }

    /// The ways for a condition to hold, or to fail. Its facts must have been placed.
    pub fn rows(&self, condition: &Condition, holds: bool) -> Result<Vec<Row>, Unread> {
        let rows = match condition {
            Condition::Fact(fact) => self.fact_rows(fact, holds)?,
            Condition::Not(inner) => self.rows(inner, !holds)?,
            Condition::All(parts) | Condition::Any(parts) => {
                let needs_each = matches!(condition, Condition::All(_)) == holds;
                let mut rows = Vec::from_iter(needs_each.then(Row::default));
                for part in parts {
                    let own = self.rows(part, holds)?;
                    rows = match needs_each {
                        true => product(&rows, &own)?,
                        false => [rows, own].concat(),
                    };
                }
                rows
            }
        };
        (rows.len() <= MOST_ROWS).then_some(rows).ok_or(TOO_LARGE)
    }

    fn fact_rows(&self, fact: &Fact, holds: bool) -> Result<Vec<Row>, Unread> {
        let at = self.placed[&key(fact)];
        let cells = match (&fact.threshold, &self.columns[at].measure) {
            (Some(threshold), Some((unit, _))) => {
                let span = threshold.span(unit).ok_or(MIXED_UNITS)?;
                let is_inside = holds != threshold.is_denied;
                let spans = if is_inside {
                    vec![span]
                } else {
                    span.outside()
                };
                spans.into_iter().map(Cell::Within).collect()
            }
            _ => vec![Cell::Is(holds)],
        };
        let clauses = fact.lead_ins.iter().rev().chain([&fact.words.clause]);
        let row = |cell| Row {
            cells: [(at, cell)].into(),
            clauses: clauses.clone().cloned().collect(),
        };
        Ok(cells.into_iter().map(row).collect())
    }

    /// Ends the sheet, with a rule for each row and its results.
    pub fn finish(
        mut self,
        rows: impl IntoIterator<Item = (Row, IndexMap<String, Then>)>,
    ) -> (Vec<Input>, Vec<Rule>) {
        self.tell_apart();
        let inputs: Vec<Input> = self.columns.into_iter().map(|it| it.input).collect();
        let rule = |(row, then): (Row, IndexMap<String, Then>)| {
            let cell = |(at, cell): (usize, Cell)| {
                let text = match cell {
                    Cell::Is(holds) => holds.to_string(),
                    Cell::Within(span) => span.to_string(),
                };
                (inputs[at].name.clone(), text)
            };
            let cites: Vec<Cite> = row.clauses.iter().map(|it| Cite::naming(it)).collect();
            Rule {
                when: row.cells.into_iter().map(cell).collect(),
                then,
                annotation: None,
                cites,
            }
        };
        let rules = rows.into_iter().map(rule).collect();
        (inputs, rules)
    }

    /// Columns whose words open alike are named for where they part.
    fn tell_apart(&mut self) {
        let mut alike: IndexMap<String, Vec<&mut Input>> = IndexMap::new();
        for input in self.columns.iter_mut().map(|it| &mut it.input) {
            alike.entry(input.name.clone()).or_default().push(input);
        }
        for (shared, inputs) in alike.into_iter().filter(|(_, it)| it.len() > 1) {
            let words =
                |it: &Input| name::telling(it.cites[0].quote.as_deref().unwrap_or_default());
            let all: Vec<Vec<String>> = inputs.iter().map(|it| words(it)).collect();
            let mut taken = BTreeSet::new();
            for (at, input) in inputs.into_iter().enumerate() {
                let is_own = |word: &&String| all.iter().any(|other| !other.contains(word));
                let own = Vec::from_iter(all[at].iter().filter(is_own).take(3).cloned());
                input.name = match own.is_empty() {
                    true => shared.clone(),
                    false => format!("{shared}_{}", own.join("_")),
                };
                if !taken.insert(input.name.clone()) {
                    input.name = format!("{}_{}", input.name, at + 1);
                }
            }
        }
    }
}

impl Row {
    /// Both at once, if that can be.
    pub fn and(&self, other: &Self) -> Option<Self> {
        let mut row = self.clone();
        for (at, cell) in &other.cells {
            let joint = match (row.cells.get(at), cell) {
                (Some(Cell::Within(a)), Cell::Within(b)) => Cell::Within(a.meet(*b)?),
                (Some(known), _) if known != cell => return None,
                _ => cell.clone(),
            };
            row.cells.insert(*at, joint);
        }
        row.clauses.extend(other.clauses.iter().cloned());
        Some(row)
    }

    /// Whether the two share only a value at the edge of a range, which the text gives to both.
    pub fn only_touches(&self, other: &Self) -> bool {
        self.cells
            .iter()
            .any(|(at, cell)| match (cell, other.cells.get(at)) {
                (Cell::Within(a), Some(Cell::Within(b))) => a.only_touches(*b),
                _ => false,
            })
    }

    /// Gives way to another step of the same ladder, if the two differ in nothing else.
    pub fn stop_at(&mut self, step: &Self) {
        if self.cells.len() != step.cells.len() {
            return;
        }
        let mut differing = self
            .cells
            .iter_mut()
            .filter(|(at, cell)| step.cells.get(at) != Some(cell));
        if let (Some((at, Cell::Within(span))), None) = (differing.next(), differing.next())
            && let Some(Cell::Within(other)) = step.cells.get(at)
        {
            *span = span.stopping_at(*other);
        }
    }

    pub fn citing(mut self, clause: &str) -> Self {
        self.clauses.insert(clause.to_owned());
        self
    }

    pub fn tests_nothing(&self) -> bool {
        self.cells.is_empty()
    }
}

/// Each way of having one row from each side.
pub fn product(left: &[Row], right: &[Row]) -> Result<Vec<Row>, Unread> {
    if left.len() * right.len() > 4 * MOST_ROWS {
        return Err(TOO_LARGE);
    }
    let pairs = left.iter().flat_map(|a| right.iter().map(move |b| (a, b)));
    Ok(pairs.filter_map(|(a, b)| a.and(b)).collect())
}

/// What a fact's words are about, apart from its limit.
pub fn subject(source: &Source, fact: &Fact) -> BTreeSet<String> {
    let (before, after) = match &fact.threshold {
        Some(threshold) => around(source, fact, threshold),
        None => (fact.words.text(source), ""),
    };
    &name::subject(before) | &name::subject(after)
}

fn around<'s>(source: &'s Source, fact: &Fact, threshold: &Threshold) -> (&'s str, &'s str) {
    let (words, phrase) = (&fact.words, &threshold.phrase);
    let text = |range| {
        let clause = words.clause.clone();
        Passage { clause, range }.text(source)
    };
    (
        text(words.range.start..phrase.start),
        text(phrase.end..words.range.end),
    )
}

/// A limit and its qualifier can have the same words.
type Key = (String, Range<usize>, bool);

fn key(fact: &Fact) -> Key {
    let words = &fact.words;
    (
        words.clause.clone(),
        words.range.clone(),
        fact.threshold.is_some(),
    )
}
