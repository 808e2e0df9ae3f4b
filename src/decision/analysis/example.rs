//! Ordinary run inputs for a draft, from which the search for a witness starts.

use serde_json::{Map, Value as Json, json};

use super::axis::Axis;
use super::possible::Possible;
use crate::decision::{Decision, Domain, NodeKind, Shape, ValueType, gate};
use crate::feel::{Context, Notes, Path, Value};

/// The longest text or list that is made up.
pub const MAX_LENGTH: usize = 200;
/// The most values that are made up for one schema.
const MAX_VALUES: usize = 10_000;
const DATE: &str = "2027-01-01";

/// Every fact that a run needs, and an answer to every judgement.
pub fn inputs(decision: &Decision) -> Json {
    let mut inputs = json!({});
    let supplied = || decision.workflow().into_iter().flat_map(|it| it.supplied());
    for (name, shape) in supplied() {
        if let Shape::Schema(gate) = shape {
            inputs[name] = of_schema(&gate.schema, &mut { MAX_VALUES });
        }
    }
    let read = decision.nodes().iter().flat_map(|node| match &node.kind {
        NodeKind::Expression(expression) => expression.certain_paths(),
        _ => Vec::new(),
    });
    let read: Vec<Path> = read.collect();
    let mut untyped = Vec::new();
    for fact in decision.facts() {
        let schema = supplied().find_map(|(name, shape)| match shape {
            Shape::Schema(gate) if name == fact.path[0] => {
                field_schema(&gate.schema, &fact.path[1..])
            }
            _ => None,
        });
        let present = get(&inputs, &fact.path).cloned();
        let needed = fact.required || read.iter().any(|path| path.starts_with(&fact.path));
        if present.is_none() && !needed {
            continue;
        }
        let given = present.or_else(|| Some(of_schema(schema?, &mut { MAX_VALUES })));
        let value = match &fact.domain {
            Some(domain) => given
                .filter(|it| admits(domain, it))
                .unwrap_or_else(|| of_domain(domain)),
            None => given.unwrap_or(json!(1)),
        };
        set(&mut inputs, &fact.path, value);
        untyped.extend(fact.domain.is_none().then_some(fact.path));
    }
    for path in read
        .iter()
        .filter(|path| decision.supplied.contains(&path[0]))
    {
        let parent = get(&inputs, &path[..path.len() - 1]);
        if parent.is_some_and(Json::is_object) && get(&inputs, path).is_none() {
            set(&mut inputs, path, json!(1));
        }
    }
    for judgement in decision.judgements() {
        set(&mut inputs, &judgement.path, of_domain(&judgement.domain));
    }
    settle_types(decision, &untyped, &mut inputs);
    inputs
}

/// Where nothing says what a fact is, tries each kind of value until its column has one.
fn settle_types(decision: &Decision, untyped: &[Path], inputs: &mut Json) {
    for input in decision.tables.iter().flat_map(|table| &table.inputs) {
        let mut paths = input.expression.certain_paths();
        paths.retain(|path| untyped.contains(path));
        let works = |inputs: &Json| {
            let value = input
                .expression
                .evaluate(&context(inputs), &mut Notes::default());
            value.is_ok_and(|it| Domain::of(input.domain.ty).admit(&it).is_ok())
        };
        if paths.is_empty() || works(inputs) {
            continue;
        }
        let kinds = [
            json!(DATE),
            json!([1]),
            json!(["text"]),
            json!([]),
            json!(true),
        ];
        let mut tries = kinds.into_iter().map(|kind| {
            let mut tried = inputs.clone();
            paths
                .iter()
                .for_each(|path| set(&mut tried, path, kind.clone()));
            tried
        });
        if let Some(working) = tries.find(works) {
            *inputs = working;
        }
    }
}

fn admits(domain: &Domain, json: &Json) -> bool {
    Value::from_json(json).is_ok_and(|it| domain.admit(&it).is_ok())
}

pub fn of_domain(domain: &Domain) -> Json {
    match (domain.values.first(), domain.ty) {
        (Some(value), _) => value.to_json(),
        (_, ValueType::Number | ValueType::Days) => json!(1),
        (_, ValueType::String) => json!("text"),
        (_, ValueType::Boolean) => json!(false),
        (_, ValueType::Date) => json!(DATE),
    }
}

