//! The text files of a revision, their limits, and the digest that a sign-off covers.

use std::collections::{BTreeMap, HashMap};

use sha2::{Digest, Sha256};

use crate::finding::Finding;

/// Path to text, byte for byte as submitted.
pub type Files = BTreeMap<String, String>;

pub const MAX_FILES: usize = 5_000;
pub const MAX_TOTAL_BYTES: usize = 16 << 20;
const MAX_PATH_BYTES: usize = 200;

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Hashes a list of fields. Each is preceded by its length, so no two lists hash alike.
pub fn hash_fields<'a>(fields: impl IntoIterator<Item = &'a str>) -> String {
    let mut hasher = Sha256::new();
    for field in fields {
        hasher.update((field.len() as u64).to_be_bytes());
        hasher.update(field);
    }
    hex::encode(hasher.finalize())
}

/// What a sign-off covers.
///
/// INVARIANT: stored sign-offs name this value, so how it is made never changes.
pub fn digest(kind: &str, source_sha256: Option<&str>, files: &Files) -> String {
    let head = ["countersign-revision-1", kind, source_sha256.unwrap_or("")];
    let body = files
        .iter()
        .flat_map(|(path, text)| [path.as_str(), text.as_str()]);
    hash_fields(head.into_iter().chain(body))
}

/// Finds what would stop a set of files, of any kind, from being stored and written out again.
pub fn check(files: &Files) -> Vec<Finding> {
    if let Some(finding) = check_size(files) {
        return vec![finding];
    }
    let mut findings = Vec::new();
    let mut folded: HashMap<String, &str> = HashMap::new();
    for (path, text) in files {
        if let Some(fault) = path_fault(path) {
            let shown: String = path.escape_debug().take(MAX_PATH_BYTES).collect();
            findings.push(
                Finding::error("bad_path", format!("The path “{shown}” {fault}."))
                    .in_file(&shown)
                    .with_remedy("Use a relative path such as tables/late_fee.dmn.yaml."),
            );
        } else if let Some(twin) = folded.insert(path.to_lowercase(), path) {
            let message = format!(
                "{path} and {twin} differ only in letter case, so one would overwrite the other on some computers."
            );
            findings.push(Finding::error("bad_path", message).in_file(path));
        } else if let Some(at) = text.find('\0') {
            findings.push(
                Finding::error(
                    "not_text",
                    "The file holds a NUL character, so it is not text.",
                )
                .at(path, 1 + text[..at].matches('\n').count())
                .with_remedy("Save it as UTF-8 text."),
            );
        }
    }
    findings
}

fn check_size(files: &Files) -> Option<Finding> {
    let bytes: usize = files.values().map(String::len).sum();
    if files.is_empty() {
        Some(Finding::error(
            "no_files",
            "A draft needs at least one file.",
        ))
    } else if files.len() > MAX_FILES {
        let message = format!(
            "The draft has {} files; the limit is {MAX_FILES}.",
            files.len()
        );
        Some(Finding::error("limit_exceeded", message))
    } else if bytes > MAX_TOTAL_BYTES {
        let limit = MAX_TOTAL_BYTES >> 20;
        let message = format!("The files hold {bytes} bytes; the limit is {limit} MiB.");
        Some(Finding::error("limit_exceeded", message))
    } else {
        None
    }
}

fn path_fault(path: &str) -> Option<&'static str> {
    if path.len() > MAX_PATH_BYTES {
        Some("is longer than 200 bytes")
    } else if path.chars().any(|c| c.is_control() || "\\:".contains(c)) {
        Some("holds a backslash, a colon or a control character")
    } else if path.split('/').any(|part| matches!(part, "" | "." | "..")) {
        Some("is not a plain relative path")
    } else {
        None
    }
}

pub fn is_note(path: &str) -> bool {
    [".md", ".markdown", ".txt"]
        .iter()
        .any(|it| path.to_lowercase().ends_with(it))
}

pub(crate) fn is_data(path: &str) -> bool {
    [".yaml", ".yml", ".json"]
        .iter()
        .any(|it| path.to_lowercase().ends_with(it))
}

/// Without a byte-order mark, and with `\n` to end each line. A lone `\r` among other line ends
/// stays, since some readers would take what follows it for part of a comment.
pub fn plain_lines(text: &str) -> String {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    text.replace(if text.contains('\n') { "\r\n" } else { "\r" }, "\n")
}

/// Bytes that are neither UTF-8 nor UTF-16 with its byte-order mark.
#[derive(Debug, thiserror::Error)]
#[error("line {line} is not valid UTF-8; save the file as UTF-8 text")]
pub struct NotTextError {
    pub line: usize,
}

/// Reads a document's bytes as text, without its byte-order mark.
pub fn decode(bytes: &[u8]) -> Result<String, NotTextError> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    let fault = text.find(|c| c == '\0' || (malformed && c == char::REPLACEMENT_CHARACTER));
    match fault {
        Some(at) => Err(NotTextError {
            line: 1 + text[..at].matches('\n').count(),
        }),
        None => Ok(text.into_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files(pairs: &[(&str, &str)]) -> Files {
        pairs
            .iter()
            .map(|(path, text)| (path.to_string(), text.to_string()))
            .collect()
    }

    #[test]
    fn the_digest_covers_kind_source_paths_and_contents() {
        let digests = [
            digest("decision", None, &files(&[("a", "bc")])),
            digest("rules", None, &files(&[("a", "bc")])),
            digest("decision", Some("00"), &files(&[("a", "bc")])),
            digest("decision", None, &files(&[("ab", "c")])),
            digest("decision", None, &files(&[("a", "bc\n")])),
        ];
        let distinct: std::collections::HashSet<_> = digests.iter().collect();
        assert_eq!(distinct.len(), digests.len());
    }

    #[test]
    fn paths_that_leave_the_draft_are_refused() {
        for path in ["../a", "/a", "a//b", "a\\b", "C:a", "", "a/./b", "a\nb"] {
            assert_eq!(check(&files(&[(path, "")]))[0].code, "bad_path", "{path:?}");
        }
        assert_eq!(
            check(&files(&[("a.yaml", ""), ("A.yaml", "")]))[0].code,
            "bad_path"
        );
        assert!(check(&files(&[("tables/congé payé.dmn.yaml", "")])).is_empty());
    }

    #[test]
    fn text_is_utf8_or_marked_utf16() {
        assert_eq!(decode(b"\xEF\xBB\xBFa").unwrap(), "a");
        assert_eq!(decode(b"\xFF\xFEa\0\xE9\0").unwrap(), "aé");
        assert_eq!(decode(b"one\ncaf\xE9").unwrap_err().line, 2);
        assert_eq!(decode(b"a\0b").unwrap_err().line, 1);
    }
}
