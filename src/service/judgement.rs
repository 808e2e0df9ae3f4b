//! Runs that wait for a person, and the answers that complete them.

use serde_json::json;

use super::caller::Person;
use super::paging::{Page, Paging};
use super::runs::{RunView, record};
use super::{Error, Result, Service, drafts, events, text};
use crate::event::Happening;
use crate::party::Role;
use crate::policy::Answers;
use crate::store::Json;
use crate::store::drafts::Draft;
use crate::store::runs::{Judgement, Run, RunStatus};
use crate::time::Time;

/// Makes a record of each answer, which must be to a question that the run is asking now.
fn judgements(
    run: &Run,
    person: &Person,
    mut answers: Answers,
    reason: &str,
) -> Result<Vec<Judgement>> {
    if run.summary.status == RunStatus::Completed {
        return Err(Error::conflict(
            "already_judged",
            "This run has already completed, so your answer was not recorded.",
        ));
    }
    if answers.is_empty() {
        return Err(Error::in_field("answers", "Answer at least one question."));
    }
    let reason = text::prose("reason", reason, "Give the reason for your judgement.")?;
    let judged_at = Time::now();
    let answered = run.questions.iter().filter_map(|question| {
        Some(Judgement {
            answer: Json(answers.remove(&question.id)?),
            question: Json(question.clone()),
            reason: reason.clone(),
            judged_by: person.name().to_owned(),
            judged_at,
        })
    });
    let answered = answered.collect();
    if answers.is_empty() {
        Ok(answered)
    } else {
        Err(overtaken())
    }
}

fn overtaken() -> Error {
    Error::conflict(
        "already_judged",
        "Someone else answered first, so your answer was not recorded. The run now stands as shown.",
    )
}

impl Service {
    /// The runs that this person could answer, longest wait first. None awaits a viewer.
    pub async fn awaiting_runs(&self, person: &Person, paging: &Paging) -> Result<Page<RunView>> {
        let ids = match person.role() {
            Role::Viewer => Vec::new(),
            _ => {
                self.store
                    .read()
                    .await?
                    .awaiting_runs(paging.key(), paging.rows_to_fetch())
                    .await?
            }
        };
        let Page { items: ids, next } = paging.page(ids, String::clone);
        let mut items = Vec::new();
        for id in ids {
            match self.load_run(&id).await {
                // One altered revision must not empty everyone's inbox. Its runs cannot complete.
                Err(error) if error.code == "digest_mismatch" => {}
                view => items.push(view?),
            }
        }
        Ok(Page { items, next })
    }

    /// Promise 6: only a [`Person`] answers. They may answer some of the questions: the run then
    /// completes, or waits on those that can still change its outcome. `seen` is how many
    /// judgements the run had when they read it.
    pub async fn judge(
        &self,
        person: &Person,
        id: &str,
        seen: usize,
        answers: Answers,
        reason: &str,
    ) -> Result<()> {
        person.require(Role::Reviewer)?;
        let RunView {
            mut run, signed, ..
        } = self.load_run(id).await?;
        let draft = drafts::find(&mut self.store.read().await?, &run.summary.draft).await?;
        let permit = self.permit_to_finish(&draft, &run).await?;
        if run.judgements.len() != seen {
            return Err(overtaken());
        }
        let given = judgements(&run, person, answers, reason)?;
        run.judgements.extend(given.iter().cloned());
        let outcome = self
            .evaluate(
                &signed.content,
                &run.inputs,
                run.function.as_deref(),
                run.answers(),
            )
            .await??;
        let (status, outputs, questions) = record(outcome.conclusion);
        (run.summary.status, run.summary.outputs) = (status, outputs.map(Json));
        (run.questions, run.trace) = (Json(questions), Json(outcome.trace));

        let mut tx = self.store.write().await?;
        if tx.judgements(id).await?.len() != seen {
            return Err(overtaken());
        }
        if !tx.resume_run(&permit, &run, seen).await? {
            return Err(super::gate::revoked_meanwhile(&run));
        }
        // The answers are about a real person's case, so the log, which is widely read, has only their hash.
        let answers_sha256 = crate::files::sha256(json!(given).to_string());
        let detail = json!({ "run": id, "revision": signed.revision, "status": status, "answers_sha256": answers_sha256 });
        tx.audit(
            &person.party(),
            "run.judged",
            &Draft::subject_for(&draft.name),
            detail,
        )
        .await?;
        if status == RunStatus::Completed {
            let completed = Happening::RunCompleted {
                run: id.to_owned(),
                caller: run.summary.caller,
                by: person.party(),
            };
            events::emit(&mut tx, &draft.name, signed.revision, completed).await?;
        }
        Ok(tx.commit().await?)
    }
}
