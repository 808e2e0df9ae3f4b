//! Reads a literal as a value of its column, and a column's type with its allowed values.

use crate::decision::format::record::{Later, Lined, Scalar};
use crate::decision::report::{Report, shown};
use crate::decision::{Domain, ValueType};
use crate::feel::Value;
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
    let admitted = match Value::from_json(&node.to_json()) {
        _ if node.plain() == Some("") => Err("is empty".to_owned()),
        Ok(Value::String(text)) if is_feel_string(&text) => Err(format!(
            "would include the quotation marks in {}",
            shown(&text)
        )),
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

/// `"gold"` with its quotes, as a cell would have it. As a literal, it is almost surely a slip.
fn is_feel_string(text: &str) -> bool {
    let inner = text
        .strip_prefix('"')
        .and_then(|text| text.strip_suffix('"'));
    inner.is_some_and(|inner| !inner.contains('"'))
}

fn remedy(node: &Node, domain: &Domain) -> Option<String> {
    let text = shown(node.text()?);
    let unquoted = Node {
        line: node.line,
        kind: yaml::Kind::Scalar(text.as_str().into(), yaml::Style::Plain),
    };
    let fits_unquoted = match domain.ty {
        ValueType::Number | ValueType::Days => unquoted.number().is_some(),
        ValueType::Boolean => unquoted.boolean().is_some(),
        ValueType::String | ValueType::Date => false,
    };
    let is_text = node.to_json().is_string();
    if node.is_null() {
        Some("Give a value, or write null and mark the column “nullable: true”.".to_owned())
    } else if is_feel_string(&text) {
        Some(format!("Write {text}, with one pair of quotes."))
    } else if domain.ty == ValueType::String {
        (!is_text).then(|| format!("Write {} to make it text.", yaml::quote(&text)))
    } else if is_text && fits_unquoted {
        Some(format!("Write {text} without quotes."))
    } else {
        is_text.then(|| {
            format!(
                "To compute an output, write {{feel: {}}}.",
                yaml::quote(&text)
            )
        })
    }
}

fn written(node: &Node) -> String {
    shown(node.text().unwrap_or_default())
}
