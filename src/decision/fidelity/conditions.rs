//! Whether a draft behaves as the source's conditions and exceptions combine.
//!
//! `ties` says which tests of the source each input stands for, and `behaviour` which cases each
//! row decides. `dropped` then looks for tests without effect, `agreement` and `mismatch` compare
//! a table with a provision's formula, and `tiers` checks the rows that give amounts.

mod agreement;
mod behaviour;
mod dropped;
mod law;
mod mismatch;
mod sets;
mod shape;
#[cfg(test)]
mod tests;
mod tiers;
mod ties;

use std::collections::{BTreeMap, HashSet};

use indexmap::IndexSet;

use self::behaviour::Behaviour;
use self::law::Law;
use self::ties::Ties;
use crate::decision::check::add_capped;
use crate::decision::{Decision, Table};
use crate::finding::{CheckRun, Finding};
use crate::language::logic;
use crate::policy::Checked;
use crate::source::Source;

const NAME: &str = "Conditions and exceptions";
const DROPPED_EXCEPTION: &str = "dropped_exception";
const DROPPED_CONDITION: &str = "dropped_condition";
const CONNECTIVE_MISMATCH: &str = "connective_mismatch";
const CODES: [&str; 3] = [DROPPED_EXCEPTION, DROPPED_CONDITION, CONNECTIVE_MISMATCH];

/// Steps of work on all a draft's tables together, and on any one of them.
const MAX_STEPS: usize = 6_000_000;
const MAX_TABLE_STEPS: usize = 2_000_000;
/// The sentences that say what was not checked.
const MAX_NOTES: usize = 20;

/// A table, with what ties it to the source.
struct Mapped<'a> {
    table: &'a Table,
    ties: Ties<'a>,
    /// For each input, whether it can change a result.
    effective: Vec<bool>,
}

#[derive(Default)]
struct Report {
    findings: Vec<Finding>,
    unchecked: IndexSet<String>,
    /// The provisions whose idle tests a finding on a row already explains.
    explained: HashSet<usize>,
}

pub(super) fn check(decision: &Decision, source: Option<&Source>, checked: &mut Checked) {
    let Some(source) = source else {
        return checked.checks.push(CheckRun::without_source(NAME, &CODES));
    };
    let citations = decision
        .citations()
        .map(|it| (it.citation.clause.as_deref(), it.citation.quote.as_deref()));
    let cited = HashSet::<_>::from_iter(citations).into_iter();
    let cited = cited.flat_map(|(clause, quote)| source.resolve(clause, quote).unwrap_or_default());
    let provisions = logic::read_around(source, cited);
    let law = Law::new(source, &provisions);
    let ties: Vec<Ties<'_>> = decision
        .tables()
        .iter()
        .map(|table| Ties::new(decision, table, &law))
        .collect();
    let mut tables_of: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (at, ties) in ties.iter().enumerate() {
        ties.provisions
            .iter()
            .for_each(|&provision| tables_of.entry(provision).or_default().push(at));
    }
    let (mut report, mut steps, mut tables) = (Report::default(), MAX_STEPS, Vec::new());
    for (table, ties) in decision.tables().iter().zip(ties) {
        let allowed = steps.min(MAX_TABLE_STEPS);
        let mut behaviour = Behaviour::new(table, allowed);
        let effective = behaviour.effective();
        let mapped = Mapped {
            table,
            ties,
            effective,
        };
        for &at in &mapped.ties.provisions {
            let comparison = mismatch::Comparison {
                law: &law,
                mapped: &mapped,
                provision: at,
                is_alone: tables_of[&at].len() == 1,
                takes_facts: decision.workflow().is_none(),
            };
            comparison.run(&mut behaviour, &mut report);
        }
        if let Some(why) = behaviour
            .obstacle()
            .filter(|_| !mapped.ties.provisions.is_empty())
        {
            report.unchecked.insert(format!(
                "“{}” {why}, so it was checked for inputs that no rule tests, but not in full for how they combine.",
                table.id
            ));
        }
        steps -= allowed - behaviour.sets.steps_left();
        tables.push(mapped);
    }
    let mismatches = std::mem::take(&mut report.findings);
    dropped::find(decision, &law, &tables, &tables_of, &mut report);
    report.findings.extend(mismatches);
    add(report, checked);
}

fn add(report: Report, checked: &mut Checked) {
    let sorts = [
        "dropped exceptions",
        "dropped conditions",
        "departures from the source's logic",
    ];
    for (code, sort) in CODES.into_iter().zip(sorts) {
        let of_sort = report
            .findings
            .iter()
            .filter(|finding| finding.code == code);
        add_capped(&mut checked.findings, of_sort.cloned(), sort);
    }
    let more = report.unchecked.len().saturating_sub(MAX_NOTES);
    let mut unchecked: Vec<String> = report.unchecked.into_iter().take(MAX_NOTES).collect();
    if more > 0 {
        unchecked.push(format!("The same goes for {more} more."));
    }
    checked.checks.push(CheckRun::ran(NAME, &CODES, unchecked));
}
