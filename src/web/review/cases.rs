//! A draft's own test cases, and how each fared when the revision was checked.

use askama::Template;
use serde_json::Value;

use super::desk::Desk;
use crate::decision::limits::MAX_FINDINGS;
use crate::finding::{CheckRun, Finding, Reach};
use crate::service::Result;
use crate::web::markup::Markup;
use crate::web::values::{Values, name_in_words};

const SHOWN_CASES: usize = 100;
const SHOWN_VALUES: usize = 50;

pub struct Case<'a> {
    pub name: &'a str,
    pub file: &'a str,
    pub line: usize,
    pub function: Option<&'a str>,
    pub inputs: &'a Value,
    pub expect: Expects<'a>,
}

#[derive(Clone, Copy)]
pub enum Expects<'a> {
    Outputs(&'a Value),
    /// With its code.
    Error(&'a str),
    AwaitingJudgement,
}

/// In the order of display.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fared {
    Failed,
    /// The report stops before it, so it cannot be said to have passed.
    Unreported,
    Passed,
}

struct CaseRow<'a> {
    case: &'a Case<'a>,
    tag: (&'static str, &'static str),
    failure: Option<&'a Finding>,
    given: Vec<String>,
    expected: Vec<String>,
    try_link: Option<String>,
}

#[derive(Template)]
#[template(path = "review/cases.html")]
struct TestCases<'a> {
    rows: Vec<CaseRow<'a>>,
    total: usize,
    passed: usize,
    files: String,
    /// Where a reviewer confirms boundary cases, on the latest revision.
    boundaries: Option<String>,
}

impl Case<'_> {
    fn is_at(&self, finding: &Finding) -> bool {
        finding.line == Some(self.line) && finding.file.as_deref() == Some(self.file)
    }
}

/// A report lists only so many failures, and the tests stop when their budget is spent.
fn results<'a>(
    cases: &'a [Case<'a>],
    findings: &'a [Finding],
    checks: &[CheckRun],
) -> Vec<(Fared, &'a Case<'a>, Option<&'a Finding>)> {
    let failures: Vec<&Finding> = findings
        .iter()
        .filter(|it| it.code == "test_failed")
        .collect();
    let out_of_work = findings.iter().filter(|it| it.code == "limit_exceeded");
    let stops: Vec<&Finding> = out_of_work
        .chain(failures.get(MAX_FINDINGS).copied())
        .collect();
    let not_run = checks.iter().filter(|check| check.reach == Reach::NotRun);
    let mut stopped = not_run
        .flat_map(|check| &check.codes)
        .any(|code| code == "test_failed");
    let result = |case: &'a Case<'a>| {
        stopped |= stops.iter().any(|stop| case.is_at(stop));
        let mut listed = failures.iter().copied().take(MAX_FINDINGS);
        match listed.find(|it| case.is_at(it) && it.witness.as_ref() == Some(case.inputs)) {
            Some(failure) => (Fared::Failed, case, Some(failure)),
            None if stopped => (Fared::Unreported, case, None),
            None => (Fared::Passed, case, None),
        }
    };
    cases.iter().map(result).collect()
}

pub fn draw(desk: &Desk<'_>, cases: Vec<Case<'_>>, boundaries: Option<String>) -> Result<Markup> {
    let report = &desk.papers.view.report;
    let mut results = results(&cases, &report.findings, &report.checks);
    results.sort_by_key(|(fared, ..)| *fared);
    let rows = results
        .iter()
        .take(SHOWN_CASES)
        .map(|&(fared, case, failure)| CaseRow {
            case,
            tag: match fared {
                Fared::Failed => ("blocking", "✕ Fails"),
                Fared::Unreported => ("attention", "Not known"),
                Fared::Passed => ("good", "✓ Passes"),
            },
            failure,
            given: Values::new(case.inputs).lines(SHOWN_VALUES),
            expected: match case.expect {
                Expects::Outputs(outputs) => Values::new(outputs).lines(SHOWN_VALUES),
                Expects::Error(code) => {
                    vec![format!("It is refused ({}).", name_in_words(code))]
                }
                Expects::AwaitingJudgement => {
                    vec!["It waits for a person's judgement.".to_owned()]
                }
            },
            try_link: desk.try_link(case.function, case.inputs),
        });
    Markup::of(&TestCases {
        rows: rows.collect(),
        total: results.len(),
        passed: results
            .iter()
            .filter(|(fared, ..)| *fared == Fared::Passed)
            .count(),
        boundaries,
        files: desk.links.page("/files", &[]),
    })
}
