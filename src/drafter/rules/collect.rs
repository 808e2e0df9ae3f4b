//! Finds a document's invariants: the items under headings such as Rules, the sentences that say
//! MUST, NEVER or ALWAYS, and the code blocks that look like predicates.

use super::interview::Topic;
use super::{phrase, sentence};
use crate::drafter::{self, Selection};
use crate::language::logic::ancestry;
use crate::source::{Clause, Role, Source, pattern};

/// Enough for a block of code as long as an interview's answer.
const MAX_INVARIANT_BYTES: usize = 24_000;

pattern!(
    NAMES_RULES,
    r"(?i)\b(?:invariants?|rules?|constraints?|requirements?|guardrails?|non-?negotiables?|limits)\b",
);
pattern!(
    FORBIDS,
    r"(?i)^\W*(?:(?:what|things|you|we|agents?)(?: to)? )?(?:(?:must |shall )?never|(?:must|shall) not|do not|don'?ts?|not to do|",
    r"forbidden|prohibited|banned|not allowed)(?: (?:do|happen|hold|actions|things|patterns|practices|rules))?\W*$",
);
pattern!(
    DEMANDS,
    r"(?i)^\W*(?:(?:what|you|we|agents?) )?(?:must(?: always)?|always|required|mandatory)(?: (?:do|hold|haves?|rules))?\W*$",
);
pattern!(
    NOT_IN_FORCE,
    r"(?i)\b(?:non-?goals?|out of scope|examples?|rejected|alternatives?|superseded|obsolete|(?:old|former|previous|removed|dropped) (?:rules?|constraints?|invariants?))\b",
);
pattern!(
    QUALIFIES,
    r"(?i)\b(?:except\w*|unless|exempt\w*|however|otherwise|waived?|(?:not|n't) apply|only applies|applies only|optional|bad|wrong|",
    r"anti|not|never|forbidden|prohibited|banned|disallowed|avoid|before$|previously|old|was|future|proposed)\b",
);
pattern!(
    EXCEPTS,
    r"(?i)^\W*(?:except\w*|unless|however|but|otherwise|or)\b|\b(?:exempt\w*|exceptions? (?:is|are)|(?:not|n't) apply|only applies|applies only)\b",
);
pattern!(
    DEMAND,
    r"\b(?:NEVER|ALWAYS|REQUIRED|DO NOT)\b|(?i:\b(?:must|mustn't|shall)\b|(?:^\W*|: |please )(?:never|always|do not|don't)\b|",
    r"\b(?:is|are) (?:required|mandatory|forbidden|prohibited|not allowed|not permitted)\b)",
);
pattern!(FENCE, r"^\s*(?:```+|~~~+)\s*([\w-]*)");
pattern!(
    RETURNS_TRUTH,
    r"\breturn\b.*(?:[<>]|[=!]=|\b(?:True|False|true|false|not|in|and|or|startswith|endswith)\b)"
);
pattern!(
    SHELL,
    r"^(?:sh|bash|zsh|shell|console|toml|ini|ya?ml|json|diff|mermaid)$"
);

/// What a heading makes of the items under it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stance {
    Plain,
    Always,
    Never,
}

#[derive(Debug)]
pub struct Invariant<'s> {
    pub clause: &'s Clause,
    pub stance: Stance,
    /// Whether every sentence counts, and not only those that make a demand.
    pub is_listed: bool,
    /// The lines inside its fence, if it is a code block.
    pub code: Option<String>,
}

/// In reading order. A list's items are among them, and the words that open it are not.
pub fn invariants<'s>(source: &'s Source, selection: &Selection) -> Vec<Invariant<'s>> {
    let operative = selection.clauses(source).filter(|it| it.is_operative());
    let readable = operative.filter(|it| !is_too_long(source, it));
    readable.filter_map(|it| invariant(source, it)).collect()
}

pub fn is_too_long(source: &Source, clause: &Clause) -> bool {
    source.verbatim(clause).len() > MAX_INVARIANT_BYTES
        || ancestry(source, clause).skip(1).any(drafter::is_too_long)
}

