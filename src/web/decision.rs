//! What the pages show of the `decision` kind.

pub mod graph;
pub mod review;
pub mod steps;
pub mod table;
pub mod test_cases;
