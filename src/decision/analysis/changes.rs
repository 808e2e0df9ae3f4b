//! The regions in which two revisions of a table give different results.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};

use super::region::{Atoms, Region};
use super::search::{self, Live};
use super::space::{FAILS, MATCHES, Side, Space};
use super::syntax::{self, Term};
use super::{Budget, Unfinished};
use crate::decision::run::tally::literals;
use crate::decision::run::tally::{Clash, Row, Tally};
use crate::decision::{HitPolicy, OutputCell, Table};
use crate::feel::Value;

/// Changed pieces that are collected before they are merged.
const MAX_PIECES: usize = 4_000;

/// The tags of rows that stand for the table's refusing a value, and for a cell's failing. The
/// tags of rules follow, one for each distinct row of outputs.
const REFUSED: usize = 0;
const FAILED: usize = 1;
const FIRST_ROW: usize = 2;

/// What a table does throughout a region. Equal effects are the same outcome; different ones that
/// involve formulas may still be.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Effect {
    Refusal,
    NoMatch,
    MultipleMatches,
    Result(Value),
    /// One row with a formula.
    Row(usize),
    /// Rows that a hit policy combines in a way that turns on the facts.
    Rows(String, Vec<usize>),
}

#[derive(Default)]
pub struct Changed {
    /// Disjoint regions, by their effects before and after.
    pub regions: IndexMap<[Effect; 2], Vec<Region>>,
    pub finished: bool,
}

type Tags<'a> = IndexSet<Vec<(&'a str, Term)>>;

struct Revision<'a> {
    table: &'a Table,
    /// All that decides how matches are combined.
    policy: String,
    /// By tag, where the table has that row and it has no formula.
    literals: IndexMap<usize, Row>,
    default: Option<usize>,
}

impl<'a> Revision<'a> {
    fn read(space: &Space<'_>, side: &Side<'a>, tags: &mut Tags<'a>) -> (Self, Vec<Live>) {
        let table = side.table;
        let mut known = IndexMap::new();
        let mut tag = |then: &[OutputCell]| {
            let tag = FIRST_ROW + tags.insert_full(syntax::row(table, then)).0;
            known.extend(literals(then).map(|row| (tag, row)));
            tag
        };
        let refusals = side.refused.iter().map(|it| Live {
            rest: it.clone(),
            tag: REFUSED,
        });
        let mut rows: Vec<Live> = refusals.collect();
        for (at, region) in search::possible(&side.rules) {
            rows.extend(failures(space, region).map(|rest| Live { rest, tag: FAILED }));
            rows.push(Live {
                rest: region.clone(),
                tag: tag(&table.rules[at].then),
            });
        }
        let default = table.default.as_ref().map(|it| tag(&it.then));
        let ranked = matches!(
            table.hit_policy,
            HitPolicy::Priority | HitPolicy::OutputOrder
        );
        let ranks = table
            .outputs
            .iter()
            .filter(|_| ranked)
            .map(|it| (&it.name, &it.domain.values));
        let mut names: Vec<&str> = table.outputs.iter().map(|it| it.name.as_str()).collect();
        names.sort_unstable();
        let policy = format!(
            "{} {:?} {names:?} {:?}",
            table.hit_policy,
            table.aggregation,
            Vec::from_iter(ranks)
        );
        (
            Self {
                table,
                policy,
                literals: known,
                default,
            },
            rows,
        )
    }

    /// Drops the rows that cannot matter, and sorts those whose order cannot.
    fn tidy(&self, rows: &mut Vec<Live>) {
        let policy = self.table.hit_policy;
        let ends_it = |row: &Live| row.tag == REFUSED || policy == HitPolicy::First;
        if let Some(last) = rows
            .iter()
            .position(|row| row.rest.is_everything() && ends_it(row))
        {
            rows.truncate(last + 1);
        }
        if policy == HitPolicy::First {
            while rows.last().is_some_and(|row| Some(row.tag) == self.default) {
                rows.pop();
            }
        }
        let ranks_all = || {
            self.table
                .outputs
                .iter()
                .all(|it| !it.domain.values.is_empty())
        };
        let unordered = match policy {
            HitPolicy::Unique | HitPolicy::Any => true,
            HitPolicy::Priority | HitPolicy::OutputOrder => ranks_all(),
            _ => self.table.aggregation.is_some(),
        };
        if unordered {
            rows.sort_unstable_by(|a, b| (a.tag, &a.rest).cmp(&(b.tag, &b.rest)));
        } else {
            rows.chunk_by_mut(|a, b| a.tag == b.tag)
                .for_each(<[Live]>::sort_unstable);
        }
        if matches!(
            policy,
            HitPolicy::First | HitPolicy::Any | HitPolicy::Priority
        ) {
            // A row that always matches leaves nothing to its neighbours with the same outputs.
            rows.dedup_by(|next, kept| next.tag == kept.tag && kept.rest.is_everything());
        }
    }

