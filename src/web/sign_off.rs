//! The sign-off page: what is being signed, what stands in the way, and the one form that signs.

mod caveats;
mod markers;
mod warnings;

use askama::Template;
use axum::Router;
use axum::extract::{Path, State};
use axum::routing::get;

use self::caveats::Caveats;
use self::markers::Markers;
use self::warnings::Warnings;
use super::draft_head::{DraftHead, Tab};
use super::form::{Fields, Form};
use super::impact::Headline;
use super::page::{Frame, PageResult, go, show};
use super::permalinks::Permalinks;
use crate::files::hash_fields;
use crate::finding::{Caveat, Finding, Severity};
use crate::http::App;
use crate::review::Status;
use crate::review::signing::{Requirement, Responses, Task, TaskState};
use crate::service::caller::Person;
use crate::service::signing::{Sheet, Signature};
use crate::service::{Error, Result};
use crate::store::sign_offs::SignOff;
use crate::wording::count;

/// The review page lists the rest.
const ERRORS_SHOWN: usize = 5;

pub fn routes() -> Router<App> {
    Router::new().route("/drafts/{name}/sign-off", get(view).post(sign))
}

/// The choice to answer several items at once.
///
/// It is a pair of radio buttons, so that every checkbox on the page is one acknowledgement.
struct Together {
    /// Made from the items' keys, so that the choice never passes to an item that came later.
    field: String,
    chosen: bool,
    size: usize,
}

impl Together {
    fn new<'a>(keys: impl ExactSizeIterator<Item = &'a str>, typed: &Fields) -> Self {
        let size = keys.len();
        let field = format!("together-{:.24}", hash_fields(keys));
        Self {
            chosen: typed.text(&field) == "yes",
            field,
            size,
        }
    }
}

/// The checklist as the form lays it out, with what was typed.
struct Items {
    markers: Markers,
    caveats: Caveats,
    warnings: Warnings,
}

impl Items {
    fn new(sheet: &Sheet, typed: &Fields) -> Self {
        let checklist = &sheet.signing.checklist;
        Self {
            markers: Markers::new(&checklist.markers, sheet.content.source(), typed),
            caveats: Caveats::new(&checklist.caveats, typed),
            warnings: Warnings::new(&checklist.warnings, typed),
        }
    }

    fn responses(&self) -> Result<Responses> {
        let mut acknowledged = self.markers.acknowledged();
        acknowledged.extend(self.caveats.acknowledged());
        Ok(Responses {
            acknowledged,
            waivers: self.warnings.waivers()?,
        })
    }
}

#[derive(Template)]
#[template(path = "signing/sign_off.html")]
struct SignOffPage {
    impact: Headline,
    frame: Frame,
    head: DraftHead,
    /// Evidence is always that of the revision being signed, even if another arrives meanwhile.
    links: Permalinks,
    sheet: Sheet,
    items: Items,
    tasks: Vec<Task>,
    note: String,
    /// The earlier revision on which a refused form was opened.
    opened_on: Option<i64>,
    /// What was typed into fields that the page no longer has.
    leftovers: Vec<String>,
}

impl SignOffPage {
    fn new(
        person: &Person,
        sheet: Sheet,
        impact: Headline,
        typed: &Fields,
        error: Option<Error>,
    ) -> Self {
        let view = &sheet.view;
        let mut items = Items::new(&sheet, typed);
        items.warnings.offer_earlier_reasons(typed);
        let responses = items.responses().unwrap_or_default();
        let mut tasks = sheet.signing.tasks(&responses);
        tasks.retain(|task| task.requirement != Requirement::Open || task.state != TaskState::Met);

        let title = format!("Sign off {}", view.draft().name);
        let error = error.map(warnings::at_its_field);
        let frame = Frame::new(person, "/drafts", title).with_error(error);
        let mut page = Self {
            impact,
            head: DraftHead::new(view, &frame, Tab::SignOff),
            links: Permalinks::new(&view.draft().name, view.revision.number),
            opened_on: typed.earlier_revision("revision", view.revision.number),
            note: typed.text("note").to_owned(),
            leftovers: Vec::new(),
            frame,
            sheet,
            items,
            tasks,
        };
        page.leftovers = if page.has_form() {
            page.items.warnings.unplaced_reasons(typed)
        } else {
            let mut all = Warnings::default().unplaced_reasons(typed);
            all.extend(typed.given("note").map(str::to_owned));
            all
        };
        page
    }

    fn has_form(&self) -> bool {
        self.head.status.is_under_review()
    }

    fn refused_for(&self, code: &str) -> bool {
        (self.frame.error.as_ref()).is_some_and(|error| error.code == code)
    }

    fn unmet(&self) -> impl Iterator<Item = &Task> {
        self.tasks
            .iter()
            .filter(|task| task.state == TaskState::NotMet)
    }

