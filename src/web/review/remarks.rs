//! Findings, threads and unsent comments, each sorted to the row or clause that it is about.

use std::collections::HashMap;

use askama::Template;
use serde_json::Value;

use super::desk::{Desk, Papers};
use super::parts::{Parts, rule_element};
use super::thread::ThreadCard;
use crate::finding::{Finding, Severity};
use crate::review::anchor::Anchor;
use crate::service::Result;
use crate::source::Source;
use crate::store::notes::UnsentComment;
use crate::store::reviews::Thread;
use crate::web::kinds::pages;
use crate::web::markup::{Link, Markup};

/// The list of all findings has the rest.
const FINDINGS_AT_ONE_PLACE: usize = 5;

/// Where on the page something is shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Slot {
    /// By index in [`Parts::all`].
    Part(usize),
    /// A line that the pane shows: the index of its part, and its number.
    Line(usize, usize),
    /// By position in the source.
    Clause(usize),
    /// With whatever is about another line, a file or the whole draft.
    Draft,
    /// At the top, because the place of an open thread is gone.
    Lost,
}

impl Slot {
    /// The line or else the row, and then the clause that an anchor names, as far as the page has them.
    fn all(anchor: &Anchor, parts: &Parts<'_>, source: Option<&Source>) -> Vec<Self> {
        let rule = anchor.file.as_ref().zip(anchor.rule.as_ref());
        let row = rule.and_then(|(file, rule)| parts.index_of(&rule_element(file, rule)));
        let clause = anchor.clause.as_ref().and_then(|id| source?.position(id));
        let line = anchor.file.as_ref().zip(anchor.line);
        let line =
            line.and_then(|(file, line)| Some(Self::Line(parts.showing_line(file, line)?, line)));
        line.or(row.map(Self::Part))
            .into_iter()
            .chain(clause.map(Self::Clause))
            .collect()
    }

    /// The index of its part, if it is in the draft's pane.
    pub fn part(self) -> Option<usize> {
        match self {
            Self::Part(index) | Self::Line(index, _) => Some(index),
            Self::Clause(_) | Self::Draft | Self::Lost => None,
        }
    }

    pub fn of(anchor: &Anchor, parts: &Parts<'_>, source: Option<&Source>) -> Self {
        Self::all(anchor, parts, source)
            .first()
            .copied()
            .unwrap_or(Self::Draft)
    }
}

#[derive(Default)]
struct AtSlot<'a> {
    findings: Vec<&'a Finding>,
    threads: Vec<&'a Thread>,
    unsent: Vec<&'a UnsentComment>,
}

#[derive(Default)]
pub struct Remarks<'a> {
    by_slot: HashMap<Slot, AtSlot<'a>>,
    /// The threads of this revision, oldest first.
    pub threads: Vec<(&'a Thread, Slot)>,
}

fn anchor_of(finding: &Finding) -> Anchor {
    Anchor {
        clause: finding.clause.clone(),
        file: finding.file.clone(),
        rule: finding.rule.clone(),
        line: finding.line,
    }
}

impl<'a> Remarks<'a> {
    /// The latest revision shows every thread; an older one shows those that were opened on it.
    pub fn sort(papers: &'a Papers, parts: &Parts<'_>) -> Self {
        let (view, source) = (&papers.view, papers.content.source());
        let mut remarks = Self::default();
        for finding in &view.report.findings {
            for slot in Slot::all(&anchor_of(finding), parts, source) {
                remarks.at(slot).findings.push(finding);
            }
        }
        for thread in &papers.threads {
            let slot = match (&thread.place, view.is_latest()) {
                (Some(place), true) => Slot::of(place, parts, source),
                (None, true) if thread.is_open() => Slot::Lost,
                (None, true) => Slot::Draft,
                _ if thread.revision == view.revision.number => {
                    Slot::of(&thread.anchor, parts, source)
                }
                _ => continue,
            };
            remarks.at(slot).threads.push(thread);
            remarks.threads.push((thread, slot));
        }
        for unsent in papers.notes.unsent.iter().filter(|_| view.is_latest()) {
            let place = unsent.opening.place.as_ref();
            let slot = place.map_or(Slot::Draft, |place| Slot::of(place, parts, source));
            remarks.at(slot).unsent.push(unsent);
        }
        remarks
    }

    fn at(&mut self, slot: Slot) -> &mut AtSlot<'a> {
        self.by_slot.entry(slot).or_default()
    }
}

/// A finding, with the ways to follow it up.
pub struct Found<'a> {
    pub finding: &'a Finding,
    /// Its class, and its symbol and word.
    pub tag: (&'static str, &'static str),
    pub links: Vec<Link>,
}

#[derive(Template)]
#[template(path = "review/remarks.html")]
struct RemarksAt<'a> {
    findings: Vec<Found<'a>>,
    more_findings: usize,
    threads: Vec<Markup>,
    unsent: &'a [&'a UnsentComment],
}

impl Desk<'_> {
    /// A link that fills in the preview form, for those who may use it.
    pub fn try_link(&self, function: Option<&str>, inputs: &Value) -> Option<String> {
        let (function, inputs) = (function.unwrap_or_default(), inputs.to_string());
        let href = || (self.links).page("/preview", &[("function", function), ("inputs", &inputs)]);
        self.papers.frame.can_review().then(href)
    }

    /// `here` is where it is shown, which needs no link.
    pub fn found<'f>(&self, finding: &'f Finding, here: Option<Slot>) -> Found<'f> {
        let mut links = Vec::new();
        let slots = Slot::all(&anchor_of(finding), &self.parts, self.source());
        for slot in slots.iter().copied().filter(|slot| Some(*slot) != here) {
            let text = match slot {
                Slot::Part(index) => self.parts.all[index].name.clone(),
                Slot::Line(_, line) => format!("Line {line}"),
                _ => format!("Clause {}", finding.clause.as_deref().unwrap_or_default()),
            };
            links.push(Link::new(self.href(slot), text));
        }
        if finding.file.is_some() && slots.first().and_then(|slot| slot.part()).is_none() {
            let line = Anchor {
                clause: None,
                rule: None,
                ..anchor_of(finding)
            };
            links.push(self.address.place(&line));
        }
        let draft = self.papers.view.draft();
        let function = pages(draft.kind).function_of(finding, &self.papers.content);
        let example = finding
            .witness
            .as_ref()
            .and_then(|witness| self.try_link(function, witness));
        links.extend(example.map(|href| Link::new(href, "Try the case that shows it")));
        let tag = match finding.severity {
            Severity::Error => ("blocking", "✕ Error"),
            Severity::Warning => ("attention", "▲ Warning"),
            Severity::Info => ("info", "Note"),
        };
        Found {
            finding,
            tag,
            links,
        }
    }

    pub fn remarks_at(&self, slot: Slot) -> Result<Markup> {
        let Some(at) = self.remarks.by_slot.get(&slot) else {
            return Ok(Markup::default());
        };
        let findings = at.findings.iter().take(FINDINGS_AT_ONE_PLACE);
        let card = |thread: &&Thread| {
            let mut card =
                ThreadCard::new(&self.papers.frame, &self.papers.view, &self.address, thread);
            card.beside_its_place = !matches!(slot, Slot::Draft | Slot::Lost);
            Markup::of(&card)
        };
        Markup::of(&RemarksAt {
            findings: findings
                .map(|finding| self.found(finding, Some(slot)))
                .collect(),
            more_findings: at.findings.len().saturating_sub(FINDINGS_AT_ONE_PLACE),
            threads: at.threads.iter().map(card).collect::<Result<_>>()?,
            unsent: &at.unsent,
        })
    }
}
