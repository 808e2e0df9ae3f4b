//! The numbers and dates in a draft, as places on a line, and the cuts that comparisons make in it.

use std::cmp::Ordering;
use std::fmt;

use jiff::civil::{Date, date};
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use crate::feel::ast::{Comparison, Expr, ExprKind, Operand, Operator, Test, Tests};
use crate::feel::{Expression, Value};
use crate::language::quantity::{Measure, Side};

const EPOCH: Date = date(2000, 1, 1);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Figure {
    /// For a date, its days since [`EPOCH`].
    pub value: Decimal,
    pub kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Number,
    Date,
    Duration(Measure),
}

impl Figure {
    pub fn of(value: &Value) -> Option<Self> {
        let (value, kind) = match value {
            Value::Number(number) => (*number, Kind::Number),
            Value::Date(date) => return Some(Self::date(*date)),
            Value::DaysDuration(seconds) if seconds % 86_400 != 0 => (
                Decimal::from(*seconds) / Decimal::from(60),
                Kind::Duration(Measure::Minutes),
            ),
            Value::DaysDuration(_) => (value.as_days()?, Kind::Duration(Measure::Days)),
            Value::MonthsDuration(months) => ((*months).into(), Kind::Duration(Measure::Months)),
            _ => return None,
        };
        Some(Self { value, kind })
    }

    pub fn number(value: Decimal) -> Self {
        Self {
            value,
            kind: Kind::Number,
        }
    }

    pub fn date(date: Date) -> Self {
        let days = date.duration_since(EPOCH).as_hours() / 24;
        Self {
            value: days.into(),
            kind: Kind::Date,
        }
    }

    pub fn as_date(self) -> Option<Date> {
        let days = jiff::Span::new().try_days(self.value.to_i64()?).ok()?;
        EPOCH
            .checked_add(days)
            .ok()
            .filter(|_| self.kind == Kind::Date)
    }

    pub fn plus(self, step: Decimal) -> Self {
        Self {
            value: self.value.saturating_add(step),
            ..self
        }
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.as_date(), self.kind) {
            (Some(date), _) => date.fmt(f),
            (None, Kind::Duration(measure)) => write!(f, "{} {measure}", self.value.normalize()),
            (None, _) => self.value.normalize().fmt(f),
        }
    }
}

/// A value, or the values just below or above it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Point(pub Figure, pub Ordering);

impl Point {
    /// A value that a run can be given to stand for it.
    pub fn sample(self) -> Option<Value> {
        let Self(figure, nudge) = self;
        if figure.kind == Kind::Date {
            return figure.as_date().filter(|_| nudge.is_eq()).map(Value::Date);
        }
        // Finer than the cent by which a cut may be out.
        let by = Decimal::try_new(nudge as i64, figure.value.normalize().scale() + 3).ok()?;
        Some(figure.value.checked_add(by)?.normalize().into())
    }
}

/// One end of a set of values: `>= 5` is an inclusive lower end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Cut {
    pub at: Figure,
    pub side: Side,
    pub inclusive: bool,
}

impl Cut {
    fn of(comparison: Comparison, at: Figure) -> Option<Self> {
        let (side, inclusive) = match comparison {
            Comparison::Less => (Side::Upper, false),
            Comparison::LessOrEqual => (Side::Upper, true),
            Comparison::Greater => (Side::Lower, false),
            Comparison::GreaterOrEqual => (Side::Lower, true),
            Comparison::Equal | Comparison::NotEqual => return None,
        };
        Some(Self {
            at,
            side,
            inclusive,
        })
    }

    /// The same cut, as the end of the values on the given side.
    pub fn facing(self, side: Side) -> Self {
        Self {
            side,
            inclusive: self.inclusive == (side == self.side),
            ..self
        }
    }

    pub fn admits(self, Point(figure, nudge): Point) -> bool {
        match figure.value.cmp(&self.at.value).then(nudge) {
            Ordering::Equal => self.inclusive,
            order => order.is_gt() == (self.side == Side::Lower),
        }
    }

