//! Says what the limbs of a list are, and how they are joined.

use super::lexicon::*;
use super::words::{Word, denials, find, has, opens, words};
use super::{Connective, Formula, ListKind};
use crate::source::{Clause, Role, Source};

/// The limbs of a list that are in force, and the connective printed among them.
#[derive(Default)]
pub struct List<'s> {
    pub limbs: Vec<&'s Clause>,
    and: bool,
    or: bool,
    colons: bool,
}

impl<'s> List<'s> {
    /// Adds a limb. A repealed one is skipped, but may still carry the list's connective.
    pub fn push(&mut self, source: &'s Source, limb: &'s Clause) {
        let ending = last_words(source, limb);
        let ending = ending.trim_end_matches([',', ' ']);
        let last = ending.rsplit([' ', ';', ',']).next().unwrap_or_default();
        let opening = limb.words.split([' ', ',']).next().unwrap_or_default();
        for word in [last, opening] {
            self.and |= word.eq_ignore_ascii_case("and") || word == "but";
            self.or |= ["or", "nor", "and/or"].contains(&word.to_lowercase().as_str());
        }
        self.colons |= ending.ends_with(':');
        if limb.role == Role::Provision {
            self.limbs.push(limb);
        }
    }

    /// Joins the limbs' formulas as they and the words that lead into them say. `usual` serves
    /// where neither does.
    pub fn join(&self, stem: &[Word], usual: Connective, parts: Vec<Formula>) -> Option<Formula> {
        let ends_with = |list| {
            stem.iter()
                .rfind(|it| !it.is_mark())
                .is_some_and(|it| it.is(list))
        };
        let none = has(stem, NO_LIMB) || ends_with("neither");
        let points = has(stem, POINTING) || ends_with("of");
        let connective = match (self.and, self.or) {
            _ if points && has(stem, SOME_LIMBS) => Connective::Unstated,
            _ if none || points && has(stem, ONE_LIMB) && !has(stem, EVERY_LIMB) => Connective::Or,
            (true, true) => Connective::Unstated,
            (false, true) => Connective::Or,
            (true, false) if covers(stem) => Connective::Or,
            (true, false) => Connective::And,
            _ if has(stem, EVERY_LIMB) || ends_with("both") => Connective::And,
            _ if has(stem, ONE_LIMB) || ends_with("either") || covers(stem) => Connective::Or,
            _ if has(stem, REQUIREMENTS) => Connective::And,
            _ if self.colons => Connective::Or,
            _ => usual,
        };
        connective.join(parts)
    }

    /// What the limbs are, where no test of the lead-in runs on into them.
    pub fn kind(&self, source: &Source, lead_in: &[Word]) -> ListKind {
        let limbs: Vec<Vec<Word>> = self.limbs.iter().map(|limb| words(&limb.words)).collect();
        let all_open = |list| limbs.iter().all(|limb| opens(limb, list).is_some());
        let amounts = self.limbs.iter().filter(|limb| gives_amount(source, limb));
        let obliges = has(lead_in, OBLIGATION);
        if has(lead_in, WEIGHING) {
            ListKind::Factors
        } else if amounts.count() * 2 > limbs.len() {
            ListKind::Tiers
        } else if is_requirement(lead_in) || has(lead_in, "must") && all_open("be|have|not") {
            ListKind::Conditions
        } else if has(lead_in, REQUIREMENTS) || covers(lead_in) || has(lead_in, "means") {
            let states_rule = |limb: &Vec<Word>| has(limb, "shall|may");
            match limbs.iter().any(states_rule) && !covers(lead_in) {
                true => ListKind::Consequences,
                false => ListKind::Conditions,
            }
        } else if obliges {
            ListKind::Duties
        } else if all_open(CASE) && !self.and {
            ListKind::Conditions
        } else {
            ListKind::Consequences
        }
    }
}

/// Whether a lead-in denies its list: "has not been convicted of", "none of the following".
pub fn denies(stem: &[Word]) -> bool {
    let end = stem.iter().rposition(|word| !word.is_mark());
    let stem = &stem[..end.map_or(0, |end| end + 1)];
    has(stem, NO_LIMB) || denials(stem).last() == Some(&true)
}

/// Whether the words ask what must be so in order to qualify: "To be eligible, you must".
pub fn is_requirement(words: &[Word]) -> bool {
    find(words, OBLIGATION).is_some_and(|must| {
        let asks_state = words
            .get(must.end)
            .is_none_or(|next| next.is_mark() || next.is("be|have|meet"));
        has(&words[..must.start], QUALIFYING)
            || opens(words, "for").is_some() && asks_state && !has(words, "purposes|purpose")
    })
}

/// Whether the words end by pointing to kinds of thing: "does not include", "applies to".
fn covers(stem: &[Word]) -> bool {
    let tail = &stem[stem.len().saturating_sub(7)..];
    find(tail, COVERING).is_some_and(|found| {
        let after = &tail[found.end..];
        !has(after, REQUIREMENTS) && (has(after, POINTING) || after.iter().all(Word::is_mark))
    })
}

/// The last words of a limb, which may be those of a limb or closing words under it.
fn last_words<'s>(source: &'s Source, limb: &'s Clause) -> &'s str {
    let worded = |it: &&Clause| matches!(it.role, Role::Provision | Role::Closing | Role::Repealed);
    match source.children(&limb.id).filter(worded).last() {
        Some(last) => last_words(source, last),
        None => &limb.words,
    }
}

/// Whether a limb, or the first under it, opens with an amount or gives one after its case.
fn gives_amount(source: &Source, limb: &Clause) -> bool {
    let words = words(&limb.words);
    let is_amount = |word: &Word| word.is_number() || word.is("$|£|€") || word.is(CURRENCY);
    let after_case =
        opens(&words, "if|where|for|in").and(words.iter().rposition(|it| it.is(",|:")));
    let mut openings = [Some(0), after_case.map(|comma| comma + 1)]
        .into_iter()
        .flatten();
    openings.any(|at| words.get(at).is_some_and(is_amount))
        || (source.children(&limb.id).next()).is_some_and(|first| gives_amount(source, first))
}
