//! Cases worth keeping as tests: one that reaches each rule, and those on and just past each bound.

use std::collections::HashSet;

use serde_json::Value as Json;

use super::axis::{Axis, Extent, step};
use super::region::{Atoms, Region};
use super::space::{Origin, Space};
use super::witness::{Exact, Finder, Runner};
use crate::decision::{Decision, Table};
use crate::feel::Value;
use crate::policy::Conclusion;

impl Decision {
    /// Up to `limit` distinct cases, each with a name in words and inputs as a test file gives them.
    /// First comes one for each rule and default, then those on and just past each rule's bounds.
    pub fn boundary_cases(&self, limit: usize) -> Vec<(String, Json)> {
        cases(&mut Finder::new(self), limit)
    }

    /// Inputs, as a test file gives them, that give one column this value and are otherwise a case
    /// that the rule decides. Tables, rules and columns go by their places. `None` if none were found.
    pub fn inputs_for(
        &self,
        table: usize,
        rule: usize,
        column: usize,
        value: &Value,
    ) -> Option<Json> {
        let input = self.tables.get(table)?.inputs.get(column)?;
        self.tables[table].rules.get(rule)?;
        let value = input.domain.admit(value).ok()?;
        let mut finder = Finder::new(self);
        let space = finder.space(table)?;
        let axis = space.origins.iter().position(|origin| {
            matches!(origin, Origin::Quantity(other, part)
                if other.expression.text() == input.expression.text()
                    && std::ptr::eq(*part, other.expression.ast()))
        })?;
        let atom = Atoms::one(space.axes[axis].atom_of(&value)?);
        let mut regions = finder.deciding(&space, Some(rule));
        // Where the rule takes the value, only some of its cases may escape the earlier rules.
        regions.sort_by_key(|it| it.on(axis).is_some_and(|own| !own.meets(&atom)));
        regions
            .iter()
            .find_map(|region| at_value(&mut finder, &space, region, axis, value.clone()))
    }

    /// For each rule of a table, the numbers and dates at which it starts or stops matching, each
    /// with the name of its column or fact.
    pub fn rule_bounds(&self, table: &Table) -> Vec<Vec<(String, Value)>> {
        let space = Space::new(&[(self, table)]);
        let of_rule = |rule| {
            let found = space.iter().flat_map(|space| {
                let named = |(axis, bound): (usize, Value)| (space.axes[axis].name.clone(), bound);
                bounds(space, rule).into_iter().map(named)
            });
            found.collect()
        };
        (0..table.rules.len()).map(of_rule).collect()
    }
}

pub fn cases(finder: &mut Finder<'_>, limit: usize) -> Vec<(String, Json)> {
    let decision = finder.runner.decision;
    let mut cases = Cases {
        found: Vec::new(),
        seen: HashSet::new(),
        limit,
    };
    let mut reached = Vec::new();
    for (at, table) in decision.tables.iter().enumerate() {
        let Some(space) = finder.space(at) else {
            continue;
        };
        let place = match decision.workflow {
            Some(_) => format!(" of “{}”", table.title()),
            None => String::new(),
        };
        for rule in rows(table) {
            if cases.is_full(finder) {
                return cases.found;
            }
            let row = rule.map_or("The default".to_owned(), |it| {
                format!("Rule {}", table.rules[it].label())
            });
            let name = format!("{row}{place}");
            let regions = finder.deciding(&space, rule);
            let reaching = regions
                .into_iter()
                .find_map(|region| Some((complete(finder, &space, &region)?, region)));
            if let Some((inputs, region)) = reaching {
                cases.add(format!("{name} applies"), inputs);
                reached.extend(rule.map(|rule| (space.clone(), rule, region, name)));
            }
        }
    }
    for (space, rule, region, name) in reached {
        for (axis, bound) in bounds(&space, rule) {
            for (value, place) in around(&space.axes[axis], &bound) {
                if cases.is_full(finder) {
                    return cases.found;
                }
                let name = format!(
                    "{name}: {} is {place} {}",
                    space.axes[axis].name,
                    bound.describe()
                );
                if let Some(inputs) = at_value(finder, &space, &region, axis, value) {
                    cases.add(name, inputs);
                }
            }
        }
    }
    cases.found
}

