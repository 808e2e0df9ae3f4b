//! Recorded runs: their lists, each one's account of itself, and its replay.

mod grounds;
mod list;

use askama::Template;
use axum::Router;
use axum::extract::{Path, State};
use axum::routing::get;

use self::grounds::Grounds;
use super::form::{Fields, Form};
use super::judgement::{AnswerForm, answer_form};
use super::outcome::Account;
use super::page::{Frame, PageResult, go, show};
use super::permalinks::Permalinks;
use super::values::Values;
use crate::http::App;
use crate::service::caller::Person;
use crate::service::drafts::DraftView;
use crate::service::runs::{Replay, RunView};
use crate::service::{Error, Service};
use crate::store::runs::{Run, RunStatus};
use crate::store::sign_offs::{Enactment, SignOff};
use crate::time::Time;
use crate::wording::count;

pub fn routes() -> Router<App> {
    Router::new()
        .merge(list::routes())
        .route("/runs/{id}", get(show_run).post(replay))
        .route("/runs/{id}/judgement", axum::routing::post(judge))
}

#[derive(Template)]
#[template(path = "run.html")]
struct RunPage {
    frame: Frame,
    run: Run,
    links: Permalinks,
    inputs: Values,
    /// The inputs and any outputs, exactly as recorded.
    json: String,
    account: Account,
    sign_offs: Vec<SignOff>,
    enactment: Option<Enactment>,
    /// The revision that next came into force.
    successor: Option<Enactment>,
    in_force: Option<i64>,
    grounds: Grounds,
    /// A printed copy must say how old its banners are.
    now: Time,
    replay: Option<Replay>,
    /// `None` unless the run waits, can still complete, and this person may answer.
    answers: Option<Box<dyn AnswerForm>>,
    /// Whether a revocation has stopped it from ever completing.
    stopped: bool,
    typed: Fields,
}

async fn judge(
    State(app): State<App>,
    person: Person,
    Path(id): Path<String>,
    Form(typed): Form,
) -> PageResult {
    let (service, caller) = (&app.service, person.caller());
    let attempt = async {
        let view = service.find_run(&caller, &id).await?;
        let links = Permalinks::new(&view.run.summary.draft, view.run.summary.revision);
        let kind = service
            .draft(&caller, &links.name, Some(links.revision))
            .await?
            .draft()
            .kind;
        let answers = answer_form(kind, &view, &links)
            .map(|mut form| form.read(&typed))
            .transpose()?;
        service
            .judge(
                &person,
                &id,
                typed.required("seen")?,
                answers.unwrap_or_default(),
                typed.text("reason"),
            )
            .await
    };
    match attempt.await {
        Ok(()) => go(&format!("/runs/{id}")),
        Err(error) => run_page(service, person, &id, typed, Some(error), None).await,
    }
}

async fn show_run(State(app): State<App>, person: Person, Path(id): Path<String>) -> PageResult {
    run_page(&app.service, person, &id, Fields::default(), None, None).await
}

/// A replay changes nothing, so its result is shown in place of a redirect.
async fn replay(
    State(app): State<App>,
    person: Person,
    Path(id): Path<String>,
    _: Form,
) -> PageResult {
    let replay = app.service.replay(&person.caller(), &id).await?;
    let typed = Fields::default();
    run_page(&app.service, person, &id, typed, None, Some(replay)).await
}

async fn run_page(
    service: &Service,
    person: Person,
    id: &str,
    typed: Fields,
    error: Option<Error>,
    replay: Option<Replay>,
) -> PageResult {
    let view = service.find_run(&person.caller(), id).await?;
    let links = Permalinks::new(&view.run.summary.draft, view.run.summary.revision);
    let DraftView {
        standing, report, ..
    } = service
        .draft(&person.caller(), &links.name, Some(links.revision))
        .await?;
    let render = move || {
        let kind = standing.draft.kind;
        let frame =
            Frame::new(&person, "/runs", format!("Run of {}", links.name)).with_error(error);
        let waits = view.run.summary.status == RunStatus::AwaitingJudgement;
        let mut answers = answer_form(kind, &view, &links)
            .filter(|_| waits && !view.stopped && frame.can_review());
        if let (Some(form), Some(_)) = (&mut answers, &frame.error) {
            // Read again, to show what was typed and where it is at fault.
            let _ = form.read(&typed);
        }
        let RunView {
            run,
            signed,
            stopped,
        } = view;
        let outputs = run.summary.outputs.as_deref();
        let mut later = standing
            .enactments
            .iter()
            .filter(|it| it.revision > links.revision);
        let page = RunPage {
            frame,
            stopped,
            typed,
            inputs: Values::new(&run.inputs),
            json: format!(
                "{:#}",
                serde_json::json!({"inputs": run.inputs.0, "outputs": outputs})
            ),
            account: Account::new(
                kind,
                &signed.content,
                &links,
                outputs,
                // The form puts the questions itself.
                if answers.is_some() {
                    &[]
                } else {
                    &run.questions
                },
                &run.trace,
            )?,
            sign_offs: standing.sign_offs_of(links.revision).cloned().collect(),
            enactment: standing.enactment_of(links.revision).cloned(),
            successor: later.next().cloned(),
            in_force: standing.draft.in_force,
            grounds: Grounds::new(kind, &run, &signed, &report, &links),
            now: Time::now(),
            answers,
            links,
            run,
            replay,
        };
        show(&page, &page.frame)
    };
    service.compute(render).await?
}
