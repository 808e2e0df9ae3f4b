//! A bounded subset of FEEL, the expression language of DMN.
//!
//! Text is parsed and type-checked in one pass against a [`Scope`], then evaluated against a
//! [`Lookup`]. It departs from the standard in one way: what FEEL would silently turn into null
//! (a missing fact, a wrong type, an impossible date) is an error. `docs/feel.md` is the manual.

pub mod ast;
mod check;
mod compare;
mod describe;
mod error;
mod eval;
mod functions;
mod limits;
mod number;
mod operators;
mod parser;
mod patterns;
mod temporal;
#[cfg(test)]
mod tests;
mod types;
mod value;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;

use ast::{Expr, Tests};
pub use error::{EvalError, Fault, Note, Notes, SyntaxError};
use eval::Evaluator;
pub use number::parse_number;
pub use patterns::Patterns;
pub use temporal::parse_date;
pub use types::{Scope, Type};
pub use value::{Context, Value};

/// Gives the value of each name during an evaluation.
pub trait Lookup {
    /// `None` means that the fact is missing, which is an error and never null.
    fn lookup(&self, name: &str) -> Option<Value>;
}

/// No names at all.
impl Lookup for () {
    fn lookup(&self, _name: &str) -> Option<Value> {
        None
    }
}

impl Lookup for Context {
    fn lookup(&self, name: &str) -> Option<Value> {
        self.get(name).cloned()
    }
}

impl Lookup for HashMap<String, Value> {
    fn lookup(&self, name: &str) -> Option<Value> {
        self.get(name).cloned()
    }
}

impl Lookup for BTreeMap<String, Value> {
    fn lookup(&self, name: &str) -> Option<Value> {
        self.get(name).cloned()
    }
}

/// A name and the fields read from it: `loan.due_on` is `["loan", "due_on"]`.
pub type Path = Vec<String>;

/// A parsed and type-checked expression. It displays as the text it was parsed from.
#[derive(Debug, Clone)]
pub struct Expression {
    text: Box<str>,
    root: Expr,
}

impl Expression {
    /// Parses `text` and checks its names and types against `scope`.
    pub fn parse(text: &str, scope: &Scope) -> Result<Self, SyntaxError> {
        Self::parse_among(text, scope, &mut Patterns::default())
    }

    /// As [`Expression::parse`], for one of many texts whose patterns share a budget.
    pub fn parse_among(
        text: &str,
        scope: &Scope,
        patterns: &mut Patterns,
    ) -> Result<Self, SyntaxError> {
        let root = parser::parse_expression(text, scope, patterns)?;
        Ok(Self {
            text: text.into(),
            root,
        })
    }

    /// The text as written. Spans index into it.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The syntax tree.
    pub fn ast(&self) -> &Expr {
        &self.root
    }

    /// The type of the result, as far as it is known. A value of any type may also be null.
    pub fn ty(&self) -> &Type {
        &self.root.ty
    }

    /// The fact paths that it may read, sorted and without repeats.
    pub fn paths(&self) -> Vec<Path> {
        paths_of([&self.root], Expr::possible_path)
    }

    /// The paths that are certainly facts. In `items[price > limit]` with nothing declared, either
    /// of `price` and `limit` could be a field of the items, so only `items` is.
    pub fn certain_paths(&self) -> Vec<Path> {
        paths_of([&self.root], Expr::path)
    }

    /// The result, if it depends on no fact and is cheap to work out.
    pub fn constant(&self) -> Option<Value> {
        eval::fold(&self.root, &self.text).ok().flatten()
    }

    /// Works out the result. Anything surprising but lawful, such as a division by zero, is noted.
    pub fn evaluate(&self, facts: &dyn Lookup, notes: &mut Notes) -> Result<Value, EvalError> {
        Evaluator::new(&self.text, facts, notes).evaluate(&self.root)
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// A parsed and type-checked input cell. It displays as the text it was parsed from.
#[derive(Debug, Clone)]
pub struct UnaryTests {
    text: Box<str>,
    tests: Tests,
}

impl UnaryTests {
    /// Parses a cell of a column of type `column`; `scope` holds the other names that it may read.
    pub fn parse(text: &str, scope: &Scope, column: &Type) -> Result<Self, SyntaxError> {
        Self::parse_among(text, scope, column, &mut Patterns::default())
    }

    /// As [`UnaryTests::parse`], for one of many texts whose patterns share a budget.
    pub fn parse_among(
        text: &str,
        scope: &Scope,
        column: &Type,
        patterns: &mut Patterns,
    ) -> Result<Self, SyntaxError> {
        let tests = parser::parse_cell(text, scope, column, patterns)?;
        Ok(Self {
            text: text.into(),
            tests,
        })
    }

    /// The cell `-`.
    pub fn any() -> Self {
        Self {
            text: "-".into(),
            tests: Tests::Any,
        }
    }

    /// The text as written. Spans index into it.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The tests, with constant end points folded to values.
    pub fn ast(&self) -> &Tests {
        &self.tests
    }

    /// The paths that it may read besides its own column, sorted and without repeats.
    pub fn paths(&self) -> Vec<Path> {
        paths_of(
            self.tests.list().iter().flat_map(ast::Test::expressions),
            Expr::possible_path,
        )
    }

    /// Whether `value` passes. A test that is neither true nor false, as `< 5` is of null, does
    /// not match, and nor does its negation. Constant cells allocate nothing.
    pub fn matches(
        &self,
        value: &Value,
        facts: &dyn Lookup,
        notes: &mut Notes,
    ) -> Result<bool, EvalError> {
        let (tests, wanted) = match &self.tests {
            Tests::Any => return Ok(true),
            Tests::OneOf(tests) => (tests, true),
            Tests::NoneOf(tests) => (tests, false),
        };
        let outcome = Evaluator::new(&self.text, facts, notes).cell(value, tests)?;
        Ok(outcome == Some(wanted))
    }

    /// The cell in plain words, such as "over 500 up to and including 1,000".
    pub fn describe(&self) -> String {
        describe::tests(&self.tests, &self.text)
    }
}

impl fmt::Display for UnaryTests {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Works out one node of the expression or cell that was parsed from `text`.
pub fn evaluate_part(
    text: &str,
    part: &Expr,
    facts: &dyn Lookup,
    notes: &mut Notes,
) -> Result<Value, EvalError> {
    Evaluator::new(text, facts, notes).evaluate(part)
}

fn paths_of<'a>(
    roots: impl IntoIterator<Item = &'a Expr>,
    path_of: fn(&Expr) -> Option<Path>,
) -> Vec<Path> {
    let mut paths = BTreeSet::new();
    let mut pending: Vec<&Expr> = roots.into_iter().collect();
    while let Some(expr) = pending.pop() {
        match path_of(expr) {
            Some(path) => drop(paths.insert(path)),
            None => pending.extend(expr.children()),
        }
    }
    paths.into_iter().collect()
}
