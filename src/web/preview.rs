//! Trying a case on any revision, and running it for real on the one in force.

use std::fmt::Display;

use askama::Template;
use axum::Router;
use axum::extract::{Path, State};
use axum::routing::get;
use serde_json::Value;

use super::draft_head::{DraftHead, Tab};
use super::form::{Fields, Form, Query};
use super::kinds::pages;
use super::opened::Opened;
use super::outcome::Account;
use super::page::{Frame, PageResult, go, show};
use super::permalinks::Permalinks;
use super::visitor::Reviewer;
use crate::http::App;
use crate::json;
use crate::kind::Kind;
use crate::policy::{Answers, Conclusion};
use crate::service::caller::Person;
use crate::service::content::Content;
use crate::service::runs::RunRequest;
use crate::service::{Error, Result, Service};

pub fn routes() -> Router<App> {
    Router::new().route("/drafts/{name}/preview", get(show_form).post(try_case))
}

/// A kind's fields for one case. It displays as HTML.
pub trait CaseForm: Display + Send + Sync {
    /// The entry point that the fields are for, where a draft has several.
    fn function(&self) -> Option<&str> {
        None
    }

    /// False while it only asks which entry point is meant.
    fn takes_a_case(&self) -> bool {
        true
    }

    /// False for a kind whose every run is the same.
    fn takes_facts(&self) -> bool {
        true
    }

    /// Shows a case in the fields, and parts it into a caller's inputs and a person's answers.
    fn fill(&mut self, given: &Value) -> (Value, Answers);

    /// Takes what was posted. The case stands only if there are then no problems.
    fn read(&mut self, form: &Fields) -> (Value, Answers);

    /// Puts a refusal beside the fields that it is about.
    fn blame(&mut self, error: &Error);

    /// The name and message of each field at fault.
    fn problems(&self) -> Vec<(String, String)>;
}

#[derive(Template)]
#[template(path = "preview.html")]
struct PreviewPage {
    frame: Frame,
    head: DraftHead,
    links: Permalinks,
    kind: Kind,
    content: Content,
    form: Box<dyn CaseForm>,
    /// The whole case as JSON, as it was typed or as the fields gave it.
    json: String,
    account: Option<Account>,
    /// Why sound inputs have no outcome. That is a result of the preview, not a fault in the form.
    no_outcome: Option<Error>,
}

async fn show_form(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Path(name): Path<String>,
    Query(query): Query,
) -> PageResult {
    let opened = Opened::read(&app.service, &person, &name, query.optional("revision")?).await?;
    let mut page = PreviewPage::new(&person, opened, &query)?;
    if query.given("inputs").is_some() && page.form.takes_a_case() {
        query.text("inputs").clone_into(&mut page.json);
        let tried = page.try_json(&app.service, &person).await;
        page.refuse(tried.err());
    }
    page.send(&app.service).await
}

async fn try_case(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Path(name): Path<String>,
    Form(form): Form,
) -> PageResult {
    let service = &app.service;
    let (opened, refusal) =
        Opened::posted(service, &person, &name, form.optional("revision")).await?;
    let mut page = PreviewPage::new(&person, opened, &form)?;
    if form.has("inputs") {
        form.text("inputs").clone_into(&mut page.json);
        let tried = match refusal {
            Some(error) => Err(error.about("inputs")),
            None => page.try_json(service, &person).await,
        };
        page.refuse(tried.err());
        return page.send(service).await;
    }
    let (inputs, answers) = page.form.read(&form);
    page.json = format!("{inputs:#}");
    let tried = if let Some(error) = refusal {
        Err(error)
    } else if let Some((_, message)) = page.form.problems().into_iter().next() {
        Err(Error::invalid("invalid_input", message))
    } else if form.text("action") == "run" {
        match service
            .run(&person.caller(), &name, &page.request(inputs))
            .await
        {
            Ok(view) => {
                return go(&format!("/runs/{}", view.run.summary.id));
            }
            Err(error) => Err(Error {
                message: format!("{} No run was recorded.", error.message),
                ..error
            }),
        }
    } else {
        page.evaluate(service, &person, inputs, answers).await
    };
    page.refuse(tried.err());
    page.send(service).await
}

impl PreviewPage {
    fn new(person: &Person, opened: Opened, fields: &Fields) -> Result<Self> {
        let Opened {
            view,
            content,
            links,
        } = opened;
        let kind = view.draft().kind;
        let form = pages(kind).case_form(&content, &links, fields)?;
        let frame = Frame::new(person, "/drafts", format!("Try {}", links.name));
        Ok(Self {
            head: DraftHead::new(&view, &frame, Tab::Preview),
            form,
            frame,
            links,
            kind,
            content,
            json: String::new(),
            account: None,
            no_outcome: None,
        })
    }

    /// It names the revision on the page, so a run is refused if another has come into force.
    fn request(&self, inputs: Value) -> RunRequest {
        RunRequest {
            inputs,
            revision: Some(self.links.revision),
            function: self.form.function().map(str::to_owned),
        }
    }

    async fn try_json(&mut self, service: &Service, person: &Person) -> Result<()> {
        let given = json::parse(self.json.as_bytes()).map_err(|cause| {
            Error::in_field("inputs", format!("The case is not valid JSON: {cause}."))
        })?;
        let (inputs, answers) = self.form.fill(&given);
        self.evaluate(service, person, inputs, answers).await
    }

    async fn evaluate(
        &mut self,
        service: &Service,
        person: &Person,
        inputs: Value,
        answers: Answers,
    ) -> Result<()> {
        let outcome = match service
            .preview(person, &self.links.name, &self.request(inputs), answers)
            .await
        {
            Err(error)
                if matches!(
                    error.code,
                    "no_match" | "multiple_matches" | "evaluation_failed"
                ) =>
            {
                self.no_outcome = Some(error);
                return Ok(());
            }
            outcome => outcome?,
        };
        let (kind, content, links) = (self.kind, self.content.clone(), self.links.clone());
        let account = move || {
            let (outputs, questions) = match &outcome.conclusion {
                Conclusion::Completed(outputs) => (Some(outputs), &[][..]),
                Conclusion::AwaitingJudgement(questions) => (None, &questions[..]),
            };
            Account::new(kind, &content, &links, outputs, questions, &outcome.trace)
        };
        self.account = Some(service.compute(account).await??);
        Ok(())
    }

    fn refuse(&mut self, error: Option<Error>) {
        if let Some(error) = error.as_ref().filter(|error| error.code == "invalid_input") {
            self.form.blame(error);
        }
        self.frame.error = error;
    }

    fn empty_form(&self) -> String {
        let function = self.form.function().unwrap_or_default();
        self.links.page("/preview", &[("function", function)])
    }

    /// One refusal may stand at several fields, and is listed once.
    fn problems(&self) -> Vec<(String, String)> {
        let mut problems = self.form.problems();
        problems.dedup_by(|later, earlier| later.1 == earlier.1);
        problems
    }

    async fn send(self, service: &Service) -> PageResult {
        service.compute(move || show(&self, &self.frame)).await?
    }
}
