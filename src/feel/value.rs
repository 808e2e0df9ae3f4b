//! Values, and their exact passage to and from JSON.

use std::cmp::Ordering;
use std::fmt::{self, Write};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use indexmap::IndexMap;
use jiff::civil::Date;
use rust_decimal::Decimal;
use serde_json::Value as Json;

use super::limits::MAX_VALUE_DEPTH;
use super::{EvalError, Fault, Type, describe, number, parse_number, temporal};
use crate::wording::excerpt;

/// A FEEL value. Cloning never copies text or items, and `1.0` equals and hashes as `1`.
/// It displays as FEEL.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Value {
    Null,
    Boolean(bool),
    Number(Decimal),
    String(Arc<str>),
    Date(Date),
    /// A days-and-time duration, in seconds.
    DaysDuration(i64),
    /// A years-and-months duration, in months.
    MonthsDuration(i64),
    List(Arc<[Value]>),
    Context(Arc<Context>),
}

impl Value {
    /// Reads JSON exactly. Strings stay strings, even those that spell a date.
    /// An error's `fact` is the path within `json`; see [`EvalError::within`].
    pub fn from_json(json: &Json) -> Result<Self, EvalError> {
        Self::from_json_at(json, 0)
    }

    fn from_json_at(json: &Json, depth: usize) -> Result<Self, EvalError> {
        if depth > MAX_VALUE_DEPTH {
            return Err(EvalError::nested_too_deeply());
        }
        Ok(match json {
            Json::Null => Self::Null,
            Json::Bool(flag) => Self::Boolean(*flag),
            Json::String(text) => text.as_str().into(),
            Json::Number(digits) => {
                parse_number(digits.as_str())
                    .map(Self::Number)
                    .ok_or_else(|| {
                        EvalError::new(
                            Fault::Inexact,
                            number::cannot_be_held(&excerpt(digits.as_str())),
                        )
                    })?
            }
            Json::Array(items) => {
                let read = |(index, item)| {
                    Self::from_json_at(item, depth + 1)
                        .map_err(|error| error.within(&format!("[{}]", index + 1)))
                };
                Self::List(
                    items
                        .iter()
                        .enumerate()
                        .map(read)
                        .collect::<Result<_, _>>()?,
                )
            }
            Json::Object(fields) => {
                let read = |(name, field): (&String, _)| match Self::from_json_at(field, depth + 1)
                {
                    Ok(value) => Ok((Arc::<str>::from(name.as_str()), value)),
                    Err(error) => Err(error.within(name)),
                };
                fields
                    .iter()
                    .map(read)
                    .collect::<Result<Context, _>>()?
                    .into()
            }
        })
    }

    /// Numbers keep their digits and have no exponent; dates and durations become ISO strings.
    pub fn to_json(&self) -> Json {
        match self {
            Self::Null => Json::Null,
            Self::Boolean(flag) => Json::Bool(*flag),
            Self::Number(_) => {
                let digits = self.to_string();
                digits.parse().map_or(Json::String(digits), Json::Number)
            }
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Context(fields) => fields
                .iter()
                .map(|(name, value)| (name, value.to_json()))
                .collect(),
            _ => Json::String(self.to_text()),
        }
    }

    /// What FEEL's `string()` gives: text without quotes, and dates and durations in ISO form.
    pub fn to_text(&self) -> String {
        match self {
            Self::String(text) => text.to_string(),
            Self::Date(date) => date.to_string(),
            Self::DaysDuration(seconds) => temporal::format_seconds(*seconds),
            Self::MonthsDuration(months) => temporal::format_months(*months),
            _ => self.to_string(),
        }
    }

    /// The value in plain words: 1,000, yes, “glass”, 1 April 2027.
    pub fn describe(&self) -> String {
        describe::value(self)
    }

    /// The outermost type: a list's items and a context's fields are left unknown.
    pub fn ty(&self) -> Type {
        match self {
            Self::Null => Type::Null,
            Self::Boolean(_) => Type::Boolean,
            Self::Number(_) => Type::Number,
            Self::String(_) => Type::String,
            Self::Date(_) => Type::Date,
            Self::DaysDuration(_) => Type::DaysDuration,
            Self::MonthsDuration(_) => Type::MonthsDuration,
            Self::List(_) => Type::list(Type::Any),
            Self::Context(_) => Type::open_context(),
        }
    }

