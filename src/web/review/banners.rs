//! What a reader must know before reading on: what is in force, and what has stopped the review.

use askama::Template;

use crate::review::round::Hold;
use crate::review::{Settings, Status};
use crate::service::drafts::DraftView;
use crate::store::sign_offs::Enactment;
use crate::web::form::Fields;
use crate::web::page::Frame;
use crate::wording::{count, list};

#[derive(Template)]
#[template(path = "review/banners.html")]
pub struct Banners<'a> {
    frame: &'a Frame,
    name: &'a str,
    shown: i64,
    in_force: Option<(i64, String)>,
    /// The revision shown was signed, and a later one has taken its place.
    superseded: bool,
    revoked: Option<&'a Enactment>,
    stopped: Option<Stopped>,
    typed: &'a Fields,
}

/// Why agents cannot revise the draft, and what a person can do about it.
struct Stopped {
    heading: &'static str,
    cause: String,
    /// What giving it more rounds is called here.
    extend: &'static str,
    can_take_over: bool,
    can_drop: bool,
}

impl<'a> Banners<'a> {
    pub fn new(frame: &'a Frame, view: &'a DraftView, typed: &'a Fields) -> Self {
        let (standing, draft, shown) = (&view.standing, view.draft(), view.revision.number);
        let signers = |revision| list(standing.sign_offs_of(revision).map(|it| &it.signer));
        let own = standing.enactment_of(shown);
        let last = standing.enactments.last().filter(|_| view.is_latest());
        Self {
            frame,
            name: &draft.name,
            shown,
            in_force: draft.in_force.map(|revision| (revision, signers(revision))),
            superseded: own.is_some_and(|it| it.revoked_at.is_none())
                && draft.in_force != Some(shown),
            revoked: own
                .or(last)
                .filter(|enactment| enactment.revoked_at.is_some()),
            stopped: stopped(view),
            typed,
        }
    }

    fn round_choices(&self) -> impl Iterator<Item = (u32, bool)> {
        let chosen = self.typed.text("rounds").parse().unwrap_or(1);
        Settings::ROUND_CAPS.map(move |rounds| (rounds, rounds == chosen))
    }
}

fn stopped(view: &DraftView) -> Option<Stopped> {
    let draft = view.draft();
    if !view.is_latest() || view.standing.is_sealed() {
        return None;
    }
    let (heading, cause, extend) = match draft.progress.hold.as_ref()? {
        Hold::RoundCap => {
            let rounds = count(draft.progress.round_number() as usize, "round");
            let cause = format!(
                "The review has not reached agreement in {rounds}. Agents cannot revise it until a person decides what happens next."
            );
            ("Escalated", cause, "Extend the review")
        }
        Hold::AgentDrop(agent) => {
            let cause = format!(
                "{} advises dropping this draft. Only a person can decide that.",
                agent.label()
            );
            ("Escalated", cause, "Extend the review")
        }
        Hold::TakenOver(person) => {
            let cause = format!(
                "{} has taken this draft over, so only people can revise it.",
                person.label()
            );
            ("Taken over", cause, "Hand it back to agents")
        }
        Hold::Dropped(person) => {
            let cause = format!(
                "{} dropped this draft. It cannot be revised or signed unless it is reopened.",
                person.label()
            );
            ("Dropped", cause, "Reopen the review")
        }
    };
    Some(Stopped {
        heading,
        cause,
        extend,
        can_take_over: draft.status == Status::Escalated,
        can_drop: draft.status != Status::Dropped,
    })
}
