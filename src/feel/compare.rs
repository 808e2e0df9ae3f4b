//! Equality, order and three-valued logic. Nothing here allocates.
//!
//! Values of different types are never merely unequal: `"9" = 9` is a [`Mismatch`], because a
//! wrongly typed fact must not steer a decision.

use std::cmp::Ordering;

use super::ast::Comparison;
use super::{Value, parse_date};

/// The two values cannot be compared.
#[derive(Debug, Clone, Copy)]
pub struct Mismatch;

/// True, false, or `None` for FEEL's null.
pub type Truth = Option<bool>;

pub fn compare(comparison: Comparison, a: &Value, b: &Value) -> Result<Truth, Mismatch> {
    match comparison {
        Comparison::Equal => equal(a, b).map(Some),
        Comparison::NotEqual => equal(a, b).map(|same| Some(!same)),
        _ if a.is_null() || b.is_null() => Ok(None),
        _ => order(a, b).map(|order| Some(comparison.holds(order))),
    }
}

/// Text is read as a date when it meets one.
pub fn order(a: &Value, b: &Value) -> Result<Ordering, Mismatch> {
    match (a, b) {
        (Value::Date(a), Value::String(b)) => parse_date(b).map(|b| a.cmp(&b)),
        (Value::String(a), Value::Date(b)) => parse_date(a).map(|a| a.cmp(b)),
        _ => a.order(b),
    }
    .ok_or(Mismatch)
}

fn equal(a: &Value, b: &Value) -> Result<bool, Mismatch> {
    match (a, b) {
        (Value::Null, other) | (other, Value::Null) => Ok(other.is_null()),
        (Value::Boolean(a), Value::Boolean(b)) => Ok(a == b),
        (Value::String(a), Value::String(b)) => Ok(a == b),
        (Value::List(a), Value::List(b)) => {
            let mut pairs = a.iter().zip(b.iter());
            pairs.try_fold(a.len() == b.len(), |same, (a, b)| Ok(same && equal(a, b)?))
        }
        (Value::Context(a), Value::Context(b)) => {
            let same_size = a.iter().len() == b.iter().len();
            a.iter()
                .try_fold(same_size, |same, (name, a)| match b.get(name) {
                    Some(b) if same => equal(a, b),
                    _ => Ok(false),
                })
        }
        _ => order(a, b).map(Ordering::is_eq),
    }
}

/// Calls `found` with each position of `wanted`. A list may mix types, so it is a mismatch, with
/// the first such item, only when no item at all is of the wanted type.
pub fn search<'a>(
    items: &'a [Value],
    wanted: &Value,
    mut found: impl FnMut(usize),
) -> Result<(), &'a Value> {
    let mut mismatched = None;
    let mut comparable = false;
    for (position, item) in items.iter().enumerate() {
        match equal(item, wanted) {
            Ok(same) => {
                comparable |= !item.is_null();
                if same {
                    found(position);
                }
            }
            Err(Mismatch) => mismatched = mismatched.or(Some(item)),
        }
    }
    mismatched.filter(|_| !comparable).map_or(Ok(()), Err)
}

/// Three-valued `or` when `decisive` is true, and `and` when it is false.
/// Outcomes after the first decisive one are not drawn.
pub fn combine<E>(
    decisive: bool,
    outcomes: impl IntoIterator<Item = Result<Truth, E>>,
) -> Result<Truth, E> {
    let mut result = Some(!decisive);
    for outcome in outcomes {
        match outcome? {
            Some(value) if value == decisive => return Ok(Some(decisive)),
            Some(_) => {}
            None => result = None,
        }
    }
    Ok(result)
}
