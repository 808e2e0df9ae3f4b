//! What an auditor takes away: bundles, checkpoints and the public keys that check them.

use askama::Template;
use axum::Router;
use axum::extract::{Path, State};
use axum::routing::get;

use super::form::{Form, Query};
use super::page::{Frame, PageResult, go, show};
use crate::http::{App, download};
use crate::service::Error;
use crate::service::caller::Person;
use crate::service::keys::pem_file;
use crate::store::keys::KeyRecord;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/drafts/{name}/bundle", get(bundle))
        .route("/audit/checkpoint", get(checkpoint))
        .route("/keys", get(list_keys).post(rotate))
        .route("/keys.pem", get(download_keys))
}

async fn bundle(
    State(app): State<App>,
    person: Person,
    Path(name): Path<String>,
    Query(query): Query,
) -> PageResult {
    let (caller, revision) = (person.caller(), query.optional("revision")?);
    let bundle = app.service.bundle(&caller, &name, revision).await?;
    Ok(download(&bundle.file_name, bundle.zip))
}

async fn checkpoint(State(app): State<App>, person: Person) -> PageResult {
    let checkpoint = app.service.checkpoint(&person.caller()).await?;
    let text = checkpoint.to_string();
    Ok(download(&checkpoint.file_name(), text.into_bytes()))
}

#[derive(Template)]
#[template(path = "admin/keys.html")]
struct KeysPage {
    frame: Frame,
    keys: Vec<KeyRecord>,
    rotated: bool,
}

async fn list_keys(State(app): State<App>, person: Person, Query(query): Query) -> PageResult {
    let page = KeysPage {
        frame: Frame::new(&person, "/audit", "Signing keys"),
        keys: app.service.public_keys(&person.caller()).await?,
        rotated: query.has("rotated"),
    };
    show(&page, &page.frame)
}

/// All of them, or the one that `id` names.
async fn download_keys(State(app): State<App>, person: Person, Query(query): Query) -> PageResult {
    let mut keys = app.service.public_keys(&person.caller()).await?;
    let mut name = "countersign-keys.pem".to_owned();
    if let Some(id) = query.given("id") {
        keys.retain(|key| key.public_key.id() == id);
        name = format!("countersign-key-{id}.pem");
    }
    if keys.is_empty() {
        return Err(Error::not_found("There is no key with that id.").into());
    }
    Ok(download(&name, pem_file(&keys).into_bytes()))
}

async fn rotate(State(app): State<App>, person: Person, _: Form) -> PageResult {
    app.service.rotate_key(&person.caller()).await?;
    go("/keys?rotated")
}
