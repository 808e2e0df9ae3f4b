//! Everything that is reported about a PRD: its form, its gate, and what it leaves uncovered.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::constraint::{self, Constraint};
use super::{Criterion, Prd, gate, page};
use crate::decision::annex::{self, add_capped};
use crate::finding::{CheckRun, Finding, Marker, Reason};
use crate::policy::{Checked, Relative};
use crate::source::Source;
use crate::wording::{excerpt, list};

const FORM_CODES: [&str; 7] = [
    page::UNREADABLE,
    "duplicate_id",
    "bad_front_matter",
    "no_front_matter",
    "stale_front_matter",
    "no_plan",
    "unknown_relative",
];

/// Its numbers are each set against the words before them, and against those of every constraint.
/// It is a finding and no fault of form, so that a longer one that is already signed still runs.
const MAX_CRITERION_BYTES: usize = 8 << 10;

pub fn check(prd: &Prd, source: Option<&Source>) -> Checked {
    if let Some(finding) = too_long(prd) {
        return Checked {
            findings: vec![finding],
            ..Checked::default()
        };
    }
    let constraints = prd.constraints(source);
    let mut checked = Checked::default();
    let lost = constraints
        .iter()
        .filter_map(|it| gate::lost_number(prd, it));
    add_capped(
        &mut checked.findings,
        lost.filter(|it| it.code != "vague_number"),
        "numbers that were not kept",
    );
    checked.findings.extend(prd.faults.clone());
    add_capped(&mut checked.findings, duplicates(prd), "repeated ids");
    checked
        .findings
        .extend(front_matter(prd).into_iter().chain(plan(prd)));
    checked.checks.push(CheckRun::ran(
        "The document's form",
        &FORM_CODES,
        Vec::new(),
    ));
    let gate = gate::run(prd, &constraints, &mut checked);
    let (name, codes) = (
        "Numbers in constraints",
        ["number_changed", "number_missing", "vague_number"],
    );
    checked.checks.push(match constraints.is_empty() {
        true => CheckRun::not_run(name, &codes, "There are no constraints."),
        false => CheckRun::ran(name, &codes, Vec::new()),
    });
    let provenance = prd.provenance.iter().map(|(file, it)| (file.as_str(), it));
    checked.markers = annex::markers(provenance, source, &mut checked.findings);
    mark(&constraints, source, &mut checked);
    checked.details.extend([
        (
            "criteria".to_owned(),
            prd.criteria.iter().map(described).collect(),
        ),
        ("gate".to_owned(), json!(gate)),
        ("constraints".to_owned(), json!(constraints)),
        (
            "front_matter".to_owned(),
            prd.front
                .entries
                .iter()
                .map(|(key, it)| (key.clone(), it.value.clone()))
                .collect(),
        ),
    ]);
    checked
}

fn too_long(prd: &Prd) -> Option<Finding> {
    let is_long = |it: &&Criterion| it.wording().len() > MAX_CRITERION_BYTES;
    let long = prd.criteria.iter().find(is_long)?;
    let message = format!(
        "This criterion is longer than the limit of {} KiB, so nothing was checked.",
        MAX_CRITERION_BYTES >> 10
    );
    let finding = prd.place(Finding::error("limit_exceeded", message), long);
    Some(finding.with_remedy("Split it, or end it with a blank line."))
}

fn described(it: &Criterion) -> Value {
    json!({
        "id": it.id, "text": it.text, "anti": it.anti, "checked": it.checked, "words": it.words(),
        "verify": it.verify, "method": it.method, "tags": it.tags, "line": it.line,
    })
}

/// One marker for each clause with an uncovered constraint, and for each such constraint of the PRD's own.
fn mark(constraints: &[Constraint], source: Option<&Source>, checked: &mut Checked) {
    let declared = HashSet::<String>::from_iter(checked.markers.iter().map(|it| it.clause.clone()));
    let mut uncovered: IndexMap<&str, Vec<&Constraint>> = IndexMap::new();
    for it in constraints {
        if !it.is_covered() {
            uncovered
                .entry(it.clause.as_deref().unwrap_or(&it.id))
                .or_default()
                .push(it);
        } else if let Some((source, id)) = source.zip(it.clause.as_ref()) {
            let above = |id: &&String| {
                source.clause(id)?.parent.as_ref().filter(|it| {
                    source
                        .clause(it)
                        .is_some_and(|it| constraint::leads_in(source, it))
                })
            };
            checked
                .cited
                .extend(std::iter::successors(Some(id), above).cloned());
        }
    }
    uncovered.retain(|id, _| !declared.contains(*id));
    checked
        .markers
        .extend(uncovered.into_iter().map(|(id, all)| {
            let clause = source.and_then(|it| it.clause(all[0].clause.as_ref()?));
            let named = list(
                all.iter()
                    .map(|it| format!("{}, “{}”", it.id, excerpt(&it.text))),
            );
            Marker {
                clause: id.to_owned(),
                text: clause.map_or(&all[0].text, |it| &it.words).clone(),
                reason: Reason::Unaddressed,
                note: Some(format!("No criterion covers {named}.")),
                automatic: true,
            }
        }));
}

