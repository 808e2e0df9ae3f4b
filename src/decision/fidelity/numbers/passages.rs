//! The quantities of the clauses that a draft cites, indexed by every value that they convert to.
//!
//! Each clause is read once and each set of citations indexed once, so a look-up costs the same in
//! a long source as in a short one.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use rust_decimal::Decimal;
use strum::VariantArray;

use super::figures::{Cut, Figure, Kind};
use crate::decision::Citation;
use crate::language::quantity::{self, Amount, Measure, Quantity, Unit};
use crate::source::{Clause, Role, Source};

/// The most quantities that one question looks at. No real provision has more of one value.
pub const MOST: usize = 200;

/// A quantity of the source, in one of the units that a draft might use.
#[derive(Clone)]
pub struct Reading {
    /// A place in [`Source::clauses`].
    pub clause: usize,
    /// All the clause's quantities, and this one's place among them.
    pub all: Rc<[Quantity]>,
    pub index: usize,
    pub figure: Figure,
    pub measure: Option<Measure>,
    pub converted: bool,
}

impl Reading {
    pub fn quantity(&self) -> &Quantity {
        &self.all[self.index]
    }

    pub fn cut(&self) -> Option<Cut> {
        let bound = self.quantity().bound?;
        Some(Cut {
            at: self.figure,
            side: bound.side,
            inclusive: bound.inclusive,
        })
    }

    pub fn is_ambiguous(&self) -> bool {
        self.quantity().bound.is_some_and(|bound| bound.ambiguous)
    }

    /// The range that it is an end of, or else itself, as places in [`Reading::all`].
    pub fn range(&self) -> Range<usize> {
        let start = self.index - usize::from(self.quantity().closes_range);
        let paired = self.all.get(start + 1).is_some_and(|it| it.closes_range);
        start..start + 1 + usize::from(paired)
    }
}

/// One quantity in every unit, the stated one first.
fn readings(clause: usize, all: &Rc<[Quantity]>, index: usize) -> Vec<Reading> {
    let quantity = &all[index];
    let measure = quantity.unit.measure();
    let reading = |figure, measure, converted| Reading {
        clause,
        all: all.clone(),
        index,
        figure,
        measure,
        converted,
    };
    let Some(number) = quantity.number() else {
        return match quantity.amount {
            Amount::Date(date) => vec![reading(Figure::date(date), None, false)],
            _ => Vec::new(),
        };
    };
    let hundred = Decimal::ONE_HUNDRED;
    let others = match (&quantity.unit, quantity.amount) {
        (Unit::Percent, Amount::Fraction(..)) => {
            vec![
                Some(number.round_dp(2)),
                Some((number / hundred).round_dp(4)),
            ]
        }
        (Unit::Percent, _) => vec![Some(number / hundred)],
        (_, Amount::Fraction(..)) => {
            let percent = number.checked_mul(hundred).map(|it| it.round_dp(2));
            (2..=6)
                .map(|places| Some(number.round_dp(places)))
                .chain([percent])
                .collect()
        }
        (Unit::Money(_), _) => vec![number.checked_mul(hundred)],
        (Unit::TimeOfDay, _) => {
            let minutes = (number * Decimal::from(60)).round();
            vec![
                Some(minutes),
                Some(minutes + number.trunc() * Decimal::from(40)),
            ]
        }
        (Unit::Bare, _) if number < Decimal::ONE => vec![number.checked_mul(hundred)],
        _ => Vec::new(),
    };
    let mut found = vec![reading(Figure::number(number), measure, false)];
    found.extend(
        others
            .into_iter()
            .flatten()
            .map(|it| reading(Figure::number(it), None, true)),
    );
    for &to in Measure::VARIANTS.iter().filter(|to| Some(**to) != measure) {
        let converted = measure.and_then(|from| from.convert(number, to));
        let plain = converted.filter(|it| it.scale() <= 3);
        found.extend(plain.map(|it| reading(Figure::number(it), Some(to), true)));
    }
    found
}

/// The quantities of some clauses.
#[derive(Default)]
pub struct Passage {
    /// Each once, in its stated unit.
    pub stated: Vec<Reading>,
    by_value: HashMap<(bool, Decimal), Vec<Reading>>,
    /// The months and days of dates that have no year.
    pub days_of_year: HashSet<(i8, i8)>,
    /// The numbers that dates and fractions are made of.
    pub parts: HashSet<Decimal>,
}

