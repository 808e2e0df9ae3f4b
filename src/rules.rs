//! The `rules` kind: one block of Starlark that states invariants. `docs/rules.md` is the manual.
//!
//! Compiling, checking and running all wait on a child process, which is a copy of this program.

pub mod algebra;
pub mod argument;
pub mod block;
mod cases;
mod check;
mod comment;
mod compare;
mod compile;
mod grounds;
mod outline;
mod recite;
mod sandbox;

use std::any::Any;

use indexmap::IndexSet;
use serde_json::{Value, json};

pub use cases::TestCase;
pub use compile::recognises;
pub use outline::{Class, Function, Parameter, Statement, Token};
pub use sandbox::serve;

use crate::decision::Provenance;
use crate::files::Files;
use crate::policy::{
    Behaviour, Case, CaseError, Checked, Claim, Conclusion, Malformed, Outcome, Policy, Recital,
    RulePlace,
};
use crate::source::Source;
use crate::wording::{closest, excerpt, list};
use block::Block;
use outline::Outline;
use sandbox::{Call, Cause, Failure};

/// The name of the block's settings.
pub const DEFAULTS: &str = "DEFAULTS";

/// A block that parses, with the files beside it.
#[derive(Debug)]
pub struct Rules {
    block: Block,
    /// By file and line.
    ignored_fences: Vec<(String, usize)>,
    outline: Outline,
    tests: Vec<TestCase>,
    /// With its file.
    provenance: Option<(String, Provenance)>,
    claims: Vec<Claim>,
}

impl Rules {
    pub fn compile(files: &Files) -> Result<Self, Malformed> {
        compile::compile(files)
    }

    /// The block behind a policy, if it is of this kind.
    pub fn of(policy: &dyn Policy) -> Option<&Self> {
        (policy as &dyn Any).downcast_ref()
    }

    pub fn block(&self) -> &Block {
        &self.block
    }

    pub fn functions(&self) -> &[Function] {
        &self.outline.functions
    }

    /// The last of that name, which is the one that runs.
    pub fn function(&self, name: &str) -> Option<&Function> {
        self.functions().iter().rfind(|it| it.name == name)
    }

    pub fn statements(&self) -> &[Statement] {
        &self.outline.statements
    }

    pub fn tokens(&self) -> &[Token] {
        &self.outline.tokens
    }

    pub fn tests(&self) -> &[TestCase] {
        &self.tests
    }

    /// Some lines of the block, counted as in its file.
    pub fn lines(&self, first: usize, last: usize) -> impl Iterator<Item = &str> {
        let lines = self.block.text.lines().skip(first - self.block.first_line);
        lines.take(last + 1 - first)
    }

    /// A lone function need not be named.
    pub fn entry_point(&self, name: Option<&str>) -> Result<&Function, CaseError> {
        let no_such_function = |message| CaseError {
            code: "invalid_input",
            message,
            facts: Vec::new(),
        };
        let names = || self.functions().iter().map(|it| it.name.as_str());
        Ok(match (name, self.functions()) {
            (None, [only]) => only,
            (_, []) => {
                return Err(no_such_function(
                    "The block has no function to run.".to_owned(),
                ));
            }
            (None, _) => {
                return Err(no_such_function(format!(
                    "Say which “function” to run. The block has {}.",
                    list(names().take(20))
                )));
            }
            (Some(name), _) => self.function(name).ok_or_else(|| {
                let hint = closest(name, names()).map_or_else(
                    || format!("It has {}.", list(names().take(20))),
                    |it| format!("Did you mean “{it}”?"),
                );
                no_such_function(format!(
                    "The block has no function “{}”. {hint}",
                    excerpt(name)
                ))
            })?,
        })
    }

