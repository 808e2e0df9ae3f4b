use super::*;
use crate::files::Files;
use crate::finding::Reason;
use crate::kind::Kind;
use crate::report::{Background, Report};

const TERMS: &str = "1 Leave

(1) Leave is paid if the employee has a reasonable excuse.

(2) An employer may require proof if the absence lasts 3 or more days.

(3) Pay stops if, without good cause, the employee:

(a) misses a shift; or

(b) leaves early.

(4) The manager may waive the fee.

(5) Receipts are needed for meals over $75. Spend sensibly.

(6) A bonus is due if the work is stellar.

(7) Pay continues if notice was given and the delay is trivial.
";

fn findings(files: &Files, source: &Source) -> Vec<Finding> {
    let decision = Decision::compile(files).unwrap_or_else(|bad| panic!("{:#?}", bad.findings));
    let mut checked = Checked::default();
    check(&decision, Some(source), &mut checked);
    checked.findings
}

fn table(inputs: &str, when: &str, output: &str, cites: &str) -> String {
    format!(
        "id: t\nhit_policy: FIRST\ninputs: [{inputs}]\noutputs: [{{name: {output}, type: boolean}}]\n\
         rules: [{{when: {{{when}}}, then: {{{output}: true}}, cites: [{cites}]}}]\n\
         default: {{{output}: false}}\n"
    )
}

fn files(table: String, workflow: Option<&str>) -> Files {
    let mut files = Files::from([("tables/t.dmn.yaml".to_owned(), table)]);
    files.extend(workflow.map(|text| ("workflow.yaml".to_owned(), text.to_owned())));
    files
}

#[track_caller]
fn assert_finds(files: &Files, expected: &str) {
    let found = findings(files, &Source::split(TERMS.into()).unwrap());
    let messages: Vec<_> = found.iter().map(|it| it.message.as_str()).collect();
    match expected {
        "" => assert_eq!(messages, [""; 0], "{files:#?}"),
        _ => assert!(
            matches!(messages[..], [only] if only.contains(expected)),
            "{messages:#?} {files:#?}"
        ),
    }
}

fn flag(name: &str, more: &str) -> String {
    format!("{{name: {name}, type: boolean, {more}}}")
}

#[test]
fn a_judgement_must_be_a_persons_however_it_is_cited() {
    let supplied = "1(1) calls for judgement (“reasonable”). The input “ok” lets whoever";
    let cases = [
        ("judgement: true, cites: {clause: 1(1)}", ""),
        ("judgement: true", ""),
        ("cites: {clause: 1(1)}", supplied),
        ("cites: {quote: reasonable excuse}", supplied),
        ("", "Rule 1 applies the clause without asking anyone"),
    ];
    for (more, expected) in cases {
        let table = table(&flag("ok", more), "ok: true", "paid", "{clause: 1(1)}");
        assert_finds(&files(table, None), expected);
    }
}

#[test]
fn a_threshold_is_a_fault_only_where_the_clause_gives_no_figure() {
    let cases = [
        (
            "1(1)",
            "paid",
            "Rule 1 settles it with the test “days >= 3”",
        ),
        ("1(4)", "may_waive", "Rule 1 settles it"),
        ("1(2)", "may_require_proof", ""),
        ("1(2)", "outcome", ""),
        ("1(2)", "proof_required", "(“may require”). Rule 1 applies"),
        ("1(5)", "receipt", ""),
    ];
    for (clause, output, expected) in cases {
        let cites = format!("{{clause: {clause}}}");
        let input = format!("{{name: days, type: number, cites: {cites}}}");
        let table = table(&input, "days: '>= 3'", output, &cites);
        assert_finds(&files(table, None), expected);
    }
}

