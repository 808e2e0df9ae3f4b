//! A workflow in words: its facts and steps. This is also the text equivalent of its drawing.

use askama::Template;

use super::review::table_element;
use super::table::allowed;
use crate::decision::{Decision, Node, NodeKind, Shape, Workflow};
use crate::service::Result;
use crate::web::markup::{Link, Markup, element_id};
use crate::web::review::desk::Desk;
use crate::web::review::parts::rule_element;
use crate::web::review::row::Row;

/// What a box in a workflow is. It displays as its class.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Sort {
    Fact,
    Edge,
    Decision,
    HumanDecision,
    Expression,
    Todo,
}

impl Sort {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Fact => "Fact of record",
            Self::Edge => "From an agent",
            Self::Decision => "Decision table",
            Self::HumanDecision => "A person decides",
            Self::Expression => "Calculation",
            Self::Todo => "To do",
        }
    }
}

pub fn fact_element(name: &str) -> String {
    element_id("fact", &[name])
}

fn shape_in_words(shape: &Shape) -> String {
    match shape {
        Shape::Typed(domain) => allowed(domain),
        Shape::Schema(gate) => match &gate.file {
            Some(file) => format!("whatever fits the schema {file}"),
            None => "whatever fits its schema".to_owned(),
        },
        Shape::Unknown => "not yet said".to_owned(),
    }
}

/// A node's sort, and what it does: a sentence, or an expression's own text.
pub fn describe(decision: &Decision, node: &Node) -> (Sort, String) {
    match &node.kind {
        NodeKind::Edge { agent, gate } => (
            Sort::Edge,
            format!(
                "The caller's agent {agent} supplies it. Allowed: {}.",
                shape_in_words(gate)
            ),
        ),
        NodeKind::Decision {
            table,
            requires_human,
            decided_by,
        } => {
            let title = decision.tables()[*table].title();
            if !requires_human {
                return (Sort::Decision, format!("The table “{title}” decides."));
            }
            let person = decided_by.as_deref().unwrap_or("a person");
            (
                Sort::HumanDecision,
                format!("The table “{title}” recommends, and {person} accepts or overrides that."),
            )
        }
        NodeKind::Expression(expression) => (Sort::Expression, expression.text().to_owned()),
        NodeKind::Todo { fact, .. } => (
            Sort::Todo,
            format!("A person must settle where “{fact}” comes from."),
        ),
    }
}

/// A link to the table behind a node, if it has one.
pub fn table_link(desk: &Desk<'_>, decision: &Decision, node: &Node) -> Option<Link> {
    let NodeKind::Decision { table, .. } = node.kind else {
        return None;
    };
    let table = &decision.tables()[table];
    Some(Link::new(
        desk.part_href(&table_element(table)),
        table.title(),
    ))
}

struct Step<'a> {
    node: &'a Node,
    sort: Sort,
    does: String,
    table: Option<Link>,
    row: Row,
}

struct FactRow<'a> {
    name: &'a str,
    element: String,
    allowed: String,
}

#[derive(Template)]
#[template(path = "decision/review_steps.html")]
struct WorkflowView<'a> {
    workflow: &'a Workflow,
    drawing: Markup,
    facts: Vec<FactRow<'a>>,
    steps: Vec<Step<'a>>,
    has_controls: bool,
}

/// Draws the steps that are on this page; nothing, if they are all on others.
pub fn draw(
    desk: &Desk<'_>,
    decision: &Decision,
    workflow: &Workflow,
    drawing: Markup,
) -> Result<Markup> {
    let mut steps = Vec::new();
    for node in &workflow.nodes {
        let element = rule_element(&workflow.file, &node.id);
        if desk.shows(&element) {
            let (sort, does) = describe(decision, node);
            steps.push(Step {
                node,
                sort,
                does,
                table: table_link(desk, decision, node),
                row: desk.row(&element)?,
            });
        }
    }
    if steps.is_empty() {
        return Ok(Markup::default());
    }
    let facts = workflow.input_data.iter().map(|fact| FactRow {
        name: &fact.name,
        element: fact_element(&fact.name),
        allowed: shape_in_words(&fact.shape),
    });
    Markup::of(&WorkflowView {
        workflow,
        drawing,
        facts: facts.collect(),
        steps,
        has_controls: desk.can_annotate(),
    })
}
