//! The questions put to an author when a document is not enough, and the document that their
//! answers make. Functions cite that document, so an answer is reviewed like any other source.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::collect;
use crate::drafter::Selection;
use crate::source::{Clause, Role, Source, pattern};
use crate::wording::{excerpt, grouped};

const MIN_INVARIANTS: usize = 2;
/// The cause of an interview that nothing else called for.
pub const ASKED_FOR: &str = "You asked to be interviewed.";
pub const MAX_ANSWER_CHARS: usize = 20_000;

pattern!(
    UNDECIDED,
    r"\b(?:TBD|TBC|XXX)\b|\?\?|\?$|(?i:\b(?:maybe|perhaps|not sure|to be (?:decided|determined|confirmed))\b)"
);
pattern!(NOTHING, r"(?i)^(?:no|none|nothing|n/?a|-)?\.?$");
pattern!(BULLET, r"^(?:[-*+•#>]+|[0-9]+[.)])\s+");

/// There are five topics. What must hold is asked in two halves, so that no answer is read backwards.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    VariantArray,
    utoipa::ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = InterviewTopic)]
pub enum Topic {
    Scope,
    Always,
    Never,
    Varies,
    Helpers,
    Failure,
}

pub type Answers = BTreeMap<Topic, String>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Interview {
    /// The author's sentence, if they began with one.
    pub intent: Option<String>,
    /// Why they are being asked.
    pub cause: String,
    pub answers: Answers,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
#[schema(as = InterviewQuestion)]
pub struct Question {
    pub id: Topic,
    pub question: &'static str,
    pub hint: &'static str,
    pub answer: Option<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("The answer on “{0}” is longer than the limit of {limit} characters.", limit = grouped(MAX_ANSWER_CHARS))]
pub struct TooLong(pub Topic);

impl Topic {
    fn wording(self) -> [&'static str; 3] {
        match self {
            Self::Scope => [
                "What the rules apply to",
                "What do these rules apply to?",
                "Such as: pull requests to the payments service.",
            ],
            Self::Always => [
                "Must always hold",
                "What must always hold?",
                "One to a line, such as: A pull request must have at least 2 approvals.",
            ],
            Self::Never => [
                "Must never happen",
                "What must never happen?",
                "One to a line, such as: Force-push to main.",
            ],
            Self::Varies => [
                "What varies between uses",
                "What varies between uses?",
                "Name each value with an underscore, such as min_approvals = 2. Your rules can use that name in place of the value.",
            ],
            Self::Helpers => [
                "Helpers that the rules need",
                "Do the rules need new helper functions?",
                "Write each as a Starlark def, or describe it for the reviewers.",
            ],
            Self::Failure => [
                "When a rule cannot be met",
                "What happens when a rule cannot be met?",
                "A function answers False. Say what its caller then does, such as: block the merge.",
            ],
        }
    }

    pub(super) fn heading(self) -> &'static str {
        self.wording()[0]
    }

    /// Whether what stands under a heading describes the rules, and is not one of them.
    pub(super) fn is_background(heading: &str) -> bool {
        [Self::Scope, Self::Varies, Self::Failure]
            .iter()
            .any(|it| it.heading() == heading)
    }

    pub(super) fn answer_in(self, source: &Source) -> impl Iterator<Item = &Clause> {
        let clauses = source.clauses().iter();
        let headings =
            clauses.filter(move |it| it.role == Role::Heading && it.words == self.heading());
        headings.flat_map(|it| source.children(&it.id))
    }
}

/// Why a document cannot be drafted without asking, if it cannot.
pub fn cause(source: &Source) -> Option<String> {
    let invariants = collect::invariants(source, &Selection::default());
    let stated = invariants.iter().map(|it| match &it.code {
        Some(code) if code.contains("def ") => code.matches("def ").count(),
        Some(code) => collect::assertions(code).count(),
        None => {
            let sentences = super::phrase::sentences(&it.clause.words).into_iter();
            sentences.filter(|it| collect::demands(it)).count().max(1)
        }
    });
    if stated.sum::<usize>() < MIN_INVARIANTS {
        return Some(format!(
            "The document states fewer than {MIN_INVARIANTS} invariants."
        ));
    }
    let mut prose = invariants.iter().filter(|it| it.code.is_none());
    let open = prose.find(|it| is_undecided(&it.clause.words))?;
    Some(format!(
        "The document is ambiguous: “{}”",
        excerpt(&open.clause.words)
    ))
}

pub(super) fn is_undecided(words: &str) -> bool {
    UNDECIDED.is_match(words)
}

impl Interview {
    pub fn new(intent: Option<String>, cause: String) -> Self {
        let answers = Answers::new();
        Self {
            intent,
            cause,
            answers,
        }
    }

    pub fn of_intent(intent: &str) -> Self {
        let cause = "A sentence is not enough to draft from.".to_owned();
        Self::new(Some(intent.trim().to_owned()), cause)
    }

    /// Each replaces any earlier answer on its topic. An empty one says that there is nothing to add.
    pub fn record(&mut self, answers: Answers) -> Result<(), TooLong> {
        let too_long = answers
            .iter()
            .find(|(_, it)| it.chars().count() > MAX_ANSWER_CHARS);
        if let Some((topic, _)) = too_long {
            return Err(TooLong(*topic));
        }
        let tidy =
            |(topic, text): (Topic, String)| (topic, text.replace("\r\n", "\n").trim().to_owned());
        self.answers.extend(answers.into_iter().map(tidy));
        Ok(())
    }

    pub fn questions(&self) -> Vec<Question> {
        let ask = |&id: &Topic| Question {
            id,
            question: id.wording()[1],
            hint: id.wording()[2],
            answer: self.answers.get(&id).cloned(),
        };
        Topic::VARIANTS.iter().map(ask).collect()
    }

    pub fn is_complete(&self) -> bool {
        self.answers.len() == Topic::VARIANTS.len()
    }

    /// The answers as Markdown, and after them the document that the interview began with.
    pub fn transcript(&self, document: Option<&Source>) -> String {
        let mut text = "# Interview\n".to_owned();
        if let Some(intent) = &self.intent {
            text += &format!("\n## Intent\n\n{}", items(intent));
        }
        for (topic, answer) in self.answers.iter().filter(|(_, it)| !NOTHING.is_match(it)) {
            let is_code = answer.lines().any(|it| it.starts_with("def "));
            let body = match is_code {
                true => format!(
                    "```starlark\n{}\n```\n",
                    Vec::from_iter(unfenced(answer)).join("\n")
                ),
                false => items(answer),
            };
            text += &format!("\n## {}\n\n{body}", topic.heading());
        }
        if let Some(document) = document {
            text += &format!("\n# The document\n\n{}", document.text());
        }
        text
    }
}

fn unfenced(answer: &str) -> impl Iterator<Item = &str> {
    answer.lines().filter(|it| !collect::is_fenced(it))
}

/// One item to a line, so that no answer can open a section of its own.
fn items(answer: &str) -> String {
    let lines = unfenced(answer)
        .flat_map(|it| it.split('\r'))
        .map(str::trim);
    let stated = lines.filter(|it| !it.is_empty());
    let mut indent = "";
    let item = |line: &str| {
        let is_limb = BULLET.is_match(line);
        let item = format!(
            "{}- {}\n",
            if is_limb { indent } else { "" },
            BULLET.replace(line, "")
        );
        if line.ends_with(':') || !is_limb {
            indent = if line.ends_with(':') { "  " } else { "" };
        }
        item
    };
    stated.map(item).collect()
}
