//! The drift pages: every watch, and one watch with its history and deliveries.

mod check;
mod manage;

use askama::Template;
use axum::Router;
use axum::extract::{Path, State};
use axum::routing::{get, post};

use super::connection::ServiceUrl;
use super::cursor::PageLinks;
use super::form::{Fields, Form, Query};
use super::page::{Frame, PageResult, go, link, show};
use crate::http::App;
use crate::service::Error;
use crate::service::caller::Person;
use crate::service::paging::Paging;
use crate::service::watches::WatchView;
use crate::store::watches::{Check, Delivery};
use crate::watch::Outcome;
use check::Findings;

const SECTION: &str = "/watches";
const ROWS: i64 = 20;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/watches", get(list))
        .route("/watches/new", get(manage::ask).post(manage::add))
        .route("/watches/{id}", get(one))
        .route("/watches/{id}/secret", post(manage::replace_secret))
        .route("/watches/{id}/token", post(manage::replace_token))
        .route("/watches/{id}/remove", post(manage::remove))
        .route("/watches/{id}/checks", post(check_now))
        .route(
            "/watches/{id}/checks/{check}",
            get(check::one).post(check::adopt),
        )
}

/// The class of a result's tag or banner.
fn tone(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Match => "good",
        Outcome::Drift | Outcome::Missing => "blocking",
        Outcome::Unknown => "attention",
    }
}

#[derive(Template)]
#[template(path = "watches/list.html")]
struct ListPage<'a> {
    frame: Frame,
    draft: Option<&'a str>,
    views: Vec<WatchView>,
    add: String,
}

async fn list(State(app): State<App>, person: Person, Query(query): Query) -> PageResult {
    let draft = query.given("draft");
    let page = ListPage {
        frame: Frame::new(&person, SECTION, "Drift"),
        draft,
        views: app.service.list_watches(&person.caller(), draft).await?,
        add: link("/watches/new", &[("draft", draft.unwrap_or_default())]),
    };
    show(&page, &page.frame)
}

#[derive(Template)]
#[template(path = "watches/watch.html")]
struct WatchPage {
    frame: Frame,
    view: WatchView,
    hook_url: String,
    was_asked: bool,
    findings: Option<Findings>,
    checks: Vec<Check>,
    check_pages: PageLinks,
    deliveries: Vec<Delivery>,
    delivery_pages: PageLinks,
}

async fn one(
    State(app): State<App>,
    person: Person,
    Path(id): Path<String>,
    url: ServiceUrl,
    Query(query): Query,
) -> PageResult {
    watch_page(&app, &person, &id, &url, &query, None).await
}

async fn watch_page(
    app: &App,
    person: &Person,
    id: &str,
    url: &ServiceUrl,
    query: &Fields,
    error: Option<Error>,
) -> PageResult {
    let (service, caller) = (&app.service, person.caller());
    let view = service.watch(&caller, id).await?;
    let frame = Frame::new(person, SECTION, format!("Watch {}", view.watch.name)).with_error(error);
    let findings = match view.current() {
        Some(check) => Findings::of(&service.inspect_check(&caller, id, check.id).await?, &frame),
        None => None,
    };
    // Each of the two lists has its own cursor, named after it.
    let paging = |list| Paging {
        cursor: query.given(list).map(str::to_owned),
        limit: Some(ROWS),
    };
    let links = |list, next: Option<String>| PageLinks {
        first: query.given(list).map(|_| format!("/watches/{id}#{list}")),
        next: next.map(|cursor| format!("/watches/{id}?{list}={cursor}#{list}")),
    };
    let checks = service.list_checks(&caller, id, &paging("history")).await?;
    let deliveries = service
        .list_watch_deliveries(&caller, id, &paging("deliveries"))
        .await?;
    let page = WatchPage {
        frame,
        view,
        hook_url: format!("{}/hooks/{id}", url.0),
        was_asked: query.has("asked"),
        findings,
        checks: checks.items,
        check_pages: links("history", checks.next),
        deliveries: deliveries.items,
        delivery_pages: links("deliveries", deliveries.next),
    };
    show(&page, &page.frame)
}

async fn check_now(
    State(app): State<App>,
    person: Person,
    Path(id): Path<String>,
    _: Form,
) -> PageResult {
    let view = app.service.request_check(&person.caller(), &id).await?;
    go(&format!("/watches/{}?asked", view.watch.id))
}
