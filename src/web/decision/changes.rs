//! Every part of a decision as sheets, for the comparison of two revisions.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde_json::Value as Json;

use super::table::unit;
use super::words::{hit_policy_in_words, output_in_words};
use crate::decision::{
    Citation, Decision, Domain, Expectation, Node, NodeKind, OutputCell, Provenance, Rule, Shape,
    Table,
};
use crate::policy::RulePlace;
use crate::service::content::Content;
use crate::web::changes::sheet::{Cell, Column, Row, Sheet, SheetChange, Subject};

const ANY: &str = "any";

/// The rules of a revision by file and label.
type Places<'a> = HashMap<(&'a str, &'a str), &'a RulePlace>;

pub fn sheets(before: &Content, after: &Content) -> Vec<SheetChange> {
    let (Some(old), Some(new)) = (Decision::of(&*before.policy), Decision::of(&*after.policy))
    else {
        return Vec::new();
    };
    let whole = |title, noun, sheet: fn(&Decision) -> Sheet| {
        SheetChange::new(title, noun, sheet(old), sheet(new))
    };
    let mut sheets = vec![
        whole("Workflow", "detail", workflow_details),
        whole("Workflow: facts of record", "fact", facts_of_record),
        whole("Workflow: steps", "step", nodes),
    ];
    let places = (places(before), places(after));
    let has_workflow = old.workflow().or(new.workflow()).is_some();
    for (old, new) in pair_tables(old.tables(), new.tables()) {
        let title = |part: &str| match new.or(old).filter(|_| has_workflow) {
            Some(table) => format!("{part} of {}", table.title()),
            None => part.to_owned(),
        };
        let rules_of = |table: Option<&Table>, places| {
            table.map(|table| rules(table, places)).unwrap_or_default()
        };
        let part = |name, noun, sheet: fn(&Table) -> Sheet| {
            let [before, after] = [old, new].map(|table| table.map(sheet).unwrap_or_default());
            SheetChange::new(title(name), noun, before, after)
        };
        sheets.extend([
            SheetChange::new(
                title("Rules"),
                "rule",
                rules_of(old, &places.0),
                rules_of(new, &places.1),
            ),
            part("Inputs", "input", inputs),
            part("Outputs", "output", outputs),
            part("Hit policy and details", "detail", table_details),
        ]);
    }
    sheets.extend([
        whole("Schemas", "requirement", schemas),
        whole("Tests", "test", tests),
    ]);
    sheets
}

fn places(content: &Content) -> Places<'_> {
    let keyed = content
        .rules
        .iter()
        .map(|place| ((place.file.as_str(), place.rule.as_str()), place));
    keyed.collect()
}

/// Tables pair by id, then by file. A lone table continues a lone table, whatever it is called.
fn pair_tables<'a>(
    before: &'a [Table],
    after: &'a [Table],
) -> Vec<(Option<&'a Table>, Option<&'a Table>)> {
    if let ([old], [new]) = (before, after) {
        return vec![(Some(old), Some(new))];
    }
    let mut by_id: IndexMap<&str, &Table> = before
        .iter()
        .map(|table| (table.id.as_str(), table))
        .collect();
    let mut pairs: Vec<_> = (after.iter())
        .map(|new| (by_id.swap_remove(new.id.as_str()), Some(new)))
        .collect();
    let mut by_file: IndexMap<&str, &Table> = by_id
        .into_values()
        .map(|table| (table.file.as_str(), table))
        .collect();
    for (old, new) in &mut pairs {
        *old = old.or_else(|| by_file.swap_remove(new.as_ref()?.file.as_str()));
    }
    pairs.extend(by_file.into_values().map(|old| (Some(old), None)));
    pairs
}

fn citations(cites: &[Citation]) -> String {
    let one = |cite: &Citation| {
        let quote = cite.quote.iter().map(|quote| format!("“{quote}”"));
        Vec::from_iter(cite.clause.iter().cloned().chain(quote)).join(" ")
    };
    Vec::from_iter(cites.iter().map(one)).join("; ")
}

