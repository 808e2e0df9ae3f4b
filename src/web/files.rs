//! A revision's files as they were submitted, line by line, with the findings at their lines.

use std::collections::HashMap;

use askama::Template;
use axum::Router;
use axum::extract::{Path, State};
use axum::routing::get;

use super::draft_head::{DraftHead, Tab};
use super::form::Query;
use super::markup::{Markup, Window};
use super::page::{Frame, PageResult, show};
use super::permalinks::Permalinks;
use super::spans::without_byte_order_mark;
use crate::finding::{Finding, Severity};
use crate::http::{App, download};
use crate::service::caller::Person;
use crate::service::{Error, Result};
use crate::wording::count;

const LINES_PER_PAGE: usize = 1_000;
const MAX_LINE_BYTES: usize = 10_000;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/drafts/{name}/files", get(show_files))
        .route("/drafts/{name}/skill", get(download_skill))
}

async fn download_skill(
    State(app): State<App>,
    person: Person,
    Path(name): Path<String>,
    Query(query): Query,
) -> PageResult {
    let skill = app
        .service
        .product(&person.caller(), &name, query.optional("revision")?)
        .await?;
    Ok(download(skill.path, skill.text.into_bytes()))
}

/// A line without its end. One too long for a browser to lay out is cut, and says so.
pub fn shown_line(line: &str) -> String {
    let line = line.trim_end_matches(['\r', '\n']);
    match line.floor_char_boundary(MAX_LINE_BYTES) {
        end if end < line.len() => {
            format!(
                "{} … [{} more bytes are in the download]",
                &line[..end],
                line.len() - end
            )
        }
        _ => line.to_owned(),
    }
}

#[derive(Template)]
#[template(path = "files.html")]
struct FilesPage<'a> {
    frame: Frame,
    head: DraftHead,
    links: &'a Permalinks,
    digest: &'a str,
    can_comment: bool,
    /// The file that the service generated.
    product: Option<&'a str>,
    /// Every file, shown or not.
    index: Vec<Entry<'a>>,
    listings: Vec<Listing<'a>>,
}

struct Entry<'a> {
    path: &'a str,
    link: String,
    lines: usize,
    findings: usize,
}

struct Listing<'a> {
    path: &'a str,
    /// The query that names this file, to which a line can be added.
    query: String,
    /// Those that are about the whole file, or a line that it lacks.
    findings: Vec<&'a Finding>,
    lines: Vec<Line<'a>>,
    pager: Markup,
}

struct Line<'a> {
    number: usize,
    text: String,
    wanted: bool,
    findings: Vec<&'a Finding>,
}

async fn show_files(
    State(app): State<App>,
    person: Person,
    Path(name): Path<String>,
    Query(query): Query,
) -> PageResult {
    let caller = person.caller();
    let view = app
        .service
        .draft(&caller, &name, query.optional("revision")?)
        .await?;
    let links = Permalinks::new(&name, view.revision.number);
    let chosen = Some(query.text("file").to_owned()).filter(|path| !path.is_empty());
    if let Some(path) = chosen.as_ref().filter(|_| query.has("download")) {
        let text = app
            .service
            .export_file(&caller, &name, links.revision, path)
            .await?;
        return Ok(download(path, text.into_bytes()));
    }
    let content = app.service.content(&caller, &name, links.revision).await?;
    let (product, files) = (content.policy.product(), content.files);
    if let Some(path) = chosen.as_ref().filter(|path| !files.contains_key(*path)) {
        return Err(Error::not_found(format!(
            "Revision {} of {name} has no file {path}.",
            links.revision
        ))
        .into());
    }
    let line: Option<usize> = query.optional("line")?;
    let page = query.optional("page")?;
    let page = page.unwrap_or(line.map_or(1, |line| line.div_ceil(LINES_PER_PAGE)));

    let render = move || {
        let mut findings: HashMap<&str, Vec<&Finding>> = HashMap::new();
        for finding in &view.report.findings {
            findings
                .entry(finding.file.as_deref().unwrap_or_default())
                .or_default()
                .push(finding);
        }
        let findings_in = |path: &str| findings.get(path).map_or(&[][..], Vec::as_slice);
        let index: Vec<Entry> = (files.iter())
            .map(|(path, text)| Entry {
                path,
                link: links.file(path),
                lines: text.lines().count(),
                findings: findings_in(path).len(),
            })
            .collect();
        let all_fit = index.iter().map(|entry| entry.lines).sum::<usize>() <= LINES_PER_PAGE;
        let shown = index
            .iter()
            .enumerate()
            .filter(|(place, entry)| match &chosen {
                Some(path) => entry.path == path,
                None => all_fit || *place == 0,
            });
        let listings = shown.map(|(_, entry)| {
            let wanted = line.filter(|_| chosen.is_some() || files.len() == 1);
            Listing::new(
                entry,
                &files[entry.path],
                findings_in(entry.path),
                page,
                wanted,
            )
        });
        let frame = Frame::new(&person, "/drafts", format!("Files of {name}"));
        let page = FilesPage {
            head: DraftHead::new(&view, &frame, Tab::Files),
            links: &links,
            digest: &view.revision.digest,
            can_comment: frame.can_review() && view.is_latest(),
            listings: listings.collect::<Result<_>>()?,
            product,
            index,
            frame,
        };
        show(&page, &page.frame)
    };
    app.service.compute(render).await?
}

impl<'a> Listing<'a> {
    fn new(
        entry: &Entry<'a>,
        text: &str,
        findings: &[&'a Finding],
        page: usize,
        wanted: Option<usize>,
    ) -> Result<Self> {
        let window = Window::new(page, LINES_PER_PAGE, entry.lines);
        let pager = window.pager("Lines", |page| format!("{}&page={page}", entry.link))?;
        let mut by_line: HashMap<Option<usize>, Vec<&Finding>> = HashMap::new();
        for finding in findings {
            let line = finding.line.filter(|line| (1..=entry.lines).contains(line));
            by_line.entry(line).or_default().push(finding);
        }
        let numbered = without_byte_order_mark(text)
            .lines()
            .zip(1..)
            .skip(window.range().start)
            .take(window.range().len());
        let lines = numbered.map(|(text, number)| Line {
            number,
            text: shown_line(text),
            wanted: wanted == Some(number),
            findings: by_line.remove(&Some(number)).unwrap_or_default(),
        });
        Ok(Self {
            path: entry.path,
            query: entry.link.split_once('?').unwrap_or_default().1.to_owned(),
            lines: lines.collect(),
            findings: by_line.remove(&None).unwrap_or_default(),
            pager,
        })
    }
}
