//! Checks a table against itself: gaps, overlaps and rules that can never decide.

use super::Decision;
use crate::finding::CheckRun;
use crate::policy::Checked;

pub(super) fn check(_: &Decision, checked: &mut Checked) {
    let codes = ["gap", "overlap", "unreachable_rule"];
    checked.checks.push(CheckRun::not_run(
        "Gaps and overlaps",
        &codes,
        "This check is not built yet.",
    ));
}
