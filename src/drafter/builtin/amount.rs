//! Reads the amount that a tier or a cell gives, where it is one plain figure.

use std::collections::BTreeSet;

use rust_decimal::Decimal;

use super::threshold::{convert, finer};
use super::{Unread, name};
use crate::decision::ValueType;
use crate::drafter::{Output, Then};
use crate::language::logic::words::{find, has, is_among, is_aside, opens, trimmed, words};
use crate::language::quantity::{Quantity, Side, Unit};

/// With one of these the amount is worked out, and its figure is only a part of it.
const ARITHMETIC: &str = "plus|minus|less the|less any|multiplied|divided|greater of|lesser of|\
    higher of|lower of|whichever|and any|and the|reduced|increased|additional|extra|excess|further|together with";
const RATE: &str = "per|for each|for every|each|every|a day|a week|a month|a year|an hour|a night";
/// After the figure, one of these makes it the amount of only some of its cases.
const PROVISO: &str = "if|unless|except|where|when";
/// A bare "$" may be any of these.
const DOLLARS: &str = "USD|CAD|AUD|NZD|SGD|HKD";
pub const NOTHING: &str = "nothing|nil|none|zero|free|no charge|no fee";

pub const WORKED_OUT: Unread =
    "Its amount is not one plain figure like the others, so the table refuses such a case.";

#[derive(Debug, Clone)]
pub struct Amount {
    value: Decimal,
    unit: Unit,
    /// As in "not less than 2 weeks".
    side: Option<Side>,
    /// What it is an amount of or for each of, where that changes its meaning.
    basis: BTreeSet<String>,
    /// The words after the figure.
    pub noun: String,
}

impl Amount {
    /// `quantities` are those in `text`, whose first byte is at `start` of their clause.
    pub fn read(text: &str, start: usize, quantities: &[&Quantity]) -> Option<Self> {
        let all = words(text);
        let is_own = |it: &&&Quantity| !is_aside(&all, it.span.start.saturating_sub(start));
        let quantities = Vec::from_iter(quantities.iter().filter(is_own));
        let only = match quantities[..] {
            [] if opens(&all, NOTHING) == Some(trimmed(&all).len()) => return Some(Self::nothing()),
            [only] if !has(&all, ARITHMETIC) && only.unit != Unit::TimeOfDay => only,
            // "6 weeks at 80% of pay": the second figure is part of what the first is an amount of.
            [first, second]
                if !has(&all, ARITHMETIC)
                    && !has(&all, "and|or")
                    && second.unit == Unit::Percent
                    && first.unit.measure().is_some() =>
            {
                first
            }
            _ => return None,
        };
        let noun = text.get(only.span.end - start..)?;
        let after = words(noun);
        if after.iter().any(|it| it.is(PROVISO)) {
            return None;
        }
        let basis = match find(&after, RATE) {
            _ if quantities.len() > 1 || matches!(only.unit, Unit::Percent | Unit::Multiple) => {
                noun
            }
            Some(rate) => &noun[after[rate.start].range.start..],
            None => "",
        };
        Some(Self {
            value: only.number()?.normalize(),
            unit: only.unit.clone(),
            side: only.side(),
            basis: name::subject(basis),
            noun: noun.to_owned(),
        })
    }

    fn nothing() -> Self {
        Self {
            value: Decimal::ZERO,
            unit: Unit::Bare,
            side: None,
            basis: BTreeSet::new(),
            noun: String::new(),
        }
    }

    pub fn is_money(&self) -> bool {
        matches!(self.unit, Unit::Money(_))
    }

    /// Whether the two could stand in one column. A later one may leave out what a share is of.
    fn is_like(&self, other: &Self) -> bool {
        let is_bare = |it: &Self| it.unit == Unit::Bare;
        let is_nothing = |it: &Self| is_bare(it) && it.value.is_zero();
        let is_share = self.unit == Unit::Percent;
        let units_agree = match (&self.unit, &other.unit) {
            (a @ Unit::Money(_), b @ Unit::Money(_)) => is_one_currency(a, b),
            (a, b) => is_bare(self) || is_bare(other) || a.dimension() == b.dimension(),
        };
        is_nothing(self)
            || is_nothing(other)
            || units_agree
                && self.side == other.side
                && (self.basis == other.basis || is_share && other.basis.is_subset(&self.basis))
    }
}

fn is_one_currency(a: &Unit, b: &Unit) -> bool {
    let stands_for = |sign: &str, code: &str| sign == "$" && is_among(code, DOLLARS);
    matches!((a, b), (Unit::Money(a), Unit::Money(b)) if a == b || stands_for(a, b) || stands_for(b, a))
}

/// An output column. Amounts whose units do not convert, such as weeks and months, take a second.
pub struct Column {
    /// The amount that most of the others are like.
    pattern: Amount,
    /// `None` where each amount keeps its own.
    unit: Option<Unit>,
    name: String,
}

impl Column {
    pub fn of(amounts: &[&Amount], subject: impl Fn(&Amount) -> Vec<String>) -> Option<Self> {
        // A few are enough to find the pattern, however long the table.
        let candidates = amounts
            .iter()
            .take(8)
            .filter(|it| !it.value.is_zero())
            .rev();
        let likes = |it: &&&Amount| amounts.iter().filter(|other| it.is_like(other)).count();
        let pattern = (*candidates.max_by_key(likes).or(amounts.first())?).clone();
        let alike = Vec::from_iter(amounts.iter().filter(|it| pattern.is_like(it)));
        let unit = alike.iter().map(|it| &it.unit).reduce(finer)?;
        let converts = |it: &&&Amount| it.is_money() || convert(it.value, &it.unit, unit).is_some();
        let unit = alike.iter().all(converts).then(|| unit.clone());
        let mut words = subject(&pattern);
        let bound = pattern.side.map(|side| match side {
            Side::Lower => "minimum".to_owned(),
            Side::Upper => "maximum".to_owned(),
        });
        words.splice(..0, bound.filter(|it| !words.contains(it)));
        let name = name::with_unit(words, unit.as_ref().unwrap_or(&Unit::Bare));
        Some(Self {
            pattern,
            unit,
            name,
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn rename(&mut self, name: String) {
        self.name = name;
    }

    pub fn outputs(&self) -> Vec<Output> {
        let output = |name, ty| Output { name, ty };
        let unit = self.unit.is_none().then(|| self.unit_name());
        let mut outputs = vec![output(self.name.clone(), ValueType::Number)];
        outputs.extend(unit.map(|name| output(name, ValueType::String)));
        outputs
    }

    /// `None` for an amount that does not belong in it.
    pub fn results(&self, amount: &Amount) -> Option<Vec<(String, Then)>> {
        let number = |value: Decimal| {
            let value = serde_json::from_str(&value.to_string()).ok()?;
            Some((self.name.clone(), Then::Literal(value)))
        };
        match &self.unit {
            _ if !self.pattern.is_like(amount) => None,
            Some(unit) if is_one_currency(unit, &amount.unit) => Some(vec![number(amount.value)?]),
            Some(unit) => Some(vec![number(convert(amount.value, &amount.unit, unit)?)?]),
            None => {
                let unit = Then::Literal(name::unit(&amount.unit).into());
                Some(vec![number(amount.value)?, (self.unit_name(), unit)])
            }
        }
    }

    fn unit_name(&self) -> String {
        format!("{}_unit", self.name)
    }
}