    /// The words of the error summary, to repeat above the items that they are about.
    fn refusal_at(&self, requirement: Requirement) -> Option<&str> {
        let task = self.unmet().find(|task| task.requirement == requirement)?;
        self.refused_for("requirements_not_met")
            .then_some(&task.detail)
    }

    /// Where to go to meet a requirement, and what to call the link.
    fn remedy(&self, task: &Task) -> Option<(String, &'static str)> {
        let draft = format!("/drafts/{}", self.head.name);
        Some(match (task.requirement, task.state) {
            (_, TaskState::Met | TaskState::NotApplicable) => return None,
            (Requirement::Open | Requirement::FourEyes, _) => return None,
            (Requirement::NoErrors, _) => (format!("{draft}/edit"), "Edit the draft"),
            (Requirement::NoBlockingThreads, _) => (draft + "#discussion", "See the threads"),
            (Requirement::PanelApproval, _) => (draft + "/panel", "See the panel"),
            (Requirement::MarkersAcknowledged, _) => ("#markers".to_owned(), "Go to the clauses"),
            (Requirement::CaveatsAcknowledged, _) => ("#caveats".to_owned(), "Go to the caveats"),
            (Requirement::WarningsWaived, _) => ("#warnings".to_owned(), "Go to the warnings"),
        })
    }

    fn first_errors(&self) -> impl Iterator<Item = &Finding> {
        let errors = self.sheet.view.report.with_severity(Severity::Error);
        errors.take(ERRORS_SHOWN)
    }

    fn signatures(&self) -> Vec<&SignOff> {
        let standing = &self.sheet.view.standing;
        standing.sign_offs_of(self.head.revision).collect()
    }

    /// What pressing the button will do.
    fn effect(&self) -> String {
        match (self.sheet.signing.signers_still_needed(), self.head.in_force) {
            (0, None) => "Your signature puts this revision in force at once, and it can then decide real cases.".to_owned(),
            (0, Some(in_force)) => format!(
                "Your signature puts this revision in force at once, in place of revision {in_force}."
            ),
            (needed, _) => format!(
                "After yours, this revision needs {} to come into force.",
                count(needed, "more signature")
            ),
        }
    }

    fn caveat_link(&self, caveat: &Caveat) -> Option<String> {
        let file = caveat.file.as_deref()?;
        Some(match &caveat.rule {
            Some(rule) => self.links.rule(file, rule),
            None => self.links.file(file),
        })
    }

    fn place_link(&self, finding: &Finding) -> Option<(String, String)> {
        let file = finding.file.as_deref()?;
        Some(match (&finding.rule, finding.line) {
            (Some(rule), _) => (
                self.links.rule(file, rule),
                format!("Rule {rule} in {file}"),
            ),
            (None, Some(line)) => (self.links.line(file, line), finding.place()?),
            (None, None) => (self.links.file(file), finding.place()?),
        })
    }
}

fn heading(requirement: Requirement) -> &'static str {
    match requirement {
        Requirement::Open => "Open for signing",
        Requirement::NoErrors => "No errors",
        Requirement::NoBlockingThreads => "Blocking threads resolved",
        Requirement::MarkersAcknowledged => "Unmapped clauses acknowledged",
        Requirement::CaveatsAcknowledged => "Caveats acknowledged",
        Requirement::WarningsWaived => "Warnings waived",
        Requirement::FourEyes => "A second pair of eyes",
        Requirement::PanelApproval => "The panel's approval",
    }
}

async fn sign_off_page(
    app: &App,
    person: Person,
    name: &str,
    typed: Fields,
    error: Option<Error>,
) -> PageResult {
    let sheet = app.service.sign_off_sheet(&person, name).await?;
    let impact = app
        .service
        .impact(&person.caller(), name, Some(sheet.view.revision.number))
        .await?;
    let impact = Headline::new(name, &impact);
    let render = move || {
        let page = SignOffPage::new(&person, sheet, impact, &typed, error);
        show(&page, &page.frame)
    };
    app.service.compute(render).await?
}

async fn view(State(app): State<App>, person: Person, Path(name): Path<String>) -> PageResult {
    sign_off_page(&app, person, &name, Fields::default(), None).await
}

async fn sign(
    State(app): State<App>,
    person: Person,
    Path(name): Path<String>,
    Form(form): Form,
) -> PageResult {
    let attempt = async {
        let sheet = app.service.sign_off_sheet(&person, &name).await?;
        let signature = Signature {
            digest: form.text("digest").to_owned(),
            revision: form.optional("revision")?,
            responses: Items::new(&sheet, &form).responses()?,
            note: form.given("note").map(str::to_owned),
        };
        app.service.sign(&person, &name, &signature).await
    };
    match attempt.await {
        Ok(id) => go(&format!("/drafts/{name}/receipts/{id}")),
        Err(error) => sign_off_page(&app, person, &name, form, Some(error)).await,
    }
}
