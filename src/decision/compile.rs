//! Turns a draft's files into a [`Decision`], or into every reason why they are not one.

mod cell;
mod columns;
pub(super) mod graph;
mod layout;
mod literal;
pub(super) mod provenance;
mod table;
mod workflow;

use std::collections::{BTreeSet, HashMap};

pub use layout::recognises;

use super::report::{Report, listed};
use super::{Decision, NodeKind, Table, cases, facts, judgement};
use crate::files::Files;
use crate::finding::Finding;
use crate::policy::Malformed;
use columns::Names;
use layout::Layout;

pub(super) fn compile(files: &Files) -> Result<Decision, Malformed> {
    let mut report = Report::default();
    let mut layout = Layout::read(files, &mut report);
    let (workflow, tables) = match layout.workflow.clone() {
        Some((file, root)) => workflow::read(file, root.as_ref(), &mut layout, &mut report),
        None => (None, lone_table(&layout, &mut report)),
    };
    check_table_ids(&tables, &mut report);
    let mut decision = Decision {
        tables,
        workflow,
        tests: Vec::new(),
        judgements: Default::default(),
        supplied: BTreeSet::new(),
        read_as_output: BTreeSet::new(),
        idle_files: layout.idle_files(),
        direct: Default::default(),
        was_brief: Default::default(),
    };
    decision.judgements = judgement::gather(&decision, &mut report);
    decision.supplied = facts::supplied_keys(&decision);
    decision.read_as_output = read_as_output(&decision);
    decision.tests = cases::read(&decision, &layout.tests, &mut report);
    if report.count() == 0 {
        return Ok(decision);
    }
    Err(Malformed {
        findings: report.finish(),
        claims: layout.claims,
    })
}

fn lone_table(layout: &Layout<'_>, report: &mut Report) -> Vec<Table> {
    if layout.tables.len() > 1 {
        let message = format!(
            "There are several tables ({}), and no workflow that says how they fit together.",
            listed(layout.tables.keys())
        );
        let remedy = "Add workflow.yaml with a node for each, as in \
            {id: fee, decision: tables/fee.dmn.yaml, inputs: [loan]}, or submit each as its own draft.";
        report.push(Finding::error("no_workflow", message).with_remedy(remedy));
    } else if layout.tables.is_empty() && report.count() == 0 {
        let finding = Finding::error("no_table", "The draft has no table and no workflow.");
        report.push(finding.with_remedy("Add a table such as tables/late_fee.dmn.yaml."));
    }
    let tables = layout.tables.iter();
    tables
        .filter_map(|(file, root)| table::read(file, root.as_ref()?, &Names::open(), report))
        .collect()
}

fn check_table_ids(tables: &[Table], report: &mut Report) {
    let mut files = HashMap::new();
    for table in tables.iter().filter(|table| !table.id.is_empty()) {
        if let Some(first) = files.insert(&table.id, &table.file) {
            let message = format!("The id “{}” is also that of {first}.", table.id);
            let finding = Finding::error("duplicate_name", message).at(&table.file, table.line);
            report.push(finding.with_remedy("Give each table its own id."));
        }
    }
}

fn read_as_output(decision: &Decision) -> BTreeSet<String> {
    let is_single = |kind: &NodeKind| matches!(kind, NodeKind::Decision { table, .. } if decision.tables[*table].outputs.len() == 1);
    let nodes = decision.nodes().iter().filter(|node| is_single(&node.kind));
    let single: BTreeSet<&String> = nodes.map(|node| &node.id).collect();
    let paths = decision
        .paths_read()
        .filter(|path| path.get(1).is_some_and(|field| field == Table::ONLY_OUTPUT));
    let roots = paths.filter_map(|path| path.into_iter().next());
    roots.filter(|root| single.contains(root)).collect()
}
