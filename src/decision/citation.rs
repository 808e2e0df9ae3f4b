//! What a draft says about its source: citations, and the provenance at the foot of each file.

use indexmap::IndexSet;

use super::{Decision, Input, Node, NodeKind, Rule, Table};
use crate::finding::Reason;
use crate::policy::Claim;
use crate::source::{CitationError, Clause, Source};

/// A clause id, an exact quote, or both.
#[derive(Debug, Clone, PartialEq)]
pub struct Citation {
    pub clause: Option<String>,
    pub quote: Option<String>,
    pub line: usize,
}

impl Citation {
    pub fn resolve<'s>(&self, source: &'s Source) -> Result<Vec<&'s Clause>, CitationError> {
        source.resolve(self.clause.as_deref(), self.quote.as_deref())
    }

    /// The ids of the clauses meant: the source's own where it resolves, or else the id as written.
    pub fn clause_ids(&self, source: Option<&Source>) -> Vec<String> {
        match source.map(|source| self.resolve(source)) {
            Some(Ok(clauses)) => clauses.iter().map(|clause| clause.id.clone()).collect(),
            _ => self.clause.iter().cloned().collect(),
        }
    }
}

/// The ids of the clauses that some citations mean, each once.
pub(super) fn clause_ids(cites: &[Citation], source: Option<&Source>) -> Vec<String> {
    let ids = cites.iter().flat_map(|cite| cite.clause_ids(source));
    IndexSet::<String>::from_iter(ids).into_iter().collect()
}

#[derive(Debug, Default)]
pub struct Provenance {
    /// `None` where the file says nothing of its origin.
    pub claim: Option<Claim>,
    /// The file's own `source`: a description for readers.
    pub source: Option<String>,
    pub unmapped: Vec<Unmapped>,
}

/// A clause that the draft says it does not express.
#[derive(Debug)]
pub struct Unmapped {
    pub citation: Citation,
    /// The clause's words according to the draft. A pinned source's own words are preferred.
    pub text: Option<String>,
    pub reason: Reason,
    pub note: Option<String>,
}

/// A citation with the place where it is made.
#[derive(Debug, Clone, Copy)]
pub struct Citing<'a> {
    pub file: &'a str,
    pub owner: Owner<'a>,
    pub citation: &'a Citation,
}

#[derive(Debug, Clone, Copy)]
pub enum Owner<'a> {
    /// The table as a whole, and so its default.
    Table(&'a Table),
    Input(&'a Table, &'a Input),
    Rule(&'a Table, &'a Rule),
    Node(&'a Node),
    /// A TODO names the clause that needs the fact. It does not map the clause.
    Todo(&'a Node),
}

impl Decision {
    /// Every citation, table by table and then the workflow's. Unmapped entries are not among them.
    pub fn citations(&self) -> impl Iterator<Item = Citing<'_>> {
        let in_tables = self.tables.iter().flat_map(|table| {
            let inputs = table.inputs.iter();
            let rules = table.rules.iter();
            std::iter::once((Owner::Table(table), &table.cites))
                .chain(inputs.map(move |input| (Owner::Input(table, input), &input.cites)))
                .chain(rules.map(move |rule| (Owner::Rule(table, rule), &rule.cites)))
                .flat_map(|(owner, cites)| citing(&table.file, owner, cites))
        });
        let in_workflow = self.workflow.iter().flat_map(|workflow| {
            workflow.nodes.iter().flat_map(|node| {
                let (owner, needed_by) = match &node.kind {
                    NodeKind::Todo { clause, .. } => (Owner::Todo(node), clause.as_slice()),
                    _ => (Owner::Node(node), [].as_slice()),
                };
                citing(&workflow.file, owner, needed_by).chain(citing(
                    &workflow.file,
                    owner,
                    &node.cites,
                ))
            })
        });
        in_tables.chain(in_workflow)
    }

    /// Each table's provenance and then the workflow's, with its file.
    pub fn provenances(&self) -> impl Iterator<Item = (&str, &Provenance)> {
        let tables = self.tables.iter();
        let workflow = self.workflow.iter();
        (tables.map(|table| (table.file.as_str(), &table.provenance)))
            .chain(workflow.map(|workflow| (workflow.file.as_str(), &workflow.provenance)))
    }
}

fn citing<'a>(
    file: &'a str,
    owner: Owner<'a>,
    cites: &'a [Citation],
) -> impl Iterator<Item = Citing<'a>> {
    cites.iter().map(move |citation| Citing {
        file,
        owner,
        citation,
    })
}
