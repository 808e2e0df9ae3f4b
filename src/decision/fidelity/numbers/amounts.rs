//! Finds the source's quantity behind a result, or behind a number in a formula.

use rust_decimal::Decimal;

use super::column::{Column, words};
use super::figures::{Figure, Kind, Role};
use super::passages::{Library, Reading, Scope};
use super::thresholds::{is_part_of_date, neighbours};
use crate::language::quantity::{Dimension, Side, Unit};

/// Factors between units, with the dimension that they belong to.
const FACTORS: [(Dimension, &[u32]); 5] = [
    (
        Dimension::Time,
        &[7, 12, 14, 24, 26, 52, 60, 365, 366, 1_440, 3_600, 86_400],
    ),
    (Dimension::Share, &[100]),
    (Dimension::Money, &[100]),
    (Dimension::Distance, &[100, 1_000]),
    (Dimension::Weight, &[1_000]),
];
pub const ADDING: [&str; 5] = ["additional", "extra", "further", "plus", "increase"];
/// These limit an amount, where "over" and "under" may only choose a tier.
const LIMITING: [&str; 7] = [
    "maximum", "minimum", "cap", "capped", "ceiling", "limit", "limited",
];
/// The most quantities that are tried in pairs.
const MOST_PAIRED: usize = 12;

/// The quantities that a result could be. `is_threshold` tells those that the table's cells test.
pub fn origins<'a>(
    scope: &'a Scope,
    column: &Column,
    figure: Figure,
    is_threshold: &dyn Fn(&Reading) -> bool,
) -> Vec<&'a Reading> {
    let offered = offers(scope, column);
    let is_result = |it: &&Reading| {
        // A cap is both a threshold and a result.
        let is_cap = column.dimension.is_some()
            && column.dimension == it.quantity().unit.dimension()
            && it.range().len() == 1;
        column.fits(it) && !(offered && (column.differs(it) || is_threshold(it) && !is_cap))
    };
    let mut levels = scope
        .levels
        .iter()
        .map(|level| level.find(figure).filter(is_result).collect());
    levels
        .find(|found: &Vec<_>| !found.is_empty())
        .unwrap_or_default()
}

/// Whether the nearest clauses state an amount that could be this column's.
pub fn offers(scope: &Scope, column: &Column) -> bool {
    offered(scope, column).next().is_some()
}

pub fn offered<'a>(scope: &'a Scope, column: &Column) -> impl Iterator<Item = &'a Reading> {
    let nearest = scope
        .levels
        .iter()
        .take(1)
        .flat_map(|it| it.stated.iter().take(super::passages::MOST));
    nearest.filter(|it| it.cut().is_none() && !column.differs(it))
}

/// Whether a result is worked out from two stated ones: "half of $80", "20 days, plus 5".
pub fn is_derived(library: &Library, scope: &Scope, figure: Figure) -> bool {
    let plain = scope
        .stated()
        .filter(|it| it.cut().is_none() && it.figure.kind == Kind::Number);
    let plain: Vec<&Reading> = plain.take(MOST_PAIRED).collect();
    let gives = |base: &Reading, other: &Reading| {
        let (unit, amount) = (&base.quantity().unit, base.figure.value);
        if let Some(share) = share(other).filter(|_| share(base).is_none()) {
            let shares = [
                share,
                Decimal::ONE.saturating_sub(share),
                Decimal::ONE.saturating_add(share),
            ];
            return shares
                .iter()
                .any(|it| amount.checked_mul(*it) == Some(figure.value));
        }
        let words = &library.clause(other.clause).words;
        *unit == other.quantity().unit
            && amount.checked_add(other.figure.value) == Some(figure.value)
            && ADDING.iter().any(|it| words.contains(it))
    };
    let distinct = |a: &Reading, b: &Reading| (a.clause, a.index) != (b.clause, b.index);
    plain
        .iter()
        .any(|a| plain.iter().any(|b| distinct(a, b) && gives(a, b)))
}

