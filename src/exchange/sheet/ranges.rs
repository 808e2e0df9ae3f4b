//! Conditions on numbers and dates as people write them: `18-65`, `65+`, `over 5 up to 10`, `[1..5)`.

use std::cmp::Ordering;
use std::sync::LazyLock;

use regex::Regex;

use super::meaning::{End, Item, Meaning, Point, Read};
use super::words::{self, after};
use crate::decision::ValueType;
use crate::feel::Value;
use crate::grid::{DecimalMark, Locale};
use crate::wording::{excerpt, single_spaced};

/// No range is longer, and each place where one could be divided is tried.
const MAX_ITEM_BYTES: usize = 120;
/// They begin a condition, but do not say exactly where it ends.
const VAGUE_LEADS: [&str; 6] = ["until ", "till ", "since ", "about ", "around ", "between "];
const UNITS: [&str; 14] = [
    "day", "week", "month", "year", "hour", "minute", "night", "mile", "point", "kg", "km", "lb",
    "cm", "kwh",
];

/// Words for one end of a range. Where one phrase begins another, the longer comes first.
struct Bound {
    is_low: bool,
    inclusive: bool,
    before: &'static [&'static str],
    after: &'static [&'static str],
}

const BOUNDS: [Bound; 4] = [
    Bound {
        is_low: true,
        inclusive: true,
        before: &[
            ">=",
            "=>",
            "≥",
            "at least ",
            "greater than or equal to ",
            "more than or equal to ",
            "not under ",
            "not below ",
            "no less than ",
            "not less than ",
            "no fewer than ",
            "from ",
            "on or after ",
            "min ",
            "minimum ",
        ],
        after: &[
            "+",
            " or more",
            " or over",
            " or above",
            " or older",
            " or higher",
            " or later",
            " or after",
            " and over",
            " and above",
            " and up",
            " and older",
            " onwards",
        ],
    },
    Bound {
        is_low: true,
        inclusive: false,
        before: &[
            ">",
            "over ",
            "above ",
            "more than ",
            "greater than ",
            "higher than ",
            "longer than ",
            "exceeding ",
            "in excess of ",
            "older than ",
            "later than ",
            "after ",
        ],
        after: &[],
    },
    Bound {
        is_low: false,
        inclusive: true,
        before: &[
            "<=",
            "=<",
            "≤",
            "at most ",
            "no more than ",
            "not more than ",
            "less than or equal to ",
            "not over ",
            "not above ",
            "not exceeding ",
            "within ",
            "upto ",
            "up to and including ",
            "up to ",
            "on or before ",
            "no later than ",
            "max ",
            "maximum ",
        ],
        after: &[
            " or less",
            " or fewer",
            " or under",
            " or below",
            " or younger",
            " or lower",
            " or earlier",
            " or before",
            " and under",
            " and below",
        ],
    },
    Bound {
        is_low: false,
        inclusive: false,
        before: &[
            "<",
            "under ",
            "below ",
            "less than ",
            "fewer than ",
            "lower than ",
            "shorter than ",
            "younger than ",
            "earlier than ",
            "before ",
            "up to but not including ",
        ],
        after: &[],
    },
];

/// The words that come before one end of a range, with whether it is the lower and is included.
pub fn leads() -> impl Iterator<Item = (&'static str, bool, bool)> {
    let bounds: &'static [Bound] = &BOUNDS;
    bounds.iter().flat_map(|bound| {
        (bound.before.iter()).map(move |lead| (*lead, bound.is_low, bound.inclusive))
    })
}

/// The unit of time, length or the like that a word names.
pub fn measure(word: &str) -> Option<&'static str> {
    let word = word.to_ascii_lowercase();
    let singular = word.strip_suffix('s').unwrap_or(&word);
    UNITS.into_iter().find(|it| *it == singular)
}

/// Whether text sets out as a number or a bound does, readable or not.
pub fn looks_numeric(text: &str) -> bool {
    let rest = leads()
        .map(|(lead, ..)| lead)
        .chain(VAGUE_LEADS)
        .filter_map(|lead| after(text, lead))
        .min_by_key(|it| it.len());
    let rest = rest
        .unwrap_or(text)
        .trim_start_matches(|c: char| !c.is_alphanumeric());
    rest.starts_with(|c: char| c.is_ascii_digit())
}

