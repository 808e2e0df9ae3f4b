//! Posted forms, and query strings, as plain fields.
//!
//! Every field stays text until it is asked for, so a page can always show again what was typed.

use std::collections::HashMap;
use std::str::FromStr;

use axum::body::{Body, Bytes};
use axum::extract::{FromRequest, FromRequestParts, Multipart, Path, Request};
use axum::http::header;
use axum::http::request::Parts;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::de::DeserializeOwned;

use super::page::PageError;
use crate::http::{App, body};
use crate::service::caller::Person;
use crate::service::sources::Document;
use crate::service::{Error, Refusal, Result};

/// A file chosen in a form.
#[derive(Debug, Clone)]
pub struct Upload {
    pub field: String,
    pub name: String,
    pub bytes: Bytes,
}

impl Upload {
    pub fn document(&self) -> Document {
        let (name, bytes) = (self.name.clone(), self.bytes.to_vec());
        Document { name, bytes }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Fields {
    values: HashMap<String, Vec<String>>,
    pub uploads: Vec<Upload>,
}

impl Fields {
    pub fn add(&mut self, name: String, value: String) {
        self.values.entry(name).or_default().push(value);
    }

    /// Replaces every value of a field.
    pub fn set(&mut self, name: &str, value: String) {
        self.values.insert(name.to_owned(), vec![value]);
    }

    fn decode(bytes: &[u8]) -> Self {
        let mut fields = Self::default();
        for (name, value) in form_urlencoded::parse(bytes).into_owned() {
            fields.add(name, value);
        }
        fields
    }

    /// Every value of a repeated field, in order.
    pub fn all(&self, name: &str) -> &[String] {
        self.values.get(name).map_or(&[], Vec::as_slice)
    }

    /// Empty where the field is missing.
    pub fn text(&self, name: &str) -> &str {
        self.all(name).first().map_or("", String::as_str)
    }

    /// `None` where the field is missing or blank.
    pub fn given(&self, name: &str) -> Option<&str> {
        Some(self.text(name).trim()).filter(|text| !text.is_empty())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.values.keys().map(String::as_str)
    }

    pub fn has(&self, name: &str) -> bool {
        self.values.contains_key(name)
    }

    pub fn optional<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        let parse = |text: &str| {
            text.parse().map_err(|_| {
                Error::in_field(name, format!("“{text}” is not a valid {}.", label(name)))
            })
        };
        self.given(name).map(parse).transpose()
    }

    pub fn required<T: FromStr>(&self, name: &str) -> Result<T> {
        self.optional(name)?
            .ok_or_else(|| Error::in_field(name, format!("Give the {}.", label(name))))
    }

    /// The revision that a form was opened on, if that is one before `latest`.
    pub fn earlier_revision(&self, name: &str, latest: i64) -> Option<i64> {
        let named = self.given(name)?.parse().ok();
        named.filter(|number| (1..latest).contains(number))
    }

    /// The file that was chosen in a field.
    pub fn upload(&self, field: &str) -> Option<&Upload> {
        self.uploads.iter().find(|upload| upload.field == field)
    }

    /// The bytes that [`carry`] put in a hidden field. `None` where it is missing or damaged.
    pub fn carried(&self, name: &str) -> Option<Vec<u8>> {
        BASE64_URL_SAFE_NO_PAD.decode(self.all(name).first()?).ok()
    }

    /// Reads a body without checking its CSRF token. Only the forms that come before a login may.
    pub async fn read(request: Request, limit: usize) -> Result<Self> {
        let (parts, sent) = request.into_parts();
        let bytes = body::read(sent, limit).await?;
        let content_type = parts.headers.get(header::CONTENT_TYPE);
        if content_type.is_some_and(|value| value.as_bytes().starts_with(b"multipart/")) {
            let read = Self::read_multipart(Request::from_parts(parts, Body::from(bytes))).await;
            return read.ok_or_else(|| {
                Error::new(
                    Refusal::Malformed,
                    "invalid_request",
                    "The form could not be read.",
                )
            });
        }
        Ok(Self::decode(&bytes))
    }

    async fn read_multipart(request: Request) -> Option<Self> {
        let mut fields = Self::default();
        let mut parts = Multipart::from_request(request, &()).await.ok()?;
        while let Some(part) = parts.next_field().await.ok()? {
            let field = part.name()?.to_owned();
            match part.file_name().map(str::to_owned) {
                // A file input that was left empty.
                Some(name) if name.is_empty() => {}
                Some(name) => fields.uploads.push(Upload {
                    field,
                    name,
                    bytes: part.bytes().await.ok()?,
                }),
                None => fields.add(
                    field,
                    String::from_utf8(part.bytes().await.ok()?.into()).ok()?,
                ),
            }
        }
        Some(fields)
    }
}

/// A browser will not send a chosen file twice, so a form that comes back holds it in a hidden field.
pub fn carry(bytes: impl AsRef<[u8]>) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}

fn label(name: &str) -> String {
    name.replace('_', " ")
}

/// A logged-in person's post, with its CSRF token checked.
pub struct Form(pub Fields);

impl FromRequest<App> for Form {
    type Rejection = PageError;

    async fn from_request(request: Request, _: &App) -> Result<Self, PageError> {
        let person = request
            .extensions()
            .get::<Person>()
            .cloned()
            .ok_or_else(Error::person_required)?;
        let fields = Fields::read(request, body::LARGE).await?;
        if !person.has_csrf_token(fields.text("csrf")) {
            let message = "This form belongs to an earlier login, so nothing was changed. Go back, copy what you typed, and reload the page.";
            return Err(Error::forbidden("csrf", message).into());
        }
        Ok(Self(fields))
    }
}

pub struct Query(pub Fields);

impl FromRequestParts<App> for Query {
    type Rejection = std::convert::Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self, Self::Rejection> {
        Ok(Self(Fields::decode(
            parts.uri.query().unwrap_or_default().as_bytes(),
        )))
    }
}

/// The parts of a path that has a number in it. With anything else there, it leads nowhere.
pub struct Numbered<T>(pub T);

impl<T: DeserializeOwned + Send> FromRequestParts<App> for Numbered<T> {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, PageError> {
        let path = Path::<T>::from_request_parts(parts, app).await;
        path.map(|path| Self(path.0))
            .map_err(|_| PageError::no_page())
    }
}
