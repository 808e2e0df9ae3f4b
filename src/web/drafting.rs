//! From a document to a draft, in three steps: the document, its sections, and the wait.

mod choose;
mod outline;
mod rules;
mod watch;

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::{get, post};

use super::cursor::{self, PageLinks};
use super::form::{Form, Query};
use super::page::{Frame, PageResult, go, show};
use super::sources;
use super::visitor::Reviewer;
use crate::http::App;
use crate::reading::MAX_DOCUMENT_BYTES;
use crate::service::Error;
use crate::service::caller::Person;
use crate::store::draftings::{Drafting, DraftingState};
use crate::store::sources::SourceVersion;

/// How many of the latest sources the first step offers.
const RECENT_SOURCES: i64 = 8;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/draftings", get(list))
        .route("/draftings/new", get(start).post(upload))
        .route(
            "/sources/{sha256}/draft",
            get(choose::view).post(choose::submit),
        )
        .route("/draftings/rules", get(rules::start).post(rules::submit))
        .route(
            "/interviews/{id}",
            get(rules::interview).post(rules::answer),
        )
        .route("/draftings/{id}", get(watch::view))
        .route("/draftings/{id}/cancel", post(watch::cancel))
}

#[derive(Template)]
#[template(path = "drafting/start.html")]
struct StartPage {
    frame: Frame,
    sources: Vec<SourceVersion>,
    more_sources: bool,
    limit_mib: usize,
}

async fn start(State(app): State<App>, Reviewer(person): Reviewer) -> PageResult {
    show_start(&app, &person, None).await
}

async fn show_start(app: &App, person: &Person, error: Option<Error>) -> PageResult {
    let recent = cursor::first(RECENT_SOURCES);
    let sources = app.service.list_sources(&person.caller(), &recent).await?;
    let page = StartPage {
        frame: Frame::new(person, "/drafts", "Draft from a document").with_error(error),
        more_sources: sources.next.is_some(),
        sources: sources.items,
        limit_mib: MAX_DOCUMENT_BYTES >> 20,
    };
    show(&page, &page.frame)
}

async fn upload(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Form(fields): Form,
) -> PageResult {
    match sources::add(&app, &person, &fields).await {
        Ok(added) => go(&format!("/sources/{}/draft", added.upload.sha256)),
        Err(error) => show_start(&app, &person, Some(error)).await,
    }
}

#[derive(Template)]
#[template(path = "drafting/list.html")]
struct ListPage {
    frame: Frame,
    draftings: Vec<Drafting>,
    pages: PageLinks,
}

async fn list(State(app): State<App>, person: Person, Query(query): Query) -> PageResult {
    let (caller, paging) = (person.caller(), cursor::paging(&query));
    let draftings = app.service.list_draftings(&caller, &paging).await?;
    let page = ListPage {
        frame: Frame::new(&person, "/drafts", "Draftings"),
        pages: PageLinks::new("/draftings", &[], &paging, draftings.next.as_deref()),
        draftings: draftings.items,
    };
    show(&page, &page.frame)
}
