//! Checks a draft against the words of its source. A correct draft could trigger any of these, so
//! all are warnings.

mod conditions;
mod judgement;
mod numbers;

use super::Decision;
use crate::feel::Value;
use crate::feel::ast::Test;
use crate::policy::Checked;
use crate::source::Source;

/// In the order in which a reviewer should look at what they find.
pub(super) fn check(decision: &Decision, source: Option<&Source>, checked: &mut Checked) {
    conditions::check(decision, source, checked);
    check_grounds(decision, source, checked);
}

/// Whether the source gives each number, and leaves no decided matter to a person.
pub(super) fn check_grounds(decision: &Decision, source: Option<&Source>, checked: &mut Checked) {
    judgement::check(decision, source, checked);
    numbers::check(decision, source, checked);
}

/// The fixed values that a test compares with.
fn constants(test: &Test) -> impl Iterator<Item = &Value> {
    let operands = match test {
        Test::Compare(_, operand) => [operand.constant(), None],
        Test::Range(low, high) => [low.value.constant(), high.value.constant()],
        Test::Condition(_) => [None, None],
    };
    operands.into_iter().flatten()
}
