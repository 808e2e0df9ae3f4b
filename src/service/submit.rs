//! Taking in a new draft or revision. The slow checks run first; then one transaction stores it all.

use std::sync::Arc;

use serde_json::json;

use super::caller::Caller;
use super::content::{self, Compiled};
use super::drafts::{self, DraftView};
use super::sources::{Document, PinnedSource, ReadDocument};
use super::standing::{self, Standing};
use super::{Error, Result, Service, events, repeat, text};
use crate::amendment::Amendment;
use crate::event::Happening;
use crate::files::Files;
use crate::finding::Finding;
use crate::kind::Kind;
use crate::party::{Party, Scope};
use crate::policy::Relative;
use crate::provenance::{self, Declared, Earlier, Origin, Pin};
use crate::report::{Background, Report};
use crate::review::anchor::{Continuation, Places};
use crate::review::round::Progress;
use crate::source::Source;
use crate::store::drafts::{Draft, Revision};
use crate::store::{Json, Tx};
use crate::time::Time;

/// What a caller puts forward as a revision.
#[derive(Debug, Clone, Default)]
pub struct Submission {
    /// The whole set.
    pub files: Files,
    pub declared: Declared,
    /// A source to upload and pin in the same step, in place of `declared.source`.
    pub document: Option<Document>,
    pub message: Option<String>,
}

/// A submission that has passed every check that needs no lock.
pub(super) struct Prepared {
    files: Arc<Files>,
    compiled: Compiled,
    source: Option<Arc<Source>>,
    document: Option<ReadDocument>,
    revision: Revision,
    pub(super) report: Report,
}

impl Service {
    pub async fn create_draft(
        &self,
        caller: &Caller,
        name: &str,
        kind: Kind,
        submission: Submission,
    ) -> Result<DraftView> {
        caller.require(Scope::Draft)?;
        text::draft_name(name)?;
        let create = async {
            let prepared = self.prepare(caller, kind, submission, &[]).await?;
            let tx = self.store.write().await?;
            self.store_draft(tx, caller, name, kind, prepared).await
        };
        let number = self.once(caller, Box::pin(create)).await?;
        DraftView::read(&mut self.store.read().await?, name, Some(number)).await
    }

    /// `base` is the revision that the author started from, which must still be the latest.
    pub async fn revise(
        &self,
        caller: &Caller,
        name: &str,
        base: i64,
        submission: Submission,
    ) -> Result<DraftView> {
        caller.require(Scope::Draft)?;
        let revise = async {
            let mut conn = self.store.read().await?;
            // Asked now to spare the checks, and again under the lock, where it counts.
            let standing = Standing::read(&mut conn, name).await?;
            next_progress(&standing, base, &caller.party())?;
            let earlier = conn.list_revisions(standing.draft.id).await?;
            drop(conn);
            let mut prepared = self
                .prepare(caller, standing.draft.kind, submission, &earlier)
                .await?;
            self.warn_of_stale_citations(&standing, &mut prepared)
                .await?;
            let continuation = self.continuation(&standing, &prepared).await?;

            let mut tx = self.store.write().await?;
            let standing = Standing::read(&mut tx, name).await?;
            let progress = next_progress(&standing, base, &caller.party())?;
            let draft = Draft {
                latest: base + 1,
                progress: Json(progress),
                ..standing.draft
            };
            tx.move_places(draft.id, |anchor| continuation.follow(anchor))
                .await?;
            // Whoever looks at the new revision has not been kept waiting by the old one.
            tx.set_turn(draft.id, Some(&[]), Time::now()).await?;
            self.store_revision(tx, caller, draft, prepared).await
        };
        let number = self.once(caller, Box::pin(revise)).await?;
        DraftView::read(&mut self.store.read().await?, name, Some(number)).await
    }

