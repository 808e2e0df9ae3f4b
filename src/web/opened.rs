//! A revision as the forms that work on it hold it.

use super::permalinks::Permalinks;
use crate::service::caller::Person;
use crate::service::content::Content;
use crate::service::drafts::DraftView;
use crate::service::{Error, Refusal, Result, Service};

pub struct Opened {
    pub view: DraftView,
    pub content: Content,
    pub links: Permalinks,
}

impl Opened {
    /// `None` is the latest.
    pub async fn read(
        service: &Service,
        person: &Person,
        name: &str,
        revision: Option<i64>,
    ) -> Result<Self> {
        let caller = person.caller();
        let view = service.draft(&caller, name, revision).await?;
        let links = Permalinks::new(name, view.revision.number);
        let content = service.content(&caller, name, links.revision).await?;
        Ok(Self {
            view,
            content,
            links,
        })
    }

    /// The revision that a posted form names. Where there is no such revision, it gives the latest
    /// and a refusal, so that the form can come back with what was typed.
    pub async fn posted(
        service: &Service,
        person: &Person,
        name: &str,
        revision: Result<Option<i64>>,
    ) -> Result<(Self, Option<Error>)> {
        if let Ok(revision) = revision {
            match Self::read(service, person, name, revision).await {
                Err(error) if error.refusal == Refusal::NotFound => {}
                opened => return Ok((opened?, None)),
            }
        }
        let latest = Self::read(service, person, name, None).await?;
        let message = format!(
            "The form named no revision of {name}, so nothing was done. It is now for revision {}: check it, and send it again.",
            latest.links.revision
        );
        Ok((latest, Some(Error::invalid("invalid_request", message))))
    }

    /// Empty where none is pinned.
    pub fn source_sha256(&self) -> &str {
        let origin = &self.view.revision.origin;
        origin.source_sha256.as_deref().unwrap_or_default()
    }
}
