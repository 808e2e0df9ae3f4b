//! A PRD's front matter. Every key is kept, known or not.

use std::ops::RangeInclusive;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::finding::Finding;
use crate::policy::{Claim, ReviewClaim};
use crate::source::pattern;
use crate::wording::{excerpt, list, retyping};
use crate::yaml;

const DEFAULT_MAX_ITERATIONS: u32 = 128;
const FAULT: &str = "bad_front_matter";

/// The keys that an agent rewrites as it works.
pub const PROGRESS_KEYS: [&str; 9] = [
    "status",
    "updated",
    "iteration",
    "loopStatus",
    "last_phase",
    "failing_criteria",
    "verification_summary",
    "phase",
    "progress",
];

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    utoipa::ToSchema,
)]
#[strum(ascii_case_insensitive)]
pub enum Effort {
    Instant,
    Fast,
    #[default]
    Standard,
    Extended,
    Advanced,
    Deep,
    Comprehensive,
    Loop,
}

#[derive(Debug, Clone, Default)]
pub struct FrontMatter {
    /// From the opening `---` to the closing one; `None` where the document has none.
    pub lines: Option<RangeInclusive<usize>>,
    /// In the order written.
    pub entries: IndexMap<String, Entry>,
}

#[derive(Debug, Clone)]
pub struct Entry {
    pub line: usize,
    pub value: Value,
}