    /// `earlier` holds the draft's revisions, oldest first.
    pub(super) async fn prepare(
        &self,
        caller: &Caller,
        kind: Kind,
        submission: Submission,
        earlier: &[Revision],
    ) -> Result<Prepared> {
        let submitter = caller.party();
        let Submission {
            files,
            mut declared,
            document,
            message,
        } = submission;
        let message = text::optional_prose("message", message.as_deref())?;
        declared.generated_by =
            text::optional_prose("generated_by", declared.generated_by.as_deref())?;
        let files = Arc::new(self.compute(move || kind.complete(files)).await?);
        let compiled = self.compile_submission(kind, &files, &submitter).await?;

        let document = match document {
            Some(document) => Some(self.read_document(document).await?),
            None => None,
        };
        if let Some(document) = &document {
            declared.source = Pin::Source(document.sha256.clone());
        }
        let base = earlier.last().map(|base| Earlier {
            origin: &base.origin,
            submitted_by: &base.submitted_by,
        });
        let mut origin = Origin::settle(&submitter, &declared, &compiled.policy.claims(), base)
            .map_err(|findings| Error::in_files("provenance_conflict", findings))?;
        let source = self.pin_source(&mut origin, document.as_ref()).await?;

        let background = Background {
            generated: origin.generated_by.is_some(),
            had_source: earlier
                .iter()
                .any(|revision| revision.origin.source_sha256.is_some()),
        };
        let (policy, pinned) = (Arc::clone(&compiled.policy), source.clone());
        let mut report = self
            .compute(move || Report::new(kind, &*policy, pinned.as_deref(), background))
            .await?;
        let relatives = compiled.policy.relatives();
        report
            .findings
            .extend(self.warn_of_absent(kind, relatives).await?);
        report.findings.sort_by_key(|finding| finding.severity);
        let revision = Revision {
            number: earlier.last().map_or(1, |base| base.number + 1),
            digest: kind.digest(origin.source_sha256.as_deref(), &files),
            origin: Json(origin),
            submitted_by: submitter,
            answerable: caller.answerable().map(str::to_owned),
            message,
            submitted_at: Time::now(),
        };
        Ok(Prepared {
            files,
            compiled,
            source,
            document,
            revision,
            report,
        })
    }

    async fn warn_of_absent(
        &self,
        kind: Kind,
        mut relatives: Vec<Relative>,
    ) -> Result<Vec<Finding>> {
        if !relatives.is_empty() {
            let names: Vec<String> = relatives.iter().map(|it| it.name.clone()).collect();
            let absent = self.store.read().await?.absent_drafts(kind, names).await?;
            relatives.retain(|it| absent.contains(&it.name));
        }
        Ok(relatives.into_iter().map(|it| it.if_absent).collect())
    }

    /// Promise 4: an agent's claim of a review is refused, ahead of any other fault.
    async fn compile_submission(
        &self,
        kind: Kind,
        files: &Arc<Files>,
        submitter: &Party,
    ) -> Result<Compiled> {
        let files = Arc::clone(files);
        let compiled = self
            .compute(move || kind.compile(&files).map(Compiled::new))
            .await?;
        let forged = match &compiled {
            Ok(compiled) => provenance::review_claims(&compiled.policy.claims()),
            Err(malformed) => provenance::review_claims(&malformed.claims),
        };
        if !submitter.is_person() && !forged.is_empty() {
            return Err(Error::in_files("self_review", forged));
        }
        compiled.map_err(|malformed| Error::in_files("invalid_draft", malformed.findings))
    }

    /// Finds the source that the origin names, and fills in its name where the files give none.
    async fn pin_source(
        &self,
        origin: &mut Origin,
        document: Option<&ReadDocument>,
    ) -> Result<Option<Arc<Source>>> {
        let (name, source) = match (document, &origin.source_sha256) {
            (Some(document), _) => (document.name.clone(), Arc::clone(&document.source)),
            (None, Some(hash)) => {
                let pinned = self.source_to_pin(hash).await?;
                (pinned.upload.name, pinned.source)
            }
            (None, None) => return Ok(None),
        };
        origin.source_doc.get_or_insert(name);
        Ok(Some(source))
    }

    pub(super) async fn source_to_pin(&self, hash: &str) -> Result<PinnedSource> {
        self.pinned_source(hash).await?.ok_or_else(|| {
            let message =
                format!("No source with the SHA-256 “{hash}” has been uploaded. Upload it first.");
            Error::invalid("unknown_source", message).about("source_sha256")
        })
    }

