//! Pairs golden decisions with tables, and their facts with inputs, one to one.
//!
//! It sees citations and types, and never what a table answers.

use std::collections::HashMap;

use super::Decomposition;
use super::place::Place;
use super::variable::{Inputs, Variable};
use crate::corpus::{Document, Fact, Golden};
use crate::decision::{Decision, NodeKind, Table};
use crate::source::Source;

pub struct Fate<'a> {
    pub pairing: Option<Pairing<'a>>,
    pub decomposition: Decomposition,
}

pub struct Pairing<'a> {
    pub table: &'a Table,
    pub inputs: Inputs,
    /// For each fact, an index into the variables.
    pub facts: Vec<Option<usize>>,
}

/// A table with the places that it cites.
struct Placed<'a> {
    table: &'a Table,
    inputs: Inputs,
    /// What the table, its node and its rules cite.
    body: Place,
}

/// A table that could be a decision's.
struct Candidate {
    decision: usize,
    table: usize,
    facts: Vec<Option<usize>>,
    /// How many of the decision's quotes the table cites, the opening words among them.
    quotes: usize,
    /// How closely, in sum.
    overlap: f64,
}

/// One fate for each golden decision.
pub fn pair<'a>(document: &Document, decision: &'a Decision) -> Vec<Fate<'a>> {
    let (source, goldens) = (&document.source, &document.expected.decisions);
    let tables = placed(decision, source);
    let mut candidates = Vec::new();
    for (at, golden) in goldens.iter().enumerate() {
        candidates.extend(candidates_for(golden, at, &tables, source));
    }
    // The sort is stable, so of two tables that cite alike the earlier is taken.
    candidates.sort_by(|a, b| {
        b.quotes
            .cmp(&a.quotes)
            .then(b.overlap.total_cmp(&a.overlap))
    });
    let mut chosen: HashMap<usize, &Candidate> = HashMap::new();
    let mut owners: HashMap<usize, usize> = HashMap::new();
    for it in &candidates {
        if !chosen.contains_key(&it.decision) && !owners.contains_key(&it.table) {
            chosen.insert(it.decision, it);
            owners.insert(it.table, it.decision);
        }
    }

    let id = |candidate: &Candidate| tables[candidate.table].table.id.clone();
    let fate = |at: usize| {
        let mut own = candidates.iter().filter(|it| it.decision == at);
        let Some(chosen) = chosen.get(&at) else {
            let holder = own.find(|it| it.facts.iter().any(Option::is_some));
            let merged = holder.map(|holder| Decomposition::Merged {
                table: id(holder),
                with: goldens[owners[&holder.table]].clause.clone(),
            });
            return Fate {
                pairing: None,
                decomposition: merged.unwrap_or(Decomposition::Missed),
            };
        };
        let others: Vec<String> = own.filter(|it| it.adds_to(chosen)).map(id).collect();
        Fate {
            pairing: Some(Pairing {
                table: tables[chosen.table].table,
                inputs: tables[chosen.table].inputs.clone(),
                facts: chosen.facts.clone(),
            }),
            decomposition: match others.is_empty() {
                true => Decomposition::OneTable,
                false => Decomposition::Split { tables: others },
            },
        }
    };
    (0..goldens.len()).map(fate).collect()
}

impl Candidate {
    /// Whether it has an input for a fact that the other lacks.
    fn adds_to(&self, other: &Self) -> bool {
        let mut facts = self.facts.iter().zip(&other.facts);
        facts.any(|(own, others)| own.is_some() && others.is_none())
    }
}

fn placed<'a>(decision: &'a Decision, source: &Source) -> Vec<Placed<'a>> {
    let nodes = decision.nodes().iter();
    let by_id: HashMap<_, _> = nodes.map(|node| (node.id.as_str(), node)).collect();
    let place = |table: &'a Table| {
        let mut body = Place::default();
        body.cite(&table.cites, source);
        body.cite(table.rules.iter().flat_map(|rule| &rule.cites), source);
        Placed {
            table,
            inputs: Inputs::of(table, &by_id, source),
            body,
        }
    };
    let mut tables: Vec<Placed<'a>> = decision.tables().iter().map(place).collect();
    for node in decision.nodes() {
        if let NodeKind::Decision { table, .. } = node.kind {
            tables[table].body.cite(&node.cites, source);
        }
    }
    tables
}

fn candidates_for(
    golden: &Golden,
    decision: usize,
    tables: &[Placed<'_>],
    source: &Source,
) -> Vec<Candidate> {
    let opening = Place::of_quote(&golden.quote, source);
    let facts = golden.facts.iter();
    let facts = Vec::from_iter(facts.map(|it| (it, Place::of_quote(&it.quote, source))));
    let candidate = |(table, placed): (usize, &Placed<'_>)| {
        let variables = &placed.inputs.variables;
        let paired = pair_facts(&facts, variables);
        let pairs = facts.iter().zip(&paired);
        let overlaps =
            pairs.filter_map(|((_, place), at)| Some(place.overlap(&variables[(*at)?].place)));
        let opens = opening.shares_clause(&placed.body);
        let quotes = paired.iter().flatten().count() + usize::from(opens);
        let overlap = overlaps.sum::<f64>() + opening.overlap(&placed.body);
        (quotes > 0).then_some(Candidate {
            decision,
            table,
            facts: paired,
            quotes,
            overlap,
        })
    };
    tables.iter().enumerate().filter_map(candidate).collect()
}

/// Best overlap first. Where two are equally good the citations do not say which is meant, and
/// neither is taken. Quotes that only share a clause overlap by 0, so they pair only without a rival.
fn pair_facts(facts: &[(&Fact, Place)], variables: &[Variable]) -> Vec<Option<usize>> {
    let mut links = Vec::new();
    for (fact_at, (fact, place)) in facts.iter().enumerate() {
        for (at, variable) in variables.iter().enumerate() {
            if variable.domain.ty.feel() == fact.ty.feel() && place.shares_clause(&variable.place) {
                links.push((place.overlap(&variable.place), fact_at, at));
            }
        }
    }
    links.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut paired = vec![None; facts.len()];
    while let Some(&(best, fact, variable)) = links.first() {
        let equals = links[1..].iter().take_while(|link| link.0 == best);
        let rivals = Vec::from_iter(
            equals
                .filter(|it| it.1 == fact || it.2 == variable)
                .copied(),
        );
        if rivals.is_empty() {
            paired[fact] = Some(variable);
        }
        let tied =
            |link: &(f64, usize, usize)| rivals.iter().any(|it| it.1 == link.1 || it.2 == link.2);
        links.retain(|link| link.1 != fact && link.2 != variable && !tied(link));
    }
    paired
}
