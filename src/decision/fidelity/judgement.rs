//! Whether a draft decides something that the source leaves to a person.

use crate::decision::Decision;
use crate::finding::CheckRun;
use crate::policy::Checked;
use crate::source::Source;

pub(super) fn check(_: &Decision, _: Option<&Source>, checked: &mut Checked) {
    checked.checks.push(CheckRun::not_run(
        "Judgement left to people",
        &["discretion_mapped"],
        "This check is not built yet.",
    ));
}
