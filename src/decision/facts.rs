//! What a caller has to send, as a list that a form can be built from.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::{Decision, Domain, Shape, Table, ValueType};
use crate::feel::ast::{Expr, ExprKind, Operator};
use crate::feel::{Path, Type};

/// One value in a run's inputs.
#[derive(Debug, Clone, PartialEq)]
pub struct Fact {
    /// The keys that lead to it.
    pub path: Path,
    /// `None` where it may be any JSON, such as a list. For a fact that only an expression of a
    /// lone table reads, the type is what that use suggests.
    pub domain: Option<Domain>,
    pub required: bool,
}

impl Decision {
    /// The facts that a caller supplies, in the order written. Judgements are not among them.
    pub fn facts(&self) -> Vec<Fact> {
        let mut facts: IndexMap<Path, Fact> = IndexMap::new();
        let declared = self
            .workflow
            .iter()
            .flat_map(|workflow| workflow.supplied());
        for fact in declared.flat_map(|(name, shape)| declared_facts(name, shape)) {
            facts.insert(fact.path.clone(), fact);
        }
        for (path, domain) in self.tables.iter().flat_map(facts_read) {
            self.add_read(&mut facts, path, domain);
        }
        // A name in a filter may be a field of the items, so a caller need not send it.
        let inputs = self.tables.iter().flat_map(|table| &table.inputs);
        for path in inputs.flat_map(|input| input.expression.paths()) {
            if self.workflow.is_none()
                && self.supplied.contains(&path[0])
                && !(1..path.len()).any(|n| facts.contains_key(&path[..n]))
            {
                facts.entry(path.clone()).or_insert(Fact {
                    path,
                    domain: None,
                    required: false,
                });
            }
        }
        let judged: BTreeSet<&Path> = self.judgements().map(|it| &it.path).collect();
        let parents: BTreeSet<Path> = (facts.keys().chain(judged.iter().copied()))
            .flat_map(|path| (1..path.len()).map(|n| path[..n].to_vec()))
            .collect();
        let is_field = |fact: &Fact| !judged.contains(&fact.path) && !parents.contains(&fact.path);
        facts.into_values().filter(is_field).collect()
    }

    /// A fact that a table reads is required, even where its schema lets it be left out.
    fn add_read(&self, facts: &mut IndexMap<Path, Fact>, mut path: Path, domain: Option<Domain>) {
        if !self.supplied.contains(&path[0]) {
            return;
        }
        // `born.year` is read from the date `born`; it is not a fact of its own.
        let is_typed = |n: &usize| facts.get(&path[..*n]).is_some_and(|it| it.domain.is_some());
        if let Some(length) = (1..path.len()).find(is_typed) {
            path.truncate(length);
        }
        let fact = facts.entry(path.clone()).or_insert(Fact {
            path,
            domain: None,
            required: true,
        });
        fact.required = true;
        let is_vague = |known: &Domain| known.ty == ValueType::String && known.values.is_empty();
        if domain.is_some() && fact.domain.as_ref().is_none_or(is_vague) {
            fact.domain = domain;
        }
    }
}

/// The keys of a run's inputs that are read. Any others are ignored.
pub(super) fn supplied_keys(decision: &Decision) -> BTreeSet<String> {
    let mut keys: BTreeSet<String> = match &decision.workflow {
        Some(workflow) => workflow
            .supplied()
            .map(|(name, _)| name.to_owned())
            .collect(),
        None => (decision.tables.iter().flat_map(|table| &table.inputs))
            .filter(|input| input.question.is_none())
            .flat_map(|input| input.expression.paths())
            .filter_map(|path| path.into_iter().next())
            .collect(),
    };
    for judgement in decision.judgements().filter(|it| it.path.len() == 1) {
        keys.remove(&judgement.path[0]);
    }
    keys
}

/// Every name that an expression may look up. Beyond the roots of its paths, a name in a filter is
/// looked up when an item has no such field.
pub(super) fn names_read(expr: &Expr) -> BTreeSet<&str> {
    let mut names = BTreeSet::new();
    expr.walk(&mut |part| {
        if let ExprKind::Name(name) | ExprKind::Local(name) = &part.kind {
            names.insert(&**name);
        }
    });
    names
}

fn declared_facts(name: &str, shape: &Shape) -> Vec<Fact> {
    let domain = match shape {
        Shape::Schema(gate) => return gate.fields(name),
        Shape::Typed(domain) => Some(domain.clone()),
        Shape::Unknown => None,
    };
    vec![Fact {
        path: vec![name.to_owned()],
        domain,
        required: true,
    }]
}

/// A fact that feeds a column directly has that column's domain; the others have a suggested one.
fn facts_read(table: &Table) -> Vec<(Path, Option<Domain>)> {
    let inputs = || table.inputs.iter().filter(|input| input.question.is_none());
    let mut read: IndexMap<Path, Option<Domain>> = IndexMap::new();
    for input in inputs() {
        suggest_types(input.expression.ast(), Some(input.domain.ty), &mut read);
    }
    for input in inputs() {
        if let Some(path) = input.expression.ast().path() {
            read.insert(path, Some(input.domain.clone()));
        }
    }
    for path in table.reads.keys() {
        read.entry(path.clone()).or_default();
    }
    read.into_iter().collect()
}

fn suggest_types(
    expr: &Expr,
    wanted: Option<ValueType>,
    read: &mut IndexMap<Path, Option<Domain>>,
) {
    use ValueType::{Boolean, Date, Days, Number};
    if let Some(path) = expr.path() {
        let domain = read.entry(path).or_default();
        *domain = domain.take().or(wanted.map(Domain::of));
        return;
    }
    let children = expr.children();
    let like_a_sibling = children.iter().find_map(|child| match child.ty {
        Type::Number => Some(Number),
        Type::String => Some(ValueType::String),
        Type::Boolean => Some(Boolean),
        Type::Date | Type::DaysDuration | Type::MonthsDuration => Some(Date),
        _ => None,
    });
    for (place, child) in children.into_iter().enumerate() {
        let wanted = match &expr.kind {
            ExprKind::Arithmetic(Operator::Subtract, ..) if wanted == Some(Days) => {
                like_a_sibling.or(Some(Date))
            }
            ExprKind::Arithmetic(Operator::Add | Operator::Subtract, ..) => {
                like_a_sibling.or(wanted)
            }
            ExprKind::Arithmetic(..) | ExprKind::Negate(_) => Some(Number),
            ExprKind::Compare(..) => like_a_sibling,
            ExprKind::And(..) | ExprKind::Or(..) => Some(Boolean),
            ExprKind::If(..) if place == 0 => Some(Boolean),
            ExprKind::If(..) => wanted,
            ExprKind::Call(function, arguments) => match (function.name(), arguments.len()) {
                ("date", 1) | ("years and months duration", _) => Some(Date),
                ("not", _) => Some(Boolean),
                ("abs" | "floor" | "ceiling" | "decimal", _) => Some(Number),
                ("min" | "max", 2..) => wanted,
                _ => None,
            },
            _ => None,
        };
        suggest_types(child, wanted, read);
    }
}
