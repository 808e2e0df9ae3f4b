//! What changed between two revisions: by rule and cell, in outcomes, and as text.

mod grid;
pub mod sheet;
mod text;

use askama::Template;
use axum::Router;
use axum::extract::{Path, State};
use axum::routing::get;
use similar::ChangeTag;

use super::draft_head::{DraftHead, Tab};
use super::form::Query;
use super::impact::Headline;
use super::kinds::{KindPages, pages};
use super::markup::Markup;
use super::page::{Frame, PageResult, show};
use super::permalinks::Permalinks;
use super::values::Values;
use crate::amendment::Amendment;
use crate::http::{App, download};
use crate::policy::Behaviour;
use crate::service::caller::Person;
use crate::service::compare::Comparison;
use crate::service::content::Content;
use crate::service::drafts::DraftView;
use crate::store::reviews::Thread;
use grid::{Grid, Heading, Layout, Line, OpenThreads};
use sheet::{Mark, Piece, Row, Sheet, SheetChange, Subject};
use text::FileText;

/// How many cases with a changed outcome are listed.
const MAX_WITNESSES: usize = 50;

pub fn routes() -> Router<App> {
    Router::new().route("/drafts/{name}/diff", get(show_changes))
}

#[derive(Template)]
#[template(path = "changes.html")]
struct ChangesPage {
    frame: Frame,
    head: DraftHead,
    from: Permalinks,
    to: Permalinks,
    /// Who submitted each end, and when.
    ends: [DraftHead; 2],
    /// The later revision's own account of itself.
    message: Option<String>,
    since_last_look: bool,
    identical: bool,
    unfolded: bool,
    lead: Markup,
    /// The file that the patch leaves out.
    withheld: Option<&'static str>,
    behaviour: BehaviourPart,
    impact: Headline,
    headings: Vec<Heading>,
    grids: Vec<Grid>,
    pager: Markup,
    files: Vec<FileText>,
    text_pager: Markup,
}

