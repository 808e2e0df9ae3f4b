//! The links under a list that the service gives a page at a time.

use super::form::Fields;
use super::page::link;
use crate::service::paging::Paging;

/// The page of a list that a query string asks for.
pub fn paging(query: &Fields) -> Paging {
    Paging {
        cursor: query.given("cursor").map(str::to_owned),
        limit: None,
    }
}

/// The first so many of a list.
pub fn first(limit: i64) -> Paging {
    let (cursor, limit) = (None, Some(limit));
    Paging { cursor, limit }
}

pub struct PageLinks {
    /// Each is `None` where there is no such page to go to.
    pub first: Option<String>,
    pub next: Option<String>,
}

impl PageLinks {
    /// `filters` are carried from page to page.
    pub fn new(path: &str, filters: &[(&str, &str)], shown: &Paging, next: Option<&str>) -> Self {
        Self {
            first: shown.cursor.is_some().then(|| link(path, filters)),
            next: next.map(|cursor| link(path, &[filters, &[("cursor", cursor)]].concat())),
        }
    }
}
