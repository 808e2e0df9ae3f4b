//! Whether a rule that stands for a tier keeps to that tier's values.

use strum::VariantArray;

use super::amounts::ADDING;
use super::column::{Column, words};
use super::figures::{Cut, Figure, Point};
use super::messages::Fault;
use super::passages::{MOST, Reading, Scope};
use super::table::Study;
use super::thresholds::{self, is_part_of_date, neighbours};
use crate::decision::Rule;
use crate::language::quantity::Measure;
use crate::source::Role;

/// After one of these, a limb's amount may be for the values outside its bounds.
const CONTRARY: [&str; 6] = ["unless", "except", "otherwise", "other", "not", "no"];
/// The most limbs with one amount that a rule is compared with.
const MOST_LIMBS: usize = 16;

/// Whether the source gives a value that a cell tests for equality, or a range that holds it.
pub fn names_value(scope: &Scope, column: &Column, figure: Figure) -> bool {
    let point = Point(figure, std::cmp::Ordering::Equal);
    let bounds: Vec<&Reading> = scope
        .stated()
        .filter(|it| it.cut().is_some() && column.fits(it))
        .collect();
    let admits = |it: &Reading| it.cut().is_some_and(|cut| cut.admits(point));
    let in_range =
        |pair: &[&Reading]| pair[1].quantity().closes_range && admits(pair[0]) && admits(pair[1]);
    let below_limit = |it: &&Reading| {
        it.range().len() == 1
            && it.quantity().unit.is_whole()
            && admits(it)
            && figure.value <= it.figure.value
    };
    figure.value.is_zero()
        || scope.find(figure).any(|it| column.fits(it))
        || scope
            .levels
            .iter()
            .flat_map(|it| neighbours(it, figure))
            .any(|it| column.step(it).is_some())
        || bounds.windows(2).any(in_range)
        || bounds.iter().any(below_limit)
        || is_part_of_date(scope, figure)
}

/// A column in which the rule takes values that its limb leaves out. Its limb is one that gives its
/// amount, as `origins` do, or else the only one that it cites.
pub fn overreach(study: &Study, rule: &Rule, origins: &[Reading]) -> Option<(usize, Fault)> {
    let by_amount = !origins.is_empty();
    let mut limbs: Vec<usize> = origins.iter().map(|it| it.clause).collect();
    if !by_amount {
        let stated = study.cited_by(rule).own.stated.iter().take(MOST);
        limbs.extend(stated.filter(|it| it.cut().is_some()).map(|it| it.clause));
    }
    limbs.dedup();
    let most = if by_amount { MOST_LIMBS } else { 1 };
    if limbs.is_empty() || limbs.len() > most || origins.iter().any(|it| !is_plain(study, rule, it))
    {
        return None;
    }
    (0..study.columns.len()).find_map(|column| {
        let mut ranges = Vec::new();
        for &limb in &limbs {
            let mut found = ranges_of(study, column, limb);
            found.retain(|ends| {
                let mut amounts = origins.iter().filter(|it| it.clause == limb);
                !by_amount
                    || amounts.any(|it| own_tier(study, it).is_none_or(|at| at == ends[0].index))
            });
            if found.is_empty() {
                return None;
            }
            ranges.extend(found);
        }
        if !by_amount && ranges.iter().any(|it| it.len() < 2) {
            return None;
        }
        Some((column, beyond(study, rule, column, &ranges, by_amount)?))
    })
}

/// Where an amount's own range starts, in a sentence that gives amounts and ranges by turns:
/// "$20 for up to 10 pages and $35 for more than 10 pages".
fn own_tier(study: &Study, amount: &Reading) -> Option<usize> {
    let (all, clause) = (&amount.all, study.library.clause(amount.clause));
    let is_range = |at: usize| all[at].bound.is_some();
    let starts = (0..all.len()).filter(|at| !all[*at].closes_range);
    let items: Vec<usize> = starts
        .filter(|at| is_range(*at) || all[*at].unit == amount.quantity().unit)
        .collect();
    let mut ranges = items.iter().filter(|at| is_range(**at));
    let dimension = all[*ranges.next()?].unit.dimension();
    let by_turns = items.len().is_multiple_of(2)
        && items
            .windows(2)
            .all(|it| is_range(it[0]) != is_range(it[1]))
        && ranges.all(|at| all[*at].unit.dimension() == dimension);
    // An amount that is added applies beside the one before it.
    let adds = words(&clause.words)
        .iter()
        .any(|it| ADDING.contains(&it.as_str()));
    let pair = items.chunks(2).find(|it| it.contains(&amount.index))?;
    let own = pair.iter().copied().find(|at| is_range(*at));
    own.filter(|_| by_turns && !adds && clause.role != Role::TableRow)
}

