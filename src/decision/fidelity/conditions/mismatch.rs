//! Compares one table with one provision, and names the smallest fault that explains a difference.

mod messages;

use super::agreement::{self, Consequence, Expected, PLAIN, Reading};
use super::behaviour::{Behaviour, Row};
use super::law::Law;
use super::sets::{NOTHING, Set};
use super::shape::{Atom, Shape};
use super::{Mapped, Report, tiers};
use crate::finding::Finding;
use crate::language::logic::Provision;

/// The cost of supposing a fault. A table that agrees more cheaply is taken to be right.
const FAULT: u32 = 30;
/// The further cost of a difference that no single fault explains.
const UNEXPLAINED: u32 = 15;
/// The most rows that are each tried with the opposite outcome.
const MAX_FLIPS: usize = 64;

pub struct Comparison<'a, 'm> {
    pub law: &'m Law<'a>,
    pub mapped: &'m Mapped<'a>,
    pub provision: usize,
    /// That provision, or one that joins it with others.
    pub stated: &'a Provision,
    /// No other table maps the provision, so this one's outcome is its consequence.
    pub is_alone: bool,
    /// The table's inputs are the run's.
    pub takes_facts: bool,
}

/// In the order in which equally cheap explanations are preferred.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    /// An atom works the wrong way round.
    Reversed(usize),
    /// A row gives the opposite outcome.
    Flipped(usize),
    /// A join works as the other connective.
    Swapped(usize),
    /// The row that decides the wrong cases does not test an atom that they all fail.
    Omitted(usize),
    /// Every outcome is the opposite of what the output's name says.
    Inverted,
    /// With an atom that the wrong cases turn on, if one stands out.
    Other(Option<usize>),
}

struct Explanation {
    cost: u32,
    fault: Fault,
    output: usize,
    /// The cases that get the wrong outcome. Never empty.
    wrong: Set,
}

/// A shape with everything that is tried against it.
struct Trial<'a> {
    shape: Shape<'a>,
    expected: Vec<Expected>,
    consequences: Vec<Consequence>,
}

