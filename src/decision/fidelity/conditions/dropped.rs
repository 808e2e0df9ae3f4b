//! Finds the tests of a mapped provision that have no effect on any outcome of the draft.

use std::collections::{BTreeMap, HashMap, HashSet};

use indexmap::IndexMap;

use super::law::{Key, Law, key, leaves};
use super::{DROPPED_CONDITION, DROPPED_EXCEPTION, Mapped, Report};
use crate::decision::citation::clause_ids;
use crate::decision::{Decision, NodeKind, ValueType};
use crate::finding::Finding;
use crate::language::logic::naming::{has_threshold, states_fact};
use crate::language::logic::{Formula, Leaf, Part, Provision};
use crate::wording::{excerpt, list};

/// What the whole draft says of the source.
struct Draft<'a> {
    law: &'a Law<'a>,
    tables: &'a [Mapped<'a>],
    tables_of: &'a BTreeMap<usize, Vec<usize>>,
    /// The clauses that a workflow's expressions and edge nodes stand for.
    computed: HashSet<String>,
    unmapped: HashSet<String>,
    /// The lead-ins of tiers that some effective input chooses among, and whether at any depth.
    chosen: HashSet<(&'a str, bool)>,
}

/// A mapped provision with the tables that map it.
struct Subject<'a> {
    draft: &'a Draft<'a>,
    provision: &'a Provision,
    tables: Vec<&'a Mapped<'a>>,
    live: HashSet<Key<'a>>,
}

pub fn find<'a>(
    decision: &Decision,
    law: &'a Law<'a>,
    tables: &'a [Mapped<'a>],
    tables_of: &'a BTreeMap<usize, Vec<usize>>,
    report: &mut Report,
) {
    let source = Some(law.source);
    let nodes = decision.nodes().iter();
    let nodes =
        nodes.filter(|node| matches!(node.kind, NodeKind::Expression(_) | NodeKind::Edge { .. }));
    let unmapped = decision.provenances().flat_map(|(_, it)| &it.unmapped);
    let chooses = |at: usize, mapped: &'a Mapped<'a>| {
        let own = leaves(&law.provisions[at])
            .into_iter()
            .filter(|it| law.homes[&key(it)] == at);
        let columns = own
            .flat_map(|leaf| mapped.ties.columns(leaf))
            .filter(|&&it| mapped.effective[it]);
        // A quantity or a category can serve nested tiers too.
        let reach = |&column: &usize| match mapped.table.inputs[column].domain.ty {
            ValueType::Boolean => law
                .source
                .clause(&law.provisions[at].clause)?
                .parent
                .as_deref(),
            _ => law.provisions[at].item_of.as_deref(),
        };
        columns
            .map(|it| {
                (
                    reach(it),
                    mapped.table.inputs[*it].domain.ty != ValueType::Boolean,
                )
            })
            .collect::<Vec<_>>()
    };
    let chosen = tables_of
        .iter()
        .flat_map(|(at, own)| own.iter().flat_map(|&it| chooses(*at, &tables[it])));
    let draft = Draft {
        law,
        tables,
        tables_of,
        computed: nodes
            .flat_map(|node| clause_ids(&node.cites, source))
            .collect(),
        unmapped: unmapped
            .flat_map(|it| it.citation.clause_ids(source))
            .collect(),
        chosen: chosen
            .filter_map(|(lead_in, is_deep)| Some((lead_in?, is_deep)))
            .collect(),
    };
    let mut reported = HashSet::new();
    for &at in tables_of.keys() {
        let subject = draft.subject(at);
        if report.explained.contains(&at) {
            let explained = leaves(subject.provision).into_iter();
            explained.for_each(|leaf| subject.account_for(leaf, report));
            continue;
        }
        let mut idle = Vec::new();
        if let Some(condition) = &subject.provision.condition {
            subject.idle(condition, true, true, &mut idle);
        }
        idle.retain(|(leaf, _)| {
            !report.explained.contains(&law.homes[&key(leaf)]) && reported.insert(key(leaf))
        });
        idle.iter()
            .for_each(|(leaf, _)| subject.account_for(leaf, report));
        report.findings.extend(subject.findings(&idle));
    }
    for &at in tables_of.keys() {
        draft
            .subject(at)
            .exceptions_elsewhere(&mut reported, report);
    }
}

