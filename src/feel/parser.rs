//! A Pratt parser that types each node as it builds it.
//!
//! There is no separate lexer: a FEEL name may hold spaces, keywords and hyphens, so where one ends
//! depends on the names in scope at that point.

mod cells;
mod compound;
mod literals;
mod mistakes;
mod names;

use super::ast::{Comparison, Expr, ExprKind, Operator, Span, Tests};
use super::check::Checker;
use super::limits::{MAX_HEIGHT, MAX_NESTING, MAX_TEXT_BYTES};
use super::types::is_word_character;
use super::{Patterns, Scope, SyntaxError, Type, operators};

type Parsed<T = Expr> = Result<T, SyntaxError>;

pub fn parse_expression(text: &str, scope: &Scope, patterns: &mut Patterns) -> Parsed {
    let mut parser = Parser::new(text, scope, None, patterns)?;
    if parser.rest().is_empty() {
        return Err(SyntaxError::new(0..text.len(), "the expression is empty"));
    }
    let expr = parser.expression()?;
    parser.finish().map(|()| expr)
}

pub fn parse_cell(
    text: &str,
    scope: &Scope,
    column: &Type,
    patterns: &mut Patterns,
) -> Parsed<Tests> {
    let mut parser = Parser::new(text, scope, Some(column), patterns)?;
    let tests = parser.cell(column)?;
    parser.finish().map(|()| tests)
}

/// How tightly operators bind, loosest first. Negation and then paths bind tighter still, so that
/// `-2 ** 2` is 4, as the DMN standard has it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Lowest,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Power,
}

#[derive(Clone, Copy)]
enum Infix {
    Or,
    And,
    In,
    Between,
    Compare(Comparison),
    Arithmetic(Operator),
}

/// Longer symbols come before those that they start with.
const INFIXES: [(&str, Level, Infix); 15] = [
    ("or", Level::Or, Infix::Or),
    ("and", Level::And, Infix::And),
    ("in", Level::Comparison, Infix::In),
    ("between", Level::Comparison, Infix::Between),
    (
        "<=",
        Level::Comparison,
        Infix::Compare(Comparison::LessOrEqual),
    ),
    (
        ">=",
        Level::Comparison,
        Infix::Compare(Comparison::GreaterOrEqual),
    ),
    (
        "!=",
        Level::Comparison,
        Infix::Compare(Comparison::NotEqual),
    ),
    ("<", Level::Comparison, Infix::Compare(Comparison::Less)),
    (">", Level::Comparison, Infix::Compare(Comparison::Greater)),
    ("=", Level::Comparison, Infix::Compare(Comparison::Equal)),
    ("+", Level::Sum, Infix::Arithmetic(Operator::Add)),
    ("-", Level::Sum, Infix::Arithmetic(Operator::Subtract)),
    ("**", Level::Power, Infix::Arithmetic(Operator::Power)),
    ("*", Level::Product, Infix::Arithmetic(Operator::Multiply)),
    ("/", Level::Product, Infix::Arithmetic(Operator::Divide)),
];

struct Parser<'a> {
    text: &'a str,
    checker: Checker<'a>,
    /// Where the next token starts.
    position: usize,
    /// Where the last token ended.
    previous_end: usize,
    scope: &'a Scope,
    /// Names bound by the enclosing loops, contexts and filters, innermost last.
    frames: Vec<names::Frame>,
    /// The type of `?`, in a cell.
    column: Option<&'a Type>,
    patterns: &'a mut Patterns,
    nesting: usize,
    /// The enclosing loops that have not reached their `return` or `satisfies`.
    loop_headers: usize,
}

impl<'a> Parser<'a> {
    fn new(
        text: &'a str,
        scope: &'a Scope,
        column: Option<&'a Type>,
        patterns: &'a mut Patterns,
    ) -> Parsed<Self> {
        if text.len() > MAX_TEXT_BYTES {
            let error = SyntaxError::new(
                0..text.len(),
                format!("the text is longer than {MAX_TEXT_BYTES} bytes"),
            );
            return Err(error.remedy(SPLIT_IT));
        }
        let mut parser = Self {
            text,
            checker: Checker { text },
            position: 0,
            previous_end: 0,
            scope,
            frames: Vec::new(),
            column,
            patterns,
            nesting: 0,
            loop_headers: 0,
        };
        parser.advance(0);
        Ok(parser)
    }

    fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    /// Consumes a token of `length` bytes, and any space and comments after it.
    fn advance(&mut self, length: usize) {
        self.previous_end = self.position + length;
        self.position = self.text.len() - skip_space(&self.text[self.previous_end..]).len();
    }

    /// The span of the next `length` bytes.
    fn ahead(&self, length: usize) -> Span {
        self.position..self.position + length
    }

