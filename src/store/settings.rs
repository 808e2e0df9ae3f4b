//! What admins have set.

use super::{Conn, Json, Result, Tx, sql};
use crate::review::Settings;

impl Conn {
    pub async fn review_settings(&mut self) -> Result<Settings> {
        let stored: Vec<Json<Settings>> = sql("SELECT value FROM settings WHERE name = 'review'")
            .column(self)
            .await?;
        Ok(stored
            .first()
            .map(|settings| settings.0)
            .unwrap_or_default())
    }
}

impl Tx {
    pub async fn save_review_settings(&mut self, settings: &Settings) -> Result<()> {
        sql("INSERT INTO settings (name, value) VALUES ('review', $1) ON CONFLICT (name) DO UPDATE SET value = $1")
            .bind_json(settings)
            .apply(self)
            .await
    }
}
