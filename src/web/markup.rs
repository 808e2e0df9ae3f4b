//! Pieces that pages are put together from: links, element ids, pagers and rendered templates.

use std::fmt::{self, Write};
use std::ops::Range;

use askama::Template;
use askama::filters::HtmlSafe;

use super::form::Fields;
use crate::service::{Error, Result};
use crate::wording::grouped;

#[derive(Debug, Clone)]
pub struct Link {
    pub href: String,
    pub text: String,
}

impl Link {
    pub fn new(href: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            href: href.into(),
            text: text.into(),
        }
    }
}

/// What a template gave, to be placed in another. Only a template can make one, so users' text
/// in it has been escaped.
#[derive(Debug, Default)]
pub struct Markup(String);

impl Markup {
    pub fn of(template: &impl Template) -> Result<Self> {
        template.render().map(Self).map_err(Error::internal)
    }

    pub fn is_empty(&self) -> bool {
        self.0.trim().is_empty()
    }
}

impl fmt::Display for Markup {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl HtmlSafe for Markup {}

/// An id made from users' text, which also stands in a URL as it is. No two names share one.
pub fn element_id(sort: &str, names: &[&str]) -> String {
    let mut id = sort.to_owned();
    for name in names {
        id.push(':');
        for byte in name.bytes() {
            if byte.is_ascii_alphanumeric() || b"()./_-~".contains(&byte) {
                id.push(byte.into());
            } else {
                let _ = write!(id, "!{byte:02x}");
            }
        }
    }
    id
}

/// One page of a list that is held whole.
#[derive(Debug, Clone, Copy)]
pub struct Window {
    /// From 1.
    pub page: usize,
    size: usize,
    total: usize,
}

impl Window {
    /// A page past either end is the page at that end.
    pub fn new(page: usize, size: usize, total: usize) -> Self {
        Self {
            page: page.clamp(1, total.div_ceil(size).max(1)),
            size,
            total,
        }
    }

    /// The page that a field of a query or form asks for, or else the first.
    pub fn asked(fields: &Fields, name: &str, size: usize, total: usize) -> Result<Self> {
        Ok(Self::new(fields.optional(name)?.unwrap_or(1), size, total))
    }

    /// The page that an item is on.
    pub fn page_of(index: usize, size: usize) -> usize {
        index / size + 1
    }

    pub fn range(&self) -> Range<usize> {
        (self.page - 1) * self.size..(self.page * self.size).min(self.total)
    }

    /// Links to the pages near this one and at each end. Empty where there is only one page.
    pub fn pager(&self, noun: &str, href: impl Fn(usize) -> String) -> Result<Markup> {
        let last = self.total.div_ceil(self.size);
        if last < 2 {
            return Ok(Markup::default());
        }
        let shown =
            (1..=last).filter(|page| [1, last].contains(page) || page.abs_diff(self.page) <= 2);
        let mut pages = Vec::new();
        let mut before = 0;
        for page in shown {
            pages.push(PageLink {
                page,
                href: href(page),
                after_gap: page > before + 1,
            });
            before = page;
        }
        let next = (self.page < last).then(|| href(self.page + 1));
        Markup::of(&Pager {
            noun,
            window: self,
            pages,
            next,
        })
    }
}

struct PageLink {
    page: usize,
    href: String,
    after_gap: bool,
}

#[derive(Template)]
#[template(path = "pager.html")]
struct Pager<'a> {
    noun: &'a str,
    window: &'a Window,
    pages: Vec<PageLink>,
    next: Option<String>,
}

impl Pager<'_> {
    /// Such as "1 to 200 of 10,000".
    fn extent(&self) -> String {
        let (range, total) = (self.window.range(), self.window.total);
        let [first, last, total] = [range.start + 1, range.end, total].map(grouped);
        format!("{first} to {last} of {total}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn element_ids_are_readable_and_distinct() {
        assert_eq!(element_id("clause", &["6(4)(e)"]), "clause:6(4)(e)");
        assert_eq!(element_id("rule", &["a b", "#é"]), "rule:a!20b:!23!c3!a9");
        assert_ne!(
            element_id("rule", &["a:b", "c"]),
            element_id("rule", &["a", "b:c"])
        );
        assert_ne!(element_id("rule", &["a b"]), element_id("rule", &["a!20b"]));
    }

    #[test]
    fn a_page_past_either_end_is_the_page_at_that_end() {
        assert_eq!(Window::new(0, 10, 25).range(), 0..10);
        assert_eq!(Window::new(usize::MAX, 10, 25).range(), 20..25);
        assert_eq!(Window::new(2, 10, 0).range(), 0..0);
    }
}
