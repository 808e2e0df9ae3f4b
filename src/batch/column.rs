//! The facts that a policy asks for, and how a cell is read as each.

use std::collections::HashMap;

use indexmap::IndexSet;
use serde_json::Value as Json;

use crate::decision::{Decision, Domain, ValueType};
use crate::exchange::sheet::is_no_value;
use crate::feel::Value;
use crate::feel::ast::Test;
use crate::grid::{self, Locale};
use crate::policy::Policy;
use crate::rules::{Rules, argument};
use crate::wording::excerpt;

#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    /// The keys that lead to it in a run's inputs.
    pub path: Vec<String>,
    /// `None` where no type is declared, so that the cell's own text must say. Its values only settle
    /// the letter case of a text; it is the run that refuses others.
    pub domain: Option<Domain>,
    pub required: bool,
}

/// A column's values by their [`folded`] text, with `None` where two share it.
pub(super) type Spellings = HashMap<String, Option<Value>>;

pub(super) fn folded(text: &str) -> String {
    grid::composed(text).to_lowercase()
}

/// What a sheet of cases must hold for one policy.
#[derive(Debug, Clone, Default)]
pub struct Form {
    pub columns: Vec<Column>,
    /// What only a person may answer, which no sheet may give.
    pub(super) judgements: Vec<String>,
    /// The records that must be sent even when every field in them is left out.
    pub(super) records: IndexSet<String>,
    /// Whether a column that names no fact is an argument all the same.
    pub(super) takes_any: bool,
}

impl Form {
    /// Refuses, with a sentence, a policy whose cases do not fit in rows.
    pub fn of(policy: &dyn Policy, function: Option<&str>) -> Result<Self, String> {
        let form = if let Some(decision) = Decision::of(policy) {
            Self::of_decision(decision)
        } else if let Some(rules) = Rules::of(policy) {
            let function = rules.entry_point(function).map_err(|it| it.message)?;
            let columns = function.parameters.iter().map(|parameter| Column {
                path: vec![parameter.name.clone()],
                domain: None,
                required: parameter.default.is_none(),
            });
            Self {
                columns: columns.collect(),
                takes_any: function.takes_any,
                ..Self::default()
            }
        } else {
            Self::default()
        };
        match form.columns.is_empty() {
            true => Err("It asks for no facts, so there is nothing to put in a sheet.".to_owned()),
            false => Ok(form),
        }
    }

    fn of_decision(decision: &Decision) -> Self {
        let mut tested = texts_tested(decision);
        let columns = decision.facts().into_iter().map(|fact| {
            let mut domain = fact.domain;
            if let Some(open) = domain.as_mut().filter(|it| it.values.is_empty()) {
                open.values = tested.remove(&fact.path).unwrap_or_default();
            }
            Column {
                path: fact.path,
                domain,
                required: fact.required,
            }
        });
        Self {
            columns: columns.collect(),
            judgements: Vec::from_iter(decision.judgements().map(|it| it.path.join("."))),
            records: decision.records(),
            takes_any: false,
        }
    }
}

/// By fact. Without them, `south` would slip past the rule for `South` to the default.
fn texts_tested(decision: &Decision) -> HashMap<Vec<String>, IndexSet<Value>> {
    let mut texts = HashMap::<Vec<String>, IndexSet<Value>>::new();
    for table in decision.tables() {
        for cell in table.rules.iter().flat_map(|rule| &rule.when) {
            let Some(path) = table.inputs[cell.column].expression.ast().path() else {
                continue;
            };
            let known = texts.entry(path).or_default();
            for test in cell.tests.ast().list() {
                if let Test::Compare(_, operand) = test
                    && let Some(text @ Value::String(_)) = operand.constant()
                {
                    known.insert(text.clone());
                }
            }
        }
    }
    texts
}

impl Column {
    /// Its heading in a blank sheet.
    pub fn name(&self) -> String {
        self.path.join(".")
    }

    /// Whether its cells can show how the sheet writes numbers and dates.
    pub(super) fn shows_locale(&self) -> bool {
        (self.domain.as_ref())
            .is_none_or(|it| !matches!(it.ty, ValueType::String | ValueType::Boolean))
    }

