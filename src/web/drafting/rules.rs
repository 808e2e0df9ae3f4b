//! Drafting rules: the page that takes a file or a sentence, and the interview.

use askama::Template;
use axum::extract::State;

use crate::drafter::rules::interview::{Question, Topic};
use crate::http::App;
use crate::kind::Kind;
use crate::service::caller::Person;
use crate::service::drafting::{Begun, DraftingRequest, ModelOffer, Reply};
use crate::service::{Error, Result};
use crate::store::draftings::Drafter;
use crate::store::interviews::StoredInterview;
use crate::web::form::{Fields, Form, Numbered, Query};
use crate::web::page::{Frame, PageResult, go, show};
use crate::web::visitor::Reviewer;
use strum::VariantArray;

#[derive(Template)]
#[template(path = "drafting/rules.html")]
struct StartPage {
    frame: Frame,
    typed: Fields,
    model: Option<ModelOffer>,
    open: Vec<StoredInterview>,
}

/// `?source_sha256=` starts from a document that is already here.
pub async fn start(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Query(query): Query,
) -> PageResult {
    show_start(&app, &person, query, None).await
}

async fn show_start(app: &App, person: &Person, typed: Fields, error: Option<Error>) -> PageResult {
    let page = StartPage {
        frame: Frame::new(person, "/drafts", "Draft rules").with_error(error),
        typed,
        model: app.service.model_offer(Kind::Rules),
        open: app.service.open_interviews(&person.caller()).await?,
    };
    show(&page, &page.frame)
}

pub async fn submit(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Form(mut fields): Form,
) -> PageResult {
    let next = match begin(&app, &person, &mut fields).await {
        Ok(Begun::Drafting(drafting)) => format!("/draftings/{}", drafting.id),
        Ok(Begun::Interview(interview)) => format!("/interviews/{}", interview.id),
        Err(error) => return show_start(&app, &person, fields, Some(error)).await,
    };
    go(&next)
}

/// An upload is added to `fields`, so that a refusal does not lose it.
async fn begin(app: &App, person: &Person, fields: &mut Fields) -> Result<Begun> {
    let caller = person.caller();
    if let Some(file) = fields.uploads.pop() {
        let added = app.service.add_source(&caller, file.document()).await?;
        fields.add("source_sha256".to_owned(), added.upload.sha256);
    }
    let request = DraftingRequest {
        name: fields.text("name").trim().to_owned(),
        source_sha256: fields
            .all("source_sha256")
            .last()
            .cloned()
            .unwrap_or_default(),
        drafter: fields.optional("drafter")?,
        kind: Some(Kind::Rules),
        intent: fields.given("intent").map(str::to_owned),
        interview: fields.optional("interview")?,
        sections: None,
    };
    app.service.begin_drafting(&caller, request).await
}

#[derive(Template)]
#[template(path = "drafting/interview.html")]
struct InterviewPage {
    frame: Frame,
    stored: StoredInterview,
    name: String,
    questions: Vec<Question>,
    saved: bool,
    /// Where the answers will go, if they leave the server.
    sent_to: Option<String>,
}

pub async fn interview(
    State(app): State<App>,
    person: Person,
    Numbered(id): Numbered<i64>,
    Query(query): Query,
) -> PageResult {
    show_interview(&app, &person, id, &query, None).await
}

async fn show_interview(
    app: &App,
    person: &Person,
    id: i64,
    typed: &Fields,
    error: Option<Error>,
) -> PageResult {
    let stored = app.service.interview(&person.caller(), id).await?;
    let (mut name, mut questions) = (stored.subject.name.clone(), stored.interview.questions());
    if error.is_some() {
        typed.text("name").clone_into(&mut name);
        for question in &mut questions {
            question.answer = Some(typed.text(&question.id.to_string()).to_owned());
        }
    }
    let model = app
        .service
        .model_offer(Kind::Rules)
        .filter(|_| stored.subject.drafter == Drafter::Model);
    let page = InterviewPage {
        frame: Frame::new(
            person,
            "/drafts",
            format!("Questions about {}", stored.subject.name),
        )
        .with_error(error),
        saved: typed.has("saved"),
        sent_to: model.map(|it| it.destination),
        stored,
        name,
        questions,
    };
    show(&page, &page.frame)
}

pub async fn answer(
    State(app): State<App>,
    person: Person,
    Numbered(id): Numbered<i64>,
    Form(fields): Form,
) -> PageResult {
    let answer = |&topic: &Topic| (topic, fields.text(&topic.to_string()).to_owned());
    let reply = Reply {
        answers: Topic::VARIANTS.iter().map(answer).collect(),
        name: fields.given("name").map(str::to_owned),
        save_only: fields.has("save"),
    };
    let next = match app
        .service
        .answer_interview(&person.caller(), id, reply)
        .await
    {
        Ok(StoredInterview {
            drafting_id: Some(drafting),
            ..
        }) => format!("/draftings/{drafting}"),
        Ok(_) => format!("/interviews/{id}?saved"),
        Err(error) => return show_interview(&app, &person, id, &fields, Some(error)).await,
    };
    go(&next)
}
