//! Offers cases at the edges of a decision's rules, for a reviewer to confirm and keep as its tests.

use askama::Template;
use axum::Router;
use axum::extract::{Path, State};
use axum::routing::get;
use serde_json::Value;

use crate::decision::Decision;
use crate::files::{Files, sha256};
use crate::http::App;
use crate::policy::same_outputs;
use crate::service::caller::Person;
use crate::service::content::Content;
use crate::service::submit::Submission;
use crate::service::{Error, Result};
use crate::web::draft_head::{DraftHead, Tab};
use crate::web::form::{Fields, Form, Query};
use crate::web::markup::Link;
use crate::web::opened::Opened;
use crate::web::page::{Frame, PageResult, go, show};
use crate::web::permalinks::Permalinks;
use crate::web::values::Values;
use crate::web::visitor::Reviewer;
use crate::wording::count;

/// Once these are kept, the page offers the next.
const CASES_OFFERED: usize = 60;
const RULES_LINKED: usize = 50;

pub fn routes() -> Router<App> {
    Router::new().route("/drafts/{name}/tests", get(view).post(keep))
}

struct Offer {
    /// Stands for the case and its outcome together, so a tick never passes to another outcome.
    key: String,
    name: String,
    inputs: Value,
    expect: Value,
}

fn decision(content: &Content) -> Result<&Decision> {
    Decision::of(&*content.policy)
        .ok_or_else(|| Error::not_found("Only a decision has boundary cases."))
}

fn offers(decision: &Decision) -> Vec<Offer> {
    let tests = decision.tests();
    let cases = decision
        .boundary_cases(CASES_OFFERED + tests.len().min(10 * CASES_OFFERED))
        .into_iter();
    let untested =
        cases.filter(|(_, inputs)| !tests.iter().any(|test| same_outputs(&test.inputs, inputs)));
    let offer = |(name, inputs): (String, Value)| {
        let expect = decision.expectation_for(&inputs);
        Offer {
            key: sha256(format!("{inputs}{expect}")),
            name,
            inputs,
            expect,
        }
    };
    untested.take(CASES_OFFERED).map(offer).collect()
}

#[derive(Template)]
#[template(path = "decision/boundaries.html")]
struct BoundariesPage {
    frame: Frame,
    head: DraftHead,
    links: Permalinks,
    tests: usize,
    /// For each table with untested rules: its title, links to the first of them, and how many more.
    untested: Vec<(String, Vec<Link>, usize)>,
    offers: Vec<Offer>,
    typed: Fields,
}

async fn boundaries_page(
    app: &App,
    person: Person,
    name: &str,
    typed: Fields,
    error: Option<Error>,
) -> PageResult {
    let Opened {
        view,
        content,
        links,
    } = Opened::read(&app.service, &person, name, None).await?;
    let frame = Frame::new(&person, "/drafts", format!("Tests for {name}")).with_error(error);
    let draw = move || {
        let decision = decision(&content)?;
        let untested = decision
            .untested_rules()
            .into_iter()
            .map(|(table, labels)| {
                let rules = labels
                    .iter()
                    .take(RULES_LINKED)
                    .map(|label| Link::new(links.rule(&table.file, label), label));
                (
                    table.title().to_owned(),
                    rules.collect(),
                    labels.len().saturating_sub(RULES_LINKED),
                )
            });
        let page = BoundariesPage {
            head: DraftHead::new(&view, &frame, Tab::Preview),
            tests: decision.tests().len(),
            untested: untested.collect(),
            offers: offers(decision),
            frame,
            links,
            typed,
        };
        show(&page, &page.frame)
    };
    app.service.compute(draw).await?
}

async fn view(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Path(name): Path<String>,
    Query(query): Query,
) -> PageResult {
    boundaries_page(&app, person, &name, query, None).await
}

/// The files with one more, which holds the confirmed cases. JSON values are YAML too.
fn with_tests(content: &Content, base: i64, confirmed: &[String]) -> Result<(Files, usize)> {
    let mut kept = offers(decision(content)?);
    kept.retain(|offer| confirmed.contains(&offer.key));
    if kept.is_empty() {
        return Err(Error::in_field(
            "cases",
            "Tick at least one case whose outcome you have confirmed.",
        ));
    }
    let cases = kept.iter().map(|offer| {
        format!(
            "- name: {}\n  inputs: {}\n  expect: {}\n",
            Value::from(&*offer.name),
            offer.inputs,
            offer.expect
        )
    });
    let mut files = Files::clone(&content.files);
    let mut paths = (base..).map(|number| format!("tests/confirmed_{number}.yaml"));
    files.insert(
        paths
            .find(|path| !files.contains_key(path))
            .unwrap_or_default(),
        cases.collect(),
    );
    Ok((files, kept.len()))
}

async fn keep(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Path(name): Path<String>,
    Form(form): Form,
) -> PageResult {
    let (service, caller) = (&app.service, person.caller());
    let attempt = async {
        let (base, confirmed) = (form.required("base")?, form.all("confirmed").to_vec());
        let content = service.content(&caller, &name, base).await?;
        let (files, kept) = service
            .compute(move || with_tests(&content, base, &confirmed))
            .await??;
        let message = Some(format!("Keeps {} as tests.", count(kept, "confirmed case")));
        service
            .revise(
                &caller,
                &name,
                base,
                Submission {
                    files,
                    message,
                    ..Submission::default()
                },
            )
            .await
    };
    match attempt.await {
        Ok(_) => go(&format!("/drafts/{name}#test-cases")),
        Err(error) => boundaries_page(&app, person, &name, form, Some(error)).await,
    }
}
