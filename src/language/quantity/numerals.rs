//! Reads a number written in figures or in words.

use rust_decimal::Decimal;

use super::Amount;
use super::tokens::Tokens;
use crate::language::logic::words::is_among;

const SMALL: &str = "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|\
    fourteen|fifteen|sixteen|seventeen|eighteen|nineteen";
const TENS: &str = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety";
const SMALL_ORDINALS: &str = "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|\
    eleventh|twelfth|thirteenth|fourteenth|fifteenth|sixteenth|seventeenth|eighteenth|nineteenth";
const TENS_ORDINALS: &str =
    "twentieth|thirtieth|fortieth|fiftieth|sixtieth|seventieth|eightieth|ninetieth";
pub const ORDINAL_ENDINGS: &str = "st|nd|rd|th";

pub struct Numeral {
    pub amount: Amount,
    pub form: Form,
    /// The token after it.
    pub end: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Cardinal,
    Ordinal,
    /// "Half" or "two-thirds", of something that may follow.
    Share,
    /// "Twice".
    Multiple,
}

pub fn read(tokens: &Tokens, at: usize) -> Option<Numeral> {
    let numeral = |amount, form, end| Some(Numeral { amount, form, end });
    let number = |value: u64| Amount::Number(value.into());
    match tokens.word(at) {
        "twice" | "double" => return numeral(number(2), Form::Multiple, at + 1),
        "thrice" | "triple" | "treble" => return numeral(number(3), Form::Multiple, at + 1),
        "once"
            if tokens
                .any(at + 1, "a year|a month|a week|a day|per|every|in")
                .is_some() =>
        {
            return numeral(number(1), Form::Multiple, at + 1);
        }
        "time" => {
            let end = tokens.any(at + 1, "and a half|and one - half|- and - a - half")?;
            return numeral(Amount::Number(Decimal::new(15, 1)), Form::Multiple, end);
        }
        _ => {}
    }
    if let Some((above, below, end)) = share(tokens, at) {
        return numeral(fraction(above, below)?, Form::Share, end);
    }
    if let Some((value, end)) = ordinal(tokens, at) {
        return numeral(number(value), Form::Ordinal, end);
    }
    let (whole, end) = figures(tokens, at).or_else(|| words(tokens, at))?;
    // "Two and a half", "1 1/2", "1½".
    let part_at = tokens.skip(end, "and|- and -|-");
    let in_figures = !tokens.is_letters(part_at) && tokens.word(end) != "and";
    if let Some((above, below, end)) = share(tokens, part_at)
        && (in_figures || tokens.any(end.min(part_at - 1), "and|-").is_some())
    {
        let above = whole.checked_mul(below)?.checked_add(above)?;
        return numeral(fraction(above, below)?, Form::Cardinal, end);
    }
    match scale(tokens.word(end)) {
        Some(scale) => {
            let value = whole.checked_mul(scale.into())?.normalize();
            numeral(Amount::Number(value), Form::Cardinal, end + 1)
        }
        None => numeral(Amount::Number(whole), Form::Cardinal, end),
    }
}

fn fraction(above: Decimal, below: Decimal) -> Option<Amount> {
    let value = above.checked_div(below)?.normalize();
    Some(match value.scale() {
        0..=10 => Amount::Number(value),
        _ => Amount::Fraction(above, below),
    })
}

fn place(word: &str, list: &str) -> Option<u64> {
    list.split('|')
        .zip(0..)
        .find(|it| it.0 == word)
        .map(|it| it.1)
}

fn tens(word: &str, list: &str) -> Option<u64> {
    place(word, list).map(|at| 20 + 10 * at)
}

fn scale(word: &str) -> Option<u64> {
    match word {
        "dozen" => Some(12),
        "hundred" => Some(100),
        "thousand" => Some(1_000),
        "lakh" | "lakhs" => Some(100_000),
        "crore" | "crores" => Some(10_000_000),
        "million" => Some(1_000_000),
        "billion" => Some(1_000_000_000),
        _ => None,
    }
}

/// "1,500.25", "1 500", "1'500", "2,50,000", "1.500,25", "2,5" and ".5".
fn figures(tokens: &Tokens, at: usize) -> Option<(Decimal, usize)> {
    let bare_point = tokens.word(at) == "."
        && tokens.is_joined(at + 1)
        && tokens.is_digits(at + 1)
        && (!tokens.is_joined(at) || tokens.before(at, 1) == "$");
    if bare_point {
        return Some((format!("0.{}", tokens.word(at + 1)).parse().ok()?, at + 2));
    }
    if !tokens.is_digits(at) {
        return None;
    }
    let mut digits = tokens.word(at).to_owned();
    let mut end = at + 1;
    let has_digits = |at, count| tokens.is_digits(at) && tokens.word(at).len() == count;
    // One point alone is a decimal point. A second, or a comma after it, shows that it groups.
    let points_group = tokens.joins_digits(end, ".")
        && (tokens.joins_digits(end + 2, ".") && has_digits(end + 3, 3)
            || tokens.joins_digits(end + 2, ",") && tokens.word(end + 3).len() <= 2);
    // Lakhs and crores are grouped in twos, before a last group of three.
    let is_pair = |at| has_digits(at, 2) && tokens.joins_digits(at + 1, ",");
    let in_lakhs =
        |at| is_pair(at) && (has_digits(at + 2, 3) || is_pair(at + 2) && has_digits(at + 4, 3));
    while tokens.word(at).len() <= 3 && digits.len() < 30 {
        let comma = tokens.joins_digits(end, ",");
        let marked =
            comma || tokens.joins_digits(end, "'") || points_group && tokens.joins_digits(end, ".");
        let group = end + usize::from(marked);
        if !(has_digits(group, 3) || comma && in_lakhs(group)) {
            break;
        }
        digits += tokens.word(group);
        end = group + 1;
    }
    let decimal_comma = tokens.joins_digits(end, ",")
        && tokens.word(end + 1).len() <= 2
        && !tokens.joins_digits(end + 2, ",")
        && tokens.before(at, 1) != ",";
    if decimal_comma || tokens.joins_digits(end, ".") {
        digits = format!("{digits}.{}", tokens.word(end + 1));
        end += 2;
    }
    Some((Decimal::from_str_exact(&digits).ok()?.normalize(), end))
}

