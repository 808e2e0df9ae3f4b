//! Decides a table whose judgements have no answers yet, or finds which of them matter.
//!
//! The rules that the known facts leave alive are folded, in order, into a decision diagram from
//! answers to tallies. If that ends as a single leaf, no answer matters. Wherever this cannot be
//! worked out, every judgement that a live rule reads is put to a person.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;

use super::diagram::{Diagram, Undetermined, spend};
use super::live::{self, Live};
use super::matching::{Decided, Fires, Frame, Verdict};
use super::tally::{self, Row, Tally};
use super::{Work, regions};
use crate::decision::limits::MAX_JUDGEMENT_STEPS;
use crate::decision::{Condition, HitPolicy};
use crate::feel::{Notes, Value};
use crate::policy::CaseError;

pub fn decide(frame: &Frame<'_>, notes: &mut Notes, work: &mut Work) -> Result<Verdict, CaseError> {
    let live = live::rows(frame, notes, work)?;
    // Columns that one rule tests together stay together, which keeps the diagram small.
    let columns: IndexSet<usize> = live.iter().flat_map(Live::columns).collect();
    let mut search = Search {
        frame: frame.clone(),
        columns,
        answers: Vec::new(),
        notes: notes.clone(),
        work: Work::new(MAX_JUDGEMENT_STEPS),
        steps_left: MAX_JUDGEMENT_STEPS,
        fired: Vec::new(),
        default: None,
    };
    let found = search.run(&live);
    work.spend(search.work.used + MAX_JUDGEMENT_STEPS - search.steps_left)?;
    match found {
        Ok(Found::Result(result)) if !search.work.is_spent() => {
            *notes = search.notes.clone();
            Ok(Verdict::Decided(search.decided(result)))
        }
        Ok(Found::TurnsOn(columns)) if !search.work.is_spent() => Ok(Verdict::TurnsOn(columns)),
        Ok(Found::Failure) if !search.work.is_spent() => with_any_answers(frame, notes, work),
        _ if search.columns.is_empty() => with_any_answers(frame, notes, work),
        _ => Ok(Verdict::TurnsOn(sorted(search.columns))),
    }
}

/// For when answers are known to make no difference: they all fail, or nothing reads them.
fn with_any_answers(
    frame: &Frame<'_>,
    notes: &mut Notes,
    work: &mut Work,
) -> Result<Verdict, CaseError> {
    let mut frame = frame.clone();
    for (value, input) in frame.values.iter_mut().zip(&frame.table.inputs) {
        value.get_or_insert_with(|| regions::example(&input.domain));
    }
    frame.decide(notes, work).map(Verdict::Decided)
}

fn sorted(columns: impl IntoIterator<Item = usize>) -> Vec<usize> {
    BTreeSet::from_iter(columns).into_iter().collect()
}

/// Where the fold stands, for one combination of answers.
#[derive(Clone, PartialEq, Eq, Hash)]
enum State {
    Matching(Tally),
    Result(Value),
    /// Failures count as one outcome: nobody is asked merely to choose between two.
    Failure,
}

enum Found {
    Result(Value),
    Failure,
    TurnsOn(Vec<usize>),
}

/// The answers allowed to each question that is restricted at all.
type Allowed = BTreeMap<usize, Vec<bool>>;

struct Search<'a> {
    /// Its unanswered columns take each trial value in turn.
    frame: Frame<'a>,
    /// The diagram's questions, as columns of the table.
    columns: IndexSet<usize>,
    /// The values tried for each question; `None` where no list of values could stand for them all.
    answers: Vec<Option<Vec<Value>>>,
    notes: Notes,
    /// For evaluating cells.
    work: Work,
    /// For the diagram.
    steps_left: usize,
    /// The rules that fire for some answers, with their outputs there.
    fired: Vec<(usize, Row, Fires)>,
    default: Option<Fires>,
}

