//! Everything that one showing of the review page reads, and the links between its two panes.

use super::address::Address;
use super::parts::{Part, Parts, ROWS_PER_PAGE, line_element};
use super::remarks::{Remarks, Slot};
use crate::review::anchor::Anchor;
use crate::service::Result;
use crate::service::content::Content;
use crate::service::drafts::DraftView;
use crate::service::notes::Notes;
use crate::source::Source;
use crate::store::reviews::Thread;
use crate::web::clauses::{CLAUSES_PER_PAGE, clause_element, clause_page};
use crate::web::kinds::pages;
use crate::web::markup::{Markup, Window};
use crate::web::page::Frame;
use crate::web::permalinks::Permalinks;

/// What the service says of one revision, to one person.
pub struct Papers {
    pub source_updates: Vec<std::sync::Arc<crate::service::amendments::SourceUpdate>>,
    pub frame: Frame,
    pub view: DraftView,
    pub content: Content,
    pub notes: Notes,
    pub threads: Vec<Thread>,
}

pub struct Desk<'a> {
    pub papers: &'a Papers,
    /// With the pages that are shown, wherever there is more than one.
    pub address: Address,
    pub links: Permalinks,
    pub parts: Parts<'a>,
    pub remarks: Remarks<'a>,
    pub rows: Window,
    pub clauses: Window,
}

impl<'a> Desk<'a> {
    pub fn new(papers: &'a Papers, mut address: Address) -> Result<Self> {
        let source = papers.content.source();
        let mut parts = Parts::new(source);
        pages(papers.view.draft().kind).list_parts(&papers.content, &mut parts)?;
        let rows = Window::new(address.rows.unwrap_or(1), ROWS_PER_PAGE, parts.length());
        let clause_count = source.map_or(0, |source| source.clauses().len());
        let mut shown = parts.all.iter().filter(|part| part.page == rows.page);
        let first_cited = shown.find_map(Part::first_clause).map_or(1, clause_page);
        let wanted = address.clauses.unwrap_or(first_cited);
        let clauses = Window::new(wanted, CLAUSES_PER_PAGE, clause_count);
        address.rows = Some(rows.page).filter(|page| *page > 1);
        address.clauses = (clause_count > CLAUSES_PER_PAGE).then_some(clauses.page);
        address.revision = (!papers.view.is_latest()).then_some(papers.view.revision.number);
        let remarks = Remarks::sort(papers, &parts);
        Ok(Self {
            papers,
            links: Permalinks::new(&address.name, papers.view.revision.number),
            address,
            parts,
            remarks,
            rows,
            clauses,
        })
    }

    /// The kind's own view of its files.
    pub fn pane(&self) -> Result<Markup> {
        pages(self.papers.view.draft().kind).pane(self)
    }

    /// What a person must do to this kind of draft before it can be signed, if anything.
    pub fn next_step(&self) -> Result<Markup> {
        let draft = self.papers.view.draft();
        match self.can_annotate() {
            true => pages(draft.kind).next_step(&draft.name, &self.papers.content),
            false => Ok(Markup::default()),
        }
    }

    pub fn source(&self) -> Option<&'a Source> {
        self.papers.content.source()
    }

    /// Comments and checked marks belong on the latest revision.
    pub fn can_annotate(&self) -> bool {
        self.papers.frame.can_review() && self.papers.view.is_latest()
    }

    pub fn comment_link(&self, anchor: &Anchor) -> Option<String> {
        let revision = Some(self.papers.view.revision.number);
        let address = self.address.but(|address| address.revision = revision);
        self.can_annotate()
            .then(|| address.about("/comment", anchor))
    }

    pub fn is_checked(&self, part: &Part<'_>) -> bool {
        let checked = &self.papers.notes.checked_rows;
        part.row
            .as_ref()
            .is_some_and(|row| checked.contains(&row.fingerprint))
    }

    /// The page of rows that a slot is on, if it is in the draft's pane.
    pub fn page_of(&self, slot: Slot) -> Option<usize> {
        slot.part().map(|index| self.parts.all[index].page)
    }

    /// The address that shows a slot, and leaves the other pane as it is.
    pub fn showing(&self, slot: Slot) -> Address {
        self.address.but(|address| match slot {
            Slot::Part(_) | Slot::Line(..) => {
                address.rows = self.page_of(slot).filter(|page| *page > 1)
            }
            Slot::Clause(position) => {
                address.clauses = address.clauses.map(|_| clause_page(position))
            }
            Slot::Draft | Slot::Lost => {}
        })
    }

    /// A link to an element in a slot: a bare fragment, unless it is on another page.
    pub fn href_in(&self, slot: Slot, element: &str) -> String {
        let there = self.showing(slot);
        if (there.rows, there.clauses) == (self.address.rows, self.address.clauses) {
            format!("#{element}")
        } else {
            there.at(element)
        }
    }

    pub fn element_of(&self, slot: Slot) -> String {
        match (slot, self.source()) {
            (Slot::Part(index), _) => self.parts.all[index].element.clone(),
            (Slot::Line(index, line), _) => line_element(self.parts.all[index].file, line),
            (Slot::Clause(position), Some(source)) => {
                clause_element(&source.clauses()[position].id)
            }
            _ => "discussion".to_owned(),
        }
    }

    pub fn href(&self, slot: Slot) -> String {
        self.href_in(slot, &self.element_of(slot))
    }

    /// A link to the part with this element id.
    pub fn part_href(&self, element: &str) -> String {
        self.href_in(
            self.parts.index_of(element).map_or(Slot::Draft, Slot::Part),
            element,
        )
    }

    /// A link to a clause by its id. Without a source, the page lists the marked ones.
    pub fn clause_href(&self, id: &str) -> String {
        let position = self.source().and_then(|source| source.position(id));
        self.href_in(
            position.map_or(Slot::Draft, Slot::Clause),
            &clause_element(id),
        )
    }
}
