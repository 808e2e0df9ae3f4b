//! Decision drafts to and from the files of other tools.
//!
//! INVARIANT: whatever is not carried over is named. An import that would answer differently from
//! its original without saying so is refused.

pub mod dmn;
pub mod sheet;

use std::fmt;

use crate::feel::Value;
use crate::files::Files;
use crate::finding::Finding;
use crate::policy::Malformed;

/// The largest file that is imported.
pub const MAX_BYTES: usize = 32 << 20;

/// A well-formed decision draft, made from another tool's file.
#[derive(Debug, Clone)]
pub struct Imported {
    pub files: Files,
    /// What was left out or changed, each at its place in the original. A warning can change an
    /// answer; an info cannot.
    pub notes: Vec<Finding>,
}

/// A draft as another tool's file.
#[derive(Debug, Clone)]
pub struct Exported {
    pub bytes: Vec<u8>,
    /// What the other tool will lack or treat differently. A warning can change an answer there.
    pub notes: Vec<Finding>,
}

/// Every reason why a file cannot be imported, or a draft exported.
#[derive(Debug, Clone, thiserror::Error)]
pub struct RefusedError {
    pub findings: Vec<Finding>,
}

impl From<Finding> for RefusedError {
    fn from(finding: Finding) -> Self {
        let findings = vec![finding];
        Self { findings }
    }
}

impl From<Malformed> for RefusedError {
    fn from(Malformed { findings, .. }: Malformed) -> Self {
        Self { findings }
    }
}

impl fmt::Display for RefusedError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let messages = self.findings.iter().map(|it| it.message.as_str());
        f.write_str(&Vec::from_iter(messages).join(" "))
    }
}

/// A value as a draft's files write it. There, text in quotation marks would be read as FEEL.
fn literal(value: &Value) -> serde_json::Value {
    match value {
        Value::String(text) if text.contains('"') => value.to_string().into(),
        _ => value.to_json(),
    }
}
