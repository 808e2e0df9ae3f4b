//! Finds run inputs that lie in a region, and has the engine confirm what they show.
//!
//! The search starts from ordinary inputs and repairs one wrong column at a time. It may miss inputs
//! that exist, but it never gives any that were not checked.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use serde_json::Value as Json;

use super::aim::Site;
use super::precedence::Precedence;
use super::region::{Atoms, Region};
use super::space::{DIFFERS, FAILS, MATCHES, Origin, Space};
use super::{Budget, axis, example, search};
use crate::decision::limits::MAX_WITNESS_STEPS;
use crate::decision::run::{self, Work};
use crate::decision::{Decision, Domain, Input, NodeKind, OutputCell, ValueType};
use crate::feel::ast::Expr;
use crate::feel::{Context, Notes, Path, Value};
use crate::policy::{Case, CaseError, Conclusion};

/// Fresh starts for one region. All but the first also vary what the region leaves open.
const ATTEMPTS: usize = 24;
/// What it costs to work out or to move one value.
pub const STEP: usize = 20;

/// Runs cases as test files give them, within one budget.
pub struct Runner<'a> {
    pub decision: &'a Decision,
    work: Work,
}

impl<'a> Runner<'a> {
    pub fn new(decision: &'a Decision) -> Self {
        Self {
            decision,
            work: Work::new(MAX_WITNESS_STEPS),
        }
    }

    fn with_case<T>(&mut self, given: &Json, then: impl FnOnce(&Case<'_>, &mut Work) -> T) -> T {
        let (inputs, answers) = self.decision.split_answers(given);
        then(
            &Case {
                inputs: &inputs,
                function: None,
                answers: &answers,
            },
            &mut self.work,
        )
    }

    pub fn run(&mut self, given: &Json) -> Result<Conclusion, CaseError> {
        let decision = self.decision;
        self.with_case(given, |case, work| run::run(decision, case, None, work))
            .map(|it| it.0)
    }

    pub fn is_spent(&self) -> bool {
        self.work.is_spent()
    }
}

/// Says whether inputs show what is wanted.
pub type Accept<'f, 'a> = &'f mut dyn FnMut(&mut Runner<'a>, &Json) -> bool;

/// The value that a column's expression, or a part of it, must have.
#[derive(Clone)]
pub struct Exact<'a> {
    pub input: &'a Input,
    pub part: &'a Expr,
    pub ty: ValueType,
    pub value: Value,
}

pub struct Finder<'a> {
    pub runner: Runner<'a>,
    /// Where each attempt starts.
    pub ordinary: Json,
    /// The facts and judgements, with what each may be where that is known.
    pub(super) facts: Vec<(Path, Option<Domain>)>,
    /// Numbers at which some formula may turn.
    telling: Vec<Value>,
    spaces: HashMap<usize, Option<Rc<Space<'a>>>>,
    pub(super) budget: Budget,
    random: u64,
    /// The attempt in hand, and what is known of it.
    pub(super) inputs: Json,
    pub(super) known: Context,
    /// The facts that it has set on purpose, which are the last to be moved again.
    pub(super) pinned: HashSet<Path>,
    /// Values that are wanted as they are, rather than any of their atom.
    pub(super) exactly: Vec<Exact<'a>>,
}

impl<'a> Finder<'a> {
    pub fn new(decision: &'a Decision) -> Self {
        let facts = decision.facts().into_iter().map(|it| (it.path, it.domain));
        let judged = decision
            .judgements()
            .map(|it| (it.path.clone(), Some(it.domain.clone())));
        Self {
            runner: Runner::new(decision),
            ordinary: example::inputs(decision),
            facts: facts.chain(judged).collect(),
            telling: telling_numbers(decision),
            spaces: HashMap::new(),
            budget: Budget::new(),
            random: 1,
            inputs: Json::Null,
            known: Context::default(),
            pinned: HashSet::new(),
            exactly: Vec::new(),
        }
    }

    /// Makes its inputs fit to run in another revision too.
    pub fn also_serve(&mut self, other: &Self) {
        for (path, domain) in &other.facts {
            if example::get(&self.ordinary, path).is_none()
                && let Some(value) = example::get(&other.ordinary, path)
            {
                example::set(&mut self.ordinary, path, value.clone());
                self.facts.push((path.clone(), domain.clone()));
            }
        }
        self.telling.extend_from_slice(&other.telling);
    }

    pub fn is_spent(&self) -> bool {
        self.budget.is_spent() || self.runner.is_spent()
    }

    /// A number below `count`. The sequence is fixed, so a draft always gets the same witnesses.
    pub(super) fn below(&mut self, count: usize) -> usize {
        self.random = self
            .random
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (self.random >> 33) as usize % count.max(1)
    }

