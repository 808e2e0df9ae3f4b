//! How a run reached its outcome. A trace is a JSON array of [`Step`]s, in the order evaluated.
//!
//! Traces are stored with runs, so a field may be added but never renamed.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Aggregation, HitPolicy};

/// One decision or expression.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Step {
    /// The node's id, or a lone table's.
    pub node: String,
    /// The table's file, or the workflow's for an expression.
    pub file: String,
    pub state: StepState,
    /// The table's id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hit_policy: Option<HitPolicy>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aggregation: Option<Aggregation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expression: Option<String>,
    /// A table's columns, or the paths that an expression reads.
    pub inputs: Vec<InputValue>,
    /// The rules that decide the result, in table order.
    pub rules: Vec<FiredRule>,
    /// Present when the default decides the result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<UsedDefault>,
    /// What the workflow's node cites.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cites: Vec<Cited>,
    /// The id of every clause cited in this step, each once.
    pub clauses: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub human: Option<HumanDecision>,
    /// Null until the step is decided.
    pub result: Value,
    /// Remarks such as a division by zero.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepState {
    #[default]
    Decided,
    /// It has questions for a person.
    AwaitingJudgement,
    /// It reads a step that is not decided.
    Blocked,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct InputValue {
    pub name: String,
    /// As evaluated. Null for a judgement that has no answer.
    pub value: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judgement: Option<JudgementState>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JudgementState {
    Answered,
    Awaited,
    /// No answer could change this step's result, so nobody is asked.
    Irrelevant,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FiredRule {
    /// Counted from 1.
    pub number: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub annotation: Option<String>,
    /// Without the cells that match anything.
    pub when: Vec<Cell>,
    pub then: Vec<Cell>,
    pub cites: Vec<Cited>,
    /// It fires only for some answers to an irrelevant judgement. The rest give the same result.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub conditional: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct UsedDefault {
    pub then: Vec<Cell>,
    /// The table's own citations.
    pub cites: Vec<Cited>,
    /// As [`FiredRule::conditional`].
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub conditional: bool,
}

/// A cell as written.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    pub column: String,
    pub text: String,
    /// What the column cites.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cites: Vec<Cited>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cited {
    /// Absent only for a quote that no pinned source resolves.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clause: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
}

/// What the table recommended to a person. What they decided is the step's result.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HumanDecision {
    pub recommendation: Value,
    /// Who the draft says should decide.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decided_by: Option<String>,
    /// Absent until they answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overridden: Option<bool>,
}
