//! Making a draft or a revision from a spreadsheet or DMN, after seeing how it was read.
//!
//! The file travels in the form, so nothing is stored until it is submitted.

use askama::Template;
use axum::Router;
use axum::body::Bytes;
use axum::extract::State;
use axum::routing::get;

use super::editor::save_revision;
use super::form::{Fields, Form, Query, Upload, carry};
use super::page::{Frame, PageResult, go, show};
use super::visitor::Reviewer;
use crate::exchange::sheet::{Answers, Basis, Reading, RowReading, Setting, TableReading};
use crate::files::{self, Files};
use crate::http::App;
use crate::kind::Kind;
use crate::provenance::{Declared, Pin};
use crate::service::caller::Person;
use crate::service::submit::Submission;
use crate::service::{Error, Result, Service};
use crate::store::sources::SourceVersion;

/// Encoded, it still fits in a form.
const MAX_KEPT_BYTES: usize = 16 << 20;
const ROWS_PER_PAGE: usize = 200;

pub fn routes() -> Router<App> {
    Router::new().route("/import", get(start).post(post))
}

#[derive(Template)]
#[template(path = "transfer/import.html")]
struct ImportPage {
    frame: Frame,
    typed: Fields,
    /// The revision that the file is read onto.
    base: Option<i64>,
    kept: Option<Kept>,
    sources: Vec<SourceVersion>,
    page: usize,
}

struct Kept {
    name: String,
    encoded: String,
    reading: Reading,
}

impl Kept {
    /// What is submitted must be what was shown.
    fn digest(&self) -> String {
        let digest = |files: &Files| files::digest("import", None, files);
        self.reading.files.as_ref().map(digest).unwrap_or_default()
    }

    fn settings(&self, are_open: bool) -> Vec<(usize, &Setting)> {
        let numbered = self.reading.settings.iter().enumerate();
        numbered
            .filter(|(_, it)| (it.basis == Basis::Open) == are_open)
            .collect()
    }

    fn pages(&self) -> usize {
        let longest = self.reading.tables.iter().map(|it| it.rows.len()).max();
        longest.unwrap_or(0).div_ceil(ROWS_PER_PAGE).max(1)
    }
}

impl ImportPage {
    fn rows<'a>(&self, table: &'a TableReading) -> &'a [RowReading] {
        table
            .rows
            .chunks(ROWS_PER_PAGE)
            .nth(self.page - 1)
            .unwrap_or_default()
    }
}

async fn start(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Query(query): Query,
) -> PageResult {
    respond(&app.service, &person, query, None, None, None).await
}

async fn post(State(app): State<App>, Reviewer(person): Reviewer, Form(form): Form) -> PageResult {
    let service = &app.service;
    let (name, bytes, answers) = match file(&form) {
        Ok(file) => file,
        Err(error) => return respond(service, &person, form, None, None, Some(error)).await,
    };
    let (caller, draft) = (person.caller(), form.given("draft"));
    let base = match draft {
        Some(draft) => Some(service.draft(&caller, draft, None).await?.revision.number),
        None => None,
    };
    let kept = Kept {
        reading: service
            .import(&caller, &name, bytes.clone(), answers, draft.zip(base))
            .await?,
        encoded: carry(bytes),
        name,
    };
    let refusal = match form.text("action") {
        "save" => match save(service, &person, &form, &kept, base).await {
            Ok(onward) => return go(&onward),
            Err(error) => Some(error),
        },
        _ => None,
    };
    respond(service, &person, form, base, Some(kept), refusal).await
}

/// The file that was just chosen, or else the one that was kept, with the answers given about it.
fn file(form: &Fields) -> Result<(String, Bytes, Answers)> {
    if let Some(chosen) = form.upload("file") {
        if chosen.bytes.len() > MAX_KEPT_BYTES {
            let message = format!(
                "The file is larger than the limit of {} MiB.",
                MAX_KEPT_BYTES >> 20
            );
            return Err(Error::in_field("file", message));
        }
        return Ok((
            chosen.name.clone(),
            chosen.bytes.clone(),
            Answers::default(),
        ));
    }
    let kept = form.carried("kept").filter(|it| !it.is_empty());
    let kept = kept.ok_or_else(|| Error::in_field("file", "Choose an xlsx, CSV or DMN file."))?;
    let (sheet, header_row) = (
        form.given("sheet").map(str::to_owned),
        form.optional("header_row")?,
    );
    // Answers about columns are of no use once the columns are others.
    let has_moved = ["sheet", "header_row"]
        .iter()
        .any(|it| form.text(it) != form.text(&format!("was.{it}")));
    let joined = |field| Some(form.all(field).join(",")).filter(|_| !has_moved);
    let answers = Answers {
        header_row: header_row.filter(|_| form.text("sheet") == form.text("was.sheet")),
        sheet,
        outputs: joined("outputs"),
        ignore: joined("ignore"),
        types: joined("types"),
        hit_policy: form.given("hit_policy").map(str::to_owned),
        decimal: form.optional("decimal")?,
        dates: form.optional("dates")?,
        blanks: form.optional("blanks")?,
        hidden: form.optional("hidden")?,
    };
    Ok((form.text("kept_name").to_owned(), kept.into(), answers))
}

async fn save(
    service: &Service,
    person: &Person,
    form: &Fields,
    kept: &Kept,
    base: Option<i64>,
) -> Result<String> {
    if let Some(latest) = base.filter(|it| it.to_string() != form.text("base")) {
        let message = format!(
            "Revision {latest} arrived while you were importing. The file has now been read onto that revision; saving it replaces that revision’s tables."
        );
        return Err(Error::conflict("stale_revision", message));
    }
    let files = kept
        .reading
        .files
        .clone()
        .filter(|_| kept.digest() == form.text("shown"));
    let files = files.ok_or_else(|| Error::conflict("reading_changed", "The file now reads differently from what you saw, so nothing was saved. Check it again below."))?;
    let submission = Submission {
        files,
        declared: Declared {
            generated_by: None,
            source: form
                .given("source_sha256")
                .map_or(Pin::Unstated, |it| Pin::Source(it.to_owned())),
        },
        document: form.upload("source").map(Upload::document),
        message: Some(
            form.given("message")
                .map_or(format!("Imported from {}", kept.name), str::to_owned),
        ),
    };
    if let Some((draft, base)) = form.given("draft").zip(base) {
        return save_revision(service, person, draft, base, submission).await;
    }
    let name = form.text("name").trim();
    service
        .create_draft(&person.caller(), name, Kind::Decision, submission)
        .await?;
    Ok(format!("/drafts/{name}"))
}

async fn respond(
    service: &Service,
    person: &Person,
    typed: Fields,
    base: Option<i64>,
    kept: Option<Kept>,
    refusal: Option<Error>,
) -> PageResult {
    let title = typed
        .given("draft")
        .map_or("Import a table".to_owned(), |it| {
            format!("Import a revision of {it}")
        });
    let page = ImportPage {
        frame: Frame::new(person, "/drafts", title).with_error(refusal),
        sources: super::sources::offered(service, person).await?,
        page: typed
            .optional("page")?
            .unwrap_or(1)
            .clamp(1, kept.as_ref().map_or(1, Kept::pages)),
        typed,
        base,
        kept,
    };
    service.compute(move || show(&page, &page.frame)).await?
}