impl<'a> Draft<'a> {
    fn subject(&'a self, at: usize) -> Subject<'a> {
        let provision = &self.law.provisions[at];
        let tables = self.tables_of.get(&at).into_iter().flatten();
        let mut subject = Subject {
            draft: self,
            provision,
            tables: tables.map(|&it| &self.tables[it]).collect(),
            live: HashSet::new(),
        };
        let live = leaves(provision)
            .into_iter()
            .filter(|leaf| subject.is_live(leaf));
        subject.live = live.map(key).collect();
        subject
    }
}

impl<'a> Subject<'a> {
    fn is_live(&self, leaf: &'a Leaf) -> bool {
        let Draft {
            law,
            computed,
            chosen,
            ..
        } = self.draft;
        let clause = leaf.words.clause.as_str();
        let is_relayed = self.tables.len() > 1;
        let acts = |mapped: &Mapped<'_>, column: &usize| {
            mapped.effective[*column] && !(is_relayed && mapped.ties.relayed.contains(column))
        };
        let inner_lead_ins = leaf
            .lead_ins
            .iter()
            .filter(|it| **it != self.provision.clause);
        if inner_lead_ins
            .chain([&leaf.words.clause])
            .any(|it| computed.contains(it))
        {
            return true;
        }
        if self.is_tied(leaf) {
            return self
                .tables
                .iter()
                .any(|it| it.ties.columns(leaf).iter().any(|column| acts(it, column)));
        }
        // One quantity serves every tier, and is often cited only at the first.
        let home = &law.provisions[law.homes[&key(leaf)]];
        let parent = law.ancestry(&home.clause).nth(1).map_or("", |it| &it.id);
        let is_chosen = |list| chosen.contains(&(list, true)) || chosen.contains(&(parent, false));
        if leaf.part != Part::Exception && home.item_of.as_deref().is_some_and(is_chosen) {
            return true;
        }
        // A yes-or-no input can stand for all of a limb, though not for an exception within it.
        let excepts = |leaf: &Leaf| leaf.part == Part::Exception;
        let own = law.holding(clause).own.values();
        let in_limb = !leaf.lead_ins.is_empty() && !has_threshold(law.text(leaf));
        self.tables.iter().any(|mapped| {
            let alike = own.clone().filter(|it| excepts(it) == excepts(leaf));
            let mut beside = alike.flat_map(|it| mapped.ties.columns(it));
            let vague = mapped.ties.vague.get(clause).map_or(&[][..], Vec::as_slice);
            let is_broad = |column: &usize| {
                acts(mapped, column) && mapped.table.inputs[*column].domain.ty != ValueType::Number
            };
            let is_loose = |column: &&usize| {
                !own.clone()
                    .any(|it| mapped.ties.columns(it).contains(column))
            };
            beside.any(|it| is_broad(it) && (in_limb || vague.contains(it)))
                || vague
                    .iter()
                    .filter(is_loose)
                    .any(|it| acts(mapped, it) && !excepts(leaf))
        })
    }

    /// Whether "where" or "who" opens a real condition, and does not just set the scene for a list.
    fn narrows(&self, leaf: &'a Leaf) -> bool {
        let law = self.draft.law;
        let words = law.text(leaf);
        let is_test = match self.provision.list {
            Some(_) if leaf.lead_ins.is_empty() => has_threshold(words),
            _ => states_fact(words) || law.follows_who(leaf),
        };
        is_test && !law.is_tiered(self.provision) && !self.live.is_empty()
    }

    fn is_tied(&self, leaf: &'a Leaf) -> bool {
        self.tables
            .iter()
            .any(|it| !it.ties.columns(leaf).is_empty())
    }

    fn is_cited(&self, leaf: &'a Leaf) -> bool {
        let by_rule =
            |mapped: &&Mapped<'_>| mapped.ties.citing.contains_key(leaf.words.clause.as_str());
        self.is_tied(leaf) || !leaf.lead_ins.is_empty() && self.tables.iter().any(by_rule)
    }

