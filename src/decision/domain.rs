//! The values that a column or a fact may take.

use indexmap::IndexSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::report::listed;
use crate::feel::{self, Type, Value};
use crate::wording::excerpt;

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ValueType {
    Number,
    String,
    Boolean,
    Date,
    // A difference of dates, held as a number.
    Days,
}

impl ValueType {
    /// The type that cells and formulas see.
    pub fn feel(self) -> Type {
        match self {
            Self::Number | Self::Days => Type::Number,
            Self::String => Type::String,
            Self::Boolean => Type::Boolean,
            Self::Date => Type::Date,
        }
    }

    /// Whether an expression of this type could give a value that the column admits.
    pub(super) fn could_hold(self, found: &Type) -> bool {
        matches!(
            (self, found),
            (Self::Date, Type::String) | (Self::Days, Type::DaysDuration)
        ) || found.fits(&self.feel())
    }

    /// What a value must be, in words.
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Number => "a number",
            Self::String => "text",
            Self::Boolean => "true or false",
            Self::Date => "a real date written YYYY-MM-DD",
            Self::Days => "a number of days",
        }
    }

    fn convert(self, value: &Value) -> Option<Value> {
        match (self, value) {
            (Self::Days, _) => value.as_days().map(Value::Number),
            (Self::Date, Value::String(text)) => feel::parse_date(text).map(Value::Date),
            _ => (value.ty() == self.feel()).then(|| value.clone()),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Domain {
    pub ty: ValueType,
    /// What is allowed besides null, highest priority first. Empty allows any value of the type.
    pub values: IndexSet<Value>,
    pub nullable: bool,
}

impl Domain {
    /// Any value of a type, and not null.
    pub fn of(ty: ValueType) -> Self {
        Self {
            ty,
            values: IndexSet::new(),
            nullable: false,
        }
    }

    /// The value as the column holds it, or else why not, as in "must be a number, but is "9"".
    pub fn admit(&self, value: &Value) -> Result<Value, String> {
        if value.is_null() && self.nullable {
            return Ok(Value::Null);
        }
        let expected = match self.ty.convert(value) {
            Some(held) if self.values.is_empty() || self.values.contains(&held) => return Ok(held),
            Some(_) => format!("one of {}", listed(&self.values)),
            None => self.ty.phrase().to_owned(),
        };
        let found = match value {
            Value::List(_) | Value::Context(_) => value.ty().to_string(),
            Value::String(text) => format!("the text {}", Value::from(excerpt(text).as_str())),
            _ => value.to_string(),
        };
        Err(format!("must be {expected}, but is {found}"))
    }

    /// Every value, null included, where they can be listed.
    pub fn enumerate(&self) -> Option<Vec<Value>> {
        let mut all: Vec<Value> = match self.ty {
            _ if !self.values.is_empty() => self.values.iter().cloned().collect(),
            ValueType::Boolean => vec![true.into(), false.into()],
            _ => return None,
        };
        all.extend(self.nullable.then_some(Value::Null));
        Some(all)
    }
}
