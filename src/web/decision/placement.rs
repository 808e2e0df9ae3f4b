//! Where a file belongs in a decision draft, since a browser sends only its name.

use std::collections::{BTreeSet, HashMap};

use crate::files::is_note;
use crate::finding::Finding;
use crate::web::kinds::{FileInHand, Placer};
use crate::yaml::{self, Node};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Table,
    Workflow,
    Schema,
    Tests,
}

/// The paths that the draft already has or refers to, by their file name in lower case.
#[derive(Default)]
struct Known(HashMap<String, BTreeSet<(String, Option<Part>)>>);

pub fn placer<'a>(files: impl Iterator<Item = FileInHand<'a>>) -> Placer {
    let mut known = Known::default();
    for (path, text, settled) in files {
        let root = parse(path, text);
        let part = part_of(path, root.as_ref());
        if settled {
            known.add(path, part);
        }
        if let (Some(Part::Workflow), Some(root)) = (part, &root) {
            known.add_references(root);
        }
    }
    Box::new(move |name, text| known.place(name, text))
}

fn file_name(path: &str) -> String {
    path.rsplit('/').next().unwrap_or(path).to_lowercase()
}

/// Notes are never read as YAML, however much they look like it.
fn parse(name: &str, text: &str) -> Option<Node> {
    let name = name.to_lowercase();
    (!is_note(&name)).then(|| yaml::parse(&name, text).root)?
}

fn part_of(path: &str, root: Option<&Node>) -> Option<Part> {
    let has_any =
        |keys: &[&str]| root.is_some_and(|root| keys.iter().any(|key| root.get(key).is_some()));
    let name = file_name(path);
    if has_any(&["hit_policy", "rules"]) {
        Some(Part::Table)
    } else if has_any(&["nodes"]) {
        Some(Part::Workflow)
    } else if has_any(&["tests", "cases"]) || root.is_some_and(|root| root.items().is_some()) {
        Some(Part::Tests)
    } else if has_any(&[
        "$schema",
        "$ref",
        "$defs",
        "type",
        "properties",
        "enum",
        "allOf",
        "anyOf",
        "oneOf",
    ]) {
        Some(Part::Schema)
    } else if name.contains(".dmn.") {
        Some(Part::Table)
    } else {
        None
    }
}

impl Known {
    fn add(&mut self, path: &str, part: Option<Part>) {
        let path = path.trim().trim_start_matches("./");
        self.0
            .entry(file_name(path))
            .or_default()
            .insert((path.to_owned(), part));
    }

    fn add_references(&mut self, workflow: &Node) {
        let nodes = workflow
            .get("nodes")
            .and_then(Node::items)
            .unwrap_or_default();
        for path in nodes.iter().filter_map(|node| node.get("decision")?.text()) {
            self.add(path, Some(Part::Table));
        }
        let facts = workflow
            .get("input_data")
            .and_then(Node::entries)
            .unwrap_or_default();
        let gates = nodes.iter().filter_map(|node| node.get("gate"));
        let gated = facts.iter().map(|fact| &fact.value).chain(gates);
        for path in gated.filter_map(|gate| gate.get("schema")?.text()) {
            self.add(path, Some(Part::Schema));
        }
    }

    fn place(&self, name: &str, text: &str) -> Result<String, Box<Finding>> {
        let root = parse(name, text);
        let part = part_of(name, root.as_ref());
        let fault = |message: String, remedy| {
            Box::new(
                Finding::error("bad_path", message)
                    .in_file(name)
                    .with_remedy(remedy),
            )
        };
        let name = match (name, part) {
            ("", Some(Part::Table)) => {
                let id = root.as_ref().and_then(|root| root.get("id")?.text());
                &format!(
                    "{}.dmn.yaml",
                    id.unwrap_or("table").replace(['/', '\\', ':'], "_")
                )
            }
            ("", Some(Part::Workflow)) => "workflow.yaml",
            ("", Some(Part::Tests)) => "cases.yaml",
            // A table that cannot be parsed: its own faults say more than a missing name would.
            ("", None) if text.contains("hit_policy") => "table.dmn.yaml",
            ("", _) => {
                return Err(fault(
                    "It needs a name.".to_owned(),
                    "Give it a path, such as schemas/loan.json.",
                ));
            }
            _ => name,
        };
        let candidates = self.0.get(&file_name(name)).into_iter().flatten();
        let fitting = candidates
            .filter(|(_, known)| part.zip(*known).is_none_or(|(part, known)| part == known));
        let paths = Vec::from_iter(BTreeSet::from_iter(fitting.map(|(path, _)| path.as_str())));
        match (&paths[..], part.or_else(|| part_of(name, None))) {
            ([path], _) => Ok((*path).to_owned()),
            ([], Some(Part::Table)) => Ok(format!("tables/{name}")),
            ([], Some(Part::Schema)) => Ok(format!("schemas/{name}")),
            ([], Some(Part::Tests)) => Ok(format!("tests/{name}")),
            ([], Some(Part::Workflow) | None) => Ok(name.to_owned()),
            _ => Err(fault(
                format!("{name} could be {}.", paths.join(" or ")),
                "Type the path that you mean under “Path”.",
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WORKFLOW: &str = "
input_data: {loan: {schema: schemas/v2/loan.json}}
nodes:
  - {id: a, decision: ./tables/adult/fee.yaml}
  - {id: b, decision: tables/child/fee.yaml}
  - {id: c, decision: tables/Waiver.yaml}";

    fn placed(name: &str, text: &str) -> String {
        let place = placer([("workflow.yaml", WORKFLOW, false)].into_iter());
        place(name, text).unwrap_or_else(|fault| fault.message)
    }

    #[test]
    fn a_file_goes_where_the_workflow_expects_it_or_else_by_its_content() {
        for (name, text, path) in [
            ("loan.json", "{}", "schemas/v2/loan.json"),
            ("waiver.yaml", "hit_policy: FIRST", "tables/Waiver.yaml"),
            ("waiver.yaml", "- {name: x}", "tests/waiver.yaml"),
            (
                "address.json",
                r#"{"type": "object"}"#,
                "schemas/address.json",
            ),
            ("notes.md", "- a list", "notes.md"),
            ("", "{id: late, hit_policy: FIRST}", "tables/late.dmn.yaml"),
            ("", "hit_policy: [", "tables/table.dmn.yaml"),
        ] {
            assert_eq!(placed(name, text), path);
        }
    }

    #[test]
    fn doubt_is_named() {
        assert_eq!(
            placed("fee.yaml", "hit_policy: FIRST"),
            "fee.yaml could be tables/adult/fee.yaml or tables/child/fee.yaml."
        );
        assert_eq!(placed("", "type: object"), "It needs a name.");
    }
}
