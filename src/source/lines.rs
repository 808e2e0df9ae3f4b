//! Reads the layout of each line: its indent, and any Markdown that makes it a block of its own.

use super::{MAX_LINES, SplitError, contents, markup, table, wording};

pattern!(RULE, r"^(?:(?:[-*_] ?){3,}|={3,})$");
pattern!(HEADING, r"^(#{1,9})(?:\s+|$)");
pattern!(HEADING_END, r"(?:\s+#+|\s*\{#[\w-]+\})$");
pattern!(
    BULLET,
    r"^(?:([-*+–—])\s+|(o)(?:\t|\s\s)\s*|([•◦▪▫■□●○‣⁃·➢►✓\x{f0b7}\x{f0a7}])\s*)(?:\[[ xX]\]\s+)?"
);
pattern!(QUOTE_MARKS, r"^(?:>\s*)+");
pattern!(
    LINK_TARGET,
    r#"^\[[^\]^]+\]:\s+(?:https?:|mailto:|[/#<.])\S*(?:\s+".*")?$"#
);
pattern!(METADATA, r"^(?:[\w-]+ ?[:=](?:\s|$)|- |#)");

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Text,
    /// A Markdown heading of this level.
    Heading(usize),
    Row {
        header: bool,
        first: bool,
    },
    Code {
        first: bool,
    },
    FrontMatter,
    /// An entry in a table of contents.
    Contents,
    /// Markup with nothing to read, whose bytes go to the clause before it.
    Decoration,
}

#[derive(Debug)]
pub struct Line<'a> {
    pub start: usize,
    pub raw: &'a str,
    /// What follows the indent, bullet or heading marks.
    pub body: &'a str,
    /// The body without inline markup.
    pub shown: String,
    pub kind: Kind,
    pub bullet: Option<char>,
    /// The column of the bullet, or of the body where there is none.
    pub indent: usize,
    /// The column of the body.
    pub column: usize,
    pub after_blank: bool,
}

/// The lines that are not blank.
pub fn read(text: &str) -> Result<Vec<Line<'_>>, SplitError> {
    let mut lines = Vec::new();
    let mut after_blank = true;
    for (start, raw) in physical_lines(text) {
        if raw.chars().all(|c| is_blank(c) || c == '>') {
            after_blank = true;
        } else if lines.len() == MAX_LINES {
            return Err(SplitError::TooManyLines);
        } else {
            lines.push(read_line(start, raw, after_blank));
            after_blank = false;
        }
    }
    mark_front_matter(&mut lines);
    mark_code(&mut lines);
    mark_underlined_headings(&mut lines);
    contents::mark(&mut lines);
    table::mark(&mut lines);
    Ok(lines)
}

/// The number, from 1, of the line that holds a byte.
pub fn number_at(text: &str, offset: usize) -> usize {
    physical_lines(text)
        .take_while(|&(start, _)| start <= offset)
        .count()
}

fn physical_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut next = 0;
    text.split_inclusive(['\n', '\r']).filter_map(move |line| {
        let start = next;
        next += line.len();
        let ends_crlf = line == "\n" && text[..start].ends_with('\r');
        (!ends_crlf).then(|| (start, line.trim_end_matches(['\n', '\r'])))
    })
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() || markup::is_invisible(c)
}

fn width(text: &str) -> usize {
    let visible = text.chars().filter(|&c| !markup::is_invisible(c));
    visible.map(|c| if c == '\t' { 4 } else { 1 }).sum()
}

fn read_line(start: usize, raw: &str, after_blank: bool) -> Line<'_> {
    let trimmed = raw.trim_end_matches(is_blank);
    let column_of = |rest: &str| width(&trimmed[..trimmed.len() - rest.len()]);
    let mut body = unquoted(trimmed.trim_start_matches(is_blank));
    let indent = column_of(body);
    let mut column = indent;
    let mut kind = Kind::Text;
    let mut bullet = None;
    if RULE.is_match(body) || LINK_TARGET.is_match(body) {
        kind = Kind::Decoration;
    } else if let Some(marks) = HEADING.captures(body) {
        kind = Kind::Heading(marks[1].len());
        body = &body[marks[0].len()..];
        body = HEADING_END
            .find(body)
            .map_or(body, |end| &body[..end.start()]);
    } else if let Some(marks) = BULLET.find(body) {
        bullet = body.chars().next();
        body = &body[marks.end()..];
        column = column_of(body);
    }
    let shown = markup::plain(body);
    Line {
        start,
        raw,
        body,
        shown,
        kind,
        bullet,
        indent,
        column,
        after_blank,
    }
}

/// Takes off a block quotation's marks. In `> 5 days` the mark is a comparison.
fn unquoted(body: &str) -> &str {
    let rest = QUOTE_MARKS
        .find(body)
        .map_or(body, |marks| &body[marks.end()..]);
    let compares = rest.starts_with(|c: char| c.is_ascii_digit() || "=$€£".contains(c));
    if compares && super::label::parse(rest).is_none() {
        body
    } else {
        rest
    }
}

fn mark_front_matter(lines: &mut [Line]) {
    let Some(fence @ ("---" | "+++")) = lines.first().map(|line| line.body) else {
        return;
    };
    let is_metadata = |line: &Line| line.indent > 0 || METADATA.is_match(line.raw);
    let end = 1 + lines[1..]
        .iter()
        .take_while(|line| is_metadata(line))
        .count();
    if end > 1 && lines.get(end).is_some_and(|line| line.body == fence) {
        for line in &mut lines[..=end] {
            line.kind = Kind::FrontMatter;
        }
    }
}

/// A fence that is never closed is left as text, so that it cannot swallow the document.
fn mark_code(lines: &mut [Line]) {
    let mut open: Option<(usize, &str)> = None;
    for at in 0..lines.len() {
        let body = lines[at].body;
        let Some(fence) = ["```", "~~~"].into_iter().find(|f| body.starts_with(f)) else {
            continue;
        };
        let info = body.trim_start_matches(['`', '~']);
        match open {
            Some((start, opener)) if opener == fence && info.is_empty() => {
                for (n, line) in lines[start..at].iter_mut().enumerate() {
                    line.kind = Kind::Code { first: n == 0 };
                }
                lines[at].kind = Kind::Decoration;
                open = None;
            }
            None if !info.contains('`') => open = Some((at, fence)),
            _ => {}
        }
    }
}

fn mark_underlined_headings(lines: &mut [Line]) {
    for at in 1..lines.len() {
        let underline = &lines[at];
        let level = match underline.body.chars().next() {
            _ if underline.kind != Kind::Decoration || underline.after_blank => continue,
            Some('=') => 1,
            Some('-') => 2,
            _ => continue,
        };
        let stands_alone =
            lines[at - 1].after_blank || wording::ends_sentence(&lines[at.saturating_sub(2)].shown);
        let title = &mut lines[at - 1];
        if title.kind == Kind::Text
            && title.bullet.is_none()
            && stands_alone
            && !wording::has_amount(&title.shown)
        {
            title.kind = Kind::Heading(level);
        }
    }
}
