//! Finds the limb that states a tier's amount or threshold, which the labels do not record.
//!
//! It reads numbers for itself: a benchmark that shared a reader with the checks would share its
//! blind spots.

use rust_decimal::Decimal;

use super::Golden;
use crate::source::{Clause, Source, pattern};

const SPELLED: &str = "zero one two three four five six seven eight nine ten eleven twelve \
    thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty";

/// The clauses in which a golden decision's numbers are looked for.
pub(super) struct Limbs<'a> {
    limbs: Vec<(&'a Clause, Vec<Decimal>)>,
}

impl<'a> Limbs<'a> {
    /// The opening words, the clauses under them, and those that stand beside a fact's limb.
    pub(super) fn of(golden: &Golden, source: &'a Source) -> Self {
        let clause = |id: &String| source.clause(id);
        let mut pending: Vec<&Clause> = golden.quote.clauses.iter().filter_map(clause).collect();
        let quoted = golden.facts.iter().flat_map(|fact| &fact.quote.clauses);
        for limb in quoted.filter(|id| !golden.quote.clauses.contains(id)) {
            let parent = clause(limb).and_then(|limb| limb.parent.as_ref());
            pending.extend(clause(parent.unwrap_or(limb)));
        }
        let mut found = std::collections::BTreeMap::new();
        while let Some(limb) = pending.pop() {
            if found.insert(limb.span.start, limb).is_none() {
                pending.extend(source.children(&limb.id));
            }
        }
        let operative = found.into_values().filter(|limb| limb.is_operative());
        Self {
            limbs: operative.map(|limb| (limb, stated(&limb.words))).collect(),
        }
    }

    /// The limb that states all of `wanted` and the most of `hints`. Among equals it is one of
    /// `preferred`, and then the first.
    pub(super) fn stating(
        &self,
        wanted: &[Decimal],
        hints: &[Decimal],
        preferred: &[&String],
    ) -> Option<String> {
        let candidates = (self.limbs.iter().rev())
            .filter(|(_, numbers)| wanted.iter().all(|number| numbers.contains(number)));
        let best = candidates.max_by_key(|(limb, numbers)| {
            let hinted = hints.iter().filter(|hint| numbers.contains(hint)).count();
            (hinted, preferred.contains(&&limb.id))
        });
        best.map(|(limb, _)| limb.id.clone())
    }
}

/// The numbers in a cell, each with its bytes there.
pub(super) fn thresholds(cell: &str) -> impl Iterator<Item = (std::ops::Range<usize>, Decimal)> {
    pattern!(NUMBER, r"-?[0-9]+(?:\.[0-9]+)?");
    let numbers = NUMBER.find_iter(cell);
    numbers.filter_map(|found| Some((found.range(), found.as_str().parse().ok()?)))
}

/// The numbers in some words, leaving out those of references such as `69(2)`.
fn stated(words: &str) -> Vec<Decimal> {
    pattern!(
        TOKEN,
        r"[0-9.]*(?:\(\w+\))+|[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?|[a-z]+"
    );
    let value = |token: &str| match SPELLED.split(' ').position(|word| word == token) {
        Some(number) => Some(Decimal::from(number)),
        None => token.replace(',', "").parse().ok(),
    };
    let words = words.to_lowercase();
    let tokens = TOKEN.find_iter(&words);
    tokens.filter_map(|token| value(token.as_str())).collect()
}