impl ChangesPage {
    fn ends_by_field(&self) -> [(&'static str, i64); 2] {
        [("from", self.from.revision), ("to", self.to.revision)]
    }
}

async fn show_changes(
    State(app): State<App>,
    person: Person,
    Path(name): Path<String>,
    Query(query): Query,
) -> PageResult {
    let (service, caller) = (&app.service, person.caller());
    let later = service.draft(&caller, &name, query.optional("to")?).await?;
    let to = later.revision.number;
    let notes = service.notes(&person, &name).await?;
    let last_seen = notes.last_seen_before(to);
    let from = query.optional("from")?.or(last_seen);
    let comparison = service.compare(&caller, &name, from, Some(to)).await?;
    if query.has("download") {
        let file = format!("{name}-{}-{to}.patch", comparison.from);
        return Ok(download(&file, comparison.unified.into_bytes()));
    }
    let earlier = service.draft(&caller, &name, Some(comparison.from)).await?;
    let threads = open_threads(&service.threads(&caller, &name).await?, &later);
    if !notes.visited.contains(&to) {
        service.record_visit(&person, &name, to).await?;
    }
    let impact = Headline::new(&name, &service.impact(&caller, &name, Some(to)).await?);
    let amendment = match (&comparison.before.pinned, &comparison.after.pinned) {
        (Some(old), Some(new)) if old.upload.sha256 != new.upload.sha256 => {
            let (old, new) = (&old.upload.sha256, &new.upload.sha256);
            Some(service.amendment(&caller, old, new).await?)
        }
        _ => None,
    };
    let page = query.optional("page")?.unwrap_or(1);
    let text_page = query.optional("text_page")?.unwrap_or(1);
    let unfolded = query.has("unchanged");

    let render = move || {
        let (from, to) = (
            Permalinks::new(&name, comparison.from),
            Permalinks::new(&name, to),
        );
        let frame = Frame::new(&person, "/drafts", format!("Changes to {name}"));
        let layout = Layout {
            from: &from,
            to: &to,
            threads: &threads,
            unfolded,
            page,
        };
        let mut sheets = sheets(&comparison, &earlier, &later);
        sheets.extend(amendment.map(|it| source_words(&comparison, &it)));
        let (headings, grids, pager) = layout.arrange(sheets)?;
        let (files, text_pager) = text::page(
            &comparison.before.files,
            &comparison.after.files,
            text_page,
            |page| format!("{}&text_page={page}#text", to.changes_since(from.revision)),
        )?;
        let head = |view| DraftHead::new(view, &frame, Tab::Changes);
        let page = ChangesPage {
            head: head(&later),
            ends: [head(&earlier), head(&later)],
            message: later.revision.message.clone(),
            since_last_look: last_seen == Some(from.revision),
            identical: earlier.revision.digest == later.revision.digest,
            lead: pages(later.draft().kind).lead(&comparison.before, &comparison.after, &to)?,
            withheld: comparison.withheld,
            behaviour: BehaviourPart::new(
                &comparison.behaviour,
                &from,
                &to,
                frame.can_review().then(|| pages(later.draft().kind)),
            ),
            frame,
            from,
            to,
            unfolded,
            impact,
            headings,
            grids,
            pager,
            files,
            text_pager,
        };
        show(&page, &page.frame)
    };
    service.compute(render).await?
}

/// A thread's place is known in the revision where it was opened, and in the latest.
fn open_threads(threads: &[Thread], view: &DraftView) -> OpenThreads {
    let mut open = OpenThreads::new();
    for thread in threads.iter().filter(|thread| thread.is_open()) {
        let opened_here = (thread.revision == view.revision.number).then_some(&thread.anchor);
        let Some(anchor) = opened_here.or(thread.place.as_ref().filter(|_| view.is_latest()))
        else {
            continue;
        };
        let rule = anchor.file.clone().zip(anchor.rule.clone());
        let rule = rule.map(|(file, rule)| Subject::Rule { file, rule });
        for subject in rule
            .into_iter()
            .chain(anchor.clause.clone().map(Subject::Clause))
        {
            open.entry(subject).or_default().push(thread.id);
        }
    }
    open
}

fn sheets(comparison: &Comparison, earlier: &DraftView, later: &DraftView) -> Vec<SheetChange> {
    let Comparison { before, after, .. } = comparison;
    let mut sheets = pages(later.draft().kind).changes(before, after);
    let mut unmapped = SheetChange::new(
        "Unmapped clauses",
        "marker",
        markers(earlier),
        markers(later),
    );
    unmapped.hint =
        "A marker goes when the draft starts to cite its clause, or the source no longer has it.";
    let origin = SheetChange::new(
        "Source and origin",
        "detail",
        origin(earlier, before),
        origin(later, after),
    );
    sheets.extend([unmapped, origin]);
    sheets
}

fn source_words(comparison: &Comparison, amendment: &Amendment) -> SheetChange {
    // A clause is the same row under its new number, and a reused number is not.
    let mut old_clauses = clauses(&comparison.before);
    for row in &mut old_clauses.rows {
        let id = amendment
            .carry(&row.label)
            .map_or_else(|| format!("removed {}", row.label), str::to_owned);
        (row.identity.rule, row.identity.text) = (id.clone(), id);
    }
    let new_clauses = clauses(&comparison.after);
    SheetChange::new(
        "The words of the source",
        "clause",
        old_clauses,
        new_clauses,
    )
}

fn origin(view: &DraftView, content: &Content) -> Sheet {
    let upload = content.pinned.as_ref().map(|pinned| &pinned.upload);
    Sheet::of_details([
        (
            "Pinned source",
            upload.map(|it| format!("{}, version {}", it.name, it.version)),
        ),
        (
            "Source uploaded by",
            upload.map(|it| it.uploaded_by.label()),
        ),
        ("Source SHA-256", upload.map(|it| it.sha256.clone())),
        ("Generated by", view.provenance.generated_by.clone()),
        (
            "Unverified claim of review",
            Some(view.provenance.unverified_reviewed_by.join(", ")),
        ),
    ])
}

fn markers(view: &DraftView) -> Sheet {
    let rows = view.report.unmapped.iter().map(|marker| {
        let cells = [
            marker.text.clone(),
            marker.reason.in_words().to_owned(),
            marker.note.clone().unwrap_or_default(),
        ];
        Row::named(&marker.clause, cells).about(Subject::Clause(marker.clause.clone()))
    });
    Sheet::new(&["Clause", "Reason", "Note"], rows)
}

fn clauses(content: &Content) -> Sheet {
    let clauses = content
        .source()
        .into_iter()
        .flat_map(|source| source.clauses());
    let rows = clauses.map(|clause| {
        Row::named(&clause.id, [&clause.words]).about(Subject::Clause(clause.id.clone()))
    });
    Sheet::new(&["Words"], rows)
}

/// What is known about outcomes. It never says more than was proved.
#[derive(Template)]
#[template(path = "behaviour.html")]
pub struct BehaviourPart {
    equivalent: Option<bool>,
    from: i64,
    /// `None` for a watched copy, which is no revision.
    to: Option<i64>,
    witnesses: Vec<Witness>,
    left_out: usize,
    notes: Vec<String>,
}

impl askama::filters::HtmlSafe for BehaviourPart {}

struct Witness {
    region: String,
    inputs: Values,
    /// Before and after: the revision, its outcome, and where to try it.
    outcomes: [(i64, Values, Option<String>); 2],
}

impl BehaviourPart {
    pub fn of_copy(behaviour: &Behaviour, from: i64) -> Self {
        let unlinked = Permalinks::new("", from);
        Self {
            to: None,
            ..Self::new(behaviour, &unlinked, &unlinked, None)
        }
    }

