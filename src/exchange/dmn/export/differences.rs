//! Says where another engine will not do what the draft does.

use std::collections::HashSet;

use super::Translator;
use crate::decision::annex::add_capped;
use crate::decision::{Aggregation, Decision, NodeKind, Shape, Table};
use crate::finding::Finding;
use crate::wording::{excerpt, list};

/// The functions that DMN 1.3 lacks, or defines otherwise.
const FUNCTIONS: [(&str, &str); 8] = [
    ("trim", "is not in DMN"),
    ("last day of month", "is not in DMN"),
    ("round up", "needs DMN 1.4"),
    ("round down", "needs DMN 1.4"),
    ("round half up", "needs DMN 1.4"),
    ("round half down", "needs DMN 1.4"),
    ("string join", "needs DMN 1.4"),
    ("sum", "gives 0 for an empty list here, and null in DMN"),
];

fn change(message: String) -> Finding {
    Finding::warning("export_change", message)
}

pub fn of(decision: &Decision, translator: Translator<'_>) -> Vec<Finding> {
    let functions = FUNCTIONS
        .iter()
        .filter(|(name, _)| translator.functions.contains(name));
    let functions = functions.map(|(name, how)| change(format!("The function “{name}” {how}.")));
    let cells = translator.doubtful.iter().map(|it| {
        change(format!("DMN's cells cannot name a column, so “{}” has the column's expression instead. A name in that may be hidden there.", excerpt(it)))
    });
    let tables = decision.tables().iter().flat_map(in_table);
    let mut notes = Vec::new();
    add_capped(
        &mut notes,
        in_workflow(decision)
            .into_iter()
            .chain(tables)
            .chain(functions)
            .chain(cells),
        "differences",
    );
    let general = [
        "Another engine runs the model without any sign-off. Where a fact is missing or wrong, or no rule matches, it gives null or a default and not an error. A table with one output gives that value and not a record.",
        "The draft's own files travel in an extension element, with its citations, judgements, unmapped clauses, schemas and tests. Other tools ignore it, and some remove it when they save.",
    ];
    notes.extend(general.map(|it| Finding::info("export_note", it)));
    notes
}

fn in_workflow(decision: &Decision) -> Vec<Finding> {
    let Some(workflow) = decision.workflow() else {
        return Vec::new();
    };
    let nodes = workflow.nodes.iter().filter_map(|node| {
        let what = match node.kind {
            _ if node.requires_human() => {
                "is a person's decision. Another engine takes the table's recommendation as final"
            }
            NodeKind::Todo { .. } => "is an open TODO. It leaves as input data",
            _ => return None,
        };
        Some(change(format!("“{}” {what}.", node.id)).at(&workflow.file, node.line))
    });
    let gated = workflow
        .supplied()
        .filter(|(_, shape)| matches!(shape, Shape::Schema(_)));
    let gated = Vec::from_iter(gated.map(|(name, _)| format!("“{name}”")));
    let schemas = (!gated.is_empty()).then(|| {
        change(format!("Another engine checks only the types and listed values of {}, and not the rest of a schema.", list(gated))).in_file(&workflow.file)
    });
    nodes.chain(schemas).collect()
}

fn in_table(table: &Table) -> Vec<Finding> {
    let judgements = table
        .inputs
        .iter()
        .filter(|it| it.question.is_some())
        .map(|input| {
            change(format!(
                "“{}” is for a person to judge. Another engine takes it from the caller.",
                input.name
            ))
            .at(&table.file, input.line)
        });
    let outputs = HashSet::<String>::from_iter(table.rules.iter().map(|it| it.then[0].to_string()));
    let what = match table.aggregation {
        Some(Aggregation::Count) if outputs.len() < table.rules.len() => {
            Some("counts every match. Some engines count each output once")
        }
        Some(_) if table.outputs[0].domain.nullable => {
            Some("aggregates null. Some engines skip it")
        }
        _ if table.default.is_some() && table.gives_list() => {
            Some("gives its default as a list of one. Some engines give it bare")
        }
        _ => table
            .default
            .as_ref()
            .map(|_| "has a default, which not every engine applies"),
    };
    let whole = what.map(|it| {
        change(format!("“{}” {it}.", excerpt(table.title()))).at(&table.file, table.line)
    });
    judgements.chain(whole).collect()
}
