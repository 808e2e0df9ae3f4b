//! Tests of splitting: one case for each convention, the limits, and what holds for any text.

mod citations;
mod corpus;

use std::collections::HashMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn split(text: &str) -> Source {
    let source = Source::split(text.into()).unwrap();
    assert_well_formed(&source);
    source
}

/// The spans tile the text, the ids are unique, and each parent comes before its children.
fn assert_well_formed(source: &Source) {
    let mut depths = HashMap::new();
    let mut end = 0;
    for clause in source.clauses() {
        assert_eq!(clause.span.start, end, "{clause:?}");
        assert!(!source.verbatim(clause).is_empty(), "{clause:?}");
        end = clause.span.end;
        let depth = clause.parent.as_ref().map_or(0, |id| depths[id] + 1);
        assert_eq!(clause.depth, depth, "{clause:?}");
        assert!(depths.insert(&clause.id, depth).is_none(), "{clause:?}");
    }
    assert_eq!(end, source.text().len());
}

/// A line for each clause: its id, indented by depth, and any role but provision.
fn outline(source: &Source) -> String {
    let line = |clause: &Clause| {
        let indent = "  ".repeat(clause.depth);
        match clause.role {
            Role::Provision => format!("{indent}{}\n", clause.id),
            role => format!("{indent}{} {role}\n", clause.id),
        }
    };
    source.clauses().iter().map(line).collect()
}

#[test]
fn each_convention_gives_its_outline_however_the_file_was_saved() {
    let mut faults = String::new();
    let cases = format!("\n{}", include_str!("tests/cases.txt"));
    for case in cases.split("\n=== ").skip(1) {
        let (name, case) = case.split_once('\n').unwrap();
        let (text, expected) = case.split_once("-->\n").unwrap();
        let saved = [
            text.to_owned(),
            format!("\u{feff}{}", text.replace('\n', "\r\n")),
            text.replace('\n', " \r"),
            text.replace(") ", ")\u{a0}"),
        ];
        let mut outlines = saved.iter().map(|text| outline(&split(text))).enumerate();
        if let Some((variant, wrong)) = outlines.find(|(_, found)| found.trim() != expected.trim())
        {
            faults.push_str(&format!("{name}, variant {variant}:\n{wrong}"));
        }
    }
    assert!(faults.is_empty(), "{faults}");
}

#[test]
fn words_keep_punctuation_and_lose_markup() {
    let source = split(
        "* **(a)** the “_due_\n  date”, [as set](http://x.test) by <name>, is 2*3*4&nbsp;days<br>late",
    );
    let clause = &source.clauses()[0];
    assert_eq!(clause.label, "(a)");
    assert_eq!(
        clause.words,
        "the “due date”, as set by <name>, is 2*3*4 days late"
    );
}

#[test]
fn an_inline_limb_starts_at_its_own_label() {
    let source = split("**(a) Overview.** (1) Staff must attend.\n");
    let texts: Vec<_> = source
        .clauses()
        .iter()
        .map(|c| source.verbatim(c))
        .collect();
    assert_eq!(texts, ["**(a) Overview.** ", "(1) Staff must attend.\n"]);
}

#[test]
fn rows_give_their_cells() {
    let source = split("| A | B |\n|---|---|\n| **x** \\| y | |\n\nItem\tAge\tFee\n1\t\t$5\n");
    let cells: Vec<_> = source.clauses().iter().map(|c| source.cells(c)).collect();
    assert_eq!(
        cells,
        [
            vec!["A", "B"],
            vec!["x | y", ""],
            vec!["Item", "Age", "Fee"],
            vec!["1", "", "$5"]
        ]
    );
    let rows: Vec<_> = source.children("text-table").map(|c| &c.id).collect();
    assert_eq!(rows, ["text-table/1"]);
}

