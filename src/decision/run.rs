//! Evaluates one case: admits the facts, then works through the nodes in order.
//!
//! Every node's result is among the outputs, so a judgement matters to the run exactly when it
//! matters to some node. Each table can therefore settle that question alone.

mod admit;
mod diagram;
pub(super) mod direct;
mod expression;
mod faults;
pub(super) mod index;
mod live;
mod matching;
mod record;
pub(super) mod regions;
pub(super) mod tally;
mod unanswered;

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use serde_json::{Map, Value as Json};

use super::limits::MAX_RUN_STEPS;
use super::trace::{HumanDecision, Step, StepState};
use super::{Decision, Input, Node, NodeKind, Table};
use crate::feel::{Context, Notes, Value};
use crate::policy::{Case, CaseError, Conclusion, Question};
use crate::source::Source;
use faults::Faults;
use matching::{Frame, Verdict};

/// What it costs to put one cell, value or node into a trace.
const TRACE_STEPS: usize = 20;
/// A run of no more than this is over sooner than it could be handed to another thread and back.
pub(super) const BRIEF_STEPS: usize = 10_000;

/// A budget of steps, so that no draft can hold the service for long.
pub(super) struct Work {
    limit: usize,
    used: usize,
}

impl Work {
    pub fn new(limit: usize) -> Self {
        Self { limit, used: 0 }
    }

    pub fn is_spent(&self) -> bool {
        self.used > self.limit
    }

    pub fn is_brief(&self) -> bool {
        self.used <= BRIEF_STEPS
    }

    fn spend(&mut self, steps: usize) -> Result<(), CaseError> {
        self.used = self.used.saturating_add(steps);
        if !self.is_spent() {
            return Ok(());
        }
        let message = format!("The case takes more than {} steps to work out.", self.limit);
        Err(faults::failure("limit_exceeded", message))
    }

    /// Pays for a FEEL evaluation, whatever it comes to.
    fn feel<T>(
        &mut self,
        notes: &mut Notes,
        evaluate: impl FnOnce(&mut Notes) -> T,
    ) -> Result<T, CaseError> {
        let before = notes.steps();
        let result = evaluate(notes);
        self.spend(1 + notes.steps() - before).map(|()| result)
    }
}

pub(super) fn run(
    decision: &Decision,
    case: &Case<'_>,
    source: Option<&Source>,
    work: &mut Work,
) -> Result<(Conclusion, Vec<Step>), CaseError> {
    start(decision, case, source, work)?.conclude()
}

/// The facts and results that a case gives, even if some node fails.
pub(super) fn known(decision: &Decision, case: &Case<'_>, work: &mut Work) -> Option<Context> {
    start(decision, case, None, work).ok().map(|run| run.known)
}

impl Table {
    /// Its result when each column has the value given, judgements too, and no other fact is known.
    pub fn decide(&self, columns: &[Value]) -> Result<Value, CaseError> {
        let admit = |(at, input): (usize, &Input)| {
            let held = input.domain.admit(columns.get(at).unwrap_or(&Value::Null));
            let refusal = |problem| format!("“{}” {problem}.", input.name);
            held.map(Some)
                .map_err(|problem| faults::failure("invalid_input", refusal(problem)))
        };
        let values = self.inputs.iter().enumerate().map(admit);
        let frame = Frame {
            table: self,
            values: values.collect::<Result<_, _>>()?,
            outside: &Context::default(),
        };
        let decided = frame.decide(&mut Notes::default(), &mut Work::new(MAX_RUN_STEPS))?;
        Ok(decided.result)
    }
}

fn start<'a>(
    decision: &'a Decision,
    case: &Case<'_>,
    source: Option<&'a Source>,
    work: &'a mut Work,
) -> Result<Run<'a>, CaseError> {
    let mut run = Run {
        decision,
        source,
        work,
        known: Context::default(),
        answers: HashMap::new(),
        undecided: HashSet::new(),
        faults: Faults::default(),
        failure: None,
        questions: IndexMap::new(),
        steps: Vec::new(),
    };
    run.admit(case)?;
    match &decision.workflow {
        None => run.lone_table(&decision.tables[0])?,
        Some(_) if !run.faults.is_empty() => {}
        Some(workflow) => {
            (workflow.nodes.iter()).try_for_each(|node| run.node(&workflow.file, node))?
        }
    }
    Ok(run)
}

struct Run<'a> {
    decision: &'a Decision,
    source: Option<&'a Source>,
    work: &'a mut Work,
    /// The admitted facts, and the results so far. Answers are never among them.
    known: Context,
    /// By question id.
    answers: HashMap<&'a str, Value>,
    /// The facts and nodes that have no value: refused, failed, waiting, or reading one that is.
    undecided: HashSet<&'a str>,
    faults: Faults,
    /// The first failure that is not the caller's. Later nodes still run, to find every bad fact.
    failure: Option<CaseError>,
    questions: IndexMap<String, Question>,
    steps: Vec<Step>,
}

impl<'a> Run<'a> {
    fn lone_table(&mut self, table: &'a Table) -> Result<(), CaseError> {
        let mut step = record::table_step(&table.id, table);
        let result = self.table(table, !self.faults.is_empty(), &mut step);
        self.finish(step, result).map(drop)
    }

