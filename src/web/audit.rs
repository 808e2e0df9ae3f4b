//! The audit log, newest first, and the check of its chain.

mod sentence;

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::get;

use self::sentence::Sentence;
use super::cursor::{PageLinks, paging};
use super::form::{Fields, Form, Query};
use super::page::{Frame, PageResult, show};
use crate::audit::Entry;
use crate::http::App;
use crate::service::audit::Chain;
use crate::service::caller::Person;

pub fn routes() -> Router<App> {
    Router::new().route("/audit", get(list).post(verify))
}

#[derive(Template)]
#[template(path = "admin/audit.html")]
struct AuditPage<'a> {
    frame: Frame,
    draft: Option<&'a str>,
    entries: Vec<(Sentence, Entry)>,
    pages: PageLinks,
    chain: Option<Chain>,
}

async fn audit_page(
    app: &App,
    person: &Person,
    query: &Fields,
    chain: Option<Chain>,
) -> PageResult {
    let (caller, draft, paging) = (person.caller(), query.given("draft"), paging(query));
    let entries = app.service.list_audit(&caller, draft, &paging).await?;
    let filters = [("draft", draft.unwrap_or_default())];
    let page = AuditPage {
        frame: Frame::new(person, "/audit", "Audit log"),
        draft,
        pages: PageLinks::new("/audit", &filters, &paging, entries.next.as_deref()),
        entries: entries.map(|entry| (Sentence::of(&entry), entry)).items,
        chain,
    };
    show(&page, &page.frame)
}

async fn list(State(app): State<App>, person: Person, Query(query): Query) -> PageResult {
    audit_page(&app, &person, &query, None).await
}

async fn verify(State(app): State<App>, person: Person, Form(form): Form) -> PageResult {
    let chain = app.service.verify_audit(&person.caller()).await?;
    audit_page(&app, &person, &form, Some(chain)).await
}
