//! `countersign status`: where one draft stands, or all of them.

use clap::builder::styling::Style;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::client::{Server, draft_path};
use super::terminal::{self, paint, printable, say_json, styled};
use super::{Failure, Outcome, report, say};
use crate::finding::{CheckRun, Finding, Marker};
use crate::kind::Kind;
use crate::party::{Party, PartyKind};
use crate::report::Report;
use crate::review::Status;
use crate::review::round::Turn;
use crate::wording::{count, list};

#[derive(clap::Args)]
pub struct Options {
    /// A draft on the server that COUNTERSIGN_URL and COUNTERSIGN_TOKEN name [default: list them all]
    name: Option<String>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

/// A draft as the API gives it.
#[derive(Deserialize)]
#[serde(remote = "Self")]
pub struct Draft {
    pub name: String,
    pub kind: Kind,
    pub status: Status,
    pub revision: i64,
    pub digest: String,
    pub in_force: Option<i64>,
    pub provenance: Provenance,
    findings: Vec<Finding>,
    unmapped: Vec<Marker>,
    checks: Vec<CheckRun>,
    review: Review,
    /// The answer itself, with the fields that are not read here.
    #[serde(skip)]
    pub whole: Value,
}

#[derive(Deserialize)]
pub struct Provenance {
    pub submitted_by: String,
    pub submitted_as: PartyKind,
    submitted_at: String,
    source_doc: Option<String>,
    pub source_sha256: Option<String>,
    reviewed_by: Vec<String>,
}

#[derive(Deserialize)]
struct Review {
    round: u32,
    last_round: u32,
    blocking_threads: usize,
    waiting: Turn,
}

impl<'de> Deserialize<'de> for Draft {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let whole = Value::deserialize(deserializer)?;
        // Read from text: by way of a `Value`, a number of many digits can pass through a float.
        let text = whole.to_string();
        let read = Self::deserialize(&mut serde_json::Deserializer::from_str(&text));
        Ok(Self {
            whole,
            ..read.map_err(serde::de::Error::custom)?
        })
    }
}

impl Draft {
    pub fn link(&self, server: &Server) -> String {
        server.link(&format!("/drafts/{}", self.name))
    }

    pub fn report(&self) -> Report {
        Report {
            findings: self.findings.clone(),
            unmapped: self.unmapped.clone(),
            checks: self.checks.clone(),
            ..Report::default()
        }
    }
}

pub fn run(options: &Options) -> Outcome {
    let server = Server::from_env()?;
    let Some(name) = &options.name else {
        return all(&server, options.json);
    };
    if !name.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        let message = "give a draft's name, or nothing to list them all";
        return Err(Failure::BadInput(message.to_owned()));
    }
    let draft: Draft = server.get(&draft_path(name))?;
    match options.json {
        true => say_json(&draft.whole),
        false => print(&server, &draft),
    }
    Ok(())
}

fn style(status: Status) -> Style {
    match status {
        Status::Signed => terminal::GOOD,
        Status::InReview | Status::Converged => terminal::PENDING,
        Status::ChangesRequested | Status::Escalated | Status::Revoked | Status::Dropped => {
            terminal::BAD
        }
    }
}

fn print(server: &Server, draft: &Draft) {
    let (provenance, review) = (&draft.provenance, &draft.review);
    paint(format_args!(
        "{} ({}), revision {}: {}",
        styled(terminal::STRONG, &draft.name),
        draft.kind,
        draft.revision,
        styled(style(draft.status), draft.status.in_words())
    ));
    let author = Party {
        kind: provenance.submitted_as,
        name: provenance.submitted_by.clone(),
    };
    let awaited = match &review.waiting {
        Turn::Reviewer => Some("a person to review it".to_owned()),
        Turn::Panel(panel) => Some(format!(
            "{} to review it",
            list(panel.iter().map(Party::label))
        )),
        Turn::Author(author) => Some(format!("{} to revise it", author.label())),
        Turn::Signer => Some("a person to sign it".to_owned()),
        Turn::Escalation => Some("a person to extend, take over or drop it".to_owned()),
        Turn::Nobody => None,
    };
    let is_overtaken = draft.whole["source_updates"]
        .as_array()
        .is_some_and(|it| !it.is_empty());
    let newer = if is_overtaken {
        "; a newer version has been uploaded"
    } else {
        ""
    };
    let rows = [
        (
            "In force",
            Some(
                draft
                    .in_force
                    .map_or("nothing, so it cannot run".to_owned(), |it| {
                        format!("revision {it}")
                    }),
            ),
        ),
        (
            "Submitted",
            Some(format!(
                "by {} at {}",
                author.label(),
                provenance.submitted_at
            )),
        ),
        (
            "Source",
            provenance
                .source_doc
                .as_ref()
                .map(|it| format!("{it}{newer}")),
        ),
        (
            "Signed by",
            Some(list(&provenance.reviewed_by)).filter(|it| !it.is_empty()),
        ),
        (
            "Waiting for",
            awaited.map(|it| format!("{it} (round {} of {})", review.round, review.last_round)),
        ),
        (
            "Threads",
            (review.blocking_threads > 0)
                .then(|| count(review.blocking_threads, "blocking thread")),
        ),
        ("Page", Some(draft.link(server))),
    ];
    for (label, value) in rows {
        if let Some(value) = value {
            say(format_args!("  {label:<12} {value}"));
        }
    }
    say("");
    report::print(&draft.report());
}

#[derive(Deserialize)]
struct Line {
    name: String,
    kind: Kind,
    status: Status,
    revision: i64,
    in_force: Option<i64>,
}

#[derive(Deserialize)]
struct Page {
    items: Vec<Value>,
    next: Option<String>,
}

fn all(server: &Server, as_json: bool) -> Outcome {
    let (mut drafts, mut cursor) = (Vec::new(), Some(String::new()));
    while let Some(at) = cursor {
        let at = utf8_percent_encode(&at, NON_ALPHANUMERIC);
        let page: Page = server.get(&format!("/drafts?limit=500&cursor={at}"))?;
        drafts.extend(page.items);
        cursor = page.next;
    }
    if as_json {
        say_json(&json!({"items": drafts}));
        return Ok(());
    }
    let lines: Vec<Line> = serde_json::from_value(drafts.into()).map_err(Failure::internal)?;
    let Some(width) = lines
        .iter()
        .map(|it| it.name.len().max("DRAFT".len()))
        .max()
    else {
        say("There are no drafts yet. Send one with `countersign push`.");
        return Ok(());
    };
    paint(styled(
        terminal::STRONG,
        format_args!("{:width$}  KIND         LATEST  IN FORCE  STATUS", "DRAFT"),
    ));
    for line in lines {
        paint(format_args!(
            "{:width$}  {:<11}  {:<6}  {:<8}  {}",
            printable(&line.name),
            line.kind.to_string(),
            line.revision,
            line.in_force.map_or("-".to_owned(), |it| it.to_string()),
            styled(style(line.status), line.status.in_words())
        ));
    }
    Ok(())
}
