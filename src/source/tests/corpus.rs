//! Tests against the shared corpus of real policy and its model-written labels.

use std::fs;

use serde_json::Value;

use super::{outline, split};
use crate::shared_data::shared;
use crate::source::{Clause, Role, Source};

struct Document {
    name: String,
    source: Source,
    expected: Value,
}

fn documents() -> Vec<Document> {
    let Some(corpus) = shared("corpus") else {
        return Vec::new();
    };
    let folders = fs::read_dir(corpus)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let read = |folder: std::path::PathBuf| {
        let labels = fs::read_to_string(folder.join("expected.yaml")).unwrap();
        let expected: Value = serde_saphyr::from_str(&labels).unwrap();
        let text = fs::read_to_string(folder.join(expected["source"].as_str().unwrap())).unwrap();
        let name = folder.file_name().unwrap().to_string_lossy().into_owned();
        Document {
            name,
            source: split(&text),
            expected,
        }
    };
    let documents: Vec<_> = folders.filter(|path| path.is_dir()).map(read).collect();
    assert!(documents.len() >= 10);
    documents
}

fn list<'a>(value: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    value[key].as_array().into_iter().flatten()
}

#[test]
fn every_labelled_quote_is_in_the_clause_that_its_label_names() {
    for Document {
        name,
        source,
        expected,
    } in documents()
    {
        let labelled =
            ["discretion", "not_discretion", "decisions"].map(|key| list(&expected, key));
        for label in labelled.into_iter().flatten() {
            let (id, quote) = (label["clause"].as_str().unwrap(), label["quote"].as_str());
            let found = source.resolve(None, quote).unwrap();
            assert!(
                found
                    .iter()
                    .all(|c| c.is_operative() || c.role == Role::TableHeader),
                "{name} {id}"
            );
            if id.contains(|c: char| c.is_ascii_digit()) {
                assert_eq!(
                    source.resolve(Some(id), quote),
                    Ok(found.clone()),
                    "{name} {id}"
                );
                let named = source.resolve(Some(id), None).unwrap()[0];
                assert!(
                    found[0] == named || found[0].id == format!("{}-closing", named.id),
                    "{name} {id}"
                );
            }
            for fact in list(label, "facts") {
                let found = source.resolve(None, fact["quote"].as_str());
                assert!(found.is_ok(), "{name} {id}: {found:?}");
            }
        }
    }
}

#[test]
fn clauses_have_their_roles_and_parents() {
    let expected = [
        ("au-reasonable-excuse-2018", "6", Role::Heading, None),
        (
            "au-reasonable-excuse-2018",
            "5(2)(b)-example",
            Role::Example,
            Some("5(2)(b)"),
        ),
        (
            "au-reasonable-excuse-2018",
            "5(2)(i)",
            Role::Provision,
            Some("5(2)"),
        ),
        (
            "au-reasonable-excuse-2018",
            "6(4)-heading",
            Role::Heading,
            Some("6"),
        ),
        (
            "au-reasonable-excuse-2018",
            "6(4)-closing",
            Role::Closing,
            Some("6(4)"),
        ),
        (
            "au-reasonable-excuse-2018",
            "6(4)(e)",
            Role::Provision,
            Some("6(4)"),
        ),
        (
            "au-reasonable-excuse-2018",
            "6(4)(h)-closing",
            Role::Closing,
            Some("6(4)(h)"),
        ),
        ("ca-citizenship", "5(1)(c.1)", Role::Repealed, Some("5(1)")),
        (
            "ca-employment-insurance",
            "7(2)-table/9",
            Role::TableRow,
            Some("7(2)-table"),
        ),
        (
            "ca-employment-insurance",
            "7(6)-heading",
            Role::Heading,
            Some("7"),
        ),
        (
            "eu-air-passenger",
            "6(1)(ii)",
            Role::Provision,
            Some("6(1)"),
        ),
        ("nz-holidays", "68-note-5", Role::Note, Some("68")),
        (
            "uk-british-nationality",
            "1(5)-closing",
            Role::Closing,
            Some("1(5)"),
        ),
        ("us-head-start", "(a)", Role::Heading, None),
        (
            "us-home-sale-exclusion",
            "121(b)(2)",
            Role::Provision,
            Some("121(b)"),
        ),
        (
            "us-tts-travel-guide",
            "laundry-expenses/1",
            Role::Provision,
            Some("laundry-expenses"),
        ),
    ];
    for Document { name, source, .. } in documents() {
        for (_, id, role, parent) in expected.iter().filter(|row| row.0 == name) {
            let clause = source.clause(id).unwrap();
            assert_eq!(
                (clause.role, clause.parent.as_deref()),
                (*role, *parent),
                "{name} {id}"
            );
        }
    }
}

