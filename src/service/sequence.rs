//! Runs that build on each other. Each reads its draft's state and writes the next in one turn at
//! the write lock, so none is lost, and is stored with what it read, so each replays.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::{Value, json};
use uuid::Uuid;

use super::caller::Caller;
use super::content::Content;
use super::gate::Permit;
use super::paging::{Page, Paging};
use super::runs::{RunRequest, RunView};
use super::work::WorkQueue;
use super::{Error, Refusal, Result, Service, drafts, repeat};
use crate::party::{Party, Scope};
use crate::policy::{CaseError, Conclusion, Outcome};
use crate::sequence::{Advance, Given, Sequential};
use crate::store::drafts::Draft;
use crate::store::runs::{Run, RunStatus, RunSummary};
use crate::store::sequences::Lesson;
use crate::store::{Conn, Json};
use crate::time::Time;

pub(super) fn refusal(error: CaseError) -> Error {
    let is_conflict = error.code != "invalid_input";
    let mut error = Error::from(error);
    if is_conflict {
        error.refusal = Refusal::Conflict;
    }
    error
}

pub(super) fn outcome(advance: Advance) -> Outcome {
    Outcome {
        conclusion: Conclusion::Completed(advance.outputs),
        trace: advance.trace,
    }
}

/// A step off the request threads.
pub(super) async fn step_in(
    queue: &WorkQueue,
    content: &Content,
    step: impl FnOnce(&dyn Sequential) -> Result<Advance, CaseError> + Send + 'static,
) -> Result<Result<Advance, CaseError>> {
    let policy = Arc::clone(&content.policy);
    let stepped = queue.run(move || policy.sequential().map(step)).await?;
    stepped.ok_or_else(|| Error::internal("a step was asked of a kind that takes none"))
}

fn rules_of(permit: &Permit) -> Option<&dyn Sequential> {
    permit.signed().content.policy.sequential()
}

/// The drafts that one waits on, and those that they wait on in turn.
pub(super) struct Prerequisites {
    direct: Vec<String>,
    /// By the name that was written. Where drafts share an alias, each of them must finish.
    drafts: BTreeMap<String, Vec<(String, Permit)>>,
}

impl Prerequisites {
    /// The name of a draft in force that a written name stands for.
    pub fn draft_name(&self, written: &str) -> Option<String> {
        Some(self.drafts.get(written)?.first()?.0.clone())
    }

    /// Worked out afresh each time, so that a failure however far down reopens all above it.
    /// Drafts that wait on each other never finish.
    async fn finished(&self, conn: &mut Conn) -> Result<BTreeSet<String>> {
        let mut done = Vec::new();
        for (name, drafts) in &self.drafts {
            let (mut is_done, mut needs) = (!drafts.is_empty(), Vec::new());
            for (_, permit) in drafts {
                let state = conn.sequence_state(permit).await?;
                let pair = rules_of(permit).zip(state);
                is_done &= pair.is_some_and(|(rules, state)| rules.is_done(&state));
                needs.extend(rules_of(permit).iter().flat_map(|it| it.prerequisites()));
            }
            done.extend(is_done.then_some((name, needs)));
        }
        let mut finished = BTreeSet::new();
        while let Some(next) =
            (done.iter()).position(|(_, needs)| needs.iter().all(|it| finished.contains(it)))
        {
            finished.insert(done.swap_remove(next).0.clone());
        }
        finished.retain(|name| self.direct.contains(name));
        Ok(finished)
    }

    pub async fn given(&self, conn: &mut Conn, state: Value, caller: Party) -> Result<Given> {
        Ok(Given {
            state,
            finished: self.finished(conn).await?,
            caller,
            at: Time::now(),
        })
    }
}

impl Service {
    /// Loads their files, which is slow, so it comes before the lock. Their states are read under it.
    pub(super) async fn prerequisites(&self, rules: &dyn Sequential) -> Result<Prerequisites> {
        let direct = rules.prerequisites();
        let (mut wanted, mut drafts) = (direct.clone(), BTreeMap::new());
        while let Some(written) = wanted.pop() {
            if drafts.contains_key(&written) {
                continue;
            }
            let names = self.store.read().await?.drafts_called(&written).await?;
            let mut found = Vec::new();
            for name in names {
                let Some(permit) = self.permit_if_any(&name).await? else {
                    continue;
                };
                if let Some(rules) = rules_of(&permit)
                    && (name == written || rules.alias().as_ref() == Some(&written))
                {
                    wanted.extend(rules.prerequisites());
                    found.push((name, permit));
                }
            }
            drafts.insert(written, found);
        }
        Ok(Prerequisites { direct, drafts })
    }

