//! Links to the parts of one revision.

use super::page::link;

/// Each link names its revision, so it keeps its meaning when another arrives.
#[derive(Debug, Clone)]
pub struct Permalinks {
    pub name: String,
    pub revision: i64,
}

impl Permalinks {
    pub fn new(name: &str, revision: i64) -> Self {
        let name = name.to_owned();
        Self { name, revision }
    }

    /// `ending` follows `/drafts/{name}`.
    pub fn page(&self, ending: &str, query: &[(&str, &str)]) -> String {
        let revision = self.revision.to_string();
        let query = [&[("revision", revision.as_str())], query].concat();
        link(&format!("/drafts/{}{ending}", self.name), &query)
    }

    pub fn review(&self) -> String {
        self.page("", &[])
    }

    pub fn clause(&self, id: &str) -> String {
        self.page("", &[("clause", id)])
    }

    pub fn rule(&self, file: &str, rule: &str) -> String {
        self.page("", &[("file", file), ("rule", rule)])
    }

    pub fn line(&self, file: &str, line: usize) -> String {
        self.page("/files", &[("file", file), ("line", &line.to_string())])
    }

    pub fn file(&self, file: &str) -> String {
        self.page("/files", &[("file", file)])
    }

    pub fn edit(&self, file: &str) -> String {
        self.page("/edit", &[("file", file)])
    }

    pub fn preview(&self, inputs: &serde_json::Value) -> String {
        self.page("/preview", &[("inputs", &inputs.to_string())])
    }

    /// What changed on the way to this revision.
    pub fn changes_since(&self, from: i64) -> String {
        format!(
            "/drafts/{}/diff?from={from}&to={}",
            self.name, self.revision
        )
    }
}
