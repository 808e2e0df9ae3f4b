//! Rounds: when one converges, when a draft is escalated, and whose turn it is.

use serde::{Deserialize, Serialize};

use super::{Status, Verdict};
use crate::party::Party;

/// One pass of the panel over the latest revision.
#[derive(Debug, Clone)]
pub struct Round {
    /// When it is empty, whoever gives a verdict on the revision stands in for it.
    pub panel: Vec<Party>,
    /// Each reviewer's last verdict on this revision.
    pub verdicts: Vec<(Party, Verdict)>,
    pub submitter: Party,
    /// Open P0 to P2 threads, those carried over included.
    pub blocking_threads: usize,
    /// How many of those were opened on this revision.
    pub raised_here: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RoundOutcome {
    /// The panel has not finished.
    Open,
    Converged,
    NotConverged,
}

impl Round {
    pub fn verdict_of(&self, party: &Party) -> Option<Verdict> {
        self.verdicts
            .iter()
            .find(|(reviewer, _)| reviewer == party)
            .map(|(_, verdict)| *verdict)
    }

    /// The members of the panel who have given no verdict.
    pub fn waiting_for(&self) -> Vec<Party> {
        self.panel
            .iter()
            .filter(|member| self.verdict_of(member).is_none())
            .cloned()
            .collect()
    }

    fn counts(&self, reviewer: &Party) -> bool {
        self.panel.is_empty() || self.panel.contains(reviewer)
    }

    pub fn outcome(&self) -> RoundOutcome {
        let mut counted = self
            .verdicts
            .iter()
            .filter(|(reviewer, _)| self.counts(reviewer));
        if self.verdicts.is_empty() || !self.waiting_for().is_empty() {
            RoundOutcome::Open
        } else if self.blocking_threads == 0
            && counted.all(|(_, verdict)| *verdict == Verdict::Approve)
        {
            RoundOutcome::Converged
        } else {
            RoundOutcome::NotConverged
        }
    }

    /// Whether the author has been asked for something. A person is heard even from off the panel.
    fn has_objection(&self) -> bool {
        let objects = |(reviewer, verdict): &(Party, Verdict)| {
            *verdict != Verdict::Approve && (reviewer.is_person() || self.counts(reviewer))
        };
        self.verdicts.iter().any(objects) || (self.raised_here > 0 && !self.verdicts.is_empty())
    }

    /// Whether it counts towards the cap if it ends now. Revising early does not dodge the cap.
    fn is_spent(&self) -> bool {
        match self.outcome() {
            // The panel can approve while a person who is not on it objects.
            RoundOutcome::Open | RoundOutcome::Converged => self.has_objection(),
            RoundOutcome::NotConverged => true,
        }
    }

    /// An author's approval of their own work must not win them a fresh set of rounds.
    fn converged_independently(&self) -> bool {
        self.outcome() == RoundOutcome::Converged
            && !self.is_spent()
            && self
                .verdicts
                .iter()
                .any(|(reviewer, _)| *reviewer != self.submitter && self.counts(reviewer))
    }
}

/// What keeps agents from revising a draft. Only a person lifts it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hold {
    RoundCap,
    /// An agent advised dropping the draft.
    AgentDrop(Party),
    TakenOver(Party),
    Dropped(Party),
}

/// What a review carries from one revision to the next.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// Rounds without convergence on earlier revisions, since the last convergence or sign-off.
    pub spent: u32,
    /// Set where a person has extended the review; it replaces the admin's cap.
    pub extended_to: Option<u32>,
    pub hold: Option<Hold>,
}

/// Why a revision is not accepted.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum RevisionRefusedError {
    #[error("The draft is escalated. Agents cannot revise it until a person extends the review.")]
    Escalated,
    #[error("{0} has taken this draft over. Agents cannot revise it until it is handed back.")]
    TakenOver(String),
    #[error("The draft was dropped. A person can reopen it.")]
    Dropped,
    #[error("This is the last round. Wait for the rest of the panel before revising.")]
    LastRound,
}

/// What sign-offs have made of the latest revision.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Seal {
    Unsigned,
    /// Signed by some, but not by as many as are required.
    PartlySigned,
    Signed,
    Revoked,
}

/// Who the draft is waiting for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case", tag = "for", content = "who")]
pub enum Turn {
    /// Any person who may review.
    Reviewer,
    Panel(Vec<Party>),
    Author(Party),
    /// Any person who may sign.
    Signer,
    /// A person, to extend, take over or drop.
    Escalation,
    Nobody,
}

