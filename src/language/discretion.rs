//! Finds the clauses that turn on a choice, a state of mind or an open standard.
//!
//! `lexicon.txt` lists the expressions, `modal` reads "may" and "can", and `names` finds the cues
//! that are only part of a name. A clause that is wrongly marked costs a signer a glance, and one
//! that is missed lets a table decide what a person should, so doubt is settled by marking.

mod lexicon;
mod modal;
mod names;
#[cfg(test)]
mod tests;
mod words;

use std::cell::LazyCell;
use std::collections::HashSet;
use std::ops::Range;

use crate::source::{Clause, Role, Source, pattern};
use crate::wording::{excerpt, list};
use lexicon::{Hit, LEXICON, Reading};
use modal::Holder;
use words::Word;

/// Words that start the test on which a provision depends.
const OPENS_TEST: [&str; 16] = [
    "if", "unless", "where", "when", "whenever", "who", "whose", "provided", "except", "until",
    "because", "without", "only", "after", "once", "while",
];
/// Words that start a provision's consequence.
const OPENS_CONSEQUENCE: [&str; 5] = ["shall", "must", "may", "will", "then"];

/// How many of a clause's cues its marker quotes.
const QUOTED_CUES: usize = 4;

/// How far before "approvals" their count is sought.
const COUNT_BYTES: usize = 100;

/// Words that agree in this many letters are taken for forms of one word.
const STEM: usize = 4;

/// How a cue calls for judgement.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString)]
pub enum Sort {
    /// "May waive", "subject to approval".
    #[strum(serialize = "choice")]
    Choice,
    /// "Is satisfied", "knowingly".
    #[strum(serialize = "state of mind")]
    StateOfMind,
    /// "Reasonable", "promptly".
    #[strum(serialize = "open standard")]
    OpenStandard,
    /// "Have regard to".
    #[strum(serialize = "weighing")]
    Weighing,
    /// A limb of a list of matters to be weighed. The cue is all its words.
    #[strum(serialize = "matter to be weighed")]
    Factor,
    /// "Mainly", "likely": often a plain fact, but not always.
    #[strum(serialize = "borderline")]
    Borderline,
}

/// Words that make a clause turn on judgement.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Cue {
    pub sort: Sort,
    /// Its bytes in [`Clause::words`].
    pub range: Range<usize>,
    /// The bytes of the sentence that holds it.
    pub sentence: Range<usize>,
    /// Whether it is part of what follows once stated tests are met, rather than part of a test:
    /// "may require proof if the absence lasts 3 days". Those tests can still be hard facts.
    pub follows_tests: bool,
}

impl Cue {
    pub fn quote<'c>(&self, clause: &'c Clause) -> &'c str {
        &clause.words[self.range.clone()]
    }

    /// False of wording that is often a plain fact.
    pub fn is_firm(&self) -> bool {
        self.sort != Sort::Borderline
    }

    /// Whether a name such as `excuse_is_reasonable` repeats the cue's own words.
    pub fn is_echoed_by(&self, clause: &Clause, name: &str) -> bool {
        let quote = self.quote(clause).to_ascii_lowercase();
        let is_telling =
            |word: &&str| !LEXICON.is("authority", word) && !LEXICON.is("claimant", word);
        let mut words = words::cut(&quote).into_iter().map(|word| word.text);
        self.range != self.sentence
            && words.any(|word| is_telling(&word) && shared_words(name, word) > 0)
    }
}

/// The cues of every clause of one source.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Discretion {
    /// In step with [`Source::clauses`].
    cues: Vec<Vec<Cue>>,
}

/// What a clause hands down to the limbs under it.
#[derive(Clone, Copy)]
struct LeadIn {
    holder: Holder,
    /// What each limb is, whatever its own words.
    limbs: Option<Sort>,
    /// It ends inside a test, which its limbs continue.
    in_test: bool,
    has_test: bool,
}

impl Discretion {
    /// Reads a whole source. [`Source::discretion`] keeps the result.
    pub fn detect(source: &Source) -> Self {
        let mut lead_ins: Vec<Option<LeadIn>> = Vec::new();
        let mut found = Vec::new();
        for clause in source.clauses() {
            let parent = clause.parent.as_deref().and_then(|id| source.position(id));
            let above = parent.and_then(|at| *lead_ins.get(at)?);
            let (cues, lead_in) = if is_read(clause) && !is_function(source.verbatim(clause)) {
                let mut children = source.children(&clause.id);
                let has_limbs = !clause.words.ends_with('.') && children.any(is_limb);
                read(clause, above, has_limbs)
            } else {
                (Vec::new(), None)
            };
            found.push(cues);
            lead_ins.push(lead_in);
        }
        names::weaken_defined_terms(source, &mut found);
        Self { cues: found }
    }

