//! The hit policies, as a fold over the outputs of the rules that match.

use std::sync::Arc;

use crate::decision::{Aggregation, HitPolicy, OutputCell, Table};
use crate::feel::{Context, Value};

/// A rule's outputs, in column order.
pub type Row = Arc<[Value]>;

/// All that the matches so far contribute to the result, and nothing of which rules they were.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Tally {
    rows: Vec<Row>,
}

pub enum Clash {
    MultipleMatches,
    /// A sum cannot be held exactly.
    Inexact,
}

impl Tally {
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether no later rule can change it, or even be looked at.
    pub fn is_final(&self, table: &Table) -> bool {
        table.hit_policy == HitPolicy::First && !self.is_empty()
    }

    pub fn add(&mut self, table: &Table, row: &Row) -> Result<(), Clash> {
        let one = [Value::from(1)].into();
        let row = if table.aggregation == Some(Aggregation::Count) {
            &one
        } else {
            row
        };
        let Some(held) = self.rows.last_mut().filter(|_| !table.gives_list()) else {
            self.rows.push(row.clone());
            return Ok(());
        };
        let order = row[0].order(&held[0]);
        let replaces = match (table.hit_policy, table.aggregation) {
            (HitPolicy::Unique, _) => return Err(Clash::MultipleMatches),
            (HitPolicy::Any, _) if held != row => return Err(Clash::MultipleMatches),
            (HitPolicy::Priority, _) => rank(table, row) < rank(table, held),
            // As in FEEL, an aggregate of anything with null is null.
            (_, Some(_)) if held[0].is_null() || row[0].is_null() => row[0].is_null(),
            (_, Some(Aggregation::Min)) => order.is_some_and(|order| order.is_lt()),
            (_, Some(Aggregation::Max)) => order.is_some_and(|order| order.is_gt()),
            (_, Some(Aggregation::Sum | Aggregation::Count)) => {
                *held = [sum(&held[0], &row[0]).ok_or(Clash::Inexact)?].into();
                false
            }
            _ => false,
        };
        if replaces {
            *held = row.clone();
        }
        Ok(())
    }

    /// What a table gives with no match and no default, where that is not `no_match`.
    pub fn of_nothing(table: &Table) -> Option<Value> {
        match table.aggregation {
            Some(Aggregation::Count) => Some(object(table, &[0.into()])),
            _ => table.gives_list().then(|| Vec::new().into()),
        }
    }

    /// The result of one row alone, as of a default.
    pub fn of_row(table: &Table, row: Row) -> Value {
        Self { rows: vec![row] }.result(table)
    }

    pub fn result(&self, table: &Table) -> Value {
        let mut rows: Vec<&Row> = self.rows.iter().collect();
        if table.hit_policy == HitPolicy::OutputOrder {
            rows.sort_by_cached_key(|row| rank(table, row));
        }
        let mut objects = rows.into_iter().map(|row| object(table, row));
        match table.gives_list() {
            true => Vec::from_iter(objects).into(),
            false => objects.next().into(),
        }
    }
}

/// Whether a rule that matched with this row is one of those that decide the result.
pub fn decides(table: &Table, row: &Row, result: &Value) -> bool {
    table.hit_policy != HitPolicy::Priority || object(table, row) == *result
}

fn object(table: &Table, row: &[Value]) -> Value {
    let names = table.outputs.iter().map(|output| output.name.as_str());
    Context::from_iter(names.zip(row.iter().cloned())).into()
}

/// Lower is higher in priority. Outputs count from the left, and null comes after every value.
pub fn rank(table: &Table, row: &Row) -> Vec<usize> {
    let columns = table.outputs.iter().map(|output| &output.domain.values);
    let ranks = columns.zip(row.iter());
    ranks
        .map(|(values, value)| values.get_index_of(value).unwrap_or(values.len()))
        .collect()
}

fn sum(a: &Value, b: &Value) -> Option<Value> {
    let (&Value::Number(a), &Value::Number(b)) = (a, b) else {
        return None;
    };
    let sum = a.checked_add(b)?;
    // Past 28 digits the addition rounds without saying so.
    (sum.checked_sub(a) == Some(b) && sum.checked_sub(b) == Some(a)).then_some(sum.into())
}

/// A row's values, unless it has a formula.
pub fn literals(then: &[OutputCell]) -> Option<Row> {
    let literal = |cell: &OutputCell| match cell {
        OutputCell::Literal(value) => Some(value.clone()),
        OutputCell::Formula(_) => None,
    };
    then.iter().map(literal).collect()
}
