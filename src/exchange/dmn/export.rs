//! Writes a draft as DMN 1.3, the newest version that all the common modelers open.

mod diagram;
mod differences;
mod feel;
mod tag;

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};

use super::OWN_NAMESPACE;
use super::item::{Item, Kind};
use crate::decision::{Citation, Decision, HitPolicy, Node, NodeKind, Rule, Table};
use crate::exchange::{Exported, MAX_BYTES, RefusedError};
use crate::files::{self, Files};
use crate::finding::Finding;
pub use feel::Translator;
use tag::Tag;

/// The heading of the column that shows each rule's citations.
pub const CITATIONS: &str = "Cites";
/// The fields of a path that are written as a type. Whatever lies deeper may be anything.
const MAX_TYPE_DEPTH: usize = 12;

pub fn export(files: &Files) -> Result<Exported, RefusedError> {
    let decision = Decision::compile(files)?;
    let (text, mut notes) = write(&decision, Some(files));
    if text.len() > MAX_BYTES {
        let message = format!(
            "The file is larger than {} MiB, so it cannot be imported here again.",
            MAX_BYTES >> 20
        );
        notes.push(Finding::info("export_note", message));
    }
    let bytes = text.into_bytes();
    Ok(Exported { bytes, notes })
}

/// A node that leaves as a decision, or a lone table.
pub struct Part<'d> {
    number: usize,
    pub name: &'d str,
    pub node: Option<&'d Node>,
    pub table: Option<&'d Table>,
}

impl<'d> Part<'d> {
    pub fn all(decision: &'d Decision) -> Vec<Self> {
        if let (None, [table]) = (decision.workflow(), decision.tables()) {
            return vec![Self {
                number: 1,
                name: &table.id,
                node: None,
                table: Some(table),
            }];
        }
        let part = |(node, number): (&'d Node, usize)| {
            let table = match node.kind {
                NodeKind::Decision { table, .. } => Some(&decision.tables()[table]),
                NodeKind::Expression(_) => None,
                NodeKind::Edge { .. } | NodeKind::Todo { .. } => return None,
            };
            Some(Self {
                number,
                name: &node.id,
                node: Some(node),
                table,
            })
        };
        decision.nodes().iter().zip(1..).filter_map(part).collect()
    }

    /// Camunda reads a decision by its id, so that is its name where XML allows. Every other id
    /// starts with an underscore.
    pub fn id(&self) -> String {
        let is_word = self.name.starts_with(|it: char| it.is_ascii_alphabetic())
            && self
                .name
                .chars()
                .all(|it| it.is_ascii_alphanumeric() || it == '_');
        match is_word {
            true => self.name.to_owned(),
            false => format!("_decision_{}", self.number),
        }
    }

    pub fn inner_id(&self, kind: &str, index: usize) -> String {
        format!("_{kind}_{}_{}", self.number, index + 1)
    }

    /// The facts, judgements and nodes that it reads.
    fn reads(&self) -> IndexSet<String> {
        let inputs = self.table.into_iter().flat_map(|it| &it.inputs);
        let paths = inputs.flat_map(|it| it.expression.paths());
        let listed = self
            .node
            .into_iter()
            .flat_map(|it| it.inputs.iter().cloned());
        listed
            .chain(paths.filter_map(|it| it.into_iter().next()))
            .collect()
    }
}

/// The input data: all that a caller or a person supplies.
pub fn facts(decision: &Decision) -> IndexMap<String, Item> {
    let supplied = decision.facts().into_iter().map(|it| (it.path, it.domain));
    let judged = decision
        .judgements()
        .map(|it| (it.path.clone(), Some(it.domain.clone())));
    let mut facts = IndexMap::new();
    for (path, domain) in supplied.chain(judged) {
        let leaf = domain
            .as_ref()
            .filter(|_| path.len() <= MAX_TYPE_DEPTH)
            .map(Item::from);
        place(
            &mut facts,
            &path[..path.len().min(MAX_TYPE_DEPTH)],
            leaf.unwrap_or_default(),
        );
    }
    facts
}

fn place(fields: &mut IndexMap<String, Item>, path: &[String], leaf: Item) {
    let [first, rest @ ..] = path else { return };
    let blank = || Item::from(Kind::Record(IndexMap::new()));
    if rest.is_empty() {
        fields.entry(first.clone()).or_insert(leaf);
    } else if let Kind::Record(inner) = &mut fields.entry(first.clone()).or_insert_with(blank).kind
    {
        place(inner, rest, leaf);
    }
}

