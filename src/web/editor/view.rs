//! The form that the upload and edit pages share.

use std::collections::{HashMap, HashSet};

use askama::Template;

use super::bench::{Bench, Entry};
use super::text::for_textarea;
use crate::files::Files;
use crate::finding::Finding;
use crate::store::sources::SourceVersion;
use crate::web::draft_head::DraftHead;
use crate::web::files::shown_line;
use crate::web::form::{Fields, carry};
use crate::web::page::Frame;

/// How much text the page's boxes hold between them. Browsers crawl beyond it.
const EDITABLE_BYTES: usize = 3 << 20;
/// Up to this many files all start unfolded.
const FEW_FILES: usize = 3;

#[derive(Template)]
#[template(path = "editor.html")]
pub struct EditorPage {
    pub frame: Frame,
    pub has_rule_editor: bool,
    /// `None` for a new draft.
    head: Option<DraftHead>,
    /// What was typed outside the files, or what the form starts with.
    typed: Fields,
    /// The revision that was the latest when editing began.
    base: i64,
    files: Vec<FileBox>,
    problems: Vec<Problem>,
    sources: Vec<SourceVersion>,
    /// The name and encoded bytes of a source chosen in an earlier post.
    kept_source: Option<(String, String)>,
}

struct FileBox {
    entry: Entry,
    /// Its encoded bytes, unless the revision being edited has them.
    kept: Option<String>,
    /// `None` where there is no room for it.
    text: Option<String>,
    rows: usize,
    open: bool,
    problems: Vec<Problem>,
}

#[derive(Clone)]
struct Problem {
    finding: Finding,
    /// The index of its file.
    file: Option<usize>,
    line: Option<String>,
}

impl EditorPage {
    pub fn new(
        frame: Frame,
        head: Option<DraftHead>,
        typed: Fields,
        bench: Bench,
        stored: &Files,
        sources: Vec<SourceVersion>,
    ) -> Self {
        let findings = frame
            .error
            .as_ref()
            .map_or(&[][..], |error| &error.findings);
        let problems = problems(findings, &bench.entries);
        let mut wanted: HashSet<usize> =
            problems.iter().filter_map(|problem| problem.file).collect();
        wanted.extend(
            bench
                .entries
                .iter()
                .position(|entry| entry.path == typed.text("file")),
        );
        let mut files = boxes(bench.entries, stored, &wanted);
        for problem in &problems {
            if let Some(file) = problem.file {
                files[file].problems.push(problem.clone());
            }
        }
        let latest = head.as_ref().map_or(0, |head| head.latest);
        Self {
            base: typed.earlier_revision("base", latest).unwrap_or(latest),
            has_rule_editor: false,
            files,
            kept_source: bench
                .document
                .map(|document| (document.name, carry(document.bytes))),
            frame,
            head,
            typed,
            problems,
            sources,
        }
    }
}

fn problems(findings: &[Finding], entries: &[Entry]) -> Vec<Problem> {
    let kept = entries
        .iter()
        .enumerate()
        .filter(|(_, entry)| !entry.removed);
    let by_path: HashMap<&str, usize> = kept
        .map(|(index, entry)| (entry.path.as_str(), index))
        .collect();
    let mut lines: HashMap<usize, Vec<&str>> = HashMap::new();
    let problem = |finding: &Finding| {
        let file = finding
            .file
            .as_deref()
            .and_then(|path| by_path.get(path))
            .copied();
        let line = file.zip(finding.line).and_then(|(file, line)| {
            let lines = lines
                .entry(file)
                .or_insert_with(|| entries[file].text.lines().collect());
            lines.get(line.checked_sub(1)?).copied().map(shown_line)
        });
        let finding = finding.clone();
        Problem {
            finding,
            file,
            line,
        }
    };
    findings.iter().map(problem).collect()
}

/// The files that are `wanted` always get a box, and the others share what room is left.
fn boxes(entries: Vec<Entry>, stored: &Files, wanted: &HashSet<usize>) -> Vec<FileBox> {
    let few = entries.len() <= FEW_FILES && wanted.is_empty();
    let mut room =
        EDITABLE_BYTES.saturating_sub(wanted.iter().map(|index| entries[*index].text.len()).sum());
    let file_box = |(index, entry): (usize, Entry)| {
        let is_wanted = wanted.contains(&index);
        let fits = !is_wanted && entry.text.len() <= room;
        if fits {
            room -= entry.text.len();
        }
        let is_stored =
            entry.origin.as_ref().and_then(|path| stored.get(path)) == Some(&entry.text);
        FileBox {
            kept: (!is_stored).then(|| carry(&entry.text)),
            text: (is_wanted || fits).then(|| for_textarea(&entry.text)),
            rows: (entry.text.lines().take(30).count() + 1).max(4),
            open: is_wanted || few,
            problems: Vec::new(),
            entry,
        }
    };
    entries.into_iter().enumerate().map(file_box).collect()
}
