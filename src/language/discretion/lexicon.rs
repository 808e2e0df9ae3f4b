//! Reads `lexicon.txt`, whose head explains its notation, and finds its phrases among words.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::LazyLock;

use super::Sort;
use super::words::{Word, inflect};

/// The most words that `..` stands for.
const GAP: usize = 6;
/// A plain phrase must not swallow "the condition is met if the Minister is satisfied".
const ENDS_PLAIN_GAP: &str = "@authority if when where unless he she";
/// The most words that `REST` stands for.
const REST: usize = 20;
/// Phrases are indexed by this many bytes of their first word. No stem is shorter.
const KEY_BYTES: usize = 4;

pub(super) static LEXICON: LazyLock<Lexicon> =
    LazyLock::new(|| Lexicon::read(include_str!("lexicon.txt")));

#[derive(Default)]
pub(super) struct Lexicon {
    classes: HashMap<&'static str, Choices>,
    phrases: Vec<Phrase>,
    by_opening: HashMap<Vec<u8>, BTreeSet<usize>>,
}

/// What a phrase says of its words.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reading {
    Cue(Sort),
    /// A cue inside it is borderline.
    Weak,
    /// A cue inside it only looks like one.
    Plain,
}

struct Phrase {
    reading: Reading,
    parts: Vec<Part>,
}

enum Part {
    Word {
        choices: Choices,
        optional: bool,
    },
    /// It does not cross these words.
    Gap(Choices),
    End,
    Rest,
}

#[derive(Default, Clone)]
struct Choices {
    words: BTreeSet<String>,
    stems: Vec<&'static str>,
}

/// A phrase in a clause, by the positions of its words.
pub(super) struct Hit {
    pub reading: Reading,
    pub words: Range<usize>,
}

impl Choices {
    fn has(&self, word: &str) -> bool {
        self.words.contains(word) || self.stems.iter().any(|stem| word.starts_with(stem))
    }
}

fn key(word: &str) -> &[u8] {
    &word.as_bytes()[..word.len().min(KEY_BYTES)]
}

impl Lexicon {
    fn read(text: &'static str) -> Self {
        let mut lexicon = Self::default();
        let mut reading = Reading::Plain;
        let lines = text.lines();
        for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
            if line.starts_with('[') {
                reading = match line.trim_matches(['[', ']']) {
                    "weak" => Reading::Weak,
                    name => name.parse().map_or(Reading::Plain, Reading::Cue),
                };
            } else if let Some((name, members)) = line.split_once(" = ") {
                let members = lexicon.choices(members.split(' '));
                let class = lexicon.classes.entry(name).or_default();
                class.words.extend(members.words);
            } else {
                for phrase in line.split(" ; ") {
                    lexicon.add(reading, phrase);
                }
            }
        }
        lexicon
    }

    fn choices(&self, written: impl Iterator<Item = &'static str>) -> Choices {
        let mut choices = Choices::default();
        for word in written {
            if let Some(class) = word.strip_prefix('@') {
                choices.words.extend(self.classes[class].words.clone());
            } else if let Some(stem) = word.strip_suffix('*') {
                debug_assert!(stem.len() >= KEY_BYTES, "{stem} is too short to index");
                choices.stems.push(stem);
            } else if let Some(base) = word.strip_suffix('+') {
                choices.words.extend(inflect(base));
            } else {
                choices.words.insert(word.to_owned());
            }
        }
        choices
    }

    fn add(&mut self, reading: Reading, phrase: &'static str) {
        let part = |written: &'static str| match written {
            ".." if matches!(reading, Reading::Cue(_)) => Part::Gap(Choices::default()),
            ".." => Part::Gap(self.choices(ENDS_PLAIN_GAP.split(' '))),
            "END" => Part::End,
            "REST" => Part::Rest,
            _ => Part::Word {
                choices: self.choices(written.trim_end_matches('?').split('|')),
                optional: written.ends_with('?'),
            },
        };
        let parts: Vec<Part> = phrase.split(' ').map(part).collect();
        if let Some(Part::Word { choices, .. }) = parts.first() {
            let words = choices.words.iter().map(String::as_str);
            for word in words.chain(choices.stems.iter().copied()) {
                let phrases = self.by_opening.entry(key(word).to_vec()).or_default();
                phrases.insert(self.phrases.len());
            }
        }
        self.phrases.push(Phrase { reading, parts });
    }

    /// Whether a word belongs to one of the lexicon's classes.
    pub fn is(&self, class: &str, word: &str) -> bool {
        self.classes[class].has(word)
    }

    /// Every phrase at every place, in the order in which they start.
    pub fn hits(&self, words: &[Word<'_>]) -> Vec<Hit> {
        let mut hits = Vec::new();
        for (start, word) in words.iter().enumerate() {
            for &phrase in self.by_opening.get(key(word.text)).into_iter().flatten() {
                let Phrase { reading, parts } = &self.phrases[phrase];
                hits.extend(end_of(parts, words, start).map(|end| Hit {
                    reading: *reading,
                    words: start..end,
                }));
            }
        }
        hits
    }
}

/// Where the parts end if they match from `at`, with each gap as short as it can be.
fn end_of(parts: &[Part], words: &[Word<'_>], at: usize) -> Option<usize> {
    let Some((part, rest)) = parts.split_first() else {
        return Some(at);
    };
    match part {
        Part::Word { choices, optional } => words
            .get(at)
            .filter(|word| choices.has(word.text))
            .and_then(|_| end_of(rest, words, at + 1))
            .or_else(|| optional.then(|| end_of(rest, words, at))?),
        Part::Gap(ends) => {
            let ahead = words[at..].iter().take(GAP);
            let widest = ahead
                .take_while(|word| !word.is_stop() && !ends.has(word.text))
                .count();
            (0..=widest).find_map(|skipped| end_of(rest, words, at + skipped))
        }
        Part::Rest => {
            let goes_on = |word: &&Word<'_>| {
                !word.is_stop() && !word.is_any(&[",", "and", "or", "but", "unless", "if", "may"])
            };
            Some(at + words[at..].iter().take(REST).take_while(goes_on).count())
        }
        Part::End => words.get(at).is_none_or(Word::is_stop).then_some(at),
    }
}