#[test]
fn hard_facts_may_stand_beside_a_judgement_that_is_really_read() {
    let asked = |clause| {
        flag(
            "excused",
            &format!("judgement: true, cites: {{clause: {clause}}}"),
        )
    };
    let both = "fact: true, excused: false";
    let cases = [
        ("1(3)", "cites: {clause: 1(3)(a)}", both, ""),
        (
            "1(3)",
            "cites: {clause: 1(3)(a)}",
            "fact: true",
            "without asking anyone",
        ),
        ("1(7)", "cites: {clause: 1(7)}", both, ""),
        ("1(7)", "cites: {quote: notice was given}", both, ""),
        (
            "1(7)",
            "cites: {quote: the delay is trivial}",
            both,
            "The input “fact”",
        ),
    ];
    for (clause, fact, when, expected) in cases {
        let inputs = format!("{}, {}", flag("fact", fact), asked(clause));
        let table = table(&inputs, when, "stops", &format!("{{clause: {clause}}}"));
        assert_finds(&files(table, None), expected);
    }
}

#[test]
fn the_drafts_own_marker_counts_as_detection() {
    let plain = table(&flag("ok", "cites: {clause: 1(6)}"), "ok: true", "due", "");
    let marked = format!("{plain}provenance: {{unmapped: [{{clause: 1(6), reason: discretion}}]}}");
    assert_finds(&files(plain, None), "");
    assert_finds(&files(marked, None), "Clause 1(6) calls for judgement");
}

#[test]
fn a_human_decision_is_right_and_an_expression_is_not() {
    let table = table(
        &flag("ok", "cites: {clause: 1(1)}"),
        "ok: true",
        "paid",
        "{clause: 1(1)}",
    );
    let human = "input_data: {ok: {type: boolean}, n: {type: number}}\nnodes:\n\
                 - {id: t, decision: tables/t.dmn.yaml, inputs: [ok], requires_human: true}\n";
    assert_finds(&files(table.clone(), Some(human)), "");
    for (expression, expected) in [
        ("n < 20", "The step “waived” settles it"),
        ("ok", "The step “waived” applies"),
        ("t.paid", ""),
    ] {
        let step = format!(
            "{{id: waived, expression: {expression}, inputs: [t], cites: {{clause: 1(4)}}}}"
        );
        assert_finds(
            &files(table.clone(), Some(&format!("{human}- {step}"))),
            expected,
        );
    }
}

#[test]
fn the_report_marks_each_clause_once_whatever_the_draft_says() {
    let input = flag("ok", "judgement: true, cites: {clause: 1(1)}");
    let text = table(&input, "ok: true", "paid", "{clause: 1(1)}")
        + "provenance: {unmapped: [{clause: 1(2), reason: discretion}, {clause: 1(4), reason: external}]}";
    let decision = Decision::compile(&files(text, None)).unwrap();
    let source = Source::split(TERMS.into()).unwrap();
    let report = Report::new(
        Kind::Decision,
        &decision,
        Some(&source),
        Background::default(),
    );
    let on = |clause: &str| -> Vec<_> {
        let markers = report.unmapped.iter().filter(|it| it.clause == clause);
        markers.map(|it| (it.reason, it.automatic)).collect()
    };
    let added = (Reason::Discretion, true);
    assert_eq!(on("1(1)"), [added]);
    assert_eq!(on("1(2)"), [(Reason::Discretion, false)]);
    assert_eq!(on("1(3)"), [added]);
    assert_eq!(on("1(3)(a)"), [(Reason::Unaddressed, true)]);
    assert_eq!(on("1(4)"), [(Reason::External, false), added]);
    assert_eq!(
        report.unmapped[0].note.as_deref(),
        Some("The service added this marker: “reasonable” is an open standard.")
    );
    assert_eq!(
        report.checks.last().unwrap().summary.as_deref(),
        Some("Marked 6 of 9 clauses as turning on judgement.")
    );
}

#[test]
fn a_clause_with_too_many_cues_is_named_as_partly_checked() {
    let source = Source::split(format!("(1) {}", "Be reasonable. ".repeat(51))).unwrap();
    let text = table(&flag("ok", ""), "ok: true", "paid", "{clause: (1)}");
    let mut checked = Checked::default();
    check(
        &Decision::compile(&files(text, None)).unwrap(),
        Some(&source),
        &mut checked,
    );
    assert_eq!(checked.findings.len(), 1);
    assert!(checked.checks[0].unchecked[0].starts_with("In clause (1), only the first 50"));
}
