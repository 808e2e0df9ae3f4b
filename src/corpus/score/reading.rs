//! Chooses the output that stands for a golden outcome, and reads results through it.
//!
//! The choice rests on types, names and the provision's words. Where they leave it open, the
//! decision scores nothing: trying each output, or each way round, would reward a wrong table.

use std::collections::HashMap;

use crate::corpus::{Golden, Outcome, ValueType};
use crate::decision::{Output, OutputCell, Table};
use crate::feel::{Value, parse_number};
use crate::source::Source;
use crate::wording::list;

const NEGATING_PREFIXES: [&str; 7] = ["not ", "no ", "non ", "non", "in", "un", "dis"];
const NEGATING_WORDS: [&str; 6] = ["not", "no", "never", "neither", "nor", "cannot"];

pub struct Reading {
    output: String,
    /// What each string stands for, where the output is text.
    meanings: HashMap<Value, Outcome>,
}

impl Reading {
    pub fn of(table: &Table, golden: &Golden, source: &Source) -> Result<Self, String> {
        let columns = table.result_columns();
        let plain = |column: &Output| Self {
            output: column.name.clone(),
            meanings: HashMap::new(),
        };
        let typed = columns
            .iter()
            .filter(|it| it.domain.ty.feel() == golden.outcome.feel());
        let mut readings: Vec<Self> = typed.map(plain).collect();
        if readings.is_empty() {
            let worded = |(at, column): (usize, &Output)| {
                let meanings = meanings(&strings(table, at)?, golden, source)?;
                Some(Self {
                    meanings,
                    ..plain(column)
                })
            };
            readings.extend(columns.iter().enumerate().filter_map(worded));
        }
        if let Some(unit) = &golden.outcome_unit {
            let in_unit = |it: &Self| has_phrase(&words(&it.output), &words(unit));
            if readings.iter().any(in_unit) {
                readings.retain(in_unit);
            }
        }
        if readings.len() > 1 {
            let names = list(readings.iter().map(|it| format!("“{}”", it.output)));
            return Err(format!("Nothing says which of {names} is the outcome."));
        }
        let none = || format!("No output can be read as a {}.", golden.outcome);
        readings.pop().ok_or_else(none)
    }

    /// The outcome, or else what the table gave in its place. A list must agree with itself.
    pub fn read(&self, result: &Value) -> Result<Outcome, String> {
        let rows = match result {
            Value::List(rows) => rows,
            _ => std::slice::from_ref(result),
        };
        let mut values = rows.iter().filter_map(|row| match row {
            Value::Context(fields) => fields.get(&self.output),
            _ => None,
        });
        let first = values.next().ok_or("no result")?;
        if let Some(other) = values.find(|value| *value != first) {
            return Err(format!("both {first} and {other}"));
        }
        match first {
            Value::Boolean(holds) => Ok(Outcome::Boolean(*holds)),
            Value::Number(number) => Ok(Outcome::Number(*number)),
            _ => (self.meanings.get(first).copied()).ok_or_else(|| first.to_string()),
        }
    }
}

/// The different strings that an output gives, if it gives nothing else.
fn strings(table: &Table, output: usize) -> Option<Vec<&str>> {
    let rows = table.rules.iter().map(|rule| &rule.then);
    let rows = rows.chain(table.default.iter().map(|default| &default.then));
    let mut strings = Vec::new();
    for row in rows {
        match row.get(output)? {
            OutputCell::Literal(Value::String(text)) => strings.push(&**text),
            _ => return None,
        }
    }
    strings.sort_unstable();
    strings.dedup();
    Some(strings)
}

fn meanings(strings: &[&str], golden: &Golden, source: &Source) -> Option<HashMap<Value, Outcome>> {
    let spelled = |text: &str| match (golden.outcome, words(text).as_str()) {
        (ValueType::Number, _) => parse_number(text).map(Outcome::Number),
        (ValueType::Boolean, "yes" | "true" | "applies") => Some(Outcome::Boolean(true)),
        (ValueType::Boolean, "no" | "false" | "does not apply") => Some(Outcome::Boolean(false)),
        _ => None,
    };
    let all: Option<_> = (strings.iter())
        .map(|&text| Some((text.into(), spelled(text)?)))
        .collect();
    let (&[a, b], ValueType::Boolean, None) = (strings, golden.outcome, &all) else {
        return all;
    };
    let opening = golden
        .quote
        .clauses
        .iter()
        .filter_map(|id| source.clause(id));
    let opening = words(&Vec::from_iter(opening.map(|it| it.words.as_str())).join(" "));
    let stated = stated(a, b, &opening).or_else(|| stated(b, a, &opening))?;
    let meaning = |text: &str| (text.into(), Outcome::Boolean(text == stated));
    Some([meaning(a), meaning(b)].into())
}

/// Of a pair such as "eligible" and "not eligible", the one that the provision states.
fn stated<'a>(positive: &'a str, negative: &'a str, opening: &str) -> Option<&'a str> {
    let (yes, no) = (words(positive), words(negative));
    let prefix = no.strip_suffix(&yes)?;
    if !NEGATING_PREFIXES.contains(&prefix) {
        return None;
    }
    let is_negated = |words: &str| NEGATING_WORDS.iter().any(|it| has_phrase(words, it));
    let denials = [no, format!("not {yes}")];
    match denials.iter().find(|it| has_phrase(opening, it)) {
        Some(denial) => {
            let rest = opening.replacen(denial, "", 1);
            (!is_negated(&rest) && !has_phrase(&rest, &yes)).then_some(negative)
        }
        None => (has_phrase(opening, &yes) && !is_negated(opening)).then_some(positive),
    }
}

/// In lower case, with single spaces and no punctuation.
fn words(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric());
    let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
    words.join(" ").to_lowercase()
}

fn has_phrase(words: &str, phrase: &str) -> bool {
    format!(" {words} ").contains(&format!(" {phrase} "))
}