impl Search<'_> {
    fn run(&mut self, live: &[Live<'_>]) -> Result<Found, Undetermined> {
        self.answers = self.trial_answers(live);
        let widths = self
            .answers
            .iter()
            .map(|it| it.as_ref().map_or(1, Vec::len));
        let mut diagram = Diagram::constant(widths.collect(), State::Matching(Tally::default()));
        for row in live {
            if self.is_reached(row, &mut diagram)? {
                self.fold(row, &mut diagram)?;
            }
        }
        let table = self.frame.table;
        diagram.update(&[], &mut self.steps_left, |state, _| {
            Ok(match state {
                State::Matching(tally) => State::Result(tally.result(table)),
                settled => settled.clone(),
            })
        })?;
        Ok(match diagram.value() {
            Ok(State::Result(result)) => Found::Result(result.clone()),
            Ok(_) => Found::Failure,
            Err(questions) => {
                Found::TurnsOn(sorted(questions.into_iter().map(|it| self.columns[it])))
            }
        })
    }

    fn trial_answers(&mut self, live: &[Live<'_>]) -> Vec<Option<Vec<Value>>> {
        let inputs = &self.frame.table.inputs;
        let answers = |&column: &usize| {
            let domain = &inputs[column].domain;
            domain.enumerate().or_else(|| {
                let cells = live.iter().flat_map(|row| &row.simple);
                let mut ends = Vec::new();
                for cell in cells.filter(|cell| cell.column == column) {
                    ends.extend(regions::end_points(cell, &self.frame, &mut self.work)?);
                }
                regions::representatives(domain, ends)
            })
        };
        self.columns.iter().map(answers).collect()
    }

    /// Whether a row is ever looked at. A row that computes with a number, a date or free text
    /// cannot be tried on every answer, so if it is reached, the search is over.
    fn is_reached(
        &mut self,
        row: &Live<'_>,
        diagram: &mut Diagram<State>,
    ) -> Result<bool, Undetermined> {
        let table = self.frame.table;
        let is_listed = |column: &usize| table.inputs[*column].domain.enumerate().is_some();
        let is_tried = |cell: &&Condition| self.trials(cell.column).is_ok();
        if row.linked_columns.iter().all(is_listed) && row.simple.iter().all(is_tried) {
            return Ok(true);
        }
        diagram.update(&[], &mut self.steps_left, |state, _| match state {
            State::Matching(tally) if row.affects(tally, table) => Err(Undetermined),
            _ => Ok(state.clone()),
        })?;
        Ok(false)
    }

    /// A column's question, and the values tried for it.
    fn trials(&self, column: usize) -> Result<(usize, &[Value]), Undetermined> {
        let question = self.columns.get_index_of(&column).ok_or(Undetermined)?;
        Ok((
            question,
            self.answers[question].as_deref().ok_or(Undetermined)?,
        ))
    }

    /// Folds a row in, once for each combination of the answers that it computes with.
    fn fold(&mut self, row: &Live<'_>, diagram: &mut Diagram<State>) -> Result<(), Undetermined> {
        let Some(mut allowed) = self.allowed_by_simple_cells(row)? else {
            return Ok(());
        };
        let first_fired = self.fired.len();
        let mut always = allowed.is_empty();
        let mut combinations: Vec<Vec<(usize, usize)>> = vec![Vec::new()];
        for &column in &row.linked_columns {
            let (question, values) = self.trials(column)?;
            let mask = allowed
                .remove(&question)
                .unwrap_or(vec![true; values.len()]);
            spend(
                &mut self.steps_left,
                combinations.len() * mask.len() * row.linked_columns.len(),
            )?;
            let answers = || (0..mask.len()).filter(|&answer| mask[answer]);
            combinations = (combinations.iter())
                .flat_map(|so_far| {
                    answers().map(move |it| [so_far.as_slice(), &[(column, it)]].concat())
                })
                .collect();
        }
        for combination in combinations {
            let mut region = allowed.clone();
            for (column, answer) in combination {
                let (question, values) = self.trials(column)?;
                let (value, width) = (values[answer].clone(), values.len());
                spend(&mut self.steps_left, width)?;
                region.insert(question, (0..width).map(|it| it == answer).collect());
                self.frame.values[column] = Some(value);
            }
            always &= self.apply(row, region, diagram)?;
        }
        let after_another = self.frame.table.hit_policy == HitPolicy::First && first_fired > 0;
        if always && !after_another {
            self.fired[first_fired..]
                .iter_mut()
                .for_each(|fired| fired.2 = Fires::Always);
        }
        Ok(())
    }

    /// `None` if some cell allows no answer.
    fn allowed_by_simple_cells(&mut self, row: &Live<'_>) -> Result<Option<Allowed>, Undetermined> {
        let mut allowed = Allowed::new();
        for (&cell, rule) in row.simple.iter().zip(row.rule.into_iter().cycle()) {
            let (question, values) = self.trials(cell.column)?;
            let mut mask = Vec::with_capacity(values.len());
            for value in Vec::from(values) {
                self.frame.values[cell.column] = Some(value);
                let passes = self
                    .frame
                    .passes(rule, [cell], &mut Notes::default(), &mut self.work);
                mask.push(passes.map_err(|_| Undetermined)?);
            }
            if !mask.contains(&true) {
                return Ok(None);
            }
            if mask.contains(&false) {
                allowed.insert(question, mask);
            }
        }
        Ok(Some(allowed))
    }

    /// Applies a row within a region where its outputs are fixed. It says whether the row matches.
    fn apply(
        &mut self,
        row: &Live<'_>,
        region: Allowed,
        diagram: &mut Diagram<State>,
    ) -> Result<bool, Undetermined> {
        let (frame, table, work) = (&self.frame, self.frame.table, &mut self.work);
        let region = Vec::from_iter(region);
        // Notes are kept only from what is reached and holds whatever the answers.
        let mut notes = self.notes.clone();
        let mut reached = false;
        let matches = match row.rule {
            Some(rule) => frame.passes(rule, row.linked.iter().copied(), &mut notes, work),
            None => Ok(true),
        };
        let effect = match (matches, row.rule) {
            (Ok(false), _) => return Ok(false),
            (Err(_), _) => None,
            _ if row.faulty => None,
            (_, Some(rule)) => frame
                .row(Some(rule), &mut notes, work)
                .ok()
                .map(Effect::Add),
            (_, None) => frame.fall_back(&mut notes, work).ok().map(Effect::Give),
        };
        if work.is_spent() {
            return Err(Undetermined);
        }
        diagram.update(&region, &mut self.steps_left, |state, steps_left| {
            let State::Matching(tally) = state else {
                return Ok(state.clone());
            };
            spend(steps_left, 1 + tally.len() * table.outputs.len())?;
            if !row.affects(tally, table) {
                return Ok(state.clone());
            }
            reached = true;
            let mut tally = tally.clone();
            Ok(match &effect {
                Some(Effect::Add(outputs)) if tally.add(table, outputs).is_ok() => {
                    State::Matching(tally)
                }
                Some(Effect::Give(result)) => State::Result(result.clone()),
                _ => State::Failure,
            })
        })?;
        if reached && row.linked_columns.is_empty() {
            self.notes = notes;
        }
        match (effect, row.rule) {
            (Some(Effect::Add(outputs)), Some(rule)) if reached => {
                self.fired
                    .push((rule.number - 1, outputs, Fires::Sometimes));
            }
            (Some(Effect::Give(_)), _) if reached && table.default.is_some() => {
                let alone = self.fired.is_empty();
                self.default = Some(if alone {
                    Fires::Always
                } else {
                    Fires::Sometimes
                });
            }
            _ => {}
        }
        Ok(true)
    }

    fn decided(&self, result: Value) -> Decided {
        let deciding = self
            .fired
            .iter()
            .filter(|(_, row, _)| tally::decides(self.frame.table, row, &result));
        let mut rules: Vec<(usize, Fires)> =
            deciding.map(|(rule, _, fires)| (*rule, *fires)).collect();
        rules.dedup();
        Decided {
            result,
            rules,
            default: self.default,
        }
    }
}

/// What a row does where it matches, unless it fails the case.
enum Effect {
    Add(Row),
    Give(Value),
}
