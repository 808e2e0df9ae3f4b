//! What a tool is, how it is listed, and how its outcome is sent.

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use rmcp::model::{CallToolResult, ContentBlock, JsonObject, ToolAnnotations};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{next, paging};
use crate::api::extract::shape;
use crate::http::body;
use crate::service::caller::Caller;
use crate::service::{Error, Result, Service};

pub struct Context {
    pub service: Service,
    pub caller: Caller,
}

impl Context {
    /// The page where a person reviews and signs.
    pub fn review_link(&self, name: &str) -> String {
        self.service.public_link(&format!("/drafts/{name}"))
    }
}

/// A tool's arguments. Their doc comments are what the model is told.
pub trait Tool: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &str;
    const TITLE: &str;
    /// Whether it adds to the record. No tool alters or removes anything there.
    const WRITES: bool = false;
    const LIMIT: usize = body::SMALL;

    fn call(self, context: &Context) -> impl Future<Output = Result<Value>> + Send;
}

pub struct Entry {
    pub listing: rmcp::model::Tool,
    pub limit: usize,
    call: for<'a> fn(&'a Context, Value) -> BoxFuture<'a, Result<Value>>,
}

impl Entry {
    pub fn of<T: Tool>() -> Self {
        let mut schema = schema::<T>();
        let description = schema.remove("description").unwrap_or_default();
        let description = description.as_str().unwrap_or_default().to_owned();
        let annotations = ToolAnnotations::with_title(T::TITLE)
            .read_only(!T::WRITES)
            .idempotent(!T::WRITES)
            .destructive(false)
            .open_world(false);
        Self {
            listing: rmcp::model::Tool::new(T::NAME, description, schema)
                .with_title(T::TITLE)
                .with_annotations(annotations),
            limit: T::LIMIT,
            call: |context, arguments| {
                Box::pin(async move { shape::<T>(arguments)?.call(context).await })
            },
        }
    }

    /// rmcp calls this on a task of its own, beyond the server's guard against panics.
    pub async fn call(&self, context: &Context, arguments: Value) -> Result<Value> {
        let outcome = AssertUnwindSafe((self.call)(context, arguments)).catch_unwind();
        outcome
            .await
            .map_err(|_| Error::internal("a tool panicked"))?
    }
}

/// Model providers each refuse some part of JSON Schema, so this has no references, lists of
/// types or formats.
fn schema<T: JsonSchema>() -> JsonObject {
    let plain = |schema: &mut Schema| {
        for key in ["format", "title", "default"] {
            schema.remove(key);
        }
        if let Some(Value::Array(types)) = schema.get("type") {
            let only = types.iter().find(|it| *it != "null").cloned();
            schema.insert("type".to_owned(), only.unwrap_or_default());
        }
        if let Some(Value::String(text)) = schema.get_mut("description") {
            *text = text.replace('\n', " ");
        }
    };
    let settings = SchemaSettings::draft2020_12()
        .with(|it| (it.inline_subschemas, it.meta_schema) = (true, None))
        .with_transform(RecursiveTransform(plain));
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    std::mem::take(schema.ensure_object())
}

/// Some models fill every optional argument, with empty text.
pub fn given(argument: Option<String>) -> Option<String> {
    argument.filter(|it| !it.is_empty())
}

/// An object without its own fields that are null. Users' values inside them stay whole.
pub fn compact(value: impl Serialize) -> Value {
    let mut value = json!(value);
    if let Value::Object(fields) = &mut value {
        fields.retain(|_, field| !field.is_null());
    }
    value
}

/// The fields of one object, and then those of another.
pub fn joined(mut first: Value, second: Value) -> Value {
    if let (Value::Object(fields), Value::Object(more)) = (&mut first, second) {
        fields.extend(more);
    }
    first
}

/// Text alone: clients parse `structuredContent` into floats, which changes a number's digits.
pub fn result(outcome: Result<Value>) -> CallToolResult {
    match outcome {
        Ok(Value::String(text)) => CallToolResult::success(vec![ContentBlock::text(text)]),
        Ok(value) => CallToolResult::success(vec![ContentBlock::text(value.to_string())]),
        Err(error) => CallToolResult::error(vec![ContentBlock::text(refusal(&error).to_string())]),
    }
}

fn refusal(error: &Error) -> Value {
    let findings = paging::fill(error.findings.iter().map(compact));
    compact(json!({
        "error": error.code,
        "detail": error.message,
        "fields": Some(&error.fields).filter(|it| !it.is_empty()),
        "findings": Some(&findings).filter(|it| !it.is_empty()),
        "more_findings": Some(error.findings.len() - findings.len()).filter(|it| *it > 0),
        "next": next::after_refusal(error),
    }))
}
