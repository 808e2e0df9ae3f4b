//! Finds the source's quantity behind one end of a comparison, and whether both cut in the same place.

use rust_decimal::Decimal;

use super::column::Column;
use super::figures::{Cut, Figure, Point};
use super::messages::Fault;
use super::passages::{Library, MOST, Passage, Reading, Scope};
use crate::language::quantity::{Dimension, Side, Unit};

pub enum Verdict {
    /// It cuts where this bound does.
    Agrees(Reading),
    /// The number is there, or needs no source, and no bound contradicts it.
    Grounded,
    /// These values fall on the other side of the bound.
    Moved(Reading, Vec<Point>),
    Ungrounded,
}

impl Verdict {
    pub fn fault(self, cut: Cut) -> Option<Fault> {
        match self {
            Self::Agrees(_) | Self::Grounded => None,
            Self::Moved(bound, points) => Some(Fault::Moved {
                cut,
                bound,
                point: *points.first()?,
            }),
            Self::Ungrounded => Some(Fault::Threshold(cut.at)),
        }
    }
}

/// `is_overlooked` says whether no cell of the table tests a bound of the source.
pub fn judge(
    library: &Library,
    scope: &Scope,
    column: &Column,
    cut: Cut,
    is_overlooked: &dyn Fn(&Reading) -> bool,
) -> Verdict {
    let bounds = || scope.stated().filter(|it| it.cut().is_some());
    let has_own = column.dimension.is_some()
        && bounds().any(|it| it.quantity().unit.dimension() == column.dimension);
    let fits = |it: &&Reading| column.fits(it) && !(has_own && column.differs(it));
    let weigh = |bounds: Vec<&Reading>| weigh(library, column, cut, &bounds);

    for level in &scope.levels {
        let (bounded, plain): (Vec<_>, Vec<_>) = level
            .find(cut.at)
            .filter(fits)
            .partition(|it| it.cut().is_some());
        let near = neighbours(level, cut.at).filter(fits);
        let agreeing = near.filter(|it| disputes(library, column, cut, it).is_empty());
        if let Some(verdict) = weigh(bounded.into_iter().chain(agreeing).collect()) {
            return verdict;
        }
        // The number of "during 5 years" is not the threshold of "at least 3 years" beside it.
        let displaces = |plain: &Reading| {
            let mut rivals = bounds().filter(|it| it.clause == plain.clause && !it.is_ambiguous());
            rivals.any(|it| it.quantity().unit == plain.quantity().unit && is_overlooked(it))
        };
        if plain.into_iter().any(|it| !displaces(it)) {
            return Verdict::Grounded;
        }
    }
    if is_natural(column, cut) || is_part_of_date(scope, cut.at) {
        return Verdict::Grounded;
    }
    let beside = scope
        .beside
        .iter()
        .flat_map(|list| list.find(cut.at).chain(neighbours(list, cut.at)));
    let complements = beside.filter(fits).filter(|it| {
        it.cut().is_some_and(|other| other.side != cut.side)
            && (it.figure.value == cut.at.value || disputes(library, column, cut, it).is_empty())
    });
    let near = scope
        .levels
        .iter()
        .flat_map(|level| neighbours(level, cut.at));
    let means_any = cut.at.value == Decimal::ONE && !has_own && cut.facing(Side::Lower).inclusive;
    weigh(complements.collect())
        .or(means_any.then_some(Verdict::Grounded))
        .or_else(|| {
            weigh(
                near.filter(fits)
                    .filter(|it| !it.converted || column.step(it).is_some())
                    .collect(),
            )
        })
        .unwrap_or(Verdict::Ungrounded)
}

/// Zero and 100 per cent are where a scale ends.
fn is_natural(column: &Column, cut: Cut) -> bool {
    let full = cut.at.value == Decimal::ONE_HUNDRED && column.dimension == Some(Dimension::Share);
    cut.at.as_date().is_none()
        && (cut.at.value.is_zero() || full && cut.inclusive && cut.side == Side::Upper)
}

