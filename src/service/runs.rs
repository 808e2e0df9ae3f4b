//! Runs, their replay, and previews, which are not runs.

use std::sync::Arc;

use serde_json::Value;
use uuid::Uuid;

use super::caller::{Caller, Person};
use super::content::Content;
use super::gate::{self, Permit, Signed};
use super::paging::{Page, Paging};
use super::{Error, Result, Service, drafts, events, sequence};
use crate::event::Happening;
use crate::party::{Party, Role, Scope};
use crate::policy::{Answers, Case, CaseError, Conclusion, Outcome, Question};
use crate::sequence::Sequential;
use crate::store::runs::{Run, RunStatus, RunSummary};
use crate::store::{Json, Tx};
use crate::time::Time;

/// How often a run starts over when another revision is signed while it is being evaluated.
const ATTEMPTS: usize = 3;

#[derive(Debug, Clone)]
pub struct RunRequest {
    pub inputs: Value,
    /// If given, it must be the revision in force.
    pub revision: Option<i64>,
    pub function: Option<String>,
}

/// A run, and the revision that it ran.
#[derive(Clone)]
pub struct RunView {
    pub run: Run,
    pub signed: Arc<Signed>,
    /// It was waiting when a revocation came, so it can never complete.
    pub stopped: bool,
}

/// What evaluating a recorded run again gave.
#[derive(Debug, Clone)]
pub struct Replay {
    pub identical: bool,
    pub outputs: Option<Value>,
}

/// A conclusion as a run records it.
pub(super) fn record(conclusion: Conclusion) -> (RunStatus, Option<Value>, Vec<Question>) {
    match conclusion {
        Conclusion::Completed(outputs) => (RunStatus::Completed, Some(outputs), Vec::new()),
        Conclusion::AwaitingJudgement(questions) => (RunStatus::AwaitingJudgement, None, questions),
    }
}

pub(super) fn new_run(
    signed: &Signed,
    name: &str,
    caller: Party,
    function: Option<&str>,
    inputs: Value,
    outcome: Outcome,
) -> Run {
    let (status, outputs, questions) = record(outcome.conclusion);
    Run {
        summary: RunSummary {
            id: Uuid::now_v7().to_string(),
            draft: name.to_owned(),
            revision: signed.revision,
            digest: signed.digest.clone(),
            caller,
            status,
            started_at: Time::now(),
            outputs: outputs.map(Json),
        },
        function: function.map(str::to_owned),
        inputs: Json(inputs),
        questions: Json(questions),
        trace: Json(outcome.trace),
        judgements: Vec::new(),
    }
}

/// Records runs, and tells of those that wait. Gives `false` if their revision is no longer in force.
pub(super) async fn insert(tx: &mut Tx, permit: &Permit, runs: &[&Run]) -> Result<bool> {
    if !tx.insert_runs(permit, runs).await? {
        return Ok(false);
    }
    for Run { summary: run, .. } in runs {
        if run.status == RunStatus::AwaitingJudgement {
            let waiting = Happening::RunAwaiting {
                run: run.id.clone(),
                caller: run.caller.clone(),
            };
            events::emit(tx, &run.draft, run.revision, waiting).await?;
        }
    }
    Ok(true)
}

impl Service {
    /// A long evaluation leaves the request threads, but does not queue behind checks.
    pub(super) async fn evaluate(
        &self,
        content: &Content,
        inputs: &Value,
        function: Option<&str>,
        answers: Answers,
    ) -> Result<Result<Outcome, CaseError>> {
        let case = Case {
            inputs,
            function,
            answers: &answers,
        };
        if let Some(outcome) = content.policy.evaluate_briefly(&case, content.source()) {
            return Ok(outcome);
        }
        let queue = match content.policy.is_sandboxed() {
            true => &self.sandboxed_evaluations,
            false => &self.evaluations,
        };
        let (content, inputs, function) =
            (content.clone(), inputs.clone(), function.map(str::to_owned));
        let work = move || {
            let case = Case {
                inputs: &inputs,
                function: function.as_deref(),
                answers: &answers,
            };
            content.policy.evaluate(&case, content.source())
        };
        queue.run(work).await
    }

    /// A run that waits makes an event, and events take turns.
    pub(super) async fn begin_runs(&self, runs: &[&Run]) -> Result<Tx> {
        let waits = runs
            .iter()
            .any(|it| it.summary.status == RunStatus::AwaitingJudgement);
        Ok(match waits {
            true => self.store.write().await?,
            false => self.store.write_run().await?,
        })
    }

    /// Promise 7: the run is committed before its answer is given.
    pub async fn run(&self, caller: &Caller, name: &str, request: &RunRequest) -> Result<RunView> {
        caller.require(Scope::Run)?;
        let mut made = None;
        let make = async {
            let ended = self.make_run(caller, name, request).await;
            let status = ended.as_ref().map(|view| view.run.summary.status);
            self.metrics.count_run(status.map_err(|error| error.code));
            Ok(made.insert(ended?).run.summary.id.clone())
        };
        let id: String = self.once(caller, Box::pin(make)).await?;
        match made {
            Some(view) => Ok(view),
            None => self.load_run(&id).await,
        }
    }

