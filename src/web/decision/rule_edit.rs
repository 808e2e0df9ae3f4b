//! Changes one rule's cells in its file's text, and proves that nothing else changed.

use serde_json::{Map, Value as Json};

use crate::decision::{Decision, OutputCell, Rule, Table, ValueType};
use crate::exchange::sheet::range_as_feel;
use crate::feel::Value;
use crate::files::Files;
use crate::service::{Error, Result};
use crate::yaml::splice::{self, Step};

/// The cell that matches anything.
pub const ANY: &str = "-";

/// A rule, or a table's default.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub table: &'a Table,
    pub rule: Option<&'a Rule>,
    pub then: &'a [OutputCell],
}

impl<'a> Target<'a> {
    /// `file` may be empty where there is only one table.
    pub fn find(decision: &'a Decision, file: &str, label: &str) -> Option<Self> {
        let table = match decision.tables() {
            [only] if file.is_empty() => only,
            tables => tables.iter().find(|table| table.file == file)?,
        };
        let rule = table.rules.iter().find(|rule| rule.label() == label);
        let then = match rule {
            Some(rule) => &rule.then,
            None => {
                &table
                    .default
                    .as_ref()
                    .filter(|_| label == Table::DEFAULT_LABEL)?
                    .then
            }
        };
        Some(Self { table, rule, then })
    }

    pub fn label(&self) -> String {
        self.rule
            .map_or(Table::DEFAULT_LABEL.to_owned(), Rule::label)
    }

    /// An input cell as FEEL.
    pub fn cell(&self, column: usize) -> &'a str {
        let cell = self.rule.and_then(|rule| rule.cell(column));
        cell.map_or(ANY, |cell| cell.tests.text())
    }

    /// An outcome as a file gives it.
    pub fn outcome(&self, column: usize) -> Json {
        match &self.then[column] {
            OutputCell::Literal(value) => value.to_json(),
            OutputCell::Formula(formula) => formula_json(formula.text()),
        }
    }

    fn has(&self, edit: &Edit) -> bool {
        let cell = |name: &str| self.table.input_index(name).map(|column| self.cell(column));
        let outcome = |name: &str| {
            let column = self
                .table
                .outputs
                .iter()
                .position(|output| output.name == name)?;
            Value::from_json(&self.outcome(column)).ok()
        };
        edit.when
            .iter()
            .all(|(name, text)| cell(name) == text.as_str())
            && edit
                .then
                .iter()
                .all(|(name, value)| outcome(name) == Value::from_json(value).ok())
    }
}

pub fn formula_json(text: &str) -> Json {
    serde_json::json!({ "feel": text })
}

/// The cells that are to change, by column.
#[derive(Debug, Default)]
pub struct Edit {
    pub when: Map<String, Json>,
    pub then: Map<String, Json>,
}

impl Edit {
    pub fn is_empty(&self) -> bool {
        self.when.is_empty() && self.then.is_empty()
    }

    pub fn apply(&self, files: &Files, target: Target<'_>) -> Result<Files> {
        let unsafe_edit = || {
            let message = "This rule cannot be changed safely from here, because of how its file is written: it may share \
                 values with another rule. Edit the file instead.";
            Error::invalid("invalid_request", message)
        };
        let path = &target.table.file;
        let text = files
            .get(path)
            .and_then(|text| self.splice(text, target.rule));
        let mut edited = files.clone();
        edited.insert(path.clone(), text.ok_or_else(unsafe_edit)?);
        let decision = Decision::compile(&edited)
            .map_err(|malformed| Error::in_files("invalid_draft", malformed.findings))?;
        let result = Target::find(&decision, path, &target.label());
        if result.is_some_and(|result| result.has(self)) {
            Ok(edited)
        } else {
            Err(unsafe_edit())
        }
    }

    fn splice(&self, text: &str, rule: Option<&Rule>) -> Option<String> {
        let set = |text: &str, path: &[Step<'_>], cells: &Map<String, Json>| {
            let values = Vec::from_iter(
                cells
                    .iter()
                    .map(|(name, value)| (name.as_str(), value.clone())),
            );
            if values.is_empty() {
                Some(text.to_owned())
            } else {
                splice::set(text, path, &values)
            }
        };
        let Some(rule) = rule else {
            return set(text, &[Step::Key("default")], &self.then);
        };
        let (rules, item) = (Step::Key("rules"), Step::Item(rule.number - 1));
        let text = set(text, &[rules, item, Step::Key("then")], &self.then)?;
        set(&text, &[rules, item, Step::Key("when")], &self.when).or_else(|| {
            // A rule without conditions may have no `when` at all.
            let whole = [("when", Json::Object(self.when.clone()))];
            rule.when
                .is_empty()
                .then(|| splice::set(&text, &[rules, item], &whole))?
        })
    }
}

/// A condition typed in the words that the pages use, as FEEL. Anything else is taken to be FEEL
/// already, and is left for the compiler to judge.
pub fn condition_as_feel(typed: &str, ty: ValueType) -> String {
    let typed = typed.trim();
    if typed.is_empty() || typed == ANY || typed.eq_ignore_ascii_case("any") {
        return ANY.to_owned();
    }
    let translated = match ty {
        ValueType::Number | ValueType::Days | ValueType::Date => range_as_feel(typed, ty),
        ValueType::String => plain_text(typed),
        ValueType::Boolean => None,
    };
    translated.unwrap_or_else(|| typed.to_owned())
}

/// Bare words are that text, unless one of them suggests a test, as in "gold or silver".
fn plain_text(typed: &str) -> Option<String> {
    const LOGIC: [&str; 9] = [
        "and", "or", "not", "but", "anything", "except", "null", "no", "in",
    ];
    let is_word = |word: &str| {
        word.chars()
            .all(|c| c.is_alphanumeric() || "_-".contains(c))
            && !LOGIC.contains(&word.to_lowercase().as_str())
    };
    typed
        .split(' ')
        .all(is_word)
        .then(|| Value::from(typed).to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conditions_can_be_typed_in_words() {
        for (typed, ty, feel) in [
            (" Any", ValueType::String, "-"),
            ("At most 1,500", ValueType::Number, "<= 1500"),
            ("≥7", ValueType::Days, ">= 7"),
            ("rose gold", ValueType::String, "\"rose gold\""),
            ("gold or silver", ValueType::String, "gold or silver"),
            (
                "over 500 up to and including 1,000",
                ValueType::Number,
                "(500..1000]",
            ),
            (
                "on or after 1 April 2027",
                ValueType::Date,
                ">= date(\"2027-04-01\")",
            ),
            ("18 to 65", ValueType::Number, "[18..65]"),
            ("100,200", ValueType::Number, "100,200"),
            ("under 5%", ValueType::Number, "under 5%"),
            ("!= 5, 6", ValueType::Number, "!= 5, 6"),
            ("after 1/4/2027", ValueType::Date, "after 1/4/2027"),
            ("> Limit", ValueType::Number, "> Limit"),
            ("< 5, > 10", ValueType::Number, "< 5, > 10"),
        ] {
            assert_eq!(condition_as_feel(typed, ty), feel);
        }
    }
}
