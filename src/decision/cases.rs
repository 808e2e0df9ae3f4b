//! A draft's own test files: reading them, and reporting the cases that fail.

use std::collections::HashSet;

use serde_json::{Value as Json, json};

use super::format::record::{Read, Text};
use super::limits::{MAX_RUN_STEPS, MAX_TEST_CASES, MAX_TEST_STEPS};
use super::report::{Report, listed};
use super::run::{self, Work};
use super::trace::Step;
use super::{Decision, Table, format};
use crate::finding::Finding;
use crate::policy::{Case, CaseError, Conclusion, same_outputs};
use crate::wording::excerpt;
use crate::yaml::Node;

const ERROR_CODES: [&str; 4] = [
    "invalid_input",
    "no_match",
    "multiple_matches",
    "evaluation_failed",
];
const AWAITING: &str = "awaiting_judgement";
/// How much of an outcome a finding repeats.
const MAX_SHOWN_BYTES: usize = 2_000;

#[derive(Debug)]
pub struct TestCase {
    pub file: String,
    pub line: usize,
    pub name: String,
    /// With any answers among them; see [`Decision::split_answers`].
    pub inputs: Json,
    pub expect: Expectation,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Expectation {
    /// Numbers are compared by value. For a workflow it may name only some of the nodes.
    Outputs(Json),
    Error(&'static str),
    AwaitingJudgement,
}

pub(super) fn read(
    decision: &Decision,
    files: &[(&str, Node)],
    report: &mut Report,
) -> Vec<TestCase> {
    let (mut cases, mut count) = (Vec::new(), 0);
    for (file, root) in files {
        report.file = (*file).to_owned();
        let Some(items) = listed_cases(root, report) else {
            continue;
        };
        count += items.len();
        if !report.within_limit(root.line, count, "test cases", MAX_TEST_CASES) {
            break;
        }
        cases.extend(items.iter().filter_map(|item| case(decision, item, report)));
    }
    cases
}

/// The list, which may stand under a lone key `tests` or `cases`.
pub(super) fn listed_cases<'n>(root: &'n Node, report: &mut Report) -> Option<&'n [Node]> {
    let items = match root.entries() {
        Some([only]) if matches!(&*only.key, "tests" | "cases") => only.value.items(),
        _ => root.items(),
    };
    if items.is_none() {
        let message = "A test file must be a list of cases.";
        let remedy = "Start each case with “- name:”, and give it “inputs” and “expect”.";
        report.error_with("wrong_shape", root.line, message, remedy.to_owned());
    }
    items
}

fn case(decision: &Decision, node: &Node, report: &mut Report) -> Option<TestCase> {
    let entry = format::TestCase::read(node, "test", report)?;
    let expect = expectation(decision, &entry.expect.0?.0, report)?;
    let Text(name) = entry.name.0?;
    Some(TestCase {
        file: report.file.clone(),
        line: node.line,
        name,
        inputs: entry.inputs.0?.0.to_json(),
        expect,
    })
}

fn expectation(decision: &Decision, node: &Node, report: &mut Report) -> Option<Expectation> {
    let is_output = |key: &str| match &decision.workflow {
        Some(workflow) => workflow.nodes.iter().any(|node| node.id == key),
        None => (decision.tables.iter().flat_map(|table| &table.outputs)).any(|it| it.name == key),
    };
    match node.entries() {
        Some([]) => {
            report.error(
                "wrong_shape",
                node.line,
                "“expect” is empty, so the case tests nothing.",
            );
            None
        }
        Some([only]) if &*only.key == "error" && !is_output("error") => {
            let code = only.value.text().unwrap_or_default();
            let known = ERROR_CODES.into_iter().find(|known| *known == code);
            if known.is_none() {
                let message = format!("No run fails with “{}”.", excerpt(code));
                report.unknown("unknown_value", only.line, message, code, ERROR_CODES);
            }
            known.map(Expectation::Error)
        }
        // With an output of this name, its values could include this one.
        Some([only])
            if &*only.key == "status"
                && !is_output("status")
                && only.value.text() == Some(AWAITING) =>
        {
            Some(Expectation::AwaitingJudgement)
        }
        _ => Some(Expectation::Outputs(node.to_json())),
    }
}

/// Runs a case that has any answers among its inputs.
fn run_given(
    decision: &Decision,
    given: &Json,
    work: &mut Work,
) -> Result<(Conclusion, Vec<Step>), CaseError> {
    let (inputs, answers) = decision.split_answers(given);
    let case = Case {
        inputs: &inputs,
        function: None,
        answers: &answers,
    };
    run::run(decision, &case, None, work)
}

