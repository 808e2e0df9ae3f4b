//! Replaces each `$ref` of a schema with what it names, looking only inside the draft.

use serde_json::{Map, Value as Json, json};

use super::Schemas;
use crate::decision::limits::{MAX_SCHEMA_BYTES, MAX_SCHEMA_DEPTH, MAX_SCHEMA_PATTERNS};
use crate::finding::Finding;
use crate::wording::excerpt;
use crate::yaml::{Entry, Kind, Node};

/// Exact arithmetic on a longer number, or a larger exponent, could stall the validator.
const MAX_NUMBER_DIGITS: usize = 400;

/// What all of a draft's schemas have used of their limits.
#[derive(Default)]
pub struct Spent {
    pub bytes: usize,
    patterns: usize,
}

type Written<T> = Result<T, Box<Finding>>;

pub fn write_out(schemas: &mut Schemas, file: &str, root: &Node) -> Written<Json> {
    let mut writer = Writer {
        schemas,
        open: Vec::new(),
        recursive: false,
    };
    let mut schema = writer.schema(Home { file, root }, root, String::new(), 0)?;
    if let (Some(dialect), Some(keys)) = (root.get("$schema"), schema.as_object_mut()) {
        keys.insert("$schema".to_owned(), dialect.to_json());
    }
    Ok(schema)
}

pub fn fault(file: &str, line: usize, message: String) -> Finding {
    Finding::error("invalid_schema", message).at(file, line)
}

pub fn pointer_parts(pointer: &str) -> impl Iterator<Item = String> {
    let parts = pointer.split('/').skip(1);
    parts.map(|part| part.replace("~1", "/").replace("~0", "~"))
}

/// The node that a JSON pointer names.
pub fn follow<'a>(root: &'a Node, pointer: &str) -> Option<&'a Node> {
    pointer_parts(pointer).try_fold(root, |node, part| match node.items() {
        Some(items) => items.get(part.parse::<usize>().ok()?),
        None => node.get(&part),
    })
}

/// The document that a schema stands in.
#[derive(Clone, Copy)]
struct Home<'a> {
    file: &'a str,
    root: &'a Node,
}

impl Home<'_> {
    fn refuse<T>(self, line: usize, message: String) -> Written<T> {
        Err(Box::new(fault(self.file, line, message)))
    }
}

/// A schema that is being written.
struct Open {
    identity: *const Entry,
    /// Where it is in the result.
    pointer: String,
    /// How far into the value it applies.
    descents: usize,
}

struct Writer<'a> {
    schemas: &'a mut Schemas,
    open: Vec<Open>,
    recursive: bool,
}

/// How a keyword holds schemas.
enum Holds {
    /// One, or a list of them.
    Directly,
    ByName,
}

/// How a keyword holds schemas, if it does, and whether they apply to parts of the value.
fn applicator(keyword: &str) -> Option<(Holds, bool)> {
    Some(match keyword {
        "allOf" | "anyOf" | "oneOf" | "not" | "if" | "then" | "else" => (Holds::Directly, false),
        "items"
        | "prefixItems"
        | "additionalItems"
        | "unevaluatedItems"
        | "contains"
        | "additionalProperties"
        | "unevaluatedProperties"
        | "propertyNames"
        | "contentSchema" => (Holds::Directly, true),
        "dependentSchemas" | "dependencies" => (Holds::ByName, false),
        "properties" | "patternProperties" => (Holds::ByName, true),
        _ => return None,
    })
}

