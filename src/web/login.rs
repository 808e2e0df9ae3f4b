//! Logging in and out, and the one-time link that creates the first admin.

use askama::Template;
use axum::Router;
use axum::extract::{Path, Request, State};
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;

use super::connection::ClientAddress;
use super::form::{Fields, Form, Query};
use super::page::{Frame, PageResult, go, link, show};
use super::visitor;
use crate::http::{App, body};
use crate::service::Error;
use crate::service::caller::Person;

/// The pages that come before a login.
pub fn open_routes() -> Router<App> {
    Router::new()
        .route("/login", get(ask_login).post(log_in))
        .route("/setup/{secret}", get(ask_setup).post(set_up))
}

pub fn routes() -> Router<App> {
    Router::new().route("/logout", get(ask_logout).post(log_out))
}

/// Where to go after logging in: a path on this site, or else the inbox.
///
/// Browsers read a backslash as a slash and drop tabs and line breaks, so either could hide `//host`.
pub fn local_path(next: &str) -> &str {
    let is_plain = next.chars().all(|c| c.is_ascii_graphic() && c != '\\');
    if is_plain && next.starts_with('/') && !next.starts_with("//") {
        next
    } else {
        "/"
    }
}

pub fn with_login(app: &App, secret: Option<&str>, path: &str) -> Response {
    let cookie = [(header::SET_COOKIE, visitor::login_cookie(app, secret))];
    (cookie, Redirect::to(path)).into_response()
}

fn open_frame(title: &str, error: Option<Error>) -> Frame {
    Frame {
        title: title.to_owned(),
        error,
        ..Frame::default()
    }
}

#[derive(Template)]
#[template(path = "access/login.html")]
struct LoginPage<'a> {
    frame: Frame,
    username: &'a str,
    next: &'a str,
    has_people: bool,
    sign_on: Option<&'a str>,
}

impl LoginPage<'_> {
    fn sign_on_link(&self) -> String {
        link("/login/sso", &[("next", self.next)])
    }
}

pub async fn login_page(app: &App, username: &str, next: &str, error: Option<Error>) -> PageResult {
    let page = LoginPage {
        frame: open_frame("Log in", error),
        username,
        next,
        has_people: app.service.has_people().await?,
        sign_on: app.service.sign_on_label(),
    };
    show(&page, &page.frame)
}

async fn ask_login(State(app): State<App>, headers: HeaderMap, Query(query): Query) -> PageResult {
    let next = local_path(query.text("next"));
    match visitor::find_person(&app, &headers).await? {
        Some(_) => go(next),
        None => login_page(&app, "", next, None).await,
    }
}

async fn log_in(
    State(app): State<App>,
    ClientAddress(address): ClientAddress,
    request: Request,
) -> PageResult {
    let form = Fields::read(request, body::SMALL).await?;
    let (username, next) = (form.text("username"), local_path(form.text("next")));
    let password = form.text("password");
    match app.service.log_in(username, password, &address).await {
        Ok(secret) => Ok(with_login(&app, Some(&secret), next)),
        Err(error) => login_page(&app, username, next, Some(error)).await,
    }
}

#[derive(Template)]
#[template(path = "access/logout.html")]
struct LogoutPage {
    frame: Frame,
}

async fn ask_logout(person: Person) -> PageResult {
    let frame = Frame::new(&person, "", "Log out");
    let page = LogoutPage { frame };
    show(&page, &page.frame)
}

async fn log_out(State(app): State<App>, person: Person, _: Form) -> PageResult {
    app.service.log_out(&person).await?;
    Ok(with_login(&app, None, "/login"))
}

#[derive(Template)]
#[template(path = "access/setup.html")]
struct SetupPage<'a> {
    frame: Frame,
    name: &'a str,
}

async fn setup_page(app: &App, secret: &str, name: &str, error: Option<Error>) -> PageResult {
    app.service.check_setup_link(secret).await?;
    let frame = open_frame("Create the first admin", error);
    let page = SetupPage { frame, name };
    show(&page, &page.frame)
}

async fn ask_setup(State(app): State<App>, Path(secret): Path<String>) -> PageResult {
    setup_page(&app, &secret, "", None).await
}

async fn set_up(
    State(app): State<App>,
    Path(secret): Path<String>,
    request: Request,
) -> PageResult {
    let form = Fields::read(request, body::SMALL).await?;
    let (name, password) = (form.text("name"), form.text("password"));
    match app.service.set_up(&secret, name, password).await {
        Ok(login) => Ok(with_login(&app, Some(&login), "/")),
        Err(error) => setup_page(&app, &secret, name, Some(error)).await,
    }
}