impl Passage {
    pub fn find(&self, figure: Figure) -> impl Iterator<Item = &Reading> {
        let found = self
            .by_value
            .get(&(figure.kind == Kind::Date, figure.value));
        found
            .into_iter()
            .flatten()
            .take(MOST)
            .filter(move |it| match figure.kind {
                Kind::Duration(Measure::Days) => {
                    matches!(it.measure, Some(Measure::Days | Measure::BusinessDays))
                }
                Kind::Duration(measure) => it.measure == Some(measure),
                Kind::Number | Kind::Date => true,
            })
    }

    fn add(&mut self, clause: usize, all: &Rc<[Quantity]>) {
        for (index, quantity) in all.iter().enumerate() {
            match quantity.amount {
                Amount::Date(date) => {
                    self.parts.extend(
                        [date.year(), date.month().into(), date.day().into()].map(Decimal::from),
                    );
                }
                Amount::DayOfYear { month, day } => {
                    self.days_of_year.insert((month, day));
                    self.parts.extend([month, day].map(Decimal::from));
                }
                Amount::Fraction(above, below) => self.parts.extend([above, below]),
                Amount::Number(_) => {}
            }
            let readings = readings(clause, all, index);
            self.stated.extend(readings.first().cloned());
            for reading in readings {
                let key = (reading.figure.kind == Kind::Date, reading.figure.value);
                self.by_value.entry(key).or_default().push(reading);
            }
        }
    }
}

/// Where a number may come from, nearest first. Lead-ins come last.
#[derive(Clone, Default)]
pub struct Scope {
    pub levels: Vec<Rc<Passage>>,
    /// The limbs beside the cited ones.
    pub beside: Vec<Rc<Passage>>,
    /// The nearest cited clauses.
    pub clauses: Rc<[usize]>,
}

impl Scope {
    pub fn is_empty(&self) -> bool {
        self.clauses.is_empty()
    }

    pub fn find(&self, figure: Figure) -> impl Iterator<Item = &Reading> {
        self.levels.iter().flat_map(move |level| level.find(figure))
    }

    pub fn stated(&self) -> impl Iterator<Item = &Reading> {
        self.levels
            .iter()
            .flat_map(|level| level.stated.iter().take(MOST))
    }
}

/// Some cited clauses, with all that they reach.
#[derive(Default)]
pub struct Cited {
    pub clauses: Rc<[usize]>,
    /// Their own words, their tables, and their limbs unless particular ones are cited.
    pub own: Rc<Passage>,
    lead_ins: Rc<Passage>,
    beside: Vec<Rc<Passage>>,
}

type Cache<K, V> = RefCell<HashMap<K, V>>;
type Spelling = (Option<String>, Option<String>);

pub struct Library<'s> {
    pub source: &'s Source,
    resolved: Cache<Spelling, Vec<usize>>,
    quantities: Cache<usize, Rc<[Quantity]>>,
    cited: Cache<Vec<usize>, Rc<Cited>>,
    passages: Cache<Vec<usize>, Rc<Passage>>,
    lists: Cache<Option<usize>, Rc<Passage>>,
    attached: Cache<usize, Rc<Attached>>,
}

/// What belongs to a clause besides its own words.
struct Attached {
    closing: Vec<usize>,
    tables: Vec<usize>,
}

fn cached<K: std::hash::Hash + Eq, V: Clone>(
    cache: &Cache<K, V>,
    key: K,
    make: impl FnOnce(&K) -> V,
) -> V {
    if let Some(found) = cache.borrow().get(&key) {
        return found.clone();
    }
    let made = make(&key);
    cache.borrow_mut().insert(key, made.clone());
    made
}

impl<'s> Library<'s> {
    pub fn new(source: &'s Source) -> Self {
        Self {
            source,
            resolved: Cache::default(),
            quantities: Cache::default(),
            cited: Cache::default(),
            passages: Cache::default(),
            lists: Cache::default(),
            attached: Cache::default(),
        }
    }

