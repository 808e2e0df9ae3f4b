//! Recorded runs.

use std::sync::LazyLock;

use serde::Serialize;
use serde_json::Value;
use sqlx::FromRow;

use super::drafts::DraftId;
use super::run_search::RunFilter;
use super::{Conn, Json, Result, Tx, sql};
use crate::party::Party;
use crate::policy::{Answers, Question};
use crate::service::gate::Permit;
use crate::time::Time;

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    strum::Display,
    strum::EnumString,
    utoipa::ToSchema,
)]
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
    /// What people have answered, in order.
    #[sqlx(skip)]
    pub judgements: Vec<Judgement>,
}

impl Run {
    pub fn answers(&self) -> Answers {
        self.judgements
            .iter()
            .map(|judgement| (judgement.question.id.clone(), judgement.answer.0.clone()))
            .collect()
    }
}

/// One person's answer to one question of a run.
#[derive(Debug, Clone, FromRow, Serialize, utoipa::ToSchema)]
pub struct Judgement {
    #[schema(value_type = Question)]
    pub question: Json<Question>,
    #[schema(value_type = Value)]
    pub answer: Json<Value>,
    pub reason: String,
    pub judged_by: String,
    pub judged_at: Time,
}

/// The condition, on a row of `runs`, that no revocation has come since the run began. Later
/// revisions count: revoking one means that nothing of the draft runs.
macro_rules! not_revoked_since {
    () => {
        "NOT EXISTS (SELECT 1 FROM enactments WHERE enactments.draft_id = runs.draft_id
                     AND enactments.revision >= runs.revision AND revoked_at IS NOT NULL)"
    };
}

/// Sorts after every run id, in either database's collation.
pub(super) const LAST_ID: &str = "ffffffff-ffff-ffff-ffff-ffffffffffff";

impl Conn {
    pub async fn find_run(&mut self, id: &str) -> Result<Option<Run>> {
        let query = sql(
            "SELECT runs.*, name AS draft FROM runs JOIN drafts ON drafts.id = draft_id WHERE runs.id = $1",
        );
        let Some(mut run) = query.bind(id).optional::<Run>(self).await? else {
            return Ok(None);
        };
        run.judgements = self.judgements(id).await?;
        Ok(Some(run))
    }

    pub async fn judgements(&mut self, run: &str) -> Result<Vec<Judgement>> {
        sql("SELECT * FROM judgements WHERE run_id = $1 ORDER BY position")
            .bind(run)
            .all(self)
            .await
    }

    /// The ids of the runs that wait for a person and can still complete, oldest first.
    pub async fn awaiting_runs(&mut self, after: Option<&str>, limit: i64) -> Result<Vec<String>> {
        sql(concat!(
            "SELECT id FROM runs WHERE status = 'awaiting_judgement' AND id > $1 AND ",
            not_revoked_since!(),
            " ORDER BY id LIMIT $2"
        ))
        .bind(after.unwrap_or_default())
        .bind(limit)
        .column(self)
        .await
    }

    /// Newest first, with their judgements and without their traces.
    pub async fn completed_runs(
        &mut self,
        draft: DraftId,
        before: Option<&str>,
        limit: i64,
    ) -> Result<Vec<Run>> {
        let before = before.unwrap_or(LAST_ID);
        let mut runs: Vec<Run> = sql(
            "SELECT runs.id, name AS draft, revision, digest, caller, runs.status, started_at, outputs,
                    entry_point, inputs, questions, 'null' AS trace
             FROM runs JOIN drafts ON drafts.id = draft_id
             WHERE draft_id = $1 AND runs.id < $2 AND runs.status = 'completed' ORDER BY runs.id DESC LIMIT $3",
        )
        .bind(draft)
        .bind(before)
        .bind(limit)
        .all(self)
        .await?;
        let oldest = runs.last().map_or(before, |run| &run.summary.id);
        let judged: Vec<String> =
            sql("SELECT DISTINCT run_id FROM judgements WHERE run_id >= $1 AND run_id < $2")
                .bind(oldest)
                .bind(before)
                .column(self)
                .await?;
        let judged: std::collections::HashSet<String> = judged.into_iter().collect();
        for run in runs
            .iter_mut()
            .filter(|run| judged.contains(&run.summary.id))
        {
            run.judgements = self.judgements(&run.summary.id).await?;
        }
        Ok(runs)
    }