fn below_hundred(tokens: &Tokens, at: usize) -> Option<(u64, usize)> {
    if let Some(small) = place(tokens.word(at), SMALL) {
        return Some((small, at + 1));
    }
    let tens = tens(tokens.word(at), TENS)?;
    let next = tokens.skip(at + 1, "-");
    Some(match place(tokens.word(next), SMALL) {
        Some(ones @ 1..=9) => (tens + ones, next + 1),
        _ => (tens, at + 1),
    })
}

fn below_thousand(tokens: &Tokens, at: usize) -> Option<(u64, usize)> {
    let article = tokens.word(at) == "a" && scale(tokens.word(at + 1)).is_some();
    let (first, end) = below_hundred(tokens, at).or(article.then_some((1, at + 1)))?;
    let Some(end) = tokens.any(end, "hundred|- hundred") else {
        return Some((first, end));
    };
    let rest = below_hundred(tokens, tokens.skip(end, "and|-"));
    let (rest, end) = rest.unwrap_or((0, end));
    Some((first * 100 + rest, end))
}

/// "Two thousand one hundred and eighty".
fn words(tokens: &Tokens, at: usize) -> Option<(Decimal, usize)> {
    let (mut group, mut end) = below_thousand(tokens, at)?;
    let (mut total, mut last_scale) = (0, u64::MAX);
    while let Some(scale) = scale(tokens.word(end)).filter(|it| (1_000..last_scale).contains(it)) {
        total += group * scale;
        last_scale = scale;
        let next = below_thousand(tokens, tokens.skip(end + 1, "and"));
        // In "between one thousand and two thousand", the second is another number.
        let next = next.filter(|it| self::scale(tokens.word(it.1)).is_none_or(|it| it < scale));
        (group, end) = next.unwrap_or((0, end + 1));
    }
    Some(((total + group).into(), end))
}

pub fn ordinal(tokens: &Tokens, at: usize) -> Option<(u64, usize)> {
    let word = tokens.word(at);
    if tokens.is_digits(at) {
        let marked = tokens.is_joined(at + 1) && is_among(tokens.word(at + 1), ORDINAL_ENDINGS);
        return word.parse().ok().filter(|_| marked).map(|it| (it, at + 2));
    }
    let small = |word| place(word, SMALL_ORDINALS).map(|it| it + 1);
    if let Some(value) = small(word).or(tens(word, TENS_ORDINALS)) {
        return Some((value, at + 1));
    }
    let next = tokens.skip(at + 1, "-");
    Some((tens(word, TENS)? + small(tokens.word(next))?, next + 1))
}

/// A numerator, a denominator and the token after them.
fn share(tokens: &Tokens, at: usize) -> Option<(Decimal, Decimal, usize)> {
    let found = |above: u64, below: u64, end| Some((above.into(), below.into(), end));
    match tokens.word(at) {
        "½" | "half" => return found(1, 2, at + 1),
        "¼" => return found(1, 4, at + 1),
        "¾" => return found(3, 4, at + 1),
        "⅓" => return found(1, 3, at + 1),
        "⅔" => return found(2, 3, at + 1),
        _ => {}
    }
    if tokens.is_digits(at) && tokens.joins_digits(at + 1, "/") {
        let (above, below) = (
            tokens.word(at).parse().ok()?,
            tokens.word(at + 2).parse().ok()?,
        );
        let proper = above < below && below <= 365 && !tokens.joins_digits(at + 3, "/");
        let end = tokens.skip(at + 3, "th|ths|rd|rds");
        return found(above, below, end).filter(|_| proper);
    }
    let article = tokens.word(at) == "a";
    let above = place(tokens.word(at), SMALL).or(article.then_some(1))?;
    let next = tokens.skip(at + 1, "-");
    let name = tokens.word(next);
    let below = match name.strip_suffix('s').unwrap_or(name) {
        "half" => return found(above, 2, next + 1),
        "quarter" => 4,
        "hundredth" => 100,
        name => place(name, SMALL_ORDINALS).filter(|at| *at > 1)? + 1,
    };
    // "A third party" and "two quarters" are not fractions.
    let hyphenated = next > at + 1;
    let partitive = tokens.word(next + 1) == "of" || tokens.before(at, 1) == "and" && below == 4;
    found(above, below, next + 1).filter(|_| hyphenated || partitive)
}
