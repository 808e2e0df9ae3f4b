//! Reads drafts and sources from disk, and writes drafts to it.

use std::io::Read;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{Failure, Outcome};
use crate::composition::{self, plan};
use crate::drafter::rules::BLOCK_FILE;
use crate::files::{self, Files, MAX_FILES, MAX_TOTAL_BYTES};
use crate::reading::{self, MAX_DOCUMENT_BYTES, ReadError};
use crate::source::Source;

pub fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Failure {
    Failure::BadInput(format!("{}: {cause}", path.display()))
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}

pub fn read_bytes(path: &Path, limit: usize) -> Outcome<Vec<u8>> {
    read_from(std::fs::File::open(path), path, limit)
}

/// A file, or standard input for `-`.
pub fn read_input(path: &Path, limit: usize) -> Outcome<Vec<u8>> {
    match path == Path::new("-") {
        true => read_from(Ok(std::io::stdin()), Path::new("standard input"), limit),
        false => read_bytes(path, limit),
    }
}

fn read_from(opened: std::io::Result<impl Read>, path: &Path, limit: usize) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = opened.and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes));
    match read.map_err(|cause| unreadable(path, cause))? {
        length if length > limit => Err(unreadable(
            path,
            format_args!("larger than the limit of {} MiB", limit >> 20),
        )),
        _ => Ok(bytes),
    }
}

pub fn read_text(path: &Path) -> Outcome<String> {
    files::decode(&read_bytes(path, MAX_TOTAL_BYTES)?).map_err(|cause| unreadable(path, cause))
}

/// A source, and the SHA-256 of its bytes.
pub fn read_source(path: &Path) -> Outcome<(Source, String)> {
    let bytes = read_bytes(path, MAX_DOCUMENT_BYTES)?;
    match reading::read(&path.to_string_lossy(), &bytes) {
        Ok(source) => Ok((source, files::sha256(bytes))),
        Err(ReadError::Internal(cause)) => Err(Failure::Internal(cause)),
        Err(cause) => Err(unreadable(path, cause)),
    }
}

/// One file under its own name, or a folder's files without the hidden ones and without `source`.
pub fn read_draft(path: &Path, source: Option<&Path>) -> Outcome<Files> {
    if !path.is_dir() {
        return Ok(Files::from([(file_name(path), read_text(path)?)]));
    }
    if plan::FILES.iter().any(|it| path.join(it).is_file()) {
        return read_composition(path);
    }
    let source = source.and_then(|source| source.canonicalize().ok());
    let mut names = Vec::new();
    let walk = WalkDir::new(path)
        .follow_links(true)
        .min_depth(1)
        .into_iter();
    for entry in walk.filter_entry(|entry| !entry.file_name().to_string_lossy().starts_with('.')) {
        let entry = entry.map_err(|cause| unreadable(path, cause))?;
        if !entry.file_type().is_file()
            || (source.is_some() && entry.path().canonicalize().ok() == source)
        {
            continue;
        }
        names.push(name_within(path, entry.path())?);
        if names.len() > MAX_FILES {
            break;
        }
    }
    read_files(path, names.iter().map(String::as_str))
}

/// As [`read_draft`], but with any byte-order marks, since a server stores files byte for byte.
pub fn read_draft_exactly(path: &Path, source: Option<&Path>) -> Outcome<Files> {
    let mut files = read_draft(path, source)?;
    for (name, text) in &mut files {
        let place = place_of(path, name);
        if place.is_file()
            && read_bytes(&place, MAX_TOTAL_BYTES)?.starts_with("\u{feff}".as_bytes())
        {
            text.insert(0, '\u{feff}');
        }
    }
    Ok(files)
}

/// Where one of the files that [`read_draft`] found at `path` is on disk.
pub fn place_of(path: &Path, name: &str) -> PathBuf {
    match path.is_dir() {
        true => path.strip_prefix(".").unwrap_or(path).join(name),
        false => path.to_owned(),
    }
}

