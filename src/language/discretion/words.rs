//! Cuts a clause into the words and stops that the lexicon and the grammar read.

use std::ops::Range;

/// Full stops after these do not end a sentence.
const ABBREVIATIONS: [&str; 12] = [
    "art", "dr", "etc", "inc", "ltd", "mr", "mrs", "ms", "no", "para", "sec", "ss",
];

#[derive(Debug)]
pub(super) struct Word<'a> {
    /// In lower case. A comma or stop is a word too.
    pub text: &'a str,
    pub range: Range<usize>,
}

impl Word<'_> {
    pub fn is_stop(&self) -> bool {
        matches!(self.text, "." | ";" | ":" | "?" | "!")
    }

    pub fn is_number(&self) -> bool {
        self.text.starts_with(|c: char| c.is_ascii_digit())
    }

    pub fn is_any(&self, words: &[&str]) -> bool {
        words.contains(&self.text)
    }
}

/// Takes text in ASCII lower case, whose offsets are those of the original.
pub(super) fn cut(lower: &str) -> Vec<Word<'_>> {
    let mut words: Vec<Word<'_>> = Vec::new();
    let mut chars = lower.char_indices().peekable();
    while let Some((start, first)) = chars.next() {
        let mut end = start + first.len_utf8();
        if first.is_alphanumeric() {
            while let Some((at, next)) = chars.next_if(|(_, c)| c.is_alphanumeric()) {
                end = at + next.len_utf8();
            }
        } else if !is_punctuation(first, words.last(), &lower[end..]) {
            continue;
        }
        words.push(Word {
            text: &lower[start..end],
            range: start..end,
        });
    }
    words
}

/// False of the marks inside `1,500`, `4.2` and `e.g.`.
fn is_punctuation(mark: char, before: Option<&Word<'_>>, after: &str) -> bool {
    let is_short = |word: &Word<'_>| {
        (word.text.len() == 1 && !word.is_number()) || word.is_any(&ABBREVIATIONS)
    };
    match mark {
        ',' | ':' => !after.starts_with(|c: char| c.is_ascii_digit()),
        '.' => !after.starts_with(char::is_alphanumeric) && !before.is_some_and(is_short),
        ';' | '?' | '!' => true,
        _ => false,
    }
}

/// A word with its regular endings. Forms that English lacks are harmless, since no text has them.
pub(super) fn inflect(word: &str) -> Vec<String> {
    let mut forms = vec![word.to_owned(), format!("{word}s")];
    let stem = word.strip_suffix('e').unwrap_or(word);
    forms.extend(["es", "ed", "ing"].map(|ending| format!("{stem}{ending}")));
    if let Some(stem) = word.strip_suffix('y') {
        forms.extend(["ies", "ied"].map(|ending| format!("{stem}{ending}")));
    }
    if let Some(last @ ('l' | 'p' | 'r' | 't')) = word.chars().last() {
        forms.extend(["ed", "ing"].map(|ending| format!("{word}{last}{ending}")));
    }
    forms
}
