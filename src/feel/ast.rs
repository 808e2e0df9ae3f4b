//! The syntax trees of expressions and cells, public so that checks and indexes can read them.
//!
//! The parser bounds the depth of every tree, so walking one recursively is safe.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

pub use super::functions::Function;
use super::{Path, Type, Value};

/// Byte offsets into the parsed text.
pub type Span = Range<usize>;

/// One node of an expression.
#[derive(Debug, Clone)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
    pub ty: Type,
    /// The number of nodes on the longest way down from here.
    pub(super) height: usize,
    /// Whether this is an undeclared name where any name could be a fact.
    pub(super) may_be_fact: bool,
}

/// What a node computes.
#[derive(Debug, Clone)]
pub enum ExprKind {
    /// A value written out, including `-5`, `date("2027-04-01")` and `duration("P30D")`.
    Literal(Value),
    /// A name that the caller supplies.
    Name(Arc<str>),
    /// A name that the expression binds: a loop variable, a context entry, or a filter's `item` and
    /// its fields. Where a filtered item has no such field, the caller's fact is read instead.
    Local(Arc<str>),
    /// `?`, the value under test.
    Input,
    /// `base.field`
    Field(Box<Expr>, Arc<str>),
    /// `list[index]` or `list[condition]`
    Filter(Box<Expr>, Box<Expr>),
    Negate(Box<Expr>),
    Arithmetic(Operator, Box<Expr>, Box<Expr>),
    Compare(Comparison, Box<Expr>, Box<Expr>),
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),
    /// `value in (tests)`; `value between a and b` is read as `value in [a..b]`.
    In(Box<Expr>, Vec<Test>),
    /// The condition, then the two branches.
    If(Box<Expr>, Box<Expr>, Box<Expr>),
    List(Vec<Expr>),
    Context(Vec<(Arc<str>, Expr)>),
    /// `for`, `some` or `every`, with its variables and its body.
    Loop(LoopKind, Vec<Binding>, Box<Expr>),
    /// A built-in function, `not` among them.
    Call(&'static Function, Vec<Expr>),
}

/// An arithmetic operator. It displays as its symbol.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Operator {
    #[strum(to_string = "+")]
    Add,
    #[strum(to_string = "-")]
    Subtract,
    #[strum(to_string = "*")]
    Multiply,
    #[strum(to_string = "/")]
    Divide,
    #[strum(to_string = "**")]
    Power,
}

/// A comparison operator. It displays as its symbol.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::Display)]
pub enum Comparison {
    #[strum(to_string = "=")]
    Equal,
    #[strum(to_string = "!=")]
    NotEqual,
    #[strum(to_string = "<")]
    Less,
    #[strum(to_string = "<=")]
    LessOrEqual,
    #[strum(to_string = ">")]
    Greater,
    #[strum(to_string = ">=")]
    GreaterOrEqual,
}

impl Comparison {
    /// Whether it holds of a left side that stands in this order to the right.
    pub fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
        }
    }

    /// True of all but `=` and `!=`.
    pub fn is_ordering(self) -> bool {
        !matches!(self, Self::Equal | Self::NotEqual)
    }
}

/// The keyword that opens a loop.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LoopKind {
    For,
    Some,
    Every,
}

/// `name in source`, or `name in source..end` over whole numbers.
#[derive(Debug, Clone)]
pub struct Binding {
    pub name: Arc<str>,
    pub source: Expr,
    pub end: Option<Expr>,
}

/// A whole cell.
#[derive(Debug, Clone)]
pub enum Tests {
    /// `-`: matches everything, null too.
    Any,
    /// Matches when some test is true.
    OneOf(Vec<Test>),
    /// `not(...)`: matches when every test is false. Of null, an ordering or a range is neither.
    NoneOf(Vec<Test>),
}

impl Tests {
    /// The tests, negated or not; none for `-`.
    pub fn list(&self) -> &[Test] {
        match self {
            Self::Any => &[],
            Self::OneOf(tests) | Self::NoneOf(tests) => tests,
        }
    }
}

