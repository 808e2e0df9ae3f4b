//! Writing a comment, which is either kept to go out with a verdict or sent at once.

use askama::Template;
use axum::extract::{Path, State};
use strum::VariantArray;

use super::address::{Address, anchor_in};
use crate::http::App;
use crate::review::anchor::Anchor;
use crate::review::{Rank, Verdict};
use crate::service::caller::Person;
use crate::service::reviews::{NewComment, NewReview};
use crate::service::{Error, Result};
use crate::web::draft_head::{DraftHead, Tab};
use crate::web::form::{Fields, Form, Query};
use crate::web::markup::Link;
use crate::web::opened::Opened;
use crate::web::page::{Frame, PageResult, go, show};
use crate::web::visitor::Reviewer;

/// A rank's name, and when to use it.
pub fn rank_in_words(rank: Rank) -> (&'static str, &'static str) {
    match rank {
        Rank::P0 => (
            "Critical",
            "It would give wrong or unlawful outcomes. Blocks sign-off.",
        ),
        Rank::P1 => (
            "Must fix",
            "It departs from the source, or leaves something out. Blocks sign-off.",
        ),
        Rank::P2 => (
            "Should fix",
            "A smaller fault, or a question that needs an answer. Blocks sign-off.",
        ),
        Rank::P3 => ("Suggestion", "For information. Blocks nothing."),
    }
}

#[derive(Template)]
#[template(path = "review/comment.html")]
struct CommentPage<'a> {
    frame: Frame,
    head: DraftHead,
    action: String,
    anchor: Anchor,
    place: Link,
    quotation: Option<String>,
    /// The comment was written on an earlier revision, which is this one.
    written_on: Option<i64>,
    under_review: bool,
    unsent: usize,
    typed: &'a Fields,
}

impl CommentPage<'_> {
    /// Each rank, its words, and whether it is chosen.
    fn ranks(&self) -> impl Iterator<Item = (Rank, (&'static str, &'static str), bool)> {
        let chosen: Rank = self.typed.text("rank").parse().unwrap_or_default();
        Rank::VARIANTS
            .iter()
            .map(move |rank| (*rank, rank_in_words(*rank), *rank == chosen))
    }
}

pub async fn view(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Path(name): Path<String>,
    Query(query): Query,
) -> PageResult {
    show_form(&app, &person, &Address::read(&name, &query)?, &query, None).await
}

/// The form is always for the latest revision. `fields` names the place and holds what was typed.
async fn show_form(
    app: &App,
    person: &Person,
    address: &Address,
    fields: &Fields,
    error: Option<Error>,
) -> PageResult {
    let name = &address.name;
    let Opened { view, content, .. } = Opened::read(&app.service, person, name, None).await?;
    let written_on = fields.earlier_revision("revision", view.revision.number);
    let wanted = match anchor_in(fields) {
        Err(_) if error.is_some() => Anchor::default(),
        wanted => wanted?,
    };
    let (anchor, quotation) = match app
        .service
        .compute(move || wanted.locate(content.places()))
        .await?
    {
        Ok(located) => located,
        // The place has gone since, but the comment can still be made on the whole draft.
        Err(_) if written_on.is_some() || error.is_some() => (Anchor::default(), None),
        Err(message) => return Err(Error::not_found(message).into()),
    };
    let address = address.but(|address| address.revision = None);
    let frame = Frame::new(person, "/drafts", format!("Comment on {name}")).with_error(error);
    let page = CommentPage {
        head: DraftHead::new(&view, &frame, Tab::Review),
        frame,
        action: address.to("/comment"),
        place: address.place(&anchor),
        anchor,
        quotation,
        written_on,
        under_review: view.draft().status.is_under_review(),
        unsent: app.service.notes(person, name).await?.unsent.len(),
        typed: fields,
    };
    show(&page, &page.frame)
}

pub async fn send(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Path(name): Path<String>,
    Query(query): Query,
    Form(fields): Form,
) -> PageResult {
    let address = Address::read(&name, &query)?;
    match keep_or_send(&app, &person, &address, &fields).await {
        Ok(target) => go(&target),
        Err(error) => show_form(&app, &person, &address, &fields, Some(error)).await,
    }
}

/// Gives the address at which the comment can be seen.
async fn keep_or_send(
    app: &App,
    person: &Person,
    address: &Address,
    fields: &Fields,
) -> Result<String> {
    let (name, revision) = (&address.name, fields.required("revision")?);
    let comment = NewComment {
        body: fields.text("body").to_owned(),
        rank: fields.optional("rank")?.unwrap_or_default(),
        anchor: anchor_in(fields)?,
    };
    let verdict = match fields.text("send") {
        "request_changes" => Verdict::RequestChanges,
        "comment" => Verdict::Comment,
        _ => {
            let back = match comment.anchor == Anchor::default() {
                true => address.at("discussion"),
                false if comment.anchor.line.is_some() => address.about("", &comment.anchor),
                false => address.place(&comment.anchor).href,
            };
            app.service
                .save_comment(person, name, revision, comment)
                .await?;
            return Ok(back);
        }
    };
    let review = NewReview {
        revision,
        verdict,
        summary: None,
        comments: vec![comment],
    };
    let reviewed = app.service.review(&person.caller(), name, review).await?;
    Ok(reviewed
        .threads
        .last()
        .map_or(address.to(""), |id| address.thread(*id)))
}

pub async fn discard(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Path(name): Path<String>,
    Query(query): Query,
    Form(fields): Form,
) -> PageResult {
    let address = Address::read(&name, &query)?;
    app.service
        .discard_comment(&person, &name, fields.required("comment")?)
        .await?;
    go(&address.at("your-review"))
}
