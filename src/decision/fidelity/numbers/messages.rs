//! Puts a fault in a policy owner's words.

use std::cmp::Ordering;

use rust_decimal::Decimal;

use super::figures::{Cut, Figure, Point};
use super::passages::{Library, Reading, Scope};
use super::{MISMATCH, UNGROUNDED};
use crate::finding::Finding;
use crate::language::quantity::Side;
use crate::wording::{excerpt, list};

/// The most clauses, and quantities, that a message names.
const MOST_NAMED: usize = 4;

#[derive(Clone)]
pub struct Place<'a> {
    pub file: &'a str,
    pub line: usize,
    /// "Rule 3", "The default".
    pub subject: String,
    pub rule: Option<String>,
    pub column: &'a str,
    /// What a comparison in an expression tests, in words. A cell tests its column.
    pub tested: Option<&'a str>,
}

pub enum Fault {
    /// A value that is tested and has no source.
    Threshold(Figure),
    /// A value that is given or computed with and has no source.
    Amount(Figure),
    /// A cut near a bound, and a value that they put on different sides.
    Moved {
        cut: Cut,
        bound: Reading,
        point: Point,
    },
    /// A value past the end of a tier that the tier's rule takes.
    Overreach { bound: Reading, point: Point },
    /// A comparison that faces away from its bound.
    Backwards(Reading),
    /// A cap used as a floor, or a floor as a cap.
    Limit(Reading),
}

impl Fault {
    pub fn value(&self) -> Decimal {
        match self {
            Self::Threshold(figure) | Self::Amount(figure) => figure.value,
            Self::Moved { bound, .. }
            | Self::Overreach { bound, .. }
            | Self::Backwards(bound)
            | Self::Limit(bound) => bound.figure.value,
        }
    }
}

pub fn finding(library: &Library, place: &Place, scope: &Scope, fault: &Fault) -> Finding {
    let Place {
        subject, column, ..
    } = place;
    let named = format!("“{column}”");
    let tested = place.tested.unwrap_or(&named);
    let says = |bound: &Reading| {
        format!(
            "{} says “{}”",
            library.clause(bound.clause).id,
            quote(library, bound)
        )
    };
    let finding = match fault {
        Fault::Threshold(figure) => ungrounded(
            library,
            scope,
            &format!("{subject} compares {tested} with {figure}"),
        ),
        Fault::Amount(figure) if subject.ends_with(&named) => {
            ungrounded(library, scope, &format!("{subject} uses {figure}"))
        }
        Fault::Limit(bound) => {
            let (used, function) = match bound.quantity().side() {
                Some(Side::Upper) => ("least", "min"),
                _ => ("most", "max"),
            };
            let message = format!(
                "{subject} makes {} the {used} that it gives, but {}.",
                bound.figure,
                says(bound)
            );
            mismatch(library, bound, message)
                .with_remedy(format!("Use “{function}” in the formula."))
        }
        Fault::Amount(figure) => ungrounded(
            library,
            scope,
            &format!("{subject} uses {figure} for “{column}”"),
        ),
        Fault::Moved { cut, bound, point } => {
            let stated = bound.cut().map_or(*cut, |it| it.facing(cut.side));
            let message = format!(
                "{subject} tests {tested} for {}, but {}. A case {} falls on the wrong side.",
                test(*cut),
                says(bound),
                case(*point)
            );
            mismatch(library, bound, message).with_remedy(format!("Test for {}.", test(stated)))
        }
        Fault::Overreach { bound, point } => {
            let message = format!(
                "{subject} also takes a case with “{column}” {}, but {}.",
                case(*point),
                says(bound)
            );
            let end = bound.cut().map(test).unwrap_or_default();
            mismatch(library, bound, message).with_remedy(format!(
                "Limit the rule to {end}, or give it the result of the tier that it tests."
            ))
        }
        Fault::Backwards(bound) => {
            let message = format!(
                "{subject} runs the wrong way: {}, but the rule gives its result to cases with “{column}” on the other side of {}.",
                says(bound),
                bound.figure
            );
            mismatch(library, bound, message)
                .with_remedy("Turn the comparison round, or correct the result.")
        }
    };
    Finding {
        rule: place.rule.clone(),
        ..finding.at(place.file, place.line)
    }
}

fn mismatch(library: &Library, bound: &Reading, message: String) -> Finding {
    Finding::warning(MISMATCH, message).on_clause(&library.clause(bound.clause).id)
}

fn ungrounded(library: &Library, scope: &Scope, opening: &str) -> Finding {
    let ids = scope
        .clauses
        .iter()
        .take(MOST_NAMED)
        .map(|at| &library.clause(*at).id);
    let nearest = scope.levels.iter().find(|it| !it.stated.is_empty());
    let stated = nearest.map_or(&[][..], |it| &it.stated);
    let mut quotes: Vec<String> = stated
        .iter()
        .take(MOST_NAMED)
        .map(|it| format!("“{}”", quote(library, it)))
        .collect();
    quotes.dedup();
    let instead = match quotes.is_empty() {
        true => "The cited words have no number or date.".to_owned(),
        false => format!("The cited words have {}.", list(quotes)),
    };
    let message = format!(
        "{opening}, but nothing that it cites ({}) gives that value for it. {instead}",
        list(ids)
    );
    let cited_with_number = stated
        .first()
        .map(|it| it.clause)
        .filter(|it| scope.clauses.contains(it));
    let clause = cited_with_number.or(scope.clauses.last().copied());
    Finding {
        clause: clause.map(|at| library.clause(at).id.clone()),
        ..Finding::warning(UNGROUNDED, message)
            .with_remedy("Use the source's value, or cite the clause that gives this one.")
    }
}

/// A quantity with its bound, and with the other end of its range.
fn quote(library: &Library, reading: &Reading) -> String {
    let ends = &reading.all[reading.range()];
    let (first, last) = (&ends[0].phrase, &ends[ends.len() - 1].phrase);
    excerpt(&library.clause(reading.clause).words[first.start..last.end])
}

fn test(cut: Cut) -> String {
    let at = cut.at;
    match (cut.side, cut.inclusive, at.as_date().is_some()) {
        (Side::Lower, true, false) => format!("{at} or more"),
        (Side::Lower, false, false) => format!("more than {at}"),
        (Side::Upper, true, false) => format!("{at} or less"),
        (Side::Upper, false, false) => format!("less than {at}"),
        (Side::Lower, true, true) => format!("{at} or later"),
        (Side::Lower, false, true) => format!("after {at}"),
        (Side::Upper, true, true) => format!("{at} or earlier"),
        (Side::Upper, false, true) => format!("before {at}"),
    }
}

fn case(Point(figure, nudge): Point) -> String {
    match nudge {
        Ordering::Less => format!("just under {figure}"),
        Ordering::Equal => format!("at exactly {figure}"),
        Ordering::Greater => format!("just over {figure}"),
    }
}