/// The factor that a quantity applies to another.
fn share(reading: &Reading) -> Option<Decimal> {
    let value = reading.figure.value;
    match reading.quantity().unit {
        Unit::Percent => Some(value / Decimal::ONE_HUNDRED),
        Unit::Multiple => Some(value),
        Unit::Bare if value < Decimal::ONE => Some(value),
        _ => None,
    }
}

/// "In full" is 100 per cent, and "a day's leave" or "a point" is one.
pub fn is_implied(library: &Library, scope: &Scope, column: &Column, figure: Figure) -> bool {
    let says = |words: &[&str]| {
        let mut clauses = scope.clauses.iter().take(MOST_PAIRED);
        clauses.any(|at| {
            words
                .iter()
                .any(|it| library.clause(*at).words.to_lowercase().contains(it))
        })
    };
    let whole = figure.value == Decimal::ONE_HUNDRED || figure.value == Decimal::ONE;
    let nothing = figure.value.is_zero() && figure.kind != Kind::Date;
    // The ordinary rate, in a column where another rule gives "double time".
    let unmultiplied = figure.value == Decimal::ONE
        && column.dimension == Some(Dimension::Count)
        && offered(scope, column).any(|it| it.quantity().unit == Unit::Multiple);
    nothing
        || unmultiplied
        || whole && says(&["full", "whole", "entire"]) && column.dimension != Some(Dimension::Money)
        || figure.value == Decimal::ONE && !offers(scope, column) && column.dimension.is_none()
        || is_part_of_date(scope, figure)
}

pub fn grounds_operand(scope: &Scope, figure: Figure, role: Role) -> bool {
    let size = match figure.kind {
        Kind::Date => figure,
        _ => Figure {
            value: figure.value.abs(),
            ..figure
        },
    };
    let stated = |figure| scope.find(figure).next().is_some();
    let by_itself = figure.kind != Kind::Date
        && (size.value.is_zero() || size.value == Decimal::ONE && role != Role::Value);
    // "More than 7 days" starts to count on the eighth.
    let next_to_bound = role == Role::Term
        && scope
            .levels
            .iter()
            .flat_map(|it| neighbours(it, size))
            .any(|it| it.quantity().unit.is_whole());
    by_itself
        || stated(figure)
        || stated(size)
        || next_to_bound
        || is_part_of_date(scope, figure)
        || role == Role::Factor && is_factor(scope, size.value)
}

/// The source's cap that a formula makes a floor, or its floor that a formula makes a cap.
pub fn reversed_limit(
    library: &Library,
    scope: &Scope,
    figure: Figure,
    side: Side,
) -> Option<Reading> {
    let is_reversed = |it: &Reading| {
        let phrase = &library.clause(it.clause).words[it.quantity().phrase.clone()];
        it.quantity().side() == Some(side.opposite())
            && words(phrase)
                .iter()
                .any(|word| LIMITING.contains(&word.as_str()))
    };
    let first = scope.find(figure).next()?;
    scope.find(figure).all(is_reversed).then(|| first.clone())
}

fn is_factor(scope: &Scope, value: Decimal) -> bool {
    let converts = |dimension| {
        let mut lists = FACTORS
            .iter()
            .filter(|it| Some(it.0) == dimension || dimension.is_none());
        lists.any(|it| it.1.iter().any(|factor| Decimal::from(*factor) == value))
    };
    // "Reduced by 20%" is 0.8, and "half" is a division by 2.
    let applies = |share: Decimal| {
        let one = Decimal::ONE;
        [
            Some(one.saturating_sub(share)),
            Some(one.saturating_add(share)),
            one.checked_div(share),
        ]
        .contains(&Some(value))
    };
    // A fact may be kept in another unit of time than a clause that names no number ("weekly pay").
    converts(Some(Dimension::Time))
        || value == Decimal::new(36_525, 2)
        || scope.levels.iter().any(|it| it.parts.contains(&value))
        || scope
            .stated()
            .any(|it| converts(it.quantity().unit.dimension()) || share(it).is_some_and(applies))
}
