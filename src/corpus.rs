//! Labelled policy documents, against which checks and drafters are measured.
//!
//! A document is a folder holding a text and `expected.yaml`. [`Document::read`] splits the text and
//! finds each label's quote in it; [`Draft::of`] writes a golden decision as a cited table, and
//! [`score`] measures any draft against the labels. `docs/measures.md` gives the format, and
//! `docs/evaluation.md` the scoring.

mod draft;
mod limbs;
mod quote;
pub mod score;
#[cfg(test)]
pub(crate) mod tests;

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use draft::{Cell, Column, Draft, Row, Style};
pub use quote::Quote;

use crate::feel::{Scope, Type, UnaryTests, parse_number};
use crate::files::{self, Files};
use crate::source::{Source, SplitError};
use crate::wording::excerpt;
use crate::yaml;

/// The file that holds a document's labels.
pub const LABELS_FILE: &str = "expected.yaml";

/// A text and what a careful reader should make of it.
///
/// INVARIANT: every quote is located in `source`, and every rule's cells are tests of its
/// decision's facts.
#[derive(Debug, Clone)]
pub struct Document {
    pub source: Source,
    pub expected: Expected,
}

/// The contents of [`LABELS_FILE`].
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expected {
    pub title: String,
    pub origin: String,
    pub licence: String,
    /// The name of the text's file.
    pub source: String,
    pub sha256: String,
    /// Who or what wrote the labels.
    pub labels: String,
    /// Provisions that turn on someone's judgement.
    #[serde(default)]
    pub discretion: Vec<Label>,
    /// Wording that looks as if it did.
    #[serde(default)]
    pub not_discretion: Vec<Label>,
    /// A sample: other provisions may make tables too.
    #[serde(default)]
    pub decisions: Vec<Golden>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Label {
    /// Only for readers. The quote says where the label is.
    pub clause: String,
    pub quote: Quote,
}

/// The table that one provision should come to.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Golden {
    /// Only for readers.
    pub clause: String,
    /// From the provision's opening words.
    pub quote: Quote,
    pub facts: Vec<Fact>,
    pub outcome: ValueType,
    pub outcome_unit: Option<String>,
    /// The first match wins.
    pub rules: Vec<GoldenRule>,
    pub default: Option<Outcome>,
    /// What makes it hard to draft.
    #[serde(default)]
    pub hard: Vec<Difficulty>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fact {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: ValueType,
    pub unit: Option<String>,
    /// Tiers of one quantity share a fact, which is quoted at the first.
    pub quote: Quote,
    /// Whether a person must supply it.
    #[serde(default)]
    pub judgement: bool,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GoldenRule {
    /// FEEL unary tests by fact name. A fact that is left out does not matter.
    pub when: BTreeMap<String, String>,
    pub then: Outcome,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ValueType {
    Boolean,
    Number,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Difficulty {
    Exception,
    Nested,
    Tiers,
    Table,
    Prose,
    CrossReference,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Value")]
pub enum Outcome {
    /// True when the provision's stated consequence applies, even if that is a refusal.
    Boolean(bool),
    Number(Decimal),
}

/// Why a folder is not a labelled document.
#[derive(Debug, thiserror::Error)]
pub enum CorpusError {
    #[error("the file “{0}” is missing")]
    Missing(String),
    #[error("{LABELS_FILE}, {place}: {message}")]
    Malformed { place: String, message: String },
    #[error("“{file}” is not the text that was labelled: its SHA-256 is {found}, not {expected}")]
    WrongHash {
        file: String,
        expected: String,
        found: String,
    },
    #[error("the text cannot be split: {0}")]
    Split(#[from] SplitError),
    #[error("the quote “{}” is not in the text", excerpt(.0))]
    QuoteMissing(String),
    #[error("the quote “{}” is in the text more than once", excerpt(.0))]
    QuoteRepeated(String),
}

impl Document {
    /// Reads the files of one document's folder, by their names in it.
    pub fn read(files: &Files) -> Result<Self, CorpusError> {
        let file = |name: &str| (files.get(name)).ok_or(CorpusError::Missing(name.to_owned()));
        let expected = Expected::parse(file(LABELS_FILE)?)?;
        let text = file(&expected.source)?;
        Self::new(expected, Source::split(text.clone())?, files::sha256(text))
    }

    /// `found` is the SHA-256 of the file that `source` was read from.
    pub fn new(mut expected: Expected, source: Source, found: String) -> Result<Self, CorpusError> {
        if !found.eq_ignore_ascii_case(&expected.sha256) {
            return Err(CorpusError::WrongHash {
                file: expected.source,
                expected: expected.sha256,
                found,
            });
        }
        let finder = quote::Finder::new(&source);
        for quote in expected.quotes() {
            finder.locate(quote)?;
        }
        Ok(Self { source, expected })
    }
}

impl Expected {
    pub fn parse(text: &str) -> Result<Self, CorpusError> {
        let document = yaml::parse(LABELS_FILE, text);
        if let Some(fault) = document.faults.into_iter().next() {
            return Err(CorpusError::Malformed {
                place: format!("line {}", fault.line.unwrap_or(1)),
                message: fault.message,
            });
        }
        let json = document.root.map_or(Value::Null, |root| root.to_json());
        let expected: Self =
            serde_path_to_error::deserialize(json).map_err(|error| CorpusError::Malformed {
                place: error.path().to_string(),
                message: error.inner().to_string(),
            })?;
        if expected.source.contains(['/', '\\']) {
            return Err(CorpusError::Malformed {
                place: "source".to_owned(),
                message: "the text must be a file in the same folder".to_owned(),
            });
        }
        for (at, golden) in expected.decisions.iter().enumerate() {
            if let Some(message) = golden.inconsistency() {
                let place = format!("decisions[{at}]");
                return Err(CorpusError::Malformed { place, message });
            }
        }
        Ok(expected)
    }

    fn quotes(&mut self) -> impl Iterator<Item = &mut Quote> {
        let labels = self.discretion.iter_mut().chain(&mut self.not_discretion);
        let in_decisions = self.decisions.iter_mut().flat_map(|golden| {
            let facts = golden.facts.iter_mut().map(|fact| &mut fact.quote);
            facts.chain([&mut golden.quote])
        });
        labels.map(|label| &mut label.quote).chain(in_decisions)
    }
}

impl Golden {
    fn inconsistency(&self) -> Option<String> {
        let mut names = HashSet::new();
        if let Some(fact) = self.facts.iter().find(|fact| !names.insert(&fact.name)) {
            return Some(format!("two facts are named “{}”", fact.name));
        }
        let mut tested = self.rules.iter().flat_map(|rule| rule.when.keys());
        if let Some(name) = tested.find(|name| !names.contains(name)) {
            return Some(format!("a rule tests “{name}”, which is not a fact"));
        }
        for (rule, fact) in self
            .rules
            .iter()
            .flat_map(|rule| self.facts.iter().map(move |it| (rule, it)))
        {
            if let Some(Err(message)) = rule.cell(fact) {
                return Some(message);
            }
        }
        let mut outcomes = self.rules.iter().map(|rule| rule.then).chain(self.default);
        let stray = outcomes.find(|outcome| outcome.ty() != self.outcome)?;
        Some(format!("the outcome {stray} is not a {}", self.outcome))
    }
}

impl GoldenRule {
    /// Its test of a fact, if it has one.
    fn cell(&self, fact: &Fact) -> Option<Result<UnaryTests, String>> {
        let text = self.when.get(&fact.name)?;
        let tests = UnaryTests::parse(text, &Scope::default(), &fact.ty.feel()).ok();
        let tests = tests.filter(|tests| tests.paths().is_empty());
        Some(tests.ok_or_else(|| {
            let (text, name, ty) = (excerpt(text), &fact.name, fact.ty);
            format!("“{text}” is not a test of the {ty} “{name}”")
        }))
    }
}

impl ValueType {
    fn feel(self) -> Type {
        match self {
            Self::Boolean => Type::Boolean,
            Self::Number => Type::Number,
        }
    }
}

impl Outcome {
    pub fn ty(self) -> ValueType {
        match self {
            Self::Boolean(_) => ValueType::Boolean,
            Self::Number(_) => ValueType::Number,
        }
    }
}

impl TryFrom<Value> for Outcome {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value {
            Value::Bool(holds) => Some(Self::Boolean(holds)),
            Value::Number(number) => parse_number(number.as_str()).map(Self::Number),
            _ => None,
        }
        .ok_or("an outcome is true, false or a number that can be held exactly")
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Boolean(holds) => holds.fmt(f),
            Self::Number(number) => number.fmt(f),
        }
    }
}
