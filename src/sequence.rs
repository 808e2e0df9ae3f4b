//! What a kind supplies when each of its runs builds on the last.
//!
//! The service keeps one state for such a draft, across its revisions, and never looks inside it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::party::Party;
use crate::policy::CaseError;
use crate::time::Time;

/// INVARIANT: every method is a pure function of the files and its arguments. Replay relies on it.
pub trait Sequential: Sync {
    /// What other drafts may call this one, beside its name.
    fn alias(&self) -> Option<String>;

    /// The names or aliases of the drafts that must be finished before this one is.
    fn prerequisites(&self) -> Vec<String>;

    /// Takes one step. A refusal whose code is not `invalid_input` is a conflict with the state.
    fn advance(&self, inputs: &Value, given: &Given) -> Result<Advance, CaseError>;

    /// Takes a recorded step again. Where a kind's rules have changed, `trace` says which applied.
    fn replay(&self, inputs: &Value, given: &Given, _trace: &Value) -> Result<Advance, CaseError> {
        self.advance(inputs, given)
    }

    /// Whether nothing is left to do, prerequisites aside.
    fn is_done(&self, state: &Value) -> bool;

    fn awaits_person(&self, state: &Value) -> bool;
}

/// All that a step depends on beside the files and its inputs. It is stored with the run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Given {
    /// Null before the first step. An earlier revision may have written it.
    pub state: Value,
    /// Those of its prerequisites that are finished.
    pub finished: BTreeSet<String>,
    pub caller: Party,
    pub at: Time,
}

/// What a step came to. It never waits: what a person has to say is a step of its own.
#[derive(Debug, Clone, PartialEq)]
pub struct Advance {
    pub outputs: Value,
    pub trace: Value,
    pub state: Value,
    /// Something learnt, to be listed with the lessons of other drafts.
    pub lesson: Option<Value>,
}
