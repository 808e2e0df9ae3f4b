//! A table's gaps, overlaps and unreachable rules, as findings.

use serde_json::Value as Json;

use super::index::Index;
use super::precedence::Precedence;
use super::region::{Atoms, Region};
use super::search::{self, Cover};
use super::space::{Origin, Space};
use super::witness::{Finder, Runner};
use super::{Budget, Unfinished, merge, syntax};
use crate::decision::check::add_capped;
use crate::decision::limits::MAX_FINDINGS;
use crate::decision::report::listed;
use crate::decision::run::tally::Tally;
use crate::decision::{Decision, HitPolicy, Rule, Table};
use crate::finding::Finding;
use crate::wording::{self, excerpt};

/// Pieces of holes that are collected before they are merged.
const MAX_PIECES: usize = 2_000;
/// Pieces of one hole in which a witness is looked for.
const PIECES_TRIED: usize = 8;
/// Suspected faults, or cells, that are named for one table.
const MAX_NAMED: usize = 10;

#[derive(Default)]
pub struct Found {
    pub findings: Vec<Finding>,
    pub unchecked: Vec<String>,
}

pub fn find<'a>(
    decision: &'a Decision,
    table: &'a Table,
    finder: &mut Finder<'a>,
    budget: &mut Budget,
) -> Found {
    let title = excerpt(table.title());
    let space = match Space::new(&[(decision, table)]) {
        Ok(space) => space,
        Err(name) => {
            let note = format!(
                "“{title}” was not analysed: “{name}” can have no value that the table allows."
            );
            return Found {
                findings: Vec::new(),
                unchecked: vec![note],
            };
        }
    };
    let mut audit = Audit {
        table,
        title,
        space: &space,
        rules: &space.sides[0].rules,
        index: Index::new(&space, &space.sides[0].rules),
        finder,
        budget,
        found: Found::default(),
        suspected: Vec::new(),
    };
    audit.name_opaque_cells();
    audit.run("overlaps", Audit::overlaps);
    audit.run("gaps", Audit::gaps);
    audit.run("rules that can never decide", Audit::unreachable);
    let (mut found, title) = (audit.found, audit.title);
    let more = audit.suspected.len().saturating_sub(MAX_NAMED);
    found
        .unchecked
        .extend(audit.suspected.into_iter().take(MAX_NAMED));
    if more > 0 {
        found.unchecked.push(format!(
            "“{title}” may have {more} more gaps or overlaps of this kind."
        ));
    }
    found
}

struct Audit<'a, 's> {
    table: &'a Table,
    title: String,
    space: &'s Space<'a>,
    rules: &'s [Option<Region>],
    index: Index<'s>,
    finder: &'s mut Finder<'a>,
    budget: &'s mut Budget,
    found: Found,
    /// Faults of the model for which no run was found.
    suspected: Vec<String>,
}

impl Audit<'_, '_> {
    fn run(
        &mut self,
        sort: &str,
        search: fn(&mut Self, &mut Vec<Finding>) -> Result<(), Unfinished>,
    ) {
        let mut findings = Vec::new();
        if let Err(Unfinished) = search(self, &mut findings) {
            let why = match self.budget.is_spent() {
                true => "ran out of steps",
                false => "stopped at the most that it can list",
            };
            let note = format!(
                "The search of “{}” for {sort} {why}, so there may be more.",
                self.title
            );
            self.found.unchecked.push(note);
        }
        add_capped(&mut self.found.findings, findings.into_iter(), sort);
    }

    fn name_opaque_cells(&mut self) {
        let opaque = &self.space.origins[self.space.quantities()..];
        for origin in opaque.iter().take(MAX_NAMED) {
            let Origin::Cell(table, cell) = origin else {
                continue;
            };
            let is_same = |rule: &&Rule| {
                rule.cell(cell.column)
                    .is_some_and(|it| it.tests.text() == cell.tests.text())
            };
            self.found.unchecked.push(format!(
                "The cell “{}” under {} in “{}” (rule {}) does more than compare with fixed values, \
                 so faults that turn on it may be missed.",
                excerpt(cell.tests.text()),
                table.inputs[cell.column].name,
                self.title,
                listed(table.rules.iter().filter(is_same).map(Rule::label)),
            ));
        }
        if let Some(more) = opaque.len().checked_sub(MAX_NAMED).filter(|more| *more > 0) {
            let cells = wording::count(more, "more cell");
            self.found
                .unchecked
                .push(format!("The same goes for {cells} in “{}”.", self.title));
        }
    }

