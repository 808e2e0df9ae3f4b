//! Names, fields and function calls: deciding where a name ends and what it refers to.

use std::sync::Arc;

use super::literals::number_length;
use super::{Parsed, Parser, leading, mistakes, skip_space};
use crate::feel::ast::{Expr, ExprKind, LoopKind};
use crate::feel::check::{list_of, wrappers};
use crate::feel::types::is_word_character;
use crate::feel::{Scope, SyntaxError, Type, Value, functions, temporal};
use crate::wording::single_spaced;

/// Words that end a name that is not known in advance. The capitals are here so that
/// `a AND b` is refused, not read as one name.
const STOP_WORDS: [&str; 18] = [
    "and", "or", "not", "in", "between", "then", "else", "instance", "null", "true", "false",
    "AND", "OR", "NOT", "IN", "BETWEEN", "THEN", "ELSE",
];

/// The most words in the name of a function.
const FUNCTION_WORDS: usize = 4;

/// Names bound by one loop, context or filter.
pub(super) struct Frame {
    pub names: Scope,
    /// The fields of a filter's item.
    pub fields: Option<Arc<Scope>>,
}

impl Frame {
    fn is_open(&self) -> bool {
        self.fields.as_ref().is_some_and(|fields| fields.is_open())
    }
}

/// A known name at the parser's position.
struct Known {
    length: usize,
    kind: ExprKind,
    ty: Type,
}

impl<'a> Parser<'a> {
    pub(super) fn word_or_number(&mut self) -> Parsed {
        let word = leading(self.rest(), is_word_character);
        let number = number_length(self.rest());
        let known = self.known_name();
        // A known name wins over a keyword, number or function only by being longer.
        let is_best = |length: usize| known.as_ref().is_none_or(|known| known.length <= length);
        if number > 0 && is_best(number) {
            return self.number(number);
        }
        match word {
            "if" if is_best(word.len()) => self.conditional(),
            "for" if is_best(word.len()) => self.iteration(LoopKind::For, word),
            "some" if is_best(word.len()) => self.iteration(LoopKind::Some, word),
            "every" if is_best(word.len()) => self.iteration(LoopKind::Every, word),
            _ => match self.function_name().filter(|(_, length)| is_best(*length)) {
                Some((name, length)) => self.call(&name, length),
                None => self.name(word, known),
            },
        }
    }

    fn name(&mut self, word: &str, known: Option<Known>) -> Parsed {
        let start = self.position;
        let free = if STOP_WORDS.contains(&word) {
            ""
        } else {
            self.free_name()
        };
        let known = known.filter(|known| known.length >= free.len());
        // Spreadsheets write TRUE, so any letter case will do unless a fact is spelt that way.
        let is_literal = known.as_ref().map_or(free.len() <= word.len(), |known| {
            known.length == word.len() && free.is_empty()
        });
        if is_literal && let Some(value) = keyword_value(word) {
            return self.literal(word.len(), value);
        }
        let may_be_fact = known.is_none() && self.scope.is_open();
        let Known { length, kind, ty } = known.map_or_else(|| self.unknown_name(free), Ok)?;
        self.advance(length);
        if self.at("(") {
            return Err(mistakes::unknown_function(
                &self.text[start..self.previous_end],
                start..self.previous_end,
            ));
        }
        let name = self.typed_node(start, kind, ty)?;
        Ok(Expr {
            may_be_fact,
            ..name
        })
    }

    fn unknown_name(&self, written: &str) -> Parsed<Known> {
        if written.is_empty() {
            return Err(self.unexpected("a value"));
        }
        let name = single_spaced(written).into();
        let is_call = skip_space(&self.rest()[written.len()..]).starts_with('(');
        let kind = if self.frames.iter().any(Frame::is_open) {
            ExprKind::Local(name)
        } else if self.scope.is_open() || is_call {
            ExprKind::Name(name)
        } else {
            return Err(self.name_not_in_scope(written));
        };
        Ok(Known {
            length: written.len(),
            kind,
            ty: Type::Any,
        })
    }

    /// The longest known name ahead; of equals, the one bound innermost.
    fn known_name(&self) -> Option<Known> {
        let mut best: Option<Known> = None;
        // Inside a filter over unknown items, a field could hide any outer name.
        let mut may_be_hidden = false;
        let mut consider = |scope: &Scope, kind: fn(Arc<str>) -> ExprKind, may_be_hidden: bool| {
            if let Some(found) = scope.longest_match(self.rest())
                && best.as_ref().is_none_or(|best| found.length > best.length)
            {
                let ty = if may_be_hidden {
                    Type::Any
                } else {
                    found.ty.clone()
                };
                best = Some(Known {
                    length: found.length,
                    kind: kind(found.name.clone()),
                    ty,
                });
            }
        };
        for frame in self.frames.iter().rev() {
            for scope in frame.fields.as_deref().into_iter().chain([&frame.names]) {
                consider(scope, ExprKind::Local, may_be_hidden);
            }
            may_be_hidden |= frame.is_open();
        }
        consider(self.scope, ExprKind::Name, may_be_hidden);
        best
    }

