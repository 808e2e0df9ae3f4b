//! The review page: the source beside the draft, with all that has been found and said of them.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Path, State};

use super::address::{Address, anchor_in};
use super::banners::Banners;
use super::desk::{Desk, Papers};
use super::margin::{Coverage, LeftOut};
use super::panel::{self, Panel};
use super::remarks::{Found, Slot};
use super::summary::Summary;
use super::thread;
use super::verdict::VerdictForm;
use crate::http::App;
use crate::party::Party;
use crate::review::Verdict;
use crate::review::anchor::Anchor;
use crate::service::amendments::SourceUpdate;
use crate::service::caller::Person;
use crate::service::drafts::DraftView;
use crate::service::{Error, Result};
use crate::store::sources::SourceVersion;
use crate::web::clauses::{CLAUSES_PER_PAGE, clause_element, clause_page};
use crate::web::draft_head::{DraftHead, Tab};
use crate::web::form::{Fields, Query};
use crate::web::markup::{Link, Markup, Window};
use crate::web::page::{Frame, PageResult, go, show};

const FINDINGS_PER_PAGE: usize = 50;

/// How many clauses or threads an index lists.
const INDEX_LENGTH: usize = 300;

#[derive(Template)]
#[template(path = "review/page.html")]
struct ReviewPage<'a> {
    frame: &'a Frame,
    head: DraftHead,
    view: &'a DraftView,
    address: &'a Address,
    banners: Markup,
    next_step: Markup,
    source_updates: &'a [Arc<SourceUpdate>],
    /// Why the place in the link that led here was not found.
    not_found: Option<String>,
    last_seen: Option<i64>,
    summary: Summary<'a>,
    lost_threads: Markup,
    source: Option<SourcePane<'a>>,
    pane: Markup,
    rows_pager: Markup,
    left_out: Vec<LeftOut<'a>>,
    more_left_out: usize,
    findings: Vec<Found<'a>>,
    findings_pager: Markup,
    discussion: Markup,
    /// The open threads that are shown at rows and clauses.
    placed_threads: Vec<Link>,
    more_placed_threads: usize,
    comment: Option<String>,
    verdict: Markup,
    panel: Markup,
}

struct SourcePane<'a> {
    upload: &'a SourceVersion,
    pager: Markup,
    document: Markup,
    unmapped: Vec<Link>,
    more_unmapped: usize,
    other_view: Link,
}

/// All that can be shown of a revision whose stored files are not the ones submitted.
#[derive(Template)]
#[template(path = "review/altered.html")]
struct AlteredPage<'a> {
    frame: &'a Frame,
    head: DraftHead,
    view: &'a DraftView,
}

pub async fn view(
    State(app): State<App>,
    person: Person,
    Path(name): Path<String>,
    Query(query): Query,
) -> PageResult {
    let (service, caller) = (&app.service, person.caller());
    let address = Address::read(&name, &query)?;
    let view = service.draft(&caller, &name, address.revision).await?;
    let number = view.revision.number;
    let frame = Frame::new(&person, "/drafts", format!("{name}, revision {number}"));
    let content = match service.content(&caller, &name, number).await {
        Err(error) if error.code == "digest_mismatch" => return show_altered(frame, &view, error),
        content => content?,
    };
    let notes = service.notes(&person, &name).await?;
    if !notes.visited.contains(&number) {
        service.record_visit(&person, &name, number).await?;
    }
    let threads = service.threads(&caller, &name).await?;
    let candidates = panel::candidates(&app, &person, &frame).await?;
    let source_updates = service.source_updates(&caller, &name).await?;
    let papers = Papers {
        source_updates,
        frame,
        view,
        content,
        notes,
        threads,
    };
    let draw = move || {
        let desk = Desk::new(&papers, address)?;
        let not_found = match destination(&desk, &query) {
            Ok(Some(target)) => return go(&target),
            Ok(None) => None,
            Err(error) => Some(error.message),
        };
        show(
            &ReviewPage::new(&desk, &person.party(), &candidates, not_found)?,
            &papers.frame,
        )
    };
    service.compute(draw).await?
}

fn show_altered(frame: Frame, view: &DraftView, error: Error) -> PageResult {
    let frame = frame.with_error(Some(error));
    let head = DraftHead::new(view, &frame, Tab::Review);
    show(
        &AlteredPage {
            frame: &frame,
            head,
            view,
        },
        &frame,
    )
}