    /// The cues of the clause at a [`Source::position`], in order and without overlaps.
    pub fn cues(&self, position: usize) -> &[Cue] {
        self.cues.get(position).map_or(&[], Vec::as_slice)
    }

    /// Each clause that turns on judgement, with its cues.
    pub fn clauses<'a>(
        &'a self,
        source: &'a Source,
    ) -> impl Iterator<Item = (&'a Clause, &'a [Cue])> {
        let all = source.clauses().iter().zip(&self.cues);
        all.filter(|(_, cues)| !cues.is_empty())
            .map(|(clause, cues)| (clause, cues.as_slice()))
    }
}

/// Why a clause turns on judgement, for its marker.
pub fn describe(clause: &Clause, cues: &[Cue]) -> String {
    let described = cues.iter().take(QUOTED_CUES).map(|cue| {
        let what = match cue.sort {
            Sort::Choice => "gives someone a choice",
            Sort::StateOfMind => "turns on a state of mind",
            Sort::OpenStandard => "is an open standard",
            Sort::Weighing => "calls for matters to be weighed",
            Sort::Borderline => "can be a matter of judgement",
            Sort::Factor => "is a matter to be weighed",
        };
        format!("“{}” {what}", excerpt(cue.quote(clause)))
    });
    list(described)
}

/// Whether the detector reads a clause. Notes and examples count, since they often widen a power.
pub fn is_read(clause: &Clause) -> bool {
    !matches!(clause.role, Role::Heading | Role::Repealed) && !clause.words.is_empty()
}

/// How many of the longer words of a name, such as `days_absent`, some text has in any form.
pub fn shared_words(name: &str, text: &str) -> usize {
    let stems = |text: &str| -> HashSet<String> {
        let words = text.split(|c: char| !c.is_alphabetic());
        let long = words.map(str::to_lowercase).filter(|word| word.len() > 3);
        long.map(|word| {
            word.trim_end_matches(['s', 'e'])
                .chars()
                .take(STEM)
                .collect()
        })
        .collect()
    };
    stems(name).intersection(&stems(text)).count()
}

/// Whether some words hold an "if", an "unless" or the like.
pub fn states_test(text: &str) -> bool {
    within_tests(&words::cut(&text.to_ascii_lowercase()), false).contains(&true)
}

/// "At least 2 approvals" and `approvals >= 2` count choices that people have already made.
fn drop_counted(clause: &Clause, cues: &mut Vec<Cue>) {
    pattern!(
        NUMBER,
        r"(?i)(?:\b(?:[0-9]+|one|two|three|four|five|\w+_\w+`?)(?: or more)? |_)$"
    );
    pattern!(
        COMPARED,
        r"(?i)\bapprovals(?:\)? ?[<>=≤≥]| must [a-z ]+[0-9])"
    );
    let is_compared = LazyCell::new(|| COMPARED.is_match(&clause.words));
    cues.retain(|cue| {
        let quote = cue.quote(clause).to_ascii_lowercase();
        let near = clause
            .words
            .floor_char_boundary(cue.range.start.saturating_sub(COUNT_BYTES));
        !matches!(quote.as_str(), "approval" | "approvals")
            || !(NUMBER.is_match(&clause.words[near..cue.range.start]) || *is_compared)
    });
}

/// Fenced code settles its own outcome, even if it is called `MAY_MERGE`.
fn is_function(verbatim: &str) -> bool {
    pattern!(
        FUNCTION,
        r"(?s)^\s*(?:```|~~~).*[\r\n]\s*def \w+\(.*\breturn\b"
    );
    FUNCTION.is_match(verbatim)
}

fn is_limb(clause: &Clause) -> bool {
    clause.role != Role::Closing && !clause.label.is_empty()
}

fn read(clause: &Clause, above: Option<LeadIn>, has_limbs: bool) -> (Vec<Cue>, Option<LeadIn>) {
    let lower = clause.words.to_ascii_lowercase();
    let words = words::cut(&lower);
    let inherited = above.map_or(Holder::Unknown, |above| above.holder);
    let found = find(&clause.words, &words, inherited);
    let continues_test = is_limb(clause) && above.is_some_and(|above| above.in_test);
    let mut cues = place(&found, &words, has_limbs, continues_test);
    drop_counted(clause, &mut cues);
    let in_test = within_tests(&words, continues_test);
    let has_test = in_test.contains(&true) || above.is_some_and(|above| above.has_test);
    let as_limb = above
        .and_then(|above| above.limbs)
        .filter(|_| is_limb(clause));
    if let Some(sort) = as_limb.filter(|_| !cues.iter().any(Cue::is_firm)) {
        cues.clear();
        cues.push(Cue {
            sort,
            range: 0..clause.words.len(),
            sentence: 0..clause.words.len(),
            follows_tests: sort == Sort::Choice && (has_test || has_limbs),
        });
    }
    let lead_in = has_limbs.then(|| {
        let end = words.iter().rposition(|word| !word.is_stop());
        let words = &words[..end.map_or(0, |end| end + 1)];
        let factors = as_limb.filter(|sort| *sort == Sort::Factor);
        LeadIn {
            holder: modal::holder(words, inherited),
            limbs: sort_of_limbs(&found, words).or(factors),
            in_test: in_test.last() == Some(&true),
            has_test,
        }
    });
    (cues, lead_in)
}

