//! Functions of lists, and of true and false.

use std::cmp::Ordering;

use indexmap::IndexSet;

use super::Arity::{Exact, Items, LastOptional, LastRepeats};
use super::Parameter::{Any, Boolean, List, Number};
use super::{Call, Function, Returns, function};
use crate::feel::compare::{self, combine};
use crate::feel::eval::{Evaluated, Side};
use crate::feel::{EvalError, Note, Value};

#[rustfmt::skip]
pub const TABLE: &[Function] = &[
    function("not",             &[Boolean],              Exact,        Returns::Boolean, |call| Ok(call.values[0].as_boolean().map(|flag| !flag).into())),
    function("all",             &[Boolean],              Items,        Returns::Boolean, |call| logic(call, false)),
    function("any",             &[Boolean],              Items,        Returns::Boolean, |call| logic(call, true)),
    function("min",             &[Any],                  Items,        Returns::Item,    |call| extreme(call, Ordering::Less)),
    function("max",             &[Any],                  Items,        Returns::Item,    |call| extreme(call, Ordering::Greater)),
    function("count",           &[List],                 Exact,        Returns::Number,  |call| Ok(Value::Number(call.list(0)?.len().into()))),
    function("list contains",   &[List, Any],            Exact,        Returns::Boolean, |call| Ok((!positions(call)?.is_empty()).into())),
    function("index of",        &[List, Any],            Exact,        Returns::List(&Returns::Number), |call| Ok(positions(call)?.into())),
    function("append",          &[List, Any],            LastRepeats,  Returns::List(&Returns::Any), |call| Ok([call.list(0)?, &call.values[1..]].concat().into())),
    function("concatenate",     &[List],                 LastRepeats,  Returns::Items,   |call| Ok(joined(call)?.into())),
    function("union",           &[List],                 LastRepeats,  Returns::Items,   distinct),
    function("distinct values", &[List],                 Exact,        Returns::Same,    distinct),
    function("flatten",         &[List],                 Exact,        Returns::List(&Returns::Any), flatten),
    function("reverse",         &[List],                 Exact,        Returns::Same,    |call| Ok(Value::List(call.list(0)?.iter().rev().cloned().collect()))),
    function("sublist",         &[List, Number, Number], LastOptional, Returns::Same,    sublist),
];

fn logic(call: &mut Call, decisive: bool) -> Evaluated {
    combine(
        decisive,
        call.values.iter().map(|value| Ok(value.as_boolean())),
    )
    .map(Value::from)
}

fn extreme(call: &mut Call, wanted: Ordering) -> Evaluated {
    let side = |index: usize| Side {
        value: &call.values[index],
        expr: Some(call.argument(index)),
    };
    let mut best = None;
    for index in (0..call.values.len()).filter(|index| !call.values[*index].is_null()) {
        let leader = side(*best.get_or_insert(index));
        match compare::order(&call.values[index], leader.value) {
            Ok(order) if order == wanted => best = Some(index),
            Ok(_) => {}
            Err(_) => return Err(call.evaluator.incomparable(leader, side(index))),
        }
    }
    if call.values.iter().any(Value::is_null) {
        return Ok(call.note(Note::NullOperand));
    }
    let Some(best) = best else {
        return Ok(call.note(Note::NoSuchItem));
    };
    if call
        .values
        .iter()
        .any(|value| matches!(value, Value::Date(_)))
    {
        return call.date(best).map(Value::Date);
    }
    Ok(call.values[best].clone())
}

fn positions(call: &Call) -> Result<Vec<Value>, EvalError> {
    let wanted = Side {
        value: &call.values[1],
        expr: Some(call.argument(1)),
    };
    let mut positions = Vec::new();
    compare::search(call.list(0)?, wanted.value, |offset| {
        positions.push(Value::Number((offset + 1).into()))
    })
    .map_err(|item| {
        call.evaluator.incomparable(
            Side {
                value: item,
                expr: Some(call.argument(0)),
            },
            wanted,
        )
    })?;
    Ok(positions)
}

fn joined(call: &Call) -> Result<Vec<Value>, EvalError> {
    let lists: Result<Vec<_>, _> = (0..call.values.len())
        .map(|index| call.list(index))
        .collect();
    Ok(lists?.concat())
}

fn distinct(call: &mut Call) -> Evaluated {
    let unique: IndexSet<Value> = joined(call)?.into_iter().collect();
    Ok(Value::List(unique.into_iter().collect()))
}

fn flatten(call: &mut Call) -> Evaluated {
    let mut flat = Vec::new();
    let mut pending = vec![&call.values[0]];
    while let Some(value) = pending.pop() {
        match value {
            Value::List(items) => pending.extend(items.iter().rev()),
            other => flat.push(other.clone()),
        }
    }
    Ok(flat.into())
}

fn sublist(call: &mut Call) -> Evaluated {
    let items = call.list(0)?;
    let (offset, count) = call.window(items.len())?;
    Ok(Value::List(
        items.iter().skip(offset).take(count).cloned().collect(),
    ))
}
