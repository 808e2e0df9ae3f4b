//! Whether a draft's numbers, dates and bounds are the source's.

use crate::decision::Decision;
use crate::finding::CheckRun;
use crate::policy::Checked;
use crate::source::Source;

pub(super) fn check(_: &Decision, _: Option<&Source>, checked: &mut Checked) {
    checked.checks.push(CheckRun::not_run(
        "Numbers, dates and bounds",
        &["ungrounded_number", "bound_mismatch"],
        "This check is not built yet.",
    ));
}
