//! Finds quotations, whatever white space, quotation marks, dashes and markup they were typed with.

use std::ops::Range;
use std::sync::OnceLock;

use memchr::memmem;

use super::grams::Grams;
use super::{Clause, Source, markup};

/// Fewer bytes than this are scanned, which is quicker than building an index.
const WORTH_INDEXING: usize = 64 << 10;

/// Builds folded text. White space is kept only where it parts two words or numbers.
#[derive(Default)]
struct Folder {
    text: String,
    spaced: bool,
}

impl Folder {
    /// Adds a character, and gives the byte that it starts at if it is kept.
    fn push(&mut self, c: char) -> Option<usize> {
        let last = self.text.chars().next_back();
        let c = match c {
            '‘' | '’' | '‚' | '‛' | '′' | 'ʼ' => '\'',
            '“' | '”' | '„' | '‟' | '″' => '"',
            '‐'..='―' | '−' => '-',
            _ => c,
        };
        if c.is_whitespace() || "*_`|".contains(c) {
            self.spaced = true;
            return None;
        }
        if markup::is_invisible(c) || c == '-' && last == Some('-') {
            return None;
        }
        let parts = |last: char| {
            last.is_alphanumeric() && c.is_alphanumeric()
                || ".,".contains(last) && c.is_ascii_digit()
        };
        if std::mem::take(&mut self.spaced) && last.is_some_and(parts) {
            self.text.push(' ');
        }
        let start = self.text.len();
        self.text.push(c);
        Some(start)
    }

    /// Adds a passage, and gives the bytes that it takes.
    fn push_passage(&mut self, passage: &str) -> Range<usize> {
        self.spaced = true;
        let start = passage
            .chars()
            .fold(None, |start, c| start.or(self.push(c)));
        start.unwrap_or(self.text.len())..self.text.len()
    }
}

fn fold(text: &str) -> String {
    let mut folder = Folder::default();
    folder.push_passage(text);
    folder.text
}

/// A whole document, folded.
#[derive(Debug, Clone)]
pub struct Folded {
    text: String,
    /// Where each clause's own words lie.
    clauses: Vec<Range<usize>>,
    grams: OnceLock<Grams>,
}

impl Folded {
    fn new<'a>(passages: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let mut folder = Folder::default();
        let push = |(label, words)| {
            folder.push_passage(label);
            folder.push_passage(words)
        };
        let clauses = passages.map(push).collect();
        Self {
            text: folder.text,
            clauses,
            grams: OnceLock::new(),
        }
    }

    /// Where a quote starts, wherever it lies wholly within these bytes.
    fn starts<'a>(
        &'a self,
        quote: &'a str,
        within: Range<usize>,
    ) -> Box<dyn Iterator<Item = usize> + 'a> {
        let text = self.text.as_bytes();
        if within.len() >= WORTH_INDEXING
            && let Some(starts) = self
                .grams
                .get_or_init(|| Grams::new(text))
                .find(text, quote.as_bytes())
        {
            let is_within = move |&at: &usize| within.start <= at && at + quote.len() <= within.end;
            return Box::new(starts.into_iter().filter(is_within));
        }
        Box::new(memmem::find_iter(&text[within.clone()], quote).map(move |at| within.start + at))
    }

    /// The occurrences of a folded quote that could touch these clauses.
    fn find<'a>(
        &'a self,
        quote: &'a str,
        among: &Range<usize>,
    ) -> impl Iterator<Item = Range<usize>> + use<'a> {
        let start = self.clauses[among.start]
            .start
            .saturating_sub(quote.len() - 1);
        let end = self
            .text
            .len()
            .min(self.clauses[among.end - 1].end + quote.len() - 1);
        self.starts(quote, start..end)
            .map(move |at| at..at + quote.len())
            .filter(|found| !self.splits_number(found.start) && !self.splits_number(found.end))
    }

    /// "5 days" is not a quotation of "15 days", nor "$250" of "$250,000".
    fn splits_number(&self, at: usize) -> bool {
        let (before, after) = self.text.as_bytes().split_at(at);
        let next = self.clauses.partition_point(|clause| clause.end < at);
        let mut nearby = self.clauses[next..].iter().take(2);
        let at_edge = nearby.any(|clause| clause.start == at || clause.end == at);
        !at_edge
            && matches!(
                (before, after),
                (
                    [.., b'0'..=b'9'],
                    [b'0'..=b'9', ..] | [b'.' | b',', b'0'..=b'9', ..]
                ) | ([.., b'0'..=b'9', b'.' | b','], [b'0'..=b'9', ..])
            )
    }

    fn overlapped(&self, found: &Range<usize>) -> Range<usize> {
        let first = self
            .clauses
            .partition_point(|clause| clause.end <= found.start);
        first
            ..self
                .clauses
                .partition_point(|clause| clause.start < found.end)
    }
}

