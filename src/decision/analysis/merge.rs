//! Puts back together the pieces that a search cut, so that one hole is told as one.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::region::{Atoms, Region};
use super::space::Space;

/// Past this many separate groups, those that differ only in a listed value count as one.
const FEW_GROUPS: usize = 8;
/// Past this many pieces they are not compared in pairs.
const MAX_PAIRED: usize = 600;

/// Gathers disjoint regions into groups that hang together, each in few regions, largest first.
pub fn gather(space: &Space<'_>, regions: Vec<Region>) -> Vec<Vec<Region>> {
    let regions = join(space, regions);
    let mut groups = match regions.len() {
        0..=MAX_PAIRED => connect(space, &regions, false),
        _ => vec![regions.clone()],
    };
    if groups.len() > FEW_GROUPS {
        groups = connect(space, &regions, true);
    }
    for group in &mut groups {
        group.sort_by_key(|region| region.limits().len());
        if let Some(whole) = as_one(space, group) {
            *group = vec![whole];
        }
    }
    groups
}

fn limited_axes(regions: &[Region]) -> BTreeSet<usize> {
    let limits = regions.iter().flat_map(Region::limits);
    limits.map(|(axis, _)| *axis).collect()
}

/// Joins regions that differ on one axis only. On a scale, separate stretches stay separate.
fn join(space: &Space<'_>, mut regions: Vec<Region>) -> Vec<Region> {
    let mut previous = usize::MAX;
    while regions.len() < previous {
        previous = regions.len();
        for axis in limited_axes(&regions).into_iter().rev() {
            let mut alike: IndexMap<Region, Vec<(usize, usize)>> = IndexMap::new();
            for region in &regions {
                let runs = alike.entry(region.with(axis, None)).or_default();
                runs.extend(space.atoms(region, axis).runs());
            }
            regions.clear();
            let is_scale = space.axes[axis].is_scale();
            for (rest, runs) in alike {
                let atoms = Atoms::of(runs);
                if atoms == space.axes[axis].all() {
                    regions.push(rest);
                } else if is_scale {
                    let stretches = atoms.runs().iter().map(|&run| Atoms::of([run]));
                    regions.extend(stretches.map(|it| rest.with(axis, Some(it))));
                } else {
                    regions.push(rest.with(axis, Some(atoms)));
                }
            }
        }
    }
    regions
}

fn connect(space: &Space<'_>, regions: &[Region], across_lists: bool) -> Vec<Vec<Region>> {
    let touch = |a: &Region, b: &Region| {
        let both = a
            .limits()
            .iter()
            .filter_map(|(axis, it)| Some((*axis, it, b.on(*axis)?)));
        let mut apart = both.filter(|(_, a, b)| !a.meets(b));
        match (apart.next(), apart.next()) {
            (Some((axis, a, b)), None) if space.axes[axis].is_scale() => {
                a.or(b).runs().len() < a.runs().len() + b.runs().len()
            }
            (_, second) => across_lists && second.is_none(),
        }
    };
    let (mut groups, mut loose) = (Vec::new(), regions.to_vec());
    while !loose.is_empty() {
        let mut group = vec![loose.remove(0)];
        let mut next = 0;
        while let Some(region) = group.get(next).cloned() {
            group.extend(loose.extract_if(.., |other| touch(&region, other)));
            next += 1;
        }
        groups.push(group);
    }
    groups
}

/// The box around disjoint regions, if they fill it.
fn as_one(space: &Space<'_>, regions: &[Region]) -> Option<Region> {
    let axes = limited_axes(regions);
    let volume = |region: &Region| {
        let mut sizes = axes.iter().map(|&axis| space.atoms(region, axis).len());
        sizes.try_fold(1u128, |volume, size| volume.checked_mul(size as u128))
    };
    let around = Region::of(axes.iter().map(|&axis| {
        let runs = regions
            .iter()
            .flat_map(|it| space.atoms(it, axis).runs().to_vec());
        (axis, Atoms::of(runs))
    }))?;
    let filled = regions
        .iter()
        .try_fold(0u128, |sum, it| sum.checked_add(volume(it)?))?;
    (filled == volume(&around)?).then_some(around)
}
