//! Tests of the analysis from outside: files in, findings and changes out, witnesses run.

mod changes;
mod enumeration;
mod faults;

use serde_json::{Value as Json, json};

use super::witness::Runner;
use crate::decision::Decision;
use crate::finding::Finding;
use crate::policy::{Behaviour, Checked, Conclusion, Policy};

fn draft(files: &[(&str, &str)]) -> Decision {
    let files = files
        .iter()
        .map(|(path, text)| (path.to_string(), text.to_string()));
    Decision::compile(&files.collect()).unwrap_or_else(|bad| panic!("{:#?}", bad.findings))
}

fn lone(text: &str) -> Decision {
    draft(&[("tables/t.dmn.yaml", text)])
}

/// A table with the number `out` as its output, and rules written `cells => out`.
fn text(policy: &str, inputs: &str, rules: &[impl AsRef<str>]) -> String {
    let mut text = format!("id: t\nhit_policy: {policy}\ninputs: [{inputs}]\n");
    text += "outputs: [{name: out, type: number}]\nrules:\n";
    for rule in rules {
        let (when, then) = rule.as_ref().split_once("=> ").unwrap();
        text += &format!("  - {{when: {{{when}}}, then: {{out: {then}}}}}\n");
    }
    text
}

fn table(policy: &str, inputs: &str, rules: &[impl AsRef<str>]) -> Decision {
    lone(&text(policy, inputs, rules))
}

fn outcome(decision: &Decision, inputs: &Json) -> Json {
    match Runner::new(decision).run(inputs) {
        Ok(Conclusion::Completed(outputs)) => outputs,
        Ok(Conclusion::AwaitingJudgement(_)) => json!({"status": "awaiting_judgement"}),
        Err(error) => json!({"error": error.code}),
    }
}

/// The findings, whose witnesses are run first, and what was not checked.
fn audit(decision: &Decision) -> (Vec<Finding>, Vec<String>) {
    let mut checked = Checked::default();
    super::check(decision, &mut checked);
    for finding in checked
        .findings
        .iter()
        .filter(|it| it.code != "unreachable_rule")
    {
        let code = if finding.code == "gap" {
            "no_match"
        } else {
            "multiple_matches"
        };
        let shown = outcome(decision, finding.witness.as_ref().unwrap());
        assert_eq!(shown, json!({"error": code}), "{finding:?}");
    }
    (checked.findings, checked.checks.remove(0).unchecked)
}

/// A comparison, whose witnesses are run first.
fn compared(before: &Decision, after: &Decision) -> Behaviour {
    let behaviour = after.compare(before);
    assert_eq!(
        behaviour.equivalent == Some(false),
        !behaviour.changes.is_empty()
    );
    for change in &behaviour.changes {
        assert_ne!(change.before, change.after);
        if change.before.get("recommendation").is_none() {
            assert_eq!(outcome(before, &change.witness), change.before);
            assert_eq!(outcome(after, &change.witness), change.after);
        }
    }
    behaviour
}

const PARCEL: &str = "{name: kg, type: number}, {name: zone, type: string, values: [inner, outer]}";

/// Thirty yes-or-no inputs, and a rule for each pair of them.
fn sparse() -> (String, Vec<String>) {
    let inputs = (0..30).map(|at| format!("{{name: b{at}, type: boolean}}"));
    let rules = (0..15).map(|at| format!("b{}: true, b{}: true => {at}", 2 * at, 2 * at + 1));
    (Vec::from_iter(inputs).join(", "), rules.collect())
}