    pub(super) fn may_be_empty(&self) -> bool {
        !self.required || self.domain.as_ref().is_some_and(|it| it.nullable)
    }

    /// Where no type is declared, the whole column shows whether `NO` is an answer or a country.
    pub(super) fn settle_type(&mut self, cells: &[&str]) {
        if self.domain.is_some() {
            return;
        }
        let says = |answer: Option<bool>| cells.iter().any(|it| yes_or_no(it) == answer);
        let is_text = |cell: &&str| match untyped(cell, Locale::default()) {
            Ok(read) => read.as_str() == Some(*cell),
            Err(_) => is_doubtful_answer(cell),
        };
        let ty = match (says(Some(true)), says(Some(false)), says(None)) {
            (true, _, false) => Some(ValueType::Boolean),
            (true, true, true) | (false, _, false) => None,
            _ => cells.iter().all(is_text).then_some(ValueType::String),
        };
        self.domain = ty.map(Domain::of);
    }

    pub(super) fn spellings(&self) -> Spellings {
        let mut spellings = Spellings::new();
        for value in self.domain.iter().flat_map(|it| &it.values) {
            spellings
                .entry(folded(&value.to_text()))
                .and_modify(|twin| *twin = None)
                .or_insert_with(|| Some(value.clone()));
        }
        spellings
    }

    /// `None` leaves the fact out of the case. A refusal is a clause, without its full stop.
    pub(super) fn read(
        &self,
        cell: &str,
        locale: Locale,
        spellings: &Spellings,
    ) -> Result<Option<Json>, String> {
        let nullable = self.domain.as_ref().is_some_and(|it| it.nullable);
        if cell.is_empty() {
            return match (self.required, nullable) {
                (false, _) => Ok(None),
                (true, true) => Ok(Some(Json::Null)),
                (true, false) => Err(format!("“{}” needs a value", self.name())),
            };
        }
        let Some(domain) = &self.domain else {
            return untyped(cell, locale).map(Some);
        };
        let spelt = spellings.get(&folded(cell));
        let value = match domain.ty {
            _ if nullable && is_no_value(cell) && spelt.is_none() => Ok(Value::Null),
            ValueType::Number | ValueType::Days => locale.number(cell).map(Value::Number),
            ValueType::Date => locale.date(cell).map(Value::Date),
            ValueType::Boolean => grid::boolean(cell).map(Value::Boolean),
            ValueType::String => Ok(spelt
                .cloned()
                .flatten()
                .unwrap_or_else(|| Value::from(cell))),
        };
        Ok(Some(value.map_err(|it| it.to_string())?.to_json()))
    }
}

/// Without a declared type, `1` is a number, and `F` as likely a grade or a sex.
fn yes_or_no(cell: &str) -> Option<bool> {
    let is_other = ["0", "1", "t", "f", "T", "F"].contains(&cell);
    grid::boolean(cell).ok().filter(|_| !is_other)
}

/// As text, `NO` would count as yes in a condition.
fn is_doubtful_answer(cell: &str) -> bool {
    yes_or_no(cell).is_some() && matches!(argument::read(cell), Ok(Json::String(_)))
}

fn untyped(cell: &str, locale: Locale) -> Result<Json, String> {
    if is_doubtful_answer(cell) {
        return Err(format!(
            "“{cell}” could be an answer or text; write yes or no, or text in double quotes"
        ));
    }
    if grid::may_be_code(cell) && locale.number(cell).is_ok() {
        return Err(format!(
            "“{}” could be a number or a code; write all its digits, or text in double quotes",
            excerpt(cell)
        ));
    }
    // As JSON, the 1.500 of a sheet with decimal commas would be one and a half.
    if cell.contains([',', '.']) {
        match locale.number(cell) {
            Ok(number) => return Ok(Value::Number(number).to_json()),
            Err(doubt) if doubt.is_ambiguous() => return Err(doubt.to_string()),
            Err(_) => {}
        }
    }
    argument::read(cell)
        .map_err(|fault| format!("“{}” {}", excerpt(cell), fault.trim_end_matches('.')))
}