/// Where a link that names a thread, rule, clause or line leads.
fn destination(desk: &Desk<'_>, query: &Fields) -> Result<Option<String>> {
    if let Some(id) = query.optional::<i64>("thread")? {
        let shown = desk
            .remarks
            .threads
            .iter()
            .find(|(thread, _)| thread.id == id);
        return Ok(Some(match shown {
            Some((_, slot)) => desk.showing(*slot).at(&thread::element(id)),
            None => format!("/drafts/{}/threads/{id}", desk.address.name),
        }));
    }
    let mut wanted = anchor_in(query)?;
    if wanted.clause.is_some() || wanted.rule.is_some() {
        wanted.line = None;
    } else if wanted.line.is_none() {
        return Ok(None);
    }
    let (anchor, _) = wanted
        .locate(desk.papers.content.places())
        .map_err(Error::not_found)?;
    let slot = Slot::of(&anchor, &desk.parts, desk.source());
    let mut there = desk.showing(slot);
    if let Some(index) = slot.part() {
        let cited = desk.parts.all[index].first_clause().map(clause_page);
        there.clauses = there.clauses.map(|page| cited.unwrap_or(page));
    }
    Ok(Some(match (slot, &anchor.clause) {
        (Slot::Draft, Some(id)) => there.at(&clause_element(id)),
        // The pane does not show this line, so the files page does.
        (Slot::Draft, None) if anchor.line.is_some() => there.place(&anchor).href,
        _ => there.at(&desk.element_of(slot)),
    }))
}

impl<'a> ReviewPage<'a> {
    fn new(
        desk: &'a Desk<'a>,
        reader: &Party,
        candidates: &[Party],
        not_found: Option<String>,
    ) -> Result<Self> {
        let Papers {
            frame, view, notes, ..
        } = desk.papers;
        let (address, untyped) = (&desk.address, Fields::default());
        let (coverage, placed_threads) = (Coverage::of(view), placed_threads(desk));
        let all_findings = &view.report.findings;
        let findings = Window::new(
            address.findings.unwrap_or(1),
            FINDINGS_PER_PAGE,
            all_findings.len(),
        );
        let verdict = desk
            .can_annotate()
            .then(|| VerdictForm::new(frame, view, address, notes, &untyped));
        Ok(Self {
            frame,
            head: DraftHead::new(view, frame, Tab::Review),
            view,
            address,
            banners: Markup::of(&Banners::new(frame, view, &untyped))?,
            next_step: desk.next_step()?,
            source_updates: &desk.papers.source_updates,
            not_found,
            last_seen: notes
                .last_seen_before(view.revision.number)
                .filter(|_| !has_settled(view, reader)),
            summary: Summary::new(desk, &coverage),
            lost_threads: desk.remarks_at(Slot::Lost)?,
            source: source_pane(desk, &coverage)?,
            pane: desk.pane()?,
            rows_pager: desk.rows.pager("Rows", |page| {
                address.but(|it| it.rows = Some(page)).at("rules")
            })?,
            left_out: desk.left_out(&coverage)?,
            more_left_out: coverage.marked.len().saturating_sub(CLAUSES_PER_PAGE),
            findings: all_findings[findings.range()]
                .iter()
                .map(|it| desk.found(it, None))
                .collect(),
            findings_pager: findings.pager("Findings", |page| {
                address.but(|it| it.findings = Some(page)).at("findings")
            })?,
            discussion: desk.remarks_at(Slot::Draft)?,
            more_placed_threads: placed_threads.len().saturating_sub(INDEX_LENGTH),
            placed_threads: placed_threads.into_iter().take(INDEX_LENGTH).collect(),
            comment: desk.comment_link(&Anchor::default()),
            verdict: verdict
                .as_ref()
                .map(Markup::of)
                .transpose()?
                .unwrap_or_default(),
            panel: Markup::of(&Panel::new(frame, view, candidates, None))?,
        })
    }
}

/// Once a person has given a verdict on a revision or signed it, its changes are not news to them.
fn has_settled(view: &DraftView, reader: &Party) -> bool {
    let mut reviews = view
        .standing
        .reviews
        .iter()
        .filter(|it| it.revision == view.revision.number);
    reviews.any(|review| review.reviewer == *reader && review.verdict != Verdict::Comment)
        || view.provenance.reviewed_by.contains(&reader.name)
}

fn source_pane<'a>(desk: &Desk<'a>, coverage: &Coverage<'_>) -> Result<Option<SourcePane<'a>>> {
    let Some(pinned) = &desk.papers.content.pinned else {
        return Ok(None);
    };
    let page_link = |page| desk.address.but(|it| it.clauses = Some(page)).at("source");
    let other_view = if desk.address.as_written {
        "Show as a document"
    } else {
        "Show exactly as written"
    };
    let marked = coverage.marked.keys().take(INDEX_LENGTH);
    Ok(Some(SourcePane {
        upload: &pinned.upload,
        other_view: Link::new(
            desk.address.but(|it| it.as_written ^= true).at("source"),
            other_view,
        ),
        pager: desk.clauses.pager("Clauses", page_link)?,
        document: desk.document(&pinned.source, coverage)?,
        unmapped: marked
            .map(|id| Link::new(desk.clause_href(id), *id))
            .collect(),
        more_unmapped: coverage.marked.len().saturating_sub(INDEX_LENGTH),
    }))
}

fn placed_threads(desk: &Desk<'_>) -> Vec<Link> {
    let open = desk
        .remarks
        .threads
        .iter()
        .filter(|(thread, slot)| thread.is_open() && *slot != Slot::Draft);
    let links = open.map(|(open, slot)| {
        let href = desk.href_in(*slot, &thread::element(open.id));
        Link::new(
            href,
            format!("Thread {} by {}", open.id, open.author.label()),
        )
    });
    links.collect()
}
