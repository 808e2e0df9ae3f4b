//! Composing in three steps: the chain, the dispositions and the generated skill.
//!
//! Nothing is stored until the end. Every post carries all that was typed and the catalogue itself,
//! so any step can be gone back to and a refusal loses nothing.

mod supply;
mod typed;

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::get;
use strum::VariantArray;

use super::form::{Fields, Form, Query};
use super::page::{Frame, PageResult, go, show};
use super::visitor::Reviewer;
use crate::composition::summary::COLUMNS;
use crate::composition::{Catalogue, Composition, PLAN_FILE, Plan, Ruling};
use crate::files::Files;
use crate::finding::{Finding, Severity};
use crate::http::App;
use crate::kind::Kind;
use crate::service::caller::Person;
use crate::service::submit::Submission;
use crate::service::{Error, Result};
use crate::store::drafts::DraftFilter;

pub fn routes() -> Router<App> {
    Router::new().route("/compose", get(start).post(advance))
}

#[derive(Clone, Copy, PartialEq, Eq, strum::EnumString, strum::Display, VariantArray)]
#[strum(serialize_all = "snake_case")]
enum Step {
    Chain,
    Gates,
    Skill,
}

impl Step {
    fn title(self) -> &'static str {
        match self {
            Self::Chain => "Name the chain",
            Self::Gates => "Settle the gates",
            Self::Skill => "Read the skill",
        }
    }
}

#[derive(Template)]
#[template(path = "compose/page.html")]
struct ComposePage {
    frame: Frame,
    step: Step,
    typed: Fields,
    files: Files,
    catalogue: Option<Catalogue>,
    composition: Option<Composition>,
    /// The compositions whose catalogues can be used.
    others: Vec<String>,
}

/// `?catalogue_of=` and `?chain=` fill in the first step.
async fn start(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Query(query): Query,
) -> PageResult {
    ComposePage::new(query).send(&app, &person, None).await
}

async fn advance(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Form(fields): Form,
) -> PageResult {
    let mut page = ComposePage::new(fields);
    match page.advance(&app, &person).await {
        Ok(Some(name)) => go(&format!("/drafts/{name}")),
        done => page.send(&app, &person, done.err()).await,
    }
}

impl ComposePage {
    fn new(typed: Fields) -> Self {
        Self {
            frame: Frame::default(),
            step: Step::Chain,
            typed,
            files: Files::new(),
            catalogue: None,
            composition: None,
            others: Vec::new(),
        }
    }

    /// Goes as far towards the wanted step as it can. Gives the draft's name once it is submitted.
    async fn advance(&mut self, app: &App, person: &Person) -> Result<Option<String>> {
        let caller = person.caller();
        if let Some(chain) = self.typed.given("use").map(str::to_owned) {
            self.typed.set("chain", chain);
        }
        self.files = supply::carried(&self.typed)?;
        let uploads = std::mem::take(&mut self.typed.uploads);
        let is_replaced = !uploads.is_empty() || self.typed.given("catalogue_of").is_some();
        let files = match self.typed.given("catalogue_of") {
            _ if !uploads.is_empty() => {
                app.service
                    .compute(move || supply::uploaded(&uploads))
                    .await??
            }
            Some(name) => app.service.catalogue_of(&caller, name).await?,
            None => self.files.clone(),
        };
        let (files, catalogue) = app.service.compute(move || supply::read(files)).await??;
        (self.files, self.catalogue) = (files, Some(catalogue));
        self.typed.set("catalogue_of", String::new());

        let mut plan = typed::chain(&self.typed);
        let bare = self.compose(app, person, &plan).await?;
        typed::declare(&self.typed, &bare, &mut plan);
        // A chain is confirmed only once its author has seen how it was understood.
        let is_confirmed = !is_replaced && self.typed.text("understood") == bare.names().join(" ");
        let wanted = match self.typed.given("submit") {
            _ if !is_confirmed => Step::Chain,
            Some(_) => Step::Skill,
            None => self.typed.optional("step")?.unwrap_or(Step::Chain),
        };
        self.typed.set("understood", bare.names().join(" "));
        self.composition = Some(bare);
        if wanted == Step::Chain {
            return Ok(None);
        }

        self.step = Step::Gates;
        let composition = self.compose(app, person, &plan).await?;
        let errors = composition
            .findings
            .iter()
            .filter(|it| it.severity == Severity::Error);
        let errors = Vec::from_iter(errors.cloned());
        self.composition = Some(composition);
        if !errors.is_empty() {
            return Err(Error::in_files("invalid_draft", errors));
        }
        self.step = wanted;
        if self.typed.given("submit").is_none() {
            return Ok(None);
        }
        let submission = Submission {
            files: self.with_plan(&plan),
            ..Submission::default()
        };
        let name = self.typed.text("name").trim().to_owned();
        let created = app
            .service
            .create_draft(&caller, &name, Kind::Composition, submission)
            .await;
        if created
            .as_ref()
            .is_err_and(|error| error.fields == ["name"])
        {
            self.step = Step::Chain;
        }
        created.map(|_| Some(name))
    }

    fn with_plan(&self, plan: &Plan) -> Files {
        let mut files = self.files.clone();
        files.insert(PLAN_FILE.to_owned(), plan.to_yaml());
        files
    }

    async fn compose(&self, app: &App, person: &Person, plan: &Plan) -> Result<Composition> {
        app.service
            .compose(&person.caller(), self.with_plan(plan))
            .await
    }

    async fn send(mut self, app: &App, person: &Person, mut error: Option<Error>) -> PageResult {
        // The author has never seen the plan as a file, so its lines would mean nothing.
        let findings = error.iter_mut().flat_map(|it| &mut it.findings);
        for finding in findings.filter(|it| it.file.as_deref() == Some(PLAN_FILE)) {
            finding.file = None;
        }
        let filter = DraftFilter {
            search: String::new(),
            status: None,
            kind: Some(Kind::Composition),
        };
        let paging = super::cursor::first(i64::MAX);
        let others = app
            .service
            .list_drafts(&person.caller(), &filter, &paging)
            .await?;
        self.others = others.items.into_iter().map(|it| it.draft.name).collect();
        self.frame = Frame::new(person, "/drafts", self.step.title()).with_error(error);
        show(&self, &self.frame)
    }

    /// What was typed on the other steps.
    fn carried(&self) -> Vec<(&str, &str)> {
        let shown = typed::shown(self.step, self.composition.as_ref());
        let kept = self
            .typed
            .names()
            .filter(|it| typed::is_kept(it) && !shown.contains(*it));
        let mut kept = Vec::from_iter(kept.filter_map(|it| Some((it, self.typed.given(it)?))));
        kept.sort_unstable();
        kept
    }

    fn is_declared(&self, composition: &Composition, ruling: &Ruling) -> bool {
        let controls = typed::controls(composition, ruling);
        controls
            .iter()
            .any(|it| self.typed.given(&it.field).is_some())
    }

    /// The findings that do not stop a submission.
    fn notices(&self) -> Vec<&Finding> {
        let findings = self.composition.iter().flat_map(|it| &it.findings);
        findings
            .filter(|it| it.severity != Severity::Error)
            .collect()
    }
}
