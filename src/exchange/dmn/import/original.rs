//! The draft that a file was exported from, which the file carries in an extension element.
//!
//! INVARIANT: the DMN is what counts. The draft's own files come back only if exporting them gives
//! the same DMN; otherwise they lend just what DMN cannot say, such as citations and judgements.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use serde_json::Value as Json;

use crate::decision::Decision;
use crate::exchange::dmn::export::{self, Part, Translator};
use crate::exchange::dmn::item::Item;
use crate::exchange::dmn::xml::{Element, Xml};
use crate::exchange::dmn::{OWN_NAMESPACE, Read};
use crate::files::{self, Files};
use crate::yaml;

pub struct Original {
    pub files: Files,
    pub decision: Decision,
    /// Null for a lone table.
    pub workflow: Json,
    /// Each node, table, column and rule as written, by the id of its element.
    pub records: HashMap<String, Json>,
    /// The exported expression of each input, by the id of its element.
    pub expressions: HashMap<String, String>,
    pub facts: IndexMap<String, Item>,
    /// The edge nodes and TODOs, which leave as input data.
    pub supplied_nodes: HashMap<String, Json>,
    /// The facts that are nothing but judgements.
    pub judged: HashSet<String>,
}

impl Original {
    pub fn inside(root: Element<'_>) -> Read<Option<Self>> {
        let mut extensions = root.all("extensionElements").flat_map(Element::children);
        let Some(holder) = extensions.find(|it| it.namespace() == OWN_NAMESPACE) else {
            return Ok(None);
        };
        let damaged = || {
            holder.remark(
            "The draft that this file carries from its export is damaged. Remove that element to import the rest, without citations, judgements or tests.",
        )
        };
        let files: Files = serde_json::from_str(&holder.text()).map_err(|_| damaged())?;
        if !files::check(&files).is_empty() {
            return Err(damaged());
        }
        let decision = Decision::compile(&files).map_err(|_| damaged())?;
        Ok(Some(Self::of(files, decision)))
    }

    fn of(files: Files, decision: Decision) -> Self {
        let tree = |file: &str| yaml::parse(file, files.get(file)?).root;
        let workflow = decision.workflow().and_then(|it| tree(&it.file));
        let written = workflow
            .as_ref()
            .and_then(|it| it.get("nodes")?.items())
            .unwrap_or_default();
        let identified = written
            .iter()
            .filter_map(|it| Some((it.get("id")?.text()?.trim(), it.to_json())));
        let nodes: HashMap<&str, Json> = identified.collect();
        let (mut records, mut expressions) = (HashMap::new(), HashMap::new());
        let mut translator = Translator::of(&decision);
        for part in Part::all(&decision) {
            records.extend(nodes.get(part.name).map(|it| (part.id(), it.clone())));
            let Some(table) = part.table else { continue };
            let mut record = tree(&table.file).map_or(Json::Null, |it| it.to_json());
            for (key, kind) in [
                ("inputs", "input"),
                ("outputs", "output"),
                ("rules", "rule"),
            ] {
                let items = record[key].take();
                let items = items.as_array().into_iter().flatten().enumerate();
                records.extend(items.map(|(at, it)| (part.inner_id(kind, at), it.clone())));
            }
            for (at, input) in table.inputs.iter().enumerate() {
                expressions.insert(part.inner_id("input", at), translator.input(input));
            }
            records.insert(part.inner_id("table", 0), record);
        }
        let supplied = decision.nodes().iter().filter(|it| !it.is_computed());
        let supplied_nodes =
            supplied.filter_map(|it| Some((it.id.clone(), nodes.get(it.id.as_str())?.clone())));
        let mut judged: HashSet<String> =
            decision.judgements().map(|it| it.path[0].clone()).collect();
        for fact in decision.facts() {
            judged.remove(&fact.path[0]);
        }
        Self {
            workflow: workflow.as_ref().map_or(Json::Null, yaml::Node::to_json),
            records,
            expressions,
            facts: export::facts(&decision),
            supplied_nodes: supplied_nodes.collect(),
            judged,
            files,
            decision,
        }
    }

    /// Whether a model says nothing that these files do not.
    pub fn is_all_of(&self, root: Element<'_>) -> bool {
        let (again, _) = export::write(&self.decision, None);
        Xml::parse(&again).is_ok_and(|again| again.root().says_the_same(root))
    }

    /// The tests, schemas and notes.
    pub fn other_files(&self) -> impl Iterator<Item = (&String, &String)> {
        let rebuilt: HashSet<&str> = self.decision.provenances().map(|(file, _)| file).collect();
        self.files
            .iter()
            .filter(move |(path, _)| !rebuilt.contains(path.as_str()))
    }
}
