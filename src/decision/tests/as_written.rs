//! Drafts as their authors write them: each is read as meant, or refused with a remedy.

use super::*;

fn one_rule(input: &str, output: &str, when: &str, then: &str) -> String {
    format!(
        "id: t\nhit_policy: FIRST\ninputs: [{{name: x, {input}}}]\noutputs: [{{name: r, {output}}}]\n\
         rules:\n- when:\n    x: {when}\n  then:\n    r: {then}\n"
    )
}

#[test]
fn an_output_means_the_same_with_quotes_as_without() {
    for (column, written, expected) in [
        ("type: number", "\"12.50\"", "12.50"),
        ("type: number, nullable: true", "'null'", "null"),
        ("type: boolean", "\"true\"", "true"),
        ("type: string", "1.10", "\"1.10\""),
        ("type: string", "True", "\"True\""),
        ("type: string", "'\"gold\"'", "\"gold\""),
        ("type: string, values: ['\"gold\"']", "gold", "\"gold\""),
        ("type: string", "'\"a\" or \"b\"'", r#""\"a\" or \"b\"""#),
        ("type: string, nullable: true", "'null'", "\"null\""),
        ("type: date", "date(\"2027-04-01\")", "\"2027-04-01\""),
    ] {
        let decision = table(&one_rule("type: number", column, "1", written));
        assert_eq!(outcome(&decision, "x: 1"), format!("{{\"r\":{expected}}}"));
    }
    for written in ["''", "'\"5\"'", "1,000", "'true'"] {
        let file = one_rule("type: number", "type: number, nullable: true", "1", written);
        assert_lines(
            &refusals(&[("tables/t.dmn.yaml", &file)]),
            &["bad_value…the number alone"],
        );
    }
}

#[test]
fn a_cell_that_names_its_own_input_or_writes_an_interval_is_refused() {
    for (input, cell, expected) in [
        ("type: boolean", "x", "with itself"),
        ("type: boolean", "not(x)", "with itself"),
        (
            "type: boolean",
            "x = false",
            "with itself…write \"= false\"",
        ),
        (
            "type: boolean, expression: a.b",
            "a.b = false",
            "with itself",
        ),
        ("type: number", "x > 3", "write \"> 3\""),
        ("type: number", "'[1, 5)'", "write \"[1..5)\""),
        ("type: number", "'(1, 5]'", "write \"(1..5]\""),
    ] {
        let file = one_rule(input, "type: number", cell, "1");
        assert_lines(&refusals(&[("tables/t.dmn.yaml", &file)]), &[expected]);
    }
}

#[test]
fn an_aggregate_with_null_is_null() {
    for (aggregation, expected) in [("SUM", 5), ("MIN", 2), ("MAX", 3)] {
        let decision = table(&format!(
            "{{id: t, hit_policy: COLLECT, aggregation: {aggregation}, inputs: [{{name: x, type: number}}],
              outputs: [{{name: r, type: number, nullable: true}}],
              rules: [{{then: {{r: 2}}}}, {{when: {{x: 1}}, then: {{r: null}}}}, {{then: {{r: 3}}}}]}}"
        ));
        assert_eq!(outcome(&decision, "x: 0"), format!("{{\"r\":{expected}}}"));
        assert_eq!(outcome(&decision, "x: 1"), r#"{"r":null}"#);
    }
}

#[test]
fn a_name_in_a_filter_is_an_optional_fact() {
    let input = "type: number, expression: 'count(items[item.price > cap.amount])'";
    let decision = table(&one_rule(input, "type: number", "'-'", "{feel: x}"));
    let facts = decision.facts().into_iter();
    assert_eq!(
        Vec::from_iter(facts.map(|it| format!("{} {}", it.path.join("."), it.required))),
        ["items true", "cap.amount false"]
    );
    let items = "items: [{price: 1}, {price: 9}]";
    assert_eq!(
        outcome(&decision, &format!("{{{items}, cap: {{amount: 5}}}}")),
        r#"{"r":1}"#
    );
    assert_outcome(&decision, items, "invalid_input [cap");
}

