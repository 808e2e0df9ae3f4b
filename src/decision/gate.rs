//! The JSON Schemas that supplied facts must pass.
//!
//! Each is first written out whole, with every `$ref` replaced, so the validator has nothing to
//! fetch and the schema's size bounds its work.

mod inline;

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use jsonschema::error::ValidationErrorKind;
use jsonschema::{PatternOptions, ValidationError, Validator};
use serde_json::Value as Json;

use super::limits::MAX_FINDINGS;
use super::report::Report;
use super::{Domain, Fact, ValueType};
use crate::feel::{Path, Scope, Type, Value};
use crate::wording::excerpt;
use crate::yaml::Node;

const MAX_PATTERN_BYTES: usize = 256 << 10;

#[derive(Debug)]
pub struct Gate {
    /// `None` where the workflow spells the schema out.
    pub file: Option<String>,
    /// With every reference replaced, except one that makes it recursive.
    pub schema: Json,
    /// Null passes, whatever the schema says.
    pub nullable: bool,
    /// The schema's size, as a measure of the work that it causes.
    pub(super) weight: usize,
    validator: Validator,
}

/// A draft's schema files.
#[derive(Default)]
pub(super) struct Schemas {
    /// `None` where the file could not be parsed, which has been reported.
    files: BTreeMap<String, Option<Node>>,
    used: BTreeSet<String>,
    spent: inline::Spent,
}

impl Schemas {
    pub fn add(&mut self, path: &str, root: Option<Node>) {
        self.files.insert(path.to_owned(), root);
    }

    pub fn unused(&self) -> impl Iterator<Item = &str> {
        let paths = self.files.keys().filter(|path| !self.used.contains(*path));
        paths.map(String::as_str)
    }

    /// Compiles what a `schema` key holds: a file's path, or a schema.
    pub fn gate(&mut self, node: &Node, nullable: bool, report: &mut Report) -> Option<Gate> {
        let file = node.text().map(|path| path.trim().trim_start_matches("./"));
        let (home, root) = match file {
            None => (report.file.clone(), node.clone()),
            Some(path) => match self.files.get(path) {
                Some(root) => (path.to_owned(), root.clone()?),
                None => {
                    let message =
                        format!("The draft has no schema {} under schemas/.", excerpt(path));
                    let known = self.files.keys().map(String::as_str);
                    report.unknown("unknown_reference", node.line, message, path, known);
                    return None;
                }
            },
        };
        self.used.insert(home.clone());
        let spent_before = self.spent.bytes;
        let schema = inline::write_out(self, &home, &root);
        let schema = schema.map_err(|fault| report.push(*fault)).ok()?;
        let validator = jsonschema::options()
            .offline()
            .should_validate_formats(true)
            // This engine never backtracks, so no pattern can take more than linear time.
            .with_pattern_options(PatternOptions::regex().size_limit(MAX_PATTERN_BYTES))
            .build(&schema);
        let refuse = |error: ValidationError<'_>| {
            let place = error.instance_path().as_str();
            let line = inline::follow(&root, place).unwrap_or(&root).line;
            let problem = excerpt(&error.to_string());
            let message = format!("This is not a usable JSON Schema, at “{place}”: {problem}.");
            report.push(inline::fault(&home, line, message));
        };
        Some(Gate {
            validator: validator.map_err(refuse).ok()?,
            file: file.map(str::to_owned),
            schema,
            nullable,
            weight: self.spent.bytes - spent_before,
        })
    }
}

impl Gate {
    /// What is wrong with the fact `name`, by path, each in words that follow the path.
    pub(super) fn faults(&self, name: &str, value: &Json) -> Vec<(String, String)> {
        if (self.nullable && value.is_null()) || self.validator.is_valid(value) {
            return Vec::new();
        }
        let describe = |error: ValidationError<'_>| {
            let path = fact_path(name, value, error.instance_path().as_str());
            match error.kind() {
                ValidationErrorKind::Required { property } => {
                    let field = property.as_str().unwrap_or_default();
                    vec![(format!("{path}.{field}"), "is missing".to_owned())]
                }
                ValidationErrorKind::AdditionalProperties { unexpected } => (unexpected.iter())
                    .map(|field| (format!("{path}.{field}"), "is not in the schema".to_owned()))
                    .collect(),
                _ => {
                    let problem = excerpt(&error.masked_with("it").to_string());
                    vec![(path, format!("fails its schema: {problem}"))]
                }
            }
        };
        let errors = self.validator.iter_errors(value);
        errors.flat_map(describe).take(MAX_FINDINGS).collect()
    }

    pub(super) fn feel_type(&self) -> Type {
        feel_type(&self.schema)
    }

    /// The fields that a form asks for.
    pub(super) fn fields(&self, name: &str) -> Vec<Fact> {
        let mut fields = Vec::new();
        gather_fields(&self.schema, vec![name.to_owned()], true, &mut fields);
        fields
    }
}