    /// The first value let in. `step` is the distance between values that are not continuous.
    pub fn inside(self, step: Option<Decimal>) -> Point {
        match (self.inclusive, step, self.side) {
            (true, ..) => Point(self.at, Ordering::Equal),
            (_, Some(step), Side::Lower) => Point(self.at.plus(step), Ordering::Equal),
            (_, Some(step), Side::Upper) => Point(self.at.plus(-step), Ordering::Equal),
            (_, None, Side::Lower) => Point(self.at, Ordering::Greater),
            (_, None, Side::Upper) => Point(self.at, Ordering::Less),
        }
    }

    /// The first value kept out.
    pub fn outside(self, step: Option<Decimal>) -> Point {
        self.facing(self.side.opposite()).inside(step)
    }

    /// The values next to either cut that they put on different sides, whichever way each faces.
    pub fn disputes(self, other: Self, step: Option<Decimal>) -> Vec<Point> {
        let other = other.facing(self.side);
        let near = [
            other.inside(step),
            other.outside(step),
            self.inside(step),
            self.outside(step),
        ];
        near.into_iter()
            .filter(|it| self.admits(*it) != other.admits(*it))
            .collect()
    }
}

/// What a cell's constant tests come to.
#[derive(Default)]
pub struct Shape {
    /// The values that pass are in one of these, each the values within all its cuts.
    stretches: Vec<Vec<Cut>>,
    negated: bool,
    /// Each facing the values that pass.
    pub cuts: Vec<Cut>,
    /// The values that it tests for equality.
    pub singles: Vec<Figure>,
    /// The numbers in its other tests.
    pub computed: Vec<Use>,
    pub is_constant: bool,
}

impl Shape {
    pub fn of(tests: &Tests, name: &str) -> Self {
        let mut shape = Self {
            negated: matches!(tests, Tests::NoneOf(_)),
            is_constant: tests.list().iter().all(Test::is_constant),
            ..Self::default()
        };
        for test in tests.list() {
            shape.add(test);
            for expr in test.expressions() {
                collect(expr, Role::Value, name, &mut shape.computed);
            }
        }
        shape
    }

    fn add(&mut self, test: &Test) {
        let cuts = cuts(test);
        let facing = |cut: &Cut| {
            cut.facing(if self.negated {
                cut.side.opposite()
            } else {
                cut.side
            })
        };
        self.cuts.extend(cuts.iter().map(facing));
        match single(test) {
            Some((comparison, at)) => {
                self.singles.push(at);
                let inclusive = comparison == Comparison::Equal;
                let ends = [Side::Lower, Side::Upper].map(|side| Cut {
                    at,
                    side,
                    inclusive,
                });
                match inclusive {
                    true => self.stretches.push(ends.to_vec()),
                    false => self.stretches.extend(ends.map(|end| vec![end])),
                }
            }
            None if cuts.is_empty() => {}
            None => self.stretches.push(cuts),
        }
    }

    pub fn admits(&self, point: Point) -> bool {
        let within = |cuts: &Vec<Cut>| cuts.iter().all(|cut| cut.admits(point));
        self.stretches.iter().any(within) != self.negated
    }
}

fn constant(operand: &Operand) -> Option<Figure> {
    Figure::of(operand.constant()?)
}

fn single(test: &Test) -> Option<(Comparison, Figure)> {
    match test {
        Test::Compare(comparison, operand) if !comparison.is_ordering() => {
            Some((*comparison, constant(operand)?))
        }
        _ => None,
    }
}

fn cuts(test: &Test) -> Vec<Cut> {
    match test {
        Test::Compare(comparison, operand) => {
            Vec::from_iter(constant(operand).and_then(|at| Cut::of(*comparison, at)))
        }
        Test::Range(low, high) => [(low, Side::Lower), (high, Side::Upper)]
            .into_iter()
            .filter_map(|(end, side)| {
                Some(Cut {
                    at: constant(&end.value)?,
                    side,
                    inclusive: end.inclusive,
                })
            })
            .collect(),
        Test::Condition(_) => Vec::new(),
    }
}

/// A number in an expression.
pub enum Use {
    Compared(Cut, Tested),
    /// A cap or a floor that `min` or `max` puts on a result.
    Limit(Figure, Side),
    Operand(Figure, Role),
}