    pub fn clause(&self, at: usize) -> &'s Clause {
        &self.source.clauses()[at]
    }

    pub fn parent(&self, at: usize) -> Option<usize> {
        self.source.position(self.clause(at).parent.as_deref()?)
    }

    /// Nearest first.
    pub fn ancestors(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.parent(at), |at| self.parent(*at))
    }

    fn children(&self, at: usize) -> impl Iterator<Item = usize> {
        let children = self.source.children(&self.clause(at).id);
        children.filter_map(|it| self.source.position(&it.id))
    }

    /// A citation that does not resolve is another check's business.
    pub fn cited<'a>(&self, cites: impl IntoIterator<Item = &'a Citation>) -> Rc<Cited> {
        let mut clauses = Vec::new();
        for cite in cites {
            clauses.extend(cached(
                &self.resolved,
                (cite.clause.clone(), cite.quote.clone()),
                |_| {
                    let found = cite.resolve(self.source).unwrap_or_default();
                    found
                        .iter()
                        .filter_map(|it| self.source.position(&it.id))
                        .collect()
                },
            ));
        }
        clauses.sort_unstable();
        clauses.dedup();
        cached(&self.cited, clauses, |clauses| Rc::new(self.reach(clauses)))
    }

    fn reach(&self, clauses: &[usize]) -> Cited {
        let above: HashSet<usize> = clauses.iter().flat_map(|at| self.ancestors(*at)).collect();
        let rows_cited = clauses
            .iter()
            .any(|at| self.clause(*at).role == Role::TableRow);
        let mut own = clauses.to_vec();
        let mut roots: Vec<usize> = clauses
            .iter()
            .copied()
            .filter(|it| !above.contains(it))
            .collect();
        let mut lead_ins = Vec::from_iter(above.iter().copied());
        for &at in &above {
            let attached = self.attached(at);
            lead_ins.extend(&attached.closing);
        }
        for &at in clauses.iter().filter(|_| !rows_cited) {
            roots.extend(self.tables_of(at));
        }
        while let Some(at) = roots.pop() {
            own.push(at);
            roots.extend(self.children(at));
        }
        let mut parents: Vec<_> = clauses.iter().map(|at| self.parent(*at)).collect();
        parents.sort_unstable();
        parents.dedup();
        Cited {
            clauses: clauses.into(),
            own: self.passage(own),
            lead_ins: self.passage(lead_ins),
            beside: parents
                .into_iter()
                .take(MOST)
                .map(|it| self.list(it))
                .collect(),
        }
    }

    fn attached(&self, at: usize) -> Rc<Attached> {
        cached(&self.attached, at, |_| {
            let with = |role| {
                self.children(at)
                    .filter(|it| self.clause(*it).role == role)
                    .collect()
            };
            Rc::new(Attached {
                closing: with(Role::Closing),
                tables: with(Role::TableHeader),
            })
        })
    }

    /// A table after a list hangs from the lead-in, though a limb may be what points to it.
    fn tables_of(&self, at: usize) -> Vec<usize> {
        let words = self.clause(at).words.to_lowercase();
        let points = ["table", "below", "following", "schedule"]
            .iter()
            .any(|it| words.contains(it));
        let holders = self.ancestors(at).take(if points { 2 } else { 0 });
        let mut tables = holders.map(|it| self.attached(it).tables.clone());
        tables.find(|it| !it.is_empty()).unwrap_or_default()
    }

    pub fn passage(&self, mut clauses: Vec<usize>) -> Rc<Passage> {
        clauses.sort_unstable();
        clauses.dedup();
        cached(&self.passages, clauses, |clauses| {
            let mut passage = Passage::default();
            for &at in clauses {
                let read = |_: &usize| quantity::read_clause(self.source, self.clause(at)).into();
                passage.add(at, &cached(&self.quantities, at, read));
            }
            Rc::new(passage)
        })
    }

    /// The limbs or rows directly under a clause.
    pub fn list(&self, parent: Option<usize>) -> Rc<Passage> {
        cached(&self.lists, parent, |_| {
            self.passage(
                parent
                    .into_iter()
                    .flat_map(|at| self.children(at))
                    .collect(),
            )
        })
    }

    /// From sets of citations, nearest first.
    pub fn scope(&self, cited: &[&Cited]) -> Scope {
        let own = cited.iter().map(|it| it.own.clone());
        let nearest = cited.iter().find(|it| !it.clauses.is_empty());
        Scope {
            levels: own
                .chain(cited.iter().map(|it| it.lead_ins.clone()))
                .collect(),
            beside: cited.iter().flat_map(|it| it.beside.clone()).collect(),
            clauses: nearest.map(|it| it.clauses.clone()).unwrap_or_default(),
        }
    }
}
