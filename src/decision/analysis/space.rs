//! One table, or two revisions of it, as regions over shared axes.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;

use super::axis::{Atom, Axis};
use super::possible::Possible;
use super::region::{Atoms, Region};
use super::syntax;
use crate::decision::{Condition, Decision, Domain, Input, Table, ValueType};
use crate::feel::ast::{Comparison, Expr, ExprKind, Operator, Test, Tests};
use crate::feel::{Context, Notes, Type, Value};
use crate::wording;

/// The atoms of an axis that stands for a cell which cannot be analysed.
pub const MATCHES: usize = 0;
pub const DIFFERS: usize = 1;
/// Only in a comparison, where a cell that fails is an outcome too.
pub const FAILS: usize = 2;

#[derive(Default)]
pub struct Space<'a> {
    pub axes: Vec<Axis>,
    /// For each axis. The quantities come first.
    pub origins: Vec<Origin<'a>>,
    pub sides: Vec<Side<'a>>,
}

pub enum Origin<'a> {
    /// A column's expression, or the fact that a yes-or-no column compares with constants.
    Quantity(&'a Input, &'a Expr),
    /// Whether a cell matches that cannot be analysed.
    Cell(&'a Table, &'a Condition),
}

/// One table in the space.
pub struct Side<'a> {
    pub table: &'a Table,
    /// What each rule matches; `None` if nothing.
    pub rules: Vec<Option<Region>>,
    /// The cases that only the other side admits.
    pub refused: Vec<Region>,
    /// The axis of each column.
    pub axes: Vec<usize>,
}

/// How a column lies on its axis.
struct Column<'a> {
    side: usize,
    input: &'a Input,
    quantity: &'a Expr,
    ty: ValueType,
    /// For a column that compares its quantity with constants, those constants.
    thresholds: Option<Vec<Value>>,
    possible: Possible,
}

impl<'a> Column<'a> {
    fn new(side: usize, decision: &Decision, input: &'a Input, shared: bool) -> Self {
        let root = input.expression.ast();
        let compared = shared.then(|| compared_fact(input)).flatten();
        let (quantity, ty, thresholds) = match compared {
            Some((fact, ty, thresholds)) => (fact, ty, Some(thresholds)),
            None => (root, input.domain.ty, None),
        };
        let mut possible = Possible::of(decision, quantity);
        possible.values = possible.values.and_then(|values| {
            let any = Domain::of(ty);
            values.iter().map(|it| any.admit(it).ok()).collect()
        });
        Self {
            side,
            input,
            quantity,
            ty,
            thresholds,
            possible,
        }
    }

    fn key(&self) -> String {
        match self.thresholds {
            Some(_) => format!("{} {}", self.ty, syntax::expression(self.quantity, None)),
            None => syntax::column(self.input),
        }
    }

    /// A caller can send half a day as a number, which a proof of sameness has to allow for.
    fn is_whole(&self, comparing: bool) -> bool {
        let of_dates = matches!(&self.quantity.kind, ExprKind::Arithmetic(Operator::Subtract, a, b)
            if [a, b].iter().all(|it| it.ty == Type::Any && it.path().is_some()));
        self.possible.whole || (self.ty == ValueType::Days && (of_dates || !comparing))
    }

    /// What the column holds when its quantity has this value, unless it refuses that.
    fn holds(&self, value: &Value) -> Option<Value> {
        let domain = &self.input.domain;
        let held = match (&self.thresholds, self.quantity.path()) {
            (Some(_), Some(path)) => {
                let nest = |inner, key: &String| Context::from_iter([(key.as_str(), inner)]).into();
                let inner = path[1..].iter().rev().fold(value.clone(), nest);
                let facts = Context::from_iter([(path[0].as_str(), inner)]);
                (self
                    .input
                    .expression
                    .evaluate(&facts, &mut Notes::default()))
                .ok()?
            }
            _ => value.clone(),
        };
        let admitted = match held {
            Value::Null => domain.nullable,
            _ => domain.values.is_empty() || domain.values.contains(&held),
        };
        admitted.then_some(held)
    }

