//! Form fields for typed values: how each is drawn, and how what people type into it is read.

use std::sync::LazyLock;

use askama::Template;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;
use serde_json::Value as Json;

use crate::decision::{Domain, ValueType};
use crate::feel::{Value, parse_date, parse_number};
use crate::json;
use crate::web::form::Fields;
use crate::wording::single_spaced;

/// More choices than this are a drop-down list.
const MAX_RADIOS: usize = 7;

const NAME_PART: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');

/// A form name and element id for a path. Different paths never share one.
pub fn field_name(prefix: &str, path: &[impl AsRef<str>]) -> String {
    path.iter().fold(prefix.to_owned(), |name, part| {
        format!("{name}.{}", utf8_percent_encode(part.as_ref(), NAME_PART))
    })
}

#[derive(Debug, Clone, Template)]
#[template(path = "decision/field.html")]
pub struct Field {
    pub name: String,
    pub label: String,
    /// `None` takes any JSON.
    domain: Option<Domain>,
    required: bool,
    /// The form value and the words of each value allowed, where they can be listed.
    choices: Vec<(String, String)>,
    typed: String,
    /// Whether "No value" is ticked.
    null: bool,
    pub error: Option<String>,
}

impl askama::filters::HtmlSafe for Field {}

impl Field {
    pub fn new(name: String, label: String, domain: Option<Domain>, required: bool) -> Self {
        let allowed = domain.iter().filter_map(Domain::enumerate).flatten();
        let choices = allowed.map(|value| (value.to_json().to_string(), choice_in_words(&value)));
        Self {
            name,
            label,
            choices: choices.collect(),
            domain,
            required,
            typed: String::new(),
            null: false,
            error: None,
        }
    }

    /// Shows a value in the field.
    pub fn fill(&mut self, value: &Json) {
        self.null = value.is_null() && self.has_null_box();
        self.typed = match (&self.domain, value) {
            _ if self.null => String::new(),
            (None, _) => format!("{value:#}"),
            _ if !self.choices.is_empty() => self.choice_for(value).unwrap_or_default(),
            (_, Json::String(text)) => text.clone(),
            _ => value.to_string(),
        };
    }

    /// By value, since 1.0 and 1 are the same choice.
    fn choice_for(&self, value: &Json) -> Option<String> {
        let domain = self.domain.as_ref()?;
        let value = domain.admit(&Value::from_json(value).ok()?).ok()?;
        Some(
            domain
                .values
                .get(&value)
                .unwrap_or(&value)
                .to_json()
                .to_string(),
        )
    }

    /// Takes what was posted. It gives `None` for a blank field and for one that it sets an error on.
    pub fn read(&mut self, form: &Fields) -> Option<Json> {
        form.text(&self.name).clone_into(&mut self.typed);
        self.null = self.has_null_box() && form.has(&self.null_name());
        self.value().unwrap_or_else(|message| {
            self.error = Some(message);
            None
        })
    }

    fn value(&self) -> Result<Option<Json>, String> {
        let (text, label) = (self.typed.trim(), &self.label);
        match (text.is_empty(), self.null) {
            (true, true) => return Ok(Some(Json::Null)),
            (false, true) => {
                return Err(format!(
                    "For “{label}”, give a value or tick “No value”, but not both."
                ));
            }
            (true, false) if !self.required => return Ok(None),
            (true, false) if self.has_null_box() => {
                return Err(format!("Enter “{label}”, or tick “No value”."));
            }
            (true, false) if self.choices.is_empty() => return Err(format!("Enter “{label}”.")),
            (true, false) => return Err(format!("Choose an answer for “{label}”.")),
            (false, false) => {}
        }
        let value = match self.ty().filter(|_| self.choices.is_empty()) {
            Some(ValueType::Number | ValueType::Days) => read_number(text)
                .map(|number| number.to_json())
                .map_err(|remedy| format!("“{label}” must be a number. {remedy}"))?,
            Some(ValueType::Date) => {
                read_date(text).map(|date| date.to_json()).ok_or_else(|| {
                    format!("“{label}” must be a real date, such as 2027-04-01 or 1 April 2027.")
                })?
            }
            Some(ValueType::String) => text.into(),
            Some(ValueType::Boolean) | None => json::parse(text.as_bytes()).map_err(|cause| {
                format!("“{label}” is not valid JSON: {cause}. Put text in double quotes.")
            })?,
        };
        Ok(Some(value))
    }

    pub fn shows_the_same_as(&self, other: &Self) -> bool {
        same_line(&self.typed, &other.typed) && self.null == other.null
    }

