//! The panel and its verdicts, and the forms by which a person steers a review.

use askama::Template;
use axum::extract::{Path, State};

use super::address::Address;
use super::banners::Banners;
use super::thread::show_alone;
use super::verdict::verdict_tag;
use crate::http::App;
use crate::party::Party;
use crate::review::Verdict;
use crate::service::caller::Person;
use crate::service::drafts::DraftView;
use crate::service::panel::Intervention;
use crate::service::{Error, Result};
use crate::store::reviews::Review;
use crate::web::form::{Fields, Form};
use crate::web::markup::Markup;
use crate::web::page::{Frame, PageResult, go};
use crate::web::visitor::Reviewer;

#[derive(Template)]
#[template(path = "review/panel.html")]
pub struct Panel<'a> {
    frame: &'a Frame,
    name: &'a str,
    /// The round and the last that is allowed, on the latest revision.
    round: Option<(u32, u32)>,
    has_panel: bool,
    seats: Vec<Seat<'a>>,
    /// Everyone who could be on the panel, and whether they are ticked.
    candidates: Vec<(&'a Party, bool)>,
    unfolded: bool,
}

/// A member of the panel, or someone else who has reviewed this revision.
struct Seat<'a> {
    party: &'a Party,
    on_panel: bool,
    tag: (&'static str, &'static str),
    /// Their reviews that have a summary.
    summaries: Vec<&'a Review>,
}

impl<'a> Panel<'a> {
    /// `ticked` is given where the form has a page to itself.
    pub fn new(
        frame: &'a Frame,
        view: &'a DraftView,
        candidates: &'a [Party],
        ticked: Option<&[Party]>,
    ) -> Self {
        let standing = &view.standing;
        // Only the present panel is on record, so an older revision lists just those who reviewed it.
        let panel = if view.is_latest() {
            standing.round.panel.as_slice()
        } else {
            &[]
        };
        let seat = |party, on_panel| Seat {
            party,
            on_panel,
            tag: ("", "No verdict yet"),
            summaries: Vec::new(),
        };
        let mut seats: Vec<Seat<'a>> = panel.iter().map(|member| seat(member, true)).collect();
        for review in standing
            .reviews
            .iter()
            .filter(|it| it.revision == view.revision.number)
        {
            let known = seats.iter().position(|seat| *seat.party == review.reviewer);
            let at = known.unwrap_or(seats.len());
            if known.is_none() {
                seats.push(seat(&review.reviewer, false));
            }
            if review.verdict != Verdict::Comment || known.is_none() {
                seats[at].tag = verdict_tag(review.verdict);
            }
            seats[at]
                .summaries
                .extend(review.summary.as_ref().map(|_| review));
        }
        let is_ticked = |party| ticked.unwrap_or(panel).contains(party);
        let candidates = candidates.iter().filter(|_| view.is_latest());
        Self {
            frame,
            name: &standing.draft.name,
            round: view.is_latest().then(|| {
                (
                    standing.draft.progress.round_number(),
                    standing.round_limit(),
                )
            }),
            has_panel: !panel.is_empty(),
            seats,
            candidates: candidates.map(|party| (party, is_ticked(party))).collect(),
            unfolded: ticked.is_some(),
        }
    }
}

/// Nobody, for a person who may not set the panel.
pub async fn candidates(app: &App, person: &Person, frame: &Frame) -> Result<Vec<Party>> {
    match frame.can_review() {
        true => app.service.panel_candidates(person).await,
        false => Ok(Vec::new()),
    }
}

pub async fn view(State(app): State<App>, person: Person, Path(name): Path<String>) -> PageResult {
    show_forms(&app, &person, &name, &Fields::default(), None).await
}

async fn show_forms(
    app: &App,
    person: &Person,
    name: &str,
    typed: &Fields,
    error: Option<Error>,
) -> PageResult {
    let view = app.service.draft(&person.caller(), name, None).await?;
    let frame = Frame::new(person, "/drafts", format!("The panel of {name}")).with_error(error);
    let candidates = candidates(app, person, &frame).await?;
    let ticked = match typed.has("panel") {
        true => members_in(typed).flatten().collect(),
        false => view.standing.round.panel.clone(),
    };
    let banners = Markup::of(&Banners::new(&frame, &view, typed))?;
    let panel = Markup::of(&Panel::new(&frame, &view, &candidates, Some(&ticked)))?;
    show_alone(&frame, &view, &[banners, panel])
}

fn members_in(fields: &Fields) -> impl Iterator<Item = Result<Party>> {
    fields.all("panel").iter().map(|member| {
        member
            .parse()
            .map_err(|_| Error::in_field("panel", format!("“{member}” is not able to review.")))
    })
}

pub async fn set(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Path(name): Path<String>,
    Form(fields): Form,
) -> PageResult {
    let set = async {
        let members: Vec<Party> = members_in(&fields).collect::<Result<_>>()?;
        app.service.set_panel(&person, &name, &members).await
    };
    match set.await {
        Ok(()) => go(&Address::of(&name, None).at("verdicts")),
        Err(error) => show_forms(&app, &person, &name, &fields, Some(error)).await,
    }
}

fn intervention_in(fields: &Fields) -> Result<Intervention> {
    match fields.text("step") {
        "extend" => Ok(Intervention::Extend {
            rounds: fields.required("rounds")?,
        }),
        "take_over" => Ok(Intervention::TakeOver),
        "drop" => Ok(Intervention::Drop),
        _ => Err(Error::in_field(
            "step",
            "Choose to extend the review, take it over or drop it.",
        )),
    }
}

pub async fn intervene(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Path(name): Path<String>,
    Form(fields): Form,
) -> PageResult {
    let reason = fields.given("reason");
    let done = async {
        app.service
            .intervene(&person, &name, intervention_in(&fields)?, reason)
            .await
    };
    match done.await {
        Ok(()) => go(&Address::of(&name, None).to("")),
        Err(error) => show_forms(&app, &person, &name, &fields, Some(error)).await,
    }
}
