//! Drafts a decision from a policy document.
//!
//! A drafter, built in or a language model, only makes a [`Proposal`]. The [`guard`] alone turns
//! one into files, so whatever it promises holds for both. `docs/drafting.md` is the manual.

pub mod builtin;
pub mod criteria;
pub mod guard;
pub mod model;
mod progress;
mod proposal;
pub mod rules;
mod selection;

pub use progress::{Progress, Stage, Standing};
pub use proposal::{Cite, Function, Input, Omission, Output, Proposal, Rule, Table, Then};
pub use selection::{Selection, UnknownSection};

use crate::source::{Clause, Source};
use guard::{Drafted, Origin};

/// The built-in drafter's `generated_by`.
pub const BUILT_IN: &str = concat!("countersign built-in drafter ", env!("CARGO_PKG_VERSION"));

/// A clause is read again for each of its tests and of the limbs under it, so this keeps drafting linear.
const MOST_CLAUSE_BYTES: usize = 6_000;
const TOO_LONG: &str = "It, or a clause that it goes with, is too long for the drafter to read.";

fn is_too_long(clause: &Clause) -> bool {
    clause.words.len() > MOST_CLAUSE_BYTES
}

pub fn draft_builtin(
    source: &Source,
    selection: &Selection,
    origin: &Origin,
    progress: &Progress,
) -> Drafted {
    let proposal = builtin::propose(source, selection, progress);
    guard::admit(source, selection, proposal, origin, progress)
}
