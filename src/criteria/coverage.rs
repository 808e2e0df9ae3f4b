//! Which criteria cover each constraint, and whether they keep its numbers.
//!
//! Matching by wording errs towards "not covered", which costs the signer only a tick.

use std::collections::{HashMap, HashSet};

use super::constraint::{self, Constraint, Loss, Sort};
use super::{Criterion, Prd, prose};
use crate::language::quantity::{self, Quantity, Unit};
use crate::source::Source;

/// Units that the reader of quantities takes for things counted, by their spellings.
const TECHNICAL_UNITS: [&str; 6] = [
    "ms millisecond",
    "s sec second",
    "kb kib kilobyte",
    "mb mib megabyte",
    "gb gib gigabyte",
    "b byte",
];

struct Reading<'a> {
    criterion: &'a Criterion,
    stems: usize,
    quantities: Vec<Quantity>,
    denies: bool,
    prohibits: bool,
    /// Whether a bound in it may be one that it rules out.
    turns_bounds: bool,
    vague: Option<String>,
}

pub fn of(prd: &Prd, source: Option<&Source>) -> Vec<Constraint> {
    let mut by_stem: HashMap<String, Vec<usize>> = HashMap::new();
    let mut readings = Vec::new();
    for (index, criterion) in prd.criteria.iter().enumerate() {
        let stems = prose::stems(&criterion.text);
        let quantities = quantity::read(&criterion.text);
        readings.push(Reading {
            turns_bounds: criterion.anti || denies_beyond(&criterion.text, &quantities),
            criterion,
            stems: stems.len(),
            quantities,
            denies: criterion.anti || prose::denies(&criterion.text),
            prohibits: prose::prohibits(&criterion.text),
            vague: prose::vague_amount(&criterion.text),
        });
        for stem in stems {
            by_stem.entry(stem).or_default().push(index);
        }
    }
    let by_id = HashMap::<&str, &Reading>::from_iter(
        readings.iter().map(|it| (it.criterion.id.as_str(), it)),
    );
    let mut all = constraint::gather(prd, source);
    for constraint in &mut all {
        if constraint.mapped {
            let named = Vec::from_iter(
                constraint
                    .covered_by
                    .iter()
                    .filter_map(|it| by_id.get(it.as_str()).copied()),
            );
            constraint.lost = loss(constraint, &named);
            continue;
        }
        let stems = prose::stems(&constraint.text);
        let mut shared: HashMap<usize, usize> = HashMap::new();
        for index in stems.iter().filter_map(|it| by_stem.get(it)).flatten() {
            *shared.entry(*index).or_default() += 1;
        }
        let mut near = Vec::from_iter(shared);
        near.sort_by_key(|(index, shared)| (std::cmp::Reverse(*shared), *index));
        let near = Vec::from_iter(
            near.into_iter()
                .take(8)
                .map(|(index, shared)| (&readings[index], shared)),
        );
        match_by_wording(constraint, stems.len(), &near);
    }
    // A plain statement in the source is a constraint only if the PRD takes it up.
    all.retain(|it| it.line.is_some() || it.sort.is_some() || it.is_covered());
    let number = |it: &Constraint| it.id.strip_prefix("EX-")?.parse::<usize>().ok();
    let next = all.iter().filter_map(number).max().unwrap_or(0) + 1;
    for (constraint, number) in all.iter_mut().filter(|it| it.id.is_empty()).zip(next..) {
        constraint.id = format!("EX-{number}");
        constraint.sort.get_or_insert(Sort::Requirement);
    }
    all
}

/// `near` holds the criteria that share words with it and how many, the most first.
fn match_by_wording(constraint: &mut Constraint, stems: usize, near: &[(&Reading, usize)]) {
    let full = constraint.in_full();
    let (prohibits, denies) = (constraint.prohibits(), prose::denies(&full));
    let turns_bounds = turns_bounds(constraint);
    let has_numbers = !constraint.quantities.is_empty();
    let best = near.first().map_or(0, |it| it.1);
    let is_close = |(reading, shared): &&(&Reading, usize)| {
        let keeps_one = constraint
            .quantities
            .iter()
            .any(|it| keeps(reading, it, turns_bounds));
        match has_numbers {
            true if keeps_one => {
                *shared * 2 >= stems.min(reading.stems) || *shared >= 2 && *shared == best
            }
            true => {
                *shared >= stems.min(2)
                    && *shared * 2 >= stems.min(reading.stems)
                    && *shared == best
            }
            false => {
                let agrees = if prohibits {
                    reading.denies
                } else {
                    denies || !reading.prohibits
                };
                agrees && *shared >= stems.min(2) && *shared * 5 >= stems * 3 && *shared == best
            }
        }
    };
    let mut close = Vec::from_iter(near.iter().filter(is_close).map(|it| it.0));
    if close.is_empty() && has_numbers {
        let vague = near
            .iter()
            .find(|(reading, shared)| reading.vague.is_some() && *shared == best);
        close.extend(vague.map(|it| it.0));
    }
    constraint.lost = loss(constraint, &close);
    if constraint.lost.is_none() {
        close.retain(|reading| {
            !has_numbers
                || constraint
                    .quantities
                    .iter()
                    .any(|it| keeps(reading, it, turns_bounds))
        });
        constraint.covered_by = close.iter().map(|it| it.criterion.id.clone()).collect();
    }
}

