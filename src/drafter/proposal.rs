//! What a drafter puts forward. None of it is trusted until the guard has passed it.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::decision::{HitPolicy, ValueType};
use crate::finding::Reason;
use crate::source::{Clause, Source};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    pub tables: Vec<Table>,
    /// For a block of rules, in place of tables.
    #[serde(default)]
    pub functions: Vec<Function>,
    /// The guard marks whatever else no table cites.
    pub omissions: Vec<Omission>,
}

impl Proposal {
    pub fn append(&mut self, other: Self) {
        self.tables.extend(other.tables);
        self.functions.extend(other.functions);
        self.omissions.extend(other.omissions);
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Table {
    /// In snake case. The guard makes it unique.
    pub id: String,
    /// What it decides, in words.
    pub name: String,
    pub hit_policy: HitPolicy,
    /// The provision as a whole. They cover the default.
    pub cites: Vec<Cite>,
    pub inputs: Vec<Input>,
    pub outputs: Vec<Output>,
    pub rules: Vec<Rule>,
    /// By output.
    pub default: Option<IndexMap<String, Then>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Function {
    /// One Starlark `def`.
    pub code: String,
    /// What it requires, in words.
    pub comment: String,
    /// Clause ids.
    pub cites: Vec<String>,
}

/// A fact that a table reads. Tables share a fact only if they give it the same name, type and
/// citations: the guard renames the others, since alike words can mean different things.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// In snake case.
    pub name: String,
    pub ty: ValueType,
    /// The only values of a string, if the source lists them.
    pub values: Vec<String>,
    /// Only a person may supply it.
    pub judgement: bool,
    pub cites: Vec<Cite>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Output {
    /// In snake case.
    pub name: String,
    pub ty: ValueType,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    /// FEEL unary tests, by input.
    pub when: IndexMap<String, String>,
    /// By output.
    pub then: IndexMap<String, Then>,
    pub annotation: Option<String>,
    pub cites: Vec<Cite>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Then {
    /// A boolean, a number or a string.
    Literal(Value),
    /// FEEL over the table's inputs.
    Formula(String),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Cite {
    pub clause: String,
    /// Some of the clause's own words, exactly.
    pub quote: Option<String>,
}

impl Cite {
    pub(super) fn new(clause: &str, quote: &str) -> Self {
        Self {
            clause: clause.to_owned(),
            quote: (!quote.trim().is_empty()).then(|| quote.to_owned()),
        }
    }

    pub(super) fn naming(clause: &str) -> Self {
        Self::new(clause, "")
    }

    /// A wrong quote still names its clause. The guard's checks say what is wrong with it.
    pub(super) fn clauses<'s>(&self, source: &'s Source) -> Option<Vec<&'s Clause>> {
        let resolve = |quote: Option<&str>| source.resolve(Some(&self.clause), quote).ok();
        resolve(self.quote.as_deref()).or_else(|| resolve(None))
    }
}

/// A clause that the drafter left unmapped, and why.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Omission {
    pub clause: String,
    pub reason: Reason,
    /// For the policy owner.
    pub note: String,
}

impl Omission {
    pub(super) fn new(clause: &str, reason: Reason, note: impl Into<String>) -> Self {
        Self {
            clause: clause.to_owned(),
            reason,
            note: note.into(),
        }
    }

    pub(super) fn unsupported(clause: &str, note: impl Into<String>) -> Self {
        Self::new(clause, Reason::Unsupported, note)
    }
}