    /// Newest first.
    pub async fn list_runs(
        &mut self,
        draft: Option<DraftId>,
        before: Option<&str>,
        limit: i64,
    ) -> Result<Vec<RunSummary>> {
        let filter = RunFilter {
            draft,
            ..RunFilter::default()
        };
        let rows = self.search_runs(&filter, false, before, limit).await?;
        Ok(rows.into_iter().map(|row| row.summary).collect())
    }
}

impl Tx {
    /// Records a waiting run's judgements from `first_new` on, and what they made of it. Gives `false`,
    /// and records nothing, if a revocation has come since the run began.
    pub async fn resume_run(
        &mut self,
        permit: &Permit,
        run: &Run,
        first_new: usize,
    ) -> Result<bool> {
        let updated = sql(concat!(
            "UPDATE runs SET status = $4, outputs = $5, questions = $6, trace = $7
             WHERE id = $1 AND draft_id = $2 AND digest = $3 AND status = 'awaiting_judgement' AND ",
            not_revoked_since!()
        ))
        .bind(&run.summary.id)
        .bind(permit.draft_id())
        .bind(&permit.signed().digest)
        .bind(run.summary.status)
        .bind_optional_json(run.summary.outputs.as_deref())
        .bind_json(&run.questions)
        .bind_json(&run.trace)
        .execute(self)
        .await?;
        if updated == 0 {
            return Ok(false);
        }
        for (position, judgement) in (0_i64..).zip(&run.judgements).skip(first_new) {
            sql("INSERT INTO judgements (run_id, position, question, answer, reason, judged_by, judged_at)
                 VALUES ($1, $2, $3, $4, $5, $6, $7)")
            .bind(&run.summary.id)
            .bind(position)
            .bind_json(&judgement.question)
            .bind_json(&judgement.answer)
            .bind(&judgement.reason)
            .bind(&judgement.judged_by)
            .bind(judgement.judged_at)
            .apply(self)
            .await?;
        }
        Ok(true)
    }

    /// Promise 1: records a run, which takes the gate's permit. Gives `false`, and records nothing,
    /// if the permitted revision has ceased to be in force since the permit was given.
    pub async fn insert_run(&mut self, permit: &Permit, run: &Run) -> Result<bool> {
        self.insert_runs(permit, &[run]).await
    }

    /// As [`Self::insert_run`], for runs of one revision: all are recorded, or none.
    pub async fn insert_runs(&mut self, permit: &Permit, runs: &[&Run]) -> Result<bool> {
        for runs in runs.chunks(RUNS_PER_INSERT) {
            let mut query = sql(INSERTS[runs.len() - 1].as_str())
                .bind(permit.draft_id())
                .bind(permit.signed().revision)
                .bind(&permit.signed().digest);
            for run in runs {
                query = query
                    .bind(&run.summary.id)
                    .bind(&run.summary.caller)
                    .bind(&run.function)
                    .bind(run.summary.status)
                    .bind(run.summary.started_at)
                    .bind_json(&run.inputs.0)
                    .bind_optional_json(run.summary.outputs.as_deref())
                    .bind_json(&run.questions.0)
                    .bind_json(&run.trace.0);
            }
            // What is in force cannot change under the lock, so only the first can find nothing.
            if query.execute(self).await? == 0 {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// A trip to the database costs more than a row, so rows travel together.
const RUNS_PER_INSERT: usize = 16;

/// The statement that inserts one run, then the one for two, and so on. Without `+ 0`, SQLite would
/// look at those parameters' values, and so parse and plan the statement again on every use.
static INSERTS: LazyLock<[String; RUNS_PER_INSERT]> = LazyLock::new(|| {
    const SHARED: usize = 3;
    const OWN: usize = 9;
    let row = |run: usize| {
        let parameters = (1..=OWN).map(|column| format!("${}", SHARED + run * OWN + column));
        format!("({})", Vec::from_iter(parameters).join(", "))
    };
    std::array::from_fn(|last| {
        format!(
            "INSERT INTO runs (draft_id, revision, digest,
                               id, caller, entry_point, status, started_at, inputs, outputs, questions, trace)
             SELECT drafts.id, in_force, $3, made.* FROM drafts CROSS JOIN (VALUES {}) AS made
             WHERE drafts.id = $1 + 0 AND in_force = $2 + 0",
            Vec::from_iter((0..=last).map(row)).join(", ")
        )
    })
});
