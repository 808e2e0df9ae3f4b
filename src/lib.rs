//! Countersign: agents draft policy, a person signs it, and only then does it run.
//!
//! `docs/architecture.md` maps the modules and states the invariants.

pub mod files;
pub mod finding;
pub mod policy;
#[cfg(test)]
mod shared_data;
pub mod source;
