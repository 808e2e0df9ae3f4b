//! Which rules judged a report. A recorded report replays by those of its day, so a change to what
//! passes needs a new edition.

use serde_json::Value;

const FIELD: &str = "edition";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Edition {
    /// It reads no bound in the items under a criterion, and no minus sign before a currency.
    First = 1,
    Second = 2,
}

impl Edition {
    pub const LATEST: Self = Self::Second;

    /// The first did not name itself.
    pub fn of(trace: &Value) -> Self {
        match trace[FIELD].as_u64() {
            None | Some(1) => Self::First,
            Some(_) => Self::Second,
        }
    }

    pub fn noted_in(self, mut trace: Value) -> Value {
        trace[FIELD] = (self as u8).into();
        trace
    }
}
