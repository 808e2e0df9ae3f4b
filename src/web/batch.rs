//! Running a sheet of cases. Runs are for good, so the sheet is first shown as it was read.

mod results;

use askama::Template;
use axum::Router;
use axum::extract::{Path, State};
use axum::routing::get;
use serde_json::Value;
use uuid::Uuid;

use super::cursor::{self, PageLinks};
use super::draft_head::{DraftHead, Tab};
use super::form::{Fields, Form, Query, carry};
use super::page::{Frame, PageResult, go, link, show};
use super::values::in_words;
use super::visitor::Reviewer;
use crate::batch::{self, Cases, Column, MAX_ROWS};
use crate::files::{hash_fields, sha256};
use crate::grid::{DateOrder, DecimalMark, Locale};
use crate::http::{App, download};
use crate::rules::Rules;
use crate::service::batches::{BatchRequest, Given};
use crate::service::caller::{Person, RepeatKey};
use crate::service::{Error, Result, Service};
use crate::store::batches::Batch;
use crate::wording::{grouped, list};

const ROWS_SHOWN: usize = 10;
const FAULTS_SHOWN: usize = 50;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/drafts/{name}/batches", get(show_form).post(take_sheet))
        .merge(results::routes())
}

#[derive(Template)]
#[template(path = "batch/form.html")]
struct BatchPage {
    frame: Frame,
    head: DraftHead,
    typed: Fields,
    /// The functions to choose from, where the rules in force have several.
    functions: Vec<String>,
    /// What a sheet must hold, or why none can be run.
    form: Result<batch::Form, String>,
    reading: Option<Reading>,
    earlier: Vec<Batch>,
    pages: PageLinks,
}

/// An uploaded sheet, which the page carries until it is run.
struct Reading {
    encoded: String,
    /// Makes a second press of the button harmless.
    key: String,
    cases: Cases,
}

/// To someone who writes decimal commas, 1500 shown as 1,500 would be one and a half.
fn as_read(value: &Value) -> String {
    match value {
        Value::Number(number) => number.to_string(),
        _ => in_words(value),
    }
}

impl Reading {
    /// What settled them may be far below the rows that are shown.
    fn habits(&self) -> Vec<&'static str> {
        let numbers = self.cases.locale.decimal.map(|mark| match mark {
            DecimalMark::Point => "Numbers are read with a decimal point: 1,500 is 1500.",
            DecimalMark::Comma => "Numbers are read with a decimal comma: 1.500 is 1500.",
        });
        let dates = self.cases.locale.dates.map(|order| match order {
            DateOrder::DayFirst => "Dates are read day first: 03/04 is 3 April.",
            DateOrder::MonthFirst => "Dates are read month first: 03/04 is 4 March.",
        });
        numbers.into_iter().chain(dates).collect()
    }

    fn facts(&self) -> impl Iterator<Item = &Column> {
        self.cases.facts.iter().flatten()
    }

    fn unused(&self) -> String {
        let columns = self.cases.headings.iter().zip(&self.cases.facts);
        let unused = columns.filter(|(heading, fact)| fact.is_none() && !heading.is_empty());
        list(unused.map(|(heading, _)| format!("“{heading}”")))
    }

    fn readable(&self) -> usize {
        self.cases
            .rows
            .iter()
            .filter(|it| it.inputs.is_ok())
            .count()
    }

    /// The first rows that can be read: each one's number, and its facts in words.
    fn first_rows(&self) -> Vec<(usize, Vec<String>)> {
        let rows = self.cases.rows.iter().filter_map(|row| {
            let inputs = row.inputs.as_ref().ok()?;
            let value = |fact: &Column| fact.path.iter().try_fold(inputs, |it, key| it.get(key));
            let words = |fact| value(fact).map_or("left out".to_owned(), as_read);
            Some((row.number, self.facts().map(words).collect()))
        });
        rows.take(ROWS_SHOWN).collect()
    }

    fn faults(&self) -> Vec<&str> {
        let faults = self
            .cases
            .rows
            .iter()
            .filter_map(|it| it.inputs.as_ref().err());
        faults
            .take(FAULTS_SHOWN)
            .map(|it| it.detail.as_str())
            .collect()
    }
}

