//! What every page has: its frame, its errors, and how it is sent.

use askama::Template;
use axum::response::{Html, IntoResponse, Redirect, Response};

use crate::http::problem;
use crate::party::Role;
use crate::service::caller::Person;
use crate::service::{Error, Refusal};

pub type PageResult = Result<Response, PageError>;

/// What `base.html` needs. Every page has one, in a field called `frame`.
#[derive(Debug, Clone, Default)]
pub struct Frame {
    pub title: String,
    pub person: Option<Person>,
    /// The path of the navigation link to mark as current.
    pub section: &'static str,
    /// Why the form on this page was refused.
    pub error: Option<Error>,
}

impl Frame {
    pub fn new(person: &Person, section: &'static str, title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            person: Some(person.clone()),
            section,
            error: None,
        }
    }

    pub fn with_error(self, error: Option<Error>) -> Self {
        Self { error, ..self }
    }

    pub fn csrf(&self) -> &str {
        self.person.as_ref().map_or("", Person::csrf_token)
    }

    pub fn can_review(&self) -> bool {
        self.person
            .as_ref()
            .is_some_and(|person| person.role() >= Role::Reviewer)
    }

    pub fn is_admin(&self) -> bool {
        self.person
            .as_ref()
            .is_some_and(|person| person.role() == Role::Admin)
    }

    /// The message to repeat beside a field, if the error is about it.
    pub fn error_at(&self, field: &str) -> Option<&str> {
        let error = self
            .error
            .as_ref()
            .filter(|error| error.fields.iter().any(|at| at == field))?;
        Some(&error.message)
    }

    fn links(&self) -> Vec<(&'static str, &'static str)> {
        let mut links = vec![
            ("/", "Inbox"),
            ("/drafts", "Drafts"),
            ("/sources", "Sources"),
            ("/runs", "Runs"),
            ("/watches", "Drift"),
            ("/audit", "Audit log"),
        ];
        if self.is_admin() {
            links.extend([
                ("/people", "People"),
                ("/tokens", "Tokens"),
                ("/webhooks", "Webhooks"),
                ("/settings", "Settings"),
            ]);
        }
        links
    }

    /// The navigation links: path, label, and whether each is the current section.
    pub fn navigation(&self) -> impl Iterator<Item = (&'static str, &'static str, bool)> {
        self.links()
            .into_iter()
            .map(|(path, label)| (path, label, path == self.section))
    }
}

/// Sends a page, with the status of its frame's error if it has one.
pub fn show(page: &impl Template, frame: &Frame) -> PageResult {
    let html = Html(page.render().map_err(Error::internal)?);
    Ok(match &frame.error {
        Some(error) => problem::refuse(error, html),
        None => html.into_response(),
    })
}

/// Sends the browser on to another page.
pub fn go(target: &str) -> PageResult {
    Ok(Redirect::to(target).into_response())
}

/// A path with a query string. Empty values are left out.
pub fn link(path: &str, query: &[(&str, &str)]) -> String {
    let given = query.iter().filter(|(_, value)| !value.is_empty());
    match form_urlencoded::Serializer::new(String::new())
        .extend_pairs(given)
        .finish()
    {
        query if query.is_empty() => path.to_owned(),
        query => format!("{path}?{query}"),
    }
}

/// An error that has no form to go back to, and so gets a page of its own.
#[derive(Debug, Clone)]
pub struct PageError(Error);

impl From<Error> for PageError {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

#[derive(Template)]
#[template(path = "error.html")]
struct ErrorPage<'a> {
    frame: Frame,
    error: &'a Error,
}

impl PageError {
    pub fn no_page() -> Self {
        Error::not_found("There is no page at this address.").into()
    }

    fn page(self, person: Option<&Person>) -> Response {
        let title = match self.0.refusal {
            Refusal::NotFound => "Not found",
            Refusal::Unauthenticated | Refusal::Forbidden => "Not allowed",
            Refusal::Unavailable | Refusal::Internal => "Something went wrong",
            _ => "That could not be done",
        };
        let frame = Frame {
            title: title.to_owned(),
            person: person.cloned(),
            ..Frame::default()
        };
        match (ErrorPage {
            frame,
            error: &self.0,
        })
        .render()
        {
            Ok(html) => problem::refuse(&self.0, Html(html)),
            Err(cause) => Error::internal(cause).into_response(),
        }
    }
}

impl IntoResponse for PageError {
    fn into_response(self) -> Response {
        let mut response = self.clone().page(None);
        response.extensions_mut().insert(self);
        response
    }
}

/// Draws an error page again with the person's navigation, which a handler's `?` cannot supply.
pub fn frame_error(mut response: Response, person: &Person) -> Response {
    match response.extensions_mut().remove::<PageError>() {
        Some(error) => error.page(Some(person)),
        None => response,
    }
}
