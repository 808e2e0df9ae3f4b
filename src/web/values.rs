//! Inputs and outcomes of any kind, in words.

use askama::Template;
use serde_json::Value as Json;

use crate::feel::{Value, parse_date};

/// More than this many values are left to the JSON.
const MAX_SHOWN: usize = 200;
/// How many values a summary on one line names.
const MAX_SUMMARISED: usize = 4;

/// A name as people would write it: `days_late` is "days late".
pub fn name_in_words(name: &str) -> String {
    name.replace('_', " ")
}

pub fn path_in_words(path: &[String]) -> String {
    name_in_words(&path.join(" › "))
}

/// Lists and records stay as JSON.
pub fn in_words(json: &Json) -> String {
    if let Some(date) = json.as_str().and_then(parse_date) {
        return Value::Date(date).describe();
    }
    match json {
        Json::Array(items) if items.is_empty() => "none".to_owned(),
        Json::Array(_) | Json::Object(_) => json.to_string(),
        _ => Value::from_json(json).map_or_else(|_| json.to_string(), |value| value.describe()),
    }
}

/// Each value within some JSON, beside the names that lead to it.
#[derive(Template)]
#[template(path = "values.html")]
pub struct Values {
    rows: Vec<(String, String)>,
    left_out: usize,
}

impl askama::filters::HtmlSafe for Values {}

impl Values {
    pub fn new(json: &Json) -> Self {
        let (rows, left_out) = (Vec::new(), 0);
        let mut values = Self { rows, left_out };
        values.gather(json, &mut Vec::new());
        values
    }

    /// A case's outputs, or the code that stands for its having none, in words.
    pub fn of_outcome(json: &Json) -> Self {
        let words = match (json["error"].as_str(), json["status"].as_str()) {
            (Some("invalid_input"), _) => "refused, as a fact is missing or not allowed",
            (Some("no_match"), _) => "refused, as no rule applies",
            (Some("multiple_matches"), _) => "refused, as several rules apply",
            (Some("evaluation_failed"), _) => "refused, as a formula fails",
            (_, Some("awaiting_judgement")) => "waits for a person’s judgement",
            _ => return Self::new(json),
        };
        let mut values = Self::new(json);
        values
            .rows
            .retain(|(name, _)| name != "error" && name != "status");
        values
            .rows
            .insert(0, ("no outcome".to_owned(), words.to_owned()));
        values
    }

    /// The depth is bounded by the JSON parser's own limit.
    fn gather(&mut self, json: &Json, path: &mut Vec<String>) {
        let parts: Vec<(String, &Json)> = match json {
            Json::Object(fields) => fields.iter().map(|(name, it)| (name.clone(), it)).collect(),
            Json::Array(items) => (1..)
                .map(|number| format!("item {number}"))
                .zip(items)
                .collect(),
            _ => Vec::new(),
        };
        match (parts.is_empty(), self.rows.len() < MAX_SHOWN) {
            (true, true) => self.rows.push((path_in_words(path), in_words(json))),
            (true, false) => self.left_out += 1,
            (false, _) => {}
        }
        for (name, part) in parts {
            path.push(name);
            self.gather(part, path);
            path.pop();
        }
    }

    /// Up to `most` values, each after its name, and then a count of the rest.
    pub fn lines(&self, most: usize) -> Vec<String> {
        let named = self.rows.iter().take(most);
        let mut lines: Vec<String> = named
            .map(|(name, value)| match name.as_str() {
                "" => value.clone(),
                _ => format!("{name}: {value}"),
            })
            .collect();
        let more = self.rows.len() + self.left_out - lines.len();
        lines.extend((more > 0).then(|| format!("and {more} more")));
        lines
    }

    pub fn summary(&self) -> String {
        self.lines(MAX_SUMMARISED).join("; ")
    }
}
