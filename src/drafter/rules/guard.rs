//! Turns proposed functions into a block, withholding whatever could answer wrongly.
//!
//! It trusts no drafter. Code is read into a tree and written afresh, a comment is one line, and a
//! proposal has no place for provenance or a reviewer.

mod grounds;

use std::collections::{HashMap, HashSet};
use std::fmt;

use indexmap::IndexSet;

use super::expression::{Expr, Function};
use super::varies::{self, Answers};
use super::write::{self, Entry};
use super::{collect, parse};
use crate::drafter::guard::markers::Markers;
use crate::drafter::guard::{Drafted, Origin, Withheld};
use crate::drafter::{self, Omission, Progress, Proposal, Selection, Stage, TOO_LONG};
use crate::finding::Reason;
use crate::language::discretion;
use crate::source::{Clause, Source, pattern};
use crate::wording::{count, excerpt};
use grounds::Grounds;

const MAX_FUNCTIONS: usize = 300;
/// With the last `return`, they make the five lines that a body may have.
const MAX_BRANCHES: usize = 2;
const MAX_LISTED: usize = 50;

const NO_INVARIANT: &str = "The drafter did not take this for an invariant.";

// Standards of workmanship, which the detector of discretion in legal English does not know.
pattern!(
    VAGUE,
    r"(?i)\b(?:readable|maintainable|elegant|idiomatic|intuitive|descriptive|meaningful|concise|sensible|",
    r"graceful(?:ly)?|careful(?:ly)?|thorough(?:ly)?|user-friendly|best practices?|high[- ]quality|well[- ]\w+ed|",
    r"too \w+|(?:where|if|when|whenever) (?:possible|needed|necessary)|as needed|quickly|roughly|approximately|large|huge|",
    r"(?:be|is|are|stay|remain|feel|keep \w+(?: \w+)?) (?:\w+ and )?(?:fast|quick|simple|clean|clear|good|small|short|easy|nice|kind|",
    r"secure|safe|robust|scalable|efficient|performant|respectful|polite|helpful|minimal|focused|responsive|reliable))\b",
);

/// No function came of a document.
#[derive(Debug, Clone, Default, PartialEq, thiserror::Error)]
pub struct NothingToCodify {
    /// Each one that was found, with the reason why it has no function.
    pub invariants: Vec<Unexpressed>,
}

#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct Unexpressed {
    pub clause: String,
    pub text: String,
    pub note: String,
}

impl fmt::Display for NothingToCodify {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("no invariants found to codify")?;
        for Unexpressed { clause, text, note } in self.invariants.iter().take(MAX_LISTED) {
            write!(f, "\n- {clause}: {} ({note})", excerpt(text))?;
        }
        match self.invariants.len().saturating_sub(MAX_LISTED) {
            0 => Ok(()),
            more => write!(f, "\n- and {}", count(more, "other")),
        }
    }
}

/// Why a function is withheld.
#[derive(Debug)]
pub struct Objection {
    pub code: &'static str,
    pub message: String,
}

fn object<T>(code: &'static str, message: impl Into<String>) -> Result<T, Objection> {
    let message = message.into();
    Err(Objection { code, message })
}

/// Gives the draft and its number of functions.
pub fn admit(
    source: &Source,
    selection: &Selection,
    proposal: Proposal,
    origin: &Origin,
    progress: &Progress,
) -> Result<(Drafted, usize), NothingToCodify> {
    progress.begin(Stage::Checking, proposal.functions.len());
    let (mut admission, mut withheld) = (Admission::new(source), Vec::new());
    let mut omissions = proposal.omissions;
    for proposed in &proposal.functions {
        if let Err(Objection { code, message }) = admission.consider(proposed) {
            let reason = match code {
                "discretion_mapped" => Reason::Discretion,
                _ => Reason::Unsupported,
            };
            let known = proposed
                .cites
                .iter()
                .filter(|it| source.clause(it).is_some());
            let clauses =
                Vec::from_iter(IndexSet::<&String>::from_iter(known).into_iter().cloned());
            let note = format!("Its function was withheld. {message}");
            omissions.extend(clauses.iter().map(|it| Omission::new(it, reason, &note)));
            withheld.push(Withheld {
                table: excerpt(&proposed.comment),
                clauses,
                code: code.to_owned(),
                reason: message,
            });
        }
        progress.advance(1);
    }
    let entries = admission.entries;
    let invariants = collect::invariants(source, selection);
    let cited = entries.iter().flat_map(|it| it.cites.iter().cloned());
    let markers = account(source, selection, &invariants, cited.collect(), omissions);
    if entries.is_empty() {
        let notes: HashMap<&String, &String> =
            markers.iter().map(|it| (&it.clause, &it.note)).collect();
        let unexpressed = invariants.iter().map(|it| Unexpressed {
            clause: it.clause.id.clone(),
            text: it.clause.words.clone(),
            note: notes
                .get(&it.clause.id)
                .map_or_else(String::new, |it| (*it).clone()),
        });
        let invariants = unexpressed.collect();
        return Err(NothingToCodify { invariants });
    }
    let functions = entries.len();
    let files = write::draft(source, entries, &markers, origin);
    Ok((Drafted { files, withheld }, functions))
}

