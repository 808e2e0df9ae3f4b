//! Judges each iteration's report against the signed criteria, and keeps the score.
//! `docs/criteria-runs.md` is the manual.

mod claims;
mod edition;
mod evidence;
mod export;
mod limit;
mod report;
mod state;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use claims::{Lease, LeaseRequest, Worker};
pub use export::{Iteration, export};
pub use limit::needs_actual;
pub use report::{Phase, reflection_lines};
pub use state::{Hold, LoopStatus, Mark, Standing, State, Status};

use super::{Criterion, Prd};
use crate::party::Party;
use crate::policy::{Case, CaseError, Conclusion, Outcome};
use crate::sequence::{Advance, Given, Sequential};
use crate::time::Time;
use edition::Edition;
use report::{Entry, Report};

/// What a report said, and what was made of it. It is the run's trace.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Trace {
    pub phase: Phase,
    /// A person's word on `Custom` criteria alone, which uses up no iteration.
    pub is_verdict: bool,
    pub worker: Option<String>,
    pub results: Vec<Judged>,
    /// Criteria whose results were lost, because a revision changed or removed them.
    pub reset: Vec<String>,
    pub note: Option<String>,
    pub reflection: Option<Value>,
}

#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Judged {
    pub id: String,
    pub mark: Mark,
    pub evidence: String,
    pub check: Option<String>,
    pub actual: Option<Value>,
    /// How `actual` compared, or why the result is not what the report said.
    pub remark: Option<String>,
}

impl Judged {
    pub fn actual_in_words(&self) -> Option<String> {
        self.actual.as_ref().map(limit::written)
    }
}

fn refuse(code: &'static str, message: impl Into<String>) -> CaseError {
    CaseError {
        code,
        message: message.into(),
        facts: Vec::new(),
    }
}

fn invalid(path: impl Into<String>, message: impl Into<String>) -> CaseError {
    CaseError {
        facts: vec![path.into()],
        ..refuse("invalid_input", message)
    }
}

/// A report on its own: an agent's first.
pub fn evaluate(prd: &Prd, case: &Case<'_>) -> Result<Outcome, CaseError> {
    let given = Given {
        state: Value::Null,
        finished: BTreeSet::new(),
        caller: Party::service(),
        at: Time::EPOCH,
    };
    let step = prd.advance(case.inputs, &given)?;
    Ok(Outcome {
        conclusion: Conclusion::Completed(step.outputs),
        trace: step.trace,
    })
}

impl Sequential for Prd {
    fn alias(&self) -> Option<String> {
        self.front.id()
    }

    /// A child may be named by its file, whose stem is its id.
    fn prerequisites(&self) -> Vec<String> {
        let stem = |written: &String| {
            let name = written.rsplit(['/', '\\']).next().unwrap_or(written);
            name.strip_suffix(".md").unwrap_or(name).to_owned()
        };
        self.front.children().iter().map(stem).collect()
    }

    fn advance(&self, inputs: &Value, given: &Given) -> Result<Advance, CaseError> {
        self.judge_report(inputs, given, Edition::LATEST)
    }

    fn replay(&self, inputs: &Value, given: &Given, trace: &Value) -> Result<Advance, CaseError> {
        self.judge_report(inputs, given, Edition::of(trace))
    }

    fn is_done(&self, state: &Value) -> bool {
        let passes = |state: State| self.criteria.iter().all(|it| state.passes(it));
        State::read(state).is_ok_and(passes)
    }

    fn awaits_person(&self, state: &Value) -> bool {
        State::read(state).is_ok_and(|state| !state.awaiting_person(self).is_empty())
    }
}

impl Prd {
    fn judge_report(
        &self,
        inputs: &Value,
        given: &Given,
        edition: Edition,
    ) -> Result<Advance, CaseError> {
        let mut state = State::read(&given.state)?;
        let reset = state.carry_over(self);
        state.drop_lapsed_leases(self, given.at);
        state.require_running()?;
        let report = Report::read(inputs)?;
        let criteria = report.criteria(self)?;
        let is_verdict = given.caller.is_person()
            && !criteria.is_empty()
            && criteria.iter().all(|it| it.needs_person());
        let worker = Worker {
            holder: given.caller.clone(),
            worker: report.worker.clone(),
        };
        if !is_verdict {
            state.require_iterations(self)?;
            state.use_lease(&worker, &criteria)?;
            state.begin_iteration(report.phase);
        }
        let (mut results, mut faults) = (Vec::new(), Vec::new());
        for (at, (entry, criterion)) in report.results.into_iter().zip(criteria).enumerate() {
            match judge(criterion, entry, &given.caller, edition) {
                Ok(judged) => {
                    state.record(criterion, judged.mark);
                    results.push(judged);
                }
                Err((field, fault)) => faults.push((
                    format!("results[{at}].{field}"),
                    format!("{}: {fault}", criterion.id),
                )),
            }
        }
        report::refuse_all(faults)?;
        state.note_failures(self, is_verdict);
        let trace = Trace {
            phase: report.phase,
            is_verdict,
            worker: report.worker,
            results,
            reset,
            note: report.note,
            reflection: report.reflection,
        };
        Ok(Advance {
            outputs: json!(state.standing(self, &given.finished)),
            trace: edition.noted_in(json!(trace)),
            state: json!(state),
            lesson: trace.reflection,
        })
    }
}

/// A fault names the field that it is in.
fn judge(
    criterion: &Criterion,
    entry: Entry,
    caller: &Party,
    edition: Edition,
) -> Result<Judged, (&'static str, String)> {
    let evidence = entry.evidence.unwrap_or_default().trim().to_owned();
    let (mut mark, mut remark) = (Mark::Failed, None);
    if criterion.needs_person() && !caller.is_person() {
        if entry.passed {
            let fault = "only a person can pass a Custom criterion, in the browser. Send “passed”: false, with evidence for them to read.";
            return Err(("passed", fault.to_owned()));
        }
        mark = Mark::Offered;
    } else if entry.passed {
        evidence::require(criterion, &evidence, entry.check.as_deref())
            .map_err(|fault| ("evidence", fault.to_owned()))?;
        let measured = limit::compare(criterion, entry.actual.as_ref(), edition);
        let measured = measured.map_err(|fault| ("actual", fault))?;
        if measured.iter().all(|it| it.holds) {
            mark = Mark::Passed;
        }
        let remarks = Vec::from_iter(measured.into_iter().map(|it| it.remark));
        remark = (!remarks.is_empty()).then(|| remarks.join(" "));
    }
    Ok(Judged {
        id: criterion.id.clone(),
        mark,
        evidence,
        check: entry.check,
        actual: entry.actual,
        remark,
    })
}
