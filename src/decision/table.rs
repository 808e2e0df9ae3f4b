//! A decision table as compiled: its columns and rules, with their lines, text and parsed FEEL.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::run::index::Index;
use super::{Citation, Domain, Provenance, ValueType};
use crate::feel::{Expression, Path, Type, UnaryTests, Value};
use crate::finding::Finding;

#[derive(Debug)]
pub struct Table {
    pub file: String,
    /// The line of its id.
    pub line: usize,
    pub id: String,
    pub name: Option<String>,
    pub version: Option<String>,
    pub hit_policy: HitPolicy,
    /// Only under `COLLECT`, and then the table has one output.
    pub aggregation: Option<Aggregation>,
    pub inputs: Vec<Input>,
    pub outputs: Vec<Output>,
    pub rules: Vec<Rule>,
    pub default: Option<DefaultRow>,
    /// They cover the default.
    pub cites: Vec<Citation>,
    pub provenance: Provenance,
    /// What an import left out or changed.
    pub import_notes: Vec<Finding>,
    /// The facts and earlier nodes that it reads, judgements apart, each with a line that reads it.
    pub reads: BTreeMap<Path, usize>,
    /// Built for its first run.
    pub(super) index: OnceLock<Index>,
}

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
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
pub enum HitPolicy {
    Unique,
    First,
    Priority,
    Any,
    Collect,
    #[serde(rename = "RULE ORDER")]
    #[strum(to_string = "RULE ORDER")]
    RuleOrder,
    #[serde(rename = "OUTPUT ORDER")]
    #[strum(to_string = "OUTPUT ORDER")]
    OutputOrder,
}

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
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
pub enum Aggregation {
    Sum,
    Min,
    Max,
    Count,
}

#[derive(Debug)]
pub struct Input {
    pub name: String,
    pub line: usize,
    /// Reads facts and earlier nodes, never other columns. For a judgement it is a plain path.
    pub expression: Expression,
    pub domain: Domain,
    /// For a `judgement: true` input, the id of the question that supplies it.
    pub question: Option<String>,
    pub cites: Vec<Citation>,
}

#[derive(Debug, Clone)]
pub struct Output {
    pub name: String,
    pub line: usize,
    pub domain: Domain,
}

#[derive(Debug)]
pub struct Rule {
    /// Counted from 1.
    pub number: usize,
    pub id: Option<String>,
    pub line: usize,
    /// In column order, without the cells that match anything.
    pub when: Vec<Condition>,
    /// One for each output, in column order.
    pub then: Vec<OutputCell>,
    pub annotation: Option<String>,
    pub cites: Vec<Citation>,
}

/// An input cell.
#[derive(Debug)]
pub struct Condition {
    /// An index into [`Table::inputs`].
    pub column: usize,
    pub line: usize,
    /// It displays as written. Equal cells of a column share one.
    pub tests: Arc<UnaryTests>,
}

/// It displays as FEEL.
#[derive(Debug)]
pub enum OutputCell {
    /// Already checked against its column.
    Literal(Value),
    Formula(Box<Expression>),
}

/// What a table gives when no rule matches.
#[derive(Debug)]
pub struct DefaultRow {
    pub line: usize,
    pub then: Vec<OutputCell>,
}

impl HitPolicy {
    pub(crate) fn gives_list(self, aggregation: Option<Aggregation>) -> bool {
        match self {
            Self::Collect => aggregation.is_none(),
            Self::RuleOrder | Self::OutputOrder => true,
            _ => false,
        }
    }
}

impl Table {
    /// How findings and comments name the default, in the place of a rule's id.
    pub const DEFAULT_LABEL: &str = "default";

    /// Later nodes may read a table's only output as `id.output`, whatever its name.
    pub const ONLY_OUTPUT: &str = "output";

    /// Its name, or else its id.
    pub fn title(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.id)
    }

    /// Whether the result is a list of output objects rather than one.
    pub fn gives_list(&self) -> bool {
        self.hit_policy.gives_list(self.aggregation)
    }

    /// The fields of the result: the outputs, except that a count is a number whatever is counted.
    pub fn result_columns(&self) -> Vec<Output> {
        let mut columns = self.outputs.clone();
        for column in &mut columns {
            match self.aggregation {
                Some(Aggregation::Count) => column.domain = Domain::of(ValueType::Number),
                Some(Aggregation::Sum) => column.domain.values.clear(),
                _ => {}
            }
        }
        columns
    }

    /// The result as later nodes see it.
    pub(super) fn result_type(&self) -> Type {
        let columns = self.result_columns().into_iter();
        let mut fields: Vec<_> = columns.map(|it| (it.name, it.domain.ty.feel())).collect();
        let object = match fields.as_slice() {
            [] => return Type::Any,
            [(_, only)] if !self.gives_list() => {
                fields.push((Self::ONLY_OUTPUT.to_owned(), only.clone()));
                Type::context(fields)
            }
            _ => Type::context(fields),
        };
        if self.gives_list() {
            Type::list(object)
        } else {
            object
        }
    }

    pub fn input_index(&self, name: &str) -> Option<usize> {
        self.inputs.iter().position(|input| input.name == name)
    }
}

impl Rule {
    /// Its id, or else its number: what [`crate::finding::Finding::rule`] holds.
    pub fn label(&self) -> String {
        self.id.clone().unwrap_or_else(|| self.number.to_string())
    }

    /// Its cell in an input column; `None` matches anything.
    pub fn cell(&self, column: usize) -> Option<&Condition> {
        let at = self.when.binary_search_by_key(&column, |cell| cell.column);
        at.ok().map(|at| &self.when[at])
    }
}

impl OutputCell {
    pub fn formula(&self) -> Option<&Expression> {
        match self {
            Self::Literal(_) => None,
            Self::Formula(formula) => Some(formula),
        }
    }
}

impl fmt::Display for OutputCell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Literal(value) => value.fmt(f),
            Self::Formula(formula) => formula.fmt(f),
        }
    }
}

pub fn hit_policy_in_words(policy: HitPolicy, aggregation: Option<Aggregation>) -> &'static str {
    match (policy, aggregation) {
        (HitPolicy::Unique, _) => {
            "Only one rule may apply to a case. If two do, the case is refused."
        }
        (HitPolicy::First, _) => {
            "The rules are tried from the top, and the first that applies decides."
        }
        (HitPolicy::Priority, _) => {
            "If several rules apply, the result that comes first in the list of allowed results wins."
        }
        (HitPolicy::Any, _) => {
            "Several rules may apply if they give the same result. If they differ, the case is refused."
        }
        (HitPolicy::Collect, None) => "Every rule that applies adds its result to a list.",
        (HitPolicy::Collect, Some(Aggregation::Sum)) => {
            "The results of all the rules that apply are added up."
        }
        (HitPolicy::Collect, Some(Aggregation::Min)) => {
            "Of all the rules that apply, the lowest result is taken."
        }
        (HitPolicy::Collect, Some(Aggregation::Max)) => {
            "Of all the rules that apply, the highest result is taken."
        }
        (HitPolicy::Collect, Some(Aggregation::Count)) => {
            "The result is the number of rules that apply."
        }
        (HitPolicy::RuleOrder, _) => {
            "Every rule that applies adds its result to a list, in the order of the rules."
        }
        (HitPolicy::OutputOrder, _) => {
            "Every rule that applies adds its result to a list, in the order of the allowed results."
        }
    }
}
