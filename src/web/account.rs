//! A person's own account, where they change their password.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::get;

use super::connection::ClientAddress;
use super::form::{Form, Query};
use super::page::{Frame, PageResult, go, show};
use crate::http::App;
use crate::service::Error;
use crate::service::caller::Person;

pub fn routes() -> Router<App> {
    Router::new().route("/account", get(view).post(change_password))
}

#[derive(Template)]
#[template(path = "access/account.html")]
struct AccountPage<'a> {
    frame: Frame,
    person: &'a Person,
    uses_sign_on: bool,
    changed: bool,
}

async fn account_page(
    app: &App,
    person: &Person,
    changed: bool,
    error: Option<Error>,
) -> PageResult {
    let page = AccountPage {
        frame: Frame::new(person, "", "Your account").with_error(error),
        person,
        uses_sign_on: app.service.own_account(person).await?.uses_sign_on(),
        changed,
    };
    show(&page, &page.frame)
}

async fn view(State(app): State<App>, person: Person, Query(query): Query) -> PageResult {
    account_page(&app, &person, query.has("changed"), None).await
}

async fn change_password(
    State(app): State<App>,
    person: Person,
    ClientAddress(address): ClientAddress,
    Form(form): Form,
) -> PageResult {
    let (current, new) = (form.text("current_password"), form.text("password"));
    let change = app.service.change_password(&person, current, new, &address);
    match change.await {
        Ok(()) => go("/account?changed"),
        Err(error) => account_page(&app, &person, false, Some(error)).await,
    }
}