impl BatchPage {
    async fn new(service: &Service, person: &Person, name: &str, typed: Fields) -> Result<Self> {
        let caller = person.caller();
        let view = service.draft(&caller, name, None).await?;
        let frame = Frame::new(person, "/drafts", format!("Batches of {name}"));
        let (mut functions, mut form) = (
            Vec::new(),
            Err("Nothing runs until a person signs a revision.".to_owned()),
        );
        if let Some(revision) = view.draft().in_force {
            let policy = service.content(&caller, name, revision).await?.policy;
            let offered = Rules::of(&*policy)
                .map(Rules::functions)
                .filter(|it| it.len() > 1);
            functions.extend(offered.into_iter().flatten().map(|it| it.name.clone()));
            form = batch::Form::of(&*policy, typed.given("function"));
        }
        let paging = cursor::paging(&typed);
        let earlier = service.list_batches(&caller, name, &paging).await?;
        let path = format!("/drafts/{name}/batches");
        Ok(Self {
            head: DraftHead::new(&view, &frame, Tab::Runs),
            frame,
            typed,
            functions,
            form,
            reading: None,
            pages: PageLinks::new(&path, &[], &paging, earlier.next.as_deref()),
            earlier: earlier.items,
        })
    }

    fn most_rows(&self) -> String {
        grouped(MAX_ROWS)
    }

    fn href(&self, function: &str, blank: &str) -> String {
        let path = format!("/drafts/{}/batches", self.head.name);
        link(&path, &[("function", function), ("blank", blank)])
    }

    fn sheet(&self) -> Result<Vec<u8>> {
        let uploaded = self.typed.uploads.first().map(|it| it.bytes.to_vec());
        let sheet = uploaded.or_else(|| self.typed.carried("sheet"));
        sheet.ok_or_else(|| Error::in_field("file", "Choose a CSV file."))
    }

    fn request(&self, sheet: Vec<u8>) -> Result<BatchRequest> {
        let locale = Locale {
            decimal: self.typed.optional("decimal")?,
            dates: self.typed.optional("dates")?,
        };
        Ok(BatchRequest {
            given: Given::Csv(sheet, locale),
            revision: Some(self.typed.required("revision")?),
            function: self.typed.given("function").map(str::to_owned),
        })
    }

    async fn read(&mut self, service: &Service, person: &Person) -> Result<()> {
        let sheet = self.sheet()?;
        let encoded = carry(&sheet);
        let request = self.request(sheet)?;
        self.reading = Some(Reading {
            cases: service
                .read_batch(&person.caller(), &self.head.name, request)
                .await?,
            encoded,
            key: Uuid::now_v7().to_string(),
        });
        Ok(())
    }

    /// Gives the batch's id.
    async fn run(&self, service: &Service, person: &Person) -> Result<String> {
        let (sheet, mut caller) = (self.sheet()?, person.caller());
        caller.repeat = self.typed.given("key").map(|key| RepeatKey {
            key: key.to_owned(),
            request_hash: hash_fields([&*self.head.name, &sha256(&sheet)]),
        });
        service
            .record_batch(&caller, &self.head.name, self.request(sheet)?)
            .await
    }
}

async fn show_form(
    State(app): State<App>,
    person: Person,
    Path(name): Path<String>,
    Query(query): Query,
) -> PageResult {
    let page = BatchPage::new(&app.service, &person, &name, query).await?;
    match &page.form {
        Ok(form) if page.typed.has("blank") => Ok(download(
            &format!("{name}.csv"),
            batch::results::blank(form),
        )),
        _ => show(&page, &page.frame),
    }
}

async fn take_sheet(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Path(name): Path<String>,
    Form(form): Form,
) -> PageResult {
    let mut page = BatchPage::new(&app.service, &person, &name, form).await?;
    page.frame.error = match page.typed.text("action") {
        "run" => match page.run(&app.service, &person).await {
            Ok(id) => return go(&format!("/batches/{id}")),
            Err(error) => Some(error),
        },
        _ => page.read(&app.service, &person).await.err(),
    };
    app.service
        .compute(move || show(&page, &page.frame))
        .await?
}
