//! Evaluates an expression node, asking only for the judgements that can change its value.

use super::{Run, TRACE_STEPS, Work, faults, record, size};
use crate::decision::Judgement;
use crate::decision::limits::MAX_JUDGEMENT_STEPS;
use crate::decision::trace::{JudgementState, Step};
use crate::feel::{Context, EvalError, Expression, Fault, Notes, Path, Value};
use crate::policy::CaseError;

impl Run<'_> {
    pub(super) fn expression(
        &mut self,
        expression: &Expression,
        blocked: bool,
        step: &mut Step,
    ) -> Result<Option<Value>, CaseError> {
        let paths = expression.paths();
        self.work
            .spend(paths.len() * (TRACE_STEPS + self.decision.judgements.len()))?;
        let is_read = |judged: &Path| paths.iter().any(|path| path.starts_with(judged));
        let judgements = self.decision.judgements().filter(|it| is_read(&it.path));
        let judgements: Vec<_> = judgements.collect();
        let judgement_at = |path: &Path| judgements.iter().find(|it| path.starts_with(&it.path));
        if !self.require(paths.iter().filter(|path| judgement_at(path).is_none())) || blocked {
            return Ok(None);
        }
        let roots = paths.iter().map(|path| path[0].as_str());
        let mut visible: Context = roots
            .filter_map(|root| Some((root, self.known.get(root)?.clone())))
            .collect();
        let mut open = Vec::new();
        for &judgement in &judgements {
            match self.answers.get(judgement.id.as_str()) {
                Some(answer) => set_path(&mut visible, &judgement.path, answer.clone()),
                None => open.push(judgement),
            }
        }

        let verdict = match open.is_empty() {
            true => Verdict::Same(Trial::of(expression, &visible, self.work)?),
            false => {
                let mut work = Work::new(MAX_JUDGEMENT_STEPS);
                let verdict = search(expression, &paths, &visible, &open, &mut work);
                self.work.spend(work.used)?;
                verdict.unwrap_or_else(|| Verdict::TurnsOn(open.clone()))
            }
        };
        let awaited = match &verdict {
            Verdict::TurnsOn(awaited) => awaited.as_slice(),
            Verdict::Same(_) => &[],
        };
        let state_at = |path: &Path| {
            let id = &judgement_at(path)?.id;
            Some(if self.answers.contains_key(id.as_str()) {
                JudgementState::Answered
            } else if awaited.iter().any(|it| it.id == *id) {
                JudgementState::Awaited
            } else {
                JudgementState::Irrelevant
            })
        };
        step.inputs = record::paths_read(&paths, &visible, state_at, self.work)?;
        awaited.iter().for_each(|it| self.ask(&it.id, step));
        let Verdict::Same(Trial { result, notes }) = verdict else {
            return Ok(None);
        };
        step.notes = notes;
        let subject = format!("the expression “{}”", step.node);
        result
            .map(Some)
            .map_err(|error| faults::from_feel(&error, &subject))
    }
}

enum Verdict<'a> {
    /// What it comes to, whatever the answers.
    Same(Trial),
    TurnsOn(Vec<&'a Judgement>),
}

/// One evaluation.
struct Trial {
    result: Result<Value, EvalError>,
    notes: Vec<String>,
}

impl Trial {
    fn of(expression: &Expression, facts: &Context, work: &mut Work) -> Result<Self, CaseError> {
        let mut notes = Notes::default();
        let result = work.feel(&mut notes, |notes| expression.evaluate(facts, notes))?;
        let notes = notes.iter().map(ToString::to_string).collect();
        Ok(Self { result, notes })
    }

    /// Failures count as one outcome: nobody is asked merely to choose between two.
    fn outcome(&self) -> Option<&Value> {
        self.result.as_ref().ok()
    }

    fn failed_with(&self, fault: Fault) -> bool {
        self.result
            .as_ref()
            .is_err_and(|error| error.fault == fault)
    }
}

/// Tries every combination of the answers that can be listed. The others are left out, which is
/// sound because reading one is then an error. `None` means that nothing could be proved.
fn search<'a>(
    expression: &Expression,
    paths: &[Path],
    visible: &Context,
    open: &[&'a Judgement],
    work: &mut Work,
) -> Option<Verdict<'a>> {
    // A record that is read whole shows, without any error, that an answer is left out of it.
    let is_in_whole_record = |it: &Judgement| {
        (paths.iter()).any(|path| path.len() < it.path.len() && it.path.starts_with(path))
    };
    if !open.iter().any(|it| is_in_whole_record(it)) {
        let unanswered = Trial::of(expression, visible, work).ok()?;
        if unanswered.result.is_ok() {
            return Some(Verdict::Same(unanswered));
        }
    }
    let mut listed = Vec::new();
    for &judgement in open {
        match judgement.domain.enumerate() {
            Some(answers) => listed.push((judgement, answers)),
            None if is_in_whole_record(judgement) => return None,
            None => {}
        }
    }

    // A combination is a number with one digit for each question, the first being the lowest.
    let combinations = (listed.iter()).try_fold(1_usize, |count, (_, answers)| {
        count.checked_mul(answers.len())
    })?;
    let copying: usize = visible.iter().map(|(_, value)| fields(value)).sum();
    let mut trials = Vec::new();
    for mut digits in 0..combinations {
        let mut facts = visible.clone();
        for (judgement, answers) in &listed {
            work.spend(1 + if judgement.path.len() > 1 { copying } else { 0 })
                .ok()?;
            set_path(
                &mut facts,
                &judgement.path,
                answers[digits % answers.len()].clone(),
            );
            digits /= answers.len();
        }
        let trial = Trial::of(expression, &facts, work).ok()?;
        work.spend(paths.len() + trial.outcome().map_or(0, size))
            .ok()?;
        let lacks_answer = listed.len() < open.len() && trial.failed_with(Fault::MissingFact);
        if lacks_answer || trial.failed_with(Fault::Limit) {
            return None;
        }
        trials.push(trial);
    }

    let mut turns_on = Vec::new();
    let mut place = 1;
    for (judgement, answers) in &listed {
        let with_first_answer = |at: usize| at - (at / place % answers.len()) * place;
        if (0..combinations)
            .any(|at| trials[at].outcome() != trials[with_first_answer(at)].outcome())
        {
            turns_on.push(*judgement);
        }
        place *= answers.len();
    }
    if !turns_on.is_empty() {
        return Some(Verdict::TurnsOn(turns_on));
    }
    let mut same = trials.pop()?;
    (same.notes).retain(|note| trials.iter().all(|trial| trial.notes.contains(note)));
    Some(Verdict::Same(same))
}

/// The most that is copied to put an answer inside a value.
fn fields(value: &Value) -> usize {
    match value {
        Value::Context(record) => record.iter().map(|(_, field)| 1 + fields(field)).sum(),
        _ => 0,
    }
}

fn set_path(context: &mut Context, path: &[String], value: Value) {
    match path {
        [] => {}
        [name] => context.insert(name.as_str(), value),
        [name, rest @ ..] => {
            let mut inner = match context.get(name) {
                Some(Value::Context(inner)) => Context::clone(inner),
                _ => Context::default(),
            };
            set_path(&mut inner, rest, value);
            context.insert(name.as_str(), inner.into());
        }
    }
}
