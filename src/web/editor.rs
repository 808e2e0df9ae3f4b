//! Making a draft or a revision in the browser, from files that are chosen, pasted or edited.

mod bench;
mod text;
mod view;

use std::sync::Arc;

use axum::Router;
use axum::extract::{Path, State};
use axum::routing::get;

use super::draft_head::{DraftHead, Tab};
use super::form::{Fields, Form, Query};
use super::kinds::pages;
use super::opened::Opened;
use super::page::{Frame, PageResult, go, show};
use super::permalinks::Permalinks;
use super::visitor::Reviewer;
use crate::files::Files;
use crate::http::App;
use crate::kind::Kind;
use crate::provenance::{Declared, Pin};
use crate::service::caller::Person;
use crate::service::submit::Submission;
use crate::service::{Error, Result, Service};
use bench::Bench;
use view::EditorPage;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/upload", get(show_upload).post(upload))
        .route("/drafts/{name}/edit", get(show_edit).post(edit))
}

/// Stores a revision, and gives the address of what it changed.
pub async fn save_revision(
    service: &Service,
    person: &Person,
    name: &str,
    base: i64,
    submission: Submission,
) -> Result<String> {
    let saved = service
        .revise(&person.caller(), name, base, submission)
        .await?;
    Ok(Permalinks::new(name, saved.revision.number).changes_since(base))
}

async fn show_upload(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Query(query): Query,
) -> PageResult {
    show_editor(&app.service, &person, None, query, Bench::default(), None).await
}

async fn show_edit(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Path(name): Path<String>,
    Query(mut query): Query,
) -> PageResult {
    let start = Opened::read(&app.service, &person, &name, query.optional("revision")?).await?;
    if query.has("rule")
        && let Some(editor) = pages(start.view.draft().kind).rule_editor()
    {
        return editor.show(&person, &start, &query);
    }
    query.add("source_sha256".to_owned(), start.source_sha256().to_owned());
    let bench = Bench::of(&start.content.written_files());
    show_editor(&app.service, &person, Some(&start), query, bench, None).await
}

async fn upload(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Form(form): Form,
) -> PageResult {
    let service = &app.service;
    let (form, bench, kind) = read_bench(service, form, None).await?;
    let refusal = match form.text("action") {
        "more" => bench.files().err(),
        _ => match create(service, &person, &form, &bench, kind).await {
            Ok(onward) => return go(&onward),
            Err(error) => Some(error),
        },
    };
    show_editor(service, &person, None, form, bench, refusal).await
}

async fn edit(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Path(name): Path<String>,
    Form(form): Form,
) -> PageResult {
    let service = &app.service;
    let revision = form.required("revision").map(Some);
    let (start, refusal) = Opened::posted(service, &person, &name, revision).await?;
    if form.has("rule")
        && let Some(editor) = pages(start.view.draft().kind).rule_editor()
    {
        return editor.save(service, &person, start, form, refusal).await;
    }
    let (form, bench, _) = read_bench(service, form, Some(&start)).await?;
    let refusal = match form.text("action") {
        _ if refusal.is_some() => refusal,
        "more" => bench.files().err(),
        _ => match revise(service, &person, &name, &form, &bench).await {
            Ok(onward) => return go(&onward),
            Err(error) => Some(error),
        },
    };
    show_editor(service, &person, Some(&start), form, bench, refusal).await
}

fn stored_files(start: Option<&Opened>) -> Arc<Files> {
    start
        .map(|start| start.content.written_files())
        .unwrap_or_default()
}

/// Gives the form back, with its files in their places and their kind.
async fn read_bench(
    service: &Service,
    form: Fields,
    start: Option<&Opened>,
) -> Result<(Fields, Bench, Option<Kind>)> {
    let (stored, known) = (
        stored_files(start),
        start.map(|start| start.view.draft().kind),
    );
    let read = move || {
        let mut bench = Bench::read(&form, &stored)?;
        let kind = known.or_else(|| bench.kind());
        if let Some(kind) = kind {
            bench.arrange(kind);
        }
        Ok((form, bench, kind))
    };
    service.compute(read).await?
}

