//! Drafts and their revisions. No statement here changes a revision or its files.

use std::collections::HashSet;

use serde::Deserialize;
use sqlx::FromRow;

use super::{Conn, Json, Result, Tx, sql};
use crate::files::Files;
use crate::kind::Kind;
use crate::party::Party;
use crate::provenance::Origin;
use crate::report::Report;
use crate::review::Status;
use crate::review::round::Progress;
use crate::time::Time;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DraftId(pub(super) i64);

#[derive(Debug, Clone, FromRow)]
pub struct Draft {
    pub id: DraftId,
    pub name: String,
    pub kind: Kind,
    /// The number of the latest revision.
    pub latest: i64,
    pub in_force: Option<i64>,
    pub progress: Json<Progress>,
    pub status: Status,
    pub updated_at: Time,
}

impl Draft {
    /// What the audit log calls the draft of this name.
    pub fn subject_for(name: &str) -> String {
        format!("draft:{name}")
    }

    pub fn subject(&self) -> String {
        Self::subject_for(&self.name)
    }
}

/// A revision without its files and report, which can be large.
#[derive(Debug, Clone, FromRow)]
pub struct Revision {
    pub number: i64,
    pub digest: String,
    pub origin: Json<Origin>,
    pub submitted_by: Party,
    /// The submitter if a person, or else the token's owner at the time.
    pub answerable: Option<String>,
    pub message: Option<String>,
    pub submitted_at: Time,
}

/// A line in a list of drafts.
#[derive(Debug, Clone, FromRow)]
pub struct DraftSummary {
    #[sqlx(flatten)]
    pub draft: Draft,
    #[sqlx(flatten)]
    pub revision: Revision,
    /// Since when it has waited, in an inbox; elsewhere, when it last changed.
    pub since: Time,
}

/// Which drafts to list. Everything left unset matches.
#[derive(Debug, Clone, Default)]
pub struct DraftFilter {
    /// Looked for in the name, the source's title and the model, in any letter case.
    pub search: String,
    pub status: Option<Status>,
    pub kind: Option<Kind>,
}

/// A stored [`Report`], read for its alias alone.
#[derive(Deserialize)]
struct Aliased {
    alias: Option<String>,
}

/// A report can be large, so few are held at once.
const REPORTS_PER_READ: i64 = 50;

macro_rules! revision_columns {
    () => {
        "number, digest, origin, submitted_by, answerable, message, submitted_at"
    };
}

macro_rules! select_summaries {
    ($since:literal, $rest:literal) => {
        sql(concat!(
            "SELECT drafts.*, ",
            revision_columns!(),
            ", ",
            $since,
            " AS since FROM drafts JOIN revisions ON revisions.draft_id = drafts.id AND number = latest ",
            $rest
        ))
    };
}

fn like_pattern(search: &str) -> String {
    let escaped = search
        .trim()
        .to_lowercase()
        .replace('!', "!!")
        .replace('%', "!%")
        .replace('_', "!_");
    format!("%{escaped}%")
}

impl Conn {
    pub async fn find_draft(&mut self, name: &str) -> Result<Option<Draft>> {
        sql("SELECT * FROM drafts WHERE name = $1")
            .bind(name)
            .optional(self)
            .await
    }

    /// The name in use that differs from this one at most in letter case.
    pub async fn similar_draft_name(&mut self, name: &str) -> Result<Option<String>> {
        Ok(sql("SELECT name FROM drafts WHERE LOWER(name) = $1")
            .bind(name.to_lowercase())
            .column(self)
            .await?
            .pop())
    }

    /// Whether a draft of this kind has this name, or its latest revision has it as an alias.
    /// Kept for programs that call it.
    pub async fn has_draft_called(&mut self, kind: Kind, name: &str) -> Result<bool> {
        let absent = self.absent_drafts(kind, vec![name.to_owned()]).await?;
        Ok(absent.is_empty())
    }

