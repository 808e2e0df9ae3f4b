//! Checks on the names and prose that callers supply.

use super::{Error, Result};

pub const MAX_PROSE_CHARS: usize = 20_000;
const MAX_NAME_CHARS: usize = 100;

/// Text that may be left out. Blank counts as left out.
pub fn optional_prose(field: &str, text: Option<&str>) -> Result<Option<String>> {
    let Some(text) = text.map(str::trim).filter(|text| !text.is_empty()) else {
        return Ok(None);
    };
    let length = text.chars().count();
    if length > MAX_PROSE_CHARS {
        return Err(Error::in_field(
            field,
            format!("The text has {length} characters; the limit is {MAX_PROSE_CHARS}."),
        ));
    }
    Ok(Some(text.to_owned()))
}

/// Text that must be given. `missing` says what to write.
pub fn prose(field: &str, text: &str, missing: &str) -> Result<String> {
    optional_prose(field, Some(text))?.ok_or_else(|| Error::in_field(field, missing))
}

/// A person's or agent's name. Brackets are kept out, since “(agent)” after a name is ours to add.
pub fn party_name(name: &str) -> Result<String> {
    let name = name.trim();
    let allowed = |c: char| c.is_alphanumeric() || " ._@+-'’".contains(c);
    if name.is_empty() || name.chars().count() > MAX_NAME_CHARS || !name.chars().all(allowed) {
        let message = format!(
            "A name needs 1 to {MAX_NAME_CHARS} letters, digits, spaces or the signs . _ @ + - and '."
        );
        return Err(Error::in_field("name", message));
    }
    Ok(name.to_owned())
}

/// A draft's name stands in URLs and file names as it is.
pub fn draft_name(name: &str) -> Result<()> {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    if name.len() <= MAX_NAME_CHARS
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(allowed)
    {
        return Ok(());
    }
    let message = format!(
        "A draft's name starts with a letter or digit and has up to {MAX_NAME_CHARS} unaccented letters, digits, \
         hyphens, underscores and full stops, such as late-fees."
    );
    Err(Error::in_field("name", message))
}

/// The name that a document was uploaded under. It is only ever a label, never a path.
pub fn document_name(name: &str) -> Result<String> {
    let name = name.trim();
    if name.is_empty() || name.chars().count() > 255 || name.chars().any(char::is_control) {
        return Err(Error::in_field(
            "name",
            "A source needs a name of 1 to 255 characters on one line, such as terms.md.",
        ));
    }
    Ok(name.to_owned())
}
