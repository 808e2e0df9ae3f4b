//! Drafts of one provision, written rightly and wrongly.

mod kinds;

use crate::decision::Decision;
use crate::files::Files;
use crate::finding::Finding;
use crate::policy::{Answers, Case, Checked, Conclusion, Policy};
use crate::shared_data::shared;
use crate::source::Source;

const LAW: &str = "4 Permits
(1) A person is eligible for a permit if:
(a) the person is a resident; and
(b) the person has not been convicted;
unless:
(c) the person is bankrupt; or
(d) the person is suspended.
";
const PLAIN: &str = "resident:a convicted:b bankrupt:c suspended:d";

/// Inputs are `name:limb`. Rules are `name !name > outcome @limb`, and the last is the default.
fn draft(inputs: &str, output: &str, rules: &str) -> Decision {
    let mut yaml = format!(
        "id: t\nhit_policy: FIRST\noutputs: [{{name: {output}, type: boolean}}]\ninputs:\n"
    );
    for (name, limb) in inputs.split(' ').filter_map(|it| it.split_once(':')) {
        let cites = match limb {
            "" => String::new(),
            "closing" => ", cites: {clause: \"4(1)-closing\"}".to_owned(),
            _ => format!(", cites: {{clause: \"4(1)({limb})\"}}"),
        };
        yaml += &format!("  - {{name: {name}, type: boolean{cites}}}\n");
    }
    yaml += "rules:\n";
    let (rules, default) = rules.rsplit_once("; ").unwrap();
    for (when, then) in rules.split("; ").filter_map(|it| it.split_once(" > ")) {
        let cell = |it: &str| format!("{}: {}", it.trim_start_matches('!'), !it.starts_with('!'));
        let when = Vec::from_iter(when.split(' ').map(cell)).join(", ");
        let mut then = then.split(" @");
        let outcome = then.next().unwrap();
        let cites = String::from_iter(then.map(|it| format!(", {{clause: \"4(1)({it})\"}}")));
        yaml += &format!(
            "  - {{when: {{{when}}}, then: {{{output}: {outcome}}}, cites: [{{clause: \"4(1)\"}}{cites}]}}\n"
        );
    }
    compiled(yaml + &format!("default: {{{output}: {default}}}\n"))
}

fn compiled(yaml: String) -> Decision {
    Decision::compile(&Files::from([("tables/t.dmn.yaml".to_owned(), yaml)])).unwrap()
}

fn findings(decision: &Decision, law: &str) -> Vec<Finding> {
    let mut checked = Checked::default();
    super::check(
        decision,
        Some(&Source::split(law.into()).unwrap()),
        &mut checked,
    );
    checked.findings
}

fn brief(findings: &[Finding]) -> String {
    let brief = |it: &Finding| {
        format!(
            "{} {} {}",
            it.code,
            it.rule.as_ref().unwrap(),
            it.clause.as_ref().unwrap()
        )
    };
    Vec::from_iter(findings.iter().map(brief)).join("; ")
}

