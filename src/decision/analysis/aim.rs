//! Works an expression backwards: changes a caller's facts so that it comes to a wanted value.
//!
//! Where there is a choice one way is tried, and the result is not checked here.

mod inverse;
mod names;

use rust_decimal::prelude::ToPrimitive;

use self::inverse::{add, undo, with_property};
use super::axis::step;
use super::witness::{Finder, STEP};
use super::{example, syntax};
use crate::decision::{Condition, Domain, Input, Table};
use crate::feel::ast::{Comparison, Expr, ExprKind, Operand, Test};
use crate::feel::{self, Context, Expression, Lookup, Notes, Value};

/// How many operations and nodes are followed back.
const MAX_DEPTH: usize = 48;

/// Where a piece of FEEL was written.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    text: &'a str,
    /// For a cell or a formula, the table whose columns it may name.
    table: Option<&'a Table>,
}

impl<'a> Site<'a> {
    pub fn of(expression: &'a Expression, table: Option<&'a Table>) -> Self {
        Self {
            text: expression.text(),
            table,
        }
    }

    fn column(self, name: &str) -> Option<&'a Input> {
        self.table?.inputs.get(self.table?.input_index(name)?)
    }
}

pub struct Names<'a> {
    site: Site<'a>,
    known: &'a Context,
}

impl Names<'_> {
    pub fn column(&self, input: &Input) -> Option<Value> {
        let value = input.expression.evaluate(self.known, &mut Notes::default());
        input.domain.admit(&value.ok()?).ok()
    }
}

impl Lookup for Names<'_> {
    fn lookup(&self, name: &str) -> Option<Value> {
        match self.site.column(name) {
            Some(input) => self.column(input),
            None => self.known.lookup(name),
        }
    }
}

