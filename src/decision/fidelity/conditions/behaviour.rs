//! Which cases each row of a table decides.
//!
//! A column's values fall into classes that its cells cannot tell apart. Null is left out, since a
//! source's tests speak of facts that are known, unless it is all that the cells distinguish.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value as Json};

use super::sets::{EVERYTHING, NOTHING, Set, Sets};
use crate::decision::facts::names_read;
use crate::decision::fidelity::constants;
use crate::decision::run::regions::representatives;
use crate::decision::{Domain, HitPolicy, Input, OutputCell, Rule, Table};
use crate::feel::ast::Test;
use crate::feel::{Notes, UnaryTests, Value};

pub struct Behaviour<'a> {
    table: &'a Table,
    pub sets: Sets,
    /// A value from each class of each column, numbers and dates in rising order. A column whose
    /// one cell reads other facts has none: its classes are failing and passing that cell.
    pub values: Vec<Vec<Value>>,
    /// The rules in order, then the default.
    pub rows: Vec<Row<'a>>,
    obstacle: Option<&'static str>,
}

pub struct Row<'a> {
    /// `None` for the default.
    pub rule: Option<&'a Rule>,
    pub then: &'a [OutputCell],
    pub decides: Set,
}

impl Row<'_> {
    pub fn name(&self) -> String {
        let named = |rule: &Rule| format!("rule {}", rule.label());
        self.rule.map_or("the default".to_owned(), named)
    }
}

/// A column's classes, and for each cell's text the classes that pass it.
type Classes<'a> = (Vec<Value>, HashMap<&'a str, Vec<bool>>);

impl<'a> Behaviour<'a> {
    pub fn new(table: &'a Table, steps: usize) -> Self {
        let mut cells = vec![IndexMap::new(); table.inputs.len()];
        for cell in table.rules.iter().flat_map(|rule| &rule.when) {
            cells[cell.column].insert(cell.tests.text(), &*cell.tests);
        }
        let mut it = Self {
            table,
            sets: Sets::new(steps),
            values: Vec::new(),
            rows: Vec::new(),
            obstacle: None,
        };
        let mut passing = Vec::new();
        for (input, cells) in table.inputs.iter().zip(&cells) {
            let Some((values, passes)) = classes(input, cells, &mut it.sets) else {
                it.obstacle = Some("compares an input with other facts in several ways");
                return it;
            };
            it.sets
                .widths
                .push(if values.is_empty() { 2 } else { values.len() });
            it.values.push(values);
            passing.push(passes);
        }
        it.decide(&passing);
        it
    }

    /// Overlaps under `UNIQUE` are another check's business, so the earlier rule takes them.
    fn decide(&mut self, passing: &[HashMap<&str, Vec<bool>>]) {
        let (table, sets) = (self.table, &mut self.sets);
        let mut rules: Vec<&Rule> = table.rules.iter().collect();
        if table.hit_policy == HitPolicy::Priority {
            rules.sort_by_cached_key(|rule| priority(table, rule));
        }
        let collects = table.gives_list() || table.aggregation.is_some();
        let mut undecided = EVERYTHING;
        for rule in rules {
            let mut matches = EVERYTHING;
            for cell in rule.when.iter().rev() {
                let passes = &passing[cell.column][cell.tests.text()];
                let passes = sets.of(cell.column, |class| passes[class]);
                matches = sets.both(matches, passes);
            }
            let first = sets.both(matches, undecided);
            undecided = sets.differ(undecided, first);
            let decides = if collects { matches } else { first };
            self.rows.push(Row {
                rule: Some(rule),
                then: &rule.then,
                decides,
            });
        }
        let default = table.default.iter();
        self.rows.extend(default.map(|it| Row {
            rule: None,
            then: &it.then,
            decides: undecided,
        }));
        self.rows
            .sort_by_key(|row| row.rule.map_or(usize::MAX, |rule| rule.number));
    }

