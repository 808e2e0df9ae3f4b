//! Reads the types that a model names: the built-in ones and its item definitions.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::item::{Item, Kind};
use super::xml::Element;
use super::{Notes, Read, text};
use crate::decision::ValueType;
use crate::feel::Type;
use crate::wording::{excerpt, list, single_spaced};

/// Definitions within one another. A schema made from more would be refused.
const MAX_DEPTH: usize = 24;
/// The size of all types together, with each reference written out, in about 16-byte steps.
const MAX_STEPS: usize = 200_000;

/// The unary tests in a child such as `allowedValues`, unless they allow anything.
pub fn limit(owner: Element<'_>, tag: &'static str) -> Option<String> {
    let written = owner.child(tag)?.text_of("text")?;
    (written != "-").then(|| text::tidy(&written))
}

/// A model's item definitions.
pub struct Types<'a> {
    definitions: IndexMap<String, Element<'a>>,
    used: HashSet<usize>,
    /// The definitions being written out.
    open: HashSet<usize>,
    steps: usize,
}

impl<'a> Types<'a> {
    pub fn of(root: Element<'a>) -> Self {
        let named = root
            .all("itemDefinition")
            .filter_map(|it| Some((it.name()?, it)));
        Self {
            definitions: named.collect(),
            used: HashSet::new(),
            open: HashSet::new(),
            steps: 0,
        }
    }

    /// The type that an element's `typeRef` names.
    pub fn declared(&mut self, owner: Option<Element<'a>>, notes: &mut Notes) -> Read<Item> {
        match owner.and_then(|it| Some((it, it.attribute("typeRef")?))) {
            Some((owner, name)) => self.named(name, owner, 0, notes),
            None => Ok(Item::default()),
        }
    }

    fn named(
        &mut self,
        written: &str,
        at: Element<'a>,
        depth: usize,
        notes: &mut Notes,
    ) -> Read<Item> {
        // DMN 1.1 puts a prefix or a namespace before the name.
        let name = single_spaced(written.rsplit([':', '}']).next().unwrap_or(written));
        let built_in = built_in(&name);
        let is_feel = written.to_lowercase().contains("feel:") && built_in.is_some();
        let own = self
            .definitions
            .get(written)
            .or(self.definitions.get(&name));
        let own = own.copied().filter(|_| !is_feel);
        if let Some(definition) = own.filter(|it| !self.open.contains(&it.key())) {
            self.used.insert(definition.key());
            self.open.insert(definition.key());
            let item = self.definition(definition, depth + 1, notes);
            self.open.remove(&definition.key());
            return item;
        }
        if built_in.is_none() {
            let fault = if own.is_some() {
                "contains itself"
            } else {
                "is not defined in this file"
            };
            let name = excerpt(written);
            notes.inform(at.remark(format!(
                "The type “{name}” {fault}, so a value is not checked against it here."
            )));
        }
        Ok(built_in.unwrap_or_default().into())
    }

    fn definition(&mut self, element: Element<'a>, depth: usize, notes: &mut Notes) -> Read<Item> {
        let (allowed, constraint) = (
            limit(element, "allowedValues"),
            limit(element, "typeConstraint"),
        );
        let texts = [&allowed, &constraint, &element.name()];
        self.steps += 2 + texts
            .into_iter()
            .flatten()
            .map(|it| it.len() / 16)
            .sum::<usize>();
        if depth > MAX_DEPTH || self.steps > MAX_STEPS {
            return Err(element.remark("The item definitions are too large or too deep once their references are written out."));
        }
        let mut fields = IndexMap::new();
        for component in element.all("itemComponent") {
            let item = self.definition(component, depth + 1, notes)?;
            fields.insert(component.name().unwrap_or_default(), item);
        }
        let written = element.text_of("typeRef");
        let mut item = match written.as_deref().or(element.attribute("typeRef")) {
            _ if !fields.is_empty() => Kind::Record(fields).into(),
            Some(name) => self.named(name, element, depth, notes)?,
            None => Item::default(),
        };
        // The nearest list of values gives the order of priority.
        item.limits.splice(..0, allowed);
        if matches!(element.attribute("isCollection"), Some("true" | "1")) {
            item = Kind::List(item.into()).into();
        }
        item.limits.splice(..0, constraint);
        Ok(item)
    }

    pub fn note_unused(&self, notes: &mut Notes) {
        let unused = self
            .definitions
            .iter()
            .filter(|(_, it)| !self.used.contains(&it.key()));
        let unused = Vec::from_iter(unused);
        if let Some((_, first)) = unused.first() {
            let names = list(
                unused
                    .iter()
                    .map(|(name, _)| format!("“{}”", excerpt(name))),
            );
            notes.inform(first.remark(format!(
                "These item definitions are left out, as nothing imported uses them: {names}."
            )));
        }
    }
}

fn built_in(name: &str) -> Option<Kind> {
    Some(match name.to_lowercase().replace(' ', "").as_str() {
        "number" | "double" | "decimal" | "float" => Kind::Value(ValueType::Number),
        "integer" | "long" | "int" => Kind::Integer,
        "string" => Kind::Value(ValueType::String),
        "boolean" => Kind::Value(ValueType::Boolean),
        "date" => Kind::Value(ValueType::Date),
        "time" | "datetime" | "dateandtime" => Kind::Time,
        "daytimeduration" | "daysandtimeduration" => Kind::Duration(Type::DaysDuration),
        "yearmonthduration" | "yearsandmonthsduration" => Kind::Duration(Type::MonthsDuration),
        "list" => Kind::List(Box::default()),
        "context" => Kind::Record(IndexMap::new()),
        "any" | "undefined" | "<undefined>" => Kind::Any,
        _ => return None,
    })
}
