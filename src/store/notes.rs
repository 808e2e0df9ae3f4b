//! A reviewer's private notes on a draft: unsent comments, rows checked and revisions seen.

use sqlx::FromRow;

use super::drafts::DraftId;
use super::reviews::Opening;
use super::{Conn, Result, Tx, sql};

/// A comment that goes out with its author's next verdict.
#[derive(Debug, Clone, FromRow)]
pub struct UnsentComment {
    pub id: i64,
    #[sqlx(flatten)]
    pub opening: Opening,
}

impl Conn {
    pub async fn unsent_comments(
        &mut self,
        draft: DraftId,
        person: &str,
    ) -> Result<Vec<UnsentComment>> {
        sql("SELECT * FROM unsent_comments WHERE draft_id = $1 AND person = $2 ORDER BY id")
            .bind(draft)
            .bind(person)
            .all(self)
            .await
    }

    pub async fn checked_rows(&mut self, draft: DraftId, person: &str) -> Result<Vec<String>> {
        sql("SELECT fingerprint FROM checked_rows WHERE draft_id = $1 AND person = $2")
            .bind(draft)
            .bind(person)
            .column(self)
            .await
    }

    /// Lowest first.
    pub async fn visited_revisions(&mut self, draft: DraftId, person: &str) -> Result<Vec<i64>> {
        sql("SELECT revision FROM visits WHERE draft_id = $1 AND person = $2 ORDER BY revision")
            .bind(draft)
            .bind(person)
            .column(self)
            .await
    }
}

impl Tx {
    pub async fn insert_unsent_comment(
        &mut self,
        draft: DraftId,
        person: &str,
        opening: &Opening,
    ) -> Result<i64> {
        sql("INSERT INTO unsent_comments (id, draft_id, person, rank, place, quotation, body)
             VALUES ((SELECT COALESCE(MAX(id), 0) + 1 FROM unsent_comments), $1, $2, $3, $4, $5, $6) RETURNING id")
        .bind(draft)
        .bind(person)
        .bind(opening.rank)
        .bind_optional_json(opening.place.as_deref())
        .bind(&opening.quotation)
        .bind(&opening.body)
        .value(self)
        .await
    }

    pub async fn delete_unsent_comment(
        &mut self,
        draft: DraftId,
        person: &str,
        id: i64,
    ) -> Result<()> {
        sql("DELETE FROM unsent_comments WHERE draft_id = $1 AND person = $2 AND id = $3")
            .bind(draft)
            .bind(person)
            .bind(id)
            .apply(self)
            .await
    }

    pub async fn set_row_checked(
        &mut self,
        draft: DraftId,
        person: &str,
        fingerprint: &str,
        checked: bool,
    ) -> Result<()> {
        let statement = if checked {
            "INSERT INTO checked_rows (draft_id, person, fingerprint) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING"
        } else {
            "DELETE FROM checked_rows WHERE draft_id = $1 AND person = $2 AND fingerprint = $3"
        };
        sql(statement)
            .bind(draft)
            .bind(person)
            .bind(fingerprint)
            .apply(self)
            .await
    }

    pub async fn insert_visit(
        &mut self,
        draft: DraftId,
        person: &str,
        revision: i64,
    ) -> Result<()> {
        sql("INSERT INTO visits (draft_id, person, revision) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING")
            .bind(draft)
            .bind(person)
            .bind(revision)
            .apply(self)
            .await
    }
}