    /// The words ahead, up to a keyword other than the first word.
    pub(super) fn free_name(&self) -> &'a str {
        let rest = self.rest();
        if rest.starts_with(|c: char| c.is_ascii_digit()) {
            return "";
        }
        let ends_name = |word: &str| {
            STOP_WORDS.contains(&word)
                || (self.loop_headers > 0 && matches!(word, "return" | "satisfies"))
        };
        let kept = words(rest)
            .enumerate()
            .take_while(|(index, (word, _))| *index == 0 || !ends_name(word));
        &rest[..kept.last().map_or(0, |(_, (_, end))| end)]
    }

    /// The name and written length of a function ahead that is followed by its bracket.
    fn function_name(&self) -> Option<(String, usize)> {
        let rest = self.rest();
        let (_, length) = words(rest).take(FUNCTION_WORDS).last()?;
        if !skip_space(&rest[length..]).starts_with('(') {
            return None;
        }
        let name = single_spaced(&rest[..length]);
        let exists =
            name == "date and time" || functions::all().any(|function| function.name() == name);
        exists.then_some((name, length))
    }

    fn call(&mut self, name: &str, length: usize) -> Parsed {
        let start = self.position;
        if !functions::all().any(|function| function.name() == name) {
            return Err(mistakes::unknown_function(name, self.ahead(length)));
        }
        self.advance(length);
        self.expect("(")?;
        let arguments = self.separated(")", Self::argument)?;
        self.call_node(start, name, arguments)
    }

    fn argument(&mut self) -> Parsed {
        let name = self.free_name();
        if !name.is_empty() && skip_space(&self.rest()[name.len()..]).starts_with(':') {
            let error =
                SyntaxError::new(self.ahead(name.len()), "named arguments are not supported");
            return Err(error.remedy("Give the arguments in order, without their names."));
        }
        self.expression()
    }

    fn call_node(&mut self, start: usize, name: &str, arguments: Vec<Expr>) -> Parsed {
        let forms = || functions::all().filter(|function| function.name() == name);
        let Some(function) = forms().find(|function| function.accepts(arguments.len())) else {
            let usages: Vec<_> = forms().map(|function| function.usage()).collect();
            let plural = if arguments.len() == 1 { "" } else { "s" };
            let message = format!(
                "`{name}` does not take {} argument{plural}",
                arguments.len()
            );
            return Err(SyntaxError::new(start..self.previous_end, message)
                .remedy(format!("Write {}.", usages.join(" or "))));
        };
        if matches!(name, "matches" | "replace" | "split") {
            self.patterns.check(&arguments[1])?;
        }
        let is_literal = matches!(name, "date" | "duration")
            && arguments
                .iter()
                .all(|argument| argument.literal().is_some());
        let call = self.node(start, ExprKind::Call(function, arguments))?;
        match if is_literal { self.fold(&call)? } else { None } {
            Some(value) => self.node(start, ExprKind::Literal(value)),
            None => Ok(call),
        }
    }

    pub(super) fn field(&mut self, base: Expr) -> Parsed {
        self.advance(1);
        let layers: Vec<&Type> = wrappers(&base.ty).collect();
        let (length, name, ty) = self.field_of(layers[layers.len() - 1], &base)?;
        let ty = layers.iter().skip(1).fold(ty, |ty, _| list_of(ty));
        self.advance(length);
        self.typed_node(base.span.start, ExprKind::Field(Box::new(base), name), ty)
    }

    /// The written length, name and type of the field ahead on a value of type `owner`.
    fn field_of(&self, owner: &Type, base: &Expr) -> Parsed<(usize, Arc<str>, Type)> {
        let free = self.free_name();
        let mut fields = temporal::properties(owner).to_vec();
        if let Type::Context(scope) = owner {
            if let Some(found) = scope
                .longest_match(self.rest())
                .filter(|found| found.length >= free.len())
            {
                return Ok((found.length, found.name.clone(), found.ty.clone()));
            }
            if !scope.is_open() {
                fields = scope.iter().map(|(name, _)| name).collect();
            }
        }
        if free.is_empty() {
            Err(self.unexpected("the name of a field"))
        } else if owner.may_have_other_fields() {
            Ok((free.len(), single_spaced(free).into(), Type::Any))
        } else if fields.contains(&free) {
            Ok((free.len(), free.into(), Type::Number))
        } else {
            Err(self.no_such_field(base, free, &fields))
        }
    }

    pub(super) fn input(&mut self) -> Parsed {
        let start = self.position;
        let Some(column) = self.column else {
            return Err(SyntaxError::new(
                self.ahead(1),
                "`?` stands for a column's value, so it only works in an input cell",
            ));
        };
        self.advance(1);
        self.typed_node(start, ExprKind::Input, column.clone())
    }
}

fn keyword_value(word: &str) -> Option<Value> {
    let keywords = [
        ("true", true.into()),
        ("false", false.into()),
        ("null", Value::Null),
    ];
    keywords
        .into_iter()
        .find(|(keyword, _)| word.eq_ignore_ascii_case(keyword))
        .map(|(_, value)| value)
}

/// The words at the start of `text` that only spaces or an apostrophe divide, each with its end.
fn words(text: &str) -> impl Iterator<Item = (&str, usize)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let after = &text[end..];
        let next = after
            .strip_prefix(['\'', '’'])
            .filter(|_| end > 0)
            .unwrap_or_else(|| after.trim_start());
        let word = leading(next, is_word_character);
        end = text.len() - next.len() + word.len();
        (!word.is_empty()).then_some((word, end))
    })
}
