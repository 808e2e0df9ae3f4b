//! An admin's page for what every review requires, and where webhooks may go.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::{get, post};

use super::form::{Form, Query};
use super::page::{Frame, PageResult, go, show};
use crate::http::App;
use crate::party::Role;
use crate::review::Settings;
use crate::service::Result;
use crate::service::caller::Person;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/settings", get(view).post(save))
        .route("/settings/networks", post(allow_networks))
}

/// The numbers are text, so that a refused form shows what was typed.
#[derive(Template)]
#[template(path = "admin/settings.html")]
struct SettingsPage {
    frame: Frame,
    round_cap: String,
    signers_required: String,
    four_eyes: bool,
    networks: String,
    saved: bool,
}

async fn stored(app: &App, person: &Person) -> Result<SettingsPage> {
    let allowed = app.service.allowed_networks(&person.caller()).await?;
    let settings = app.service.review_settings(&person.caller()).await?;
    Ok(SettingsPage {
        frame: Frame::new(person, "/settings", "Settings"),
        round_cap: settings.round_cap.to_string(),
        signers_required: settings.signers_required.to_string(),
        four_eyes: settings.four_eyes,
        networks: allowed.networks().join("\n"),
        saved: false,
    })
}

async fn view(State(app): State<App>, person: Person, Query(query): Query) -> PageResult {
    let mut page = stored(&app, &person).await?;
    page.saved = query.has("saved");
    show(&page, &page.frame)
}

async fn allow_networks(State(app): State<App>, person: Person, Form(form): Form) -> PageResult {
    let typed = form.text("networks");
    let Err(error) = app.service.allow_networks(&person.caller(), typed).await else {
        return go("/settings?saved");
    };
    let mut page = stored(&app, &person).await?;
    (page.frame.error, page.networks) = (Some(error), typed.to_owned());
    show(&page, &page.frame)
}

async fn save(State(app): State<App>, person: Person, Form(form): Form) -> PageResult {
    person.require(Role::Admin)?;
    let (caller, four_eyes) = (person.caller(), form.given("four_eyes").is_some());
    // What is not a whole number is out of range, and is answered with the range.
    let number = |name| form.text(name).trim().parse().unwrap_or(0);
    let settings = Settings {
        round_cap: number("round_cap"),
        signers_required: number("signers_required"),
        four_eyes,
    };
    let Err(error) = app.service.set_review_settings(&caller, settings).await else {
        return go("/settings?saved");
    };
    let mut page = SettingsPage {
        round_cap: form.text("round_cap").to_owned(),
        signers_required: form.text("signers_required").to_owned(),
        four_eyes,
        ..stored(&app, &person).await?
    };
    page.frame.error = Some(error);
    show(&page, &page.frame)
}