#[test]
fn a_drafts_patterns_share_one_budget() {
    let with_patterns = |pattern: fn(usize) -> String| {
        let rule = |n| json!({"when": {"x": format!("matches(?, \"{}\") or ? = \"{n}\"", pattern(n))}, "then": {"r": n}});
        let file = json!({
            "id": "t", "hit_policy": "FIRST", "inputs": [{"name": "x", "type": "string"}],
            "outputs": [{"name": "r", "type": "number"}], "rules": Vec::from_iter((0..400).map(rule)),
        });
        refusals(&[("tables/t.dmn.yaml", &file.to_string())])
    };
    assert_lines(&with_patterns(|n| format!("^[a-z]+{n}$")), &[]);
    assert_lines(&with_patterns(|_| r"\w{9}".to_owned()), &[]);
    let refused = with_patterns(|n| format!("(?i){}{n}", "[^a]".repeat(10)));
    assert!(
        reads(&refused[0], "Rule 40:…too many or too large"),
        "{}",
        refused[0]
    );
}

#[test]
fn an_expression_waits_only_for_answers_that_can_change_it() {
    let table =
        "{id: t, hit_policy: FIRST, outputs: [{name: r, type: number}], default: {r: 0}, inputs: [
        {name: a, type: boolean, judgement: true}, {name: sum owed, type: number, judgement: true},
        {name: b, type: string, values: [low, mid, high], judgement: true}], rules: []}";
    let with = |expression: &str| {
        let workflow = json!({"input_data": {"x": {"type": "number"}, "a": {"type": "boolean"},
            "b": {"type": "string", "values": ["low", "mid", "high"]}, "sum owed": {"type": "number"}}, "nodes": [
            {"id": "t", "decision": "tables/t.dmn.yaml"}, {"id": "e", "expression": expression}]});
        draft(&[
            ("tables/t.dmn.yaml", table),
            ("workflow.yaml", &workflow.to_string()),
        ])
    };
    for (expression, x, expected) in [
        ("a and x > 5", 1, r#""e":false"#),
        ("a and x > 5", 9, "asks a"),
        ("(a and x > 5) or b = \"high\"", 1, "asks b"),
        ("a and b = \"mid\"", 1, "asks a, b"),
        ("if x > 5 then sum owed else 0", 1, r#""e":0"#),
        ("if x > 5 then sum owed else 0", 9, "asks sum owed"),
        ("if a and x > 5 then sum owed else 0", 1, r#""e":0"#),
        ("if a then 10 ** x else 1", 99, "asks a"),
        ("if a then 10 ** x else 11 ** x", 99, "invalid_input"),
    ] {
        let found = outcome(&with(expression), &format!("x: {x}"));
        let agrees = match expected.starts_with("asks") {
            true => found == expected,
            false => found.contains(expected),
        };
        assert!(agrees, "{expression} at {x}: {found}");
    }
    let step = trace(&with("a and x > 5"), "x: 1", "{}", None).remove(1);
    assert_eq!(
        step.inputs[0].judgement,
        Some(super::super::trace::JudgementState::Irrelevant)
    );
}

#[test]
fn slips_of_layout_are_named() {
    for (text, expected) in [
        (
            "nodes: [{id: e, expression: max(1, 2)}]",
            "a comma ends a value",
        ),
        ("```yaml\nnodes: []\n```\n", ":1 invalid_yaml…code fence"),
        (
            "nodes:\n\t- {id: e, expression: 1}\n",
            ":2 invalid_yaml…Indent with spaces",
        ),
    ] {
        let found = refusals(&[("workflow.yaml", text)]);
        assert!(found.iter().any(|line| reads(line, expected)), "{found:#?}");
    }
}
