//! Stands a few values in for all the answers that a judgement could have.
//!
//! Cells compare a column with end points, and cannot tell apart two values that lie between the
//! same ones. So the end points, and one value from each gap, cover every case.

use indexmap::IndexSet;
use rust_decimal::Decimal;

use super::Work;
use super::matching::Frame;
use crate::decision::facts::names_read;
use crate::decision::{Condition, Domain, ValueType};
use crate::feel::ast::{Operand, Test};
use crate::feel::{Expression, Notes, Scope, Type, Value};

/// The values that a cell compares its column with, or `None` if it does more than compare.
pub(super) fn end_points(
    cell: &Condition,
    frame: &Frame<'_>,
    work: &mut Work,
) -> Option<Vec<Value>> {
    let mut points = Vec::new();
    for test in cell.tests.ast().list() {
        let operands = match test {
            Test::Compare(_, operand) => vec![operand],
            Test::Range(low, high) => vec![&low.value, &high.value],
            Test::Condition(_) => return None,
        };
        for operand in operands {
            match operand_value(operand, cell, frame, work)? {
                Value::List(items) => points.extend(items.iter().cloned()),
                value => points.push(value),
            }
        }
    }
    let any_value = Domain::of(frame.table.inputs[cell.column].domain.ty);
    let points = points.iter().filter(|point| !point.is_null());
    points.map(|point| any_value.admit(point).ok()).collect()
}

fn operand_value(
    operand: &Operand,
    cell: &Condition,
    frame: &Frame<'_>,
    work: &mut Work,
) -> Option<Value> {
    let expr = match operand {
        Operand::Constant(value) => return Some(value.clone()),
        Operand::Computed(expr) => expr,
    };
    // A part of a cell cannot be evaluated alone, so it is read again as an expression.
    let names: Scope = names_read(expr)
        .into_iter()
        .map(|name| (name, Type::Any))
        .collect();
    let text = cell.tests.text().get(expr.span.clone())?;
    work.spend(text.len()).ok()?;
    let expression = Expression::parse(text, &names).ok()?;
    let evaluated = work.feel(&mut Notes::default(), |notes| {
        expression.evaluate(frame, notes)
    });
    evaluated.ok()?.ok()
}

/// The end points and a value from each gap, or `None` if some gap holds no number that is exact.
pub fn representatives(domain: &Domain, mut ends: Vec<Value>) -> Option<Vec<Value>> {
    ends.push(example(domain));
    ends.sort_by(|a, b| a.order(b).unwrap_or(std::cmp::Ordering::Equal));
    ends.dedup();
    let mut points: IndexSet<Value> = ends.iter().cloned().collect();
    for (at, end) in ends.iter().enumerate() {
        match end {
            Value::Number(end) => {
                if at == 0 {
                    points.insert(end.checked_sub(Decimal::ONE)?.into());
                }
                let above = match ends.get(at + 1) {
                    Some(Value::Number(next)) => between(*end, *next)?,
                    _ => end.checked_add(Decimal::ONE)?,
                };
                points.insert(above.into());
            }
            Value::Date(end) => {
                points.extend(
                    [end.yesterday(), end.tomorrow()]
                        .into_iter()
                        .flatten()
                        .map(Value::Date),
                );
            }
            // No text lies between this and the end point, and none below the empty example.
            Value::String(end) => drop(points.insert(format!("{end}\0").as_str().into())),
            _ => {}
        }
    }
    points.extend(domain.nullable.then_some(Value::Null));
    Some(points.into_iter().collect())
}

/// Some value that the domain admits.
pub fn example(domain: &Domain) -> Value {
    let any = match domain.ty {
        ValueType::Number | ValueType::Days => 0.into(),
        ValueType::String => "".into(),
        ValueType::Boolean => true.into(),
        ValueType::Date => Value::Date(jiff::civil::date(2000, 1, 1)),
    };
    domain.values.first().cloned().unwrap_or(any)
}

fn between(low: Decimal, high: Decimal) -> Option<Decimal> {
    let middle = low.checked_add(high)?.checked_div(Decimal::TWO)?;
    (low < middle && middle < high).then_some(middle)
}
