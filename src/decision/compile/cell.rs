//! Reads an input cell as its author meant it, or refuses it where YAML leaves that in doubt.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use super::columns::report_syntax;
use crate::decision::report::{Report, closest, listed, shown};
use crate::decision::{Input, ValueType};
use crate::feel::{Scope, UnaryTests, Value};
use crate::yaml::{self, Entry, Kind, Style};

/// Words that make `"…"` as likely to be a test, or a wish to match anything, as one piece of text.
const DOUBTFUL_WORDS: [&str; 12] = [
    "and",
    "or",
    "not",
    "in",
    "between",
    "if",
    "else",
    "otherwise",
    "any",
    "anything",
    "all",
    "default",
];

pub struct CellReader<'a> {
    pub scope: &'a Scope,
    /// Large tables repeat their cells, so each is parsed once.
    parsed: HashMap<usize, HashMap<String, Arc<UnaryTests>>>,
}

impl<'a> CellReader<'a> {
    pub fn new(scope: &'a Scope) -> Self {
        let parsed = HashMap::new();
        Self { scope, parsed }
    }

    pub fn read(
        &mut self,
        entry: &Entry,
        column: usize,
        input: &Input,
        report: &mut Report,
    ) -> Option<Arc<UnaryTests>> {
        let text = self
            .as_meant(entry, input)
            .map_err(|(problem, remedy)| {
                let message = format!("The cell for “{}” {problem}.", input.name);
                report.error_with("bad_cell", entry.line, message, remedy);
            })
            .ok()?;
        let parsed = self.parsed.entry(column).or_default();
        if let Some(tests) = parsed.get(&*text) {
            return Some(tests.clone());
        }
        let tests = UnaryTests::parse(&text, self.scope, &input.domain.ty.feel());
        let tests = tests.map_err(|mut error| {
            if input.domain.ty == ValueType::String && is_words(&text) {
                let as_text = format!("To match this text, write {}.", in_file(&text, entry));
                let near = closest(&text, self.scope.iter().map(|(name, _)| name));
                error.remedy = Some(match near {
                    Some(name) => format!("Did you mean the input “{name}”? {as_text}"),
                    None => as_text,
                });
            }
            error
        });
        let subject = format!("The cell for “{}”", input.name);
        let tests = Arc::new(report_syntax(tests, &subject, &text, entry.line, report)?);
        parsed.insert(text.into_owned(), tests.clone());
        Some(tests)
    }

    /// The cell's FEEL text, or what is wrong with it and the remedy.
    fn as_meant<'e>(
        &self,
        entry: &'e Entry,
        input: &Input,
    ) -> Result<Cow<'e, str>, (String, String)> {
        let (text, style) = match &entry.value.kind {
            Kind::Scalar(text, style) => (text.trim(), *style),
            Kind::List(items) => return range_in_brackets(entry, items).map(Cow::Owned),
            Kind::Map(_) => {
                let remedy = r#"Write a test such as "> 5", in quotes."#;
                return Err(("must be one test".to_owned(), remedy.to_owned()));
            }
        };
        if text.is_empty() {
            let remedy = r#"Write "-" to match anything, or null to match null."#;
            return Err(("is empty".to_owned(), remedy.to_owned()));
        }
        // Where the key is in quotes too, as in JSON, quotes say nothing about the author's meaning.
        let quoted_by_choice = style == Style::DoubleQuoted && entry.key_style == Style::Plain;
        match input.domain.ty {
            ValueType::Boolean
                if ["true", "false"]
                    .iter()
                    .any(|b| b.eq_ignore_ascii_case(text)) =>
            {
                Ok(text.to_ascii_lowercase().into())
            }
            ValueType::String if quoted_by_choice && is_words(text) => {
                self.quoted_words(text, entry, input)
            }
            _ => Ok(text.into()),
        }
    }

    /// YAML strips the quotes from `"gold"`. They are put back where that is all it could mean.
    fn quoted_words<'e>(
        &self,
        text: &'e str,
        entry: &Entry,
        input: &Input,
    ) -> Result<Cow<'e, str>, (String, String)> {
        let literal = Value::from(text);
        if self.scope.get(text).is_some() {
            let problem = format!("could mean the text {literal} or the input of that name");
            let as_text = in_file(text, entry);
            let remedy = format!("Write {as_text} for the text, or \"= {text}\" for the input.");
            return Err((problem, remedy));
        }
        let doubtful = |word: &str| DOUBTFUL_WORDS.contains(&word.to_lowercase().as_str());
        let certain = match input.domain.values.is_empty() {
            false => input.domain.values.contains(&literal),
            true => {
                !text.split_whitespace().any(doubtful)
                    && closest(text, self.scope.iter().map(|(name, _)| name)).is_none()
            }
        };
        let untrimmed = entry.value.text() == Some(text);
        Ok(match certain && untrimmed {
            true => literal.to_string().into(),
            false => text.into(),
        })
    }
}

/// YAML reads `[1..5]` as a list of the one item `1..5`.
fn range_in_brackets(entry: &Entry, items: &[yaml::Node]) -> Result<String, (String, String)> {
    if let [only] = items
        && only.line == entry.line
        && let Some(range) = only.plain().filter(|text| text.contains(".."))
    {
        return Ok(format!("[{range}]"));
    }
    let values = items
        .iter()
        .filter_map(|item| Value::from_json(&item.to_json()).ok());
    let remedy = format!(
        "To match any of several values, write {}. For a range, write it as \"[1..5]\".",
        yaml::quote(&listed(values))
    );
    Err(("is a YAML list, not a test".to_owned(), remedy))
}

/// Whether text is bare words, with nothing that FEEL gives a meaning to.
fn is_words(text: &str) -> bool {
    text.starts_with(char::is_alphabetic)
        && text
            .chars()
            .all(|c| c.is_alphanumeric() || " _-".contains(c))
        && !["null", "true", "false"].contains(&text)
}

/// How to write the test for some text in this entry's file.
fn in_file(text: &str, entry: &Entry) -> String {
    let literal = Value::from(shown(text).as_str()).to_string();
    match entry.key_style {
        Style::DoubleQuoted => serde_json::Value::from(literal).to_string(),
        Style::Plain | Style::Text => yaml::quote(&literal),
    }
}
