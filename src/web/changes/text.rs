//! The unified diff, with line numbers, a page at a time.

use std::collections::BTreeSet;

use similar::ChangeTag;

use crate::diff;
use crate::files::Files;
use crate::service::Result;
use crate::web::files::shown_line;
use crate::web::markup::{Markup, Window};

const LINES_PER_PAGE: usize = 1_000;

pub struct FileText {
    pub path: String,
    /// What happened to it as a whole, and any change that its lines do not show.
    pub remarks: Vec<&'static str>,
    pub lines: Vec<TextLine>,
}

#[derive(Default)]
pub struct TextLine {
    /// `None` for the heading of a hunk.
    pub tag: Option<ChangeTag>,
    pub old: Option<usize>,
    pub new: Option<usize>,
    pub text: String,
}

/// The changed files that have lines on this page.
pub fn page(
    before: &Files,
    after: &Files,
    page: usize,
    address: impl Fn(usize) -> String,
) -> Result<(Vec<FileText>, Markup)> {
    let paths: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
    let changed = paths
        .into_iter()
        .filter(|path| before.get(*path) != after.get(*path));
    let mut files: Vec<FileText> = changed
        .map(|path| compare(path, before.get(path), after.get(path)))
        .collect();
    let total = files.iter().map(|file| file.lines.len()).sum();
    let window = Window::new(page, LINES_PER_PAGE, total);
    let mut positions = 0..;
    for file in &mut files {
        file.lines.retain(|_| {
            positions
                .next()
                .is_some_and(|at| window.range().contains(&at))
        });
    }
    files.retain(|file| !file.lines.is_empty());
    Ok((files, window.pager("Lines", address)?))
}

fn compare(path: &str, old: Option<&String>, new: Option<&String>) -> FileText {
    let text_diff = diff::lines(
        old.map_or("", String::as_str),
        new.map_or("", String::as_str),
    );
    let mut lines = Vec::new();
    for hunk in text_diff.unified_diff().iter_hunks() {
        lines.push(heading(hunk.header().to_string()));
        lines.extend(hunk.iter_changes().map(|change| TextLine {
            tag: Some(change.tag()),
            old: change.old_index().map(|index| index + 1),
            new: change.new_index().map(|index| index + 1),
            text: shown_line(change.value()),
        }));
    }
    if lines.is_empty() {
        lines.push(heading("The file is empty.".to_owned()));
    }
    FileText {
        path: path.to_owned(),
        remarks: remarks(old, new),
        lines,
    }
}

fn heading(text: String) -> TextLine {
    TextLine {
        text,
        ..TextLine::default()
    }
}

fn remarks(old: Option<&String>, new: Option<&String>) -> Vec<&'static str> {
    let (old, new) = match (old, new) {
        (Some(old), Some(new)) => (old, new),
        (None, _) => return vec!["new file"],
        (_, None) => return vec!["file removed"],
    };
    let differ = |test: fn(&str) -> bool| test(old) != test(new);
    let same_lines = || old.lines().eq(new.lines());
    let unseen = [
        (
            differ(|text| text.contains('\r')) || same_lines(),
            "line ends changed",
        ),
        (
            differ(|text| text.starts_with('\u{feff}')),
            "byte-order mark changed",
        ),
    ];
    unseen
        .into_iter()
        .filter_map(|(differs, remark)| differs.then_some(remark))
        .collect()
}
