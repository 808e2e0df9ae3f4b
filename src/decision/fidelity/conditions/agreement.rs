//! Reads a table as a provision's formula, whichever way round its inputs and outcome are named.
//!
//! Once an outcome is taken to be the consequence, the table itself shows where each atom holds:
//! at the values that move it the way that the formula says. Each reading has a cost, which is how
//! far it goes against the names.

use std::collections::{BTreeSet, HashSet};

use indexmap::IndexMap;

use super::behaviour::Behaviour;
use super::law::Law;
use super::sets::{EVERYTHING, NOTHING, Set, Sets};
use super::shape::{Atom, Shape};
use crate::decision::{OutputCell, Table};
use crate::feel::Value;
use crate::language::logic::naming::{self, Sense};

/// The cost of going against a name all of whose words are in the source.
pub const PLAIN: u32 = 40;
/// Against the direction of a bound. Alone it is never a finding here, since `bound_mismatch` is.
const BOUND: u32 = 25;
/// Against a name that shares some words with the source.
const LIKELY: u32 = 20;
/// Against the cited words' own way round, where the name says nothing. It counts once for all the
/// inputs, so it tells only where the outcome would have to be inverted too.
const CITED: u32 = 19;
/// The same under "must not ... unless", whose outcome is as often given either way round. It counts
/// for each input.
const CITED_EXCEPTION: u32 = 22;
/// Of taking `false` for the consequence, where the output's name says nothing.
const UNUSUAL: u32 = 12;

/// The most values of an output, settings of other inputs, and values of an atom that are tried.
const MAX_OUTCOMES: usize = 12;
const MAX_SETTINGS: usize = 12;
const MAX_ASSIGNMENTS: usize = 4096;

/// One guess at which result of the table is the provision's consequence.
#[derive(Clone, Copy)]
pub struct Consequence {
    pub output: usize,
    pub cases: Set,
    /// The cases that count. A gap is another check's business.
    pub among: Set,
    pub cost: u32,
    /// The output has two results at most, so a disagreement is a fault and not a third result.
    pub is_binary: bool,
}

pub struct Reading {
    pub consequence: Consequence,
    /// Where each atom holds.
    pub holds: Vec<Set>,
    /// What taking each atom so costs.
    pub costs: Vec<u32>,
}

/// Where an atom's name says that it holds, and the cost of going against that.
pub type Expected = Option<(Set, u32)>;

impl Reading {
    pub fn cost(&self) -> u32 {
        let named: u32 = self.costs.iter().filter(|it| **it != CITED).sum();
        self.consequence.cost + named + CITED * u32::from(self.costs.contains(&CITED))
    }

    /// The cases in which the table departs from the formula.
    pub fn wrong(&self, shape: &Shape<'_>, swapped: Option<usize>, sets: &mut Sets) -> Set {
        let follows = shape.cases(&self.holds, swapped, sets);
        let differing = sets.differ(follows, self.consequence.cases);
        sets.both(differing, self.consequence.among)
    }
}

fn weight(sense: Sense) -> u32 {
    if sense.is_plain { PLAIN } else { LIKELY }
}

/// The guesses for a table. `words` is the consequence, if the table is meant to give all of it.
pub fn consequences(
    table: &Table,
    words: Option<&str>,
    behaviour: &mut Behaviour<'_>,
) -> Vec<Consequence> {
    let mut guesses = Vec::new();
    for (output, column) in table.outputs.iter().enumerate() {
        let outcomes = behaviour.outcomes(output);
        let sets = &mut behaviour.sets;
        let is_binary = outcomes.len() <= 2 && outcomes.values().all(|it| it.1.formula().is_none());
        let among = match outcomes.len() {
            2 => sets.either(outcomes[0].0, outcomes[1].0),
            _ => EVERYTHING,
        };
        let words = words.filter(|_| !naming::names_exception(&column.name));
        let cost = |cell: &OutputCell, follows: bool| match (cell, words) {
            (OutputCell::Literal(Value::Boolean(value)), Some(words)) => {
                match naming::outcome_sense(&column.name, words) {
                    Some(sense) => weight(sense) * u32::from(sense.agrees != (*value == follows)),
                    None => UNUSUAL * u32::from(*value != follows),
                }
            }
            (OutputCell::Literal(Value::String(value)), Some(words)) => {
                let sense = naming::outcome_sense(value, words);
                sense.map_or(0, |sense| LIKELY * u32::from(sense.agrees != follows))
            }
            _ => 0,
        };
        for &(cases, cell) in outcomes
            .values()
            .take(if is_binary { 1 } else { MAX_OUTCOMES })
        {
            let other = outcomes
                .get_index(1)
                .filter(|_| is_binary)
                .map(|(_, it)| it.1);
            for (follows, cases) in [(true, cases), (false, sets.differ(cases, among))] {
                let cost = cost(cell, follows).max(other.map_or(0, |other| cost(other, !follows)));
                guesses.push(Consequence {
                    output,
                    cases,
                    among,
                    cost,
                    is_binary,
                });
            }
        }
    }
    guesses
}

