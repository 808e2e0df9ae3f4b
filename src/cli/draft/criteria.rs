//! `countersign draft --kind criteria`: from a document to a PRD.

use std::path::Path;

use serde_json::{Value, json};

use super::{Options, checked};
use crate::cli::terminal::say_json;
use crate::cli::{Failure, Outcome, folder, report, say};
use crate::drafter::guard::Origin;
use crate::drafter::{self, criteria};
use crate::kind::Kind;
use crate::time::Time;
use crate::wording::count;

/// The criteria are candidates for their author to work on, so findings do not make it fail.
pub fn run(path: &Path, out: &Path, options: &Options) -> Outcome {
    if options.drafter.client()?.is_some() {
        let message =
            "criteria are taken word for word from the source, so use the built-in drafter";
        return Err(Failure::BadInput(message.to_owned()));
    }
    let (source, source_sha256) = folder::read_source(path)?;
    let selection = options.selection(&source)?;
    let origin = Origin {
        generated_by: drafter::BUILT_IN.to_owned(),
        source_doc: folder::file_name(path),
        source_sha256,
    };
    let (drafted, total) = criteria::draft(&source, &selection, &origin, Time::now())
        .map_err(|cause| Failure::BadInput(cause.to_string()))?;
    let report = checked(Kind::Criteria, &drafted.files, &source)?;
    folder::write_draft(out, &drafted.files)?;
    if options.json {
        let mut all = report.details;
        all.insert("files".to_owned(), json!(drafted.files));
        all.insert("findings".to_owned(), json!(report.findings));
        all.insert("unmapped".to_owned(), json!(report.unmapped));
        say_json(&Value::Object(all));
    } else {
        report::print(&report);
        say(format_args!(
            "Wrote {} to {}.",
            count(total, "criterion"),
            out.join(criteria::FILE).display()
        ));
    }
    Ok(())
}