    /// The effect of tidy rows, if it is the same throughout their region.
    fn effect(&self, rows: &[Live]) -> Option<Effect> {
        let certain = || rows.iter().filter(|row| row.rest.is_everything());
        if certain().any(|row| row.tag == REFUSED) {
            return Some(Effect::Refusal);
        }
        let plain = || rows.iter().all(|row| self.literals.contains_key(&row.tag));
        if self.table.hit_policy == HitPolicy::Unique && certain().nth(1).is_some() && plain() {
            return Some(Effect::MultipleMatches);
        }
        let tags = rows
            .iter()
            .map(|row| row.rest.is_everything().then_some(row.tag));
        let tags: Vec<usize> = tags.collect::<Option<_>>()?;
        let table = self.table;
        let single = !table.gives_list() && table.aggregation.is_none();
        Some(match (tags.as_slice(), self.default) {
            ([], None) => Tally::of_nothing(table).map_or(Effect::NoMatch, Effect::Result),
            ([], Some(tag)) => match self.literals.get(&tag) {
                Some(row) => Effect::Result(Tally::of_row(table, row.clone())),
                None if single => Effect::Row(tag),
                None => Effect::Rows(format!("default {}", self.policy), vec![tag]),
            },
            _ if plain() => {
                let mut tally = Tally::default();
                match tags
                    .iter()
                    .try_for_each(|tag| tally.add(table, &self.literals[tag]))
                {
                    Ok(()) => Effect::Result(tally.result(table)),
                    Err(Clash::MultipleMatches) => Effect::MultipleMatches,
                    Err(Clash::Inexact) => Effect::Rows(self.policy.clone(), tags),
                }
            }
            (&[tag], _) if single => Effect::Row(tag),
            _ => Effect::Rows(self.policy.clone(), tags),
        })
    }
}

/// Where a rule fails the case: one of its cells fails, and none rules it out.
fn failures(space: &Space<'_>, region: &Region) -> impl Iterator<Item = Region> {
    let can_fail =
        |axis: &usize| *axis >= space.quantities() && space.axes[*axis].atoms.len() > FAILS;
    let fallible: Vec<usize> = region
        .limits()
        .iter()
        .map(|it| it.0)
        .filter(can_fail)
        .collect();
    let open = Atoms::one(MATCHES).or(&Atoms::one(FAILS));
    let alive = fallible.iter().fold(region.clone(), |all, &axis| {
        all.with(axis, Some(open.clone()))
    });
    fallible
        .into_iter()
        .map(move |axis| alive.with(axis, Some(Atoms::one(FAILS))))
}

/// Compares the two sides of a space.
pub fn find(space: &Space<'_>, budget: &mut Budget) -> Changed {
    let mut tags = Tags::new();
    let (before, old_rows) = Revision::read(space, &space.sides[0], &mut tags);
    let (after, new_rows) = Revision::read(space, &space.sides[1], &mut tags);
    let alike = before.policy == after.policy && before.default == after.default;
    let mut changed = Changed::default();
    let mut pieces = 0;
    let mut pending = vec![(Region::default(), old_rows, new_rows)];
    while let Some((region, mut old, mut new)) = pending.pop() {
        if let Err(Unfinished) = budget.spend(Live::weight(&old) + Live::weight(&new)) {
            return changed;
        }
        before.tidy(&mut old);
        after.tidy(&mut new);
        let always_matches = old.iter().any(|row| row.rest.is_everything());
        if old == new && (alike || (always_matches && before.policy == after.policy)) {
            continue;
        }
        let effects = (before.effect(&old), after.effect(&new));
        let open: [&[Live]; 2] = match effects {
            (Some(was), Some(is)) if was == is => continue,
            (Some(_), Some(_)) if pieces == MAX_PIECES => return changed,
            (Some(was), Some(is)) => {
                pieces += 1;
                changed.regions.entry([was, is]).or_default().push(region);
                continue;
            }
            (Some(_), None) => [&[], &new],
            (None, Some(_)) => [&old, &[]],
            (None, None) => [&old, &new],
        };
        let Some((axis, halves)) = search::halve(space, &region, &telling(open)) else {
            return changed;
        };
        pending.extend(halves.into_iter().rev().map(|atoms| {
            let (old, new) = (
                Live::given(&old, axis, &atoms),
                Live::given(&new, axis, &atoms),
            );
            (region.with(axis, Some(atoms)), old, new)
        }));
    }
    changed.finished = true;
    changed
}

/// The rows to split on: those that only one side has, so that the rest soon cancel out.
fn telling([old, new]: [&[Live]; 2]) -> Vec<&Region> {
    let [in_old, in_new]: [HashSet<&Live>; 2] = [old, new].map(HashSet::from_iter);
    let open = old
        .iter()
        .chain(new)
        .filter(|row| !row.rest.is_everything());
    let lone = open
        .clone()
        .filter(|row| !(in_old.contains(row) && in_new.contains(row)));
    match Vec::from_iter(lone.map(|row| &row.rest)) {
        lone if lone.is_empty() => open.map(|row| &row.rest).collect(),
        lone => lone,
    }
}
