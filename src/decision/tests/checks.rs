//! Citations, markers, TODOs, test files and comparison.

use super::*;
use crate::finding::Reason;

const TERMS: &str = "4 Late returns

(1) No fee is due if an item is no more than 7 days late.

(2) Otherwise a flat fee of $12.50 is due.

(3) The librarian may waive a fee in case of hardship.

(4) A member aged 18 or more is an adult.
";

const TABLE: &str = r#"id: fee
hit_policy: FIRST
inputs:
  - {name: days, type: number, cites: {quote: "days late"}}
  - {name: hardship, type: boolean, judgement: true}
outputs: [{name: fee, type: number}]
rules:
  - {id: grace, when: {days: "<= 7"}, then: {fee: 0}, cites: {quote: "no more than 7 days"}}
  - {when: {hardship: false}, then: {fee: 12.50}, cites: [{clause: "4(2)"}]}
default: {fee: 0}
provenance:
  unmapped:
    - {quote: may waive, reason: discretion, note: For the librarian}
    - {clause: "4(3)", reason: Discretion, note: Case by case}
"#;

fn terms() -> Source {
    Source::split(TERMS.into()).unwrap()
}

fn findings(decision: &Decision, source: Option<&Source>) -> Vec<String> {
    decision.check(source).findings.iter().map(line).collect()
}

#[test]
fn citations_and_markers_resolve_through_the_source() {
    let (decision, source) = (table(TABLE), terms());
    let checked = decision.check(Some(&source));
    assert_eq!(Vec::from_iter(checked.cited), ["4(1)", "4(2)"]);
    let [marker] = &checked.markers[..] else {
        panic!("{:?}", checked.markers)
    };
    assert_eq!(
        (marker.clause.as_str(), marker.reason),
        ("4(3)", Reason::Discretion)
    );
    assert_eq!(
        marker.text,
        "The librarian may waive a fee in case of hardship."
    );
    assert_eq!(
        marker.note.as_deref(),
        Some("For the librarian\nCase by case")
    );
    assert_lines(
        &findings(&decision, Some(&source)),
        &[":10 uncited_rule The default"],
    );

    let fired = trace(&decision, "days: 1", "{}", Some(&source))
        .remove(0)
        .rules
        .remove(0);
    assert_eq!(
        (fired.id.as_deref(), fired.conditional),
        (Some("grace"), false)
    );
    assert_eq!(
        json!(fired.cites),
        json!([{"clause": "4(1)", "quote": "no more than 7 days"}])
    );
    assert_eq!(fired.when[0].text, "<= 7");
}

#[test]
fn citations_are_checked_only_against_a_pinned_source() {
    let broken = (TABLE
        .replace("days late", "weeks late")
        .replace("than 7", "than 8"))
    .replace("\"4(3)\"", "\"4(9)\"")
    .replace(", cites: [{clause: \"4(2)\"}]", "")
        + "cites: {clause: \"5\"}";
    let decision = table(&broken);
    assert_lines(&findings(&decision, None), &[]);
    assert_lines(
        &findings(&decision, Some(&terms())),
        &[
            ":14 bad_citation An unmapped entry",
            ":15 bad_citation The table",
            ":4 bad_citation The input “days”",
            ":8 bad_citation Rule grace",
            ":9 uncited_rule Rule 2",
        ],
    );
}

#[test]
fn a_todo_blocks_signing_but_can_be_tried() {
    let decision = draft(&[(
        "workflow.yaml",
        "nodes:
  - {id: todo_age, todo: {fact: age, clause: 4(1), type: number}}
  - {id: adult, expression: age >= 18, inputs: [todo_age], cites: {clause: 4(4)}}",
    )]);
    assert_lines(
        &findings(&decision, Some(&terms())),
        &["workflow.yaml:2 todo_open…“age”"],
    );
    assert_eq!(
        Vec::from_iter(decision.check(Some(&terms())).cited),
        ["4(4)"]
    );
    assert_eq!(outcome(&decision, "todo_age: 20"), r#"{"adult":true}"#);
}

#[test]
fn a_failing_test_shows_expected_against_actual() {
    let tests = "- {name: by value, inputs: {days: 9, hardship: false}, expect: {fee: 12.5}}
- {name: waits, inputs: {days: 9}, expect: {status: awaiting_judgement}}
- {name: refused, inputs: {}, expect: {error: invalid_input}}
- {name: wrong, inputs: {days: 1}, expect: {fee: 1}}
- {name: unanswered, inputs: {days: 9}, expect: {fee: 0}}
- {name: other error, inputs: {}, expect: {error: no_match}}
";
    let decision = draft(&[("t.dmn.yaml", TABLE), ("tests/t.yaml", tests)]);
    assert_lines(
        &findings(&decision, None),
        &[
            r#"tests/t.yaml:4 test_failed The test “wrong” expected {"fee":1}, but got {"fee":0}."#,
            "tests/t.yaml:5 test_failed…a wait for judgement on hardship",
            "tests/t.yaml:6 test_failed…the error no_match, but got the error invalid_input",
        ],
    );
    assert_eq!(
        decision.check(None).findings[0].witness,
        Some(json!({"days": 1}))
    );

    let broken = "- {name: a, inputs: {}, expected: 1}\n- {name: b, inputs: {}, expect: {}}\n- {name: c, inputs: {}, expect: {error: nomatch}}";
    assert_lines(
        &refusals(&[("t.dmn.yaml", TABLE), ("tests/t.yaml", broken)]),
        &[
            ":1 unknown_key…“expect”",
            ":1 missing_key",
            ":2 wrong_shape…tests nothing",
            ":3 unknown_value…“no_match”",
        ],
    );
}

#[test]
fn only_drafts_with_the_same_logic_are_called_equivalent() {
    let compared = |from, to| {
        table(&TABLE.replace(from, to))
            .compare(&table(TABLE))
            .equivalent
    };
    for (from, to) in [
        ("<= 7", "<=7"),
        ("4(2)", "4(1)"),
        ("id: grace", "annotation: x"),
        ("{hardship:", "{days: '-', hardship:"),
    ] {
        assert_eq!(compared(from, to), Some(true), "{to}");
    }
    for (from, to) in [
        ("<= 7", "< 7"),
        ("12.50", "12"),
        ("FIRST", "ANY"),
        (", judgement: true", ""),
        ("default: {fee: 0}", ""),
    ] {
        assert_eq!(compared(from, to), Some(false), "{to}");
    }
}

#[test]
fn comments_can_attach_to_each_rule_and_the_default() {
    let places = table(TABLE).rules().into_iter();
    let places: Vec<String> = places
        .map(|it| format!("{} {} {} {}", it.line, it.rule, it.named, it.text))
        .collect();
    assert_lines(
        &places,
        &[
            "8 grace true days: …7…→ fee: 0",
            "9 2 false hardship: …→ fee: 12.50",
            "10 default true",
        ],
    );
}
