//! Where people take part in a draft: the values that their answers reach, and what they oversee.

use std::collections::{HashMap, HashSet};

use crate::decision::{Decision, Input, Node, NodeKind, OutputCell, Rule, Table};
use crate::feel::Path;

pub(super) struct People<'d> {
    decision: &'d Decision,
    /// The judgements, and the nodes whose results depend on a person's answer.
    judged: HashSet<Path>,
    /// The nodes that a person accepts or overrides, and those that only feed such nodes.
    overseen: HashSet<&'d str>,
    /// The first part of each path in `judged`.
    judged_roots: HashSet<String>,
    /// For each table that a node uses, whether every use is overseen.
    overseen_tables: HashMap<usize, bool>,
}

impl<'d> People<'d> {
    pub fn of(decision: &'d Decision) -> Self {
        let mut people = Self {
            decision,
            judged: decision.judgements().map(|it| it.path.clone()).collect(),
            overseen: HashSet::new(),
            judged_roots: HashSet::new(),
            overseen_tables: HashMap::new(),
        };
        for node in decision.nodes() {
            if people.depends_on_answer(node) {
                people.judged.insert(vec![node.id.clone()]);
            }
        }
        people.judged_roots = people.judged.iter().map(|it| it[0].clone()).collect();
        let mut only_feeds_people: HashMap<&str, bool> = HashMap::new();
        for node in decision.nodes().iter().rev() {
            let overseen =
                node.requires_human() || only_feeds_people.get(node.id.as_str()) == Some(&true);
            if overseen {
                people.overseen.insert(&node.id);
            }
            if let NodeKind::Decision { table, .. } = node.kind {
                *people.overseen_tables.entry(table).or_insert(true) &= overseen;
            }
            for read in &node.inputs {
                *only_feeds_people.entry(read).or_insert(true) &= overseen;
            }
        }
        people
    }

    fn depends_on_answer(&self, node: &Node) -> bool {
        match &node.kind {
            NodeKind::Decision { table, .. } => {
                let inputs = &self.table(*table).inputs;
                node.requires_human() || inputs.iter().any(|input| self.supply(input))
            }
            NodeKind::Expression(expression) => self.reach(&expression.paths()),
            NodeKind::Edge { .. } | NodeKind::Todo { .. } => false,
        }
    }

    fn reach(&self, paths: &[Path]) -> bool {
        let is_judged = |path: &Path| (1..=path.len()).any(|n| self.judged.contains(&path[..n]));
        paths.iter().any(is_judged)
    }

    /// Whether an input is a person's answer, or is worked out from one.
    pub fn supply(&self, input: &Input) -> bool {
        input.question.is_some() || self.reach(&input.expression.paths())
    }

    /// Whether a person's answer bears on a node, or gives part of it.
    pub fn bear_on(&self, node: &Node) -> bool {
        self.judged_roots.contains(&node.id)
    }

    pub fn table(&self, index: usize) -> &'d Table {
        &self.decision.tables()[index]
    }

    pub fn oversee(&self, node: &Node) -> bool {
        self.overseen.contains(node.id.as_str())
    }

    /// Whether every use of the table at this index is overseen.
    pub fn oversee_table(&self, index: usize) -> bool {
        self.overseen_tables.get(&index) == Some(&true)
    }
}

/// The columns that a rule tests, compares with or computes from.
pub(super) fn columns_read(table: &Table, rule: &Rule) -> Vec<usize> {
    let in_cells = rule.when.iter().flat_map(|cell| cell.tests.paths());
    let named = in_cells.filter_map(|path| table.input_index(path.first()?));
    let tested = rule.when.iter().map(|cell| cell.column);
    tested
        .chain(named)
        .chain(columns_computed_from(table, &rule.then))
        .collect()
}

pub(super) fn columns_computed_from(table: &Table, then: &[OutputCell]) -> Vec<usize> {
    let formulas = then.iter().filter_map(OutputCell::formula);
    let paths = formulas.flat_map(|formula| formula.paths());
    paths
        .filter_map(|path| table.input_index(path.first()?))
        .collect()
}
