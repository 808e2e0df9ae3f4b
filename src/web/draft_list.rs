//! The searchable list of drafts.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::get;
use strum::VariantArray;

use super::cursor::{PageLinks, paging};
use super::form::Query;
use super::page::{Frame, PageResult, show};
use crate::http::App;
use crate::review::Status;
use crate::service::caller::Person;
use crate::store::drafts::{DraftFilter, DraftSummary};

pub fn routes() -> Router<App> {
    Router::new().route("/drafts", get(list))
}

#[derive(Template)]
#[template(path = "home/drafts.html")]
struct DraftsPage {
    frame: Frame,
    filter: DraftFilter,
    drafts: Vec<DraftSummary>,
    pages: PageLinks,
}

impl DraftsPage {
    /// Each status, and whether it is the chosen one.
    fn statuses(&self) -> impl Iterator<Item = (Status, bool)> {
        let option = |&status| (status, self.filter.status == Some(status));
        Status::VARIANTS.iter().map(option)
    }

    fn is_filtered(&self) -> bool {
        !self.filter.search.is_empty() || self.filter.status.is_some()
    }
}

async fn list(State(app): State<App>, person: Person, Query(query): Query) -> PageResult {
    let filter = DraftFilter {
        search: query.text("q").trim().to_owned(),
        status: query.optional("status")?,
        kind: None,
    };
    let (caller, paging) = (person.caller(), paging(&query));
    let drafts = app.service.list_drafts(&caller, &filter, &paging).await?;
    let filters = ["q", "status"].map(|name| (name, query.text(name)));
    let page = DraftsPage {
        frame: Frame::new(&person, "/drafts", "Drafts"),
        pages: PageLinks::new("/drafts", &filters, &paging, drafts.next.as_deref()),
        drafts: drafts.items,
        filter,
    };
    show(&page, &page.frame)
}