fn duplicates(prd: &Prd) -> impl Iterator<Item = Finding> {
    let mut first_lines = HashMap::new();
    prd.criteria.iter().filter_map(move |it| {
        let first = *first_lines.entry(it.id.to_uppercase()).or_insert(it.line);
        let finding = Finding::error(
            "duplicate_id",
            format!("The id {} is already used on line {first}.", it.id),
        );
        (first != it.line).then(|| {
            prd.place(finding, it)
                .with_remedy("Give it an id of its own, since results are reported by id.")
        })
    })
}

fn front_matter(prd: &Prd) -> Vec<Finding> {
    let front = &prd.front;
    if front.lines.is_none() {
        let finding = Finding::warning(
            "no_front_matter",
            "The document has no front matter, so its effort is Standard and it has 128 iterations.",
        );
        return vec![finding.at(&prd.file, 1).with_remedy(
            "Open it with “prd: true”, an id and an effort_level, between two lines of “---”.",
        )];
    }
    let stale = |key: &str, message: String, remedy: &str| {
        Finding::warning("stale_front_matter", message)
            .at(&prd.file, front.line(key))
            .with_remedy(remedy)
    };
    let (ticked, total) = (
        prd.criteria.iter().filter(|it| it.checked).count(),
        prd.criteria.len(),
    );
    let actual = format!("{ticked}/{total}");
    let summary = front
        .text("verification_summary")
        .filter(|it| it.replace(' ', "") != actual)
        .map(|given| {
            let message = format!(
                "verification_summary is “{}”, but {ticked} of {total} criteria are ticked.",
                excerpt(&given)
            );
            stale(
                "verification_summary",
                message,
                &format!("Make it \"{actual}\"."),
            )
        });
    let status = front
        .text("status")
        .filter(|it| it.eq_ignore_ascii_case("complete") && ticked < total)
        .map(|_| {
            stale(
                "status",
                format!("status is COMPLETE, but only {ticked} of {total} criteria are ticked."),
                "Correct the status or the ticks.",
            )
        });
    let mut failing = front.list("failing_criteria");
    failing.retain(|id| {
        prd.criterion(id)
            .or_else(|| prd.criterion(&format!("ISC-{id}")))
            .is_none_or(|it| it.checked)
    });
    let failing = (!failing.is_empty()).then(|| {
        let message = format!(
            "failing_criteria names {}, which the list has ticked or does not have.",
            excerpt(&list(&failing))
        );
        stale(
            "failing_criteria",
            message,
            "Name only criteria that are in the list and not ticked.",
        )
    });
    [summary, status, failing].into_iter().flatten().collect()
}

fn plan(prd: &Prd) -> Option<Finding> {
    let lines = Vec::from_iter(prd.text.lines());
    let mut plans = prd.sections.iter().filter(|it| {
        it.is("PLAN")
            || it.level == 2
                && it
                    .title
                    .to_lowercase()
                    .split(' ')
                    .any(|word| word.trim_matches(':') == "plan")
    });
    let has_plan = plans.any(|it| {
        lines[it.line..it.last_line]
            .iter()
            .any(|line| line.contains(char::is_alphanumeric))
    });
    let finding = Finding::warning("no_plan", "The document has no PLAN.").in_file(&prd.file);
    (!has_plan).then(|| finding.with_remedy("Say how the work will be done, under “## PLAN”."))
}

pub fn relatives(prd: &Prd) -> Vec<Relative> {
    let parent = prd.front.parent().map(|it| ("parent", "parent", it));
    let children = prd
        .front
        .children()
        .into_iter()
        .map(|it| ("children", "child", it));
    let relative = |(key, role, name): (&str, &str, String)| {
        Relative {
        if_absent: Finding::warning("unknown_relative", format!("The {role} PRD “{}” does not exist.", excerpt(&name)))
            .at(&prd.file, prd.front.line(key))
            .with_remedy("Add that PRD, or correct the name. It is known by its id, or by the name of its draft or file."),
        name,
    }
    };
    parent
        .into_iter()
        .chain(children)
        .take(super::MAX_CRITERIA)
        .map(relative)
        .collect()
}
