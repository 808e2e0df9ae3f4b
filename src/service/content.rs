//! Loads a revision's files, proves that they are the ones submitted, and compiles them once.

use std::sync::Arc;

use super::caller::Caller;
use super::sources::PinnedSource;
use super::{Error, Result, Service, drafts};
use crate::files::Files;
use crate::party::Scope;
use crate::policy::{Policy, RulePlace};
use crate::review::anchor::Places;
use crate::source::Source;
use crate::store::drafts::{Draft, Revision};

/// A revision's files, checked against its digest.
#[derive(Clone)]
pub struct Content {
    pub files: Arc<Files>,
    pub policy: Arc<dyn Policy>,
    pub rules: Arc<[RulePlace]>,
    pub pinned: Option<PinnedSource>,
}

impl Content {
    pub fn source(&self) -> Option<&Source> {
        self.pinned.as_ref().map(|pinned| &*pinned.source)
    }

    /// The path and text of the [product](Policy::product), if there is one.
    pub fn product(&self) -> Option<(&'static str, &str)> {
        let path = self.policy.product()?;
        Some((path, self.files.get(path)?))
    }

    /// The files that an author wrote: all but the product.
    pub fn written_files(&self) -> Arc<Files> {
        let mut files = Arc::clone(&self.files);
        if let Some((path, _)) = self.product() {
            Arc::make_mut(&mut files).remove(path);
        }
        files
    }

    pub fn places(&self) -> Places<'_> {
        Places {
            files: &self.files,
            rules: &self.rules,
            source: self.source(),
        }
    }
}

pub(super) fn size(files: &Files) -> usize {
    files.values().map(String::len).sum()
}

#[derive(Clone)]
pub(super) struct Compiled {
    pub policy: Arc<dyn Policy>,
    pub rules: Arc<[RulePlace]>,
}

impl Compiled {
    pub fn new(policy: Arc<dyn Policy>) -> Self {
        Self {
            rules: policy.rules().into(),
            policy,
        }
    }
}

impl Error {
    pub(super) fn altered(what: &str) -> Self {
        tracing::error!("{what} has been altered in the database");
        let message = format!(
            "{what} no longer matches its digest, so it has been altered in the database. Tell an admin."
        );
        Self::conflict("digest_mismatch", message)
    }
}

impl Service {
    pub async fn content(&self, caller: &Caller, name: &str, number: i64) -> Result<Content> {
        caller.require(Scope::Read)?;
        let (draft, revision) = self.find_revision(name, Some(number)).await?;
        self.load_content(&draft, &revision).await
    }

    /// The draft with one of its revisions, by default the latest.
    pub(super) async fn find_revision(
        &self,
        name: &str,
        number: Option<i64>,
    ) -> Result<(Draft, Revision)> {
        let mut conn = self.store.read().await?;
        let draft = drafts::find(&mut conn, name).await?;
        let revision =
            drafts::find_revision(&mut conn, &draft, number.unwrap_or(draft.latest)).await?;
        Ok((draft, revision))
    }

    /// Promise 3: the digest is recomputed from the stored files every time that they are read.
    pub(super) async fn load_content(&self, draft: &Draft, revision: &Revision) -> Result<Content> {
        let altered = || Error::altered(&format!("Revision {} of {}", revision.number, draft.name));
        let files = Arc::new(
            self.store
                .read()
                .await?
                .files(draft.id, revision.number)
                .await?,
        );
        let source_sha256 = revision.origin.source_sha256.as_deref();
        if draft.kind.digest(source_sha256, &files) != revision.digest {
            return Err(altered());
        }
        let pinned = match source_sha256 {
            Some(hash) => Some(self.pinned_source(hash).await?.ok_or_else(altered)?),
            None => None,
        };
        let compiled = match self.caches.compiled.get(&revision.digest) {
            Some(compiled) => compiled,
            None => {
                let (kind, text) = (draft.kind, Arc::clone(&files));
                let compiled = self
                    .compute(move || kind.compile(&text).map(Compiled::new))
                    .await?;
                // Files that do not compile are never stored, so these came in some other way.
                let compiled = compiled.map_err(|_| altered())?;
                self.caches
                    .compiled
                    .insert(&revision.digest, compiled.clone(), size(&files));
                compiled
            }
        };
        Ok(Content {
            files,
            policy: compiled.policy,
            rules: compiled.rules,
            pinned,
        })
    }
}
