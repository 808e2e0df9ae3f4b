//! Finds the tests in a sentence, and parts each at its "and" or "or".

use super::lexicon::*;
use super::words::{Word, find, has, opens, trimmed};
use super::{Connective, Part};

/// How far ahead the end of a test or the verb of a clause is sought, which keeps reading linear.
const LOOKAHEAD: usize = 150;

pub struct Sentence<'w> {
    pub tests: Vec<Test<'w>>,
    /// The runs of words outside every test.
    pub main: Vec<&'w [Word]>,
}

pub struct Test<'w> {
    /// Without the word that opens it.
    pub words: &'w [Word],
    pub part: Part,
    /// It runs to the end of the sentence, so a list can complete it.
    pub is_open: bool,
    /// An "or" stands before it, as in "if A, or when B".
    pub is_alternative: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Cue {
    Condition,
    Circumstance,
    Relative,
    Exception,
    Exclusion,
    WithoutExcuse,
}

/// Cuts at each full stop that a capital follows, unless it ends an abbreviation.
pub fn sentences<'w>(text: &str, words: &'w [Word]) -> Vec<&'w [Word]> {
    let mut sentences = Vec::new();
    let mut start = 0;
    for at in 1..words.len().saturating_sub(1) {
        let before = &words[at - 1];
        let is_short = before.text.len() == 1 || before.text.contains('.');
        let abbreviates = is_short && before.text.starts_with(char::is_alphabetic)
            || before.is("no|mr|ms|dr|st|art|sec|inc");
        let capital = text[words[at + 1].range.start..].starts_with(char::is_uppercase);
        if words[at].is(".|?|!") && !words[at].aside && capital && !abbreviates {
            sentences.push(&words[start..=at]);
            start = at + 1;
        }
    }
    sentences.push(&words[start..]);
    sentences
}

/// The cue at a word, and how many words it takes.
fn cue(words: &[Word], at: usize) -> Option<(Cue, usize)> {
    let rest = &words[at..];
    let cues = [
        (EXCEPTION, Cue::Exception),
        (EXCLUSION, Cue::Exclusion),
        (WITHOUT_EXCUSE, Cue::WithoutExcuse),
        (CONDITION, Cue::Condition),
        (CIRCUMSTANCE, Cue::Circumstance),
        (RELATIVE, Cue::Relative),
    ];
    let (cue, length) = cues
        .into_iter()
        .find_map(|(list, cue)| Some((cue, opens(rest, list)?)))?;
    let before = at.checked_sub(1).map(|before| &words[before..]);
    let begins_test =
        opens(rest, "if any").is_some() && rest.get(2).is_some_and(|it| !it.is_mark());
    let is_idiom = opens(rest, IDIOM).is_some() && !begins_test
        || before.is_some_and(|before| opens(before, IDIOM).is_some());
    let opens_aside = before.is_some_and(|before| before[0].is("("));
    let excepts = matches!(cue, Cue::Exception | Cue::Exclusion);
    let is_participle = rest[0].is("provided")
        && before.is_some_and(|before| before[0].is(AUXILIARY) || before[0].is("be|been"));
    if is_idiom || is_participle || rest[0].aside && !(opens_aside && excepts) {
        return None;
    }
    // "Provided you ..." keeps its subject.
    let keeps_subject = rest[0].is("provided") && !rest[1].is("that");
    let one_word = keeps_subject || cue == Cue::WithoutExcuse;
    Some((cue, if one_word { 1 } else { length }))
}

/// `leads` says that a list follows, and `verb_seen` that the main clause came before these words.
pub fn read(words: &[Word], leads: bool, mut verb_seen: bool) -> Sentence<'_> {
    let (mut tests, mut main) = (Vec::new(), Vec::new());
    let (mut at, mut main_start) = (0, 0);
    while at < words.len() {
        let Some((cue, length)) = cue(words, at) else {
            verb_seen |= words[at].is_finite_verb();
            at += 1;
            continue;
        };
        let start = at + length;
        let end = end_of_test(words, at, start, cue, leads, verb_seen);
        main.push(trimmed(&words[main_start..at]));
        let is_open = leads && end == words.len() && cue != Cue::WithoutExcuse;
        tests.push(Test {
            words: &words[start..end],
            part: match cue {
                Cue::Condition => Part::Condition,
                Cue::Circumstance | Cue::Relative => Part::Scope,
                Cue::Exception | Cue::Exclusion | Cue::WithoutExcuse => Part::Exception,
            },
            is_open,
            is_alternative: at > 0 && words[at - 1].is("or"),
        });
        (at, main_start) = (end, end);
    }
    main.push(trimmed(&words[main_start..]));
    main.retain(|run| run.iter().any(|word| !word.is_mark()));
    Sentence { tests, main }
}

