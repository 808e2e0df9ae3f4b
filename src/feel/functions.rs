//! The built-in functions: how a row of the table is checked and called. The rows themselves are
//! in the modules below, by subject.

mod dates;
mod lists;
mod numbers;
mod strings;

use std::fmt;

use jiff::civil::Date;
use rust_decimal::Decimal;

use super::ast::Expr;
use super::check::{Checker, common_type, list_of};
use super::eval::{Evaluated, Evaluator};
use super::number::{self, Computed};
use super::{EvalError, Fault, Note, SyntaxError, Type, Value, temporal};

/// A built-in function.
pub struct Function {
    name: &'static str,
    parameters: &'static [Parameter],
    arity: Arity,
    returns: Returns,
    run: fn(&mut Call) -> Evaluated,
}

/// What an argument must be. Null in place of any but `Any` makes the result null.
#[derive(Clone, Copy, PartialEq)]
enum Parameter {
    Any,
    Boolean,
    Number,
    /// A number or a duration.
    Amount,
    Text,
    /// A date, or its ISO text.
    Date,
    List,
}

#[derive(Clone, Copy, PartialEq)]
enum Arity {
    Exact,
    LastOptional,
    LastRepeats,
    /// One list, or its items one by one: `sum([1, 2])` or `sum(1, 2)`. The parameter is an item's.
    Items,
}

#[derive(Clone, Copy)]
enum Returns {
    Any,
    Boolean,
    Number,
    Text,
    Date,
    Months,
    /// The type of the first argument.
    Same,
    /// The type that the arguments' items share.
    Item,
    /// A list of that type.
    Items,
    List(&'static Returns),
}

const fn function(
    name: &'static str,
    parameters: &'static [Parameter],
    arity: Arity,
    returns: Returns,
    run: fn(&mut Call) -> Evaluated,
) -> Function {
    Function {
        name,
        parameters,
        arity,
        returns,
        run,
    }
}

/// Every function. A name has several rows if its forms differ by more than a last argument.
pub fn all() -> impl Iterator<Item = &'static Function> {
    [numbers::TABLE, strings::TABLE, dates::TABLE, lists::TABLE]
        .into_iter()
        .flatten()
}

impl Function {
    /// The name as written, such as `string length`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    pub(super) fn accepts(&self, count: usize) -> bool {
        let declared = self.parameters.len();
        match self.arity {
            Arity::Exact => count == declared,
            Arity::LastOptional => count == declared || count + 1 == declared,
            Arity::LastRepeats | Arity::Items => count >= declared,
        }
    }

    /// How to call it, for a message: `substring(text, number, [number])`.
    pub(super) fn usage(&self) -> String {
        let mut words: Vec<String> = self
            .parameters
            .iter()
            .map(|parameter| parameter.word().to_owned())
            .collect();
        match (self.arity, words.last_mut()) {
            (Arity::LastOptional, Some(last)) => last.insert_str(0, "optional "),
            (Arity::LastRepeats | Arity::Items, Some(last)) => last.push_str(", ..."),
            _ => {}
        }
        format!("`{}({})`", self.name, words.join(", "))
    }

    fn parameter(&self, index: usize) -> Parameter {
        self.parameters[index.min(self.parameters.len() - 1)]
    }

    pub(super) fn check(&self, checker: Checker, arguments: &[Expr]) -> Result<Type, SyntaxError> {
        for (index, argument) in arguments.iter().enumerate() {
            let parameter = self.parameter(index);
            if self.arity == Arity::Items
                && arguments.len() == 1
                && matches!(argument.ty, Type::List(_))
            {
                checker.expect(argument, &Type::list(parameter.ty()))?;
            } else if !parameter.also_takes(&argument.ty) {
                checker.expect(argument, &parameter.ty())?;
            }
        }
        Ok(self.returns.ty(arguments))
    }

    pub(super) fn call(
        &self,
        evaluator: &mut Evaluator,
        expr: &Expr,
        arguments: &[Expr],
    ) -> Evaluated {
        let values: Result<Vec<_>, _> = arguments
            .iter()
            .map(|argument| evaluator.evaluate(argument))
            .collect();
        self.apply(Call {
            evaluator,
            expr,
            arguments,
            values: values?,
        })
    }

    fn apply(&self, mut call: Call) -> Evaluated {
        // Only `count` never looks inside its argument.
        if self.name != "count" {
            call.values
                .iter()
                .try_for_each(|value| call.evaluator.weigh(value))?;
        }
        if let (Arity::Items, [Value::List(items)]) = (self.arity, &call.values[..]) {
            call.values = items.to_vec();
        }
        let mut met_null = false;
        for (index, value) in call.values.iter().enumerate() {
            let parameter = self.parameter(index);
            if value.is_null() {
                met_null |= parameter != Parameter::Any;
            } else if !parameter.also_takes(&value.ty()) && !value.ty().fits(&parameter.ty()) {
                return Err(call.wrong_type(index, parameter.ty()));
            }
        }
        // The functions of booleans are three-valued, so null is an ordinary argument to them.
        if met_null && self.parameter(0) != Parameter::Boolean {
            return Ok(call.note(Note::NullOperand));
        }
        let result = (self.run)(&mut call)?;
        call.evaluator.built(result)
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl Parameter {
    fn ty(self) -> Type {
        match self {
            Self::Any => Type::Any,
            Self::Boolean => Type::Boolean,
            Self::Number | Self::Amount => Type::Number,
            Self::Text => Type::String,
            Self::Date => Type::Date,
            Self::List => Type::list(Type::Any),
        }
    }

    fn also_takes(self, ty: &Type) -> bool {
        matches!(
            (self, ty),
            (Self::Date, Type::String) | (Self::Amount, Type::DaysDuration | Type::MonthsDuration)
        )
    }

    fn word(self) -> &'static str {
        match self {
            Self::Any => "value",
            Self::Boolean => "condition",
            Self::Number | Self::Amount => "number",
            Self::Text => "text",
            Self::Date => "date",
            Self::List => "list",
        }
    }
}

