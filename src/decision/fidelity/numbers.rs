//! Whether a draft's numbers, dates and bounds are the source's. `docs/numbers.md` is the manual.
//!
//! `passages` indexes the quantities of the cited clauses, and `figures` finds those of the draft.
//! `table` and `results` walk a table, and `thresholds` and `amounts` look each one up. `tiers` and
//! `direction` then ask whether a rule takes the cases that its limb describes.

mod amounts;
mod column;
mod direction;
mod figures;
mod messages;
mod passages;
mod results;
mod table;
#[cfg(test)]
mod tests;
mod thresholds;
mod tiers;

use std::collections::{BTreeSet, HashSet};

use rust_decimal::Decimal;

use self::column::Column;
use self::figures::{Point, Use, uses};
use self::messages::{Fault, Place};
use self::passages::{Library, Scope};
use crate::decision::check::add_capped;
use crate::decision::{Decision, NodeKind};
use crate::finding::{CheckRun, Finding};
use crate::policy::Checked;
use crate::source::Source;

const NAME: &str = "Numbers, dates and bounds";
const UNGROUNDED: &str = "ungrounded_number";
const MISMATCH: &str = "bound_mismatch";

pub(super) fn check(decision: &Decision, source: Option<&Source>, checked: &mut Checked) {
    let codes = [UNGROUNDED, MISMATCH];
    let Some(source) = source else {
        checked.checks.push(CheckRun::without_source(NAME, &codes));
        return;
    };
    let library = Library::new(source);
    let mut report = Report::default();
    for index in 0..decision.tables().len() {
        table::check(decision, index, &library, &mut report);
    }
    check_nodes(decision, &library, &mut report);

    // A threshold that stands for a judgement, or a limb that works the wrong way round, is one fault.
    let told = |code: &str| -> HashSet<_> {
        let earlier = checked.findings.iter().filter(|it| it.code == code);
        earlier
            .map(|it| (it.file.clone(), it.clause.clone()))
            .collect()
    };
    let judgements = told("discretion_mapped");
    let inverted = told("connective_mismatch");
    let is_new =
        |told: &HashSet<_>, it: &Finding| !told.contains(&(it.file.clone(), it.clause.clone()));
    let invented = report
        .invented
        .into_iter()
        .filter(|it| is_new(&judgements, it));
    let reversed = report
        .reversed
        .into_iter()
        .filter(|it| is_new(&inverted, it));
    let findings = &mut checked.findings;
    add_capped(
        findings,
        invented.chain(report.amounts),
        "numbers that the cited clauses do not give",
    );
    add_capped(
        findings,
        report.moved.into_iter().chain(reversed),
        "bounds that differ from the source",
    );
    let unchecked = report.unchecked.into_iter().collect();
    checked.checks.push(CheckRun::ran(NAME, &codes, unchecked));
}

#[derive(Default)]
struct Report {
    invented: Vec<Finding>,
    amounts: Vec<Finding>,
    moved: Vec<Finding>,
    reversed: Vec<Finding>,
    unchecked: BTreeSet<String>,
    /// One wrong number is often repeated down a column.
    seen: HashSet<(String, String, Option<String>, Decimal)>,
    /// The values that a moved bound sends astray. The next tier then takes them, by the same fault.
    strays: HashSet<(String, String, Decimal)>,
}

impl Report {
    fn add(&mut self, library: &Library, place: &Place, scope: &Scope, fault: &Fault) {
        if scope.is_empty() {
            let note = format!(
                "Some numbers in {} have no citation to be checked against.",
                place.file
            );
            self.unchecked.insert(note);
            return;
        }
        let stray = |point: &Point| {
            (
                place.file.to_owned(),
                place.column.to_owned(),
                point.0.value,
            )
        };
        match fault {
            Fault::Moved { point, .. } => drop(self.strays.insert(stray(point))),
            Fault::Overreach { point, .. } if self.strays.contains(&stray(point)) => return,
            _ => {}
        }
        let finding = messages::finding(library, place, scope, fault);
        let key = (
            place.file.to_owned(),
            place.column.to_owned(),
            finding.clause.clone(),
            fault.value(),
        );
        if !self.seen.insert(key) {
            return;
        }
        match fault {
            Fault::Threshold(_) => self.invented.push(finding),
            Fault::Amount(_) => self.amounts.push(finding),
            Fault::Backwards(_) => self.reversed.push(finding),
            Fault::Moved { .. } | Fault::Overreach { .. } | Fault::Limit(_) => {
                self.moved.push(finding)
            }
        }
    }

    /// Checks the numbers in an expression, a formula or the computed part of a cell.
    fn add_uses(&mut self, library: &Library, place: &Place, scope: &Scope, uses: &[Use]) {
        for found in uses {
            let mut place = place.clone();
            let fault = match found {
                Use::Limit(figure, side) => {
                    amounts::reversed_limit(library, scope, *figure, *side).map(Fault::Limit)
                }
                Use::Compared(cut, tested) => {
                    place.tested = Some(&tested.label);
                    let column = Column::named(&tested.names);
                    thresholds::judge(library, scope, &column, *cut, &|_| false).fault(*cut)
                }
                Use::Operand(figure, role) => (!amounts::grounds_operand(scope, *figure, *role))
                    .then_some(Fault::Amount(*figure)),
            };
            if let Some(fault) = fault {
                self.add(library, &place, scope, &fault);
            }
        }
    }
}

fn check_nodes(decision: &Decision, library: &Library, report: &mut Report) {
    let Some(workflow) = decision.workflow() else {
        return;
    };
    let everything = library.cited(decision.citations().map(|it| it.citation));
    let fallback = library.scope(&[&everything]);
    for node in &workflow.nodes {
        let NodeKind::Expression(expression) = &node.kind else {
            continue;
        };
        let scope = match node.cites.as_slice() {
            [] => fallback.clone(),
            cites => library.scope(&[&library.cited(cites)]),
        };
        let place = Place {
            file: &workflow.file,
            line: node.line,
            subject: format!("The expression “{}”", node.id),
            rule: Some(node.id.clone()),
            column: &node.id,
            tested: None,
        };
        report.add_uses(library, &place, &scope, &uses(expression));
    }
}
