//! Takes running headers, footers and page numbers off the pages.
//!
//! A line that is wrongly kept is only a clause too many, and one wrongly taken would be lost. So a
//! line must stand in a margin, apart from the text, and show that it belongs to the page.

use std::collections::{HashMap, HashSet};

use super::lines::{Cell, Line};
use super::{HEADING_SIZE, Page, usual};
use crate::source::pattern;
use crate::wording::single_spaced;

/// The share of a page's height, at its top and at its foot, where such lines stand.
const MARGIN: f64 = 0.16;
const MOST_LINES: usize = 4;
/// The least step to the text, in multiples of the size of the type.
const APART: f64 = 1.7;

pattern!(
    PAGE_NUMBER,
    r"(?i)^[-–—\s]*(page\s*)?(\d{1,4}|[ivx]{1,5})(\s*(?:of|/)\s*\d{1,4})?[-–—\s]*$"
);
// A browser heads each page with the time of printing.
pattern!(
    PRINTED_AT,
    r"^\d{1,4}[/.-]\d\d?[/.-]\d{1,4},? \d\d?:\d\d(?:\s[AaPp][Mm])?\s*$"
);
// The first group marks a number that counts provisions, though each may have a page to itself.
pattern!(
    NUMBER,
    r"(?i)(\b(?:section|part|article|schedule|chapter|clause|rule|annex|appendix) )?\d+"
);

/// A line in a margin.
struct Candidate {
    page: usize,
    line: usize,
    /// How far down its page it is, in points.
    level: i64,
    /// Its words with the page's number left out, in each way that this could be done.
    forms: Vec<String>,
    is_certain: bool,
    /// It is the size of a heading.
    is_large: bool,
}

pub fn remove(pages: &mut [Page]) {
    let lines = pages.iter().flat_map(|page| &page.lines);
    let size = usual(lines.map(|it| (it.size, it.text().len()))).unwrap_or(0.0);
    let candidates = Vec::from_iter((0..pages.len()).flat_map(|at| candidates(pages, at, size)));
    let is_candidate: HashSet<(usize, usize)> =
        candidates.iter().map(|it| (it.page, it.line)).collect();
    let mut text_levels: HashMap<i64, usize> = HashMap::new();
    for (at, page) in pages.iter().enumerate() {
        for (_, line) in
            (page.lines.iter().enumerate()).filter(|(line, _)| !is_candidate.contains(&(at, *line)))
        {
            *text_levels.entry(level(line)).or_default() += 1;
        }
    }
    let mut seen: HashMap<(i64, &str), usize> = HashMap::new();
    for candidate in &candidates {
        for form in &candidate.forms {
            *seen.entry((candidate.level, form)).or_default() += 1;
        }
    }
    let repeats = |it: &Candidate| {
        it.forms
            .iter()
            .any(|form| seen[&(it.level, form.as_str())] > 1)
    };
    // A header that names its page's section differs from page to page, at a level where most repeat.
    let mut levels: HashMap<i64, (usize, usize)> = HashMap::new();
    for candidate in &candidates {
        let (all, repeated) = levels.entry(candidate.level).or_default();
        (*all, *repeated) = (*all + 1, *repeated + usize::from(repeats(candidate)));
    }
    let is_running = |it: &&Candidate| {
        let (all, repeated) = levels[&it.level];
        let text = text_levels.get(&it.level).copied().unwrap_or(0);
        let is_on_most_pages =
            || (it.forms.iter()).any(|form| seen[&(it.level, form.as_str())] * 2 > pages.len());
        it.is_certain
            || repeated > text && repeated * 2 > all && (!it.is_large || is_on_most_pages())
    };
    let running: HashSet<(usize, usize)> = candidates
        .iter()
        .filter(is_running)
        .map(|it| (it.page, it.line))
        .collect();
    for (at, page) in pages.iter_mut().enumerate() {
        let mut lines = 0..;
        page.lines.retain(|_| {
            lines
                .next()
                .is_some_and(|line| !running.contains(&(at, line)))
        });
    }
}

fn level(line: &Line) -> i64 {
    line.top.round() as i64
}

fn candidates(pages: &[Page], at: usize, usual_size: f64) -> Vec<Candidate> {
    let page = &pages[at];
    let mut downwards: Vec<(usize, &Line)> = page.lines.iter().enumerate().collect();
    downwards.sort_by(|(_, a), (_, b)| a.top.total_cmp(&b.top));
    let upwards = Vec::from_iter(downwards.iter().rev().copied());
    let head = set_apart(&downwards, |line| line.top < MARGIN * page.height);
    let foot = set_apart(&upwards, |line| line.top > (1.0 - MARGIN) * page.height);
    let candidate = |&(line, it): &(usize, &Line)| {
        let words = single_spaced(&it.text());
        let is_page_number = PAGE_NUMBER.captures(&words).is_some_and(|found| {
            found.get(1).or(found.get(3)).is_some()
                || found[2].parse() == Ok(at + 1)
                || found[2].starts_with(['i', 'v', 'x'])
        });
        let counts = [
            format!("{}/{}", at + 1, pages.len()),
            format!("page {} of {}", at + 1, pages.len()),
        ];
        let is_stamp = |cell: &Cell| {
            counts.contains(&cell.text.trim().to_lowercase()) || PRINTED_AT.is_match(&cell.text)
        };
        Candidate {
            page: at,
            line,
            level: level(it),
            forms: forms(&words, at),
            is_large: it.size > HEADING_SIZE * usual_size,
            is_certain: it.artifact || is_page_number || it.cells.iter().any(is_stamp),
        }
    };
    let is_text = |(_, it): &&(usize, &Line)| it.size > 0.0;
    head.iter()
        .chain(foot)
        .filter(is_text)
        .map(candidate)
        .collect()
}

/// The lines from one edge of the page up to the last wide gap within its margin.
fn set_apart<'l, 'p>(
    lines: &'l [(usize, &'p Line)],
    in_margin: impl Fn(&Line) -> bool,
) -> &'l [(usize, &'p Line)] {
    let within = lines
        .iter()
        .take(MOST_LINES)
        .take_while(|(_, line)| in_margin(line))
        .count();
    let is_apart = |at: &usize| {
        let line = lines[*at].1;
        line.artifact
            || lines
                .get(at + 1)
                .is_none_or(|(_, next)| (next.top - line.top).abs() > APART * line.size)
    };
    &lines[..(0..within).rfind(is_apart).map_or(0, |last| last + 1)]
}

/// The words as they are, and with each number as its distance from the page's own.
fn forms(words: &str, page: usize) -> Vec<String> {
    let numbers = NUMBER.captures_iter(words).filter(|it| it.get(1).is_none());
    let numbered = numbers.map(|it| it.get_match()).filter_map(|found| {
        let offset = found.as_str().parse::<i64>().ok()? - page as i64;
        Some(format!(
            "{}\0{offset}\0{}",
            &words[..found.start()],
            &words[found.end()..]
        ))
    });
    numbered.chain([words.to_owned()]).collect()
}
