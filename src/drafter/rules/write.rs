//! Writes admitted functions as a block, with their limits and lists gathered in `DEFAULTS`.

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, json};

use super::collect;
use super::expression::{Expr, Function};
use super::interview::Topic;
use crate::drafter::Omission;
use crate::drafter::guard::Origin;
use crate::files::Files;
use crate::source::Source;
use crate::wording::cut;
use crate::yaml::write::document;

pub const BLOCK_FILE: &str = "rules.star";
const TRUTH: &str = "true_or_false";
const MAX_COMMENT_BYTES: usize = 500;

pub struct Entry {
    pub function: Function,
    pub comment: String,
    pub cites: IndexSet<String>,
}

pub fn draft(source: &Source, entries: Vec<Entry>, markers: &[Omission], origin: &Origin) -> Files {
    let provenance = [
        ("generated_by", json!(origin.generated_by)),
        ("source_doc", json!(origin.source_doc)),
        ("source_sha256", json!(origin.source_sha256)),
        ("unmapped", json!(markers)),
    ];
    let provenance = Map::from_iter(provenance.map(|(key, value)| (key.to_owned(), value)));
    Files::from([
        (BLOCK_FILE.to_owned(), block(source, entries)),
        ("provenance.yaml".to_owned(), document(&provenance)),
    ])
}

fn block(source: &Source, entries: Vec<Entry>) -> String {
    let (mut settings, mut paragraphs) = (Settings::default(), Vec::new());
    let mut has_facts = false;
    for Entry {
        mut function,
        comment,
        cites,
    } in entries
    {
        function
            .expressions_mut()
            .for_each(|it| settings.gather(it));
        // An author's own code may mean "not empty" by a bare name.
        let is_code = |id: &String| {
            source
                .clause(id)
                .is_some_and(|it| collect::is_fenced(source.verbatim(it)))
        };
        if !cites.iter().any(is_code) {
            function
                .expressions_mut()
                .for_each(|it| has_facts |= demand_truth(it));
        }
        let name = &function.name;
        let comment = comment
            .strip_prefix(&format!("{name}:"))
            .unwrap_or(&comment);
        let cites = String::from_iter(cites.iter().map(|id| format!("# cites: {id}\n")));
        paragraphs.push(format!(
            "# {name}: {}\n{cites}{function}",
            one_line(comment)
        ));
    }
    if has_facts {
        paragraphs.push(format!(
            "# {TRUTH}: refuses any other value, since Starlark would take the text \"false\" for true.\n\
             def {TRUTH}(fact):\n    if type(fact) != \"bool\":\n        fail(\"expected true or false, and got\", repr(fact))\n    return fact\n"
        ));
    }
    let entry = |(key, value): (String, Expr)| format!("    {}: {value},\n", Expr::Text(key));
    let defaults = String::from_iter(settings.0.into_iter().map(entry));
    if !defaults.is_empty() {
        paragraphs.insert(0, format!("DEFAULTS = {{\n{defaults}}}\n"));
    }
    let background = String::from_iter([Topic::Scope, Topic::Failure].into_iter().filter_map(
        |topic| {
            let answer = Vec::from_iter(topic.answer_in(source).map(|it| it.words.as_str()));
            (!answer.is_empty())
                .then(|| format!("# {}: {}\n", topic.heading(), one_line(&answer.join(" "))))
        },
    ));
    if !background.is_empty() {
        paragraphs.insert(0, background);
    }
    paragraphs.join("\n")
}

/// Has each argument that stands for a yes or no checked to be one. Says whether there was any.
fn demand_truth(test: &mut Expr) -> bool {
    match test {
        Expr::Name(_) => {
            *test = Expr::Call(TRUTH.to_owned(), vec![test.clone()]);
            true
        }
        Expr::Not(_) | Expr::All(_) | Expr::Any(_) => {
            let found = Vec::from_iter(test.parts_mut().into_iter().map(demand_truth));
            found.contains(&true)
        }
        _ => false,
    }
}

/// Without the characters that end a comment or reorder it on screen.
fn one_line(text: &str) -> String {
    let parts = text.split(|c: char| {
        c.is_whitespace()
            || c.is_control()
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    });
    let words = Vec::from_iter(parts.filter(|it| !it.is_empty()));
    cut(&words.join(" "), MAX_COMMENT_BYTES)
}

#[derive(Default)]
struct Settings(IndexMap<String, Expr>);

impl Settings {
    /// Two rules share a setting only where their author had them do so.
    fn gather(&mut self, expression: &mut Expr) {
        match expression {
            Expr::Setting(key, value) if self.0.get(key) != Some(value) => {
                *key = self.add(key, value)
            }
            Expr::Compare(left, sign, right) => match (&**left, &**right) {
                (Expr::Name(name), Expr::Number(_) | Expr::List(_))
                    if right.names().next().is_none() =>
                {
                    let key = match *sign {
                        ">=" => format!("min_{name}"),
                        "<=" => format!("max_{name}"),
                        "<" | ">" => format!("{name}_limit"),
                        "in" | "not in" => format!("{name}_values"),
                        _ => name.clone(),
                    };
                    **right = Expr::Setting(self.add(&key, right), right.clone());
                }
                _ => [left, right].into_iter().for_each(|it| self.gather(it)),
            },
            Expr::Setting(..) => {}
            other => other.parts_mut().into_iter().for_each(|it| self.gather(it)),
        }
    }

    fn add(&mut self, stem: &str, value: &Expr) -> String {
        let numbered = (2..).map(|number| format!("{stem}_{number}"));
        let mut keys = std::iter::once(stem.to_owned()).chain(numbered);
        let key = keys.find(|it| !self.0.contains_key(it)).unwrap_or_default();
        self.0.insert(key.clone(), value.clone());
        key
    }
}
