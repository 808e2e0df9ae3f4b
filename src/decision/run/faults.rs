//! Why a case has no outcome.

use indexmap::IndexMap;

use crate::decision::limits::MAX_FINDINGS;
use crate::feel::{EvalError, Fault};
use crate::policy::CaseError;
use crate::wording::excerpt;

/// The bad facts of a case, gathered so that the caller hears of them all at once.
#[derive(Default)]
pub struct Faults(IndexMap<String, String>);

impl Faults {
    /// `problem` follows the fact's name, as in "is missing". A fact's first problem is kept.
    pub fn add(&mut self, fact: &str, problem: &str) {
        self.add_sentence(fact, format!("“{}” {problem}.", excerpt(fact)));
    }

    /// One sentence may blame several facts.
    pub fn add_sentence(&mut self, fact: &str, sentence: String) {
        if self.0.len() < MAX_FINDINGS {
            self.0.entry(excerpt(fact)).or_insert(sentence);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn into_error(self) -> Option<CaseError> {
        let (facts, mut sentences): (Vec<String>, Vec<String>) = self.0.into_iter().unzip();
        sentences.dedup();
        (!facts.is_empty()).then(|| CaseError {
            facts,
            ..failure("invalid_input", sentences.join(" "))
        })
    }
}

pub fn failure(code: &'static str, message: String) -> CaseError {
    CaseError {
        code,
        message,
        facts: Vec::new(),
    }
}

/// `place` is where it happened, as in "rule 2 of “fee”".
pub fn from_feel(error: &EvalError, place: &str) -> CaseError {
    let code = match error.fault {
        Fault::Limit => "limit_exceeded",
        Fault::InvalidArgument if error.fact.is_none() => "evaluation_failed",
        _ => "invalid_input",
    };
    let message = match &error.fact {
        Some(fact) => format!("“{fact}” cannot be used in {place}: {}.", error.problem),
        None => format!("These facts cannot be used in {place}: {}.", error.problem),
    };
    CaseError {
        facts: error.fact.iter().cloned().collect(),
        ..failure(code, message)
    }
}
