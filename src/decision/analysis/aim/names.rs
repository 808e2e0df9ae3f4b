//! Follows a name back through columns and earlier nodes to the facts and answers behind it.

use super::Site;
use crate::decision::analysis::example;
use crate::decision::analysis::possible::output_index;
use crate::decision::analysis::witness::Finder;
use crate::decision::{NodeKind, OutputCell, Table};
use crate::feel::Value;
use crate::feel::ast::ExprKind;

impl<'a> Finder<'a> {
    pub(super) fn aim_at_path(
        &mut self,
        site: Site<'a>,
        path: &[String],
        target: &Value,
        depth: usize,
    ) -> Option<()> {
        let decision = self.runner.decision;
        let (root, fields) = path.split_first()?;
        if let Some(input) = site.column(root) {
            self.aim(
                Site::of(&input.expression, None),
                input.expression.ast(),
                target,
                depth,
            );
            return Some(());
        }
        let node = decision.nodes().iter().find(|node| node.id == *root);
        match (node.map(|node| &node.kind), fields) {
            (Some(NodeKind::Expression(expression)), _) => {
                let part =
                    fields
                        .iter()
                        .try_fold(expression.ast(), |expr, field| match &expr.kind {
                            ExprKind::Context(entries) => {
                                entries.iter().find(|it| *it.0 == **field).map(|it| &it.1)
                            }
                            _ => None,
                        })?;
                self.aim(Site::of(expression, None), part, target, depth);
            }
            (
                Some(&NodeKind::Decision {
                    table,
                    requires_human,
                    ..
                }),
                [field],
            ) => {
                let output = output_index(&decision.tables[table], field)?;
                if requires_human {
                    self.answer(root, &decision.tables[table], output, target);
                } else {
                    self.aim_at_output(table, output, target, depth)?;
                }
            }
            (Some(NodeKind::Decision { .. }), _) => return None,
            _ => self.set(path, target),
        }
        Some(())
    }

    /// Has a person decide a node, with one output as wanted.
    fn answer(&mut self, node: &str, table: &Table, output: usize, target: &Value) {
        for (at, column) in table.result_columns().into_iter().enumerate() {
            let path = [node.to_owned(), column.name];
            if at == output {
                self.set(&path, target);
            } else if example::get(&self.inputs, &path).is_none() {
                example::set(&mut self.inputs, &path, example::of_domain(&column.domain));
            }
        }
    }

    fn aim_at_output(
        &mut self,
        at: usize,
        output: usize,
        target: &Value,
        depth: usize,
    ) -> Option<()> {
        let table = &self.runner.decision.tables[at];
        self.budget.spend(table.rules.len()).ok()?;
        let rules = table
            .rules
            .iter()
            .enumerate()
            .map(|(at, it)| (Some(at), &it.then[output]));
        let default = table.default.iter().map(|it| (None, &it.then[output]));
        let mut rows: Vec<_> = rules.chain(default).collect();
        if table.aggregation.is_none() {
            rows.retain(|(_, cell)| !matches!(cell, OutputCell::Literal(it) if it != target));
        }
        let (rule, cell) = self.pick(&rows)?;
        self.aim_at_rule(at, rule, depth);
        let formula = cell.formula()?;
        self.aim(Site::of(formula, Some(table)), formula.ast(), target, depth);
        Some(())
    }

    fn set(&mut self, path: &[String], value: &Value) {
        example::set(&mut self.inputs, path, value.to_json());
        if let Ok(root) = Value::from_json(&self.inputs[&path[0]]) {
            self.known.insert(path[0].as_str(), root);
        }
        self.pinned.insert(path.to_vec());
    }
}