    fn ty(&self) -> Option<ValueType> {
        self.domain.as_ref().map(|domain| domain.ty)
    }

    fn has_null_box(&self) -> bool {
        self.choices.is_empty() && self.domain.as_ref().is_some_and(|domain| domain.nullable)
    }

    fn null_name(&self) -> String {
        format!("null.{}", self.name)
    }

    /// A date picker would drop anything but a date, and with it what was typed.
    fn is_date_picker(&self) -> bool {
        self.ty() == Some(ValueType::Date)
            && (self.typed.is_empty() || parse_date(&self.typed).is_some())
    }

    fn is_radios(&self) -> bool {
        (1..=MAX_RADIOS).contains(&self.choices.len())
    }

    fn hint(&self) -> Option<&'static str> {
        match self.ty() {
            _ if !self.choices.is_empty() => None,
            None => Some("As JSON, such as [1, 2], 5 or \"text\"."),
            Some(ValueType::Number) => Some("A number."),
            Some(ValueType::Days) => Some("A number of days."),
            Some(_) => None,
        }
    }
}

/// A one-line field drops the line ends of the text that it is given.
pub fn same_line(typed: &str, initial: &str) -> bool {
    typed.replace(['\r', '\n'], "") == initial.replace(['\r', '\n'], "")
}

fn choice_in_words(value: &Value) -> String {
    match value {
        Value::Boolean(true) => "Yes".to_owned(),
        Value::Boolean(false) => "No".to_owned(),
        Value::Null => "No value".to_owned(),
        Value::String(text) if !text.trim().is_empty() => text.to_string(),
        _ => value.describe(),
    }
}

/// Reads a number as people type it. What could mean two things is refused, with the remedy.
pub fn read_number(text: &str) -> Result<Value, &'static str> {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        let whole = r"[0-9]+|[1-9][0-9]{0,2}(?:(?:,[0-9]{3})+|(?:\s[0-9]{3})+)";
        let pattern = format!(r"^[-+−]?(?:(?:{whole})(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?$");
        Regex::new(&pattern).expect("the pattern is valid")
    });
    let text = text.trim();
    if !NUMBER.is_match(text) {
        return Err(if text.contains(',') {
            "Use a full stop for decimals and commas only between thousands, as in 1,500.25."
        } else {
            "Use digits, without a unit or a currency sign, as in 1500.25."
        });
    }
    let digits = text
        .replace('−', "-")
        .replace(|c: char| c == ',' || c == '+' || c.is_whitespace(), "");
    parse_number(&digits)
        .map(Value::Number)
        .ok_or("It can have up to 28 digits and 28 decimal places.")
}

/// `2027-04-01` or `1 April 2027`. Never `1/4/2027`, which is another day in some countries.
pub fn read_date(text: &str) -> Option<Value> {
    let spaced = single_spaced(text);
    let in_words = || {
        jiff::civil::Date::strptime("%d %B %Y", &spaced)
            .ok()
            .filter(|date| date.year() >= 1000)
    };
    parse_date(&spaced).or_else(in_words).map(Value::Date)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_as_typed_and_stay_exact() {
        for (typed, meant) in [
            (" 12 ", "12"),
            ("1,500", "1500"),
            ("1\u{a0}500\u{202f}000.50", "1500000.50"),
            ("−.5", "-0.5"),
            ("+007", "7"),
            ("1e3", "1000"),
            ("9,007,199,254,740,993", "9007199254740993"),
        ] {
            assert_eq!(read_number(typed).unwrap().to_json().to_string(), meant);
        }
    }

    #[test]
    fn a_number_in_doubt_is_refused() {
        let too_long = "1".repeat(40);
        for typed in [
            "1,5",
            "0,500",
            "1.500,25",
            "1,50,0",
            "1 500,000",
            "1 2",
            "$5",
            "5%",
            "12.",
            "-",
            &too_long,
        ] {
            assert!(read_number(typed).is_err(), "{typed}");
        }
    }

    #[test]
    fn a_date_in_doubt_is_refused() {
        assert_eq!(
            read_date("1\u{a0}april 2027").unwrap().to_text(),
            "2027-04-01"
        );
        for typed in ["1/4/2027", "2027-02-30", "1 April 27"] {
            assert_eq!(read_date(typed), None, "{typed}");
        }
    }

    #[test]
    fn different_paths_have_different_names() {
        assert_eq!(field_name("fact", &["loan", "due_on"]), "fact.loan.due_on");
        assert_eq!(field_name("fact", &["loan.due on"]), "fact.loan%2Edue%20on");
    }
}
