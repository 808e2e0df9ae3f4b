//! Relates a name such as `not_convicted` to a passage such as "has been convicted".

use std::collections::HashSet;

use super::lexicon::*;
use super::words::{Word, denials, has, is_among, opens, words};

const DENYING_PREFIXES: [&str; 5] = ["un", "in", "dis", "non", "im"];

/// Whether a name says what a passage says, or the opposite.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sense {
    pub agrees: bool,
    /// Every word of the name is in the passage, so it can hardly mean anything else.
    pub is_plain: bool,
}

/// The bounds that a passage sets on a quantity.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Bounds {
    pub floor: bool,
    pub ceiling: bool,
}

/// The words of a name in snake, kebab or camel case.
fn name_words(name: &str) -> Vec<Word> {
    let (mut spaced, mut after_lower) = (String::new(), false);
    for c in name.chars() {
        if c.is_uppercase() && after_lower {
            spaced.push(' ');
        }
        spaced.push(if c == '.' { ' ' } else { c });
        after_lower = c.is_lowercase();
    }
    words(&spaced)
}

fn is_meaningful(word: &Word) -> bool {
    !word.is_mark() && !word.is(FILLER) && !word.is(NEGATOR)
}

fn stem(word: &str) -> &str {
    let endings = [
        "'s", "ation", "ing", "ion", "ies", "ied", "ed", "es", "ly", "al", "s", "e", "y",
    ];
    let stems = endings
        .iter()
        .filter_map(|ending| word.strip_suffix(ending));
    stems
        .into_iter()
        .find(|stem| stem.len() >= 3)
        .unwrap_or(word)
}

/// `Some(true)` for forms of one word, and `Some(false)` for a pair such as "able" and "unable".
fn kinship(a: &str, b: &str) -> Option<bool> {
    let denies = |long: &str, short: &str| {
        let mut bare = DENYING_PREFIXES
            .iter()
            .filter_map(|prefix| long.strip_prefix(prefix));
        short.len() > 3 && bare.any(|bare| stem(bare) == stem(short))
    };
    if a == b || stem(a) == stem(b) {
        return Some(true);
    }
    (denies(a, b) || denies(b, a)).then_some(false)
}

/// How many of a name's words a passage has.
pub fn shared_words(name: &str, passage: &str) -> usize {
    let passage = words(passage);
    let occurs = |word: &&Word| {
        passage
            .iter()
            .any(|it| kinship(&word.text, &it.text).is_some())
    };
    let name = name_words(name);
    name.iter()
        .filter(|it| is_meaningful(it))
        .filter(occurs)
        .count()
}

/// What a yes-or-no name means beside a passage, or `None` where the words do not show it.
pub fn sense(name: &str, passage: &str) -> Option<Sense> {
    let (name, passage) = (name_words(name), words(passage));
    let denied = denials(&passage);
    let name_denies = name.iter().filter(|word| word.is(NEGATOR)).count() % 2 == 1;
    let (mut agrees, mut is_plain) = (!name_denies, true);
    // The last word that the two share is the likeliest to be what the passage asserts.
    let mut last: Option<(usize, bool)> = None;
    for word in name.iter().filter(|word| is_meaningful(word)) {
        let kin = |(at, it): (usize, &Word)| Some((at, kinship(&word.text, &it.text)?));
        let found: Vec<(usize, bool)> = passage.iter().enumerate().filter_map(kin).collect();
        let Some(&(at, same)) = found.first() else {
            if word.is(SLANTED) || word.is(FAVOURABLE) || word.is(ADVERSE) {
                return None;
            }
            is_plain = false;
            continue;
        };
        agrees ^= !same;
        let is_steady = found
            .iter()
            .all(|it| (denied[it.0], it.1) == (denied[at], same));
        last = last.max(Some((at, is_steady)));
    }
    let (at, _) = last.filter(|(_, is_steady)| *is_steady)?;
    if !denied[at] && denied.contains(&true) {
        let rest = passage[at..].iter().zip(&denied[at..]);
        let mut rest = rest.take_while(|(word, _)| !word.is(",|;|who|which|and"));
        if name_denies || rest.any(|(_, denied)| *denied) {
            return None;
        }
        is_plain = false;
    }
    let agrees = agrees != denied[at];
    Some(Sense { agrees, is_plain })
}