    /// `None` where the gate refuses, for work that goes on without that draft.
    pub(super) async fn permit_if_any(&self, name: &str) -> Result<Option<Permit>> {
        match self.permit(name, None).await {
            Err(error) if error.refusal == Refusal::Conflict => Ok(None),
            permit => permit.map(Some),
        }
    }

    /// `None` if the permitted revision has ceased to be in force.
    pub(super) async fn take_step(
        &self,
        caller: &Caller,
        name: &str,
        request: &RunRequest,
        permit: &Permit,
        rules: &dyn Sequential,
    ) -> Result<Option<RunView>> {
        if request.function.is_some() {
            let message = format!("{name} has no functions. Leave “function” out.");
            return Err(Error::invalid("invalid_input", message).about("function"));
        }
        let (signed, party) = (permit.signed(), caller.party());
        let prerequisites = self.prerequisites(rules).await?;
        let mut tx = self.store.write().await?;
        let Some(state) = tx.sequence_state(permit).await? else {
            return Ok(None);
        };
        let given = prerequisites.given(&mut tx, state, party.clone()).await?;
        let (inputs, copy) = (request.inputs.clone(), given.clone());
        let step = move |rules: &dyn Sequential| rules.advance(&inputs, &copy);
        let step = step_in(&self.steps, &signed.content, step).await?;
        let step = step.map_err(refusal)?;
        let id = Uuid::now_v7().to_string();
        let run = Run {
            summary: RunSummary {
                id: id.clone(),
                draft: name.to_owned(),
                revision: signed.revision,
                digest: signed.digest.clone(),
                caller: party.clone(),
                status: RunStatus::Completed,
                started_at: given.at,
                outputs: Some(Json(step.outputs)),
            },
            function: None,
            inputs: Json(request.inputs.clone()),
            questions: Json(Vec::new()),
            trace: Json(step.trace),
            judgements: Vec::new(),
        };
        if !tx.insert_run(permit, &run).await? {
            return Ok(None);
        }
        let lesson = step.lesson.as_ref();
        tx.insert_step(permit, &id, &given, lesson).await?;
        tx.save_sequence(permit, rules, &step.state).await?;
        if party.is_person() {
            let inputs_sha256 = crate::files::sha256(request.inputs.to_string());
            let detail =
                json!({"run": id, "revision": signed.revision, "inputs_sha256": inputs_sha256});
            let subject = Draft::subject_for(name);
            tx.audit(&party, "run.reported", &subject, detail).await?;
        }
        repeat::commit(tx, caller, &id).await?;
        Ok(Some(RunView {
            run,
            signed: Arc::clone(signed),
            stopped: false,
        }))
    }

    /// What the next step would be given, were it taken now.
    pub(super) async fn given_now(
        &self,
        draft: &Draft,
        rules: &dyn Sequential,
        caller: Party,
    ) -> Result<Given> {
        let prerequisites = self.prerequisites(rules).await?;
        let mut conn = self.store.read().await?;
        let state = conn.last_sequence_state(draft.id).await?;
        prerequisites.given(&mut conn, state, caller).await
    }

    /// What a recorded run was given, if its kind is sequential.
    pub(super) async fn given_to(&self, content: &Content, run: &Run) -> Result<Option<Given>> {
        if content.policy.sequential().is_none() {
            return Ok(None);
        }
        Ok(self.store.read().await?.given_to(&run.summary.id).await?)
    }

    /// Newest first, from one draft or from all.
    pub async fn list_lessons(
        &self,
        caller: &Caller,
        draft: Option<&str>,
        paging: &Paging,
    ) -> Result<Page<Lesson>> {
        caller.require(Scope::Read)?;
        let mut conn = self.store.read().await?;
        if let Some(name) = draft {
            drafts::find(&mut conn, name).await?;
        }
        let cursor = paging.key();
        let lessons = conn
            .list_lessons(draft.unwrap_or_default(), cursor, paging.rows_to_fetch())
            .await?;
        Ok(paging.page(lessons, |lesson| lesson.run.clone()))
    }
}
