//! Promise 1: no sign-off, no run.
//!
//! Recording a run takes a [`Permit`], and only this module can make one.

use std::sync::Arc;

use super::content::{self, Content};
use super::drafts::{self, Provenance};
use super::{Error, Result, Service};
use crate::finding::Marker;
use crate::store::drafts::{Draft, DraftId};
use crate::store::runs::Run;

/// A revision whose stored files hash to the digest that people signed. None of it can change.
pub struct Signed {
    pub revision: i64,
    pub digest: String,
    pub content: Content,
    pub provenance: Provenance,
    pub unmapped: Vec<Marker>,
}

/// Leave to run a signed revision, or to finish a run of one. The store tests again, as it records
/// the run, that no revocation has come in between.
pub struct Permit {
    draft_id: DraftId,
    signed: Arc<Signed>,
}

impl Permit {
    pub fn draft_id(&self) -> DraftId {
        self.draft_id
    }

    pub fn signed(&self) -> &Arc<Signed> {
        &self.signed
    }

    /// The same for two permits exactly when they are for one revision.
    pub(super) fn key(&self) -> (DraftId, i64) {
        (self.draft_id, self.signed.revision)
    }
}

pub(super) const NOT_SIGNED_OFF: &str = "not_signed_off";

pub(super) fn not_signed_off(message: String) -> Error {
    Error::conflict(NOT_SIGNED_OFF, message)
}

pub(super) fn revoked_meanwhile(run: &Run) -> Error {
    let name = &run.summary.draft;
    not_signed_off(format!(
        "{name} was revoked after this run began, so the run cannot complete. Its caller must ask again."
    ))
}

impl Service {
    /// A run that waited finishes under the revision that it began with, even if another has been
    /// signed since, but never after a revocation.
    pub(super) async fn permit_to_finish(&self, draft: &Draft, run: &Run) -> Result<Permit> {
        let revoked = self
            .store
            .read()
            .await?
            .is_revoked_since(draft.id, run.summary.revision)
            .await?;
        if revoked {
            return Err(revoked_meanwhile(run));
        }
        Ok(Permit {
            draft_id: draft.id,
            signed: self.signed(draft, run.summary.revision).await?,
        })
    }

    /// What is in force is read from the database every time, so a revocation on any server holds.
    pub(super) async fn permit(&self, name: &str, wanted: Option<i64>) -> Result<Permit> {
        let find = async {
            Ok(drafts::find(&mut self.store.read().await?, name)
                .await?
                .into())
        };
        let draft: Arc<Draft> = self.caches.drafts.read(name, find).await?;
        let number = match (draft.in_force, wanted) {
            (None, _) => {
                return Err(not_signed_off(format!(
                    "No revision of {name} is in force. A person must sign one before it can run."
                )));
            }
            (Some(in_force), Some(wanted)) if wanted != in_force => {
                return Err(not_signed_off(format!(
                    "Revision {wanted} of {name} is not in force. Only revision {in_force} runs."
                )));
            }
            (Some(in_force), _) => in_force,
        };
        Ok(Permit {
            draft_id: draft.id,
            signed: self.signed(&draft, number).await?,
        })
    }

    /// A revision that is or once was in force. It permits nothing.
    pub(super) async fn signed(&self, draft: &Draft, number: i64) -> Result<Arc<Signed>> {
        let key = format!("{}/{number}", draft.name);
        if let Some(signed) = self.caches.signed.get(&key) {
            return Ok(signed);
        }
        let mut conn = self.store.read().await?;
        let revision = drafts::find_revision(&mut conn, draft, number).await?;
        let mut sign_offs = conn.list_sign_offs(draft.id).await?;
        sign_offs.retain(|sign_off| sign_off.revision == number);
        let enacted = conn
            .list_enactments(draft.id)
            .await?
            .iter()
            .any(|enactment| enactment.revision == number);
        let unmapped = conn.report(draft.id, number).await?.unmapped;
        drop(conn);

        if !enacted || sign_offs.is_empty() {
            return Err(not_signed_off(format!(
                "Revision {number} of {} has not been signed.",
                draft.name
            )));
        }
        // Promise 3: the files must hash to the revision's digest, and that must be the one signed.
        if sign_offs
            .iter()
            .any(|sign_off| sign_off.digest != revision.digest)
        {
            return Err(Error::altered(&format!(
                "Revision {number} of {}",
                draft.name
            )));
        }
        let for_runs = Self {
            heavy_work: Arc::clone(&self.loads_for_runs),
            ..self.clone()
        };
        let content = for_runs.load_content(draft, &revision).await?;
        let weight = content::size(&content.files)
            + content.source().map_or(0, |source| source.text().len());
        let provenance = Provenance::new(&revision, &sign_offs);
        let signed = Arc::new(Signed {
            revision: number,
            digest: revision.digest,
            content,
            provenance,
            unmapped,
        });
        self.caches.signed.insert(&key, Arc::clone(&signed), weight);
        Ok(signed)
    }
}
