//! Where a draft's review stands, read from its records and saved after each change.

use serde_json::json;

use super::{Result, drafts, events};
use crate::event::Happening;
use crate::party::Party;
use crate::review::round::{Round, Seal, Turn};
use crate::review::{Settings, Status, Verdict};
use crate::store::drafts::{Draft, Revision};
use crate::store::reviews::{Review, RoundRecord};
use crate::store::sign_offs::{Enactment, SignOff};
use crate::store::{Conn, Tx};
use crate::time::Time;

#[derive(Debug, Clone)]
pub struct Standing {
    pub draft: Draft,
    pub latest: Revision,
    /// The round on the latest revision.
    pub round: Round,
    /// These three cover every revision, oldest first.
    pub reviews: Vec<Review>,
    pub sign_offs: Vec<SignOff>,
    pub enactments: Vec<Enactment>,
    pub settings: Settings,
}

impl Standing {
    pub(super) async fn read(conn: &mut Conn, name: &str) -> Result<Self> {
        let draft = drafts::find(conn, name).await?;
        Self::of(conn, draft).await
    }

    pub(super) async fn of(conn: &mut Conn, draft: Draft) -> Result<Self> {
        let latest = drafts::find_revision(conn, &draft, draft.latest).await?;
        let reviews = conn.list_reviews(draft.id).await?;
        let mut verdicts: Vec<(Party, Verdict)> = Vec::new();
        for review in reviews
            .iter()
            .filter(|review| review.revision == draft.latest && review.verdict != Verdict::Comment)
        {
            verdicts.retain(|(reviewer, _)| *reviewer != review.reviewer);
            verdicts.push((review.reviewer.clone(), review.verdict));
        }
        let mut blocking = conn.bare_threads(draft.id).await?;
        blocking.retain(|thread| thread.blocks());
        let round = Round {
            panel: conn.panel(draft.id).await?,
            verdicts,
            submitter: latest.submitted_by.clone(),
            blocking_threads: blocking.len(),
            raised_here: blocking
                .iter()
                .filter(|thread| thread.revision == draft.latest)
                .count(),
        };
        let sign_offs = conn.list_sign_offs(draft.id).await?;
        let enactments = conn.list_enactments(draft.id).await?;
        Ok(Self {
            settings: conn.review_settings().await?,
            draft,
            latest,
            round,
            reviews,
            sign_offs,
            enactments,
        })
    }

    pub fn sign_offs_of(&self, revision: i64) -> impl Iterator<Item = &SignOff> {
        self.sign_offs
            .iter()
            .filter(move |sign_off| sign_off.revision == revision)
    }

    pub fn enactment_of(&self, revision: i64) -> Option<&Enactment> {
        self.enactments
            .iter()
            .find(|enactment| enactment.revision == revision)
    }

    pub fn seal_of(&self, revision: i64) -> Seal {
        match self.enactment_of(revision) {
            Some(enactment) if enactment.revoked_at.is_some() => Seal::Revoked,
            Some(_) => Seal::Signed,
            None if self.sign_offs_of(revision).next().is_some() => Seal::PartlySigned,
            None => Seal::Unsigned,
        }
    }

    /// Whether the latest revision's review has ended in a sign-off.
    pub fn is_sealed(&self) -> bool {
        self.enactment_of(self.draft.latest).is_some()
    }

    pub fn turn(&self) -> Turn {
        self.draft.progress.turn(
            &self.round,
            self.seal_of(self.draft.latest),
            self.settings.round_cap,
        )
    }

    /// The number of the round after which the draft is escalated.
    pub fn round_limit(&self) -> u32 {
        self.draft.progress.limit(self.settings.round_cap)
    }

    /// Whose inbox the draft belongs in; `None` for every reviewer's.
    fn awaited_people(&self) -> Option<Vec<Party>> {
        let people = |parties: Vec<Party>| {
            parties
                .into_iter()
                .filter(Party::is_person)
                .collect::<Vec<_>>()
        };
        match self.turn() {
            Turn::Reviewer | Turn::Signer | Turn::Escalation => None,
            Turn::Panel(waiting) => Some(people(waiting)),
            Turn::Author(author) => Some(people(vec![author])),
            Turn::Nobody => Some(Vec::new()),
        }
    }
}

/// Saves a draft after any change to it, with all that follows: the round's outcome, an
/// escalation, the status and whose turn it is.
pub(super) async fn settle(tx: &mut Tx, draft: Draft, actor: &Party) -> Result<()> {
    let mut standing = Standing::of(tx, draft).await?;
    let seal = standing.seal_of(standing.draft.latest);
    let sealed = standing.is_sealed();
    let Standing {
        draft,
        round,
        settings,
        ..
    } = &mut standing;
    if !sealed {
        draft.progress.0.update(round, settings.round_cap, actor);
        let number = draft.progress.round_number().into();
        tx.save_round(
            draft.id,
            &RoundRecord {
                revision: draft.latest,
                number,
                outcome: round.outcome(),
            },
        )
        .await?;
    }
    let status = draft.progress.status(round, seal);
    if status == Status::Escalated && draft.status != status {
        let detail = json!({ "revision": draft.latest, "cause": draft.progress.hold });
        tx.audit(actor, "draft.escalated", &draft.subject(), detail)
            .await?;
    }
    let by = actor.clone();
    let turned = match (draft.status, status) {
        (before, after) if before == after => None,
        (_, Status::Escalated) => Some(Happening::Escalated { by }),
        (_, Status::ChangesRequested) => Some(Happening::ChangesRequested { by }),
        (Status::Dropped, Status::InReview) => Some(Happening::ReviewRequested {
            by,
            panel: round.panel.clone(),
        }),
        _ => None,
    };
    if let Some(what) = turned {
        events::emit(tx, &draft.name, draft.latest, what).await?;
    }
    (draft.status, draft.updated_at) = (status, Time::now());
    tx.update_draft(draft).await?;
    Ok(tx
        .set_turn(
            standing.draft.id,
            standing.awaited_people().as_deref(),
            standing.draft.updated_at,
        )
        .await?)
}
