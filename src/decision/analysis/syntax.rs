//! FEEL as keys that are equal when the syntax is, whatever the spacing and the columns' names.

use crate::decision::{Input, Output, OutputCell, Table};
use crate::feel::Value;
use crate::feel::ast::{Expr, ExprKind, Operand, Test, Tests};

/// What a column holds.
pub fn column(input: &Input) -> String {
    let judged = if input.question.is_some() {
        "judged "
    } else {
        ""
    };
    let source = expression(input.expression.ast(), None);
    format!("{judged}{} {source}", input.domain.ty)
}

/// Within a `table`, a name may be one of its columns.
pub fn expression(expr: &Expr, table: Option<&Table>) -> String {
    let as_column = |name: &str| {
        let input = &table?.inputs[table?.input_index(name)?];
        Some(format!("<{}>", column(input)))
    };
    let head = match &expr.kind {
        ExprKind::Literal(value) => return value.to_string(),
        ExprKind::Name(name) => return as_column(name).unwrap_or_else(|| format!("${name:?}")),
        ExprKind::Local(name) => format!("local {name:?} {:?}", as_column(name)),
        ExprKind::In(value, tests) => {
            return format!("in({} {})", expression(value, table), list(tests, table));
        }
        ExprKind::Input => "?".to_owned(),
        ExprKind::Field(_, name) => format!(".{name:?}"),
        ExprKind::Filter(..) => "filter".to_owned(),
        ExprKind::Negate(_) => "negate".to_owned(),
        ExprKind::Arithmetic(operator, ..) => operator.to_string(),
        ExprKind::Compare(comparison, ..) => comparison.to_string(),
        ExprKind::And(..) => "and".to_owned(),
        ExprKind::Or(..) => "or".to_owned(),
        ExprKind::If(..) => "if".to_owned(),
        ExprKind::List(_) => "list".to_owned(),
        ExprKind::Context(entries) => {
            format!("{:?}", Vec::from_iter(entries.iter().map(|it| &it.0)))
        }
        ExprKind::Loop(kind, bindings, _) => {
            let names = bindings.iter().map(|it| (&it.name, it.end.is_some()));
            format!("{kind:?} {:?}", Vec::from_iter(names))
        }
        ExprKind::Call(function, _) => format!("call {}", function.name()),
    };
    let children = expr.children().into_iter().map(|it| expression(it, table));
    format!("{head}({})", Vec::from_iter(children).join(", "))
}

pub fn cell(tests: &Tests, table: &Table) -> String {
    let negation = if matches!(tests, Tests::NoneOf(_)) {
        "not"
    } else {
        ""
    };
    format!("{negation}({})", list(tests.list(), Some(table)))
}

fn list(tests: &[Test], table: Option<&Table>) -> String {
    let operand = |operand: &Operand| match operand {
        Operand::Constant(value) => value.to_string(),
        Operand::Computed(expr) => expression(expr, table),
    };
    let keys = tests.iter().map(|test| match test {
        Test::Compare(comparison, other) => format!("{comparison} {}", operand(other)),
        Test::Range(low, high) => {
            let (from, to) = (operand(&low.value), operand(&high.value));
            format!("range({} {from}, {} {to})", low.inclusive, high.inclusive)
        }
        Test::Condition(condition) => format!("holds {}", expression(condition, table)),
    });
    Vec::from_iter(keys).join(", ")
}

/// What a test compares with.
pub fn operands(test: &Test) -> impl Iterator<Item = &Operand> {
    let operands = match test {
        Test::Compare(_, operand) => [Some(operand), None],
        Test::Range(low, high) => [Some(&low.value), Some(&high.value)],
        Test::Condition(_) => [None, None],
    };
    operands.into_iter().flatten()
}

/// An output cell. A formula's key has its column's domain, which may refuse what it gives.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Term {
    Literal(Value),
    Formula(String),
}

/// A rule's outputs, sorted by name.
pub fn row<'a>(table: &'a Table, then: &[OutputCell]) -> Vec<(&'a str, Term)> {
    let term = |(output, cell): (&'a Output, &OutputCell)| {
        let term = match cell {
            OutputCell::Literal(value) => Term::Literal(value.clone()),
            OutputCell::Formula(formula) => {
                let formula = expression(formula.ast(), Some(table));
                Term::Formula(format!("{:?} {formula}", output.domain))
            }
        };
        (output.name.as_str(), term)
    };
    let mut row: Vec<_> = table.outputs.iter().zip(then).map(term).collect();
    row.sort_by_key(|(name, _)| *name);
    row
}