    /// A call with exactly the arguments that its function takes.
    fn call(&self, name: Option<&str>, inputs: &Value) -> Result<(&Function, Call), CaseError> {
        let refuse = |message: String, facts: Vec<String>| CaseError {
            code: "invalid_input",
            message,
            facts,
        };
        let function = self.entry_point(name)?;
        let Some(arguments) = inputs.as_object() else {
            return Err(refuse(
                "“inputs” must be an object that gives the arguments by name.".to_owned(),
                Vec::new(),
            ));
        };
        let takes = |name: &String| {
            function.takes_any || function.parameters.iter().any(|it| it.name == *name)
        };
        let unknown = Vec::from_iter(arguments.keys().filter(|it| !takes(it)).take(20).cloned());
        let needed = function.parameters.iter().filter(|it| it.default.is_none());
        let missing = Vec::from_iter(
            needed
                .map(|it| it.name.clone())
                .filter(|it| !arguments.contains_key(it)),
        );
        let quoted = |names: &[String]| list(names.iter().map(|it| format!("“{}”", excerpt(it))));
        let name = &function.name;
        match (missing.is_empty(), unknown.is_empty()) {
            (true, true) => Ok((
                function,
                Call {
                    function: name.clone(),
                    arguments: arguments.clone(),
                },
            )),
            (false, true) => Err(refuse(
                format!("{name} needs {}.", quoted(&missing)),
                missing,
            )),
            (true, false) => Err(refuse(
                format!("{name} does not take {}.", quoted(&unknown)),
                unknown,
            )),
            (false, false) => Err(refuse(
                format!(
                    "{name} needs {}, and does not take {}.",
                    quoted(&missing),
                    quoted(&unknown)
                ),
                [missing, unknown].concat(),
            )),
        }
    }
}

impl Function {
    /// The ids of the clauses that it cites: the source's own where they resolve, or else as written.
    pub fn clause_ids(&self, source: Option<&Source>) -> Vec<String> {
        let cited = self.cites.iter().flat_map(|it| it.clause_ids(source));
        let resolved = self
            .mentions
            .iter()
            .filter_map(|it| source?.resolve(Some(it), None).ok());
        let mentioned = resolved.flatten().map(|it| it.id.clone());
        IndexSet::<String>::from_iter(cited.chain(mentioned))
            .into_iter()
            .collect()
    }
}

impl From<Failure> for CaseError {
    fn from(failure: Failure) -> Self {
        let code = match failure.cause {
            Cause::Input => "invalid_input",
            Cause::Limit => "limit_exceeded",
            Cause::Unavailable => Self::UNAVAILABLE,
            Cause::Syntax | Cause::Unbound | Cause::Evaluation => "evaluation_failed",
        };
        let message = match (failure.line, failure.cause) {
            (_, Cause::Input | Cause::Unavailable) => failure.message,
            (Some(line), _) => format!("The block failed at line {line}. {}", failure.message),
            (None, _) => format!("The block failed. {}", failure.message),
        };
        Self {
            code,
            message,
            facts: Vec::new(),
        }
    }
}

impl Policy for Rules {
    fn claims(&self) -> Vec<Claim> {
        self.claims.clone()
    }

    fn check(&self, source: Option<&Source>) -> Checked {
        check::check(self, source)
    }

    fn is_sandboxed(&self) -> bool {
        true
    }

    fn evaluate(&self, case: &Case<'_>, source: Option<&Source>) -> Result<Outcome, CaseError> {
        let (function, call) = self.call(case.function, case.inputs)?;
        let outputs = sandbox::run(&self.block, vec![call])?.remove(0)?;
        Ok(Outcome {
            conclusion: Conclusion::Completed(outputs),
            trace: json!({
                "function": function.name,
                "line": function.line,
                "comment": function.comment,
                "clauses": function.clause_ids(source),
            }),
        })
    }

    fn compare(&self, before: &dyn Policy) -> Behaviour {
        Self::of(before).map_or_else(Behaviour::default, |before| compare::compare(before, self))
    }

    fn rules(&self) -> Vec<RulePlace> {
        let lines = Vec::from_iter(self.block.text.lines());
        let place = |name: &String, first: usize, line: usize, last: usize| {
            let own = &lines[first - self.block.first_line..=last - self.block.first_line];
            RulePlace {
                file: self.block.file.clone(),
                rule: name.clone(),
                named: true,
                line,
                // Indentation is part of what code says.
                text: Vec::from_iter(
                    own.iter()
                        .map(|it| it.trim_end())
                        .filter(|it| !it.is_empty()),
                )
                .join(" ⏎ "),
            }
        };
        let functions = self
            .functions()
            .iter()
            .map(|it| place(&it.name, it.first_line, it.line, it.last_line));
        let named = self
            .statements()
            .iter()
            .filter_map(|it| Some(place(it.name.as_ref()?, it.line, it.line, it.last_line)));
        let mut places = Vec::from_iter(functions.chain(named));
        places.sort_by_key(|it| it.line);
        places
    }

    fn recite(&self, files: &Files, recital: &Recital<'_>) -> Option<Files> {
        recite::recite(self, files, recital)
    }
}
