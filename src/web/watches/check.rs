//! One check, which is where a commit status leads: the diff, changed outcomes, and adoption.

use askama::Template;
use axum::extract::State;

use super::{SECTION, tone};
use crate::http::App;
use crate::review::Status;
use crate::service::Error;
use crate::service::caller::Person;
use crate::service::watches::inspect::Inspection;
use crate::web::changes::BehaviourPart;
use crate::web::files::shown_line;
use crate::web::form::{Form, Numbered};
use crate::web::page::{Frame, PageResult, go, show};

const MAX_LINES: usize = 2_000;

/// How a drifted copy differs, and what can be done about it.
#[derive(Template)]
#[template(path = "watches/findings.html")]
pub struct Findings {
    frame: Frame,
    draft: String,
    from: i64,
    latest: i64,
    /// The latest revision is this copy, and has not been revoked or dropped.
    is_taken_in: bool,
    is_signed: bool,
    /// The latest revision is someone's unsigned work, which adoption would follow.
    is_overtaking: bool,
    adopt_path: String,
    behaviour: Option<BehaviourPart>,
    malformed: Option<String>,
    listings: Vec<(String, Vec<String>)>,
    lines_left_out: usize,
}

impl askama::filters::HtmlSafe for Findings {}

impl Findings {
    pub fn of(inspection: &Inspection, frame: &Frame) -> Option<Self> {
        let (draft, difference) = (&inspection.draft, inspection.difference.as_ref()?);
        let (mut listings, mut total) = (Vec::new(), 0);
        for (place, diff) in &difference.diffs {
            let shown = diff
                .lines()
                .take(MAX_LINES.saturating_sub(total))
                .map(shown_line);
            let title = place.as_deref().unwrap_or("The watched files");
            listings.push((title.to_owned(), shown.collect()));
            total += diff.lines().count();
        }
        let is_closed = matches!(draft.status, Status::Revoked | Status::Dropped);
        let is_signed = draft.in_force == Some(draft.latest);
        let behaviour = difference.behaviour.as_ref();
        Some(Self {
            frame: frame.clone(),
            draft: draft.name.clone(),
            from: difference.from,
            latest: draft.latest,
            is_taken_in: difference.is_latest && !is_closed,
            is_signed,
            is_overtaking: !is_signed && !is_closed,
            adopt_path: inspection.view.watch.check_path(inspection.check.id),
            behaviour: behaviour
                .and_then(|it| Some(BehaviourPart::of_copy(it.as_ref().ok()?, difference.from))),
            malformed: behaviour.and_then(|it| Some(it.as_ref().err()?.message.clone())),
            listings,
            lines_left_out: total.saturating_sub(MAX_LINES),
        })
    }
}

#[derive(Template)]
#[template(path = "watches/check.html")]
struct CheckPage {
    frame: Frame,
    inspection: Inspection,
    findings: Option<Findings>,
}

async fn check_page(
    app: &App,
    person: &Person,
    id: &str,
    number: i64,
    error: Option<Error>,
) -> PageResult {
    let inspection = app
        .service
        .inspect_check(&person.caller(), id, number)
        .await?;
    let title = format!("Check {number} of {}", inspection.view.watch.name);
    let frame = Frame::new(person, SECTION, title).with_error(error);
    let page = CheckPage {
        findings: Findings::of(&inspection, &frame),
        frame,
        inspection,
    };
    show(&page, &page.frame)
}

pub async fn one(
    State(app): State<App>,
    person: Person,
    Numbered((id, number)): Numbered<(String, i64)>,
) -> PageResult {
    check_page(&app, &person, &id, number, None).await
}

pub async fn adopt(
    State(app): State<App>,
    person: Person,
    Numbered((id, number)): Numbered<(String, i64)>,
    Form(form): Form,
) -> PageResult {
    let (caller, base) = (person.caller(), form.required("base")?);
    match Box::pin(app.service.adopt_copy(&caller, &id, number, base)).await {
        Ok(view) => go(&format!("/drafts/{}", view.draft().name)),
        Err(error) => check_page(&app, &person, &id, number, Some(error)).await,
    }
}
