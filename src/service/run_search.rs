//! Filters recorded runs, for lists and for exports.

pub mod export;
mod outputs;

use std::time::Duration;

use self::outputs::WantedOutput;
use super::caller::Caller;
use super::paging::{Page, Paging};
use super::{Error, Result, Service, drafts};
use crate::grid::{self, Locale};
use crate::party::{Party, Scope};
use crate::store::run_search::{RunFilter, RunRow};
use crate::store::runs::RunSummary;
use crate::time::Time;
use crate::wording::{excerpt, list};

/// Outputs have no index, so a page of a search by output looks at no more runs than this.
const MAX_EXAMINED: usize = 100_000;
const ROWS_PER_READ: usize = 500;
const REST_OF_DAY: Duration = Duration::from_micros(86_400_000_000 - 1);

/// A search as it was typed. Whatever is blank matches every run.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct RunSearch {
    pub draft: String,
    pub revision: String,
    pub from: String,
    pub to: String,
    pub caller: String,
    pub status: String,
    pub output: String,
    pub value: String,
}

/// A search, once it has been understood.
struct Sieve {
    filter: RunFilter,
    output: Option<WantedOutput>,
}

fn given(text: &str) -> Option<&str> {
    Some(text.trim()).filter(|text| !text.is_empty())
}

fn parse<T: std::str::FromStr>(field: &str, text: &str, remedy: &str) -> Result<Option<T>> {
    let refuse = |_| {
        Error::in_field(
            field,
            format!("“{}” is no {field}. {remedy}", excerpt(text)),
        )
    };
    (given(text).map(|text| text.parse().map_err(refuse))).transpose()
}

/// A moment, or else the moment that is `into_day` after the start of a day in UTC.
fn moment(field: &str, text: &str, into_day: Duration) -> Result<Option<Time>> {
    let Some(text) = given(text) else {
        return Ok(None);
    };
    if let Ok(at) = text.parse() {
        return Ok(Some(at));
    }
    // A time of day without its zone must not be read as the whole day.
    let day = Locale::default()
        .date(text)
        .ok()
        .filter(|_| !text.contains(':'));
    match day.and_then(|day| format!("{day}T00:00:00Z").parse::<Time>().ok()) {
        Some(start) => Ok(Some(start.plus(into_day))),
        None => Err(Error::in_field(
            field,
            format!(
                "“{}” is not one certain date. Write it as 2027-04-01, or as 2027-04-01T09:30:00Z.",
                excerpt(text)
            ),
        )),
    }
}

/// By name, or as `agent:name` or `person:name`. Letter case counts only where it must.
fn find_caller(typed: &str, callers: &[Party]) -> Result<Party> {
    for fold in [str::to_owned as fn(&str) -> String, str::to_lowercase] {
        let is_meant = |party: &&Party| {
            let names = [party.name.clone(), party.to_string(), party.label()];
            names.iter().any(|name| fold(name) == fold(typed))
        };
        match Vec::from_iter(callers.iter().filter(is_meant)).as_slice() {
            [] => {}
            [only] => return Ok((*only).clone()),
            several => {
                let message = format!("{} have that name. Give one of those.", list(several));
                return Err(Error::in_field("caller", message));
            }
        }
    }
    // Nobody of that name has asked for a run, so this matches none.
    Ok(Party::agent(typed))
}

impl Service {
    async fn sieve(&self, caller: &Caller, search: &RunSearch) -> Result<Sieve> {
        caller.require(Scope::Read)?;
        let statuses = "Give completed or awaiting_judgement. To find a result, give its value.";
        let mut filter = RunFilter {
            revision: parse("revision", &search.revision, "Give its number.")?,
            status: parse("status", &grid::key(&search.status), statuses)?,
            from: moment("from", &search.from, Duration::ZERO)?,
            to: moment("to", &search.to, REST_OF_DAY)?,
            ..RunFilter::default()
        };
        if (filter.from.zip(filter.to)).is_some_and(|(from, to)| from > to) {
            return Err(Error::in_field("to", "The dates end before they start."));
        }
        let output = WantedOutput::read(given(&search.output), given(&search.value))?;
        let mut conn = self.store.read().await?;
        if let Some(name) = given(&search.draft) {
            let name = (conn.similar_draft_name(name).await?).unwrap_or_else(|| name.to_owned());
            let draft = drafts::find(&mut conn, &name).await;
            filter.draft = Some(draft.map_err(|error| error.about("draft"))?.id);
        } else if filter.revision.is_some() {
            let message = "Each draft numbers its own revisions, so name the draft too.";
            return Err(Error::in_field("draft", message));
        }
        if let Some(typed) = given(&search.caller) {
            filter.caller = Some(find_caller(typed, &conn.run_callers().await?)?);
        }
        Ok(Sieve { filter, output })
    }

    /// Up to `most` matches, and where to go on from if there may be more.
    async fn sift(
        &self,
        sieve: &Sieve,
        with_inputs: bool,
        mut before: Option<String>,
        most: usize,
    ) -> Result<Page<RunRow>> {
        let per_read = match sieve.output {
            Some(_) => ROWS_PER_READ,
            None => most + 1,
        };
        let mut items = Vec::new();
        for _ in 0..MAX_EXAMINED / per_read {
            let mut conn = self.store.read().await?;
            let rows = conn.search_runs(
                &sieve.filter,
                with_inputs,
                before.as_deref(),
                per_read as i64,
            );
            let rows = rows.await?;
            let is_last = rows.len() < per_read;
            for row in rows {
                let outputs = row.summary.outputs.as_deref();
                let matches = sieve.output.as_ref().is_none_or(|it| it.is_in(outputs));
                if matches && items.len() == most {
                    return Ok(Page {
                        items,
                        next: before,
                    });
                }
                before = Some(row.summary.id.clone());
                items.extend(matches.then_some(row));
            }
            if is_last {
                return Ok(Page { items, next: None });
            }
        }
        Ok(Page {
            items,
            next: before,
        })
    }

    /// Newest first. A search by output can give a short or empty page that still has a `next`.
    pub async fn search_runs(
        &self,
        caller: &Caller,
        search: &RunSearch,
        paging: &Paging,
    ) -> Result<Page<RunSummary>> {
        let sieve = self.sieve(caller, search).await?;
        let before = paging.key().map(str::to_owned);
        let most = paging.rows_to_fetch() as usize - 1;
        let page = self.sift(&sieve, false, before, most).await?;
        Ok(page.map(|row| row.summary))
    }
}