/// One value, bound or range as FEEL, where that loses no unit. It is for a form, in which a comma
/// only ever groups thousands.
pub(crate) fn range_as_feel(typed: &str, ty: ValueType) -> Option<String> {
    let locale = Locale {
        decimal: Some(DecimalMark::Point),
        dates: None,
    };
    let meaning = Reader { ty, locale }.condition(typed).ok()?;
    let is_certain = match (&meaning, meaning.items()) {
        // On its own, `100,200` could as well be two values.
        (Meaning::OneOf(_), [Item::Is(_)]) => !typed.contains(','),
        (Meaning::OneOf(_), [Item::Within(..)]) => true,
        _ => false,
    };
    (is_certain && meaning.points().all(|it| it.unit.is_none())).then(|| meaning.feel())
}

#[derive(Clone, Copy)]
pub struct Reader {
    pub ty: ValueType,
    pub locale: Locale,
}

impl Reader {
    /// Reads only the numbers that are the same under either decimal mark.
    pub const NUMBERS: Self = Self {
        ty: ValueType::Number,
        locale: Locale {
            decimal: None,
            dates: None,
        },
    };

    pub fn condition(self, typed: &str) -> Read {
        static NAMED_BOUND: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^(<=|>=|<|>)\s*(\p{L}[\p{L}_ ]*)$").expect("the pattern is valid")
        });
        let text = single_spaced(typed);
        let negated = || {
            let rest =
                (words::EXCEPT.into_iter().chain(["not"])).find_map(|word| after(&text, word))?;
            let bracketed = rest.strip_prefix('(').and_then(|it| it.strip_suffix(')'));
            let items = bracketed
                .and_then(|it| self.list(it))
                .or_else(|| self.list(rest));
            items.map(Meaning::NoneOf)
        };
        let Some(meaning) = self.list(&text).map(Meaning::OneOf).or_else(negated) else {
            if let Some((_, [sign, name])) = NAMED_BOUND.captures(&text).map(|it| it.extract()) {
                return Ok(Meaning::Formula(format!("{sign} {}", words::name_of(name))));
            }
            return Err(match (self.ty, self.point(&text)) {
                (ValueType::Date, Err(problem)) => problem,
                _ => format!(
                    "“{}” is not a number or a condition such as “>= 18”, “18 to 65” or “any”",
                    excerpt(typed)
                ),
            });
        };
        let is_backwards = |item: &Item| matches!(item, Item::Within(Some(low), Some(high)) if low.point.value().order(&high.point.value()) == Some(Ordering::Greater));
        match meaning.items().iter().any(is_backwards) {
            true => Err(format!(
                "“{}” is a range that ends before it starts",
                excerpt(typed)
            )),
            false => Ok(meaning),
        }
    }

    pub fn point(self, text: &str) -> Result<Point, String> {
        if self.ty == ValueType::Date {
            let feel = after(text, "date(\"").and_then(|it| it.strip_suffix("\")"));
            let date = self.locale.date(feel.unwrap_or(text));
            return date
                .map(|it| Value::Date(it).into())
                .map_err(|it| it.to_string());
        }
        let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let unit = measure(&text[digits.len()..]);
        let amount = self
            .locale
            .amount(if unit.is_some() { digits } else { text });
        let amount = amount.map_err(|it| it.to_string())?;
        if unit.is_some() && amount.unit.is_some() {
            return Err(format!("“{}” has two units", excerpt(text)));
        }
        Ok(Point {
            written: amount.value.into(),
            unit: amount.unit.or(unit.map(str::to_owned)),
        })
    }

    fn list(self, text: &str) -> Option<Vec<Item>> {
        let split = |separator: &str| {
            let pieces = text.contains(separator).then(|| text.split(separator))?;
            let lists: Option<Vec<_>> = pieces.map(|piece| self.list(piece.trim())).collect();
            Some(lists?.concat())
        };
        // The other separators are also found within an item, as in `April 1, 2027 or later`.
        if text.contains(';') {
            return split(";");
        }
        (self.item(text).map(|item| vec![item]))
            .or_else(|| [", ", " or ", " OR "].into_iter().find_map(split))
            .or_else(|| self.tight_list(text))
    }

    /// `1,2,3`. Between two digits, the comma of `> 2,5` or `0,05` is no part of a list.
    fn tight_list(self, text: &str) -> Option<Vec<Item>> {
        let pieces = text
            .contains(',')
            .then(|| Vec::from_iter(text.split(',')))?;
        let items = pieces
            .iter()
            .map(|it| self.item(it))
            .collect::<Option<Vec<_>>>()?;
        let is_digit = |c: char| c.is_ascii_digit();
        let between_digits = pieces
            .windows(2)
            .any(|it| it[0].ends_with(is_digit) && it[1].starts_with(is_digit));
        let is_fraction = |piece: &&str| {
            piece
                .strip_prefix('0')
                .is_some_and(|it| it.starts_with(is_digit))
        };
        let is_open = |item: &Item| match item {
            Item::Is(point) => point.unit.is_some(),
            Item::Within(low, high) => low.is_none() || high.is_none(),
        };
        (!between_digits || !(pieces.iter().any(is_fraction) || items.iter().any(is_open)))
            .then_some(items)
    }

    fn item(self, text: &str) -> Option<Item> {
        let text = (text.len() <= MAX_ITEM_BYTES).then(|| text.trim())?;
        if words::is_no_value(text) {
            return Some(Item::Is(Value::Null.into()));
        }
        let bare = ["==", "=", "exactly "]
            .iter()
            .find_map(|it| after(text, it));
        if let Ok(point) = self.point(bare.unwrap_or(text)) {
            return Some(Item::Is(point));
        }
        match self.bound(text) {
            Some((true, low)) => return Some(Item::Within(Some(low), None)),
            Some((false, high)) => return Some(Item::Within(None, Some(high))),
            None => {}
        }
        let (mut low, mut high) = self.bracketed(text).or_else(|| self.range(text))?;
        // `5-10%` and `$5 to 10` name their unit once.
        low.point.unit = low.point.unit.or(high.point.unit.clone());
        high.point.unit = high.point.unit.or(low.point.unit.clone());
        Some(Item::Within(Some(low), Some(high)))
    }

    fn end(self, text: &str, inclusive: bool) -> Option<End> {
        let point = self.point(text.trim()).ok()?;
        Some(End { point, inclusive })
    }

    /// One end, and whether it is the lower.
    fn bound(self, text: &str) -> Option<(bool, End)> {
        BOUNDS.iter().find_map(|bound| {
            let led = bound.before.iter().filter_map(|words| after(text, words));
            let trailed = bound.after.iter().filter_map(|words| {
                let (rest, end) = text.split_at_checked(text.len().checked_sub(words.len())?)?;
                end.eq_ignore_ascii_case(words).then_some(rest)
            });
            let end = led
                .chain(trailed)
                .find_map(|rest| self.end(rest, bound.inclusive))?;
            Some((bound.is_low, end))
        })
    }

    /// FEEL's ranges, and `18 <= age < 65`.
    fn bracketed(self, text: &str) -> Option<(End, End)> {
        static FORMS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
            [
                r"^(?<a>[\[\](])(?<low>.+?)\.\.(?<high>.+)(?<b>[\[\])])$",
                r"^(?<low>[^<≤]+)(?<a><=|≤|<) ?[\p{L}_? ]+(?<b><=|≤|<)(?<high>.+)$",
            ]
            .map(|it| Regex::new(it).expect("the pattern is valid"))
        });
        let found = FORMS.iter().find_map(|form| form.captures(text))?;
        let low = self.end(&found["low"], matches!(&found["a"], "[" | "<=" | "≤"))?;
        Some((
            low,
            self.end(&found["high"], matches!(&found["b"], "]" | "<=" | "≤"))?,
        ))
    }

    fn range(self, text: &str) -> Option<(End, End)> {
        const THROUGH: [&str; 6] = ["to ", "through ", "..", "-", "–", "—"];
        let between = after(text, "between ");
        let text = between.unwrap_or(text);
        let side = |text: &str, is_low: bool, may_be_bare: bool| match self.bound(text) {
            Some((found, end)) => (found == is_low).then_some(end),
            None => self.end(text, true).filter(|_| may_be_bare),
        };
        let divided = |(at, _): (usize, &str)| {
            let (left, right) = (text[..at].trim(), text[at..].trim());
            let through = THROUGH.iter().find_map(|word| after(right, word));
            let and = ["and ", "but ", "& "]
                .iter()
                .find_map(|word| after(right, word));
            let is_span = through.is_some() || (and.is_some() && between.is_some());
            let low = side(left, true, is_span || and.is_none())?;
            Some((low, side(through.or(and).unwrap_or(right), false, is_span)?))
        };
        text.match_indices([' ', '.', '-', '–', '—'])
            .find_map(divided)
    }
}
