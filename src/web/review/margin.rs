//! What the review page says beside each clause: whether it is mapped, by what, and if not, why.

use std::collections::BTreeSet;
use std::ops::Range;

use askama::Template;
use indexmap::IndexMap;

use super::desk::Desk;
use super::parts::Part;
use super::remarks::Slot;
use crate::finding::Marker;
use crate::report::UNADDRESSED_NOTE;
use crate::review::anchor::Anchor;
use crate::service::Result;
use crate::service::drafts::DraftView;
use crate::source::{Clause, Role, Source};
use crate::web::clauses::{self, Margin};
use crate::web::markup::{Link, Markup};
use crate::wording::list;

/// How many of the rules that cite a clause are linked from it.
const CITING_LINKS: usize = 12;

/// How a revision stands to each clause.
pub struct Coverage<'a> {
    /// By clause, in the order of the source.
    pub marked: IndexMap<&'a str, Vec<&'a Marker>>,
    pub cited: &'a BTreeSet<String>,
    /// Who has signed, and so has acknowledged every marker.
    pub set_aside_by: Option<String>,
}

impl<'a> Coverage<'a> {
    pub fn of(view: &'a DraftView) -> Self {
        let mut marked: IndexMap<&str, Vec<&Marker>> = IndexMap::new();
        for marker in &view.report.unmapped {
            marked.entry(&marker.clause).or_default().push(marker);
        }
        let signers = &view.provenance.reviewed_by;
        Self {
            marked,
            cited: &view.report.cited,
            set_aside_by: (!signers.is_empty()).then(|| list(signers)),
        }
    }

    /// A clause's classes, and its state as a symbol and words.
    fn state(&self, id: &str) -> (&'static str, String) {
        match (
            self.marked.contains_key(id),
            self.cited.contains(id),
            &self.set_aside_by,
        ) {
            (false, false, _) => ("", String::new()),
            (false, true, _) => ("mapped", "✓ Mapped".to_owned()),
            (true, false, None) => ("unmapped", "○ Unmapped".to_owned()),
            (true, true, None) => ("partly-mapped", "◐ Partly mapped".to_owned()),
            (true, false, Some(by)) => ("unmapped set-aside", format!("○ Set aside by {by}")),
            (true, true, Some(by)) => (
                "partly-mapped set-aside",
                format!("◐ Partly mapped; the rest set aside by {by}"),
            ),
        }
    }
}

#[derive(Template)]
#[template(path = "review/margin.html")]
struct ClauseNotes<'a> {
    id: &'a str,
    state: String,
    markers: &'a [&'a Marker],
    citing: Vec<Link>,
    more_citing: usize,
    comment: Option<String>,
    remarks: Markup,
}

impl ClauseNotes<'_> {
    /// The service's own note is left out: it says no more than the reason, and would fill the page.
    fn notes(&self) -> impl Iterator<Item = &str> {
        let notes = self
            .markers
            .iter()
            .filter_map(|marker| marker.note.as_deref());
        notes.filter(|note| *note != UNADDRESSED_NOTE)
    }
}

/// A clause that a draft without a source says it leaves out.
pub struct LeftOut<'a> {
    pub id: &'a str,
    pub element: String,
    pub text: &'a str,
    pub margin: Margin,
}

impl Desk<'_> {
    pub fn document(&self, source: &Source, coverage: &Coverage<'_>) -> Result<Markup> {
        clauses::draw(
            source,
            self.clauses.range(),
            self.address.as_written,
            |position, clause| {
                let is_furniture = matches!(clause.role, Role::Heading | Role::TableHeader);
                let margin = self.margin(&clause.id, Some(position), !is_furniture, coverage)?;
                Ok(Margin {
                    quoted: self.quoted(source, position, clause),
                    ..margin
                })
            },
        )
    }

    pub fn left_out<'c>(&self, coverage: &Coverage<'c>) -> Result<Vec<LeftOut<'c>>> {
        let unpinned = coverage.marked.iter().filter(|_| self.source().is_none());
        let left_out = |(id, markers): (&&'c str, &Vec<&'c Marker>)| {
            Ok(LeftOut {
                id,
                element: clauses::clause_element(id),
                text: markers.first().map_or("", |marker| &marker.text),
                margin: self.margin(id, None, true, coverage)?,
            })
        };
        unpinned
            .take(clauses::CLAUSES_PER_PAGE)
            .map(left_out)
            .collect()
    }

    fn margin(
        &self,
        id: &str,
        position: Option<usize>,
        invites_comment: bool,
        coverage: &Coverage<'_>,
    ) -> Result<Margin> {
        let (class, state) = coverage.state(id);
        let mut citing: Vec<&Part<'_>> = position
            .iter()
            .flat_map(|at| self.parts.citing(*at))
            .collect();
        citing.sort_by_key(|part| (part.page != self.rows.page, part.row.is_none()));
        let link = |part: &&Part<'_>| Link::new(self.part_href(&part.element), &part.name);
        let anchor = Anchor {
            clause: Some(id.to_owned()),
            ..Anchor::default()
        };
        let remarks = position.map(|position| self.remarks_at(Slot::Clause(position)));
        let notes = Markup::of(&ClauseNotes {
            id,
            comment: self
                .comment_link(&anchor)
                .filter(|_| invites_comment || !state.is_empty()),
            state,
            markers: coverage.marked.get(id).map_or(&[], Vec::as_slice),
            citing: citing.iter().take(CITING_LINKS).map(link).collect(),
            more_citing: citing.len().saturating_sub(CITING_LINKS),
            remarks: remarks.transpose()?.unwrap_or_default(),
        })?;
        Ok(Margin {
            class,
            notes,
            quoted: Vec::new(),
        })
    }

    /// The words of a clause that the draft quotes.
    fn quoted(&self, source: &Source, position: usize, clause: &Clause) -> Vec<Range<usize>> {
        let cites = self.parts.citing(position).flat_map(|part| &part.cites);
        let here = cites.filter(|cited| cited.positions.contains(&position));
        let quotes: BTreeSet<&str> = here.filter_map(|cited| cited.quote).collect();
        quotes
            .into_iter()
            .filter_map(|quote| source.highlight(clause, quote))
            .collect()
    }
}
