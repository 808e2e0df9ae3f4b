//! What every kind of draft supplies: how to check, compare and run its files.
//!
//! Review, storage and the gate know a revision only through [`Policy`].

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::files::Files;
use crate::finding::{Caveat, CheckRun, Finding, Marker};
use crate::sequence::Sequential;
use crate::source::Source;

/// A revision's files, parsed and compiled. It is built once and shared between requests.
///
/// INVARIANT: every method is a pure function of the files and its arguments. Replay relies on it.
pub trait Policy: Any + Send + Sync {
    /// The provenance that the files give, one claim for each file that gives any.
    fn claims(&self) -> Vec<Claim>;

    /// Runs this kind's checks. Markers for clauses passed over in silence are the caller's job.
    fn check(&self, source: Option<&Source>) -> Checked;

    /// What a signer must acknowledge, besides unmapped clauses.
    fn caveats(&self) -> Vec<Caveat> {
        Vec::new()
    }

    /// The path of a file that is itself what a run gives, so that whoever holds it needs no run.
    /// It can be read in review, but leaves as a file only through the gate.
    fn product(&self) -> Option<&'static str> {
        None
    }

    /// Whether these exist is for the caller to find out, on its server or in its folder.
    fn relatives(&self) -> Vec<Relative> {
        Vec::new()
    }

    /// Evaluates one case. The source only lends the trace its clause ids.
    fn evaluate(&self, case: &Case<'_>, source: Option<&Source>) -> Result<Outcome, CaseError>;

    /// What `evaluate` gives, or `None` where that might hold a thread for long.
    fn evaluate_briefly(
        &self,
        _: &Case<'_>,
        _: Option<&Source>,
    ) -> Option<Result<Outcome, CaseError>> {
        None
    }

    /// Whether `evaluate` waits its turn for a child process, and so must hold up no other kind.
    fn is_sandboxed(&self) -> bool {
        false
    }

    /// What `evaluate` concludes, for those who need no trace.
    fn conclude(&self, case: &Case<'_>) -> Result<Conclusion, CaseError> {
        Ok(self.evaluate(case, None)?.conclusion)
    }

    /// For a kind whose runs build on each other. The service then calls that in place of `evaluate`.
    fn sequential(&self) -> Option<&dyn Sequential> {
        None
    }

    /// Says how outcomes differ from those of an earlier revision.
    fn compare(&self, before: &dyn Policy) -> Behaviour;

    /// The parts that a comment can be attached to, in the order of their files.
    fn rules(&self) -> Vec<RulePlace>;

    /// This revision's files with their citations changed and nothing else, if that can be done safely.
    fn recite(&self, files: &Files, recital: &Recital<'_>) -> Option<Files>;
}

/// How a draft's citations change for another version of its source.
pub struct Recital<'a> {
    /// What to write in place of a clause id; `None` leaves it as it is.
    pub new_id: &'a dyn Fn(&str) -> Option<String>,
    pub source_sha256: &'a str,
}

/// Whether two results are the same, with numbers compared by value: 12.5 is 12.50.
pub fn same_outputs(left: &Value, right: &Value) -> bool {
    use crate::feel::Value as Exact;
    left == right
        || matches!((Exact::from_json(left), Exact::from_json(right)), (Ok(left), Ok(right)) if left == right)
}

/// Why files are not a draft of their kind.
#[derive(Debug, Default)]
pub struct Malformed {
    /// Every format error found.
    pub findings: Vec<Finding>,
    /// What could still be read of their provenance, so that a forged review is named first.
    pub claims: Vec<Claim>,
}

/// What one file says about its own origin. Nothing here is verified.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Claim {
    pub file: String,
    pub line: usize,
    pub generated_by: Option<String>,
    pub source: Option<String>,
    pub source_doc: Option<String>,
    pub source_sha256: Option<String>,
    /// Present whenever the file has a `reviewed_by` or `reviewed_at` key, even an empty one.
    pub review: Option<ReviewClaim>,
}

/// A file's own statement that someone reviewed it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ReviewClaim {
    pub line: usize,
    pub names: Vec<String>,
}

/// What a kind's checks found.
#[derive(Debug, Default)]
pub struct Checked {
    pub findings: Vec<Finding>,
    /// The markers that the draft declares, with their clauses resolved where a source is pinned.
    pub markers: Vec<Marker>,
    /// The ids of the source's clauses that the draft cites.
    pub cited: BTreeSet<String>,
    /// Every check of this kind, whether or not it could run.
    pub checks: Vec<CheckRun>,
    /// What else the kind reports, under keys that stand beside `findings` in the API and in `check`.
    pub details: serde_json::Map<String, Value>,
}

/// Another draft of the same kind that the files name.
#[derive(Debug)]
pub struct Relative {
    /// Its name, or the alias that its own files give it.
    pub name: String,
    pub if_absent: Finding,
}

/// Where a rule stands in its file, and what it says.
#[derive(Debug, Clone, PartialEq)]
pub struct RulePlace {
    pub file: String,
    /// As in [`Finding::rule`].
    pub rule: String,
    /// Whether the author chose `rule`. A mere number shifts when rows are added above it.
    pub named: bool,
    pub line: usize,
    /// The rule on one line, the same however its file is laid out.
    pub text: String,
}

/// One request for an outcome.
#[derive(Debug, Clone, Copy)]
pub struct Case<'a> {
    pub inputs: &'a Value,
    /// For kinds whose files hold several entry points.
    pub function: Option<&'a str>,
    /// What people have answered so far. Judgement never arrives through `inputs`.
    pub answers: &'a Answers,
}

/// Answers by [`Question::id`].
pub type Answers = BTreeMap<String, Value>;

/// What a case came to.
#[derive(Debug, Clone, PartialEq)]
pub struct Outcome {
    pub conclusion: Conclusion,
    /// How it was reached, in a shape that the kind defines. It is stored with the run.
    pub trace: Value,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Conclusion {
    Completed(Value),
    /// The outcome turns on these questions, and on no others. Never empty.
    AwaitingJudgement(Vec<Question>),
}

/// Something that only a person may answer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Question {
    /// Unique within the revision.
    pub id: String,
    /// What is asked, in words.
    pub label: String,
    /// The ids of the clauses that call for the judgement.
    pub clauses: Vec<String>,
    /// What the draft proposes, where a person accepts or overrides a table's result.
    pub recommendation: Option<Value>,
    /// Who the draft says should decide.
    pub decided_by: Option<String>,
}

/// Why a case has no outcome. Nothing is recorded as a run.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct CaseError {
    /// `invalid_input`, `no_match`, `multiple_matches`, `evaluation_failed` or `limit_exceeded`.
    pub code: &'static str,
    pub message: String,
    /// The facts at fault, by their path in the inputs.
    pub facts: Vec<String>,
}

impl CaseError {
    /// The code for a fault of the machine and not of the case, which may pass.
    pub const UNAVAILABLE: &str = "unavailable";
}

/// How outcomes differ between two revisions.
#[derive(Debug, Clone, Default, PartialEq, Serialize, utoipa::ToSchema)]
pub struct Behaviour {
    /// `None` when it could not be decided.
    pub equivalent: Option<bool>,
    pub changes: Vec<OutcomeChange>,
    /// What was not compared or not listed, and why, as sentences.
    pub notes: Vec<String>,
}

/// Inputs whose outcome differs.
#[derive(Debug, Clone, PartialEq, Serialize, utoipa::ToSchema)]
pub struct OutcomeChange {
    /// The cases that change in this way, in words.
    pub region: String,
    pub witness: Value,
    pub before: Value,
    pub after: Value,
}