/// One place where a quote occurs.
pub struct Occurrence {
    /// The positions of the clauses whose words it overlaps.
    pub clauses: Vec<usize>,
    /// Its bytes in the folded words; none if it matched only with the document's markup.
    bytes: Option<Range<usize>>,
}

pub fn is_blank(quote: &str) -> bool {
    fold(quote).is_empty()
}

impl Source {
    fn folded_words(&self) -> &Folded {
        self.indexes.words.get_or_init(|| {
            Folded::new(self.clauses.iter().map(|clause| {
                let numbered = clause.label.chars().nth(1).is_some()
                    || clause.label.starts_with(|c: char| c.is_ascii_digit());
                (
                    if numbered { clause.label.as_str() } else { "" },
                    clause.words.as_str(),
                )
            }))
        })
    }

    fn folded_verbatim(&self) -> &Folded {
        let passages = self
            .clauses
            .iter()
            .map(|clause| ("", self.verbatim(clause)));
        self.indexes.verbatim.get_or_init(|| Folded::new(passages))
    }

    /// Up to `limit` occurrences, each in different clauses, that overlap a wanted clause in `among`.
    pub(super) fn occurrences(
        &self,
        quote: &str,
        among: Range<usize>,
        wanted: impl Fn(usize) -> bool,
        limit: usize,
    ) -> Vec<Occurrence> {
        let search = |folded: &Folded, quote: &str, in_words: bool| {
            let mut found: Vec<Occurrence> = Vec::new();
            if quote.is_empty() || among.is_empty() {
                return found;
            }
            for bytes in folded.find(quote, &among) {
                let worded = folded
                    .overlapped(&bytes)
                    .filter(|&at| !self.clauses[at].words.is_empty());
                let clauses: Vec<usize> = worded.collect();
                let repeated = found.last().is_some_and(|last| last.clauses == clauses);
                if !repeated && clauses.iter().any(|&at| among.contains(&at) && wanted(at)) {
                    found.push(Occurrence {
                        clauses,
                        bytes: in_words.then_some(bytes),
                    });
                }
                if found.len() == limit {
                    break;
                }
            }
            found
        };
        let (typed, shown) = (fold(quote), fold(&markup::plain(quote)));
        let mut found = search(self.folded_words(), &typed, true);
        if found.is_empty() && shown != typed {
            found = search(self.folded_words(), &shown, true);
        }
        // A label alone is in the verbatim text too, but quotes none of a clause's words.
        let is_label = super::label::parse(quote.trim()).is_some_and(|(_, rest)| rest.is_empty());
        if found.is_empty() && !is_label && typed.contains(char::is_alphanumeric) {
            found = search(self.folded_verbatim(), &typed, false);
        }
        found
    }

    /// The bytes of a clause's `words` that a quote covers, for highlighting.
    ///
    /// A quote that holds bullets or broken markup cannot be placed so finely, and covers them all.
    pub fn highlight(&self, clause: &Clause, quote: &str) -> Option<Range<usize>> {
        let at = self.position(&clause.id)?;
        let occurrence = self.occurrences(quote, at..at + 1, |_| true, 1).pop()?;
        let words = &self.clauses[at].words;
        let Some(found) = occurrence.bytes else {
            return Some(0..words.len());
        };
        let base = self.folded_words().clauses[at].start;
        let mut folder = Folder::default();
        let mut covered: Option<Range<usize>> = None;
        for (offset, c) in words.char_indices() {
            let kept = folder.push(c);
            if kept.is_some_and(|folded| found.contains(&(base + folded))) {
                covered.get_or_insert(offset..offset).end = offset + c.len_utf8();
            }
        }
        covered
    }
}
