//! A report in short: a line for each finding, and then what is unmapped and unchecked.

use super::say;
use super::terminal::{self, paint, printable, styled};
use crate::finding::{Finding, Severity};
use crate::report::Report;
use crate::wording::count;

pub fn print_findings(findings: &[Finding]) {
    for finding in findings {
        let place = finding
            .place()
            .map(|place| format!("{place}: "))
            .unwrap_or_default();
        let style = match finding.severity {
            Severity::Error => terminal::BAD,
            Severity::Warning => terminal::PENDING,
            Severity::Info => terminal::STRONG,
        };
        paint(format_args!(
            "{}{}: {}",
            printable(&place),
            styled(
                style,
                format_args!("{}[{}]", finding.severity, finding.code)
            ),
            printable(&finding.message)
        ));
        if let Some(witness) = &finding.witness {
            say(format_args!("  for example: {witness}"));
        }
        if let Some(remedy) = &finding.remedy {
            say(format_args!("  {remedy}"));
        }
    }
}

pub fn print(report: &Report) {
    print_findings(&report.findings);
    print_summary(report);
}

/// All but the findings.
pub fn print_summary(report: &Report) {
    for marker in &report.unmapped {
        say(format_args!(
            "unmapped[{}]: {} {}",
            marker.reason, marker.clause, marker.text
        ));
    }
    for check in report.unfinished_checks() {
        say(format_args!(
            "not checked: {}. {}",
            check.name,
            check.unchecked.join(" ")
        ));
    }
    let total = |severity: Severity| {
        count(
            report.with_severity(severity).count(),
            &severity.to_string(),
        )
    };
    say(format_args!(
        "{}, {}, {}",
        total(Severity::Error),
        total(Severity::Warning),
        count(report.unmapped.len(), "unmapped clause")
    ));
}
