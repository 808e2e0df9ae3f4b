//! Checks that a rule which gives a tier's amount needs what the tier needs.

use std::collections::BTreeSet;

use rust_decimal::Decimal;

use super::behaviour::{Behaviour, Row};
use super::law::{key, leaves};
use super::mismatch::Comparison;
use super::sets::{NOTHING, Set};
use crate::decision::OutputCell;
use crate::feel::Value;
use crate::finding::Finding;
use crate::language::logic::naming::bounds;
use crate::language::logic::{Formula, Leaf};

pub fn check<'a>(comparison: &Comparison<'a, '_>, behaviour: &mut Behaviour<'a>) -> Vec<Finding> {
    let (law, tier) = (comparison.law, comparison.stated);
    let (Some(condition), None) = (&tier.condition, tier.list) else {
        return Vec::new();
    };
    let Some(amount) = first_figure(&law.consequence(tier)) else {
        return Vec::new();
    };
    let gives = |at: &usize| {
        let is_amount = |cell: &OutputCell| matches!(cell, OutputCell::Literal(Value::Number(it)) if *it == amount);
        behaviour.rows[*at].then.iter().any(is_amount)
    };
    let citing = comparison.mapped.ties.citing.get(tier.clause.as_str());
    let rules: BTreeSet<usize> = citing
        .into_iter()
        .flatten()
        .copied()
        .filter(gives)
        .collect();
    // Where several rules give a tier, each may take a different case within its own words.
    let mut needed = conjuncts(condition);
    needed.retain(|leaf| rules.len() == 1 || leaf.words.clause != tier.clause);
    let mut findings = Vec::new();
    let given = rules.iter().fold(NOTHING, |all, &at| {
        behaviour.sets.either(all, behaviour.rows[at].decides)
    });
    for at in rules {
        let omitted = needed
            .iter()
            .find_map(|leaf| Some((leaf, cases_without(comparison, leaf, at, given, behaviour)?)));
        if let Some((leaf, cases)) = omitted {
            let row = &behaviour.rows[at];
            let case = format!("{} gives {amount}{}", row.name(), behaviour.describe(cases));
            findings.push(comparison.place(
                comparison.omission(leaf, &case),
                row,
                cases,
                behaviour,
            ));
        }
    }
    findings
}

fn first_figure(text: &str) -> Option<Decimal> {
    let from = &text[text.find(|c: char| c.is_ascii_digit())?..];
    let figure = from
        .split(|c: char| !c.is_ascii_digit() && c != ',' && c != '.')
        .next()?;
    figure.trim_end_matches('.').replace(',', "").parse().ok()
}

/// The tests that must each go one way for a formula to hold.
fn conjuncts(formula: &Formula) -> Vec<&Leaf> {
    match formula {
        Formula::Leaf(leaf) => vec![leaf],
        Formula::All(parts) => parts.iter().flat_map(conjuncts).collect(),
        Formula::Not(inner) if inner.parts().is_empty() => inner.leaves(),
        _ => Vec::new(),
    }
}

/// The cases that a rule decides, if it ignores a test and the tier is `given` whether or not that holds.
fn cases_without<'a>(
    comparison: &Comparison<'a, '_>,
    leaf: &'a Leaf,
    at: usize,
    given: Set,
    behaviour: &mut Behaviour<'a>,
) -> Option<Set> {
    let (mapped, law) = (comparison.mapped, comparison.law);
    let Row { rule, decides, .. } = behaviour.rows[at];
    let is_quantity =
        |column: &usize| matches!(behaviour.values[*column].first(), Some(Value::Number(_)));
    let (column, is_shared) = match mapped.ties.columns(leaf) {
        [column] => (*column, false),
        [] if law.homes[&key(leaf)] == comparison.provision => {
            // One quantity serves every tier, and is often cited only at the first.
            let family = &comparison.stated.item_of;
            behaviour.sets.spend(mapped.ties.provisions.len());
            let tiers = mapped
                .ties
                .provisions
                .iter()
                .map(|&it| &law.provisions[it])
                .filter(|it| it.item_of == *family);
            let columns = tiers
                .flat_map(leaves)
                .flat_map(|leaf| mapped.ties.columns(leaf));
            let quantities: BTreeSet<usize> = columns.copied().filter(is_quantity).collect();
            (*quantities.first().filter(|_| quantities.len() == 1)?, true)
        }
        _ => return None,
    };
    if rule?.cell(column).is_some() || !mapped.effective[column] || decides == NOTHING {
        return None;
    }
    let (bounds, is_quantity) = (bounds(law.text(leaf)), is_quantity(&column));
    let sets = &mut behaviour.sets;
    let width = sets.widths[column];
    let beyond = sets.of(column, |class| {
        bounds.floor && class == 0 || bounds.ceiling && class == width - 1
    });
    let beyond = sets.both(beyond, decides);
    if is_quantity && beyond != NOTHING {
        return Some(beyond);
    }
    let always = !is_shared && (0..width).all(|class| sets.fix(given, column, class) != NOTHING);
    always.then_some(decides)
}
