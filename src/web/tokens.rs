//! An admin's page for agents' tokens.

use std::collections::BTreeSet;

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::{get, post};
use strum::VariantArray;

use super::connection::ServiceUrl;
use super::form::{Fields, Form};
use super::page::{Frame, PageResult, go, show};
use crate::http::App;
use crate::party::Scope;
use crate::service::Error;
use crate::service::caller::Person;
use crate::service::tokens::{TokenState, expiry};
use crate::store::access::{Account, Token};
use crate::time::Time;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/tokens", get(list).post(add))
        .route("/tokens/revoke", post(revoke))
}

/// What the form offers, and what each is called.
const LIFETIMES: [(&str, &str); 6] = [
    ("never", "Never"),
    ("1d", "In a day"),
    ("7d", "In 7 days"),
    ("30d", "In 30 days"),
    ("90d", "In 90 days"),
    ("1y", "In a year"),
];

/// The form for a new token.
struct Wanted<'a> {
    name: &'a str,
    scopes: BTreeSet<Scope>,
    owner: Option<&'a str>,
    expires: &'a str,
}

impl<'a> Wanted<'a> {
    fn read(form: &'a Fields) -> Self {
        let ticked = form.all("scopes").iter();
        Self {
            name: form.text("name"),
            scopes: ticked.filter_map(|scope| scope.parse().ok()).collect(),
            owner: form.given("owner"),
            expires: form.given("expires").unwrap_or("never"),
        }
    }
}

#[derive(Template)]
#[template(path = "admin/tokens.html")]
struct TokensPage<'a> {
    frame: Frame,
    tokens: Vec<Token>,
    accounts: Vec<Account>,
    wanted: Wanted<'a>,
}

impl TokensPage<'_> {
    fn state(&self, token: &Token) -> TokenState {
        TokenState::of(token, &self.accounts)
    }

    /// Each with whether it is chosen.
    fn lifetimes(&self) -> [(&'static str, &'static str, bool); 6] {
        LIFETIMES.map(|(value, label)| (value, label, value == self.wanted.expires))
    }

    fn is_chosen_owner(&self, account: &Account) -> bool {
        self.wanted.owner == Some(&account.name)
    }
}

#[derive(Template)]
#[template(path = "admin/new_token.html")]
struct NewTokenPage<'a> {
    frame: Frame,
    wanted: Wanted<'a>,
    token: String,
    expires_at: Option<Time>,
    service_url: String,
}

async fn tokens_page(
    app: &App,
    person: &Person,
    wanted: Wanted<'_>,
    error: Option<Error>,
) -> PageResult {
    let page = TokensPage {
        frame: Frame::new(person, "/tokens", "Tokens").with_error(error),
        tokens: app.service.list_tokens(&person.caller()).await?,
        accounts: app.service.list_people(&person.caller()).await?,
        wanted,
    };
    show(&page, &page.frame)
}

async fn list(State(app): State<App>, person: Person) -> PageResult {
    let wanted = Wanted {
        name: "",
        scopes: [Scope::Read, Scope::Draft].into(),
        owner: Some(person.name()),
        expires: "never",
    };
    tokens_page(&app, &person, wanted, None).await
}

/// Answers with the token itself and no redirect, so that it is never in a URL or kept to show later.
async fn add(
    State(app): State<App>,
    person: Person,
    ServiceUrl(service_url): ServiceUrl,
    Form(form): Form,
) -> PageResult {
    let (caller, wanted) = (person.caller(), Wanted::read(&form));
    let add = async {
        let until = expiry(wanted.expires)?;
        let add = (app.service).add_token_until(
            &caller,
            wanted.name,
            &wanted.scopes,
            wanted.owner,
            until,
        );
        add.await.map(|token| (token, until))
    };
    match add.await {
        Ok((token, expires_at)) => {
            let page = NewTokenPage {
                frame: Frame::new(&person, "/tokens", "New token"),
                wanted,
                token,
                expires_at,
                service_url,
            };
            show(&page, &page.frame)
        }
        Err(error) => tokens_page(&app, &person, wanted, Some(error)).await,
    }
}

async fn revoke(State(app): State<App>, person: Person, Form(form): Form) -> PageResult {
    let caller = person.caller();
    caller.require_admin()?;
    let id: i64 = form.required("token")?;
    app.service.revoke_token(&caller, id).await?;
    go(&format!("/tokens#token-{id}"))
}
