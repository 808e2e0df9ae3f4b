//! `countersign draft`: from a policy document to a draft's files, without a server.

mod criteria;
mod interview;
mod rules;

use std::path::{Path, PathBuf};

use clap::builder::{OsStringValueParser, TypedValueParser};
use serde::Serialize;

use super::terminal::say_json_text;
use super::{Failure, Outcome, folder, model, progress, report, say};
use crate::drafter::guard::{self, Drafted, Origin, Withheld};
use crate::drafter::{self, Progress, Selection, Stage};
use crate::files::Files;
use crate::finding::{Finding, Marker};
use crate::kind::Kind;
use crate::remote::model::Client;
use crate::report::{Background, Report};
use crate::source::Source;
use crate::wording::count;

#[derive(clap::Args)]
pub struct Options {
    /// The policy document: text, Markdown, HTML, DOCX or PDF. For rules, it may be a sentence
    #[arg(value_name = "TARGET", value_parser = OsStringValueParser::new().map(PathBuf::from))]
    source: Option<PathBuf>,
    /// decision, rules or criteria
    #[arg(long, default_value = "decision")]
    kind: Kind,
    /// The folder to write the draft in. It must not hold a different draft. Without one, rules are printed
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Rules: interview the author even if the document is enough
    #[arg(long, conflicts_with = "sections")]
    interview: bool,
    /// Rules: draft from the document as it is, and never interview
    #[arg(long, conflicts_with_all = ["interview", "answers"])]
    shallow: bool,
    /// Rules: answers to the interview, as JSON by question id; - is standard input
    #[arg(long, value_name = "FILE", conflicts_with = "sections")]
    answers: Option<PathBuf>,
    /// Draft only this section, such as 6 or "6(4)". Repeat it for more
    #[arg(long = "section", value_name = "CLAUSE")]
    sections: Vec<String>,
    /// Print the files and the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    drafter: model::Choice,
}

impl Options {
    fn selection(&self, source: &Source) -> Outcome<Selection> {
        let selection = Selection::of(source, &self.sections);
        selection.map_err(|unknown| Failure::BadInput(unknown.to_string()))
    }
}

#[derive(Serialize)]
struct JsonReport<'a> {
    files: &'a Files,
    findings: &'a [Finding],
    unmapped: &'a [Marker],
    withheld: &'a [Withheld],
}

/// A document that has been read.
pub(super) struct Document<'a> {
    pub name: &'a str,
    pub sha256: &'a str,
    pub source: &'a Source,
}

pub fn run(options: &Options) -> Outcome {
    let refuse = |message: &str| Err(Failure::BadInput(message.to_owned()));
    match (options.kind, &options.source, &options.out) {
        (_, Some(target), _) if target.as_os_str().is_empty() => {
            refuse(drafter::rules::TARGET_REQUIRED)
        }
        (Kind::Rules, ..) => rules::run(options),
        _ if options.interview || options.shallow || options.answers.is_some() => {
            refuse("--interview, --shallow and --answers need --kind rules")
        }
        (_, None, _) => refuse(drafter::rules::TARGET_REQUIRED),
        (_, _, None) => refuse("name the folder to write the draft in, with --out"),
        (Kind::Criteria, Some(path), Some(out)) => criteria::run(path, out, options),
        (Kind::Composition, ..) => {
            refuse("a composition is not drafted from a document; use compose")
        }
        (Kind::Decision, Some(path), Some(out)) => decision(path, out, options),
    }
}

/// Open TODOs are part of a good draft, so findings do not make it fail.
fn decision(path: &Path, out: &Path, options: &Options) -> Outcome {
    let model = options.drafter.client()?;
    if model.is_some() {
        // A model never drafts the same twice, and its work is paid for.
        folder::require_no_draft(out)?;
    }
    let (drafted, report) = progress::shown(|progress| {
        progress.begin(Stage::Reading, 1);
        let (source, sha256) = folder::read_source(path)?;
        let selection = options.selection(&source)?;
        let document = Document {
            name: &folder::file_name(path),
            sha256: &sha256,
            source: &source,
        };
        let drafted = draft(&document, &selection, model.as_ref(), progress)?;
        let report = checked(Kind::Decision, &drafted.files, &source)?;
        Outcome::Ok((drafted, report))
    })?;
    folder::write_draft(out, &drafted.files)?;
    if !options.json {
        print(&drafted, report, out);
        return Ok(());
    }
    let report = JsonReport {
        files: &drafted.files,
        findings: &report.findings,
        unmapped: &report.unmapped,
        withheld: &drafted.withheld,
    };
    say_json_text(serde_json::to_string_pretty(&report).map_err(Failure::internal)?);
    Ok(())
}

pub(super) fn draft(
    document: &Document<'_>,
    selection: &Selection,
    model: Option<&Client>,
    progress: &Progress,
) -> Outcome<Drafted> {
    let source = document.source;
    let origin = Origin {
        generated_by: model.map_or(drafter::BUILT_IN.to_owned(), |it| {
            it.generated_by(Kind::Decision)
        }),
        source_doc: document.name.to_owned(),
        source_sha256: document.sha256.to_owned(),
    };
    let Some(client) = model else {
        return Ok(drafter::draft_builtin(source, selection, &origin, progress));
    };
    let proposal = model::propose(client, source, selection, progress)?;
    Ok(guard::admit(source, selection, proposal, &origin, progress))
}

fn checked(kind: Kind, files: &Files, source: &Source) -> Outcome<Report> {
    let policy = kind.compile(files).map_err(|malformed| {
        let cause = malformed.findings.first().map(|it| it.message.as_str());
        Failure::internal(format_args!(
            "the draft is malformed: {}",
            cause.unwrap_or_default()
        ))
    })?;
    Ok(Report::new(
        kind,
        &*policy,
        Some(source),
        Background::default(),
    ))
}

/// Every fact starts as a TODO, so those are counted and not listed.
fn print(drafted: &Drafted, mut report: Report, out: &Path) {
    let todos = report
        .findings
        .extract_if(.., |it| it.code == "todo_open")
        .count();
    for Withheld { table, reason, .. } in &drafted.withheld {
        say(format_args!("withheld: {table}. {reason}"));
    }
    report::print(&report);
    say(format_args!(
        "Wrote {} to {}, with {} for a person to settle in review.",
        count(drafted.files.len() - 1, "table"),
        out.display(),
        count(todos, "fact")
    ));
}
