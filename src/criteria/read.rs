//! Finds the PRD among a draft's files, and the criteria among its lines.

use std::collections::HashSet;

use super::layout::{self, Role};
use super::{Criterion, FrontMatter, Prd, Section};
use crate::decision::annex;
use crate::files::{Files, is_note, plain_lines};
use crate::finding::Finding;
use crate::policy::Malformed;
use crate::source::pattern;
use crate::wording::{excerpt, grouped, list};

pub const MAX_BYTES: usize = 2 << 20;
pub const MAX_CRITERIA: usize = 2_000;
pub const UNREADABLE: &str = "unreadable_criterion";
const FORM: &str =
    "Write it as “- [ ] ISC-C1: what is true when it is done | Verify: Test: how to tell”.";

pattern!(HINT, r"(?i)ISC[-‐‑–]|prd");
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

pub fn recognises(files: &Files) -> bool {
    !documents(files).is_empty()
}

/// A PRD may quote code of another kind, and is still a PRD.
pub fn declares_itself(files: &Files) -> bool {
    files.keys().all(|it| is_note(it) || is_provenance(it)) && documents(files).iter().any(says_so)
}

fn says_so(prd: &Prd) -> bool {
    prd.front.text("prd").is_some_and(|it| it == "true")
}

/// A line with its checkbox, if it has one, cleared.
pub fn unticked(line: &str) -> String {
    pattern!(TICK, r"^([\s>]*(?:[-*+]|\d+[.)])\s+)\[[xX]\]");
    TICK.replace(line, "$1[ ]").into_owned()
}

/// The files that say they are PRDs, or that hold criteria.
pub fn documents(files: &Files) -> Vec<Prd> {
    let likely = files
        .iter()
        .filter(|(path, text)| is_note(path) && HINT.is_match(text));
    let mut all = Vec::from_iter(likely.map(|(path, text)| document(path, text)));
    all.retain(|it| {
        says_so(it) || !it.criteria.is_empty() || it.section("IDEAL STATE CRITERIA").is_some()
    });
    all
}

pub fn compile(files: &Files) -> Result<Prd, Malformed> {
    let refuse = |finding: Finding| Malformed {
        findings: vec![finding],
        claims: Vec::new(),
    };
    if let Some((path, _)) = files.iter().find(|(_, text)| text.len() > MAX_BYTES) {
        let message = format!(
            "The file is larger than the limit of {} MiB.",
            MAX_BYTES >> 20
        );
        return Err(refuse(
            Finding::error("limit_exceeded", message).in_file(path),
        ));
    }
    let mut found = documents(files);
    if found.len() > 1 {
        let names = list(found.iter().take(10).map(|it| &it.file));
        let finding = Finding::error(
            "syntax",
            format!("A draft is one PRD, and {names} are each one."),
        );
        return Err(refuse(finding.with_remedy(
            "Make a draft of each, and link them with parent and children.",
        )));
    }
    let rest = Vec::from_iter(files.iter().filter(|(path, _)| !is_provenance(path)));
    let mut prd = match (found.pop(), &rest[..]) {
        (Some(prd), _) => prd,
        (None, [(path, text)]) if is_note(path) || HINT.is_match(text) => document(path, text),
        _ => {
            let finding = Finding::error("syntax", "The draft has no PRD.");
            return Err(refuse(
                finding.with_remedy("Send one Markdown file that lists its criteria."),
            ));
        }
    };
    let mut findings = Vec::new();
    for (path, text) in files.iter().filter(|(path, _)| **path != prd.file) {
        if is_provenance(path) && prd.provenance.is_none() {
            let read = annex::provenance(path, text, &mut findings);
            prd.claims.extend(read.claim.clone());
            prd.provenance = Some((path.clone(), read));
        } else if is_note(path) {
            prd.claims.extend(document(path, text).claims);
        } else {
            let finding = Finding::error(
                "unexpected_file",
                "A criteria draft has no use for this file.",
            );
            findings.push(
                finding
                    .in_file(path)
                    .with_remedy("Send the PRD, and any markers in provenance.yaml."),
            );
        }
    }
    if prd.criteria.len() > MAX_CRITERIA {
        let message = format!(
            "The document has more criteria than the limit of {}.",
            grouped(MAX_CRITERIA)
        );
        findings.push(
            Finding::error("limit_exceeded", message)
                .in_file(&prd.file)
                .with_remedy("Split it into child PRDs."),
        );
    }
    match findings.is_empty() {
        true => Ok(prd),
        false => Err(Malformed {
            findings,
            claims: prd.claims,
        }),
    }
}

fn is_provenance(path: &str) -> bool {
    matches!(
        path,
        "provenance.yaml" | "provenance.yml" | "provenance.json"
    )
}

pub fn document(file: &str, text: &str) -> Prd {
    let text = plain_lines(text);
    let lines = Vec::from_iter(text.lines());
    let mut faults = Vec::new();
    let front = FrontMatter::read(file, &lines, &mut faults);
    let (roles, sections) = layout::read(&lines, front.lines.as_ref().map_or(0, |it| *it.end()));
    let page = Page {
        file,
        lines: &lines,
        roles: &roles,
        sections: &sections,
    };
    let criteria = page.criteria(&mut faults);
    Prd {
        file: file.to_owned(),
        claims: Vec::from_iter(front.claim(file)),
        text,
        front,
        sections,
        criteria,
        faults,
        provenance: None,
    }
}

struct Page<'a> {
    file: &'a str,
    lines: &'a [&'a str],
    roles: &'a [Role],
    sections: &'a [Section],
}

impl Page<'_> {
    fn criteria(&self, faults: &mut Vec<Finding>) -> Vec<Criterion> {
        let is_title = |it: &Section| {
            it.level == 1
                && self.sections.iter().any(|other| other.level > 1)
                && self.sections.first() == Some(it)
        };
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
                group = (!is_whole).then(|| section.title.clone());
            }
            let is_text = self.roles[at] == Role::Text;
            if let Some(label) = LABEL.captures(line).filter(|_| is_text) {
                group = Some(label[1].trim_end_matches(':').to_owned());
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
        let mut last = first;
        for (at, line) in self.lines.iter().enumerate().skip(first + 1) {
            let words = line[indent(line)..].trim();
            let is_under = indent(line) > indent(self.lines[first]);
            if words.is_empty()
                || self.roles[at] != Role::Text
                || CHECKBOX.is_match(line)
                    && !words.starts_with("[E]")
                    && !words.starts_with("[I]")
                    && !words.starts_with("[R]")
                || hides_id(line)
                // A second method is another criterion's.
                || [*line, joined.as_str()].iter().all(|it| it.contains("| Verify:")) && !VERIFY_LINE.is_match(line)
            {
                break;
            } else if VERIFY_LINE.is_match(line) {
                let method = BULLET.replace(words, "");
                joined = format!(
                    "{} | {}",
                    joined.trim_end().trim_end_matches('|'),
                    method.trim_start_matches('|')
                );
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
                details
                    .last_mut()
                    .unwrap_or(&mut joined)
                    .extend([" ", words]);
            }
            last = at;
        }
        let squeezed = |it: &String| Vec::from_iter(it.split_whitespace()).join(" ");
        Some(Criterion {
            details: details.iter().map(squeezed).collect(),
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
        let has_method = line.contains("| Verify:") && !line.contains('`');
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
