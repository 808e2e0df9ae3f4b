//! A decision's revision as a workbook, CSV or DMN, with what each of them lacks.

use askama::Template;
use axum::Router;
use axum::extract::{Path, State};
use axum::routing::get;

use super::draft_head::{DraftHead, Tab};
use super::form::Query;
use super::markup::Link;
use super::page::{Frame, PageResult, show};
use super::permalinks::Permalinks;
use crate::decision::Decision;
use crate::exchange::Exported;
use crate::finding::Finding;
use crate::http::{App, download};
use crate::service::Result;
use crate::service::caller::Person;
use crate::service::transfer::file_name;
use crate::transfer::Format;

pub fn routes() -> Router<App> {
    Router::new().route("/drafts/{name}/export", get(export))
}

#[derive(Template)]
#[template(path = "transfer/export.html")]
struct ExportPage {
    frame: Frame,
    head: DraftHead,
    xlsx: Offer,
    dmn: Offer,
    tables: Vec<Link>,
}

struct Offer {
    /// `None` where the draft cannot be exported, and the notes say why.
    link: Option<String>,
    notes: Vec<Finding>,
}

impl Offer {
    fn new(links: &Permalinks, format: Format, exported: Result<Exported>) -> Result<Self> {
        let link = links.page("/export", &[("format", &format.to_string())]);
        let (link, notes) = match exported {
            Ok(exported) => (Some(link), exported.notes),
            Err(error) if error.code == "not_exported" => (None, error.findings),
            Err(error) => return Err(error),
        };
        Ok(Self { link, notes })
    }
}

async fn export(
    State(app): State<App>,
    person: Person,
    Path(name): Path<String>,
    Query(query): Query,
) -> PageResult {
    let (service, caller) = (&app.service, person.caller());
    let view = service
        .draft(&caller, &name, query.optional("revision")?)
        .await?;
    let revision = view.revision.number;
    if let Some(format) = query.optional("format")? {
        let table = query.given("table");
        let exported = service
            .export_as(&caller, &name, revision, format, table.map(str::to_owned))
            .await?;
        return Ok(download(
            &file_name(&name, revision, format, table),
            exported.bytes,
        ));
    }
    let links = Permalinks::new(&name, revision);
    let exported = |format| service.export_as(&caller, &name, revision, format, None);
    let xlsx = Offer::new(&links, Format::Xlsx, exported(Format::Xlsx).await)?;
    let dmn = Offer::new(&links, Format::Dmn, exported(Format::Dmn).await)?;
    let content = service.content(&caller, &name, revision).await?;
    let tables = Decision::of(&*content.policy)
        .map_or(&[][..], Decision::tables)
        .iter();
    let tables = tables.map(|it| {
        Link::new(
            links.page("/export", &[("format", "csv"), ("table", &it.id)]),
            it.title(),
        )
    });
    let frame = Frame::new(&person, "/drafts", format!("Export {name}"));
    let page = ExportPage {
        head: DraftHead::new(&view, &frame, Tab::Files),
        tables: tables.collect(),
        frame,
        xlsx,
        dmn,
    };
    show(&page, &page.frame)
}
