//! A type as DMN has it, and as a draft's values or a JSON Schema.

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value as Json, json};

use crate::decision::{Domain, ValueType};
use crate::exchange::literal;
use crate::feel::ast::{Comparison, Test, Tests};
use crate::feel::{Scope, Type, UnaryTests, Value};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Item {
    pub kind: Kind,
    /// Unary tests that a value must pass.
    pub limits: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Kind {
    #[default]
    Any,
    Value(ValueType),
    /// Camunda's `integer` and `long`.
    Integer,
    Duration(Type),
    /// A time of day, with a date or without.
    Time,
    List(Box<Item>),
    Record(IndexMap<String, Item>),
}

impl From<Kind> for Item {
    fn from(kind: Kind) -> Self {
        let limits = Vec::new();
        Self { kind, limits }
    }
}

impl From<&Domain> for Item {
    fn from(domain: &Domain) -> Self {
        let values = domain.values.iter().map(Value::to_string);
        let values = Vec::from_iter(values.chain(domain.nullable.then(|| "null".to_owned())));
        Self {
            kind: Kind::Value(match domain.ty {
                ValueType::Days => ValueType::Number,
                ty => ty,
            }),
            limits: Vec::from_iter((!domain.values.is_empty()).then(|| values.join(", "))),
        }
    }
}

impl Item {
    pub fn value_type(&self) -> Option<ValueType> {
        match self.kind {
            Kind::Value(ty) => Some(ty),
            Kind::Integer => Some(ValueType::Number),
            _ => None,
        }
    }

    pub fn feel(&self) -> Type {
        match &self.kind {
            Kind::Any | Kind::Time => Type::Any,
            Kind::Value(ty) => ty.feel(),
            Kind::Integer => Type::Number,
            Kind::Duration(ty) => ty.clone(),
            Kind::List(item) => Type::list(item.feel()),
            Kind::Record(fields) => {
                let add =
                    |scope: Scope, (name, item): (&String, &Self)| scope.with(name, item.feel());
                Type::Context(fields.iter().fold(Scope::open(), add).into())
            }
        }
    }

    /// A list's item; anything else is its own.
    pub fn single(&self) -> &Self {
        match &self.kind {
            Kind::List(item) => item,
            _ => self,
        }
    }

    /// What some fields lead to, or the value at which they leave records behind.
    pub fn at(&self, fields: &[String]) -> Option<&Self> {
        match (fields, &self.single().kind) {
            ([first, rest @ ..], Kind::Record(known)) => known.get(first)?.at(rest),
            _ => Some(self),
        }
    }

    /// Whether it, or any part of it, is as described.
    pub fn holds(&self, wanted: &dyn Fn(&Self) -> bool) -> bool {
        wanted(self)
            || match &self.kind {
                Kind::List(item) => item.holds(wanted),
                Kind::Record(fields) => fields.values().any(|it| it.holds(wanted)),
                _ => false,
            }
    }

    /// The values that pass every limit that is a list, in the order of the first.
    pub fn values(&self) -> Option<IndexSet<Value>> {
        let lists = self.limits.iter().filter_map(|limit| listed(limit));
        lists.reduce(|kept, next| kept.into_iter().filter(|it| next.contains(it)).collect())
    }

    /// As a draft's `values`.
    pub fn literals(&self) -> Vec<Json> {
        let values = self.values().into_iter().flatten();
        values
            .filter(|it| !it.is_null())
            .map(|it| literal(&it))
            .collect()
    }

    /// The limits that are not lists of values.
    pub fn other_limits(&self) -> impl Iterator<Item = &String> {
        self.limits.iter().filter(|limit| listed(limit).is_none())
    }

    /// A JSON Schema for it. The limits that a schema cannot state are added to `unstated`.
    pub fn schema(&self, nullable: bool, unstated: &mut Vec<String>) -> Json {
        let mut schema = Map::new();
        let ty = match &self.kind {
            Kind::Any => None,
            Kind::Integer => Some("integer"),
            Kind::Value(ValueType::Number | ValueType::Days) => Some("number"),
            Kind::Value(ValueType::Boolean) => Some("boolean"),
            Kind::Value(_) | Kind::Duration(_) | Kind::Time => Some("string"),
            Kind::List(_) => Some("array"),
            Kind::Record(_) => Some("object"),
        };
        if let Some(ty) = ty {
            let ty = if nullable {
                json!([ty, "null"])
            } else {
                json!(ty)
            };
            schema.insert("type".into(), ty);
        }
        schema.extend(match &self.kind {
            Kind::Value(ValueType::Date) => Some(("format".into(), json!("date"))),
            Kind::List(item) => Some(("items".into(), item.schema(true, unstated))),
            Kind::Record(fields) => {
                let fields = fields.iter();
                let fields = fields.map(|(name, it)| (name.clone(), it.schema(true, unstated)));
                Some(("properties".into(), Json::from_iter(fields)))
            }
            _ => None,
        });
        if let Some(mut values) = self.values() {
            values.extend(nullable.then_some(Value::Null));
            schema.insert("enum".into(), values.iter().map(Value::to_json).collect());
        }
        let mut others = Vec::new();
        for limit in self.other_limits() {
            match bounds(limit).filter(|_| self.value_type().is_some()) {
                Some(bounds) => others.push(bounds),
                None => unstated.push(limit.clone()),
            }
        }
        match others.as_slice() {
            [] => {}
            [Json::Object(only)] => schema.extend(only.clone()),
            _ => drop(schema.insert("allOf".into(), others.into())),
        }
        schema.into()
    }
}

fn parsed(limit: &str) -> Option<UnaryTests> {
    UnaryTests::parse(limit, &Scope::closed(), &Type::Any).ok()
}

fn equal_to(test: &Test) -> Option<&Value> {
    match test {
        Test::Compare(Comparison::Equal, operand) => operand.constant(),
        _ => None,
    }
}

fn listed(limit: &str) -> Option<IndexSet<Value>> {
    match parsed(limit)?.ast() {
        Tests::OneOf(tests) => tests.iter().map(|it| equal_to(it).cloned()).collect(),
        _ => None,
    }
}

/// Ranges of numbers, or values left out, as a JSON Schema.
fn bounds(limit: &str) -> Option<Json> {
    let bound = |comparison, value: Option<&Value>| {
        let keyword = match comparison {
            Comparison::Less => "exclusiveMaximum",
            Comparison::LessOrEqual => "maximum",
            Comparison::Greater => "exclusiveMinimum",
            Comparison::GreaterOrEqual => "minimum",
            Comparison::Equal => return Some(("const", value?.to_json())),
            Comparison::NotEqual => return None,
        };
        Some((
            keyword,
            value.filter(|it| it.ty() == Type::Number)?.to_json(),
        ))
    };
    let schema = |test: &Test| {
        let ends = super::grid::comparisons(test).into_iter();
        let ends = ends.map(|(comparison, operand)| bound(comparison, operand.constant()));
        ends.collect::<Option<Json>>().filter(|it| *it != json!({}))
    };
    match parsed(limit)?.ast() {
        Tests::OneOf(tests) => match tests.as_slice() {
            [only] => schema(only),
            _ => Some(json!({"anyOf": tests.iter().map(schema).collect::<Option<Json>>()?})),
        },
        Tests::NoneOf(tests) => {
            let values = tests.iter().map(|it| equal_to(it).map(Value::to_json));
            Some(json!({"not": {"enum": values.collect::<Option<Json>>()?}}))
        }
        Tests::Any => Some(json!({})),
    }
}
