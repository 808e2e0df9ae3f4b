//! Puts a difference between a table and a provision in a policy owner's words, at the row to blame.

use super::{Comparison, Explanation, Fault, deciding_row, tests};
use crate::decision::Table;
use crate::decision::fidelity::conditions::behaviour::{Behaviour, Row};
use crate::decision::fidelity::conditions::sets::Set;
use crate::decision::fidelity::conditions::shape::Shape;
use crate::decision::fidelity::conditions::{
    CONNECTIVE_MISMATCH, DROPPED_CONDITION, DROPPED_EXCEPTION,
};
use crate::finding::Finding;
use crate::language::logic::{Leaf, Part};
use crate::wording::{excerpt, list};

impl<'a> Comparison<'a, '_> {
    pub(super) fn finding(
        &self,
        shape: &Shape<'a>,
        explanation: &Explanation,
        behaviour: &mut Behaviour<'a>,
    ) -> Option<Finding> {
        let Explanation {
            fault,
            output,
            wrong,
            ..
        } = *explanation;
        let (table, law, provision) = (self.mapped.table, self.law, &self.stated.clause);
        let atoms = match fault {
            Fault::Swapped(join) => &shape.atoms[shape.joins[join].atoms.clone()],
            Fault::Reversed(at) | Fault::Omitted(at) | Fault::Other(Some(at)) => {
                &shape.atoms[at..=at]
            }
            _ => &shape.atoms[..],
        };
        let (deciding, cases) = deciding_row(wrong, behaviour).unwrap_or((usize::MAX, wrong));
        let rows = &behaviour.rows;
        let is_own = |row: &&Row<'_>| atoms.iter().any(|atom| tests(row, atom));
        let row = match (fault, rows.get(deciding)) {
            (Fault::Flipped(_) | Fault::Omitted(_) | Fault::Inverted, Some(row)) => row,
            (Fault::Other(_), Some(row)) if row.rule.is_some() => row,
            (_, row) => row.filter(is_own).or(rows.iter().find(is_own)).or(row)?,
        };
        let result = match rows.get(deciding) {
            Some(row) => format!(
                "{} gives {} = {}",
                row.name(),
                table.outputs[output].name,
                excerpt(&row.then[output].to_string())
            ),
            None => "no rule matches".to_owned(),
        };
        let case = format!("{result}{}", behaviour.describe(cases));
        let leaf = atoms[0].leaves[0].0;
        let finding = match fault {
            Fault::Omitted(_) => self.omission(leaf, &case),
            Fault::Reversed(_) => {
                let what = if leaf.part == Part::Exception {
                    "exception"
                } else {
                    "condition"
                };
                let message = format!(
                    "The {what} in {} works the wrong way round: {case}.",
                    law.quoted(leaf)
                );
                Finding::warning(CONNECTIVE_MISMATCH, message)
                    .on_clause(&leaf.words.clause)
                    .with_remedy("Reverse the test, or rename the input if it means the opposite of the source's words.")
            }
            Fault::Swapped(join) => {
                let mut limbs: Vec<&str> = atoms
                    .iter()
                    .map(|it| it.leaves[0].0.words.clause.as_str())
                    .collect();
                limbs.dedup();
                let (source, draft) = match shape.joins[join].is_and {
                    true => ("must all hold", "any one of them is enough"),
                    false => ("are alternatives", "they must all hold"),
                };
                let message = format!(
                    "The tests in {} {source}, but in the table {draft}: {case}.",
                    list(limbs)
                );
                Finding::warning(CONNECTIVE_MISMATCH, message)
                    .on_clause(leaf.lead_ins.first().unwrap_or(&leaf.words.clause))
                    .with_remedy("Put tests that must all hold in one rule, and give each alternative a rule of its own.")
            }
            Fault::Flipped(_) | Fault::Inverted | Fault::Other(_) => {
                let words = excerpt(&law.consequence(self.stated));
                let message = format!(
                    "In the table, {case}. {provision} (“{words}”) calls for the opposite."
                );
                Finding::warning(CONNECTIVE_MISMATCH, message)
                    .on_clause(provision)
                    .with_remedy("Check the rule's outcome, its tests and its place in the order against the provision.")
            }
        };
        Some(self.place(finding, row, cases, behaviour))
    }

    /// A rule answers without a test that the provision needs. `case` says where.
    pub fn omission(&self, leaf: &Leaf, case: &str) -> Finding {
        let (code, what) = match leaf.part {
            Part::Exception if leaf.lead_ins.is_empty() => (DROPPED_EXCEPTION, "exception"),
            _ => (DROPPED_CONDITION, "condition"),
        };
        let message = format!(
            "A rule leaves out the {what} in {}: {case}.",
            self.law.quoted(leaf)
        );
        Finding::warning(code, message)
            .on_clause(&leaf.words.clause)
            .with_remedy("Test it in this rule too, or settle those cases in an earlier rule.")
    }

    pub fn place(
        &self,
        finding: Finding,
        row: &Row<'_>,
        cases: Set,
        behaviour: &Behaviour<'_>,
    ) -> Finding {
        let table = self.mapped.table;
        let (line, label) = match (row.rule, &table.default) {
            (Some(rule), _) => (rule.line, rule.label()),
            (None, default) => (
                default.as_ref().map_or(table.line, |it| it.line),
                Table::DEFAULT_LABEL.to_owned(),
            ),
        };
        let witness = behaviour.witness(cases).filter(|_| self.takes_facts);
        Finding {
            witness,
            ..finding.at(&table.file, line).on_rule(label)
        }
    }
}
