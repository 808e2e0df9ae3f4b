//! Which tests of the source each input of a table stands for.
//!
//! An input's own citations say so. One that cites nothing is tied by the citations of the rules
//! that test it. Where a citation covers several tests, the input's name chooses among them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use indexmap::{IndexMap, IndexSet};

use super::law::{Key, Law, key, leaves};
use crate::decision::{Citation, Input, Table};
use crate::language::logic::naming::{names_exception, shared_words};
use crate::language::logic::{Leaf, Part};
use crate::source::Source;

/// How many tests a name is compared with, and how many rules are read for one input or clause.
const MAX_CANDIDATES: usize = 256;

#[derive(Default)]
pub struct Ties<'a> {
    columns: HashMap<Key<'a>, Vec<usize>>,
    /// The inputs that cite a clause without saying which of its tests they stand for.
    pub vague: HashMap<&'a str, Vec<usize>>,
    /// What each input cites, without clauses that only lead in to another of them.
    pub cited: Vec<Cited<'a>>,
    /// The inputs that only pass on another table's result.
    pub relayed: HashSet<usize>,
    /// The first rules that cite each clause, by index.
    pub citing: HashMap<&'a str, Vec<usize>>,
    /// The first rules that test each input, by index.
    pub testing: Vec<Vec<usize>>,
    /// The provisions that the table maps: an input stands for one of its tests, or a rule cites it.
    pub provisions: BTreeSet<usize>,
}

/// The clauses that citations cover, each with the words quoted from it. `None` is all of them.
type Cited<'a> = Vec<(&'a str, Option<Range<usize>>)>;

pub fn cited<'a>(citation: &Citation, source: &'a Source) -> Cited<'a> {
    let clauses = citation.resolve(source).unwrap_or_default().into_iter();
    let quoted = |clause| source.highlight(clause, citation.quote.as_ref()?);
    clauses
        .map(|clause| (clause.id.as_str(), quoted(clause)))
        .collect()
}

