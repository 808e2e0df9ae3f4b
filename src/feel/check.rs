//! The static type rules. The parser asks for each node's type as it builds the node, because the
//! fields of a known type decide where a name with spaces ends.

use super::ast::{Comparison, Expr, ExprKind, LoopKind, Operator, Span};
use super::limits::MAX_VALUE_DEPTH;
use super::{SyntaxError, Type, Value, operators, parse_date, parse_number};
use crate::wording::excerpt;

/// Checks nodes of one text, which its messages quote.
#[derive(Clone, Copy)]
pub struct Checker<'a> {
    pub text: &'a str,
}

impl Checker<'_> {
    /// The type of a node whose children are already checked. The parser knows the types of names
    /// and fields from its scopes, so they are unknown here.
    pub fn type_of(self, kind: &ExprKind, span: &Span) -> Result<Type, SyntaxError> {
        match kind {
            ExprKind::Name(_) | ExprKind::Local(_) | ExprKind::Input | ExprKind::Field(..) => {
                Ok(Type::Any)
            }
            ExprKind::Literal(value) => Ok(value.ty()),
            ExprKind::Filter(list, selector) => self.filter(list, selector),
            ExprKind::Negate(operand) => match operand.ty {
                Type::DaysDuration | Type::MonthsDuration => Ok(operand.ty.clone()),
                _ => self
                    .expect(operand, &Type::Number)
                    .map(|()| operand.ty.clone()),
            },
            ExprKind::Arithmetic(operator, left, right) => {
                self.arithmetic(*operator, left, right, span)
            }
            ExprKind::Compare(comparison, left, right) => self
                .comparable(*comparison, &left.ty, &right.ty, right.span.clone())
                .map(|()| Type::Boolean),
            ExprKind::And(left, right) | ExprKind::Or(left, right) => {
                [left, right]
                    .into_iter()
                    .try_for_each(|side| self.joined(side))?;
                Ok(Type::Boolean)
            }
            ExprKind::In(..) => Ok(Type::Boolean),
            ExprKind::If(condition, then, otherwise) => self
                .expect(condition, &Type::Boolean)
                .map(|()| then.ty.either(&otherwise.ty)),
            ExprKind::List(items) => Ok(list_of(common_type(items.iter().map(|item| &item.ty)))),
            ExprKind::Context(entries) => Ok(Type::context(
                entries
                    .iter()
                    .map(|(name, value)| (name, entry_type(value))),
            )),
            ExprKind::Loop(LoopKind::For, _, body) => Ok(list_of(body.ty.clone())),
            ExprKind::Loop(_, _, body) => self.expect(body, &Type::Boolean).map(|()| Type::Boolean),
            ExprKind::Call(function, arguments) => function.check(self, arguments),
        }
    }

    pub fn quote(self, span: &Span) -> String {
        format!("`{}`", excerpt(&self.text[span.clone()]))
    }

    pub fn expect(self, expr: &Expr, wanted: &Type) -> Result<(), SyntaxError> {
        if expr.ty.fits(wanted) {
            return Ok(());
        }
        let message = format!(
            "{} is {}, but {} is needed here",
            self.quote(&expr.span),
            phrase(&expr.ty),
            phrase(wanted)
        );
        Err(self.with_conversion(
            SyntaxError::new(expr.span.clone(), message),
            &expr.ty,
            wanted,
        ))
    }

    /// Whether the text at `span`, of type `found`, can be compared with a `subject`.
    pub fn comparable(
        self,
        comparison: Comparison,
        subject: &Type,
        found: &Type,
        span: Span,
    ) -> Result<(), SyntaxError> {
        let quoted = self.quote(&span);
        if !found.fits(subject) {
            let message = format!(
                "{quoted} is {}, but it is compared with {}",
                phrase(found),
                phrase(subject)
            );
            return Err(self.with_conversion(SyntaxError::new(span, message), found, subject));
        }
        let unordered = |ty: &&Type| {
            matches!(
                ty,
                Type::Null | Type::Boolean | Type::List(_) | Type::Context(_)
            )
        };
        match [found, subject].into_iter().find(unordered) {
            Some(ty) if comparison.is_ordering() => Err(SyntaxError::new(
                span,
                format!("nothing is more or less than {ty}"),
            )
            .remedy("Compare it with `=` or `!=`.")),
            _ => Ok(()),
        }
    }

    /// Adds the remedy for the usual ways of writing one type when another is meant.
    fn with_conversion(self, error: SyntaxError, found: &Type, wanted: &Type) -> SyntaxError {
        let written = &self.text[error.span.clone()];
        let bare = written.trim_matches('"');
        let remedy = match (found, wanted) {
            (Type::String, Type::Date) if parse_date(bare).is_some() || bare == written => {
                format!("Write `date({})`.", excerpt(written))
            }
            (_, Type::Date) => "Write a date as `date(\"2027-04-01\")`.".to_owned(),
            (Type::String, Type::Number) if parse_number(bare).is_some() => {
                format!("Write `{}` without quotes.", excerpt(bare))
            }
            (Type::String | Type::Number, Type::Boolean) => {
                "Write `true` or `false`, without quotes, or a comparison.".to_owned()
            }
            (Type::Number | Type::Boolean, Type::String) => format!(
                "If it is meant as text, write `{}`.",
                Value::from(excerpt(written).as_str())
            ),
            (Type::DaysDuration, Type::Number) | (Type::Number, Type::DaysDuration) => {
                DAYS_REMEDY.to_owned()
            }
            _ => return error,
        };
        error.remedy(remedy)
    }

    fn joined(self, side: &Expr) -> Result<(), SyntaxError> {
        self.expect(side, &Type::Boolean).map_err(|error| {
            error.remedy("`and` and `or` join whole conditions. To allow several values, list them with commas: `\"a\", \"b\"` in a cell, or `x in (\"a\", \"b\")`.")
        })
    }

    fn filter(self, list: &Expr, selector: &Expr) -> Result<Type, SyntaxError> {
        self.expect(list, &Type::list(Type::Any))?;
        match selector.ty {
            Type::Number => Ok(list.ty.item().clone()),
            Type::Any | Type::Null => Ok(Type::Any),
            _ => self
                .expect(selector, &Type::Boolean)
                .map(|()| list.ty.clone()),
        }
    }

    fn arithmetic(
        self,
        operator: Operator,
        left: &Expr,
        right: &Expr,
        span: &Span,
    ) -> Result<Type, SyntaxError> {
        operators::result_type(operator, &left.ty, &right.ty).ok_or_else(|| {
            let message = format!("`{operator}` does not work on {} and {}", left.ty, right.ty);
            let error = SyntaxError::new(span.clone(), message);
            let has = |ty: Type| left.ty == ty || right.ty == ty;
            if has(Type::Number) && (has(Type::Date) || has(Type::DaysDuration)) {
                error.remedy(DAYS_REMEDY)
            } else if has(Type::String) && operator == Operator::Add {
                error.remedy("To join a value to text, convert it first with `string(...)`.")
            } else {
                error
            }
        })
    }
}

