//! A person's verdict on a revision, which takes their unsent comments with it.

use askama::Template;
use axum::extract::{Path, State};

use super::address::Address;
use super::thread::show_alone;
use crate::http::App;
use crate::review::Verdict;
use crate::service::caller::Person;
use crate::service::drafts::DraftView;
use crate::service::notes::Notes;
use crate::service::reviews::NewReview;
use crate::service::{Error, Result};
use crate::store::notes::UnsentComment;
use crate::web::form::{Fields, Form, Query};
use crate::web::markup::{Link, Markup};
use crate::web::page::{Frame, PageResult, go};
use crate::web::visitor::Reviewer;

const CHOICES: [(Verdict, &str, &str); 4] = [
    (
        Verdict::Comment,
        "Comment",
        "Send your comments without a verdict.",
    ),
    (
        Verdict::RequestChanges,
        "Request changes",
        "Ask the author for a new revision.",
    ),
    (
        Verdict::Approve,
        "Approve",
        "You are content with it. Nothing runs until it is also signed off.",
    ),
    (
        Verdict::Drop,
        "Drop",
        "End the review without signing. A person can reopen it.",
    ),
];

/// The class of a verdict's tag, and its words.
pub fn verdict_tag(verdict: Verdict) -> (&'static str, &'static str) {
    match verdict {
        Verdict::Approve => ("good", "✓ Approved"),
        Verdict::RequestChanges => ("attention", "Requested changes"),
        Verdict::Drop => ("blocking", "Said to drop it"),
        Verdict::Comment => ("", "Commented"),
    }
}

#[derive(Template)]
#[template(path = "review/verdict.html")]
pub struct VerdictForm<'a> {
    frame: &'a Frame,
    address: &'a Address,
    revision: i64,
    /// The form was filled in for an earlier revision, which is this one.
    written_on: Option<i64>,
    under_review: bool,
    unsent: Vec<(&'a UnsentComment, Option<Link>)>,
    typed: &'a Fields,
}

impl<'a> VerdictForm<'a> {
    pub fn new(
        frame: &'a Frame,
        view: &DraftView,
        address: &'a Address,
        notes: &'a Notes,
        typed: &'a Fields,
    ) -> Self {
        let place =
            |unsent: &UnsentComment| unsent.opening.place.as_ref().map(|it| address.place(it));
        let revision = view.revision.number;
        Self {
            frame,
            address,
            revision,
            written_on: typed.earlier_revision("revision", revision),
            under_review: view.draft().status.is_under_review(),
            unsent: notes
                .unsent
                .iter()
                .map(|unsent| (unsent, place(unsent)))
                .collect(),
            typed,
        }
    }

    /// Each verdict, its label and hint, and whether it is chosen. A verdict on one revision is
    /// never left chosen for the next.
    fn choices(&self) -> impl Iterator<Item = (Verdict, &'static str, &'static str, bool)> {
        let typed = self
            .typed
            .text("verdict")
            .parse()
            .ok()
            .filter(|_| self.written_on.is_none());
        let chosen = typed.unwrap_or(Verdict::Comment);
        CHOICES
            .into_iter()
            .map(move |(verdict, label, hint)| (verdict, label, hint, verdict == chosen))
    }
}

pub async fn view(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Path(name): Path<String>,
) -> PageResult {
    show_form(
        &app,
        &person,
        &Address::of(&name, None),
        &Fields::default(),
        None,
    )
    .await
}

async fn show_form(
    app: &App,
    person: &Person,
    address: &Address,
    typed: &Fields,
    error: Option<Error>,
) -> PageResult {
    let name = &address.name;
    let view = app.service.draft(&person.caller(), name, None).await?;
    let notes = app.service.notes(person, name).await?;
    let frame = Frame::new(person, "/drafts", format!("Your review of {name}")).with_error(error);
    let form = Markup::of(&VerdictForm::new(&frame, &view, address, &notes, typed))?;
    show_alone(&frame, &view, &[form])
}

fn review_in(fields: &Fields) -> Result<NewReview> {
    Ok(NewReview {
        revision: fields.required("revision")?,
        verdict: fields.required("verdict")?,
        summary: fields.given("summary").map(str::to_owned),
        comments: Vec::new(),
    })
}

pub async fn give(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Path(name): Path<String>,
    Query(query): Query,
    Form(fields): Form,
) -> PageResult {
    let address = Address::read(&name, &query)?;
    let given = async {
        app.service
            .review(&person.caller(), &name, review_in(&fields)?)
            .await
    };
    match given.await {
        Ok(_) => go(&address.at("verdicts")),
        Err(error) => show_form(&app, &person, &address, &fields, Some(error)).await,
    }
}
