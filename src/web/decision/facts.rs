//! Lets a person settle where many facts come from at once.

use std::collections::HashMap;

use askama::Template;
use axum::Router;
use axum::extract::{Path, State};
use axum::routing::get;

use crate::decision::{Decision, FactOrigin, OpenFact, ValueType};
use crate::files::Files;
use crate::http::App;
use crate::service::caller::Person;
use crate::service::content::Content;
use crate::service::submit::Submission;
use crate::service::{Error, Result};
use crate::web::draft_head::{DraftHead, Tab};
use crate::web::form::{Fields, Form};
use crate::web::markup::Markup;
use crate::web::opened::Opened;
use crate::web::page::{Frame, PageResult, go, show};
use crate::web::permalinks::Permalinks;
use crate::web::values::name_in_words;
use crate::web::visitor::Reviewer;
use crate::wording::count;

/// A person settles only what is on the page. The rest follow once these are done.
const FACTS_SHOWN: usize = 1_000;

pub fn routes() -> Router<App> {
    Router::new().route("/drafts/{name}/facts", get(view).post(settle))
}

/// The review page's way here.
#[derive(Template)]
#[template(path = "decision/open_facts.html")]
struct Prompt<'a> {
    name: &'a str,
    open: usize,
}

/// Empty where there is nothing to settle.
pub fn prompt(name: &str, content: &Content) -> Result<Markup> {
    match open_facts(content).len() {
        0 => Ok(Markup::default()),
        open => Markup::of(&Prompt { name, open }),
    }
}

fn open_facts(content: &Content) -> Vec<OpenFact<'_>> {
    Decision::of(&*content.policy).map_or_else(Vec::new, Decision::open_facts)
}

#[derive(Template)]
#[template(path = "decision/facts.html")]
struct FactsPage<'a> {
    frame: Frame,
    head: DraftHead,
    links: Permalinks,
    /// Each table's title, with the facts that it is the first to read.
    groups: Vec<(&'a str, Vec<Row<'a>>)>,
    shown: usize,
    open: usize,
    typed: Fields,
}

struct Row<'a> {
    field: String,
    name: String,
    ty: &'static str,
    clause: Option<&'a str>,
    words: Option<&'a str>,
}

impl<'a> Row<'a> {
    fn new(fact: &OpenFact<'a>, content: &'a Content) -> Self {
        let quote = fact
            .column
            .and_then(|(_, input)| input.cites.first()?.quote.as_deref());
        let clause = || content.source()?.clause(fact.clause?);
        Self {
            field: field(fact),
            name: name_in_words(fact.name),
            ty: match fact.ty {
                Some(ValueType::Boolean) => "Yes or no",
                Some(ValueType::Number) => "A number",
                Some(ValueType::Days) => "A number of days",
                Some(ValueType::Date) => "A date",
                Some(ValueType::String) => "Text",
                None => "Any value",
            },
            clause: fact.clause,
            words: quote.or_else(|| Some(&clause()?.words)),
        }
    }
}

fn field(fact: &OpenFact<'_>) -> String {
    format!("fact.{}", fact.id)
}

fn table_title<'a>(fact: &OpenFact<'a>) -> &'a str {
    fact.column
        .map_or("Other facts", |(table, _)| table.title())
}

async fn facts_page(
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
    let frame = Frame::new(&person, "/drafts", format!("Facts for {name}")).with_error(error);
    let facts = open_facts(&content);
    let shown = &facts[..facts.len().min(FACTS_SHOWN)];
    let groups = shown
        .chunk_by(|a, b| table_title(a) == table_title(b))
        .map(|group| {
            let rows = group.iter().map(|fact| Row::new(fact, &content));
            (table_title(&group[0]), rows.collect())
        });
    let page = FactsPage {
        head: DraftHead::new(&view, &frame, Tab::Review),
        groups: groups.collect(),
        shown: shown.len(),
        open: facts.len(),
        frame,
        links,
        typed,
    };
    show(&page, &page.frame)
}

async fn view(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Path(name): Path<String>,
) -> PageResult {
    facts_page(&app, person, &name, Fields::default(), None).await
}

/// A fact's own choice, or else the one made for all.
fn origins(content: &Content, form: &Fields) -> Result<HashMap<String, FactOrigin>> {
    let mut origins = HashMap::new();
    for fact in open_facts(content).iter().take(FACTS_SHOWN) {
        let origin = match form.given(&field(fact)).or(form.given("all")) {
            Some("record") => FactOrigin::Record,
            Some("edge") => {
                let unnamed =
                    || Error::in_field("agent", "Name the agent that works these facts out.");
                let agent = form.given("agent").ok_or_else(unnamed)?.to_owned();
                FactOrigin::Edge { agent }
            }
            _ => continue,
        };
        origins.insert(fact.id.to_owned(), origin);
    }
    if origins.is_empty() {
        return Err(Error::in_field(
            "all",
            "Choose where at least one fact comes from.",
        ));
    }
    Ok(origins)
}

fn settled_files(content: &Content, form: &Fields) -> Result<(Files, usize)> {
    let origins = origins(content, form)?;
    let files = Decision::of(&*content.policy).and_then(|it| it.settle(&content.files, &origins));
    let message = "This workflow is laid out in a way that cannot be changed safely from here. Settle its TODOs in the editor.";
    Ok((
        files.ok_or_else(|| Error::in_field("all", message))?,
        origins.len(),
    ))
}

async fn settle(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Path(name): Path<String>,
    Form(form): Form,
) -> PageResult {
    let (service, caller) = (&app.service, person.caller());
    let attempt = async {
        let (base, choices) = (form.required("base")?, form.clone());
        let content = service.content(&caller, &name, base).await?;
        let (files, settled) = service
            .compute(move || settled_files(&content, &choices))
            .await??;
        let submission = Submission {
            files,
            message: Some(format!("Settles the origin of {}.", count(settled, "fact"))),
            ..Submission::default()
        };
        service.revise(&caller, &name, base, submission).await
    };
    match attempt.await {
        Ok(_) => go(&format!("/drafts/{name}")),
        Err(error) => facts_page(&app, person, &name, form, Some(error)).await,
    }
}
