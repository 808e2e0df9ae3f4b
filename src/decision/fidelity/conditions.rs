//! Whether a draft behaves as the source's conditions and exceptions combine.
//!
//! `ties` says which tests of the source each input stands for, and `behaviour` which cases each
//! row decides. `dropped` then looks for tests without effect, `agreement` and `mismatch` compare
//! a table with a provision's formula, and `tiers` checks the rows that give amounts.
//! `joint` puts provisions with one consequence together, and `unread` needs no formula at all.

mod agreement;
mod behaviour;
mod dropped;
mod joint;
mod law;
mod mismatch;
mod sets;
mod shape;
#[cfg(test)]
mod tests;
mod tiers;
mod ties;
mod unread;

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use indexmap::IndexSet;

use self::behaviour::Behaviour;
use self::law::Law;
use self::ties::Ties;
use crate::decision::check::add_capped;
use crate::decision::{Decision, Input, NodeKind, Rule, Table, ValueType};
use crate::finding::{CheckRun, Finding};
use crate::language::logic::{self, Marks};
use crate::policy::Checked;
use crate::source::{Clause, Source};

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

impl Mapped<'_> {
    /// Puts a finding at a rule. Where no input matters at all, the default is the likelier fault.
    fn place(&self, finding: Finding, rule: Option<&Rule>) -> Finding {
        let table = self.table;
        let is_constant = table.default.is_some() && !self.effective.contains(&true);
        match (rule.filter(|_| !is_constant), &table.default) {
            (Some(rule), _) => finding.at(&table.file, rule.line).on_rule(rule.label()),
            (None, Some(default)) => finding
                .at(&table.file, default.line)
                .on_rule(Table::DEFAULT_LABEL),
            (None, None) => finding.at(&table.file, table.line),
        }
    }
}

#[derive(Default)]
struct Report {
    findings: Vec<Finding>,
    unchecked: IndexSet<String>,
    /// The provisions whose idle tests a finding on a row already explains.
    explained: HashSet<usize>,
    /// The idle inputs that a finding already accounts for, by table and column.
    accounted: HashSet<(String, usize)>,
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
    let cited: Vec<&Clause> = cited.collect();
    let provisions = logic::read_marked(source, cited.iter().copied(), &marks(decision, source));
    let law = Law::new(source, &provisions);
    let nodes = decision.nodes().iter();
    let decisions = nodes.filter(|it| matches!(it.kind, NodeKind::Decision { .. }));
    let decisions = HashSet::from_iter(decisions.map(|node| &node.id));
    let ties: Vec<Ties<'_>> = decision
        .tables()
        .iter()
        .map(|table| Ties::new(table, &decisions, &law))
        .collect();
    let mut tables_of: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (at, ties) in ties.iter().enumerate() {
        ties.provisions
            .iter()
            .for_each(|&provision| tables_of.entry(provision).or_default().push(at));
    }
    let is_alone = |at: &usize| tables_of[at].len() == 1;
    let joint: Vec<_> = ties
        .iter()
        .map(|it| joint::provisions(&law, it.provisions.iter().copied().filter(is_alone)))
        .collect();
    let (mut report, mut steps, mut tables) = (Report::default(), MAX_STEPS, Vec::new());
    for ((table, ties), joint) in decision.tables().iter().zip(ties).zip(&joint) {
        let allowed = steps.min(MAX_TABLE_STEPS);
        let mut behaviour = Behaviour::new(table, allowed);
        let effective = behaviour.effective();
        let mapped = Mapped {
            table,
            ties,
            effective,
        };
        let comparison = |at, stated| mismatch::Comparison {
            law: &law,
            mapped: &mapped,
            provision: at,
            stated,
            is_alone: is_alone(&at),
            takes_facts: decision.workflow().is_none(),
        };
        let known = report.findings.len();
        for &at in &mapped.ties.provisions {
            comparison(at, &provisions[at]).run(&mut behaviour, &mut report);
        }
        for (at, provision) in joint {
            if report.findings.len() == known {
                comparison(*at, provision).run(&mut behaviour, &mut report);
            }
        }
        if mapped.ties.provisions.len() > joint::MAX_JOINED {
            report.unchecked.insert(format!(
                "“{}” maps many provisions, so how they combine with each other was not checked.",
                table.id
            ));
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
    let above = cited.iter().flat_map(|it| logic::ancestry(source, it));
    unread::find(
        &law,
        &tables,
        &above.map(|it| it.id.as_str()).collect(),
        &mut report,
    );
    report.findings.extend(mismatches);
    add(report, checked);
}

/// What the inputs cite. Those of a table that gives only amounts choose among tiers instead.
fn marks<'s>(decision: &Decision, source: &'s Source) -> Marks<'s> {
    let decides = |table: &&Table| {
        table
            .outputs
            .iter()
            .any(|it| it.domain.ty != ValueType::Number)
    };
    let inputs = decision
        .tables()
        .iter()
        .filter(decides)
        .flat_map(|table| &table.inputs);
    Marks::new(source, inputs.flat_map(|input| innermost(input, source)))
}

/// What an input cites, without the lead-ins that it cites along with their limbs.
fn innermost<'s>(input: &Input, source: &'s Source) -> Vec<(&'s Clause, Option<Range<usize>>)> {
    let cited = input.cites.iter().flat_map(|it| ties::cited(it, source));
    let mut cited: Vec<_> = cited
        .filter_map(|(id, quoted)| Some((source.clause(id)?, quoted)))
        .collect();
    let above = cited
        .iter()
        .flat_map(|it| logic::ancestry(source, it.0).skip(1));
    let above: HashSet<&str> = above.map(|it| it.id.as_str()).collect();
    cited.retain(|it| !above.contains(it.0.id.as_str()));
    cited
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