/// A marker for each clause that the functions do not wholly express.
fn account(
    source: &Source,
    selection: &Selection,
    invariants: &[collect::Invariant<'_>],
    cited: HashSet<String>,
    mut omissions: Vec<Omission>,
) -> Vec<Omission> {
    let explained: HashSet<String> = omissions.iter().map(|it| it.clause.clone()).collect();
    let invariants: HashSet<&String> = invariants.iter().map(|it| &it.clause.id).collect();
    let passed_over = selection
        .clauses(source)
        .filter(|it| it.is_operative() && !cited.contains(&it.id) && !explained.contains(&it.id));
    omissions.extend(passed_over.map(|clause| {
        let (reason, note) = match invariants.contains(&clause.id) {
            true => (Reason::Unsupported, "The drafter wrote no function for it."),
            false if collect::is_too_long(source, clause) => (Reason::Unsupported, TOO_LONG),
            false => (Reason::External, NO_INVARIANT),
        };
        Omission::new(&clause.id, reason, note)
    }));
    let mut markers = Markers::new(source, selection, omissions);
    markers.cite(cited);
    markers.finish()
}

/// The functions admitted so far.
pub struct Admission<'s> {
    source: &'s Source,
    entries: Vec<Entry>,
    /// How many arguments each name takes; `None` once two functions have claimed it.
    callable: HashMap<String, Option<usize>>,
    grounds: Grounds<'s>,
}

impl<'s> Admission<'s> {
    pub fn new(source: &'s Source) -> Self {
        Self {
            source,
            entries: Vec::new(),
            callable: HashMap::new(),
            grounds: Grounds::default(),
        }
    }

    pub fn consider(&mut self, proposed: &drafter::Function) -> Result<(), Objection> {
        if self.entries.len() >= MAX_FUNCTIONS {
            return object(
                "limit_exceeded",
                "The block is full. Draft this section on its own.",
            );
        }
        let clauses = self.clauses(&proposed.cites)?;
        self.require_no_judgement(&clauses)?;
        let mut function = parse::function(&proposed.code).or_else(|cause| {
            object(
                "syntax",
                format!("It does not parse as a plain test: {cause}."),
            )
        })?;
        if function.branches.len() > MAX_BRANCHES {
            return object("long_function", "Its body is longer than 5 lines.");
        }
        self.require_bound(&function)?;
        self.grounds.require(self.source, &function, &clauses)?;
        match varies::answers(&function) {
            Answers::Vary => {}
            Answers::Always(true) => return object("constant_function", "It only returns True."),
            Answers::Always(false) => {
                return object("constant_function", "Nothing can satisfy it.");
            }
            Answers::TooManyCases => {
                return object("long_function", "It makes too many tests at once.");
            }
        }
        let cites = clauses.iter().map(|it| it.id.clone());
        if let Some(same) = self.entries.iter_mut().find(|it| it.function == function) {
            same.cites.extend(cites);
            return Ok(());
        }
        let stem = function.name.clone();
        for number in 2.. {
            if !self.callable.contains_key(&function.name) {
                break;
            }
            self.callable.insert(stem.clone(), None);
            function.name = format!("{stem}_{number}");
        }
        let arity = Some(function.parameters.len());
        self.callable.insert(function.name.clone(), arity);
        let comment = Some(proposed.comment.trim()).filter(|it| !it.is_empty());
        self.entries.push(Entry {
            function,
            comment: comment.unwrap_or(&clauses[0].words).to_owned(),
            cites: cites.collect(),
        });
        Ok(())
    }

    fn clauses(&self, cites: &[String]) -> Result<Vec<&'s Clause>, Objection> {
        if cites.is_empty() {
            return object("uncited_rule", "It cites no clause.");
        }
        let find = |id: &String| match self.source.clause(id) {
            Some(clause) => Ok(clause),
            None => object(
                "bad_citation",
                format!("The document has no clause “{}”.", excerpt(id)),
            ),
        };
        cites.iter().map(find).collect()
    }

    /// The words that open a list count, whether or not the function admits to them.
    fn require_no_judgement(&self, clauses: &[&'s Clause]) -> Result<(), Objection> {
        let source = self.source;
        let lead_ins = clauses.iter().flat_map(|it| collect::lead_ins(source, it));
        for clause in clauses.iter().copied().chain(lead_ins) {
            let cues = source.cues(clause);
            if !cues.is_empty() {
                return object(
                    "discretion_mapped",
                    format!("{}.", discretion::describe(clause, cues)),
                );
            }
            let is_code = collect::is_fenced(source.verbatim(clause));
            if let Some(vague) = VAGUE.find(&clause.words).filter(|_| !is_code) {
                return object(
                    "discretion_mapped",
                    format!("“{}” is an open standard.", vague.as_str()),
                );
            }
        }
        Ok(())
    }

    fn require_bound(&self, function: &Function) -> Result<(), Objection> {
        let parameters: HashSet<&String> = function.parameters.iter().collect();
        let is_built_in = |name: &str| parse::BUILT_INS.contains(&name);
        if parameters.len() < function.parameters.len() || is_built_in(&function.name) {
            return object("syntax", "It uses one name for two things.");
        }
        for part in function.expressions().flat_map(Expr::walk) {
            let unbound = match part {
                Expr::Name(name) if !parameters.contains(name) => name,
                Expr::Call(name, _) if parameters.contains(name) || *name == function.name => name,
                Expr::Call(name, given)
                    if !is_built_in(name)
                        && self.callable.get(name) != Some(&Some(given.len())) =>
                {
                    name
                }
                _ => continue,
            };
            return object(
                "unbound_name",
                format!("It uses “{}”, which is not defined.", excerpt(unbound)),
            );
        }
        Ok(())
    }
}
