//! The pages, for people. They are rendered on the server and work without JavaScript.

mod account;
mod amendments;
mod assets;
mod audit;
mod batch;
mod changes;
mod clauses;
mod compose;
mod composition;
mod connection;
mod criteria;
mod cursor;
mod decision;
mod draft_head;
mod draft_list;
mod drafting;
mod editor;
mod evidence;
mod export;
mod files;
mod form;
mod impact;
mod import;
mod inbox;
mod judgement;
mod kinds;
mod login;
mod markup;
mod opened;
mod outcome;
mod page;
mod people;
mod permalinks;
mod preview;
mod progress;
mod receipt;
mod reference;
mod review;
mod revoke;
mod rules;
mod runs;
mod settings;
mod sign_off;
mod sign_on;
mod sources;
mod spans;
mod tokens;
mod values;
mod visitor;
mod watches;
mod webhooks;

use axum::{Router, middleware};
use tower_http::compression::CompressionLayer;

use crate::http::App;

/// Everything here but the open routes needs a login, which [`visitor::require_login`] enforces.
pub fn router(app: &App) -> Router<App> {
    let open = assets::routes().layer(CompressionLayer::new());
    Router::new()
        .merge(login::routes())
        .merge(account::routes())
        .merge(inbox::routes())
        .merge(draft_list::routes())
        .merge(drafting::routes())
        .merge(compose::routes())
        .merge(sign_off::routes())
        .merge(receipt::routes())
        .merge(reference::routes())
        .merge(revoke::routes())
        .merge(audit::routes())
        .merge(evidence::routes())
        .merge(people::routes())
        .merge(tokens::routes())
        .merge(webhooks::routes())
        .merge(settings::routes())
        .merge(review::routes())
        .merge(sources::routes())
        .merge(watches::routes())
        .merge(changes::routes())
        .merge(files::routes())
        .merge(editor::routes())
        .merge(import::routes())
        .merge(export::routes())
        .merge(preview::routes())
        .merge(progress::routes())
        .merge(runs::routes())
        .merge(batch::routes())
        .merge(judgement::routes())
        .merge(impact::routes())
        .merge(decision::boundaries::routes())
        .merge(decision::facts::routes())
        .merge(amendments::routes())
        .fallback(async || page::PageError::no_page())
        .layer(middleware::from_fn_with_state(
            app.clone(),
            visitor::require_login,
        ))
        .merge(open)
        .merge(login::open_routes())
        .merge(sign_on::open_routes())
        .layer(middleware::from_fn_with_state(
            app.clone(),
            visitor::refuse_other_sites,
        ))
}