/// `unpinned` is what it means that no source was picked.
fn submission(form: &Fields, bench: &Bench, unpinned: Pin) -> Result<Submission> {
    let given = |field| form.given(field).map(str::to_owned);
    Ok(Submission {
        files: bench.files()?,
        declared: Declared {
            generated_by: given("generated_by"),
            source: given("source_sha256").map_or(unpinned, Pin::Source),
        },
        document: bench.document.clone(),
        message: given("message"),
    })
}

async fn create(
    service: &Service,
    person: &Person,
    form: &Fields,
    bench: &Bench,
    kind: Option<Kind>,
) -> Result<String> {
    let name = form.text("name").trim();
    let submission = submission(form, bench, Pin::Unstated)?;
    let kind = kind.ok_or_else(|| {
            let message = if submission.files.is_empty() {
                "Choose the draft’s files, or paste one."
            } else {
                "None of these files is a decision table or a workflow, or holds a block of rules. A table is a .yaml or .json \
                 file with a hit_policy, inputs, outputs and rules. A block is a .star file, or a fence tagged starlark in a \
                 Markdown document. The policy document itself goes under “Source document”."
            };
            Error::in_field("files", message)
        })?;
    service
        .create_draft(&person.caller(), name, kind, submission)
        .await?;
    Ok(format!("/drafts/{name}"))
}

async fn revise(
    service: &Service,
    person: &Person,
    name: &str,
    form: &Fields,
    bench: &Bench,
) -> Result<String> {
    let mut submission = submission(form, bench, Pin::NoSource)?;
    let base = Opened::read(service, person, name, Some(form.required("base")?)).await?;
    let same_source =
        bench.document.is_none() && form.text("source_sha256") == base.source_sha256();
    if same_source
        && submission.files == *base.content.written_files()
        && submission.message.is_none()
    {
        let message = "Nothing has changed. To save the same files as a new revision, say why.";
        return Err(Error::in_field("message", message));
    }
    let Some(onto) = form.optional("onto")? else {
        return save_revision(service, person, name, base.view.revision.number, submission).await;
    };
    let latest = service.content(&person.caller(), name, onto).await?;
    submission.files = carry_over(
        &base.content.written_files(),
        submission.files,
        &latest.written_files(),
    );
    if same_source {
        submission.declared.source = Pin::Unstated;
    }
    save_revision(service, person, name, onto, submission).await
}

/// A later revision's files, except for those that this person changed, added or removed.
fn carry_over(base: &Files, edited: Files, later: &Files) -> Files {
    let mut files = later.clone();
    files.retain(|path, _| edited.contains_key(path) || !base.contains_key(path));
    files.extend(
        edited
            .into_iter()
            .filter(|(path, text)| base.get(path) != Some(text)),
    );
    files
}

async fn show_editor(
    service: &Service,
    person: &Person,
    start: Option<&Opened>,
    typed: Fields,
    bench: Bench,
    refusal: Option<Error>,
) -> PageResult {
    let mut sources = super::sources::offered(service, person).await?;
    if let Some(pinned) = start.and_then(|start| start.content.pinned.as_ref()) {
        sources.retain(|source| source.sha256 != pinned.upload.sha256);
        sources.insert(0, pinned.upload.clone());
    }
    let title = start.map_or("Upload a draft".to_owned(), |start| {
        format!("Edit {}", start.view.draft().name)
    });
    let frame = Frame::new(person, "/drafts", title).with_error(refusal);
    let head = start.map(|start| DraftHead::new(&start.view, &frame, Tab::Edit));
    let stored = stored_files(start);
    let has_rule_editor =
        start.is_some_and(|it| pages(it.view.draft().kind).rule_editor().is_some());
    let render = move || {
        let mut page = EditorPage::new(frame, head, typed, bench, &stored, sources);
        page.has_rule_editor = has_rule_editor;
        show(&page, &page.frame)
    };
    service.compute(render).await?
}
