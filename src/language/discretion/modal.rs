//! Tells when "may" or "can" gives someone a choice about another person.
//!
//! The same words also state a person's own right, a prohibition, a mere possibility and a month.
//! What settles it is who holds the verb, and failing that, what the verb is.

use std::ops::Range;

use super::lexicon::LEXICON;
use super::words::Word;

/// How many words either side of the modal are read, which keeps long sentences linear.
const REACH: usize = 60;
const OPENS_CONDITION: [&str; 7] = ["if", "where", "when", "unless", "whether", "while", "once"];
const ADVERBS: [&str; 9] = [
    "also", "only", "then", "still", "instead", "further", "however", "either", "always",
];

/// Who holds a verb.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Holder {
    Authority,
    Claimant,
    /// "No person", "nothing".
    Nobody,
    Unknown,
}

fn is(class: &str, word: &Word<'_>) -> bool {
    LEXICON.is(class, word.text)
}

fn party(word: &Word<'_>) -> Option<Holder> {
    let authority = is("authority", word).then_some(Holder::Authority);
    authority.or_else(|| is("claimant", word).then_some(Holder::Claimant))
}

/// The words from the modal at `at` to its verb, if they confer a choice. `inherited` holds any
/// verb that has no subject in its own clause.
pub(super) fn power(
    text: &str,
    words: &[Word<'_>],
    at: usize,
    inherited: Holder,
) -> Option<Range<usize>> {
    if !words[at].is_any(&["may", "can", "might", "could"]) || is_month(text, words, at) {
        return None;
    }
    let ahead = words[at + 1..].iter().take(REACH);
    let after = &words[at + 1..][..ahead.take_while(|word| !word.is_stop()).count()];
    let is_negated = |word: &Word<'_>| word.is_any(&["not", "t", "never", "neither", "no"]);
    let holder = holder(&words[..at], inherited);
    if after.first().is_some_and(is_negated) {
        // "May not grant it unless" leaves a choice once the test is met.
        let is_lifted = after.iter().any(|word| word.text == "unless");
        let rules = after.get(1).is_some_and(|verb| is("ruling", verb));
        return (holder == Holder::Authority && is_lifted && rules).then_some(at..at + 3);
    }
    if holder == Holder::Nobody {
        return None;
    }
    let is_may = words[at].text == "may";
    let Some(verb) = verb(after) else {
        // The verbs are in the limbs below.
        return (holder != Holder::Claimant).then_some(at..at + 1);
    };
    let (is_power, last) = match participle(after, verb) {
        Some(done) => (is_passive_power(&after[done..], is_may), done),
        None => (is_active_power(holder, &after[verb], is_may), verb),
    };
    is_power.then_some(at..at + last + 2)
}

fn is_month(text: &str, words: &[Word<'_>], at: usize) -> bool {
    let before = at.checked_sub(1).map(|before| &words[before]);
    let is_dated = words.get(at + 1).is_some_and(Word::is_number)
        || before.is_some_and(|word| {
            word.is_number() || is("preposition", word) || word.is_any(&["until", "and", "or", ","])
        });
    &text[words[at].range.clone()] == "May" && is_dated
}

/// Passes over adverbs and asides, as in "may, on application, also waive".
fn verb(after: &[Word<'_>]) -> Option<usize> {
    let mut in_aside = false;
    let is_verb = |word: &Word<'_>| {
        in_aside ^= word.text == ",";
        !in_aside && word.text != "," && !is_adverb(word)
    };
    after.iter().position(is_verb)
}

fn is_adverb(word: &Word<'_>) -> bool {
    word.is_any(&ADVERBS)
        || (word.text.ends_with("ly") && !word.is_any(&["apply", "supply", "rely", "reply", "fly"]))
}

fn participle(after: &[Word<'_>], verb: usize) -> Option<usize> {
    let next = verb + 1 + self::verb(&after[verb + 1..])?;
    let word = &after[next];
    (after[verb].text == "be" && (word.text.ends_with("ed") || is("participle", word)))
        .then_some(next)
}

fn is_passive_power(from_participle: &[Word<'_>], is_may: bool) -> bool {
    let done = &from_participle[0];
    let by = from_participle.iter().skip_while(|word| word.text != "by");
    match by.take(5).find_map(party) {
        _ if is("power", done) => true,
        Some(agent) => agent == Holder::Authority,
        None => is_may && !is("own_act", done),
    }
}

fn is_active_power(holder: Holder, verb: &Word<'_>, is_may: bool) -> bool {
    match holder {
        Holder::Nobody => false,
        Holder::Claimant => is("ruling", verb),
        Holder::Authority if is_may => !verb.is_any(&["be", "need", "want"]),
        Holder::Authority => verb.text != "be" && (is("power", verb) || !is("happening", verb)),
        Holder::Unknown if verb.text == "be" || is("happening", verb) => false,
        Holder::Unknown => is_may || is("power", verb),
    }
}

/// Who holds a verb that follows these words.
pub(super) fn holder(before: &[Word<'_>], inherited: Holder) -> Holder {
    let behind = before.iter().rev().take(REACH);
    let length = behind.take_while(|word| !word.is_stop()).count();
    let sentence = &before[before.len() - length..];
    let mut phrases: Vec<&[Word<'_>]> = sentence.split(|word| word.is_any(&[",", "but"])).collect();
    // In "the Minister, on a person's application, may", the subject stands before the aside.
    if phrases.len() > 2 && sentence.last().is_some_and(|last| last.text == ",") {
        phrases.truncate(phrases.len() - 2);
    }
    for phrase in phrases.into_iter().rev() {
        if let Some(holder) = subject(phrase) {
            return holder;
        }
    }
    inherited
}

/// `None` where the phrase leaves its subject to earlier words, as "and" and "he or she" do.
fn subject(phrase: &[Word<'_>]) -> Option<Holder> {
    let is_filler = |word: &Word<'_>| {
        is("joint", word) || is_adverb(word) || word.is_any(&["he", "she", "they", "it"])
    };
    let end = phrase.iter().rposition(|word| !is_filler(word))? + 1;
    let shares_subject = end < phrase.len() && !is_adverb(&phrase[end]);
    let phrase = &phrase[phrase.iter().position(|word| !is_filler(word))?..end];
    if phrase[0].is_any(&["no", "nothing", "neither", "none", "nobody", "nor"]) {
        return Some(Holder::Nobody);
    }
    // "A person who writes to the Minister may" is about the person.
    let relative = phrase
        .iter()
        .position(|word| word.is_any(&["who", "whose", "whom"]));
    let opens_with_condition = phrase[0].is_any(&OPENS_CONDITION) && !shares_subject;
    let main = match relative {
        Some(relative) if relative > 0 && !opens_with_condition => &phrase[..relative],
        _ => phrase,
    };
    let mut heads = (0..main.len()).filter_map(|at| head(main, at));
    let found = if shares_subject {
        heads.next()
    } else {
        heads.next_back()
    };
    Some(found.unwrap_or(Holder::Unknown))
}

/// The party named at `at`, unless it only qualifies another noun: "of the Minister", "team member".
fn head(phrase: &[Word<'_>], at: usize) -> Option<Holder> {
    let holder = party(&phrase[at])?;
    let qualifies = |next: &Word<'_>| next.text == "s" || party(next).is_some();
    let mut before = phrase[..at].iter().rev();
    let governor = before.find(|word| !is("det", word) && party(word).is_none());
    let is_object = governor.is_some_and(|word| is("preposition", word));
    (!is_object && !phrase.get(at + 1).is_some_and(qualifies)).then_some(holder)
}
