//! A workflow drawn as SVG: a box for each fact and step, and an arrow to each step that reads it.

mod layout;

use std::collections::HashMap;

use askama::Template;

use super::steps::{self, Sort};
use crate::decision::{Decision, Workflow};
use crate::service::Result;
use crate::web::markup::Markup;
use crate::web::review::desk::Desk;
use crate::web::review::parts::rule_element;
use layout::{BOX_HEIGHT, BOX_WIDTH, Drawing};

/// Past these a drawing is a tangle, and the list of steps serves better.
const MAX_BOXES: usize = 120;
const MAX_ARROWS: usize = 400;

/// How many characters fit across a box, which has room for two lines.
const LINE_CHARS: usize = 18;

struct Shape<'a> {
    name: &'a str,
    sort: Sort,
    href: String,
}

impl Shape<'_> {
    /// The name on one or two lines. The box's title, and the list of steps, have all of it.
    fn lines(&self) -> Vec<String> {
        let name: Vec<char> = self.name.chars().collect();
        if name.len() <= LINE_CHARS {
            return vec![self.name.to_owned()];
        }
        let gap = name[..LINE_CHARS].iter().rposition(|c| "_-. ".contains(*c));
        let (first, rest) = name.split_at(gap.map_or(LINE_CHARS, |gap| gap + 1));
        let second = match rest.len() > LINE_CHARS {
            true => String::from_iter(&rest[..LINE_CHARS - 1]) + "…",
            false => String::from_iter(rest),
        };
        vec![String::from_iter(first), second]
    }
}

#[derive(Template)]
#[template(path = "decision/review_graph.html")]
struct Graph<'a> {
    shapes: Vec<Shape<'a>>,
    drawing: Drawing,
    box_width: usize,
    box_height: usize,
}

/// Empty where the workflow is too large to draw.
pub fn draw(desk: &Desk<'_>, decision: &Decision, workflow: &Workflow) -> Result<Markup> {
    let arrows: usize = workflow.nodes.iter().map(|node| node.inputs.len()).sum();
    if workflow.input_data.len() + workflow.nodes.len() > MAX_BOXES || arrows > MAX_ARROWS {
        return Ok(Markup::default());
    }
    let facts = workflow.input_data.iter().map(|fact| Shape {
        name: &fact.name,
        sort: Sort::Fact,
        href: format!("#{}", steps::fact_element(&fact.name)),
    });
    let nodes = workflow.nodes.iter().map(|node| Shape {
        name: &node.id,
        sort: steps::describe(decision, node).0,
        href: match steps::table_link(desk, decision, node) {
            Some(table) => table.href,
            None => desk.part_href(&rule_element(&workflow.file, &node.id)),
        },
    });
    let shapes: Vec<Shape<'_>> = facts.chain(nodes).collect();
    let index: HashMap<&str, usize> = shapes.iter().map(|shape| shape.name).zip(0..).collect();
    let mut reads = vec![Vec::new(); workflow.input_data.len()];
    for node in &workflow.nodes {
        reads.push(
            node.inputs
                .iter()
                .filter_map(|name| index.get(name.as_str()).copied())
                .collect(),
        );
    }
    Markup::of(&Graph {
        shapes,
        drawing: layout::arrange(&reads),
        box_width: BOX_WIDTH,
        box_height: BOX_HEIGHT,
    })
}
