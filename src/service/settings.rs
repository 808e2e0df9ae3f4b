//! What admins require of every review.

use serde_json::json;

use super::caller::Caller;
use super::{Error, Result, Service};
use crate::party::Scope;
use crate::review::Settings;

impl Service {
    pub async fn review_settings(&self, caller: &Caller) -> Result<Settings> {
        caller.require(Scope::Read)?;
        Ok(self.store.read().await?.review_settings().await?)
    }

    /// Applies from now on. It puts no revision in force, and takes none out.
    pub async fn set_review_settings(&self, caller: &Caller, settings: Settings) -> Result<()> {
        caller.require_admin()?;
        let numbers = [
            (
                "round_cap",
                "rounds",
                settings.round_cap,
                Settings::ROUND_CAPS,
            ),
            (
                "signers_required",
                "signers",
                settings.signers_required,
                Settings::SIGNERS,
            ),
        ];
        for (field, noun, value, range) in numbers {
            if !range.contains(&value) {
                return Err(Error::in_field(
                    field,
                    format!("Choose from {} to {} {noun}.", range.start(), range.end()),
                ));
            }
        }
        let mut tx = self.store.write().await?;
        let before = tx.review_settings().await?;
        if before != settings {
            tx.save_review_settings(&settings).await?;
            tx.audit(
                &caller.party(),
                "settings.changed",
                "settings",
                json!({ "before": before, "after": settings }),
            )
            .await?;
        }
        Ok(tx.commit().await?)
    }
}
