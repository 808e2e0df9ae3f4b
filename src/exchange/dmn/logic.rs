//! Reads boxed expressions as FEEL or as tables, with each business knowledge model written out
//! where it is called. The names in what it gives are still the model's own.

mod boxed;
mod call;
mod table;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::definitions::Types;
use super::grid::{Feel, Grid};
use super::xml::Element;
use super::{Notes, Read, text};
use crate::feel::Expression;
use crate::wording::excerpt;

/// The bytes of FEEL that one model may come to, with every call written out.
const MAX_WRITTEN_BYTES: usize = 32 << 20;

pub const EXPRESSIONS: [&str; 12] = [
    "literalExpression",
    "decisionTable",
    "context",
    "invocation",
    "list",
    "relation",
    "conditional",
    "filter",
    "for",
    "some",
    "every",
    "functionDefinition",
];

/// The boxed expression inside an element.
pub fn body(owner: Element<'_>) -> Option<Element<'_>> {
    (owner.children()).find(|it| it.is_dmn() && EXPRESSIONS.contains(&it.tag()))
}

/// The business knowledge models that one decision or model may call, by name.
pub type Callable<'a> = [(String, Element<'a>)];

pub struct Logic<'a> {
    pub types: Types<'a>,
    pub notes: Notes,
    by_id: HashMap<&'a str, Element<'a>>,
    /// Each model's body, which reads only its parameters, by its element's key. `None` while it is being read.
    functions: HashMap<usize, Option<Read<Rc<Expression>>>>,
    /// The keys of the models that were read as tables.
    tabled: HashSet<usize>,
    names_are_plain: bool,
    depth: usize,
    written_bytes: usize,
}

impl<'a> Logic<'a> {
    pub fn of(root: Element<'a>) -> Self {
        let identified = root
            .children()
            .filter_map(|it| Some((it.attribute("id")?, it)));
        Self {
            types: Types::of(root),
            notes: Notes::default(),
            by_id: identified.collect(),
            functions: HashMap::new(),
            tabled: HashSet::new(),
            names_are_plain: names_are_plain(root),
            depth: 0,
            written_bytes: 0,
        }
    }

    /// What an element such as `requiredDecision` points to.
    pub fn target(&self, reference: Element<'a>) -> Read<Element<'a>> {
        let href = reference.attribute("href").unwrap_or_default();
        let (namespace, id) = href.rsplit_once('#').unwrap_or(("", href));
        let is_here =
            namespace.is_empty() || reference.root().attribute("namespace") == Some(namespace);
        let found = self.by_id.get(id).copied().filter(|_| is_here);
        found.ok_or_else(|| {
            reference.remark(format!(
                "It requires “{}”, which is not in this file.",
                excerpt(href)
            ))
        })
    }

    pub fn callable(&self, owner: Element<'a>) -> Read<Vec<(String, Element<'a>)>> {
        let required = owner
            .all("knowledgeRequirement")
            .filter_map(|it| it.child("requiredKnowledge"));
        let named = |reference| {
            self.target(reference)
                .map(|it| (it.name().unwrap_or_default(), it))
        };
        required.map(named).collect()
    }

    pub fn was_called(&self, model: Element<'_>) -> bool {
        self.functions.contains_key(&model.key()) || self.tabled.contains(&model.key())
    }

    pub fn table_as_expression(&mut self, grid: &Grid<'a>) -> Read<Feel> {
        let text = grid.as_expression(self.names_are_plain)?;
        self.notes.inform(grid.element.remark(
            "This decision table is written as one expression, so it is not checked for gaps and overlaps, and its annotations are left out. As in DMN, it gives null unless its hit policy settles a result.",
        ));
        let items = grid.inputs.iter().map(|it| &it.item);
        if items
            .chain(grid.outputs.iter().map(|it| &it.item))
            .any(|it| !it.limits.is_empty())
        {
            self.notes.warn(grid.element.remark(
                "The allowed values of this decision table are not enforced, as it is written as an expression.",
            ));
        }
        self.counted(text, grid.element)
    }

    /// The FEEL in an element's `text`; `blank` stands for none.
    fn written(
        &mut self,
        element: Element<'a>,
        blank: &str,
        callable: &Callable<'a>,
    ) -> Read<Feel> {
        let text = self.as_feel(element)?.unwrap_or_else(|| blank.to_owned());
        let text = self.inline(&text, element, callable)?;
        self.counted(text, element)
    }

    /// Of another language, only a name or a value is sure to mean what it does in FEEL.
    fn as_feel(&mut self, element: Element<'a>) -> Read<Option<String>> {
        if element.child("importedValues").is_some() {
            return Err(element.remark("It takes its text from another file."));
        }
        let Some(written) = element.text_of("text") else {
            return Ok(None);
        };
        self.spend(written.len(), element)?;
        let language = element.attribute("expressionLanguage");
        let language = language.or(element.root().attribute("expressionLanguage"));
        let is_feel = |it: &&str| it.to_lowercase().contains("feel") && !it.contains("B-FEEL");
        let Some(language) = language.filter(|it| !is_feel(it)) else {
            return Ok(Some(text::tidy(&written)));
        };
        let bare = written
            .strip_prefix("${")
            .and_then(|it| it.strip_suffix('}'));
        let bare = bare.unwrap_or(&written).trim();
        let words = ['"', '\'']
            .iter()
            .find_map(|quote| bare.strip_prefix(*quote)?.strip_suffix(*quote));
        let is_number = serde_json::from_str::<serde_json::Number>(bare).is_ok();
        match words {
            // There, a cell is a condition and not a value to match.
            _ if element.tag() == "inputEntry" && bare != "-" => {}
            Some(words) if !words.contains(['"', '\'', '\\', '$']) => {
                return Ok(Some(text::quoted(words)));
            }
            _ if is_number || bare == "-" || text::is_path(bare) => {
                return Ok(Some(bare.to_owned()));
            }
            _ => {}
        }
        let (written, language) = (excerpt(&written), excerpt(language));
        Err(element.remark(format!(
            "“{written}” is written in {language}. Write it in FEEL."
        )))
    }

    fn counted(&mut self, text: String, element: Element<'_>) -> Read<Feel> {
        self.spend(text.len(), element)?;
        let line = element.line();
        Ok(Feel { text, line })
    }

    /// Pays for one expression of this length.
    fn spend(&mut self, bytes: usize, element: Element<'_>) -> Read<()> {
        self.written_bytes += bytes.min(text::MAX_BYTES);
        let what = match bytes > text::MAX_BYTES {
            true => format!("an expression is longer than {} bytes", text::MAX_BYTES),
            false if self.written_bytes > MAX_WRITTEN_BYTES => "the model is too large".to_owned(),
            false => return Ok(()),
        };
        Err(element.remark(format!("With every call written out, {what}.")))
    }
}

fn names_are_plain(element: Element<'_>) -> bool {
    let is_read = matches!(
        element.tag(),
        "decision" | "inputData" | "variable" | "formalParameter" | "itemComponent" | "output"
    );
    (!is_read || element.name().is_none_or(|it| text::is_plain_name(&it)))
        && element.children().all(names_are_plain)
}