pub fn field_schema<'a>(schema: &'a Json, fields: &[String]) -> Option<&'a Json> {
    (fields.iter()).try_fold(schema, |schema, field| {
        gate::properties(schema).get(field.as_str()).copied()
    })
}

fn of_schema(schema: &Json, room: &mut usize) -> Json {
    *room = room.saturating_sub(1);
    let keyword = |name| gate::keyword(schema, name);
    let first = |name| keyword(name)?.get(0);
    if let Some(given) = keyword("const")
        .or(first("enum"))
        .or(first("examples"))
        .or(keyword("default"))
    {
        return given.clone();
    }
    let size = |name| {
        Some(
            usize::try_from(keyword(name)?.as_u64()?)
                .ok()?
                .min(MAX_LENGTH),
        )
    };
    let implied = keyword("properties").map(|_| "object");
    match gate::json_type(schema).map(|(name, _)| name).or(implied) {
        _ if *room == 0 => Json::Null,
        Some("object") => {
            let properties = gate::properties(schema);
            let required = gate::conjuncts(schema)
                .into_iter()
                .filter_map(|it| it["required"].as_array());
            let fields = required.flatten().filter_map(Json::as_str).map(|name| {
                let value = properties
                    .get(name)
                    .map_or(json!(1), |it| of_schema(it, room));
                (name.to_owned(), value)
            });
            Json::Object(Map::from_iter(fields))
        }
        Some("array") => {
            let items = keyword("items").unwrap_or(&Json::Null);
            let length = size("minItems")
                .unwrap_or(0)
                .max(1)
                .min(size("maxItems").unwrap_or(MAX_LENGTH));
            (0..length).map(|_| of_schema(items, room)).collect()
        }
        Some("string") => match keyword("format").and_then(Json::as_str) {
            Some("date") => json!(DATE),
            Some("date-time") => json!(format!("{DATE}T00:00:00Z")),
            Some("email") => json!("name@example.org"),
            Some("uri") => json!("https://example.org/"),
            Some("uuid") => json!("00000000-0000-4000-8000-000000000000"),
            _ => {
                let length = size("minLength")
                    .unwrap_or(0)
                    .max(4)
                    .min(size("maxLength").unwrap_or(MAX_LENGTH));
                json!(String::from_iter("text".chars().cycle().take(length)))
            }
        },
        Some("boolean") => json!(false),
        Some(name) => number(schema, name == "integer"),
        None => first("anyOf")
            .or(first("oneOf"))
            .map_or(json!(1), |it| of_schema(it, room)),
    }
}

fn number(schema: &Json, whole: bool) -> Json {
    let possible = Possible {
        bounds: super::possible::bounds(schema),
        ..Possible::default()
    };
    let points = possible
        .bounds
        .iter()
        .map(|(_, bound)| bound.clone())
        .collect();
    let atoms = Axis::cut("", ValueType::Number, whole, true, points).atoms;
    let step = gate::keyword(schema, "multipleOf").and_then(|it| Value::from_json(it).ok());
    let mut candidates = step
        .into_iter()
        .chain([1.into()])
        .chain(atoms.into_iter().map(|it| it.sample));
    candidates
        .find(|it| possible.allows(it))
        .unwrap_or(Value::Null)
        .to_json()
}

pub fn get<'a>(inputs: &'a Json, path: &[String]) -> Option<&'a Json> {
    path.iter().try_fold(inputs, |value, key| value.get(key))
}

pub fn set(inputs: &mut Json, path: &[String], value: Json) {
    let place = path.iter().fold(inputs, |parent, key| {
        if !parent.is_object() {
            *parent = json!({});
        }
        &mut parent[key]
    });
    *place = value;
}

pub fn remove(inputs: &mut Json, path: &[String]) {
    if let Some((last, parents)) = path.split_last()
        && let Some(Json::Object(parent)) =
            parents.iter().try_fold(inputs, |it, key| it.get_mut(key))
    {
        parent.shift_remove(last);
    }
}

/// Run inputs as FEEL sees them.
pub fn context(inputs: &Json) -> Context {
    let fields = inputs.as_object().into_iter().flatten();
    fields
        .filter_map(|(name, json)| Some((name.as_str(), Value::from_json(json).ok()?)))
        .collect()
}
