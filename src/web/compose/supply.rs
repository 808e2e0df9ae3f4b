//! How a catalogue reaches the form, and travels from one step to the next.

use std::collections::HashSet;
use std::io::{Cursor, Read};

use zip::ZipArchive;

use crate::composition::{Catalogue, catalogue};
use crate::files::{self, Files};
use crate::service::{Error, Result};
use crate::web::form::{Fields, Upload, carry};

/// It goes to and fro with every post.
const MAX_BYTES: usize = 8 << 20;

fn refusal(message: impl Into<String>) -> Error {
    Error::in_field("folder", message)
}

pub fn encode(files: &Files) -> String {
    carry(serde_json::json!(files).to_string())
}

pub fn carried(typed: &Fields) -> Result<Files> {
    if typed.given("catalogue").is_none() {
        return Ok(Files::new());
    }
    let bytes = typed.carried("catalogue");
    let files = bytes.and_then(|it| serde_json::from_slice(&it).ok());
    files.ok_or_else(|| refusal("The catalogue could not be read from the form. Choose it again."))
}

/// The catalogue among the files of a folder, or of a ZIP archive.
pub fn uploaded(uploads: &[Upload]) -> Result<Files> {
    let (mut files, mut room) = (Files::new(), MAX_BYTES);
    let mut add = |path: &str, file: &mut dyn Read| {
        let mut bytes = Vec::new();
        let read = file.take(room as u64 + 1).read_to_end(&mut bytes);
        read.map_err(|_| refusal(format!("{path} is damaged.")))?;
        room = (room.checked_sub(bytes.len())).ok_or_else(|| {
            refusal(format!(
                "A catalogue may hold {} MiB at most.",
                MAX_BYTES >> 20
            ))
        })?;
        let text =
            files::decode(&bytes).map_err(|fault| refusal(format!("In {path}, {fault}.")))?;
        files.insert(path.to_owned(), String::from_utf8(bytes).unwrap_or(text));
        Ok::<_, Error>(())
    };
    if let Some(upload) = uploads.iter().find(|it| it.field == "archive") {
        let damaged = |_| {
            Error::in_field(
                "archive",
                format!("{} is not a ZIP archive that can be read.", upload.name),
            )
        };
        let mut archive = ZipArchive::new(Cursor::new(&upload.bytes)).map_err(damaged)?;
        let names = Vec::from_iter(archive.file_names().flatten().map(String::from));
        for path in catalogue::select(names.iter().map(String::as_str)) {
            add(path, &mut archive.by_name(path).map_err(damaged)?)?;
        }
    } else {
        let wanted = HashSet::<&str>::from_iter(catalogue::select(
            uploads.iter().map(|it| it.name.as_str()),
        ));
        for upload in uploads
            .iter()
            .filter(|it| wanted.contains(it.name.as_str()))
        {
            add(&upload.name, &mut &upload.bytes[..])?;
        }
    }
    Ok(files)
}

/// The catalogue, and just the files that it was read from, without the folder around them.
pub fn read(files: Files) -> Result<(Files, Catalogue)> {
    if files.is_empty() {
        return Err(refusal(
            "Choose a catalogue: the folder or archive that holds graph.json and the protocols.",
        ));
    }
    let faults = files::check(&files);
    let catalogue = if faults.is_empty() {
        Catalogue::read(&files)
    } else {
        Err(faults)
    };
    let catalogue = catalogue.map_err(|findings| Error::in_files("invalid_draft", findings))?;
    let lifted = |path: &String| (path[catalogue.root.len()..].to_owned(), files[path].clone());
    Ok((catalogue.paths.iter().map(lifted).collect(), catalogue))
}
