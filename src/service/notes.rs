//! A reviewer's private working notes. Nobody else sees them, so they are not audited.

use std::collections::HashSet;

use super::caller::Person;
use super::reviews::{MAX_COMMENTS_PER_REVIEW, NewComment};
use super::{Error, Result, Service, drafts};
use crate::party::Role;
use crate::store::notes::UnsentComment;

const MAX_FINGERPRINT_BYTES: usize = 64;

#[derive(Debug, Clone, Default)]
pub struct Notes {
    pub unsent: Vec<UnsentComment>,
    /// Fingerprints of the rows that this person has checked. A fingerprint covers a row and its
    /// clauses, so the mark lapses when either changes.
    pub checked_rows: HashSet<String>,
    /// The revisions that this person has opened, lowest first.
    pub visited: Vec<i64>,
}

impl Notes {
    /// The revision to compare with, to show what changed since this person last looked.
    pub fn last_seen_before(&self, revision: i64) -> Option<i64> {
        self.visited
            .iter()
            .copied()
            .rfind(|visited| *visited < revision)
    }
}

impl Service {
    pub async fn notes(&self, person: &Person, name: &str) -> Result<Notes> {
        let mut conn = self.store.read().await?;
        let draft = drafts::find(&mut conn, name).await?.id;
        Ok(Notes {
            unsent: conn.unsent_comments(draft, person.name()).await?,
            checked_rows: conn
                .checked_rows(draft, person.name())
                .await?
                .into_iter()
                .collect(),
            visited: conn.visited_revisions(draft, person.name()).await?,
        })
    }

    pub async fn record_visit(&self, person: &Person, name: &str, revision: i64) -> Result<()> {
        let (draft, revision) = self.find_revision(name, Some(revision)).await?;
        let mut tx = self.store.write().await?;
        tx.insert_visit(draft.id, person.name(), revision.number)
            .await?;
        Ok(tx.commit().await?)
    }

    /// Keeps a comment until this person's next review of the draft.
    pub async fn save_comment(
        &self,
        person: &Person,
        name: &str,
        revision: i64,
        comment: NewComment,
    ) -> Result<()> {
        person.require(Role::Reviewer)?;
        let openings = self.locate_comments(name, revision, vec![comment]).await?;
        let mut tx = self.store.write().await?;
        let draft = drafts::find(&mut tx, name).await?;
        drafts::require_latest(&draft, revision)?;
        if tx.unsent_comments(draft.id, person.name()).await?.len() >= MAX_COMMENTS_PER_REVIEW {
            return Err(Error::in_field(
                "body",
                format!("You have {MAX_COMMENTS_PER_REVIEW} unsent comments. Send them first."),
            ));
        }
        for opening in &openings {
            tx.insert_unsent_comment(draft.id, person.name(), opening)
                .await?;
        }
        Ok(tx.commit().await?)
    }

    pub async fn discard_comment(&self, person: &Person, name: &str, id: i64) -> Result<()> {
        let mut tx = self.store.write().await?;
        let draft = drafts::find(&mut tx, name).await?;
        tx.delete_unsent_comment(draft.id, person.name(), id)
            .await?;
        Ok(tx.commit().await?)
    }

    pub async fn set_row_checked(
        &self,
        person: &Person,
        name: &str,
        fingerprint: &str,
        checked: bool,
    ) -> Result<()> {
        person.require(Role::Reviewer)?;
        if fingerprint.len() > MAX_FINGERPRINT_BYTES {
            return Err(Error::in_field("row", "That is not a row of this draft."));
        }
        let mut tx = self.store.write().await?;
        let draft = drafts::find(&mut tx, name).await?;
        tx.set_row_checked(draft.id, person.name(), fingerprint, checked)
            .await?;
        Ok(tx.commit().await?)
    }
}
