//! Reading and checking the audit log.

use super::caller::Caller;
use super::paging::{Page, Paging};
use super::{Result, Service};
use crate::audit::{Entry, Head};
use crate::party::Scope;
use crate::store::drafts::Draft;

const ENTRIES_PER_READ: i64 = 1_000;

/// What following the whole chain found.
#[derive(Debug, Clone, PartialEq)]
pub enum Chain {
    Intact(Head),
    /// The first entry that is altered or missing.
    BrokenAt(i64),
}

impl Service {
    /// Newest first. One draft's history is open to every reader; the whole log, which also tells
    /// of people and tokens, only to people.
    pub async fn list_audit(
        &self,
        caller: &Caller,
        draft: Option<&str>,
        paging: &Paging,
    ) -> Result<Page<Entry>> {
        caller.require(Scope::Read)?;
        if draft.is_none() && caller.party().is_agent() {
            return Err(super::Error::person_required());
        }
        let subject = draft.map(Draft::subject_for);
        let mut conn = self.store.read().await?;
        let entries = conn
            .list_audit(
                subject.as_deref(),
                paging.number(i64::MAX)?,
                paging.rows_to_fetch(),
            )
            .await?;
        Ok(paging.page(entries, |entry| entry.number.to_string()))
    }

    pub async fn verify_audit(&self, caller: &Caller) -> Result<Chain> {
        caller.require(Scope::Read)?;
        let mut head = Head::default();
        loop {
            let entries = self
                .store
                .read()
                .await?
                .audit_after(head.number, ENTRIES_PER_READ)
                .await?;
            if entries.is_empty() {
                return Ok(Chain::Intact(head));
            }
            if let Err(number) = entries.iter().try_for_each(|entry| head.follow(entry)) {
                return Ok(Chain::BrokenAt(number));
            }
        }
    }
}
