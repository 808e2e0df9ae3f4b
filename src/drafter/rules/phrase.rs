//! Words with their code spans and quotations set aside, and the names that words give.

use pulldown_cmark::{Event, Parser};

use super::Gap;
use super::parse::{BUILT_INS, is_name};
use crate::language::logic::words::is_among;
use crate::source::{Clause, Role, Source, pattern};
use crate::wording::single_spaced;

/// Each literal stands in the words as one character, counted from here.
const FIRST_MASK: u32 = 0xE000;
const MASKS: std::ops::RangeInclusive<char> = '\u{E000}'..='\u{F8FF}';
const MAX_NAME_WORDS: usize = 12;
const FILLER: &str =
    "a|an|the|be|is|are|all|every|each|any|we|you|it|they|its|their|your|our|ever|always|also";

const UNNAMED: Gap = Gap::unsupported("It does not say plainly enough what is to be tested.");
const TOO_LONG: Gap =
    Gap::unsupported("It says more than one test can. State each requirement on its own.");

pattern!(LITERAL, r#"`([^`]+)`|"([^"]+)"|“([^”]+)”|\B'([^'\s]+)'\B"#);
pattern!(FIGURE, r"^(?:[<>≤≥]=? ?)?\$?[0-9][0-9.,]* ?[A-Za-z%]*$");
pattern!(BOX, r"^\[[ xX]\] *");
pattern!(ENDING, r"[.!?;] +");
pattern!(ABBREVIATION, r"(?i)\b(?:e\.g|i\.e|vs|max|min|approx|incl)$");

/// The code spans and quotations of some words, which are values and never grammar.
#[derive(Default)]
pub struct Literals(Vec<String>);

impl Literals {
    pub fn mask(&mut self, text: &str) -> String {
        let text = text.replace(|c| MASKS.contains(&c), "\u{fffd}");
        let masked = LITERAL.replace_all(&text, |found: &regex::Captures<'_>| {
            let inner = found.iter().skip(1).flatten().next();
            let inner = inner.map_or("", |it| it.as_str());
            if found.get(1).is_some() && FIGURE.is_match(inner) {
                return inner.to_owned();
            }
            let mask = (FIRST_MASK..).nth(self.0.len()).and_then(char::from_u32);
            self.0.push(inner.to_owned());
            String::from(mask.filter(|it| MASKS.contains(it)).unwrap_or('\u{fffd}'))
        });
        masked.into_owned()
    }

    /// The literal that these words are, if they are no more than one.
    pub fn get(&self, words: &str) -> Option<&str> {
        let mask = words.parse::<char>().ok().filter(|it| MASKS.contains(it))?;
        let found = self.0.get((u32::from(mask) - FIRST_MASK) as usize);
        found.map(String::as_str)
    }

    pub fn unmask(&self, text: &str, quote: &str) -> String {
        let restore = |c: char| match self.get(&c.to_string()) {
            Some(literal) => format!("{quote}{literal}{quote}"),
            None => c.to_string(),
        };
        text.chars().map(restore).collect()
    }

    /// The words that tell, in lower case.
    pub fn words(&self, text: &str) -> Vec<String> {
        let plain = self.unmask(text, " ").to_lowercase();
        let plain = plain.replace("'s ", " ").replace("n't", " not");
        let words = plain.split(|c: char| !c.is_alphanumeric());
        let telling = words.filter(|it| !it.is_empty() && !is_among(it, FILLER));
        telling.map(str::to_owned).collect()
    }

    /// A parameter that has all the telling words, since one that dropped some would ask less.
    pub fn name(&self, text: &str) -> Result<String, Gap> {
        let mut words = self.words(text);
        words.dedup();
        let name = words.join("_");
        match words.len() {
            0 => Err(UNNAMED),
            _ if !name.is_ascii() => Err(UNNAMED),
            length if length > MAX_NAME_WORDS => Err(TOO_LONG),
            _ if !is_name(&name) || BUILT_INS.contains(&name.as_str()) => Ok(format!("the_{name}")),
            _ => Ok(name),
        }
    }
}

/// A clause's words, with the backticks that [`Clause::words`] has lost.
pub fn marked(source: &Source, clause: &Clause) -> String {
    if clause.role == Role::TableRow {
        let cells = source.cells(clause);
        return cells.join("; ");
    }
    let verbatim = source
        .verbatim(clause)
        .trim_start_matches(['>', ' ', '\t', '\n', '\r']);
    let mut text = String::new();
    match verbatim
        .strip_prefix(&clause.label)
        .filter(|it| it.contains('`'))
    {
        None => text.push_str(&clause.words),
        Some(body) => {
            let lines = body
                .split(['\n', '\r'])
                .map(|it| it.trim_start_matches(['>', ' ', '\t']));
            let line = Vec::from_iter(lines).join(" ");
            for event in Parser::new(line.trim()) {
                match event {
                    Event::Code(code) => text.extend(["`", &code, "`"]),
                    Event::Text(words) | Event::InlineHtml(words) => text.push_str(&words),
                    _ => {}
                }
            }
        }
    }
    let text = single_spaced(&text);
    BOX.replace(&text, "").replace('’', "'")
}

/// A semicolon ends one too.
pub fn sentences(text: &str) -> Vec<&str> {
    let mut literals = LITERAL.find_iter(text).peekable();
    let (mut found, mut start, mut read, mut open) = (Vec::new(), 0, 0, 0);
    for ending in ENDING.find_iter(text) {
        while literals.next_if(|it| it.end() <= ending.start()).is_some() {}
        let is_quoted = (literals.peek()).is_some_and(|it| it.start() < ending.start());
        let before = &text[read..ending.start()];
        open = (open + before.matches('(').count()).saturating_sub(before.matches(')').count());
        read = ending.end();
        if !is_quoted && open == 0 && !ABBREVIATION.is_match(before) {
            found.push(text[start..read].trim());
            start = read;
        }
    }
    found.push(text[start..].trim());
    found.retain(|it| !it.is_empty());
    found
}