    /// `previews` is `None` for a reader who may not try cases.
    fn new(
        behaviour: &Behaviour,
        from: &Permalinks,
        to: &Permalinks,
        previews: Option<&dyn KindPages>,
    ) -> Self {
        let witnesses = behaviour
            .changes
            .iter()
            .take(MAX_WITNESSES)
            .map(|change| Witness {
                region: change.region.clone(),
                inputs: Values::new(&change.witness),
                outcomes: [(from, &change.before), (to, &change.after)].map(|(links, outcome)| {
                    let preview = previews.and_then(|it| it.preview_of(&change.witness, links));
                    (links.revision, Values::of_outcome(outcome), preview)
                }),
            });
        Self {
            // A case that differs settles it, whatever else is claimed.
            equivalent: if behaviour.changes.is_empty() {
                behaviour.equivalent
            } else {
                Some(false)
            },
            from: from.revision,
            to: Some(to.revision),
            witnesses: witnesses.collect(),
            notes: behaviour.notes.clone(),
            left_out: behaviour.changes.len().saturating_sub(MAX_WITNESSES),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::kind::Kind;
    use crate::policy::OutcomeChange;

    fn shown(equivalent: Option<bool>, changes: Vec<OutcomeChange>) -> String {
        let behaviour = Behaviour {
            equivalent,
            changes,
            notes: Vec::new(),
        };
        let part = BehaviourPart::new(
            &behaviour,
            &Permalinks::new("fees", 1),
            &Permalinks::new("fees", 2),
            Some(pages(Kind::Decision)),
        );
        part.render().unwrap()
    }

    #[test]
    fn only_a_proof_is_shown_as_no_change() {
        assert!(shown(Some(true), vec![]).contains("No outcome changes"));
        assert!(shown(None, vec![]).contains("Outcomes could not be compared"));
        assert!(shown(Some(false), vec![]).contains("Some outcomes change"));
    }

    #[test]
    fn a_witness_links_to_both_previews() {
        let change = OutcomeChange {
            region: String::new(),
            witness: json!({"days": 8}),
            before: json!({"fee": 1500}),
            after: json!({"fee": "<b>"}),
        };
        let html = shown(None, vec![change]);
        assert!(
            html.contains("Some outcomes change")
                && html.contains("1,500")
                && !html.contains("<b>")
        );
        for revision in [1, 2] {
            assert!(
                html.contains(&format!(
                    "/drafts/fees/preview?revision={revision}&#38;inputs=%7B%22days%22%3A8%7D"
                )),
                "{html}"
            );
        }
    }
}
