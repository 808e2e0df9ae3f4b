//! Writes a business knowledge model out in the place of each call.

use std::rc::Rc;

use super::{Callable, Logic, body};
use crate::exchange::dmn::grid::{Feel, Grid, computed};
use crate::exchange::dmn::item::Item;
use crate::exchange::dmn::xml::Element;
use crate::exchange::dmn::{Read, text};
use crate::feel::ast::{Expr, ExprKind};
use crate::feel::{Expression, Scope};
use crate::wording::{count, excerpt, single_spaced};

/// Calls within calls, in arguments and in bodies together.
const MAX_DEPTH: usize = 16;

/// FEEL for each argument, with the name of its parameter where that is given.
type Arguments = Vec<(Option<String>, String)>;
/// Each parameter with its argument.
type Bound = Vec<(String, String)>;

impl<'a> Logic<'a> {
    pub(super) fn inline(
        &mut self,
        text: &str,
        at: Element<'a>,
        callable: &Callable<'a>,
    ) -> Read<String> {
        let (mut written, mut end) = (String::new(), 0);
        for call in text::calls(text, &names(callable)) {
            let arguments = self.arguments(&call, at, callable)?;
            let applied = self.apply(callable[call.function].1, &arguments, at)?;
            written += &text[end..call.span.start];
            written += &match call.span.len() == text.len() {
                true => applied,
                false => text::operand(&applied, false),
            };
            end = call.span.end;
            if written.len() > text::MAX_BYTES {
                self.spend(written.len(), at)?;
            }
        }
        Ok(written + &text[end..])
    }

    fn deeper<T>(&mut self, at: Element<'a>, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        if self.depth == MAX_DEPTH {
            return Err(at.remark(format!("Calls nest more than {MAX_DEPTH} deep.")));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    fn arguments(
        &mut self,
        call: &text::Call<'_>,
        at: Element<'a>,
        callable: &Callable<'a>,
    ) -> Read<Arguments> {
        let mut arguments = Vec::new();
        for (name, text) in &call.arguments {
            arguments.push((
                name.clone(),
                self.deeper(at, |it| it.inline(text, at, callable))?,
            ));
        }
        Ok(arguments)
    }

    pub(super) fn invocation(
        &mut self,
        boxed: Element<'a>,
        callable: &Callable<'a>,
    ) -> Read<(Element<'a>, Arguments)> {
        let name = boxed
            .child("literalExpression")
            .and_then(|it| it.text_of("text"));
        let name = single_spaced(&name.unwrap_or_default());
        let Some((_, model)) = callable.iter().find(|(known, _)| *known == name) else {
            let name = excerpt(&name);
            return Err(boxed.remark(format!(
                "It invokes “{name}”, which is no business knowledge model that it requires."
            )));
        };
        let mut arguments = Vec::new();
        for binding in boxed.all("binding") {
            let name = binding.child("parameter").and_then(Element::name);
            arguments.push((
                Some(name.unwrap_or_default()),
                self.inside(binding, callable)?,
            ));
        }
        Ok((*model, arguments))
    }

    pub(super) fn apply(
        &mut self,
        model: Element<'a>,
        arguments: &Arguments,
        at: Element<'a>,
    ) -> Read<String> {
        let body = self.function(model, at)?;
        let bound = bind(model, arguments, at)?;
        let text = self
            .substitute(body.text(), &[body.ast()], &bound)
            .unwrap_or_else(|| {
                // The arguments are worked out first, where no parameter can hide a name that they read.
                let names = Vec::from_iter(bound.iter().map(|(name, _)| name.as_str()));
                let values = Vec::from_iter(bound.iter().map(|(_, value)| value.as_str()));
                let stem = text::fresh("argument", &[&names[..], &values, &[body.text()]].concat());
                let held = Vec::from_iter((1..=bound.len()).map(|at| format!("{stem}{at}")));
                let held = || held.iter().map(String::as_str);
                let entries = held().zip(values).chain(names.into_iter().zip(held()));
                text::given(&Vec::from_iter(entries), body.text())
            });
        self.spend(text.len(), at).map(|()| text)
    }

    /// The text with each parameter replaced by its argument, if that keeps its meaning and its size.
    fn substitute(&self, text: &str, roots: &[&Expr], bound: &Bound) -> Option<String> {
        let put = |expr: &Expr| match &expr.kind {
            ExprKind::Name(name) => bound
                .iter()
                .find(|it| it.0 == **name)
                .map(|it| it.1.as_str()),
            _ => None,
        };
        let mut bytes = text.len();
        for root in roots {
            root.walk(&mut |expr| bytes += put(expr).map_or(0, str::len));
        }
        let is_safe =
            bytes <= text::MAX_BYTES / 4 && !roots.iter().any(|it| text::would_capture(it, &put));
        is_safe.then(|| {
            let mut change =
                |expr: &Expr| put(expr).map(|it| text::operand(it, self.names_are_plain));
            text::rewrite(text, 0..text.len(), roots.iter().copied(), &mut change)
        })
    }

    fn function(&mut self, model: Element<'a>, at: Element<'a>) -> Read<Rc<Expression>> {
        match self.functions.get(&model.key()) {
            Some(Some(known)) => return known.clone(),
            Some(None) => {
                let name = title(model);
                return Err(at.remark(format!(
                    "{name} calls itself, directly or through others. Recursion is not supported."
                )));
            }
            None => drop(self.functions.insert(model.key(), None)),
        }
        let function = self.deeper(at, |logic| {
            let (boxed, scope) = logic.definition(model)?;
            let body = logic
                .expression(boxed, &logic.callable(model)?)?
                .expression(&scope)?;
            Ok(Rc::new(body))
        });
        self.functions.insert(model.key(), Some(function.clone()));
        function
    }

    /// A model's body, and the parameters that it may read.
    fn definition(&mut self, model: Element<'a>) -> Read<(Element<'a>, Scope)> {
        let name = title(model);
        let definition = model.child("encapsulatedLogic");
        let Some((definition, boxed)) = definition.and_then(|it| Some((it, body(it)?))) else {
            let what = if model.tag() == "decisionService" {
                "is a decision service"
            } else {
                "has no logic"
            };
            return Err(model.remark(format!("It calls {name}, which {what}.")));
        };
        let added = || {
            definition
                .added_attributes()
                .find(|(name, _)| *name == "kind")
        };
        let kind = definition.attribute("kind").or_else(|| Some(added()?.1));
        if let Some(kind) = kind.filter(|it| !matches!(*it, "FEEL" | "F")) {
            return Err(model.remark(format!(
                "It calls {name}, which runs outside the model ({}).",
                excerpt(kind)
            )));
        }
        let mut scope = Scope::closed();
        for parameter in definition.all("formalParameter") {
            let name = parameter.name().unwrap_or_default();
            scope.insert(&name, self.typed(Some(parameter), &name)?.feel());
        }
        Ok((boxed, scope))
    }

    /// The type of a value that is worked out. Only facts and columns are held to allowed values.
    pub fn typed(&mut self, variable: Option<Element<'a>>, name: &str) -> Read<Item> {
        let item = self.types.declared(variable, &mut self.notes)?;
        if let Some(variable) = variable.filter(|_| item.holds(&|it| !it.limits.is_empty())) {
            let name = excerpt(name);
            self.notes.warn(variable.remark(format!(
                "The allowed values in the type of “{name}” are not enforced there. A value outside them is kept, where a DMN engine may give null."
            )));
        }
        Ok(item)
    }

    /// The table that an expression is, or that it does nothing but call.
    pub fn as_table(
        &mut self,
        boxed: Element<'a>,
        callable: &Callable<'a>,
    ) -> Read<Option<Grid<'a>>> {
        let (model, arguments) = match boxed.tag() {
            "decisionTable" => return self.table(boxed, callable).map(Some),
            "invocation" => self.invocation(boxed, callable)?,
            "literalExpression" => {
                let text = self.as_feel(boxed)?.unwrap_or_default();
                match text::calls(&text, &names(callable)).first() {
                    Some(call) if call.span.len() == text.len() => (
                        callable[call.function].1,
                        self.arguments(call, boxed, callable)?,
                    ),
                    _ => return Ok(None),
                }
            }
            _ => return Ok(None),
        };
        let (inner, scope) = self.definition(model)?;
        if inner.tag() != "decisionTable" {
            return Ok(None);
        }
        self.tabled.insert(model.key());
        let bound = bind(model, &arguments, boxed)?;
        let mut grid = self.table(inner, &self.callable(model)?)?;
        let (mut cells, mut expressions): (Vec<&mut Feel>, Vec<&mut Feel>) = Default::default();
        expressions.extend(grid.inputs.iter_mut().map(|it| &mut it.expression));
        expressions.extend(grid.outputs.iter_mut().filter_map(|it| it.default.as_mut()));
        for rule in &mut grid.rules {
            cells.extend(&mut rule.when);
            expressions.extend(&mut rule.then);
        }
        let all = cells.into_iter().map(|it| (it, true));
        for (feel, is_cell) in all.chain(expressions.into_iter().map(|it| (it, false))) {
            let text = match is_cell {
                true => self.substitute(
                    &feel.text,
                    &Vec::from_iter(computed(&feel.cell(&scope)?)),
                    &bound,
                ),
                false => match bound.iter().find(|(name, _)| *name == feel.text) {
                    Some((_, argument)) => Some(argument.clone()),
                    None => self.substitute(&feel.text, &[feel.expression(&scope)?.ast()], &bound),
                },
            };
            let Some(text) = text else { return Ok(None) };
            self.spend(text.len(), boxed)?;
            feel.text = text;
        }
        Ok(Some(grid))
    }
}

