//! When a run waits for a person, and what it asks.

use super::*;
use crate::decision::trace::JudgementState;

const FEE: &str = r#"
id: fee
hit_policy: FIRST
inputs:
  - {name: days, type: number}
  - {name: hardship, expression: claim.in_hardship, type: boolean, judgement: true, cites: {clause: "5"}}
  - {name: means, type: number, judgement: true}
outputs: [{name: fee, type: number}]
rules:
  - {when: {days: "<= 7", hardship: true}, then: {fee: 0}, cites: {clause: "2"}}
  - {when: {days: "(7..30]", hardship: True}, then: {fee: 1}}
  - {when: {days: "(7..30]", means: "< days"}, then: {fee: 1}}
  - {when: {days: "(30..60]", means: "<= days"}, then: {fee: 2}}
  - {when: {days: "(30..60]", means: "> days"}, then: {fee: 2.0}}
  - {when: {days: "> 60"}, then: {fee: {feel: means / 100}}}
default: {fee: 0}
cites: {clause: "1"}
"#;

#[test]
fn only_what_can_change_the_outcome_is_asked() {
    let decision = table(FEE);
    for (days, answers, expected) in [
        (3, "{}", r#"{"fee":0}"#),
        (10, "{}", "asks hardship, means"),
        (10, "hardship: true", r#"{"fee":1}"#),
        (10, "hardship: false", "asks means"),
        (10, "means: 9.99", r#"{"fee":1}"#),
        (10, "{means: 10, hardship: false}", r#"{"fee":0}"#),
        (40, "{}", r#"{"fee":2}"#),
        (70, "{}", "asks means"),
        (70, "means: 300", r#"{"fee":3}"#),
    ] {
        assert_eq!(
            answered(&decision, &format!("days: {days}"), answers),
            expected,
            "{days} {answers}"
        );
    }
    for (answers, expected) in [
        ("hardship: 'yes'", "[hardship]"),
        ("days: 1", "[days]…not a question"),
    ] {
        assert_lines(&[answered(&decision, "days: 3", answers)], &[expected]);
    }
}

#[test]
fn a_caller_cannot_send_a_judgement() {
    let decision = table(FEE);
    assert_outcome(
        &decision,
        "{days: 3, hardship: true}",
        "invalid_input [hardship]…for a person",
    );
    assert_outcome(
        &decision,
        "{days: 3, claim: {in_hardship: null}}",
        "invalid_input [claim.in_hardship]",
    );
    let (facts, answers) =
        decision.split_answers(&yaml("{days: 3, means: 1, claim: {in_hardship: true}}"));
    assert_eq!(
        (facts, json!(answers)),
        (
            yaml("{days: 3, claim: {}}"),
            yaml("{hardship: true, means: 1}")
        )
    );
    assert_eq!(
        Vec::from_iter(decision.facts().into_iter().map(|it| it.path)),
        [["days"]]
    );
}

#[test]
fn a_run_that_needs_no_answer_names_every_row_that_could_decide_it() {
    let step = trace(&table(FEE), "days: 3", "{}", None).remove(0);
    assert_eq!(
        Vec::from_iter(step.rules.iter().map(|it| (it.number, it.conditional))),
        [(1, true)]
    );
    assert!(step.default.unwrap().conditional);
    assert_eq!(step.clauses, ["2", "5", "1"]);
    assert_eq!(step.inputs[1].judgement, Some(JudgementState::Irrelevant));
}

#[test]
fn it_waits_if_only_some_answers_fail_and_fails_if_all_do() {
    let decision = table(
        &FEE.replace("default: {fee: 0}", "")
            .replace("(30..60]", "(30..40]"),
    );
    assert_eq!(outcome(&decision, "days: 3"), "asks hardship");
    assert_outcome(&decision, "days: 50", "no_match");
}

/// Sixty judgements, where rule `n` needs `a{n}` and `b{n}` together.
fn pairs(policy: &str, outcome_of: impl Fn(usize) -> usize) -> Decision {
    let inputs = |side| {
        (0..30).map(
            move |n| json!({"name": format!("{side}{n}"), "type": "boolean", "judgement": true}),
        )
    };
    let rule = |n| json!({"when": {format!("a{n}"): true, format!("b{n}"): true}, "then": {"v": outcome_of(n)}});
    let file = json!({
        "id": "t", "hit_policy": policy, "inputs": Vec::from_iter(inputs("a").chain(inputs("b"))),
        "outputs": [{"name": "v", "type": "number"}],
        "rules": Vec::from_iter((0..30).map(rule)), "default": {"v": 0},
    });
    table(&file.to_string())
}

#[test]
fn sixty_judgements_are_still_decided_exactly() {
    assert_eq!(outcome(&pairs("FIRST", |_| 0), "{}"), r#"{"v":0}"#);
    assert_eq!(outcome(&pairs("ANY", |_| 0), "{}"), r#"{"v":0}"#);
    assert_eq!(
        outcome(&pairs("FIRST", |n| usize::from(n < 2)), "{}"),
        "asks a0, a1, b0, b1"
    );
    // Its 2^30 lists are past the bound, so it asks rather than guess.
    assert_eq!(
        outcome(&pairs("COLLECT", |n| n), "{}").split(", ").count(),
        60
    );
}
