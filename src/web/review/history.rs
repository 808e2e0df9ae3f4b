//! A draft's story: each revision, and the verdicts, sign-offs and revocation that followed it.

use std::collections::HashMap;

use askama::Template;
use axum::extract::{Path, State};

use super::verdict::verdict_tag;
use crate::http::App;
use crate::review::round::RoundOutcome;
use crate::service::caller::Person;
use crate::service::drafts::History;
use crate::store::drafts::Revision;
use crate::store::sign_offs::Enactment;
use crate::time::Time;
use crate::web::draft_head::{DraftHead, Tab};
use crate::web::form::Query;
use crate::web::markup::{Link, Markup, Window};
use crate::web::page::{Frame, PageResult, show};

const REVISIONS_PER_PAGE: usize = 50;

#[derive(Template)]
#[template(path = "review/history.html")]
struct HistoryPage<'a> {
    frame: Frame,
    head: DraftHead,
    /// Newest first.
    chapters: Vec<Chapter<'a>>,
    pager: Markup,
}

struct Chapter<'a> {
    revision: &'a Revision,
    in_force: bool,
    round: Option<String>,
    /// Oldest first.
    events: Vec<Event<'a>>,
}

struct Event<'a> {
    at: Time,
    tag: (&'static str, &'static str),
    by: Option<String>,
    words: Option<&'a str>,
    link: Option<Link>,
}

impl<'a> Event<'a> {
    fn new(
        at: Time,
        tag: (&'static str, &'static str),
        by: Option<String>,
        words: Option<&'a str>,
    ) -> Self {
        Self {
            at,
            tag,
            by,
            words,
            link: None,
        }
    }
}

/// By revision.
fn events<'a>(
    name: &str,
    history: &'a History,
    enactments: &'a [Enactment],
) -> HashMap<i64, Vec<Event<'a>>> {
    let mut events: HashMap<i64, Vec<Event<'a>>> = HashMap::new();
    let mut add = |revision, event| events.entry(revision).or_default().push(event);
    for it in &history.revisions {
        let (by, words) = (Some(it.submitted_by.label()), it.message.as_deref());
        let event = Event::new(it.submitted_at, ("info", "Submitted"), by, words);
        add(it.number, event);
    }
    for it in &history.reviews {
        let (by, words) = (Some(it.reviewer.label()), it.summary.as_deref());
        let event = Event::new(it.at, verdict_tag(it.verdict), by, words);
        add(it.revision, event);
    }
    for it in &history.sign_offs {
        let by = Some(it.signer.clone());
        let mut event = Event::new(it.signed_at, ("good", "✓ Signed off"), by, None);
        let receipt = format!("/drafts/{name}/receipts/{}", it.id);
        event.link = Some(Link::new(receipt, format!("Receipt {}", it.id)));
        add(it.revision, event);
    }
    for it in enactments {
        let event = Event::new(it.enacted_at, ("good", "Came into force"), None, None);
        add(it.revision, event);
        if let Some(at) = it.revoked_at {
            let (by, words) = (it.revoked_by.clone(), it.revoked_reason.as_deref());
            let event = Event::new(at, ("blocking", "✕ Revoked"), by, words);
            add(it.revision, event);
        }
    }
    events
        .values_mut()
        .for_each(|events| events.sort_by_key(|event| event.at));
    events
}

fn round_in_words(history: &History, revision: i64, is_live: bool) -> Option<String> {
    let round = history
        .rounds
        .iter()
        .find(|round| round.revision == revision)?;
    let outcome = match round.outcome {
        RoundOutcome::Open if is_live => "is open",
        RoundOutcome::Open => "ended before every verdict was in",
        RoundOutcome::Converged => "ended in approval",
        RoundOutcome::NotConverged => "ended without approval",
    };
    Some(format!("Round {} {outcome}.", round.number))
}

pub async fn view(
    State(app): State<App>,
    person: Person,
    Path(name): Path<String>,
    Query(query): Query,
) -> PageResult {
    let view = app.service.draft(&person.caller(), &name, None).await?;
    let history = app.service.history(&person.caller(), &name).await?;
    let window = Window::asked(&query, "page", REVISIONS_PER_PAGE, history.revisions.len())?;
    let mut events = events(&name, &history, &view.standing.enactments);
    let newest_first: Vec<&Revision> = history.revisions.iter().rev().collect();
    let chapters = newest_first[window.range()].iter().map(|revision| {
        let is_live = revision.number == view.draft().latest && !view.standing.is_sealed();
        Chapter {
            revision,
            in_force: view.draft().in_force == Some(revision.number),
            round: round_in_words(&history, revision.number, is_live),
            events: events.remove(&revision.number).unwrap_or_default(),
        }
    });
    let frame = Frame::new(&person, "/drafts", format!("History of {name}"));
    let page = HistoryPage {
        head: DraftHead::new(&view, &frame, Tab::History),
        frame,
        chapters: chapters.collect(),
        pager: window.pager("Revisions", |page| format!("?page={page}"))?,
    };
    show(&page, &page.frame)
}
