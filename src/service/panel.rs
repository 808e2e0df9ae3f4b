//! What only people decide about a review: who sits on its panel, and how an escalation ends.

use serde_json::json;

use super::caller::Person;
use super::reviews::require_under_review;
use super::standing::{self, Standing};
use super::tokens::TokenState;
use super::{Error, Result, Service, events, text};
use crate::event::Happening;
use crate::party::{Party, Role, Scope};
use crate::review::round::Hold;
use crate::review::{Settings, Status};
use crate::store::Conn;

/// How a person steers a review.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Intervention {
    /// Allows more rounds and lets agents revise. It also hands back a draft that was taken over,
    /// and reopens one that was dropped.
    Extend { rounds: u32 },
    /// From here on, only people revise.
    TakeOver,
    /// Abandons the revision under review. A revision in force stays so until it is revoked.
    Drop,
}

async fn candidates(conn: &mut Conn) -> Result<Vec<Party>> {
    let accounts = conn.list_accounts().await?;
    let people = accounts
        .iter()
        .filter(|account| account.role >= Role::Reviewer && !account.disabled);
    let mut agents: Vec<String> = (conn.list_tokens().await?.into_iter())
        .filter(|token| token.scopes.contains(&Scope::Review))
        .filter(|token| TokenState::of(token, &accounts) == TokenState::Working)
        .map(|token| token.name)
        .collect();
    agents.sort();
    agents.dedup();
    Ok(people
        .map(|account| Party::person(&account.name))
        .chain(agents.iter().map(|name| Party::agent(name)))
        .collect())
}

impl Service {
    /// Everyone who is able to review: people first, then agents.
    pub async fn panel_candidates(&self, person: &Person) -> Result<Vec<Party>> {
        person.require(Role::Reviewer)?;
        candidates(&mut self.store.read().await?).await
    }

    pub async fn set_panel(&self, person: &Person, name: &str, members: &[Party]) -> Result<()> {
        person.require(Role::Reviewer)?;
        let mut tx = self.store.write().await?;
        let Standing { draft, round, .. } = Standing::read(&mut tx, name).await?;
        let mut panel = candidates(&mut tx).await?;
        if let Some(unable) = members.iter().find(|member| !panel.contains(member)) {
            return Err(Error::in_field(
                "panel",
                format!("{} is not able to review.", unable.label()),
            ));
        }
        panel.retain(|candidate| members.contains(candidate));
        if panel == round.panel {
            return Ok(());
        }
        tx.set_panel(draft.id, &panel).await?;
        let labels: Vec<String> = panel.iter().map(Party::label).collect();
        tx.audit(
            &person.party(),
            "panel.set",
            &draft.subject(),
            json!({ "panel": labels }),
        )
        .await?;
        let is_open = !matches!(
            draft.status,
            Status::Signed | Status::Revoked | Status::Dropped
        );
        if is_open && panel.iter().any(|member| !round.panel.contains(member)) {
            let request = Happening::ReviewRequested {
                by: person.party(),
                panel,
            };
            events::emit(&mut tx, name, draft.latest, request).await?;
        }
        standing::settle(&mut tx, draft, &person.party()).await?;
        Ok(tx.commit().await?)
    }

    pub async fn intervene(
        &self,
        person: &Person,
        name: &str,
        intervention: Intervention,
        reason: Option<&str>,
    ) -> Result<()> {
        person.require(Role::Reviewer)?;
        let reason = text::optional_prose("reason", reason)?;
        let mut tx = self.store.write().await?;
        let standing = Standing::read(&mut tx, name).await?;
        if standing.draft.status != Status::Dropped || intervention == Intervention::Drop {
            require_under_review(&standing)?;
        }
        let mut draft = standing.draft;
        let progress = &mut draft.progress.0;
        let action = match intervention {
            Intervention::Extend { rounds } if !Settings::ROUND_CAPS.contains(&rounds) => {
                let (least, most) = Settings::ROUND_CAPS.into_inner();
                return Err(Error::in_field(
                    "rounds",
                    format!("Extend the review by {least} to {most} rounds."),
                ));
            }
            Intervention::Extend { rounds } => {
                progress.extend(rounds, standing.settings.round_cap);
                "review.extended"
            }
            Intervention::TakeOver => {
                progress.hold = Some(Hold::TakenOver(person.party()));
                "draft.taken_over"
            }
            Intervention::Drop => {
                progress.drop_by(&person.party());
                "draft.dropped"
            }
        };
        let detail = json!({ "revision": draft.latest, "last_round": draft.progress.extended_to, "reason": reason });
        tx.audit(&person.party(), action, &draft.subject(), detail)
            .await?;
        standing::settle(&mut tx, draft, &person.party()).await?;
        Ok(tx.commit().await?)
    }
}
