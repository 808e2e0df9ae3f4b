//! The pages, for people. They are rendered on the server and work without JavaScript.

mod assets;
mod draft_head;
mod form;
mod page;
mod visitor;

use axum::routing::get;
use axum::{Router, middleware};
use tower_http::compression::CompressionLayer;

use crate::http::App;

/// Everything here but the open routes needs a login, which [`visitor::require_login`] enforces.
pub fn router(app: &App) -> Router<App> {
    let open = Router::new().route(
        "/static/{*path}",
        get(assets::serve).layer(CompressionLayer::new()),
    );
    Router::new()
        .fallback(page::no_page)
        .layer(middleware::from_fn_with_state(
            app.clone(),
            visitor::require_login,
        ))
        .merge(open)
        .layer(middleware::from_fn_with_state(
            app.clone(),
            visitor::refuse_other_sites,
        ))
}
