//! Imports and exports a decision in whichever format. The library that opens xlsx runs in a child
//! process, one for each workbook.

use std::fmt::Display;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::child::{self, Child, Fault, Role};
use crate::exchange::sheet::{self, Answers, Reading, Workbook, xlsx};
use crate::exchange::{Exported, MAX_BYTES, RefusedError, dmn};
use crate::files::Files;
use crate::finding::Finding;
use crate::grid;

const MAX_TIME: Duration = Duration::from_secs(60);
const MAX_MEMORY_BYTES: u64 = 1 << 30;
const MAX_REPLY_BYTES: usize = 192 << 20;

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Serialize,
    Deserialize,
    utoipa::ToSchema,
    clap::ValueEnum,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[schema(as = ExchangeFormat)]
pub enum Format {
    Xlsx,
    Csv,
    Dmn,
}

/// The fault is ours, and not the file's.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct NotStartedError(Fault);

/// It blocks. The format is told from the content, and the name only names things. A spreadsheet's
/// tables take the place of those in `base`.
pub fn import(
    name: &str,
    bytes: &[u8],
    answers: &Answers,
    base: Option<&Files>,
) -> Result<Reading, NotStartedError> {
    let book = if bytes.len() > MAX_BYTES {
        let limit = MAX_BYTES >> 20;
        Err(too_large(format!(
            "it is larger than the limit of {limit} MiB"
        )))
    } else if bytes.starts_with(b"PK\x03\x04") {
        workbook(bytes)?
    } else if bytes.starts_with(b"\xD0\xCF\x11\xE0") {
        Err(unreadable(
            "it is an old .xls workbook, or has a password; save it as .xlsx without one",
        ))
    } else if is_xml(bytes) {
        return Ok(match dmn::import(name, bytes) {
            Ok(imported) => Reading {
                files: Some(imported.files),
                notes: imported.notes,
                ..Reading::default()
            },
            Err(error) => refused(error.findings),
        });
    } else {
        match grid::read_csv(bytes) {
            Ok(csv) => Ok(Workbook::of_csv(name, csv)),
            Err(cause) if cause.is_too_large() => Err(too_large(cause)),
            Err(cause) => Err(unreadable(cause)),
        }
    };
    Ok(match book {
        Ok(book) => sheet::import(name, &book, answers, base),
        Err(finding) => refused(vec![finding.in_file(name)]),
    })
}

fn refused(problems: Vec<Finding>) -> Reading {
    Reading {
        problems,
        ..Reading::default()
    }
}

fn too_large(cause: impl Display) -> Finding {
    Finding::error(
        "limit_exceeded",
        format!("The file cannot be read: {cause}."),
    )
}

fn unreadable(cause: impl Display) -> Finding {
    Finding::error(
        "unreadable_file",
        format!("The file cannot be read: {cause}."),
    )
}

/// A sheet that lacks its headings may begin `<18`.
fn is_xml(bytes: &[u8]) -> bool {
    let second = bytes
        .iter()
        .skip_while(|it| **it != b'<')
        .skip(1)
        .find(|it| **it != 0);
    dmn::recognises(bytes) && second.is_some_and(|it| !it.is_ascii_digit() && !b"= ".contains(it))
}

fn workbook(bytes: &[u8]) -> Result<Result<Workbook, Finding>, NotStartedError> {
    let reply =
        Child::spawn(Role::Workbook, MAX_REPLY_BYTES).and_then(|mut it| it.ask(bytes, MAX_TIME));
    let read = reply.and_then(|it| {
        serde_json::from_slice::<Result<Workbook, xlsx::Unreadable>>(&it).map_err(|_| Fault::Ended)
    });
    Ok(match read {
        Ok(Ok(book)) => Ok(book),
        Ok(Err(cause @ xlsx::Unreadable::Damaged)) => Err(unreadable(cause)),
        Ok(Err(cause)) => Err(too_large(cause)),
        Err(fault @ Fault::NotStarted(_)) => return Err(NotStartedError(fault)),
        Err(Fault::TimedOut) => Err(too_large(format!(
            "reading it took longer than the limit of {} seconds",
            MAX_TIME.as_secs()
        ))),
        Err(Fault::Ended | Fault::TooLarge) => Err(unreadable(format!(
            "it is damaged, or needs more than the limit of {} MiB of memory",
            MAX_MEMORY_BYTES >> 20
        ))),
    })
}

/// The child's side of [`import`].
pub fn serve() -> std::io::Result<()> {
    child::serve(MAX_MEMORY_BYTES, |bytes| {
        serde_json::to_vec(&xlsx::read(&bytes)).unwrap_or_default()
    })
}

/// `table` is the id of the one table that CSV holds.
pub fn export(
    files: &Files,
    format: Format,
    table: Option<&str>,
) -> Result<Exported, RefusedError> {
    match (format, table) {
        (Format::Csv, _) => sheet::export_csv(files, table),
        (_, Some(_)) => Err(Finding::error(
            "unknown_table",
            format!("Only CSV holds a single table. As {format}, the whole draft is exported."),
        )
        .into()),
        (Format::Xlsx, None) => sheet::export_xlsx(files),
        (Format::Dmn, None) => dmn::export(files),
    }
}
