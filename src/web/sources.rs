//! The policy documents: their list, their upload, and each one's clauses.

use askama::Template;
use axum::Router;
use axum::extract::{Path, State};
use axum::routing::get;

use super::clauses::{self, CLAUSES_PER_PAGE, Margin};
use super::cursor::{self, PageLinks};
use super::form::{Fields, Form, Query};
use super::markup::{Markup, Window};
use super::page::{Frame, PageResult, go, show};
use super::visitor::Reviewer;
use crate::http::{self, App};
use crate::reading::MAX_DOCUMENT_BYTES;
use crate::service::caller::Person;
use crate::service::sources::{Document, PinnedSource};
use crate::service::{Error, Result, Service};
use crate::source::Clause;
use crate::store::sources::SourceVersion;
use crate::wording::count;

const OFFERED: i64 = 500;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/sources", get(list).post(upload))
        .route("/sources/{sha256}", get(view))
        .route("/sources/{sha256}/original", get(download))
}

#[derive(Template)]
#[template(path = "sources.html")]
struct SourcesPage<'a> {
    frame: Frame,
    uploads: Vec<SourceVersion>,
    pages: PageLinks,
    typed: &'a Fields,
    limit_mib: usize,
}

async fn list(State(app): State<App>, person: Person, Query(query): Query) -> PageResult {
    show_list(&app, &person, &query, None).await
}

async fn show_list(
    app: &App,
    person: &Person,
    fields: &Fields,
    error: Option<Error>,
) -> PageResult {
    let paging = cursor::paging(fields);
    let uploads = app.service.list_sources(&person.caller(), &paging).await?;
    let page = SourcesPage {
        frame: Frame::new(person, "/sources", "Sources").with_error(error),
        pages: PageLinks::new("/sources", &[], &paging, uploads.next.as_deref()),
        uploads: uploads.items,
        typed: fields,
        limit_mib: MAX_DOCUMENT_BYTES >> 20,
    };
    show(&page, &page.frame)
}

async fn upload(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Form(fields): Form,
) -> PageResult {
    match add(&app, &person, &fields).await {
        Ok(added) => go(&format!("/sources/{}", added.upload.sha256)),
        Err(error) => show_list(&app, &person, &fields, Some(error)).await,
    }
}

/// The newest stored sources, for a form to choose from.
pub async fn offered(service: &Service, person: &Person) -> Result<Vec<SourceVersion>> {
    let newest = cursor::first(OFFERED);
    Ok(service.list_sources(&person.caller(), &newest).await?.items)
}

/// Stores the document that a form's `source` field holds.
pub async fn add(app: &App, person: &Person, fields: &Fields) -> Result<PinnedSource> {
    let document = chosen(fields)?;
    app.service.add_source(&person.caller(), document).await
}

fn chosen(fields: &Fields) -> Result<Document> {
    let file = fields.upload("source");
    let file = file.ok_or_else(|| Error::in_field("source", "Choose the document to upload."))?;
    Ok(Document {
        name: fields.given("name").unwrap_or(&file.name).to_owned(),
        bytes: file.bytes.to_vec(),
    })
}

#[derive(Template)]
#[template(path = "source.html")]
struct SourcePage {
    frame: Frame,
    upload: SourceVersion,
    versions: Vec<SourceVersion>,
    clause_count: String,
    operative: usize,
    pager: Markup,
    document: Markup,
}

/// The id to cite a clause by, and whether a draft has to.
#[derive(Template)]
#[template(
    ext = "html",
    source = r##"<a href="#{{ element }}"><code>{{ clause.id }}</code></a>
        {% if !clause.is_operative() %}<span class="quiet">needs no citation</span>{% endif %}"##
)]
struct ClauseId<'a> {
    clause: &'a Clause,
    element: String,
}

async fn view(
    State(app): State<App>,
    person: Person,
    Path(sha256): Path<String>,
    Query(query): Query,
) -> PageResult {
    let PinnedSource { upload, source } = app.service.source(&person.caller(), &sha256).await?;
    let versions = app
        .service
        .source_versions(&person.caller(), &upload.name)
        .await?;
    let wanted = query.optional("page")?.unwrap_or(1);
    let draw = move || {
        let all = source.clauses();
        let window = Window::new(wanted, CLAUSES_PER_PAGE, all.len());
        let with_id = |_, clause: &Clause| {
            let element = clauses::clause_element(&clause.id);
            Ok(Margin {
                notes: Markup::of(&ClauseId { clause, element })?,
                ..Margin::default()
            })
        };
        let page = SourcePage {
            frame: Frame::new(&person, "/sources", &upload.name),
            clause_count: count(all.len(), "clause"),
            operative: all.iter().filter(|clause| clause.is_operative()).count(),
            pager: window.pager("Clauses", |page| format!("?page={page}#clauses"))?,
            document: clauses::draw(&source, window.range(), false, with_id)?,
            upload,
            versions,
        };
        show(&page, &page.frame)
    };
    app.service.compute(draw).await?
}

async fn download(
    State(app): State<App>,
    person: Person,
    Path(sha256): Path<String>,
) -> PageResult {
    let document = app
        .service
        .source_document(&person.caller(), &sha256)
        .await?;
    Ok(http::download(&document.name, document.bytes))
}
