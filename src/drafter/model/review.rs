//! Reads a reply as a proposal about one part, and finds what the model should mend.

use std::collections::HashSet;

use super::exchange::parse;
use super::reply::{self, Reply};
use super::{Fault, Part, Reading, Unanswered};
use crate::drafter::{Cite, Omission, Proposal, Table, guard};
use crate::finding::Reason;
use crate::source::{Clause, Source};
use crate::wording::excerpt;

/// Each one is analysed, so a reply must not be able to ask for many.
const MAX_TABLES: usize = 40;

impl Part {
    /// An error says why the reply is not in the form that was asked for.
    pub fn read(&self, source: &Source, reply: &str) -> Result<Reading<Proposal>, String> {
        let reply: Reply = parse(reply)?;
        if reply.tables.len() > MAX_TABLES {
            return Err(format!("it has more than {MAX_TABLES} tables"));
        }
        let mut review = Review {
            source,
            own: self.own(source).map(|it| it.id.as_str()).collect(),
            proposal: Proposal::default(),
            faults: Vec::new(),
        };
        for unmapped in reply.unmapped {
            review.omission(unmapped.into());
        }
        for table in &reply.tables {
            review.table(self, table);
        }
        Ok(Reading {
            answer: review.proposal,
            faults: review.faults,
        })
    }

    /// Marks each of its clauses with the reason that it has no draft.
    pub fn unanswered(&self, source: &Source, reason: &Unanswered) -> Proposal {
        let omissions = unsupported(self.own(source), &reason.to_string());
        Proposal {
            omissions,
            ..Proposal::default()
        }
    }
}

struct Review<'s> {
    source: &'s Source,
    own: HashSet<&'s str>,
    proposal: Proposal,
    faults: Vec<Fault>,
}

impl<'s> Review<'s> {
    fn omission(&mut self, omission: Omission) {
        match self.cited(&Cite::naming(&omission.clause)) {
            Ok(clauses) => {
                let operative = clauses.into_iter().filter(|it| it.is_operative());
                self.proposal.omissions.extend(operative.map(|it| Omission {
                    clause: it.id.clone(),
                    ..omission.clone()
                }));
            }
            Err(problem) => self.faults.push(Fault::new("unmapped", &problem, true)),
        }
    }

    /// A table with findings stays in the proposal: withholding it is for the guard.
    fn table(&mut self, part: &Part, written: &reply::Table) {
        let place = format!("table {}", excerpt(&written.id));
        let cited = Vec::from_iter(written.citations().iter().map(|it| self.cited(it)));
        let table = match cited.iter().find_map(|it| it.as_ref().err()) {
            Some(stray) => Err(stray.clone()),
            None => written.translate().and_then(|it| self.consistent(it)),
        };
        match table {
            Ok(table) => {
                let findings = guard::inspect(self.source, &table);
                let fault = |it| Fault::found(&place, it, guard::withholds(it));
                self.faults.extend(findings.iter().map(fault));
                self.proposal.tables.push(table);
            }
            Err(problem) => {
                let mut clauses = Vec::from_iter(cited.into_iter().flatten().flatten());
                if !clauses.iter().any(|it| it.is_operative()) {
                    clauses.extend(part.own(self.source));
                }
                let name = excerpt(&written.name);
                let note = format!("The table “{name}” was withheld. {problem}");
                self.proposal.omissions.extend(unsupported(clauses, &note));
                self.faults.push(Fault::new(&place, &problem, true));
            }
        }
    }

    /// The guard knows only the judgement that the detector finds, and the model may have seen more.
    fn consistent(&self, table: Table) -> Result<Table, String> {
        let marked = self.proposal.omissions.iter();
        let judged = marked.filter(|it| it.reason == Reason::Discretion);
        let judged: HashSet<&str> = judged.map(|it| it.clause.as_str()).collect();
        let rules = table.rules.iter().flat_map(|rule| &rule.cites);
        let inputs = table.inputs.iter().flat_map(|input| &input.cites);
        let decided = (rules.chain(inputs))
            .flat_map(|cite| self.cited(cite).unwrap_or_default())
            .find(|it| judged.contains(it.id.as_str()) && self.source.cues(it).is_empty());
        match decided {
            Some(clause) if !table.inputs.iter().any(|input| input.judgement) => Err(format!(
                "It decides {} without asking anyone, though that clause is marked as discretion.",
                clause.id
            )),
            _ => Ok(table),
        }
    }

    fn cited(&self, cite: &Cite) -> Result<Vec<&'s Clause>, String> {
        let is_own = |it: &&Clause| self.own.contains(it.id.as_str());
        let clauses = cite.clauses(self.source);
        clauses.filter(|it| it.iter().all(is_own)).ok_or_else(|| {
            let id = excerpt(&cite.clause);
            format!("“{id}” is not one of the clauses that the model was given to draft.")
        })
    }
}

fn unsupported<'s>(clauses: impl IntoIterator<Item = &'s Clause>, note: &str) -> Vec<Omission> {
    let mut seen = HashSet::new();
    let clauses = clauses.into_iter();
    let operative = clauses.filter(|it| it.is_operative() && seen.insert(&it.id));
    let omission = |clause: &Clause| Omission::unsupported(&clause.id, note);
    operative.map(omission).collect()
}
