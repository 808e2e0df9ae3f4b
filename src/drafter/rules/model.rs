//! What a language model is asked about a document's invariants, and what is made of its reply.

use std::collections::HashSet;
use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::guard::Admission;
use super::interview::Topic;
use super::{collect, phrase};
use crate::drafter::model::{Fault, Prompt, Question, Reading, Unanswered, Unmapped, parse};
use crate::drafter::{Function, Omission, Proposal, Selection};
use crate::language::logic::ancestry;
use crate::source::{Clause, Source};
use crate::wording::cut;

const INVARIANTS_EACH: usize = 20;
/// A longer invariant is not sent.
const MAX_CLAUSE_BYTES: usize = 4_000;
const MAX_CONTEXT_BYTES: usize = 500;
const MAX_BACKGROUND: usize = 40;

pub static PROMPT: LazyLock<Prompt> =
    LazyLock::new(|| Prompt::new::<Reply>(include_str!("instructions.txt")));

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Reply {
    functions: Vec<Written>,
    unmapped: Vec<Unmapped>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Written {
    code: String,
    comment: String,
    cites: Vec<String>,
}

/// Some invariants, which make one question.
#[derive(Debug, Clone)]
pub struct Part {
    invariants: Vec<String>,
    /// The ids of all that the model is shown, and so may cite.
    shown: HashSet<String>,
    data: Value,
}

pub fn divide(source: &Source, selection: &Selection) -> Vec<Part> {
    let mut invariants = collect::invariants(source, selection);
    invariants.retain(|it| source.verbatim(it.clause).len() <= MAX_CLAUSE_BYTES);
    let answers = [Topic::Scope, Topic::Varies]
        .into_iter()
        .flat_map(|it| it.answer_in(source));
    let background = Vec::from_iter(answers.take(MAX_BACKGROUND));
    let part = |invariants: &[collect::Invariant<'_>]| {
        let mut shown = HashSet::new();
        let mut context = |clause: &Clause| {
            shown.insert(clause.id.clone());
            json!({"id": clause.id, "text": cut(&clause.words, MAX_CONTEXT_BYTES)})
        };
        let asked = Vec::from_iter(invariants.iter().map(|it| {
            let text = (it.code.clone()).unwrap_or_else(|| phrase::marked(source, it.clause));
            let above = Vec::from_iter(ancestry(source, it.clause).skip(1).map(&mut context));
            json!({"id": it.clause.id, "text": text, "above": above})
        }));
        let background = Vec::from_iter(background.iter().copied().map(context));
        let invariants = Vec::from_iter(invariants.iter().map(|it| it.clause.id.clone()));
        shown.extend(invariants.iter().cloned());
        Part {
            invariants,
            shown,
            data: json!({"invariants": asked, "background": background}),
        }
    };
    invariants.chunks(INVARIANTS_EACH).map(part).collect()
}

impl Part {
    pub fn question(&self) -> Question {
        Question::new(&PROMPT, &self.data)
    }

    /// The faults are what the guard would withhold a function for.
    pub fn read(&self, source: &Source, reply: &str) -> Result<Reading<Proposal>, String> {
        let reply: Reply = parse(reply)?;
        let (mut answer, mut faults) = (Proposal::default(), Vec::new());
        let mut admission = Admission::new(source);
        for Written {
            code,
            comment,
            mut cites,
        } in reply.functions
        {
            cites.retain(|it| self.shown.contains(it));
            let function = Function {
                code,
                comment,
                cites,
            };
            if let Err(objection) = admission.consider(&function) {
                let place = function.code.lines().next().unwrap_or_default();
                faults.push(Fault::new(place, &objection.message, true));
            }
            answer.functions.push(function);
        }
        let omissions = reply.unmapped.into_iter().map(Omission::from);
        let own = omissions.filter(|it| self.invariants.contains(&it.clause));
        answer.omissions.extend(own);
        Ok(Reading { answer, faults })
    }

    pub fn unanswered(&self, why: &Unanswered) -> Proposal {
        let omit = |clause: &String| Omission::unsupported(clause, why.to_string());
        Proposal {
            omissions: self.invariants.iter().map(omit).collect(),
            ..Proposal::default()
        }
    }
}
