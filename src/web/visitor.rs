//! Who is at the browser, and whether a request really comes from one of our pages.

use std::time::Duration;

use axum::extract::{FromRequestParts, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use cookie::{Cookie, SameSite};

use super::page::{self, PageError};
use crate::http::App;
use crate::party::Role;
use crate::service::caller::Person;
use crate::service::login::LOGIN_LIFETIME;
use crate::service::{Error, Refusal, Result};

/// The login's cookie has this name, and the name of any other starts with it. Over HTTPS the
/// `__Host-` prefix stops a neighbouring subdomain from planting one.
pub fn cookie_name(app: &App) -> &'static str {
    if app.is_https() {
        "__Host-countersign"
    } else {
        "countersign"
    }
}

/// A `Set-Cookie` value that sets a cookie, or with `None` removes it.
///
/// It is `Lax` because a browser withholds a `Strict` one on the way back from single sign-on.
pub fn set_cookie(app: &App, name: &str, value: Option<&str>, lifetime: Duration) -> String {
    let lifetime = value.and_then(|_| lifetime.try_into().ok());
    Cookie::build((name, value.unwrap_or_default()))
        .path("/")
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(app.is_https())
        .max_age(lifetime.unwrap_or_default())
        .to_string()
}

/// A `Set-Cookie` value that starts a login, or with `None` ends it.
pub fn login_cookie(app: &App, secret: Option<&str>) -> String {
    set_cookie(app, cookie_name(app), secret, LOGIN_LIFETIME)
}

pub fn cookies(headers: &HeaderMap) -> Vec<Cookie<'_>> {
    let lines = headers
        .get_all(header::COOKIE)
        .into_iter()
        .filter_map(|line| std::str::from_utf8(line.as_bytes()).ok());
    lines.flat_map(Cookie::split_parse).flatten().collect()
}

pub async fn find_person(app: &App, headers: &HeaderMap) -> Result<Option<Person>> {
    let cookies = cookies(headers);
    match cookies
        .iter()
        .find(|cookie| cookie.name() == cookie_name(app))
    {
        Some(secret) => app.service.find_person(secret.value()).await,
        None => Ok(None),
    }
}

/// Lets only a logged-in person through, and gives any error page their navigation.
pub async fn require_login(State(app): State<App>, mut request: Request, next: Next) -> Response {
    let person = match find_person(&app, request.headers()).await {
        Ok(Some(person)) => person,
        Ok(None) => return turn_away(&request),
        Err(error) => return PageError::from(error).into_response(),
    };
    request.extensions_mut().insert(person.clone());
    page::frame_error(next.run(request).await, &person)
}

fn turn_away(request: &Request) -> Response {
    let credentials = request
        .headers()
        .get(header::AUTHORIZATION)
        .map(|value| value.as_bytes().to_ascii_lowercase());
    if credentials.is_some_and(|credentials| credentials.starts_with(b"bearer ")) {
        return Error::person_required().into_response();
    }
    if request.method().is_safe() {
        let wanted = request
            .uri()
            .path_and_query()
            .map_or("/", |target| target.as_str());
        return Redirect::to(&page::link("/login", &[("next", wanted)])).into_response();
    }
    let message = "You are not logged in, so nothing was changed. Log in from another tab, then go back: what you typed is still there.";
    PageError::from(Error::new(
        Refusal::Unauthenticated,
        "unauthenticated",
        message,
    ))
    .into_response()
}

impl FromRequestParts<App> for Person {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self, PageError> {
        Ok(parts
            .extensions
            .get::<Self>()
            .cloned()
            .ok_or_else(Error::person_required)?)
    }
}

/// A person who may draft, review, sign and run. Anyone else is refused before their form is read.
pub struct Reviewer(pub Person);

impl FromRequestParts<App> for Reviewer {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, PageError> {
        let person = Person::from_request_parts(parts, app).await?;
        person.require(Role::Reviewer)?;
        Ok(Self(person))
    }
}

/// Refuses a post that a browser says came from another site. This guards the login form, which
/// has no login to tie a CSRF token to, and is a second line behind the token everywhere else.
pub async fn refuse_other_sites(State(app): State<App>, request: Request, next: Next) -> Response {
    if is_from_another_site(&app, request.method(), request.headers()) {
        return PageError::from(Error::forbidden(
            "csrf",
            "This form was sent from another site, so nothing was changed.",
        ))
        .into_response();
    }
    next.run(request).await
}

fn is_from_another_site(app: &App, method: &Method, headers: &HeaderMap) -> bool {
    let text = |name| {
        headers
            .get(name)
            .map(|value| value.to_str().unwrap_or("unreadable"))
    };
    match (text("sec-fetch-site"), text("origin")) {
        _ if method.is_safe() => false,
        (Some(site), _) => !matches!(site, "same-origin" | "none"),
        (None, Some(origin)) => {
            let host = origin.split_once("://").map(|(_, host)| host);
            match app.public_origin.as_deref() {
                // The public host over plain HTTP is another site, which anyone on the way can forge.
                Some(public) if public.split_once("://").map(|(_, host)| host) == host => {
                    origin != public
                }
                _ => host.is_none() || host != text("host"),
            }
        }
        // Not a browser, so nobody's cookie is being borrowed.
        (None, None) => false,
    }
}
