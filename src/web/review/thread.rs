//! A thread: how it is shown, and replying to, resolving and reopening it.

use askama::Template;
use axum::extract::State;

use super::address::Address;
use super::comment::rank_in_words;
use crate::http::App;
use crate::service::Error;
use crate::service::caller::Person;
use crate::service::drafts::DraftView;
use crate::service::reviews::ThreadAction;
use crate::store::reviews::Thread;
use crate::web::draft_head::{DraftHead, Tab};
use crate::web::form::{Form, Numbered, Query};
use crate::web::markup::{Link, Markup};
use crate::web::page::{Frame, PageResult, go, show};
use crate::web::visitor::Reviewer;

pub fn element(id: i64) -> String {
    format!("thread-{id}")
}

#[derive(Template)]
#[template(path = "review/thread.html")]
pub struct ThreadCard<'a> {
    frame: &'a Frame,
    thread: &'a Thread,
    element: String,
    rank: &'static str,
    /// `None` where its place is gone.
    place: Option<Link>,
    /// Where it was opened, if that was on another revision than the one shown.
    origin: Option<Link>,
    action: String,
    /// Its place is just above it, and need not be named or quoted.
    pub beside_its_place: bool,
    /// What is in the reply field, where the thread has a page to itself.
    typed: Option<&'a str>,
}

impl<'a> ThreadCard<'a> {
    pub fn new(frame: &'a Frame, view: &DraftView, address: &Address, thread: &'a Thread) -> Self {
        let place = if view.is_latest() {
            thread.place.as_deref()
        } else {
            Some(&*thread.anchor)
        };
        let origin = (thread.revision != view.revision.number).then(|| {
            let first = Address::of(&address.name, Some(thread.revision));
            let text = format!(
                "revision {}, at {}",
                thread.revision,
                first.place(&thread.anchor).text
            );
            Link::new(first.thread(thread.id), text)
        });
        Self {
            frame,
            thread,
            element: element(thread.id),
            rank: rank_in_words(thread.rank).0,
            place: place.map(|anchor| address.place(anchor)),
            origin,
            action: address.to(&format!("/threads/{}", thread.id)),
            beside_its_place: false,
            typed: None,
        }
    }

    fn field_id(&self) -> String {
        match self.typed {
            Some(_) => "body".to_owned(),
            None => format!("reply-{}", self.thread.id),
        }
    }
}

/// One part of the review page on a page of its own, which is where a refused form comes back.
#[derive(Template)]
#[template(path = "review/alone.html")]
struct AlonePage<'a> {
    frame: &'a Frame,
    head: DraftHead,
    pieces: &'a [Markup],
}

pub fn show_alone(frame: &Frame, view: &DraftView, pieces: &[Markup]) -> PageResult {
    let head = DraftHead::new(view, frame, Tab::Review);
    show(
        &AlonePage {
            frame,
            head,
            pieces,
        },
        frame,
    )
}

pub async fn view(
    State(app): State<App>,
    person: Person,
    Numbered((name, id)): Numbered<(String, i64)>,
) -> PageResult {
    show_thread(&app, &person, &Address::of(&name, None), id, "", None).await
}

async fn show_thread(
    app: &App,
    person: &Person,
    address: &Address,
    id: i64,
    typed: &str,
    error: Option<Error>,
) -> PageResult {
    let name = &address.name;
    let view = app.service.draft(&person.caller(), name, None).await?;
    let threads = app.service.threads(&person.caller(), name).await?;
    let thread = threads.iter().find(|thread| thread.id == id);
    let thread = thread.ok_or_else(|| Error::not_found(format!("{name} has no thread {id}.")))?;
    let frame = Frame::new(person, "/drafts", format!("Thread {id} on {name}")).with_error(error);
    let latest = address.but(|address| address.revision = None);
    let card = ThreadCard {
        typed: Some(typed),
        ..ThreadCard::new(&frame, &view, &latest, thread)
    };
    show_alone(&frame, &view, &[Markup::of(&card)?])
}

pub async fn act(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Numbered((name, id)): Numbered<(String, i64)>,
    Query(query): Query,
    Form(fields): Form,
) -> PageResult {
    let address = Address::read(&name, &query)?;
    let action = match fields.text("step") {
        "resolve" => ThreadAction::Resolve,
        "reopen" => ThreadAction::Reopen,
        _ => ThreadAction::Reply,
    };
    let (caller, body) = (person.caller(), fields.given("body"));
    let done = app.service.act_on_thread(&caller, &name, id, action, body);
    match done.await {
        Ok(thread) => go(&address.thread(thread.id)),
        Err(error) => {
            show_thread(
                &app,
                &person,
                &address,
                id,
                fields.text("body"),
                Some(error),
            )
            .await
        }
    }
}
