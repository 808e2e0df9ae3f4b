//! The parts of a table in the words that every page uses for them.

use crate::decision::{Aggregation, HitPolicy, OutputCell};

pub fn output_in_words(cell: &OutputCell) -> String {
    match cell {
        OutputCell::Literal(value) => value.describe(),
        OutputCell::Formula(formula) => format!("the formula {formula}"),
    }
}

pub fn hit_policy_in_words(policy: HitPolicy, aggregation: Option<Aggregation>) -> &'static str {
    match (policy, aggregation) {
        (HitPolicy::Unique, _) => {
            "Only one rule may apply to a case. If two do, the case is refused."
        }
        (HitPolicy::First, _) => {
            "The rules are tried from the top, and the first that applies decides."
        }
        (HitPolicy::Priority, _) => {
            "If several rules apply, the result that comes first in the list of allowed results wins."
        }
        (HitPolicy::Any, _) => {
            "Several rules may apply if they give the same result. If they differ, the case is refused."
        }
        (HitPolicy::Collect, None) => "Every rule that applies adds its result to a list.",
        (HitPolicy::Collect, Some(Aggregation::Sum)) => {
            "The results of all the rules that apply are added up."
        }
        (HitPolicy::Collect, Some(Aggregation::Min)) => {
            "Of all the rules that apply, the lowest result is taken."
        }
        (HitPolicy::Collect, Some(Aggregation::Max)) => {
            "Of all the rules that apply, the highest result is taken."
        }
        (HitPolicy::Collect, Some(Aggregation::Count)) => {
            "The result is the number of rules that apply."
        }
        (HitPolicy::RuleOrder, _) => {
            "Every rule that applies adds its result to a list, in the order of the rules."
        }
        (HitPolicy::OutputOrder, _) => {
            "Every rule that applies adds its result to a list, in the order of the allowed results."
        }
    }
}