/// The file, with the draft's own files inside it if they are given, and what it does not say.
pub fn write(decision: &Decision, files: Option<&Files>) -> (String, Vec<Finding>) {
    let (parts, facts) = (Part::all(decision), facts(decision));
    let mut ids: HashMap<&str, (String, &str)> = HashMap::new();
    let (mut types, mut elements, mut vertices) = (Vec::new(), Vec::new(), Vec::new());
    for ((name, item), number) in facts.iter().zip(1..) {
        let id = format!("_fact_{number}");
        let variable = variable(name, item, format!("tFact{number}"), &mut types);
        elements.push(
            Tag::new("inputData")
                .with("id", &id)
                .with("name", name)
                .child(variable),
        );
        vertices.push(diagram::Vertex {
            id: id.clone(),
            requires: Vec::new(),
        });
        ids.insert(name, (id, "requiredInput"));
    }
    let mut translator = Translator::of(decision);
    for part in &parts {
        let reads = part.reads();
        let required = reads
            .iter()
            .filter_map(|it| ids.get(it.as_str()))
            .enumerate();
        let required =
            Vec::from_iter(required.map(|(at, it)| (part.inner_id("requirement", at), it.clone())));
        let requirements = required.iter().map(|(id, (target, kind))| {
            Tag::new("informationRequirement")
                .with("id", id)
                .child(Tag::new(kind).with("href", format!("#{target}")))
        });
        // A lone table may have the name of one of its own facts, which DMN does not allow.
        let name = match facts.contains_key(part.name) {
            true => format!("{} decision", part.name),
            false => part.name.to_owned(),
        };
        let cites = part
            .node
            .into_iter()
            .flat_map(|it| &it.cites)
            .chain(part.table.into_iter().flat_map(|it| &it.cites));
        let logic = match (part.table, part.node.map(|it| &it.kind)) {
            (Some(table), _) => Some(decision_table(part, table, &mut translator)),
            (_, Some(NodeKind::Expression(expression))) => Some(
                Tag::feel("literalExpression", translator.expression(expression, None))
                    .with("id", part.inner_id("expression", 0)),
            ),
            _ => None,
        };
        let result = part.table.map(result).unwrap_or_default();
        elements.push(
            Tag::new("decision")
                .with("id", part.id())
                .with("name", &name)
                .maybe("label", part.table.and_then(|it| it.name.as_ref()))
                .children(
                    citations(cites)
                        .map(|it| Tag::new("description").text(format!("{CITATIONS} {it}"))),
                )
                .child(variable(
                    &name,
                    &result,
                    format!("tResult{}", part.number),
                    &mut types,
                ))
                .children(requirements)
                .children(logic),
        );
        let requires = required
            .into_iter()
            .map(|(id, (target, _))| (id, target))
            .collect();
        vertices.push(diagram::Vertex {
            id: part.id(),
            requires,
        });
        ids.insert(part.name, (part.id(), "requiredDecision"));
    }
    let workflow = decision.workflow().and_then(|it| it.name.as_deref());
    let name = workflow
        .or(parts.last().map(|it| it.name))
        .unwrap_or("Decisions");
    let own =
        files.map(|it| Tag::new("countersign:draft").text(format!("{:#}", serde_json::json!(it))));
    let root = Tag::new("definitions")
        .with("xmlns", "https://www.omg.org/spec/DMN/20191111/MODEL/")
        .with(
            "xmlns:dmndi",
            "https://www.omg.org/spec/DMN/20191111/DMNDI/",
        )
        .with("xmlns:dc", "http://www.omg.org/spec/DMN/20180521/DC/")
        .with("xmlns:di", "http://www.omg.org/spec/DMN/20180521/DI/")
        .with("xmlns:countersign", OWN_NAMESPACE)
        .with("id", "_model")
        .with("name", name)
        .with(
            "namespace",
            format!("urn:countersign:model:{}", &files::sha256(name)[..16]),
        )
        .with("exporter", "Countersign")
        .children(own.map(|it| Tag::new("extensionElements").child(it)))
        .children(types)
        .children(elements)
        .child(diagram::draw(&vertices));
    (root.document(), differences::of(decision, translator))
}

fn result(table: &Table) -> Item {
    let columns = table.result_columns().into_iter();
    let mut fields: IndexMap<_, _> = columns
        .map(|it| (it.name, Item::from(Item::from(&it.domain).kind)))
        .collect();
    let one = match fields.len() {
        1 => fields.pop().map(|(_, it)| it).unwrap_or_default(),
        _ => Kind::Record(fields).into(),
    };
    if table.gives_list() {
        Kind::List(one.into()).into()
    } else {
        one
    }
}

