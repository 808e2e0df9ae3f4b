//! Everything that the checks say about one revision, whatever its kind.

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use crate::finding::{Caveat, CheckRun, Finding, Marker, Reason, Severity};
use crate::kind::Kind;
use crate::language::discretion;
use crate::policy::Policy;
use crate::source::Source;
use crate::wording::count;

const DISCRETION_CHECK: &str = "Clauses that turn on judgement";

/// The note on each `unaddressed` marker.
pub const UNADDRESSED_NOTE: &str =
    "The draft neither cites this clause nor says why it is left out.";

/// Stored with its revision, so that a receipt can always be read beside what the signer saw.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// The most serious first.
    pub findings: Vec<Finding>,
    /// In the order of the source.
    pub unmapped: Vec<Marker>,
    /// The ids of the clauses that the draft cites.
    pub cited: BTreeSet<String>,
    /// Which checks ran, and how far. A check that is not listed did not exist at the time.
    #[serde(default)]
    pub checks: Vec<CheckRun>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub caveats: Vec<Caveat>,
    /// As in [`crate::policy::Checked::details`].
    #[serde(default, skip_serializing_if = "serde_json::Map::is_empty")]
    pub details: serde_json::Map<String, serde_json::Value>,
    /// What other drafts may call this one, besides its name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alias: Option<String>,
}

/// What is known about a revision beyond its files.
#[derive(Debug, Clone, Copy, Default)]
pub struct Background {
    /// A model wrote it.
    pub generated: bool,
    /// An earlier revision pinned a source.
    pub had_source: bool,
}

impl Report {
    pub fn new(
        kind: Kind,
        policy: &dyn Policy,
        source: Option<&Source>,
        background: Background,
    ) -> Self {
        let checked = policy.check(source);
        let mut report = Self {
            findings: checked.findings,
            unmapped: checked.markers,
            cited: checked.cited,
            checks: checked.checks,
            caveats: policy.caveats(),
            details: checked.details,
            alias: policy.sequential().and_then(|it| it.alias()),
        };
        match source {
            Some(source) => {
                report.mark_discretion(source);
                report.mark_unaddressed(source);
            }
            None => {
                report.findings.extend(no_source(kind, background));
                (report.checks).push(CheckRun::without_source(DISCRETION_CHECK, &[]));
            }
        }
        report.findings.sort_by_key(|finding| finding.severity);
        report
    }

    pub fn with_severity(&self, severity: Severity) -> impl Iterator<Item = &Finding> {
        self.findings
            .iter()
            .filter(move |finding| finding.severity == severity)
    }

    pub fn unfinished_checks(&self) -> impl Iterator<Item = &CheckRun> {
        self.checks
            .iter()
            .filter(|check| !check.unchecked.is_empty())
    }

    /// How many of the findings one check reported.
    pub fn found_by(&self, check: &CheckRun) -> usize {
        self.findings
            .iter()
            .filter(|finding| check.codes.contains(&finding.code))
            .count()
    }

    /// A clause that turns on judgement is marked whether or not the draft admits it.
    fn mark_discretion(&mut self, source: &Source) {
        let declared: HashSet<String> = (self.unmapped.iter())
            .filter(|marker| marker.reason == Reason::Discretion)
            .map(|marker| marker.clause.clone())
            .collect();
        let mut detected = 0;
        for (clause, cues) in source.discretion().clauses(source) {
            detected += 1;
            if !declared.contains(&clause.id) {
                self.unmapped.push(Marker {
                    clause: clause.id.clone(),
                    text: clause.words.clone(),
                    reason: Reason::Discretion,
                    note: Some(format!(
                        "The service added this marker: {}.",
                        discretion::describe(clause, cues)
                    )),
                    automatic: true,
                });
            }
        }
        let read = source.clauses().iter().filter(|it| discretion::is_read(it));
        let all = count(read.count(), "clause");
        self.checks.push(CheckRun {
            summary: Some(format!(
                "Marked {detected} of {all} as turning on judgement."
            )),
            ..CheckRun::ran(DISCRETION_CHECK, &[], Vec::new())
        });
    }

    /// Promise 5: every operative clause is cited or marked. A citation covers no limb below it.
    fn mark_unaddressed(&mut self, source: &Source) {
        let marked: HashSet<String> = self
            .unmapped
            .iter()
            .map(|marker| marker.clause.clone())
            .collect();
        let passed_over = source.clauses().iter().filter(|clause| {
            clause.is_operative()
                && !self.cited.contains(&clause.id)
                && !marked.contains(&clause.id)
        });
        self.unmapped.extend(passed_over.map(|clause| Marker {
            clause: clause.id.clone(),
            text: clause.words.clone(),
            reason: Reason::Unaddressed,
            note: Some(UNADDRESSED_NOTE.to_owned()),
            automatic: true,
        }));
        self.unmapped
            .sort_by_cached_key(|marker| source.position(&marker.clause));
    }
}

fn no_source(kind: Kind, background: Background) -> Option<Finding> {
    let message = if background.had_source {
        "An earlier revision pinned a source and this one does not, so nothing was checked against it."
    } else if background.generated && kind.expects_source() {
        "A model wrote this draft and no source is pinned, so nothing was checked against the policy's own words."
    } else {
        return None;
    };
    Some(
        Finding::warning("no_source", message)
            .with_remedy("Upload the policy document and pin it in a new revision."),
    )
}