/// Runs the cases, within one budget for them all.
pub(super) fn failures(decision: &Decision) -> impl Iterator<Item = Finding> {
    let mut work = Work::new(MAX_TEST_STEPS);
    let findings = decision.tests.iter().map_while(move |test| {
        if work.is_spent() {
            return None;
        }
        let actual = run_given(decision, &test.inputs, &mut work).map(|(conclusion, _)| conclusion);
        Some(if work.is_spent() {
            Some(out_of_work(test))
        } else {
            (!test.expect.is_met(&actual, decision.workflow.is_some()))
                .then(|| failure(test, &actual))
        })
    });
    findings.flatten()
}

impl Decision {
    /// The rows that decide no test case, by table. A default counts as a row.
    pub fn untested_rules(&self) -> Vec<(&Table, Vec<String>)> {
        let mut work = Work::new(MAX_TEST_STEPS);
        // By file and rule number; `None` is the default.
        let mut reached: HashSet<(String, Option<usize>)> = HashSet::new();
        for test in &self.tests {
            let ran = run_given(self, &test.inputs, &mut work);
            for step in ran.map_or(Vec::new(), |(_, steps)| steps) {
                let rules = step
                    .rules
                    .iter()
                    .filter(|rule| !rule.conditional)
                    .map(|rule| Some(rule.number));
                let default = step
                    .default
                    .iter()
                    .filter(|default| !default.conditional)
                    .map(|_| None);
                reached.extend(rules.chain(default).map(|row| (step.file.clone(), row)));
            }
        }
        let untested = self.tables.iter().map(|table| {
            let rules = table
                .rules
                .iter()
                .map(|rule| (Some(rule.number), rule.label()));
            let default = table
                .default
                .iter()
                .map(|_| (None, Table::DEFAULT_LABEL.to_owned()));
            let rows = rules
                .chain(default)
                .filter(|(row, _)| !reached.contains(&(table.file.clone(), *row)));
            (table, rows.map(|(_, label)| label).collect::<Vec<_>>())
        });
        untested.filter(|(_, labels)| !labels.is_empty()).collect()
    }

    /// What a case comes to, as a test's `expect` would give it. Any answers are among its inputs.
    pub fn expectation_for(&self, given: &Json) -> Json {
        match run_given(self, given, &mut Work::new(MAX_RUN_STEPS)) {
            Ok((Conclusion::Completed(outputs), _)) => outputs,
            Ok((Conclusion::AwaitingJudgement(_), _)) => json!({ "status": AWAITING }),
            Err(error) => json!({ "error": error.code }),
        }
    }
}

impl Expectation {
    fn is_met(&self, actual: &Result<Conclusion, CaseError>, partly: bool) -> bool {
        match (self, actual) {
            (Self::Outputs(Json::Object(nodes)), Ok(Conclusion::Completed(actual))) if partly => {
                nodes.iter().all(|(id, expected)| {
                    actual
                        .get(id)
                        .is_some_and(|actual| same_outputs(expected, actual))
                })
            }
            (Self::Outputs(expected), Ok(Conclusion::Completed(actual))) => {
                same_outputs(expected, actual)
            }
            (Self::Error(code), Err(error)) => *code == error.code,
            (Self::AwaitingJudgement, Ok(Conclusion::AwaitingJudgement(_))) => true,
            _ => false,
        }
    }
}

fn failure(test: &TestCase, actual: &Result<Conclusion, CaseError>) -> Finding {
    let expected = match &test.expect {
        Expectation::Outputs(outputs) => abridged(outputs),
        Expectation::Error(code) => format!("the error {code}"),
        Expectation::AwaitingJudgement => "a wait for judgement".to_owned(),
    };
    let mut remedy = "Correct the table, or the test if the source says otherwise.";
    let actual = match actual {
        Ok(Conclusion::Completed(outputs)) => format!("{}.", abridged(outputs)),
        Ok(Conclusion::AwaitingJudgement(questions)) => {
            remedy = "Give a person's answers under the test's “inputs”.";
            format!(
                "a wait for judgement on {}.",
                listed(questions.iter().map(|it| &it.id))
            )
        }
        Err(error) => format!("the error {}: {error}", error.code),
    };
    let message = format!(
        "The test “{}” expected {expected}, but got {actual}",
        excerpt(&test.name)
    );
    Finding::error("test_failed", message)
        .at(&test.file, test.line)
        .with_remedy(remedy)
        .with_witness(test.inputs.clone())
}

fn abridged(outputs: &Json) -> String {
    let text = outputs.to_string();
    match text.floor_char_boundary(MAX_SHOWN_BYTES) {
        end if end < text.len() => format!("{}…", &text[..end]),
        _ => text,
    }
}

fn out_of_work(test: &TestCase) -> Finding {
    let message = format!(
        "The tests take more than {MAX_TEST_STEPS} steps, so “{}” and any after it were not run.",
        excerpt(&test.name)
    );
    Finding::error("limit_exceeded", message)
        .at(&test.file, test.line)
        .with_remedy("Keep fewer test cases in the draft.")
}