    /// The values at which a cell's answer can change; `None` if it does more than compare.
    fn points(&self, cell: &Condition) -> Option<Vec<Value>> {
        let tests = cell.tests.ast().list();
        if !tests.iter().all(Test::is_constant) {
            return None;
        }
        let any = Domain {
            nullable: true,
            ..Domain::of(self.ty)
        };
        let constants = tests.iter().flat_map(syntax::operands);
        match &self.thresholds {
            Some(thresholds) => Some(thresholds.clone()),
            None => constants.map(|it| any.admit(it.constant()?).ok()).collect(),
        }
    }

    fn select(&self, axis: &Axis, cell: &Condition) -> Option<Atoms> {
        let points = self.points(cell)?;
        let tests = cell.tests.ast();
        let is_value = |test: &Test| matches!(test, Test::Compare(Comparison::Equal, _));
        if self.thresholds.is_none() && tests.list().iter().all(is_value) {
            // Trying a long list on each of its own values would take quadratic time.
            let listed: HashSet<&Value> = points.iter().collect();
            let wanted = matches!(tests, Tests::OneOf(_));
            return axis.select(&points, |value| Some(listed.contains(value) == wanted));
        }
        axis.select(&points, |value| {
            let held = match self.thresholds {
                Some(_) => self.holds(value).unwrap_or(Value::Null),
                None => value.clone(),
            };
            cell.tests.matches(&held, &(), &mut Notes::default()).ok()
        })
    }
}

/// The one fact of a column such as `age >= 18 and age < 65`, with its type and the constants.
fn compared_fact(input: &Input) -> Option<(&Expr, ValueType, Vec<Value>)> {
    let (mut facts, mut constants) = (Vec::new(), Vec::new());
    let mut pending = vec![input.expression.ast()];
    while let Some(expr) = pending.pop() {
        match &expr.kind {
            ExprKind::And(..) | ExprKind::Or(..) => pending.extend(expr.children()),
            ExprKind::Call(function, arguments) if function.name() == "not" => {
                pending.extend(arguments)
            }
            ExprKind::Compare(_, a, b) => {
                let (fact, constant) = if a.literal().is_some() {
                    (b, a)
                } else {
                    (a, b)
                };
                facts.push(&**fact);
                constants.push(constant.literal()?.clone());
            }
            ExprKind::In(fact, tests) if tests.iter().all(Test::is_constant) => {
                facts.push(fact);
                let operands = tests.iter().flat_map(syntax::operands);
                constants.extend(operands.filter_map(|it| it.constant().cloned()));
            }
            _ => {
                facts.push(expr);
                constants.push(true.into());
            }
        }
    }
    let path = facts.first()?.path()?;
    let types = [
        ValueType::Number,
        ValueType::String,
        ValueType::Boolean,
        ValueType::Date,
    ];
    let is_type = |ty: &ValueType| constants.iter().all(|it| it.ty() == ty.feel());
    let one_fact = facts.iter().all(|it| it.path().as_ref() == Some(&path));
    let computed = input.expression.ast().path().is_none();
    let ty = types
        .into_iter()
        .find(is_type)
        .filter(|_| one_fact && computed)?;
    Some((facts[0], ty, constants))
}

/// The distinct cells of each column.
fn distinct_cells(table: &Table) -> Vec<Vec<&Condition>> {
    let mut cells = vec![Vec::new(); table.inputs.len()];
    let mut seen = HashSet::new();
    for cell in table.rules.iter().flat_map(|rule| &rule.when) {
        if seen.insert((cell.column, Arc::as_ptr(&cell.tests))) {
            cells[cell.column].push(cell);
        }
    }
    cells
}

