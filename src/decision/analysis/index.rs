//! Finds the rules that meet a region without trying them all.

use super::region::Region;
use super::space::Space;
use super::{Budget, Unfinished};

/// Neighbouring atoms share a bitset past this many, which bounds the memory for each axis.
const MAX_BUCKETS: usize = 64;
/// Knowing which rules are apart only saves work, so it has a budget of its own, and a small one.
const APART_STEPS_PER_RULE: usize = 400;

type Bits = Vec<u64>;

pub struct Index<'a> {
    rules: &'a [Option<Region>],
    axes: Vec<Buckets>,
    /// For as many rules as there were steps for.
    apart: Vec<bool>,
}

struct Buckets {
    /// Atoms in each.
    width: usize,
    /// For each bucket, the rules whose cell starts in it or earlier.
    started: Vec<Bits>,
    /// For each bucket, the rules whose cell ends in it or later.
    unended: Vec<Bits>,
}

impl Buckets {
    fn new(rules: &[Option<Region>], axis: usize, atoms: usize) -> Self {
        let width = atoms.div_ceil(MAX_BUCKETS);
        let mut started = vec![vec![0; rules.len().div_ceil(64)]; atoms.div_ceil(width)];
        let mut unended = started.clone();
        for (rule, region) in rules.iter().enumerate() {
            let Some(region) = region else { continue };
            let hull = region.on(axis).map_or(0..atoms, |it| it.hull());
            started[hull.start / width][rule / 64] |= 1 << (rule % 64);
            unended[(hull.end - 1) / width][rule / 64] |= 1 << (rule % 64);
        }
        accumulate(started.iter_mut());
        accumulate(unended.iter_mut().rev());
        Self {
            width,
            started,
            unended,
        }
    }
}

/// Adds to each set all those before it.
fn accumulate<'a>(sets: impl Iterator<Item = &'a mut Bits>) {
    let mut previous: &[u64] = &[];
    for set in sets {
        set.iter_mut()
            .zip(previous)
            .for_each(|(word, earlier)| *word |= earlier);
        previous = set;
    }
}

impl<'a> Index<'a> {
    pub fn new(space: &Space<'_>, rules: &'a [Option<Region>]) -> Self {
        let axes = space.axes[..space.quantities()].iter().enumerate();
        let axes = axes.map(|(at, axis)| Buckets::new(rules, at, axis.atoms.len()));
        let mut index = Self {
            rules,
            axes: axes.collect(),
            apart: Vec::new(),
        };
        let mut budget = Budget(rules.len() * APART_STEPS_PER_RULE);
        let is_apart = |(at, rule): (usize, &Option<Region>)| match rule {
            Some(rule) => Some(!index.meets_any(rule, at, |_| true, &mut budget).ok()?),
            None => Some(true),
        };
        index.apart = rules.iter().enumerate().map_while(is_apart).collect();
        index
    }

    /// Whether the rule is known to share no case with an earlier one. So no two such rules meet.
    pub fn is_apart(&self, rule: usize) -> bool {
        self.apart.get(rule) == Some(&true)
    }

    /// The `wanted` rules, among the first `count`, that share a case with the region.
    pub fn meeting(
        &self,
        region: &Region,
        count: usize,
        wanted: impl Fn(usize) -> bool,
        budget: &mut Budget,
    ) -> Result<Vec<(usize, &'a Region)>, Unfinished> {
        self.search(region, count, wanted, usize::MAX, budget)
    }

    /// Whether [`Self::meeting`] would find any.
    pub fn meets_any(
        &self,
        region: &Region,
        count: usize,
        wanted: impl Fn(usize) -> bool,
        budget: &mut Budget,
    ) -> Result<bool, Unfinished> {
        Ok(!self.search(region, count, wanted, 1, budget)?.is_empty())
    }

    fn search(
        &self,
        region: &Region,
        count: usize,
        wanted: impl Fn(usize) -> bool,
        limit: usize,
        budget: &mut Budget,
    ) -> Result<Vec<(usize, &'a Region)>, Unfinished> {
        let mut near = vec![u64::MAX; count.div_ceil(64)];
        budget.spend(region.weight() * (1 + near.len() / 32))?;
        for (axis, atoms) in region.limits() {
            let Some(buckets) = self.axes.get(*axis) else {
                break;
            };
            let started = &buckets.started[(atoms.hull().end - 1) / buckets.width];
            let unended = &buckets.unended[atoms.hull().start / buckets.width];
            for ((word, started), unended) in near.iter_mut().zip(started).zip(unended) {
                *word &= started & unended;
            }
        }
        let mut found = Vec::new();
        for (at, mut word) in near.into_iter().enumerate() {
            while word != 0 {
                let rule = at * 64 + word.trailing_zeros() as usize;
                word &= word - 1;
                budget.spend(1)?;
                if rule < count
                    && wanted(rule)
                    && let Some(other) = self.rules[rule].as_ref().filter(|it| it.meets(region))
                {
                    found.push((rule, other));
                    if found.len() == limit {
                        return Ok(found);
                    }
                }
            }
        }
        Ok(found)
    }
}
