//! Functions of numbers, and of lists of numbers.

use rust_decimal::Decimal;

use super::Arity::{Exact, Items, LastOptional};
use super::Parameter::{Amount, Number, Text};
use super::{Call, Function, Returns, function};
use crate::feel::error::mention;
use crate::feel::eval::{Evaluated, POWER_STEPS};
use crate::feel::number::{self, Computed, Rounding};
use crate::feel::{EvalError, Note, Value, operators, parse_number};

#[rustfmt::skip]
pub const TABLE: &[Function] = &[
    function("abs",             &[Amount],           Exact,        Returns::Same,    abs),
    function("decimal",         &[Number, Number],   Exact,        Returns::Number,  |call| round(call, Rounding::HalfEven)),
    function("floor",           &[Number, Number],   LastOptional, Returns::Number,  |call| round(call, Rounding::Floor)),
    function("ceiling",         &[Number, Number],   LastOptional, Returns::Number,  |call| round(call, Rounding::Ceiling)),
    function("round up",        &[Number, Number],   LastOptional, Returns::Number,  |call| round(call, Rounding::AwayFromZero)),
    function("round down",      &[Number, Number],   LastOptional, Returns::Number,  |call| round(call, Rounding::TowardZero)),
    function("round half up",   &[Number, Number],   LastOptional, Returns::Number,  |call| round(call, Rounding::HalfUp)),
    function("round half down", &[Number, Number],   LastOptional, Returns::Number,  |call| round(call, Rounding::HalfDown)),
    function("modulo",          &[Number, Number],   Exact,        Returns::Number,  modulo),
    function("sqrt",            &[Number],           Exact,        Returns::Number,  sqrt),
    function("odd",             &[Number],           Exact,        Returns::Boolean, |call| Ok((call.whole(0)? % 2 != 0).into())),
    function("even",            &[Number],           Exact,        Returns::Boolean, |call| Ok((call.whole(0)? % 2 == 0).into())),
    function("number",          &[Text],             Exact,        Returns::Number,  |call| read(call, call.text(0)?)),
    function("number",          &[Text, Text, Text], Exact,        Returns::Number,  read_with_separators),
    function("sum",             &[Number],           Items,        Returns::Number,  |call| Ok(total(call, Decimal::ZERO, number::add)?.into())),
    function("product",         &[Number],           Items,        Returns::Number,  product),
    function("mean",            &[Number],           Items,        Returns::Number,  mean),
    function("median",          &[Number],           Items,        Returns::Number,  median),
];

fn abs(call: &mut Call) -> Evaluated {
    let value = &call.values[0];
    let opposite = operators::negate(value).ok_or_else(|| call.wrong_type(0, "a number"))?;
    let is_negative = value.order(&opposite).is_some_and(|order| order.is_lt());
    Ok(if is_negative { opposite } else { value.clone() })
}

fn round(call: &mut Call, rounding: Rounding) -> Evaluated {
    let places = call.optional_whole(1)?.unwrap_or(0);
    if !(-28..=28).contains(&places) {
        return Err(call.invalid(
            1,
            format!("cannot round to {places} places: the most is 28"),
        ));
    }
    let result = number::round(call.number(0)?, places, rounding)?;
    Ok(call.noting(result).into())
}

fn modulo(call: &mut Call) -> Evaluated {
    let divisor = call.number(1)?;
    if divisor.is_zero() {
        return Ok(call.note(Note::DivisionByZero));
    }
    let result = number::modulo(call.number(0)?, divisor)?;
    Ok(call.noting(result).into())
}

fn sqrt(call: &mut Call) -> Evaluated {
    call.evaluator.spend(POWER_STEPS)?;
    let root = number::square_root(call.number(0)?).map_err(|error| call.blame(0, error))?;
    Ok(root.value.into())
}

fn read(call: &Call, digits: &str) -> Evaluated {
    parse_number(digits.trim()).map(Value::from).ok_or_else(|| {
        call.invalid(
            0,
            format!(
                "{} is not a number that can be held exactly",
                mention(&call.values[0])
            ),
        )
    })
}

fn read_with_separators(call: &mut Call) -> Evaluated {
    let (grouping, point) = (call.text(1)?, call.text(2)?);
    if !matches!(grouping, "" | " " | "," | ".") || !matches!(point, "," | ".") || grouping == point
    {
        let problem = "the separators must differ: a space, comma or full stop for thousands, and a comma or full stop for decimals";
        return Err(call.invalid(1, problem.to_owned()));
    }
    read(
        call,
        &call.text(0)?.replace(grouping, "").replace(point, "."),
    )
}

fn total(
    call: &mut Call,
    start: Decimal,
    step: fn(Decimal, Decimal) -> Result<Computed, EvalError>,
) -> Result<Decimal, EvalError> {
    (0..call.values.len()).try_fold(start, |so_far, index| {
        let next = step(so_far, call.number(index)?)?;
        Ok(call.noting(next))
    })
}

fn product(call: &mut Call) -> Evaluated {
    if call.values.is_empty() {
        return Ok(call.note(Note::NoSuchItem));
    }
    total(call, Decimal::ONE, number::multiply).map(Value::from)
}

fn mean(call: &mut Call) -> Evaluated {
    if call.values.is_empty() {
        return Ok(call.note(Note::NoSuchItem));
    }
    let sum = total(call, Decimal::ZERO, number::add)?;
    Ok(number::divide(sum, call.values.len().into())?.value.into())
}

fn median(call: &mut Call) -> Evaluated {
    let mut numbers = (0..call.values.len())
        .map(|index| call.number(index))
        .collect::<Result<Vec<_>, _>>()?;
    numbers.sort_unstable();
    let outer = numbers.len().saturating_sub(1) / 2;
    call.values = numbers[outer..numbers.len() - outer]
        .iter()
        .copied()
        .map(Value::from)
        .collect();
    mean(call)
}
