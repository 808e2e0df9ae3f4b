//! Finds tables of contents, whose entries must not take the ids of the sections that they list.

use super::lines::{Kind, Line};
use super::{label, wording};

pattern!(
    TITLE,
    r"(?i)^(?:(?:table of )?(?:contents|provisions)|arrangement of (?:sections|regulations|clauses|rules)):?$"
);
pattern!(PAGE_NUMBER, r"(?:(?:\. ?){3,}|…+|\s)\s*\d{1,4}$");
pattern!(
    SET_OFF_PAGE_NUMBER,
    r"(?:(?:\. ?){3,}|…+|\t|\s\s)\s*\d{1,4}$"
);
pattern!(ANCHOR_LINK, r"^(?:[\d.]+\s+)?\[[^\]]+\]\(#[^)]*\)$");

pub fn mark(lines: &mut [Line]) {
    let mut at = 0;
    // Links that complete a sentence, as in "For a funeral you can use:", are the limbs of a rule.
    let mut in_sentence = false;
    while at < lines.len() {
        let titled = TITLE.is_match(&lines[at].shown);
        if lines[at].bullet.is_none() && label::parse(&lines[at].shown).is_none() {
            let text = &lines[at].shown;
            in_sentence = wording::leads_in(text) && wording::states_something(text);
        }
        if lines[at].kind == Kind::Text
            && !in_sentence
            && ANCHOR_LINK.is_match(lines[at].body)
            && lines[at].body.len() < 300
            && is_listed(&lines[at])
        {
            lines[at].kind = Kind::Contents;
        }
        at += 1;
        if titled {
            let candidates = lines[at..]
                .iter()
                .take_while(|line| could_be_entry(line))
                .count();
            let entries = count_entries(&lines[at..at + candidates]);
            for line in &mut lines[at..at + entries] {
                if line.kind != Kind::Decoration {
                    line.kind = Kind::Contents;
                }
            }
            at += entries;
        }
    }
}

fn is_listed(line: &Line) -> bool {
    (line.bullet.is_some() || label::parse(&line.shown).is_some())
        && !wording::has_obligation(&line.shown)
        && !wording::has_amount(&line.shown)
}

fn could_be_entry(line: &Line) -> bool {
    let text = &line.shown;
    let is_prose =
        wording::is_punctuated(text) && wording::states_something(text) && !text.ends_with('?');
    matches!(line.kind, Kind::Text | Kind::Heading(_) | Kind::Decoration)
        && text.len() <= 250
        && !is_prose
        && !TITLE.is_match(text)
}

/// The entries end where the document starts to repeat them, or else at the last page number.
fn count_entries(lines: &[Line]) -> usize {
    let keys: Vec<String> = lines.iter().map(key).collect();
    let repeats_opening = |at: &usize| {
        let opening = &keys[..(*at).min(3)];
        !keys[*at].is_empty() && opening.contains(&keys[*at])
    };
    let repeat = (1..lines.len()).find(repeats_opening);
    let lines = &lines[..repeat.unwrap_or(lines.len())];
    let is_paged = |line: &Line| SET_OFF_PAGE_NUMBER.is_match(line.body);
    let paged = lines.iter().rposition(is_paged).map(|last| last + 1);
    paged.or(repeat).unwrap_or(0)
}

/// What an entry and its heading have in common.
fn key(line: &Line) -> String {
    let title = PAGE_NUMBER.replace(&line.shown, "");
    // In "Part 1" the number is no page.
    let title = if title.contains([' ', '.']) || line.shown.contains("..") {
        &title
    } else {
        line.shown.as_str()
    };
    title
        .to_lowercase()
        .replace(|c: char| !c.is_alphanumeric(), "")
}
