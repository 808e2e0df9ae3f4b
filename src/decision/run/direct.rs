//! The outputs of a lone table of constants, without a trace.
//!
//! It gives up on whatever is out of the ordinary, so that each refusal is worded in one place:
//! the full run.

use serde_json::{Map, Value as Json};

use super::Work;
use super::matching::Frame;
use super::tally::{self, literals};
use crate::decision::limits::MAX_RUN_STEPS;
use crate::decision::{Decision, HitPolicy, Input, Table, ValueType};
use crate::feel::ast::Test;
use crate::feel::{Context, Notes, Type, Value};
use crate::policy::Case;

/// Up to this many keys, comparing them is quicker than hashing one.
const FEW_KEYS: usize = 8;

#[derive(Debug)]
pub struct Direct {
    /// The key of a run's inputs that each column reads.
    keys: Vec<String>,
    /// Each rule's outputs.
    rows: Vec<Json>,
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
        let rows = (table.rules.iter())
            .map(|rule| Some(tally::object(table, &literals(&rule.then)?).to_json()));
        Some(Self {
            keys: table.inputs.iter().map(key_of).collect::<Option<_>>()?,
            rows: rows.collect::<Option<_>>()?,
        })
    }

    pub fn outputs(&self, table: &Table, case: &Case<'_>) -> Option<Json> {
        if case.function.is_some() || !case.answers.is_empty() {
            return None;
        }
        let inputs = case.inputs.as_object()?;
        let mut values = Vec::with_capacity(self.keys.len());
        for (key, input) in self.keys.iter().zip(&table.inputs) {
            let value = Value::from_json(find(inputs, key)?).ok()?;
            values.push(Some(input.domain.admit(&value).ok()?));
        }
        let frame = Frame {
            table,
            values,
            outside: &Context::default(),
        };
        let (notes, work) = (&mut Notes::default(), &mut Work::new(MAX_RUN_STEPS));
        let mut hits = frame.hits();
        let mut next = || hits.next(&frame, notes, work).ok();
        let row = |rule: usize| self.rows[rule].clone();
        match (next()?, table.hit_policy, table.aggregation) {
            (Some(first), HitPolicy::First, _) => Some(row(first)),
            (Some(only), HitPolicy::Unique, _) => next()?.is_none().then(|| row(only)),
            (Some(first), HitPolicy::Collect | HitPolicy::RuleOrder, None) => {
                let mut rows = vec![row(first)];
                while let Some(rule) = next()? {
                    rows.push(row(rule));
                }
                Some(rows.into())
            }
            _ => Some(frame.decide(notes, work).ok()?.result.to_json()),
        }
    }
}