fn type_ref(item: &Item) -> String {
    item.value_type()
        .map_or("Any".to_owned(), |it| it.to_string())
}

fn variable(name: &str, item: &Item, type_name: String, types: &mut Vec<Tag>) -> Tag {
    let is_built_in =
        item.limits.is_empty() && !matches!(item.kind, Kind::Record(_) | Kind::List(_));
    if !is_built_in {
        types.push(definition("itemDefinition", &type_name, item));
    }
    Tag::new("variable").with("name", name).with(
        "typeRef",
        if is_built_in {
            type_ref(item)
        } else {
            type_name
        },
    )
}

fn definition(tag: &'static str, name: &str, item: &Item) -> Tag {
    let is_list = matches!(item.kind, Kind::List(_));
    let (tag, item) = (
        Tag::new(tag)
            .with("name", name)
            .maybe("isCollection", is_list.then_some("true")),
        item.single(),
    );
    match &item.kind {
        Kind::Record(fields) => tag.children(
            fields
                .iter()
                .map(|(name, it)| definition("itemComponent", name, it)),
        ),
        _ => tag
            .child(Tag::new("typeRef").text(type_ref(item)))
            .children(limits("allowedValues", item)),
    }
}

fn limits(tag: &'static str, item: &Item) -> Option<Tag> {
    item.limits.first().map(|it| Tag::feel(tag, it.clone()))
}

fn decision_table(part: &Part<'_>, table: &Table, translator: &mut Translator<'_>) -> Tag {
    let mut tag = Tag::new("decisionTable")
        .with("id", part.inner_id("table", 0))
        // Modelers leave a default out when they save, and such a file must count as unchanged.
        .maybe(
            "hitPolicy",
            Some(table.hit_policy).filter(|it| *it != HitPolicy::Unique),
        )
        .maybe("aggregation", table.aggregation);
    for (at, input) in table.inputs.iter().enumerate() {
        let item = Item::from(&input.domain);
        let expression =
            Tag::feel("inputExpression", translator.input(input)).with("typeRef", type_ref(&item));
        let column = Tag::new("input")
            .with("id", part.inner_id("input", at))
            .with("label", &input.name);
        tag = tag.child(
            column
                .child(expression)
                .children(limits("inputValues", &item)),
        );
    }
    for (at, output) in table.outputs.iter().enumerate() {
        let item = Item::from(&output.domain);
        let default = table
            .default
            .as_ref()
            .map(|row| translator.output(table, at, &row.then[at]));
        tag = tag.child(
            Tag::new("output")
                .with("id", part.inner_id("output", at))
                .with("name", &output.name)
                .with("typeRef", type_ref(&item))
                .children(limits("outputValues", &item))
                .children(default.map(|it| Tag::feel("defaultOutputEntry", it))),
        );
    }
    let is_cited = table.rules.iter().any(|it| !it.cites.is_empty());
    let rules = table.rules.iter().map(|it| {
        let cites = is_cited
            .then(|| Tag::feel("annotationEntry", citations(&it.cites).unwrap_or_default()));
        rule(part, table, it, translator).children(cites)
    });
    tag.children(is_cited.then(|| Tag::new("annotation").with("name", CITATIONS)))
        .children(rules)
}

fn rule(part: &Part<'_>, table: &Table, rule: &Rule, translator: &mut Translator<'_>) -> Tag {
    let cell = |at| {
        rule.cell(at)
            .map_or("-".to_owned(), |it| translator.cell(table, &it.tests))
    };
    let when = Vec::from_iter((0..table.inputs.len()).map(cell));
    let then = rule
        .then
        .iter()
        .enumerate()
        .map(|(at, it)| translator.output(table, at, it));
    Tag::new("rule")
        .with("id", part.inner_id("rule", rule.number - 1))
        .children(
            rule.annotation
                .clone()
                .map(|it| Tag::new("description").text(it)),
        )
        .children(when.into_iter().map(|it| Tag::feel("inputEntry", it)))
        .children(then.map(|it| Tag::feel("outputEntry", it)))
}

/// Citations in words, for people who read the model in another tool.
fn citations<'c>(cites: impl IntoIterator<Item = &'c Citation>) -> Option<String> {
    let words = |it: &Citation| {
        let quote = it.quote.as_ref().map(|quote| format!("“{quote}”"));
        Vec::from_iter(it.clause.clone().into_iter().chain(quote)).join(" ")
    };
    Some(Vec::from_iter(cites.into_iter().map(words)).join("; ")).filter(|it| !it.is_empty())
}