    fn node(&mut self, file: &str, node: &'a Node) -> Result<(), CaseError> {
        self.work.spend(TRACE_STEPS + node.inputs.len())?;
        let blocked = (node.inputs.iter()).any(|name| self.undecided.contains(name.as_str()));
        let cites = record::cited(&node.cites, self.source);
        let result = match &node.kind {
            NodeKind::Edge { .. } | NodeKind::Todo { .. } => return Ok(()),
            NodeKind::Expression(expression) => {
                let mut step = Step {
                    node: node.id.clone(),
                    file: file.to_owned(),
                    expression: Some(expression.to_string()),
                    cites,
                    ..Step::default()
                };
                let result = self.expression(expression, blocked, &mut step);
                self.finish(step, result)?
            }
            NodeKind::Decision {
                table,
                requires_human,
                decided_by,
            } => {
                let table = &self.decision.tables[*table];
                let mut step = record::table_step(&node.id, table);
                step.cites = cites;
                let mut result = self.table(table, blocked, &mut step);
                if let (true, Ok(Some(recommended))) = (requires_human, &result) {
                    result = Ok(self.refer(table, recommended, decided_by, &mut step));
                }
                let result = self.finish(step, result)?;
                result.map(|result| with_only_output(self.decision, &node.id, result))
            }
        };
        match result {
            Some(result) => self.known.insert(node.id.as_str(), result),
            None => drop(self.undecided.insert(&node.id)),
        }
        Ok(())
    }

    /// Records a step, and passes on its result if it has one.
    fn finish(
        &mut self,
        mut step: Step,
        result: Result<Option<Value>, CaseError>,
    ) -> Result<Option<Value>, CaseError> {
        let result = match result {
            Ok(result) => result,
            Err(error) if error.code == "limit_exceeded" => return Err(error),
            Err(error) => {
                self.failure.get_or_insert(error);
                None
            }
        };
        match &result {
            Some(result) => {
                self.work.spend(size(result))?;
                step.result = result.to_json();
            }
            None if step.state == StepState::Decided => step.state = StepState::Blocked,
            None => {}
        }
        step.clauses = record::clauses(&step);
        self.steps.push(step);
        Ok(result)
    }

    /// A blocked table is not decided, but what it reads of the caller's facts is still checked.
    fn table(
        &mut self,
        table: &Table,
        blocked: bool,
        step: &mut Step,
    ) -> Result<Option<Value>, CaseError> {
        let mut notes = Notes::default();
        let Some(values) = self.bind(table, &mut notes)?.filter(|_| !blocked) else {
            return Ok(None);
        };
        let frame = Frame {
            table,
            values,
            outside: &self.known,
        };
        let verdict = match frame.values.contains(&None) {
            true => unanswered::decide(&frame, &mut notes, self.work)?,
            false => Verdict::Decided(frame.decide(&mut notes, self.work)?),
        };
        record::verdict(step, &frame, &verdict, self.source, self.work)?;
        step.notes = notes.iter().map(ToString::to_string).collect();
        match verdict {
            Verdict::Decided(decided) => Ok(Some(decided.result)),
            Verdict::TurnsOn(columns) => {
                let ids = columns
                    .iter()
                    .filter_map(|&at| table.inputs[at].question.as_ref());
                ids.for_each(|id| self.ask(id, step));
                Ok(None)
            }
        }
    }

    fn ask(&mut self, id: &str, step: &mut Step) {
        step.state = StepState::AwaitingJudgement;
        if let Some(judgement) = self.decision.judgements.get(id) {
            let question = || judgement.question(self.source);
            self.questions.entry(id.to_owned()).or_insert_with(question);
        }
    }

    /// Puts a table's result to a person, and gives what they decided once they have.
    fn refer(
        &mut self,
        table: &Table,
        recommended: &Value,
        decided_by: &Option<String>,
        step: &mut Step,
    ) -> Option<Value> {
        let answer = self.answers.get(step.node.as_str()).cloned();
        step.human = Some(HumanDecision {
            recommendation: recommended.to_json(),
            decided_by: decided_by.clone(),
            overridden: answer.as_ref().map(|answer| answer != recommended),
        });
        if answer.is_none() {
            step.state = StepState::AwaitingJudgement;
            let question = Question {
                id: step.node.clone(),
                label: table.title().to_owned(),
                clauses: record::clauses(step),
                recommendation: Some(recommended.to_json()),
                decided_by: decided_by.clone(),
            };
            self.questions.insert(step.node.clone(), question);
        }
        answer
    }

    fn conclude(self) -> Result<(Conclusion, Vec<Step>), CaseError> {
        if let Some(error) = self.faults.into_error().or(self.failure) {
            return Err(error);
        }
        let conclusion = if !self.questions.is_empty() {
            Conclusion::AwaitingJudgement(self.questions.into_values().collect())
        } else if let (None, [only]) = (&self.decision.workflow, self.steps.as_slice()) {
            Conclusion::Completed(only.result.clone())
        } else {
            let results = self
                .steps
                .iter()
                .map(|step| (step.node.clone(), step.result.clone()));
            Conclusion::Completed(Json::Object(Map::from_iter(results)))
        };
        Ok((conclusion, self.steps))
    }
}

/// Adds the field `output` to a result of one value, if some node reads it by that name.
fn with_only_output(decision: &Decision, id: &str, result: Value) -> Value {
    if decision.read_as_output.contains(id)
        && let Value::Context(fields) = &result
        && let Some((_, only)) = fields.iter().next()
    {
        let mut fields = Context::clone(fields);
        fields.insert(Table::ONLY_OUTPUT, only.clone());
        return fields.into();
    }
    result
}

/// What it costs to write a value out.
fn size(value: &Value) -> usize {
    TRACE_STEPS
        + match value {
            Value::String(text) => text.len(),
            Value::List(items) => items.iter().map(size).sum(),
            Value::Context(fields) => fields.iter().map(|(name, it)| name.len() + size(it)).sum(),
            _ => 0,
        }
}
