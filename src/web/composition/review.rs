//! A composition on the review page: the chain, what it stops asking, each gate, and the skill.

use askama::Template;

use super::{composition_in, standalone, tone};
use crate::composition::{Composition, Cost, Protocol, Ruling, SKILL_FILE, Totals};
use crate::files::hash_fields;
use crate::service::Result;
use crate::service::content::Content;
use crate::web::markup::{Link, Markup, element_id};
use crate::web::review::desk::Desk;
use crate::web::review::parts::{Parts, rule_element};
use crate::web::review::remarks::Found;
use crate::web::review::row::Row;
use crate::web::spans::{Span, Visible, without_byte_order_mark};
use crate::wording::count;

fn element(ruling: &Ruling) -> String {
    rule_element(&ruling.gate.file, &ruling.gate.id)
}

fn lines<'a>(content: &'a Content, file: &str) -> Vec<&'a str> {
    let text = content.files.get(file).map_or("", String::as_str);
    without_byte_order_mark(text).lines().collect()
}

pub fn list_parts<'a>(content: &'a Content, parts: &mut Parts<'a>) -> Result<()> {
    let composition = composition_in(content)?;
    for ruling in &composition.rulings {
        let gate = &ruling.gate;
        let meaning = [
            gate.id.as_str(),
            &gate.text,
            ruling.disposition.in_words(),
            &ruling.rationale,
        ];
        parts.add_row(
            (&gate.file, &gate.id),
            gate.id.clone(),
            &hash_fields(meaning),
            std::iter::empty(),
        );
    }
    for file in composition
        .plan
        .file
        .as_deref()
        .into_iter()
        .chain([SKILL_FILE])
    {
        parts.add_lines(file, 1..lines(content, file).len() + 1);
    }
    Ok(())
}

#[derive(Template)]
#[template(path = "composition/review.html")]
struct Pane<'a> {
    composition: &'a Composition,
    totals: Totals,
    cost: Cost,
    stages: Vec<Stage<'a>>,
    /// Whether the tables have a column for checking and commenting.
    has_controls: bool,
    late: Vec<Link>,
    catalogue: Vec<Link>,
    plan: Markup,
    skill: Markup,
    /// Where the skill is downloaded, while this revision is in force.
    download: Option<String>,
    was_signed: bool,
}

/// One protocol of the chain.
struct Stage<'a> {
    protocol: &'a Protocol,
    element: String,
    gates: Vec<ShownGate<'a>>,
}

struct ShownGate<'a> {
    ruling: &'a Ruling,
    tone: &'static str,
    standalone: &'static str,
    href: String,
    nets: Vec<Link>,
    /// Whether its row is on this page.
    is_here: bool,
    row: Row,
    /// Those about its declarations, which stand in another file than the row's own.
    findings: Vec<Found<'a>>,
}

impl<'a> Pane<'a> {
    fn removed(&self) -> impl Iterator<Item = &ShownGate<'a>> {
        let gates = self.stages.iter().flat_map(|stage| &stage.gates);
        gates.filter(|gate| !gate.ruling.is_presented())
    }
}

impl Stage<'_> {
    fn is_here(&self) -> bool {
        self.gates.iter().any(|gate| gate.is_here)
    }
}

pub fn pane(desk: &Desk<'_>) -> Result<Markup> {
    let (content, view) = (&desk.papers.content, &desk.papers.view);
    let composition = composition_in(content)?;
    let links = |ids: &[String]| {
        let rulings = ids.iter().filter_map(|id| composition.ruling(id));
        Vec::from_iter(rulings.map(|it| Link::new(desk.part_href(&element(it)), &it.gate.id)))
    };
    let mut stages = Vec::new();
    for protocol in &composition.chain {
        let mut gates = Vec::new();
        for ruling in composition.rulings_of(protocol) {
            let (gate, element) = (&ruling.gate, element(ruling));
            let findings = view.report.findings.iter().filter(|it| {
                it.rule.as_ref() == Some(&gate.id) && it.file.as_ref() != Some(&gate.file)
            });
            gates.push(ShownGate {
                ruling,
                tone: tone(ruling.disposition),
                standalone: standalone(gate),
                href: desk.part_href(&element),
                nets: links(&gate.safety_net_gates),
                is_here: desk.shows(&element),
                row: desk.row(&element)?,
                findings: findings.map(|it| desk.found(it, None)).collect(),
            });
        }
        let element = element_id("protocol", &[&protocol.name]);
        stages.push(Stage {
            protocol,
            element,
            gates,
        });
    }
    let listing = |file: &str| {
        let lines = lines(content, file);
        desk.listing(file, 1..lines.len() + 1, |number| {
            Span::plain(lines[number - 1])
        })
    };
    let (number, cost) = (view.revision.number, composition.cost());
    let file_link = |path: &String| Link::new(desk.links.file(path), path);
    Markup::of(&Pane {
        composition,
        totals: composition.totals(),
        late: links(&cost.late_unbounded),
        cost,
        stages,
        has_controls: desk.can_annotate(),
        catalogue: composition.catalogue.paths.iter().map(file_link).collect(),
        plan: listing(composition.plan.file.as_deref().unwrap_or_default())?,
        skill: listing(SKILL_FILE)?,
        download: (view.draft().in_force == Some(number)).then(|| desk.links.page("/skill", &[])),
        was_signed: view
            .standing
            .enactments
            .iter()
            .any(|it| it.revision == number),
    })
}
