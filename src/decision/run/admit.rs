//! Lets a case's facts and answers in, and gives each column its value. Whatever is wrong with them
//! is gathered in the run's faults.

use serde_json::{Map, Value as Json};

use super::{Run, faults, size};
use crate::decision::report::listed;
use crate::decision::{Domain, Input, NodeKind, Output, Shape, Table, ValueType};
use crate::feel::ast::{ExprKind, Operator};
use crate::feel::{Context, Fault, Notes, Path, Type, Value};
use crate::policy::{Answers, Case, CaseError};

const FOR_A_PERSON: &str = "is for a person to decide, so it cannot be sent with the inputs";
/// How many bytes of a schema it costs one step to check a value against.
const SCHEMA_BYTES_PER_STEP: usize = 16;

impl<'a> Run<'a> {
    pub(super) fn admit(&mut self, case: &Case<'_>) -> Result<(), CaseError> {
        let refuse = |message: &str| Err(faults::failure("invalid_input", message.to_owned()));
        if case.function.is_some() {
            return refuse("A decision has no functions, so leave “function” out.");
        }
        let Some(inputs) = case.inputs.as_object() else {
            return refuse("The inputs must be an object that gives each fact by name.");
        };
        let decision = self.decision;
        self.work
            .spend(decision.judgements.len() + decision.nodes().len())?;
        self.refuse_judgements(case.inputs);
        self.admit_answers(case.answers);
        let Some(workflow) = &decision.workflow else {
            // A missing fact is named later, by the whole path that is read.
            let mut sent = decision
                .supplied
                .iter()
                .filter(|name| inputs.contains_key(*name));
            return sent.try_for_each(|name| self.admit_fact(name, &Shape::Unknown, inputs));
        };
        for (name, shape) in workflow.supplied() {
            if decision.supplied.contains(name) {
                self.admit_fact(name, shape, inputs)?;
            }
        }
        for node in &workflow.nodes {
            if let NodeKind::Todo { fact, .. } = &node.kind
                && let (None, Some(value)) = (self.known.get(fact), self.known.get(&node.id))
            {
                self.known.insert(fact.as_str(), value.clone());
            }
        }
        Ok(())
    }

    fn refuse_judgements(&mut self, inputs: &Json) {
        let decision = self.decision;
        let judged = decision.judgements().flat_map(|it| decision.places(it));
        for path in judged.chain(decision.human_decisions().map(|(id, _)| vec![id])) {
            if path
                .iter()
                .try_fold(inputs, |value, key| value.get(key))
                .is_some()
            {
                self.faults.add(&path.join("."), FOR_A_PERSON);
            }
        }
    }

    fn admit_answers(&mut self, answers: &Answers) {
        let decision = self.decision;
        for (id, json) in answers {
            let human = || decision.human_decisions().find(|(node, _)| node == id);
            let answer = exactly(json).and_then(|value| {
                if let Some(judgement) = decision.judgements.get(id) {
                    Ok((judgement.id.as_str(), judgement.domain.admit(&value)?))
                } else if let Some((node, table)) = human() {
                    Ok((node, admit_result(table, &value)?))
                } else {
                    Err("is not a question that this decision asks".to_owned())
                }
            });
            match answer {
                Ok((id, answer)) => drop(self.answers.insert(id, answer)),
                Err(problem) => self.faults.add(id, &problem),
            }
        }
    }

    fn admit_fact(
        &mut self,
        name: &'a str,
        shape: &Shape,
        inputs: &Map<String, Json>,
    ) -> Result<(), CaseError> {
        let faults = match inputs.get(name).map(|json| (json, Value::from_json(json))) {
            None => vec![(name.to_owned(), "is missing".to_owned())],
            Some((_, Err(error))) => {
                let error = error.within(name);
                vec![(
                    error.fact.unwrap_or_default(),
                    format!("is refused: {}", error.problem),
                )]
            }
            Some((json, Ok(value))) => match self.fit(name, shape, json, value)? {
                Ok(value) => {
                    self.known.insert(name, value);
                    return Ok(());
                }
                Err(faults) => faults,
            },
        };
        self.undecided.insert(name);
        faults
            .iter()
            .for_each(|(fact, problem)| self.faults.add(fact, problem));
        Ok(())
    }

    /// The value as its shape holds it, or else its problems by path.
    fn fit(
        &mut self,
        name: &str,
        shape: &Shape,
        json: &Json,
        value: Value,
    ) -> Result<Result<Value, Vec<(String, String)>>, CaseError> {
        Ok(match shape {
            Shape::Unknown => Ok(value),
            Shape::Typed(domain) => {
                (domain.admit(&value)).map_err(|why| vec![(name.to_owned(), why)])
            }
            Shape::Schema(gate) => {
                self.work
                    .spend((gate.weight + size(&value)) / SCHEMA_BYTES_PER_STEP)?;
                let mut faults = gate.faults(name, json);
                // A schema may require a judgement, which the caller is right to leave out.
                faults.retain(|(fact, _)| !self.decision.judgements.contains_key(fact));
                if faults.is_empty() {
                    Ok(value)
                } else {
                    Err(faults)
                }
            }
        })
    }

