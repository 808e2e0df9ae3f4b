//! Resolves a citation, which names an id in any usual spelling, a quote, or both.

use std::collections::HashMap;

use super::quote::{self, Occurrence};
use super::{CitationError, Clause, Role, Source, markup};
use crate::wording::excerpt;

/// How many clauses a message names.
const SHOWN: usize = 5;

pattern!(
    UNIT,
    r"^(?i:\d+ ?(?:U\.?S\.?C|C\.?F\.?R)\.? ?)?",
    r"(?i:§+|(?:sub-?)?(?:sections?|paragraphs?|paras?|clauses?|regulations?|rules?)|articles?|arts?|secs?|regs?|points?|items?|ss?|cl|r)?",
    r"\.? ?([\d(].*|\b[IVXL]+\b.*)$"
);
pattern!(TOKEN, r"\d+(?:[.-]\d+)+\w*|\w+(?:\.\d+)*|[()/~]");
pattern!(SECTION_NUMBER, r"^\d[\w.-]* ?(\(.*)$");
pattern!(OWN_PART, r"^(?:/|-closing|-table)");

/// The other names that clauses go by.
#[derive(Debug, Clone)]
pub struct Spellings {
    ids: HashMap<String, Vec<usize>>,
    /// Headings by their text, and divisions without the divisions around them.
    titles: HashMap<String, Vec<usize>>,
    /// Positions in order of id, where near ids lie together.
    sorted: Vec<usize>,
    has_section_numbers: bool,
}

impl Spellings {
    fn new(clauses: &[Clause]) -> Self {
        let mut ids: HashMap<String, Vec<usize>> = HashMap::new();
        let mut titles: HashMap<String, Vec<usize>> = HashMap::new();
        for (at, clause) in clauses.iter().enumerate() {
            ids.entry(key(&clause.id).to_lowercase())
                .or_default()
                .push(at);
            if clause.role == Role::Heading {
                let whole = format!("{} {}", clause.label, clause.words);
                let division = clause.id.contains('/') && clause.label.contains(' ');
                let names = [&clause.words, &whole]
                    .into_iter()
                    .chain(division.then_some(&clause.label));
                for name in names {
                    let named = titles.entry(key(name).to_lowercase()).or_default();
                    if named.last() != Some(&at) {
                        named.push(at);
                    }
                }
            }
        }
        titles.remove("");
        let mut sorted: Vec<usize> = (0..clauses.len()).collect();
        sorted.sort_unstable_by_key(|&at| &clauses[at].id);
        let is_section = |clause: &Clause| {
            !clause.label.is_empty()
                && !clause.id.contains('(')
                && clause.label.contains(|c: char| c.is_ascii_digit())
        };
        Self {
            ids,
            titles,
            sorted,
            has_section_numbers: clauses.iter().any(is_section),
        }
    }
}

/// What all spellings of an id have in common. Case is kept, since `(i)` is not `(I)`.
fn key(id: &str) -> String {
    let mut key: Vec<&str> = Vec::new();
    for token in TOKEN.find_iter(id).map(|token| token.as_str()) {
        match (token.to_lowercase().as_str(), key.last().copied()) {
            ("words", Some("closing")) => {}
            ("words", Some("opening")) => drop(key.pop()),
            ("sch" | "sched", _) => key.push("schedule"),
            ("pt", _) => key.push("part"),
            ("paragraph" | "clause" | "cl" | "item", Some(_)) => key.push("para"),
            // `part-2/division-1` is spoken without its stroke.
            (word, Some("/")) if word.starts_with(char::is_alphabetic) => {
                key.pop();
                key.push(token);
            }
            _ => key.push(token),
        }
    }
    key.join(" ")
}

fn error(message: String, remedy: impl Into<String>) -> CitationError {
    CitationError {
        message,
        remedy: Some(remedy.into()),
    }
}

impl Source {
    /// Finds the clauses that a citation covers: one, or several where a quote runs across them.
    ///
    /// With an id, the quote must overlap that clause's own words. Its closing words, tables and
    /// unnumbered paragraphs count as its own, and are what is returned; its numbered limbs do not.
    pub fn resolve(
        &self,
        clause: Option<&str>,
        quote: Option<&str>,
    ) -> Result<Vec<&Clause>, CitationError> {
        if quote.is_some_and(quote::is_blank) {
            return Err(error(
                "The quote is empty.".into(),
                "Copy some words from the source, or leave the quote out.",
            ));
        }
        let named = clause.map(|id| self.find_clause(id)).transpose()?;
        let covered = match (named, quote) {
            (Some(at), Some(quote)) => self.find_quote_in(at, quote)?,
            (Some(at), None) => vec![at],
            (None, Some(quote)) => self.find_quote(quote)?,
            (None, None) => {
                return Err(error(
                    "The citation names no clause and has no quote.".into(),
                    "Give a clause id, a quote from the source, or both.",
                ));
            }
        };
        Ok(covered.into_iter().map(|at| &self.clauses[at]).collect())
    }

    fn spellings(&self) -> &Spellings {
        self.indexes
            .spellings
            .get_or_init(|| Spellings::new(&self.clauses))
    }

