//! Studies one table, and checks the numbers in its cells and input expressions.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use rust_decimal::Decimal;

use super::column::Column;
use super::figures::{self, Cut, Point, Shape, uses};
use super::messages::{Fault, Place};
use super::passages::{Cited, Library, Reading, Scope};
use super::thresholds::{self, Verdict};
use super::{Report, direction, tiers};
use crate::decision::{Condition, Decision, HitPolicy, NodeKind, Rule, Table, ValueType};
use crate::feel::UnaryTests;

/// The most earlier rules that are looked at in one table, to see whether they take a case.
const MAX_LOOKS: usize = 2_000_000;
/// The most findings that a witness is looked for, since each search studies the whole table.
const MAX_WITNESSES: usize = 10;

/// A table with what is known of its columns and citations.
pub struct Study<'a> {
    pub library: &'a Library<'a>,
    decision: &'a Decision,
    index: usize,
    pub table: &'a Table,
    pub columns: Vec<Column>,
    shapes: HashMap<*const UnaryTests, Shape>,
    /// For each column, the values that its cells name.
    tested: Vec<HashSet<Decimal>>,
    pub inputs: Vec<Rc<Cited>>,
    /// For a rule that cites nothing, the table's citations.
    rules: Vec<Rc<Cited>>,
    pub own: Rc<Cited>,
    /// The citations of the table and its inputs together.
    pub general: Rc<Cited>,
    looks: Cell<usize>,
}

/// One end of a cell that cuts where the source does.
pub struct Agreement<'a> {
    pub rule: &'a Rule,
    pub cell: &'a Condition,
    pub cut: Cut,
    pub bound: Reading,
}

pub fn check<'a>(
    decision: &'a Decision,
    index: usize,
    library: &'a Library<'a>,
    report: &mut Report,
) {
    let study = Study::new(decision, index, library);
    let mut faulty = HashSet::new();
    let agreements = study.check_cells(report, &mut faulty);
    study.check_results(report, &mut faulty);
    study.check_inputs(report);
    for reversed in direction::reversals(&study, &agreements) {
        if !faulty.contains(&reversed.rule.number) {
            study.report(
                report,
                reversed.rule,
                reversed.cell.column,
                &Fault::Backwards(reversed.bound.clone()),
            );
        }
    }
    if study.looks.get() > MAX_LOOKS {
        let title = study.table.title();
        report.unchecked.insert(format!(
            "“{title}” has too many overlapping rules for all their bounds to be checked."
        ));
    }
}

impl<'a> Study<'a> {
    fn new(decision: &'a Decision, index: usize, library: &'a Library<'a>) -> Self {
        let table = &decision.tables()[index];
        let nodes = decision.nodes().iter();
        let nodes = nodes
            .filter(|it| matches!(it.kind, NodeKind::Decision { table, .. } if table == index));
        let cites = table.cites.iter().chain(nodes.flat_map(|it| &it.cites));
        let own = library.cited(cites.clone());
        let cited = |rule: &Rule| match rule.cites.as_slice() {
            [] => own.clone(),
            cites => library.cited(cites),
        };
        let mut study = Self {
            library,
            decision,
            index,
            table,
            columns: Vec::new(),
            shapes: HashMap::new(),
            tested: vec![HashSet::new(); table.inputs.len()],
            inputs: table
                .inputs
                .iter()
                .map(|it| library.cited(&it.cites))
                .collect(),
            rules: table.rules.iter().map(cited).collect(),
            general: library.cited(cites.chain(table.inputs.iter().flat_map(|it| &it.cites))),
            own,
            looks: Cell::new(0),
        };
        for cell in table.rules.iter().flat_map(|rule| &rule.when) {
            study.shapes.entry(&*cell.tests).or_insert_with(|| {
                let shape = Shape::of(cell.tests.ast(), &table.inputs[cell.column].name);
                let figures = shape.cuts.iter().map(|it| &it.at).chain(&shape.singles);
                study.tested[cell.column].extend(figures.map(|it| it.value));
                shape
            });
        }
        study.columns = (0..table.inputs.len()).map(|at| study.column(at)).collect();
        study
    }