    /// Why the rows' cases are not known, to follow the table's name.
    pub fn obstacle(&self) -> Option<&'static str> {
        match self.sets.is_spent() {
            true => Some("is too large to work through"),
            false => self.obstacle,
        }
    }

    /// The cases that give each value of an output, with a row that gives it.
    pub fn outcomes(&mut self, output: usize) -> IndexMap<String, (Set, &'a OutputCell)> {
        let mut outcomes = IndexMap::new();
        self.sets.spend(self.rows.len());
        for row in &self.rows {
            if let Some(cell) = row.then.get(output) {
                let (cases, _) = outcomes.entry(cell.to_string()).or_insert((NOTHING, cell));
                *cases = self.sets.either(*cases, row.decides);
            }
        }
        outcomes
    }

    /// For each input, whether it can change a result. Where that is not known, whether it is tested.
    pub fn effective(&mut self) -> Vec<bool> {
        let table = self.table;
        let outcomes: Vec<Set> = match table.aggregation {
            Some(_) => self.rows.iter().map(|row| row.decides).collect(),
            None => (0..table.outputs.len())
                .flat_map(|at| self.outcomes(at).into_values())
                .map(|it| it.0)
                .collect(),
        };
        let mut columns = self.sets.columns(outcomes);
        let cells = || table.rules.iter().flat_map(|rule| &rule.when);
        if self.obstacle().is_some() {
            columns.extend(cells().map(|cell| cell.column));
        }
        let rows = table
            .rules
            .iter()
            .map(|rule| &rule.then)
            .chain(table.default.iter().map(|it| &it.then));
        let formulas = rows
            .flatten()
            .filter_map(OutputCell::formula)
            .map(|it| it.ast());
        let operands = cells()
            .flat_map(|cell| cell.tests.ast().list())
            .flat_map(Test::expressions);
        let read: HashSet<&str> = formulas.chain(operands).flat_map(names_read).collect();
        let inputs = table.inputs.iter().enumerate();
        inputs
            .map(|(at, input)| columns.contains(&at) || read.contains(input.name.as_str()))
            .collect()
    }

    /// One of these cases in words, as in " when age is 17".
    pub fn describe(&self, cases: Set) -> String {
        let stated = self
            .sets
            .example(cases)
            .into_iter()
            .filter_map(|(column, class)| {
                let value = self.values[column].get(class)?;
                Some(format!("{} is {value}", self.table.inputs[column].name))
            });
        match crate::wording::list(stated) {
            stated if stated.is_empty() => stated,
            stated => format!(" when {stated}"),
        }
    }

    /// The same case as a run's inputs, where each input is a fact of its own that a caller supplies.
    pub fn witness(&self, cases: Set) -> Option<Json> {
        let classes: HashMap<usize, usize> = self.sets.example(cases).into_iter().collect();
        let mut facts = Map::new();
        for (at, input) in self.table.inputs.iter().enumerate() {
            let path = input
                .expression
                .ast()
                .path()
                .filter(|_| input.question.is_none())?;
            let value = self.values[at].get(classes.get(&at).copied().unwrap_or(0))?;
            let [name] = <[String; 1]>::try_from(path).ok()?;
            facts.insert(name, value.to_json());
        }
        let is_whole =
            facts.len() == self.table.inputs.len() && facts.len() == self.table.reads.len();
        is_whole.then_some(Json::Object(facts))
    }
}

fn priority(table: &Table, rule: &Rule) -> Vec<Option<usize>> {
    let rank = |(cell, output): (&OutputCell, &crate::decision::Output)| match cell {
        OutputCell::Literal(value) => output.domain.values.get_index_of(value),
        OutputCell::Formula(_) => None,
    };
    rule.then.iter().zip(&table.outputs).map(rank).collect()
}

fn classes<'a>(
    input: &Input,
    cells: &IndexMap<&'a str, &UnaryTests>,
    sets: &mut Sets,
) -> Option<Classes<'a>> {
    let tests = || cells.values().flat_map(|cell| cell.ast().list());
    if !tests().all(Test::is_constant) {
        let only = cells.keys().map(|text| (*text, vec![false, true]));
        return (cells.len() == 1).then(|| (Vec::new(), only.collect()));
    }
    let any_value = Domain::of(input.domain.ty);
    let ends = tests().flat_map(constants);
    let ends: IndexSet<Value> = ends.filter_map(|end| any_value.admit(end).ok()).collect();
    let mut points = match input.domain.enumerate() {
        Some(all) => all,
        None => representatives(&input.domain, ends.into_iter().collect())?,
    };
    points.retain(|point| !point.is_null());
    points.sort_by(|a, b| a.order(b).unwrap_or(std::cmp::Ordering::Equal));
    points.extend(input.domain.nullable.then_some(Value::Null));
    if !sets.spend(points.len() * tests().count()) {
        return None;
    }
    let mut classes: IndexMap<Vec<bool>, Value> = IndexMap::new();
    for point in points {
        let passes = |cell: &&UnaryTests| {
            cell.matches(&point, &(), &mut Notes::default())
                .unwrap_or(false)
        };
        if !point.is_null() || classes.len() < 2 {
            let class = classes
                .entry(cells.values().map(passes).collect())
                .or_insert(point.clone());
            // An example reads better without a negative number.
            if matches!((&*class, &point), (Value::Number(it), Value::Number(_)) if it.is_sign_negative())
            {
                *class = point;
            }
        }
    }
    let passing = cells
        .keys()
        .enumerate()
        .map(|(at, text)| (*text, classes.keys().map(|it| it[at]).collect()));
    let passing = passing.collect();
    Some((classes.into_values().collect(), passing))
}
