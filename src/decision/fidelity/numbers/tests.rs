//! Correct drafts, written in many ways, get nothing; each fault gets one finding.

use crate::decision::Decision;
use crate::finding::Reach;
use crate::policy::Checked;
use crate::source::Source;

const TERMS: &str = "\
1 Late fees
(1) A borrower must, within 30 days, pay a fee of:
(a) $4, if the item is late by three hours or more, but less than six hours;
(b) $70, if the item is late by six hours or more, but less than nine hours; or
(c) $100, if the item is late by nine hours or more.
(2) The fee is reduced by 20 per cent for a member who joined on or after 1 July 2018.

2 Leave
(1) An employee is eligible for leave if the employee has worked at least 5 hours during the last 8 hours.
(2) A request is granted unless it is for more than two weeks.
(3) Meals are repaid up to $60.
(4) A trip of between 100 and 300 km earns twelve points.
(5) A visitor pays $15 under section 12(2) of the Parks Act 2003.

3 Holidays
(1) Holidays are as follows.

| Years of service | Days |
|---|---|
| 0–2 | 10 |
| 3–5 | 15 |
| 6+ | 20 |
";

fn checked(files: &[(&str, &str)], source: &str) -> Checked {
    let files = files
        .iter()
        .map(|(path, text)| (path.to_string(), text.to_string()));
    let decision = Decision::compile(&files.collect()).unwrap_or_else(|it| panic!("{it:#?}"));
    let source = Source::split(source.into()).unwrap();
    let mut checked = Checked::default();
    super::check(&decision, Some(&source), &mut checked);
    checked
}

/// A table of one input and one output, each `name type`. A row is `cell | result | clause`.
fn table(policy: &str, input: &str, output: &str, rows: &str) -> String {
    let (input, input_type) = input.split_once(' ').unwrap();
    let (output, output_type) = output.split_once(' ').unwrap();
    let mut text = format!(
        "id: t\nhit_policy: {policy}\ninputs: [{{name: {input}, type: {input_type}}}]\n\
         outputs: [{{name: {output}, type: {output_type}}}]\nrules:\n"
    );
    for row in rows.split(';') {
        let parts: Vec<&str> = row.split('|').map(str::trim).collect();
        text += &format!(
            "- {{when: {{{input}: '{}'}}, then: {{{output}: {}}}, cites: {{clause: '{}'}}}}\n",
            parts[0], parts[1], parts[2]
        );
    }
    text
}

fn summary(checked: &Checked) -> String {
    let short = |it: &crate::finding::Finding| {
        let sort = if it.code == super::UNGROUNDED {
            "number"
        } else {
            "bound"
        };
        format!("{sort} {}", it.rule.as_deref().unwrap_or("-"))
    };
    checked
        .findings
        .iter()
        .map(short)
        .collect::<Vec<_>>()
        .join(", ")
}