    /// A clause's number can pass to another clause between versions of a source, and a citation
    /// that was left as it was would then be wrong without failing.
    async fn warn_of_stale_citations(
        &self,
        standing: &Standing,
        next: &mut Prepared,
    ) -> Result<()> {
        let hashes = (
            &standing.latest.origin.source_sha256,
            &next.revision.origin.source_sha256,
        );
        let ((Some(old), Some(new)), Some(after)) = (hashes, next.source.clone()) else {
            return Ok(());
        };
        if old == new {
            return Ok(());
        }
        let before = match self.known_source(old).await {
            Err(error) if error.code == "digest_mismatch" => return Ok(()),
            pinned => pinned?.source,
        };
        let cited = self
            .store
            .read()
            .await?
            .report(standing.draft.id, standing.latest.number)
            .await?
            .cited;
        // A document that came with this submission is not stored yet, so it cannot be loaded.
        let amendment = if next.document.is_some() {
            self.compute(move || Arc::new(Amendment::between(&before, &after)))
                .await?
        } else {
            self.load_amendment(old, new).await?
        };
        let findings = &mut next.report.findings;
        findings.splice(0..0, amendment.stale_citations(&cited, &next.report.cited));
        findings.sort_by_key(|finding| finding.severity);
        Ok(())
    }

    async fn continuation(&self, standing: &Standing, next: &Prepared) -> Result<Continuation> {
        let before = match self.load_content(&standing.draft, &standing.latest).await {
            // A new revision is the remedy for an altered one. Its threads keep their quotations.
            Err(error) if error.code == "digest_mismatch" => return Ok(Continuation::default()),
            loaded => loaded?,
        };
        let (files, rules, source) = (
            Arc::clone(&next.files),
            Arc::clone(&next.compiled.rules),
            next.source.clone(),
        );
        self.compute(move || {
            Continuation::between(
                before.places(),
                Places {
                    files: &files,
                    rules: &rules,
                    source: source.as_deref(),
                },
            )
        })
        .await
    }

    /// Stores a new draft, and commits.
    pub(super) async fn store_draft(
        &self,
        mut tx: Tx,
        caller: &Caller,
        name: &str,
        kind: Kind,
        prepared: Prepared,
    ) -> Result<i64> {
        require_free_name(&mut tx, name).await?;
        let draft = tx.insert_draft(name, kind, Time::now()).await?;
        self.store_revision(tx, caller, draft, prepared).await
    }

    async fn store_revision(
        &self,
        mut tx: Tx,
        caller: &Caller,
        draft: Draft,
        prepared: Prepared,
    ) -> Result<i64> {
        let Prepared {
            files,
            compiled,
            document,
            revision,
            report,
            ..
        } = prepared;
        let submitter = &revision.submitted_by;
        require_answerable(&mut tx, caller).await?;
        if let Some(document) = document {
            document.store(&mut tx, submitter).await?;
        }
        tx.insert_revision(&draft, &revision, &files, &report)
            .await?;
        let detail = json!({
            "revision": revision.number,
            "digest": revision.digest,
            "generated_by": revision.origin.generated_by,
            "source_sha256": revision.origin.source_sha256,
        });
        tx.audit(submitter, "revision.submitted", &draft.subject(), detail)
            .await?;
        let request = Happening::ReviewRequested {
            by: submitter.clone(),
            panel: tx.panel(draft.id).await?,
        };
        events::emit(&mut tx, &draft.name, revision.number, request).await?;
        standing::settle(&mut tx, draft, submitter).await?;
        self.caches
            .compiled
            .insert(&revision.digest, compiled, content::size(&files));
        repeat::commit(tx, caller, revision.number).await
    }
}

pub(super) async fn require_free_name(tx: &mut Tx, name: &str) -> Result<()> {
    let Some(taken) = tx.similar_draft_name(name).await? else {
        return Ok(());
    };
    let message =
        format!("There is already a draft called {taken}. Revise it, or choose another name.");
    Err(Error::conflict("name_taken", message).about("name"))
}

pub(super) async fn require_answerable(tx: &mut Tx, caller: &Caller) -> Result<()> {
    if caller.answerable().is_none() && tx.review_settings().await?.four_eyes {
        let message = "Four eyes is required, so only a token with an owner can submit. Ask an admin for one.";
        return Err(Error::forbidden("owner_required", message));
    }
    Ok(())
}

/// Where the review would stand after this author's revision, if it is allowed.
fn next_progress(standing: &Standing, base: i64, author: &Party) -> Result<Progress> {
    drafts::require_latest(&standing.draft, base)?;
    if standing.is_sealed() {
        return Ok(Progress::default());
    }
    let mut progress = standing.draft.progress.0.clone();
    progress.revise(&standing.round, standing.settings.round_cap, author)?;
    Ok(progress)
}
