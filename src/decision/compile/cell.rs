//! Reads an input cell as its author meant it, or refuses it where YAML leaves that in doubt.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use super::columns::report_syntax;
use crate::decision::report::{Report, listed};
use crate::decision::{Input, ValueType};
use crate::feel::ast::Test;
use crate::feel::{Scope, SyntaxError, UnaryTests, Value};
use crate::wording::{closest, excerpt};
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
        if let Some(tests) = self.parsed.get(&column).and_then(|it| it.get(&*text)) {
            return Some(tests.clone());
        }
        let ty = input.domain.ty.feel();
        let tests = UnaryTests::parse_among(&text, self.scope, &ty, &mut report.patterns)
            .and_then(|tests| refuse_comparison_with_itself(tests, input))
            .map_err(|mut error| {
                error.remedy = self.remedy(&text, entry, input).or(error.remedy);
                error
            });
        let subject = format!("The cell for “{}”", input.name);
        let tests = Arc::new(report_syntax(tests, &subject, &text, entry.line, report)?);
        let parsed = self.parsed.entry(column).or_default();
        parsed.insert(text.into_owned(), tests.clone());
        Some(tests)
    }

    /// A remedy that depends on the column or on the file's own quoting, which FEEL cannot know.
    fn remedy(&self, text: &str, entry: &Entry, input: &Input) -> Option<String> {
        let ty = input.domain.ty;
        if let Some(test) = text.strip_prefix(&input.name).map(str::trim_start)
            && test.starts_with(['<', '>', '=', '!'])
            && !test.contains(&input.name)
        {
            return Some(format!(
                "Leave the input's name out: write {}.",
                in_file(&excerpt(test), entry)
            ));
        }
        if ty != ValueType::String {
            let range = interval_with_comma(text)?;
            return Some(format!(
                "For a range, write {}.",
                in_file(&excerpt(&range), entry)
            ));
        }
        let items: Vec<&str> = text.split(',').map(str::trim).collect();
        let is_bare =
            |item: &&str| item.starts_with(char::is_alphanumeric) && item.chars().all(is_in_words);
        if !items.iter().all(is_bare) {
            return None;
        }
        let as_text = format!("To match this text, write {}.", text_test(&[text], entry));
        Some(
            match closest(text, self.scope.iter().map(|(name, _)| name)) {
                _ if items.len() > 1 => format!(
                    "To match any of these, write {}. {as_text}",
                    text_test(&items, entry)
                ),
                Some(name) if is_words(text) => {
                    format!("Did you mean the input “{name}”? {as_text}")
                }
                _ => as_text,
            },
        )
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
            let as_text = text_test(&[text], entry);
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

/// Under a boolean `hardship`, FEEL reads `not(hardship)` or `hardship = false` as a value for the
/// column to equal, so the cell would never match, and `hardship` always would.
fn refuse_comparison_with_itself(
    tests: UnaryTests,
    input: &Input,
) -> Result<UnaryTests, SyntaxError> {
    let own_paths = [
        Some(vec![input.name.clone()]),
        input.expression.ast().path(),
    ];
    let compared = (tests.ast().list().iter()).filter(|test| !matches!(test, Test::Condition(_)));
    let mut reads_itself = false;
    for operand in compared.flat_map(Test::expressions) {
        operand.walk(&mut |part| {
            let path = part.path();
            reads_itself |= path.is_some() && own_paths.contains(&path);
        });
    }
    if input.domain.ty != ValueType::Boolean || !reads_itself {
        return Ok(tests);
    }
    Err(SyntaxError {
        message: "it would compare the input with itself".to_owned(),
        remedy: Some(
            "Write true or false, or put `?` for the input in a longer condition.".to_owned(),
        ),
        span: 0..tests.text().len(),
    })
}

/// `[1, 5)`, as mathematics writes a range, in FEEL's form.
fn interval_with_comma(text: &str) -> Option<String> {
    let (low, high) = text.split_once(',')?;
    let is_interval = (low.starts_with('[') && high.ends_with(')'))
        || (low.starts_with('(') && high.ends_with([')', ']']));
    (is_interval && !high.contains(',') && !text.contains(".."))
        .then(|| format!("{}..{}", low.trim(), high.trim()))
}

/// Whether text is bare words, with nothing that FEEL gives a meaning to.
fn is_words(text: &str) -> bool {
    text.starts_with(char::is_alphabetic)
        && text.chars().all(is_in_words)
        && !["null", "true", "false"].contains(&text)
}

fn is_in_words(character: char) -> bool {
    character.is_alphanumeric() || " _-".contains(character)
}

/// How to write the test for any of these texts in this entry's file.
fn text_test(texts: &[&str], entry: &Entry) -> String {
    in_file(&listed(texts.iter().map(|text| Value::from(*text))), entry)
}

/// How to write some FEEL in this entry's file.
fn in_file(feel: &str, entry: &Entry) -> String {
    match entry.key_style {
        Style::DoubleQuoted => serde_json::Value::from(feel).to_string(),
        Style::Plain | Style::Text => yaml::quote(feel),
    }
}
