//! Finds the cues that are only part of a name, such as "the Serious Fraud Office", or of a term
//! that the source defines by hard facts. They are kept as borderline, in case the name misleads.

use std::collections::HashMap;
use std::ops::Range;

use super::lexicon::LEXICON;
use super::words::{self, Word};
use super::{Cue, Sort};
use crate::source::Source;

/// The most words in a defined term.
const TERM: usize = 5;

fn is_capitalised(text: &str, word: &Word<'_>) -> bool {
    let mut letters = text[word.range.clone()].chars();
    letters.next().is_some_and(char::is_uppercase) && letters.next().is_some_and(char::is_lowercase)
}

/// False of text in capitals or title case, where a capital does not show a name.
pub(super) fn is_running_text(text: &str, words: &[Word<'_>]) -> bool {
    let is_lower = |word: &Word<'_>| text[word.range.clone()].starts_with(char::is_lowercase);
    words
        .iter()
        .any(|word| word.text.len() > 3 && is_lower(word))
}

/// Whether these words start with a capital and lead on to "Act", "Allowance" or the like.
pub(super) fn is_in_title(text: &str, words: &[Word<'_>], at: &Range<usize>) -> bool {
    let ahead = words[at.start..].iter().take(TERM);
    let name = ahead.take_while(|word| is_capitalised(text, word));
    name.skip(at.len())
        .any(|word| LEXICON.is("title", word.text))
}

/// Makes a cue borderline inside a term whose definition calls for no judgement. `cues` is in step
/// with the source's clauses.
pub(super) fn weaken_defined_terms(source: &Source, cues: &mut [Vec<Cue>]) {
    let is_hard = definitions(source, cues);
    if !is_hard.values().any(|&hard| hard) {
        return;
    }
    let clauses = source.clauses().iter().zip(cues);
    for (clause, cues) in clauses.filter(|(_, cues)| !cues.is_empty()) {
        let lower = clause.words.to_ascii_lowercase();
        let words = words::cut(&lower);
        for cue in cues.iter_mut().filter(|cue| cue.sort == Sort::OpenStandard) {
            let first = words.partition_point(|word| word.range.start < cue.range.start);
            let end = words.partition_point(|word| word.range.start < cue.range.end);
            let mut around = (end.saturating_sub(TERM)..=first)
                .flat_map(|from| (end..=words.len().min(from + TERM)).map(move |to| from..to));
            if around.any(|at| is_hard.get(&term(&words[at])) == Some(&true)) {
                cue.sort = Sort::Borderline;
            }
        }
    }
}

/// The same for a term's singular and plural.
fn term(words: &[Word<'_>]) -> String {
    let words: Vec<_> = words.iter().map(|word| word.text).collect();
    words.join(" ").trim_end_matches('s').to_owned()
}

/// Each term that "means" something, and whether all its definitions are free of cues.
fn definitions(source: &Source, cues: &[Vec<Cue>]) -> HashMap<String, bool> {
    // Clauses come after their parents, so one pass backwards carries each cue all the way up.
    let mut has_cue_below = vec![false; cues.len()];
    let mut is_hard = HashMap::new();
    for (at, clause) in source.clauses().iter().enumerate().rev() {
        if let Some(parent) = clause.parent.as_deref().and_then(|id| source.position(id)) {
            has_cue_below[parent] |= has_cue_below[at] || !cues[at].is_empty();
        }
        if cues[at].is_empty() {
            continue;
        }
        let lower = clause.words.to_ascii_lowercase();
        let words = words::cut(&lower);
        let Some(verb) = words.iter().position(|word| word.text == "means") else {
            continue;
        };
        let opening = words[..verb].iter().rposition(|word| {
            word.text == "," || word.is_stop() || word.is_any(&["a", "an", "the", "term"])
        });
        let name = &words[opening.map_or(0, |opening| opening + 1)..verb];
        if (2..=TERM).contains(&name.len()) {
            let has_cue = cues[at]
                .iter()
                .any(|cue| cue.range.end > words[verb].range.start);
            *is_hard.entry(term(name)).or_insert(true) &= !has_cue && !has_cue_below[at];
        }
    }
    is_hard
}
