//! Cells of text columns: bare words, words in quotation marks, and lists of either.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::meaning::{Item, Meaning, Read};
use super::words::{self, after};
use crate::feel::{Expression, Scope, Value};
use crate::grid;
use crate::wording::excerpt;

/// A mark that ends a word, as in `5" pipe`, opens nothing. One that is never closed takes in the
/// rest, so that the search for its end is not made again at each later mark.
const QUOTED: &str = r#"\w["“]|"(?:[^"\\]|\\.)*"?|“[^”]*”?"#;

/// The texts that a column names, by their letters in lower case.
#[derive(Debug, Default)]
pub struct Known {
    allowed: HashMap<String, Vec<String>>,
    /// The first spelling of each text that is typed bare.
    seen: HashMap<String, String>,
}

impl Known {
    pub fn allow(&mut self, text: &str) {
        self.allowed
            .entry(text.to_lowercase())
            .or_default()
            .push(text.to_owned());
    }

    pub fn see(&mut self, typed: &str, is_condition: bool) {
        let pieces = if is_condition {
            pieces(typed)
        } else {
            vec![typed]
        };
        for piece in pieces.into_iter().map(as_seen) {
            self.seen.entry(piece.to_lowercase()).or_insert(piece);
        }
    }

    /// The allowed value that this is, in whatever letter case.
    pub fn allowed(&self, typed: &str) -> Option<&str> {
        match self.allowed.get(&typed.to_lowercase())?.as_slice() {
            [only] => Some(only),
            several => several.iter().map(String::as_str).find(|it| *it == typed),
        }
    }

    fn has(&self, typed: &str) -> bool {
        let folded = as_seen(typed).to_lowercase();
        self.allowed.contains_key(&folded) || self.seen.contains_key(&folded)
    }
}

/// A bare text is what it looks like: a no-break space is a space, and `é` is one letter.
fn as_seen(text: &str) -> String {
    grid::composed(text).replace(['\u{a0}', '\u{202f}'], " ")
}

/// What is inside quotation marks. Straight ones hold FEEL's escapes.
pub fn unquoted(text: &str) -> Option<String> {
    if let Some(inner) = text.strip_prefix('“').and_then(|it| it.strip_suffix('”')) {
        return (!inner.contains('”')).then(|| inner.to_owned());
    }
    let literal = text
        .starts_with('"')
        .then(|| Expression::parse(text, &Scope::closed()))?
        .ok()?;
    match literal.ast().literal()? {
        Value::String(inner) => Some(inner.to_string()),
        _ => None,
    }
}

pub fn quoted(text: &str) -> String {
    match text.contains(|c: char| c == '”' || c.is_control()) {
        true => Value::from(text).to_string(),
        false => format!("“{text}”"),
    }
}

/// An id, a note or the like, whose quotation marks only protect it.
pub fn label(typed: &str) -> String {
    unquoted(typed).unwrap_or_else(|| typed.to_owned())
}

pub fn value(typed: &str, known: &Known) -> Result<Value, String> {
    if let Some(text) = unquoted(typed) {
        return Ok(text.as_str().into());
    }
    let text = as_seen(typed);
    if let Some(allowed) = known.allowed(&text) {
        return Ok(allowed.into());
    }
    if words::is_no_value(&text) {
        return Ok(Value::Null);
    }
    let shown = excerpt(&text);
    if text.starts_with('=') {
        return Err(format!(
            "“{shown}” looks like a spreadsheet formula; give its value, or put it in quotation marks if it is text"
        ));
    }
    match known.seen.get(&text.to_lowercase()) {
        Some(first) if *first != text => Err(format!(
            "“{shown}” and “{}” differ only in letter case, which makes them different values; spell them alike, or put each in quotation marks",
            excerpt(first)
        )),
        _ => Ok(text.as_str().into()),
    }
}

pub fn condition(typed: &str, known: &Known) -> Read {
    let bracketed = after(typed, "not(").and_then(|it| it.strip_suffix(')'));
    if let Some(rest) = bracketed.or_else(|| words::EXCEPT.iter().find_map(|it| after(typed, it))) {
        return list(rest, known).map(Meaning::NoneOf);
    }
    if let Some(rest) = after(typed, "not ") {
        let is_value = |piece: &&str| {
            known.has(piece) || unquoted(piece).is_some() || words::is_no_value(piece)
        };
        if !pieces(rest).iter().all(is_value) {
            let (typed, rest) = (excerpt(typed), excerpt(rest));
            return Err(format!(
                "“{typed}” could be that text, or anything but “{rest}”; put it in quotation marks, or write “anything but {rest}”"
            ));
        }
        return list(rest, known).map(Meaning::NoneOf);
    }
    list(typed.trim_start_matches(['=', ' ']), known).map(Meaning::OneOf)
}

fn list(text: &str, known: &Known) -> Result<Vec<Item>, String> {
    let item = |piece: &str| {
        let is_garbled =
            piece.starts_with(['<', '>', '≤', '≥', '"', '“']) && unquoted(piece).is_none();
        if is_garbled || piece.is_empty() {
            return Err(format!(
                "“{}” is neither text nor a list of texts; put each text in quotation marks",
                excerpt(text)
            ));
        }
        Ok(Item::Is(value(piece, known)?.into()))
    };
    pieces(text).into_iter().map(item).collect()
}

/// Divides at commas, semicolons, line breaks and `or`, outside quotation marks.
fn pieces(text: &str) -> Vec<&str> {
    static MARKS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r"{QUOTED}|(,?\s+(?i:or)\s+|[,;]\s*|\n)"))
            .expect("the pattern is valid")
    });
    let (mut pieces, mut start) = (Vec::new(), 0);
    for separator in MARKS.captures_iter(text).filter_map(|it| it.get(1)) {
        pieces.push(text[start..separator.start()].trim());
        start = separator.end();
    }
    pieces.push(text[start..].trim());
    pieces
}
