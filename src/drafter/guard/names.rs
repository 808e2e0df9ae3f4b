//! Keeps the names of a draft's tables and facts apart. They share one workflow.

use std::collections::{HashMap, HashSet};

use regex::Captures;

use crate::drafter::{Input, Table, Then};
use crate::finding::Finding;
use crate::source::pattern;
use crate::wording::excerpt;

/// An id is also part of a file's path.
const MAX_NAME_BYTES: usize = 100;
const MAX_SUFFIX_BYTES: usize = 24;

// A FEEL string, or a word outside one.
pattern!(WORD, r#""(?:[^"\\]|\\.)*"|\w+"#);

/// Each name in use, with its fact if it is not a table's.
#[derive(Default)]
pub struct Names(HashMap<String, Option<Input>>);

impl Names {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Renames the table, and those of its inputs whose names mean something else already.
    pub fn settle(&self, mut table: Table) -> Table {
        let mut own: HashSet<String> = table.inputs.iter().map(|it| it.name.clone()).collect();
        let mut renamed = HashMap::new();
        for input in &mut table.inputs {
            let proposed = input.name.clone();
            let clause = input.cites.first().or(table.cites.first());
            for name in candidates(&proposed, clause.map(|it| it.clause.clone())) {
                input.name = name;
                let is_free = self
                    .0
                    .get(&input.name)
                    .is_none_or(|known| !input.cites.is_empty() && known.as_ref() == Some(&*input));
                if is_free && (input.name == proposed || own.insert(input.name.clone())) {
                    break;
                }
            }
            if input.name != proposed {
                renamed.insert(proposed, input.name.clone());
            }
        }
        rename_uses(&mut table, &renamed);
        let (id, clause) = (slug(&table.id, MAX_NAME_BYTES), table.cites.first());
        let id = match id.starts_with(|c: char| c.is_ascii_alphabetic()) {
            true => id,
            false => slug(&format!("table {id}"), MAX_NAME_BYTES),
        };
        let free = candidates(&id, clause.map(|it| it.clause.clone()))
            .find(|name| !self.0.contains_key(name) && !own.contains(name));
        table.id = free.unwrap_or(id);
        table
    }

    pub fn take(&mut self, table: &Table) {
        self.0.insert(table.id.clone(), None);
        let facts = table.inputs.iter();
        (self.0).extend(facts.map(|input| (input.name.clone(), Some(input.clone()))));
    }
}

/// A column's name must be one plain word, or a cell could not be trusted to mean it.
pub fn faults(table: &Table) -> Vec<Finding> {
    let inputs = table.inputs.iter().map(|it| &it.name);
    let names = inputs.chain(table.outputs.iter().map(|it| &it.name));
    let is_plain = |name: &str| {
        name.len() <= MAX_NAME_BYTES + 2 * MAX_SUFFIX_BYTES
            && name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let fault = |name: &String| {
        Finding::error(
            "bad_name",
            format!("“{}” is not a usable name.", excerpt(name)),
        )
        .with_remedy("Use a few words in snake case, such as days_late.")
    };
    names.filter(|name| !is_plain(name)).map(fault).collect()
}

/// The name itself, then with its clause, then numbered too.
fn candidates(name: &str, clause: Option<String>) -> impl Iterator<Item = String> + use<> {
    let clause = slug(&clause.unwrap_or_default(), MAX_SUFFIX_BYTES);
    let placed = match clause.as_str() {
        "" => name.to_owned(),
        _ => format!("{name}_{clause}"),
    };
    let first = [name.to_owned(), placed.clone()];
    (first.into_iter()).chain((2..).map(move |number| format!("{placed}_{number}")))
}

fn slug(text: &str, most_bytes: usize) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric());
    let mut slug = Vec::from_iter(words.filter(|word| !word.is_empty())).join("_");
    slug.truncate(most_bytes);
    slug.trim_end_matches('_').to_ascii_lowercase()
}

fn rename_uses(table: &mut Table, renamed: &HashMap<String, String>) {
    if renamed.is_empty() {
        return;
    }
    let rename = |feel: &str| {
        let word =
            |found: &Captures<'_>| renamed.get(&found[0]).map_or(&found[0], |it| it).to_owned();
        WORD.replace_all(feel, word).into_owned()
    };
    for rule in &mut table.rules {
        let cells = rule.when.iter();
        rule.when = cells
            .map(|(name, cell)| (rename(name), rename(cell)))
            .collect();
    }
    let rows = table.rules.iter_mut().map(|rule| &mut rule.then);
    for then in rows
        .chain(&mut table.default)
        .flat_map(|row| row.values_mut())
    {
        if let Then::Formula(feel) = then {
            *feel = rename(feel);
        }
    }
}
