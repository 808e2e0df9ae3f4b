//! Small helpers for messages in plain English.

use std::fmt::Display;

/// How much of a user's text a message repeats.
const EXCERPT_CHARS: usize = 120;

/// `1 rule`, `3 rules`.
pub fn count(number: usize, noun: &str) -> String {
    if let Some(stem) = noun.strip_suffix("criterion").filter(|_| number != 1) {
        return format!("{} {stem}criteria", grouped(number));
    }
    let ending = if number == 1 { "" } else { "s" };
    format!("{} {noun}{ending}", grouped(number))
}

/// `2,000`.
pub fn grouped(number: usize) -> String {
    match number {
        ..1_000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1_000), number % 1_000),
    }
}

/// `a`, `a and b`, `a, b and c`.
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.pop() {
        Some(last) if !items.is_empty() => format!("{} and {last}", items.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// Trimmed, and with each run of white space as one space.
pub fn single_spaced(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// What to do about a word processor's marks, in text that a parser has refused.
pub fn retyping(text: &str) -> Option<&'static str> {
    text.chars().find_map(|letter| match letter {
        '\u{a0}' | '\u{202f}' => Some("Replace each no-break space with an ordinary space."),
        '“' | '”' | '‘' | '’' => Some("Replace the curly quotes with straight ones."),
        _ => None,
    })
}

/// A user's text, cut to a length that suits a message.
pub fn excerpt(text: &str) -> String {
    let end = text.char_indices().nth(EXCERPT_CHARS);
    cut(text, end.map_or(text.len(), |(end, _)| end))
}

/// The start of a text, up to this many bytes. It ends between words where that loses little.
pub fn cut(text: &str, most_bytes: usize) -> String {
    let end = text.floor_char_boundary(most_bytes);
    if end == text.len() {
        return text.to_owned();
    }
    let space = text[..end].rfind(' ').filter(|space| *space > end / 2);
    format!("{}…", &text[..space.unwrap_or(end)])
}

/// The known name that `written` is most likely a slip for: at most one letter in four is wrong.
pub fn closest<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let written = excerpt(written).to_lowercase();
    let letters = written.chars().count();
    let allowed = letters.div_ceil(4).min(letters.saturating_sub(1));
    known
        .into_iter()
        .filter(|name| name.len().abs_diff(written.len()) <= allowed)
        .map(|name| (strsim::osa_distance(&written, &name.to_lowercase()), name))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}