    /// Whether this is null.
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// The flag, if this is true or false.
    pub fn as_boolean(&self) -> Option<bool> {
        match self {
            Self::Boolean(flag) => Some(*flag),
            _ => None,
        }
    }

    /// What a `days` column holds: a days-and-time duration as a number of days, or a number as it is.
    pub fn as_days(&self) -> Option<Decimal> {
        match self {
            Self::Number(days) => Some(*days),
            Self::DaysDuration(seconds) => number::divide((*seconds).into(), temporal::DAY.into())
                .ok()
                .map(|days| days.value),
            _ => None,
        }
    }

    /// The order of two numbers, strings, dates or like durations; `None` for any other pair.
    pub fn order(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => Some(a.cmp(b)),
            (Self::String(a), Self::String(b)) => Some(a.cmp(b)),
            (Self::Date(a), Self::Date(b)) => Some(a.cmp(b)),
            (Self::DaysDuration(a), Self::DaysDuration(b))
            | (Self::MonthsDuration(a), Self::MonthsDuration(b)) => Some(a.cmp(b)),
            _ => None,
        }
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Boolean(flag)
    }
}

impl From<Decimal> for Value {
    fn from(number: Decimal) -> Self {
        Self::Number(number)
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Number(number.into())
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl From<Vec<Value>> for Value {
    fn from(items: Vec<Value>) -> Self {
        Self::List(items.into())
    }
}

impl From<Context> for Value {
    fn from(fields: Context) -> Self {
        Self::Context(Arc::new(fields))
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Boolean(flag) => write!(f, "{flag}"),
            Self::Number(number) if number.is_zero() => write!(f, "{}", number.abs()),
            Self::Number(number) => write!(f, "{number}"),
            Self::String(text) => write_quoted(f, text),
            Self::Date(date) => write!(f, "date(\"{date}\")"),
            Self::DaysDuration(_) | Self::MonthsDuration(_) => {
                write!(f, "duration(\"{}\")", self.to_text())
            }
            Self::List(items) => {
                f.write_char('[')?;
                for (index, item) in items.iter().enumerate() {
                    write!(f, "{}{item}", if index == 0 { "" } else { ", " })?;
                }
                f.write_char(']')
            }
            Self::Context(fields) => {
                f.write_char('{')?;
                for (index, (name, value)) in fields.iter().enumerate() {
                    f.write_str(if index == 0 { "" } else { ", " })?;
                    write_quoted(f, name)?;
                    write!(f, ": {value}")?;
                }
                f.write_char('}')
            }
        }
    }
}

fn write_quoted(f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    f.write_char('"')?;
    for character in text.chars() {
        match character {
            '"' | '\\' | '\n' | '\r' | '\t' => write!(f, "{}", character.escape_default())?,
            _ if character.is_control() => write!(f, "\\u{:04x}", u32::from(character))?,
            _ => f.write_char(character)?,
        }
    }
    f.write_char('"')
}

/// Named values, collected from `(name, value)` pairs. It keeps their order, but compares without it.
#[derive(Debug, Clone, Default)]
pub struct Context(IndexMap<Arc<str>, Value>);

impl Context {
    /// The value under `name`.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }

    /// Sets `name`, keeping its place if it is already there.
    pub fn insert(&mut self, name: impl Into<Arc<str>>, value: Value) {
        self.0.insert(name.into(), value);
    }

    /// The entries in the order given.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Value)> {
        self.0.iter().map(|(name, value)| (&**name, value))
    }
}

impl<Name: Into<Arc<str>>> FromIterator<(Name, Value)> for Context {
    fn from_iter<I: IntoIterator<Item = (Name, Value)>>(entries: I) -> Self {
        Self(
            entries
                .into_iter()
                .map(|(name, value)| (name.into(), value))
                .collect(),
        )
    }
}

impl PartialEq for Context {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Eq for Context {}

impl Hash for Context {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let mut entries: Vec<_> = self.iter().collect();
        entries.sort_unstable_by_key(|(name, _)| *name);
        entries.hash(state);
    }
}
