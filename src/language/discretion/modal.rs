//! Tells when "may" or "can" gives someone a choice about another person.
//!
//! The same words also state a person's own right, a prohibition, a mere possibility and a month.
//! What settles it is who holds the verb, and failing that, what the verb is.

use std::ops::Range;

use super::Sort;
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
    /// A company or an operator, which decides about others in one text and is regulated in another.
    Business,
    Claimant,
    /// An aircraft or an importer, which a rule lets do something.
    Regulated,
    /// "No person", "nothing".
    Nobody,
    Unknown,
}

impl Holder {
    fn decides(self) -> bool {
        matches!(self, Self::Authority | Self::Business)
    }
}

fn is(class: &str, word: &Word<'_>) -> bool {
    LEXICON.is(class, word.text)
}

fn party(word: &Word<'_>) -> Option<Holder> {
    let classes = [
        ("business", Holder::Business),
        ("authority", Holder::Authority),
        ("claimant", Holder::Claimant),
        ("regulated", Holder::Regulated),
    ];
    let found = classes.into_iter().find(|(class, _)| is(class, word));
    found.map(|(_, holder)| holder)
}

/// The words from the modal at `at` to its verb, if they confer a choice or might do so.
/// `inherited` holds any verb that has no subject in its own clause.
pub(super) fn power(
    text: &str,
    words: &[Word<'_>],
    at: usize,
    inherited: Holder,
) -> Option<(Sort, Range<usize>)> {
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
        return (holder.decides() && is_lifted && rules).then_some((Sort::Choice, at..at + 3));
    }
    if holder == Holder::Nobody {
        return None;
    }
    let is_may = words[at].text == "may";
    let Some(verb) = verb(after) else {
        // The verbs are in the limbs below.
        return (!matches!(holder, Holder::Claimant | Holder::Regulated))
            .then_some((Sort::Choice, at..at + 1));
    };
    let (sort, last) = match participle(after, verb) {
        Some(done) => (passive_power(&after[done..], is_may), done),
        None => (active_power(holder, &after[verb], is_may), verb),
    };
    Some((sort?, at..at + last + 2))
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

fn passive_power(from_participle: &[Word<'_>], is_may: bool) -> Option<Sort> {
    let done = &from_participle[0];
    let by = from_participle.iter().skip_while(|word| word.text != "by");
    match by.take(5).find_map(party) {
        _ if is("power", done) => Some(Sort::Choice),
        Some(agent) => agent.decides().then_some(Sort::Choice),
        None if is("own_act", done) => None,
        None if is("happening", done) || is("activity", done) => is_may.then_some(Sort::Borderline),
        None if is_may => Some(Sort::Choice),
        None => is("benefaction", done).then_some(Sort::Borderline),
    }
}

fn active_power(holder: Holder, verb: &Word<'_>, is_may: bool) -> Option<Sort> {
    let is_power = is("power", verb);
    let happens = verb.text == "be" || is("happening", verb);
    match holder {
        Holder::Nobody => None,
        Holder::Claimant | Holder::Regulated if is("ruling", verb) => Some(Sort::Choice),
        Holder::Claimant => None,
        Holder::Regulated => is_power.then_some(Sort::Borderline),
        Holder::Unknown if happens => None,
        _ if is_power => Some(Sort::Choice),
        _ if verb.is_any(&["be", "need", "want"]) => None,
        // "A company may carry forward a loss" is about its own affairs.
        Holder::Business | Holder::Unknown if is_may && is("activity", verb) => {
            Some(Sort::Borderline)
        }
        _ if is_may => Some(Sort::Choice),
        Holder::Unknown => None,
        _ if happens => None,
        // "Your manager can explain it" only says what is possible.
        _ if is("benefaction", verb) => Some(Sort::Choice),
        _ => Some(Sort::Borderline),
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