#[test]
fn right_drafts_pass_and_each_fault_is_reported_once() {
    let uncited = "w: x: y: z:";
    let mut wrong = Vec::new();
    for (inputs, output, rules, expected) in [
        (
            PLAIN,
            "eligible",
            "bankrupt > false; suspended > false; resident !convicted > true; false",
            "",
        ),
        (
            PLAIN,
            "eligible",
            "resident !convicted !bankrupt !suspended > true; false",
            "",
        ),
        (
            PLAIN,
            "refused",
            "!resident > true; convicted > true; bankrupt > true; suspended > true; false",
            "",
        ),
        (
            "non_resident:a clean_record:b solvent:c active:d",
            "ok",
            "!non_resident clean_record solvent active > true; false",
            "",
        ),
        (
            "resident:a convicted:b barred:closing",
            "eligible",
            "resident !convicted !barred > true; false",
            "",
        ),
        (
            uncited,
            "eligible",
            "y > false @c; z > false @d; w x > true @a @b; false",
            "",
        ),
        (
            "resident: convicted: bankrupt: suspended:",
            "eligible",
            "resident !convicted !bankrupt !suspended > true; false",
            "",
        ),
        (
            "resident:a convicted:b bankrupt:c",
            "eligible",
            "bankrupt > false @c @d; resident !convicted > true; false",
            "dropped_exception 2 4(1)(d)",
        ),
        (
            PLAIN,
            "eligible",
            "bankrupt > false; resident !convicted > true; suspended > false; false",
            "dropped_exception 2 4(1)(d)",
        ),
        (
            PLAIN,
            "eligible",
            "bankrupt > false; suspended > false; resident > true; false",
            "dropped_condition 3 4(1)(b)",
        ),
        (
            PLAIN,
            "eligible",
            "bankrupt > false; suspended > false; resident > true; !convicted > true; false",
            "connective_mismatch 3 4(1)",
        ),
        (
            PLAIN,
            "eligible",
            "bankrupt suspended > false; resident !convicted > true; false",
            "connective_mismatch 1 4(1)-closing",
        ),
        (
            PLAIN,
            "eligible",
            "!bankrupt > false; suspended > false; resident !convicted > true; false",
            "connective_mismatch 1 4(1)(c)",
        ),
        (
            PLAIN,
            "eligible",
            "bankrupt > true; suspended > false; resident !convicted > true; false",
            "connective_mismatch 1 4(1)",
        ),
        (
            PLAIN,
            "eligible",
            "bankrupt > false; suspended > false; resident !convicted > true; true",
            "connective_mismatch default 4(1)",
        ),
    ] {
        let found = brief(&findings(&draft(inputs, output, rules), LAW));
        if found != expected {
            wrong.push(format!("{rules}: {found}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_witness_shows_the_wrong_outcome() {
    let decision = draft(
        PLAIN,
        "eligible",
        "bankrupt > true; suspended > false; resident !convicted > true; false",
    );
    let inputs = &findings(&decision, LAW).remove(0).witness.unwrap();
    let case = Case {
        inputs,
        function: None,
        answers: &Answers::new(),
    };
    let eligible = Conclusion::Completed(serde_json::json!({"eligible": true}));
    assert_eq!(decision.evaluate(&case, None).unwrap().conclusion, eligible);
    assert_eq!(inputs["bankrupt"], true);
}

#[test]
fn an_exception_in_another_subsection_must_be_mapped() {
    let law = format!("{LAW}(2) Subsection (1) does not apply if the person is a visitor.\n");
    let decision = draft(
        PLAIN,
        "eligible",
        "resident !convicted !bankrupt !suspended > true; false",
    );
    assert_eq!(
        brief(&findings(&decision, &law)),
        "dropped_exception 1 4(2)"
    );
}

#[test]
fn the_excuse_table_needs_its_four_exceptions() {
    let Some(path) = shared("corpus/au-reasonable-excuse-2018/source.txt") else {
        return;
    };
    let law = std::fs::read_to_string(path).unwrap();
    let found = |name: &str| {
        let path = format!(
            "{}/tests/cases/excuse/{name}.dmn.yaml",
            env!("CARGO_MANIFEST_DIR")
        );
        brief(&findings(
            &compiled(std::fs::read_to_string(path).unwrap()),
            &law,
        ))
    };
    let limbs = ["e", "f", "g", "h"].map(|limb| format!("dropped_exception 1 6(4)({limb})"));
    assert_eq!(found("without_exceptions"), limbs.join("; "));
    assert_eq!(found("with_exceptions"), "");
}

#[test]
fn an_input_may_cite_the_lead_in_while_rules_cite_the_tiers() {
    let source =
        Source::split(include_str!("../../../../docs/example/allowances.md").into()).unwrap();
    let table = include_str!("../../../../docs/example/tables/meal_allowance.dmn.yaml");
    let files = crate::files::Files::from([("tables/t.dmn.yaml".to_owned(), table.to_owned())]);
    let decision = crate::decision::Decision::compile(&files).unwrap();
    assert_eq!(
        crate::policy::Policy::check(&decision, Some(&source)).findings,
        []
    );
}
