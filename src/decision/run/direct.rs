//! The outputs of a lone table of constants, without a trace.
//!
//! It gives up on whatever is out of the ordinary, so that each refusal is worded in one place:
//! the full run.

use std::collections::HashMap;

use serde_json::{Map, Value as Json};

use super::Work;
use super::index::{Index, Sieve};
use super::matching::Frame;
use super::tally::literals;
use crate::decision::limits::MAX_RUN_STEPS;
use crate::decision::{Decision, HitPolicy, Input, Table, ValueType};
use crate::feel::ast::Test;
use crate::feel::{Context, Notes, Type, Value, parse_number};
use crate::policy::Case;

/// Up to this many keys, comparing them is quicker than hashing one.
const FEW_KEYS: usize = 8;

#[derive(Debug)]
pub struct Direct {
    columns: Vec<Column>,
    /// A result's keys, with nothing under them.
    blank: Map<String, Json>,
    /// The outputs of one rule after another.
    outputs: Vec<Json>,
}

#[derive(Debug)]
struct Column {
    /// The key of a run's inputs that it reads.
    key: String,
    /// For each text that it lists.
    sieves: HashMap<Box<str>, Sieve>,
    takes_any_number: bool,
}

fn key_of(input: &Input) -> Option<String> {
    let [key] = input.expression.ast().path()?.try_into().ok()?;
    let is_read_as_sent =
        *input.expression.ty() != Type::Date || input.domain.ty == ValueType::Date;
    (is_read_as_sent && input.question.is_none()).then_some(key)
}

fn find<'a>(inputs: &'a Map<String, Json>, key: &str) -> Option<&'a Json> {
    match inputs.len() {
        ..=FEW_KEYS => inputs.iter().find(|(it, _)| *it == key).map(|it| it.1),
        _ => inputs.get(key),
    }
}

fn admit(input: &Input, sent: &Json) -> Option<Value> {
    input.domain.admit(&Value::from_json(sent).ok()?).ok()
}

impl Column {
    fn new(table: &Table, at: usize) -> Option<Self> {
        let input = &table.inputs[at];
        let sieve = |listed: &Value| {
            let sent = listed.to_json();
            let sieve = Index::of(table).sieve(at, &admit(input, &sent)?);
            Some((sent.as_str()?.into(), sieve))
        };
        Some(Self {
            key: key_of(input)?,
            sieves: input.domain.values.iter().filter_map(sieve).collect(),
            takes_any_number: input.domain.ty == ValueType::Number
                && input.domain.values.is_empty(),
        })
    }
}

impl Direct {
    pub fn new(decision: &Decision) -> Option<Self> {
        let (None, [table]) = (&decision.workflow, decision.tables.as_slice()) else {
            return None;
        };
        let cells = table.rules.iter().flat_map(|rule| &rule.when);
        let mut tests = cells.flat_map(|cell| cell.tests.ast().list());
        let has_plain_default = table.default.iter().all(|it| literals(&it.then).is_some());
        if !has_plain_default || !tests.all(Test::is_constant) {
            return None;
        }
        let mut outputs = Vec::with_capacity(table.rules.len() * table.outputs.len());
        for rule in &table.rules {
            outputs.extend(literals(&rule.then)?.iter().map(Value::to_json));
        }
        let columns = (0..table.inputs.len()).map(|at| Column::new(table, at));
        Some(Self {
            columns: columns.collect::<Option<_>>()?,
            blank: Map::from_iter(table.outputs.iter().map(|it| (it.name.clone(), Json::Null))),
            outputs,
        })
    }

    pub fn outputs(&self, table: &Table, case: &Case<'_>) -> Option<Json> {
        if case.function.is_some() || !case.answers.is_empty() {
            return None;
        }
        let (inputs, index) = (case.inputs.as_object()?, Index::of(table));
        let mut hits = index.candidates(|at| {
            let column = &self.columns[at];
            Some(match find(inputs, &column.key)? {
                Json::Number(digits) if column.takes_any_number => {
                    index.sieve(at, &Value::Number(parse_number(digits.as_str())?))
                }
                Json::String(text) if let Some(sieve) = column.sieves.get(text.as_str()) => *sieve,
                sent => index.sieve(at, &admit(&table.inputs[at], sent)?),
            })
        })?;
        let first = hits.next().filter(|_| hits.exact);
        match (first, table.hit_policy, table.aggregation) {
            (Some(first), HitPolicy::First, _) => Some(self.row(first)),
            (Some(only), HitPolicy::Unique, _) => hits.next().is_none().then(|| self.row(only)),
            (Some(first), HitPolicy::Collect | HitPolicy::RuleOrder, None) => {
                let rules = std::iter::once(first).chain(hits);
                Some(rules.map(|rule| self.row(rule)).collect())
            }
            _ => self.cell_by_cell(table, inputs),
        }
    }

    fn row(&self, rule: usize) -> Json {
        let mut row = self.blank.clone();
        let outputs = &self.outputs[rule * row.len()..];
        (row.values_mut().zip(outputs)).for_each(|(place, output)| *place = output.clone());
        Json::Object(row)
    }

    fn cell_by_cell(&self, table: &Table, inputs: &Map<String, Json>) -> Option<Json> {
        let values = (self.columns.iter().zip(&table.inputs))
            .map(|(column, input)| admit(input, find(inputs, &column.key)?).map(Some));
        let frame = Frame {
            table,
            values: values.collect::<Option<_>>()?,
            outside: &Context::default(),
        };
        let decided = frame.decide(&mut Notes::default(), &mut Work::new(MAX_RUN_STEPS));
        Some(decided.ok()?.result.to_json())
    }
}
