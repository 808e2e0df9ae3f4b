//! Finds the rules that a case matches without trying them all.
//!
//! Each column is cut into atoms that no constant cell can tell apart, and keeps for each atom the
//! set of rules whose cell it passes. A case's rules are those in the set of every column. The sets
//! are filled by the evaluator itself, so the index has no opinion of its own on what a cell means.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use rust_decimal::Decimal;

use crate::decision::analysis::{Atoms, Axis};
use crate::decision::{Condition, Table};
use crate::feel::ast::Test;
use crate::feel::{Notes, UnaryTests, Value};

/// A column's sets may take this much for each cell in it. Past that, neighbouring atoms share one.
const BITS_PER_CELL: usize = 256;
/// Indexing a cell costs the square of its tests, so a longer list is tried case by case.
const MAX_TESTS: usize = 64;
/// So many words of each set are tested at once for a rule that is left.
const STRIDE: usize = 8;

#[derive(Debug)]
pub struct Index {
    rules: usize,
    /// By place among the table's inputs. `None` for a column that no rule tests.
    columns: Vec<Option<Sets>>,
}

#[derive(Debug)]
struct Sets {
    axis: Axis,
    /// The numbers at which the axis is cut, if there is an atom on each side of each.
    cuts: Option<Vec<Decimal>>,
    /// For each atom.
    sieves: Vec<Sieve>,
    /// One set after another, with a bit for each rule.
    words: Vec<u64>,
}

/// What one value of one column lets through.
#[derive(Debug, Clone, Copy)]
pub struct Sieve {
    /// Where its set begins among the column's words. `None` if it rules nothing out.
    start: Option<u32>,
    /// Whether a rule that it lets through is sure to pass. If not, it only may.
    exact: bool,
}

impl Index {
    pub fn of(table: &Table) -> &Self {
        table.index.get_or_init(|| Self {
            rules: table.rules.len(),
            columns: Vec::from_iter((0..table.inputs.len()).map(|at| Sets::new(table, at))),
        })
    }

    /// The value is one that the column admits.
    #[inline]
    pub fn sieve(&self, column: usize, value: &Value) -> Sieve {
        let open = |exact| Sieve { start: None, exact };
        let Some(sets) = &self.columns[column] else {
            return open(true);
        };
        let atom = match (&sets.cuts, value) {
            (Some(cuts), Value::Number(number)) => Some(match cuts.binary_search(number) {
                Ok(at) => 2 * at + 1,
                Err(before) => 2 * before,
            }),
            _ => sets.axis.locate(value),
        };
        atom.map_or(open(false), |atom| sets.sieves[atom])
    }

    /// In table order. `sieve` is asked once for each column, and its `None` is passed on.
    #[inline]
    pub fn candidates(
        &self,
        mut sieve: impl FnMut(usize) -> Option<Sieve>,
    ) -> Option<Candidates<'_>> {
        let width = self.rules.div_ceil(64);
        let mut found = Candidates {
            sets: Vec::with_capacity(self.columns.len()),
            exact: true,
            rules: self.rules,
            next_word: 0,
            bits: 0,
        };
        for (column, sets) in self.columns.iter().enumerate() {
            let Sieve { start, exact } = sieve(column)?;
            if let (Some(start), Some(sets)) = (start, sets) {
                found.sets.push(&sets.words[start as usize..][..width]);
            }
            found.exact &= exact;
        }
        Some(found)
    }
}

/// What a cell compares its column with, if it does no more than that.
fn constants(tests: &UnaryTests) -> Option<Vec<Value>> {
    let tests = Some(tests.ast().list()).filter(|it| it.len() <= MAX_TESTS)?;
    let mut constants = Vec::new();
    for test in tests {
        match test {
            Test::Compare(_, operand) => constants.push(operand.constant()?.clone()),
            Test::Range(low, high) => {
                constants.extend([low.value.constant()?, high.value.constant()?].map(Value::clone));
            }
            Test::Condition(_) => return None,
        }
    }
    Some(constants)
}

