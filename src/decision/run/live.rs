//! Finds the rules that the known facts leave alive, and how each depends on unanswered judgements.

use std::collections::BTreeSet;

use super::Work;
use super::matching::Frame;
use super::tally::Tally;
use crate::decision::facts::names_read;
use crate::decision::{Condition, HitPolicy, OutputCell, Rule, Table};
use crate::feel::Notes;
use crate::feel::ast::{Expr, Test};
use crate::policy::CaseError;

/// A rule that the known facts do not rule out or, without a rule, what happens when none matches.
#[derive(Default)]
pub struct Live<'a> {
    pub rule: Option<&'a Rule>,
    /// Whether one of its other cells cannot be evaluated, so that matching it fails the case.
    pub faulty: bool,
    /// Cells of an unanswered column that name no unanswered column.
    pub simple: Vec<&'a Condition>,
    /// Cells that name an unanswered column.
    pub linked: Vec<&'a Condition>,
    /// The unanswered columns of the linked cells, and those that the outputs read.
    pub linked_columns: BTreeSet<usize>,
}

impl Live<'_> {
    /// The unanswered columns that it depends on.
    pub fn columns(&self) -> impl Iterator<Item = usize> {
        let simple = self.simple.iter().map(|cell| cell.column);
        simple.chain(self.linked_columns.iter().copied())
    }

    /// Whether it is looked at, after the matches in this tally.
    pub fn affects(&self, tally: &Tally, table: &Table) -> bool {
        match self.rule {
            Some(_) => !tally.is_final(table),
            None => tally.is_empty(),
        }
    }
}

pub fn rows<'a>(
    frame: &Frame<'a>,
    notes: &mut Notes,
    work: &mut Work,
) -> Result<Vec<Live<'a>>, CaseError> {
    let table = frame.table;
    let (mut live, mut known) = (Vec::new(), Vec::new());
    for rule in &table.rules {
        let mut row = Live {
            rule: Some(rule),
            ..Live::default()
        };
        known.clear();
        for cell in &rule.when {
            let computed = cell.tests.ast().list().iter().flat_map(Test::expressions);
            let named = unanswered_in(frame, computed);
            let own = Some(cell.column).filter(|&column| frame.values[column].is_none());
            if !named.is_empty() {
                row.linked.push(cell);
                row.linked_columns.extend(named.into_iter().chain(own));
            } else if own.is_some() {
                row.simple.push(cell);
            } else {
                known.push(cell);
            }
        }
        let passes = frame.passes(rule, known.iter().copied(), notes, work);
        work.spend(rule.when.len())?;
        if passes == Ok(false) {
            continue;
        }
        row.faulty = passes.is_err();
        row.linked_columns.extend(read_by(frame, &rule.then));
        let certain = row.simple.is_empty() && row.linked.is_empty();
        live.push(row);
        if certain && table.hit_policy == HitPolicy::First {
            return Ok(live);
        }
    }
    let default = table.default.iter();
    live.push(Live {
        linked_columns: default.flat_map(|it| read_by(frame, &it.then)).collect(),
        ..Live::default()
    });
    Ok(live)
}

fn read_by(frame: &Frame<'_>, then: &[OutputCell]) -> Vec<usize> {
    let formulas = then.iter().filter_map(OutputCell::formula);
    unanswered_in(frame, formulas.map(|formula| formula.ast()))
}

fn unanswered_in<'e>(frame: &Frame<'_>, expressions: impl Iterator<Item = &'e Expr>) -> Vec<usize> {
    let columns = expressions
        .flat_map(names_read)
        .filter_map(|name| frame.table.input_index(name));
    columns
        .filter(|&column| frame.values[column].is_none())
        .collect()
}
