//! What each `Idempotency-Key` came to.

use serde::Serialize;
use sqlx::FromRow;

use super::{Conn, Result, Tx, sql};
use crate::party::Party;
use crate::time::Time;

#[derive(Debug, FromRow)]
pub struct Remembered {
    pub request_hash: String,
    /// JSON.
    pub result: String,
}

impl Conn {
    pub async fn recall(&mut self, caller: &Party, key: &str) -> Result<Option<Remembered>> {
        sql("SELECT * FROM idempotency_keys WHERE caller = $1 AND key = $2")
            .bind(caller)
            .bind(key)
            .optional(self)
            .await
    }
}

impl Tx {
    /// Gives `false` if the key is taken.
    pub async fn remember(
        &mut self,
        caller: &Party,
        key: &str,
        request_hash: &str,
        result: &impl Serialize,
    ) -> Result<bool> {
        let inserted = sql("INSERT INTO idempotency_keys (caller, key, request_hash, result, at) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING")
            .bind(caller)
            .bind(key)
            .bind(request_hash)
            .bind_json(result)
            .bind(Time::now())
            .execute(self)
            .await?;
        Ok(inserted == 1)
    }
}