/// Each rule, then the default as `None`.
fn rows(table: &Table) -> impl Iterator<Item = Option<usize>> {
    (0..table.rules.len())
        .map(Some)
        .chain(table.default.as_ref().map(|_| None))
}

/// Inputs in the region that the engine admits and does not hold for a person.
fn complete<'a>(finder: &mut Finder<'a>, space: &Space<'a>, region: &Region) -> Option<Json> {
    finder.find(
        space,
        region,
        &mut |runner: &mut Runner<'_>, inputs| match runner.run(inputs) {
            Ok(conclusion) => matches!(conclusion, Conclusion::Completed(_)),
            Err(error) => ["no_match", "multiple_matches"].contains(&error.code),
        },
    )
}

/// As [`complete`], with exactly this value on one axis.
fn at_value<'a>(
    finder: &mut Finder<'a>,
    space: &Space<'a>,
    region: &Region,
    axis: usize,
    value: Value,
) -> Option<Json> {
    let atom = space.axes[axis].atom_of(&value)?;
    let Origin::Quantity(input, part) = space.origins[axis] else {
        return None;
    };
    finder.exactly = vec![Exact {
        input,
        part,
        ty: space.axes[axis].ty,
        value,
    }];
    let inputs = complete(finder, space, &region.with(axis, Some(Atoms::one(atom))));
    finder.exactly.clear();
    inputs
}

/// The numbers and dates at which a rule starts or stops matching, each with its axis.
fn bounds(space: &Space<'_>, rule: usize) -> Vec<(usize, Value)> {
    let mut bounds = Vec::new();
    for (axis, atoms) in space.sides[0].rules[rule].iter().flat_map(Region::limits) {
        let ends = |at: usize| {
            let atom = &space.axes[*axis].atoms[at];
            match &atom.extent {
                Extent::Between(low, high) => [low.clone(), high.clone()],
                _ => [Some(atom.sample.clone()), Some(atom.sample.clone())],
            }
        };
        for &(from, to) in atoms.runs() {
            let ([low, _], [_, high]) = (ends(from), ends(to - 1));
            let on_a_scale = |it: &Value| matches!(it, Value::Number(_) | Value::Date(_));
            bounds.extend(
                low.into_iter()
                    .chain(high)
                    .filter(on_a_scale)
                    .map(|it| (*axis, it)),
            );
        }
    }
    bounds.dedup();
    bounds
}

/// A bound and its neighbours, one in its last digit away.
fn around(axis: &Axis, bound: &Value) -> Vec<(Value, &'static str)> {
    let beside = |by: i64| match bound {
        Value::Number(number) if !axis.whole => {
            let unit = rust_decimal::Decimal::try_new(by, number.scale()).ok()?;
            number.checked_add(unit).map(Value::from)
        }
        _ => step(bound, by),
    };
    let [under, over] = match bound {
        Value::Date(_) => ["the day before", "the day after"],
        _ => ["just under", "just over"],
    };
    let values = [(0, "exactly"), (-1, under), (1, over)].into_iter();
    values
        .filter_map(|(by, place)| Some((beside(by)?, place)))
        .collect()
}

struct Cases {
    found: Vec<(String, Json)>,
    seen: HashSet<String>,
    limit: usize,
}

impl Cases {
    fn is_full(&self, finder: &Finder<'_>) -> bool {
        self.found.len() >= self.limit || finder.is_spent()
    }

    fn add(&mut self, name: String, inputs: Json) {
        if self.seen.insert(inputs.to_string()) {
            self.found.push((name, inputs));
        }
    }
}