pub fn expected(
    atom: &Atom<'_>,
    table: &Table,
    law: &Law<'_>,
    behaviour: &mut Behaviour<'_>,
) -> Expected {
    let column = *atom.columns.first().filter(|_| atom.columns.len() == 1)?;
    let name = &table.inputs[column].name;
    let evidence = |&(leaf, sign): &(_, bool)| match behaviour.values[column].as_slice() {
        [Value::Boolean(_), Value::Boolean(upper)] => {
            let sense = naming::sense(name, law.text(leaf))?;
            let weight = if law.is_implied(leaf) {
                LIKELY
            } else {
                weight(sense)
            };
            Some(((sense.agrees == sign) == *upper, weight))
        }
        [Value::Number(_), Value::Number(_)] | [Value::Date(_), Value::Date(_)] => {
            let bounds = naming::bounds(law.text(leaf));
            (bounds.floor != bounds.ceiling).then_some((bounds.floor == sign, BOUND))
        }
        _ => None,
    };
    let evidence: Vec<(bool, u32)> = atom.leaves.iter().filter_map(evidence).collect();
    let (in_upper, cost) = match (evidence.as_slice(), behaviour.values[column].as_slice()) {
        ([only], _) if atom.leaves.len() == 1 => *only,
        ([first, rest @ ..], _) if rest.iter().all(|it| it.0 == first.0) => (first.0, LIKELY),
        (_, [Value::Boolean(_), Value::Boolean(upper)]) => match atom.leaves.as_slice() {
            [(leaf, true)] if naming::deny_alike(name, law.text(leaf)) => (
                *upper,
                if law.only_excepts(leaf) {
                    CITED_EXCEPTION
                } else {
                    CITED
                },
            ),
            // Without evidence, the plain way round only settles a tie.
            _ => (*upper, 1),
        },
        _ => return None,
    };
    Some((
        behaviour.sets.of(column, |class| (class == 1) == in_upper),
        cost,
    ))
}

/// A reading for each setting of the other inputs under which every atom has an effect.
pub fn readings(
    shape: &Shape<'_>,
    expected: &[Expected],
    consequence: Consequence,
    sets: &mut Sets,
) -> Vec<Reading> {
    let mut readings = Vec::new();
    for (cases, setting) in settings(shape, consequence.cases, sets) {
        let holds: Option<Vec<Set>> = shape
            .atoms
            .iter()
            .map(|atom| holding(atom, cases, sets))
            .collect();
        let Some(holds) = holds else { continue };
        let cost = |(holds, expected): (&Set, &Expected)| {
            expected.filter(|it| it.0 != *holds).map_or(0, |it| it.1)
        };
        readings.push(Reading {
            consequence: Consequence {
                among: sets.both(consequence.among, setting),
                ..consequence
            },
            costs: holds.iter().zip(expected).map(cost).collect(),
            holds,
        });
    }
    readings
}

/// What is left of some cases once the inputs of other provisions are set, with each such setting.
fn settings(shape: &Shape<'_>, cases: Set, sets: &mut Sets) -> IndexMap<Set, Set> {
    let own: BTreeSet<usize> = shape
        .atoms
        .iter()
        .flat_map(|it| &it.columns)
        .copied()
        .collect();
    let mut settings = IndexMap::from([(cases, EVERYTHING)]);
    for &column in sets.columns([cases]).difference(&own) {
        for (cases, setting) in std::mem::take(&mut settings) {
            for class in 0..sets.widths[column] {
                let left = sets.fix(cases, column, class);
                if settings.len() < MAX_SETTINGS
                    && !settings.contains_key(&left)
                    && touches_all(shape, left, sets)
                {
                    let chosen = sets.of(column, |it| it == class);
                    settings.insert(left, sets.both(setting, chosen));
                }
            }
        }
    }
    settings
}

fn touches_all(shape: &Shape<'_>, cases: Set, sets: &mut Sets) -> bool {
    let columns = sets.columns([cases]);
    shape
        .atoms
        .iter()
        .all(|atom| !atom.columns.is_disjoint(&columns))
}

/// Where an atom holds, if its inputs' values divide into just two kinds.
fn holding(atom: &Atom<'_>, cases: Set, sets: &mut Sets) -> Option<Set> {
    // What is left of the cases, and the atom's values that leave it.
    let mut kinds = IndexMap::from([(cases, EVERYTHING)]);
    for &column in &atom.columns {
        if kinds.len() * sets.widths[column] > MAX_ASSIGNMENTS {
            return None;
        }
        for (cases, values) in std::mem::take(&mut kinds) {
            let left: Vec<Set> = (0..sets.widths[column])
                .map(|it| sets.fix(cases, column, it))
                .collect();
            let mut seen = HashSet::new();
            for &kind in left.iter().filter(|it| seen.insert(**it)) {
                let chosen = sets.of(column, |class| left[class] == kind);
                let (values, known) = (
                    sets.both(values, chosen),
                    kinds.entry(kind).or_insert(NOTHING),
                );
                *known = sets.either(*known, values);
            }
        }
    }
    let [(a, in_a), (b, in_b)] = <[(Set, Set); 2]>::try_from(Vec::from_iter(kinds)).ok()?;
    let common = sets.both(a, b);
    let a_helps = common == b || common != a && sets.share(a) > sets.share(b);
    Some(if a_helps == atom.helps { in_a } else { in_b })
}
