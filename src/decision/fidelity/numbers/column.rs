//! What a column measures, as far as its name and type tell, and so which quantities can be its own.

use std::collections::BTreeMap;

use rust_decimal::Decimal;

use super::passages::Reading;
use crate::language::quantity::{Dimension, Measure, Unit};

const MONEY: &str = "amount cost price fee income salary wage wages pay dollars cents usd eur gbp \
    compensation expense expenses spend penalty fine value";
const SHARE: &str = "percent percentage pct share ratio rate fraction proportion";
const WHOLE: &str = "whole full complete completed count";

#[derive(Default)]
pub struct Column {
    /// The measures that its name gives.
    measures: Vec<Measure>,
    /// Whether those are all that its name gives.
    only_measures: bool,
    whole: bool,
    pub dimension: Option<Dimension>,
}

/// The words of a name such as `daysLate` or `days_late`, in lower case.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for letter in name.chars() {
        if letter.is_uppercase() && after_lower {
            spaced.push(' ');
        }
        after_lower = letter.is_lowercase();
        spaced.extend(letter.to_lowercase());
    }
    let parts = spaced.split(|it: char| !it.is_alphanumeric());
    parts
        .filter(|it| !it.is_empty())
        .map(str::to_owned)
        .collect()
}

impl Column {
    pub fn named(name: &str) -> Self {
        let words = words(name);
        let has = |list: &str| {
            list.split(' ')
                .any(|it| words.iter().any(|word| word == it))
        };
        // In `days_in_last_5_years` and `hours_per_week` only the first is the column's unit.
        let is_period = |at: usize| {
            let before = at.checked_sub(1).map_or("", |at| words[at].as_str());
            !crate::language::quantity::read(before).is_empty() || before == "per"
        };
        let is_unit = |word: &str| word.ends_with('s') || matches!(word, "km" | "kg" | "cm");
        let units = words
            .iter()
            .enumerate()
            .filter(|(at, word)| is_unit(word) && !is_period(*at));
        let measures: Vec<Measure> = units.filter_map(|(_, word)| Measure::named(word)).collect();
        let others = [(SHARE, Dimension::Share), (MONEY, Dimension::Money)];
        let other = others.iter().find(|it| has(it.0)).map(|it| it.1);
        Self {
            dimension: measures.first().map(|it| it.dimension()).or(other),
            only_measures: !measures.is_empty() && other.is_none(),
            whole: has(WHOLE) || measures == [Measure::Days],
            measures,
        }
    }

    /// A difference of dates, whatever its name.
    pub fn of_days() -> Self {
        Self::named("days")
    }

    /// Takes the dimension that most of these quantities have, if any has one.
    pub fn learn<'a>(&mut self, readings: impl Iterator<Item = &'a Reading>) {
        let mut votes: BTreeMap<Dimension, usize> = BTreeMap::new();
        for dimension in readings.filter_map(|it| it.quantity().unit.dimension()) {
            *votes.entry(dimension).or_default() += 1;
        }
        let best = votes
            .iter()
            .max_by_key(|(it, votes)| (**votes, Some(**it) == self.dimension));
        self.dimension = best.map(|it| *it.0).or(self.dimension);
    }

    /// Whether a quantity, so converted, could be in this column's unit.
    pub fn fits(&self, reading: &Reading) -> bool {
        let unit = &reading.quantity().unit;
        let Some(measure) = reading.measure else {
            return !self.only_measures || !matches!(unit, Unit::Money(_) | Unit::Percent);
        };
        let plain = |it| {
            if it == Measure::BusinessDays {
                Measure::Days
            } else {
                it
            }
        };
        let alike = || {
            self.measures
                .iter()
                .filter(|it| it.dimension() == measure.dimension())
        };
        match alike().next() {
            Some(_) => alike().any(|it| plain(*it) == plain(measure)),
            None => !self.only_measures,
        }
    }

    /// Whether a quantity is known to measure something else.
    pub fn differs(&self, reading: &Reading) -> bool {
        let both = self.dimension.zip(reading.quantity().unit.dimension());
        both.is_some_and(|(own, other)| own != other)
    }

    /// The distance between one value and the next, unless they are continuous.
    pub fn step(&self, reading: &Reading) -> Option<Decimal> {
        let unit = &reading.quantity().unit;
        let in_days = reading.measure == Some(Measure::Days);
        let whole = self.whole || in_days || unit.is_whole() && !reading.converted;
        match unit {
            _ if whole && reading.figure.value.is_integer() => Some(Decimal::ONE),
            Unit::Money(_) if reading.converted => Some(Decimal::ONE),
            Unit::Money(_) => Some(Decimal::new(1, 2)),
            _ => None,
        }
    }
}
