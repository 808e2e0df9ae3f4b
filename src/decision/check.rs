//! The checks of a well-formed draft: its citations, its TODOs and its own tests, and the way in to
//! the deeper ones.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::limits::MAX_FINDINGS;
use super::{
    Citation, Citing, Decision, Node, NodeKind, Owner, Provenance, Table, analysis, cases, fidelity,
};
use crate::finding::{CheckRun, Finding, Marker, Severity};
use crate::policy::Checked;
use crate::source::{CitationError, Source};
use crate::wording::{excerpt, list};

pub(super) fn check(decision: &Decision, source: Option<&Source>) -> Checked {
    let mut checked = Checked::default();
    // Findings of one severity keep this order, and a departure from the source matters most.
    fidelity::check(decision, source, &mut checked);
    analysis::check(decision, &mut checked);
    check_citations(decision, source, &mut checked);
    checked.findings.extend(open_todos(decision));
    checked.findings.extend(nothing_decided(decision));
    add_capped(
        &mut checked.findings,
        cases::failures(decision),
        "failing tests",
    );
    add_import_notes(decision, &mut checked.findings);
    checked.findings.extend_from_slice(&decision.idle_files);
    checked.checks.extend(own_checks(decision, source));
    checked
}

pub(super) fn check_grounds(decision: &Decision, source: &Source) -> Checked {
    let mut checked = Checked::default();
    check_citations(decision, Some(source), &mut checked);
    fidelity::check_grounds(decision, Some(source), &mut checked);
    checked
}

fn check_citations(decision: &Decision, source: Option<&Source>, checked: &mut Checked) {
    let mut bad_citations = Vec::new();
    checked.markers = markers(decision.provenances(), source, &mut bad_citations);
    if let Some(source) = source {
        // Large tables repeat their citations.
        let mut resolved = HashMap::new();
        for citing in decision.citations() {
            let citation = citing.citation;
            let key = (&citation.clause, &citation.quote);
            match resolved
                .entry(key)
                .or_insert_with(|| citation.resolve(source))
            {
                Ok(_) if matches!(citing.owner, Owner::Todo(_)) => {}
                Ok(clauses) => (checked.cited).extend(clauses.iter().map(|it| it.id.clone())),
                Err(error) => bad_citations.push(bad_owned_citation(citing, error.clone())),
            }
        }
        let findings = &mut checked.findings;
        add_capped(findings, bad_citations.into_iter(), "bad citations");
        for table in &decision.tables {
            add_capped(findings, uncited(table), "rules that cite no clause");
        }
    }
}

fn own_checks(decision: &Decision, source: Option<&Source>) -> [CheckRun; 2] {
    let (citations, citation_codes) = ("Citations", ["bad_citation", "uncited_rule"]);
    let (tests, test_codes) = ("The draft's own tests", ["test_failed"]);
    [
        match source {
            Some(_) => CheckRun::ran(citations, &citation_codes, Vec::new()),
            None => CheckRun::without_source(citations, &citation_codes),
        },
        match decision.tests() {
            [] => CheckRun::not_run(tests, &test_codes, "The draft has no tests."),
            _ => CheckRun::ran(tests, &test_codes, untested(decision)),
        },
    ]
}

fn untested(decision: &Decision) -> Vec<String> {
    const NAMED: usize = 20;
    let sentence = |(table, labels): (&Table, Vec<String>)| {
        let more = (labels.len() > NAMED).then(|| format!("{} more", labels.len() - NAMED));
        let rows = list(labels.into_iter().take(NAMED).chain(more));
        format!(
            "No test reaches these rules of “{}”: {rows}.",
            excerpt(table.title())
        )
    };
    decision
        .untested_rules()
        .into_iter()
        .map(sentence)
        .collect()
}

/// Adds the first findings of one sort, and one more that counts the rest.
pub fn add_capped(
    findings: &mut Vec<Finding>,
    mut found: impl Iterator<Item = Finding>,
    sort: &str,
) {
    findings.extend(found.by_ref().take(MAX_FINDINGS));
    if let Some(next) = found.next() {
        let message = format!("There are {} more {sort}, from here on.", 1 + found.count());
        findings.push(Finding { message, ..next });
    }
}