/// A year on its own, or a date whose day and month the source gives for every year.
pub fn is_part_of_date(scope: &Scope, figure: Figure) -> bool {
    scope.levels.iter().any(|level| match figure.as_date() {
        Some(date) => level.days_of_year.contains(&(date.month(), date.day())),
        None => {
            (figure.value > Decimal::ONE_THOUSAND || !level.days_of_year.is_empty())
                && level.parts.contains(&figure.value)
        }
    })
}

/// The bounds one whole number, day or cent away.
pub fn neighbours(passage: &Passage, figure: Figure) -> impl Iterator<Item = &Reading> {
    let cent = Decimal::new(1, 2);
    let steps = [Decimal::ONE, Decimal::NEGATIVE_ONE, cent, -cent].into_iter();
    let found = steps.flat_map(move |step| passage.find(figure.plus(step)));
    found.filter(|it| it.cut().is_some())
}

/// Any of the bounds may be the one meant, but firm ones speak first.
fn weigh(library: &Library, column: &Column, cut: Cut, bounds: &[&Reading]) -> Option<Verdict> {
    let any_firm = bounds.iter().any(|it| !it.is_ambiguous());
    let mut moved = None;
    for &bound in bounds.iter().filter(|it| !any_firm || !it.is_ambiguous()) {
        let settled = match settle(library, bound) {
            None if bound.figure.value == cut.at.value => {
                return Some(Verdict::Agrees(bound.clone()));
            }
            settled => settled.unwrap_or_else(|| bound.clone()),
        };
        match disputes(library, column, cut, &settled) {
            points if points.is_empty() => return Some(Verdict::Agrees(bound.clone())),
            points => moved.get_or_insert(Verdict::Moved(settled, points)),
        };
    }
    moved
}

/// The bound that says which side an end falls on, or `None` where either reading is fair.
///
/// A neighbouring tier settles an ambiguous end. Failing that, tiers take the usual reading, since
/// the value has to fall in one of them, and so does "up to" an amount.
fn settle(library: &Library, bound: &Reading) -> Option<Reading> {
    if !bound.is_ambiguous() {
        return Some(bound.clone());
    }
    let list = library.list(library.parent(bound.clause));
    let unit = &bound.quantity().unit;
    let is_tier = |it: &&Reading| {
        let same = it.clause == bound.clause && bound.range().contains(&it.index);
        !same && it.cut().is_some() && it.quantity().unit.dimension() == unit.dimension()
    };
    let faces = |it: &&Reading| {
        it.quantity().side() != bound.quantity().side() && it.measure == bound.measure
    };
    if let Some(other) = list.find(bound.figure).filter(is_tier).find(faces) {
        return (!other.is_ambiguous()).then(|| other.clone());
    }
    let is_amount = bound.range().len() == 1
        && !matches!(unit, Unit::Age(_) | Unit::Date | Unit::TimeOfDay)
        && bound.quantity().side() == Some(Side::Upper);
    let among_tiers =
        bound.range().len() == 2 && list.stated.iter().take(MOST).any(|it| is_tier(&it));
    (is_amount || among_tiers).then(|| bound.clone())
}

fn disputes(library: &Library, column: &Column, cut: Cut, bound: &Reading) -> Vec<Point> {
    let step = step(library, column, bound);
    let stated = bound.cut().map(|it| Cut {
        at: Figure {
            kind: cut.at.kind,
            ..it.at
        },
        ..it
    });
    stated.map(|it| cut.disputes(it, step)).unwrap_or_default()
}

/// The distance from a bound to the next value. Tiers such as "1–2" and "3–5" count in whole numbers.
pub fn step(library: &Library, column: &Column, bound: &Reading) -> Option<Decimal> {
    let cut = bound.cut()?;
    let list = library.list(library.parent(bound.clause));
    let next = cut.outside(Some(Decimal::ONE)).0;
    let resumes = |it: &Reading| {
        it.measure == bound.measure
            && it
                .cut()
                .is_some_and(|it| it.inclusive && it.side != cut.side)
    };
    let abuts = |it: &Reading| it.cut().is_some_and(|it| it.side != cut.side);
    let gapped = cut.inclusive && list.find(next).any(resumes) && !list.find(cut.at).any(abuts);
    gapped.then_some(Decimal::ONE).or(column.step(bound))
}
