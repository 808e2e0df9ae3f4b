//! Cuts words into runs of letters, runs of digits and single symbols.

use std::ops::Range;

pub struct Tokens<'a> {
    text: &'a str,
    /// Each in lower case, with one shape of dash and of apostrophe.
    tokens: Vec<(String, Range<usize>)>,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut tokens = Vec::new();
        let mut chars = text.char_indices().peekable();
        while let Some((start, first)) = chars.next() {
            if first.is_whitespace() {
                continue;
            }
            let continues = |next: char| {
                first.is_alphabetic() && next.is_alphabetic()
                    || first.is_ascii_digit() && next.is_ascii_digit()
            };
            while chars.next_if(|&(_, next)| continues(next)).is_some() {}
            let end = chars.peek().map_or(text.len(), |&(at, _)| at);
            let word = match first {
                '‐' | '‑' | '‒' | '–' | '−' => "-".to_owned(),
                '’' => "'".to_owned(),
                '⁄' => "/".to_owned(),
                _ => text[start..end].to_lowercase(),
            };
            tokens.push((word, start..end));
        }
        Self { text, tokens }
    }

    pub fn count(&self) -> usize {
        self.tokens.len()
    }

    /// Empty past the end.
    pub fn word(&self, at: usize) -> &str {
        self.tokens.get(at).map_or("", |(word, _)| word)
    }

    /// The token that stands `back` places before `at`; empty before the start.
    pub fn before(&self, at: usize, back: usize) -> &str {
        at.checked_sub(back).map_or("", |at| self.word(at))
    }

    /// With its capitals.
    pub fn written(&self, at: usize) -> &str {
        let token = self.tokens.get(at);
        token.map_or("", |(_, span)| &self.text[span.clone()])
    }

    pub fn is_digits(&self, at: usize) -> bool {
        self.word(at).starts_with(|c: char| c.is_ascii_digit())
    }

    pub fn is_letters(&self, at: usize) -> bool {
        self.word(at).starts_with(char::is_alphabetic)
    }

    /// Whether no space parts a token from the one before it.
    pub fn is_joined(&self, at: usize) -> bool {
        at > 0 && at < self.count() && self.tokens[at - 1].1.end == self.tokens[at].1.start
    }

    /// Whether the token is this symbol, with digits hard against it, as in "1.5".
    pub fn joins_digits(&self, at: usize, symbol: &str) -> bool {
        self.word(at) == symbol
            && self.is_joined(at)
            && self.is_joined(at + 1)
            && self.is_digits(at + 1)
    }

    /// The bytes of a run of tokens, which is not empty.
    pub fn bytes(&self, run: Range<usize>) -> Range<usize> {
        self.tokens[run.start].1.start..self.tokens[run.end - 1].1.end
    }

    /// The end of a phrase, if it starts here.
    pub fn phrase(&self, at: usize, phrase: &str) -> Option<usize> {
        let mut words = phrase.split(' ');
        words.try_fold(at, |at, word| (self.word(at) == word).then_some(at + 1))
    }

    /// The end of the longest of the phrases, parted by `|`, that starts here.
    pub fn any(&self, at: usize, phrases: &str) -> Option<usize> {
        let first = self.word(at);
        let likely = phrases.split('|').filter(|it| it.starts_with(first));
        likely.filter_map(|it| self.phrase(at, it)).max()
    }

    /// The start of the longest of the phrases, parted by `|`, that ends just before `end`.
    pub fn any_before(&self, end: usize, phrases: &str) -> Option<usize> {
        let last = self.before(end, 1);
        let start = |phrase: &str| {
            let mut words = phrase.rsplit(' ');
            words.try_fold(end, |at, word| (self.before(at, 1) == word).then(|| at - 1))
        };
        let likely = phrases.split('|').filter(|it| it.ends_with(last));
        likely.filter_map(start).min()
    }

    /// Past one of the phrases if it starts here, and otherwise here.
    pub fn skip(&self, at: usize, phrases: &str) -> usize {
        self.any(at, phrases).unwrap_or(at)
    }
}
