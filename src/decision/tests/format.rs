//! Format errors, and files as people really type them.

use super::*;

pub const TABLE: &str = r#"id: fee
hit_policy: FIRST
inputs:
  - {name: days, type: number}
  - {name: tier, type: string}
  - {name: home_tier, type: string}
outputs:
  - {name: fee, type: number}
  - {name: band, type: string, values: [low, high]}
rules:
  - when:
      days: "> 7"
      tier: '"gold"'
    then: {fee: 12.50, band: high}
    cites: {clause: "4"}
default: {fee: 0, band: low}
"#;

#[test]
fn each_format_error_names_its_line_and_cause() {
    #[rustfmt::skip]
    let cases: &[(&str, &str, &[&str])] = &[
        ("hit_policy", "hit_polcy", &[":1 missing_key…“hit_policy”", ":2 unknown_key…Did you mean “hit_policy”?"]),
        ("FIRST", "FRIST", &[":2 unknown_value…Did you mean “FIRST”?"]),
        ("id: fee", "id: [fee]", &[":1 wrong_shape “id” must be text"]),
        ("id: fee", "id: fee\nid: other", &[":2 invalid_yaml…already used on line 1"]),
        ("FIRST", "FIRST\naggregation: SUM", &[":3 bad_hit_policy…goes with the hit policy COLLECT"]),
        ("FIRST", "COLLECT\naggregation: SUM", &[":3 bad_hit_policy…exactly one output"]),
        ("days, type: number", "days, type: integer", &[":4 unknown_value…Use one of: number, string"]),
        ("days, type: number", "days", &[":4 missing_key An input needs “type”"]),
        ("days, type: number", "days, type: number, nullable: 'yes'", &[":4 wrong_shape…true or false"]),
        ("days, type: number", "days, type: number, judgment: true", &[":4 unknown_key…“judgement”"]),
        ("days, type: number", "days, type: number, expression: 'a +'", &[":4 invalid_feel The input “days” reads “a +”"]),
        ("days, type: number", "days, type: number, expression: 'a > 1'", &[":4 invalid_feel…the column's type is number"]),
        ("days, type: number", "days, type: number, expression: 'now()'", &[":4 invalid_feel"]),
        ("days, type: number", "days, type: number, expression: a + b, judgement: true", &[":4 invalid_feel…cannot be computed"]),
        ("home_tier, type: string", "5, type: number", &[":6 invalid_feel…reads as a value"]),
        ("home_tier,", "tier,", &[":6 duplicate_name “tier” is already used on line 5"]),
        ("home_tier, type: string", "home_tier, type: string, expression: tier, judgement: true", &[":5 bad_judgement…read here as a caller's fact"]),
        ("[low, high]", "[low, high, low]", &[":9 duplicate_name…listed twice"]),
        ("[low, high]", "[low, high, 3, '3']", &[":9 duplicate_name…listed twice: 3"]),
        ("[low, high]", "[]", &[":9 wrong_shape…allow nothing"]),
        ("days: \"> 7\"", "dyas: \"> 7\"", &[":12 unknown_key Rule 1: The table has no input “dyas”. Did you mean “days”?"]),
        ("\"> 7\"", "", &[":12 bad_cell Rule 1: The cell for “days” is empty"]),
        ("\"> 7\"", "' '", &[":12 bad_cell…is empty"]),
        ("\"> 7\"", "> 7", &[":12 unquoted_value…Write \"> 7\"."]),
        ("\"> 7\"", ">=7", &[":12 unquoted_value…Write \">=7\"."]),
        ("\"> 7\"", "-", &[":12 unquoted_value…Write \"-\"."]),
        ("\"> 7\"", "[1..7)", &[":12 unquoted_value…Write \"[1..7)\"."]),
        ("\"> 7\"", "[1, 7]", &[":12 bad_cell…a YAML list…\"1, 7\""]),
        ("\"> 7\"", "'> limit'", &[":12 invalid_feel Rule 1: The cell for “days” reads “> limit”"]),
        ("\"> 7\"", "'\"7\"'", &[":12 invalid_feel"]),
        ("\"> 7\"", "'> 0.00000000000000000000000000000001'", &[":12 invalid_feel"]),
        ("'\"gold\"'", "gold", &[":13 invalid_feel…write '\"gold\"'."]),
        ("tier: '\"gold\"'", "\"tier\": \"gold\"", &[r#":13 invalid_feel…write "\"gold\""."#]),
        ("'\"gold\"'", "\"gold, silver\"", &[":13 invalid_feel"]),
        ("'\"gold\"'", "\"gold or silver\"", &[":13 invalid_feel"]),
        ("'\"gold\"'", "\"any\"", &[":13 invalid_feel"]),
        ("'\"gold\"'", "\"5\"", &[":13 invalid_feel"]),
        ("'\"gold\"'", "\"home_teir\"", &[":13 invalid_feel…Did you mean the input “home_tier”?"]),
        ("'\"gold\"'", "\"home_tier\"", &[":13 bad_cell…could mean the text"]),
        ("12.50", "'$12.50'", &[":14 bad_value…must be a number…Write the number alone"]),
        ("'\"gold\"'", "5", &[":13 invalid_feel…write '\"5\"'"]),
        ("'\"gold\"'", "'a, b'", &[":13 invalid_feel…any of these, write '\"a\", \"b\"'"]),
        ("12.50", "days * 2", &[":14 bad_value…{feel: \"days * 2\"}"]),
        ("12.50", "1,250", &[":14 unknown_key…a comma ends a value"]),
        ("12.50", "null", &[":14 bad_value…nullable: true"]),
        ("12.50", "1e99", &[":14 bad_value Rule 1: The output “fee” is refused"]),
        ("12.50", "{feel: tier}", &[":14 invalid_feel…it gives text"]),
        ("12.50", "{feel: salary}", &[":14 invalid_feel"]),
        ("12.50", "{fel: days}", &[":14 unknown_key…“feel”", ":14 missing_key"]),
        ("band: high", "band: top", &[":14 bad_value Rule 1: The output “band” must be one of \"low\", \"high\""]),
        ("band: high", "band: {feel: '\"top\"'}", &[":14 bad_value…must be one of"]),
        ("band: high", "band: '\"top\"'", &[":14 bad_value…must be one of…add it to"]),
        (", band: high", "", &[":14 missing_key Rule 1: The output “band” is not given"]),
        ("{clause: \"4\"}", "{}", &[":15 missing_key…No clause is named"]),
        ("{clause: \"4\"}", "s 4", &[":15 wrong_shape…Its keys are: clause, quote."]),
        ("fee: 0, ", "", &[":16 missing_key Rule default: The output “fee”"]),
        ("default:", "  - {id: 1, then: {fee: 1, band: low}}\ndefault:", &[":16 duplicate_name…“1” is already used on line 11"]),
        ("default:", "  - {when: , then: {fee: 1, band: low}}\ndefault:", &[":16 bad_cell Rule 2: “when” is empty"]),
        ("default:", "provenance: {unmapped: [{clause: 5, reason: discression}]}\ndefault:", &[":16 unknown_value…“discretion”"]),
    ];
    let check = |(from, to, expected): &(&str, &str, &[&str])| {
        let found = refusals(&[("t.dmn.yaml", &TABLE.replacen(from, to, 1))]);
        mismatch(&found, expected).map(|mismatch| format!("{to}: {mismatch}"))
    };
    let failures: Vec<String> = cases.iter().filter_map(check).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn errors_are_reported_together_and_capped() {
    let broken = (TABLE.replace("FIRST", "LAST").replace("\"> 7\"", "'>'")).replace("low}", "x}");
    let malformed = Decision::compile(&files(&[("t.dmn.yaml", &broken)])).unwrap_err();
    let places: Vec<_> = (malformed.findings.iter())
        .map(|it| (it.line.unwrap(), it.rule.as_deref()))
        .collect();
    assert_eq!(places, [(2, None), (12, Some("1")), (16, Some("default"))]);

    let many = TABLE.replace(
        "default:",
        &format!("{}default:", "  - then: {}\n".repeat(500)),
    );
    let found = refusals(&[("t.dmn.yaml", &many)]);
    assert_eq!(found.len(), limits::MAX_FINDINGS + 1);
    assert!(found[limits::MAX_FINDINGS].contains("too_many_errors"));
}

#[test]
fn an_unquoted_cell_means_what_the_quoted_form_means() {
    for (from, typed, quoted) in [
        ("\"> 7\"", "!= 5", "'!= 5'"),
        ("\"> 7\"", ">5", "'> 5'"),
        ("\"> 7\"", "<= 5", "'<= 5'"),
        ("\"> 7\"", "[1..5]", "'[1..5]'"),
        ("\"> 7\"", "(1..5]", "'(1..5]'"),
        ("\"> 7\"", "1, 2", "'1, 2'"),
        ("\"> 7\"", "0.10", "'0.10'"),
        ("\"> 7\"", "null", "'null'"),
        ("'\"gold\"'", "\"gold\"", "'\"gold\"'"),
        ("'\"gold\"'", "\"part time\"", "'\"part time\"'"),
        ("'\"gold\"'", "!= \"gold\"", "'!= \"gold\"'"),
        ("'\"gold\"'", "\"-\"", "'-'"),
        ("'\"gold\"'", "\"null\"", "null"),
        ("'\"gold\"'", "\"> home_tier\"", "'> home_tier'"),
    ] {
        let [typed_table, quoted] = [typed, quoted].map(|cell| table(&TABLE.replace(from, cell)));
        assert_eq!(
            typed_table.compare(&quoted).equivalent,
            Some(true),
            "{typed}"
        );
    }
}

#[test]
fn layout_letter_case_and_file_names_make_no_difference() {
    let clean = table(TABLE);
    let json = serde_json::to_string_pretty(&yaml(TABLE)).unwrap();
    let windows = format!("\u{feff}{}", TABLE.replace('\n', "\r\n"));
    let shouted = TABLE.replace("FIRST", "first").replace("number", "Number");
    for (path, text) in [
        ("tables/fee.dmn.yml", &windows),
        ("Tables/Fee.DMN.YAML", &shouted),
        ("tables/fee.dmn.yaml", &json),
        ("table.json", &json),
        ("policy/fee.yaml", &windows),
    ] {
        assert!(recognises(&files(&[(path, text)])), "{path}");
        assert_eq!(
            draft(&[(path, text)]).compare(&clean).equivalent,
            Some(true),
            "{path}"
        );
    }
    assert_eq!(table(&windows).tables()[0].rules[0].when[1].line, 13);
    let ordered = table(&TABLE.replace("FIRST", "rule_order"));
    assert_eq!(ordered.tables()[0].hit_policy, HitPolicy::RuleOrder);
    for version in ["2027-01-01", "1.10"] {
        let versioned = table(&format!("{TABLE}version: {version}"));
        assert_eq!(versioned.tables()[0].version.as_deref(), Some(version));
    }
    assert!(recognises(&files(&[(
        "fee.yaml",
        &TABLE.replace("\"> 7\"", "> 7")
    )])));
    assert!(!recognises(&files(&[
        ("chain.yaml", "steps: []"),
        ("a.md", "hit_policy")
    ])));
}

#[test]
fn no_file_is_passed_over_in_silence() {
    let with = |path: &str, text: &str| refusals(&[("tables/a.dmn.yaml", TABLE), (path, text)]);
    assert_lines(&with("test/x.yaml", "[]"), &["test/x.yaml unexpected_file"]);
    assert_lines(&with("run.py", ""), &["run.py unexpected_file"]);
    assert_lines(
        &with("b.yaml", &TABLE.replace("id: fee", "id: b")),
        &["no_workflow…Add workflow.yaml"],
    );
    assert_lines(
        &with("tests/x.yaml", "a: 1"),
        &["tests/x.yaml:1 wrong_shape"],
    );
    assert_lines(
        &with("workflow.yaml", "nodes: [{id: a, expression: 1}]"),
        &["tables/a.dmn.yaml unused_table"],
    );
    assert_lines(&refusals(&[("README.md", "")]), &["no_table"]);

    let idle = draft(&[
        ("t.dmn.yaml", TABLE),
        ("README.md", ""),
        ("schemas/a.json", "{}"),
    ]);
    let found: Vec<String> = idle.check(None).findings.iter().map(line).collect();
    assert_lines(
        &found,
        &["README.md note_file", "schemas/a.json unused_schema"],
    );
}

#[test]
fn a_claimed_review_is_found_in_any_shape_even_in_a_broken_file() {
    let review = |text: String| {
        let claims = match Decision::compile(&files(&[("t.dmn.yaml", &text)])) {
            Ok(decision) => decision.claims(),
            Err(malformed) => malformed.claims,
        };
        claims[0]
            .review
            .clone()
            .map(|review| (review.line, review.names.join("+")))
    };
    for (tail, names) in [
        ("provenance: {reviewed_by: reviewer}", "reviewer"),
        ("provenance: {reviewed_by: [a, {name: b, role: c}]}", "a+b"),
        ("provenance: {reviewed_by: }", ""),
        ("provenance: {reviewed_at: 2027-01-01}", ""),
        ("reviewed_by: reviewer", "reviewer"),
        ("provenance: {reviewed_by: reviewer}\noops: 1", "reviewer"),
        ("provenance: {reviewed_by: reviewer}\noops: [", ""),
    ] {
        assert_eq!(
            review(format!("{TABLE}{tail}")),
            Some((17, names.to_owned())),
            "{tail}"
        );
    }
    let plain = table(&format!(
        "{TABLE}provenance: {{generated_by: model, source_sha256: 0012}}"
    ));
    let [claim] = &plain.claims()[..] else {
        panic!("one claim")
    };
    assert_eq!(
        (claim.source_sha256.as_deref(), &claim.review),
        (Some("0012"), &None)
    );
}

#[test]
fn ten_thousand_rules_fit_and_the_limit_is_refused() {
    let with_rules = |count: usize| {
        let rule = |n| format!("  - {{when: {{days: {n}}}, then: {{fee: {n}, band: low}}}}\n");
        TABLE.replace(
            "rules:\n",
            &format!("rules:\n{}", String::from_iter((1..count).map(rule))),
        )
    };
    let large = table(&with_rules(10_000));
    assert_outcome(
        &large,
        "{days: 9999, tier: a, home_tier: a}",
        r#"{"fee":9999,"#,
    );
    let found = refusals(&[("t.dmn.yaml", &with_rules(limits::MAX_RULES + 1))]);
    assert_lines(
        &found,
        &["limit_exceeded There are 20001 rules; the limit is 20000."],
    );
}