/// One test of a comma list.
#[derive(Debug, Clone)]
pub enum Test {
    /// `5`, `!= "a"`, `< limit`. The cell `null` is `Equal` to the constant null, and null is a
    /// constant only under `Equal` and `NotEqual`. Of null, `= 5` is false and `!= 5` is true.
    /// `Equal` to a computed list tests membership; a constant list becomes one test per item.
    Compare(Comparison, Operand),
    /// The lower end, then the upper. With constant ends it is never reversed or empty.
    Range(Endpoint, Endpoint),
    /// A yes-or-no expression over `?`.
    Condition(Box<Expr>),
}

impl Test {
    /// Whether it reads nothing but the value under test, and only to compare it with constants.
    pub fn is_constant(&self) -> bool {
        match self {
            Self::Compare(_, operand) => operand.constant().is_some(),
            Self::Range(low, high) => low.value.constant().and(high.value.constant()).is_some(),
            Self::Condition(_) => false,
        }
    }

    /// The parts that were not folded to constants.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let parts = match self {
            Self::Compare(_, operand) => [operand.computed(), None],
            Self::Range(low, high) => [low.value.computed(), high.value.computed()],
            Self::Condition(condition) => [Some(&**condition), None],
        };
        parts.into_iter().flatten()
    }
}

/// One end of a range.
#[derive(Debug, Clone)]
pub struct Endpoint {
    pub value: Operand,
    pub inclusive: bool,
}

/// What a test compares with.
#[derive(Debug, Clone)]
pub enum Operand {
    Constant(Value),
    Computed(Box<Expr>),
}

impl Operand {
    /// The value, if it is known without any fact.
    pub fn constant(&self) -> Option<&Value> {
        match self {
            Self::Constant(value) => Some(value),
            Self::Computed(_) => None,
        }
    }

    /// The expression, if it is not a constant.
    pub fn computed(&self) -> Option<&Expr> {
        match self {
            Self::Constant(_) => None,
            Self::Computed(expr) => Some(expr),
        }
    }
}

impl Expr {
    /// The value, if this node is a literal.
    pub fn literal(&self) -> Option<&Value> {
        match &self.kind {
            ExprKind::Literal(value) => Some(value),
            _ => None,
        }
    }

    /// The fact path, if this node is a caller's name or a chain of fields on one.
    /// A property of a known date or duration, such as `.year`, is not part of a path.
    pub fn path(&self) -> Option<Path> {
        self.path_from(false)
    }

    /// As [`Expr::path`], or from a name in a filter that is either the item's field or a fact.
    pub(super) fn possible_path(&self) -> Option<Path> {
        self.path_from(true)
    }

    fn path_from(&self, doubtful_names: bool) -> Option<Path> {
        match &self.kind {
            ExprKind::Local(name) if doubtful_names && self.may_be_fact => {
                Some(vec![name.to_string()])
            }
            ExprKind::Name(name) => Some(vec![name.to_string()]),
            ExprKind::Field(base, field) if !base.ty.is_temporal() => {
                let mut path = base.path_from(doubtful_names)?;
                path.push(field.to_string());
                Some(path)
            }
            _ => None,
        }
    }

    /// The nodes directly below this one, in the order written. Constants in the tests of an
    /// [`ExprKind::In`] are values rather than nodes, so they are not among them.
    pub fn children(&self) -> Vec<&Expr> {
        use ExprKind as Kind;
        match &self.kind {
            Kind::Literal(_) | Kind::Name(_) | Kind::Local(_) | Kind::Input => Vec::new(),
            Kind::Field(inner, _) | Kind::Negate(inner) => vec![inner],
            Kind::Filter(left, right)
            | Kind::Arithmetic(_, left, right)
            | Kind::Compare(_, left, right)
            | Kind::And(left, right)
            | Kind::Or(left, right) => vec![left, right],
            Kind::In(value, tests) => {
                let operands = tests.iter().flat_map(Test::expressions);
                std::iter::once(&**value).chain(operands).collect()
            }
            Kind::If(condition, then, otherwise) => vec![condition, then, otherwise],
            Kind::List(items) | Kind::Call(_, items) => items.iter().collect(),
            Kind::Context(entries) => entries.iter().map(|(_, value)| value).collect(),
            Kind::Loop(_, bindings, body) => bindings
                .iter()
                .flat_map(|binding| std::iter::once(&binding.source).chain(&binding.end))
                .chain([&**body])
                .collect(),
        }
    }

    /// Visits this node and then every node below it.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        visit(self);
        for child in self.children() {
            child.walk(visit);
        }
    }
}
