//! Batches: many cases under one revision, recorded together or not at all.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;
use uuid::Uuid;

use super::caller::Caller;
use super::gate::{self, Permit, Signed};
use super::paging::{Page, Paging};
use super::{Error, Refusal, Result, Service, drafts, repeat, runs};
use crate::batch::results::{self, Line};
use crate::batch::{Cases, Fault, Form, MAX_ROWS, Row};
use crate::grid::{self, Locale};
use crate::party::{Party, Scope};
use crate::policy::{Answers, Case, CaseError};
use crate::store::Json;
use crate::store::batches::{Batch, BatchRow};
use crate::store::runs::{Run, RunStatus};
use crate::time::Time;
use crate::wording::grouped;

/// What a batch may hold in memory until it commits, as the text of its outputs and traces.
const MAX_RECORD_BYTES: usize = 32 << 20;
const MAX_WORK: Duration = Duration::from_secs(60);
/// Other heavy work gets its turn this often.
const TURN: Duration = Duration::from_millis(100);

pub struct BatchRequest {
    pub given: Given,
    /// If given, it must be the revision in force.
    pub revision: Option<i64>,
    pub function: Option<String>,
}

pub enum Given {
    List(Vec<Value>),
    Csv(Vec<u8>, Locale),
}

pub struct BatchView {
    pub batch: Batch,
    pub rows: Vec<BatchRow>,
}

impl BatchView {
    pub fn count(&self, status: RunStatus) -> usize {
        self.rows
            .iter()
            .filter(|it| it.status == Some(status))
            .count()
    }

    pub fn file_name(&self) -> String {
        format!("{}-{}.csv", self.batch.draft, self.batch.id)
    }

    pub fn to_csv(&self) -> Vec<u8> {
        let lines = self.rows.iter().map(|row| Line {
            number: row.number,
            cells: &row.cells,
            status: row.status.map_or("failed".to_owned(), |it| it.to_string()),
            outputs: row.outputs.as_deref(),
            error: row.fault.as_ref().map_or("", |it| &it.detail),
            run: row.run_id.as_deref().unwrap_or_default(),
        });
        results::write(&self.batch.headings, &Vec::from_iter(lines))
    }
}

fn too_large(message: String) -> Error {
    Error::new(Refusal::TooLarge, "limit_exceeded", message)
}

fn in_file(message: String) -> Error {
    Error::invalid("invalid_sheet", message).about("file")
}

fn form_of(signed: &Signed, function: Option<&str>) -> Result<Form> {
    Form::of(&*signed.content.policy, function).map_err(|cause| Error::in_field("function", cause))
}

fn read(signed: &Signed, given: Given, function: Option<&str>) -> Result<Cases> {
    let cases = match given {
        Given::List(inputs) => Cases::listed(inputs),
        Given::Csv(bytes, locale) => {
            let form = form_of(signed, function)?;
            let csv = grid::read_csv(&bytes).map_err(|cause| match cause.is_too_large() {
                true => too_large(format!("The file is too large: {cause}.")),
                false => in_file(format!("The file cannot be read as CSV: {cause}.")),
            })?;
            Cases::read(csv, &form, locale).map_err(in_file)?
        }
    };
    match cases.rows.len() {
        0 => Err(Error::invalid(
            "invalid_request",
            "There is no case to run.",
        )),
        1..=MAX_ROWS => Ok(cases),
        size => Err(too_large(format!(
            "A batch has up to {} cases, and this has {}.",
            grouped(MAX_ROWS),
            grouped(size)
        ))),
    }
}

/// A batch on its way through evaluation.
struct Work {
    signed: Arc<Signed>,
    name: String,
    caller: Party,
    function: Option<String>,
    waiting: std::vec::IntoIter<Row>,
    done: Vec<(BatchRow, Option<Run>)>,
    bytes: usize,
    spent: Duration,
}

impl Work {
    fn take_turn(mut self) -> Result<Self> {
        let began = Instant::now();
        while began.elapsed() < TURN
            && let Some(row) = self.waiting.next()
        {
            let (run, fault) = match self.decide(row.inputs)? {
                Ok(run) => (Some(run), None),
                Err(fault) => (None, Some(Json(fault))),
            };
            let record = BatchRow {
                number: row.number as i64,
                cells: Json(row.cells),
                run_id: run.as_ref().map(|it| it.summary.id.clone()),
                status: run.as_ref().map(|it| it.summary.status),
                outputs: run.as_ref().and_then(|it| it.summary.outputs.clone()),
                fault,
            };
            self.done.push((record, run));
            if self.bytes > MAX_RECORD_BYTES || self.spent + began.elapsed() > MAX_WORK {
                return Err(too_large(format!(
                    "These cases are too much for one batch, and none was recorded. Send fewer than {} at a time.",
                    grouped(self.done.len().max(2))
                )));
            }
        }
        self.spent += began.elapsed();
        Ok(self)
    }