impl<'a> Finder<'a> {
    pub(super) fn names(&self, table: Option<&'a Table>) -> Names<'_> {
        Names {
            site: Site { text: "", table },
            known: &self.known,
        }
    }

    pub(super) fn value(&mut self, site: Site<'a>, expr: &Expr) -> Option<Value> {
        let mut notes = Notes::default();
        let value = feel::evaluate_part(site.text, expr, &self.names(site.table), &mut notes);
        self.budget.spend(notes.steps()).ok().and(value.ok())
    }

    pub(super) fn aim(&mut self, site: Site<'a>, expr: &'a Expr, target: &Value, depth: usize) {
        if depth < MAX_DEPTH && self.budget.spend(STEP).is_ok() {
            self.invert(site, expr, target, depth + 1);
        }
    }

    /// `None` where no way is known.
    fn invert(
        &mut self,
        site: Site<'a>,
        expr: &'a Expr,
        target: &Value,
        depth: usize,
    ) -> Option<()> {
        if let Some(path) = expr.path() {
            return self.aim_at_path(site, &path, target, depth);
        }
        match &expr.kind {
            ExprKind::If(condition, then, otherwise) => {
                let mut branches = vec![(true, then), (false, otherwise)];
                branches.retain(|(_, branch)| branch.literal().is_none_or(|it| it == target));
                let (holds, branch) = self.pick(&branches)?;
                self.aim(site, condition, &holds.into(), depth);
                self.aim(site, branch, target, depth);
            }
            _ if target.is_null() => {
                let mut parts = expr.children();
                parts.retain(|part| part.literal().is_none());
                let part = self.pick(&parts)?;
                self.aim(site, part, target, depth);
            }
            ExprKind::Negate(inner) => self.aim(site, inner, &(-target.as_days()?).into(), depth),
            ExprKind::Arithmetic(operator, left, right) => {
                let moves_left = self.moves_left(site, left, right);
                let (moved, fixed) = if moves_left {
                    (left, right)
                } else {
                    (right, left)
                };
                let undo = |other| undo(*operator, moves_left, target, &other);
                match self.value(site, fixed).and_then(undo) {
                    Some(value) => self.aim(site, moved, &value, depth),
                    None => self.aim(site, fixed, &1.into(), depth),
                }
            }
            ExprKind::Compare(comparison, left, right) => {
                let moves_left = self.moves_left(site, left, right);
                let (moved, fixed) = if moves_left {
                    (left, right)
                } else {
                    (right, left)
                };
                let by = self.offset(*comparison, target.as_boolean()?)?;
                let other = self.value(site, fixed)?;
                self.aim_near(
                    site,
                    moved,
                    &other,
                    if moves_left { by } else { -by },
                    depth,
                )?;
            }
            ExprKind::And(left, right) | ExprKind::Or(left, right) => {
                let both = target.as_boolean()? == matches!(expr.kind, ExprKind::And(..));
                let chosen = self.moves_left(site, left, right);
                for (part, is_left) in [(left, true), (right, false)] {
                    if (both || chosen == is_left)
                        && self.value(site, part).as_ref() != Some(target)
                    {
                        self.aim(site, part, target, depth);
                    }
                }
            }
            ExprKind::In(tested, tests) => {
                let (operand, by) = self.choose_operand(tests, target.as_boolean()?)?;
                let other = self.operand(site, operand)?;
                self.aim_near(site, tested, &other, by, depth)?;
            }
            ExprKind::Field(base, property) => {
                let value = with_property(self.value(site, base), property, target)?;
                self.aim(site, base, &value, depth);
            }
            ExprKind::Call(function, arguments) => {
                self.aim_at_call(site, function.name(), arguments, target, depth)?;
            }
            _ => return None,
        }
        Some(())
    }

    /// Whether to move the left side: never a literal, and for choice what nothing has fixed yet.
    fn moves_left(&mut self, site: Site<'a>, left: &Expr, right: &Expr) -> bool {
        let freedom = |expr: &Expr| {
            let column = expr.path().and_then(|path| site.column(&path[0]));
            let (mut names, mut pinned) = (false, false);
            column
                .map_or(expr, |it| it.expression.ast())
                .walk(&mut |part| {
                    names |= part.path().is_some();
                    pinned |= part.path().is_some_and(|path| self.pinned.contains(&path));
                });
            u8::from(names) * (2 - u8::from(pinned))
        };
        match (freedom(left), freedom(right)) {
            (0, _) => false,
            (_, 0) => true,
            (left, right) if left == right || self.below(8) == 0 => self.below(3) > 0,
            (left, right) => left > right,
        }
    }

    /// How far from the right side the left may be for a comparison to come out as wanted.
    fn offset(&mut self, comparison: Comparison, wanted: bool) -> Option<i64> {
        let mut offsets = vec![-1, 0, 1];
        offsets.retain(|by: &i64| comparison.holds(by.cmp(&0)) == wanted);
        self.pick(&offsets)
    }

    fn choose_operand(&mut self, tests: &'a [Test], wanted: bool) -> Option<(&'a Operand, i64)> {
        let test = tests.get(self.below(tests.len()))?;
        let operand = self.pick(&Vec::from_iter(syntax::operands(test)))?;
        let by = match test {
            Test::Compare(comparison, _) => self.offset(*comparison, wanted)?,
            _ => self.pick(&[-1, 0, 1])?,
        };
        Some((operand, by))
    }

    fn operand(&mut self, site: Site<'a>, operand: &Operand) -> Option<Value> {
        match operand
            .constant()
            .cloned()
            .or_else(|| self.value(site, operand.computed()?))?
        {
            Value::List(items) => self.pick(&items),
            value => Some(value),
        }
    }

    /// Aims at a value, or just beside it: for a fact with listed values, at another of those.
    fn aim_near(
        &mut self,
        site: Site<'a>,
        expr: &'a Expr,
        value: &Value,
        by: i64,
        depth: usize,
    ) -> Option<()> {
        let path = expr.path();
        let fact = self.facts.iter().find(|(it, _)| Some(it) == path.as_ref());
        let domain = fact.and_then(|(_, domain)| domain.as_ref());
        let target = match (domain.and_then(Domain::enumerate), domain) {
            _ if by == 0 => value.clone(),
            (Some(mut values), _) => {
                values.retain(|it| it != value);
                self.pick(&values)?
            }
            (_, Some(domain)) if value.is_null() => {
                Value::from_json(&example::of_domain(domain)).ok()?
            }
            _ => step(value, by)?,
        };
        self.aim(site, expr, &target, depth);
        Some(())
    }

    pub(super) fn aim_at_cell(
        &mut self,
        table: &'a Table,
        cell: &'a Condition,
        wanted: bool,
        depth: usize,
    ) -> Option<()> {
        let site = Site {
            text: cell.tests.text(),
            table: Some(table),
        };
        let input = &table.inputs[cell.column];
        let (own_site, own) = (Site::of(&input.expression, None), input.expression.ast());
        let tests = cell.tests.ast().list();
        let wanted = wanted != matches!(cell.tests.ast(), feel::ast::Tests::NoneOf(_));
        let Some((operand, by)) = self.choose_operand(tests, wanted) else {
            // A condition over `?` most often turns at one of the values in it.
            let mut parts = Vec::new();
            for condition in tests.iter().flat_map(Test::expressions) {
                condition.walk(&mut |part| parts.push(part));
            }
            let mut values: Vec<Value> = parts
                .into_iter()
                .filter_map(|it| self.value(site, it))
                .collect();
            values.retain(|it| it.ty() == input.domain.ty.feel());
            let (value, by) = (self.pick(&values)?, self.pick(&[-1, 0, 1])?);
            return self.aim_near(own_site, own, &value, by, depth);
        };
        match operand.computed() {
            Some(other) if !self.moves_left(site, own, other) => {
                let value = self.names(None).column(input)?;
                self.aim_near(site, other, &value, -by, depth)
            }
            _ => {
                let value = self.operand(site, operand)?;
                self.aim_near(own_site, own, &value, by, depth)
            }
        }
    }

    fn aim_at_call(
        &mut self,
        site: Site<'a>,
        function: &str,
        arguments: &'a [Expr],
        target: &Value,
        depth: usize,
    ) -> Option<()> {
        let length = || {
            target
                .as_days()?
                .to_usize()
                .filter(|it| *it <= example::MAX_LENGTH)
        };
        let value: Value = match (function, arguments) {
            ("not", _) => (!target.as_boolean()?).into(),
            ("years and months duration", [from, to]) => {
                let &Value::MonthsDuration(months) = target else {
                    return None;
                };
                let (moved, fixed, sign) = if self.moves_left(site, from, to) {
                    (from, to, -1)
                } else {
                    (to, from, 1)
                };
                let date = add(
                    &self.value(site, fixed)?,
                    &Value::MonthsDuration(months),
                    sign,
                )?;
                self.aim(site, moved, &date, depth);
                return Some(());
            }
            ("min" | "max", [_, _, ..]) => {
                arguments
                    .iter()
                    .for_each(|it| self.aim(site, it, target, depth));
                return Some(());
            }
            ("min" | "max" | "sum" | "mean" | "all" | "any", [_]) => vec![target.clone()].into(),
            ("count", [list]) => {
                let item = match self.value(site, list) {
                    Some(Value::List(items)) => items.first().cloned(),
                    _ => None,
                };
                vec![item.unwrap_or(1.into()); length()?].into()
            }
            ("string length", _) => "a".repeat(length()?).as_str().into(),
            ("list contains", [_, item]) if target.as_boolean()? => {
                vec![self.value(site, item)?].into()
            }
            ("list contains", _) => Vec::new().into(),
            ("contains" | "starts with" | "ends with", [_, part]) if target.as_boolean()? => {
                self.value(site, part)?
            }
            ("contains" | "starts with" | "ends with", _) => "-".into(),
            // Rounding, `abs`, `date` and changes of case leave a suitable value as it is.
            _ => target.clone(),
        };
        self.aim(site, arguments.first()?, &value, depth);
        Some(())
    }
}
