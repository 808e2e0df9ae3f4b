//! Checks the numbers that a table's rules and default give.

use std::collections::HashSet;

use super::column::{Column, words};
use super::figures::{Figure, uses};
use super::messages::{Fault, Place};
use super::passages::{Cited, Reading, Scope};
use super::table::Study;
use super::{Report, amounts, tiers};
use crate::decision::{OutputCell, Rule, Table};

const NOTHING: [&str; 8] = [
    "no", "not", "nil", "none", "nothing", "free", "waived", "zero",
];

impl Study<'_> {
    fn output(&self, at: usize) -> Column {
        let mut column = Column::named(&self.table.outputs[at].name);
        let origins = self.table.rules.iter().filter_map(|rule| {
            let mut found = self.cited_by(rule).own.find(literal(&rule.then[at])?);
            found.find(|it| it.cut().is_none() && column.fits(it))
        });
        column.learn(origins.collect::<Vec<_>>().into_iter());
        column
    }

    /// A rule's own clauses; and those of its inputs and table, unless its own give an amount.
    fn result_scope(&self, rule: &Rule, column: &Column, is_formula: bool) -> Scope {
        let cited = self.cited_by(rule);
        let own = self.library.scope(&[cited]);
        if !rule.cites.is_empty() && !is_formula && amounts::offers(&own, column) {
            return own;
        }
        let inputs = rule.when.iter().map(|cell| &*self.inputs[cell.column]);
        let mut wider: Vec<&Cited> = [cited].into_iter().chain(inputs).collect();
        if rule.cites.is_empty() || is_formula {
            wider.push(&self.general);
        }
        self.library.scope(&wider)
    }

    pub fn check_results(&self, report: &mut Report, faulty: &mut HashSet<usize>) {
        let outputs: Vec<Column> = (0..self.table.outputs.len())
            .map(|at| self.output(at))
            .collect();
        let given: Vec<_> = (0..outputs.len())
            .map(|at| self.clauses_given(at))
            .collect();
        for rule in &self.table.rules {
            let mut limbs = Vec::new();
            for (at, cell) in rule.then.iter().enumerate() {
                if literal(cell).is_none() && cell.formula().is_none() {
                    continue;
                }
                let scope = self.result_scope(rule, &outputs[at], cell.formula().is_some());
                let place = self.place(rule, rule.line, &self.table.outputs[at].name);
                if let (Some(zero), Some(given)) =
                    (literal(cell).filter(|it| it.value.is_zero()), &given[at])
                    && self.zero_displaces_amount(rule, &outputs[at], given)
                {
                    report.add(self.library, &place, &scope, &Fault::Amount(zero));
                }
                match self.check_result(report, &place, &scope, &outputs[at], cell) {
                    Some(origins) if limbs.is_empty() => limbs = origins,
                    Some(_) => {}
                    None => drop(faulty.insert(rule.number)),
                }
            }
            if !faulty.contains(&rule.number)
                && let Some((column, fault)) = tiers::overreach(self, rule, &limbs)
            {
                faulty.insert(rule.number);
                self.report(report, rule, column, &fault);
            }
        }
        let Some(default) = &self.table.default else {
            return;
        };
        let scope = self.library.scope(&[if self.own.clauses.is_empty() {
            &self.general
        } else {
            &self.own
        }]);
        for (at, cell) in default.then.iter().enumerate() {
            let place = Place {
                file: &self.table.file,
                line: default.line,
                subject: "The default".to_owned(),
                rule: Some(Table::DEFAULT_LABEL.to_owned()),
                column: &self.table.outputs[at].name,
                tested: None,
            };
            self.check_result(report, &place, &scope, &outputs[at], cell);
        }
    }

    /// The quantities that a result could be, or `None` if it is reported.
    fn check_result(
        &self,
        report: &mut Report,
        place: &Place,
        scope: &Scope,
        column: &Column,
        cell: &OutputCell,
    ) -> Option<Vec<Reading>> {
        if let Some(formula) = cell.formula() {
            report.add_uses(self.library, place, scope, &uses(formula));
        }
        let Some(figure) = literal(cell) else {
            return Some(Vec::new());
        };
        let origins = amounts::origins(scope, column, figure, &|it| self.is_threshold(it));
        if origins.is_empty()
            && !amounts::is_implied(self.library, scope, column, figure)
            && !amounts::is_derived(self.library, scope, figure)
        {
            report.add(self.library, place, scope, &Fault::Amount(figure));
            return None;
        }
        Some(origins.into_iter().cloned().collect())
    }

    /// The clauses whose amounts an output gives, or `None` if some result could stand for any.
    fn clauses_given(&self, at: usize) -> Option<HashSet<usize>> {
        let rules = self
            .table
            .rules
            .iter()
            .map(|rule| (self.cited_by(rule), &rule.then[at]));
        let default = self
            .table
            .default
            .iter()
            .map(|it| (&*self.general, &it.then[at]));
        let mut clauses = HashSet::new();
        for (cited, cell) in rules.chain(default) {
            if cell.formula().is_some() {
                return None;
            }
            let found = literal(cell)
                .into_iter()
                .flat_map(|it| cited.own.find(it).chain(self.general.own.find(it)));
            let found: Vec<usize> = found.map(|it| it.clause).collect();
            if found.is_empty() && literal(cell).is_some_and(|it| !it.value.is_zero()) {
                return None;
            }
            clauses.extend(found);
        }
        Some(clauses)
    }

    /// Zero is "nothing" for a limb's failing case, but not in place of an amount that no rule gives.
    fn zero_displaces_amount(&self, rule: &Rule, column: &Column, given: &HashSet<usize>) -> bool {
        let scope = self.library.scope(&[self.cited_by(rule)]);
        let is_own = |it: &&Reading| {
            column.dimension.is_some()
                && it.quantity().unit.dimension() == column.dimension
                && scope.clauses.contains(&it.clause)
        };
        let amounts: Vec<&Reading> = amounts::offered(&scope, column).filter(is_own).collect();
        let says_nothing = |it: &Reading| {
            let words = words(&self.library.clause(it.clause).words);
            words.iter().any(|word| NOTHING.contains(&word.as_str()))
        };
        !amounts.is_empty()
            && !amounts
                .iter()
                .any(|it| given.contains(&it.clause) || says_nothing(it))
    }
}

fn literal(cell: &OutputCell) -> Option<Figure> {
    match cell {
        OutputCell::Literal(value) => Figure::of(value),
        OutputCell::Formula(_) => None,
    }
}