    fn column(&self, at: usize) -> Column {
        let input = &self.table.inputs[at];
        let read = figures::names(input.expression.ast(), "");
        let mut column = match input.domain.ty {
            ValueType::Days => Column::of_days(),
            _ if read == input.name => Column::named(&read),
            _ => Column::named(&format!("{} {read}", input.name)),
        };
        if self.tested[at].is_empty() {
            return column;
        }
        if column.dimension.is_none() {
            let stated = self.inputs[at].own.stated.iter();
            column.learn(stated.filter(|it| it.cut().is_some()));
        }
        let mut matched = Vec::new();
        for rule in &self.table.rules {
            for cut in rule.cell(at).iter().flat_map(|cell| &self.shape(cell).cuts) {
                let levels = [&self.rules[rule.number - 1].own, &self.inputs[at].own];
                let mut found = levels.into_iter().flat_map(|it| it.find(cut.at));
                matched.extend(found.find(|it| it.cut().is_some() && column.fits(it)));
            }
        }
        column.learn(matched.into_iter());
        column
    }

    pub fn shape(&self, cell: &Condition) -> &Shape {
        &self.shapes[&std::ptr::from_ref(&*cell.tests)]
    }

    pub fn cited_by(&self, rule: &Rule) -> &Cited {
        &self.rules[rule.number - 1]
    }

    fn cell_scope(&self, rule: &Rule, column: usize) -> Scope {
        let (cited, input) = (self.cited_by(rule), &*self.inputs[column]);
        match rule.cites.is_empty() {
            true => self.library.scope(&[input, cited, &self.general]),
            false => self.library.scope(&[cited, input]),
        }
    }

    /// Whether a column's cells name this value of a bound, or the next one.
    pub fn tests(&self, column: usize, bound: &Reading) -> bool {
        let (tested, kind) = (&self.tested[column], &self.columns[column]);
        let Some(cut) = bound
            .cut()
            .filter(|_| !tested.is_empty() && kind.fits(bound) && !kind.differs(bound))
        else {
            return false;
        };
        let step = kind.step(bound);
        [cut.inside(step), cut.outside(step)]
            .iter()
            .any(|it| tested.contains(&it.0.value))
    }

    pub fn is_threshold(&self, bound: &Reading) -> bool {
        (0..self.columns.len()).any(|column| self.tests(column, bound))
    }

    /// Whether, under FIRST, an earlier rule takes every case of this rule that has this value.
    /// Once the work runs out it is taken to, and the table is reported as partly checked.
    pub fn is_hidden(&self, rule: &Rule, column: usize, point: Point) -> bool {
        let covers = |cell: &Condition| match cell.column == column {
            true => self.shape(cell).admits(point) || !self.shape(cell).is_constant,
            false => rule
                .cell(cell.column)
                .is_some_and(|own| self.implies(own, cell)),
        };
        let mut earlier = self.table.rules[..rule.number - 1].iter().rev();
        let ranked = self.table.hit_policy == HitPolicy::First;
        // Other policies choose among overlapping tiers by their results, in any order.
        let chosen =
            self.table.hit_policy == HitPolicy::Priority || self.table.aggregation.is_some();
        let mut rivals = self
            .table
            .rules
            .iter()
            .filter(|it| it.number != rule.number);
        let takes = |other: &Rule| {
            self.looks.set(self.looks.get() + 1);
            self.looks.get() > MAX_LOOKS || other.when.iter().all(covers)
        };
        ranked && earlier.any(takes) || chosen && rivals.any(takes)
    }

    fn implies(&self, own: &Condition, other: &Condition) -> bool {
        let (narrow, wide) = (self.shape(own), self.shape(other));
        let within = || {
            let mut inner = narrow.cuts.iter().map(|it| it.inside(None));
            let mut outer = wide.cuts.iter().map(|it| it.outside(None));
            !narrow.cuts.is_empty()
                && inner.all(|it| wide.admits(it))
                && !outer.any(|it| narrow.admits(it))
        };
        own.tests.text() == other.tests.text() || within()
    }