impl Writer<'_> {
    fn schema(
        &mut self,
        home: Home<'_>,
        node: &Node,
        pointer: String,
        descents: usize,
    ) -> Written<Json> {
        let Some(entries) = node.entries() else {
            return self.data(home, node);
        };
        let identity = entries.as_ptr();
        if let Some(ancestor) = self.open.iter().find(|open| open.identity == identity) {
            // A second way round could double the work at each level of the value.
            if ancestor.descents == descents || std::mem::replace(&mut self.recursive, true) {
                let message = "References lead round in a loop here. A schema may contain itself \
                    in one place only, as a property or an item.";
                return home.refuse(node.line, message.to_owned());
            }
            return Ok(json!({"$ref": format!("#{}", ancestor.pointer)}));
        }
        if self.open.len() == MAX_SCHEMA_DEPTH {
            let message = format!("Schemas and references nest more than {MAX_SCHEMA_DEPTH} deep.");
            return home.refuse(node.line, message);
        }
        self.spend(home, node.line, 2)?;
        self.open.push(Open {
            identity,
            pointer: pointer.clone(),
            descents,
        });
        let mut keys = Map::new();
        for entry in entries {
            if let Some(value) = self.keyword(home, node, entry, &pointer, descents)? {
                keys.insert(entry.key.to_string(), value);
            }
        }
        if let Some(reference) = node.get("$ref") {
            let all = keys.entry("allOf").or_insert_with(|| json!([]));
            if let Some(all) = all.as_array_mut() {
                let (file, root, target) = self.resolve(home, reference)?;
                let home = Home {
                    file: &file,
                    root: &root,
                };
                let pointer = format!("{pointer}/allOf/{}", all.len());
                all.push(self.schema(home, &target, pointer, descents)?);
            }
        }
        self.open.pop();
        Ok(keys.into())
    }

    /// What a keyword becomes; `None` for one that only served references.
    fn keyword(
        &mut self,
        home: Home<'_>,
        schema: &Node,
        Entry {
            key, line, value, ..
        }: &Entry,
        pointer: &str,
        descents: usize,
    ) -> Written<Option<Json>> {
        self.spend(home, *line, key.len())?;
        let is_root = schema.entries().map(<[_]>::as_ptr) == home.root.entries().map(<[_]>::as_ptr);
        match &**key {
            "$dynamicRef" | "$recursiveRef" => {
                return home.refuse(*line, format!("“{key}” is not supported; use “$ref”."));
            }
            "$id" if !is_root && !value.text().is_some_and(|id| id.starts_with('#')) => {
                return home.refuse(
                    *line,
                    "“$id” is supported only at the top of a file.".to_owned(),
                );
            }
            "$ref" | "$id" | "id" | "$schema" | "$anchor" | "$defs" | "definitions" => {
                return Ok(None);
            }
            "pattern" => self.schemas.spent.patterns += 1,
            "patternProperties" => {
                self.schemas.spent.patterns += value.entries().map_or(0, <[_]>::len)
            }
            _ => {}
        }
        let Some((holds, descends)) = applicator(key) else {
            return self.data(home, value).map(Some);
        };
        let (pointer, descents) = (format!("{pointer}/{key}"), descents + usize::from(descends));
        let mut part = |name: &str, node| {
            self.spend(home, *line, name.len())?;
            self.schema(home, node, format!("{pointer}/{}", escape(name)), descents)
        };
        let written = match (holds, &value.kind) {
            (Holds::Directly, Kind::List(items)) => (items.iter().enumerate())
                .map(|(index, item)| part(&index.to_string(), item))
                .collect(),
            (Holds::ByName, Kind::Map(entries)) => (entries.iter())
                .map(|entry| Ok((entry.key.to_string(), part(&entry.key, &entry.value)?)))
                .collect(),
            _ => self.schema(home, value, pointer, descents),
        };
        written.map(Some)
    }

    /// A value that is not a schema, such as an `enum`.
    fn data(&mut self, home: Home<'_>, node: &Node) -> Written<Json> {
        let mut pending = vec![node];
        while let Some(node) = pending.pop() {
            self.spend(home, node.line, 1 + node.text().map_or(0, str::len))?;
            if node
                .number()
                .is_some_and(|number| is_unwieldy(number.as_str()))
            {
                return home.refuse(
                    node.line,
                    "This number is too large or too long.".to_owned(),
                );
            }
            pending.extend(node.items().unwrap_or_default());
            for entry in node.entries().unwrap_or_default() {
                self.spend(home, entry.line, entry.key.len())?;
                pending.push(&entry.value);
            }
        }
        Ok(node.to_json())
    }

    /// The file, its root and the schema that a `$ref` names.
    fn resolve(&mut self, home: Home<'_>, reference: &Node) -> Written<(String, Node, Node)> {
        let text = reference.text().unwrap_or("?");
        let (address, fragment) = text.split_once('#').unwrap_or((text, ""));
        let document = match address {
            "" => Some((home.file.to_owned(), home.root.clone())),
            _ => self.document(home.file, &decode(address)),
        };
        let found = document.and_then(|(file, root)| {
            let target = match decode(fragment) {
                pointer if pointer.is_empty() || pointer.starts_with('/') => {
                    follow(&root, &pointer)
                }
                anchor => anchored(&root, &anchor),
            };
            let target = target?.clone();
            Some((file, root, target))
        });
        let Some((file, root, target)) = found else {
            let message = format!(
                "The reference “{}” names nothing in this draft.",
                excerpt(text)
            );
            let remedy = "Put the schema under schemas/, and refer to it by a relative path such \
                as address.json. Nothing is ever fetched.";
            return Err(Box::new(
                fault(home.file, reference.line, message).with_remedy(remedy),
            ));
        };
        self.spend(home, reference.line, search_cost(&root, &decode(fragment)))?;
        self.schemas.used.insert(file.clone());
        Ok((file, root, target))
    }

    /// A file by its path from the referring file or from the draft's top, or by its `$id`.
    fn document(&self, from: &str, address: &str) -> Option<(String, Node)> {
        let files = &self.schemas.files;
        let has_id = |root: &Node| root.get("$id").and_then(Node::text) == Some(address);
        let (path, root) = (beside(from, address).and_then(|path| files.get_key_value(&path)))
            .or_else(|| files.get_key_value(address))
            .or_else(|| {
                files
                    .iter()
                    .find(|(_, root)| root.as_ref().is_some_and(has_id))
            })?;
        Some((path.clone(), root.clone()?))
    }

    fn spend(&mut self, home: Home<'_>, line: usize, bytes: usize) -> Written<()> {
        let spent = &mut self.schemas.spent;
        spent.bytes += bytes;
        let excess = if spent.bytes > MAX_SCHEMA_BYTES {
            format!("{} MiB", MAX_SCHEMA_BYTES >> 20)
        } else if spent.patterns > MAX_SCHEMA_PATTERNS {
            format!("{MAX_SCHEMA_PATTERNS} patterns")
        } else {
            return Ok(());
        };
        let message = format!("With their references written out, the schemas hold over {excess}.");
        Err(Box::new(
            Finding::error("limit_exceeded", message).at(home.file, line),
        ))
    }
}

