//! `countersign check`: the checks of a submission, without a server.

use std::path::{Path, PathBuf};

use serde::Serialize;
use walkdir::WalkDir;

use super::terminal::say_json;
use super::{Failure, Outcome, diagnostics, folder, progress, report, sarif};
use crate::drift::is_note;
use crate::files::{Files, MAX_FILES};
use crate::finding::{CheckRun, Finding, Marker, Severity};
use crate::kind::Kind;
use crate::party::Party;
use crate::policy::Policy;
use crate::provenance::{self, Declared, Origin, Pin};
use crate::report::{Background, Report};
use crate::source::Source;

#[derive(clap::Args)]
pub struct Options {
    /// A draft's folder, or its only file
    path: PathBuf,
    /// The policy document that the draft cites
    #[arg(long, value_name = "FILE")]
    source: Option<PathBuf>,
    /// Print the report as JSON
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// How to print the report
    #[arg(long, value_enum, default_value_t = Format::Full)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Each finding with its line of the file
    Full,
    /// Each finding after its file and line number
    Short,
    Json,
    /// SARIF 2.1.0, for a code host
    Sarif,
}

#[derive(Serialize)]
struct JsonReport<'a> {
    kind: Kind,
    findings: &'a [Finding],
    unmapped: &'a [Marker],
    checks: &'a [CheckRun],
    #[serde(flatten)]
    details: &'a serde_json::Map<String, serde_json::Value>,
}

/// Exits with 2 where a server would refuse the files, and with 1 where nobody could sign them.
pub fn run(options: &Options) -> Outcome {
    let files = folder::read_draft(&options.path, options.source.as_deref())
        .map_err(|failure| or_import(&options.path, failure))?;
    let source = progress::spinning("Reading the source", || {
        options
            .source
            .as_deref()
            .map(folder::read_source)
            .transpose()
    })?;
    let path = options.path.display();
    let kind = kind_of(&files, &options.path)?;
    let checked = progress::spinning("Checking", || {
        let policy = kind
            .compile(&files)
            .map_err(|malformed| malformed.findings)?;
        let mut report = check(kind, &*policy, source.as_ref())?;
        report
            .findings
            .extend(absent_relatives(kind, &*policy, &options.path));
        report.findings.sort_by_key(|it| it.severity);
        Ok(report)
    });
    let refused = checked.is_err();
    let report = checked.unwrap_or_else(|findings| Report {
        findings,
        ..Report::default()
    });
    match if options.json {
        Format::Json
    } else {
        options.format
    } {
        Format::Full => {
            diagnostics::print(&report.findings, &files, &options.path);
            report::print_summary(&report);
        }
        Format::Short => report::print(&report),
        Format::Json => say_json(&serde_json::json!(JsonReport {
            kind,
            findings: &report.findings,
            unmapped: &report.unmapped,
            checks: &report.checks,
            details: &report.details,
        })),
        Format::Sarif => {
            let source = options
                .source
                .as_deref()
                .zip(source.as_ref().map(|it| &it.0));
            say_json(&sarif::log(&report, &files, &options.path, source));
        }
    }
    match report.with_severity(Severity::Error).next() {
        _ if refused => Err(Failure::BadInput(format!(
            "{path} is not a well-formed {kind} draft"
        ))),
        Some(_) => Err(Failure::Checks),
        None => Ok(()),
    }
}

pub(super) fn kind_of(files: &Files, path: &Path) -> Outcome<Kind> {
    Kind::of(files).ok_or_else(|| {
        let message = format!(
            "{} holds no decision table or workflow, block of Starlark, composition or criteria",
            path.display()
        );
        or_import(path, Failure::BadInput(message))
    })
}

/// A file that is no draft may be a table that can be made one.
pub(super) fn or_import(path: &Path, failure: Failure) -> Failure {
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    match path.is_file() && ["dmn", "xml", "csv", "xlsx"].iter().any(|it| ending == *it) {
        true => folder::unreadable(
            path,
            "make a draft of it first, with `countersign import FILE --out DIR`",
        ),
        false => failure,
    }
}

fn check(
    kind: Kind,
    policy: &dyn Policy,
    source: Option<&(Source, String)>,
) -> Result<Report, Vec<Finding>> {
    let claims = policy.claims();
    let declared = Declared {
        generated_by: None,
        source: source.map_or(Pin::Unstated, |(_, hash)| Pin::Source(hash.clone())),
    };
    let origin = Origin::settle(&Party::operator(), &declared, &claims, None)?;
    let unread_source = source.is_none() && origin.source_sha256.is_some();
    let background = Background {
        generated: origin.generated_by.is_some() && !unread_source,
        had_source: false,
    };
    let mut report = Report::new(kind, policy, source.map(|(source, _)| source), background);
    if unread_source {
        let finding = Finding::info(
            "source_not_checked",
            "The draft pins a source, and was not checked against it.",
        );
        report
            .findings
            .push(finding.with_remedy("Name the document with --source."));
    }
    // Only a server knows whether the submitter is an agent, and so whether this is refused.
    let claimed = provenance::review_claims(&claims).into_iter();
    report.findings.extend(claimed.map(|finding| Finding {
        severity: Severity::Info,
        ..finding
    }));
    Ok(report)
}

/// Looks among the files beside the draft, and in the folders beside it.
fn absent_relatives(kind: Kind, policy: &dyn Policy, path: &Path) -> Vec<Finding> {
    let mut absent = policy.relatives();
    let path = path.canonicalize().unwrap_or_default();
    let around = WalkDir::new(path.parent().unwrap_or(&path)).max_depth(2);
    for entry in around.into_iter().flatten().take(MAX_FILES) {
        if absent.is_empty() {
            break;
        }
        let is_document =
            entry.file_type().is_file() && is_note(&entry.file_name().to_string_lossy());
        let files = is_document
            .then(|| folder::read_draft(entry.path(), None).ok())
            .flatten();
        let Some(other) = files
            .filter(|it| Kind::of(it) == Some(kind))
            .and_then(|it| kind.compile(&it).ok())
        else {
            continue;
        };
        let alias = other.sequential().and_then(|it| it.alias());
        let names = [Some(entry.path()), entry.path().parent()].map(|it| it?.file_stem()?.to_str());
        absent.retain(|it| {
            Some(&it.name) != alias.as_ref()
                && !names.contains(&Some(&it.name))
                && !entry.path().ends_with(&it.name)
        });
    }
    absent.into_iter().map(|it| it.if_absent).collect()
}
