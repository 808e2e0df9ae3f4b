//! What can go wrong in parsing and evaluating, and what an evaluation remarks on without failing.

use std::fmt;

use super::Value;
use super::ast::Span;
use super::limits::{MAX_NOTES, MAX_VALUE_DEPTH};
use crate::wording::excerpt;

/// Why a text was refused.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SyntaxError {
    pub message: String,
    pub remedy: Option<String>,
    /// The bytes at fault, always on character boundaries.
    pub span: Span,
}

impl SyntaxError {
    pub(super) fn new(span: Span, message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            remedy: None,
            span,
        }
    }

    pub(super) fn remedy(mut self, remedy: impl Into<String>) -> Self {
        self.remedy = Some(remedy.into());
        self
    }
}

/// The kind of an [`EvalError`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// A name or field was not supplied.
    MissingFact,
    WrongType,
    /// Text that is not a real date written YYYY-MM-DD, or a date outside the years 0 to 9999.
    ImpossibleDate,
    /// A number too large, too small or too long to hold.
    Inexact,
    /// A value of the right type that a function cannot use, as in `sqrt(-1)`.
    InvalidArgument,
    /// Too many steps, or a value too large or too deeply nested.
    Limit,
}

/// Why an evaluation failed. It displays as the fact, if there is one, followed by the problem.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct EvalError {
    pub fault: Fault,
    /// The path of the fact at fault, such as `loan.due_on`. Always set for a missing fact.
    pub fact: Option<String>,
    /// What is wrong, without the fact's name.
    pub problem: String,
}

impl EvalError {
    pub(super) fn new(fault: Fault, problem: impl Into<String>) -> Self {
        Self {
            fault,
            fact: None,
            problem: problem.into(),
        }
    }

    pub(super) fn missing(path: impl Into<String>) -> Self {
        Self::new(Fault::MissingFact, "no value was given").about(Some(path.into()))
    }

    pub(super) fn wrong_type(expected: impl fmt::Display, found: &Value) -> Self {
        Self::new(
            Fault::WrongType,
            format!("expected {expected}, but found {}", mention(found)),
        )
    }

    pub(super) fn nested_too_deeply() -> Self {
        Self::new(
            Fault::Limit,
            format!("the value is nested more than {MAX_VALUE_DEPTH} levels deep"),
        )
    }

    /// Blames `fact`, unless a fact is already blamed.
    pub(super) fn about(mut self, fact: Option<String>) -> Self {
        self.fact = self.fact.or(fact);
        self
    }

    /// Puts `parent` in front of the fact's path, for an error from inside the value of `parent`.
    #[must_use]
    pub fn within(mut self, parent: &str) -> Self {
        self.fact = Some(match self.fact {
            None => parent.to_owned(),
            Some(path) if path.starts_with('[') => format!("{parent}{path}"),
            Some(path) => format!("{parent}.{path}"),
        });
        self
    }
}

impl fmt::Display for EvalError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.fact {
            Some(fact) => write!(f, "`{fact}`: {}", self.problem),
            None => f.write_str(&self.problem),
        }
    }
}

/// Something that a trace should mention. Each holds the FEEL text concerned, and displays as a sentence.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Note {
    DivisionByZero(String),
    /// Arithmetic or a function met null.
    NullOperand(String),
    /// An `if` took its `else` branch, or a filter dropped an item, because the condition was null.
    NullCondition(String),
    /// A position outside a list, or a function such as `max` of an empty list.
    NoSuchItem(String),
    /// A sum, difference or product needed more than 28 digits.
    Rounded(String),
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::DivisionByZero(text) => write!(f, "`{text}` divides by zero, which gives null"),
            Self::NullOperand(text) => write!(f, "`{text}` works on null, which gives null"),
            Self::NullCondition(text) => write!(f, "`{text}` is null, which counts as not true"),
            Self::NoSuchItem(text) => write!(f, "`{text}` finds no item, which gives null"),
            Self::Rounded(text) => write!(f, "`{text}` was rounded to fit 28 digits"),
        }
    }
}

/// The first hundred distinct notes of one or more evaluations. An empty one allocates nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Notes(Vec<Note>, pub(super) usize);

impl Notes {
    /// The steps that the evaluations took, for a caller that bounds many of them together.
    pub fn steps(&self) -> usize {
        self.1
    }

    /// The notes in the order made.
    pub fn iter(&self) -> impl Iterator<Item = &Note> {
        self.0.iter()
    }

    /// Whether there was nothing to remark on.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn add(&mut self, note: Note) {
        if self.0.len() < MAX_NOTES && !self.0.contains(&note) {
            self.0.push(note);
        }
    }
}

/// A value as a message names it: `the text "9"`, `the number 5`, `a list`.
pub(super) fn mention(value: &Value) -> String {
    match value {
        Value::String(text) => format!("the text {}", Value::from(excerpt(text).as_str())),
        Value::Number(_) => format!("the number {value}"),
        Value::Date(date) => format!("the date {date}"),
        Value::Null | Value::Boolean(_) | Value::DaysDuration(_) | Value::MonthsDuration(_) => {
            value.to_string()
        }
        Value::List(_) | Value::Context(_) => value.ty().to_string(),
    }
}
