//! Policy documents, split into the clauses that a lawyer would cite.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A document's text and its clauses, in reading order.
///
/// It is stored as it was split, so citations keep their meaning when the splitter improves.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Source {
    text: String,
    clauses: Vec<Clause>,
}

/// One provision's own words, without the limbs under it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Clause {
    /// Unique in its document, such as `6(4)(h)(ii)`.
    pub id: String,
    pub parent: Option<String>,
    pub role: Role,
    /// How many clauses stand above it.
    pub depth: usize,
    /// The number or bullet as printed, such as `(ii)`; empty where there is none.
    pub label: String,
    /// The words after the label, without markup, and with each run of white space as one space.
    pub words: String,
    /// Its bytes in the document. The spans of all clauses tile the text.
    pub span: Range<usize>,
}

/// What a clause is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    Provision,
    /// Words after a list that belong to the provision above it.
    Closing,
    Heading,
    Note,
    Example,
    Repealed,
    TableHeader,
    TableRow,
}

impl Clause {
    /// Whether a draft must cite this clause or mark it unmapped.
    pub fn is_operative(&self) -> bool {
        matches!(self.role, Role::Provision | Role::Closing | Role::TableRow)
            && !self.words.is_empty()
    }
}

/// Why a document cannot be split.
#[derive(Debug, thiserror::Error)]
pub enum SplitError {
    #[error("the document has no text")]
    Empty,
}

/// Why a citation does not resolve.
#[derive(Debug, Clone, PartialEq)]
pub struct CitationError {
    pub message: String,
    pub remedy: Option<String>,
}

impl Source {
    pub fn split(text: String) -> Result<Self, SplitError> {
        let _ = text;
        Err(SplitError::Empty)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn clauses(&self) -> &[Clause] {
        &self.clauses
    }

    pub fn clause(&self, id: &str) -> Option<&Clause> {
        self.clauses.iter().find(|clause| clause.id == id)
    }

    /// A clause exactly as it stands in the document, with its label, markup and white space.
    pub fn verbatim(&self, clause: &Clause) -> &str {
        &self.text[clause.span.clone()]
    }

    /// Finds the clauses that a citation covers: one, or several where a quote runs across them.
    pub fn resolve(
        &self,
        clause: Option<&str>,
        quote: Option<&str>,
    ) -> Result<Vec<&Clause>, CitationError> {
        let _ = quote;
        Ok(clause.and_then(|id| self.clause(id)).into_iter().collect())
    }
}
