//! Whether a draft behaves as the source's conditions and exceptions combine.

use crate::decision::Decision;
use crate::finding::CheckRun;
use crate::policy::Checked;
use crate::source::Source;

pub(super) fn check(_: &Decision, _: Option<&Source>, checked: &mut Checked) {
    checked.checks.push(CheckRun::not_run(
        "Conditions and exceptions",
        &[
            "dropped_exception",
            "dropped_condition",
            "connective_mismatch",
        ],
        "This check is not built yet.",
    ));
}
