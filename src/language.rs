//! How policy is written in English: judgement, quantities, and lists of conditions.
//!
//! These modules read a source's clauses and know nothing of any kind of draft.

pub mod discretion;
pub mod logic;
pub mod quantity;
