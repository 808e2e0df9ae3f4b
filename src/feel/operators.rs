//! What each arithmetic operator accepts and gives, by type for the checker and by value for the
//! evaluator.

use rust_decimal::Decimal;

use super::ast::Operator;
use super::number::{self, Computed};
use super::{EvalError, Fault, Type, Value, temporal};

/// The type of `left operator right`, or `None` if no values of those types would do.
pub fn result_type(operator: Operator, left: &Type, right: &Type) -> Option<Type> {
    const OPERANDS: [Type; 5] = [
        Type::Number,
        Type::String,
        Type::Date,
        Type::DaysDuration,
        Type::MonthsDuration,
    ];
    let mut result: Option<Type> = None;
    for a in OPERANDS.iter().filter(|ty| ty.fits(left)) {
        for b in OPERANDS.iter().filter(|ty| ty.fits(right)) {
            if let Some(ty) = signature(operator, a, b) {
                result = Some(result.map_or(ty.clone(), |so_far| so_far.either(&ty)));
            }
        }
    }
    result
}

fn signature(operator: Operator, left: &Type, right: &Type) -> Option<Type> {
    use Operator::{Add, Divide, Multiply, Subtract};
    use Type::{Date, DaysDuration as Days, MonthsDuration as Months, Number, String};
    Some(match (operator, left, right) {
        (_, Number, Number) | (Divide, Days, Days) | (Divide, Months, Months) => Number,
        (Add, String, String) => String,
        (Subtract, Date | String, Date | String) => Days,
        (Add | Subtract, Date | String, Days | Months) | (Add, Days | Months, Date | String) => {
            Date
        }
        (Add | Subtract, Days, Days)
        | (Add | Subtract, Months, Months)
        | (Multiply | Divide, Days | Months, Number) => left.clone(),
        (Multiply, Number, Days | Months) => right.clone(),
        _ => return None,
    })
}

/// What an operator made of two values.
pub enum Applied {
    Value(Value),
    /// A sum, difference or product that did not fit.
    Rounded(Value),
    DivisionByZero,
    Mismatch,
}

/// Neither operand is null, and text that stands for a date has already been read as one.
pub fn apply(operator: Operator, left: &Value, right: &Value) -> Result<Applied, EvalError> {
    use Operator::{Add, Divide, Multiply, Subtract};
    use Value::{Date, DaysDuration as Days, MonthsDuration as Months, Number, String};
    let signed = |amount: i64| {
        if operator == Subtract {
            amount.saturating_neg()
        } else {
            amount
        }
    };
    let value = match (operator, left, right) {
        (_, Number(a), Number(b)) => return on_numbers(operator, *a, *b),
        (Divide, Days(a), Days(b)) | (Divide, Months(a), Months(b)) => {
            return on_numbers(Divide, (*a).into(), (*b).into());
        }
        (Add, String(a), String(b)) => format!("{a}{b}").as_str().into(),
        (Subtract, Date(a), Date(b)) => Days(a.duration_since(*b).as_secs()),
        (Add | Subtract, Date(date), Days(seconds)) | (Add, Days(seconds), Date(date)) => {
            Date(temporal::add_seconds(*date, signed(*seconds))?)
        }
        (Add | Subtract, Date(date), Months(months)) | (Add, Months(months), Date(date)) => {
            Date(temporal::add_months(*date, signed(*months))?)
        }
        (Add | Subtract, Days(a), Days(b)) => return on_duration(Days, operator, *a, (*b).into()),
        (Add | Subtract, Months(a), Months(b)) => {
            return on_duration(Months, operator, *a, (*b).into());
        }
        (Multiply | Divide, Days(a), Number(b)) | (Multiply, Number(b), Days(a)) => {
            return on_duration(Days, operator, *a, *b);
        }
        (Multiply | Divide, Months(a), Number(b)) | (Multiply, Number(b), Months(a)) => {
            return on_duration(Months, operator, *a, *b);
        }
        _ => return Ok(Applied::Mismatch),
    };
    Ok(Applied::Value(value))
}

fn on_numbers(operator: Operator, a: Decimal, b: Decimal) -> Result<Applied, EvalError> {
    let Computed { value, exact } = match operator {
        Operator::Add => number::add(a, b)?,
        Operator::Subtract => number::add(a, -b)?,
        Operator::Multiply => number::multiply(a, b)?,
        Operator::Divide if b.is_zero() => return Ok(Applied::DivisionByZero),
        Operator::Divide => number::divide(a, b)?,
        Operator::Power if a.is_zero() && b < Decimal::ZERO => return Ok(Applied::DivisionByZero),
        Operator::Power => number::power(a, b)?,
    };
    let expected = exact || matches!(operator, Operator::Divide | Operator::Power);
    Ok(if expected {
        Applied::Value(value.into())
    } else {
        Applied::Rounded(value.into())
    })
}

fn on_duration(
    kind: fn(i64) -> Value,
    operator: Operator,
    amount: i64,
    other: Decimal,
) -> Result<Applied, EvalError> {
    let whole = match on_numbers(operator, amount.into(), other)? {
        Applied::DivisionByZero => return Ok(Applied::DivisionByZero),
        Applied::Value(Value::Number(result)) => number::whole(result),
        _ => None,
    };
    whole
        .map(|amount| Applied::Value(kind(amount)))
        .ok_or_else(|| {
            EvalError::new(
                Fault::Inexact,
                "the resulting duration is too long, or is not a whole number of seconds or months",
            )
        })
}

/// `None` if the value has no sign to change.
pub fn negate(value: &Value) -> Option<Value> {
    match value {
        Value::Number(number) if number.is_zero() => Some(value.clone()),
        Value::Number(number) => Some(Value::Number(-number)),
        Value::DaysDuration(seconds) => seconds.checked_neg().map(Value::DaysDuration),
        Value::MonthsDuration(months) => months.checked_neg().map(Value::MonthsDuration),
        _ => None,
    }
}
