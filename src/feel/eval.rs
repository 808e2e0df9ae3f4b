//! The evaluator: a walk over a checked tree, within a budget of steps.

mod collections;
mod comparisons;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use regex::Regex;

pub use self::collections::offset_of;
use super::ast::{Expr, ExprKind, Operator};
use super::compare::{Truth, combine};
use super::error::mention;
use super::limits::{
    BYTES_PER_STEP, FOLDING_STEPS_PER_BYTE, MAX_LIST_ITEMS, MAX_STEPS, MAX_STRING_BYTES,
    MAX_VALUE_DEPTH,
};
use super::operators::{self, Applied};
use super::temporal::{has_date_shape, to_date};
use super::{Context, EvalError, Fault, Lookup, Note, Notes, Type, Value};
use crate::wording::excerpt;

pub type Evaluated = Result<Value, EvalError>;

/// What a power or a root costs, as it takes far longer than other arithmetic.
pub const POWER_STEPS: usize = 100;

/// The value of an expression that needs no fact, few steps and no note in the trace.
pub fn fold(expr: &Expr, text: &str) -> Result<Option<Value>, EvalError> {
    let mut notes = Notes::default();
    let mut evaluator = Evaluator::new(text, &(), &mut notes);
    evaluator.steps_left = POWER_STEPS + expr.span.len() * FOLDING_STEPS_PER_BYTE;
    match evaluator.evaluate(expr) {
        Ok(value) => Ok(notes.is_empty().then_some(value)),
        Err(error) if matches!(error.fault, Fault::MissingFact | Fault::Limit) => Ok(None),
        Err(error) => Err(error),
    }
}

/// Names that the expression itself has bound.
enum Frame {
    Variable(Arc<str>, Value),
    /// The entries so far of a context being built.
    Entries(Context),
    /// The item under a filter; `open` if its fields were not known when the text was parsed.
    Item {
        item: Value,
        open: bool,
    },
    /// The brackets after a list, while trying their content as a position.
    NoItem,
}

/// One evaluation. Making one allocates nothing.
pub struct Evaluator<'a> {
    text: &'a str,
    facts: &'a dyn Lookup,
    notes: &'a mut Notes,
    steps_left: usize,
    frames: Vec<Frame>,
    /// The value of `?`.
    input: Option<Value>,
    /// The patterns compiled so far, so that a loop pays for each once.
    pub patterns: BTreeMap<String, Rc<Regex>>,
}

/// A value beside the expression that gave it, so that an error can name the fact.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub value: &'a Value,
    pub expr: Option<&'a Expr>,
}

impl<'a> Side<'a> {
    fn of(expr: &'a Expr, value: &'a Value) -> Self {
        Self {
            value,
            expr: Some(expr),
        }
    }
}

impl<'a> Evaluator<'a> {
    pub fn new(text: &'a str, facts: &'a dyn Lookup, notes: &'a mut Notes) -> Self {
        Self {
            text,
            facts,
            notes,
            steps_left: MAX_STEPS,
            frames: Vec::new(),
            input: None,
            patterns: BTreeMap::new(),
        }
    }

    pub fn evaluate(&mut self, expr: &Expr) -> Evaluated {
        self.spend(1)?;
        match &expr.kind {
            ExprKind::Literal(value) => Ok(value.clone()),
            ExprKind::Name(name) => self.declared(expr, self.fact(name)),
            ExprKind::Local(name) => self.declared(expr, self.local(name)),
            ExprKind::Input => self.input.clone().ok_or_else(|| EvalError::missing("?")),
            ExprKind::Field(base, name) => {
                let field = self.field(base, name);
                self.declared(expr, field)
            }
            ExprKind::Filter(list, selector) => self.filter(expr, list, selector),
            ExprKind::Negate(operand) => self.negate(expr, operand),
            ExprKind::Arithmetic(operator, left, right) => {
                self.arithmetic(expr, *operator, left, right)
            }
            ExprKind::Compare(comparison, left, right) => self.comparison(*comparison, left, right),
            ExprKind::And(left, right) => self.logic(false, [left, right]),
            ExprKind::Or(left, right) => self.logic(true, [left, right]),
            ExprKind::In(subject, tests) => self.membership(subject, tests),
            ExprKind::If(condition, then, otherwise) => {
                let branch = if self.holds(condition)? {
                    then
                } else {
                    otherwise
                };
                self.evaluate(branch)
            }
            ExprKind::List(items) => self.list(items),
            ExprKind::Context(entries) => self.context(entries),
            ExprKind::Loop(kind, bindings, body) => self.iterate(expr, *kind, bindings, body),
            ExprKind::Call(function, arguments) => function.call(self, expr, arguments),
        }
    }