    async fn make_run(&self, caller: &Caller, name: &str, request: &RunRequest) -> Result<RunView> {
        for _ in 0..ATTEMPTS {
            let permit = self.permit(name, request.revision).await?;
            let signed = Arc::clone(permit.signed());
            if let Some(rules) = signed.content.policy.sequential() {
                let step = self.take_step(caller, name, request, &permit, rules);
                match Box::pin(step).await? {
                    Some(view) => return Ok(view),
                    None => continue,
                }
            }
            let outcome = self
                .evaluate(
                    &signed.content,
                    &request.inputs,
                    request.function.as_deref(),
                    Answers::new(),
                )
                .await??;
            let (function, inputs) = (request.function.as_deref(), request.inputs.clone());
            let run = new_run(&signed, name, caller.party(), function, inputs, outcome);
            if let Some(run) = self.record_run(permit, caller.clone(), run).await? {
                return Ok(RunView {
                    run,
                    signed,
                    stopped: false,
                });
            }
        }
        Err(gate::not_signed_off(format!(
            "The revision of {name} in force kept changing. Try again."
        )))
    }

    pub(super) async fn load_run(&self, id: &str) -> Result<RunView> {
        let mut conn = self.store.read().await?;
        let run = conn
            .find_run(id)
            .await?
            .ok_or_else(|| Error::not_found(format!("There is no run {id}.")))?;
        let draft = drafts::find(&mut conn, &run.summary.draft).await?;
        let stopped = run.summary.status == RunStatus::AwaitingJudgement
            && conn
                .is_revoked_since(draft.id, run.summary.revision)
                .await?;
        drop(conn);
        Ok(RunView {
            stopped,
            signed: self.signed(&draft, run.summary.revision).await?,
            run,
        })
    }

    pub async fn find_run(&self, caller: &Caller, id: &str) -> Result<RunView> {
        caller
            .read_if_own(self.load_run(id), |it| &it.run.summary.caller)
            .await
    }

    /// Newest first. Kept for programs that call it.
    pub async fn list_runs(
        &self,
        caller: &Caller,
        draft: Option<&str>,
        paging: &Paging,
    ) -> Result<Page<RunSummary>> {
        caller.require(Scope::Read)?;
        let mut conn = self.store.read().await?;
        let draft = match draft {
            Some(name) => Some(drafts::find(&mut conn, name).await?.id),
            None => None,
        };
        let runs = conn
            .list_runs(draft, paging.key(), paging.rows_to_fetch())
            .await?;
        Ok(paging.page(runs, |run| run.id.clone()))
    }

    /// Checks a run against its own revision, even a revoked one. It makes no new run.
    pub async fn replay(&self, caller: &Caller, id: &str) -> Result<Replay> {
        if caller.party().is_agent() {
            caller.require(Scope::Run)?;
        }
        let RunView { run, signed, .. } = self.find_run(caller, id).await?;
        let (content, function) = (&signed.content, run.function.as_deref());
        let outcome = match self.given_to(content, &run).await? {
            Some(given) => {
                let (inputs, trace) = (run.inputs.0.clone(), run.trace.0.clone());
                let step = move |rules: &dyn Sequential| rules.replay(&inputs, &given, &trace);
                let step = sequence::step_in(&self.evaluations, content, step).await?;
                step.map(sequence::outcome)
            }
            None => {
                self.evaluate(content, &run.inputs, function, run.answers())
                    .await?
            }
        };
        let Ok(outcome) = outcome else {
            return Ok(Replay {
                identical: false,
                outputs: None,
            });
        };
        let (status, outputs, _) = record(outcome.conclusion);
        let recorded = &run.summary;
        let identical = recorded.digest == signed.digest
            && recorded.status == status
            && recorded.outputs.as_deref() == outputs.as_ref();
        Ok(Replay { identical, outputs })
    }

    /// Tries a case on any revision, and records nothing. Only a person can: an agent that could
    /// would have a way round the gate.
    pub async fn preview(
        &self,
        person: &Person,
        name: &str,
        request: &RunRequest,
        answers: Answers,
    ) -> Result<Outcome> {
        person.require(Role::Reviewer)?;
        let (draft, revision) = self.find_revision(name, request.revision).await?;
        let content = self.load_content(&draft, &revision).await?;
        if let Some(rules) = content.policy.sequential() {
            let given = self.given_now(&draft, rules, person.party()).await?;
            let inputs = request.inputs.clone();
            let step = move |rules: &dyn Sequential| rules.advance(&inputs, &given);
            let step = sequence::step_in(&self.evaluations, &content, step).await?;
            return step.map(sequence::outcome).map_err(sequence::refusal);
        }
        Ok(self
            .evaluate(
                &content,
                &request.inputs,
                request.function.as_deref(),
                answers,
            )
            .await??)
    }
}