    /// Those of the names that no draft of this kind has, as its name or as its latest revision's alias.
    pub async fn absent_drafts(
        &mut self,
        kind: Kind,
        names: Vec<String>,
    ) -> Result<HashSet<String>> {
        let mut absent = HashSet::new();
        for name in names {
            let named = self.find_draft(&name).await?;
            if named.is_none_or(|it| it.kind != kind) {
                absent.insert(name);
            }
        }
        // A revision's alias is only in its report, so one pass over those serves every name.
        let mut after = 0_i64;
        while !absent.is_empty() {
            let reports: Vec<(i64, Json<Aliased>)> = sql(
                "SELECT drafts.id, report FROM revisions JOIN drafts ON drafts.id = draft_id AND number = latest
                 WHERE kind = $1 AND drafts.id > $2 ORDER BY drafts.id LIMIT $3",
            )
            .bind(kind)
            .bind(after)
            .bind(REPORTS_PER_READ)
            .all(self)
            .await?;
            if reports.is_empty() {
                break;
            }
            for (id, Json(report)) in reports {
                after = id;
                if let Some(alias) = report.alias {
                    absent.remove(&alias);
                }
            }
        }
        Ok(absent)
    }

    /// Most recently changed first.
    pub async fn list_drafts(
        &mut self,
        filter: &DraftFilter,
        offset: i64,
        limit: i64,
    ) -> Result<Vec<DraftSummary>> {
        select_summaries!(
            "updated_at",
            "WHERE search_text LIKE $1 ESCAPE '!' AND $2 IN ('', status) AND $3 IN ('', kind)
             ORDER BY updated_at DESC LIMIT $4 OFFSET $5"
        )
        .bind(like_pattern(&filter.search))
        .bind(
            filter
                .status
                .map(|status| status.to_string())
                .unwrap_or_default(),
        )
        .bind(filter.kind.map(|kind| kind.to_string()).unwrap_or_default())
        .bind(limit)
        .bind(offset)
        .all(self)
        .await
    }

    /// The drafts that await a person, longest wait first, without those that they have signed.
    pub async fn inbox(
        &mut self,
        person: &str,
        offset: i64,
        limit: i64,
    ) -> Result<Vec<DraftSummary>> {
        select_summaries!(
            "turns.since",
            // Each half is read in the order of its index, and no further than the page needs.
            "JOIN (
                 SELECT * FROM (
                     SELECT draft_id, since FROM turns WHERE party = $1 ORDER BY since LIMIT $3 + $4) AS own
                 UNION ALL
                 SELECT * FROM (
                     SELECT draft_id, since FROM turns WHERE party = '*' AND NOT EXISTS (
                         SELECT 1 FROM sign_offs WHERE sign_offs.draft_id = turns.draft_id AND signer = $2
                         AND revision = (SELECT latest FROM drafts WHERE id = turns.draft_id))
                     ORDER BY since LIMIT $3 + $4) AS anyones
                 ORDER BY since LIMIT $3 OFFSET $4) AS turns ON turns.draft_id = drafts.id
             ORDER BY turns.since"
        )
        .bind(Party::person(person))
        .bind(person)
        .bind(limit)
        .bind(offset)
        .all(self)
        .await
    }

    /// Each draft, with its revision in force, whose source has had a later upload under its name.
    pub async fn in_force_on_older_sources(
        &mut self,
        source_name: Option<&str>,
    ) -> Result<Vec<DraftSummary>> {
        sql(concat!(
            "SELECT drafts.*, ",
            revision_columns!(),
            ", updated_at AS since FROM revisions JOIN drafts ON drafts.id = draft_id AND number = in_force
             WHERE source_sha256 IN (
                 SELECT older.sha256 FROM source_versions AS older
                 JOIN source_versions AS newer ON newer.name = older.name AND newer.version = older.version + 1
                 WHERE $1 IN ('', older.name))
             ORDER BY drafts.id"
        ))
        .bind(source_name.unwrap_or_default())
        .all(self)
        .await
    }

    pub async fn find_revision(&mut self, draft: DraftId, number: i64) -> Result<Option<Revision>> {
        sql(concat!(
            "SELECT ",
            revision_columns!(),
            " FROM revisions WHERE draft_id = $1 AND number = $2"
        ))
        .bind(draft)
        .bind(number)
        .optional(self)
        .await
    }

    /// Oldest first.
    pub async fn list_revisions(&mut self, draft: DraftId) -> Result<Vec<Revision>> {
        sql(concat!(
            "SELECT ",
            revision_columns!(),
            " FROM revisions WHERE draft_id = $1 ORDER BY number"
        ))
        .bind(draft)
        .all(self)
        .await
    }

    pub async fn report(&mut self, draft: DraftId, number: i64) -> Result<Report> {
        let query = sql("SELECT report FROM revisions WHERE draft_id = $1 AND number = $2")
            .bind(draft)
            .bind(number);
        Ok(query.value::<Json<Report>>(self).await?.0)
    }

    pub async fn files(&mut self, draft: DraftId, number: i64) -> Result<Files> {
        let query =
            sql("SELECT path, content FROM revision_files WHERE draft_id = $1 AND revision = $2");
        Ok(query
            .bind(draft)
            .bind(number)
            .all(self)
            .await?
            .into_iter()
            .collect())
    }
}

