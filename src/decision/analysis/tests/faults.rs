//! Gaps, overlaps and unreachable rules: their words and their witnesses.

use super::*;

/// Each finding holds the words in its place, and nothing was left unchecked.
#[track_caller]
fn assert_finds(decision: &Decision, expected: &[&str]) -> Vec<Finding> {
    let (findings, unchecked) = audit(decision);
    let agree = findings
        .iter()
        .zip(expected)
        .all(|(it, words)| it.message.contains(words));
    assert!(
        agree && findings.len() == expected.len() && unchecked.is_empty(),
        "{findings:#?} {unchecked:#?}"
    );
    findings
}

#[test]
fn one_hole_is_one_finding_in_words() {
    let rules = [
        "kg: '<= 10' => 1",
        "kg: '(10..15]', zone: '\"inner\"' => 2",
        "kg: '(15..20]', zone: '\"inner\"' => 3",
        "kg: '> 20' => 4",
    ];
    let words = "when kg is over 10 up to and including 20 and zone is “outer”, so";
    let found = assert_finds(&table("UNIQUE", PARCEL, &rules), &[words]);
    assert_eq!(found[0].witness, Some(json!({"kg": 11, "zone": "outer"})));
    assert_finds(
        &lone(&(text("UNIQUE", PARCEL, &rules) + "default: {out: 0}")),
        &[],
    );
    assert_finds(&table("COLLECT", PARCEL, &rules), &[]);
}

#[test]
fn each_type_has_its_own_values_between_two_bounds() {
    let split = ["x: '<= 7' => 1", "x: '>= 8' => 2"];
    assert_finds(
        &table("UNIQUE", "{name: x, type: number}", &split),
        &["over 7 up to but not including 8"],
    );
    assert_finds(&table("UNIQUE", "{name: x, type: days}", &split), &[]);
    assert_finds(
        &table("UNIQUE", "{name: x, type: days, nullable: true}", &split),
        &["x is empty"],
    );
    let dates = [
        "x: '<= date(\"2027-02-28\")' => 1",
        "x: '>= date(\"2027-03-01\")' => 2",
    ];
    assert_finds(&table("UNIQUE", "{name: x, type: date}", &dates), &[]);
    let named = ["x: '\"a\", \"other\"' => 1"];
    assert_finds(
        &table("UNIQUE", "{name: x, type: string}", &named),
        &["anything but “a” or “other”"],
    );
}

#[test]
fn an_overlap_is_reported_only_where_a_run_fails() {
    let rules = ["kg: '<= 10' => 1", "kg: '>= 10' => 2", "kg: '> 50' => 2"];
    let at_ten = "Rules 1 and 2 of “t” both apply when kg is 10,";
    assert_finds(&table("UNIQUE", PARCEL, &rules), &[at_ten, "Rules 2 and 3"]);
    assert_finds(&table("ANY", PARCEL, &rules), &[at_ten]);
    assert_finds(
        &table("FIRST", PARCEL, &rules),
        &["rule 2 takes every case"],
    );
}

#[test]
fn several_rules_together_can_hide_one() {
    let rules = [
        "kg: '< 5' => 1",
        "kg: '>= 5' => 2",
        "kg: '[1..9]' => 3",
        "kg: '(7..8)' => 4",
    ];
    let listed = "{name: kg, type: number, values: [1, 5, 9]}";
    assert_finds(
        &table("FIRST", listed, &rules),
        &["rules 1 and 2 together", "cannot all be met"],
    );
}

#[test]
fn witnesses_are_worked_back_to_facts() {
    for (expression, ty) in [
        ("loan.returned_on - loan.due_on", "days"),
        ("(b - a).days", "number"),
        ("(income - costs) / 12", "number"),
        ("100 * part / whole", "number"),
        (
            "years and months duration(date(born), date(today)).years",
            "number",
        ),
        ("count(items)", "number"),
        ("sum(amounts) + 1", "number"),
        ("max(a, b)", "number"),
        ("if member then a else 0", "number"),
    ] {
        let input = format!("{{name: x, type: {ty}, expression: '{expression}'}}");
        assert_finds(
            &table("FIRST", &input, &["x: '< 30' => 1", "x: '> 30' => 2"]),
            &["x is 30"],
        );
    }
}

#[test]
fn columns_that_read_one_fact_are_not_independent() {
    let inputs = "{name: age, type: number}, {name: adult, type: boolean, expression: age >= 18}";
    let rules = ["age: '< 18' => 1", "adult: true => 2"];
    assert_finds(&table("UNIQUE", inputs, &rules), &[]);
    let rules = [
        "age: '< 16' => 1",
        "adult: true => 2",
        "age: '< 9', adult: true => 3",
    ];
    assert_finds(
        &table("UNIQUE", inputs, &rules),
        &["age is from 16 up to but not", "Rule 3"],
    );

    let inputs = "{name: a, type: number}, {name: twice, type: number, expression: a * 2}";
    let (findings, unchecked) = audit(&table(
        "FIRST",
        inputs,
        &["a: '< 5' => 1", "twice: '>= 10' => 2"],
    ));
    assert!(findings.is_empty() && unchecked[0].contains("no inputs were found"));
    assert_finds(
        &table("FIRST", inputs, &["a: '< 5' => 1", "twice: '> 10' => 2"]),
        &["a is at least 5"],
    );
}

