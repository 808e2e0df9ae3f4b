//! The work against a PRD: each criterion's evidence, the iterations, and what awaits a person.

use askama::Template;
use axum::Router;
use axum::extract::{Path, State};
use axum::routing::{get, post};
use serde_json::{Value, json};

use super::cursor::{self, PageLinks};
use super::draft_head::{DraftHead, Tab};
use super::form::{Fields, Form, Query};
use super::markup::{Markup, Window};
use super::page::{Frame, PageResult, go, link, show};
use super::permalinks::Permalinks;
use super::visitor::Reviewer;
use crate::criteria::run::{
    Iteration, Judged, Lease, LoopStatus, Mark, Status, Trace, needs_actual, reflection_lines,
};
use crate::criteria::{Criterion, Prd};
use crate::http::App;
use crate::service::caller::Person;
use crate::service::content::Content;
use crate::service::progress::{AwaitedCriteria, Progress};
use crate::service::runs::RunRequest;
use crate::service::{Error, Result, Service};
use crate::store::sequences::Lesson;
use crate::wording::{count, list};

const ROWS_PER_PAGE: usize = 100;
/// Any more that wait are judged in their place in the list.
const MOST_AWAITED: usize = 20;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/drafts/{name}/progress", get(view).post(judge))
        .route("/drafts/{name}/loop", post(steer))
        .route("/reflections", get(list_reflections))
}

/// A status in words, and the class of its tag.
fn status_tag(status: &Status) -> (&'static str, &'static str) {
    match status {
        Status::Draft => ("Draft", ""),
        Status::CriteriaDefined => ("Criteria defined", "info"),
        Status::Planned => ("Planned", "info"),
        Status::InProgress => ("In progress", "info"),
        Status::Verifying => ("Verifying", "info"),
        Status::Complete => ("Complete", "good"),
        Status::Blocked => ("Blocked", "attention"),
        Status::Failed => ("Failed", "blocking"),
    }
}

#[derive(Template)]
#[template(path = "progress/unsigned.html")]
struct UnsignedPage {
    frame: Frame,
    head: DraftHead,
}

#[derive(Template)]
#[template(path = "progress/page.html")]
struct ProgressPage<'a> {
    frame: Frame,
    head: DraftHead,
    progress: &'a Progress,
    max_iterations: u32,
    awaited: Vec<Row<'a>>,
    rows: Vec<Row<'a>>,
    rows_page: usize,
    rows_pager: Markup,
    /// Newest first.
    reports: Vec<&'a Iteration>,
    reports_pager: Markup,
    typed: Fields,
}

struct Row<'a> {
    criterion: &'a Criterion,
    link: String,
    evidence: Option<(&'a Iteration, &'a Judged)>,
    lease: Option<&'a Lease>,
    passes: bool,
    awaits: bool,
    needs_actual: bool,
}

impl<'a> Row<'a> {
    fn new(
        criterion: &'a Criterion,
        progress: &'a Progress,
        links: &Permalinks,
        file: &str,
        awaited: &[&String],
    ) -> Self {
        let state = &progress.state;
        Self {
            criterion,
            link: links.rule(file, &criterion.id),
            evidence: progress.evidence(criterion),
            lease: state.leases.iter().find(|it| it.covers(criterion)),
            passes: state.passes(criterion),
            awaits: awaited.contains(&&criterion.id),
            needs_actual: criterion.needs_person() && needs_actual(criterion),
        }
    }
}

impl ProgressPage<'_> {
    fn can_judge(&self) -> bool {
        self.frame.can_review() && self.progress.state.hold.is_none()
    }

    fn is_paused(&self) -> bool {
        self.progress.standing.loop_status == Some(LoopStatus::Paused)
    }

    fn is_typed_in(&self, row: &Row<'_>) -> bool {
        self.typed.text("criterion") == row.criterion.id
    }

    fn typed_in(&self, row: &Row<'_>, field: &str) -> &str {
        if self.is_typed_in(row) {
            self.typed.text(field)
        } else {
            ""
        }
    }

    /// What was typed for a form that the page no longer has.
    fn stranded(&self) -> Option<&str> {
        let has_form = |row: &Row<'_>| row.criterion.needs_person() && self.is_typed_in(row);
        let is_kept = self.can_judge() && self.rows.iter().chain(&self.awaited).any(has_form);
        self.typed.given("evidence").filter(|_| !is_kept)
    }
}

/// The id of a field in one criterion's form.
fn field_id(field: &str, criterion: &str) -> String {
    format!("{field}-{criterion}")
}

async fn view(
    State(app): State<App>,
    person: Person,
    Path(name): Path<String>,
    Query(query): Query,
) -> PageResult {
    // Only the pages are taken, so that a link cannot put words into a person's evidence.
    let mut asked = Fields::default();
    for list in ["page", "reports"] {
        asked.set(list, query.text(list).to_owned());
    }
    page(&app.service, &person, &name, asked, None).await
}

