//! Tools that use the revision in force.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::drafts::behaviour;
use super::paging::{self, onward};
use super::tool::{Context, Tool, compact, given, joined};
use crate::drift::Status;
use crate::files::{Files, hash_fields, sha256};
use crate::http::body;
use crate::json;
use crate::service::caller::RepeatKey;
use crate::service::runs::{RunRequest, RunView};
use crate::service::{Error, Result};
use crate::store::runs::RunStatus;

fn outcome(context: &Context, view: &RunView) -> Value {
    let run = &view.run.summary;
    let head = json!({
        "id": run.id,
        "status": run.status,
        "revision": run.revision,
        "outputs": run.outputs,
        "reviewed_by": view.signed.provenance.reviewed_by,
        "unmapped_clauses": view.signed.unmapped.len(),
        "url": context.service.public_link(&format!("/runs/{}", run.id)),
    });
    match run.status {
        RunStatus::Completed => head,
        RunStatus::AwaitingJudgement => {
            let questions = Vec::from_iter(view.run.questions.iter().map(compact));
            joined(head, json!({"questions": questions}))
        }
    }
}

fn advice(view: &RunView) -> &'static str {
    match view.run.summary.status {
        _ if view.stopped => {
            "The draft was revoked while this run waited, so it will never have an outcome. Tell the user."
        }
        RunStatus::AwaitingJudgement => {
            "There is no outcome yet. Only a person can answer the questions: give them the url, and call read_run later. Do not run it again."
        }
        RunStatus::Completed if view.signed.unmapped.is_empty() => {
            "Report the outputs as they are. read_run gives the reasons."
        }
        RunStatus::Completed => {
            "Report the outputs as they are. They take no account of the unmapped clauses, which read_draft lists. read_run gives the reasons."
        }
    }
}

/// Decide one case with the revision in force, and put the run on record. It is refused until a person
/// has signed the draft; to try a case before that, write it as a test. Needs the run scope.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunDraft {
    /// The draft.
    name: String,
    /// The facts of the case by name, a function's arguments, or a report against criteria.
    inputs: Option<Map<String, Value>>,
    /// In place of inputs, the same object as JSON text. Use it for a number of more than 15 digits,
    /// which a client may round.
    inputs_json: Option<String>,
    /// The function to call, in a rules draft that has several.
    function: Option<String>,
    /// Refuse unless this revision is the one in force.
    revision: Option<i64>,
    /// Any text that is unique to this case. A repeat with the same key gives the same run.
    idempotency_key: Option<String>,
}

impl Tool for RunDraft {
    const NAME: &str = "run_draft";
    const TITLE: &str = "Run a signed draft";
    const WRITES: bool = true;

    async fn call(self, context: &Context) -> Result<Value> {
        let inputs = match (self.inputs.unwrap_or_default(), given(self.inputs_json)) {
            (inputs, None) => Value::Object(inputs),
            (inputs, Some(text)) if inputs.is_empty() => {
                json::parse(text.as_bytes()).map_err(|cause| {
                    Error::in_field(
                        "inputs_json",
                        format!("inputs_json is not valid JSON: {cause}."),
                    )
                })?
            }
            _ => {
                return Err(Error::in_field(
                    "inputs_json",
                    "Give inputs or inputs_json, and not both.",
                ));
            }
        };
        let request = RunRequest {
            inputs,
            revision: self.revision,
            function: given(self.function),
        };
        let mut caller = context.caller.clone();
        caller.repeat = given(self.idempotency_key).map(|key| {
            let asked = json!([
                self.name,
                request.inputs,
                request.revision,
                request.function
            ]);
            RepeatKey {
                key: sha256(key),
                request_hash: hash_fields([Self::NAME, &asked.to_string()]),
            }
        });
        let view = context.service.run(&caller, &self.name, &request).await?;
        Ok(joined(
            outcome(context, &view),
            json!({"next": advice(&view)}),
        ))
    }
}

/// Read a recorded run: its outcome, any answers that people gave, and the trace of rules and clauses
/// that decided it. Needs the read scope, or run for your own.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadRun {
    /// From run_draft.
    id: String,
    /// From the previous result, to read on.
    cursor: Option<String>,
}

impl Tool for ReadRun {
    const NAME: &str = "read_run";
    const TITLE: &str = "Read a run";

    async fn call(self, context: &Context) -> Result<Value> {
        let view = context.service.find_run(&context.caller, &self.id).await?;
        let run = &view.run;
        let steps = match &run.trace.0 {
            Value::Array(steps) => &steps[..],
            whole => std::slice::from_ref(whole),
        };
        let part = paging::list(steps, self.cursor.as_deref(), |step| compact(step))?;
        let then = match run.summary.status {
            RunStatus::Completed => {
                "Explain the outcome from the trace and its clauses. The url has a page for people."
            }
            RunStatus::AwaitingJudgement => advice(&view),
        };
        let is_first = part.start == 0;
        let rest = compact(json!({
            "draft": run.summary.draft,
            "inputs": is_first.then_some(&run.inputs),
            "judgements": Some(&run.judgements).filter(|it| is_first && !it.is_empty()),
            "trace": part.content,
            "cursor": part.cursor,
            "next": onward(part.cursor.as_deref(), then),
        }));
        Ok(joined(outcome(context, &view), rest))
    }
}

/// Say whether a deployed copy is still the revision in force: MATCH, or DRIFT with a diff. Stores
/// nothing. Needs the read scope.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct VerifyCopy {
    /// The draft.
    name: String,
    /// The copy: each file's exact text by its path.
    files: Files,
    /// From the previous result, to read on.
    cursor: Option<String>,
}

impl Tool for VerifyCopy {
    const NAME: &str = "verify_copy";
    const TITLE: &str = "Verify a copy";
    const LIMIT: usize = body::LARGE;

    async fn call(self, Context { service, caller }: &Context) -> Result<Value> {
        let verified = service.verify(caller, &self.name, self.files).await?;
        let (revision, found) = (verified.revision, verified.verification);
        let status = found.verdict.status;
        if status == Status::Match {
            let next = "The copy is what was signed. There is nothing to do.";
            return Ok(json!({"status": status, "revision": revision, "next": next}));
        }
        let part = paging::text(&found.verdict.diff, self.cursor.as_deref())?;
        let then = format!(
            "Nobody signed this copy. Tell the user. Then restore it from read_files with revision {revision}, or propose the change with revise_draft."
        );
        Ok(compact(json!({
            "status": status,
            "revision": revision,
            "behaviour": found.behaviour.as_ref().filter(|_| part.start == 0).map(behaviour),
            "diff": part.content,
            "cursor": part.cursor,
            "next": onward(part.cursor.as_deref(), &then),
        })))
    }
}
