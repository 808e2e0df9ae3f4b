//! Numbers, text and `@"..."` literals.

use std::str::Chars;

use super::{Parsed, Parser, leading};
use crate::feel::ast::ExprKind;
use crate::feel::{SyntaxError, Value, number, parse_date, parse_number, temporal};
use crate::wording::excerpt;

impl Parser<'_> {
    pub(super) fn literal(&mut self, length: usize, value: Value) -> Parsed {
        let start = self.position;
        self.advance(length);
        self.node(start, ExprKind::Literal(value))
    }

    pub(super) fn number(&mut self, length: usize) -> Parsed {
        self.refuse_misleading_number(length)?;
        let digits = &self.rest()[..length];
        match parse_number(digits) {
            Some(number) => self.literal(length, number.into()),
            None => Err(SyntaxError::new(
                self.ahead(length),
                number::cannot_be_held(&excerpt(digits)),
            )),
        }
    }

    pub(super) fn string_literal(&mut self) -> Parsed {
        let (text, length) = self.quoted()?;
        self.literal(length, text.as_str().into())
    }

    pub(super) fn temporal_literal(&mut self) -> Parsed {
        let start = self.position;
        self.advance(1);
        if !self.at("\"") {
            return Err(self.unexpected("a date or duration in quotes"));
        }
        let (text, length) = self.quoted()?;
        self.advance(length);
        match parse_date(&text)
            .map(Value::Date)
            .or_else(|| temporal::parse_duration(&text))
        {
            Some(value) => self.node(start, ExprKind::Literal(value)),
            None => Err(SyntaxError::new(
                start..self.previous_end,
                "this is neither a real date nor a duration",
            )
            .remedy("Write `@\"2027-04-01\"` or `@\"P30D\"`. Times of day are not supported.")),
        }
    }

    /// The content of the quoted text ahead, and its length as written.
    pub(super) fn quoted(&self) -> Parsed<(String, usize)> {
        let rest = self.rest();
        let mut characters = rest[1..].chars();
        let mut content = String::new();
        while let Some(character) = characters.next() {
            let consumed = rest.len() - characters.as_str().len();
            match character {
                '"' => return Ok((content, consumed)),
                '\\' => content.push(escape(&mut characters).ok_or_else(|| {
                    let at = self.position + consumed;
                    SyntaxError::new(at - 1..at + 1, "this escape does not name a character")
                        .remedy("Follow `\\u` with four hexadecimal digits, or write `\\\\` for a backslash.")
                })?),
                other => content.push(other),
            }
        }
        let message = if rest.contains(['“', '”']) {
            "this text ends with a curly quote, which does not close it"
        } else {
            "this text has no closing quote"
        };
        Err(SyntaxError::new(self.ahead(rest.len()), message)
            .remedy("End it with a straight `\"`."))
    }
}

/// Reads what follows a backslash. An unknown escape keeps its backslash, as patterns such as `\d` need.
fn escape(characters: &mut Chars) -> Option<char> {
    let mut after = characters.clone();
    let character = match after.next() {
        Some(same @ ('"' | '\'' | '\\')) => same,
        Some('n') => '\n',
        Some('r') => '\r',
        Some('t') => '\t',
        Some('U') => char::from_u32(hexadecimal(&mut after, 6)?)?,
        Some('u') => {
            let first = hexadecimal(&mut after, 4)?;
            char::from_u32(first).or_else(|| {
                after = after.as_str().strip_prefix("\\u")?.chars();
                char::decode_utf16([first as u16, hexadecimal(&mut after, 4)? as u16])
                    .next()?
                    .ok()
            })?
        }
        _ => return Some('\\'),
    };
    *characters = after;
    Some(character)
}

fn hexadecimal(characters: &mut Chars, count: usize) -> Option<u32> {
    (0..count).try_fold(0, |code, _| {
        Some(code * 16 + characters.next()?.to_digit(16)?)
    })
}

/// The digits at the start of `text`.
pub(super) fn digits(text: &str) -> &str {
    leading(text, |c| c.is_ascii_digit())
}

/// The length of the number at the start of `text`, or zero.
pub(super) fn number_length(text: &str) -> usize {
    let extend = |length: usize, markers: &[&str]| {
        let part = markers.iter().find_map(|marker| {
            let count = digits(text[length..].strip_prefix(marker)?).len();
            (count > 0).then_some(marker.len() + count)
        });
        length + part.unwrap_or(0)
    };
    match extend(digits(text).len(), &["."]) {
        0 => 0,
        length => extend(length, &["e", "E", "e-", "E-", "e+", "E+"]),
    }
}