    pub fn place(&self, rule: &Rule, line: usize, column: &'a str) -> Place<'a> {
        let subject = format!("Rule {}", rule.label());
        Place {
            file: &self.table.file,
            line,
            subject,
            rule: Some(rule.label()),
            column,
            tested: None,
        }
    }

    pub fn report(&self, report: &mut Report, rule: &Rule, column: usize, fault: &Fault) {
        let line = rule.cell(column).map_or(rule.line, |it| it.line);
        let place = self.place(rule, line, &self.table.inputs[column].name);
        let earlier = report.moved.len();
        report.add(self.library, &place, &self.cell_scope(rule, column), fault);
        if let Fault::Moved { point, .. } | Fault::Overreach { point, .. } = fault
            && let Some(finding) = report.moved.get_mut(earlier)
            && earlier < MAX_WITNESSES
            && let Some(value) = point.sample()
        {
            finding.witness = self
                .decision
                .inputs_for(self.index, rule.number - 1, column, &value);
        }
    }

    fn check_cells(&self, report: &mut Report, faulty: &mut HashSet<usize>) -> Vec<Agreement<'a>> {
        let (mut agreements, mut doubts) = (Vec::new(), Vec::new());
        // A rule may repeat, or be the complement of, a threshold that another rule has a source for.
        let mut grounded = HashSet::new();
        let mut singled = HashSet::new();
        for rule in &self.table.rules {
            for cell in &rule.when {
                let (shape, column) = (self.shape(cell), &self.columns[cell.column]);
                if shape.cuts.is_empty() && shape.singles.is_empty() && shape.computed.is_empty() {
                    continue;
                }
                let scope = self.cell_scope(rule, cell.column);
                let place = self.place(rule, cell.line, &self.table.inputs[cell.column].name);
                report.add_uses(self.library, &place, &scope, &shape.computed);
                for &figure in &shape.singles {
                    singled.insert((cell.column, figure));
                    if !tiers::names_value(&scope, column, figure) {
                        doubts.push((rule, cell, Fault::Threshold(figure)));
                    }
                }
                for &cut in &shape.cuts {
                    let overlooked = |it: &Reading| !self.is_threshold(it);
                    let verdict = thresholds::judge(self.library, &scope, column, cut, &overlooked);
                    if !matches!(verdict, Verdict::Ungrounded) {
                        grounded.insert((cell.column, cut.at));
                    }
                    match verdict {
                        Verdict::Agrees(bound) => agreements.push(Agreement {
                            rule,
                            cell,
                            cut,
                            bound,
                        }),
                        Verdict::Moved(_, points)
                            if points
                                .iter()
                                .all(|it| self.is_hidden(rule, cell.column, *it)) => {}
                        verdict => doubts.extend(verdict.fault(cut).map(|it| (rule, cell, it))),
                    }
                }
            }
        }
        for (rule, cell, fault) in doubts {
            let excused = match &fault {
                Fault::Threshold(figure) => grounded.contains(&(cell.column, *figure)),
                // The boundary has a row or a test of its own.
                Fault::Moved { cut, point, .. } => {
                    !cut.admits(*point) && singled.contains(&(cell.column, point.0))
                }
                _ => false,
            };
            if !excused {
                faulty.insert(rule.number);
                self.report(report, rule, cell.column, &fault);
            }
        }
        agreements
    }

    fn check_inputs(&self, report: &mut Report) {
        for (at, input) in self.table.inputs.iter().enumerate() {
            let uses = uses(&input.expression);
            if uses.is_empty() {
                continue;
            }
            let rules = self
                .table
                .rules
                .iter()
                .filter(|rule| rule.cell(at).is_some());
            let of_rules = self.library.cited(rules.flat_map(|rule| &rule.cites));
            let scope = match input.cites.is_empty() {
                true => self.library.scope(&[&of_rules, &self.own]),
                false => self.library.scope(&[&self.inputs[at], &of_rules]),
            };
            let place = Place {
                file: &self.table.file,
                line: input.line,
                subject: format!("The input “{}”", input.name),
                rule: None,
                column: &input.name,
                tested: None,
            };
            report.add_uses(self.library, &place, &scope, &uses);
        }
    }
}