fn origin(provenance: &Provenance) -> [(&'static str, Option<String>); 5] {
    let claim = provenance.claim.clone().unwrap_or_default();
    [
        ("Source, in its own words", provenance.source.clone()),
        ("Declared source", claim.source),
        ("Declared source document", claim.source_doc),
        ("Declared source SHA-256", claim.source_sha256),
        ("Declared model", claim.generated_by),
    ]
}

fn table_details(table: &Table) -> Sheet {
    let policy = match table.aggregation {
        Some(aggregation) => format!("{} {aggregation}", table.hit_policy),
        None => table.hit_policy.to_string(),
    };
    let details = [
        ("Hit policy", Some(policy)),
        (
            "How rules combine",
            Some(hit_policy_in_words(table.hit_policy, table.aggregation).to_owned()),
        ),
        ("Id", Some(table.id.clone())),
        ("Name", table.name.clone()),
        ("Version", table.version.clone()),
        ("File", Some(table.file.clone())),
        ("Cites", Some(citations(&table.cites))),
    ];
    Sheet::of_details(details.into_iter().chain(origin(&table.provenance)))
}

/// The type, and the values allowed in their order of priority.
fn domain(domain: &Domain) -> [String; 2] {
    let null = if domain.nullable { ", or no value" } else { "" };
    let values = domain.values.iter().map(|value| value.describe());
    [
        format!("{}{null}", unit(domain.ty)),
        Vec::from_iter(values).join(", "),
    ]
}

fn at_line(file: &str, line: usize) -> Subject {
    let file = file.to_owned();
    Subject::Line { file, line }
}

fn inputs(table: &Table) -> Sheet {
    let rows = table.inputs.iter().map(|input| {
        let [ty, values] = domain(&input.domain);
        let supplier = if input.question.is_some() {
            "a person’s judgement"
        } else {
            "the facts"
        };
        let cells = [
            ty,
            values,
            input.expression.to_string(),
            supplier.to_owned(),
            citations(&input.cites),
        ];
        Row::named(&input.name, cells).about(at_line(&table.file, input.line))
    });
    Sheet::new(
        &[
            "Type",
            "Allowed values",
            "Expression",
            "Comes from",
            "Cites",
        ],
        rows,
    )
}

fn outputs(table: &Table) -> Sheet {
    let rows = (table.outputs.iter()).map(|output| {
        Row::named(&output.name, domain(&output.domain)).about(at_line(&table.file, output.line))
    });
    Sheet::new(&["Type", "Allowed values"], rows)
}

fn rules(table: &Table, places: &Places<'_>) -> Sheet {
    let column = |group, name: &String, absent| Column {
        group,
        name: name.clone(),
        absent,
    };
    let mut columns = vec![Column::from("Id")];
    columns.extend(
        table
            .inputs
            .iter()
            .map(|input| column("When", &input.name, ANY)),
    );
    columns.extend(
        table
            .outputs
            .iter()
            .map(|output| column("Then", &output.name, "")),
    );
    columns.extend(["Cites", "Note"].map(Column::from));

    let row = |label: &str, rule: String, cells: Vec<Cell>| {
        let mut row = Row::named(label, cells);
        if let Some(place) = places.get(&(table.file.as_str(), rule.as_str())) {
            // The tables are already paired, so a renamed file keeps its rules.
            row.identity = RulePlace {
                file: String::new(),
                ..(*place).clone()
            };
        }
        let file = table.file.clone();
        row.about(Subject::Rule { file, rule })
    };
    let rules = (table.rules.iter()).map(|rule| {
        row(
            &rule.number.to_string(),
            rule.label(),
            rule_cells(table, rule),
        )
    });
    let default = table.default.iter().map(|default| {
        let mut cells = vec![Cell::default()];
        cells.extend(table.inputs.iter().map(|_| Cell::from(ANY)));
        cells.extend(default.then.iter().map(output_cell));
        cells.extend([citations(&table.cites).into(), Cell::default()]);
        row("Default", Table::DEFAULT_LABEL.to_owned(), cells)
    });
    let rows = rules.chain(default).collect();
    Sheet { columns, rows }
}

fn rule_cells(table: &Table, rule: &Rule) -> Vec<Cell> {
    let mut cells = vec![Cell::from(rule.id.clone().unwrap_or_default())];
    cells.extend(
        (0..table.inputs.len()).map(|column| match rule.cell(column) {
            Some(condition) => Cell {
                words: condition.tests.describe(),
                written: condition.tests.to_string(),
            },
            None => ANY.into(),
        }),
    );
    cells.extend(rule.then.iter().map(output_cell));
    cells.extend(
        [
            citations(&rule.cites),
            rule.annotation.clone().unwrap_or_default(),
        ]
        .map(Cell::from),
    );
    cells
}

fn output_cell(cell: &OutputCell) -> Cell {
    Cell {
        words: output_in_words(cell),
        written: cell.to_string(),
    }
}

fn workflow_details(decision: &Decision) -> Sheet {
    let details = decision.workflow().into_iter().flat_map(|workflow| {
        let own = [
            ("Name", workflow.name.clone()),
            ("Version", workflow.version.clone()),
            ("File", Some(workflow.file.clone())),
        ];
        own.into_iter().chain(origin(&workflow.provenance))
    });
    Sheet::of_details(details)
}

/// What a schema requires is compared apart, by [`schemas`].
fn shape(shape: &Shape) -> [String; 2] {
    match shape {
        Shape::Typed(typed) => domain(typed),
        Shape::Schema(gate) => {
            let null = if gate.nullable { ", or no value" } else { "" };
            let file = gate.file.as_deref().unwrap_or("in the workflow");
            [format!("the schema {file}{null}"), String::new()]
        }
        Shape::Unknown => Default::default(),
    }
}

fn facts_of_record(decision: &Decision) -> Sheet {
    let rows = decision.workflow().into_iter().flat_map(|workflow| {
        let facts = workflow.input_data.iter();
        facts.map(|fact| {
            Row::named(&fact.name, shape(&fact.shape)).about(at_line(&workflow.file, fact.line))
        })
    });
    Sheet::new(&["Type", "Allowed values"], rows)
}

fn nodes(decision: &Decision) -> Sheet {
    let rows = decision.workflow().into_iter().flat_map(|workflow| {
        workflow.nodes.iter().map(|node| {
            let (file, rule) = (workflow.file.clone(), node.id.clone());
            Row::named(&node.id, node_cells(decision, node)).about(Subject::Rule { file, rule })
        })
    });
    Sheet::new(
        &["What it is", "Reads", "Type", "Decided by", "Cites"],
        rows,
    )
}

fn node_cells(decision: &Decision, node: &Node) -> [String; 5] {
    let (mut ty, mut decider, mut cites) = (String::new(), String::new(), node.cites.clone());
    let what = match &node.kind {
        NodeKind::Edge { agent, gate } => {
            [ty, _] = shape(gate);
            format!("from the agent {agent}")
        }
        NodeKind::Decision {
            table,
            requires_human,
            decided_by,
        } => {
            let who = if *requires_human {
                "a person"
            } else {
                "the table"
            };
            decider = decided_by
                .iter()
                .fold(who.to_owned(), |who, role| format!("{who} ({role})"));
            format!("the table {}", decision.tables()[*table].id)
        }
        NodeKind::Expression(expression) => format!("the formula {expression}"),
        NodeKind::Todo {
            fact,
            clause,
            shape: declared,
        } => {
            [ty, _] = shape(declared);
            cites.extend(clause.clone());
            format!("TODO: {fact}")
        }
    };
    [what, node.inputs.join(", "), ty, decider, citations(&cites)]
}

/// Each schema with its references written out, so a change shows at every fact that it affects.
fn schemas(decision: &Decision) -> Sheet {
    let mut rows = Vec::new();
    for (name, shape) in decision
        .workflow()
        .into_iter()
        .flat_map(|workflow| workflow.supplied())
    {
        if let Shape::Schema(gate) = shape {
            keywords(name, &gate.schema, &mut rows);
        }
    }
    Sheet::new(&["Value"], rows)
}

fn keywords(path: &str, schema: &Json, rows: &mut Vec<Row>) {
    match schema.as_object().filter(|keys| !keys.is_empty()) {
        Some(keys) => {
            (keys.iter()).for_each(|(key, part)| keywords(&format!("{path} › {key}"), part, rows))
        }
        None => rows.push(Row::named(path, [spaced(schema)])),
    }
}

/// JSON on one line, with spaces at which it can wrap and be compared.
fn spaced(json: &Json) -> String {
    match json {
        Json::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(spaced)).join(", ")),
        Json::Object(fields) => {
            let fields = fields
                .iter()
                .map(|(name, value)| format!("{name}: {}", spaced(value)));
            format!("{{{}}}", Vec::from_iter(fields).join(", "))
        }
        _ => json.to_string(),
    }
}

fn tests(decision: &Decision) -> Sheet {
    let rows = decision.tests().iter().map(|test| {
        let expected = match &test.expect {
            Expectation::Outputs(outputs) => spaced(outputs),
            Expectation::Error(code) => format!("the error {code}"),
            Expectation::AwaitingJudgement => "a wait for judgement".to_owned(),
        };
        Row::named(&test.name, [spaced(&test.inputs), expected])
            .about(at_line(&test.file, test.line))
    });
    Sheet::new(&["Inputs", "Expects"], rows)
}
