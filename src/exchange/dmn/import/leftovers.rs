//! Names whatever is in the file and not in the draft.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};

use super::Failures;
use super::draft::Draft;
use crate::exchange::dmn::logic::{EXPRESSIONS, body};
use crate::exchange::dmn::xml::Element;
use crate::exchange::dmn::{Notes, OWN_NAMESPACE};
use crate::wording::{count, excerpt, list};

/// The children that the import reads. Of boxed expressions, and of texts, most hold only one.
fn is_read(parent: Element<'_>, child: Element<'_>, is_first: bool) -> bool {
    let tag = child.tag();
    match parent.tag() {
        "definitions" => matches!(
            tag,
            "decision" | "inputData" | "businessKnowledgeModel" | "itemDefinition"
        ),
        "itemDefinition" | "itemComponent" => matches!(
            tag,
            "typeRef" | "allowedValues" | "typeConstraint" | "itemComponent"
        ),
        "decisionTable" => matches!(tag, "input" | "output" | "annotation" | "rule"),
        "input" => matches!(tag, "inputExpression" | "inputValues"),
        "output" => matches!(tag, "outputValues" | "defaultOutputEntry"),
        "rule" => matches!(
            tag,
            "description" | "inputEntry" | "outputEntry" | "annotationEntry"
        ),
        "list" | "row" => EXPRESSIONS.contains(&tag),
        _ if EXPRESSIONS.contains(&tag) || tag == "text" => is_first,
        _ => [
            "variable",
            "informationRequirement",
            "requiredInput",
            "requiredDecision",
            "knowledgeRequirement",
            "requiredKnowledge",
            "encapsulatedLogic",
            "formalParameter",
            "contextEntry",
            "binding",
            "parameter",
            "column",
            "row",
            "if",
            "then",
            "else",
            "in",
            "match",
            "return",
            "satisfies",
        ]
        .contains(&tag),
    }
}

/// DMN's elements that describe a model and take no part in its results.
const DESCRIPTIVE: [&str; 21] = [
    "description",
    "question",
    "allowedAnswers",
    "authorityRequirement",
    "knowledgeSource",
    "textAnnotation",
    "association",
    "group",
    "elementCollection",
    "organizationUnit",
    "performanceIndicator",
    "supportedObjective",
    "impactedPerformanceIndicator",
    "decisionMaker",
    "decisionOwner",
    "usingProcess",
    "usingTask",
    "decisionService",
    "import",
    "functionItem",
    "DMNDI",
];

#[derive(Default)]
struct Sweep<'a> {
    skipped: HashSet<usize>,
    /// What tools have added, by name, with the first and their number.
    additions: IndexMap<String, (Element<'a>, usize)>,
    labels: IndexSet<String>,
    notes: Notes,
}

pub fn note(draft: &mut Draft<'_, '_>, failures: &Failures, is_lone: bool) {
    let (root, notes) = (draft.graph.root, &mut draft.logic.notes);
    if draft.original.is_none() && draft.nodes.iter().any(|it| it.table.is_some()) {
        notes.inform(root.remark(
            "Some cases that DMN answers with null are errors here: no rule matches, or a fact is missing, outside its allowed values, or null in a column that never tests for null.",
        ));
    }
    let mut sweep = Sweep::default();
    sweep.skipped.extend(
        failures
            .decisions
            .keys()
            .map(|at| draft.graph.decisions[*at].element.key()),
    );
    for model in root
        .all("businessKnowledgeModel")
        .filter(|it| !draft.logic.was_called(*it))
    {
        sweep.skipped.insert(model.key());
        let name = excerpt(&model.name().unwrap_or_default());
        sweep.notes.inform(model.remark(format!(
            "The business knowledge model “{name}” is left out, as nothing imported calls it."
        )));
    }
    sweep.within(root, root);
    if let Some((first, _)) = sweep.additions.values().next() {
        let all = sweep.additions.iter().map(|(name, (at, number))| {
            format!(
                "{name} ({}, from line {})",
                count(*number, "time"),
                at.line()
            )
        });
        sweep.notes.inform(first.remark(format!(
            "What other tools have added is left out: {}.",
            list(all)
        )));
    }
    let kept = draft.nodes.iter().filter_map(|it| it.table.as_ref());
    for (_, table) in kept {
        let columns = ["inputs", "outputs"]
            .into_iter()
            .filter_map(|it| table[it].as_array())
            .flatten();
        for name in columns.chain([table]).filter_map(|it| it["name"].as_str()) {
            sweep.labels.swap_remove(name);
        }
    }
    if !sweep.labels.is_empty() {
        sweep.labels.sort();
        let labels = list(sweep.labels.iter().map(|it| format!("“{}”", excerpt(it))));
        sweep.notes.inform(root.remark(format!(
            "Names are used in the place of these labels: {labels}."
        )));
    }
    draft.logic.types.note_unused(&mut sweep.notes);
    note_changes(draft, is_lone, &mut sweep.notes);
    draft.logic.notes.warnings.extend(sweep.notes.warnings);
    draft.logic.notes.infos.extend(sweep.notes.infos);
}

