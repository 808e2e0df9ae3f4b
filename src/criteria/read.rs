//! Finds the PRD among a draft's files, and puts its parts together.

use super::page::Page;
use super::{FrontMatter, Prd, layout};
use crate::decision::annex;
use crate::files::{Files, is_note, plain_lines};
use crate::finding::Finding;
use crate::policy::Malformed;
use crate::source::pattern;
use crate::wording::{grouped, list};

pub const MAX_BYTES: usize = 2 << 20;
pub const MAX_CRITERIA: usize = 2_000;

pattern!(HINT, r"(?i)ISC[-‐‑–]|prd");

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