    pub fn spend(&mut self, steps: usize) -> Result<(), EvalError> {
        self.notes.1 += steps.min(self.steps_left);
        self.steps_left = self.steps_left.checked_sub(steps).ok_or_else(|| {
            EvalError::new(
                Fault::Limit,
                format!("the expression takes more than {MAX_STEPS} steps to work out"),
            )
        })?;
        Ok(())
    }

    /// Pays for reading all of a value. Lists share their items, so a short expression can build
    /// one that is cheap to hold but vast to compare or print; this is what refuses it.
    pub fn weigh(&mut self, value: &Value) -> Result<(), EvalError> {
        self.weigh_at(value, 0)
    }

    fn weigh_at(&mut self, value: &Value, depth: usize) -> Result<(), EvalError> {
        if depth > MAX_VALUE_DEPTH {
            return Err(EvalError::nested_too_deeply());
        }
        match value {
            Value::String(text) => self.spend(text.len() / BYTES_PER_STEP),
            Value::List(items) => {
                self.spend(items.len())?;
                items
                    .iter()
                    .try_for_each(|item| self.weigh_at(item, depth + 1))
            }
            Value::Context(fields) => fields.iter().try_for_each(|(name, field)| {
                self.spend(1 + name.len() / BYTES_PER_STEP)?;
                self.weigh_at(field, depth + 1)
            }),
            _ => Ok(()),
        }
    }

    /// Admits a newly built value if it is within the limits.
    pub fn built(&mut self, value: Value) -> Evaluated {
        match &value {
            Value::String(text) => check_text_size(text.len())?,
            Value::List(items) => check_list_size(items.len())?,
            _ => {}
        }
        self.weigh(&value).map(|()| value)
    }

    /// Makes a note about `expr`, and gives the null that most notes explain.
    pub fn note(&mut self, note: fn(String) -> Note, expr: &Expr) -> Value {
        self.notes.add(note(self.source(expr)));
        Value::Null
    }

    fn source(&self, expr: &Expr) -> String {
        excerpt(&self.text[expr.span.clone()])
    }

    /// How a message names the fact that `expr` reads, if it only reads one.
    pub fn fact_name(&self, expr: &Expr) -> Option<String> {
        match &expr.kind {
            ExprKind::Name(name) | ExprKind::Local(name) => Some(name.to_string()),
            ExprKind::Field(base, field) => Some(format!("{}.{field}", self.fact_name(base)?)),
            ExprKind::Filter(list, selector) => Some(format!(
                "{}[{}]",
                self.fact_name(list)?,
                self.source(selector)
            )),
            _ => None,
        }
    }

    fn blame(&self, error: EvalError, side: Side) -> EvalError {
        error.about(side.expr.and_then(|expr| self.fact_name(expr)))
    }

    fn wrong_type(&self, expected: &str, expr: &Expr, found: &Value) -> EvalError {
        EvalError::wrong_type(expected, found).about(self.fact_name(expr))
    }

    /// Blames the side that is a fact or, if both are, the one less likely to be what was meant.
    fn mismatch(&self, problem: String, left: Side, right: Side) -> EvalError {
        let suspicion = |side: Side| match side.value {
            Value::Null => 0,
            Value::String(text) if has_date_shape(text) => 1,
            Value::Date(_) | Value::DaysDuration(_) | Value::MonthsDuration(_) => 1,
            Value::Number(_) => 2,
            Value::String(_) => 3,
            Value::Boolean(_) | Value::List(_) | Value::Context(_) => 4,
        };
        let (first, second) = if suspicion(left) > suspicion(right) {
            (left, right)
        } else {
            (right, left)
        };
        self.blame(
            self.blame(EvalError::new(Fault::WrongType, problem), first),
            second,
        )
    }

    /// The side's value, with text read as a date.
    fn dated(&self, side: Side) -> Evaluated {
        match side.value {
            Value::String(_) => to_date(side.value)
                .map(Value::Date)
                .map_err(|error| self.blame(error, side)),
            other => Ok(other.clone()),
        }
    }

    /// A fact declared as a date may still arrive as ISO text.
    fn declared(&self, expr: &Expr, read: Evaluated) -> Evaluated {
        match read {
            Ok(value) if expr.ty == Type::Date => self.dated(Side::of(expr, &value)),
            other => other,
        }
    }

    fn fact(&self, name: &str) -> Evaluated {
        let shadowing = self.frames.iter().rev().find_map(|frame| match frame {
            Frame::Item {
                item: Value::Context(fields),
                open: true,
            } => fields.lookup(name),
            _ => None,
        });
        shadowing
            .or_else(|| self.facts.lookup(name))
            .ok_or_else(|| EvalError::missing(name))
    }

