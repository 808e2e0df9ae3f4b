//! Which recorded decisions a revision would change.

use askama::Template;
use axum::Router;
use axum::extract::{Path, State};
use axum::routing::get;

use super::draft_head::{DraftHead, Tab};
use super::form::Query;
use super::markup::{Markup, Window};
use super::page::{Frame, PageResult, show};
use super::permalinks::Permalinks;
use super::values::Values;
use crate::http::App;
use crate::service::caller::Person;
use crate::service::impact::{ChangedRun, Impact, WouldBe};
use crate::wording::{count, grouped};

const RUNS_PER_PAGE: usize = 100;

pub fn routes() -> Router<App> {
    Router::new().route("/drafts/{name}/impact", get(view))
}

/// The impact in one sentence, with a link to the runs.
#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<span id="impact">{% if let Some(link) = link %}<a href="{{ link }}"><strong>{{ words }}</strong></a>{% else %}{{ words }}{% endif %}</span>"#
)]
pub struct Headline {
    words: String,
    link: Option<String>,
}

impl askama::filters::HtmlSafe for Headline {}

impl Headline {
    pub fn new(name: &str, impact: &Impact) -> Self {
        let link = (!impact.changed.is_empty())
            .then(|| Permalinks::new(name, impact.revision).page("/impact", &[]));
        Self {
            words: in_words(impact),
            link,
        }
    }
}

fn in_words(impact: &Impact) -> String {
    let words = match (impact.changed.len(), impact.replayed) {
        (_, 0) => "No recorded decision has been replayed against this revision.".to_owned(),
        (0, 1) => "The one recorded decision would not change.".to_owned(),
        (0, replayed) => format!(
            "None of the last {} would change.",
            count(replayed, "decision")
        ),
        (_, 1) => "The one recorded decision would change.".to_owned(),
        (changed, replayed) => format!(
            "{} of the last {} would change.",
            grouped(changed),
            count(replayed, "decision")
        ),
    };
    if impact.cut_short {
        format!("{words} Time ran out before earlier ones were replayed.")
    } else {
        words
    }
}

#[derive(Template)]
#[template(path = "impact.html")]
struct ImpactPage<'a> {
    frame: Frame,
    head: DraftHead,
    words: String,
    changed: &'a [ChangedRun],
    pager: Markup,
}

impl ImpactPage<'_> {
    fn would_be(&self, changed: &ChangedRun) -> String {
        match &changed.would_be {
            Some(WouldBe::Outputs(outputs)) => Values::new(outputs).summary(),
            Some(WouldBe::AwaitingJudgement) => "Would wait for a person’s judgement".to_owned(),
            Some(WouldBe::Refused(error)) => format!("Would get no answer. {error}"),
            None => String::new(),
        }
    }
}

async fn view(
    State(app): State<App>,
    person: Person,
    Path(name): Path<String>,
    Query(query): Query,
) -> PageResult {
    let view = app
        .service
        .draft(&person.caller(), &name, query.optional("revision")?)
        .await?;
    let links = Permalinks::new(&name, view.revision.number);
    let impact = app
        .service
        .impact(&person.caller(), &name, Some(links.revision))
        .await?;
    let window = Window::asked(&query, "page", RUNS_PER_PAGE, impact.changed.len())?;
    let frame = Frame::new(
        &person,
        "/drafts",
        format!("Impact of revision {} of {name}", links.revision),
    );
    let page = ImpactPage {
        head: DraftHead::new(&view, &frame, Tab::Changes),
        frame,
        words: in_words(&impact),
        changed: &impact.changed[window.range()],
        pager: window.pager("Runs", |page| {
            links.page("/impact", &[("page", &page.to_string())])
        })?,
    };
    show(&page, &page.frame)
}
