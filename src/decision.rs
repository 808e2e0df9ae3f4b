//! The `decision` kind: DMN tables in YAML, alone or composed by a workflow.
//!
//! [`Decision::compile`] reads a draft's files once into the model that checks, pages and runs
//! share. `docs/decisions.md` is the manual.

mod analysis;
pub mod annex;
mod cases;
mod check;
mod citation;
mod compile;
mod domain;
mod facts;
mod fidelity;
mod format;
mod gate;
mod judgement;
pub mod limits;
mod outline;
mod recite;
mod report;
mod run;
mod settle;
mod table;
#[cfg(test)]
mod tests;
pub mod trace;
mod workflow;

use std::any::Any;
use std::collections::BTreeSet;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use indexmap::IndexMap;

pub use cases::{Expectation, TestCase};
pub use citation::{Citation, Citing, Owner, Provenance, Unmapped};
pub use compile::recognises;
pub use domain::{Domain, ValueType};
pub use facts::Fact;
pub use format::schemas;
pub use gate::Gate;
pub use judgement::{Answer, Judgement, PossibleQuestion};
pub use settle::{FactOrigin, OpenFact};
pub use table::{
    Aggregation, Condition, DefaultRow, HitPolicy, Input, Output, OutputCell, Rule, Table,
    hit_policy_in_words,
};
pub use workflow::{FactOfRecord, Node, NodeKind, Shape, Workflow};

use crate::feel::Path;
use crate::files::Files;
use crate::finding::Finding;
use crate::policy::{
    Behaviour, Case, CaseError, Checked, Claim, Conclusion, Malformed, Outcome, Policy, Recital,
    RulePlace,
};
use crate::source::Source;

/// A well-formed decision draft.
///
/// INVARIANT: without a workflow there is exactly one table; with one, every table is used.
#[derive(Debug)]
pub struct Decision {
    tables: Vec<Table>,
    workflow: Option<Workflow>,
    tests: Vec<TestCase>,
    /// By question id.
    judgements: IndexMap<String, Judgement>,
    /// The keys of a run's inputs that are read.
    supplied: BTreeSet<String>,
    /// The decisions whose only output some node reads as [`Table::ONLY_OUTPUT`].
    read_as_output: BTreeSet<String>,
    /// Remarks on files that have no effect on a run.
    idle_files: Vec<Finding>,
    /// Built when it is first asked for outputs alone.
    direct: OnceLock<Option<run::direct::Direct>>,
    /// Of the latest run. A budget alone would not do: the first run builds the indexes, and an
    /// expression is paid for only once it has been worked out.
    was_brief: AtomicBool,
}

impl Decision {
    pub fn compile(files: &Files) -> Result<Self, Malformed> {
        compile::compile(files)
    }

    /// In the order in which the workflow first uses them.
    pub fn tables(&self) -> &[Table] {
        &self.tables
    }

    pub fn workflow(&self) -> Option<&Workflow> {
        self.workflow.as_ref()
    }

    pub fn tests(&self) -> &[TestCase] {
        &self.tests
    }

    /// The facts that only a person may supply.
    pub fn judgements(&self) -> impl Iterator<Item = &Judgement> {
        self.judgements.values()
    }

    /// The records that a caller must send even when every field in them is left out.
    pub fn records(&self) -> indexmap::IndexSet<String> {
        let facts = self.facts();
        let paths = (facts.iter().map(|it| &it.path)).chain(self.judgements().map(|it| &it.path));
        let within_records = paths.filter(|path| path.len() > 1);
        within_records.map(|path| path[0].clone()).collect()
    }

    /// The decision behind a policy, if it is of this kind.
    pub fn of(policy: &dyn Policy) -> Option<&Self> {
        (policy as &dyn Any).downcast_ref()
    }

    /// Only the checks of citations, numbers and judgement, which are quick on a long source.
    pub fn check_grounds(&self, source: &Source) -> Checked {
        check::check_grounds(self, source)
    }

    fn trace(
        &self,
        case: &Case<'_>,
        source: Option<&Source>,
        work: &mut run::Work,
    ) -> Result<Outcome, CaseError> {
        let ran = run::run(self, case, source, work);
        (self.was_brief).store(ran.is_ok() && work.is_brief(), Ordering::Relaxed);
        let (conclusion, steps) = ran?;
        let trace = serde_json::json!(steps);
        Ok(Outcome { conclusion, trace })
    }

    /// The paths of the facts and results that tables and expressions read.
    fn paths_read(&self) -> impl Iterator<Item = Path> {
        let by_tables = self.tables.iter().flat_map(|it| it.reads.keys().cloned());
        by_tables.chain(self.nodes().iter().flat_map(|node| match &node.kind {
            NodeKind::Expression(expression) => expression.paths(),
            _ => Vec::new(),
        }))
    }

    /// The workflow's nodes; none for a lone table.
    pub fn nodes(&self) -> &[Node] {
        self.workflow().map_or(&[], |workflow| &workflow.nodes)
    }
}

impl Policy for Decision {
    fn claims(&self) -> Vec<Claim> {
        self.provenances()
            .filter_map(|(_, provenance)| provenance.claim.clone())
            .collect()
    }

    fn check(&self, source: Option<&Source>) -> Checked {
        check::check(self, source)
    }

    fn evaluate(&self, case: &Case<'_>, source: Option<&Source>) -> Result<Outcome, CaseError> {
        self.trace(case, source, &mut run::Work::new(limits::MAX_RUN_STEPS))
    }

    fn evaluate_briefly(
        &self,
        case: &Case<'_>,
        source: Option<&Source>,
    ) -> Option<Result<Outcome, CaseError>> {
        let mut work = run::Work::new(run::BRIEF_STEPS);
        let outcome =
            (self.was_brief.load(Ordering::Relaxed)).then(|| self.trace(case, source, &mut work));
        outcome.filter(|_| !work.is_spent())
    }

    fn conclude(&self, case: &Case<'_>) -> Result<Conclusion, CaseError> {
        let direct = self.direct.get_or_init(|| run::direct::Direct::new(self));
        if let Some(outputs) = direct
            .as_ref()
            .and_then(|it| it.outputs(&self.tables[0], case))
        {
            return Ok(Conclusion::Completed(outputs));
        }
        let mut work = run::Work::new(limits::MAX_RUN_STEPS);
        Ok(run::run(self, case, None, &mut work)?.0)
    }

    fn compare(&self, before: &dyn Policy) -> Behaviour {
        match Self::of(before) {
            Some(before) => analysis::compare(before, self),
            None => Behaviour::default(),
        }
    }

    fn rules(&self) -> Vec<RulePlace> {
        outline::rule_places(self)
    }

    fn recite(&self, files: &Files, recital: &Recital<'_>) -> Option<Files> {
        recite::recite(self, files, recital)
    }
}
