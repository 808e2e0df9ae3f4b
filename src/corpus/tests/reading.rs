//! Reading labels, and writing them as drafts.

use super::{compile, corpus, report};
use crate::corpus::{Document, Draft, LABELS_FILE};
use crate::files::{Files, sha256};
use crate::finding::{Reason, Severity};

const TEXT: &str = "4 Late fees
(1) The fee for a late item is:
(a) $0.10, if it is no more than\u{a0}seven
days late; or
(b) $1,250, if it is more than seven days late;
unless the librarian is satisfied that there is hardship.
";

const LABELS: &str = r#"
title: Fees
origin: none
licence: none
source: source.txt
sha256: "HASH"
labels: model-labelled
discretion: [{clause: "4(1)", quote: "is satisfied"}]
not_discretion: [{clause: "4(1)", quote: "late; or (b)"}]
decisions:
  - clause: "4(1)"
    quote: "The fee for"
    facts:
      - {name: late, type: number, unit: days, quote: "no more than seven days"}
      - {name: hardship, type: boolean, judgement: true, quote: "there is hardship"}
    outcome: number
    rules:
      - {when: {hardship: "false", late: "<= 7"}, then: 0.10}
      - {when: {hardship: "false", late: "> 7"}, then: 1250}
    hard: [tiers, exception]
"#;

fn files(labels: &str) -> Files {
    Files::from([
        (LABELS_FILE.into(), labels.replace("HASH", &sha256(TEXT))),
        ("source.txt".into(), TEXT.into()),
    ])
}

pub fn fees() -> Document {
    Document::read(&files(LABELS)).unwrap()
}

#[test]
fn quotes_are_found_across_white_space_and_clauses() {
    let expected = fees().expected;
    let quote = &expected.decisions[0].facts[0].quote;
    assert_eq!(&TEXT[quote.span.clone()], "no more than\u{a0}seven\ndays");
    assert_eq!(quote.clauses, ["4(1)(a)"]);
    let across = &expected.not_discretion[0].quote;
    assert_eq!(across.clauses, ["4(1)(a)", "4(1)(b)"]);
}

#[test]
fn labels_that_do_not_fit_their_text_are_refused() {
    for (from, to, expected) in [
        ("HASH", "00", "not the text that was labelled"),
        ("source.txt", "other.txt", "“other.txt” is missing"),
        ("is satisfied", "is content", "is not in the text"),
        ("is satisfied", " ", "is not in the text"),
        ("is satisfied", "seven days", "more than once"),
        ("late: \"> 7\"", "lost: \"> 7\"", "“lost”, which is not"),
        ("name: hardship", "name: late", "two facts are named"),
        ("then: 1250", "then: true", "true is not a number"),
        ("then: 1250", "then: lots", "decisions[0].rules[1].then"),
        ("hard:", "herd:", "herd"),
        ("origin: none", "title: again", "line 3"),
    ] {
        let error = Document::read(&files(&LABELS.replace(from, to))).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn each_rule_cites_its_own_tier_and_judgement_is_marked() {
    let Document { source, expected } = fees();
    let decision = compile(&Draft::of(&expected.decisions[0], &source).files());
    let table = &decision.tables()[0];
    let cited = |at: usize| -> Vec<String> {
        let cites = table.rules[at].cites.iter();
        cites.flat_map(|it| it.clause_ids(Some(&source))).collect()
    };
    assert_eq!(cited(0), ["4(1)(a)", "4(1)-closing"]);
    assert_eq!(cited(1), ["4(1)(b)", "4(1)-closing"]);
    assert_eq!(table.rules[0].then[0].to_string().parse(), Ok(0.1));
    assert_eq!(table.inputs[0].name, "late_days");
    assert_eq!(table.inputs[1].question.as_deref(), Some("hardship"));
    let marker = &table.provenance.unmapped[0];
    assert_eq!(marker.citation.clause.as_deref(), Some("4(1)-closing"));
    assert_eq!(marker.reason, Reason::Discretion);
}

#[test]
fn every_golden_decision_makes_a_draft_that_cites_its_amounts() {
    for (name, Document { source, expected }) in corpus().unwrap_or_default() {
        for golden in &expected.decisions {
            let draft = Draft::of(golden, &source);
            let report = report(&compile(&draft.files()), &source);
            let errors: Vec<_> = report.with_severity(Severity::Error).collect();
            assert!(errors.is_empty(), "{name} {}: {errors:#?}", golden.clause);
            let has_amounts = golden.outcome == crate::corpus::ValueType::Number;
            for row in &draft.rows {
                assert_eq!(!row.clauses.is_empty(), has_amounts, "{name}: {row:?}");
            }
        }
    }
}
