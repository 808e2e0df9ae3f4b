//! Decides a table once each of its columns has a value.

use super::admit::because;
use super::faults::{failure, from_feel};
use super::index::{Candidates, Index};
use super::tally::{self, Clash, Row, Tally};
use super::{Work, size};
use crate::decision::report::listed;
use crate::decision::{Condition, HitPolicy, Output, OutputCell, Rule, Table};
use crate::feel::{Context, Expression, Lookup, Notes, Value};
use crate::policy::CaseError;
use crate::wording::excerpt;

/// A table with the values of its columns.
#[derive(Clone)]
pub struct Frame<'a> {
    pub table: &'a Table,
    /// `None` for a judgement that has no answer.
    pub values: Vec<Option<Value>>,
    pub outside: &'a Context,
}

pub enum Verdict {
    Decided(Decided),
    /// The judgement columns that can still change the result. Never empty.
    TurnsOn(Vec<usize>),
}

pub struct Decided {
    pub result: Value,
    /// Indexes into the table's rules.
    pub rules: Vec<(usize, Fires)>,
    pub default: Option<Fires>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fires {
    Always,
    /// For some answers to a judgement that does not change the result.
    Sometimes,
}

impl Lookup for Frame<'_> {
    fn lookup(&self, name: &str) -> Option<Value> {
        match self.table.input_index(name) {
            Some(column) => self.values[column].clone(),
            None => self.outside.lookup(name),
        }
    }
}

/// The rules that match, in table order.
struct Hits<'a>(Candidates<'a>);

impl Hits<'_> {
    fn next(
        &mut self,
        frame: &Frame<'_>,
        notes: &mut Notes,
        work: &mut Work,
    ) -> Result<Option<usize>, CaseError> {
        while let Some(index) = self.0.next() {
            let rule = &frame.table.rules[index];
            if self.0.exact || frame.passes(rule, &rule.when, notes, work)? {
                return work.spend(1).map(|()| Some(index));
            }
        }
        work.spend(frame.table.rules.len() / 64).map(|()| None)
    }
}

