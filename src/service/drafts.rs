//! Reading drafts.

use serde::Serialize;

use super::caller::{Caller, Person};
use super::paging::{Page, Paging};
use super::standing::Standing;
use super::{Error, Result, Service};
use crate::party::{PartyKind, Role, Scope};
use crate::report::Report;
use crate::store::Conn;
use crate::store::drafts::{Draft, DraftFilter, DraftSummary, Revision};
use crate::store::reviews::{Review, RoundRecord};
use crate::store::sign_offs::SignOff;
use crate::time::Time;

/// Where a revision came from, and who has signed it.
#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct Provenance {
    pub generated_by: Option<String>,
    pub submitted_by: String,
    pub submitted_as: PartyKind,
    pub submitted_at: Time,
    pub source: Option<String>,
    pub source_doc: Option<String>,
    pub source_sha256: Option<String>,
    /// Taken from sign-offs, and from nowhere else.
    pub reviewed_by: Vec<String>,
    pub reviewed_at: Option<Time>,
    /// What a person's files say about their own review. It opens nothing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unverified_reviewed_by: Vec<String>,
}

impl Provenance {
    pub fn new(revision: &Revision, sign_offs: &[SignOff]) -> Self {
        let origin = revision.origin.0.clone();
        let (mut reviewed_by, mut reviewed_at) = (Vec::new(), None);
        for sign_off in sign_offs
            .iter()
            .filter(|sign_off| sign_off.revision == revision.number)
        {
            if !reviewed_by.contains(&sign_off.signer) {
                reviewed_by.push(sign_off.signer.clone());
            }
            reviewed_at = Some(sign_off.signed_at);
        }
        Self {
            generated_by: origin.generated_by,
            submitted_by: revision.submitted_by.name.clone(),
            submitted_as: revision.submitted_by.kind,
            submitted_at: revision.submitted_at,
            source: origin.source,
            source_doc: origin.source_doc,
            source_sha256: origin.source_sha256,
            reviewed_by,
            reviewed_at,
            unverified_reviewed_by: origin.claimed_reviewers,
        }
    }
}

/// A draft, seen at one of its revisions.
#[derive(Debug, Clone)]
pub struct DraftView {
    pub standing: Standing,
    pub revision: Revision,
    pub report: Report,
    pub provenance: Provenance,
}

impl DraftView {
    pub(super) async fn read(conn: &mut Conn, name: &str, number: Option<i64>) -> Result<Self> {
        let standing = Standing::read(conn, name).await?;
        let revision = find_revision(
            conn,
            &standing.draft,
            number.unwrap_or(standing.draft.latest),
        )
        .await?;
        let report = conn.report(standing.draft.id, revision.number).await?;
        Ok(Self {
            provenance: Provenance::new(&revision, &standing.sign_offs),
            standing,
            revision,
            report,
        })
    }

    pub fn draft(&self) -> &Draft {
        &self.standing.draft
    }

    pub fn is_latest(&self) -> bool {
        self.revision.number == self.standing.draft.latest
    }
}

/// A draft in someone's inbox. Its standing tells why it is there.
#[derive(Debug, Clone)]
pub struct Awaited {
    pub summary: DraftSummary,
    pub standing: Standing,
}

/// A draft's revisions, and what became of them, oldest first.
#[derive(Debug, Clone)]
pub struct History {
    pub revisions: Vec<Revision>,
    pub rounds: Vec<RoundRecord>,
    pub reviews: Vec<Review>,
    pub sign_offs: Vec<SignOff>,
}

pub(super) async fn find(conn: &mut Conn, name: &str) -> Result<Draft> {
    conn.find_draft(name)
        .await?
        .ok_or_else(|| Error::not_found(format!("There is no draft called {name}.")))
}

pub(super) async fn find_revision(conn: &mut Conn, draft: &Draft, number: i64) -> Result<Revision> {
    let missing = || {
        Error::not_found(format!(
            "{} has no revision {number}. Its latest is {}.",
            draft.name, draft.latest
        ))
    };
    conn.find_revision(draft.id, number)
        .await?
        .ok_or_else(missing)
}

/// Refuses work that was based on a revision which is no longer the latest.
pub(super) fn require_latest(draft: &Draft, number: i64) -> Result<()> {
    if number == draft.latest {
        return Ok(());
    }
    let message = format!(
        "Revision {} is the latest of {}, not revision {number}.",
        draft.latest, draft.name
    );
    Err(Error::conflict("stale_revision", message))
}

impl Service {
    /// By default at its latest revision. The files are read apart, by [`Service::content`].
    pub async fn draft(
        &self,
        caller: &Caller,
        name: &str,
        revision: Option<i64>,
    ) -> Result<DraftView> {
        caller.require(Scope::Read)?;
        DraftView::read(&mut self.store.read().await?, name, revision).await
    }

    pub async fn history(&self, caller: &Caller, name: &str) -> Result<History> {
        caller.require(Scope::Read)?;
        let mut conn = self.store.read().await?;
        let draft = find(&mut conn, name).await?;
        Ok(History {
            revisions: conn.list_revisions(draft.id).await?,
            rounds: conn.list_rounds(draft.id).await?,
            reviews: conn.list_reviews(draft.id).await?,
            sign_offs: conn.list_sign_offs(draft.id).await?,
        })
    }

    /// Most recently changed first.
    pub async fn list_drafts(
        &self,
        caller: &Caller,
        filter: &DraftFilter,
        paging: &Paging,
    ) -> Result<Page<DraftSummary>> {
        caller.require(Scope::Read)?;
        let offset = paging.number(0)?;
        let drafts = self
            .store
            .read()
            .await?
            .list_drafts(filter, offset, paging.rows_to_fetch())
            .await?;
        Ok(paging.page_at(drafts, offset))
    }

    /// The drafts that await this person, longest wait first. None awaits a viewer.
    pub async fn inbox(&self, person: &Person, paging: &Paging) -> Result<Page<Awaited>> {
        let offset = paging.number(0)?;
        let mut awaited = Vec::new();
        if person.role() >= Role::Reviewer {
            let mut conn = self.store.read().await?;
            let limit = paging.rows_to_fetch();
            for summary in conn.inbox(person.name(), offset, limit).await? {
                let standing = Standing::of(&mut conn, summary.draft.clone()).await?;
                awaited.push(Awaited { summary, standing });
            }
        }
        Ok(paging.page_at(awaited, offset))
    }
}
