//! What Markdown makes of a PRD's lines: its headings, and which lines are code or comment.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use crate::source::pattern;
use crate::wording::single_spaced;

/// A heading and all that stands under it, lower headings included.
#[derive(Debug, Clone, PartialEq)]
pub struct Section {
    pub title: String,
    pub level: usize,
    /// The heading's own line.
    pub line: usize,
    pub last_line: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Text,
    FrontMatter,
    Heading,
    Code,
    /// In a fence that runs to the end of the document.
    UnclosedCode,
    Comment,
}

pattern!(ASIDE, r"\([^)]*\)|^\W*\d+[.)]|[^\w\s]");
pattern!(FENCE, r"^[\s>]*(?:```|~~~)");

impl Section {
    /// `## 4. Plan (draft)` is `PLAN`.
    pub fn is(&self, name: &str) -> bool {
        ASIDE
            .replace_all(&self.title, "")
            .trim()
            .eq_ignore_ascii_case(name)
    }

    pub fn mentions(&self, word: &str) -> bool {
        self.title.to_lowercase().contains(word)
    }

    /// Whether it is one that an agent rewrites as it works.
    pub fn is_progress(&self) -> bool {
        self.is("STATUS") || self.is("LOG")
    }

    pub fn holds(&self, line: usize) -> bool {
        (self.line..=self.last_line).contains(&line)
    }
}

/// Each line's role, and the sections. The first `skipped` lines are front matter.
pub fn read(lines: &[&str], skipped: usize) -> (Vec<Role>, Vec<Section>) {
    let mut roles = vec![Role::Text; lines.len()];
    roles[..skipped].fill(Role::FrontMatter);
    let body = lines[skipped..].join("\n");
    let ends = Vec::from_iter(body.match_indices('\n').map(|it| it.0));
    let index = |byte: usize| skipped + ends.partition_point(|end| *end < byte);
    let mut sections: Vec<Section> = Vec::new();
    let mut open: Vec<usize> = Vec::new();
    for (event, bytes) in Parser::new(&body).into_offset_iter() {
        let Event::Start(tag) = event else { continue };
        let (first, last) = (
            index(bytes.start),
            index(bytes.end.saturating_sub(1).max(bytes.start)),
        );
        match tag {
            Tag::CodeBlock(CodeBlockKind::Fenced(_)) => {
                let is_closed = last > first && FENCE.is_match(lines[last]);
                roles[first..=last].fill(if is_closed {
                    Role::Code
                } else {
                    Role::UnclosedCode
                });
            }
            Tag::HtmlBlock if lines[first].trim_start().starts_with("<!--") => {
                roles[first..=last].fill(Role::Comment);
            }
            // A rule drawn straight under a criterion does not make it a heading.
            Tag::Heading { level, .. }
                if last <= first + 1 && !super::Criterion::opens(lines[first]) =>
            {
                roles[first..=last].fill(Role::Heading);
                while let Some(ended) = open.pop_if(|it| sections[*it].level >= level as usize) {
                    sections[ended].last_line = first;
                }
                open.push(sections.len());
                let title =
                    lines[first].trim_matches(|c: char| c.is_whitespace() || "#*".contains(c));
                sections.push(Section {
                    title: single_spaced(title),
                    level: level as usize,
                    line: first + 1,
                    last_line: lines.len(),
                });
            }
            _ => {}
        }
    }
    (roles, sections)
}

/// For each line from 0, whether a section that passes the test holds it.
pub fn within(sections: &[Section], lines: usize, test: impl Fn(&Section) -> bool) -> Vec<bool> {
    let mut held = vec![false; lines];
    for section in sections.iter().filter(|it| test(it)) {
        held[section.line - 1..section.last_line].fill(true);
    }
    held
}

/// For each line from 0, whether it is in STATUS or LOG, which an agent rewrites as it works.
pub fn progress(sections: &[Section], lines: usize) -> Vec<bool> {
    let is_fixed = |it: &&Section| {
        [
            "CONTEXT",
            "PLAN",
            "IDEAL STATE CRITERIA",
            "CRITERIA",
            "DECISIONS",
        ]
        .iter()
        .any(|name| it.is(name))
    };
    // A domain may be called "Log", and so may the whole document.
    let level = sections
        .iter()
        .filter(is_fixed)
        .map(|it| it.level)
        .min()
        .unwrap_or(2);
    let is_title = |it: &Section| it.level < level && sections.first() == Some(it);
    within(sections, lines, |it| {
        it.level <= level.max(2) && it.is_progress() && !is_title(it)
    })
}
