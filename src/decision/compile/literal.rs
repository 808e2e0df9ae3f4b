//! Reads a literal as a value of its column, and a column's type with its allowed values.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value as Json;

use crate::decision::format::record::{Later, Lined, Scalar};
use crate::decision::report::Report;
use crate::decision::{Domain, ValueType};
use crate::feel::{EvalError, Expression, Scope, Value};
use crate::wording::excerpt;
use crate::yaml::{self, Node};

pub fn domain(
    name: &str,
    ty: ValueType,
    values: Option<Lined<Vec<Later<Scalar>>>>,
    nullable: Option<bool>,
    report: &mut Report,
) -> Domain {
    let mut domain = Domain::of(ty);
    domain.nullable = nullable.unwrap_or(false);
    let Some(Lined { line, value: nodes }) = values else {
        return domain;
    };
    if nodes.iter().all(|node| node.0.is_null()) {
        let message = format!("The “values” of “{name}” allow nothing.");
        let remedy = "List what is allowed, or leave “values” out.".to_owned();
        report.error_with("wrong_shape", line, message, remedy);
    }
    let unrestricted = domain.clone();
    let subject = format!("A value of “{name}”");
    for Later(node, ..) in &nodes {
        let value = read(node, &unrestricted, &subject, report).filter(|value| !value.is_null());
        if value.is_some_and(|value| !domain.values.insert(value)) {
            let message = format!("{subject} is listed twice: {}.", written(node));
            report.error("duplicate_name", node.line, message);
        }
    }
    domain
}

/// `subject` opens any message, as in "The output “fee”".
pub fn read(node: &Node, domain: &Domain, subject: &str, report: &mut Report) -> Option<Value> {
    let admitted = match as_meant(node, domain.ty) {
        _ if node.plain() == Some("") => Err("is empty".to_owned()),
        Ok(value) => domain.admit(&value),
        Err(error) => Err(format!("is refused: {}", error.problem)),
    };
    admitted
        .map_err(|problem| {
            let message = format!("{subject} {problem}.");
            report.error_with("bad_value", node.line, message, remedy(node, domain));
        })
        .ok()
}

/// The column's type settles what a scalar is, so it means the same with YAML's quotes as without.
/// FEEL's own way of writing text or a date, as a cell has it, means that text or date.
fn as_meant(node: &Node, ty: ValueType) -> Result<Value, EvalError> {
    let Some(text) = node.text().filter(|_| !node.is_null()) else {
        return Value::from_json(&node.to_json());
    };
    match ty {
        ValueType::String => {
            let quoted = feel_literal(text).filter(|value| matches!(value, Value::String(_)));
            Ok(quoted.unwrap_or_else(|| text.into()))
        }
        ValueType::Date if text != "null" => Ok(feel_literal(text).unwrap_or_else(|| text.into())),
        _ => {
            let kind = yaml::Kind::Scalar(text.into(), yaml::Style::Plain);
            match (Node {
                line: node.line,
                kind,
            })
            .to_json()
            {
                Json::Null if text != "null" => Ok(text.into()),
                unquoted => Value::from_json(&unquoted),
            }
        }
    }
}

fn feel_literal(text: &str) -> Option<Value> {
    static WRITTEN_OUT: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"^(?:@?"(?:[^"\\]|\\.)*"|date\("[^"]*"\))$"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    let text = WRITTEN_OUT.find(text)?.as_str();
    Expression::parse(text, &Scope::closed())
        .ok()?
        .ast()
        .literal()
        .cloned()
}

fn remedy(node: &Node, domain: &Domain) -> Option<String> {
    let text = excerpt(node.text()?);
    if node.is_null() {
        return Some(
            "Give a value, or write null and mark the column “nullable: true”.".to_owned(),
        );
    }
    let value = as_meant(node, domain.ty).ok()?;
    if Domain::of(domain.ty).admit(&value).is_ok() {
        return Some("Use one of those, or add it to the column's “values”.".to_owned());
    }
    let plainly = match domain.ty {
        ValueType::Number | ValueType::Days => "Write the number alone, as in 1250.50.",
        ValueType::Boolean => "Write true or false.",
        ValueType::Date => "Write the date as in 2027-04-01.",
        ValueType::String => return None,
    };
    let could_be_formula = text.contains(char::is_alphabetic) && !text.starts_with('"');
    Some(match could_be_formula {
        true => format!(
            "{plainly} To compute an output, write {{feel: {}}}.",
            yaml::quote(&text)
        ),
        false => plainly.to_owned(),
    })
}

fn written(node: &Node) -> String {
    excerpt(node.text().unwrap_or_default())
}
