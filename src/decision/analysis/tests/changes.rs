//! Comparisons of two revisions.

use super::*;

const RULES: [&str; 3] = [
    "kg: '<= 10' => 1",
    "kg: '> 10', zone: '\"inner\"' => 2",
    "kg: '> 10', zone: '\"outer\"' => {feel: kg * 2}",
];

fn regions(behaviour: &Behaviour) -> Vec<&str> {
    behaviour
        .changes
        .iter()
        .map(|it| it.region.as_str())
        .collect()
}

#[test]
fn rewritings_are_proved_the_same() {
    let before = table("UNIQUE", PARCEL, &RULES);
    let renamed = "{name: zone, type: string, values: [outer, inner]}, {name: w, type: number, expression: kg}";
    for after in [
        table("UNIQUE", PARCEL, &[RULES[2], RULES[0], RULES[1]]),
        table(
            "ANY",
            PARCEL,
            &["kg: '< 3' => 1", "kg: '[2..10]' => 1.0", RULES[1], RULES[2]],
        ),
        table(
            "FIRST",
            renamed,
            &[
                "w: '<= 10' => 1",
                "zone: '\"inner\"' => 2",
                "=> {feel: (w*2)}",
            ],
        ),
    ] {
        let behaviour = compared(&before, &after);
        assert_eq!(behaviour.equivalent, Some(true), "{behaviour:?}");
    }
}

#[test]
fn a_moved_bound_is_a_region_for_each_pair_of_outcomes() {
    let before = text("UNIQUE", PARCEL, &RULES);
    let behaviour = compared(&lone(&before), &lone(&before.replace("10", "12")));
    let moved = |zone| format!("kg is over 10 up to and including 12 and zone is “{zone}”");
    assert_eq!(regions(&behaviour), [moved("inner"), moved("outer")]);
    assert_eq!(behaviour.changes[1].after, json!({"out": 1}));
}

#[test]
fn formulas_that_differ_are_tried() {
    let before = text("UNIQUE", PARCEL, &RULES);
    let with = |formula| compared(&lone(&before), &lone(&before.replace("kg * 2", formula)));
    assert_eq!(with("'min(kg * 2, 500)'").equivalent, Some(false));
    let undecided = with("kg + kg");
    assert!(
        undecided.equivalent.is_none() && undecided.notes[0].contains("no case that was tried")
    );
}

#[test]
fn other_inputs_are_a_change() {
    let before = text("FIRST", PARCEL, &["kg: '< 5' => 1", "=> 2"]);
    for (from, to, region) in [
        (
            "outer]}",
            "outer]}, {name: n, type: number}",
            "“n” is a new fact",
        ),
        ("inner, outer", "inner", "zone is “outer”"),
        (
            "inner, outer]",
            "inner, outer], nullable: true",
            "zone is empty",
        ),
        (
            "string, values: [inner, outer]",
            "boolean",
            "“zone” has another type",
        ),
        (
            "kg, type: number",
            "kg, type: number, judgement: true",
            "“kg” is now judged",
        ),
        (
            "kg, type: number",
            "kg, type: number, expression: kg + 1",
            "kg is",
        ),
    ] {
        let (before, after) = (lone(&before), lone(&before.replace(from, to)));
        let behaviour = compared(&before, &after);
        assert!(
            regions(&behaviour)
                .first()
                .is_some_and(|it| it.contains(region)),
            "{to}: {behaviour:?}"
        );
        assert_eq!(compared(&after, &before).equivalent, Some(false), "{to}");
    }
}

#[test]
fn a_workflow_is_compared_node_by_node() {
    let workflow = "input_data: {kg: {type: number}, zone: {type: string}}
nodes:
  - {id: fee, decision: tables/t.dmn.yaml, inputs: [kg, zone]}
  - {id: total, expression: fee.out + 1, inputs: [fee]}";
    let build = |workflow: &str, rules: &[&str]| {
        draft(&[
            ("workflow.yaml", workflow),
            ("tables/t.dmn.yaml", &text("UNIQUE", PARCEL, rules)),
        ])
    };
    let before = build(workflow, &RULES);
    assert_eq!(
        compared(&before, &build(workflow, &[RULES[1], RULES[2], RULES[0]])).equivalent,
        Some(true)
    );
    let dearer = ["kg: '<= 10' => 3", RULES[1], RULES[2]];
    assert_eq!(
        regions(&compared(&before, &build(workflow, &dearer))),
        ["in “fee”, kg is at most 10"]
    );
    let edited = build(&workflow.replace("+ 1", "+ 2"), &RULES);
    assert_eq!(
        regions(&compared(&before, &edited)),
        ["The step “total” has another formula"]
    );
    let human = workflow.replace("zone]}", "zone], requires_human: true}");
    let referred = compared(&before, &build(&human, &RULES));
    assert_eq!(
        referred.changes[0].after,
        json!({"status": "awaiting_judgement"})
    );
    let advice = compared(&build(&human, &RULES), &build(&human, &dearer));
    assert_eq!(
        advice.changes[0].after["recommendation"],
        json!({"fee": {"out": 3}})
    );
}

#[test]
fn a_long_list_of_changes_is_capped() {
    let rules = |add| Vec::from_iter((0..60).map(|at| format!("kg: {at} => {}", at + add)));
    let behaviour = compared(
        &table("FIRST", PARCEL, &rules(0)),
        &table("FIRST", PARCEL, &rules(1)),
    );
    assert_eq!((behaviour.changes.len(), behaviour.notes.len()), (50, 1));
}

#[test]
fn a_split_row_among_sparse_booleans_is_proved_the_same() {
    let (inputs, rules) = sparse();
    let mut split = rules.clone();
    split.splice(
        14..,
        [true, false].map(|it| format!("b3: {it}, {}", rules[14])),
    );
    let behaviour = compared(
        &table("FIRST", &inputs, &rules),
        &table("FIRST", &inputs, &split),
    );
    assert_eq!(behaviour.equivalent, Some(true));
}
