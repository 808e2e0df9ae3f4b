//! `countersign draft --kind rules`: from a file or a sentence to a block.

use std::path::Path;

use serde_json::json;

use super::{Options, checked, interview};
use crate::cli::terminal::{say_json, say_json_text};
use crate::cli::{Failure, Outcome, folder, model, progress, report, say};
use crate::drafter;
use crate::drafter::guard::{Drafted, Origin};
use crate::drafter::rules::interview::{ASKED_FOR, Interview, cause};
use crate::drafter::rules::{self, BLOCK_FILE, TARGET_REQUIRED, guard};
use crate::files;
use crate::kind::Kind;
use crate::remote::model::Client;
use crate::source::Source;
use crate::wording::count;

/// Hidden, so that it is no part of the draft.
const TRANSCRIPT: &str = ".interview/interview.md";

/// What is drafted from.
struct Document {
    name: String,
    sha256: String,
    source: Source,
    is_transcript: bool,
}

pub fn run(options: &Options) -> Outcome {
    let target = options
        .source
        .as_deref()
        .filter(|it| !it.to_string_lossy().trim().is_empty());
    let target = target.ok_or_else(|| Failure::BadInput(TARGET_REQUIRED.to_owned()))?;
    let client = options.drafter.client()?;
    if let (Some(out), Some(_)) = (&options.out, &client) {
        folder::require_no_draft(out)?;
    }
    let document = document(target, options)?;
    let (drafted, functions) = draft(&document, client.as_ref(), options)?;
    let report = checked(Kind::Rules, &drafted.files, &document.source)?;
    let transcript = document.is_transcript.then(|| document.source.text());
    if let Some(out) = &options.out {
        folder::write_draft(out, &drafted.files)?;
        let kept = transcript.map(|text| (TRANSCRIPT.to_owned(), text.to_owned()));
        folder::write_files(out, &kept.into_iter().collect())?;
    }
    if options.json {
        say_json(&json!({
            "files": drafted.files,
            "findings": report.findings,
            "unmapped": report.unmapped,
            "withheld": drafted.withheld,
            "transcript": transcript,
        }));
        return Ok(());
    }
    let Some(out) = &options.out else {
        say(drafted.files[BLOCK_FILE].trim_end());
        eprintln!(
            "{} unmapped. Use --out or --json to see why.",
            count(report.unmapped.len(), "clause")
        );
        return Ok(());
    };
    for withheld in &drafted.withheld {
        say(format_args!(
            "withheld: {} {}",
            withheld.table, withheld.reason
        ));
    }
    report::print(&report);
    say(format_args!(
        "Wrote {} to {}.",
        count(functions, "function"),
        out.join(BLOCK_FILE).display()
    ));
    if document.is_transcript {
        say(format_args!(
            "Its source is {}.",
            out.join(TRANSCRIPT).display()
        ));
    }
    Ok(())
}

/// The target itself if it is enough, and otherwise the transcript of an interview.
fn document(target: &Path, options: &Options) -> Outcome<Document> {
    let words = target.to_string_lossy();
    let is_shallow = options.shallow || !options.sections.is_empty();
    let (begun, document) = match folder::read_source(target) {
        Ok((source, sha256)) => {
            let is_asked_for = options.interview || options.answers.is_some();
            let cause = cause(&source).or(is_asked_for.then(|| ASKED_FOR.to_owned()));
            let Some(cause) = cause.filter(|_| !is_shallow) else {
                return Ok(Document {
                    name: folder::file_name(target),
                    sha256,
                    source,
                    is_transcript: false,
                });
            };
            (Interview::new(None, cause), Some(source))
        }
        Err(Failure::BadInput(cause)) if !is_shallow => {
            let is_sentence =
                words.trim().contains(' ') && !target.exists() && !words.starts_with(['/', '.']);
            match is_sentence {
                true => (Interview::of_intent(&words), None),
                false => (
                    Interview::new(None, format!("The target cannot be read. {cause}.")),
                    None,
                ),
            }
        }
        Err(failure) => return Err(failure),
    };
    let text = interview::conduct(&words, begun, options)?.transcript(document.as_ref());
    Ok(Document {
        name: "interview.md".to_owned(),
        sha256: files::sha256(&text),
        source: Source::split(text).map_err(|cause| Failure::BadInput(cause.to_string()))?,
        is_transcript: true,
    })
}

fn draft(
    document: &Document,
    client: Option<&Client>,
    options: &Options,
) -> Outcome<(Drafted, usize)> {
    let source = &document.source;
    let selection = options.selection(source)?;
    let origin = Origin {
        generated_by: client.map_or(drafter::BUILT_IN.to_owned(), |it| {
            it.generated_by(Kind::Rules)
        }),
        source_doc: document.name.clone(),
        source_sha256: document.sha256.clone(),
    };
    progress::shown(|progress| {
        let proposal = match client {
            Some(client) => model::propose_rules(client, source, &selection, progress)?,
            None => rules::propose(source, &selection, progress),
        };
        guard::admit(source, &selection, proposal, &origin, progress).map_err(|nothing| {
            if options.json {
                say_json_text(json!({"code": "no_invariants", "detail": nothing.to_string(), "invariants": nothing.invariants}));
            }
            Failure::BadInput(nothing.to_string())
        })
    })
}
