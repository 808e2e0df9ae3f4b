//! The questions that a draft may put to a person, and the wall between them and a caller's facts.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde_json::Value as Json;

use super::report::Report;
use super::{Citation, Decision, Domain, Input, NodeKind, Output, Shape, Table};
use crate::feel::Path;
use crate::policy::{Answers, Question};
use crate::source::Source;

/// A fact that only a person may supply. Tables that read the same fact share one.
#[derive(Debug)]
pub struct Judgement {
    /// The input's name in a lone table; the fact's path in a workflow.
    pub id: String,
    /// Where a caller would put it, if callers could.
    pub path: Path,
    /// The names of the inputs that it feeds. Never empty.
    pub names: Vec<String>,
    pub domain: Domain,
    pub cites: Vec<Citation>,
}

/// A question that some run may ask.
#[derive(Debug, Clone)]
pub struct PossibleQuestion<'a> {
    pub id: &'a str,
    pub label: String,
    pub answer: Answer<'a>,
}

/// What an answer must be.
#[derive(Debug, Clone)]
pub enum Answer<'a> {
    Value(&'a Domain),
    /// An object with exactly these fields, or a list of them.
    Outputs {
        columns: Vec<Output>,
        list: bool,
    },
}

impl Judgement {
    pub fn label(&self) -> String {
        self.names[0].replace('_', " ")
    }

    pub(super) fn question(&self, source: Option<&Source>) -> Question {
        Question {
            id: self.id.clone(),
            label: self.label(),
            clauses: super::citation::clause_ids(&self.cites, source),
            recommendation: None,
            decided_by: None,
        }
    }
}

impl Decision {
    /// Every judgement, then every human decision.
    pub fn questions(&self) -> Vec<PossibleQuestion<'_>> {
        let judgements = self.judgements().map(|judgement| PossibleQuestion {
            id: &judgement.id,
            label: judgement.label(),
            answer: Answer::Value(&judgement.domain),
        });
        let decisions = self.human_decisions().map(|(id, table)| PossibleQuestion {
            id,
            label: table.title().to_owned(),
            answer: Answer::Outputs {
                columns: table.result_columns(),
                list: table.gives_list(),
            },
        });
        judgements.chain(decisions).collect()
    }

    /// Parts what a test or a preview gives into a caller's facts and a person's answers.
    /// A judgement is found by its path or its input's name, and a human decision by its node's id.
    pub fn split_answers(&self, given: &Json) -> (Json, Answers) {
        let (mut facts, mut answers) = (given.clone(), Answers::new());
        for judgement in self.judgements() {
            let places = self.places(judgement);
            if let Some(answer) = places.iter().find_map(|path| remove(&mut facts, path)) {
                answers.insert(judgement.id.clone(), answer);
            }
        }
        for (id, _) in self.human_decisions() {
            answers.extend(remove(&mut facts, &[id]).map(|answer| (id.to_owned(), answer)));
        }
        (facts, answers)
    }

    pub(super) fn human_decisions(&self) -> impl Iterator<Item = (&str, &Table)> {
        self.nodes().iter().filter_map(|node| match node.kind {
            NodeKind::Decision {
                table,
                requires_human: true,
                ..
            } => Some((node.id.as_str(), &self.tables[table])),
            _ => None,
        })
    }

    /// Everywhere in a run's inputs that a value would be meant as this judgement.
    pub(super) fn places<'a>(&self, judgement: &'a Judgement) -> Vec<Vec<&'a str>> {
        let names = judgement.names.iter().chain([&judgement.id]);
        let free = names.filter(|name| !self.supplied.contains(*name));
        let path = judgement.path.iter().map(String::as_str).collect();
        [path]
            .into_iter()
            .chain(free.map(|name| vec![name.as_str()]))
            .collect()
    }
}

fn remove(facts: &mut Json, path: &[&str]) -> Option<Json> {
    let (last, parents) = path.split_last()?;
    let parent = parents
        .iter()
        .try_fold(facts, |value, key| value.get_mut(key))?;
    parent.as_object_mut()?.shift_remove(*last)
}

/// Gathers a draft's judgements, and reports any that a caller or a formula could supply after all.
pub(super) fn gather(decision: &Decision, report: &mut Report) -> IndexMap<String, Judgement> {
    let mut found: IndexMap<String, Judgement> = IndexMap::new();
    for table in &decision.tables {
        report.file.clone_from(&table.file);
        let mut in_table = HashMap::new();
        for input in &table.inputs {
            let (Some(id), Some(path)) = (&input.question, input.expression.ast().path()) else {
                continue;
            };
            let twin = in_table.insert(path.clone(), &input.name);
            let judgement = found.entry(id.clone()).or_insert_with(|| Judgement {
                id: id.clone(),
                path,
                names: Vec::new(),
                domain: input.domain.clone(),
                cites: Vec::new(),
            });
            let conflict = match twin {
                Some(twin) => Some(format!("reads the same fact as “{twin}”")),
                None => conflict(decision, judgement, input),
            };
            if let Some(conflict) = conflict {
                let message = format!("The judgement “{}” {conflict}.", input.name);
                let remedy = "Make them agree, or give it a name or an expression of its own.";
                report.error_with("bad_judgement", input.line, message, remedy.to_owned());
            }
            if !judgement.names.contains(&input.name) {
                judgement.names.push(input.name.clone());
            }
            judgement.cites.extend(input.cites.iter().cloned());
        }
    }
    check_not_read_as_facts(decision, &found, report);
    found
}

fn conflict(decision: &Decision, judgement: &Judgement, input: &Input) -> Option<String> {
    let root = &judgement.path[0];
    let mut declared = decision
        .workflow
        .iter()
        .flat_map(|workflow| workflow.supplied());
    if judgement.domain != input.domain {
        Some(
            "differs in type, values or nullability from the same fact in another table".to_owned(),
        )
    } else if (decision.nodes().iter()).any(|node| node.id == *root && node.is_computed()) {
        Some(format!(
            "reads the node “{root}”, which the workflow works out without a person"
        ))
    } else if let Some((_, Shape::Typed(fact))) = declared.find(|(name, _)| name == root) {
        let values_agree = fact.values.is_empty() || fact.values == input.domain.values;
        (fact.ty != input.domain.ty || !values_agree || judgement.path.len() > 1)
            .then(|| format!("differs in type or values from “{root}” in the workflow"))
    } else {
        None
    }
}

fn check_not_read_as_facts(
    decision: &Decision,
    judgements: &IndexMap<String, Judgement>,
    report: &mut Report,
) {
    let by_path: HashMap<&[String], &Judgement> = judgements
        .values()
        .map(|it| (it.path.as_slice(), it))
        .collect();
    for table in &decision.tables {
        report.file.clone_from(&table.file);
        for (path, line) in &table.reads {
            if let Some(Judgement { id, .. }) =
                (1..=path.len()).find_map(|n| by_path.get(&path[..n]))
            {
                let message =
                    format!("“{id}” is a judgement, but is read here as a caller's fact.");
                let remedy = "Read it through an input of its own that has “judgement: true”.";
                report.error_with("bad_judgement", *line, message, remedy.to_owned());
            }
        }
    }
}
