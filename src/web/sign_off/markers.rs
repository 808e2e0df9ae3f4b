//! The form's acknowledgements: a checkbox for each unmapped clause, by section where there are many.

use std::collections::BTreeSet;

use super::Together;
use crate::finding::Reason;
use crate::review::signing::MarkerItem;
use crate::source::{Clause, Role, Source};
use crate::web::form::Fields;
use crate::wording::list;

/// Up to this many markers stand in one open list.
const ORDINARY_SIZE: usize = 40;

/// More than this many are folded into their sections.
const MOST_UNFOLDED: usize = 150;

/// Short sections are joined to their neighbours, to hold this many markers at least…
const SECTION_SIZE: usize = 10;
/// …and so that a long source has about this many sections at most.
const SECTIONS: usize = 30;

pub struct Markers {
    pub total: usize,
    /// Confirms again all that this signer acknowledged before, and that has not changed.
    pub again: Option<Together>,
    pub sections: Vec<Section>,
}

pub struct Section {
    pub title: String,
    /// `None` in a list of ordinary size.
    pub together: Option<Together>,
    pub rows: Vec<Row>,
}

pub struct Row {
    pub item: MarkerItem,
    pub field: String,
    pub ticked: bool,
    /// Ticked, or covered by a choice that was made for several.
    pub acknowledged: bool,
}

impl Markers {
    pub fn new(items: &[MarkerItem], source: Option<&Source>, typed: &Fields) -> Self {
        let unchanged: Vec<&str> = (items.iter())
            .filter(|item| item.acknowledged_in.is_some())
            .map(|item| item.key.as_str())
            .collect();
        let again = (!unchanged.is_empty()).then(|| Together::new(unchanged.into_iter(), typed));
        let confirmed_again = again.as_ref().is_some_and(|again| again.chosen);

        let is_long = items.len() > ORDINARY_SIZE;
        let section = |(title, items): (String, &[MarkerItem])| {
            let keys = items.iter().map(|item| item.key.as_str());
            let together = is_long.then(|| Together::new(keys, typed));
            let all = together.as_ref().is_some_and(|together| together.chosen);
            let row = |item: &MarkerItem| {
                let field = format!("acknowledge-{}", item.key);
                let ticked = typed.given(&field).is_some();
                let confirmed = confirmed_again && item.acknowledged_in.is_some();
                Row {
                    item: item.clone(),
                    field,
                    ticked,
                    acknowledged: ticked || all || confirmed,
                }
            };
            Section {
                title,
                together,
                rows: items.iter().map(row).collect(),
            }
        };
        let parts = if is_long {
            by_section(items, source)
        } else {
            vec![(String::new(), items)]
        };
        Self {
            total: items.len(),
            again,
            sections: parts.into_iter().map(section).collect(),
        }
    }

    pub fn is_folded(&self) -> bool {
        self.total > MOST_UNFOLDED
    }

    pub fn acknowledged(&self) -> BTreeSet<String> {
        let rows = self.sections.iter().flat_map(|section| &section.rows);
        rows.filter(|row| row.acknowledged)
            .map(|row| row.item.key.clone())
            .collect()
    }
}

impl Section {
    pub fn is_settled(&self) -> bool {
        self.rows.iter().all(|row| row.acknowledged)
    }

    /// Such as `2 left to discretion and 9 unaddressed`.
    pub fn tally(&self) -> String {
        let reasons = [
            Reason::Discretion,
            Reason::Unaddressed,
            Reason::Unsupported,
            Reason::External,
        ];
        list(reasons.into_iter().filter_map(|reason| {
            let rows = self.rows.iter();
            let number = rows.filter(|row| row.item.marker.reason == reason).count();
            (number > 0).then(|| format!("{number} {}", reason.in_words().to_lowercase()))
        }))
    }
}

/// Cuts the markers, which are in the source's order, at the ends of its sections.
fn by_section<'a>(
    items: &'a [MarkerItem],
    source: Option<&Source>,
) -> Vec<(String, &'a [MarkerItem])> {
    let titles: Vec<String> = (items.iter())
        .map(|item| {
            let id = &item.marker.clause;
            let section = source.and_then(|source| section_of(id, source));
            section.map_or_else(|| id.clone(), title)
        })
        .collect();
    let least = SECTION_SIZE.max(items.len() / SECTIONS);
    let (mut parts, mut start) = (Vec::new(), 0);
    for end in 1..=items.len() {
        let (first, last) = (&titles[start], &titles[end - 1]);
        if end == items.len() || (end - start >= least && titles[end] != *last) {
            let title = if first == last {
                first.clone()
            } else {
                format!("From “{first}” to “{last}”")
            };
            parts.push((title, &items[start..end]));
            start = end;
        }
    }
    parts
}

/// The nearest heading above a clause, or else the outermost clause that holds it.
fn section_of<'a>(id: &str, source: &'a Source) -> Option<&'a Clause> {
    let parent = |clause: &&'a Clause| match clause.role {
        Role::Heading => None,
        _ => source.clause(clause.parent.as_deref()?),
    };
    std::iter::successors(source.clause(id), parent).last()
}

fn title(section: &Clause) -> String {
    match section.role {
        Role::Heading => (format!("{} {}", section.label, section.words).trim()).to_owned(),
        _ => section.id.clone(),
    }
}
