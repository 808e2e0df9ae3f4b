//! Parses each file and says what part it plays, so that none is passed over in silence.

use std::collections::BTreeMap;

use super::provenance;
use crate::decision::gate::Schemas;
use crate::decision::report::Report;
use crate::files::Files;
use crate::finding::Finding;
use crate::policy::Claim;
use crate::yaml::{self, Node};

/// A draft's files by their part. A root is `None` where the file could not be parsed.
#[derive(Default)]
pub struct Layout<'a> {
    pub workflow: Option<(&'a str, Option<Node>)>,
    pub tables: BTreeMap<&'a str, Option<Node>>,
    pub schemas: Schemas,
    pub tests: Vec<(&'a str, Node)>,
    pub claims: Vec<Claim>,
    notes: Vec<&'a str>,
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Table,
    Workflow,
    Schema,
    Tests,
}

/// Whether files hold a table or a workflow, well-formed or not.
pub fn recognises(files: &Files) -> bool {
    let mut structured = files.iter().filter(|(path, _)| is_structured(path));
    structured.any(|(path, text)| {
        let part = part_by_path(path).or_else(|| match yaml::parse(path, text).root {
            Some(root) => part_by_content(&root),
            None => text.contains("hit_policy").then_some(Part::Table),
        });
        matches!(part, Some(Part::Table | Part::Workflow))
    })
}

impl<'a> Layout<'a> {
    pub fn read(files: &'a Files, report: &mut Report) -> Self {
        let mut layout = Self::default();
        for (path, text) in files {
            if has_extension(path, &["md", "markdown", "txt"]) {
                layout.notes.push(path);
            } else if is_structured(path) {
                layout.add(path, text, report);
            } else {
                report.push(unexpected(path));
            }
        }
        layout
    }

    fn add(&mut self, path: &'a str, text: &str, report: &mut Report) {
        let yaml::Document { root, faults } = yaml::parse(path, text);
        faults.into_iter().for_each(|fault| report.push(fault));
        self.claims.extend(match &root {
            Some(root) => provenance::claim(path, root),
            None => provenance::claim_in_text(path, text),
        });
        let part = part_by_path(path).or_else(|| part_by_content(root.as_ref()?));
        match (part, root) {
            (Some(Part::Table), root) => drop(self.tables.insert(path, root)),
            (Some(Part::Schema), root) => self.schemas.add(path, root),
            (Some(Part::Tests), Some(root)) => self.tests.push((path, root)),
            (Some(Part::Workflow), root) => match &self.workflow {
                None => self.workflow = Some((path, root)),
                Some((first, _)) => {
                    let message = format!("A draft has one workflow, and that is {first}.");
                    report.push(Finding::error("unexpected_file", message).in_file(path));
                }
            },
            (None, Some(_)) => report.push(unexpected(path)),
            (Some(Part::Tests) | None, None) => {}
        }
    }

    /// Findings for the files that are kept but have no effect.
    pub fn idle_files(&self) -> Vec<Finding> {
        let notes = self.notes.iter().map(|path| {
            let message = format!("{path} is kept as a note. It has no effect on any run.");
            Finding::info("note_file", message).in_file(path)
        });
        let schemas = self.schemas.unused().map(|path| {
            let message = format!("Nothing refers to {path}, so no input is checked against it.");
            Finding::warning("unused_schema", message)
                .in_file(path)
                .with_remedy("Name it in workflow.yaml, under input_data or a gate, or remove it.")
        });
        notes.chain(schemas).collect()
    }
}

fn has_extension(path: &str, extensions: &[&str]) -> bool {
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    (extensions.iter()).any(|known| known.eq_ignore_ascii_case(extension))
}

fn is_structured(path: &str) -> bool {
    has_extension(path, &["yaml", "yml", "json"])
}

fn part_by_path(path: &str) -> Option<Part> {
    let path = path.to_ascii_lowercase();
    let (stem, _) = path.rsplit_once('.')?;
    match stem.split_once('/') {
        Some(("tests", _)) => Some(Part::Tests),
        Some(("schemas", _)) => Some(Part::Schema),
        Some(("tables", _)) => Some(Part::Table),
        _ if stem.ends_with(".dmn") => Some(Part::Table),
        _ => (stem == "workflow").then_some(Part::Workflow),
    }
}

fn part_by_content(root: &Node) -> Option<Part> {
    let has = |key| root.get(key).is_some();
    if has("hit_policy") || (has("rules") && (has("inputs") || has("outputs"))) {
        Some(Part::Table)
    } else {
        has("nodes").then_some(Part::Workflow)
    }
}

fn unexpected(path: &str) -> Finding {
    let message = format!("{path} would have no effect, as it is no part of a decision draft.");
    Finding::error("unexpected_file", message)
        .in_file(path)
        .with_remedy(
            "Move or remove it. A draft holds tables/*.dmn.yaml, workflow.yaml, schemas/*.json, \
             tests/*.yaml, and notes in .md or .txt files.",
        )
}
