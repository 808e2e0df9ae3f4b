//! Finds the tests in a sentence, and parts each at its "and" or "or".

use super::lexicon::*;
use super::naming::sets_bound;
use super::words::{Word, find, has, opens, trimmed};
use super::{Connective, Part};

/// How far ahead the end of a test or the verb of a clause is sought, which keeps reading linear.
pub const LOOKAHEAD: usize = 150;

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
    // "(other than section 5)" trims a cross-reference, and is no fact about a case.
    let after = &rest[length..];
    let trims_reference = excepts
        && opens(after, DIVISION).is_some()
        && after.get(1).is_some_and(|it| it.is_number() || it.is("("))
        && (opens_aside || cue == Cue::Exclusion);
    if is_idiom || is_participle || trims_reference || rest[0].aside && !(opens_aside && excepts) {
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
    let defines = !leads && has(words, "means");
    while at < words.len() {
        // "That" opens a test only where it describes the subject, or the thing defined.
        let describes = at > 0
            && (!verb_seen || defines)
            && words[at].is("that|which")
            && !words[at].aside
            && !words[at - 1].is_mark()
            && words.get(at + 1).is_some_and(Word::is_finite_verb);
        let Some((cue, length)) = cue(words, at).or(describes.then_some((Cue::Relative, 1))) else {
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
        // After "whose" come a subject and its verb, and only then the main verb.
        let is_own = |at: &usize| {
            words[opening].is("whose") && words[*at].is_finite_verb() && !words[*at].is(MODAL)
        };
        let past_own = (start..limit)
            .take_while(|at| !words[*at].is(MODAL))
            .find(is_own)
            .filter(|at| {
                words[at + 1..limit]
                    .iter()
                    .any(|it| it.is(MODAL) || it.is(AUXILIARY))
            });
        let own_verb = past_own.map_or(
            usize::from(kind == Cue::Relative) + usize::from(words[opening].is("whose")),
            |at| at + 1 - start,
        );
        let is_main_verb = |at: &usize| {
            (words[*at].is(MODAL) || words[*at].is(AUXILIARY) || words[*at].is("qualifies|qualify"))
                && !words[at - 1].is("and|or|who|that|which|to|not")
                && !words[at.saturating_sub(2)].is("whose")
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
pub fn is_clause(words: &[Word]) -> bool {
    let words = &words[..words.len().min(LOOKAHEAD)];
    let Some(first) = words.first() else {
        return false;
    };
    if first.is(PRONOUN) || first.is("if|who|whose|where|when") || first.is_finite_verb() {
        return true;
    }
    // Only a verb or a preposition comes straight before an object.
    let takes_object = words
        .get(1)
        .is_some_and(|next| next.is("the|a|an|your|their|his|her|its"));
    let is_other = [
        PREPOSITION,
        DETERMINER,
        COMPARATIVE,
        "not|and|or|also|only|either|otherwise",
    ];
    if takes_object
        && !first.is_mark()
        && !first.text.ends_with("ing")
        && !is_other.iter().any(|it| first.is(it))
    {
        return true;
    }
    let own = find(words, ",|;|who|which|whose|whom|and|or").map_or(words.len(), |it| it.start);
    let inflected = |at: usize| words[at].text.len() > 4 && words[at].text.ends_with("ed");
    let has_object = |at: usize| words.get(at + 1).is_some_and(|next| next.is(DETERMINER));
    let is_present = |at: usize| !words[at - 1].is(DETERMINER) && opens_with_present(&words[at..]);
    let is_verb = |at: usize| {
        !words[at - 1].is("that|to")
            && (words[at].is_finite_verb() || is_present(at) || inflected(at) && has_object(at))
    };
    (1..own).any(is_verb)
}

/// Whether words open as "sells it" or "informs the": a verb in "-s", known by its object.
fn opens_with_present(words: &[Word]) -> bool {
    matches!(words, [verb, object, ..] if verb.text.len() > 3
        && verb.text.ends_with('s')
        && !verb.is("unless|across|towards|plus|less|times|days|weeks|months|years|hours|whereas")
        && object.is("the|a|an|it|them|his|her|its|their"))
}

/// Whether words open as "based in".
fn opens_with_participle(words: &[Word]) -> bool {
    matches!(words, [verb, next, ..] if verb.text.len() > 4 && verb.text.ends_with("ed") && next.is(PREPOSITION))
}

fn opens_subject(words: &[Word]) -> bool {
    let is_subject =
        |it: &Word| it.is(PRONOUN) || it.is(DETERMINER) || it.is(AUXILIARY) || it.is(MODAL);
    words.first().is_some_and(is_subject)
}

fn has_verb(words: &[Word]) -> bool {
    let is_verb = |word: &Word| word.is_finite_verb() || word.text.ends_with("ed");
    words.iter().any(|word| is_verb(word) || word.is(PRONOUN))
}

/// Parts a test into the clauses that "and" or "or" joins. Words that mix the two are parted
/// where a comma shows which binds more loosely, or else stay whole. An open test's last part is
/// its list's stem.
pub fn coordinated(words: &[Word], is_open: bool) -> (Vec<&[Word]>, Connective) {
    let parted = parted(words, is_open, false).or_else(|| parted(words, is_open, true));
    parted.unwrap_or_else(|| (vec![words], Connective::And))
}

fn parted(words: &[Word], is_open: bool, needs_comma: bool) -> Option<(Vec<&[Word]>, Connective)> {
    let (mut parts, mut start) = (Vec::new(), 0);
    let (mut connective, mut verb_seen) = (None, false);
    let mut commas = Vec::new();
    for (at, word) in words.iter().enumerate().filter(|(_, word)| !word.aside) {
        let rest = &words[at + 1..words.len().min(at + 2 + LOOKAHEAD)];
        // A verb after "and" pairs with one before it, even one that the lexicon lacks.
        let pairs_predicates = at > start + 1 && word.is("and|or") && opens_with_present(rest);
        let follows_verb = verb_seen || pairs_predicates;
        verb_seen |= has_verb(std::slice::from_ref(word));
        if word.is(",|;")
            && !needs_comma
            && follows_verb
            && is_clause(rest)
            && !has(&rest[..1], "who|whose|if|when|where")
        {
            commas.push(at);
        }
        if !word.is("and|or|but") || !follows_verb || needs_comma && !words[at - 1].is(",|;") {
            continue;
        }
        let rest = &rest[usize::from(opens(rest, ",").is_some())..];
        let before = words[..at].iter().rfind(|it| !it.is_mark());
        let pairs_verbs = before
            .is_some_and(|it| it.is(AUXILIARY) || it.is(MODAL) || it.is("he|his|him"))
            || word.is("or") && words[at - 1].is_finite_verb()
            || at > 1
                && (words[at - 2].is(MODAL) || words[at - 2].is("to"))
                && !opens_subject(rest);
        let is_bound = rest
            .first()
            .is_some_and(|next| next.is(COMPARATIVE) || next.is("not"));
        // In "has set hours and during any of them:", the list's stem starts after the "and".
        let is_short =
            trimmed(rest).len() <= 3 || opens(rest, "during|at|on|within|throughout").is_some();
        let is_stem = word.is("and") && (words[at - 1].is(",|;") || is_short && !has_verb(rest));
        let dangles = is_open && (trimmed(rest).len() <= 1 || is_stem);
        let goes_on =
            pairs_predicates || opens_with_participle(rest) && !words[at - 1].text.ends_with("ed");
        if pairs_verbs || is_bound || !(dangles || goes_on || is_clause(rest)) {
            continue;
        }
        let found = if word.is("or") {
            Connective::Or
        } else {
            Connective::And
        };
        if *connective.get_or_insert(found) != found {
            return None;
        }
        for end in commas.drain(..).chain([at]) {
            if has_verb(&words[start..end]) || pairs_predicates && end == at {
                parts.push(&words[start..end]);
                start = end + 1;
            }
        }
        verb_seen = false;
    }
    parts.push(&words[start..]);
    Some((parts, connective.unwrap_or(Connective::And)))
}

/// The words of a main clause that narrow whom or what it covers: a subject or a defined thing
/// with a bound ("a trip of more than 3 hours"), or those to whom a provision "does not apply".
pub fn description(main: &[Word], has_limbs: bool) -> Option<&[Word]> {
    if let Some(verb) = find(main, DISAPPLYING) {
        let object = &main[verb.end..];
        let is_narrowed = sets_bound(object) || has(object, "with|holding|having|aged");
        return (opens(object, "to").is_some() && is_narrowed && !has(object, POINTING))
            .then(|| &object[1..]);
    }
    let verb = main.iter().position(|it| {
        it.is(MODAL)
            || it.is(AUXILIARY)
            || it.is("means|requires|require|needs|incurs|attracts|qualifies")
    })?;
    let words = match main[verb].is("means") && has_limbs {
        true => &main[verb + 1..],
        false => &main[..verb],
    };
    // A subject that opens with its bound is an amount: "At least 5 days' notice must be given".
    let is_amount = sets_bound(&words[..words.len().min(4)])
        && opens(words, FLOOR).or(opens(words, CEILING)).is_some();
    (sets_bound(words) && !is_amount && opens(words, "not|no").is_none()).then_some(words)
}

/// The things named in "A, B, and C", if the words are such a series.
pub fn series(words: &[Word]) -> Option<Vec<&[Word]>> {
    let items: Vec<&[Word]> = words.split(|word| word.is(",") && !word.aside).collect();
    let closes = items.last()?.first()?.is("and|or");
    (items.len() > 2 && closes).then_some(items)
}
