//! Taking the revision in force out of force.
//!
//! Nothing here reads a revision's files, so one that was altered in the database can be revoked.

use askama::Template;
use axum::Router;
use axum::extract::{Path, State};
use axum::routing::get;

use super::form::Form;
use super::page::{Frame, PageResult, go, show};
use super::visitor::Reviewer;
use crate::http::App;
use crate::service::Error;
use crate::service::caller::Person;
use crate::service::standing::Standing;

pub fn routes() -> Router<App> {
    Router::new().route("/drafts/{name}/revoke", get(confirm).post(revoke))
}

#[derive(Template)]
#[template(path = "signing/revoke.html")]
struct RevokePage<'a> {
    frame: Frame,
    standing: Standing,
    reason: &'a str,
}

async fn revoke_page(
    app: &App,
    person: &Person,
    name: &str,
    reason: &str,
    error: Option<Error>,
) -> PageResult {
    let view = app.service.draft(&person.caller(), name, None).await?;
    let page = RevokePage {
        frame: Frame::new(person, "/drafts", format!("Revoke {name}")).with_error(error),
        standing: view.standing,
        reason,
    };
    show(&page, &page.frame)
}

async fn confirm(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Path(name): Path<String>,
) -> PageResult {
    revoke_page(&app, &person, &name, "", None).await
}

async fn revoke(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Path(name): Path<String>,
    Form(form): Form,
) -> PageResult {
    let reason = form.text("reason");
    let attempt = async {
        let revision = form.required("revision")?;
        app.service.revoke(&person, &name, revision, reason).await
    };
    match attempt.await {
        Ok(()) => go(&format!("/drafts/{name}/revoke")),
        Err(error) => revoke_page(&app, &person, &name, reason, Some(error)).await,
    }
}