impl<'a> Comparison<'a, '_> {
    pub fn run(&self, behaviour: &mut Behaviour<'a>, report: &mut Report) {
        let (table, provision) = (self.mapped.table, self.stated);
        if behaviour.obstacle().is_some() {
            return;
        }
        let finding = if table.gives_list() || table.aggregation.is_some() {
            if self
                .trial(false, behaviour)
                .is_some_and(|it| it.shape.atoms.len() > 1)
            {
                self.give_up("it collects several results", report);
            }
            None
        } else if self.law.is_tiered(provision) {
            let findings = tiers::check(self, behaviour);
            return report
                .findings
                .extend(findings.into_iter().filter(|_| !behaviour.sets.is_spent()));
        } else if let Some(finding) = self.flip_behind_idle_inputs(behaviour) {
            let homes = super::law::leaves(provision).into_iter();
            report.explained.extend(
                homes
                    .map(|it| self.law.homes[&super::law::key(it)])
                    .filter(|&it| it >= self.provision),
            );
            report.explained.insert(self.provision);
            Some(finding)
        } else {
            self.compare(behaviour, report)
                .or_else(|| self.flip_in_unstated_list(behaviour))
        };
        report
            .findings
            .extend(finding.filter(|_| !behaviour.sets.is_spent()));
    }

    fn give_up(&self, why: &str, report: &mut Report) {
        let (table, clause) = (&self.mapped.table.id, &self.stated.clause);
        report.unchecked.insert(format!(
            "How “{table}” combines the tests of {clause} was not checked, since {why}."
        ));
    }

    fn trial(&self, with_idle: bool, behaviour: &mut Behaviour<'a>) -> Option<Trial<'a>> {
        self.trial_supposing(with_idle, None, behaviour)
    }

    fn trial_supposing(
        &self,
        with_idle: bool,
        unstated_is_and: Option<bool>,
        behaviour: &mut Behaviour<'a>,
    ) -> Option<Trial<'a>> {
        let table = self.mapped.table;
        let shape = Shape::new(
            self.stated.condition.as_ref()?,
            self.mapped,
            with_idle,
            unstated_is_and,
        )?;
        let expected = shape
            .atoms
            .iter()
            .map(|atom| agreement::expected(atom, table, self.law, behaviour));
        let expected = expected.collect();
        let words = self.is_alone.then(|| self.law.consequence(self.stated));
        let consequences = agreement::consequences(table, words.as_deref(), behaviour);
        Some(Trial {
            shape,
            expected,
            consequences,
        })
    }

    /// A row with the wrong outcome can leave inputs without effect. The row is then the one fault.
    fn flip_behind_idle_inputs(&self, behaviour: &mut Behaviour<'a>) -> Option<Finding> {
        let leaves = super::law::leaves(self.stated).into_iter();
        let mut columns = leaves.flat_map(|leaf| self.mapped.ties.columns(leaf));
        columns.find(|&&column| !self.mapped.effective[column])?;
        let trial = self.trial(true, behaviour)?;
        let flip =
            best(self.flips(&trial, behaviour), behaviour).filter(|it| it.cost < FAULT + PLAIN)?;
        self.finding(&trial.shape, &flip, behaviour)
    }

    /// Whichever connective a list means, no limb counts against the consequence while the rest count
    /// for it. Finds the row whose opposite outcome would fit one connective exactly.
    fn flip_in_unstated_list(&self, behaviour: &mut Behaviour<'a>) -> Option<Finding> {
        let mut found = None;
        for is_and in [true, false] {
            let trial = self
                .trial_supposing(false, Some(is_and), behaviour)
                .filter(|it| it.shape.has_unstated)?;
            let sets = &mut behaviour.sets;
            for &consequence in &trial.consequences {
                let readings =
                    agreement::readings(&trial.shape, &trial.expected, consequence, sets);
                if readings
                    .iter()
                    .any(|it| it.cost() <= FAULT && it.wrong(&trial.shape, None, sets) == NOTHING)
                {
                    return None;
                }
            }
            let flip = best(self.flips(&trial, behaviour), behaviour).filter(|it| it.cost == FAULT);
            found = found.or_else(|| self.finding(&trial.shape, &flip?, behaviour));
        }
        found
    }

    fn compare(&self, behaviour: &mut Behaviour<'a>, report: &mut Report) -> Option<Finding> {
        let trial = self.trial(false, behaviour)?;
        let Trial {
            shape,
            expected,
            consequences,
        } = &trial;
        if shape.has_unstated {
            self.give_up(
                "a list there does not say whether all its limbs must hold",
                report,
            );
        }
        let (mut agreeing, mut explanations) = (u32::MAX, Vec::new());
        for &consequence in consequences {
            for reading in agreement::readings(shape, expected, consequence, &mut behaviour.sets) {
                let wrong = reading.wrong(shape, None, &mut behaviour.sets);
                if wrong == NOTHING {
                    agreeing = agreeing.min(if consequence.is_binary {
                        reading.cost()
                    } else {
                        0
                    });
                }
                if consequence.is_binary {
                    explanations.extend(explain(shape, &reading, wrong, behaviour));
                }
            }
        }
        if agreeing <= FAULT {
            return None;
        }
        explanations.extend(self.flips(&trial, behaviour));
        let best = best(explanations, behaviour);
        if best.is_none() && agreeing == u32::MAX && shape.atoms.len() > 1 {
            self.give_up(
                "its results do not divide into those where the provision applies and the rest",
                report,
            );
        }
        self.finding(shape, &best.filter(|it| it.cost < agreeing)?, behaviour)
    }

    /// The rows whose opposite outcome would make the table agree.
    fn flips(&self, trial: &Trial<'a>, behaviour: &mut Behaviour<'a>) -> Vec<Explanation> {
        let Trial {
            shape,
            expected,
            consequences,
        } = trial;
        let is_own = |row: &Row<'_>| {
            row.rule.is_none_or(|rule| rule.when.is_empty())
                || shape.atoms.iter().any(|atom| tests(row, atom))
        };
        behaviour.sets.spend(behaviour.rows.len());
        let rows = behaviour
            .rows
            .iter()
            .enumerate()
            .filter(|(_, row)| row.decides != NOTHING && is_own(row));
        let (sets, mut flips) = (&mut behaviour.sets, Vec::new());
        for (at, row) in rows.take(MAX_FLIPS) {
            for &consequence in consequences.iter().filter(|it| it.is_binary) {
                let cases = sets.differ(consequence.cases, row.decides);
                for reading in agreement::readings(
                    shape,
                    expected,
                    Consequence {
                        cases,
                        ..consequence
                    },
                    sets,
                ) {
                    let wrong = sets.both(row.decides, reading.consequence.among);
                    if wrong != NOTHING && reading.wrong(shape, None, sets) == NOTHING {
                        let (cost, output) = (FAULT + reading.cost(), consequence.output);
                        flips.push(Explanation {
                            cost,
                            fault: Fault::Flipped(at),
                            output,
                            wrong,
                        });
                    }
                }
            }
        }
        flips
    }
}

