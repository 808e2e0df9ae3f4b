//! Sets of atoms, and the boxes made of them. Neither knows what an atom stands for.

use std::ops::Range;
use std::rc::Rc;

/// Some of an axis's atoms, as runs from a first atom to one past the last.
///
/// INVARIANT: the runs are sorted, not empty and do not touch, so equal sets are equal values.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Atoms(Rc<[(usize, usize)]>);

impl Atoms {
    pub fn of(runs: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let mut runs: Vec<_> = runs.into_iter().filter(|(from, to)| from < to).collect();
        runs.sort_unstable();
        runs.dedup_by(|next, run| {
            let touches = next.0 <= run.1;
            if touches {
                run.1 = run.1.max(next.1);
            }
            touches
        });
        Self(runs.into())
    }

    pub fn span(span: Range<usize>) -> Self {
        Self::of([(span.start, span.end)])
    }

    pub fn one(atom: usize) -> Self {
        Self::span(atom..atom + 1)
    }

    pub fn runs(&self) -> &[(usize, usize)] {
        &self.0
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().flat_map(|&(from, to)| from..to)
    }

    pub fn len(&self) -> usize {
        self.0.iter().map(|(from, to)| to - from).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// From its first atom to its last.
    pub fn hull(&self) -> Range<usize> {
        self.0.first().map_or(0, |run| run.0)..self.0.last().map_or(0, |run| run.1)
    }

    /// The runs from the first that ends after `atom`.
    fn runs_from(&self, atom: usize) -> &[(usize, usize)] {
        &self.0[self.0.partition_point(|run| run.1 <= atom)..]
    }

    pub fn meets(&self, other: &Self) -> bool {
        let met = |&(from, to): &_| other.runs_from(from).first().is_some_and(|run| run.0 < to);
        self.0.iter().any(met)
    }

    pub fn covers(&self, other: &Self) -> bool {
        other.0.iter().all(|&(from, to)| {
            (self.runs_from(from).first()).is_some_and(|run| run.0 <= from && to <= run.1)
        })
    }

    pub fn and(&self, other: &Self) -> Self {
        if other.covers(self) {
            return self.clone();
        }
        Self::of(self.0.iter().flat_map(|&(from, to)| {
            let met = other
                .runs_from(from)
                .iter()
                .take_while(move |run| run.0 < to);
            met.map(move |run| (run.0.max(from), run.1.min(to)))
        }))
    }

    pub fn or(&self, other: &Self) -> Self {
        Self::of(self.0.iter().chain(other.runs()).copied())
    }

    pub fn without(&self, other: &Self) -> Self {
        let starts = [0].into_iter().chain(other.0.iter().map(|run| run.1));
        let ends = other.0.iter().map(|run| run.0).chain([usize::MAX]);
        self.and(&Self::of(starts.zip(ends)))
    }
}

/// The cases whose atom on each named axis is in its set. The default is every case.
///
/// INVARIANT: the axes are sorted and no set is empty.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Region(Rc<[(usize, Atoms)]>);

impl Region {
    /// The cases that meet all these limits, if there are any.
    pub fn of(limits: impl IntoIterator<Item = (usize, Atoms)>) -> Option<Self> {
        let mut limits: Vec<_> = limits.into_iter().collect();
        limits.sort_by_key(|(axis, _)| *axis);
        limits.dedup_by(|next, kept| {
            if next.0 == kept.0 {
                kept.1 = kept.1.and(&next.1);
            }
            next.0 == kept.0
        });
        let possible = limits.iter().all(|(_, atoms)| !atoms.is_empty());
        possible.then(|| Self(limits.into()))
    }

    pub fn limits(&self) -> &[(usize, Atoms)] {
        &self.0
    }

    pub fn is_everything(&self) -> bool {
        self.0.is_empty()
    }

    /// What it costs to work on it once.
    pub fn weight(&self) -> usize {
        1 + self.0.iter().map(|(_, it)| it.runs().len()).sum::<usize>()
    }

    pub fn on(&self, axis: usize) -> Option<&Atoms> {
        let at = self.0.binary_search_by_key(&axis, |(axis, _)| *axis);
        at.ok().map(|at| &self.0[at].1)
    }

    /// The same, with another limit on one axis, or with none.
    pub fn with(&self, axis: usize, atoms: Option<Atoms>) -> Self {
        let before = self.0.iter().filter(|it| it.0 < axis).cloned();
        let after = self.0.iter().filter(|it| it.0 > axis).cloned();
        Self(
            before
                .chain(atoms.map(|it| (axis, it)))
                .chain(after)
                .collect(),
        )
    }

    pub fn meets(&self, other: &Self) -> bool {
        (self.0.iter()).all(|(axis, atoms)| other.on(*axis).is_none_or(|it| it.meets(atoms)))
    }

    pub fn and(&self, other: &Self) -> Option<Self> {
        Self::of(self.0.iter().chain(other.limits()).cloned())
    }

    /// What is left to ask of a case that is known to lie in `atoms`; `None` if it cannot be met.
    pub fn given(&self, axis: usize, atoms: &Atoms) -> Option<Self> {
        match self.on(axis) {
            None => Some(self.clone()),
            Some(own) if !own.meets(atoms) => None,
            Some(own) if own.covers(atoms) => Some(self.with(axis, None)),
            Some(own) if atoms.covers(own) => Some(self.clone()),
            Some(own) => Some(self.with(axis, Some(own.and(atoms)))),
        }
    }

    /// As [`Region::given`], for a case known to lie in a whole region.
    pub fn within(&self, known: &Self) -> Option<Self> {
        (known.0.iter()).try_fold(self.clone(), |rest, (axis, atoms)| rest.given(*axis, atoms))
    }
}
