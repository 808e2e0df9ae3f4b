//! The second step: which sections, under what name, by which drafter.

use std::collections::HashSet;

use askama::Template;
use axum::extract::{Path, State};

use super::outline::Outline;
use crate::http::App;
use crate::kind::Kind;
use crate::service::caller::Person;
use crate::service::drafting::{DraftingRequest, ModelOffer};
use crate::service::sources::PinnedSource;
use crate::service::{Error, Result};
use crate::store::draftings::Drafter;
use crate::store::sources::SourceVersion;
use crate::web::form::{Fields, Form, Query};
use crate::web::page::{Frame, PageResult, go, show};
use crate::web::visitor::Reviewer;
use crate::wording::count;

#[derive(Template)]
#[template(path = "drafting/choose.html")]
struct ChoosePage {
    frame: Frame,
    upload: SourceVersion,
    outline: Outline,
    /// The chosen sections that have no box in the outline.
    others: String,
    name: String,
    model: Option<ModelOffer>,
    by_model: bool,
    as_criteria: bool,
}

/// What the form holds.
struct Choices {
    name: String,
    sections: Vec<String>,
    drafter: Option<Drafter>,
    kind: Option<Kind>,
}

impl Choices {
    fn read(fields: &Fields) -> Result<Self> {
        let typed = fields.text("others").split([',', ';']).map(str::trim);
        let typed = typed.filter(|it| !it.is_empty()).map(str::to_owned);
        let ticked = fields.all("section").iter().cloned();
        Ok(Self {
            name: fields.text("name").trim().to_owned(),
            sections: ticked.chain(typed).collect(),
            drafter: fields.optional("drafter")?,
            kind: fields.optional("kind")?,
        })
    }
}

/// `?again=ID` starts from the choices of an earlier drafting.
pub async fn view(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Path(sha256): Path<String>,
    Query(query): Query,
) -> PageResult {
    let caller = person.caller();
    let pinned = app.service.source(&caller, &sha256).await?;
    let choices = match query.optional("again")? {
        Some(id) => {
            let earlier = app.service.drafting(&caller, id).await?;
            Choices {
                name: earlier.name,
                drafter: Some(earlier.plan.drafter),
                kind: Some(earlier.plan.kind),
                sections: earlier.plan.0.sections,
            }
        }
        None => Choices {
            name: (app.service.suggest_draft_name(&caller, &pinned.upload.name)).await?,
            ..Choices::read(&query)?
        },
    };
    show_form(&app, person, pinned, choices, None).await
}

pub async fn submit(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Path(sha256): Path<String>,
    Form(fields): Form,
) -> PageResult {
    let (caller, choices) = (person.caller(), Choices::read(&fields)?);
    let request = DraftingRequest {
        name: choices.name.clone(),
        source_sha256: sha256.clone(),
        sections: Some(choices.sections.clone()),
        drafter: choices.drafter,
        kind: choices.kind,
        ..DraftingRequest::default()
    };
    match app.service.request_drafting(&caller, request).await {
        Ok(drafting) => go(&format!("/draftings/{}", drafting.id)),
        Err(error) => {
            let pinned = app.service.source(&caller, &sha256).await?;
            show_form(&app, person, pinned, choices, Some(error)).await
        }
    }
}

async fn show_form(
    app: &App,
    person: Person,
    PinnedSource { upload, source }: PinnedSource,
    choices: Choices,
    error: Option<Error>,
) -> PageResult {
    let model = app.service.model_offer(Kind::Decision);
    let draw = move || {
        let chosen = || choices.sections.iter().map(String::as_str);
        let outline = Outline::of(&source, &chosen().collect());
        let boxes: HashSet<&str> = outline.rows.iter().map(|row| row.id.as_str()).collect();
        let others: Vec<&str> = chosen().filter(|it| !boxes.contains(it)).collect();
        let title = format!("Draft from {}", upload.name);
        let page = ChoosePage {
            frame: Frame::new(&person, "/drafts", title).with_error(error),
            others: others.join(", "),
            by_model: model.is_some() && choices.drafter == Some(Drafter::Model),
            as_criteria: choices.kind == Some(Kind::Criteria),
            name: choices.name,
            upload,
            outline,
            model,
        };
        show(&page, &page.frame)
    };
    app.service.compute(draw).await?
}
