//! A draft's logic as text that is the same however its files are laid out.

use serde_json::{Value as Json, json};

use super::{Decision, Domain, Node, NodeKind, OutputCell, Rule, Shape, Table};
use crate::policy::RulePlace;
use crate::wording::single_spaced;

/// All that decides an outcome. Drafts with equal outlines behave alike.
pub(super) fn logic(decision: &Decision) -> Json {
    let Some(workflow) = &decision.workflow else {
        return decision.tables.iter().map(table_logic).collect();
    };
    let supplied = workflow
        .supplied()
        .map(|(name, shape)| (name, shape_logic(shape)));
    let nodes = (workflow.nodes.iter()).map(|node| (&node.id, node_logic(decision, node)));
    let tables: Json = (decision.tables.iter())
        .map(|it| (&it.id, table_logic(it)))
        .collect();
    json!({"supplied": Json::from_iter(supplied), "nodes": Json::from_iter(nodes), "tables": tables})
}

fn node_logic(decision: &Decision, node: &Node) -> Json {
    let mut inputs: Vec<&String> = node.inputs.iter().collect();
    inputs.sort();
    match &node.kind {
        NodeKind::Decision {
            table,
            requires_human,
            decided_by,
        } => json!([
            inputs,
            decision.tables[*table].id,
            requires_human,
            decided_by
        ]),
        NodeKind::Expression(expression) => json!([inputs, tight(expression.text())]),
        NodeKind::Edge { .. } => Json::Null,
        NodeKind::Todo { fact, .. } => json!(fact),
    }
}

pub(super) fn shape_logic(shape: &Shape) -> Json {
    match shape {
        Shape::Typed(domain) => domain_logic(domain),
        Shape::Schema(gate) => json!([gate.schema, gate.nullable]),
        Shape::Unknown => Json::Null,
    }
}

fn domain_logic(domain: &Domain) -> Json {
    let values: Vec<String> = domain.values.iter().map(ToString::to_string).collect();
    json!([domain.ty, values, domain.nullable])
}

fn table_logic(table: &Table) -> Json {
    let inputs = table.inputs.iter().map(|input| {
        let expression = tight(input.expression.text());
        json!([
            input.name,
            expression,
            domain_logic(&input.domain),
            input.question
        ])
    });
    let outputs = (table.outputs.iter()).map(|it| json!([it.name, domain_logic(&it.domain)]));
    let row = |then: &[OutputCell]| Json::from_iter(then.iter().map(|it| tight(&it.to_string())));
    let rules = table.rules.iter().map(|rule| {
        let when = rule
            .when
            .iter()
            .map(|cell| json!([cell.column, tight(cell.tests.text())]));
        json!([Json::from_iter(when), row(&rule.then)])
    });
    json!([
        table.hit_policy,
        table.aggregation,
        Json::from_iter(inputs),
        Json::from_iter(outputs),
        Json::from_iter(rules),
        table.default.as_ref().map(|default| row(&default.then)),
    ])
}

/// FEEL without the spaces that cannot matter: those around comparisons, commas and brackets, and repeats.
/// A name may hold other punctuation, as `a-b` does, so spaces around that are kept.
fn tight(text: &str) -> String {
    let is_separator = |c: char| "<>=,()[]".contains(c);
    // Comments and curly quotes would hide where text starts and ends.
    if text.contains("//") || text.contains("/*") || text.contains(['“', '”']) {
        return text.to_owned();
    }
    let mut tight = String::with_capacity(text.len());
    let (mut quoted, mut escaped, mut spaced) = (false, false, false);
    for c in text.chars() {
        if !quoted && c.is_whitespace() {
            spaced = true;
            continue;
        }
        if std::mem::take(&mut spaced) && !is_separator(c) && !tight.ends_with(is_separator) {
            tight.push(' ');
        }
        tight.push(c);
        quoted ^= !escaped && c == '"';
        escaped = quoted && !escaped && c == '\\';
    }
    tight
}

pub(super) fn rule_places(decision: &Decision) -> Vec<RulePlace> {
    let mut places = Vec::new();
    for table in &decision.tables {
        let place = |rule, named, line, text| RulePlace {
            file: table.file.clone(),
            rule,
            named,
            line,
            text,
        };
        let rules = table.rules.iter();
        places.extend(
            rules.map(|it| place(it.label(), it.id.is_some(), it.line, rule_text(table, it))),
        );
        places.extend(table.default.iter().map(|default| {
            let text = format!("otherwise → {}", row_text(table, &default.then));
            place(Table::DEFAULT_LABEL.to_owned(), true, default.line, text)
        }));
    }
    if let Some(workflow) = &decision.workflow {
        places.extend(workflow.nodes.iter().map(|node| RulePlace {
            file: workflow.file.clone(),
            rule: node.id.clone(),
            named: true,
            line: node.line,
            text: format!("{}: {}", node.id, node_text(decision, node)),
        }));
    }
    places.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    places
}

fn rule_text(table: &Table, rule: &Rule) -> String {
    let cells = rule.when.iter();
    let cells = cells.map(|cell| {
        format!(
            "{}: {}",
            table.inputs[cell.column].name,
            cell.tests.describe()
        )
    });
    let when = Vec::from_iter(cells).join("; ");
    let when = if when.is_empty() { "always" } else { &when };
    format!("{when} → {}", row_text(table, &rule.then))
}

fn row_text(table: &Table, then: &[OutputCell]) -> String {
    let cells = table.outputs.iter().zip(then);
    let cells = cells
        .map(|(output, cell)| format!("{}: {}", output.name, single_spaced(&cell.to_string())));
    Vec::from_iter(cells).join("; ")
}

fn node_text(decision: &Decision, node: &Node) -> String {
    match &node.kind {
        NodeKind::Edge { agent, .. } => format!("from the agent {}", single_spaced(agent)),
        NodeKind::Decision { table, .. } => format!("the table {}", decision.tables[*table].id),
        NodeKind::Expression(expression) => single_spaced(expression.text()),
        NodeKind::Todo { fact, .. } => format!("TODO {}", single_spaced(fact)),
    }
}
