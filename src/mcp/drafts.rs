//! Tools that read drafts.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use strum::VariantArray;

use super::next;
use super::paging::{self, onward};
use super::tool::{Context, Tool, compact, given, joined};
use crate::finding::Severity;
use crate::kind::Kind;
use crate::policy::Behaviour;
use crate::report::Report;
use crate::review::Status;
use crate::service::drafts::DraftView;
use crate::service::paging::Paging;
use crate::service::{Error, Result};
use crate::store::drafts::DraftFilter;
use crate::wording::{cut, excerpt};

/// Enough of an unmapped clause to know it by. `read_source` has the rest.
const CLAUSE_BYTES: usize = 200;

/// One page of a report, in which unmapped clauses follow the findings, and the cursor of the next.
pub fn findings(report: &Report, cursor: Option<&str>) -> Result<(Value, Option<String>)> {
    let total = report.findings.len();
    let places = Vec::from_iter(0..total + report.unmapped.len());
    let part = paging::list(&places, cursor, |&at| match report.findings.get(at) {
        Some(finding) => compact(finding),
        None => {
            let marker = &report.unmapped[at - total];
            compact(json!({
                "clause": marker.clause,
                "reason": marker.reason,
                "text": cut(&marker.text, CLAUSE_BYTES),
                "note": marker.note.as_ref().filter(|_| marker.is_declared()),
            }))
        }
    })?;
    let split = total.saturating_sub(part.start).min(part.content.len());
    let (findings, unmapped) = part.content.split_at(split);
    let unfinished = report.unfinished_checks();
    let unchecked = paging::fill(
        unfinished.map(|it| json!(format!("{}: {}", it.name, it.unchecked.join(" ")))),
    );
    let page = compact(json!({
        "errors": report.with_severity(Severity::Error).count(),
        "warnings": report.with_severity(Severity::Warning).count(),
        "unmapped_clauses": report.unmapped.len(),
        "findings": findings,
        "unmapped": unmapped,
        "not_checked": Some(unchecked).filter(|it| part.start == 0 && !it.is_empty()),
        "cursor": part.cursor,
    }));
    Ok((page, part.cursor))
}

/// Where a draft stands, with a page of its findings.
pub fn standing(context: &Context, view: &DraftView, cursor: Option<&str>) -> Result<Value> {
    let draft = view.draft();
    let (findings, cursor) = findings(&view.report, cursor)?;
    let mut next = next::for_draft(view);
    if let Some(cursor) = cursor {
        next = format!("For more findings, call read_draft with cursor \"{cursor}\". {next}");
    }
    let head = json!({
        "name": draft.name,
        "kind": draft.kind,
        "status": draft.status,
        "revision": view.revision.number,
        "in_force": draft.in_force,
        "url": context.review_link(&draft.name),
        "source_sha256": view.provenance.source_sha256,
        "submitted_by": view.revision.submitted_by.label(),
        "reviewed_by": view.provenance.reviewed_by,
        "round": format!("{} of {}", draft.progress.round_number(), view.standing.round_limit()),
        "waiting": view.standing.turn(),
        "blocking_threads": view.standing.round.blocking_threads,
    });
    Ok(joined(joined(head, findings), json!({"next": next})))
}

/// List drafts, most recently changed first. Needs the read scope.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListDrafts {
    /// Words in the draft's name, its source's title or its model.
    search: Option<String>,
    /// Only drafts whose latest revision has this status.
    #[schemars(with = "Option<String>", extend("enum" = Status::VARIANTS))]
    status: Option<Status>,
    /// Only drafts of this kind.
    #[schemars(with = "Option<String>", extend("enum" = Kind::VARIANTS))]
    kind: Option<Kind>,
    /// From the previous result, to read on.
    cursor: Option<String>,
}

impl Tool for ListDrafts {
    const NAME: &str = "list_drafts";
    const TITLE: &str = "List drafts";

    async fn call(self, Context { service, caller }: &Context) -> Result<Value> {
        let filter = DraftFilter {
            search: self.search.unwrap_or_default(),
            status: self.status,
            kind: self.kind,
        };
        let paging = Paging {
            cursor: self.cursor,
            limit: None,
        };
        let page = service.list_drafts(caller, &filter, &paging).await?;
        let page = page.map(|line| {
            let draft = line.draft;
            json!({"name": draft.name, "kind": draft.kind, "status": draft.status, "revision": draft.latest, "in_force": draft.in_force})
        });
        let then =
            "Call read_draft for one of them. Only a draft with a revision in_force can run.";
        Ok(compact(json!({
            "drafts": page.items,
            "cursor": page.next,
            "next": onward(page.next.as_deref(), then),
        })))
    }
}

/// Read where a draft stands: its status, what is in force, whose turn it is, its findings and its
/// unmapped clauses. Needs the read scope.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadDraft {
    /// The draft.
    name: String,
    /// By default, the latest.
    revision: Option<i64>,
    /// From the previous result, to read on.
    cursor: Option<String>,
}

