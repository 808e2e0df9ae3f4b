//! A small policy of our own, and a table that is faithful to it.

use serde_json::{Value, json};

pub const TERMS: &str = "\
4 Late returns
(1) A member who returns an item late pays:
(a) nothing, if it is no more than 7 days late; or
(b) $12.50, if it is more than 7 days late.
(2) The librarian may waive a fee in a case of hardship.
";

pub const TABLE_PATH: &str = "tables/late_fee.dmn.yaml";

pub const TABLE: &str = r#"id: late_fee
version: "1"
hit_policy: UNIQUE
inputs:
  - {name: days_late, type: number, cites: {clause: "4(1)"}}
outputs:
  - {name: fee, type: number}
rules:
  - when: {days_late: "<= 7"}
    then: {fee: 0}
    cites: {clause: "4(1)(a)", quote: "no more than 7 days"}
  - when: {days_late: "> 7"}
    then: {fee: 12.50}
    cites: {clause: "4(1)(b)"}
provenance:
  unmapped:
    - {clause: "4(2)", reason: discretion, note: Hardship is for the librarian to judge}
"#;

/// A draft's files, made of one table.
pub fn files(table: &str) -> Value {
    json!({ TABLE_PATH: table })
}

/// [`TABLE`] with one piece of its text replaced.
#[track_caller]
pub fn edited(from: &str, to: &str) -> Value {
    assert!(TABLE.contains(from), "the table has no “{from}”");
    files(&TABLE.replacen(from, to, 1))
}

impl super::Agent {
    /// Uploads [`TERMS`] and submits [`TABLE`] as the draft `fees`.
    pub async fn submit_fees(&self) -> Value {
        let source = self.upload("terms.txt", TERMS).await;
        self.submit("fees", files(TABLE), Some(&source)).await
    }
}
