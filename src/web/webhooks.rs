//! An admin's pages for outgoing webhooks: the list, and each one with its delivery log.

use askama::Template;
use axum::Router;
use axum::extract::{Path, State};
use axum::routing::get;
use strum::VariantArray;

use super::cursor::{PageLinks, paging};
use super::form::{Fields, Form, Query};
use super::page::{Frame, PageResult, go, show};
use crate::event::{Format, Topic};
use crate::http::App;
use crate::service::Error;
use crate::service::caller::Person;
use crate::service::webhooks::Change;
use crate::store::webhooks::{Delivery, Destination, Setup};
use crate::time::Time;

const SECTION: &str = "/webhooks";

pub fn routes() -> Router<App> {
    Router::new()
        .route(SECTION, get(list).post(add))
        .route("/webhooks/{id}", get(view).post(act))
}

fn typed(form: &Fields) -> Setup {
    Setup {
        name: form.text("name").to_owned(),
        url: form.text("url").to_owned(),
        format: form.text("format").parse().unwrap_or(Format::Event),
        topics: (form.all("topics").iter())
            .filter_map(|it| it.parse().ok())
            .collect(),
    }
}

#[derive(Template)]
#[template(path = "admin/webhooks.html")]
struct ListPage {
    frame: Frame,
    destinations: Vec<(Destination, Option<Delivery>)>,
    setup: Setup,
}

#[derive(Template)]
#[template(path = "admin/webhook.html")]
struct WebhookPage {
    frame: Frame,
    destination: Destination,
    paused_until: Option<Time>,
    log: Vec<Delivery>,
    pages: PageLinks,
    setup: Setup,
    saved: bool,
    public_url: String,
}

impl WebhookPage {
    fn body(&self, delivery: &Delivery) -> String {
        format!(
            "{:#}",
            delivery
                .event
                .body(self.destination.setup.format, &self.public_url)
        )
    }
}

#[derive(Template)]
#[template(path = "admin/webhook_secret.html")]
struct SecretPage {
    frame: Frame,
    destination: Destination,
}

/// Answered with no redirect, so that the secret is never in a URL or kept to show later.
fn secret_page(person: &Person, destination: Destination) -> PageResult {
    let frame = Frame::new(person, SECTION, "Signing secret");
    let page = SecretPage { frame, destination };
    show(&page, &page.frame)
}

async fn list_page(app: &App, person: &Person, setup: Setup, error: Option<Error>) -> PageResult {
    let page = ListPage {
        frame: Frame::new(person, SECTION, "Webhooks").with_error(error),
        destinations: app.service.list_destinations(&person.caller()).await?,
        setup,
    };
    show(&page, &page.frame)
}

async fn list(State(app): State<App>, person: Person) -> PageResult {
    let setup = Setup {
        topics: Topic::VARIANTS.iter().copied().collect(),
        ..typed(&Fields::default())
    };
    list_page(&app, &person, setup, None).await
}

async fn add(State(app): State<App>, person: Person, Form(form): Form) -> PageResult {
    let setup = typed(&form);
    match app.service.add_destination(&person.caller(), &setup).await {
        Ok(destination) => secret_page(&person, destination),
        Err(error) => list_page(&app, &person, setup, Some(error)).await,
    }
}

/// `fields` are the query, or else the form that `error` refused.
async fn webhook_page(
    app: &App,
    person: &Person,
    id: &str,
    fields: &Fields,
    error: Option<Error>,
) -> PageResult {
    let paging = paging(fields);
    let (destination, log) = app
        .service
        .destination(&person.caller(), id, &paging)
        .await?;
    let page = WebhookPage {
        setup: match error.is_some() && fields.has("url") {
            true => typed(fields),
            false => destination.setup.0.clone(),
        },
        frame: Frame::new(person, SECTION, &destination.setup.name).with_error(error),
        paused_until: destination.paused_until.filter(|at| *at > Time::now()),
        pages: PageLinks::new(&destination.page(), &[], &paging, log.next.as_deref()),
        log: log.items,
        saved: fields.has("saved"),
        public_url: app.service.public_link(""),
        destination,
    };
    show(&page, &page.frame)
}

async fn view(
    State(app): State<App>,
    person: Person,
    Path(id): Path<String>,
    Query(query): Query,
) -> PageResult {
    webhook_page(&app, &person, &id, &query, None).await
}

async fn act(
    State(app): State<App>,
    person: Person,
    Path(id): Path<String>,
    Form(form): Form,
) -> PageResult {
    let (service, caller) = (&app.service, person.caller());
    let change = |change| service.change_destination(&caller, &id, change);
    let here = format!("{SECTION}/{id}");
    let then = match form.text("do") {
        "secret" => return secret_page(&person, change(Change::NewSecret).await?),
        "save" => (change(Change::Setup(typed(&form))).await).map(|_| here + "?saved"),
        "stop" => change(Change::Stop).await.map(|_| here),
        "start" => change(Change::Start).await.map(|_| here),
        "send" => (service
            .send_by_hand(&caller, &id, form.given("again"))
            .await)
            .map(|()| here),
        "remove" => (service.remove_destination(&caller, &id).await).map(|()| SECTION.to_owned()),
        _ => Err(Error::invalid(
            "invalid_request",
            "The form does not say what to do.",
        )),
    };
    match then {
        Ok(path) => go(&path),
        Err(error) => webhook_page(&app, &person, &id, &form, Some(error)).await,
    }
}