/// Only the files that a composition is read from. The folder may be a whole repository, and one
/// layout keeps its graph in a hidden folder.
pub fn read_composition(path: &Path) -> Outcome<Files> {
    /// Room for the longer layout, two folders down.
    const DEEPEST: usize = 6;
    let walk = WalkDir::new(path)
        .follow_links(true)
        .min_depth(1)
        .max_depth(DEEPEST);
    let is_wanted =
        |name: &str| name == ".claude" || !name.starts_with('.') && name != "node_modules";
    std::fs::read_dir(path).map_err(|cause| unreadable(path, cause))?;
    let mut names = Vec::new();
    // A broken link is most often no part of the catalogue. If it is one, its absence is reported.
    for entry in walk
        .into_iter()
        .filter_entry(|it| is_wanted(&it.file_name().to_string_lossy()))
        .flatten()
    {
        if entry.file_type().is_file() {
            names.push(name_within(path, entry.path())?);
        }
    }
    read_files(path, composition::select(names.iter().map(String::as_str)))
}

fn name_within(folder: &Path, file: &Path) -> Outcome<String> {
    let parts = file.strip_prefix(folder).map_err(Failure::internal)?.iter();
    Ok(Vec::from_iter(parts.map(|part| part.to_string_lossy())).join("/"))
}

fn read_files<'a>(path: &Path, names: impl IntoIterator<Item = &'a str>) -> Outcome<Files> {
    let (mut files, mut bytes) = (Files::new(), 0);
    for name in names {
        let text = read_text(&path.join(name))?;
        bytes += text.len();
        files.insert(name.to_owned(), text);
        if files.len() > MAX_FILES || bytes > MAX_TOTAL_BYTES {
            return Err(unreadable(
                path,
                format_args!(
                    "a draft holds at most {MAX_FILES} files and {} MiB",
                    MAX_TOTAL_BYTES >> 20
                ),
            ));
        }
    }
    Ok(files)
}

/// Writes a draft's files in a folder. It never replaces or mixes with a different draft, which may
/// hold someone's edits.
pub fn write_draft(folder: &Path, files: &Files) -> Outcome {
    require_same_draft(folder, files, "Remove that, or name another folder")?;
    write_files(folder, files)
}

pub fn require_same_draft(folder: &Path, files: &Files, remedy: &str) -> Outcome {
    let tables = std::fs::read_dir(folder.join("tables"))
        .into_iter()
        .flatten();
    let mut present = tables
        .flatten()
        .map(|it| format!("tables/{}", it.file_name().to_string_lossy()));
    let differs = |(path, text): &(&String, &String)| {
        std::fs::read(folder.join(path)).is_ok_and(|bytes| bytes != text.as_bytes())
    };
    let changed = files.iter().find(differs).map(|(path, _)| path.clone());
    if let Some(path) = changed.or_else(|| present.find(|path| !files.contains_key(path))) {
        let cause = format_args!("it holds a different draft ({path}). {remedy}");
        return Err(unreadable(folder, cause));
    }
    Ok(())
}

pub fn write_files(folder: &Path, files: &Files) -> Outcome {
    for (path, text) in files {
        let path = folder.join(path);
        write_file(&path, text).map_err(|cause| unreadable(&path, cause))?;
    }
    Ok(())
}

/// Makes any folders that it needs.
pub fn write_file(path: &Path, text: &str) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    std::fs::write(path, text)
}

/// Refuses beforehand a folder that [`write_draft`] would refuse any new draft.
pub fn require_no_draft(folder: &Path) -> Outcome {
    if ["workflow.yaml", BLOCK_FILE]
        .iter()
        .any(|it| folder.join(it).exists())
    {
        let cause = "it holds a draft already. Remove that, or name another folder";
        return Err(unreadable(folder, cause));
    }
    std::fs::create_dir_all(folder).map_err(|cause| unreadable(folder, cause))?;
    write_draft(folder, &Files::new())
}
