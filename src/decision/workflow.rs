//! A workflow as compiled: the facts that a caller supplies and the nodes that work on them.

use super::{Citation, Domain, Gate, Provenance};
use crate::feel::{Expression, Type};
use crate::finding::Finding;

#[derive(Debug)]
pub struct Workflow {
    pub file: String,
    pub name: Option<String>,
    pub version: Option<String>,
    pub input_data: Vec<FactOfRecord>,
    /// Each comes after those that it reads, and otherwise in the order written.
    pub nodes: Vec<Node>,
    pub provenance: Provenance,
    /// What an import left out or changed.
    pub(super) import_notes: Vec<Finding>,
}

#[derive(Debug)]
pub struct FactOfRecord {
    pub name: String,
    pub line: usize,
    pub shape: Shape,
}

/// What a supplied value must be.
#[derive(Debug)]
pub enum Shape {
    Typed(Domain),
    Schema(Gate),
    /// Only a TODO may leave it unsaid.
    Unknown,
}

#[derive(Debug)]
pub struct Node {
    pub id: String,
    pub line: usize,
    /// The facts and nodes that it lists, then any other facts that it reads.
    pub inputs: Vec<String>,
    pub kind: NodeKind,
    pub cites: Vec<Citation>,
}

#[derive(Debug)]
pub enum NodeKind {
    /// The caller's own agent produces it.
    Edge {
        agent: String,
        gate: Shape,
    },
    Decision {
        /// An index into [`super::Decision::tables`].
        table: usize,
        /// A person accepts or overrides the table's result.
        requires_human: bool,
        decided_by: Option<String>,
    },
    Expression(Expression),
    /// A fact whose origin a person must settle. Tests and previews supply it under the node's id.
    Todo {
        fact: String,
        clause: Option<Citation>,
        shape: Shape,
    },
}

impl Workflow {
    /// What the caller sends, by its key in the inputs: facts of record, edge nodes and TODOs.
    pub fn supplied(&self) -> impl Iterator<Item = (&str, &Shape)> {
        let facts = self.input_data.iter();
        let nodes = self.nodes.iter().filter_map(|node| match &node.kind {
            NodeKind::Edge { gate: shape, .. } | NodeKind::Todo { shape, .. } => {
                Some((node.id.as_str(), shape))
            }
            NodeKind::Decision { .. } | NodeKind::Expression(_) => None,
        });
        facts
            .map(|fact| (fact.name.as_str(), &fact.shape))
            .chain(nodes)
    }
}

impl Node {
    /// Whether it is a table or an expression, and not a value that the caller supplies.
    pub(crate) fn is_computed(&self) -> bool {
        matches!(
            self.kind,
            NodeKind::Decision { .. } | NodeKind::Expression(_)
        )
    }

    pub(crate) fn requires_human(&self) -> bool {
        matches!(self.kind, NodeKind::Decision { requires_human, .. } if requires_human)
    }
}

impl Shape {
    pub(super) fn feel_type(&self) -> Type {
        match self {
            Self::Typed(domain) => domain.ty.feel(),
            Self::Schema(gate) => gate.feel_type(),
            Self::Unknown => Type::Any,
        }
    }
}
