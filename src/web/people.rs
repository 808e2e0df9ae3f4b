//! An admin's pages for people: adding them, their roles, disabling them and resetting passwords.
//!
//! A name travels in the query string, since one such as `..` cannot stand in a path.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::{get, post};
use strum::VariantArray;

use super::form::{Fields, Form, Query};
use super::page::{Frame, PageResult, go, link, show};
use crate::http::App;
use crate::party::Role;
use crate::service::Error;
use crate::service::caller::Person;
use crate::store::access::Account;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/people", get(list).post(add))
        .route("/people/change", get(view).post(change))
        .route("/people/password", post(reset_password))
}

#[derive(Template)]
#[template(path = "admin/people.html")]
struct PeoplePage<'a> {
    frame: Frame,
    accounts: &'a [Account],
    notice: Option<String>,
    name: &'a str,
    role: Role,
}

#[derive(Template)]
#[template(path = "admin/person.html")]
struct PersonPage<'a> {
    frame: Frame,
    account: &'a Account,
    is_own: bool,
    role: Role,
    disabled: bool,
}

/// Back to the list, which says what was done.
fn done(what: &str, name: &str) -> PageResult {
    go(&link("/people", &[(what, name.trim())]))
}

/// Only a real person's name is repeated, so a link cannot put words of its own on the page.
fn notice(query: &Fields, accounts: &[Account]) -> Option<String> {
    let notices = [
        ("added", "can now log in. Give them their password."),
        ("changed", "has been updated."),
        ("reset", "has a new password, and is logged out everywhere."),
    ];
    notices.into_iter().find_map(|(what, words)| {
        let name = query.given(what)?;
        let exists = accounts.iter().any(|account| account.name == name);
        exists.then(|| format!("{name} {words}"))
    })
}

fn chosen_role(fields: &Fields) -> Option<Role> {
    fields.text("role").parse().ok()
}

async fn people_page(
    app: &App,
    person: &Person,
    fields: &Fields,
    error: Option<Error>,
) -> PageResult {
    let accounts = app.service.list_people(&person.caller()).await?;
    let page = PeoplePage {
        frame: Frame::new(person, "/people", "People").with_error(error),
        notice: notice(fields, &accounts),
        accounts: &accounts,
        name: fields.text("name"),
        role: chosen_role(fields).unwrap_or(Role::Reviewer),
    };
    show(&page, &page.frame)
}

async fn person_page(
    app: &App,
    person: &Person,
    fields: &Fields,
    error: Option<Error>,
) -> PageResult {
    let (accounts, name) = (
        app.service.list_people(&person.caller()).await?,
        fields.text("name"),
    );
    let account = accounts.iter().find(|account| account.name == name);
    let account =
        account.ok_or_else(|| Error::not_found(format!("There is no person called {name}.")))?;
    // Only a refused form may differ from the account, so a link cannot pre-select a role.
    let (role, disabled) = match chosen_role(fields).filter(|_| error.is_some()) {
        Some(role) => (role, fields.has("disabled")),
        None => (account.role, account.disabled),
    };
    let page = PersonPage {
        frame: Frame::new(person, "/people", name).with_error(error),
        is_own: name == person.name(),
        account,
        role,
        disabled,
    };
    show(&page, &page.frame)
}

async fn list(State(app): State<App>, person: Person, Query(query): Query) -> PageResult {
    people_page(&app, &person, &query, None).await
}

async fn view(State(app): State<App>, person: Person, Query(query): Query) -> PageResult {
    person_page(&app, &person, &query, None).await
}

async fn add(State(app): State<App>, person: Person, Form(form): Form) -> PageResult {
    let (caller, name, password) = (person.caller(), form.text("name"), form.text("password"));
    let attempt = async {
        let role = form.required("role")?;
        app.service.add_person(&caller, name, role, password).await
    };
    match attempt.await {
        Ok(()) => done("added", name),
        Err(error) => people_page(&app, &person, &form, Some(error)).await,
    }
}

async fn change(State(app): State<App>, person: Person, Form(form): Form) -> PageResult {
    let (caller, name, disabled) = (person.caller(), form.text("name"), form.has("disabled"));
    let attempt = async {
        // The form has no role for a person whose groups decide it.
        let role: Option<Role> = form.optional("role")?;
        let update = app
            .service
            .amend_person(&caller, name, role, Some(disabled));
        update.await.map(|()| role)
    };
    match attempt.await {
        // An admin who stepped down can no longer see the list.
        Ok(Some(role)) if name == person.name() && role != Role::Admin => go("/"),
        Ok(_) => done("changed", name),
        Err(error) => person_page(&app, &person, &form, Some(error)).await,
    }
}

async fn reset_password(State(app): State<App>, person: Person, Form(form): Form) -> PageResult {
    let (caller, name, password) = (person.caller(), form.text("name"), form.text("password"));
    match app.service.reset_password(&caller, name, password).await {
        Ok(()) => done("reset", name),
        Err(error) => person_page(&app, &person, &form, Some(error)).await,
    }
}