/// Cuts the axis that these columns share, keeping the atoms that some side can meet.
fn cut(columns: &[(Column<'_>, Vec<&Condition>)], comparing: bool) -> Axis {
    let (mut points, mut ordered) = (Vec::new(), false);
    for (column, cells) in columns {
        match &column.thresholds {
            Some(thresholds) => points.extend(thresholds.iter().cloned()),
            None => points.extend(column.input.domain.values.iter().cloned()),
        }
        points.extend(
            cells
                .iter()
                .filter_map(|cell| column.points(cell))
                .flatten(),
        );
        points.extend(column.possible.values.iter().flatten().cloned());
        let bounds = column.possible.bounds.iter().map(|(_, bound)| bound);
        points.extend(bounds.filter(|it| it.ty() == column.ty.feel()).cloned());
        let mut tests = cells.iter().flat_map(|cell| cell.tests.ast().list());
        ordered |= tests.any(is_ordering);
        column.input.expression.ast().walk(&mut |part| {
            ordered |= column.thresholds.is_some()
                && match &part.kind {
                    ExprKind::Compare(comparison, ..) => comparison.is_ordering(),
                    ExprKind::In(_, tests) => tests.iter().any(is_ordering),
                    _ => false,
                };
        });
    }
    let columns = || columns.iter().map(|(column, _)| column);
    let sides: BTreeSet<usize> = columns().map(|it| it.side).collect();
    let of = |side: usize| columns().filter(move |it| it.side == side);
    let whole = sides
        .iter()
        .all(|&side| of(side).any(|it| it.is_whole(comparing)));
    let plain = columns().rfind(|it| it.thresholds.is_none());
    let fact = || {
        columns()
            .find_map(|it| it.quantity.path())
            .unwrap_or_default()
            .join(".")
    };
    let name = plain.map_or_else(fact, |it| it.input.name.clone());
    let ty = columns().next().map_or(ValueType::Boolean, |it| it.ty);
    let mut axis = Axis::cut(&name, ty, whole, ordered, points);
    axis.atoms.retain(|Atom { sample, .. }| {
        let meets = |it: &Column<'_>| it.possible.allows(sample) && it.holds(sample).is_some();
        sides.iter().any(|&side| of(side).all(meets))
    });
    axis
}

fn is_ordering(test: &Test) -> bool {
    match test {
        Test::Compare(comparison, _) => comparison.is_ordering(),
        Test::Range(..) => true,
        Test::Condition(_) => false,
    }
}

impl<'a> Space<'a> {
    /// The error is the name of a quantity that can have no value that its columns admit.
    pub fn new(tables: &[(&'a Decision, &'a Table)]) -> Result<Self, String> {
        let comparing = tables.len() > 1;
        let mut readers: HashMap<_, HashSet<String>> = HashMap::new();
        for input in tables.iter().flat_map(|(_, table)| &table.inputs) {
            for path in input.expression.paths() {
                readers
                    .entry(path)
                    .or_default()
                    .insert(syntax::column(input));
            }
        }
        let mut groups: IndexMap<String, Vec<_>> = IndexMap::new();
        let mut places = vec![Vec::new(); tables.len()];
        for (side, (decision, table)) in tables.iter().enumerate() {
            for (input, cells) in table.inputs.iter().zip(distinct_cells(table)) {
                let shared = input
                    .expression
                    .paths()
                    .iter()
                    .any(|it| readers[it].len() > 1);
                let column = Column::new(side, decision, input, shared);
                let entry = groups.entry(column.key());
                let axis = entry.index();
                let group = entry.or_default();
                places[side].push((axis, group.len()));
                group.push((column, cells));
            }
        }
        let origin =
            |(column, _): &(Column<'a>, _)| Origin::Quantity(column.input, column.quantity);
        let mut space = Self {
            axes: groups.values().map(|it| cut(it, comparing)).collect(),
            origins: groups.values().map(|it| origin(&it[0])).collect(),
            sides: Vec::new(),
        };
        if let Some(empty) = space.axes.iter().find(|axis| axis.atoms.is_empty()) {
            return Err(empty.name.clone());
        }
        let mut opaque = HashMap::new();
        for ((_, table), places) in tables.iter().zip(places) {
            let columns: Vec<_> = places
                .iter()
                .map(|&(axis, at)| (axis, &groups[axis][at].0))
                .collect();
            space.add_side(table, &columns, &mut opaque, comparing);
        }
        Ok(space)
    }

    fn add_side(
        &mut self,
        table: &'a Table,
        columns: &[(usize, &Column<'a>)],
        opaque: &mut HashMap<String, usize>,
        comparing: bool,
    ) {
        let mut known = HashMap::new();
        let mut limit = |cell: &'a Condition| -> Option<(usize, Atoms)> {
            let (axis, column) = columns[cell.column];
            let work_out = || match column.select(&self.axes[axis], cell) {
                Some(atoms) => (atoms.len() < self.axes[axis].atoms.len()).then_some((axis, atoms)),
                None => {
                    let key = syntax::column(column.input) + &syntax::cell(cell.tests.ast(), table);
                    let add = || self.add_cell_axis(table, cell, comparing);
                    Some((*opaque.entry(key).or_insert_with(add), Atoms::one(MATCHES)))
                }
            };
            let key = (cell.column, Arc::as_ptr(&cell.tests));
            known.entry(key).or_insert_with(work_out).clone()
        };
        let rules = table.rules.iter();
        let rules = rules
            .map(|rule| Region::of(rule.when.iter().filter_map(&mut limit)))
            .collect();
        let refused = columns.iter().filter_map(|&(axis, column)| {
            let atoms = self.axes[axis].atoms.iter().enumerate();
            let refused = atoms.filter(|(_, atom)| column.holds(&atom.sample).is_none());
            Region::of([(axis, Atoms::of(refused.map(|(at, _)| (at, at + 1))))])
        });
        let (refused, axes) = (refused.collect(), columns.iter().map(|it| it.0).collect());
        self.sides.push(Side {
            table,
            rules,
            refused,
            axes,
        });
    }

    fn add_cell_axis(&mut self, table: &'a Table, cell: &'a Condition, comparing: bool) -> usize {
        let input = &table.inputs[cell.column];
        let mut axis = Axis::cut(&input.name, ValueType::Boolean, false, false, Vec::new());
        let is_like_column = |expr: &Expr| {
            matches!(&expr.kind, ExprKind::Name(name) if table.input_index(name).is_some())
                && expr.ty == input.domain.ty.feel()
        };
        let mut parts = cell.tests.ast().list().iter().flat_map(Test::expressions);
        if !comparing || parts.all(is_like_column) {
            axis.atoms.truncate(FAILS);
        }
        self.axes.push(axis);
        self.origins.push(Origin::Cell(table, cell));
        self.axes.len() - 1
    }

    /// How many axes are quantities.
    pub fn quantities(&self) -> usize {
        self.origins
            .partition_point(|it| matches!(it, Origin::Quantity(..)))
    }

    /// A region's atoms on an axis.
    pub fn atoms(&self, region: &Region, axis: usize) -> Atoms {
        region
            .on(axis)
            .cloned()
            .unwrap_or_else(|| self.axes[axis].all())
    }

    /// As in "kg is over 10 and zone is “outer”".
    pub fn describe(&self, region: &Region) -> String {
        let limits = region.limits().iter();
        let limits = limits.filter(|(axis, atoms)| atoms.len() < self.axes[*axis].atoms.len());
        let phrases = limits.map(|(at, atoms)| {
            let axis = &self.axes[*at];
            match &self.origins[*at] {
                Origin::Quantity(..) => format!("{} is {}", axis.name, axis.describe(atoms)),
                Origin::Cell(_, cell) => {
                    let verb = if atoms.hull().start == MATCHES {
                        "meets"
                    } else {
                        "does not meet"
                    };
                    format!(
                        "{} {verb} “{}”",
                        axis.name,
                        wording::excerpt(cell.tests.text())
                    )
                }
            }
        });
        match wording::list(phrases) {
            words if words.is_empty() => "the inputs have any values".to_owned(),
            words => words,
        }
    }

    /// Several regions as alternatives.
    pub fn describe_all(&self, regions: &[Region]) -> String {
        const SHOWN: usize = 3;
        let shown = regions.iter().take(SHOWN).map(|it| self.describe(it));
        let words = Vec::from_iter(shown).join("; or ");
        match regions.len().saturating_sub(SHOWN) {
            0 => words,
            more => format!(
                "{words}; or in {}",
                wording::count(more, "other combination")
            ),
        }
    }
}
