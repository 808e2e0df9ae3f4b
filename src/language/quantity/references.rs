//! Finds the numbers that name something and measure nothing: "section 12(2)", "Act 2003", "SF-182".

use super::tokens::Tokens;
use super::units;
use crate::language::logic::words::is_among;

/// What a number after one of these names. Each may be in the plural.
const PARTS: &str = "section|subsection|article|paragraph|subparagraph|clause|subclause|regulation|\
    subregulation|rule|subrule|part|subpart|chapter|subchapter|division|subdivision|schedule|annex|\
    appendix|title|item|table|column|row|form|page|note|footnote|figure|exhibit|attachment|step|\
    version|directive|recital|point|phase|volume|publication|circular|§|¶|#";
const ABBREVIATIONS: &str = "s|ss|sec|art|para|reg|sch|ch|c|cl|pt|no|p|pp|ext|stat|l";
/// A year after one of these is part of a title.
const TITLES: &str = "act|acts|code|order|determination|ordinance|convention|instrument|rules|\
    regulations|measure|bill|act of|code of|act ,|regulations ,|amendments of|convention of";
const CODES: &str = "usc|cfr|u . s . c .|c . f . r .|fr|stat .";
/// The most tokens in one name, such as `1302.12(a)(1)(iv)`.
const LONGEST: usize = 40;

/// The token after a name or a list of names, if one starts here.
pub fn end(tokens: &Tokens, at: usize) -> Option<usize> {
    if !tokens.is_digits(at) {
        return spelled_out(tokens, at);
    }
    if is_measured(tokens, at) {
        return None;
    }
    if let Some(section) = tokens.any(at + 1, CODES) {
        return Some(section);
    }
    if follows_part(tokens, at) || tokens.any_before(at, CODES).is_some() {
        return Some(list_end(tokens, at));
    }
    let titled = tokens.word(at).len() == 4 && tokens.any_before(at, TITLES).is_some();
    let dated_title =
        tokens.word(at).len() == 4 && is_among(tokens.word(at + 1), "act|regulations");
    (titled || dated_title || is_label(tokens, at) || is_code(tokens, at))
        .then(|| name_end(tokens, at))
}

/// "Part Two".
fn spelled_out(tokens: &Tokens, at: usize) -> Option<usize> {
    let capitals = |at| tokens.written(at).starts_with(char::is_uppercase);
    (at > 0 && capitals(at) && capitals(at - 1) && is_among(tokens.before(at, 1), PARTS))
        .then_some(at + 1)
}

/// In "any item 10 kg or heavier" the number is a quantity, whatever stands before it.
fn is_measured(tokens: &Tokens, at: usize) -> bool {
    let grouped = tokens.joins_digits(at + 1, ".") || tokens.joins_digits(at + 1, ",");
    let end = if grouped { at + 3 } else { at + 1 };
    units::is_unit(tokens, end) && !is_prefixed(tokens, at)
}

fn follows_part(tokens: &Tokens, at: usize) -> bool {
    let word = tokens.before(at, 1);
    let dotted = word == ".";
    let back = 1 + usize::from(dotted);
    let possessive = tokens.before(at, back + 1) == "'";
    let sentence_end = dotted && tokens.before(at, 2).len() == 1 && tokens.before(at, 3) == ".";
    is_among(word, PARTS)
        || word.strip_suffix('s').is_some_and(|it| is_among(it, PARTS))
        || is_among(tokens.before(at, back), ABBREVIATIONS) && !possessive && !sentence_end
}

/// "(2)", standing for a subsection.
fn is_label(tokens: &Tokens, at: usize) -> bool {
    let close = at
        + if tokens.joins_digits(at + 1, ".") {
            3
        } else {
            1
        };
    tokens.before(at, 1) == "(" && tokens.word(close) == ")"
}

/// "B12", "SF-182".
fn is_prefixed(tokens: &Tokens, at: usize) -> bool {
    if !tokens.is_joined(at) {
        return false;
    }
    if tokens.is_letters(at - 1) {
        return units::currency_before(tokens, at).is_none();
    }
    let capitals = |word: &str| word.chars().all(char::is_uppercase);
    tokens.before(at, 1) == "-" && tokens.is_joined(at - 1) && capitals(tokens.written(at - 2))
}

/// "401(k)", "4.2.1", "261/2004", "12A", and telephone numbers.
fn is_code(tokens: &Tokens, at: usize) -> bool {
    let next = tokens.word(at + 1);
    let thrice = |mark| tokens.joins_digits(at + 1, mark) && tokens.joins_digits(at + 3, mark);
    let suffixed = tokens.is_joined(at + 1)
        && (next == "(" && tokens.word(at + 3) == ")"
            || tokens.is_letters(at + 1)
                && !is_among(next, "st|nd|rd|th|k|m|bn|x|am|pm|p|c")
                && !is_among(next, "ms|sec|secs|kb|mb|gb|tb|kib|mib|gib|px|rps|fps"));
    let serial = tokens.joins_digits(at + 1, "/") && tokens.word(at + 2).len() > 3;
    // "1.250.000" is an amount.
    let dotted = thrice(".") && [2, 4].iter().any(|by| tokens.word(at + by).len() != 3);
    is_prefixed(tokens, at) || suffixed || serial || dotted || thrice("-") || thrice("/")
}

fn name_end(tokens: &Tokens, at: usize) -> usize {
    let mut end = at + 1;
    while end < at + LONGEST && tokens.is_joined(end) {
        let inside = match tokens.word(end) {
            "(" | ")" => true,
            "." | "-" | "/" => tokens.is_joined(end + 1),
            _ => tokens.is_digits(end) || tokens.is_letters(end),
        };
        if !inside {
            break;
        }
        end += 1;
    }
    end
}

/// "Sections 3, 4 and 7 to 9".
fn list_end(tokens: &Tokens, at: usize) -> usize {
    let plural = tokens.before(at, 1).ends_with(['s', '§']);
    let mut end = name_end(tokens, at);
    while let Some(next) = tokens.any(end, ",|and|or|to|through|, and|, or|-") {
        // "Under section 4, 10 employees" names one section.
        let ends_phrase = tokens.word(end) == ","
            && !plural
            && tokens.is_letters(next + 1)
            && !is_among(tokens.word(next + 1), "and|or");
        let bounded = tokens.any(next + 1, "or more|or less|or fewer").is_some();
        if !tokens.is_digits(next) || is_measured(tokens, next) || ends_phrase || bounded {
            break;
        }
        end = name_end(tokens, next);
    }
    end
}
