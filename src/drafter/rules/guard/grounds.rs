//! Every number and text in a function must stand in a clause that it cites.

use std::collections::{HashMap, HashSet};

use rust_decimal::Decimal;

use super::{Objection, object};
use crate::drafter::rules::expression::{Expr, Function};
use crate::language::{logic, quantity};
use crate::source::{Clause, Source, pattern};
use crate::wording::excerpt;

pattern!(
    VERSIONED,
    r"(?i)version|\b(?:python|node|go|rust|rustc|msrv|ruby|java|php|tls|kernel|macos|ios|android|postgres\w*)\b",
);
pattern!(FIGURE, r"(?:^|[^\w.])(-?[0-9]+(?:\.[0-9]+)?)");

/// The numbers in each clause cited so far, since one clause can have many functions.
#[derive(Default)]
pub struct Grounds<'s>(HashMap<&'s String, HashSet<Decimal>>);

impl<'s> Grounds<'s> {
    pub fn require(
        &mut self,
        source: &Source,
        function: &Function,
        clauses: &[&'s Clause],
    ) -> Result<(), Objection> {
        for &clause in clauses {
            (self.0.entry(&clause.id)).or_insert_with(|| numbers(&clause.words));
        }
        let parts = Vec::from_iter(function.expressions().flat_map(Expr::walk));
        let measures = |it: &&Expr| matches!(it, Expr::Call(name, _) if name == "len");
        let has_number = |number: &Decimal| {
            clauses.iter().any(|it| self.0[&it.id].contains(number))
                || number.is_zero() && parts.iter().any(measures)
        };
        let has_text = |text: &str| {
            let has = |it: &&Clause| it.words.contains(text) || source.verbatim(it).contains(text);
            clauses.iter().any(has)
        };
        let headings = clauses.iter().flat_map(|it| logic::ancestry(source, it));
        let is_versioned = headings.take(2).any(|it| VERSIONED.is_match(&it.words));
        for part in &parts {
            match part {
                Expr::Number(number) if !has_number(number) => {
                    let message = format!("{number} is not in the clauses that it cites.");
                    return object("ungrounded_number", message);
                }
                Expr::Number(number) if number.scale() > 0 && is_versioned => {
                    let message = format!(
                        "{number} may be a version, and versions do not compare as numbers do."
                    );
                    return object("ungrounded_number", message);
                }
                Expr::Text(text) if !has_text(text) => {
                    let message =
                        format!("“{}” is not in the clauses that it cites.", excerpt(text));
                    return object("ungrounded_text", message);
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn numbers(words: &str) -> HashSet<Decimal> {
    // Commas group digits in prose, and part values in code.
    let figures = FIGURE.captures_iter(words).filter(|it| {
        let found = it.get_match();
        !is_grouping(words, found.start()) && !is_grouping(words, found.end())
    });
    let figures = figures.filter_map(|it| Decimal::from_str_exact(&it[1]).ok());
    let quantities = quantity::read(words).into_iter();
    figures
        .chain(quantities.filter_map(|it| it.number()))
        .collect()
}

/// Whether the byte at `at` is the comma of a number such as 1,000.
fn is_grouping(words: &str, at: usize) -> bool {
    let around = at
        .checked_sub(1)
        .and_then(|from| words.as_bytes().get(from..at + 4));
    matches!(around, Some([before, b',', after @ ..])
        if before.is_ascii_digit() && after.iter().all(u8::is_ascii_digit))
}
