//! The `criteria` kind: a PRD, which defines "done" as a list of testable criteria.
//! `docs/criteria.md` is the manual.
//!
//! Real documents break the format often, so almost anything loads, and its faults are findings.

mod check;
pub mod compare;
pub mod constraint;
mod coverage;
mod criterion;
mod front;
pub mod gate;
pub mod goalposts;
mod layout;
mod page;
mod prose;
mod read;
pub mod run;
#[cfg(test)]
mod tests;

use std::any::Any;

pub use criterion::{Criterion, Method, Tag};
pub use front::{Effort, FrontMatter, PROGRESS_KEYS};
pub use layout::Section;
pub use read::{MAX_BYTES, MAX_CRITERIA, declares_itself, recognises};

use crate::decision::{Provenance, annex};
use crate::files::Files;
use crate::finding::Finding;
use crate::policy::{
    Behaviour, Case, CaseError, Checked, Claim, Malformed, Outcome, Policy, Recital, Relative,
    RulePlace,
};
use crate::source::Source;

/// One PRD, as it was written.
#[derive(Debug)]
pub struct Prd {
    pub file: String,
    /// Without a byte-order mark, and with `\n` to end each line. Lines are counted from 1.
    pub text: String,
    pub front: FrontMatter,
    /// One for each heading, in order.
    pub sections: Vec<Section>,
    /// In order, anti-criteria included. Ids repeat only in a document that cannot be signed.
    pub criteria: Vec<Criterion>,
    /// What could not be read.
    faults: Vec<Finding>,
    /// With its file.
    provenance: Option<(String, Provenance)>,
    claims: Vec<Claim>,
}

impl Prd {
    pub fn compile(files: &Files) -> Result<Self, Malformed> {
        read::compile(files)
    }

    /// Reads any text, whatever its faults.
    pub fn read(file: &str, text: &str) -> Self {
        read::document(file, text)
    }

    /// The document behind a policy, if it is of this kind.
    pub fn of(policy: &dyn Policy) -> Option<&Self> {
        (policy as &dyn Any).downcast_ref()
    }

    /// Letter case makes no difference to an id.
    pub fn criterion(&self, id: &str) -> Option<&Criterion> {
        (self.criteria.iter()).find(|it| it.id.eq_ignore_ascii_case(id))
    }

    /// Its own and the source's, each with the criteria that cover it.
    pub fn constraints(&self, source: Option<&Source>) -> Vec<constraint::Constraint> {
        coverage::of(self, source)
    }

    fn place(&self, finding: Finding, criterion: &Criterion) -> Finding {
        finding
            .at(&self.file, criterion.line)
            .on_rule(&criterion.id)
    }

    /// The outermost section with a name such as `LOG`.
    pub fn section(&self, name: &str) -> Option<&Section> {
        let named = self.sections.iter().filter(|it| it.is(name));
        named.min_by_key(|it| it.level)
    }
}

impl Policy for Prd {
    fn claims(&self) -> Vec<Claim> {
        self.claims.clone()
    }

    fn check(&self, source: Option<&Source>) -> Checked {
        check::check(self, source)
    }

    fn relatives(&self) -> Vec<Relative> {
        check::relatives(self)
    }

    fn evaluate(&self, case: &Case<'_>, _source: Option<&Source>) -> Result<Outcome, CaseError> {
        run::evaluate(self, case)
    }

    fn sequential(&self) -> Option<&dyn crate::sequence::Sequential> {
        Some(self)
    }

    fn compare(&self, before: &dyn Policy) -> Behaviour {
        Self::of(before).map_or_else(Behaviour::default, |before| {
            compare::behaviour(before, self)
        })
    }

    fn rules(&self) -> Vec<RulePlace> {
        let place = |it: &Criterion| RulePlace {
            file: self.file.clone(),
            rule: it.id.clone(),
            named: true,
            line: it.line,
            text: it.wording(),
        };
        self.criteria.iter().map(place).collect()
    }

    /// A PRD quotes its source and cites no ids, so at most the hash that it pins changes.
    fn recite(&self, files: &Files, recital: &Recital<'_>) -> Option<Files> {
        let mut edited = files.clone();
        let own = self.claims.iter().filter(|it| it.file == self.file);
        for hash in own
            .filter_map(|it| it.source_sha256.as_ref())
            .filter(|it| it.len() == 64)
        {
            edited.insert(
                self.file.clone(),
                files[&self.file].replace(hash, recital.source_sha256),
            );
        }
        if let Some((path, _)) = &self.provenance {
            edited.insert(path.clone(), annex::recited(path, &files[path], recital)?);
        }
        Some(edited)
    }
}
