//! The ways in which a draft takes a judgement from people, and how each is put to the reader.

use super::CODE;
use crate::finding::Finding;
use crate::language::discretion::Cue;
use crate::source::Clause;
use crate::wording::excerpt;

pub(super) enum Fault {
    /// The test as written.
    Threshold(String),
    /// A caller's fact stands for the judgement.
    Supplied,
    /// The clause is applied, and nobody is asked.
    Unasked,
}

/// The rule, input or node that is at fault.
pub(super) struct Culprit<'a> {
    pub subject: String,
    pub file: &'a str,
    pub line: usize,
    pub rule: Option<String>,
}

impl Fault {
    pub fn finding(&self, culprit: &Culprit<'_>, clause: &Clause, cue: &Cue) -> Finding {
        let ask = "an input with “judgement: true”, or a step with “requires_human: true”";
        let (what, remedy) = match self {
            Self::Threshold(test) => (
                format!(
                    "settles it with the test “{}”, and the clause gives no such figure",
                    excerpt(test)
                ),
                format!("Replace the threshold with {ask}."),
            ),
            Self::Supplied => (
                "lets whoever sends a case settle it, so no person is asked".to_owned(),
                format!(
                    "Make it {ask}. If it is a plain fact, quote only the words that state it."
                ),
            ),
            Self::Unasked => (
                "applies the clause without asking anyone".to_owned(),
                format!("Add {ask}, or leave the clause unmapped."),
            ),
        };
        let (id, quote, subject) = (&clause.id, excerpt(cue.quote(clause)), &culprit.subject);
        let message = format!("Clause {id} calls for judgement (“{quote}”). {subject} {what}.");
        Finding {
            rule: culprit.rule.clone(),
            ..Finding::warning(CODE, message)
                .at(culprit.file, culprit.line)
                .on_clause(id)
                .with_remedy(remedy)
        }
    }
}