/// A JSON pointer as FEEL would write it: `loan.items[1].price`.
fn fact_path(name: &str, mut value: &Json, pointer: &str) -> String {
    let mut path = name.to_owned();
    for part in inline::pointer_parts(pointer) {
        match part.parse::<usize>() {
            Ok(index) if value.is_array() => {
                path += &format!("[{}]", index + 1);
                value = &value[index];
            }
            _ => {
                path += &format!(".{part}");
                value = &value[&part];
            }
        }
    }
    path
}

/// A schema and those that always apply with it.
pub(super) fn conjuncts(schema: &Json) -> Vec<&Json> {
    let others = schema["allOf"].as_array().into_iter().flatten();
    [schema]
        .into_iter()
        .chain(others.flat_map(conjuncts))
        .collect()
}

pub(super) fn keyword<'a>(schema: &'a Json, name: &str) -> Option<&'a Json> {
    conjuncts(schema)
        .into_iter()
        .find_map(|part| part.get(name))
}

pub(super) fn properties(schema: &Json) -> IndexMap<&str, &Json> {
    let parts = conjuncts(schema).into_iter();
    let all = parts
        .filter_map(|part| part["properties"].as_object())
        .flatten();
    all.map(|(name, schema)| (name.as_str(), schema)).collect()
}

/// The one type besides null that a schema allows, and whether it allows null.
pub(super) fn json_type(schema: &Json) -> Option<(&str, bool)> {
    let names: Vec<&str> = match keyword(schema, "type")? {
        Json::Array(names) => names.iter().filter_map(Json::as_str).collect(),
        name => vec![name.as_str()?],
    };
    match names.as_slice() {
        [name] => Some((name, false)),
        [name, "null"] | ["null", name] => Some((name, true)),
        _ => None,
    }
}

fn feel_type(schema: &Json) -> Type {
    match json_type(schema) {
        Some(("number" | "integer", _)) => Type::Number,
        Some(("boolean", _)) => Type::Boolean,
        Some(("object", _)) => {
            let closed = keyword(schema, "additionalProperties") == Some(&Json::Bool(false))
                && keyword(schema, "patternProperties").is_none();
            let mut fields = if closed {
                Scope::closed()
            } else {
                Scope::open()
            };
            for (name, schema) in properties(schema) {
                fields.insert(name, feel_type(schema));
            }
            Type::Context(fields.into())
        }
        // Text may be a date, which FEEL finds out when it meets the value.
        _ => Type::Any,
    }
}

fn gather_fields(schema: &Json, path: Path, required: bool, fields: &mut Vec<Fact>) {
    let properties = properties(schema);
    if properties.is_empty() {
        let domain = domain(schema);
        return fields.push(Fact {
            path,
            domain,
            required,
        });
    }
    let parts = conjuncts(schema).into_iter();
    let listed = parts
        .filter_map(|part| part["required"].as_array())
        .flatten();
    let listed: BTreeSet<&str> = listed.filter_map(Json::as_str).collect();
    for (name, schema) in properties {
        let path = [path.as_slice(), &[name.to_owned()]].concat();
        gather_fields(schema, path, required && listed.contains(name), fields);
    }
}

pub(super) fn domain(schema: &Json) -> Option<Domain> {
    let allowed = keyword(schema, "enum").and_then(Json::as_array);
    let allowed = allowed.map_or(&[][..], Vec::as_slice);
    let all_text = !allowed.is_empty() && allowed.iter().all(Json::is_string);
    let (name, nullable) = json_type(schema).or(all_text.then_some(("string", false)))?;
    let mut domain = Domain::of(match name {
        "number" | "integer" => ValueType::Number,
        "boolean" => ValueType::Boolean,
        "string" if keyword(schema, "format").is_some_and(|it| it == "date") => ValueType::Date,
        "string" => ValueType::String,
        _ => return None,
    });
    let admitted = |value| domain.admit(&Value::from_json(value).ok()?).ok();
    domain.values = allowed.iter().filter_map(admitted).collect();
    domain.nullable = nullable;
    Some(domain)
}
