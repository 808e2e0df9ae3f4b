//! Halves a region until what its rules do there is plain.

use std::collections::{BTreeMap, BTreeSet};

use super::index::Index;
use super::region::{Atoms, Region};
use super::space::Space;
use super::{Budget, Unfinished};

/// A rule that meets the region in hand: what it still asks of a case there, and who it is.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Live {
    pub rest: Region,
    pub tag: usize,
}

impl Live {
    pub fn given(rules: &[Self], axis: usize, atoms: &Atoms) -> Vec<Self> {
        let narrow = |it: &Self| {
            Some(Self {
                rest: it.rest.given(axis, atoms)?,
                tag: it.tag,
            })
        };
        rules.iter().filter_map(narrow).collect()
    }

    pub fn weight(rules: &[Self]) -> usize {
        1 + rules.iter().map(|it| it.rest.weight()).sum::<usize>()
    }
}

/// An axis, and two parts of the region's atoms on it, that tell these rules apart. `None` if
/// they ask nothing more.
pub fn halve(space: &Space<'_>, region: &Region, rules: &[&Region]) -> Option<(usize, [Atoms; 2])> {
    let mut cells: BTreeMap<usize, Vec<&Atoms>> = BTreeMap::new();
    for (axis, atoms) in rules.iter().flat_map(|rule| rule.limits()) {
        cells.entry(*axis).or_default().push(atoms);
    }
    // Setting aside what no rule reaches keeps a hole in one piece.
    for (&axis, cells) in cells.iter().filter(|(_, it)| it.len() == rules.len()) {
        let reached = Atoms::of(cells.iter().flat_map(|it| it.runs()).copied());
        let missed = space.atoms(region, axis).without(&reached);
        if !missed.is_empty() {
            return Some((axis, [missed, reached]));
        }
    }
    // A rule with one thing left to ask settles one half at once, which keeps sparse tables quick.
    if let Some(nearly) = rules.iter().find(|rule| rule.limits().len() == 1) {
        cells.retain(|axis, _| *axis == nearly.limits()[0].0);
    }
    let cuts = cells.iter().filter_map(|(&axis, cells)| {
        let (cost, cut) = best_cut(&space.atoms(region, axis), cells, rules.len())?;
        Some((cost, axis, cut))
    });
    let (_, axis, cut) = cuts.min()?;
    let atoms = space.atoms(region, axis);
    let below = atoms.and(&Atoms::span(0..cut));
    let above = atoms.without(&below);
    Some((axis, [below, above]))
}

/// The edge of a cell that leaves the fewest rules on each side, with that as a cost.
fn best_cut(atoms: &Atoms, cells: &[&Atoms], rules: usize) -> Option<(usize, usize)> {
    let mut starts: Vec<usize> = cells.iter().map(|it| it.hull().start).collect();
    let mut ends: Vec<usize> = cells.iter().map(|it| it.hull().end).collect();
    starts.sort_unstable();
    ends.sort_unstable();
    let runs = cells.iter().flat_map(|it| it.runs());
    let mut edges: Vec<usize> = runs.flat_map(|&(from, to)| [from, to]).collect();
    edges.sort_unstable();
    edges.dedup();
    let hull = atoms.hull();
    let inner = edges
        .into_iter()
        .filter(|&cut| hull.start < cut && cut < hull.end);
    let cost = |cut: usize| {
        let below = rules - (starts.len() - starts.partition_point(|&start| start < cut));
        let above = rules - ends.partition_point(|&end| end <= cut);
        (below * below + above * above, cut)
    };
    inner.map(cost).min()
}

/// What some rules leave of a region.
#[derive(Default)]
pub struct Cover {
    /// Disjoint regions that no rule meets.
    pub holes: Vec<Region>,
    /// The rules that cover the rest.
    pub by: BTreeSet<usize>,
    /// Whether the whole region was searched.
    pub finished: bool,
}

/// Stops at `limit` holes, or when the budget is spent.
pub fn cover<'a>(
    space: &Space<'_>,
    region: &Region,
    rules: impl IntoIterator<Item = (usize, &'a Region)>,
    limit: usize,
    budget: &mut Budget,
) -> Cover {
    search(space, region, rules, |_, _| false, limit, budget)
}

/// As [`cover`], of every case by a whole table, but it may not name all the rules that cover.
pub fn gaps(space: &Space<'_>, index: &Index<'_>, limit: usize, budget: &mut Budget) -> Cover {
    let rules = possible(&space.sides[0].rules);
    let is_full = |region: &Region, rules: &[Live]| {
        let apart = rules.iter().filter(|rule| index.is_apart(rule.tag));
        fill(space, region, apart) == Some(true)
    };
    search(space, &Region::default(), rules, is_full, limit, budget)
}

/// Rules that do not meet leave no hole in a region if their sizes add up to its size. `None` if
/// it is too large to count.
fn fill<'a>(
    space: &Space<'_>,
    region: &Region,
    rules: impl Iterator<Item = &'a Live>,
) -> Option<bool> {
    let (mut lengths, mut whole) = (Vec::new(), 1_usize);
    for (at, axis) in space.axes.iter().enumerate() {
        lengths.push(region.on(at).map_or(axis.atoms.len(), Atoms::len));
        whole = whole.checked_mul(lengths[at])?;
    }
    let narrow = |size, (axis, atoms): &(usize, Atoms)| size / lengths[*axis] * atoms.len();
    let sizes = rules.map(|rule| rule.rest.limits().iter().fold(whole, narrow));
    Some(sizes.sum::<usize>() == whole)
}

fn search<'a>(
    space: &Space<'_>,
    region: &Region,
    rules: impl IntoIterator<Item = (usize, &'a Region)>,
    is_full: impl Fn(&Region, &[Live]) -> bool,
    limit: usize,
    budget: &mut Budget,
) -> Cover {
    let live = |(tag, rule): (usize, &Region)| {
        Some(Live {
            rest: rule.within(region)?,
            tag,
        })
    };
    let mut pending = vec![(
        region.clone(),
        Vec::from_iter(rules.into_iter().filter_map(live)),
    )];
    let mut cover = Cover::default();
    while let Some((region, rules)) = pending.pop() {
        if let Err(Unfinished) = budget.spend(Live::weight(&rules)) {
            return cover;
        }
        let covering = rules.iter().filter(|rule| rule.rest.is_everything());
        // Naming a rule that is already named keeps the list short.
        if let Some(rule) = covering.min_by_key(|rule| !cover.by.contains(&rule.tag)) {
            cover.by.insert(rule.tag);
            continue;
        }
        if is_full(&region, &rules) {
            continue;
        }
        let rests: Vec<&Region> = rules.iter().map(|rule| &rule.rest).collect();
        match halve(space, &region, &rests) {
            Some((axis, halves)) => pending.extend(halves.into_iter().rev().map(|atoms| {
                let rules = Live::given(&rules, axis, &atoms);
                (region.with(axis, Some(atoms)), rules)
            })),
            None => cover.holes.push(region),
        }
        if cover.holes.len() == limit {
            break;
        }
    }
    cover.finished = pending.is_empty();
    cover
}

/// The rules that match something, with their places.
pub fn possible(rules: &[Option<Region>]) -> impl Iterator<Item = (usize, &Region)> {
    let rules = rules.iter().enumerate();
    rules.filter_map(|(at, region)| Some((at, region.as_ref()?)))
}