const DAYS_REMEDY: &str = "A length of time is written `duration(\"P30D\")`, and `(a - b).days` gives one as a plain number.";

/// A type in words, with a list's items where they are known.
fn phrase(ty: &Type) -> String {
    match ty {
        Type::List(item) if !matches!(**item, Type::Any | Type::Null) => {
            format!("a list in which each item is {item}")
        }
        _ => ty.to_string(),
    }
}

/// The type that covers all of `types`.
pub fn common_type<'a>(types: impl Iterator<Item = &'a Type>) -> Type {
    match types.fold(Type::Null, |so_far, ty| so_far.either(ty)) {
        Type::Null => Type::Any,
        ty => ty,
    }
}

/// A list type. Context entries can wrap one another without nesting in the text, so past the depth
/// that a value can have the items are left unknown.
pub fn list_of(item: Type) -> Type {
    Type::list(if wrappers(&item).count() > MAX_VALUE_DEPTH {
        Type::Any
    } else {
        item
    })
}

/// The type of a context's entry. For the same reason, it holds another context's type only when
/// that context is written out in place.
fn entry_type(value: &Expr) -> Type {
    let holds_context = wrappers(&value.ty).any(|ty| matches!(ty, Type::Context(_)));
    if holds_context && !matches!(value.kind, ExprKind::Context(_)) {
        Type::Any
    } else {
        value.ty.clone()
    }
}

/// A type, its item type if it is a list, and so on inward.
pub fn wrappers(ty: &Type) -> impl Iterator<Item = &Type> {
    std::iter::successors(Some(ty), |ty| {
        matches!(ty, Type::List(_)).then(|| ty.item())
    })
}