impl Sets {
    fn new(table: &Table, column: usize) -> Option<Self> {
        let input = &table.inputs[column];
        let cells = Vec::from_iter(table.rules.iter().map(|rule| rule.cell(column)));
        let key = |cell: &Condition| Arc::as_ptr(&cell.tests);
        let is_of_column = |it: &Value| it.is_null() || it.ty() == input.domain.ty.feel();
        let mut distinct = HashMap::new();
        for cell in cells.iter().flatten() {
            let read = || constants(&cell.tests).filter(|it| it.iter().all(is_of_column));
            distinct
                .entry(key(cell))
                .or_insert_with(|| (&cell.tests, read()));
        }
        if distinct.is_empty() {
            return None;
        }
        let points = distinct.values().filter_map(|(_, it)| it.clone()).flatten();
        let points = Vec::from_iter(points);
        let cuts = BTreeSet::from_iter(points.iter().filter_map(|point| match point {
            Value::Number(number) => Some(*number),
            _ => None,
        }));
        let axis = Axis::cut(&input.name, input.domain.ty, false, true, points);
        let select = |tests: &UnaryTests, points: &[Value]| {
            axis.select(points, |it| {
                tests.matches(it, &(), &mut Notes::default()).ok()
            })
        };
        let passing: HashMap<_, Option<Atoms>> = (distinct.iter())
            .map(|(key, (tests, points))| (*key, points.as_ref().and_then(|it| select(tests, it))))
            .collect();

        let width = cells.len().div_ceil(64);
        let most_sets = cells.iter().flatten().count() * BITS_PER_CELL / (width * 64);
        let atoms_per_set = axis.atoms.len().div_ceil(most_sets.max(1));
        let mut words = vec![0; axis.atoms.len().div_ceil(atoms_per_set) * width];
        let everything = axis.all();
        for (rule, cell) in cells.iter().enumerate() {
            let atoms = cell.and_then(|it| passing[&key(it)].as_ref());
            for &(from, to) in atoms.unwrap_or(&everything).runs() {
                for set in from / atoms_per_set..to.div_ceil(atoms_per_set) {
                    words[set * width + rule / 64] |= 1 << (rule % 64);
                }
            }
        }
        let exact = atoms_per_set == 1 && passing.values().all(Option::is_some);
        let sieve = |(set, words): (usize, &[u64])| {
            let held: u32 = words.iter().map(|it| it.count_ones()).sum();
            let start = (held as usize != cells.len()).then_some((set * width) as u32);
            std::iter::repeat_n(Sieve { start, exact }, atoms_per_set)
        };
        Some(Self {
            // Two numbers may have none between them, or the greatest none above it.
            cuts: (axis.atoms.len() == 2 * cuts.len() + 2).then(|| Vec::from_iter(cuts)),
            sieves: words.chunks(width).enumerate().flat_map(sieve).collect(),
            axis,
            words,
        })
    }
}

/// The places of the rules that no column rules out.
pub struct Candidates<'a> {
    sets: Vec<&'a [u64]>,
    /// Whether each is sure to match, so that its cells need not be tried.
    pub exact: bool,
    rules: usize,
    next_word: usize,
    /// What is left of the word before that one.
    bits: u64,
}

impl Candidates<'_> {
    /// Whether a whole stride begins at the next word, and no rule in it is left.
    fn can_stride(&self) -> bool {
        if !self.next_word.is_multiple_of(STRIDE) || (self.next_word + STRIDE) * 64 > self.rules {
            return false;
        }
        let mut left = [u64::MAX; STRIDE];
        for set in &self.sets {
            let words = &set[self.next_word..][..STRIDE];
            (left.iter_mut().zip(words)).for_each(|(left, word)| *left &= word);
        }
        left.iter().fold(0, |any, word| any | word) == 0
    }
}

impl Iterator for Candidates<'_> {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        while self.bits == 0 {
            while self.can_stride() {
                self.next_word += STRIDE;
            }
            let word = self.next_word;
            if word * 64 >= self.rules {
                return None;
            }
            self.bits = self
                .sets
                .iter()
                .fold(u64::MAX, |bits, set| bits & set[word]);
            self.next_word += 1;
        }
        let rule = (self.next_word - 1) * 64 + self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        (rule < self.rules).then_some(rule)
    }
}
