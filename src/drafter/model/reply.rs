//! The JSON that a model is asked for, and its translation into a proposal's terms.
//!
//! Strict schemas allow no maps, so cells are lists of pairs. A doc comment on these types would
//! become part of the schema, and so of the prompt.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::decision::{HitPolicy, ValueType};
use crate::drafter::{self, Omission, Then};
use crate::finding::Reason;
use crate::wording::excerpt;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reply {
    pub tables: Vec<Table>,
    pub unmapped: Vec<Unmapped>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Table {
    pub id: String,
    pub name: String,
    hit_policy: Hit,
    cites: Vec<Cite>,
    inputs: Vec<Input>,
    outputs: Vec<Output>,
    rules: Vec<Rule>,
    otherwise: Vec<Outcome>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Hit {
    First,
    Unique,
    Collect,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Type {
    Boolean,
    Number,
    String,
    Date,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Input {
    name: String,
    r#type: Type,
    values: Vec<String>,
    judgement: bool,
    cites: Vec<Cite>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Output {
    name: String,
    r#type: Type,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Rule {
    when: Vec<Condition>,
    then: Vec<Outcome>,
    cites: Vec<Cite>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Condition {
    input: String,
    test: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Outcome {
    output: String,
    value: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Cite {
    clause: String,
    quote: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Unmapped {
    clause: String,
    reason: Why,
    note: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Why {
    Discretion,
    Unsupported,
    External,
}

impl Table {
    pub fn citations(&self) -> Vec<drafter::Cite> {
        let inputs = self.inputs.iter().flat_map(|input| &input.cites);
        let rules = self.rules.iter().flat_map(|rule| &rule.cites);
        cites(self.cites.iter().chain(inputs).chain(rules))
    }

    pub fn translate(&self) -> Result<drafter::Table, String> {
        let input = |input: &Input| drafter::Input {
            name: input.name.clone(),
            ty: input.r#type.into(),
            values: input.values.clone(),
            judgement: input.judgement,
            cites: cites(&input.cites),
        };
        let output = |output: &Output| drafter::Output {
            name: output.name.clone(),
            ty: output.r#type.into(),
        };
        let rule = |rule: &Rule| {
            Ok(drafter::Rule {
                when: row(rule.when.iter().map(|it| (&it.input, it.test.clone())))?,
                then: results(&rule.then)?,
                annotation: None,
                cites: cites(&rule.cites),
            })
        };
        Ok(drafter::Table {
            id: self.id.clone(),
            name: self.name.clone(),
            hit_policy: match self.hit_policy {
                Hit::First => HitPolicy::First,
                Hit::Unique => HitPolicy::Unique,
                Hit::Collect => HitPolicy::Collect,
            },
            cites: cites(&self.cites),
            inputs: self.inputs.iter().map(input).collect(),
            outputs: self.outputs.iter().map(output).collect(),
            rules: self.rules.iter().map(rule).collect::<Result<_, String>>()?,
            default: Some(results(&self.otherwise)?).filter(|row| !row.is_empty()),
        })
    }
}

impl From<Type> for ValueType {
    fn from(ty: Type) -> Self {
        match ty {
            Type::Boolean => Self::Boolean,
            Type::Number => Self::Number,
            Type::String => Self::String,
            Type::Date => Self::Date,
        }
    }
}

impl From<Unmapped> for Omission {
    fn from(unmapped: Unmapped) -> Self {
        Self {
            clause: unmapped.clause,
            reason: match unmapped.reason {
                Why::Discretion => Reason::Discretion,
                Why::Unsupported => Reason::Unsupported,
                Why::External => Reason::External,
            },
            note: unmapped.note,
        }
    }
}

fn cites<'a>(cites: impl IntoIterator<Item = &'a Cite>) -> Vec<drafter::Cite> {
    let cite = |cite: &Cite| drafter::Cite::new(&cite.clause, &cite.quote);
    cites.into_iter().map(cite).collect()
}

fn results(outcomes: &[Outcome]) -> Result<IndexMap<String, Then>, String> {
    let then = |feel: &str| match serde_json::from_str(feel) {
        Ok(literal @ (Value::Bool(_) | Value::Number(_) | Value::String(_))) => {
            Then::Literal(literal)
        }
        _ => Then::Formula(feel.to_owned()),
    };
    row(outcomes.iter().map(|it| (&it.output, then(&it.value))))
}

/// Keeping one of two cells would silently change what the rule says.
fn row<'a, T>(cells: impl Iterator<Item = (&'a String, T)>) -> Result<IndexMap<String, T>, String> {
    let mut row = IndexMap::new();
    for (column, cell) in cells {
        if row.insert(column.clone(), cell).is_some() {
            return Err(format!("One rule has two cells for “{}”.", excerpt(column)));
        }
    }
    Ok(row)
}
