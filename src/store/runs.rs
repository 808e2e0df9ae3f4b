//! Recorded runs.

use serde::Serialize;
use serde_json::Value;
use sqlx::FromRow;

use super::drafts::DraftId;
use super::{Conn, Json, Result, Tx, sql};
use crate::party::Party;
use crate::policy::Question;
use crate::service::gate::Permit;
use crate::time::Time;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RunStatus {
    Completed,
    AwaitingJudgement,
}

/// A run without its inputs and trace, for lists.
#[derive(Debug, Clone, FromRow)]
pub struct RunSummary {
    pub id: String,
    /// The draft's name.
    pub draft: String,
    pub revision: i64,
    pub digest: String,
    pub caller: Party,
    pub status: RunStatus,
    pub started_at: Time,
    /// `None` until it completes.
    pub outputs: Option<Json<Value>>,
}

#[derive(Debug, Clone, FromRow)]
pub struct Run {
    #[sqlx(flatten)]
    pub summary: RunSummary,
    #[sqlx(rename = "entry_point")]
    pub function: Option<String>,
    pub inputs: Json<Value>,
    /// What a person must still answer.
    pub questions: Json<Vec<Question>>,
    pub trace: Json<Value>,
}

macro_rules! select_summaries {
    ($rest:literal) => {
        sql(concat!(
            "SELECT runs.id, name AS draft, revision, digest, caller, runs.status, started_at, outputs
             FROM runs JOIN drafts ON drafts.id = draft_id ",
            $rest
        ))
    };
}

/// Sorts after every run id, in either database's collation.
const LAST_ID: &str = "ffffffff-ffff-ffff-ffff-ffffffffffff";

impl Conn {
    pub async fn find_run(&mut self, id: &str) -> Result<Option<Run>> {
        sql("SELECT runs.*, name AS draft FROM runs JOIN drafts ON drafts.id = draft_id WHERE runs.id = $1").bind(id).optional(self).await
    }

    /// Newest first.
    pub async fn list_runs(
        &mut self,
        draft: Option<DraftId>,
        before: Option<&str>,
        limit: i64,
    ) -> Result<Vec<RunSummary>> {
        let query = match draft {
            Some(draft) => select_summaries!(
                "WHERE draft_id = $1 AND runs.id < $2 ORDER BY runs.id DESC LIMIT $3"
            )
            .bind(draft),
            None => select_summaries!("WHERE runs.id < $1 ORDER BY runs.id DESC LIMIT $2"),
        };
        query
            .bind(before.unwrap_or(LAST_ID))
            .bind(limit)
            .all(self)
            .await
    }
}

impl Tx {
    /// Promise 1: records a run, which takes the gate's permit. Gives `false`, and records nothing,
    /// if the permitted revision has ceased to be in force since the permit was given.
    pub async fn insert_run(&mut self, permit: &Permit, run: &Run) -> Result<bool> {
        let summary = &run.summary;
        let inserted = sql(
            "INSERT INTO runs (id, draft_id, revision, digest, caller, entry_point, status, started_at, inputs,
                               outputs, questions, trace)
             SELECT $1, id, in_force, $4, $5, $6, $7, $8, $9, $10, $11, $12 FROM drafts WHERE id = $2 AND in_force = $3",
        )
        .bind(&summary.id)
        .bind(permit.draft_id())
        .bind(permit.signed().revision)
        .bind(&permit.signed().digest)
        .bind(&summary.caller)
        .bind(&run.function)
        .bind(summary.status)
        .bind(summary.started_at)
        .bind_json(&run.inputs.0)
        .bind_optional_json(summary.outputs.as_deref())
        .bind_json(&run.questions.0)
        .bind_json(&run.trace.0)
        .execute(self)
        .await?;
        Ok(inserted == 1)
    }
}
