//! An admin's forms for watches. A host's token is never sent back, even to a form that was refused.

use askama::Template;
use axum::extract::{Path, State};
use strum::VariantArray;

use super::{SECTION, watch_page};
use crate::http::App;
use crate::service::caller::Person;
use crate::service::watches::WatchView;
use crate::service::watches::request::{USUAL_MINUTES, WatchRequest};
use crate::service::{Error, Result};
use crate::store::watches::Watch;
use crate::watch::{Host, Secret};
use crate::web::connection::ServiceUrl;
use crate::web::form::{Fields, Form, Query};
use crate::web::page::{Frame, PageResult, go, show};

#[derive(Template)]
#[template(path = "watches/new.html")]
struct NewPage<'a> {
    frame: Frame,
    typed: &'a Fields,
}

fn form_page(person: &Person, typed: &Fields, error: Option<Error>) -> PageResult {
    person.caller().require_admin()?;
    let frame = Frame::new(person, SECTION, "Add a watch").with_error(error);
    let page = NewPage { frame, typed };
    show(&page, &page.frame)
}

pub async fn ask(person: Person, Query(query): Query) -> PageResult {
    let mut usual = Fields::default();
    for (name, value) in [
        ("draft", query.text("draft")),
        ("host", "github"),
        ("branch", "main"),
        ("other_branches", "on"),
        ("every_minutes", &USUAL_MINUTES.to_string()),
    ] {
        usual.add(name.to_owned(), value.to_owned());
    }
    form_page(&person, &usual, None)
}

fn request(form: &Fields) -> Result<WatchRequest> {
    let given = |name| form.given(name).map(str::to_owned);
    let host: Option<Host> = form.optional("host")?;
    // These fields are hidden once a pipeline is chosen, so what they hold is not meant.
    let of_repository = |name| host.and(given(name));
    Ok(WatchRequest {
        draft: given("draft").unwrap_or_default(),
        name: given("name"),
        host,
        host_url: of_repository("host_url"),
        repository: of_repository("repository"),
        branch: of_repository("branch"),
        paths: form.text("paths").lines().map(str::to_owned).collect(),
        token: of_repository("token").map(Secret::new),
        other_branches: Some(form.has("other_branches")),
        every_minutes: form.optional("every_minutes")?,
    })
}

#[derive(Template)]
#[template(path = "watches/secret.html")]
struct SecretPage {
    frame: Frame,
    watch: Watch,
    hook_url: String,
    secret: String,
}

/// Answers with the secret itself and no redirect, so that it is never in a URL or shown again.
fn secret_page(
    person: &Person,
    url: &ServiceUrl,
    (view, secret): (WatchView, Option<Secret>),
) -> PageResult {
    let secret = secret.ok_or_else(|| Error::internal("a form was taken for a repeat"))?;
    let page = SecretPage {
        frame: Frame::new(person, SECTION, format!("Connect {}", view.watch.name)),
        hook_url: format!("{}/hooks/{}", url.0, view.watch.id),
        watch: view.watch,
        secret: secret.reveal().to_owned(),
    };
    show(&page, &page.frame)
}

pub async fn add(
    State(app): State<App>,
    person: Person,
    url: ServiceUrl,
    Form(form): Form,
) -> PageResult {
    let added = async {
        app.service
            .add_watch(&person.caller(), request(&form)?)
            .await
    };
    match added.await {
        Ok(added) => secret_page(&person, &url, added),
        Err(error) => form_page(&person, &form, Some(error)),
    }
}

pub async fn replace_secret(
    State(app): State<App>,
    person: Person,
    Path(id): Path<String>,
    url: ServiceUrl,
    _: Form,
) -> PageResult {
    let replaced = app
        .service
        .replace_watch_secret(&person.caller(), &id)
        .await?;
    secret_page(&person, &url, replaced)
}

pub async fn replace_token(
    State(app): State<App>,
    person: Person,
    Path(id): Path<String>,
    url: ServiceUrl,
    Form(form): Form,
) -> PageResult {
    let token = Secret::new(form.text("token").to_owned());
    match app
        .service
        .replace_watch_token(&person.caller(), &id, token)
        .await
    {
        Ok(view) => go(&format!("/watches/{}?asked", view.watch.id)),
        Err(error) => watch_page(&app, &person, &id, &url, &Fields::default(), Some(error)).await,
    }
}

pub async fn remove(
    State(app): State<App>,
    person: Person,
    Path(id): Path<String>,
    _: Form,
) -> PageResult {
    let view = app.service.remove_watch(&person.caller(), &id).await?;
    go(&format!("/watches/{}", view.watch.id))
}
