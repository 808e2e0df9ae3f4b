//! Finds the criteria among a PRD's lines, and the lines that may have been meant as criteria.

use std::collections::HashSet;

use super::layout::{self, Role};
use super::{Criterion, Section};
use crate::decision::annex;
use crate::finding::Finding;
use crate::source::pattern;
use crate::wording::{excerpt, single_spaced};

pub const UNREADABLE: &str = "unreadable_criterion";
const METHOD: &str = "| Verify:";
const FORM: &str =
    "Write it as “- [ ] ISC-C1: what is true when it is done | Verify: Test: how to tell”.";

pattern!(BULLET, r"^[\s>]*(?:[-*+•]|\d{1,9}[.)])\s+");
pattern!(
    CHECKBOX,
    r"^[\s>]*(?:(?:[-*+•]|\d{1,9}[.)])\s*)?\[[^\]]{0,3}\](?:[^(:]|$)"
);
pattern!(
    BOXED_ID,
    r"(?i)(?:\[[^\]]{0,3}\]|^\W*\[x?\s)[\s*_`~\[]*ISC(?:\b|[\d_])"
);
pattern!(LEADING_ID, r"(?i)^[\W\d_]*(?:x\W+)?ISC[-‐‑–_ ]?[\w.-]*\d");
pattern!(BARE_ID, r"^\W*[CA]\d+\W*:");
pattern!(CODE_SPAN, r"`[^`]*`");
pattern!(VERIFY_LINE, r"(?i)^[\s>|*_+-]*Verify[*_]*\s*:");
pattern!(LABEL, r"^\*\*([^*]+)\*\*:?\s*$");
pattern!(NEW_BLOCK, r"^\s*(?:\||<|[-*_=]{3,}\s*$)");

pub struct Page<'a> {
    pub file: &'a str,
    pub lines: &'a [&'a str],
    pub roles: &'a [Role],
    pub sections: &'a [Section],
}

