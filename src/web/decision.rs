//! What the pages show of the `decision` kind.

pub mod graph;
pub mod review;
pub mod steps;
pub mod table;
pub mod test_cases;
pub mod changes;
pub mod fields;
pub mod placement;
pub mod preview;
pub mod questions;
pub mod rule_edit;
pub mod rule_form;
pub mod trace;
pub mod words;