impl<'a> Sweep<'a> {
    /// `owner` is the nearest element around that has a name.
    fn within(&mut self, parent: Element<'a>, owner: Element<'a>) {
        let owner = if parent.attribute("name").is_some() {
            parent
        } else {
            owner
        };
        let added = parent.added_attributes().map(|(name, _)| name);
        for name in added.filter(|it| !matches!(*it, "inputVariable" | "kind" | "schemaLocation")) {
            self.add(excerpt(name), parent);
        }
        let label = parent
            .attribute("label")
            .filter(|it| parent.attribute("name") != Some(it));
        self.labels
            .extend(label.filter(|_| parent.tag() != "rule").map(str::to_owned));
        let firsts = [body(parent), parent.child("text")].map(|it| it.map(Element::key));
        for child in parent.children() {
            let is_first = firsts.contains(&Some(child.key()));
            match child.tag() {
                _ if self.skipped.contains(&child.key()) || child.is_blank() => {}
                "extensionElements" => {
                    for added in child
                        .children()
                        .filter(|it| it.namespace() != OWN_NAMESPACE)
                    {
                        self.add(format!("<{}>", excerpt(added.tag())), added);
                    }
                }
                _ if child.is_dmn() && is_read(parent, child, is_first) => {
                    self.within(child, owner)
                }
                _ => self.left_out(child, owner),
            }
        }
    }

    fn add(&mut self, name: String, at: Element<'a>) {
        self.additions.entry(name).or_insert((at, 0)).1 += 1;
    }

    fn left_out(&mut self, element: Element<'a>, owner: Element<'a>) {
        let tag = element.tag();
        let mut message = match (tag, element.name(), owner.name()) {
            ("DMNDI", ..) => "The layout of the diagram".to_owned(),
            (_, Some(name), _) => format!("The <{}> “{}”", excerpt(tag), excerpt(&name)),
            (_, None, Some(name)) => format!("The <{}> in “{}”", excerpt(tag), excerpt(&name)),
            _ => format!("The <{}>", excerpt(tag)),
        };
        let place = element.attribute("locationURI").map(str::to_owned);
        let words = [
            Some(element.text()),
            element.text_of("text"),
            element.text_of("description"),
            place,
        ];
        let words =
            Vec::from_iter(words.into_iter().flatten().filter(|it| !it.is_empty())).join("; ");
        let is_harmless = DESCRIPTIVE.contains(&tag);
        message += if is_harmless {
            " is left out."
        } else {
            " is left out, as DMN gives it no meaning there."
        };
        if !words.is_empty() {
            message += &format!(" It says: {words}");
        }
        match is_harmless {
            true => self.notes.inform(element.remark(message)),
            false => self.notes.warn(element.remark(message)),
        }
    }
}

/// What an exported draft had that no element of the changed file takes up.
fn note_changes(draft: &Draft<'_, '_>, is_lone: bool, notes: &mut Notes) {
    let Some(original) = draft.original else {
        return;
    };
    let root = draft.graph.root;
    notes.inform(root.remark("The model has changed since its export. Citations and judgements are kept on the elements that are still there; comments in the draft's files are not."));
    if original.workflow.is_null() && !is_lone {
        notes.warn(root.remark("The draft was one table and is now a workflow, so a run gives each result under its node's id."));
    }
    let tables = || {
        draft
            .nodes
            .iter()
            .filter_map(|it| Some(&it.table.as_ref()?.1))
    };
    let inputs = tables().filter_map(|it| it["inputs"].as_array()).flatten();
    let judged = inputs.filter(|it| it["judgement"] == true);
    let judged = HashSet::<&str>::from_iter(
        judged.filter_map(|it| it["expression"].as_str().or(it["name"].as_str())),
    );
    let lost = original.decision.judgements().map(|it| it.path.join("."));
    let lost = lost.filter(|it| !judged.contains(it.as_str()));
    let humans = draft
        .nodes
        .iter()
        .filter(|it| it.record["requires_human"] == true);
    let humans = HashSet::<&String>::from_iter(humans.map(|it| &it.id));
    let nodes = original.decision.nodes().iter();
    let unmanned = nodes.filter(|it| it.requires_human() && !humans.contains(&it.id));
    for name in lost.chain(unmanned.map(|it| it.id.clone())) {
        notes.warn(root.remark(format!("A person decided “{name}” in the exported draft, and nothing of that name asks a person now.")));
    }
    let marked = tables()
        .chain([&original.workflow])
        .filter_map(|it| it["provenance"]["unmapped"].as_array());
    let before: usize = original
        .decision
        .provenances()
        .map(|(_, it)| it.unmapped.len())
        .sum();
    if marked.flatten().count() < before {
        notes.warn(root.remark(
            "Some markers of unmapped clauses are left out, as the table that held them is gone.",
        ));
    }
}
