//! Workflows: the graph, gates and human decisions.

use super::*;
use crate::decision::trace::StepState;

const WORKFLOW: &str = r#"input_data:
  loan: {schema: schemas/loan.json}
  rate: {type: number, values: [1, 2]}
nodes:
  - {id: total due, expression: late fee.fee * rate, inputs: [late fee, rate]}
  - {id: late fee, decision: tables/fee.dmn.yaml, inputs: [loan, hardship]}
  - {id: scan, edge: {agent: scanner}, gate: {schema: schemas/scan.json}}
  - {id: ban, decision: tables/ban.dmn.yaml, inputs: [scan]}
"#;
const FEE: &str = r#"id: fee
hit_policy: FIRST
inputs:
  - {name: days, expression: loan.returned_on - loan.due_on, type: days}
  - {name: hardship, type: boolean, judgement: true, cites: {clause: "5"}}
outputs: [{name: fee, type: number}]
rules: [{when: {days: "> 7", hardship: false}, then: {fee: 12.50}}]
default: {fee: 0}
"#;
const BAN: &str = r#"id: ban
hit_policy: UNIQUE
inputs:
  - {name: damaged, expression: scan.damaged, type: boolean}
  - {name: excused, expression: hardship, type: boolean, judgement: true, cites: {clause: "6"}}
outputs: [{name: banned, type: boolean}]
rules: [{when: {damaged: true, excused: false}, then: {banned: true}}]
default: {banned: false}
"#;
const LOAN: &str = r##"{"$id": "https://example.org/loan.json", "type": "object", "required": ["due_on"],
 "additionalProperties": false,
 "properties": {"due_on": {"$ref": "common.json#/$defs/day"}, "returned_on": {"$ref": "#/properties/due_on"}}}"##;
const DRAFT: [(&str, &str); 6] = [
    ("workflow.yaml", WORKFLOW),
    ("tables/fee.dmn.yaml", FEE),
    ("tables/ban.dmn.yaml", BAN),
    ("schemas/loan.json", LOAN),
    (
        "schemas/common.json",
        r#"{"$defs": {"day": {"type": "string", "format": "date"}}}"#,
    ),
    (
        "schemas/scan.json",
        r#"{"type": "object", "properties": {"damaged": {"type": "boolean"}}}"#,
    ),
];
const ON_TIME: &str =
    "{loan: {due_on: 2027-01-01, returned_on: 2027-01-02}, rate: 2, scan: {damaged: false}}";

fn edited<T>(edits: &[(&str, &str)], read: impl Fn(&[(&str, &str)]) -> T) -> T {
    let edit = |text: &str| {
        edits.iter().fold(text.to_owned(), |text, (from, to)| {
            text.replacen(from, to, 1)
        })
    };
    let texts = DRAFT.map(|(_, text)| edit(text));
    read(&Vec::from_iter(
        DRAFT
            .iter()
            .zip(&texts)
            .map(|((path, _), text)| (*path, text.as_str())),
    ))
}