    /// Inputs in the region on which a run fails at this table with this code.
    fn witness(&mut self, region: &Region, code: &str) -> Option<Json> {
        let place = format!(" of “{}” match", self.title);
        let mut fails = |runner: &mut Runner<'_>, inputs: &Json| {
            (runner.run(inputs).err())
                .is_some_and(|it| it.code == code && it.message.contains(&place))
        };
        let inputs = self.finder.find(self.space, region, &mut fails)?;
        Some(self.finder.fewest_answers(inputs, &mut fails))
    }

    fn suspect(&mut self, claim: String) {
        self.suspected.push(format!(
            "In “{}”, {claim}, but no inputs were found that lead there.",
            self.title
        ));
    }

    fn on_rule(&self, code: &str, rule: usize, message: String) -> Finding {
        let rule = &self.table.rules[rule];
        Finding::warning(code, message)
            .at(&self.table.file, rule.line)
            .on_rule(rule.label())
    }

    fn gaps(&mut self, findings: &mut Vec<Finding>) -> Result<(), Unfinished> {
        if self.table.default.is_some() || Tally::of_nothing(self.table).is_some() {
            return Ok(());
        }
        let Cover {
            holes, finished, ..
        } = search::gaps(self.space, &self.index, MAX_PIECES, self.budget);
        for hole in merge::gather(self.space, holes) {
            let words = self.space.describe_all(&hole);
            let mut pieces = hole.iter().take(PIECES_TRIED);
            let Some(witness) = pieces.find_map(|piece| self.witness(piece, "no_match")) else {
                self.suspect(format!("no rule would apply when {words}"));
                continue;
            };
            let message = format!(
                "No rule of “{}” applies when {words}, so such a case fails.",
                self.title
            );
            findings.push(
                Finding::warning("gap", message)
                    .at(&self.table.file, self.table.line)
                    .with_remedy("Add or widen a rule, give the table a default, or narrow the input's “values”.")
                    .with_witness(witness),
            );
        }
        finished.then_some(()).ok_or(Unfinished)
    }

    fn overlaps(&mut self, findings: &mut Vec<Finding>) -> Result<(), Unfinished> {
        let table = self.table;
        let outputs: Vec<_> = match table.hit_policy {
            HitPolicy::Unique => Vec::new(),
            HitPolicy::Any => table
                .rules
                .iter()
                .map(|it| syntax::row(table, &it.then))
                .collect(),
            _ => return Ok(()),
        };
        let (why, remedy) = match table.hit_policy {
            HitPolicy::Any => (
                "they give different outputs, which ANY forbids",
                "Narrow one of them, or make their outputs agree.",
            ),
            _ => (
                "under UNIQUE only one may",
                "Narrow one of them, or use FIRST if the earlier rule should win.",
            ),
        };
        let mut tried = 0;
        for (later, region) in search::possible(self.rules) {
            if self.index.is_apart(later) {
                continue;
            }
            let clashes = |other: usize| outputs.is_empty() || outputs[other] != outputs[later];
            for (earlier, other) in self.index.meeting(region, later, clashes, self.budget)? {
                let Some(shared) = region.and(other) else {
                    continue;
                };
                tried += 1;
                if findings.len() == MAX_FINDINGS || tried > MAX_PIECES {
                    return Err(Unfinished);
                }
                let pair = wording::list([earlier, later].map(|at| table.rules[at].label()));
                let words = self.space.describe(&shared);
                let Some(witness) = self.witness(&shared, "multiple_matches") else {
                    self.suspect(format!("rules {pair} could clash when {words}"));
                    continue;
                };
                let message = format!(
                    "Rules {pair} of “{}” both apply when {words}, but {why}, so such a case fails.",
                    self.title
                );
                let finding = self.on_rule("overlap", later, message);
                findings.push(finding.with_remedy(remedy).with_witness(witness));
            }
        }
        Ok(())
    }

    fn unreachable(&mut self, findings: &mut Vec<Finding>) -> Result<(), Unfinished> {
        let precedence = Precedence::of(self.table);
        for (at, region) in self.rules.iter().enumerate() {
            let (why, remedy) = match region {
                None => (
                    "its conditions cannot all be met by values that the inputs can have"
                        .to_owned(),
                    "Correct its conditions or the inputs' “values”, or remove it.",
                ),
                Some(region) => {
                    let Some(hiders) = self.hiders(at, region, &precedence)? else {
                        continue;
                    };
                    let labels = hiders.iter().map(|&at| self.table.rules[at].label());
                    let who = match hiders.len() {
                        1 => format!("rule {} takes", listed(labels)),
                        2..=20 => format!("rules {} together take", wording::list(labels)),
                        _ => format!("rules {} together take", listed(labels)),
                    };
                    let policy = self.table.hit_policy;
                    (
                        format!("under {policy}, {who} every case that it matches"),
                        "Put it ahead of what hides it, narrow that, or remove it.",
                    )
                }
            };
            let label = self.table.rules[at].label();
            let message = format!("Rule {label} of “{}” can never decide: {why}.", self.title);
            findings.push(
                self.on_rule("unreachable_rule", at, message)
                    .with_remedy(remedy),
            );
        }
        Ok(())
    }

    /// The rules that win in all of a rule's cases, if there are such.
    fn hiders(
        &mut self,
        rule: usize,
        region: &Region,
        precedence: &Precedence,
    ) -> Result<Option<Vec<usize>>, Unfinished> {
        let count = precedence.rivals(rule);
        if count == 0 || (count <= rule && self.index.is_apart(rule)) {
            return Ok(None);
        }
        let wins = |other| precedence.beats(other, rule);
        // Most rules win at a corner, which spares a look at every step of a staircase.
        for high in [true, false] {
            let corner = (0..self.space.quantities()).map(|axis| {
                let hull = self.space.atoms(region, axis).hull();
                (
                    axis,
                    Atoms::one(if high { hull.end - 1 } else { hull.start }),
                )
            });
            let corner = Region::of(corner).unwrap_or_default();
            if !self.index.meets_any(&corner, count, wins, self.budget)? {
                return Ok(None);
            }
        }
        let rivals = self.index.meeting(region, count, wins, self.budget)?;
        let cover = search::cover(self.space, region, rivals, 1, self.budget);
        match (cover.holes.is_empty(), cover.finished) {
            (true, true) => Ok(Some(cover.by.into_iter().collect())),
            (true, false) => Err(Unfinished),
            (false, _) => Ok(None),
        }
    }
}