/// As [`sense`], for an outcome. It also knows that `eligible` is the opposite of "disqualified".
pub fn outcome_sense(name: &str, consequence: &str) -> Option<Sense> {
    let favour = |words: &[Word]| {
        let at = words
            .iter()
            .position(|it| it.is(FAVOURABLE) || it.is(ADVERSE))?;
        Some(words[at].is(FAVOURABLE) != denials(words)[at])
    };
    sense(name, consequence).or_else(|| {
        Some(Sense {
            agrees: favour(&name_words(name))? == favour(&words(consequence))?,
            is_plain: false,
        })
    })
}

/// Whether a name speaks of an exception as such.
pub fn names_exception(name: &str) -> bool {
    let names = |word: &Word| is_among(stem(&word.text), "except|exempt|exclus|exclud");
    name_words(name).iter().any(names)
}

/// Which way the comparisons in a passage point.
pub fn bounds(passage: &str) -> Bounds {
    bounds_in(&words(passage))
}

/// Whether words compare something with a figure.
pub(super) fn sets_bound(words: &[Word]) -> bool {
    let is_figure = |word: &Word| word.is_number() && !word.aside;
    words.iter().any(is_figure) && bounds_in(words) != Bounds::default()
}

/// Whether a passage compares something with a figure.
pub fn has_threshold(passage: &str) -> bool {
    sets_bound(&words(passage))
}

/// Whether a passage says something that can be true or false, rather than only naming a thing.
pub fn states_fact(passage: &str) -> bool {
    let words = words(passage);
    super::sentence::is_clause(&words) || sets_bound(&words)
}

/// Whether a passage says what is needed for a consequence, rather than what is enough for it.
pub fn sets_minimum(passage: &str) -> bool {
    let words = words(passage);
    has(&words, "only") || super::list::is_requirement(&words)
}

/// Whether "unless" or the like stands earlier in the sentence that holds this byte of a passage.
pub fn excepts_at(passage: &str, at: usize) -> bool {
    let words = words(passage);
    let before = &words[..words.partition_point(|it| it.range.start <= at)];
    let sentence = before.rsplit(|it| it.is(".")).next().unwrap_or_default();
    has(sentence, EXCEPTION) || has(sentence, EXCLUSION)
}

/// Whether a "not" or the like governs any of a passage.
pub fn denies(passage: &str) -> bool {
    denials(&words(passage)).contains(&true)
}

/// Whether a name and a passage are alike in having a "not" or the like, or in having none.
pub fn deny_alike(name: &str, passage: &str) -> bool {
    has(&name_words(name), NEGATOR) == denies(passage)
}

/// `Some(true)` where two consequences are the same, and `Some(false)` where the second denies the first.
pub fn same_consequence(first: &str, second: &str) -> Option<bool> {
    fn stems(words: &[Word]) -> HashSet<&str> {
        let counts = |it: &&Word| is_meaningful(it) && !it.aside && !it.is("also|however|such");
        words
            .iter()
            .filter(counts)
            .map(|it| stem(&it.text))
            .collect()
    }
    let (first, second) = (words(first), words(second));
    let (these, those) = (stems(&first), stems(&second));
    let denials = (has(&first, NEGATOR), has(&second, NEGATOR));
    // A denial often says less than the grant did: "is not entitled".
    let is_same = match denials {
        (false, true) => those.is_subset(&these),
        (true, false) => false,
        _ => these == those,
    };
    (is_same && !those.is_empty()).then_some(denials.0 == denials.1)
}

fn bounds_in(words: &[Word]) -> Bounds {
    let mut bounds = Bounds::default();
    for at in 0..words.len() {
        let rest = &words[at..];
        let floor = opens(rest, FLOOR);
        let Some(length) = floor.or(opens(rest, CEILING)) else {
            continue;
        };
        // "Under section 5" and "over a period" set no bound.
        let is_figure = |next: &Word| next.is_number() || next.is("$|£|€");
        if rest[0].is("over|under|above|below") && !rest.get(length).is_some_and(is_figure) {
            continue;
        }
        match floor.is_some() != has(&words[at.saturating_sub(2)..at], "not|no") {
            true => bounds.floor = true,
            false => bounds.ceiling = true,
        }
    }
    bounds
}