fn tests(row: &Row<'_>, atom: &Atom<'_>) -> bool {
    row.rule.is_some_and(|rule| {
        atom.columns
            .iter()
            .any(|&column| rule.cell(column).is_some())
    })
}

/// The first row that decides some of these cases, and those that it decides.
fn deciding_row(cases: Set, behaviour: &mut Behaviour<'_>) -> Option<(usize, Set)> {
    let sets = &mut behaviour.sets;
    sets.spend(behaviour.rows.len());
    let decided = behaviour
        .rows
        .iter()
        .map(|row| sets.both(row.decides, cases));
    decided.enumerate().find(|(_, decided)| *decided != NOTHING)
}

fn best(explanations: Vec<Explanation>, behaviour: &Behaviour<'_>) -> Option<Explanation> {
    let size = |it: &Explanation| behaviour.sets.share(it.wrong);
    let order = |a: &Explanation, b: &Explanation| {
        (a.cost, a.fault)
            .cmp(&(b.cost, b.fault))
            .then(size(a).total_cmp(&size(b)))
    };
    explanations.into_iter().min_by(order)
}

/// The faults that would account for the cost of a reading, or for its wrong cases.
fn explain(
    shape: &Shape<'_>,
    reading: &Reading,
    wrong: Set,
    behaviour: &mut Behaviour<'_>,
) -> Vec<Explanation> {
    let (cost, Consequence { output, among, .. }) = (FAULT + reading.cost(), reading.consequence);
    let explanation = |cost, fault, wrong| Explanation {
        cost,
        fault,
        output,
        wrong,
    };
    let sets = &mut behaviour.sets;
    let mut found = Vec::new();
    if wrong == NOTHING {
        for (at, &own) in reading
            .costs
            .iter()
            .enumerate()
            .filter(|(_, own)| **own >= PLAIN)
        {
            let mut holds = reading.holds.clone();
            holds[at] = sets.complement(holds[at]);
            let named = Reading {
                holds,
                costs: Vec::new(),
                ..*reading
            };
            found.push(explanation(
                cost - own,
                Fault::Reversed(at),
                named.wrong(shape, None, sets),
            ));
        }
        if reading.consequence.cost >= PLAIN {
            found.push(explanation(cost - PLAIN, Fault::Inverted, among));
        }
        return found;
    }
    let divides = |holds: &Set| ![NOTHING, wrong].contains(&sets.both(wrong, *holds));
    let suspect = reading.holds.iter().position(divides);
    found.push(explanation(
        cost + UNEXPLAINED,
        Fault::Other(suspect),
        wrong,
    ));
    let swaps =
        (0..shape.joins.len()).filter(|&join| reading.wrong(shape, Some(join), sets) == NOTHING);
    found.extend(swaps.map(|join| explanation(cost, Fault::Swapped(join), wrong)));
    if let Some((at, _)) = deciding_row(wrong, behaviour).filter(|(_, decided)| *decided == wrong) {
        let (row, sets) = (&behaviour.rows[at], &mut behaviour.sets);
        let is_omitted = |(at, atom): &(usize, &Atom<'_>)| {
            let held = sets.both(wrong, reading.holds[*at]);
            row.rule.is_some()
                && row.decides != wrong
                && !tests(row, atom)
                && [NOTHING, wrong].contains(&held)
        };
        let omitted = shape.atoms.iter().enumerate().find(is_omitted);
        found.extend(omitted.map(|(at, _)| explanation(cost, Fault::Omitted(at), wrong)));
    }
    found
}