/// The path that `relative` names from the folder of `file`, unless it leaves the draft.
fn beside(file: &str, relative: &str) -> Option<String> {
    let mut parts: Vec<&str> = file.split('/').collect();
    parts.pop();
    for part in relative.split('/').filter(|part| *part != ".") {
        match part {
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// What it cost to find a fragment, in bytes of the limit, since keys are looked through in turn.
fn search_cost(root: &Node, fragment: &str) -> usize {
    const KEYS_PER_BYTE: usize = 16;
    let width = |node: &Node| node.entries().map_or(0, <[_]>::len);
    let keys: usize = if fragment.is_empty() || fragment.starts_with('/') {
        let on_the_way = fragment.match_indices('/').map(|(at, _)| &fragment[..at]);
        on_the_way
            .filter_map(|pointer| follow(root, pointer))
            .map(width)
            .sum()
    } else {
        definitions(root).map(width).sum()
    };
    keys / KEYS_PER_BYTE
}

fn definitions(root: &Node) -> impl Iterator<Item = &Node> {
    let keys = ["$defs", "definitions"].into_iter();
    let entries = keys.filter_map(|key| root.get(key)?.entries()).flatten();
    entries.map(|entry| &entry.value).chain([root])
}

fn anchored<'a>(root: &'a Node, anchor: &str) -> Option<&'a Node> {
    definitions(root).find(|schema| schema.get("$anchor").and_then(Node::text) == Some(anchor))
}

fn decode(text: &str) -> String {
    percent_encoding::percent_decode_str(text)
        .decode_utf8_lossy()
        .into_owned()
}

/// A name as one part of a JSON pointer in an address.
fn escape(name: &str) -> String {
    let name = name.replace('~', "~0").replace('/', "~1");
    percent_encoding::utf8_percent_encode(&name, percent_encoding::NON_ALPHANUMERIC).to_string()
}

fn is_unwieldy(number: &str) -> bool {
    let exponent = number
        .split_once(['e', 'E'])
        .map_or("0", |(_, exponent)| exponent);
    let exponent = exponent
        .parse::<isize>()
        .map_or(usize::MAX, isize::unsigned_abs);
    number.len().max(exponent) > MAX_NUMBER_DIGITS
}