#[test]
fn unnumbered_ids_survive_edits_under_other_headings() {
    let id_of_laundry = |text: &str| {
        split(text).resolve(None, Some("Four nights")).unwrap()[0]
            .id
            .clone()
    };
    let before = "## Taxis\n\nShare one.\n\n## Laundry\n\nFour nights are needed.\n";
    let after = format!(
        "## Hotels\n\nBook early.\n\n{}",
        before.replace("one.", "one.\n\nTip well.")
    );
    assert_eq!(id_of_laundry(before), "laundry/1");
    assert_eq!(id_of_laundry(&after), "laundry/1");
}

#[test]
fn a_stored_source_works_as_the_original() {
    let source = split("1 (1) A fee is due.\n(2) It is $5.");
    assert!(source.clause("1(2)").is_some());
    let json = serde_json::to_value(&source).unwrap();
    assert_eq!(
        json.as_object().unwrap().keys().collect::<Vec<_>>(),
        ["text", "clauses"]
    );
    let stored: Source = serde_json::from_value(json).unwrap();
    assert_eq!(stored, source);
    assert_eq!(
        stored.resolve(Some("s 1(2)"), Some("$5")).unwrap()[0].words,
        "It is $5."
    );
}

#[test]
fn documents_past_a_limit_are_refused() {
    let refusal = |text: String| Source::split(text).unwrap_err();
    assert!(matches!(refusal(" \n---\n".into()), SplitError::Empty));
    assert!(matches!(
        refusal("a".repeat(MAX_BYTES + 1)),
        SplitError::TooLarge
    ));
    assert!(matches!(
        refusal("a\n".repeat(MAX_LINES + 1)),
        SplitError::TooManyLines
    ));
    assert!(matches!(
        refusal("a\n\n".repeat(MAX_CLAUSES + 1)),
        SplitError::TooManyClauses
    ));
    let nested = |levels| {
        (0..levels)
            .map(|n| format!("{}- a\r\n", "  ".repeat(n)))
            .collect::<String>()
    };
    assert!(Source::split(nested(MAX_DEPTH + 1)).is_ok());
    assert!(matches!(
        refusal(nested(MAX_DEPTH + 2)),
        SplitError::TooDeep { line: 34 }
    ));
}

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "\n", "\n", "\n", "\n", "\n\n", "\r\n", "\r", " ", "    ", "\t", "\u{a0}", "\u{feff}", "(1) ", "(2) ",
    "(a) ", "(b) ", "(h) ", "(i) ", "(ii) ", "(A) ", "(aa)", "(1A) ", "1. ", "2. ", "a) ", "5 ", "5", "4.2 ",
    "§ 3 ", "Article 7", "Section 1 ", "Part 2", "SCHEDULE", "# ", "### ", "- ", "• ", "> ", "**", "_", "```",
    "---", "===", "|", "|---|", "Contents", "TABLE", "Note: ", "Example:", "[Repealed]", " to ", "Fees",
    "The fee is due", "unless", "“é” means ", ":", ";", ".", ",", "—", "&sect;", "<!--", "-->", "[a](#b)",
];

fn any_text() -> impl Strategy<Value = String> {
    let fragment =
        prop_oneof![30 => prop::sample::select(FRAGMENTS).prop_map(String::from), 1 => ".{0,4}"];
    prop::collection::vec(fragment, 0..70).prop_map(|parts| parts.concat())
}

proptest! {
    #![proptest_config(Config { cases: 1500, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_is_tiled_by_clauses_that_can_be_cited(text in any_text(), typed in any_text()) {
        let source = match Source::split(text) {
            Ok(source) => source,
            Err(error) => return { prop_assert!(matches!(error, SplitError::Empty)); Ok(()) },
        };
        assert_well_formed(&source);
        for clause in source.clauses() {
            let quote = Some(clause.words.as_str()).filter(|words| words.contains(char::is_alphabetic));
            let covered = source.resolve(Some(&clause.id), quote);
            prop_assert!(covered.as_ref().is_ok_and(|covered| covered.contains(&clause)), "{clause:?}: {covered:?}");
        }
        for found in [source.resolve(Some(&typed), None), source.resolve(None, Some(&typed))] {
            prop_assert_ne!(found, Ok(Vec::new()));
        }
    }
}