impl<'a> Frame<'a> {
    fn hits(&self) -> Hits<'a> {
        let index = Index::of(self.table);
        let value = |column: usize| self.values[column].as_ref().unwrap_or(&Value::Null);
        let found = index.candidates(|column| Some(index.sieve(column, value(column))));
        Hits(found.expect("each column has a sieve"))
    }

    pub fn decide(&self, notes: &mut Notes, work: &mut Work) -> Result<Decided, CaseError> {
        let table = self.table;
        let mut hits = Vec::new();
        let mut matching = self.hits();
        while let Some(index) = matching.next(self, notes, work)? {
            hits.push((index, self.row(Some(&table.rules[index]), notes, work)?));
            if table.hit_policy == HitPolicy::First {
                break;
            }
        }
        let mut tally = Tally::default();
        for (_, row) in &hits {
            tally
                .add(table, row)
                .map_err(|clash| self.clash(&clash, &hits))?;
        }
        let result = match tally.is_empty() {
            true => self.fall_back(notes, work)?,
            false => tally.result(table),
        };
        let deciding = hits
            .iter()
            .filter(|(_, row)| tally::decides(table, row, &result));
        Ok(Decided {
            rules: deciding.map(|(index, _)| (*index, Fires::Always)).collect(),
            default: (tally.is_empty() && table.default.is_some()).then_some(Fires::Always),
            result,
        })
    }

    /// Whether all these cells of a rule match. A cell that cannot be evaluated fails the case,
    /// unless another rules the rule out, so the order of columns never matters.
    pub fn passes<'c>(
        &self,
        rule: &Rule,
        cells: impl IntoIterator<Item = &'c Condition>,
        notes: &mut Notes,
        work: &mut Work,
    ) -> Result<bool, CaseError> {
        let mut failed = None;
        for cell in cells {
            let value = self.values[cell.column].as_ref().unwrap_or(&Value::Null);
            match work.feel(notes, |notes| cell.tests.matches(value, self, notes))? {
                Ok(true) => {}
                Ok(false) => return Ok(false),
                Err(error) => drop(failed.get_or_insert(error)),
            }
        }
        failed.map_or(Ok(true), |error| {
            Err(from_feel(&error, &self.place(Some(rule))))
        })
    }

    /// A rule's outputs, or without one the default's.
    pub fn row(
        &self,
        rule: Option<&Rule>,
        notes: &mut Notes,
        work: &mut Work,
    ) -> Result<Row, CaseError> {
        let (then, columns) = match (rule, &self.table.default) {
            (Some(rule), _) => (rule.then.as_slice(), &self.table.outputs),
            (None, default) => (
                default.as_ref().map_or(&[][..], |default| &default.then),
                &self.table.result_columns(),
            ),
        };
        let value = |(cell, column): (&OutputCell, &Output)| {
            let value = match cell {
                OutputCell::Literal(value) => value.clone(),
                OutputCell::Formula(formula) => self.compute(formula, column, rule, notes, work)?,
            };
            work.spend(size(&value)).map(|()| value)
        };
        then.iter().zip(columns).map(value).collect()
    }

    fn compute(
        &self,
        formula: &Expression,
        column: &Output,
        rule: Option<&Rule>,
        notes: &mut Notes,
        work: &mut Work,
    ) -> Result<Value, CaseError> {
        let value = work.feel(notes, |notes| formula.evaluate(self, notes))?;
        let value = value.map_err(|error| from_feel(&error, &self.place(rule)))?;
        column.domain.admit(&value).map_err(|problem| {
            let (name, place) = (&column.name, self.place(rule));
            let message = format!(
                "The output “{name}” of {place} {problem}.{}",
                because(notes)
            );
            match value {
                // Null comes of the facts, as when one is a divisor of zero.
                Value::Null => CaseError {
                    facts: formula.paths().iter().map(|path| path.join(".")).collect(),
                    ..failure("invalid_input", message)
                },
                _ => failure("evaluation_failed", message),
            }
        })
    }

    /// The result when no rule matches.
    pub fn fall_back(&self, notes: &mut Notes, work: &mut Work) -> Result<Value, CaseError> {
        if self.table.default.is_some() {
            return Ok(Tally::of_row(self.table, self.row(None, notes, work)?));
        }
        Tally::of_nothing(self.table).ok_or_else(|| {
            let title = excerpt(self.table.title());
            let message = format!(
                "No rule of “{title}” matches{}, and it has no default.",
                self.case()
            );
            failure("no_match", message)
        })
    }

    fn clash(&self, clash: &Clash, hits: &[(usize, Row)]) -> CaseError {
        let table = self.table;
        let labels = listed(hits.iter().map(|(index, _)| table.rules[*index].label()));
        let rules = format!(
            "Rules {labels} of “{}” match{}",
            excerpt(table.title()),
            self.case()
        );
        let (code, why) = match (clash, table.hit_policy) {
            (Clash::Inexact, _) => ("evaluation_failed", "their sum has too many digits to hold"),
            (_, HitPolicy::Any) => (
                "multiple_matches",
                "under ANY they must give the same outputs",
            ),
            _ => ("multiple_matches", "under UNIQUE only one may"),
        };
        failure(code, format!("{rules}, but {why}."))
    }

    /// The caller's side of the case, as in " when kg is 0".
    fn case(&self) -> String {
        let columns = self.table.inputs.iter().zip(&self.values);
        let supplied = columns.filter(|(input, _)| input.question.is_none());
        let stated = supplied
            .filter_map(|(input, value)| Some(format!("{} is {}", input.name, value.as_ref()?)));
        match listed(stated) {
            stated if stated.is_empty() => stated,
            stated => format!(" when {stated}"),
        }
    }

    fn place(&self, rule: Option<&Rule>) -> String {
        let row = rule.map_or("the default".to_owned(), |rule| {
            format!("rule {}", rule.label())
        });
        format!("{row} of “{}”", excerpt(self.table.title()))
    }
}
