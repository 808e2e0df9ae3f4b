//! An admin's page for what every review requires.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::response::{IntoResponse, Redirect};
use axum::routing::get;

use super::form::{Form, Query};
use super::page::{Frame, PageResult, show};
use crate::http::App;
use crate::party::Role;
use crate::review::Settings;
use crate::service::caller::Person;

pub fn routes() -> Router<App> {
    Router::new().route("/settings", get(view).post(save))
}

/// The numbers are text, so that a refused form shows what was typed.
#[derive(Template)]
#[template(path = "admin/settings.html")]
struct SettingsPage {
    frame: Frame,
    round_cap: String,
    signers_required: String,
    four_eyes: bool,
    saved: bool,
}

fn frame(person: &Person) -> Frame {
    Frame::new(person, "/settings", "Settings")
}

async fn view(State(app): State<App>, person: Person, Query(query): Query) -> PageResult {
    person.require(Role::Admin)?;
    let settings = app.service.review_settings(&person.caller()).await?;
    let page = SettingsPage {
        frame: frame(&person),
        round_cap: settings.round_cap.to_string(),
        signers_required: settings.signers_required.to_string(),
        four_eyes: settings.four_eyes,
        saved: query.has("saved"),
    };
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
        return Ok(Redirect::to("/settings?saved").into_response());
    };
    let page = SettingsPage {
        frame: frame(&person).with_error(Some(error)),
        round_cap: form.text("round_cap").to_owned(),
        signers_required: form.text("signers_required").to_owned(),
        four_eyes,
        saved: false,
    };
    show(&page, &page.frame)
}