/// Whether an amount is simply the one for the cases within its limb's bounds.
fn is_plain(study: &Study, rule: &Rule, amount: &Reading) -> bool {
    let clause = study.library.clause(amount.clause);
    let all = &amount.all;
    let mut bounds = all.iter().filter(|it| it.bound.is_some());
    let Some(first) = bounds
        .next()
        .filter(|_| amount.cut().is_none() && all.len() <= MOST)
    else {
        return false;
    };
    let mut rest = String::new();
    let mut from = 0;
    for bound in [first].into_iter().chain(bounds) {
        rest += clause
            .words
            .get(from..bound.phrase.start)
            .unwrap_or_default();
        from = bound.phrase.end;
    }
    let (leading, trailing) = (
        words(&clause.words[..first.phrase.start]),
        words(&clause.words[from..]),
    );
    let is_or = |word: &String| word == "or";
    let has_alternative =
        words(&rest).iter().any(is_or) || trailing.iter().rev().skip(1).any(is_or);
    let amounts = all
        .iter()
        .filter(|it| it.bound.is_none() && it.unit == amount.quantity().unit);
    let tiers = crate::language::quantity::intervals(all).len();
    let contrary = |word: &String| CONTRARY.contains(&word.as_str());
    let is_contrary = leading.iter().any(contrary) || trailing.iter().any(|it| it == "otherwise");
    let has_other_cases = amounts.count() > tiers || has_alternative && rule.when.len() > 1;
    clause.role == Role::TableRow || !(is_contrary || has_other_cases)
}

/// A limb's bounds on a column, each with one end or two, in the column's unit.
fn ranges_of(study: &Study, column: usize, limb: usize) -> Vec<Vec<Reading>> {
    let passage = study.library.passage(vec![limb]);
    let stated: Vec<&Reading> = passage
        .stated
        .iter()
        .take(MOST)
        .filter(|it| it.cut().is_some())
        .collect();
    let in_column = |ends: &[&Reading]| {
        let measures = [None]
            .into_iter()
            .chain(Measure::VARIANTS.iter().copied().map(Some));
        let converted = measures.filter_map(|to| ends.iter().map(|it| convert(it, to)).collect());
        { converted }.find(|ends: &Vec<Reading>| {
            ends.iter()
                .all(|it| study.columns[column].fits(it) && it.measure == ends[0].measure)
                && ends.iter().any(|it| study.tests(column, it))
        })
    };
    stated
        .chunk_by(|_, next| next.quantity().closes_range)
        .filter_map(in_column)
        .collect()
}

fn convert(reading: &Reading, to: Option<Measure>) -> Option<Reading> {
    let Some(to) = to else {
        return Some(reading.clone());
    };
    let figure = Figure::number(reading.measure?.convert(reading.figure.value, to)?);
    Some(Reading {
        figure,
        measure: Some(to),
        converted: true,
        ..reading.clone()
    })
}

fn beyond(
    study: &Study,
    rule: &Rule,
    column: usize,
    ranges: &[Vec<Reading>],
    by_amount: bool,
) -> Option<Fault> {
    let shape = rule.cell(column).map(|it| study.shape(it));
    let is_row = study.library.clause(ranges[0][0].clause).role == Role::TableRow;
    match shape {
        Some(shape) if !shape.is_constant => return None,
        None if !(by_amount && (is_row || rule.when.is_empty())) => return None,
        _ => {}
    }
    let admits = |point| shape.is_none_or(|it| it.admits(point));
    // An ambiguous end is given the benefit of the doubt.
    let cut = |end: &Reading| {
        end.cut().map(|it| Cut {
            inclusive: it.inclusive || end.is_ambiguous(),
            ..it
        })
    };
    let step = |end| thresholds::step(study.library, &study.columns[column], end);
    let in_limb = |point| {
        ranges
            .iter()
            .any(|ends| ends.iter().filter_map(cut).all(|it| it.admits(point)))
    };
    let ends = || {
        ranges
            .iter()
            .flatten()
            .filter_map(|end| Some((end, cut(end)?)))
    };
    let own_ends = shape
        .iter()
        .flat_map(|it| &it.cuts)
        .map(|it| it.inside(None));
    let takes_part = ends()
        .map(|(end, it)| it.inside(step(end)))
        .chain(own_ends)
        .any(|it| in_limb(it) && admits(it));
    // A rule that cites a range and takes none of it is the failing case.
    if !takes_part && !by_amount {
        return None;
    }
    if !takes_part {
        let faces_away = |end: &Reading| {
            shape.iter().flat_map(|it| &it.cuts).any(|own| {
                own.at.value == end.figure.value && Some(own.side) != end.quantity().side()
            })
        };
        if let Some((end, _)) =
            ends().find(|(end, _)| faces_away(end) && shape.is_some_and(|it| it.cuts.len() == 1))
        {
            return Some(Fault::Backwards(end.clone()));
        }
    }
    ends().find_map(|(end, cut)| {
        let point = cut.outside(step(end));
        let negative = point.0.value.is_sign_negative() && point.0.as_date().is_none()
            || cut.at.value.is_zero();
        if in_limb(point) || negative || !admits(point) {
            return None;
        }
        let bound = end.clone();
        (!study.is_hidden(rule, column, point)).then_some(Fault::Overreach { bound, point })
    })
}
