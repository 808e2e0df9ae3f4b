//! One table: hit policies, facts and computed outputs.

use super::*;

fn tiers(policy: &str, tail: &str) -> Decision {
    table(&format!(
        "id: t\nhit_policy: {policy}\ninputs: [{{name: n, type: number}}]
outputs: [{{name: v, type: number, values: [0.3, 0.10, 9]}}]
rules:
  - {{when: {{n: '> 1'}}, then: {{v: 0.10}}}}
  - {{when: {{n: '> 2'}}, then: {{v: 0.3}}}}
  - {{when: {{n: '> 3'}}, then: {{v: 0.10}}}}\n{tail}"
    ))
}

#[test]
fn each_hit_policy_with_many_matches_with_none_and_with_a_default() {
    #[rustfmt::skip]
    let cases = [
        ("UNIQUE", "multiple_matches [] Rules 1, 2, 3 of “t” match when n is 4", "no_match", r#"{"v":9}"#),
        ("ANY", "multiple_matches", "no_match [] No rule of “t” matches when n is 0", r#"{"v":9}"#),
        ("FIRST", r#"{"v":0.10}"#, "no_match", r#"{"v":9}"#),
        ("PRIORITY", r#"{"v":0.3}"#, "no_match", r#"{"v":9}"#),
        ("COLLECT", r#"[{"v":0.10},{"v":0.3},{"v":0.10}]"#, "[]", r#"[{"v":9}]"#),
        ("RULE ORDER", r#"[{"v":0.10},{"v":0.3},{"v":0.10}]"#, "[]", r#"[{"v":9}]"#),
        ("OUTPUT ORDER", r#"[{"v":0.3},{"v":0.10},{"v":0.10}]"#, "[]", r#"[{"v":9}]"#),
        ("COLLECT\naggregation: SUM", r#"{"v":0.50}"#, "no_match", r#"{"v":9}"#),
        ("COLLECT\naggregation: MIN", r#"{"v":0.10}"#, "no_match", r#"{"v":9}"#),
        ("COLLECT\naggregation: MAX", r#"{"v":0.3}"#, "no_match", r#"{"v":9}"#),
        ("COLLECT\naggregation: COUNT", r#"{"v":3}"#, r#"{"v":0}"#, r#"{"v":9}"#),
    ];
    for (policy, many, none, default) in cases {
        let defaulted = tiers(policy, "default: {v: 9}");
        for (found, expected) in [
            (outcome(&defaulted, "n: 4"), many),
            (outcome(&tiers(policy, ""), "n: 0"), none),
            (outcome(&defaulted, "n: 0"), default),
        ] {
            assert!(found.starts_with(expected), "{policy}: {found}");
        }
    }
}

#[test]
fn a_sum_that_would_be_rounded_is_refused() {
    let decision = table(
        "{id: t, hit_policy: COLLECT, aggregation: SUM, inputs: [], outputs: [{name: v, type: number}],
          rules: [{then: {v: 1e27}}, {then: {v: 0.001}}]}",
    );
    assert_outcome(&decision, "{}", "evaluation_failed…too many digits");
}

const LOAN: &str = r#"
id: loan
hit_policy: FIRST
inputs:
  - {name: days late, expression: loan.returned_on - loan.due_on, type: days}
  - {name: grace-days, type: number}
  - {name: kind, type: string, values: [book, film]}
  - {name: share, expression: price / copies, type: number}
outputs:
  - {name: fee, type: number}
  - {name: due, type: date, nullable: true}
rules:
  - when: {days late: "<= grace-days"}
    then: {fee: 0, due: null}
  - then: {fee: {feel: share / (days late - 10)}, due: {feel: loan.due_on}}
"#;
const FACTS: &str = "{loan: {due_on: 2027-01-30, returned_on: 2027-02-11}, grace-days: 3, kind: book, price: 9007199254740993, copies: 1}";

#[test]
fn facts_are_typed_and_every_bad_one_is_named() {
    let decision = table(LOAN);
    #[rustfmt::skip]
    let cases = [
        ("copies: 1", "copies: 1, extra: 1e999", r#"{"fee":4503599627370496.5…,"due":"2027-01-30"}"#),
        ("grace-days: 3", "grace-days: 12", r#"{"fee":0,"due":null}"#),
        ("book", "map", r#"invalid_input [kind] “kind” must be one of "book", "film", but is the text "map"."#),
        ("3, kind: book", "'3', kind: null", "invalid_input [grace-days, kind]"),
        (", price: 9007199254740993, copies: 1", "", "invalid_input [copies, price] “copies” is missing. “price” is missing."),
        ("due_on: 2027-01-30, ", "", "invalid_input [loan.due_on] “loan.due_on” is missing."),
        ("2027-01-30, returned_on: 2027-02-11", "20270130, returned_on: 20270211", "invalid_input [loan.due_on, loan.returned_on]…two dates"),
        ("01-30", "02-30", "invalid_input [loan.due_on]"),
        ("9007199254740993, copies: 1", "0.12345678901234567890123456789012", "invalid_input [price, copies]"),
        ("copies: 1", "copies: 0", "invalid_input [copies, price] “share”…but is null…divides by zero"),
        ("02-11", "02-09", "invalid_input…The output “fee” of rule 2…divides by zero"),
    ];
    for (from, to, expected) in cases {
        assert_outcome(&decision, &FACTS.replace(from, to), expected);
    }
    assert_outcome(
        &decision,
        "[1]",
        "invalid_input [] The inputs must be an object",
    );
}

#[test]
fn a_nullable_column_takes_a_division_by_zero_and_the_trace_says_so() {
    let decision = table(&LOAN.replace("fee, type: number", "fee, type: number, nullable: true"));
    let [step] = &trace(&decision, &FACTS.replace("02-11", "02-09"), "{}", None)[..] else {
        panic!("one step")
    };
    assert_eq!(step.result, json!({"fee": null, "due": "2027-01-30"}));
    assert_eq!(
        (step.inputs[0].name.as_str(), &step.inputs[0].value),
        ("days late", &json!(10))
    );
    assert_eq!(step.rules[0].number, 2);
    assert_lines(&step.notes, &["divides by zero"]);
}

#[test]
fn a_computed_output_must_be_among_its_columns_values() {
    let decision = tiers("FIRST", "default: {v: {feel: n + 9}}");
    assert_outcome(&decision, "n: 0", r#"{"v":9}"#);
    assert_outcome(
        &decision,
        "n: 1",
        "evaluation_failed…the default of “t” must be one of",
    );
}

#[test]
fn a_filter_may_read_a_fact_or_a_judgement() {
    let decision = table(
        "id: t\nhit_policy: FIRST\noutputs: [{name: v, type: number}]
inputs:
  - {name: dear, expression: 'count(items[price > limit])', type: number}
  - {name: fair, type: number, values: [1, 5], judgement: true}
rules: [{then: {v: {feel: 'dear + count(items[price > fair])'}}}]",
    );
    assert_outcome(&decision, "{items: [{price: 9}], limit: 2}", r#"{"v":2}"#);
    assert_outcome(&decision, "{items: [{price: 3}], limit: 2}", "asks fair");
}

#[test]
fn a_form_learns_each_fact_and_its_type() {
    let describe = |fact: Fact| format!("{} {}", fact.path.join("."), fact.domain.unwrap().ty);
    assert_eq!(
        Vec::from_iter(table(LOAN).facts().into_iter().map(describe)),
        [
            "loan.returned_on date",
            "loan.due_on date",
            "grace-days number",
            "kind string",
            "price number",
            "copies number"
        ]
    );
}

#[test]
fn costly_cells_are_bounded_across_a_whole_run() {
    let rules = "  - {when: {n: '> sum(for i in 1..n return i)'}, then: {v: 1}}\n".repeat(100);
    let decision = tiers("COLLECT", &rules.replace("v: 1", "v: 9"));
    let (inputs, answers) = (yaml("n: 1000"), Answers::new());
    let case = Case {
        inputs: &inputs,
        function: None,
        answers: &answers,
    };
    let error = run::run(&decision, &case, None, &mut run::Work::new(50_000)).unwrap_err();
    assert_eq!(error.code, "limit_exceeded");
    assert!(decision.evaluate(&case, None).is_ok());
}
