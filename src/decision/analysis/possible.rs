//! What the rest of a draft lets an expression come to: a fact's declared type or schema, and the
//! values that an earlier node can give.

use std::collections::HashSet;

use serde_json::Value as Json;

use crate::decision::{Aggregation, Decision, Domain, NodeKind, OutputCell, Shape, Table, gate};
use crate::feel::ast::{Comparison, Expr, ExprKind, Operator};
use crate::feel::{Type, Value};

/// How many expressions and branches are followed.
const MAX_DEPTH: usize = 8;

/// It may allow too much, but never too little. The default allows anything.
#[derive(Debug, Default)]
pub struct Possible {
    pub values: Option<HashSet<Value>>,
    pub never_null: bool,
    pub whole: bool,
    pub bounds: Vec<(Comparison, Value)>,
}

impl Possible {
    pub fn of(decision: &Decision, expr: &Expr) -> Self {
        Self::within(decision, expr, MAX_DEPTH).unwrap_or_default()
    }

    fn within(decision: &Decision, expr: &Expr, depth: usize) -> Option<Self> {
        let depth = depth.checked_sub(1)?;
        if let Some(path) = expr.path() {
            return Self::of_path(decision, &path, depth);
        }
        let whole = match &expr.kind {
            ExprKind::Literal(value) => return Some(Self::among([value.clone()])),
            ExprKind::If(_, then, otherwise) => {
                let values = |branch| Self::within(decision, branch, depth)?.listed();
                return Some(Self::among(
                    values(then)?.into_iter().chain(values(otherwise)?),
                ));
            }
            ExprKind::Call(function, _) => ["count", "string length"].contains(&function.name()),
            ExprKind::Field(base, _) => matches!(base.ty, Type::Date | Type::MonthsDuration),
            ExprKind::Arithmetic(Operator::Subtract, a, b) => {
                a.ty == Type::Date || b.ty == Type::Date
            }
            _ => false,
        };
        Some(Self {
            whole: whole && expr.ty != Type::Date,
            ..Self::default()
        })
    }

    fn of_path(decision: &Decision, path: &[String], depth: usize) -> Option<Self> {
        let (root, fields) = path.split_first()?;
        let mut supplied = decision.workflow()?.supplied();
        if let Some((_, shape)) = supplied.find(|(name, _)| name == root) {
            return match shape {
                Shape::Typed(domain) if fields.is_empty() => Some(Self::of_domain(domain)),
                Shape::Schema(gate) => Self::of_field(&gate.schema, fields, gate.nullable),
                _ => None,
            };
        }
        match (
            &decision.nodes().iter().find(|it| it.id == *root)?.kind,
            fields,
        ) {
            (NodeKind::Expression(expression), []) => {
                Self::within(decision, expression.ast(), depth)
            }
            (
                NodeKind::Decision {
                    table,
                    requires_human,
                    ..
                },
                [field],
            ) => Self::of_output(&decision.tables[*table], field, *requires_human),
            _ => None,
        }
    }

    fn of_output(table: &Table, field: &str, overridable: bool) -> Option<Self> {
        let at = output_index(table, field).filter(|_| !table.gives_list())?;
        let declared = Self::of_domain(&table.result_columns()[at].domain);
        let rows = table.rules.iter().map(|rule| &rule.then);
        let rows = rows.chain(table.default.iter().map(|default| &default.then));
        let literals = rows.map(|then| match &then[at] {
            OutputCell::Literal(value) => Some(value.clone()),
            OutputCell::Formula(_) => None,
        });
        Some(match table.aggregation {
            _ if overridable => declared,
            Some(Aggregation::Count) if table.default.is_none() => {
                Self::among((0..=table.rules.len()).map(|count| Value::Number(count.into())))
            }
            Some(Aggregation::Count | Aggregation::Sum) => declared,
            _ => literals
                .collect::<Option<Vec<_>>>()
                .map_or(declared, Self::among),
        })
    }

    fn of_field(schema: &Json, fields: &[String], nullable: bool) -> Option<Self> {
        let (ty, allows_null) = gate::json_type(schema).unwrap_or(("", true));
        if let Some((field, rest)) = fields.split_first() {
            let inner = *gate::properties(schema).get(field.as_str())?;
            return Self::of_field(inner, rest, nullable || allows_null);
        }
        let mut possible = Self::of_domain(&gate::domain(schema)?);
        possible.never_null &= !nullable;
        possible.whole = ty == "integer";
        possible.bounds = bounds(schema);
        Some(possible)
    }

    fn of_domain(domain: &Domain) -> Self {
        Self {
            values: (!domain.values.is_empty()).then(|| domain.values.iter().cloned().collect()),
            never_null: !domain.nullable,
            ..Self::default()
        }
    }

    fn among(values: impl IntoIterator<Item = Value>) -> Self {
        let mut values: HashSet<Value> = values.into_iter().collect();
        Self {
            never_null: !values.remove(&Value::Null),
            values: Some(values),
            ..Self::default()
        }
    }

    fn listed(self) -> Option<Vec<Value>> {
        let null = (!self.never_null).then_some(Value::Null);
        Some(self.values?.into_iter().chain(null).collect())
    }

    pub fn allows(&self, value: &Value) -> bool {
        if value.is_null() {
            return !self.never_null;
        }
        let within = |(comparison, bound): &(Comparison, Value)| {
            value
                .order(bound)
                .is_none_or(|order| comparison.holds(order))
        };
        self.values.as_ref().is_none_or(|it| it.contains(value)) && self.bounds.iter().all(within)
    }
}

/// The limits that a schema puts on a number.
pub fn bounds(schema: &Json) -> Vec<(Comparison, Value)> {
    let keywords = [
        ("minimum", Comparison::GreaterOrEqual),
        ("exclusiveMinimum", Comparison::Greater),
        ("maximum", Comparison::LessOrEqual),
        ("exclusiveMaximum", Comparison::Less),
    ];
    let bound = |(name, comparison)| {
        let json = gate::keyword(schema, name).filter(|it| it.is_number())?;
        Some((comparison, Value::from_json(json).ok()?))
    };
    keywords.into_iter().filter_map(bound).collect()
}

/// The output that a later node reads under this name.
pub fn output_index(table: &Table, field: &str) -> Option<usize> {
    let named = table.outputs.iter().position(|output| output.name == field);
    named.or((field == Table::ONLY_OUTPUT && table.outputs.len() == 1).then_some(0))
}
