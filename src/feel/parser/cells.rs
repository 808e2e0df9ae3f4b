//! Unary tests: whole cells, and what follows `in` and `between`.

use std::cmp::Ordering;

use super::{Infix, Level, Parsed, Parser, skip_space, starts_with_token};
use crate::feel::ast::{Comparison, Endpoint, Expr, ExprKind, Operand, Test, Tests};
use crate::feel::{SyntaxError, Type, Value, eval};

impl Parser<'_> {
    pub(super) fn cell(&mut self, column: &Type) -> Parsed<Tests> {
        if self.rest().is_empty() {
            return Err(SyntaxError::new(0..self.text.len(), "the cell is empty")
                .remedy("Write `-` to match anything."));
        }
        if self
            .rest()
            .strip_prefix('-')
            .is_some_and(|after| skip_space(after).is_empty())
        {
            self.advance(1);
            return Ok(Tests::Any);
        }
        // `not(...)` negates the cell only if it is all of it; otherwise it is the function.
        let start = self.position;
        if self.eat("not") && self.eat("(") {
            let tests = self.tests(column)?;
            self.expect(")")?;
            if self.rest().is_empty() {
                return Ok(Tests::NoneOf(tests));
            }
            if !self.text.contains('?') && *column != Type::Boolean {
                let error = SyntaxError::new(
                    self.ahead(self.rest().len()),
                    "`not(...)` must enclose the whole cell",
                );
                return Err(
                    error.remedy("Put every excluded value inside it, as in `not(\"a\", \"b\")`.")
                );
            }
        }
        self.position = start;
        self.tests(column).map(Tests::OneOf)
    }

    pub(super) fn tests_after_in(&mut self, subject: &Type) -> Parsed<Vec<Test>> {
        if self.at_range() || !self.eat("(") {
            return self.test(subject, Level::Comparison);
        }
        let tests = self.tests(subject)?;
        self.expect(")").map(|()| tests)
    }

    pub(super) fn between(&mut self, subject: &Type) -> Parsed<Test> {
        let start = self.position;
        let low = self.operand(Comparison::Less, subject)?;
        self.expect("and")?;
        let high = self.operand(Comparison::Less, subject)?;
        self.checked_range(
            start,
            Endpoint {
                value: low,
                inclusive: true,
            },
            Endpoint {
                value: high,
                inclusive: true,
            },
        )
    }

    fn tests(&mut self, subject: &Type) -> Parsed<Vec<Test>> {
        let mut tests = self.test(subject, Level::Lowest)?;
        while self.at(",") {
            self.refuse_comma_inside_number(self.position)?;
            self.advance(1);
            tests.append(&mut self.test(subject, Level::Lowest)?);
        }
        Ok(tests)
    }

    /// One test as written, which is several if it is a constant list.
    fn test(&mut self, subject: &Type, floor: Level) -> Parsed<Vec<Test>> {
        if self.at_range() {
            return self.range(subject).map(|range| vec![range]);
        }
        if let Some((token, _, Infix::Compare(comparison))) = self.infix()? {
            self.advance(token.len());
            return self
                .operand(comparison, subject)
                .map(|operand| vec![Test::Compare(comparison, operand)]);
        }
        let expr = self.tighter_than(floor)?;
        self.bare_test(expr, subject)
    }

    /// An expression standing alone: a condition over `?`, a value to equal, or a list to be in.
    fn bare_test(&self, expr: Expr, subject: &Type) -> Parsed<Vec<Test>> {
        let is_cell_test = self.nesting == 0;
        if is_cell_test && reads_input(&expr) {
            self.checker.expect(&expr, &Type::Boolean)?;
            return Ok(vec![Test::Condition(Box::new(expr))]);
        }
        self.refuse_misleading_test(&expr, is_cell_test)?;
        if !matches!(expr.ty, Type::List(_)) || matches!(subject, Type::List(_)) {
            return Ok(vec![Test::Compare(
                Comparison::Equal,
                self.checked_operand(Comparison::Equal, subject, expr)?,
            )]);
        }
        self.checker.expect(&expr, &Type::list(subject.clone()))?;
        match self.fold(&expr)? {
            Some(Value::List(items)) if items.is_empty() && is_cell_test => {
                Err(SyntaxError::new(expr.span, "nothing is in an empty list")
                    .remedy("Write `-` to match anything."))
            }
            Some(Value::List(items)) => {
                let test = |item: &Value| {
                    self.checker.comparable(
                        Comparison::Equal,
                        subject,
                        &item.ty(),
                        expr.span.clone(),
                    )?;
                    Ok(Test::Compare(
                        Comparison::Equal,
                        Operand::Constant(item.clone()),
                    ))
                };
                items.iter().map(test).collect()
            }
            _ => Ok(vec![Test::Compare(
                Comparison::Equal,
                Operand::Computed(Box::new(expr)),
            )]),
        }
    }

    fn operand(&mut self, comparison: Comparison, subject: &Type) -> Parsed<Operand> {
        let expr = self.tighter_than(Level::Comparison)?;
        self.checked_operand(comparison, subject, expr)
    }

    fn checked_operand(
        &self,
        comparison: Comparison,
        subject: &Type,
        expr: Expr,
    ) -> Parsed<Operand> {
        self.checker
            .comparable(comparison, subject, &expr.ty, expr.span.clone())?;
        let Some(value) = self.fold(&expr)? else {
            return Ok(Operand::Computed(Box::new(expr)));
        };
        self.checker
            .comparable(comparison, subject, &value.ty(), expr.span)?;
        Ok(Operand::Constant(value))
    }

    /// The value of a constant. One that could only ever fail is refused now.
    pub(super) fn fold(&self, expr: &Expr) -> Parsed<Option<Value>> {
        eval::fold(expr, self.text)
            .map_err(|error| SyntaxError::new(expr.span.clone(), error.problem))
    }

    fn range(&mut self, subject: &Type) -> Parsed<Test> {
        let start = self.position;
        let inclusive = self.at("[");
        self.advance(1);
        let low = Endpoint {
            value: self.operand(Comparison::Less, subject)?,
            inclusive,
        };
        self.expect("..")?;
        let value = self.operand(Comparison::Less, subject)?;
        let inclusive = self.eat("]");
        if !(inclusive || self.eat(")") || self.eat("[")) {
            return Err(self.unexpected("`]` or `)` to close the range"));
        }
        self.checked_range(start, low, Endpoint { value, inclusive })
    }

    fn checked_range(&self, start: usize, low: Endpoint, high: Endpoint) -> Parsed<Test> {
        let (Some(first), Some(last)) = (low.value.constant(), high.value.constant()) else {
            return Ok(Test::Range(low, high));
        };
        let adjacent = matches!((first, last), (Value::Date(a), Value::Date(b)) if a.tomorrow().is_ok_and(|next| next == *b));
        let (problem, remedy) = match first.order(last) {
            None => (
                "has ends of different types",
                "Give both ends the same type.",
            ),
            Some(Ordering::Greater) => (
                "runs backwards, so nothing is in it",
                "Put the lower end first.",
            ),
            Some(Ordering::Equal) if !(low.inclusive && high.inclusive) => EMPTY_RANGE,
            Some(_) if adjacent && !low.inclusive && !high.inclusive => EMPTY_RANGE,
            Some(_) => return Ok(Test::Range(low, high)),
        };
        let span = start..self.previous_end;
        let message = format!("the range {} {problem}", self.checker.quote(&span));
        Err(SyntaxError::new(span, message).remedy(remedy))
    }

    /// Whether the bracket ahead opens a range, not a list or a group: `..` comes before any comma
    /// or closing bracket of its own. Looking ahead avoids backtracking, which would be exponential.
    fn at_range(&self) -> bool {
        let Some(inside) = self.rest().strip_prefix(['(', '[']) else {
            return self.at("]");
        };
        if ["for", "some", "every"]
            .iter()
            .any(|keyword| starts_with_token(skip_space(inside), keyword))
        {
            return false;
        }
        let mut depth = 0_usize;
        let mut quoted = false;
        let mut bytes = inside.bytes().peekable();
        while let Some(byte) = bytes.next() {
            match byte {
                b'"' => quoted = !quoted,
                b'\\' if quoted => drop(bytes.next()),
                _ if quoted => {}
                b'.' if depth == 0 && bytes.peek() == Some(&b'.') => return true,
                b',' | b')' | b']' | b'}' if depth == 0 => return false,
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth -= 1,
                _ => {}
            }
        }
        false
    }

    /// Whether the `[` ahead closes a range, as in `[1..5[`: it does when no value follows it.
    pub(super) fn at_reversed_closing_bracket(&self) -> bool {
        const FOLLOWERS: [&str; 10] = [
            ",",
            ")",
            "]",
            "}",
            "and",
            "or",
            "then",
            "else",
            "return",
            "satisfies",
        ];
        let after = skip_space(&self.rest()[1..]);
        after.is_empty()
            || FOLLOWERS
                .iter()
                .any(|token| starts_with_token(after, token))
    }
}

const EMPTY_RANGE: (&str, &str) = (
    "is empty",
    "A square bracket facing inward includes its end, as in `[1..5]`.",
);

fn reads_input(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Input) || expr.children().into_iter().any(reads_input)
}