fn invariant<'s>(source: &'s Source, clause: &'s Clause) -> Option<Invariant<'s>> {
    let above = || ancestry(source, clause).skip(1);
    let headings = || above().filter(|it| it.role == Role::Heading);
    let is_aside = |it: &Clause| {
        let is_title = it.depth == 0 && headings().count() > 1;
        (NOT_IN_FORCE.is_match(&it.words) && !is_title) || Topic::is_background(&it.words)
    };
    if headings().any(is_aside) {
        return None;
    }
    let code = fenced(source.verbatim(clause));
    let titles = above().filter(|it| it.role == Role::Heading || is_title(it));
    // A document's own title, such as "Merge rules", says nothing of each of its sections.
    let mut titles = titles
        .enumerate()
        .filter(|(at, it)| *at == 0 || it.depth > 0);
    let stance = titles.find_map(|(_, it)| stance_of(&it.words));
    let is_item = !clause.label.is_empty() || clause.role == Role::TableRow;
    let is_led = lead_ins(source, clause).any(|it| demands(&it.words));
    let is_listed = (stance.is_some() && is_item) || is_led;
    let is_invariant = match &code {
        Some(_) if headings().any(|it| it.words == Topic::Helpers.heading()) => true,
        Some((language, code)) => !SHELL.is_match(language) && is_predicate(code),
        None if opens_list(source, clause) => false,
        None => is_listed || phrase::sentences(&clause.words).into_iter().any(demands),
    };
    is_invariant.then(|| Invariant {
        clause,
        stance: stance.unwrap_or(Stance::Plain),
        is_listed,
        code: code.map(|(_, code)| code),
    })
}

/// The clauses that open the lists that a clause stands in, innermost first.
pub fn lead_ins<'s>(source: &'s Source, clause: &'s Clause) -> impl Iterator<Item = &'s Clause> {
    let above = ancestry(source, clause).skip(1);
    above.filter(|it| opens_list(source, it) && !is_title(it))
}

fn opens_list(source: &Source, clause: &Clause) -> bool {
    clause.role != Role::Heading
        && (clause.words.ends_with([':', '—']) || is_title(clause))
        && source.children(&clause.id).any(|it| !it.label.is_empty())
}

/// Words such as "Constraints:" that serve as a heading.
fn is_title(clause: &Clause) -> bool {
    let words = &clause.words;
    let is_short = words.split(' ').nth(3).is_none() && !words.ends_with('.');
    FORBIDS.is_match(words)
        || DEMANDS.is_match(words)
        || (is_short && NAMES_RULES.is_match(words) && !demands(words) && !qualifies(words))
}

fn stance_of(title: &str) -> Option<Stance> {
    if FORBIDS.is_match(title) {
        Some(Stance::Never)
    } else if DEMANDS.is_match(title) {
        Some(Stance::Always)
    } else {
        (NAMES_RULES.is_match(title) && !qualifies(title)).then_some(Stance::Plain)
    }
}

pub fn demands(sentence: &str) -> bool {
    DEMAND.is_match(sentence)
}

/// Whether a label or lead-in may reverse or weaken what follows it.
pub fn qualifies(words: &str) -> bool {
    QUALIFIES.is_match(words)
}

/// Whether a sentence makes an exception to its neighbour.
pub fn excepts(sentence: &str) -> bool {
    EXCEPTS.is_match(sentence)
}

pub fn is_fenced(verbatim: &str) -> bool {
    FENCE.is_match(verbatim)
}

/// A code block's language and lines.
fn fenced(verbatim: &str) -> Option<(String, String)> {
    let language = FENCE.captures(verbatim)?[1].to_lowercase();
    let text = verbatim.replace("\r\n", "\n").replace('\r', "\n");
    let lines = text.trim_start().lines().skip(1);
    let inside = lines.take_while(|line| !FENCE.is_match(line));
    Some((language, Vec::from_iter(inside).join("\n")))
}

fn is_predicate(code: &str) -> bool {
    RETURNS_TRUTH.is_match(code) || assertions(code).any(|it| sentence::code(it).is_some())
}

/// The lines of a block that defines no function.
pub fn assertions(code: &str) -> impl Iterator<Item = &str> {
    let lines = code.lines().map(str::trim);
    let stated = lines.filter(|it| !it.is_empty() && !it.starts_with(['#', '/']));
    stated.map(|it| it.trim_start_matches("assert ").trim_end_matches(';'))
}
