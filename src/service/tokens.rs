//! Agents' bearer tokens.

use std::collections::BTreeSet;

use serde_json::json;

use super::caller::Caller;
use super::{Error, Refusal, Result, Service, people, secret, text};
use crate::party::{Party, Scope};
use crate::store::access::{Account, Token};
use crate::time::Time;

/// Lets people and secret scanners recognise a leaked token.
const PREFIX: &str = "cs_";

/// Whether a token works, or why it does not.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TokenState {
    Working,
    Revoked,
    Expired,
    OwnerDisabled,
}

impl TokenState {
    pub fn of(token: &Token, accounts: &[Account]) -> Self {
        let owner = accounts
            .iter()
            .find(|it| Some(&it.name) == token.owner.as_ref());
        if token.revoked_at.is_some() {
            Self::Revoked
        } else if token.expires_at.is_some_and(|at| at <= Time::now()) {
            Self::Expired
        } else if owner.is_some_and(|owner| owner.disabled) {
            Self::OwnerDisabled
        } else {
            Self::Working
        }
    }
}

/// Reads when a token is to expire, as a person types it. `None` is never.
pub fn expiry(text: &str) -> Result<Option<Time>> {
    if text.trim().eq_ignore_ascii_case("never") {
        return Ok(None);
    }
    let message = "Give the expiry as a span such as 90d or 12h, a date such as 2030-04-01, \
                   a moment such as 2030-04-01T09:00Z, or never.";
    let at = Time::now().read_later(text);
    at.map(Some)
        .ok_or_else(|| Error::in_field("expires", message))
}

impl Service {
    /// Adds a token that works until it is revoked.
    pub async fn add_token(
        &self,
        caller: &Caller,
        name: &str,
        scopes: &BTreeSet<Scope>,
        owner: Option<&str>,
    ) -> Result<String> {
        self.add_token_until(caller, name, scopes, owner, None)
            .await
    }

    /// Gives the token itself. Only its hash is kept, so it cannot be shown again.
    pub async fn add_token_until(
        &self,
        caller: &Caller,
        name: &str,
        scopes: &BTreeSet<Scope>,
        owner: Option<&str>,
        expires_at: Option<Time>,
    ) -> Result<String> {
        caller.require_admin()?;
        if let Some(past) = expires_at.filter(|at| *at <= Time::now()) {
            let message = format!(
                "The token would have expired already, on {}.",
                past.in_words()
            );
            return Err(Error::in_field("expires", message));
        }
        let name = text::party_name(name)?;
        if scopes.is_empty() {
            return Err(Error::in_field("scopes", "Choose at least one scope."));
        }
        let token = format!("{PREFIX}{}", secret::generate()?);
        let mut tx = self.store.write().await?;
        let owner = match owner {
            Some(owner) => Some(
                people::account(&mut tx, owner)
                    .await
                    .map_err(|error| error.about("owner"))?
                    .name,
            ),
            None => None,
        };
        let id = tx
            .insert_token(
                &name,
                &secret::hash(&token),
                scopes,
                owner.as_deref(),
                Time::now(),
            )
            .await?;
        let mut detail = json!({ "token": id, "scopes": scopes, "owner": owner });
        if let Some(at) = expires_at {
            tx.set_token_expiry(id, at).await?;
            detail["expires_at"] = json!(at);
        }
        tx.audit(
            &caller.party(),
            "token.added",
            &Party::agent(&name).to_string(),
            detail,
        )
        .await?;
        tx.commit().await?;
        Ok(token)
    }

    pub async fn list_tokens(&self, caller: &Caller) -> Result<Vec<Token>> {
        caller.require_admin()?;
        Ok(self.store.read().await?.list_tokens().await?)
    }

    pub async fn revoke_token(&self, caller: &Caller, id: i64) -> Result<()> {
        caller.require_admin()?;
        let mut tx = self.store.write().await?;
        let token = tx.revoke_token(id, Time::now()).await?;
        let token = token
            .ok_or_else(|| Error::not_found("There is no such token, or it is already revoked."))?;
        tx.audit(
            &caller.party(),
            "token.revoked",
            &Party::agent(&token.name).to_string(),
            json!({ "token": id }),
        )
        .await?;
        Ok(tx.commit().await?)
    }

    pub async fn authenticate_token(&self, token: &str) -> Result<Caller> {
        let hash = secret::hash(token);
        let find = async { Ok(self.store.read().await?.find_working_token(&hash).await?) };
        let found = self.caches.tokens.read(&hash, find).await?;
        let token = found.ok_or_else(|| {
            Error::new(
                Refusal::Unauthenticated,
                "unauthenticated",
                "The token is unknown or revoked, or has expired.",
            )
        })?;
        let caller = Caller::agent(token);
        caller.name_in_log();
        Ok(caller)
    }
}