    /// A fault of the machine ends the batch: it says nothing about the case.
    fn decide(&mut self, inputs: Result<Value, Fault>) -> Result<Result<Run, Fault>> {
        let inputs = match inputs {
            Ok(inputs) => inputs,
            Err(fault) => return Ok(Err(fault)),
        };
        let (content, function) = (&self.signed.content, self.function.as_deref());
        let case = Case {
            inputs: &inputs,
            function,
            answers: &Answers::new(),
        };
        match content.policy.evaluate(&case, content.source()) {
            Ok(outcome) => {
                let run = runs::new_run(
                    &self.signed,
                    &self.name,
                    self.caller.clone(),
                    function,
                    inputs,
                    outcome,
                );
                let outputs = run.summary.outputs.as_deref();
                self.bytes +=
                    run.trace.to_string().len() + outputs.map_or(0, |it| it.to_string().len());
                Ok(Ok(run))
            }
            Err(error) if error.code == CaseError::UNAVAILABLE => Err(error.into()),
            Err(error) => Ok(Err(error.into())),
        }
    }
}

impl Service {
    /// Promise 7: every run is committed before any answer is given.
    pub async fn run_batch(
        &self,
        caller: &Caller,
        name: &str,
        request: BatchRequest,
    ) -> Result<BatchView> {
        let id = self.record_batch(caller, name, request).await?;
        self.load_batch(&id).await
    }

    /// Gives the batch's id, and reads none of its rows back.
    pub(crate) async fn record_batch(
        &self,
        caller: &Caller,
        name: &str,
        request: BatchRequest,
    ) -> Result<String> {
        caller.require(Scope::Run)?;
        let make = Box::pin(self.make_batch(caller, name, request));
        self.once(caller, make).await
    }

    async fn permit_batch(&self, name: &str, revision: Option<i64>) -> Result<Permit> {
        let permit = self.permit(name, revision).await?;
        if permit.signed().content.policy.sequential().is_some() {
            let message = format!(
                "Each run of {name} builds on the one before, so they are sent one at a time."
            );
            return Err(Error::invalid("wrong_kind", message));
        }
        Ok(permit)
    }

    async fn make_batch(
        &self,
        caller: &Caller,
        name: &str,
        request: BatchRequest,
    ) -> Result<String> {
        let permit = self.permit_batch(name, request.revision).await?;
        let (signed, function) = (Arc::clone(permit.signed()), request.function.clone());
        let cases = self.read_cases(&permit, request).await?;
        let mut work = Work {
            signed: Arc::clone(&signed),
            name: name.to_owned(),
            caller: caller.party(),
            function,
            waiting: cases.rows.into_iter(),
            done: Vec::new(),
            bytes: 0,
            spent: Duration::ZERO,
        };
        while !work.waiting.as_slice().is_empty() {
            work = self.compute(move || work.take_turn()).await??;
        }
        let batch = Batch {
            id: Uuid::now_v7().to_string(),
            draft: name.to_owned(),
            revision: signed.revision,
            digest: signed.digest.clone(),
            caller: work.caller,
            function: work.function,
            started_at: Time::now(),
            headings: Json(cases.headings),
            size: work.done.len() as i64,
            failed: work.done.iter().filter(|(_, run)| run.is_none()).count() as i64,
        };
        let made = Vec::from_iter(work.done.iter().filter_map(|(_, run)| run.as_ref()));
        let mut tx = self.begin_runs(&made).await?;
        if !tx.insert_batch(permit.draft_id(), &batch).await?
            || !runs::insert(&mut tx, &permit, &made).await?
        {
            return Err(gate::not_signed_off(format!(
                "Revision {} of {name} ceased to be in force while the batch ran, so nothing was recorded.",
                batch.revision
            )));
        }
        for (row, _) in &work.done {
            tx.insert_batch_row(&batch.id, row).await?;
        }
        let id = repeat::commit(tx, caller, batch.id).await?;
        for (row, _) in &work.done {
            let code = row.fault.as_ref().map_or("", |fault| &fault.code);
            self.metrics.count_run(row.status.ok_or(code));
        }
        Ok(id)
    }

    async fn read_cases(&self, permit: &Permit, request: BatchRequest) -> Result<Cases> {
        let signed = Arc::clone(permit.signed());
        self.compute(move || read(&signed, request.given, request.function.as_deref()))
            .await?
    }

    /// How a sheet would be read. Nothing is evaluated or recorded.
    pub async fn read_batch(
        &self,
        caller: &Caller,
        name: &str,
        request: BatchRequest,
    ) -> Result<Cases> {
        caller.require(Scope::Run)?;
        let permit = self.permit_batch(name, request.revision).await?;
        self.read_cases(&permit, request).await
    }

    async fn load_batch(&self, id: &str) -> Result<BatchView> {
        let mut conn = self.store.read().await?;
        let batch = (conn.find_batch(id).await?)
            .ok_or_else(|| Error::not_found("There is no such batch."))?;
        let rows = conn.batch_rows(id).await?;
        Ok(BatchView { batch, rows })
    }

    pub async fn find_batch(&self, caller: &Caller, id: &str) -> Result<BatchView> {
        caller
            .read_if_own(self.load_batch(id), |it| &it.batch.caller)
            .await
    }

    /// Newest first.
    pub async fn list_batches(
        &self,
        caller: &Caller,
        name: &str,
        paging: &Paging,
    ) -> Result<Page<Batch>> {
        caller.require(Scope::Read)?;
        let mut conn = self.store.read().await?;
        let draft = drafts::find(&mut conn, name).await?;
        let batches = conn
            .list_batches(draft.id, paging.key(), paging.rows_to_fetch())
            .await?;
        Ok(paging.page(batches, |batch| batch.id.clone()))
    }
}
