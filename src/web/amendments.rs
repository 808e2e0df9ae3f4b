//! What changed between two versions of a source, and the drafts that must catch up.

use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::extract::{Path, State};
use axum::routing::{get, post};

use super::changes::sheet::{Piece, pieces};
use super::form::{Form, Query};
use super::markup::{Markup, Window};
use super::page::{Frame, PageResult, go, link, show};
use super::permalinks::Permalinks;
use super::visitor::Reviewer;
use crate::amendment::{Change, ClauseChange, Wording};
use crate::http::App;
use crate::service::amendments::SourceUpdate;
use crate::service::caller::Person;
use crate::store::sources::SourceVersion;
use crate::wording::{count, list};

const CHANGES_PER_PAGE: usize = 200;
const CLAUSES_NAMED: usize = 6;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/sources/{sha256}/changes", get(view))
        .route("/drafts/{name}/source", post(move_draft))
}

impl SourceUpdate {
    pub(super) fn changes_link(&self) -> String {
        link(
            &format!("/sources/{}/changes", self.newest.sha256),
            &[("from", &self.pinned_sha256)],
        )
    }

    /// Such as "4(2) reworded and 4(3)(c) added".
    pub(super) fn in_words(&self) -> String {
        let named = self
            .affecting
            .iter()
            .take(CLAUSES_NAMED)
            .map(|change| format!("{} {}", change.id(), change.change));
        let more = self.affecting.len().saturating_sub(CLAUSES_NAMED);
        list(named.chain((more > 0).then(|| count(more, "other change"))))
    }
}

/// Drafts in force whose cited clauses have changed.
#[derive(Template)]
#[template(path = "home/overtaken.html")]
pub struct Overtaken(pub Vec<Arc<SourceUpdate>>);

impl askama::filters::HtmlSafe for Overtaken {}

#[derive(Template)]
#[template(path = "amendment.html")]
struct AmendmentPage<'a> {
    frame: Frame,
    from: SourceVersion,
    to: SourceVersion,
    summary: String,
    rows: Vec<(&'a ClauseChange, Vec<Piece>)>,
    pager: Markup,
    overtaken: Overtaken,
}

impl AmendmentPage<'_> {
    fn ends(&self) -> [(&'static str, &SourceVersion); 2] {
        [("From", &self.from), ("To", &self.to)]
    }
}

fn summary(changes: &[ClauseChange]) -> String {
    let sorts = [
        Change::Reworded,
        Change::Added,
        Change::Removed,
        Change::Renumbered,
    ];
    let totals = sorts.map(|sort| {
        (
            sort,
            changes
                .iter()
                .filter(|change| change.change == sort)
                .count(),
        )
    });
    match list(
        totals
            .iter()
            .filter(|(_, total)| *total > 0)
            .map(|(sort, total)| format!("{} {sort}", count(*total, "clause"))),
    ) {
        none if none.is_empty() => {
            "No clause differs. The two versions differ only in layout.".to_owned()
        }
        some => format!("{some}."),
    }
}

async fn view(
    State(app): State<App>,
    person: Person,
    Path(sha256): Path<String>,
    Query(query): Query,
) -> PageResult {
    let (service, caller) = (&app.service, person.caller());
    let from = service
        .source(&caller, &query.required::<String>("from")?)
        .await?
        .upload;
    let to = service.source(&caller, &sha256).await?.upload;
    let amendment = service.amendment(&caller, &from.sha256, &to.sha256).await?;
    let overtaken = Overtaken(service.drafts_overtaken(&caller, Some(&to.name)).await?);
    let window = Window::asked(&query, "page", CHANGES_PER_PAGE, amendment.changes.len())?;
    let draw = move || {
        let words = |side: &Option<Wording>| side.as_ref().map_or("", |side| &side.words).into();
        let rows = amendment.changes[window.range()]
            .iter()
            .map(|change| (change, pieces(words(&change.before), words(&change.after))));
        let page = AmendmentPage {
            frame: Frame::new(&person, "/sources", format!("Changes to {}", to.name)),
            summary: summary(&amendment.changes),
            rows: rows.collect(),
            pager: window.pager("Changes", |page| {
                format!("?from={}&page={page}", from.sha256)
            })?,
            from,
            to,
            overtaken,
        };
        show(&page, &page.frame)
    };
    service.compute(draw).await?
}

async fn move_draft(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Path(name): Path<String>,
    Form(form): Form,
) -> PageResult {
    let base = form.required("base")?;
    let moved = app
        .service
        .move_to_source(&person.caller(), &name, base, form.text("source_sha256"))
        .await?;
    go(&Permalinks::new(&name, moved.revision.number).changes_since(base))
}