    fn find_clause(&self, typed: &str) -> Result<usize, CitationError> {
        let typed = markup::squeeze(typed);
        let bare = UNIT
            .captures(&typed)
            .and_then(|found| found.get(1))
            .map_or(typed.as_str(), |id| id.as_str());
        if let Some(at) = self.position(&typed) {
            return Ok(at);
        }
        match self.spelled(&typed, bare).as_slice() {
            [only] => Ok(*only),
            [] => Err(error(
                format!("The source has no clause “{}”.", excerpt(&typed)),
                format!("The nearest ids are {}.", self.list(self.nearest(bare))),
            )),
            several => Err(error(
                format!("“{}” could mean more than one clause.", excerpt(&typed)),
                format!(
                    "Use one of these ids: {}.",
                    self.list(several.iter().copied())
                ),
            )),
        }
    }

    /// The clauses that a spelling could mean, given with and without a word such as "section".
    fn spelled(&self, typed: &str, bare: &str) -> Vec<usize> {
        let spellings = self.spellings();
        let by_id = |id: &str| {
            let key = key(id);
            let found = spellings.ids.get(&key.to_lowercase())?;
            let same_case = found
                .iter()
                .take(SHOWN)
                .find(|&&at| self::key(&self.clauses[at].id) == key);
            Some(same_case.map_or_else(|| found.clone(), |&at| vec![at]))
        };
        // An excerpt that starts at `(a)` does not say which section it is from.
        let in_excerpt = || {
            let limbs = SECTION_NUMBER
                .captures(bare)
                .filter(|_| !spellings.has_section_numbers)?;
            by_id(&limbs[1])
        };
        let by_title = || spellings.titles.get(&key(typed).to_lowercase()).cloned();
        let by_number = || by_id(bare).filter(|_| !bare.starts_with(char::is_alphabetic));
        let found = by_number()
            .or_else(by_title)
            .or_else(|| by_id(typed))
            .or_else(|| by_id(bare));
        found.or_else(in_excerpt).unwrap_or_default()
    }

    /// Only ids that sort nearby are compared, so that a draft full of bad ids is still quick.
    fn nearest(&self, typed: &str) -> Vec<usize> {
        let typed = excerpt(&markup::squeeze(typed)).replace(" (", "(");
        let sorted = &self.spellings().sorted;
        let middle = sorted.partition_point(|&at| self.clauses[at].id < typed);
        let mut near = sorted[middle.saturating_sub(25)..sorted.len().min(middle + 25)].to_vec();
        near.sort_by_cached_key(|&at| {
            let id = &self.clauses[at].id;
            let shared = id
                .bytes()
                .zip(typed.bytes())
                .take_while(|(a, b)| a == b)
                .count();
            (
                strsim::levenshtein(id, &typed),
                std::cmp::Reverse(shared),
                at,
            )
        });
        near.truncate(3);
        near
    }

    fn list(&self, positions: impl IntoIterator<Item = usize>) -> String {
        let mut ids: Vec<&str> = positions
            .into_iter()
            .take(SHOWN + 1)
            .map(|at| self.clauses[at].id.as_str())
            .collect();
        if ids.len() > SHOWN {
            ids[SHOWN] = "and others";
        }
        ids.join(", ")
    }

    fn holders(&self, found: &[Occurrence]) -> String {
        self.list(found.iter().map(|occurrence| occurrence.clauses[0]))
    }

    fn search_everywhere(&self, quote: &str) -> Result<Vec<Occurrence>, CitationError> {
        let found = self.occurrences(quote, 0..self.clauses.len(), |_| true, SHOWN + 1);
        if found.is_empty() {
            let message = format!(
                "The words “{}” are not in the source.",
                excerpt(&markup::squeeze(quote))
            );
            return Err(error(
                message,
                "Copy the words exactly, with their capitals and punctuation, and leave none out.",
            ));
        }
        Ok(found)
    }

    fn find_quote(&self, quote: &str) -> Result<Vec<usize>, CitationError> {
        let mut found = self.search_everywhere(quote)?;
        if found.len() > 1 {
            let message = format!(
                "The words “{}” are in several clauses: {}.",
                excerpt(&markup::squeeze(quote)),
                self.holders(&found)
            );
            return Err(error(message, "Name the clause too, or quote more of it."));
        }
        Ok(found.swap_remove(0).clauses)
    }

    fn find_quote_in(&self, named: usize, quote: &str) -> Result<Vec<usize>, CitationError> {
        if let Some(found) = self.occurrences(quote, named..named + 1, |_| true, 1).pop() {
            return Ok(found.clauses);
        }
        let id = &self.clauses[named].id;
        // A heading stands for the provision that it heads.
        let stem = id.strip_suffix("-heading").unwrap_or(id);
        let is_own = |at: usize| {
            let tail = self.clauses[at].id.strip_prefix(stem);
            tail.is_some_and(|tail| {
                tail.is_empty() || OWN_PART.is_match(tail) && !tail.contains('(')
            })
        };
        let top = self.position(stem).map_or(named, |top| top.max(named));
        let is_under =
            |clause: &&Clause| clause.depth > self.clauses[top].depth || clause.role == Role::Note;
        let end = top + 1 + self.clauses[top + 1..].iter().take_while(is_under).count();
        let mut found = self.occurrences(quote, named..end, is_own, SHOWN + 1);
        if found.len() == 1 {
            return Ok(found.swap_remove(0).clauses);
        }
        if found.is_empty() {
            found = self.search_everywhere(quote)?;
        }
        let holders = self.holders(&found);
        let message = format!(
            "The words “{}” are not in clause {id} itself, but in {holders}.",
            excerpt(&markup::squeeze(quote))
        );
        let remedy = match found.len() {
            1 => format!("Cite {holders}, or quote the words of {id}."),
            _ => format!("Cite one of those, or quote the words of {id}."),
        };
        Err(error(message, remedy))
    }
}
