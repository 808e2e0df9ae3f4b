//! What became of each row of a batch.

use askama::Template;
use axum::Router;
use axum::extract::{Path, State};
use axum::routing::get;

use crate::http::{App, download};
use crate::service::batches::BatchView;
use crate::service::caller::Person;
use crate::store::batches::BatchRow;
use crate::store::runs::RunStatus;
use crate::web::form::Query;
use crate::web::markup::{Markup, Window};
use crate::web::page::{Frame, PageResult, link, show};
use crate::web::values::Values;

const ROWS_PER_PAGE: usize = 100;
/// The download has every column.
const COLUMNS_SHOWN: usize = 6;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/batches/{id}", get(show_results))
        .route("/batches/{id}/results.csv", get(download_results))
}

#[derive(Template)]
#[template(path = "batch/results.html")]
struct ResultsPage<'a> {
    frame: Frame,
    view: &'a BatchView,
    completed: usize,
    waiting: usize,
    only_unfinished: bool,
    /// Each with its outcome on one line.
    rows: Vec<(&'a BatchRow, String)>,
    pager: Markup,
}

fn first_columns(cells: &[String]) -> &[String] {
    &cells[..cells.len().min(COLUMNS_SHOWN)]
}

async fn show_results(
    State(app): State<App>,
    person: Person,
    Path(id): Path<String>,
    Query(query): Query,
) -> PageResult {
    let view = app.service.find_batch(&person.caller(), &id).await?;
    let only_unfinished = query.has("unfinished");
    let is_wanted = |row: &&BatchRow| !only_unfinished || row.status != Some(RunStatus::Completed);
    let rows = Vec::from_iter(view.rows.iter().filter(is_wanted));
    let window = Window::asked(&query, "page", ROWS_PER_PAGE, rows.len())?;
    let href = |page: usize| {
        let query = [
            ("unfinished", query.text("unfinished")),
            ("page", &page.to_string()),
        ];
        link(&format!("/batches/{id}"), &query)
    };
    let outcome = |row: &BatchRow| row.outputs.as_deref().map(|it| Values::new(it).summary());
    let rows = rows[window.range()]
        .iter()
        .map(|row| (*row, outcome(row).unwrap_or_default()));
    let page = ResultsPage {
        frame: Frame::new(&person, "/runs", format!("Batch of {}", view.batch.draft)),
        view: &view,
        completed: view.count(RunStatus::Completed),
        waiting: view.count(RunStatus::AwaitingJudgement),
        only_unfinished,
        rows: rows.collect(),
        pager: window.pager("Rows", href)?,
    };
    show(&page, &page.frame)
}

async fn download_results(
    State(app): State<App>,
    person: Person,
    Path(id): Path<String>,
) -> PageResult {
    let view = app.service.find_batch(&person.caller(), &id).await?;
    Ok(app
        .service
        .compute(move || download(&view.file_name(), view.to_csv()))
        .await?)
}
