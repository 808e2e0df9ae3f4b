//! Numbers as they are typed and formatted: grouped, signed, and with a currency or per cent sign.

use std::sync::LazyLock;

use regex::Regex;
use rust_decimal::Decimal;

use super::{CellError, DecimalMark, Locale};
use crate::feel::parse_number;
use crate::wording::excerpt;

const CURRENCY: &str = r"(?:[A-Z]{1,2}\$|\p{Sc}|USD|EUR|GBP|CHF|CAD|AUD|NZD|JPY|CNY|INR|SEK|NOK|DKK|PLN|CZK|ZAR|BRL|MXN|SGD|HKD|kr\.?|zł)";

#[derive(Debug, Clone, PartialEq)]
pub struct Amount {
    /// As written: that of `5%` is 5.
    pub value: Decimal,
    /// `%`, or a currency's sign or code.
    pub unit: Option<String>,
}

impl Locale {
    /// A currency sign is passed over. A percentage is refused, since `5%` may be meant as 5 or 0.05.
    pub fn number(self, text: &str) -> Result<Decimal, CellError> {
        let amount = self.amount(text)?;
        match amount.unit.as_deref() {
            Some("%") => Err(CellError::Percentage(excerpt(text.trim()))),
            _ => Ok(amount.value),
        }
    }

    pub fn amount(self, text: &str) -> Result<Amount, CellError> {
        static AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
            let digits = r"[.,]?[0-9](?:[0-9.,'’\s]*[0-9])?";
            let pattern = format!(
                r"^([-+−]?)(?:({CURRENCY})\s*([-−]?))?({digits})([eE][-+]?[0-9]+)?\s*(%|{CURRENCY})?$"
            );
            Regex::new(&pattern).expect("the pattern is valid")
        });
        let typed = || excerpt(text.trim());
        let found = AMOUNT.captures(text.trim());
        let found = found.ok_or_else(|| CellError::NotNumber(typed()))?;
        let part = |at| found.get(at).map_or("", |it| it.as_str());
        let twice = |a, b| !part(a).is_empty() && !part(b).is_empty();
        if twice(1, 3) || twice(2, 6) {
            return Err(CellError::NotNumber(typed()));
        }
        let is_negative = [part(1), part(3)].iter().any(|it| it.contains(['-', '−']));
        let sign = if is_negative { "-" } else { "" };
        let read = |mark| Some(format!("{sign}{}{}", ungrouped(part(4), mark)?, part(5)));
        let (with_point, with_comma) = (read(DecimalMark::Point), read(DecimalMark::Comma));
        let digits = match (self.decimal, with_point, with_comma) {
            (_, None, None) => return Err(CellError::NotNumber(typed())),
            (None, Some(with_point), Some(with_comma)) if with_point != with_comma => {
                let shown = |digits: String| {
                    parse_number(&digits).map_or(digits, |it| it.normalize().to_string())
                };
                return Err(CellError::AmbiguousNumber {
                    typed: typed(),
                    with_point: shown(with_point),
                    with_comma: shown(with_comma),
                });
            }
            (None | Some(DecimalMark::Point), Some(digits), _)
            | (None | Some(DecimalMark::Comma), _, Some(digits)) => digits,
            (Some(mark), ..) => return Err(CellError::OtherMark(typed(), mark)),
        };
        let unit = found.get(2).or(found.get(6));
        Ok(Amount {
            value: parse_number(&digits).ok_or_else(|| CellError::TooLong(typed()))?,
            unit: unit.map(|it| it.as_str().to_owned()),
        })
    }
}

/// Whether a number in the text has an exponent that enlarges it. `1E5` is as likely a code, and
/// `1.23E+11` is all that a spreadsheet saves of a long one.
pub(crate) fn may_be_code(text: &str) -> bool {
    static EXPONENT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[0-9][eE]\+?[0-9]").expect("the pattern is valid"));
    EXPONENT.is_match(text)
}

/// The digits with a point and no grouping, if they can be a number under this decimal mark.
fn ungrouped(digits: &str, mark: DecimalMark) -> Option<String> {
    let is_digit = |c: char| c.is_ascii_digit();
    if digits.chars().all(is_digit) {
        return Some(digits.to_owned());
    }
    let mark = match mark {
        DecimalMark::Point => '.',
        DecimalMark::Comma => ',',
    };
    let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
    let spacers = whole.chars().filter(|c| !is_digit(*c));
    let spacers = Vec::from_iter(spacers.map(|c| if c.is_whitespace() { ' ' } else { c }));
    let groups = Vec::from_iter(whole.split(|c| !is_digit(c)));
    let is_grouped = match groups.as_slice() {
        [first, middle @ .., last] => {
            let all_are = |length| middle.iter().all(|group| group.len() == length);
            // India groups by twos above the thousands: 12,34,567.
            let in_step = all_are(3) || (all_are(2) && first.len() < 3 && spacers[0] == ',');
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && last.len() == 3
                && in_step
                && spacers.iter().all(|it| *it == spacers[0])
        }
        _ => true,
    };
    let point = if fraction.is_empty() { "" } else { "." };
    (is_grouped && fraction.chars().all(is_digit))
        .then(|| format!("{}{point}{fraction}", groups.concat()))
}
