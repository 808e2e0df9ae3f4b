//! A draft's own test cases, and how each fared when the revision was checked.

use askama::Template;

use crate::decision::limits::MAX_FINDINGS;
use crate::decision::{Decision, Expectation, TestCase};
use crate::finding::Finding;
use crate::service::Result;
use crate::web::markup::Markup;
use crate::web::review::desk::Desk;
use crate::web::values::{Values, name_in_words};

const SHOWN_CASES: usize = 100;
const SHOWN_VALUES: usize = 50;

/// In the order of display.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fared {
    Failed,
    /// The report stops before it, so it cannot be said to have passed.
    Unreported,
    Passed,
}

struct CaseRow<'a> {
    case: &'a TestCase,
    tag: (&'static str, &'static str),
    failure: Option<&'a Finding>,
    given: Vec<String>,
    expected: Vec<String>,
    try_link: Option<String>,
}

#[derive(Template)]
#[template(path = "decision/review_cases.html")]
struct TestCases<'a> {
    rows: Vec<CaseRow<'a>>,
    total: usize,
    passed: usize,
    files: String,
    /// Where a reviewer confirms boundary cases, on the latest revision.
    boundaries: Option<String>,
}

fn is_at(finding: &Finding, case: &TestCase) -> bool {
    finding.line == Some(case.line) && finding.file.as_ref() == Some(&case.file)
}

/// A report lists only so many failures, and the tests stop when their budget is spent.
fn results<'a>(
    cases: &'a [TestCase],
    findings: &'a [Finding],
) -> Vec<(Fared, &'a TestCase, Option<&'a Finding>)> {
    let failures: Vec<&Finding> = findings
        .iter()
        .filter(|it| it.code == "test_failed")
        .collect();
    let out_of_work = findings.iter().filter(|it| it.code == "limit_exceeded");
    let stops: Vec<&Finding> = out_of_work
        .chain(failures.get(MAX_FINDINGS).copied())
        .collect();
    let mut stopped = false;
    let result = |case: &'a TestCase| {
        stopped |= stops.iter().any(|stop| is_at(stop, case));
        let mut listed = failures.iter().copied().take(MAX_FINDINGS);
        match listed.find(|it| is_at(it, case) && it.witness.as_ref() == Some(&case.inputs)) {
            Some(failure) => (Fared::Failed, case, Some(failure)),
            None if stopped => (Fared::Unreported, case, None),
            None => (Fared::Passed, case, None),
        }
    };
    cases.iter().map(result).collect()
}

pub fn draw(desk: &Desk<'_>, decision: &Decision) -> Result<Markup> {
    let mut results = results(decision.tests(), &desk.papers.view.report.findings);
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
            given: Values::new(&case.inputs).lines(SHOWN_VALUES),
            expected: match &case.expect {
                Expectation::Outputs(outputs) => Values::new(outputs).lines(SHOWN_VALUES),
                Expectation::Error(code) => {
                    vec![format!("It is refused ({}).", name_in_words(code))]
                }
                Expectation::AwaitingJudgement => {
                    vec!["It waits for a person's judgement.".to_owned()]
                }
            },
            try_link: desk.try_link(&case.inputs),
        });
    Markup::of(&TestCases {
        rows: rows.collect(),
        total: results.len(),
        passed: results
            .iter()
            .filter(|(fared, ..)| *fared == Fared::Passed)
            .count(),
        boundaries: desk
            .can_annotate()
            .then(|| format!("/drafts/{}/tests", desk.address.name)),
        files: desk.address.beside().to("/files"),
    })
}