impl Returns {
    fn ty(self, arguments: &[Expr]) -> Type {
        match self {
            Self::Any => Type::Any,
            Self::Boolean => Type::Boolean,
            Self::Number => Type::Number,
            Self::Text => Type::String,
            Self::Date => Type::Date,
            Self::Months => Type::MonthsDuration,
            Self::Same => arguments[0].ty.clone(),
            Self::Item => common_type(arguments.iter().map(|argument| argument.ty.item())),
            Self::Items => list_of(Self::Item.ty(arguments)),
            Self::List(item) => list_of(item.ty(arguments)),
        }
    }
}

/// One call in progress. Its values have already been checked against the function's parameters.
struct Call<'a, 'e> {
    evaluator: &'a mut Evaluator<'e>,
    expr: &'a Expr,
    arguments: &'a [Expr],
    values: Vec<Value>,
}

impl Call<'_, '_> {
    /// The argument that gave a value, which for the items of a list is the list.
    fn argument(&self, index: usize) -> &Expr {
        &self.arguments[index.min(self.arguments.len() - 1)]
    }

    fn blame(&self, index: usize, error: EvalError) -> EvalError {
        error.about(self.evaluator.fact_name(self.argument(index)))
    }

    fn wrong_type(&self, index: usize, expected: impl fmt::Display) -> EvalError {
        self.blame(index, EvalError::wrong_type(expected, &self.values[index]))
    }

    fn invalid(&self, index: usize, problem: String) -> EvalError {
        self.blame(index, EvalError::new(Fault::InvalidArgument, problem))
    }

    fn note(&mut self, note: fn(String) -> Note) -> Value {
        self.evaluator.note(note, self.expr)
    }

    /// The result's value, with a note if it was rounded.
    fn noting(&mut self, result: Computed) -> Decimal {
        if !result.exact {
            self.note(Note::Rounded);
        }
        result.value
    }

    fn number(&self, index: usize) -> Result<Decimal, EvalError> {
        match self.values[index] {
            Value::Number(number) => Ok(number),
            _ => Err(self.wrong_type(index, Type::Number)),
        }
    }

    fn whole(&self, index: usize) -> Result<i64, EvalError> {
        number::whole(self.number(index)?).ok_or_else(|| self.wrong_type(index, "a whole number"))
    }

    fn optional_whole(&self, index: usize) -> Result<Option<i64>, EvalError> {
        (index < self.values.len())
            .then(|| self.whole(index))
            .transpose()
    }

    /// An optional text that was left out is empty.
    fn text(&self, index: usize) -> Result<&str, EvalError> {
        match self.values.get(index) {
            Some(Value::String(text)) => Ok(text),
            Some(_) => Err(self.wrong_type(index, Type::String)),
            None => Ok(""),
        }
    }

    fn date(&self, index: usize) -> Result<Date, EvalError> {
        temporal::to_date(&self.values[index]).map_err(|error| self.blame(index, error))
    }

    fn list(&self, index: usize) -> Result<&[Value], EvalError> {
        match &self.values[index] {
            Value::List(items) => Ok(items),
            _ => Err(self.wrong_type(index, "a list")),
        }
    }

    /// The offset and count that arguments 1 and 2, a start position and an optional length, pick
    /// from `available` items. A start beyond the end picks nothing.
    fn window(&self, available: usize) -> Result<(usize, usize), EvalError> {
        let start = self.whole(1)?;
        if start == 0 {
            return Err(self.invalid(
                1,
                "positions count from 1, or back from -1, so there is no position 0".to_owned(),
            ));
        }
        let outside = if start > 0 { available } else { 0 };
        let offset = super::eval::offset_of(start, available).unwrap_or(outside);
        let count = self
            .optional_whole(2)?
            .map_or(Ok(available), usize::try_from);
        Ok((
            offset,
            count.map_err(|_| self.invalid(2, "a length cannot be negative".to_owned()))?,
        ))
    }
}