async fn page(
    service: &Service,
    person: &Person,
    name: &str,
    typed: Fields,
    error: Option<Error>,
) -> PageResult {
    let view = service.draft(&person.caller(), name, None).await?;
    let frame = Frame::new(person, "/drafts", format!("Progress of {name}")).with_error(error);
    let head = DraftHead::new(&view, &frame, Tab::Progress);
    if head.in_force.is_none() {
        let page = UnsignedPage { frame, head };
        return show(&page, &page.frame);
    }
    let progress = service.progress(&person.caller(), name).await?;
    let render = move || {
        let (prd, path) = (progress.prd()?, format!("/drafts/{}/progress", head.name));
        let links = Permalinks::new(&head.name, progress.signed.revision);
        let awaited = Vec::from_iter(progress.standing.awaiting_person.iter().take(MOST_AWAITED));
        let (criteria, history) = (&prd.criteria, &progress.history);
        let rows = Window::asked(&typed, "page", ROWS_PER_PAGE, criteria.len())?;
        let reports = Window::asked(&typed, "reports", ROWS_PER_PAGE, history.len())?;
        let row = |criterion| Row::new(criterion, &progress, &links, &prd.file, &awaited);
        let newest_first = history.iter().rev().skip(reports.range().start);
        let page = ProgressPage {
            frame,
            head,
            progress: &progress,
            max_iterations: prd.front.max_iterations(),
            awaited: criteria
                .iter()
                .filter(|it| awaited.contains(&&it.id))
                .map(row)
                .collect(),
            rows: criteria[rows.range()].iter().map(row).collect(),
            rows_page: rows.page,
            rows_pager: rows.pager("Criteria", |page| format!("{path}?page={page}#results"))?,
            reports: newest_first.take(ROWS_PER_PAGE).collect(),
            reports_pager: reports.pager("Reports", |page| {
                format!("{path}?reports={page}#iterations")
            })?,
            typed,
        };
        show(&page, &page.frame)
    };
    service.compute(render).await?
}

async fn answer(
    service: &Service,
    person: &Person,
    name: &str,
    typed: Fields,
    done: Result<()>,
) -> PageResult {
    match done {
        Ok(()) => go(&link(
            &format!("/drafts/{name}/progress"),
            &[("page", typed.text("page"))],
        )),
        Err(error) => page(service, person, name, typed, Some(error)).await,
    }
}

/// A person's word is a run like any other. It names the revision that they read.
async fn judge(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Path(name): Path<String>,
    Form(typed): Form,
) -> PageResult {
    let id = typed.text("criterion");
    let attempt = async {
        let evidence = typed.given("evidence").ok_or_else(|| {
            Error::in_field(
                &field_id("evidence", id),
                "Say what you looked at, and what you saw.",
            )
        })?;
        let actual =
            typed.given("actual").map(
                |it| match Vec::from_iter(it.split(';').map(str::trim))[..] {
                    [one] => json!(one),
                    ref many => json!(many),
                },
            );
        let passed: bool = typed.required("passed")?;
        let result = json!({"id": id, "passed": passed, "evidence": evidence, "actual": actual});
        let request = RunRequest {
            inputs: json!({"phase": "VERIFY", "results": [result]}),
            revision: Some(typed.required("revision")?),
            function: None,
        };
        let run = app.service.run(&person.caller(), &name, &request).await;
        run.map(drop).map_err(|mut error| {
            for path in &mut error.fields {
                *path = field_id(path.trim_start_matches("results[0]."), id);
            }
            error
        })
    };
    let done = attempt.await;
    answer(&app.service, &person, &name, typed, done).await
}

async fn steer(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Path(name): Path<String>,
    Form(typed): Form,
) -> PageResult {
    let (status, reason) = (typed.required("status")?, typed.text("reason"));
    let done = app
        .service
        .set_loop_status(&person, &name, status, reason)
        .await;
    answer(&app.service, &person, &name, typed, done).await
}

#[derive(Template)]
#[template(path = "progress/trace.html")]
struct TracePart<'a> {
    trace: Trace,
    prd: &'a Prd,
    links: &'a Permalinks,
}

/// One report, on the page of its run or preview.
pub fn trace(trace: &Value, content: &Content, links: &Permalinks) -> Result<Markup> {
    Markup::of(&TracePart {
        trace: serde_json::from_str(&trace.to_string()).map_err(Error::internal)?,
        prd: Prd::of(&*content.policy).ok_or_else(super::kinds::wrong_kind)?,
        links,
    })
}

/// The inbox's list of criteria that only a person can pass.
#[derive(Template)]
#[template(path = "progress/awaited.html")]
pub struct AwaitedList(pub Vec<AwaitedCriteria>);

impl askama::filters::HtmlSafe for AwaitedList {}

#[derive(Template)]
#[template(path = "progress/reflections.html")]
struct ReflectionsPage {
    frame: Frame,
    lessons: Vec<Lesson>,
    pages: PageLinks,
}

async fn list_reflections(
    State(app): State<App>,
    person: Person,
    Query(query): Query,
) -> PageResult {
    let paging = cursor::paging(&query);
    let lessons = app
        .service
        .list_lessons(&person.caller(), None, &paging)
        .await?;
    let page = ReflectionsPage {
        frame: Frame::new(&person, "/runs", "Reflections"),
        pages: PageLinks::new("/reflections", &[], &paging, lessons.next.as_deref()),
        lessons: lessons.items,
    };
    show(&page, &page.frame)
}