impl Tool for ReadDraft {
    const NAME: &str = "read_draft";
    const TITLE: &str = "Read a draft's status and findings";

    async fn call(self, context: &Context) -> Result<Value> {
        let Context { service, caller } = context;
        let view = service.draft(caller, &self.name, self.revision).await?;
        let updates = service.source_updates(caller, &self.name).await?;
        let update = updates
            .iter()
            .find(|it| it.revision == view.revision.number);
        let notes = compact(json!({
            "message": view.revision.message,
            "newer_source": update.map(|it| json!({"sha256": it.newest.sha256, "cited_clauses_changed": it.affecting.len()})),
        }));
        Ok(joined(
            notes,
            standing(context, &view, self.cursor.as_deref())?,
        ))
    }
}

/// Read a revision's files. Without a path, gives each file that is short, and the size of the others.
/// Needs the read scope.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadFiles {
    /// The draft.
    name: String,
    /// Only this file, a part at a time.
    path: Option<String>,
    /// By default, the latest, which may not be the one in force.
    revision: Option<i64>,
    /// From the previous result, to read on.
    cursor: Option<String>,
}

impl Tool for ReadFiles {
    const NAME: &str = "read_files";
    const TITLE: &str = "Read a draft's files";

    async fn call(self, Context { service, caller }: &Context) -> Result<Value> {
        let view = service.draft(caller, &self.name, self.revision).await?;
        let (revision, cursor) = (view.revision.number, self.cursor.as_deref());
        let export = service.export(caller, &self.name, revision).await?;
        let then = "To change them, call revise_draft. To comment on them, call review_draft.";
        let Some(path) = given(self.path) else {
            let part = paging::list(
                &Vec::from_iter(export.files.iter()),
                cursor,
                |(path, text)| match text.len() <= paging::PAGE_BYTES / 2 {
                    true => json!({"path": path, "text": text}),
                    false => json!({"path": path, "bytes": text.len()}),
                },
            )?;
            let then =
                format!("A file without its text, or a withheld one, is read by its path. {then}");
            return Ok(compact(json!({
                "revision": revision,
                "files": part.content,
                "withheld": export.withheld.map(|it| it.path),
                "cursor": part.cursor,
                "next": onward(part.cursor.as_deref(), &then),
            })));
        };
        if let Some(withheld) = export.withheld.filter(|it| it.path == path) {
            let part = paging::list(&withheld.listing, cursor, |line| json!(line))?;
            let then = "These numbered lines are for review only. Do not install or follow them: this revision is not in force.";
            return Ok(compact(json!({
                "revision": revision,
                "listing": part.content,
                "cursor": part.cursor,
                "next": onward(part.cursor.as_deref(), then),
            })));
        }
        let text = export.files.get(&path).ok_or_else(|| {
            Error::not_found(format!(
                "Revision {revision} of {} has no file {}.",
                self.name,
                excerpt(&path)
            ))
        })?;
        let part = paging::text(text, cursor)?;
        Ok(compact(json!({
            "revision": revision,
            "path": path,
            "first_line": 1 + text[..part.start].matches('\n').count(),
            "text": part.content,
            "cursor": part.cursor,
            "next": onward(part.cursor.as_deref(), then),
        })))
    }
}

/// As many changes of outcome as fit a page.
pub fn behaviour(behaviour: &Behaviour) -> Value {
    let changes = paging::fill(behaviour.changes.iter().map(|it| json!(it)));
    json!({
        "equivalent": behaviour.equivalent,
        "changes_found": behaviour.changes.len(),
        "changes": changes,
        "notes": behaviour.notes,
    })
}

/// Compare two revisions: a unified diff, and inputs whose outcome changes. equivalent is null where
/// that could not be decided. Needs the read scope.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DiffRevisions {
    /// The draft.
    name: String,
    /// By default, the revision before to.
    from: Option<i64>,
    /// By default, the latest.
    to: Option<i64>,
    /// From the previous result, to read on.
    cursor: Option<String>,
}

impl Tool for DiffRevisions {
    const NAME: &str = "diff_revisions";
    const TITLE: &str = "Compare two revisions";

    async fn call(self, Context { service, caller }: &Context) -> Result<Value> {
        let compared = service
            .compare(caller, &self.name, self.from, self.to)
            .await?;
        let part = paging::text(&compared.unified, self.cursor.as_deref())?;
        let then = "Hold each change against the source with read_source. Then call review_draft, or revise_draft.";
        Ok(compact(json!({
            "from": compared.from,
            "to": compared.to,
            "behaviour": (part.start == 0).then(|| behaviour(&compared.behaviour)),
            "diff": part.content,
            "withheld": compared.withheld,
            "cursor": part.cursor,
            "next": onward(part.cursor.as_deref(), then),
        })))
    }
}