/// "Must have regard to:" lists factors, and "the Minister may:" lists choices. What follows
/// "is satisfied that:" is for a person to find, though it is often a hard fact.
fn sort_of_limbs(found: &[(Sort, Range<usize>)], words: &[Word<'_>]) -> Option<Sort> {
    let last_sentence = words.iter().rposition(Word::is_stop).unwrap_or(0);
    let mut cues = found.iter().filter(|(_, at)| at.start >= last_sentence);
    if cues.clone().any(|(sort, _)| *sort == Sort::Weighing) {
        return Some(Sort::Factor);
    }
    let lacks_verb = |at: &Range<usize>| at.len() == 1 && words[at.start].text == "may";
    if cues.clone().any(|(_, at)| lacks_verb(at)) {
        return Some(Sort::Choice);
    }
    let ends_lead_in = |at: &Range<usize>| {
        let mut rest = words.iter().skip(at.end);
        rest.all(|word| word.is_any(&["that", "either", "both", ","]))
    };
    cues.any(|(sort, at)| *sort == Sort::StateOfMind && ends_lead_in(at))
        .then_some(Sort::Borderline)
}

/// The cues by the positions of their words, in order, without those that only look like cues.
fn find(text: &str, words: &[Word<'_>], inherited: Holder) -> Vec<(Sort, Range<usize>)> {
    let hits = LEXICON.hits(words);
    let plain_until = covered(&hits, Reading::Plain, words.len());
    let weak_until = covered(&hits, Reading::Weak, words.len());
    let phrases = hits.into_iter().filter_map(|hit| match hit.reading {
        Reading::Cue(sort) if plain_until[hit.words.start] < hit.words.end => {
            Some((sort, hit.words))
        }
        _ => None,
    });
    let powers = (0..words.len())
        .filter(|&at| plain_until[at] == 0)
        .filter_map(|at| modal::power(text, words, at, inherited));
    let mut found: Vec<_> = phrases.chain(powers).collect();
    let is_running_text = names::is_running_text(text, words);
    for (sort, at) in &mut found {
        let is_named =
            is_running_text && *sort == Sort::OpenStandard && names::is_in_title(text, words, at);
        if is_named || at.end <= weak_until[at.start] {
            *sort = Sort::Borderline;
        }
    }
    found.sort_by_key(|(_, at)| (at.start, std::cmp::Reverse(at.end)));
    found
}

/// For each word, the furthest end of a phrase of this reading that covers it.
fn covered(hits: &[Hit], reading: Reading, length: usize) -> Vec<usize> {
    let mut ends = vec![0; length];
    for Hit { words, .. } in hits.iter().filter(|hit| hit.reading == reading) {
        for end in &mut ends[words.clone()] {
            *end = words.end.max(*end);
        }
    }
    ends
}

/// Gives each cue its bytes and its part in its sentence, and joins those that overlap.
fn place(
    found: &[(Sort, Range<usize>)],
    words: &[Word<'_>],
    has_limbs: bool,
    continues_test: bool,
) -> Vec<Cue> {
    let mut cues: Vec<Cue> = Vec::new();
    let mut found = found.iter().peekable();
    let mut start = 0;
    for sentence in words.split_inclusive(|word| word.is_any(&[".", "?", "!"])) {
        let end = start + sentence.len();
        let in_test = within_tests(sentence, continues_test && start == 0);
        let has_tests = in_test.contains(&true) || (has_limbs && end == words.len());
        while let Some((sort, at)) = found.next_if(|(_, at)| at.start < end) {
            let range = words[at.start].range.start..words[at.end - 1].range.end;
            match cues.last_mut() {
                Some(last) if range.start < last.range.end => {
                    last.range.end = last.range.end.max(range.end);
                    if last.sort == Sort::Borderline {
                        last.sort = *sort;
                    }
                }
                _ => cues.push(Cue {
                    sort: *sort,
                    range,
                    sentence: words[start].range.start..words[end - 1].range.end,
                    follows_tests: has_tests && !in_test[at.start - start],
                }),
            }
        }
        start = end;
    }
    cues
}

/// For each word of a sentence, whether it is part of a test.
fn within_tests(sentence: &[Word<'_>], mut in_test: bool) -> Vec<bool> {
    let step = |word: &Word<'_>| {
        in_test = word.is_any(&OPENS_TEST) || (in_test && !word.is_any(&OPENS_CONSEQUENCE));
        in_test
    };
    sentence.iter().map(step).collect()
}
