//! Finds a draft's block of Starlark, and puts it in the form in which two are compared.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::files::{Files, is_data, plain_lines};
use crate::wording::list;

#[derive(Debug, Clone, PartialEq)]
pub struct Block {
    pub file: String,
    /// As written, but for a byte-order mark, line ends, and the indent of a fence.
    pub text: String,
    /// The line of the file that its first line stands on.
    pub first_line: usize,
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum NoBlock {
    #[error("there is no .star file, and no fence tagged starlark in {}", named(.0))]
    Absent(Vec<String>),
    #[error("{} each hold a block, and there can be only one", list(.0))]
    Several(Vec<String>),
}

fn named(paths: &[String]) -> String {
    match paths {
        [only] => only.clone(),
        _ => "any file".to_owned(),
    }
}

impl Block {
    pub fn of_file(path: &str, text: &str) -> Result<Self, NoBlock> {
        let (file, text) = (path.to_owned(), plain_lines(text));
        if is_star(path) {
            return Ok(Self {
                file,
                text,
                first_line: 1,
            });
        }
        let mut fences = fences(&text).into_iter();
        let (line, text) = fences.next().ok_or(NoBlock::Absent(vec![file.clone()]))?;
        Ok(Self {
            file,
            text,
            first_line: line + 1,
        })
    }

    /// A `.star` file is the block, whatever the documents beside it quote.
    pub fn of(files: &Files) -> Result<Self, NoBlock> {
        let has_star = files.keys().any(|it| is_star(it));
        let holders = files
            .iter()
            .filter(|(path, _)| is_star(path) == has_star && !is_annex(path));
        let mut blocks =
            Vec::from_iter(holders.filter_map(|(path, text)| Self::of_file(path, text).ok()));
        match blocks.len() {
            0 | 1 => blocks
                .pop()
                .ok_or_else(|| NoBlock::Absent(files.keys().cloned().collect())),
            _ => Err(NoBlock::Several(
                blocks.into_iter().map(|it| it.file).collect(),
            )),
        }
    }

    /// The file and opening line of every `starlark` fence but the block's own.
    pub fn other_fences(&self, files: &Files) -> Vec<(String, usize)> {
        let documents = files
            .iter()
            .filter(|(path, _)| !is_star(path) && !is_annex(path));
        let mut others = Vec::new();
        for (path, text) in documents {
            let fences = fences(&plain_lines(text)).into_iter();
            let ignored = fences.skip(usize::from(*path == self.file));
            others.extend(ignored.map(|(line, _)| (path.clone(), line)));
        }
        others
    }

    /// Without trailing white space or blank lines, except within a string.
    pub fn normalised(&self) -> String {
        let (mut normal, mut open) = (String::new(), None);
        for line in self.text.split_terminator('\n') {
            let (trimmed, before) = (line.trim_ascii_end(), open);
            open = string_open_after(line, before);
            // Space after a backslash, or a blank line, may be what ends a string in an error.
            let is_text = open.is_some() || string_open_after(trimmed, before).is_some();
            let line = if is_text { line } else { trimmed };
            if before.is_some() || !line.is_empty() {
                normal.push_str(line);
                normal.push('\n');
            }
        }
        normal
    }
}

pub fn is_star(path: &str) -> bool {
    path.to_lowercase().ends_with(".star")
}

pub(super) fn is_test(path: &str) -> bool {
    path.to_lowercase().starts_with("tests/") && is_data(path)
}

pub(super) fn is_provenance(path: &str) -> bool {
    path.to_lowercase().starts_with("provenance.") && is_data(path)
}

fn is_annex(path: &str) -> bool {
    is_test(path) || is_provenance(path)
}

/// Each fence tagged `starlark`, with the line on which it opens.
fn fences(document: &str) -> Vec<(usize, String)> {
    let (mut found, mut is_open) = (Vec::<(usize, String)>::new(), false);
    let (mut line, mut counted) = (1, 0);
    for (event, range) in Parser::new(document).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                let tag = info.split([' ', '\t', ',', '{']).next();
                is_open = tag.is_some_and(|it| it.eq_ignore_ascii_case("starlark"));
                line += document[counted..range.start].matches('\n').count();
                counted = range.start;
                found.extend(is_open.then(|| (line, String::new())));
            }
            Event::Text(text) if is_open => {
                found.last_mut().into_iter().for_each(|it| it.1 += &text)
            }
            Event::End(TagEnd::CodeBlock) => is_open = false,
            _ => {}
        }
    }
    found
}

/// The quotes of the string that is still open at the end of a line, given those open at its start.
fn string_open_after(line: &str, mut open: Option<&'static str>) -> Option<&'static str> {
    let mut rest = line;
    while let Some(first) = rest.chars().next() {
        let quotes = ["\"\"\"", "'''", "\"", "'"].into_iter();
        let mut quotes =
            quotes.filter(|it| rest.starts_with(it) && open.is_none_or(|open| open == *it));
        let mut length = first.len_utf8();
        match (quotes.next(), open, first) {
            (Some(quotes), _, _) => (open, length) = (open.xor(Some(quotes)), quotes.len()),
            (None, None, '#') => break,
            (None, Some(_), '\\') => match rest[1..].chars().next() {
                Some(escaped) => length += escaped.len_utf8(),
                None => return open,
            },
            _ => {}
        }
        rest = &rest[length..];
    }
    open.filter(|it| it.len() == 3)
}