/// Each line is `rows => findings`.
#[track_caller]
fn assert_findings(policy: &str, input: &str, output: &str, cases: &str) {
    let mut wrong = Vec::new();
    for case in cases.lines() {
        let (rows, wanted) = case.split_once("=>").unwrap();
        let text = table(policy, input, output, rows);
        let checked = checked(&[("tables/t.dmn.yaml", &text)], TERMS);
        if summary(&checked) != wanted.trim() {
            let messages: Vec<_> = checked.findings.iter().map(|it| &it.message).collect();
            wrong.push(format!("{} but {messages:?}", case.trim()));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn tiers_keep_their_own_ends_and_amounts() {
    assert_findings(
        "UNIQUE",
        "late number",
        "fee number",
        "<3|0|1(1)(a); [3..6)|4|1(1)(a); [6..9)|70|1(1)(b); >=9|100|1(1)(c) =>
        [180..360)|400|1(1)(a); [360..540)|7000|1(1)(b) =>
        [3..6)|4|1(1); [6..9)|70|1(1) =>
        [3..6)|70|1(1); >=9|100|1(1) => bound 1
        [3..6]|4|1(1)(a) => bound 1
        [3..8)|4|1(1)(a) => number 1
        [3..6)|4|1(1)(a); [6..9)|4|1(1)(b) => number 2
        [3..6)|4|1(1)(a); [6..9)|9|1(1)(b) => number 2
        [3..6)|4|1(1)(a); [6..9)|30|1(1)(b) => number 2
        [3..6)|4|1(1)(a); [6..9)|0|1(1)(b) => number 2
        >=6|70|1(1)(b); >=9|100|1(1)(c) => bound 1
        <9|100|1(1)(c) => bound 1",
    );
}

#[test]
fn an_earlier_row_may_supply_an_end() {
    assert_findings(
        "FIRST",
        "hours_late number",
        "fee number",
        ">=9|100|1(1)(c); >=6|70|1(1)(b); >=3|4|1(1)(a) =>
        <3|0|1(1); <6|4|1(1)(a); <9|70|1(1)(b); -|100|1(1)(c) =>
        >=9|100|1(1)(c); [6..9]|70|1(1)(b) =>
        >=3|4|1(1)(a); [6..9)|70|1(1)(b) => bound 1
        <6|4|1(1)(a) => bound 1
        >=540|100|1(1)(c) => number 1",
    );
    assert_findings(
        "FIRST",
        "hours_late number",
        "band string",
        ">=9|high|1(1)(c); >=6|middle|1(1)(b) =>
        >=6|middle|1(1)(b) => bound 1",
    );
}

#[test]
fn a_cut_is_judged_by_where_it_falls_and_which_way_it_runs() {
    assert_findings(
        "FIRST",
        "worked number",
        "eligible boolean",
        ">=5|true|2(1) =>
        <5|false|2(1) =>
        not(<5)|true|2(1) =>
        >5|true|2(1); 5|true|2(1) =>
        >5|true|2(1); <=5|false|2(1) => bound 1
        >4|true|2(1) => bound 1
        >=8|true|2(1) => number 1
        <5|true|2(1) => bound 1
        >=5|false|2(1) => bound 1",
    );
    assert_findings(
        "FIRST",
        "worked number",
        "ineligible boolean",
        "<5|true|2(1) =>",
    );
    assert_findings(
        "FIRST",
        "length days",
        "granted boolean",
        ">14|false|2(2) =>
        >=15|false|2(2) =>
        <15|true|2(2) =>
        >=14|false|2(2) => bound 1
        >2|false|2(2) => number 1
        >14|true|2(2) => bound 1",
    );
}

#[test]
fn dates_shares_and_caps() {
    assert_findings(
        "FIRST",
        "joined date",
        "discount number",
        r#">= date("2018-07-01")|0.2|1(2) =>
        > date("2018-06-30")|20|1(2) =>
        > date("2018-07-01")|20|1(2) => bound 1
        >= date("2019-07-01")|20|1(2) => number 1
        >= date("2018-07-01")|0.25|1(2) => number 1"#,
    );
    assert_findings(
        "FIRST",
        "cost number",
        "repaid number",
        ">60|60|2(3); <=60|{feel: cost}|2(3) =>
        >=60.01|60|2(3) =>
        -|{feel: 'decimal(min(cost, 60), 2)'}|2(3) =>
        -|{feel: 'min(cost, 65)'}|2(3) => number 1
        -|{feel: 'cost * 0.8'}|1(2) =>
        -|{feel: 'cost * 20 / 100'}|1(2) =>
        -|{feel: 'cost * 0.7'}|1(2) => number 1
        -|12|2(5) => number 1
        -|2003|2(5) => number 1",
    );
}

#[test]
fn ambiguous_ends_and_gapped_tiers() {
    assert_findings(
        "FIRST",
        "km number",
        "points number",
        "[100..300]|12|2(4) =>
        (100..300)|12|2(4) =>
        [100..350]|12|2(4) => number 1",
    );
    assert_findings(
        "UNIQUE",
        "years number",
        "days number",
        "[0..2]|10|3(1)-table/1; [3..5]|15|3(1)-table/2; >=6|20|3(1)-table/3 =>
        <3|10|3(1)-table/1; [3..6)|15|3(1)-table/2; >5|20|3(1)-table/3 =>
        <3|10|3(1); [3..6)|15|3(1); 4|15|3(1) =>
        [3..5)|15|3(1)-table/2 => bound 1
        [3..6)|20|3(1) => bound 1",
    );
}

#[test]
fn expressions_and_defaults_are_checked() {
    let table = "id: t\nhit_policy: FIRST\ninputs:\n\
        - {name: enough, type: boolean, expression: hours >= 5, cites: {clause: 2(1)}}\n\
        outputs: [{name: fee, type: number}]\nrules: [{when: {enough: true}, then: {fee: 0}}]\n\
        default: {fee: 15}\ncites: {clause: 2(5)}\n";
    let workflow = "input_data: {hours: {type: number}}\nnodes:\n\
        - {id: t, decision: tables/t.dmn.yaml, inputs: [hours]}\n\
        - {id: due, expression: t.fee * (1 - 0.2), inputs: [t], cites: {clause: 1(2)}}\n";
    for (from, to, wanted) in [
        ("hours >= 5", "5 <= hours", ""),
        ("hours >= 5", "5 < hours", "bound -"),
        ("fee: 15", "fee: 16", "number default"),
        ("0.2", "0.3", "number due"),
    ] {
        let (table, workflow) = (table.replace(from, to), workflow.replace(from, to));
        let files = [
            ("tables/t.dmn.yaml", &*table),
            ("workflow.yaml", &*workflow),
        ];
        assert_eq!(summary(&checked(&files, TERMS)), wanted, "{to}");
    }
}

#[test]
fn messages_quote_the_source_and_give_the_boundary() {
    let text = table(
        "FIRST",
        "hours number",
        "fee number",
        ">9|100|1(1)(c); [6..9)|4|1(1)(b)",
    );
    let found = checked(&[("tables/t.dmn.yaml", &text)], TERMS).findings;
    assert_eq!(
        found[0].message,
        "Rule 2 uses 4 for “fee”, but nothing that it cites (1(1)(b)) gives that value for it. \
         The cited words have “$70” and “six hours or more, but less than nine hours”."
    );
    assert_eq!(
        found[1].message,
        "Rule 1 tests “hours” for more than 9, but 1(1)(c) says “nine hours or more”. \
         A case at exactly 9 falls on the wrong side."
    );
    assert_eq!(found[1].remedy.as_deref(), Some("Test for 9 or more."));
    assert_eq!(
        (found[1].line, found[1].clause.as_deref()),
        (Some(6), Some("1(1)(c)"))
    );
}

#[test]
fn numbers_with_no_citation_are_reported_as_unchecked() {
    let text = table("FIRST", "hours number", "fee number", ">9|100|x")
        .replace(", cites: {clause: 'x'}", "");
    let checked = checked(&[("tables/t.dmn.yaml", &text)], TERMS);
    assert_eq!(
        (checked.findings.len(), checked.checks[0].reach),
        (0, Reach::Partial)
    );
}

#[test]
fn one_fault_is_found_among_a_thousand_tiers() {
    let mut source =
        "1 Rates\n(1) Rates are as follows.\n\n| Weight | Rate |\n|---|---|\n".to_owned();
    let mut rows = Vec::new();
    for tier in 1..=1000 {
        let (low, high) = (tier * 10 - 10, tier * 10);
        source += &format!("| over {low} kg but not over {high} kg | ${tier}.50 |\n");
        let test = if tier == 900 { "<" } else { "<=" };
        rows.push(format!("{test} {high}|{tier}.5|1(1)"));
    }
    let text = table("FIRST", "kg number", "fee number", &rows.join(";"));
    let checked = checked(&[("tables/t.dmn.yaml", &text)], &source);
    assert_eq!(summary(&checked).split(", ").next(), Some("bound 900"));
    assert_eq!(
        (checked.findings.len(), checked.checks[0].reach),
        (1, Reach::Complete)
    );
}

#[test]
fn amounts_are_tied_to_their_own_words_in_one_sentence() {
    let source = "1 Fees\n\
        (1) The fee is $20 for up to 10 pages and $35 for more than 10 pages.\n\
        (2) The fee is 25 cents a page, up to a maximum of $10.\n\
        (3) Time and a half is paid for more than 40 pages.\n";
    for (rows, wanted) in [
        ("<=10|20|1(1); >10|35|1(1)", ""),
        ("<=10|20|1(1); -|35|1(1)", ""),
        ("<=10|35|1(1); >10|20|1(1)", "bound 1"),
        ("-|{feel: 'min(pages * 0.25, 10)'}|1(2)", ""),
        ("-|{feel: 'max(pages * 0.25, 10)'}|1(2)", "bound 1"),
        (">40|1.5|1(3); <=40|1|1(3)", ""),
        (">40|1|1(3)", "number 1"),
    ] {
        let text = table("FIRST", "pages number", "fee number", rows);
        let checked = checked(&[("tables/t.dmn.yaml", &text)], source);
        assert_eq!(summary(&checked), wanted, "{rows}");
    }
}

#[test]
fn a_moved_bound_has_a_witness_that_meets_the_rest_of_its_rule() {
    let text = "id: t\nhit_policy: FIRST\n\
        inputs: [{name: hours, type: number}, {name: kind, type: string}]\n\
        outputs: [{name: fee, type: number}]\n\
        rules: [{when: {hours: '> 9', kind: '\"map\"'}, then: {fee: 100}, cites: {clause: '1(1)(c)'}}]";
    let checked = checked(&[("tables/t.dmn.yaml", text)], TERMS);
    let wanted = serde_json::json!({"hours": 9, "kind": "map"});
    assert_eq!(checked.findings[0].witness, Some(wanted));
}

#[test]
fn a_finding_in_an_expression_names_what_is_compared() {
    let workflow = "name: w\nversion: '1'\ninput_data: {age: {type: number}}\nnodes:\n\
        - {id: adult, expression: 'age >= 18', inputs: [age], cites: {clause: '2(3)'}}\n\
        - {id: due, expression: 'age + 17', inputs: [age], cites: {clause: '2(3)'}}\n";
    let checked = checked(&[("workflow.yaml", workflow)], TERMS);
    let openings = checked
        .findings
        .iter()
        .filter_map(|it| it.message.split(',').next());
    assert_eq!(
        openings.collect::<Vec<_>>(),
        [
            "The expression “adult” compares “age” with 18",
            "The expression “due” uses 17"
        ]
    );
}
