//! A rules draft on the review page: each function in words, and then as code.

use askama::Template;

use super::highlight::Code;
use super::outline::{Section, sections};
use super::rules_in;
use crate::files::{hash_fields, sha256};
use crate::rules::TestCase;
use crate::service::Result;
use crate::service::content::Content;
use crate::web::markup::{Link, Markup};
use crate::web::review::cases::{self, Case, Expects};
use crate::web::review::desk::Desk;
use crate::web::review::parts::{Parts, line_element, rule_element};
use crate::web::review::row::Row;
use crate::wording::count;

/// With more sections than this, the pane opens with an index of them.
const FEW_SECTIONS: usize = 6;

pub fn list_parts<'a>(content: &'a Content, parts: &mut Parts<'a>) -> Result<()> {
    let rules = rules_in(content)?;
    let (file, code) = (rules.block().file.as_str(), Code::of(rules));
    let sections = sections(rules, &code);
    let digest = |section: &Section<'_>| sha256(code.text_of(section.lines.clone()));
    let digests: Vec<String> = sections.iter().map(digest).collect();
    for (section, own) in sections.iter().zip(&digests) {
        let Some(rule) = section.rule else {
            parts.add_lines(file, section.lines.clone());
            continue;
        };
        // A changed threshold in DEFAULTS changes what was checked in the functions that read it.
        let used = section.uses.iter().map(|index| digests[*index].as_str());
        let cites = section.function.into_iter().flat_map(|it| &it.cites);
        let cites = cites.map(|cite| (cite.clause.as_deref(), cite.quote.as_deref()));
        let mentions = section.function.into_iter().flat_map(|it| &it.mentions);
        let resolves = |id: &&String| {
            content
                .source()
                .is_some_and(|it| it.resolve(Some(id), None).is_ok())
        };
        parts.add_row(
            (file, rule),
            section.name.clone(),
            &hash_fields([own.as_str()].into_iter().chain(used)),
            cites.chain(
                mentions
                    .filter(resolves)
                    .map(|id| (Some(id.as_str()), None)),
            ),
        );
        parts.continue_with_lines(file, section.lines.clone());
    }
    Ok(())
}

#[derive(Template)]
#[template(path = "rules/review.html")]
struct Pane<'a> {
    file: &'a str,
    functions: String,
    /// The whole file, where the block is only a part of it.
    document: Option<String>,
    index: Vec<Link>,
    has_source: bool,
    sections: Vec<Shown<'a>>,
    cases: Markup,
}

struct Shown<'a> {
    section: &'a Section<'a>,
    /// `None` where it has no heading of its own on this page.
    row: Option<Row>,
    uses: Vec<Link>,
    try_link: Option<String>,
    listing: Markup,
}

pub fn pane(desk: &Desk<'_>) -> Result<Markup> {
    let content = &desk.papers.content;
    let rules = rules_in(content)?;
    let (file, code) = (rules.block().file.as_str(), Code::of(rules));
    let sections = sections(rules, &code);
    let element = |section: &Section<'_>| match section.rule {
        Some(rule) => rule_element(file, rule),
        None => line_element(file, section.lines.start),
    };
    let link = |section: &Section<'_>| Link::new(desk.part_href(&element(section)), &section.name);
    let mut shown = Vec::new();
    for section in &sections {
        let listing = desk.listing(file, section.lines.clone(), |line| code.spans(line))?;
        if listing.is_empty() {
            continue;
        }
        let has_row = section.rule.is_some() && desk.shows(&element(section));
        let mut row = has_row.then(|| desk.row(&element(section))).transpose()?;
        if let Some(controls) = row.as_mut().and_then(|row| row.controls.as_mut()) {
            controls.edit = Some(desk.links.edit(file));
        }
        let can_try = section.function.is_some() && desk.papers.frame.can_review();
        shown.push(Shown {
            section,
            row,
            uses: section.uses.iter().map(|it| link(&sections[*it])).collect(),
            try_link: can_try.then(|| desk.links.page("/preview", &[("function", &section.name)])),
            listing,
        });
    }
    let indexed = sections.iter().filter(|_| sections.len() > FEW_SECTIONS);
    Markup::of(&Pane {
        file,
        functions: count(rules.functions().len(), "function"),
        document: (rules.block().first_line > 1).then(|| desk.links.file(file)),
        index: indexed.map(link).collect(),
        has_source: desk.source().is_some(),
        sections: shown,
        cases: cases::draw(desk, rules.tests().iter().map(case).collect(), None)?,
    })
}

fn case(test: &TestCase) -> Case<'_> {
    let alone = test.expect.as_object().filter(|fields| fields.len() == 1);
    let error = alone.and_then(|fields| fields.get("error")?.as_str());
    Case {
        name: &test.name,
        file: &test.file,
        line: test.line,
        function: Some(&test.function),
        inputs: &test.inputs,
        expect: error.map_or(Expects::Outputs(&test.expect), Expects::Error),
    }
}
