//! A source's provisions, indexed by the clauses that a draft can cite.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};

use crate::language::logic::naming::denies;
use crate::language::logic::{Formula, Leaf, ListKind, Provision, ancestry};
use crate::source::{Clause, Source};
use crate::wording::excerpt;

/// Names a test wherever it appears: the limbs of a list of tiers each repeat their lead-in's.
pub type Key<'a> = (&'a str, usize);

pub fn key(leaf: &Leaf) -> Key<'_> {
    (&leaf.words.clause, leaf.words.range.start)
}

pub fn leaves(provision: &Provision) -> Vec<&Leaf> {
    provision
        .condition
        .iter()
        .flat_map(Formula::leaves)
        .collect()
}

/// What one clause holds.
#[derive(Default)]
pub struct Holding<'a> {
    /// The tests in its own words.
    pub own: IndexMap<Key<'a>, &'a Leaf>,
    /// The tests in the lists that it opens.
    pub under: IndexMap<Key<'a>, &'a Leaf>,
    /// The provisions that it states.
    pub states: Vec<usize>,
}

pub struct Law<'a> {
    pub source: &'a Source,
    pub provisions: &'a [Provision],
    holdings: HashMap<&'a str, Holding<'a>>,
    /// The first provision that has each test, which is the one that states it.
    pub homes: HashMap<Key<'a>, usize>,
    nothing: Holding<'a>,
}

impl<'a> Law<'a> {
    pub fn new(source: &'a Source, provisions: &'a [Provision]) -> Self {
        let mut holdings: HashMap<&str, Holding<'_>> = HashMap::new();
        let mut homes = HashMap::new();
        for (at, provision) in provisions.iter().enumerate() {
            holdings
                .entry(&provision.clause)
                .or_default()
                .states
                .push(at);
            for leaf in leaves(provision) {
                homes.entry(key(leaf)).or_insert(at);
                holdings
                    .entry(&leaf.words.clause)
                    .or_default()
                    .own
                    .insert(key(leaf), leaf);
                for lead_in in &leaf.lead_ins {
                    holdings
                        .entry(lead_in)
                        .or_default()
                        .under
                        .insert(key(leaf), leaf);
                }
            }
        }
        Self {
            source,
            provisions,
            holdings,
            homes,
            nothing: Holding::default(),
        }
    }

    pub fn holding(&self, clause: &str) -> &Holding<'a> {
        self.holdings.get(clause).unwrap_or(&self.nothing)
    }

    /// A clause and those above it.
    pub fn ancestry(&self, clause: &str) -> impl Iterator<Item = &'a Clause> + use<'a> {
        let source = self.source;
        source
            .clause(clause)
            .into_iter()
            .flat_map(move |it| ancestry(source, it))
    }

    /// Whether it is one of a list of amounts, or opens one.
    pub fn is_tiered(&self, provision: &Provision) -> bool {
        let parent = provision
            .item_of
            .as_ref()
            .and(self.ancestry(&provision.clause).nth(1));
        let heads = parent
            .iter()
            .flat_map(|parent| &self.holding(&parent.id).states);
        let mut lists = heads
            .map(|&at| self.provisions[at].list)
            .chain([provision.list]);
        lists.any(|list| list == Some(ListKind::Tiers))
    }

    /// Whether a test lies among the words of its consequence, with no "if" to open it.
    pub fn is_implied(&self, leaf: &Leaf) -> bool {
        let passages = &self.provisions[self.homes[&key(leaf)]].consequence;
        let (clause, start) = key(leaf);
        passages
            .iter()
            .any(|it| it.clause == clause && it.range.contains(&start))
    }

    /// Whether a test is what "who" says of someone, which is a fact whatever its verb.
    pub fn follows_who(&self, leaf: &Leaf) -> bool {
        let clause = self.source.clause(&leaf.words.clause);
        let before = clause.and_then(|it| it.words.get(..leaf.words.range.start));
        before.is_some_and(|it| it.ends_with(" who "))
    }

    /// Whether a test's provision is of the form "must not ... unless", and has no other tests.
    pub fn only_excepts(&self, leaf: &Leaf) -> bool {
        let provision = &self.provisions[self.homes[&key(leaf)]];
        matches!(provision.condition, Some(Formula::Not(_))) && denies(&self.consequence(provision))
    }

    pub fn text(&self, leaf: &Leaf) -> &'a str {
        leaf.words.text(self.source)
    }

    pub fn consequence(&self, provision: &Provision) -> String {
        let passages = provision.consequence.iter().map(|it| it.text(self.source));
        Vec::from_iter(passages).join(" ")
    }

    /// `6(4)(a) (“the person ...”)`
    pub fn quoted(&self, leaf: &Leaf) -> String {
        format!("{} (“{}”)", leaf.words.clause, excerpt(self.text(leaf)))
    }

    /// Of some cited clauses, those that are not cited merely as the lead-in to another of them.
    pub fn innermost(&self, cited: &IndexSet<&'a str>) -> IndexSet<&'a str> {
        let held = cited
            .iter()
            .flat_map(|it| [&self.holding(it).own, &self.holding(it).under].map(IndexMap::first));
        let mut outer = IndexSet::new();
        for (at, first) in held.enumerate() {
            let lead_ins = first.map_or(&[][..], |(_, leaf)| &leaf.lead_ins);
            let own = lead_ins.iter().position(|it| it == cited[at / 2]);
            outer.extend(
                lead_ins[own.map_or(0, |own| own + 1)..]
                    .iter()
                    .map(String::as_str),
            );
        }
        cited
            .iter()
            .filter(|it| !outer.contains(**it))
            .copied()
            .collect()
    }
}