/// One for each clause and reason, with the notes of all the entries that name it.
pub fn markers<'p>(
    provenances: impl Iterator<Item = (&'p str, &'p Provenance)>,
    source: Option<&Source>,
    bad: &mut Vec<Finding>,
) -> Vec<Marker> {
    let mut markers: IndexMap<(String, String), Marker> = IndexMap::new();
    for (file, provenance) in provenances {
        for entry in &provenance.unmapped {
            let Citation { clause, quote, .. } = &entry.citation;
            let clauses = match source.map(|source| entry.citation.resolve(source)) {
                Some(Ok(found)) => found
                    .iter()
                    .map(|it| (it.id.clone(), it.words.clone()))
                    .collect(),
                Some(Err(error)) => {
                    bad.push(bad_citation(
                        "An unmapped entry",
                        file,
                        &entry.citation,
                        error,
                    ));
                    continue;
                }
                None => {
                    let id = clause.clone().or(quote.as_deref().map(excerpt));
                    let text = entry.text.clone().or(quote.clone());
                    vec![(id.unwrap_or_default(), text.unwrap_or_default())]
                }
            };
            for (clause, text) in clauses {
                let key = (clause.clone(), entry.reason.to_string());
                let marker = markers.entry(key).or_insert(Marker {
                    clause,
                    text,
                    reason: entry.reason,
                    note: None,
                    automatic: false,
                });
                match (&mut marker.note, &entry.note) {
                    (Some(notes), Some(note)) if notes != note => *notes += &format!("\n{note}"),
                    (notes @ None, note) => notes.clone_from(note),
                    _ => {}
                }
            }
        }
    }
    markers.into_values().collect()
}

fn bad_owned_citation(citing: Citing<'_>, error: CitationError) -> Finding {
    let (subject, rule) = match citing.owner {
        Owner::Table(table) => (format!("The table “{}”", table.id), None),
        Owner::Input(_, input) => (format!("The input “{}”", input.name), None),
        Owner::Rule(_, rule) => (format!("Rule {}", rule.label()), Some(rule.label())),
        Owner::Node(node) | Owner::Todo(node) => (format!("“{}”", node.id), Some(node.id.clone())),
    };
    let finding = bad_citation(&subject, citing.file, citing.citation, error);
    Finding { rule, ..finding }
}

pub fn bad_citation(
    subject: &str,
    file: &str,
    citation: &Citation,
    error: CitationError,
) -> Finding {
    let message = format!("{subject} does not match the source. {}", error.message);
    Finding {
        remedy: error.remedy,
        clause: citation.clause.as_deref().map(excerpt),
        ..Finding::error("bad_citation", message).at(file, citation.line)
    }
}

fn uncited(table: &Table) -> impl Iterator<Item = Finding> {
    let finding = |subject: String, label: String, line, remedy: &str| {
        let message = format!("{subject} cites no clause, so nothing shows where it comes from.");
        Finding::warning("uncited_rule", message)
            .at(&table.file, line)
            .on_rule(label)
            .with_remedy(remedy)
    };
    let rules = table.rules.iter().filter(|rule| rule.cites.is_empty());
    let default = table.default.iter().filter(|_| table.cites.is_empty());
    let rules = rules.map(move |rule| {
        let remedy = "Add “cites” to the rule, with a clause id or an exact quote.";
        finding(
            format!("Rule {}", rule.label()),
            rule.label(),
            rule.line,
            remedy,
        )
    });
    rules.chain(default.map(move |default| {
        let remedy = "Add “cites” to the table itself; that covers its default.";
        finding(
            "The default".to_owned(),
            Table::DEFAULT_LABEL.to_owned(),
            default.line,
            remedy,
        )
    }))
}

fn add_import_notes(decision: &Decision, findings: &mut Vec<Finding>) {
    let in_tables = decision.tables.iter().flat_map(|it| &it.import_notes);
    let notes = in_tables.chain(decision.workflow.iter().flat_map(|it| &it.import_notes));
    for severity in [Severity::Warning, Severity::Info] {
        let alike = notes.clone().filter(|it| it.severity == severity);
        add_capped(findings, alike.cloned(), "notes from the import");
    }
}

fn open_todos(decision: &Decision) -> impl Iterator<Item = Finding> {
    decision.workflow.iter().flat_map(|workflow| {
        workflow.nodes.iter().filter_map(|node| {
            let NodeKind::Todo { fact, clause, .. } = &node.kind else {
                return None;
            };
            let message = format!("Nobody has settled where “{}” comes from.", excerpt(fact));
            let finding = Finding::error("todo_open", message)
                .at(&workflow.file, node.line)
                .on_rule(&node.id)
                .with_remedy(
                    "Settle it from the review page, as a fact of record under “input_data” or an edge node with a gate.",
                );
            let clause = clause.as_ref().and_then(|citation| citation.clause.clone());
            Some(Finding { clause, ..finding })
        })
    })
}

fn nothing_decided(decision: &Decision) -> Option<Finding> {
    let workflow = decision.workflow()?;
    if workflow.nodes.iter().any(Node::is_computed) {
        return None;
    }
    let message = "The draft has no table and no expression, so it decides nothing.";
    let remedy = "Each unmapped clause says why. Add a table, or drop the draft.";
    Some(
        Finding::error("nothing_decided", message)
            .in_file(&workflow.file)
            .with_remedy(remedy),
    )
}
