//! The permanent, printable receipt of one sign-off, with what has become of its revision since.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::get;

use super::form::Numbered;
use super::page::{Frame, PageResult, show};
use crate::http::App;
use crate::party::Party;
use crate::review::receipt::Receipt;
use crate::review::{Status, Verdict};
use crate::service::caller::Person;
use crate::service::standing::Standing;
use crate::store::sign_offs::{Enactment, SignOff};
use crate::time::Time;

pub fn routes() -> Router<App> {
    Router::new().route("/drafts/{name}/receipts/{id}", get(view))
}

/// What has become of a revision that someone signed.
enum Fate {
    InForce(Time),
    Revoked(Enactment),
    /// By this later one.
    Superseded(Enactment),
    AwaitingSigners,
    /// It was revised or dropped before enough people had signed.
    NeverInForce,
}

impl Fate {
    fn of(revision: i64, standing: &Standing) -> Self {
        let draft = &standing.draft;
        let mut enactments = standing.enactments.iter();
        let successor = enactments.find(|enactment| enactment.revision > revision);
        match (standing.enactment_of(revision), successor) {
            (Some(own), _) if own.revoked_at.is_some() => Self::Revoked(own.clone()),
            (Some(_), Some(successor)) => Self::Superseded(successor.clone()),
            (Some(own), None) => Self::InForce(own.enacted_at),
            (None, _) if revision == draft.latest && draft.status != Status::Dropped => {
                Self::AwaitingSigners
            }
            (None, _) => Self::NeverInForce,
        }
    }
}

#[derive(Template)]
#[template(path = "signing/receipt.html")]
struct ReceiptPage {
    frame: Frame,
    id: i64,
    receipt: Receipt,
    fate: Fate,
    later_signatures: Vec<SignOff>,
    /// A printed copy must say how old its banner is.
    now: Time,
}

impl ReceiptPage {
    /// Everyone who sat on the panel or gave a verdict, with what they said.
    fn reviewers(&self) -> Vec<(&Party, &'static str)> {
        let Receipt {
            panel, verdicts, ..
        } = &self.receipt;
        let said = |verdict: &Verdict| match verdict {
            Verdict::Approve => "approved",
            Verdict::RequestChanges => "requested changes",
            Verdict::Drop => "advised dropping it",
            Verdict::Comment => "commented",
        };
        let silent = (panel.iter())
            .filter(|member| verdicts.iter().all(|(reviewer, _)| reviewer != *member))
            .map(|member| (member, "gave no verdict"));
        (verdicts.iter())
            .map(|(reviewer, verdict)| (reviewer, said(verdict)))
            .chain(silent)
            .collect()
    }
}

async fn view(
    State(app): State<App>,
    person: Person,
    Numbered((name, id)): Numbered<(String, i64)>,
) -> PageResult {
    let caller = person.caller();
    let receipt = app.service.receipt(&caller, &name, id).await?;
    let standing = app.service.draft(&caller, &name, None).await?.standing;
    let signatures = standing.sign_offs_of(receipt.revision);
    let title = format!("Receipt for {name}, revision {}", receipt.revision);
    let page = ReceiptPage {
        frame: Frame::new(&person, "/drafts", title),
        fate: Fate::of(receipt.revision, &standing),
        later_signatures: signatures.filter(|other| other.id > id).cloned().collect(),
        now: Time::now(),
        id,
        receipt,
    };
    let render = move || show(&page, &page.frame);
    app.service.compute(render).await?
}
