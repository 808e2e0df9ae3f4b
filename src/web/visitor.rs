//! Who is at the browser, and whether a request really comes from one of our pages.

use axum::extract::{FromRequestParts, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use cookie::{Cookie, SameSite};

use super::page::{self, PageError};
use crate::http::App;
use crate::service::caller::Person;
use crate::service::login::LOGIN_LIFETIME;
use crate::service::{Error, Refusal, Result};

/// Over HTTPS the `__Host-` prefix stops a neighbouring subdomain from planting the cookie.
fn cookie_name(app: &App) -> &'static str {
    if app.is_https() {
        "__Host-countersign"
    } else {
        "countersign"
    }
}

/// A `Set-Cookie` value that starts a login, or with `None` ends it.
pub fn login_cookie(app: &App, secret: Option<&str>) -> String {
    let lifetime = secret
        .and_then(|_| LOGIN_LIFETIME.try_into().ok())
        .unwrap_or_default();
    let cookie = Cookie::build((cookie_name(app), secret.unwrap_or_default()));
    cookie
        .path("/")
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(app.is_https())
        .max_age(lifetime)
        .to_string()
}

pub async fn find_person(app: &App, headers: &HeaderMap) -> Result<Option<Person>> {
    let lines = headers
        .get_all(header::COOKIE)
        .into_iter()
        .filter_map(|line| std::str::from_utf8(line.as_bytes()).ok());
    let secret = lines
        .flat_map(Cookie::split_parse)
        .flatten()
        .find(|cookie| cookie.name() == cookie_name(app));
    match secret.map(|cookie| cookie.value().to_owned()) {
        Some(secret) => app.service.find_person(&secret).await,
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
            let is_own_host = origin
                .split_once("://")
                .is_some_and(|(_, host)| Some(host) == text("host"));
            !is_own_host && Some(origin) != app.public_origin.as_deref()
        }
        // Not a browser, so nobody's cookie is being borrowed.
        (None, None) => false,
    }
}
