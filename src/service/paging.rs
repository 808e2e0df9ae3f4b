//! Lists come a page at a time.

use serde::{Deserialize, Serialize};

use super::{Error, Result};

const DEFAULT_LIMIT: i64 = 50;
const MAX_LIMIT: i64 = 500;

/// Which page of a list is wanted.
#[derive(Debug, Clone, Default, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// The `next` of the page before.
    pub cursor: Option<String>,
    /// 50 by default, and 500 at most.
    pub limit: Option<i64>,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// The cursor of the next page, if there is one.
    pub next: Option<String>,
}

impl Paging {
    fn size(&self) -> i64 {
        self.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, MAX_LIMIT)
    }

    /// One more than a page holds: the extra row shows whether another page follows.
    pub(super) fn rows_to_fetch(&self) -> i64 {
        self.size() + 1
    }

    /// The cursor of a list that is keyed by text, or `None` on the first page.
    pub(super) fn key(&self) -> Option<&str> {
        self.cursor.as_deref().filter(|cursor| !cursor.is_empty())
    }

    /// The cursor of a list that is keyed by number, or `start` on the first page.
    pub(super) fn number(&self, start: i64) -> Result<i64> {
        let Some(cursor) = self.key() else {
            return Ok(start);
        };
        let number = cursor.parse::<u32>().map(i64::from);
        number.map_err(|_| Error::in_field("cursor", "The cursor is not one that this list gave."))
    }

    /// Cuts fetched rows down to a page. `cursor` is asked about the page's last row.
    pub(super) fn page<T>(&self, mut items: Vec<T>, cursor: impl FnOnce(&T) -> String) -> Page<T> {
        let more = items.len() as i64 > self.size();
        items.truncate(self.size() as usize);
        Page {
            next: items.last().filter(|_| more).map(cursor),
            items,
        }
    }

    /// For lists whose cursor counts the rows passed.
    pub(super) fn page_at<T>(&self, items: Vec<T>, offset: i64) -> Page<T> {
        self.page(items, |_| (offset + self.size()).to_string())
    }

    /// Pages a list that is held whole.
    pub fn slice<T>(&self, items: impl IntoIterator<Item = T>) -> Result<Page<T>> {
        let offset = self.number(0)?;
        let rows = items
            .into_iter()
            .skip(offset as usize)
            .take(self.rows_to_fetch() as usize);
        Ok(self.page_at(rows.collect(), offset))
    }
}

impl<T> Page<T> {
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Page<U> {
        Page {
            items: self.items.into_iter().map(convert).collect(),
            next: self.next,
        }
    }
}