    /// Whether every path has a value. Those that the caller left out are faults, even where a
    /// short cut in FEEL would never reach them.
    pub(super) fn require<'p>(&mut self, paths: impl Iterator<Item = &'p Path>) -> bool {
        let mut complete = true;
        for path in paths.filter(|path| !is_present(&self.known, path)) {
            complete = false;
            if !self.undecided.contains(path[0].as_str()) {
                self.faults.add(&path.join("."), "is missing");
            }
        }
        complete
    }

    /// Each column's value, or `None` in its place for an unanswered judgement. There are no values
    /// at all unless every fact is sound.
    pub(super) fn bind(
        &mut self,
        table: &Table,
        notes: &mut Notes,
    ) -> Result<Option<Vec<Option<Value>>>, CaseError> {
        self.work.spend(table.reads.len())?;
        let mut sound = self.require(table.reads.keys());
        let mut values = Vec::with_capacity(table.inputs.len());
        for input in &table.inputs {
            values.push(match &input.question {
                Some(id) => self.answers.get(id.as_str()).cloned(),
                None => {
                    let value = self.column(input, notes)?;
                    sound &= value.is_some();
                    value
                }
            });
        }
        Ok(sound.then_some(values))
    }

    fn column(&mut self, input: &Input, notes: &mut Notes) -> Result<Option<Value>, CaseError> {
        let Input {
            name, expression, ..
        } = input;
        let evaluated = self
            .work
            .feel(notes, |notes| expression.evaluate(&self.known, notes))?;
        let (blamed, sentence) = match evaluated.map(|value| admit_column(input, &value)) {
            Ok(Ok(value)) => return Ok(Some(value)),
            Ok(Err(problem)) => match expression.ast().path() {
                Some(path) => (None, format!("“{}” {problem}.", path.join("."))),
                None => (
                    None,
                    format!("“{name}”, from {expression}, {problem}.{}", because(notes)),
                ),
            },
            Err(error) if error.fault == Fault::MissingFact && self.lacks_any(input) => {
                return Ok(None);
            }
            Err(error) => {
                let failure = faults::from_feel(&error, &format!("the input “{name}”"));
                if error.fault == Fault::Limit {
                    return Err(failure);
                }
                (error.fact, failure.message)
            }
        };
        let mut facts: Vec<String> = match blamed {
            Some(fact) => vec![fact],
            None => expression
                .certain_paths()
                .iter()
                .map(|path| path.join("."))
                .collect(),
        };
        if facts.is_empty() {
            facts.push(name.clone());
        }
        facts
            .iter()
            .for_each(|fact| self.faults.add_sentence(fact, sentence.clone()));
        Ok(None)
    }

    /// Whether [`Run::require`] has already dealt with a gap in what this input reads.
    fn lacks_any(&self, input: &Input) -> bool {
        !(input.expression.certain_paths().iter()).all(|path| is_present(&self.known, path))
    }
}

fn admit_column(input: &Input, value: &Value) -> Result<Value, String> {
    // In a `days` column, `a - b` over facts of no declared type must not subtract 20270101.
    if input.domain.ty == ValueType::Days
        && let (Value::Number(_), ExprKind::Arithmetic(Operator::Subtract, a, b)) =
            (value, &input.expression.ast().kind)
        && [a, b]
            .iter()
            .all(|side| side.ty == Type::Any && side.path().is_some())
    {
        return Err("must be a difference of two dates, but was given numbers".to_owned());
    }
    input.domain.admit(value)
}

/// The notes so far, which explain a null, as further sentences.
pub(super) fn because(notes: &Notes) -> String {
    notes
        .iter()
        .take(3)
        .map(|note| format!(" {note}."))
        .collect()
}

/// The value at a path, or the list, date or null at which the path leaves records behind.
pub(super) fn follow<'v>(known: &'v Context, path: &[String]) -> Option<(&'v Value, usize)> {
    let mut value = known.get(path.first()?)?;
    for (length, key) in path.iter().enumerate().skip(1) {
        match value {
            Value::Context(fields) => value = fields.get(key)?,
            _ => return Some((value, length)),
        }
    }
    Some((value, path.len()))
}

fn is_present(known: &Context, path: &[String]) -> bool {
    follow(known, path).is_some()
}

fn exactly(json: &Json) -> Result<Value, String> {
    Value::from_json(json).map_err(|error| format!("is refused: {}", error.problem))
}

/// A person's answer to a human decision, which must be something that the table could give.
fn admit_result(table: &Table, value: &Value) -> Result<Value, String> {
    let columns = table.result_columns();
    match value {
        _ if !table.gives_list() => admit_outputs(&columns, value),
        Value::List(items) => {
            let items = items.iter().map(|item| admit_outputs(&columns, item));
            items.collect::<Result<Vec<_>, _>>().map(Value::from)
        }
        _ => Err("must be a list of outputs".to_owned()),
    }
}

fn admit_outputs(columns: &[Output], value: &Value) -> Result<Value, String> {
    let wrong_fields = || {
        let names = listed(columns.iter().map(|it| &it.name));
        format!("must give exactly these outputs: {names}")
    };
    let fields = match value {
        Value::Context(fields) if fields.iter().len() == columns.len() => fields,
        _ => return Err(wrong_fields()),
    };
    let field = |name: &str, domain: &Domain| {
        let value = domain.admit(fields.get(name).ok_or_else(wrong_fields)?);
        value.map_err(|problem| format!("has the output “{name}”, which {problem}"))
    };
    let fields = columns
        .iter()
        .map(|it| Ok((it.name.as_str(), field(&it.name, &it.domain)?)));
    fields.collect::<Result<Context, String>>().map(Value::from)
}