    pub(super) fn pick<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        items.get(self.below(items.len())).cloned()
    }

    /// Inputs in the region that `accept` takes, with every judgement answered.
    pub fn find(
        &mut self,
        space: &Space<'a>,
        region: &Region,
        accept: Accept<'_, 'a>,
    ) -> Option<Json> {
        for attempt in 0..ATTEMPTS {
            if self.is_spent() {
                break;
            }
            self.inputs = self.ordinary.clone();
            if attempt > 0 {
                self.vary(attempt);
            }
            self.pinned.clear();
            if self.repair(space, region, attempt > 0) && self.confirm(accept) {
                return Some(self.inputs.clone());
            }
        }
        None
    }

    /// The same inputs without the answers that `accept` can do without.
    pub fn fewest_answers(&mut self, mut inputs: Json, accept: Accept<'_, 'a>) -> Json {
        let decision = self.runner.decision;
        let (facts, answers) = decision.split_answers(&inputs);
        if answers.is_empty() || accept(&mut self.runner, &facts) {
            return facts;
        }
        for judgement in decision.judgements() {
            let mut fewer = inputs.clone();
            example::remove(&mut fewer, &judgement.path);
            if accept(&mut self.runner, &fewer) {
                inputs = fewer;
            }
        }
        inputs
    }

    /// Starts from other facts, or from a case that each table of a workflow decides.
    fn vary(&mut self, attempt: usize) {
        let decision = self.runner.decision;
        for (path, domain) in self.facts.clone() {
            let current =
                example::get(&self.inputs, &path).and_then(|it| Value::from_json(it).ok());
            let other = match (domain.and_then(|it| it.enumerate()), current) {
                (_, None) => None,
                _ if attempt < 3 || self.below(4) == 0 => None,
                (Some(values), _) => self.pick(&values),
                (_, Some(Value::Number(_))) => {
                    let at = self.below(self.telling.len());
                    Some(self.telling[at].clone())
                }
                (_, Some(Value::String(text))) => crate::feel::parse_date(&text).and_then(|date| {
                    axis::step(&Value::Date(date), self.pick(&[1, 30, 400, -400])?)
                }),
                _ => None,
            };
            if let Some(other) = other {
                example::set(&mut self.inputs, &path, other.to_json());
            }
        }
        if decision.workflow.is_some() && attempt % 4 != 3 {
            self.refresh();
            for (at, table) in decision.tables.iter().enumerate() {
                let rule = self.below(table.rules.len());
                self.aim_at_rule(at, Some(rule), 0);
            }
        }
    }

    fn repair(&mut self, space: &Space<'a>, region: &Region, varied: bool) -> bool {
        for _ in 0..6 {
            self.refresh();
            if !(self.aim_exactly() | self.aim_at_region(space, region, varied, 0)) {
                return !self.is_spent();
            }
        }
        false
    }

    /// Moves whatever must have one value, and says whether anything had another.
    fn aim_exactly(&mut self) -> bool {
        let mut moved = false;
        for Exact {
            input,
            part,
            ty,
            value,
        } in self.exactly.clone()
        {
            if self.quantity(input, part, ty).as_ref() != Some(&value) {
                self.aim(Site::of(&input.expression, None), part, &value, 0);
                moved = true;
            }
            self.pinned.extend(part.path());
        }
        moved
    }

    /// What a column's expression, or a part of it, comes to in the attempt.
    fn quantity(&mut self, input: &'a Input, part: &Expr, ty: ValueType) -> Option<Value> {
        let value = self.value(Site::of(&input.expression, None), part)?;
        Domain {
            nullable: true,
            ..Domain::of(ty)
        }
        .admit(&value)
        .ok()
    }

    /// People accept what a table recommends, as far as is needed to get past it.
    fn confirm(&mut self, accept: Accept<'_, 'a>) -> bool {
        while !accept(&mut self.runner, &self.inputs) {
            if !self.accept_recommendation() {
                return false;
            }
        }
        true
    }

    fn accept_recommendation(&mut self) -> bool {
        if self.runner.decision.human_decisions().next().is_none() {
            return false;
        }
        let Ok(Conclusion::AwaitingJudgement(questions)) = self.runner.run(&self.inputs) else {
            return false;
        };
        let first = questions
            .into_iter()
            .find_map(|it| Some((it.id, it.recommendation?)));
        first.map(|(id, answer)| self.inputs[id] = answer).is_some()
    }

    /// Works out the nodes again.
    fn refresh(&mut self) {
        let decision = self.runner.decision;
        self.known = example::context(&self.inputs);
        if decision.workflow.is_none() {
            return;
        }
        let known = self
            .runner
            .with_case(&self.inputs, |case, work| run::known(decision, case, work));
        for (name, value) in known.iter().flat_map(Context::iter) {
            // A record that holds an answer reaches the engine without it.
            if !(matches!(value, Value::Context(_))
                && decision.supplied.contains(name)
                && self.known.get(name).is_some())
            {
                self.known.insert(name, value.clone());
            }
        }
    }

    /// The atom that the attempt has on an axis.
    fn atom(&mut self, space: &Space<'a>, at: usize) -> Option<usize> {
        self.budget.spend(STEP).ok()?;
        match space.origins[at] {
            Origin::Quantity(input, part) => {
                let axis = &space.axes[at];
                axis.atom_of(&self.quantity(input, part, axis.ty)?)
            }
            Origin::Cell(table, cell) => {
                let names = self.names(Some(table));
                let value = names.column(&table.inputs[cell.column])?;
                let mut notes = Notes::default();
                let matches = cell.tests.matches(&value, &names, &mut notes);
                self.budget.spend(notes.steps()).ok()?;
                Some(matches.map_or(FAILS, |matches| if matches { MATCHES } else { DIFFERS }))
            }
        }
    }

    /// Moves whatever lies outside the region, and says whether anything did.
    pub(super) fn aim_at_region(
        &mut self,
        space: &Space<'a>,
        region: &Region,
        varied: bool,
        depth: usize,
    ) -> bool {
        let cells = region
            .limits()
            .iter()
            .map(|it| it.0)
            .filter(|&at| at >= space.quantities());
        let mut axes: Vec<usize> = (0..space.quantities()).chain(cells).collect();
        // A fact that is read as it stands has no other way to get its value.
        axes.sort_by_key(
            |&at| !matches!(space.origins[at], Origin::Quantity(_, it) if it.path().is_some()),
        );
        let mut moved = false;
        for at in axes {
            let wanted = space.atoms(region, at);
            let holds = self
                .atom(space, at)
                .is_some_and(|it| wanted.covers(&Atoms::one(it)));
            moved |= !holds;
            match space.origins[at] {
                Origin::Quantity(_, expr) if holds && region.on(at).is_some() => {
                    self.pinned.extend(expr.path());
                }
                _ if holds => {}
                Origin::Quantity(input, expr) => {
                    let target = self.target(&space.axes[at], &wanted, varied);
                    self.aim(Site::of(&input.expression, None), expr, &target, depth);
                }
                Origin::Cell(table, cell) => {
                    for _ in 0..4 {
                        self.aim_at_cell(table, cell, wanted.hull().start == MATCHES, depth);
                        if self
                            .atom(space, at)
                            .is_some_and(|it| wanted.covers(&Atoms::one(it)))
                        {
                            break;
                        }
                    }
                }
            }
        }
        moved
    }

    fn target(&mut self, axis: &axis::Axis, wanted: &Atoms, varied: bool) -> Value {
        let natural = axis.natural(wanted);
        let atom = if varied {
            wanted.iter().nth(self.below(wanted.len()))
        } else {
            None
        };
        let other = atom.and_then(|atom| self.pick(&axis.values(atom)));
        other.unwrap_or_else(|| axis.atoms[natural].sample.clone())
    }

    /// One of the draft's tables, by itself.
    pub fn space(&mut self, table: usize) -> Option<Rc<Space<'a>>> {
        let decision = self.runner.decision;
        let build = || {
            Space::new(&[(decision, &decision.tables[table])])
                .ok()
                .map(Rc::new)
        };
        self.spaces.entry(table).or_insert_with(build).clone()
    }

    /// Some regions in which a rule decides or, without one, in which none matches.
    pub fn deciding(&mut self, space: &Space<'a>, rule: Option<usize>) -> Vec<Region> {
        let side = &space.sides[0];
        let region = match rule {
            Some(rule) => side.rules.get(rule).cloned().flatten(),
            None => Some(Region::default()),
        };
        let (Some(region), Ok(())) = (region, self.budget.spend(side.rules.len())) else {
            return Vec::new();
        };
        let precedence = Precedence::of(side.table);
        let is_rival = |other: usize| rule.is_none_or(|rule| precedence.beats(other, rule));
        let rivals =
            search::possible(&side.rules).filter(|(at, it)| is_rival(*at) && it.meets(&region));
        search::cover(space, &region, rivals, 4, &mut self.budget).holes
    }

    pub(super) fn aim_at_rule(&mut self, table: usize, rule: Option<usize>, depth: usize) {
        let Some(space) = self.space(table) else {
            return;
        };
        let regions = self.deciding(&space, rule);
        if let Some(region) = self.pick(&regions) {
            let varied = self.below(3) == 0;
            self.aim_at_region(&space, &region, varied, depth);
        }
    }
}

/// A few plain numbers, and those on and beside each that a formula or expression names.
fn telling_numbers(decision: &Decision) -> Vec<Value> {
    let rows = decision.tables.iter().flat_map(|table| {
        let rules = table.rules.iter().map(|rule| &rule.then);
        rules.chain(table.default.iter().map(|it| &it.then))
    });
    let nodes = decision.nodes().iter().filter_map(|node| match &node.kind {
        NodeKind::Expression(expression) => Some(expression),
        _ => None,
    });
    let mut numbers: indexmap::IndexSet<Value> =
        [0, 2, 7, 100, 10_000, 1_000_000].map(Value::from).into();
    numbers.insert(rust_decimal::Decimal::new(1275, 2).into());
    for formula in rows.flatten().filter_map(OutputCell::formula).chain(nodes) {
        formula.ast().walk(&mut |part| {
            if let Some(number @ Value::Number(_)) = part.literal() {
                numbers.extend(
                    [-1, 0, 1]
                        .into_iter()
                        .filter_map(|by| axis::step(number, by)),
                );
            }
        });
    }
    numbers.into_iter().collect()
}