    /// Collects the idle tests that matter, each with whether the consequence needs it. Leaving out
    /// an alternative that is not cited only narrows the table, and the clause shows as unmapped.
    fn idle(
        &self,
        formula: &'a Formula,
        positive: bool,
        needed: bool,
        idle: &mut Vec<(&'a Leaf, bool)>,
    ) {
        let has_life = || {
            formula
                .leaves()
                .iter()
                .any(|it| self.live.contains(&key(it)))
        };
        let needed = match formula {
            Formula::Leaf(leaf) => {
                let matters = match leaf.part {
                    Part::Exception => true,
                    Part::Condition => needed,
                    Part::Scope => needed && self.narrows(leaf),
                };
                if !has_life() && (matters || self.is_cited(leaf)) {
                    idle.push((leaf, needed));
                }
                return;
            }
            Formula::Not(inner) => return self.idle(inner, !positive, needed, idle),
            Formula::Unstated(_) => false,
            Formula::All(_) | Formula::Any(_) if matches!(formula, Formula::All(_)) == positive => {
                needed || has_life()
            }
            // With none of its alternatives left, the choice itself is a dropped condition.
            _ => needed && !has_life(),
        };
        formula
            .parts()
            .iter()
            .for_each(|part| self.idle(part, positive, needed, idle));
    }

    /// One finding for each outermost limb that is wholly idle.
    fn findings(&self, idle: &[(&'a Leaf, bool)]) -> Vec<Finding> {
        let law = self.draft.law;
        let live = self
            .live
            .iter()
            .flat_map(|(clause, _)| law.ancestry(clause));
        let living: HashSet<&str> = live.map(|it| it.id.as_str()).collect();
        let mut limbs: IndexMap<(&str, bool), (&Leaf, bool)> = IndexMap::new();
        for &(leaf, needed) in idle {
            let is_idle = |id: &&str| !living.contains(id) && law.holding(id).states.is_empty();
            let above = law.ancestry(&leaf.words.clause).map(|it| it.id.as_str());
            let limb = above
                .take_while(is_idle)
                .last()
                .unwrap_or(&leaf.words.clause);
            let limb = self.cited_lead_in(leaf).unwrap_or(limb);
            limbs
                .entry((limb, leaf.part == Part::Exception))
                .or_insert((leaf, needed));
        }
        let Some(place) = (!idle.is_empty()).then(|| self.place()) else {
            return Vec::new();
        };
        let provision = &self.provision.clause;
        let finding = |((limb, excepts), (leaf, needed)): ((&str, bool), (&'a Leaf, bool))| {
            let mut words = law.text(leaf).to_owned();
            if limb != leaf.words.clause {
                let lead_in = law.source.clause(limb).map_or("", |it| &it.words);
                words = format!("{lead_in} {words}");
            }
            let (code, what, remedy) = match (excepts, needed) {
                (true, _) => (
                    DROPPED_EXCEPTION,
                    "exception",
                    "Add an input that cites it, and a rule that applies the exception before the rule that it overrides.",
                ),
                (false, true) => (
                    DROPPED_CONDITION,
                    "condition",
                    "Test an input that cites it in every rule that needs it.",
                ),
                (false, false) => (
                    DROPPED_CONDITION,
                    "alternative",
                    "Add a rule for it that no earlier rule hides.",
                ),
            };
            let within = if limb == provision {
                String::new()
            } else {
                format!(" of {provision}")
            };
            let message = format!(
                "The {what}{within} in {limb}, “{}”, has no effect on any outcome. {}",
                excerpt(words.trim()),
                self.cause(limb, leaf)
            );
            place(
                Finding::warning(code, message)
                    .on_clause(limb)
                    .with_remedy(remedy),
            )
        };
        limbs.into_iter().map(finding).collect()
    }

    fn cause(&self, limb: &str, leaf: &'a Leaf) -> String {
        let inputs = self.tables.iter().flat_map(|mapped| {
            let columns = mapped.ties.columns(leaf).iter();
            columns.map(|&column| format!("“{}”", mapped.table.inputs[column].name))
        });
        let unmapped = &self.draft.unmapped;
        if self.is_tied(leaf) {
            format!(
                "The result is the same whatever the value of {}.",
                list(inputs)
            )
        } else if unmapped.contains(limb) || unmapped.contains(&leaf.words.clause) {
            "The draft marks it as unmapped, but the table still answers without it.".to_owned()
        } else if self.is_cited(leaf) {
            "A rule cites it, but no input stands for it.".to_owned()
        } else {
            "No input stands for it.".to_owned()
        }
    }

    /// Puts a finding at the rule that gives the consequence: of those that test the provision's
    /// conditions, one that ignores the idle inputs and tests the most others.
    fn place(&self) -> impl Fn(Finding) -> Finding + use<'a> {
        let leaves = leaves(self.provision);
        let mut best = None;
        for &mapped in &self.tables {
            let mut conditions: HashMap<usize, bool> = HashMap::new();
            for leaf in leaves.iter().filter(|it| it.part != Part::Exception) {
                conditions.extend(
                    mapped
                        .ties
                        .columns(leaf)
                        .iter()
                        .map(|&it| (it, mapped.effective[it])),
                );
            }
            let citing = mapped
                .ties
                .citing
                .get(self.provision.clause.as_str())
                .map_or(&[][..], Vec::as_slice);
            let testing = conditions
                .keys()
                .flat_map(|&column| &mapped.ties.testing[column]);
            for at in testing.chain(citing).copied().collect::<HashSet<usize>>() {
                let cells = mapped.table.rules[at].when.iter();
                let tested: Vec<bool> = cells
                    .filter_map(|it| conditions.get(&it.column).copied())
                    .collect();
                let rank = (
                    !tested.contains(&false),
                    tested.len(),
                    citing.contains(&at),
                    std::cmp::Reverse(at),
                );
                if best.is_none_or(|(_, known)| rank > known) {
                    best = Some((mapped, rank));
                }
            }
        }
        let mapped = best.map_or(self.tables[0], |(mapped, _)| mapped);
        let rule = best.map(|(_, (.., at))| &mapped.table.rules[at.0]);
        move |finding: Finding| mapped.place(finding, rule)
    }

    /// Notes that a finding covers the inputs that stand for a test.
    fn account_for(&self, leaf: &'a Leaf, report: &mut Report) {
        for mapped in &self.tables {
            let columns = mapped.ties.columns(leaf).iter();
            report
                .accounted
                .extend(columns.map(|&it| (mapped.table.id.clone(), it)));
        }
    }

    /// The lead-in that an input cites for the whole list in which a test stands.
    fn cited_lead_in(&self, leaf: &'a Leaf) -> Option<&'a str> {
        let cited = self.tables.iter().flat_map(|mapped| {
            let columns = mapped.ties.columns(leaf).iter();
            columns.filter_map(|&it| mapped.ties.cited[it].first())
        });
        cited
            .map(|it| it.0)
            .find(|clause| leaf.lead_ins.iter().any(|it| it == clause))
    }

    /// Reports each provision that says this one does not apply, and that the draft does not map.
    fn exceptions_elsewhere(&self, reported: &mut HashSet<Key<'a>>, report: &mut Report) {
        let Draft {
            law,
            tables_of,
            computed,
            unmapped,
            ..
        } = self.draft;
        let provision = &self.provision.clause;
        for other in &self.provision.overridden_by {
            let clause = other.clause.as_str();
            let is_mapped = |it: &&Mapped<'_>| {
                it.ties.vague.contains_key(clause) || it.ties.citing.contains_key(clause)
            };
            if self.tables.iter().any(is_mapped)
                || computed.contains(clause)
                || law
                    .holding(clause)
                    .states
                    .iter()
                    .any(|at| tables_of.contains_key(at))
            {
                continue;
            }
            if !other.disapplies {
                report.unchecked.insert(format!(
                    "{clause} can prevail over some of {provision}, and is not mapped, so its effect was not checked."
                ));
            } else if reported.insert((clause, usize::MAX)) {
                let words = law.source.clause(clause).map_or("", |it| &it.words);
                let marked = if unmapped.contains(clause) {
                    " The draft marks it as unmapped, but the table still answers without it."
                } else {
                    ""
                };
                let message = format!(
                    "The exception to {provision} in {clause}, “{}”, has no effect on any outcome.{marked}",
                    excerpt(words)
                );
                let finding = Finding::warning(DROPPED_EXCEPTION, message).on_clause(clause);
                let remedy = "Map it in this table, or in another table of the workflow.";
                report
                    .findings
                    .push(self.place()(finding.with_remedy(remedy)));
            }
        }
    }
}
