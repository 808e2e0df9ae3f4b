//! Numbered pages of a long list that is held whole.

use std::ops::Range;

use askama::Template;

#[derive(Template)]
#[template(path = "page_range.html")]
pub struct Pager {
    /// What is listed, with a capital: "Lines".
    noun: &'static str,
    /// The indexes of the items on this page.
    pub shown: Range<usize>,
    total: usize,
    earlier: Option<String>,
    later: Option<String>,
}

impl askama::filters::HtmlSafe for Pager {}

impl Pager {
    /// Pages count from 1. One past either end gives the nearest.
    pub fn new(
        noun: &'static str,
        total: usize,
        size: usize,
        page: usize,
        address: impl Fn(usize) -> String,
    ) -> Self {
        let pages = total.div_ceil(size).max(1);
        let page = page.clamp(1, pages);
        Self {
            noun,
            shown: (page - 1) * size..total.min(page * size),
            total,
            earlier: (page > 1).then(|| address(page - 1)),
            later: (page < pages).then(|| address(page + 1)),
        }
    }
}