/// Wraps each line as a text editor would. Headings and rows cannot be wrapped.
fn wrap(text: &str, columns: usize) -> String {
    let mut wrapped = String::new();
    for line in text.lines() {
        let is_row = line.contains('\t') && !line.starts_with('(');
        let mut width = 0;
        for (at, word) in line.split(' ').enumerate() {
            let length = word.chars().count();
            if at > 0 && width + 1 + length > columns && !is_row && !line.starts_with('#') {
                wrapped.push('\n');
                width = 0;
            } else if at > 0 {
                wrapped.push(' ');
                width += 1;
            }
            wrapped.push_str(word);
            width += length;
        }
        wrapped.push('\n');
    }
    wrapped
}

/// Each paragraph on one line, as a word processor holds it.
fn unwrap_paragraphs(source: &Source) -> String {
    if !source.text().starts_with('#') {
        return source.text().to_owned();
    }
    let paragraph = |clause| {
        let text = source.verbatim(clause);
        let words: Vec<_> = text.split_whitespace().collect();
        let indent = &text[..text.len() - text.trim_start().len()];
        format!("{indent}{}\n\n", words.join(" "))
    };
    source.clauses().iter().map(paragraph).collect()
}

fn flatten(text: &str) -> String {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.map(|line| format!("{line}\n")).collect()
}

/// Without Markdown, as text extracted from a rendered page is.
fn extracted(source: &Source) -> String {
    let line = |clause: &Clause| format!("{} {}\n", clause.label, clause.words);
    flatten(&source.clauses().iter().map(line).collect::<String>())
}

#[test]
fn layout_does_not_change_the_clauses() {
    let mut faults = String::new();
    for Document { name, source, .. } in documents() {
        let text = unwrap_paragraphs(&source);
        let layouts = [
            ("CRLF", source.text().replace('\n', "\r\n")),
            ("60 columns", wrap(&text, 60)),
            ("80 columns", wrap(&text, 80)),
            ("flat", flatten(&text)),
            ("flat at 60 columns", wrap(&flatten(&text), 60)),
            ("flat at 80 columns", wrap(&flatten(&text), 80)),
        ];
        for (layout, text) in layouts {
            let (before, after) = (outline(&source), outline(&split(&text)));
            // In unnumbered prose, nothing shows that a paragraph ends on a full line.
            let evident = !(name == "us-tts-travel-guide" && layout.starts_with("flat at"));
            if evident && before != after {
                let diff = similar::TextDiff::from_lines(&before, &after);
                faults.push_str(&format!(
                    "{name}, {layout}:\n{}",
                    diff.unified_diff().context_radius(1)
                ));
            }
        }
    }
    assert!(faults.is_empty(), "{faults}");
}

#[test]
fn operative_clauses_survive_the_loss_of_markdown() {
    for Document { name, source, .. } in documents() {
        if !source.text().starts_with('#') {
            continue;
        }
        let plain = split(&extracted(&source));
        for clause in source
            .clauses()
            .iter()
            .filter(|clause| clause.is_operative())
        {
            let same = |other: &&Clause| other.words == clause.words && other.role == clause.role;
            // Without its marks this heading reads as an instruction, and is kept as one.
            if clause.id.starts_with("dont-forget") {
                assert!(
                    plain.clauses().iter().any(|other| same(&other)),
                    "{name} {}",
                    clause.id
                );
            } else {
                assert!(
                    plain.clause(&clause.id).filter(same).is_some(),
                    "{name} {}",
                    clause.id
                );
            }
        }
    }
}
