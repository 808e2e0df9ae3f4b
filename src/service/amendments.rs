//! New versions of sources: what changed, which drafts it touches, and moving a draft onto one.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;

use super::caller::Caller;
use super::drafts::DraftView;
use super::submit::Submission;
use super::{Error, Result, Service};
use crate::amendment::{Amendment, ClauseChange};
use crate::party::Scope;
use crate::policy::Recital;
use crate::provenance::{Declared, Pin};
use crate::store::drafts::{Draft, Revision};
use crate::store::sources::SourceVersion;

/// A newer version of the source that a revision pins.
#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct SourceUpdate {
    pub draft: String,
    pub revision: i64,
    pub pinned_sha256: String,
    pub newest: SourceVersion,
    /// The changes that bear on what the revision cites. Renumbering alone does not.
    pub affecting: Vec<ClauseChange>,
}

/// The newest version of each pinned source, by its hash, as one request has found them.
type Newest = HashMap<String, Option<SourceVersion>>;

fn size(changes: &[ClauseChange]) -> usize {
    let sides = changes
        .iter()
        .flat_map(|change| [&change.before, &change.after])
        .flatten();
    sides.map(|side| side.words.len()).sum()
}

impl Service {
    pub async fn amendment(
        &self,
        caller: &Caller,
        from_sha256: &str,
        to_sha256: &str,
    ) -> Result<Arc<Amendment>> {
        caller.require(Scope::Read)?;
        self.load_amendment(from_sha256, to_sha256).await
    }

    pub(super) async fn load_amendment(
        &self,
        from_sha256: &str,
        to_sha256: &str,
    ) -> Result<Arc<Amendment>> {
        let key = format!("{from_sha256}/{to_sha256}");
        if let Some(amendment) = self.caches.amendments.get(&key) {
            return Ok(amendment);
        }
        let (before, after) = (
            self.known_source(from_sha256).await?.source,
            self.known_source(to_sha256).await?.source,
        );
        let weight = before.text().len();
        let amendment = self
            .compute(move || Arc::new(Amendment::between(&before, &after)))
            .await?;
        self.caches.amendments.insert(
            &key,
            Arc::clone(&amendment),
            weight + size(&amendment.changes),
        );
        Ok(amendment)
    }

    /// The updates for a draft's latest revision and, if that is another, for the one in force.
    pub async fn source_updates(
        &self,
        caller: &Caller,
        name: &str,
    ) -> Result<Vec<Arc<SourceUpdate>>> {
        caller.require(Scope::Read)?;
        let (draft, latest) = self.find_revision(name, None).await?;
        let mut known = Newest::new();
        let mut updates = Vec::from_iter(self.source_update(&draft, &latest, &mut known).await?);
        if draft
            .in_force
            .is_some_and(|in_force| in_force != draft.latest)
        {
            let (_, in_force) = self.find_revision(name, draft.in_force).await?;
            updates.extend(self.source_update(&draft, &in_force, &mut known).await?);
        }
        Ok(updates)
    }

    /// Each draft in force whose cited clauses have changed, in one source or in any.
    pub async fn drafts_overtaken(
        &self,
        caller: &Caller,
        source_name: Option<&str>,
    ) -> Result<Vec<Arc<SourceUpdate>>> {
        caller.require(Scope::Read)?;
        let candidates = self
            .store
            .read()
            .await?
            .in_force_on_older_sources(source_name)
            .await?;
        let (mut updates, mut known) = (Vec::new(), Newest::new());
        for candidate in candidates {
            match self
                .source_update(&candidate.draft, &candidate.revision, &mut known)
                .await
            {
                // An altered source is reported on its own draft's page.
                Err(error) if error.code == "digest_mismatch" => {}
                update => updates.extend(update?.filter(|update| !update.affecting.is_empty())),
            }
        }
        Ok(updates)
    }

    async fn source_update(
        &self,
        draft: &Draft,
        revision: &Revision,
        known: &mut Newest,
    ) -> Result<Option<Arc<SourceUpdate>>> {
        let Some(pinned) = &revision.origin.source_sha256 else {
            return Ok(None);
        };
        let newest = match known.get(pinned).cloned() {
            Some(newest) => newest,
            None => self.store.read().await?.newest_version(pinned).await?,
        };
        known.insert(pinned.clone(), newest.clone());
        let Some(newest) = newest.filter(|newest| newest.sha256 != *pinned) else {
            return Ok(None);
        };
        let key = format!("{}/{}/{}", draft.name, revision.number, newest.id);
        if let Some(update) = self.caches.source_updates.get(&key) {
            return Ok(Some(update));
        }
        let amendment = self.load_amendment(pinned, &newest.sha256).await?;
        let cited = self
            .store
            .read()
            .await?
            .report(draft.id, revision.number)
            .await?
            .cited;
        let affecting: Vec<ClauseChange> =
            amendment.affecting(&cited).into_iter().cloned().collect();
        let weight = size(&affecting);
        let update = SourceUpdate {
            draft: draft.name.clone(),
            revision: revision.number,
            pinned_sha256: pinned.clone(),
            newest,
            affecting,
        };
        let update = Arc::new(update);
        self.caches
            .source_updates
            .insert(&key, Arc::clone(&update), weight);
        Ok(Some(update))
    }

    /// Makes a new, unsigned revision that pins another version of the source, with each citation
    /// carried to its clause's new number. The rules stay as they are.
    pub async fn move_to_source(
        &self,
        caller: &Caller,
        name: &str,
        base: i64,
        sha256: &str,
    ) -> Result<DraftView> {
        caller.require(Scope::Draft)?;
        let (draft, revision) = self.find_revision(name, Some(base)).await?;
        let content = self.load_content(&draft, &revision).await?;
        let old = content.pinned.clone().ok_or_else(|| {
            Error::conflict(
                "no_source",
                format!("Revision {base} pins no source to move from."),
            )
        })?;
        let new = self.known_source(sha256).await?.upload;
        let amendment = self.load_amendment(&old.upload.sha256, &new.sha256).await?;
        let source_sha256 = new.sha256.clone();
        let recite = move || {
            let new_id = |written: &str| {
                let id = &old.source.resolve(Some(written), None).ok()?.first()?.id;
                match amendment.carry(id) {
                    Some(now) => (now != id).then(|| now.to_owned()),
                    // Its number may now be another clause's, so the citation must fail where it is seen.
                    None => Some(format!("former {id}, now removed")),
                }
            };
            content.policy.recite(
                &content.files,
                &Recital {
                    new_id: &new_id,
                    source_sha256: &source_sha256,
                },
            )
        };
        let message = "The citations cannot be changed safely from here, because of how the files are written. Edit them instead.";
        let submission = Submission {
            files: self
                .compute(recite)
                .await?
                .ok_or_else(|| Error::invalid("cannot_carry", message))?,
            message: Some(format!(
                "Moves to version {} of {}, with its citations carried over.",
                new.version, new.name
            )),
            declared: Declared {
                generated_by: None,
                source: Pin::Source(new.sha256),
            },
            document: None,
        };
        self.revise(caller, name, base, submission).await
    }
}
