//! Holds every answer that any test gets from the API against the OpenAPI document.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use countersign::api::openapi::document;
use jsonschema::Validator;
use reqwest::Method;
use serde_json::{Value, json};

use super::Reply;

pub fn matches(template: &str, path: &str) -> bool {
    let (wanted, given) = (template.split('/'), path.split('/'));
    wanted.clone().count() == given.clone().count()
        && (wanted.zip(given)).all(|(wanted, given)| wanted == given || wanted.starts_with('{'))
}

fn validator(schema: &Value) -> Arc<Validator> {
    static BUILT: LazyLock<Mutex<HashMap<String, Arc<Validator>>>> = LazyLock::new(Mutex::default);
    let build = || {
        let whole = json!({"allOf": [schema], "components": document()["components"]});
        let options = jsonschema::draft202012::options().should_validate_formats(true);
        Arc::new(options.build(&whole).unwrap())
    };
    let mut built = BUILT.lock().unwrap();
    Arc::clone(built.entry(schema.to_string()).or_insert_with(build))
}

pub fn assert_kept(method: &Method, path: &str, reply: &Reply) {
    let paths = document()["paths"].as_object().unwrap();
    let operation = (paths.iter())
        .filter(|(template, _)| matches(template, path))
        .min_by_key(|(template, _)| template.matches('{').count())
        .and_then(|(_, item)| item.get(method.as_str().to_lowercase()));
    let call = format!("{method} {path} gave {}", reply.status);
    let Some(operation) = operation else {
        let is_api = path.starts_with("/api/") && reply.status < 400;
        return assert!(!is_api, "{call}, but is not described");
    };
    let mut response = &operation["responses"][reply.status.to_string()];
    if let Some(shared) = response["$ref"].as_str() {
        response = document().pointer(&shared[1..]).unwrap();
    }
    let media = reply.headers["content-type"].to_str().unwrap();
    let media = media.split(';').next().unwrap();
    let Some(content) = response["content"].get(media) else {
        panic!("{call} as {media}, which is not described: {}", reply.body);
    };
    let is_json = media.ends_with("/json") || media.ends_with("+json");
    if let Some(schema) = content.get("schema").filter(|_| is_json)
        && let Err(fault) = validator(schema).validate(&reply.body)
    {
        panic!(
            "{call}, unlike its description at {}: {fault}",
            fault.instance_path()
        );
    }
}