/// What a threshold is compared with.
#[derive(Clone)]
pub struct Tested {
    /// The words that tell what it measures.
    pub names: String,
    /// What a message calls it.
    pub label: String,
}

impl Tested {
    fn of(expr: &Expr, input: &str) -> Self {
        let label = match expr.path() {
            Some(path) => format!("“{}”", path.join(".")),
            None if matches!(expr.kind, ExprKind::Input) => format!("“{input}”"),
            None => "a computed value".to_owned(),
        };
        Self {
            names: names(expr, input),
            label,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Value,
    Term,
    Factor,
}

pub fn uses(expression: &Expression) -> Vec<Use> {
    let mut uses = Vec::new();
    collect(expression.ast(), Role::Value, "", &mut uses);
    uses
}

/// `input` is the name that `?` stands for.
fn collect(expr: &Expr, role: Role, input: &str, uses: &mut Vec<Use>) {
    let figure = |expr: &Expr| Figure::of(expr.literal()?);
    let mut operands = expr.children();
    let mut operand_role = Role::Value;
    match &expr.kind {
        ExprKind::Literal(Value::List(items)) => {
            uses.extend(
                items
                    .iter()
                    .filter_map(Figure::of)
                    .map(|it| Use::Operand(it, role)),
            );
        }
        ExprKind::Literal(value) => uses.extend(Figure::of(value).map(|it| Use::Operand(it, role))),
        ExprKind::Compare(comparison, left, right) if comparison.is_ordering() => {
            if let Some(cut) = figure(right).and_then(|at| Cut::of(*comparison, at)) {
                uses.push(Use::Compared(cut, Tested::of(left, input)));
                operands = vec![left];
            } else if let Some(cut) = figure(left).and_then(|at| Cut::of(*comparison, at)) {
                let cut = Cut {
                    side: cut.side.opposite(),
                    ..cut
                };
                uses.push(Use::Compared(cut, Tested::of(right, input)));
                operands = vec![right];
            }
        }
        ExprKind::In(value, tests) => {
            let tested = Tested::of(value, input);
            uses.extend(
                tests
                    .iter()
                    .flat_map(cuts)
                    .map(|cut| Use::Compared(cut, tested.clone())),
            );
            uses.extend(
                tests
                    .iter()
                    .filter_map(single)
                    .map(|it| Use::Operand(it.1, Role::Value)),
            );
        }
        ExprKind::Arithmetic(Operator::Add | Operator::Subtract, ..) => operand_role = Role::Term,
        ExprKind::Arithmetic(..) => operand_role = Role::Factor,
        ExprKind::Negate(_) => operand_role = role,
        // Indexes, rounding places and places in text say nothing of policy.
        ExprKind::Filter(_, index) if index.literal().is_some() => operands.truncate(1),
        ExprKind::Call(function, _) => match function.name() {
            "decimal" | "floor" | "ceiling" | "substring" | "sublist" => operands.truncate(1),
            name if name.starts_with("round") => operands.truncate(1),
            // Inside arithmetic they also cut out a band, as in `max(hours, 40) - 40`.
            name @ ("min" | "max") if role == Role::Value => {
                let side = if name == "min" {
                    Side::Upper
                } else {
                    Side::Lower
                };
                let limits = operands.iter().filter_map(|it| figure(it));
                uses.extend(limits.map(|it| Use::Limit(it, side)));
            }
            "modulo" | "date" => operand_role = Role::Factor,
            _ => {}
        },
        _ => {}
    }
    for operand in operands {
        collect(operand, operand_role, input, uses);
    }
}

/// The words that tell what a value measures. Multiplying may change its unit, and then none do.
pub fn names(expr: &Expr, input: &str) -> String {
    match &expr.kind {
        ExprKind::Name(name) | ExprKind::Local(name) => name.to_string(),
        ExprKind::Field(base, name) if base.path().is_none() => format!("whole {name}"),
        ExprKind::Field(_, name) => name.to_string(),
        ExprKind::Input => input.to_owned(),
        ExprKind::Call(function, _) if matches!(function.name(), "floor" | "ceiling" | "count") => {
            "whole".to_owned()
        }
        _ => String::new(),
    }
}