fn names<'c>(callable: &'c Callable<'_>) -> Vec<&'c str> {
    callable.iter().map(|(name, _)| name.as_str()).collect()
}

fn title(model: Element<'_>) -> String {
    format!("“{}”", excerpt(&model.name().unwrap_or_default()))
}

/// As in DMN, a parameter that a call by name leaves out is null.
fn bind(model: Element<'_>, arguments: &Arguments, at: Element<'_>) -> Read<Bound> {
    let parameters = model
        .all("encapsulatedLogic")
        .flat_map(|it| it.all("formalParameter"));
    let parameters = Vec::from_iter(parameters.map(|it| it.name().unwrap_or_default()));
    let by_position = arguments.iter().all(|(name, _)| name.is_none());
    if by_position && arguments.len() == parameters.len() {
        return Ok(parameters
            .into_iter()
            .zip(arguments.iter().map(|it| it.1.clone()))
            .collect());
    }
    let mut bound = Vec::from_iter(parameters.iter().map(|it| (it.clone(), None)));
    let mut fits = !by_position || at.tag() == "invocation";
    for (name, value) in arguments {
        let place = bound.iter_mut().find(|it| Some(&it.0) == name.as_ref());
        fits &= place.is_some_and(|it| it.1.replace(value.clone()).is_none());
    }
    if !fits {
        let (name, wanted) = (title(model), count(parameters.len(), "parameter"));
        let names = excerpt(&parameters.join(", "));
        return Err(at.remark(format!(
            "The call does not fit {name}, which has {wanted} ({names})."
        )));
    }
    Ok(bound
        .into_iter()
        .map(|(name, value)| (name, value.unwrap_or_else(|| "null".to_owned())))
        .collect())
}
