//! Tools that take a draft's files.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use strum::VariantArray;

use super::drafts::{findings, standing};
use super::next;
use super::paging::onward;
use super::tool::{Context, Tool, given, joined};
use crate::files::Files;
use crate::http::body;
use crate::kind::Kind;
use crate::party::Scope;
use crate::provenance::{Declared, Pin};
use crate::service::Result;
use crate::service::submit::Submission;

fn submission(
    files: Files,
    source_sha256: Option<String>,
    generated_by: Option<String>,
    message: Option<String>,
) -> Submission {
    Submission {
        files,
        declared: Declared {
            generated_by,
            source: given(source_sha256).map_or(Pin::Unstated, Pin::Source),
        },
        document: None,
        message,
    }
}

/// Check a draft's files as a submission would, and store nothing. Gives findings and unmapped clauses.
/// Needs the read scope.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckDraft {
    /// Each file's text by its path, such as tables/fee.dmn.yaml.
    files: Files,
    /// The source that the files cite.
    source_sha256: Option<String>,
    /// By default, told from the files.
    #[schemars(with = "Option<String>", extend("enum" = Kind::VARIANTS))]
    kind: Option<Kind>,
    /// From the previous result, to read on.
    cursor: Option<String>,
}

impl Tool for CheckDraft {
    const NAME: &str = "check_draft";
    const TITLE: &str = "Check files without submitting";
    const LIMIT: usize = body::LARGE;

    async fn call(self, Context { service, caller }: &Context) -> Result<Value> {
        let submission = submission(self.files, self.source_sha256, None, None);
        let (kind, report) = service.check(caller, self.kind, submission).await?;
        let (findings, cursor) = findings(&report, self.cursor.as_deref())?;
        let next = onward(cursor.as_deref(), &next::after_check(&report));
        Ok(joined(
            joined(json!({"kind": kind}), findings),
            json!({"next": next}),
        ))
    }
}

/// Submit a new draft for review. It cannot run until a person signs it. Call check_draft first, since
/// each revision may use up one of a few rounds of review. Needs the draft scope.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SubmitDraft {
    /// Letters, digits and hyphens, such as late-fees.
    name: String,
    /// Each file's text by its path, such as tables/fee.dmn.yaml.
    files: Files,
    /// The source that the files cite.
    source_sha256: Option<String>,
    /// The name of the model that wrote the files: yours, if you did.
    generated_by: Option<String>,
    /// A note to the reviewers.
    message: Option<String>,
    /// By default, told from the files.
    #[schemars(with = "Option<String>", extend("enum" = Kind::VARIANTS))]
    kind: Option<Kind>,
}

impl Tool for SubmitDraft {
    const NAME: &str = "submit_draft";
    const TITLE: &str = "Submit a draft for review";
    const WRITES: bool = true;
    const LIMIT: usize = body::LARGE;

    async fn call(self, context: &Context) -> Result<Value> {
        let Context { service, caller } = context;
        caller.require(Scope::Draft)?;
        let (kind, files) = service.kind_of(self.kind, self.files).await?;
        let submission = submission(files, self.source_sha256, self.generated_by, self.message);
        let view = service
            .create_draft(caller, &self.name, kind, submission)
            .await?;
        standing(context, &view, None)
    }
}

/// Submit the next revision of a draft. Whatever is in force stays so until a person signs this one.
/// Needs the draft scope, and read for keep_other_files.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReviseDraft {
    /// The draft.
    name: String,
    /// The revision that you started from, which must still be the latest.
    base: i64,
    /// Each file's whole text by its path. A file that is left out is removed, unless keep_other_files is true.
    files: Files,
    /// Keep the base revision's files that are not in files.
    keep_other_files: Option<bool>,
    /// What changed and why, for the reviewers.
    message: Option<String>,
    /// Only to move to another source. By default the source carries over.
    source_sha256: Option<String>,
    /// The name of the model that wrote the files: yours, if you did.
    generated_by: Option<String>,
}

impl Tool for ReviseDraft {
    const NAME: &str = "revise_draft";
    const TITLE: &str = "Revise a draft";
    const WRITES: bool = true;
    const LIMIT: usize = body::LARGE;

    async fn call(self, context: &Context) -> Result<Value> {
        let Context { service, caller } = context;
        caller.require(Scope::Draft)?;
        let keeps = self.keep_other_files == Some(true);
        // A token that cannot read, or a base that cannot be read, can still be revised whole.
        let mut others = match service.content(caller, &self.name, self.base).await {
            Ok(base) => Files::clone(&base.written_files()),
            Err(error) if keeps => return Err(error),
            Err(_) => Files::new(),
        };
        others.retain(|path, _| !self.files.contains_key(path));
        let mut files = self.files;
        if keeps {
            files.append(&mut others);
        }
        let submission = submission(files, self.source_sha256, self.generated_by, self.message);
        let view = service
            .revise(caller, &self.name, self.base, submission)
            .await?;
        let removed = match others.is_empty() {
            true => json!({}),
            false => json!({"removed_files": Vec::from_iter(others.keys())}),
        };
        Ok(joined(removed, standing(context, &view, None)?))
    }
}