/// The first of its numbers that none of these criteria keeps.
fn loss(constraint: &Constraint, criteria: &[&Reading]) -> Option<Loss> {
    let turns_bounds = turns_bounds(constraint);
    let mut lost = constraint.quantities.iter().filter(|it| {
        !criteria
            .iter()
            .any(|reading| keeps(reading, it, turns_bounds))
    });
    let wanted = lost
        .clone()
        .find(|it| it.bound.is_some())
        .or_else(|| lost.next())?;
    let blame = |reading: &Reading, instead: Option<String>, vague| Loss {
        wanted: phrase(&constraint.text, wanted),
        criterion: reading.criterion.id.clone(),
        instead,
        vague,
    };
    let vague = criteria
        .iter()
        .find_map(|it| Some(blame(it, Some(it.vague.clone()?), true)));
    let other = || {
        criteria.iter().find_map(|reading| {
            let is_stray = |it: &&Quantity| {
                it.amount == wanted.amount
                    || constraint
                        .quantities
                        .iter()
                        .all(|own| own.amount != it.amount)
            };
            let is_like = |it: &&Quantity| {
                it.unit.dimension() == wanted.unit.dimension()
                    || it.bound.is_some() && wanted.bound.is_some()
            };
            let other = reading.quantities.iter().filter(is_stray).find(is_like)?;
            Some(blame(
                reading,
                Some(phrase(&reading.criterion.text, other)),
                false,
            ))
        })
    };
    // An author's own note such as "5 new files" sets no limit.
    let matters = wanted.bound.is_some() || constraint.clause.is_some();
    vague
        .or_else(other)
        .or_else(|| Some(blame(criteria.first().filter(|_| matters)?, None, false)))
}

/// The "not" of "not more than 15" is part of the bound already, and must not count twice.
fn denies_beyond(text: &str, quantities: &[Quantity]) -> bool {
    let mut is_free = vec![true; text.len()];
    for it in quantities {
        is_free[it.phrase.clone()].fill(false);
    }
    let free = text.char_indices().filter(|it| is_free[it.0]);
    prose::denies(&String::from_iter(free.map(|it| it.1)))
}

fn turns_bounds(constraint: &Constraint) -> bool {
    constraint.lead.as_deref().is_some_and(prose::denies)
        || denies_beyond(&constraint.text, &constraint.quantities)
}

fn phrase(text: &str, quantity: &Quantity) -> String {
    text.get(quantity.phrase.clone()).unwrap_or(text).to_owned()
}

fn keeps(reading: &Reading, wanted: &Quantity, constraint_turns: bool) -> bool {
    let is_zero = wanted.number().is_some_and(|it| it.is_zero()) && wanted.bound.is_none();
    is_zero && reading.denies
        || reading.quantities.iter().any(|given| {
            let same_bound = given.bound.zip(wanted.bound).is_none_or(|(given, wanted)| {
                let is = |it: quantity::Bound| {
                    it.side == wanted.side
                        && (it.inclusive == wanted.inclusive || it.ambiguous || wanted.ambiguous)
                };
                // "No page shows more than 15" is "at most 15".
                is(given) || (reading.turns_bounds || constraint_turns) && is(given.negated())
            });
            same_bound && same_amount(given, wanted)
        })
}

fn same_amount(given: &Quantity, wanted: &Quantity) -> bool {
    let technical = |unit: &Unit| {
        let Unit::Count(noun) = unit else { return None };
        let noun = noun.to_lowercase();
        let spellings = HashSet::from([noun.as_str(), noun.trim_end_matches('s')]);
        TECHNICAL_UNITS
            .iter()
            .position(|it| it.split(' ').any(|it| spellings.contains(it)))
    };
    if let (Some(from), Some(to)) = (given.unit.measure(), wanted.unit.measure()) {
        return given.number().and_then(|it| {
            if from == to {
                Some(it)
            } else {
                from.convert(it, to)
            }
        }) == wanted.number();
    }
    let same_unit = match (&given.unit, &wanted.unit) {
        (Unit::Bare, _) | (_, Unit::Bare) => true,
        (Unit::Money(given), Unit::Money(wanted)) => {
            given == wanted || given == "$" || wanted == "$"
        }
        (given, wanted) => {
            given.dimension() == wanted.dimension() && technical(given) == technical(wanted)
        }
    };
    same_unit && given.amount == wanted.amount
}
