//! The third step: a drafting's progress, and how it ended.

use std::time::Duration;

use askama::Template;
use axum::extract::State;

use crate::http::App;
use crate::kind::Kind;
use crate::service::caller::Person;
use crate::store::draftings::{Drafting, DraftingState};
use crate::time::Time;
use crate::web::form::{Form, Numbered, Query};
use crate::web::page::{Frame, PageResult, go, show};
use crate::web::permalinks::Permalinks;
use crate::wording::{count, cut, list};

/// Most draftings end within this. Longer ones reload less often, which leaves time to read.
const QUICK: Duration = Duration::from_secs(6);
const SECTIONS_BYTES: usize = 600;

#[derive(Template)]
#[template(path = "drafting/watch.html")]
struct WatchPage {
    frame: Frame,
    drafting: Drafting,
    links: Permalinks,
    sections: String,
    is_rules: bool,
    /// Where its choices can be changed.
    again: String,
    /// Seconds until the page reloads itself, if it does.
    reload: Option<u8>,
}

/// With `?stay`, the page neither reloads itself nor moves on to the draft.
pub async fn view(
    State(app): State<App>,
    person: Person,
    Numbered(id): Numbered<i64>,
    Query(query): Query,
) -> PageResult {
    let drafting = app.service.drafting(&person.caller(), id).await?;
    let follows = !query.has("stay");
    // A draft without a table needs a word of explanation first.
    if follows && drafting.made.as_ref().is_some_and(|made| !made.is_empty()) {
        return go(&format!("/drafts/{}", drafting.name));
    }
    let is_young = Time::now().since(drafting.requested_at) < QUICK;
    let (is_rules, source) = (
        drafting.plan.kind == Kind::Rules,
        &drafting.plan.source_sha256,
    );
    let open = app
        .service
        .open_interviews(&person.caller())
        .await
        .unwrap_or_default();
    let again = match open.iter().find(|it| it.drafting_id == Some(drafting.id)) {
        Some(interview) => format!("/interviews/{}", interview.id),
        None if is_rules => format!(
            "/draftings/rules?source_sha256={source}&name={}&interview",
            drafting.name
        ),
        None => format!("/sources/{source}/draft?again={}", drafting.id),
    };
    let page = WatchPage {
        is_rules,
        again,
        frame: Frame::new(&person, "/drafts", format!("Drafting {}", drafting.name)),
        links: Permalinks::new(&drafting.name, 1),
        sections: cut(&list(&drafting.plan.sections), SECTIONS_BYTES),
        reload: (follows && drafting.is_under_way()).then_some(if is_young { 2 } else { 10 }),
        drafting,
    };
    show(&page, &page.frame)
}

pub async fn cancel(
    State(app): State<App>,
    person: Person,
    Numbered(id): Numbered<i64>,
    _: Form,
) -> PageResult {
    match app.service.cancel_drafting(&person.caller(), id).await {
        // If it was too late, the page says how the drafting ended instead.
        Err(error) if error.code != "drafting_ended" => Err(error.into()),
        _ => go(&format!("/draftings/{id}?stay")),
    }
}
