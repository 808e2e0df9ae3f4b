//! The top of the review page: what there is to do, and what to look at first.

use super::desk::Desk;
use super::margin::Coverage;
use super::remarks::{Found, Slot};
use super::thread;
use crate::finding::{Reason, Severity};
use crate::store::reviews::Thread;
use crate::web::markup::Link;
use crate::wording::{count, cut, grouped};

const FIRST_FINDINGS: usize = 4;
const FIRST_THREADS: usize = 2;
const FIRST_CLAUSES: usize = 6;

pub struct Count {
    pub id: &'static str,
    /// Empty where there is nothing to do.
    pub tone: &'static str,
    pub link: Link,
}

/// Something other than a finding that deserves an early look.
pub struct Pointer {
    pub tag: (&'static str, &'static str),
    pub text: String,
    pub links: Vec<Link>,
    /// How many more there are than `links`.
    pub more: usize,
}

pub struct Summary<'a> {
    pub counts: Vec<Count>,
    pub findings: Vec<Found<'a>>,
    pub more_findings: usize,
    pub pointers: Vec<Pointer>,
}

fn tone(number: usize, tone: &'static str) -> &'static str {
    if number == 0 { "" } else { tone }
}

impl<'a> Summary<'a> {
    pub fn new(desk: &Desk<'a>, coverage: &Coverage<'_>) -> Self {
        let findings = &desk.papers.view.report.findings;
        let serious = findings
            .iter()
            .filter(|finding| finding.severity != Severity::Info);
        let mut open: Vec<(&Thread, Slot)> = desk.remarks.threads.clone();
        open.retain(|(thread, _)| thread.is_open());
        open.sort_by_key(|(thread, _)| thread.rank);
        let mut counts = vec![
            findings_count(desk, Severity::Error, "errors", "blocking"),
            findings_count(desk, Severity::Warning, "warnings", "attention"),
            unmapped_count(desk, coverage),
            threads_count(desk, &open),
        ];
        counts.extend(rows_count(desk));
        let blocking = open
            .iter()
            .filter(|(thread, _)| thread.blocks())
            .take(FIRST_THREADS);
        let mut pointers: Vec<_> = blocking
            .map(|(thread, slot)| thread_pointer(desk, thread, *slot))
            .collect();
        pointers.extend(clause_pointers(desk, coverage));
        Self {
            counts,
            more_findings: serious.clone().count().saturating_sub(FIRST_FINDINGS),
            findings: serious
                .take(FIRST_FINDINGS)
                .map(|finding| desk.found(finding, None))
                .collect(),
            pointers,
        }
    }
}

fn findings_count(
    desk: &Desk<'_>,
    severity: Severity,
    id: &'static str,
    class: &'static str,
) -> Count {
    let number = desk.papers.view.report.with_severity(severity).count();
    Count {
        id,
        tone: tone(number, class),
        link: Link::new("#findings", count(number, &severity.to_string())),
    }
}

fn unmapped_count(desk: &Desk<'_>, coverage: &Coverage<'_>) -> Count {
    let marked = &coverage.marked;
    let partly = marked
        .keys()
        .filter(|id| coverage.cited.contains(**id))
        .count();
    let state = if coverage.set_aside_by.is_some() {
        "set aside"
    } else {
        "unmapped"
    };
    let mut text = match desk.source() {
        Some(source) => {
            let clauses = source.clauses().iter();
            let all = clauses.filter(|it| it.is_operative() || marked.contains_key(it.id.as_str()));
            format!(
                "{} of {} {state}",
                grouped(marked.len() - partly),
                count(all.count(), "clause")
            )
        }
        None if marked.is_empty() => "No source to check against".to_owned(),
        None => format!(
            "No source; {} declared {state}",
            count(marked.len(), "clause")
        ),
    };
    if partly > 0 {
        text += &format!(", {partly} partly mapped");
    }
    let href = match (marked.first(), desk.source()) {
        (Some((id, _)), _) => desk.clause_href(id),
        (None, Some(_)) => "#source".to_owned(),
        (None, None) => "#provenance".to_owned(),
    };
    let outstanding = if coverage.set_aside_by.is_some() {
        0
    } else {
        marked.len()
    };
    Count {
        id: "unmapped",
        tone: tone(outstanding, "attention"),
        link: Link::new(href, text),
    }
}

fn thread_href(desk: &Desk<'_>, thread: &Thread, slot: Slot) -> String {
    desk.href_in(slot, &thread::element(thread.id))
}

fn threads_count(desk: &Desk<'_>, open: &[(&Thread, Slot)]) -> Count {
    let first = open
        .first()
        .map(|(thread, slot)| thread_href(desk, thread, *slot));
    let blocks = open.iter().any(|(thread, _)| thread.blocks());
    Count {
        id: "threads",
        tone: tone(open.len(), if blocks { "blocking" } else { "info" }),
        link: Link::new(
            first.as_deref().unwrap_or("#discussion"),
            count(open.len(), "open thread"),
        ),
    }
}

fn rows_count(desk: &Desk<'_>) -> Option<Count> {
    let rows = desk.parts.all.iter().filter(|part| part.row.is_some());
    let left: Vec<_> = rows.filter(|part| !desk.is_checked(part)).collect();
    let href = left
        .first()
        .map_or("#rules".to_owned(), |part| desk.part_href(&part.element));
    let text = format!(
        "{} of {} left to check",
        grouped(left.len()),
        count(desk.parts.row_count, "row")
    );
    let link = Link::new(href, text);
    (desk.can_annotate() && desk.parts.row_count > 0).then(|| Count {
        id: "rows",
        tone: tone(left.len(), "info"),
        link,
    })
}

fn thread_pointer(desk: &Desk<'_>, thread: &Thread, slot: Slot) -> Pointer {
    let opening = thread.comments.first().map_or("", |comment| &comment.body);
    Pointer {
        tag: ("blocking", "Open thread"),
        text: format!("{}: “{}”", thread.author.label(), cut(opening, 160)),
        links: vec![Link::new(
            thread_href(desk, thread, slot),
            format!("Thread {}", thread.id),
        )],
        more: 0,
    }
}

/// The clauses passed over in silence, those that the service finds to turn on judgement, and then
/// those that the draft chose to leave out.
fn clause_pointers(desk: &Desk<'_>, coverage: &Coverage<'_>) -> Vec<Pointer> {
    let (mut detected, mut silent, mut declared) = (Vec::new(), Vec::new(), Vec::new());
    for (id, markers) in coverage
        .marked
        .iter()
        .filter(|_| coverage.set_aside_by.is_none())
    {
        let is_detected = markers
            .iter()
            .any(|marker| marker.automatic && marker.reason == Reason::Discretion);
        let is_operative = desk
            .source()
            .and_then(|source| source.clause(id))
            .is_some_and(|clause| clause.is_operative());
        if is_detected {
            detected.push(*id);
        }
        if markers.iter().any(|marker| marker.is_declared()) {
            declared.push(*id);
        } else if is_operative && !coverage.cited.contains(*id) {
            silent.push(*id);
        }
    }
    let pointer = |(ids, text): (Vec<&str>, &str)| {
        let links = ids
            .iter()
            .take(FIRST_CLAUSES)
            .map(|id| Link::new(desk.clause_href(id), *id));
        (!ids.is_empty()).then(|| Pointer {
            tag: ("attention", "○ Unmapped"),
            text: text.replace("{}", &count(ids.len(), "clause")),
            links: links.collect(),
            more: ids.len().saturating_sub(FIRST_CLAUSES),
        })
    };
    let groups = [
        (silent, "The draft passes over {} without saying why:"),
        (
            detected,
            "The service finds wording that calls for judgement in {}:",
        ),
        (
            declared,
            "The draft gives a reason for leaving out all or part of {}:",
        ),
    ];
    groups.into_iter().filter_map(pointer).collect()
}