    fn at(&self, token: &str) -> bool {
        starts_with_token(self.rest(), token)
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.at(token);
        if found {
            self.advance(token.len());
        }
        found
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) {
            Ok(())
        } else {
            Err(self.unexpected(&format!("`{token}`")))
        }
    }

    fn finish(&self) -> Parsed<()> {
        if self.rest().is_empty() {
            Ok(())
        } else {
            Err(self.unexpected("nothing more"))
        }
    }

    /// Builds and checks the node that runs from `start` to the last token.
    fn node(&self, start: usize, kind: ExprKind) -> Parsed {
        let span = start..self.previous_end;
        let ty = self.checker.type_of(&kind, &span)?;
        let mut expr = Expr {
            kind,
            span,
            ty,
            may_be_fact: false,
            height: 1,
        };
        expr.height += expr
            .children()
            .iter()
            .map(|child| child.height)
            .max()
            .unwrap_or(0);
        if expr.height > MAX_HEIGHT {
            let message = format!("the expression chains more than {MAX_HEIGHT} operations");
            return Err(SyntaxError::new(expr.span, message).remedy(SPLIT_IT));
        }
        Ok(expr)
    }

    fn typed_node(&self, start: usize, kind: ExprKind, ty: Type) -> Parsed {
        self.node(start, kind).map(|expr| Expr { ty, ..expr })
    }

    fn expression(&mut self) -> Parsed {
        self.tighter_than(Level::Lowest)
    }

    /// An expression whose operators all bind more tightly than `floor`. Every cycle of recursion
    /// in the parser passes through here.
    fn tighter_than(&mut self, floor: Level) -> Parsed {
        if self.nesting == MAX_NESTING {
            let message = format!("the expression is nested more than {MAX_NESTING} levels deep");
            return Err(SyntaxError::new(self.position..self.text.len(), message).remedy(SPLIT_IT));
        }
        self.nesting += 1;
        let result = self.unary().and_then(|first| self.operations(first, floor));
        self.nesting -= 1;
        result
    }

    fn operations(&mut self, mut left: Expr, floor: Level) -> Parsed {
        let mut previous = Level::Lowest;
        while let Some((token, level, infix)) = self.infix()?.filter(|(_, level, _)| *level > floor)
        {
            if level == Level::Comparison && previous == level {
                let error =
                    SyntaxError::new(self.ahead(token.len()), "comparisons cannot be chained");
                return Err(error
                    .remedy("Join two comparisons with `and`, or use a range such as `[1..5]`."));
            }
            self.advance(token.len());
            left = self.operation(left, level, infix)?;
            previous = level;
        }
        Ok(left)
    }

    fn infix(&self) -> Parsed<Option<(&'static str, Level, Infix)>> {
        self.refuse_foreign_symbol()?;
        Ok(INFIXES.iter().find(|(token, ..)| self.at(token)).copied())
    }

    fn operation(&mut self, left: Expr, level: Level, infix: Infix) -> Parsed {
        let (start, left) = (left.span.start, Box::new(left));
        let mut right = || self.tighter_than(level).map(Box::new);
        let kind = match infix {
            Infix::Or => right().map(|right| ExprKind::Or(left, right)),
            Infix::And => right().map(|right| ExprKind::And(left, right)),
            Infix::Compare(comparison) => {
                right().map(|right| ExprKind::Compare(comparison, left, right))
            }
            Infix::Arithmetic(operator) => {
                right().map(|right| ExprKind::Arithmetic(operator, left, right))
            }
            Infix::In => self
                .tests_after_in(&left.ty)
                .map(|tests| ExprKind::In(left, tests)),
            Infix::Between => self
                .between(&left.ty)
                .map(|test| ExprKind::In(left, vec![test])),
        };
        self.node(start, kind?)
    }

    fn unary(&mut self) -> Parsed {
        let start = self.position;
        if !self.eat("-") {
            return self.primary().and_then(|base| self.postfixes(base));
        }
        let operand = self.tighter_than(Level::Power)?;
        let negated = operand.literal().and_then(operators::negate);
        self.node(
            start,
            negated.map_or_else(|| ExprKind::Negate(Box::new(operand)), ExprKind::Literal),
        )
    }

    fn postfixes(&mut self, mut base: Expr) -> Parsed {
        loop {
            base = if self.at(".") && !self.at("..") {
                self.field(base)
            } else if self.at("[") && !self.at_reversed_closing_bracket() {
                self.filter(base)
            } else {
                return Ok(base);
            }?;
        }
    }

    fn primary(&mut self) -> Parsed {
        match self.rest().chars().next() {
            Some('"') => self.string_literal(),
            Some('@') => self.temporal_literal(),
            Some('(') => self.parenthesised(),
            Some('[') => self.list(),
            Some('{') => self.context(),
            Some('?') => self.input(),
            _ => self.word_or_number(),
        }
    }
}

const SPLIT_IT: &str = "Split it into smaller expressions, or use a table.";

/// Skips white space, the invisible marks that editors leave, and `/* comments */`.
fn skip_space(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches(|c: char| {
            c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}')
        });
        match text
            .strip_prefix("/*")
            .and_then(|comment| comment.split_once("*/"))
        {
            Some((_, after)) => text = after,
            None => return text,
        }
    }
}

/// A word only counts when the text does not run on into a longer word.
fn starts_with_token(text: &str, token: &str) -> bool {
    text.strip_prefix(token).is_some_and(|after| {
        !(token.ends_with(is_word_character) && after.starts_with(is_word_character))
    })
}

/// The run of characters at the start of `text` that satisfy `wanted`.
fn leading(text: &str, wanted: impl Fn(char) -> bool) -> &str {
    &text[..text.find(|c| !wanted(c)).unwrap_or(text.len())]
}
