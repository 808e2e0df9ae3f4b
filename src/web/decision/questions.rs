//! The fields in which a person answers one of a decision's questions.

use std::collections::HashMap;

use askama::Template;
use indexmap::IndexSet;
use serde_json::{Map, Value as Json};

use super::fields::{Field, field_name};
use crate::decision::{Answer, Citation, Decision, PossibleQuestion};
use crate::source::Source;
use crate::web::form::Fields;
use crate::web::outcome::Quotations;
use crate::web::permalinks::Permalinks;
use crate::web::values::name_in_words;

#[derive(Template)]
#[template(path = "decision/question.html")]
pub struct QuestionFields {
    pub id: String,
    label: String,
    clauses: Quotations,
    pub fields: Vec<Field>,
    /// The output that each field gives. Empty where one field gives the whole answer.
    outputs: Vec<String>,
}

impl askama::filters::HtmlSafe for QuestionFields {}

impl QuestionFields {
    /// Every question that the decision may ask. None has to be answered.
    pub fn all(decision: &Decision, source: Option<&Source>, links: &Permalinks) -> Vec<Self> {
        let of_nodes = decision
            .nodes()
            .iter()
            .map(|node| (node.id.as_str(), &node.cites[..]));
        let of_judgements = decision
            .judgements()
            .map(|it| (it.id.as_str(), &it.cites[..]));
        let cites: HashMap<&str, &[Citation]> = of_nodes.chain(of_judgements).collect();
        let fields = |question: PossibleQuestion<'_>| {
            let cites = cites.get(question.id).copied().unwrap_or_default();
            let ids: IndexSet<String> = cites
                .iter()
                .flat_map(|cite| cite.clause_ids(source))
                .collect();
            Self::new(question, Quotations::of_clauses(&ids, source, links))
        };
        decision.questions().into_iter().map(fields).collect()
    }

    fn new(
        PossibleQuestion { id, label, answer }: PossibleQuestion<'_>,
        clauses: Quotations,
    ) -> Self {
        let whole = |domain| {
            vec![Field::new(
                field_name("answer", &[id]),
                label.clone(),
                domain,
                false,
            )]
        };
        let (fields, outputs) = match answer {
            Answer::Value(domain) => (whole(Some(domain.clone())), Vec::new()),
            Answer::Outputs { list: true, .. } => (whole(None), Vec::new()),
            Answer::Outputs { columns, .. } => {
                let fields = columns.into_iter().map(|column| {
                    let name = field_name("answer", &[id, &column.name]);
                    (
                        Field::new(
                            name,
                            name_in_words(&column.name),
                            Some(column.domain),
                            false,
                        ),
                        column.name,
                    )
                });
                fields.unzip()
            }
        };
        Self {
            id: id.to_owned(),
            label,
            clauses,
            fields,
            outputs,
        }
    }

    pub fn fill(&mut self, answer: &Json) {
        for (index, field) in self.fields.iter_mut().enumerate() {
            if let Some(value) = self
                .outputs
                .get(index)
                .map_or(Some(answer), |output| answer.get(output))
            {
                field.fill(value);
            }
        }
    }

    /// `None` where it is left unanswered.
    pub fn read(&mut self, form: &Fields) -> Option<Json> {
        let mut values = self.fields.iter_mut().map(|field| field.read(form));
        if self.outputs.is_empty() {
            return values.next()?;
        }
        let given = self
            .outputs
            .iter()
            .zip(values)
            .filter_map(|(output, value)| Some((output.clone(), value?)));
        Some(Map::from_iter(given))
            .filter(|given| !given.is_empty())
            .map(Json::Object)
    }
}