fn end_of_test(
    words: &[Word],
    opening: usize,
    start: usize,
    kind: Cue,
    leads: bool,
    verb_seen: bool,
) -> usize {
    if kind == Cue::WithoutExcuse {
        return opening + opens(&words[opening..], WITHOUT_EXCUSE).unwrap_or(1);
    }
    let horizon = words.len().min(start + LOOKAHEAD);
    if words[opening].aside {
        return (start..horizon)
            .find(|&at| !words[at].aside)
            .unwrap_or(horizon);
    }
    let is_weak = !matches!(kind, Cue::Condition | Cue::Exception);
    let interrupts = |at: usize| match cue(words, at) {
        Some((Cue::Exception, _)) => !words[at].aside,
        Some((Cue::Condition, _)) => {
            let main_began = || {
                words[start..at]
                    .windows(2)
                    .any(|it| it[0].is(",") && it[1].is(PRONOUN))
            };
            is_weak || kind == Cue::Exception && words[at - 1].is(",") || !verb_seen && main_began()
        }
        _ => false,
    };
    let stop = (start..horizon).find(|&at| interrupts(at));
    let limit = stop.unwrap_or(horizon);
    let rest = stop.unwrap_or(words.len());
    let outside = |at: &usize| !words[*at].aside;
    let commas: Vec<usize> = (start + 1..limit)
        .filter(|at| outside(at) && words[*at].is(","))
        .collect();
    let interpolated = opening > 1
        && words[opening - 1].is(",")
        && (words[opening - 2].is(MODAL) || words[opening - 2].is(AUXILIARY));
    if interpolated {
        return commas.first().copied().unwrap_or(rest);
    }
    if verb_seen {
        return rest;
    }
    if matches!(kind, Cue::Relative | Cue::Exclusion) {
        let own_verb = usize::from(kind == Cue::Relative) + usize::from(words[opening].is("whose"));
        let is_main_verb = |at: &usize| {
            (words[*at].is(MODAL) || words[*at].is(AUXILIARY) || words[*at].is("qualifies|qualify"))
                && !words[at - 1].is("and|or|who|that|which|to|not")
        };
        let main_verb = (start + own_verb..limit).filter(outside).find(is_main_verb);
        return main_verb.unwrap_or(rest);
    }
    // The test stands first, and ends at the comma before the main clause.
    let after_comma = commas.first().map_or(limit, |comma| comma + 1);
    if let Some(then) = (start..limit).find(|&at| words[at].is("then") && words[at - 1].is(",")) {
        return then;
    }
    let modal = (after_comma..limit)
        .filter(outside)
        .find(|&at| words[at].is(MODAL));
    let opens_clause = |comma: &&usize| {
        let clause = &words[**comma + 1..modal.map_or(limit, |modal| modal + 1).max(**comma + 1)];
        let first = clause.first();
        first.is_some_and(|first| !first.is("and|or") && !first.is(MODAL))
            && (!leads || clause.iter().any(Word::is_finite_verb))
    };
    let subject_first = words.get(start).is_some_and(|word| !word.is(","));
    let comma = match modal {
        None if leads && !subject_first => None,
        _ => commas
            .iter()
            .rfind(opens_clause)
            .or(modal.and(commas.first())),
    };
    comma.copied().unwrap_or(rest)
}

/// Whether words could stand alone as a clause or a predicate, rather than only name a thing.
fn is_clause(words: &[Word]) -> bool {
    let words = &words[..words.len().min(LOOKAHEAD)];
    let Some(first) = words.first() else {
        return false;
    };
    if first.is(PRONOUN) || first.is("if|who|whose|where|when") || first.is_finite_verb() {
        return true;
    }
    let own = find(words, ",|;|who|which|whose|whom|and|or").map_or(words.len(), |it| it.start);
    let inflected = |at: usize| words[at].text.len() > 4 && words[at].text.ends_with("ed");
    let has_object = |at: usize| words.get(at + 1).is_some_and(|next| next.is(DETERMINER));
    let is_verb = |at: usize| {
        !words[at - 1].is("that|to")
            && (words[at].is_finite_verb() || inflected(at) && has_object(at))
    };
    (1..own).any(is_verb)
}

fn has_verb(words: &[Word]) -> bool {
    let is_verb = |word: &Word| word.is_finite_verb() || word.text.ends_with("ed");
    words.iter().any(|word| is_verb(word) || word.is(PRONOUN))
}

/// Parts a test into the clauses that "and" or "or" joins. Words that mix the two stay whole,
/// since they do not say which binds closer. An open test's last part is its list's stem.
pub fn coordinated(words: &[Word], is_open: bool) -> (Vec<&[Word]>, Connective) {
    let (mut parts, mut start) = (Vec::new(), 0);
    let (mut connective, mut verb_seen) = (None, false);
    let mut commas = Vec::new();
    for (at, word) in words.iter().enumerate().filter(|(_, word)| !word.aside) {
        let rest = &words[at + 1..];
        let follows_verb = verb_seen;
        verb_seen |= has_verb(std::slice::from_ref(word));
        if word.is(",|;")
            && follows_verb
            && is_clause(rest)
            && !has(&rest[..1], "who|whose|if|when|where")
        {
            commas.push(at);
        }
        if !word.is("and|or|but") || !follows_verb {
            continue;
        }
        let rest = &rest[usize::from(opens(rest, ",").is_some())..];
        let before = words[..at].iter().rfind(|it| !it.is_mark());
        let pairs_verbs = before
            .is_some_and(|it| it.is(AUXILIARY) || it.is(MODAL) || it.is("he|his|him"))
            || word.is("or") && words[at - 1].is_finite_verb();
        let is_bound = rest
            .first()
            .is_some_and(|next| next.is(COMPARATIVE) || next.is("not"));
        let dangles = is_open && trimmed(rest).len() <= 1;
        if pairs_verbs || is_bound || !(dangles || is_clause(rest)) {
            continue;
        }
        let found = if word.is("or") {
            Connective::Or
        } else {
            Connective::And
        };
        if *connective.get_or_insert(found) != found {
            return (vec![words], Connective::And);
        }
        for end in commas.drain(..).chain([at]) {
            if has_verb(&words[start..end]) {
                parts.push(&words[start..end]);
                start = end + 1;
            }
        }
        verb_seen = false;
    }
    parts.push(&words[start..]);
    (parts, connective.unwrap_or(Connective::And))
}

/// The things named in "A, B, and C", if the words are such a series.
pub fn series(words: &[Word]) -> Option<Vec<&[Word]>> {
    let items: Vec<&[Word]> = words.split(|word| word.is(",") && !word.aside).collect();
    let closes = items.last()?.first()?.is("and|or");
    (items.len() > 2 && closes).then_some(items)
}