/// The clauses that stand above any of these.
fn above<'a>(clauses: impl Iterator<Item = &'a str>, law: &Law<'a>) -> HashSet<&'a str> {
    let clauses = HashSet::<&str>::from_iter(clauses).into_iter();
    let above = clauses.flat_map(|id| law.ancestry(id).skip(1));
    above.map(|it| it.id.as_str()).collect()
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> usize {
    a.end.min(b.end).saturating_sub(a.start.max(b.start))
}

impl<'a> Ties<'a> {
    /// `tables` holds the ids of a workflow's decisions, and is empty for a lone table.
    pub fn new(table: &Table, tables: &HashSet<&String>, law: &Law<'a>) -> Self {
        let mut ties = Self {
            testing: vec![Vec::new(); table.inputs.len()],
            ..Self::default()
        };
        let by_rule = ties.read_rules(table, law);
        let (mut lists, mut uncited) = (Vec::new(), Vec::new());
        let of_input = |input: &Input| -> Cited<'a> {
            input
                .cites
                .iter()
                .flat_map(|it| cited(it, law.source))
                .collect()
        };
        let by_input: Vec<Cited<'a>> = table.inputs.iter().map(of_input).collect();
        // Where only rules cite a provision's limbs, an input that names the provision says no more
        // than one that cites nothing.
        let lead_ins = above(by_rule.iter().flatten().map(|it| it.0), law);
        let limbs = by_input.iter().flatten().map(|it| it.0);
        let limbs = limbs.filter(|clause| !lead_ins.contains(clause));
        let left_to_rules = &lead_ins - &above(limbs, law);
        for ((column, input), mut own) in table.inputs.iter().enumerate().zip(by_input) {
            if input
                .expression
                .paths()
                .iter()
                .any(|path| path.first().is_some_and(|it| tables.contains(it)))
            {
                ties.relayed.insert(column);
            }
            own.retain(|(clause, quoted)| {
                !left_to_rules.contains(clause)
                    || quoted.is_some() && !law.holding(clause).own.is_empty()
            });
            if own.is_empty() && !ties.relayed.contains(&column) {
                uncited.push(column);
            }
            let innermost = law.innermost(&own.iter().map(|it| it.0).collect());
            let inner = own.iter().filter(|it| innermost.contains(it.0));
            ties.cited.push(inner.cloned().collect());
            for (clause, quoted) in own {
                let is_tied = match quoted {
                    Some(quoted) => ties.tie_quote(column, clause, &quoted, law),
                    None => {
                        innermost.contains(clause) && ties.tie_clause(column, input, clause, law)
                    }
                };
                if !is_tied && innermost.contains(clause) {
                    lists.push((column, clause));
                }
            }
        }
        ties.tie_by_rules(table, uncited, &by_rule, law);
        ties.tie_lists(&lists, law);
        ties.provisions
            .extend(ties.columns.keys().map(|key| law.homes[key]));
        // A lone table with nothing else to show what it maps is held to its own citations.
        if ties.provisions.is_empty() && tables.is_empty() && table.rules.is_empty() {
            let own = table.cites.iter().flat_map(|it| cited(it, law.source));
            ties.provisions
                .extend(own.flat_map(|it| &law.holding(it.0).states));
        }
        ties
    }

    pub fn columns(&self, leaf: &'a Leaf) -> &[usize] {
        self.columns.get(&key(leaf)).map_or(&[], Vec::as_slice)
    }

    /// The inputs that stand for some test.
    pub fn tied(&self) -> HashSet<usize> {
        self.columns.values().flatten().copied().collect()
    }

    fn tie(&mut self, column: usize, leaf: &'a Leaf) {
        let columns = self.columns.entry(key(leaf)).or_default();
        if !columns.contains(&column) {
            columns.push(column);
        }
    }

    /// Notes what the rules test and cite, and gives each one's citations.
    fn read_rules(&mut self, table: &Table, law: &Law<'a>) -> Vec<Cited<'a>> {
        let mut resolved = HashMap::new();
        let mut by_rule = Vec::new();
        let note =
            |rules: &mut Vec<usize>, at| rules.extend((rules.len() < MAX_CANDIDATES).then_some(at));
        for (at, rule) in table.rules.iter().enumerate() {
            let mut own = Cited::new();
            for citation in &rule.cites {
                let found = resolved.entry((&citation.clause, &citation.quote));
                own.extend_from_slice(found.or_insert_with(|| cited(citation, law.source)));
            }
            own.iter()
                .for_each(|(clause, _)| note(self.citing.entry(clause).or_default(), at));
            rule.when
                .iter()
                .for_each(|cell| note(&mut self.testing[cell.column], at));
            by_rule.push(own);
        }
        for (clause, quoted) in resolved.values().flatten() {
            let holding = law.holding(clause);
            let is_meant = |at: &&usize| {
                let passages = &law.provisions[**at].consequence;
                let quotes = |quoted| passages.iter().any(|it| overlap(&it.range, quoted) > 0);
                holding.states.len() == 1 || quoted.as_ref().is_some_and(quotes)
            };
            self.provisions
                .extend(holding.states.iter().filter(is_meant));
            if holding.states.is_empty() {
                self.provisions
                    .extend(holding.own.keys().map(|key| law.homes[key]));
            }
        }
        by_rule
    }

    fn tie_quote(
        &mut self,
        column: usize,
        clause: &str,
        quoted: &Range<usize>,
        law: &Law<'a>,
    ) -> bool {
        let own = law.holding(clause).own.values();
        let touched: Vec<&Leaf> = own
            .filter(|it| overlap(&it.words.range, quoted) > 0)
            .copied()
            .collect();
        touched.iter().for_each(|leaf| self.tie(column, leaf));
        !touched.is_empty()
    }

    /// Ties an input that cites a clause by id alone, unless it seems to stand for the list under it.
    fn tie_clause(&mut self, column: usize, input: &Input, clause: &'a str, law: &Law<'a>) -> bool {
        let holding = law.holding(clause);
        let own: Vec<&Leaf> = holding.own.values().take(MAX_CANDIDATES).copied().collect();
        let mut chosen = best_named(input, &own, law);
        if chosen.is_empty() && holding.states.len() < 2 {
            let excepts = names_exception(&input.name);
            let has_both =
                own.iter().any(|it| it.part != own[0].part) || excepts && !holding.under.is_empty();
            chosen = own
                .iter()
                .filter(|it| !has_both || (it.part == Part::Exception) == excepts)
                .copied()
                .collect();
        }
        if !chosen.is_empty() {
            self.vague.entry(clause).or_default().push(column);
        }
        chosen.iter().for_each(|leaf| self.tie(column, leaf));
        !chosen.is_empty()
    }

    /// An input that cites a lead-in stands for the whole list, if no other input stands for a limb.
    fn tie_lists(&mut self, lists: &[(usize, &'a str)], law: &Law<'a>) {
        let is_free = |clause: &str| {
            law.holding(clause)
                .under
                .keys()
                .all(|key| !self.columns.contains_key(key))
        };
        let free: Vec<bool> = lists.iter().map(|(_, clause)| is_free(clause)).collect();
        for (&(column, clause), is_free) in lists.iter().zip(free) {
            let under = &law.holding(clause).under;
            if under.is_empty() || !is_free {
                self.vague.entry(clause).or_default().push(column);
            } else {
                under.values().for_each(|leaf| self.tie(column, leaf));
            }
        }
    }

    /// Ties by name first. An input left over stands for every test left over that its rules cite.
    fn tie_by_rules(
        &mut self,
        table: &Table,
        uncited: Vec<usize>,
        by_rule: &[Cited<'a>],
        law: &Law<'a>,
    ) {
        let mut left_over = Vec::new();
        for column in uncited {
            let mut candidates: IndexMap<Key<'a>, &'a Leaf> = IndexMap::new();
            let mut around = candidates.clone();
            for &rule in &self.testing[column] {
                let clauses: IndexSet<&str> = by_rule[rule].iter().map(|it| it.0).collect();
                let innermost = law.innermost(&clauses);
                for clause in clauses {
                    if around.len() >= MAX_CANDIDATES {
                        break;
                    }
                    let holding = law.holding(clause);
                    let under = holding.under.iter().take(MAX_CANDIDATES);
                    candidates.extend(holding.own.iter().take(MAX_CANDIDATES));
                    candidates.extend(under.filter(|_| innermost.contains(clause)));
                    let stated = holding
                        .states
                        .iter()
                        .flat_map(|&at| leaves(&law.provisions[at]));
                    let held = holding.own.values().chain(holding.under.values()).copied();
                    around.extend(
                        held.chain(stated)
                            .take(MAX_CANDIDATES)
                            .map(|it| (key(it), it)),
                    );
                }
            }
            let around: Vec<&Leaf> = around.into_values().collect();
            let named = best_named(&table.inputs[column], &around, law);
            match named.as_slice() {
                [leaf] => {
                    self.tie(column, leaf);
                    self.vague
                        .entry(&leaf.words.clause)
                        .or_default()
                        .push(column);
                }
                _ => left_over.push((column, candidates, named)),
            }
        }
        let taken: HashSet<Key<'a>> = self.columns.keys().copied().collect();
        for (column, candidates, named) in left_over {
            let is_free = |leaf: &&'a Leaf| !taken.contains(&key(leaf));
            let mut chosen: Vec<&Leaf> = candidates.into_values().filter(is_free).collect();
            chosen.extend(named.into_iter().filter(is_free));
            chosen.into_iter().for_each(|leaf| self.tie(column, leaf));
        }
    }
}

/// The tests that share the most words with an input's name, if any share one.
fn best_named<'a>(input: &Input, leaves: &[&'a Leaf], law: &Law<'a>) -> Vec<&'a Leaf> {
    let shared: Vec<usize> = leaves
        .iter()
        .map(|it| shared_words(&input.name, law.text(it)))
        .collect();
    let most = shared.iter().max().copied().unwrap_or(0).max(1);
    let best = leaves
        .iter()
        .zip(shared)
        .filter(|(_, shared)| *shared == most);
    best.map(|(leaf, _)| *leaf).collect()
}
