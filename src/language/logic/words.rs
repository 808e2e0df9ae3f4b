//! Cuts text into words and marks, and finds the lexicon's phrases among them.

use std::ops::Range;

use super::lexicon::{AUXILIARY, MODAL, NEGATOR, VERB};

/// A word in lower case, or one mark of punctuation.
#[derive(Debug, Clone)]
pub struct Word {
    pub text: String,
    pub range: Range<usize>,
    /// It stands between brackets. The brackets themselves do not.
    pub aside: bool,
}

pub fn words(text: &str) -> Vec<Word> {
    let mut words: Vec<Word> = Vec::new();
    let (mut depth, mut in_word) = (0_usize, false);
    let mut chars = text.char_indices().peekable();
    while let Some((at, c)) = chars.next() {
        let next = chars.peek().map_or(' ', |(_, next)| *next);
        let joins = match c {
            '\'' | '’' | '.' => next.is_alphanumeric(),
            ',' => next.is_ascii_digit(),
            _ => false,
        };
        let (end, continues) = (at + c.len_utf8(), in_word);
        in_word = c.is_alphanumeric() || continues && joins;
        let plain = if c == '’' { '\'' } else { c };
        if let Some(word) = words.last_mut().filter(|_| continues && in_word) {
            word.text.extend(plain.to_lowercase());
            word.range.end = end;
        } else if in_word || ",;:.?!()$£€%".contains(c) {
            depth = depth.saturating_sub(usize::from(c == ')'));
            words.push(Word {
                text: plain.to_lowercase().collect(),
                range: at..end,
                aside: depth > 0,
            });
            depth += usize::from(c == '(');
        }
    }
    words
}

impl Word {
    pub fn is(&self, list: &str) -> bool {
        is_among(&self.text, list)
    }

    pub fn is_mark(&self) -> bool {
        !self.text.starts_with(char::is_alphanumeric)
    }

    pub fn is_number(&self) -> bool {
        self.text.starts_with(|c: char| c.is_ascii_digit())
    }

    pub fn is_finite_verb(&self) -> bool {
        !self.aside && (self.is(AUXILIARY) || self.is(MODAL) || self.is(VERB))
    }
}

pub fn is_among(word: &str, list: &str) -> bool {
    list.contains(word) && list.split('|').any(|entry| entry == word)
}

/// Whether the word at a byte of their text, or else the next one, stands between brackets.
pub(crate) fn is_aside(words: &[Word], byte: usize) -> bool {
    let at = words.partition_point(|it| it.range.end <= byte);
    words.get(at).is_some_and(|it| it.aside)
}

/// How many words the first phrase of a list takes, if these words begin with one.
pub fn opens(words: &[Word], list: &str) -> Option<usize> {
    let first = &words.first()?.text;
    if !list.contains(first.as_str()) {
        return None;
    }
    list.split('|').find_map(|phrase| {
        let mut parts = phrase.split(' ').enumerate();
        parts.try_fold(0, |_, (at, part)| {
            (words.get(at)?.text == part).then_some(at + 1)
        })
    })
}

/// Where a phrase of the list first stands, outside brackets.
pub fn find(words: &[Word], list: &str) -> Option<Range<usize>> {
    let mut outside = (0..words.len()).filter(|&at| !words[at].aside);
    outside.find_map(|at| Some(at..at + opens(&words[at..], list)?))
}

pub fn has(words: &[Word], list: &str) -> bool {
    find(words, list).is_some()
}

/// Without the marks and joining words at either end.
pub fn trimmed(mut words: &[Word]) -> &[Word] {
    const LOOSE: &str = ",|;|:|.|?|!|and|or|but|then";
    while let [first, rest @ ..] = words
        && first.is(LOOSE)
    {
        words = rest;
    }
    while let [rest @ .., last] = words
        && last.is(LOOSE)
    {
        words = rest;
    }
    words
}

/// For each word, and then for whatever follows them, whether a "not" or the like governs it.
pub fn denials(words: &[Word]) -> Vec<bool> {
    let mut denied = false;
    let mut governed = Vec::with_capacity(words.len() + 1);
    // "No" and "neither" before a subject govern its verb too.
    let mut reaches_verb = false;
    let mut verb_seen = false;
    for (at, word) in words.iter().enumerate() {
        let bounds = words.get(at + 2).is_some_and(|it| it.text == "than");
        if word.aside {
            // An aside denies nothing outside itself.
        } else if word.is(NEGATOR) && !bounds {
            denied = word.is("nor") || !denied;
            reaches_verb = !verb_seen && word.is("no|neither|none|nor");
        } else if word.is(",|;|and|but|because|if|unless|who|which") {
            denied = false;
        } else if word.is(AUXILIARY) || word.is(MODAL) {
            let follows_negator = at > 0 && words[at - 1].is(NEGATOR);
            denied &= follows_negator || std::mem::take(&mut reaches_verb);
            verb_seen = true;
        }
        governed.push(denied);
    }
    governed.push(denied);
    governed
}
