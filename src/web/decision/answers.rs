//! The fields for the questions that one run of a decision is asking.

use askama::Template;

use super::questions::QuestionFields;
use crate::decision::Decision;
use crate::policy::{Answers, Question};
use crate::service::Error;
use crate::service::content::Content;
use crate::web::form::Fields;
use crate::web::judgement::AnswerForm;
use crate::web::permalinks::Permalinks;
use crate::web::values::Values;

#[derive(Template)]
#[template(path = "decision/answers.html")]
pub struct DecisionAnswers {
    asked: Vec<Asked>,
}

struct Asked {
    question: Question,
    fields: QuestionFields,
    /// The name of the box that accepts a recommendation.
    accept: String,
    accepted: bool,
}

impl DecisionAnswers {
    pub fn new(content: &Content, questions: &[Question], links: &Permalinks) -> Option<Self> {
        let all = QuestionFields::all(Decision::of(&*content.policy)?, content.source(), links);
        let asked = all.into_iter().filter_map(|fields| {
            let question = questions
                .iter()
                .find(|question| question.id == fields.id)?
                .clone();
            Some(Asked {
                accept: super::fields::field_name("accept", &[&question.id]),
                accepted: false,
                question,
                fields,
            })
        });
        Some(Self {
            asked: asked.collect(),
        })
    }
}

impl AnswerForm for DecisionAnswers {
    fn read(&mut self, form: &Fields) -> Result<Answers, Error> {
        let (mut answers, mut faults) = (Answers::new(), Vec::new());
        for asked in &mut self.asked {
            asked.accepted = form.has(&asked.accept);
            let accepted = asked
                .question
                .recommendation
                .clone()
                .filter(|_| asked.accepted);
            let typed = asked.fields.read(form);
            let at_fault = asked
                .fields
                .fields
                .iter()
                .filter_map(|field| Some(Error::in_field(&field.name, field.error.clone()?)));
            faults.extend(at_fault);
            if accepted.is_some() && typed.is_some() {
                faults.push(Error::in_field(
                    &asked.accept,
                    "Accept the recommendation or give another decision, but not both.",
                ));
            }
            answers.extend(
                accepted
                    .or(typed)
                    .map(|answer| (asked.question.id.clone(), answer)),
            );
        }
        faults.into_iter().next().map_or(Ok(answers), Err)
    }
}