impl Page<'_> {
    pub fn criteria(&self, faults: &mut Vec<Finding>) -> Vec<Criterion> {
        let has_parts = self.sections.iter().any(|it| it.level > 1);
        let is_title =
            |it: &Section| it.level == 1 && has_parts && self.sections.first() == Some(it);
        let is_list =
            |it: &Section| it.mentions("criteria") && !it.mentions("cover") && !is_title(it);
        let in_list = layout::within(self.sections, self.lines.len(), is_list);
        let in_progress = layout::progress(self.sections, self.lines.len());
        let (mut criteria, mut unread) = (Vec::new(), Vec::new());
        let mut headings = self.sections.iter().peekable();
        let (mut group, mut at) = (None, 0);
        while let Some(line) = self.lines.get(at) {
            if let Some(section) = headings.next_if(|it| it.line <= at + 1) {
                let is_whole = section.is("IDEAL STATE CRITERIA")
                    || section.is("CRITERIA")
                    || is_title(section);
                group = (!is_whole).then(|| excerpt(&section.title));
            }
            let is_text = self.roles[at] == Role::Text;
            if let Some(label) = LABEL.captures(line).filter(|_| is_text) {
                group = Some(excerpt(label[1].trim_end_matches(':')));
            }
            match (is_text && Criterion::opens(line))
                .then(|| self.entry(at))
                .flatten()
            {
                Some(criterion) => {
                    at = criterion.last_line;
                    criteria.push(Criterion {
                        group: group.clone(),
                        ..criterion
                    });
                }
                None => {
                    unread.push(at);
                    at += 1;
                }
            }
        }
        // The log may tick off a criterion by its id without stating a second one.
        let stated = criteria.iter().filter(|it| !in_progress[it.line - 1]);
        let stated = HashSet::<String>::from_iter(stated.map(|it| it.id.to_uppercase()));
        criteria.retain(|it| {
            !in_progress[it.line - 1]
                || it.verify.is_some()
                || !stated.contains(&it.id.to_uppercase())
        });
        let suspects = unread.into_iter().filter_map(|at| {
            self.suspect(
                at,
                in_list[at] && !in_progress[at],
                in_progress[at],
                &stated,
            )
        });
        annex::add_capped(faults, suspects, "lines that look like criteria");
        criteria
    }

    /// The criterion that opens at a line, with the lines that it wraps onto and the items under it.
    fn entry(&self, first: usize) -> Option<Criterion> {
        let indent =
            |line: &str| line.len() - line.trim_start_matches([' ', '\t', '>', '\u{a0}']).len();
        let (mut joined, mut details) = (self.lines[first].to_owned(), Vec::<String>::new());
        let (mut last, margin) = (first, indent(self.lines[first]));
        let mut has_method = joined.contains(METHOD);
        for (at, line) in self.lines.iter().enumerate().skip(first + 1) {
            let words = line[indent(line)..].trim();
            let is_under = indent(line) > margin;
            if words.is_empty()
                || self.roles[at] != Role::Text
                || CHECKBOX.is_match(line)
                    && !words.starts_with("[E]")
                    && !words.starts_with("[I]")
                    && !words.starts_with("[R]")
                || hides_id(line)
                || Criterion::opens(line)
                // A second method is another criterion's.
                || has_method && line.contains(METHOD) && !VERIFY_LINE.is_match(line)
            {
                break;
            } else if VERIFY_LINE.is_match(line) {
                let method = BULLET.replace(words, "");
                joined.truncate(joined.trim_end().trim_end_matches('|').len());
                let end = joined.len();
                joined.extend([" | ", method.trim_start_matches('|')]);
                has_method |= joined[end..].contains(METHOD);
            } else if !is_under
                && (BULLET.is_match(line)
                    || NEW_BLOCK.is_match(line)
                    || LABEL.is_match(line)
                    || LEADING_ID.is_match(line))
            {
                break;
            } else if BULLET.is_match(line) {
                if LEADING_ID.is_match(line) {
                    break;
                }
                details.push(BULLET.replace(line, "").into_owned());
            } else {
                has_method |= details.is_empty() && words.contains(METHOD);
                details
                    .last_mut()
                    .unwrap_or(&mut joined)
                    .extend([" ", words]);
            }
            last = at;
        }
        Some(Criterion {
            details: details.iter().map(|it| single_spaced(it)).collect(),
            last_line: last + 1,
            ..Criterion::read(&joined, first + 1)?
        })
    }

    /// Why a line that was not read as a criterion might have been meant as one.
    fn suspect(
        &self,
        at: usize,
        in_list: bool,
        in_progress: bool,
        stated: &HashSet<String>,
    ) -> Option<Finding> {
        let line = self.lines[at];
        let has_id = hides_id(line) || Criterion::opens(line);
        let id = LEADING_ID.find(line).map(|it| it.as_str().to_uppercase());
        let id = id.as_deref().and_then(|it| Some(&it[it.find("ISC")?..]));
        let is_new_id = id.is_some_and(|it| !stated.contains(it));
        let has_method = line.contains(METHOD) && !line.contains('`');
        let (is_certain, cause, remedy) = match self.roles[at] {
            Role::Code | Role::FrontMatter => return None,
            _ if in_progress && id.is_some() && !is_new_id => return None,
            // Evidence in the log may quote a criterion.
            _ if in_progress && !CHECKBOX.is_match(line) && !line.contains('\r') => return None,
            Role::UnclosedCode if has_id => (
                true,
                "stands in a code fence that is never closed",
                "Close the fence above it.",
            ),
            Role::Comment if has_id => (
                false,
                "stands in a comment",
                "Take it out of the comment, or delete it.",
            ),
            Role::UnclosedCode | Role::Comment => return None,
            _ if Criterion::opens(line) => (true, "has an id and no words", FORM),
            _ if has_id => (
                CHECKBOX.is_match(line),
                "has a checkbox or an id that cannot be read",
                FORM,
            ),
            _ if CHECKBOX.is_match(line) && (in_list || has_method)
                || in_list && BARE_ID.is_match(line) =>
            {
                (false, "has no id that starts with ISC-", FORM)
            }
            _ if is_new_id && (in_list || stated.is_empty()) || has_method && !in_progress => {
                (false, "has no checkbox", FORM)
            }
            _ => return None,
        };
        let message = format!(
            "“{}” looks like a criterion but {cause}, so it does not count.",
            excerpt(line.trim())
        );
        let finding = if is_certain {
            Finding::error(UNREADABLE, message)
        } else {
            Finding::warning(UNREADABLE, message)
        };
        Some(finding.at(self.file, at + 1).with_remedy(remedy))
    }
}

/// Whether a checkbox and an id stand anywhere in a line, other than quoted as code.
fn hides_id(line: &str) -> bool {
    BOXED_ID.is_match(&CODE_SPAN.replace_all(line, "code"))
}