impl Tx {
    pub async fn insert_draft(&mut self, name: &str, kind: Kind, at: Time) -> Result<Draft> {
        sql("INSERT INTO drafts (id, name, kind, latest, progress, status, search_text, updated_at)
             VALUES ((SELECT COALESCE(MAX(id), 0) + 1 FROM drafts), $1, $2, 1, $3, $4, '', $5) RETURNING *")
        .bind(name)
        .bind(kind)
        .bind_json(&Progress::default())
        .bind(Status::InReview)
        .bind(at)
        .one(self)
        .await
    }

    /// Saves everything about a draft that can change.
    pub async fn update_draft(&mut self, draft: &Draft) -> Result<()> {
        sql("UPDATE drafts SET latest = $2, in_force = $3, progress = $4, status = $5, updated_at = $6 WHERE id = $1")
            .bind(draft.id)
            .bind(draft.latest)
            .bind(draft.in_force)
            .bind_json(&draft.progress.0)
            .bind(draft.status)
            .bind(draft.updated_at)
            .apply(self)
            .await
    }

    pub async fn insert_revision(
        &mut self,
        draft: &Draft,
        revision: &Revision,
        files: &Files,
        report: &Report,
    ) -> Result<()> {
        let origin = &revision.origin.0;
        sql("INSERT INTO revisions (draft_id, number, digest, source_sha256, origin, submitted_by, answerable,
                                    message, submitted_at, report)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)")
        .bind(draft.id)
        .bind(revision.number)
        .bind(&revision.digest)
        .bind(&origin.source_sha256)
        .bind_json(origin)
        .bind(&revision.submitted_by)
        .bind(&revision.answerable)
        .bind(&revision.message)
        .bind(revision.submitted_at)
        .bind_json(report)
        .apply(self)
        .await?;
        for (path, content) in files {
            sql("INSERT INTO revision_files (draft_id, revision, path, content) VALUES ($1, $2, $3, $4)")
                .bind(draft.id)
                .bind(revision.number)
                .bind(path)
                .bind(content)
                .apply(self)
                .await?;
        }
        let described = [&origin.source, &origin.source_doc, &origin.generated_by]
            .into_iter()
            .flatten();
        let words: Vec<&str> = [&draft.name, &revision.submitted_by.name]
            .into_iter()
            .chain(described)
            .map(String::as_str)
            .collect();
        sql("UPDATE drafts SET search_text = $2 WHERE id = $1")
            .bind(draft.id)
            .bind(words.join("\n").to_lowercase())
            .apply(self)
            .await
    }

    /// Puts a draft in these people's inboxes, or with `None` in every reviewer's. Whoever was
    /// already waited for keeps the time at which their wait began.
    pub async fn set_turn(
        &mut self,
        draft: DraftId,
        people: Option<&[Party]>,
        at: Time,
    ) -> Result<()> {
        let wanted: Vec<String> = people.map_or(vec!["*".to_owned()], |people| {
            people.iter().map(Party::to_string).collect()
        });
        let earlier: Vec<(String, Time)> =
            sql("DELETE FROM turns WHERE draft_id = $1 RETURNING party, since")
                .bind(draft)
                .all(self)
                .await?;
        for party in wanted {
            let since = earlier
                .iter()
                .find(|(waited_for, _)| *waited_for == party)
                .map_or(at, |(_, since)| *since);
            sql("INSERT INTO turns (draft_id, party, since) VALUES ($1, $2, $3)")
                .bind(draft)
                .bind(party)
                .bind(since)
                .apply(self)
                .await?;
        }
        Ok(())
    }
}