#[test]
fn outputs_hold_each_decision_and_expression() {
    let decision = draft(&DRAFT);
    assert_eq!(decision.check(None).findings, []);
    assert_eq!(
        outcome(&decision, ON_TIME),
        r#"{"late fee":{"fee":0},"total due":0,"ban":{"banned":false}}"#
    );
    let describe = |it: Fact| {
        format!(
            "{} {} {}",
            it.path.join("."),
            it.domain.unwrap().ty,
            it.required
        )
    };
    assert_eq!(
        Vec::from_iter(decision.facts().into_iter().map(describe)),
        [
            "loan.due_on date true",
            "loan.returned_on date true",
            "rate number true",
            "scan.damaged boolean true"
        ]
    );
    let aliased = edited(&[("late fee.fee", "late fee.output")], draft);
    assert_eq!(outcome(&aliased, ON_TIME), outcome(&decision, ON_TIME));
    let alone = draft(&[(
        "workflow.yaml",
        "input_data: {a: {type: date}}\nnodes: [{id: y, expression: a.year}]",
    )]);
    assert_eq!(outcome(&alone, "a: 2027-05-01"), r#"{"y":2027}"#);
}

#[test]
fn facts_and_gates_are_checked_first() {
    let decision = draft(&DRAFT);
    for (from, to, expected) in [
        (
            "01-01",
            "02-30",
            "invalid_input [loan.due_on]…fails its schema",
        ),
        ("due_on", "due", "invalid_input…“loan.due_on” is missing"),
        (
            "2, scan: {damaged: false}",
            "3, scan: {damaged: 1}",
            "invalid_input [rate, scan.damaged]",
        ),
        (
            ", scan: {damaged: false}",
            "",
            "invalid_input [scan] “scan” is missing",
        ),
        ("false", "1e999999999", "invalid_input [scan.damaged]"),
        (
            "01-02}, rate: 2, scan: {damaged: false}",
            "03-01}, rate: 2, scan: {}",
            "invalid_input [scan.damaged]",
        ),
        (
            "rate: 2",
            "rate: 2, excused: true",
            "invalid_input [excused]",
        ),
    ] {
        assert_outcome(&decision, &ON_TIME.replace(from, to), expected);
    }
}

#[test]
fn two_tables_share_a_question() {
    let decision = draft(&DRAFT);
    let inputs = ON_TIME.replace("01-02", "03-01").replace("false", "true");
    let waiting = evaluate(&decision, &yaml(&inputs), &json!({}), None)
        .unwrap()
        .conclusion;
    let Conclusion::AwaitingJudgement(questions) = waiting else {
        panic!("it must wait")
    };
    assert_eq!(
        Vec::from_iter(questions.iter().map(|it| (&*it.id, it.clauses.join(" ")))),
        [("hardship", "5 6".to_owned())]
    );
    let states = trace(&decision, &inputs, "{}", None)
        .into_iter()
        .map(|step| step.state);
    assert!(states.eq([
        StepState::AwaitingJudgement,
        StepState::Blocked,
        StepState::AwaitingJudgement
    ]));
    assert_eq!(
        answered(&decision, &inputs, "hardship: false"),
        r#"{"late fee":{"fee":12.50},"total due":25.00,"ban":{"banned":true}}"#
    );
}

#[test]
fn a_judgement_that_is_declared_as_a_fact_is_still_a_persons() {
    let declared = edited(
        &[
            ("  rate:", "  hardship: {type: boolean}\n  rate:"),
            ("late fee.fee * rate", "if hardship then 0 else rate"),
        ],
        draft,
    );
    assert_eq!(outcome(&declared, ON_TIME), "asks hardship");
    assert!(answered(&declared, ON_TIME, "hardship: false").contains(r#""total due":2"#));

    let nested = [
        ("expression: hardship", "expression: scan.excused"),
        (
            r#""object", "properties": {"dam"#,
            r#""object", "required": ["excused"], "properties": {"dam"#,
        ),
    ];
    let nested = edited(&nested, draft);
    assert_eq!(
        outcome(&nested, &ON_TIME.replace("false", "true")),
        "asks scan.excused"
    );
    assert_outcome(
        &nested,
        &ON_TIME.replace("false", "true, excused: true"),
        "invalid_input [scan.excused]",
    );
}

#[test]
fn a_person_accepts_or_overrides_a_recommendation() {
    let decision = edited(
        &[(
            "[loan, hardship]",
            "[loan], requires_human: true, decided_by: librarian",
        )],
        draft,
    );
    let waiting = evaluate(&decision, &yaml(ON_TIME), &json!({}), None)
        .unwrap()
        .conclusion;
    let Conclusion::AwaitingJudgement(questions) = waiting else {
        panic!("it must wait")
    };
    assert_eq!(questions[0].recommendation, Some(json!({"fee": 0})));
    assert_eq!(questions[0].decided_by.as_deref(), Some("librarian"));
    assert_eq!(
        Vec::from_iter(decision.questions().iter().map(|it| it.id)),
        ["hardship", "late fee"]
    );

    for (fee, overridden) in [(0, false), (3, true)] {
        let steps = trace(
            &decision,
            ON_TIME,
            &format!("late fee: {{fee: {fee}}}"),
            None,
        );
        let human = steps[0].human.clone().unwrap();
        assert_eq!(
            (human.recommendation, human.overridden),
            (json!({"fee": 0}), Some(overridden))
        );
        assert_eq!(steps[1].result, json!(fee * 2));
    }
    for answer in ["3", "{fee: x}", "{fee: 1, more: 2}", "{}"] {
        assert_lines(
            &[answered(&decision, ON_TIME, &format!("late fee: {answer}"))],
            &["invalid_input [late fee]"],
        );
    }
    assert_outcome(
        &decision,
        &ON_TIME.replace("rate", "late fee: {fee: 0}, rate"),
        "invalid_input [late fee]",
    );
}

#[test]
fn each_fault_of_a_graph_or_a_schema_is_refused() {
    let day = r#"{"type": "string", "format": "date"}"#;
    #[rustfmt::skip]
    let cases: &[(&str, &str, &[&str])] = &[
        ("[loan, hardship]", "[loan, total due]", &["workflow.yaml:5 cycle…total due → late fee → total due"]),
        ("[loan, hardship]", "[laon]", &["workflow.yaml:6 unknown_reference…Did you mean “loan”?"]),
        ("[late fee, rate]", "[rate]", &["workflow.yaml:5 unknown_reference…Add late fee"]),
        ("late fee.fee", "late fee.sum", &["workflow.yaml:5 invalid_feel The expression “total due”"]),
        ("* rate", "* provenance.source", &["workflow.yaml:5 invalid_feel"]),
        ("id: ban,", "id: total due,", &["workflow.yaml:8 duplicate_name"]),
        ("tables/ban.dmn", "tables/bam.dmn", &["tables/ban.dmn.yaml unused_table", "workflow.yaml:8 unknown_reference…“tables/ban.dmn.yaml”"]),
        ("id: ban\n", "id: fee\n", &["tables/ban.dmn.yaml:1 duplicate_name"]),
        (", gate: {schema: schemas/scan.json}", "", &["workflow.yaml:7 wrong_shape…“edge” and “gate”"]),
        ("inputs: [scan]", "expression: 1", &["unused_table", "workflow.yaml:8 wrong_shape…exactly one of"]),
        ("inputs: [scan]", "decided_by: clerk", &["workflow.yaml:8 wrong_shape…requires_human"]),
        ("{type: number, values: [1, 2]}", "{}", &["workflow.yaml:3 wrong_shape"]),
        ("loan.due_on,", "loan.due,", &["tables/fee.dmn.yaml:4 invalid_feel"]),
        ("scan.damaged", "photo.damaged", &["tables/ban.dmn.yaml:4 invalid_feel"]),
        ("scan.damaged", "hardship", &["tables/ban.dmn.yaml:4 invalid_feel"]),
        ("hardship, type: boolean, judgement: true, cites: {clause: \"6\"}", "hardship, type: boolean, judgement: true, nullable: true", &["tables/ban.dmn.yaml:5 bad_judgement…another table"]),
        ("expression: hardship", "expression: late fee.fee", &["tables/ban.dmn.yaml:5 bad_judgement…works out without a person"]),
        ("schemas/loan.json", "schemas/lone.json", &["workflow.yaml:2 unknown_reference"]),
        ("common.json#", "https://example.org/day.json#", &["schemas/loan.json:3 invalid_schema…Nothing is ever fetched"]),
        ("common.json#", "../../common.json#", &["schemas/loan.json:3 invalid_schema"]),
        ("common.json#", "file:///common.json#", &["schemas/loan.json:3 invalid_schema"]),
        (day, r##"{"not": {"$ref": "#/$defs/day"}}"##, &["schemas/common.json:1 invalid_schema…loop"]),
        (day, r#"{"type": "text"}"#, &["schemas/loan.json:…invalid_schema…not a usable JSON Schema"]),
        (day, r#"{"pattern": "(a*)\\1"}"#, &["schemas/loan.json:…invalid_schema"]),
        (day, r#"{"multipleOf": 1e-999999999}"#, &["schemas/common.json:1 invalid_schema…too large"]),
    ];
    let check = |(from, to, expected): &(&str, &str, &[&str])| {
        mismatch(&edited(&[(from, to)], refusals), expected)
            .map(|mismatch| format!("{to}: {mismatch}"))
    };
    let failures: Vec<String> = cases.iter().filter_map(check).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn gated(schema: &str) -> [(&str, &str); 2] {
    let workflow = "input_data: {a: {schema: schemas/a.json}}\nnodes: [{id: b, expression: 1}]";
    [("workflow.yaml", workflow), ("schemas/a.json", schema)]
}

#[test]
fn schemas_cannot_make_a_run_slow() {
    let pattern = draft(&gated(r#"{"pattern": "^(a+)+$"}"#));
    assert_outcome(
        &pattern,
        &format!("a: {}!", "a".repeat(200)),
        "invalid_input [a]",
    );

    let tree =
        r##"{"properties": {"n": {"type": "number"}, "my kids": {"items": {"$ref": "#"}}}}"##;
    assert_outcome(
        &draft(&gated(tree)),
        "a: {my kids: [{my kids: [{n: x}]}]}",
        "[a.my kids[1].my kids[1].n]",
    );
    let doubling = r##"{"allOf": [{"items": {"$ref": "#"}}, {"items": {"$ref": "#"}}]}"##;
    assert_lines(&refusals(&gated(doubling)), &["invalid_schema…loop"]);

    let level = |n| {
        (
            format!("d{n}"),
            json!({"allOf": vec![json!({"$ref": format!("#/$defs/d{}", n + 1)}); 9]}),
        )
    };
    let levels = Json::from_iter((0..12).map(level).chain([("d12".to_owned(), json!({}))]));
    let bomb = json!({"$ref": "#/$defs/d0", "$defs": levels}).to_string();
    assert_lines(&refusals(&gated(&bomb)), &["limit_exceeded"]);
}
