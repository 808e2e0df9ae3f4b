//! Evaluating comparisons and unary tests. Constant tests are the hot path of a table, and neither
//! allocate nor clone.

use std::borrow::Cow;

use super::{Evaluated, Evaluator, Side};
use crate::feel::ast::{Comparison, Endpoint, Expr, Operand, Test};
use crate::feel::compare::{self, Truth, combine};
use crate::feel::error::mention;
use crate::feel::temporal::has_date_shape;
use crate::feel::{EvalError, Type, Value};

/// A test against a text of this length takes no longer than the one step that it is charged.
const SHORT_TEXT_BYTES: usize = 1_024;

type Tested = Result<Truth, EvalError>;

impl Evaluator<'_> {
    /// Whether a cell's `value` passes any of its tests.
    pub fn cell(&mut self, value: &Value, tests: &[Test]) -> Tested {
        let subject = Side { value, expr: None };
        let outcomes = tests.iter().map(|test| {
            if !test.is_constant() {
                self.input = Some(value.clone());
            }
            self.passes(subject, test)
        });
        combine(true, outcomes)
    }

    pub(super) fn membership(&mut self, subject: &Expr, tests: &[Test]) -> Evaluated {
        let value = self.evaluate(subject)?;
        self.spend(tests.len())?;
        let outcomes = tests.iter().map(|test| {
            // Unlike a cell's, these constants may be read on every turn of a loop.
            if let Test::Compare(_, Operand::Constant(constant)) = test
                && !matches!(constant, Value::String(text) if text.len() <= SHORT_TEXT_BYTES)
            {
                self.weigh(constant)?;
            }
            self.passes(Side::of(subject, &value), test)
        });
        combine(true, outcomes).map(Value::from)
    }

    pub(super) fn comparison(
        &mut self,
        comparison: Comparison,
        left: &Expr,
        right: &Expr,
    ) -> Evaluated {
        let a = self.evaluate(left)?;
        let b = self.evaluate(right)?;
        self.compare_operands(comparison, Side::of(left, &a), Side::of(right, &b))
    }

    fn compare_operands(&mut self, comparison: Comparison, left: Side, right: Side) -> Evaluated {
        // The shorter side bounds the work, so `x != null` costs nothing however large x is.
        if !left.value.is_null() {
            self.weigh(right.value)?;
        }
        // An untyped date ordered against other text would sort by spelling, so both must be dates.
        let is_untyped_date = |side: Side| {
            matches!(side.value, Value::String(text) if has_date_shape(text))
                && side.expr.is_some_and(|expr| expr.ty == Type::Any)
        };
        if comparison.is_ordering() && (is_untyped_date(left) || is_untyped_date(right)) {
            self.dated(left)?;
            self.dated(right)?;
        }
        self.compare(comparison, left, right).map(Value::from)
    }

    fn passes(&mut self, subject: Side, test: &Test) -> Tested {
        match test {
            Test::Compare(comparison, operand) => self.against(subject, *comparison, operand),
            Test::Range(low, high) => self.within(subject, low, high),
            Test::Condition(condition) => self.truth(condition),
        }
    }

    fn within(&mut self, subject: Side, low: &Endpoint, high: &Endpoint) -> Tested {
        let above = if low.inclusive {
            Comparison::GreaterOrEqual
        } else {
            Comparison::Greater
        };
        let below = if high.inclusive {
            Comparison::LessOrEqual
        } else {
            Comparison::Less
        };
        let ends = [(above, &low.value), (below, &high.value)];
        combine(
            false,
            ends.into_iter()
                .map(|(comparison, end)| self.against(subject, comparison, end)),
        )
    }

    fn against(&mut self, subject: Side, comparison: Comparison, operand: &Operand) -> Tested {
        let value = match operand {
            Operand::Constant(value) => Cow::Borrowed(value),
            Operand::Computed(expr) => {
                let value = self.evaluate(expr)?;
                self.weigh(&value)?;
                Cow::Owned(value)
            }
        };
        let other = Side {
            value: &value,
            expr: operand.computed(),
        };
        match other.value {
            Value::List(items)
                if comparison == Comparison::Equal && !matches!(subject.value, Value::List(_)) =>
            {
                let mut found = false;
                match compare::search(items, subject.value, |_| found = true) {
                    Ok(()) => Ok(Some(found)),
                    Err(item) => Err(self.incomparable(
                        subject,
                        Side {
                            value: item,
                            ..other
                        },
                    )),
                }
            }
            _ => self.compare(comparison, subject, other),
        }
    }

    fn compare(&self, comparison: Comparison, left: Side, right: Side) -> Tested {
        compare::compare(comparison, left.value, right.value)
            .map_err(|_| self.incomparable(left, right))
    }

    #[cold]
    pub fn incomparable(&self, left: Side, right: Side) -> EvalError {
        if [left, right]
            .iter()
            .any(|side| matches!(side.value, Value::Date(_)))
            && let Err(impossible) = self.dated(left).and(self.dated(right))
        {
            return impossible;
        }
        let problem = format!(
            "{} cannot be compared with {}",
            mention(left.value),
            mention(right.value)
        );
        self.mismatch(problem, left, right)
    }
}
