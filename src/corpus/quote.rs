//! Finds a label's quote in its text. Only white space may differ, which is stricter than a
//! citation, so that scores do not move with the rules for citing.

use std::ops::Range;

use serde::Deserialize;

use super::CorpusError;
use crate::source::Source;
use crate::wording::single_spaced;

/// Words that occur exactly once in a document.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(from = "String")]
pub struct Quote {
    pub text: String,
    /// Its bytes in the document.
    pub span: Range<usize>,
    /// The ids of the clauses that it overlaps, in reading order. Never empty once it is located.
    pub clauses: Vec<String>,
}

impl From<String> for Quote {
    fn from(text: String) -> Self {
        Self {
            text,
            span: 0..0,
            clauses: Vec::new(),
        }
    }
}

/// A text with each run of white space as one space.
pub(super) struct Finder<'a> {
    source: &'a Source,
    folded: String,
    /// For each byte of `folded`, where it stands in the text.
    origins: Vec<usize>,
}

impl<'a> Finder<'a> {
    pub(super) fn new(source: &'a Source) -> Self {
        let (mut folded, mut origins) = (String::new(), Vec::new());
        for (at, character) in source.text().char_indices() {
            if !character.is_whitespace() {
                folded.push(character);
                origins.extend(at..at + character.len_utf8());
            } else if !folded.ends_with(' ') {
                folded.push(' ');
                origins.push(at);
            }
        }
        Self {
            source,
            folded,
            origins,
        }
    }

    pub(super) fn locate(&self, quote: &mut Quote) -> Result<(), CorpusError> {
        let words = single_spaced(&quote.text);
        let Some(start) = self.folded.find(&words).filter(|_| !words.is_empty()) else {
            return Err(CorpusError::QuoteMissing(words));
        };
        if self.folded.rfind(&words) != Some(start) {
            return Err(CorpusError::QuoteRepeated(words));
        }
        let span = self.origins[start]..self.origins[start + words.len() - 1] + 1;
        let clauses = self.source.clauses();
        let first = clauses.partition_point(|clause| clause.span.end <= span.start);
        let end = clauses.partition_point(|clause| clause.span.start < span.end);
        quote.clauses = clauses[first..end].iter().map(|it| it.id.clone()).collect();
        quote.span = span;
        Ok(())
    }
}