impl Progress {
    /// The number of the current round, from 1.
    pub fn round_number(&self) -> u32 {
        self.spent + 1
    }

    pub fn limit(&self, cap: u32) -> u32 {
        self.extended_to.unwrap_or(cap)
    }

    fn is_last_round(&self, cap: u32) -> bool {
        self.round_number() >= self.limit(cap)
    }

    /// Kept for programs that call it.
    pub fn is_dropped(&self) -> bool {
        matches!(self.hold, Some(Hold::Dropped(_)))
    }

    /// Takes in a `drop` verdict. From an agent it is advice, which a person must weigh.
    pub fn drop_by(&mut self, reviewer: &Party) {
        if reviewer.is_person() {
            self.hold = Some(Hold::Dropped(reviewer.clone()));
        } else if matches!(self.hold, None | Some(Hold::RoundCap)) {
            self.hold = Some(Hold::AgentDrop(reviewer.clone()));
        }
    }

    /// Takes in any change to the round. Approval is tested before the cap.
    pub fn update(&mut self, round: &Round, cap: u32, actor: &Party) {
        if round.outcome() == RoundOutcome::Open {
            return;
        }
        match (round.is_spent(), &self.hold) {
            (false, Some(Hold::RoundCap)) if actor.is_person() => self.hold = None,
            (true, None) if self.is_last_round(cap) => self.hold = Some(Hold::RoundCap),
            _ => {}
        }
    }

    /// Ends the round on the old revision to begin one on a new revision.
    pub fn revise(
        &mut self,
        round: &Round,
        cap: u32,
        author: &Party,
    ) -> Result<(), RevisionRefusedError> {
        let exhausts = round.is_spent() && self.is_last_round(cap);
        match (&self.hold, author.is_person()) {
            (Some(Hold::Dropped(_)), _) => return Err(RevisionRefusedError::Dropped),
            (Some(Hold::TakenOver(person)), false) => {
                return Err(RevisionRefusedError::TakenOver(person.label()));
            }
            (Some(_), false) => return Err(RevisionRefusedError::Escalated),
            (None, false) if exhausts && round.outcome() == RoundOutcome::Open => {
                return Err(RevisionRefusedError::LastRound);
            }
            // The cap was lowered after the round ended.
            (None, false) if exhausts => return Err(RevisionRefusedError::Escalated),
            // A person who corrects an escalated draft has taken it over.
            (Some(_), true) => self.hold = Some(Hold::TakenOver(author.clone())),
            (None, _) => {}
        }
        if round.converged_independently() {
            (self.spent, self.extended_to) = (0, None);
        } else if round.is_spent() {
            self.spent += 1;
        }
        Ok(())
    }

    /// Lifts any hold and allows at least this many rounds after the current one.
    pub fn extend(&mut self, rounds: u32, cap: u32) {
        self.hold = None;
        self.extended_to = Some(self.limit(cap).max(self.round_number() + rounds));
    }

    pub fn status(&self, round: &Round, seal: Seal) -> Status {
        match (seal, &self.hold) {
            (Seal::Signed, _) => Status::Signed,
            (Seal::Revoked, _) => Status::Revoked,
            (_, Some(Hold::Dropped(_))) => Status::Dropped,
            (_, Some(Hold::RoundCap | Hold::AgentDrop(_))) => Status::Escalated,
            _ if round.has_objection() => Status::ChangesRequested,
            _ if round.outcome() == RoundOutcome::Converged => Status::Converged,
            _ => Status::InReview,
        }
    }

    pub fn turn(&self, round: &Round, seal: Seal, cap: u32) -> Turn {
        let waiting = round.waiting_for();
        match (self.status(round, seal), &self.hold) {
            (Status::Signed | Status::Revoked | Status::Dropped, _) => Turn::Nobody,
            (Status::Escalated, _) => Turn::Escalation,
            (Status::ChangesRequested, Some(Hold::TakenOver(person))) => {
                Turn::Author(person.clone())
            }
            (Status::ChangesRequested, _) if waiting.is_empty() || !self.is_last_round(cap) => {
                Turn::Author(round.submitter.clone())
            }
            (Status::Converged, _) => Turn::Signer,
            _ if seal == Seal::PartlySigned => Turn::Signer,
            _ if waiting.is_empty() => Turn::Reviewer,
            _ => Turn::Panel(waiting),
        }
    }
}

#[cfg(test)]
mod tests;
