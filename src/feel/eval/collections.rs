//! Evaluating lists, contexts, fields, filters and loops.

use std::sync::Arc;

use super::{Evaluated, Evaluator, Frame, Side, check_list_size};
use crate::feel::ast::{Binding, Expr, LoopKind};
use crate::feel::compare::combine;
use crate::feel::{Context, EvalError, Fault, Note, Type, Value, number, temporal};

/// What a loop has gathered so far.
struct Gathered {
    kind: LoopKind,
    results: Vec<Value>,
    /// A `some` has met true, or an `every` false.
    decided: bool,
    /// A list to loop over was null.
    met_null: bool,
}

impl Evaluator<'_> {
    pub(super) fn list(&mut self, items: &[Expr]) -> Evaluated {
        let values: Result<Vec<_>, _> = items.iter().map(|item| self.evaluate(item)).collect();
        self.built(values?.into())
    }

    pub(super) fn context(&mut self, entries: &[(Arc<str>, Expr)]) -> Evaluated {
        let mut context = Context::default();
        for (name, entry) in entries {
            self.frames
                .push(Frame::Entries(std::mem::take(&mut context)));
            let value = self.evaluate(entry);
            if let Some(Frame::Entries(so_far)) = self.frames.pop() {
                context = so_far;
            }
            context.insert(name.clone(), value?);
        }
        self.built(context.into())
    }

    pub(super) fn field(&mut self, base: &Expr, name: &str) -> Evaluated {
        let value = self.evaluate(base)?;
        self.field_of(base, &value, name)
    }

    fn field_of(&mut self, base: &Expr, value: &Value, name: &str) -> Evaluated {
        match value {
            Value::Null => Ok(Value::Null),
            Value::Context(fields) => fields.get(name).cloned().ok_or_else(|| {
                EvalError::missing(name)
                    .within(&self.fact_name(base).unwrap_or_else(|| self.source(base)))
            }),
            Value::List(items) => {
                self.spend(items.len())?;
                let fields = items.iter().map(|item| self.field_of(base, item, name));
                fields.collect::<Result<_, _>>().map(Value::List)
            }
            Value::String(_) if temporal::properties(&Type::Date).contains(&name) => {
                let date = self.dated(Side::of(base, value))?;
                self.field_of(base, &date, name)
            }
            _ => temporal::property(value, name)
                .map(Value::from)
                .ok_or_else(|| {
                    self.wrong_type(&format!("something with a field `{name}`"), base, value)
                }),
        }
    }

    /// The items of a list, or `None` for null.
    fn items(&mut self, list: &Expr) -> Result<Option<Arc<[Value]>>, EvalError> {
        match self.evaluate(list)? {
            Value::List(items) => Ok(Some(items)),
            Value::Null => Ok(None),
            other => Err(self.wrong_type("a list", list, &other)),
        }
    }

    fn whole_number(&self, expr: &Expr, value: &Value) -> Result<i64, EvalError> {
        let whole = if let Value::Number(number) = value {
            number::whole(*number)
        } else {
            None
        };
        whole.ok_or_else(|| self.wrong_type("a whole number", expr, value))
    }

    fn with_frame<T>(&mut self, frame: Frame, work: impl FnOnce(&mut Self) -> T) -> T {
        self.frames.push(frame);
        let result = work(self);
        self.frames.pop();
        result
    }

    pub(super) fn filter(&mut self, expr: &Expr, list: &Expr, selector: &Expr) -> Evaluated {
        let Some(items) = self.items(list)? else {
            return Ok(self.note(Note::NullOperand, expr));
        };
        let open = list.ty.item().may_have_other_fields();
        if selector.ty != Type::Boolean {
            // A position needs no item, so an untyped selector that does need one is a condition.
            let certain = selector.ty == Type::Number;
            match self.with_frame(Frame::NoItem, |this| this.evaluate(selector)) {
                Ok(Value::Null) => return Ok(self.note(Note::NullOperand, expr)),
                Ok(Value::Boolean(_)) => {}
                Ok(position) => {
                    return self.index(expr, &items, self.whole_number(selector, &position)?);
                }
                Err(error) if certain || error.fault != Fault::MissingFact => return Err(error),
                Err(_) => {}
            }
        }
        let mut kept = Vec::new();
        for item in items.iter() {
            let frame = Frame::Item {
                item: item.clone(),
                open,
            };
            if self.with_frame(frame, |this| this.holds(selector))? {
                kept.push(item.clone());
            }
        }
        Ok(kept.into())
    }

    fn index(&mut self, expr: &Expr, items: &[Value], position: i64) -> Evaluated {
        Ok(match offset_of(position, items.len()) {
            Some(offset) => items[offset].clone(),
            None => self.note(Note::NoSuchItem, expr),
        })
    }

    pub(super) fn iterate(
        &mut self,
        expr: &Expr,
        kind: LoopKind,
        bindings: &[Binding],
        body: &Expr,
    ) -> Evaluated {
        let mut gathered = Gathered {
            kind,
            results: Vec::new(),
            decided: false,
            met_null: false,
        };
        self.gather(bindings, body, &mut gathered)?;
        if gathered.met_null && !gathered.decided {
            return Ok(self.note(Note::NullOperand, expr));
        }
        if kind == LoopKind::For {
            return self.built(gathered.results.into());
        }
        let truths = gathered
            .results
            .iter()
            .map(|result| Ok(result.as_boolean()));
        combine(kind == LoopKind::Some, truths).map(Value::from)
    }

    fn gather(
        &mut self,
        bindings: &[Binding],
        body: &Expr,
        gathered: &mut Gathered,
    ) -> Result<(), EvalError> {
        let Some((binding, inner)) = bindings.split_first() else {
            return self.gather_one(body, gathered);
        };
        let Some(items) = self.domain(binding)? else {
            gathered.met_null = true;
            return Ok(());
        };
        for item in items.iter() {
            let frame = Frame::Variable(binding.name.clone(), item.clone());
            self.with_frame(frame, |this| this.gather(inner, body, gathered))?;
            if gathered.decided {
                break;
            }
        }
        Ok(())
    }

    fn gather_one(&mut self, body: &Expr, gathered: &mut Gathered) -> Result<(), EvalError> {
        if gathered.kind == LoopKind::For {
            gathered.results.push(self.evaluate(body)?);
            return check_list_size(gathered.results.len());
        }
        let truth = self.truth(body)?;
        gathered.decided = truth == Some(gathered.kind == LoopKind::Some);
        gathered.results.push(truth.into());
        Ok(())
    }

    /// The values that a loop variable takes, or `None` for null.
    fn domain(&mut self, binding: &Binding) -> Result<Option<Arc<[Value]>>, EvalError> {
        let Some(end) = &binding.end else {
            return self.items(&binding.source);
        };
        let (first, last) = (self.evaluate(&binding.source)?, self.evaluate(end)?);
        if first.is_null() || last.is_null() {
            return Ok(None);
        }
        let (first, last) = (
            self.whole_number(&binding.source, &first)?,
            self.whole_number(end, &last)?,
        );
        let count = usize::try_from(first.abs_diff(last))
            .unwrap_or(usize::MAX)
            .saturating_add(1);
        check_list_size(count)?;
        self.spend(count)?;
        let direction = if first <= last { 1 } else { -1 };
        Ok(Some(
            (0..count as i64)
                .map(|step| (first + step * direction).into())
                .collect(),
        ))
    }
}

/// Turns a position counted from 1, or back from -1, into an offset below `length`.
pub fn offset_of(position: i64, length: usize) -> Option<usize> {
    let distance = usize::try_from(position.unsigned_abs())
        .ok()
        .filter(|distance| (1..=length).contains(distance))?;
    Some(if position > 0 {
        distance - 1
    } else {
        length - distance
    })
}