#[test]
fn a_cell_that_cannot_be_analysed_is_named_and_the_rest_is_analysed() {
    let inputs = format!("{PARCEL}, {{name: limit, type: number}}");
    let rules = [
        "zone: '\"inner\"', kg: '< limit' => 1",
        "zone: '\"inner\"', kg: '>= limit' => 2",
    ];
    let (findings, unchecked) = audit(&table("UNIQUE", &inputs, &rules));
    assert!(
        matches!(&findings[..], [gap] if gap.message.contains("when zone is “outer”, so")),
        "{findings:?}"
    );
    assert!(unchecked[0].contains("“< limit” under kg in “t” (rule 1)"));
    let (findings, _) = audit(&table(
        "UNIQUE",
        &inputs,
        &["kg: '< limit' => 1", "kg: '? > limit' => 2"],
    ));
    assert!(
        matches!(&findings[..], [gap] if gap.code == "gap"),
        "{findings:?}"
    );
}

#[test]
fn a_witness_has_an_answer_only_if_it_needs_one() {
    let inputs = "{name: kg, type: number}, {name: fair, type: boolean, judgement: true}";
    let found = assert_finds(
        &table("FIRST", inputs, &["kg: '< 5' => 1"]),
        &["at least 5"],
    );
    assert_eq!(found[0].witness, Some(json!({"kg": 5})));
    let found = assert_finds(
        &table("FIRST", inputs, &["fair: true => 1"]),
        &["fair is no"],
    );
    assert_eq!(found[0].witness, Some(json!({"kg": 1, "fair": false})));
}

fn banded(node: &str, rules: &[&str]) -> Decision {
    let workflow = format!(
        "input_data:
  parcel: {{schema: schemas/p.json}}
  sent: {{type: date}}
nodes:
  - {{id: band, decision: tables/band.dmn.yaml, inputs: [parcel]{node}}}
  - {{id: fee, decision: tables/t.dmn.yaml, inputs: [band]}}"
    );
    let schema = r#"{"type": "object", "required": ["kg", "code"], "properties": {
        "kg": {"type": "integer", "minimum": 2}, "code": {"type": "string", "minLength": 6}}}"#;
    let kg = "{name: kg, type: number, expression: parcel.kg}";
    let band = text(
        "UNIQUE",
        kg,
        &[
            "kg: '[2..9]' => 1",
            "kg: '[10..99]' => 2",
            "kg: '>= 100' => 3",
        ],
    );
    draft(&[
        ("workflow.yaml", &workflow),
        ("schemas/p.json", schema),
        ("tables/band.dmn.yaml", &band.replace("id: t", "id: band")),
        (
            "tables/t.dmn.yaml",
            &text(
                "UNIQUE",
                "{name: b, type: number, expression: band.out}",
                rules,
            ),
        ),
    ])
}

#[test]
fn a_later_table_meets_only_what_earlier_nodes_give() {
    assert_finds(&banded("", &["b: 1 => 1", "b: '2, 3' => 2"]), &[]);
    let found = assert_finds(
        &banded("", &["b: '1, 2' => 1", "b: 4 => 2"]),
        &["b is 3", "Rule 2"],
    );
    assert_eq!(found[0].witness.as_ref().unwrap()["parcel"]["kg"], 100);
    assert_finds(
        &banded(", requires_human: true", &["b: '<= 3' => 1"]),
        &["b is over 3"],
    );
}

#[test]
fn sparse_booleans_do_not_blow_up() {
    let (inputs, mut rules) = sparse();
    rules.push("b0: true, b1: true, b29: false => 99".to_owned());
    let (findings, unchecked) = audit(&table("FIRST", &inputs, &rules));
    let codes: Vec<&str> = findings.iter().map(|it| it.code.as_str()).collect();
    assert_eq!(codes, ["gap", "unreachable_rule"]);
    assert!(unchecked[0].contains("there may be more"));
}

#[test]
fn running_out_of_steps_is_reported() {
    let decision = table("FIRST", PARCEL, &["kg: '< 5' => 1", "kg: '< 4' => 2"]);
    let mut finder = super::super::witness::Finder::new(&decision);
    let mut budget = super::super::Budget(2);
    let found =
        super::super::faults::find(&decision, &decision.tables[0], &mut finder, &mut budget);
    assert!(found.findings.is_empty());
    assert!(
        matches!(&found.unchecked[..], [a, b] if [a, b].iter().all(|it| it.contains("ran out of steps")))
    );
}

#[test]
fn boundary_cases_reach_each_rule_and_straddle_each_bound() {
    let decision = table(
        "FIRST",
        "{name: kg, type: number}",
        &["kg: '<= 2.5' => 1", "=> 2"],
    );
    let cases = decision.boundary_cases(10);
    let cases: Vec<String> = cases
        .iter()
        .map(|(name, it)| format!("{name} {it}"))
        .collect();
    let expected = [
        r#"Rule 1 applies {"kg":1}"#,
        r#"Rule 2 applies {"kg":3}"#,
        r#"Rule 1: kg is exactly 2.5 {"kg":2.5}"#,
        r#"Rule 1: kg is just under 2.5 {"kg":2.4}"#,
        r#"Rule 1: kg is just over 2.5 {"kg":2.6}"#,
    ];
    assert_eq!(cases, expected);
    assert_eq!(decision.boundary_cases(3).len(), 3);
}

#[test]
fn column_values_become_run_inputs() {
    let decision = banded("", &["b: '[1..3)' => 1", "b: 3 => 2"]);
    let inputs = decision.inputs_for(1, 0, 0, &2.into()).unwrap();
    assert_eq!(outcome(&decision, &inputs)["band"], json!({"out": 2}));
    assert_eq!(decision.inputs_for(1, 0, 0, &4.into()), None);
    let bounds = [10, 99].map(|it| ("kg".to_owned(), it.into()));
    assert_eq!(decision.rule_bounds(&decision.tables[0])[1], bounds);
}
