//! The worked example that an empty inbox offers: made-up lending terms, and a table that cites them.

use crate::kind::Kind;
use crate::service::caller::Caller;
use crate::service::sources::Document;
use crate::service::submit::Submission;
use crate::service::{Result, Service};

pub const NAME: &str = "example-late-fees";

const SOURCE_NAME: &str = "example-lending-terms.md";
const SOURCE: &str = include_str!("example/lending-terms.md");
const FILES: [(&str, &str); 2] = [
    (
        "tables/late_fee.dmn.yaml",
        include_str!("example/tables/late_fee.dmn.yaml"),
    ),
    (
        "tests/late_fee.yaml",
        include_str!("example/tests/late_fee.yaml"),
    ),
];

/// Submits the example like any other draft, so it arrives unsigned. One already there is left alone.
pub async fn load(service: &Service, caller: &Caller) -> Result<()> {
    let files = FILES.map(|(path, text)| (path.to_owned(), text.to_owned()));
    let submission = Submission {
        files: files.into(),
        document: Some(Document {
            name: SOURCE_NAME.to_owned(),
            bytes: SOURCE.into(),
        }),
        message: Some("The worked example. A model wrote both the terms and the table.".to_owned()),
        ..Submission::default()
    };
    let create = service.create_draft(caller, NAME, Kind::Decision, submission);
    match create.await {
        Ok(_) => Ok(()),
        // The name may be taken in another letter case, by a draft that is not the example.
        Err(error) if error.code == "name_taken" => {
            let existing = service.draft(caller, NAME, None).await;
            existing.map(drop).or(Err(error))
        }
        Err(error) => Err(error),
    }
}