pattern!(KEY, r#"^["']?([\w-]+)["']?\s*:(.*)$"#);

impl FrontMatter {
    pub fn get(&self, key: &str) -> Option<&Value> {
        Some(&self.entries.get(key)?.value).filter(|it| !it.is_null())
    }

    /// A value as it was written, unless it is empty.
    pub fn text(&self, key: &str) -> Option<String> {
        self.get(key).map(written).filter(|it| !it.is_empty())
    }

    /// The items of a list, or of `a, b`.
    pub fn list(&self, key: &str) -> Vec<String> {
        self.get(key).map(items).unwrap_or_default()
    }

    pub fn line(&self, key: &str) -> usize {
        self.entries.get(key).map_or(1, |it| it.line)
    }

    pub fn id(&self) -> Option<String> {
        self.text("id")
    }

    pub fn parent(&self) -> Option<String> {
        self.text("parent")
            .filter(|it| !it.eq_ignore_ascii_case("none"))
    }

    pub fn children(&self) -> Vec<String> {
        let mut children = self.list("children");
        children.retain(|it| !it.eq_ignore_ascii_case("none"));
        children
    }

    /// Standard unless given. One that cannot be read counts as Extended, so that no check is lost.
    pub fn effort(&self) -> Effort {
        let given = self.text(self.effort_key());
        given.map_or_else(Effort::default, |it| it.parse().unwrap_or(Effort::Extended))
    }

    pub fn max_iterations(&self) -> u32 {
        self.count("maxIterations")
            .filter(|it| *it > 0)
            .unwrap_or(DEFAULT_MAX_ITERATIONS)
    }

    pub(super) fn count(&self, key: &str) -> Option<u32> {
        self.text(key)?.parse().ok()
    }

    /// Later templates shorten the key.
    pub(super) fn effort_key(&self) -> &'static str {
        match self.get("effort_level").is_none() && self.get("effort").is_some() {
            true => "effort",
            false => "effort_level",
        }
    }

    pub(super) fn read(file: &str, lines: &[&str], faults: &mut Vec<Finding>) -> Self {
        let opening = lines.iter().position(|it| !it.trim().is_empty());
        let Some(first) = opening
            .filter(|at| lines[*at].trim() == "---")
            .map(|at| at + 1)
        else {
            return Self::default();
        };
        let rest = &lines[first..];
        let is_body = |it: &&str| it.starts_with("## ") || super::Criterion::opens(it);
        let head = &rest[..rest.iter().position(is_body).unwrap_or(rest.len())];
        let closing = head
            .iter()
            .position(|it| matches!(it.trim_end(), "---" | "..."));
        if !head[..closing.unwrap_or(head.len())]
            .iter()
            .any(|it| KEY.is_match(it.trim_start_matches([' ', '{']).trim_start()))
        {
            return Self::default();
        }
        let length = closing.unwrap_or_else(|| {
            let finding = Finding::error(FAULT, "The front matter is never closed.");
            faults.push(
                finding
                    .at(file, first)
                    .with_remedy("End it with a line of three hyphens."),
            );
            head.iter()
                .rposition(|it| KEY.is_match(it))
                .map_or(0, |at| at + 1)
        });
        let mut front = Self {
            lines: Some(first..=first + length + usize::from(closing.is_some())),
            entries: IndexMap::new(),
        };
        if !front.take(file, &rest[..length], first) {
            front.take_each(file, &rest[..length], first, faults);
        }
        faults.extend(front.unreadable_values(file));
        front
    }

    /// Adds the keys of some lines, if they are a YAML mapping.
    fn take(&mut self, file: &str, lines: &[&str], above: usize) -> bool {
        let document = yaml::parse(file, &(lines.join("\n") + "\n"));
        let root = document.root.filter(|_| document.faults.is_empty());
        let Some(entries) = root.as_ref().and_then(yaml::Node::entries) else {
            return false;
        };
        for entry in entries {
            let (line, value) = (above + entry.line, entry.value.to_json());
            self.entries
                .insert(entry.key.to_string(), Entry { line, value });
        }
        true
    }

    /// The tools that write PRDs read them line by line, so `task: Fix: login` is common.
    fn take_each(
        &mut self,
        file: &str,
        lines: &[&str],
        mut above: usize,
        faults: &mut Vec<Finding>,
    ) {
        for chunk in lines.chunk_by(|_, next| !KEY.is_match(next)) {
            let line = above + 1;
            let mut fault = |message: String, remedy: &str| {
                faults.push(
                    Finding::error(FAULT, message)
                        .at(file, line)
                        .with_remedy(remedy),
                );
            };
            let is_blank = |it: &&str| it.trim().is_empty() || it.trim().starts_with('#');
            let opening = KEY.captures(chunk[0]);
            let key = opening
                .as_ref()
                .map_or("", |it| it.get(1).map_or("", |it| it.as_str()));
            if self.entries.contains_key(key) {
                fault(
                    format!("The front matter gives “{key}” twice."),
                    "Keep one of them.",
                );
            } else if !chunk.iter().all(is_blank) && !self.take(file, chunk, above) {
                let value = opening.as_ref().map_or("", |it| it[2].trim());
                let is_words =
                    value.starts_with(char::is_alphanumeric) && chunk[1..].iter().all(is_blank);
                if !is_words {
                    let message = format!(
                        "The front matter cannot be read at “{}”.",
                        excerpt(chunk[0].trim())
                    );
                    let remedy = retyping(chunk[0]).unwrap_or(
                        "Write each line as “key: value”, and close every quote and bracket.",
                    );
                    fault(message, remedy);
                }
                self.entries.insert(
                    key.to_owned(),
                    Entry {
                        line,
                        value: value.into(),
                    },
                );
            }
            above += chunk.len();
        }
    }

    fn unreadable_values(&self, file: &str) -> Vec<Finding> {
        let fault = |key: &str, reading: String, remedy: String| {
            let message = format!(
                "“{}” is no value for {key}, so {reading}.",
                excerpt(&self.text(key)?)
            );
            Some(
                Finding::warning(FAULT, message)
                    .at(file, self.line(key))
                    .with_remedy(remedy),
            )
        };
        let key = self.effort_key();
        let effort = self
            .text(key)
            .filter(|it| it.parse::<Effort>().is_err())
            .and_then(|_| {
                let levels = list(<Effort as strum::VariantNames>::VARIANTS);
                fault(
                    key,
                    "it counts as Extended".to_owned(),
                    format!("Use one of {levels}."),
                )
            });
        let limit = self
            .count("maxIterations")
            .is_none_or(|it| it == 0)
            .then(|| {
                let reading = format!("the limit is {DEFAULT_MAX_ITERATIONS}");
                fault(
                    "maxIterations",
                    reading,
                    "Give a whole number from 1.".to_owned(),
                )
            });
        effort.into_iter().chain(limit.flatten()).collect()
    }

    /// Provenance stands among the other keys, or under `provenance` as in a table.
    pub(super) fn claim(&self, file: &str) -> Option<Claim> {
        let find = |key: &str| {
            let own = self.entries.get(key).map(|it| (it.line, &it.value));
            own.or_else(|| Some((self.line("provenance"), self.get("provenance")?.get(key)?)))
        };
        let text = |key| {
            find(key)
                .filter(|it| !it.1.is_null())
                .map(|it| written(it.1))
        };
        let review = find("reviewed_by")
            .or_else(|| find("reviewed_at"))
            .map(|(line, _)| ReviewClaim {
                line,
                names: find("reviewed_by")
                    .map(|it| items(it.1))
                    .unwrap_or_default(),
            });
        let empty = Claim {
            file: file.to_owned(),
            line: 1,
            ..Claim::default()
        };
        let claim = Claim {
            generated_by: text("generated_by"),
            source: text("source"),
            source_doc: text("source_doc"),
            source_sha256: text("source_sha256"),
            review,
            ..empty.clone()
        };
        (claim != empty).then_some(claim)
    }
}

fn written(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), |it| it.trim().to_owned())
}

fn items(value: &Value) -> Vec<String> {
    let all: Vec<String> = match value {
        Value::Null => Vec::new(),
        Value::Array(all) => all.iter().map(written).collect(),
        one => written(one)
            .split(',')
            .map(|it| it.trim().to_owned())
            .collect(),
    };
    all.into_iter().filter(|it| !it.is_empty()).collect()
}
