//! Where a revision came from, settled from its request, its files and the revision before it.

use serde::{Deserialize, Serialize};

use crate::finding::Finding;
use crate::party::Party;
use crate::policy::Claim;

const UNDECLARED: &str = "(model not declared)";

/// A revision's origin as recorded on submission. Who reviewed it comes from sign-offs alone.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Origin {
    /// The model, as declared. Never empty for an agent.
    pub generated_by: Option<String>,
    pub source: Option<String>,
    pub source_doc: Option<String>,
    pub source_sha256: Option<String>,
    /// Names that a person's files give as `reviewed_by`. They are unverified and open nothing.
    pub claimed_reviewers: Vec<String>,
}

/// What a request says about the source.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Pin {
    /// Whatever the files name, or else what the revision before pinned.
    #[default]
    Unstated,
    NoSource,
    Source(String),
}

/// The provenance that a request gives.
#[derive(Debug, Clone, Default)]
pub struct Declared {
    pub generated_by: Option<String>,
    pub source: Pin,
}

/// The revision that a new one is based on.
#[derive(Debug, Clone, Copy)]
pub struct Earlier<'a> {
    pub origin: &'a Origin,
    pub submitted_by: &'a Party,
}

/// Promise 4: finds each place where files say that they were reviewed.
pub fn review_claims(claims: &[Claim]) -> Vec<Finding> {
    let claimed = claims
        .iter()
        .filter_map(|claim| Some((claim, claim.review.as_ref()?)));
    claimed
        .map(|(claim, review)| {
            Finding::error(
                "self_review",
                "The file says who reviewed it, which only a sign-off can establish.",
            )
            .at(&claim.file, review.line)
            .with_remedy("Remove reviewed_by and reviewed_at.")
        })
        .collect()
}

impl Origin {
    /// Refuses, with a finding for each file, where the request and the files disagree.
    pub fn settle(
        submitter: &Party,
        declared: &Declared,
        claims: &[Claim],
        earlier: Option<Earlier<'_>>,
    ) -> Result<Self, Vec<Finding>> {
        let mut conflicts = Vec::new();
        let model = stated(declared.generated_by.as_deref());
        if let Some(model) = model {
            conflicts.extend(conflicts_with("generated_by", model, claims, |claim| {
                &claim.generated_by
            }));
        }
        let named_hash = claims
            .iter()
            .find_map(|claim| stated(claim.source_sha256.as_deref()));
        let source_sha256 = match &declared.source {
            Pin::Source(hash) => Some(hash.trim()),
            Pin::NoSource => None,
            Pin::Unstated => named_hash.or_else(|| earlier?.origin.source_sha256.as_deref()),
        };
        let pinned = source_sha256.unwrap_or("none");
        conflicts.extend(conflicts_with("source_sha256", pinned, claims, |claim| {
            &claim.source_sha256
        }));
        if !conflicts.is_empty() {
            return Err(conflicts);
        }
        let generated_by = model
            .map(str::to_owned)
            .or_else(|| joined(claims, |claim| &claim.generated_by))
            .or_else(|| undeclared_model(submitter, earlier));
        let reviews = claims.iter().filter_map(|claim| claim.review.as_ref());
        Ok(Self {
            generated_by,
            source: joined(claims, |claim| &claim.source),
            source_doc: joined(claims, |claim| &claim.source_doc),
            source_sha256: source_sha256.map(str::to_ascii_lowercase),
            claimed_reviewers: distinct(reviews.flat_map(|review| &review.names).cloned()),
        })
    }
}

/// A person's edit leaves a generated draft generated. One agent's model says nothing of another's.
fn undeclared_model(submitter: &Party, earlier: Option<Earlier<'_>>) -> Option<String> {
    let carried = earlier
        .filter(|earlier| !submitter.is_agent() || earlier.submitted_by == submitter)
        .and_then(|earlier| earlier.origin.generated_by.clone());
    carried.or_else(|| {
        submitter
            .is_agent()
            .then(|| format!("{} {UNDECLARED}", submitter.name))
    })
}

/// Whether a `generated_by` is someone's word, and not the service's note that none was given.
pub(crate) fn is_declared(model: &str) -> bool {
    !model.ends_with(UNDECLARED)
}

type Field = fn(&Claim) -> &Option<String>;

fn stated(text: Option<&str>) -> Option<&str> {
    text.map(str::trim).filter(|text| !text.is_empty())
}

fn conflicts_with(key: &str, settled: &str, claims: &[Claim], field: Field) -> Vec<Finding> {
    let conflict = |claim: &Claim| {
        let given =
            stated(field(claim).as_deref()).filter(|given| !given.eq_ignore_ascii_case(settled))?;
        let message =
            format!("The file gives {key} as “{given}”, but the submission gives “{settled}”.");
        let finding = Finding::error("provenance_conflict", message).at(&claim.file, claim.line);
        Some(finding.with_remedy("Make them agree, or give it in one place only."))
    };
    claims.iter().filter_map(conflict).collect()
}

fn joined(claims: &[Claim], field: Field) -> Option<String> {
    let values = distinct(
        claims
            .iter()
            .filter_map(|claim| stated(field(claim).as_deref())),
    );
    (!values.is_empty()).then(|| values.join("; "))
}

fn distinct<T: Clone + Eq + std::hash::Hash>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = std::collections::HashSet::new();
    items.filter(|item| seen.insert(item.clone())).collect()
}
