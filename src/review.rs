//! The rules of review, as pure functions: rounds, whose turn it is, and what signing requires.
//!
//! Nothing here knows one kind of draft from another.

pub mod anchor;
pub mod receipt;
pub mod round;
pub mod signing;

use serde::{Deserialize, Serialize};

/// Where the review of a draft's latest revision stands.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
    utoipa::ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = DraftStatus)]
pub enum Status {
    InReview,
    ChangesRequested,
    Converged,
    Escalated,
    Signed,
    Revoked,
    Dropped,
}

impl Status {
    /// Whether verdicts and signatures are still taken. Comments always are.
    pub(crate) fn is_under_review(self) -> bool {
        !matches!(self, Self::Signed | Self::Revoked | Self::Dropped)
    }

    pub fn in_words(self) -> &'static str {
        match self {
            Self::InReview => "In review",
            Self::ChangesRequested => "Changes requested",
            Self::Converged => "Approved, not yet signed",
            Self::Escalated => "Escalated",
            Self::Signed => "Signed",
            Self::Revoked => "Revoked",
            Self::Dropped => "Dropped",
        }
    }
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    utoipa::ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    Approve,
    RequestChanges,
    Drop,
    /// Comments without a verdict. An earlier verdict stands.
    Comment,
}

/// How much a comment matters. P0 is the most.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
    utoipa::ToSchema,
)]
pub enum Rank {
    #[serde(alias = "p0")]
    P0,
    #[default]
    #[serde(alias = "p1")]
    P1,
    #[serde(alias = "p2")]
    P2,
    #[serde(alias = "p3")]
    P3,
}

impl Rank {
    /// Whether an open thread of this rank stops convergence and sign-off.
    pub fn blocks(self) -> bool {
        self != Self::P3
    }
}

/// What an admin requires of every review.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(default)]
pub struct Settings {
    /// Rounds without convergence before a draft is escalated.
    pub round_cap: u32,
    pub signers_required: u32,
    /// Nobody signs their own work, or their own agent's.
    pub four_eyes: bool,
}

impl Settings {
    pub const ROUND_CAPS: std::ops::RangeInclusive<u32> = 1..=5;
    pub const SIGNERS: std::ops::RangeInclusive<u32> = 1..=10;
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            round_cap: 3,
            signers_required: 1,
            four_eyes: false,
        }
    }
}
