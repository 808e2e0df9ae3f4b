//! Brackets, lists, contexts, filters, `if` and loops.

use std::sync::Arc;

use super::names::Frame;
use super::{Parsed, Parser};
use crate::feel::ast::{Binding, Expr, ExprKind, LoopKind};
use crate::feel::limits::MAX_LOOP_VARIABLES;
use crate::feel::{Scope, SyntaxError, Type};
use crate::wording::single_spaced;

impl Parser<'_> {
    /// Items divided by commas, and the bracket that closes them.
    pub(super) fn separated<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.unexpected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub(super) fn parenthesised(&mut self) -> Parsed {
        let start = self.position;
        self.advance(1);
        let mut inner = self.expression()?;
        self.expect(")")?;
        inner.span = start..self.previous_end;
        Ok(inner)
    }

    pub(super) fn list(&mut self) -> Parsed {
        let start = self.position;
        self.advance(1);
        let items = self.separated("]", Self::expression)?;
        self.node(start, ExprKind::List(items))
    }

    pub(super) fn context(&mut self) -> Parsed {
        let start = self.position;
        self.advance(1);
        self.frames.push(Frame {
            names: Scope::closed(),
            fields: None,
        });
        let entries = self.separated("}", Self::entry);
        self.frames.pop();
        self.node(start, ExprKind::Context(entries?))
    }

    fn entry(&mut self) -> Parsed<(Arc<str>, Expr)> {
        let start = self.position;
        let key = if self.at("\"") {
            let (key, length) = self.quoted()?;
            self.advance(length);
            key.into()
        } else {
            self.new_name()?
        };
        if self
            .frames
            .last()
            .is_some_and(|frame| frame.names.get(&key).is_some())
        {
            let span = start..self.previous_end;
            return Err(SyntaxError::new(
                span.clone(),
                format!("{} is given twice", self.checker.quote(&span)),
            ));
        }
        self.expect(":")?;
        let value = self.expression()?;
        self.bind(&key, value.ty.clone());
        Ok((key, value))
    }

    fn new_name(&mut self) -> Parsed<Arc<str>> {
        let name = self.free_name();
        if name.is_empty() {
            return Err(self.unexpected("a name"));
        }
        self.advance(name.len());
        Ok(single_spaced(name).into())
    }

    fn bind(&mut self, name: &str, ty: Type) {
        if let Some(frame) = self.frames.last_mut() {
            frame.names.insert(name, ty);
        }
    }

    pub(super) fn filter(&mut self, list: Expr) -> Parsed {
        self.advance(1);
        let item = list.ty.item();
        let fields = match item {
            Type::Context(fields) => Some(fields.clone()),
            _ => item
                .may_have_other_fields()
                .then(|| Arc::new(Scope::open())),
        };
        self.frames.push(Frame {
            names: Scope::closed().with("item", item.clone()),
            fields,
        });
        let selector = self.expression();
        self.frames.pop();
        let selector = Box::new(selector?);
        self.expect("]")?;
        self.node(list.span.start, ExprKind::Filter(Box::new(list), selector))
    }

    pub(super) fn conditional(&mut self) -> Parsed {
        let start = self.position;
        let condition = self.introduced_by("if")?;
        let then = self.introduced_by("then")?;
        let otherwise = self.introduced_by("else")?;
        self.node(start, ExprKind::If(condition, then, otherwise))
    }

    fn introduced_by(&mut self, keyword: &str) -> Parsed<Box<Expr>> {
        self.expect(keyword)?;
        self.expression().map(Box::new)
    }

    pub(super) fn iteration(&mut self, kind: LoopKind, keyword: &str) -> Parsed {
        let start = self.position;
        self.advance(keyword.len());
        self.frames.push(Frame {
            names: Scope::closed(),
            fields: None,
        });
        self.loop_headers += 1;
        let mut bindings = vec![self.binding()?];
        while self.eat(",") {
            if bindings.len() == MAX_LOOP_VARIABLES {
                let message = format!("a loop can have at most {MAX_LOOP_VARIABLES} variables");
                return Err(SyntaxError::new(start..self.previous_end, message));
            }
            bindings.push(self.binding()?);
        }
        self.loop_headers -= 1;
        let body = self.introduced_by(if kind == LoopKind::For {
            "return"
        } else {
            "satisfies"
        })?;
        self.frames.pop();
        self.node(start, ExprKind::Loop(kind, bindings, body))
    }

    fn binding(&mut self) -> Parsed<Binding> {
        let name = self.new_name()?;
        let source = *self.introduced_by("in")?;
        let end = self.eat("..").then(|| self.expression()).transpose()?;
        let ty = match &end {
            Some(end) => [&source, end]
                .into_iter()
                .try_for_each(|bound| self.checker.expect(bound, &Type::Number))
                .map(|()| Type::Number),
            None => self
                .checker
                .expect(&source, &Type::list(Type::Any))
                .map(|()| source.ty.item().clone()),
        };
        self.bind(&name, ty?);
        Ok(Binding { name, source, end })
    }
}