    fn local(&self, name: &str) -> Evaluated {
        // An outer filter's `item` must not be taken for this one's position.
        let innermost = self
            .frames
            .iter()
            .rfind(|frame| matches!(frame, Frame::Item { .. } | Frame::NoItem));
        if name == "item" && matches!(innermost, Some(Frame::NoItem)) {
            return Err(EvalError::missing(name));
        }
        let bound = self.frames.iter().rev().find_map(|frame| match frame {
            Frame::Variable(variable, value) => (**variable == *name).then(|| value.clone()),
            Frame::Entries(entries) => entries.lookup(name),
            Frame::NoItem => None,
            Frame::Item { item, .. } => {
                let field = if let Value::Context(fields) = item {
                    fields.lookup(name)
                } else {
                    None
                };
                field.or_else(|| (name == "item").then(|| item.clone()))
            }
        });
        let may_be_fact = || {
            self.frames
                .iter()
                .any(|frame| matches!(frame, Frame::Item { open: true, .. } | Frame::NoItem))
        };
        bound
            .or_else(|| may_be_fact().then(|| self.facts.lookup(name)).flatten())
            .ok_or_else(|| EvalError::missing(name))
    }

    fn truth(&mut self, expr: &Expr) -> Result<Truth, EvalError> {
        match self.evaluate(expr)? {
            Value::Null => Ok(None),
            Value::Boolean(flag) => Ok(Some(flag)),
            other => Err(self.wrong_type("true or false", expr, &other)),
        }
    }

    fn holds(&mut self, condition: &Expr) -> Result<bool, EvalError> {
        let truth = self.truth(condition)?;
        if truth.is_none() {
            self.note(Note::NullCondition, condition);
        }
        Ok(truth == Some(true))
    }

    fn logic(&mut self, decisive: bool, sides: [&Expr; 2]) -> Evaluated {
        combine(decisive, sides.into_iter().map(|side| self.truth(side))).map(Value::from)
    }

    fn negate(&mut self, expr: &Expr, operand: &Expr) -> Evaluated {
        match self.evaluate(operand)? {
            Value::Null => Ok(self.note(Note::NullOperand, expr)),
            value => operators::negate(&value)
                .ok_or_else(|| self.wrong_type("a number", operand, &value)),
        }
    }

    fn arithmetic(
        &mut self,
        expr: &Expr,
        operator: Operator,
        left: &Expr,
        right: &Expr,
    ) -> Evaluated {
        let a = self.evaluate(left)?;
        let b = self.evaluate(right)?;
        self.apply(expr, operator, Side::of(left, &a), Side::of(right, &b))
    }

    fn apply(&mut self, expr: &Expr, operator: Operator, left: Side, right: Side) -> Evaluated {
        let (a, b) = if wants_dates(operator, left.value, right.value) {
            (self.dated(left)?, self.dated(right)?)
        } else {
            (left.value.clone(), right.value.clone())
        };
        if (a.is_null() || b.is_null())
            && operators::result_type(operator, &a.ty(), &b.ty()).is_some()
        {
            return Ok(self.note(Note::NullOperand, expr));
        }
        if operator == Operator::Power {
            self.spend(POWER_STEPS)?;
        }
        let applied = operators::apply(operator, &a, &b).map_err(|error| EvalError {
            problem: format!("in `{}`, {}", self.source(expr), error.problem),
            ..error
        })?;
        match applied {
            Applied::Value(value) => self.built(value),
            Applied::Rounded(value) => {
                self.note(Note::Rounded, expr);
                Ok(value)
            }
            Applied::DivisionByZero => Ok(self.note(Note::DivisionByZero, expr)),
            Applied::Mismatch => {
                let problem = format!(
                    "`{}` cannot be worked out from {} and {}",
                    self.source(expr),
                    mention(left.value),
                    mention(right.value)
                );
                Err(self.mismatch(problem, left, right))
            }
        }
    }
}

/// Whether the operation makes sense only if its text operands are dates.
fn wants_dates(operator: Operator, a: &Value, b: &Value) -> bool {
    let suggests_dates = |value: &Value| match value {
        Value::String(text) => operator == Operator::Subtract && has_date_shape(text),
        Value::Null | Value::Date(_) => operator == Operator::Subtract,
        _ => matches!(value.ty(), Type::DaysDuration | Type::MonthsDuration),
    };
    matches!(operator, Operator::Add | Operator::Subtract)
        && (suggests_dates(a) || suggests_dates(b))
}

pub fn check_text_size(bytes: usize) -> Result<(), EvalError> {
    check_size(bytes, MAX_STRING_BYTES, "bytes of text")
}

fn check_list_size(items: usize) -> Result<(), EvalError> {
    check_size(items, MAX_LIST_ITEMS, "items")
}

fn check_size(size: usize, limit: usize, unit: &str) -> Result<(), EvalError> {
    if size > limit {
        return Err(EvalError::new(
            Fault::Limit,
            format!("the result would hold more than {limit} {unit}"),
        ));
    }
    Ok(())
}
