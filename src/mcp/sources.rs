//! Tools for policy documents.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::paging::{self, onward};
use super::tool::{Context, Tool, compact, given};
use crate::http::body;
use crate::service::paging::Paging;
use crate::service::sources::Document;
use crate::service::{Error, Result};
use crate::source::{Clause, Source};

/// List the policy documents that have been uploaded, newest first. Needs the read scope.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListSources {
    /// From the previous result, to read on.
    cursor: Option<String>,
}

impl Tool for ListSources {
    const NAME: &str = "list_sources";
    const TITLE: &str = "List sources";

    async fn call(self, Context { service, caller }: &Context) -> Result<Value> {
        let paging = Paging {
            cursor: self.cursor,
            limit: None,
        };
        let page = (service.list_sources(caller, &paging).await?)
            .map(|it| json!({"name": it.name, "version": it.version, "sha256": it.sha256}));
        let then = "Call read_source with a sha256, or add_source if the document is not here.";
        Ok(compact(json!({
            "sources": page.items,
            "cursor": page.next,
            "next": onward(page.next.as_deref(), then),
        })))
    }
}

/// Upload a policy document, which is split into clauses for drafts to cite. Send it whole and word
/// for word, as text or as base64. Needs the draft scope.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AddSource {
    /// Its file name, such as terms.md. New content under a known name is that document's next version.
    name: String,
    /// For plain text, Markdown or HTML.
    text: Option<String>,
    /// The bytes of a PDF or DOCX file.
    base64: Option<String>,
}

impl Tool for AddSource {
    const NAME: &str = "add_source";
    const TITLE: &str = "Upload a source";
    const WRITES: bool = true;
    const LIMIT: usize = body::LARGE;

    async fn call(self, Context { service, caller }: &Context) -> Result<Value> {
        let bytes = match (given(self.text), given(self.base64)) {
            (Some(text), None) => text.into_bytes(),
            (None, Some(mut encoded)) => {
                encoded.retain(|c| !c.is_ascii_whitespace());
                let decoded = STANDARD.decode(encoded);
                decoded.map_err(|cause| {
                    Error::in_field("base64", format!("That is not base64: {cause}"))
                })?
            }
            _ => return Err(Error::in_field("text", "Give either text or base64.")),
        };
        let document = Document {
            name: self.name,
            bytes,
        };
        let added = service.add_source(caller, document).await?;
        Ok(json!({
            "name": added.upload.name,
            "version": added.upload.version,
            "sha256": added.upload.sha256,
            "clauses": added.source.clauses().len(),
            "next": "Call read_source with this sha256, for the clause ids to cite.",
        }))
    }
}

/// Read a source's clauses in order, with the ids to cite them by. A draft must cite, or mark as
/// unmapped, each clause that does not say operative: false. One marked discretion seems to turn on a
/// person's judgement. Needs the read scope.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadSource {
    /// From list_sources, add_source or read_draft.
    sha256: String,
    /// Only this clause and those under it, such as 4(2).
    clause: Option<String>,
    /// From the previous result, to read on.
    cursor: Option<String>,
}

impl Tool for ReadSource {
    const NAME: &str = "read_source";
    const TITLE: &str = "Read a source's clauses";

    async fn call(self, Context { service, caller }: &Context) -> Result<Value> {
        let pinned = service.source(caller, &self.sha256).await?;
        // Finding the discretionary clauses of a long document takes a while, the first time.
        service.compute(move || {
            let source = &pinned.source;
            let clauses = match self.clause.as_deref().filter(|it| !it.is_empty()) {
                Some(id) => branch(source, id)?,
                None => source.clauses(),
            };
            let part = paging::list(clauses, self.cursor.as_deref(), |clause| {
                compact(json!({
                    "id": clause.id,
                    "text": clause.words,
                    "operative": (!clause.is_operative()).then_some(false),
                    "discretion": (!source.cues(clause).is_empty()).then_some(true),
                }))
            })?;
            let then = "Write the files as format_guide shows, and call check_draft with this source's sha256.";
            Ok(compact(json!({
                "name": pinned.upload.name,
                "total": clauses.len(),
                "clauses": part.content,
                "cursor": part.cursor,
                "next": onward(part.cursor.as_deref(), then),
            })))
        }).await?
    }
}

/// A clause and all that stands under it.
fn branch<'a>(source: &'a Source, id: &str) -> Result<&'a [Clause]> {
    let found = source.resolve(Some(id), None).map_err(|fault| {
        let remedy = fault.remedy.unwrap_or_default();
        Error::in_field("clause", format!("{} {remedy}", fault.message).trim_end())
    })?;
    let at = found.first().and_then(|it| source.position(&it.id));
    let named = at.ok_or_else(|| Error::internal("a clause is not in its source"))?;
    let clauses = source.clauses();
    // Words that follow a numbered heading take its number, and the section is still the heading's.
    let heading = source.position(&format!("{}-heading", clauses[named].id));
    let top = heading.map_or(named, |heading| heading.min(named));
    let is_under = |it: &&Clause| it.depth > clauses[top].depth;
    let end = named + clauses[named + 1..].iter().take_while(is_under).count();
    Ok(&clauses[top..=end])
}
