//! What is said to a language model, and what is made of its replies. `remote::model` carries them.
//!
//! A selection is divided into [`Part`]s, and each is one [`Question`]. A reply is only a proposal
//! about its own part, and still has the guard to pass. `docs/drafting-models.md` is the manual.

mod exchange;
mod parts;
mod prompt;
mod reply;
mod review;
#[cfg(test)]
mod tests;

pub use exchange::{Fault, Prompt, Question, Reading, Unanswered, parse, repair_request};
pub use parts::{Part, divide};
pub use prompt::PROMPT;
pub(super) use reply::Unmapped;
