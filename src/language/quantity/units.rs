//! What a quantity measures, the words for it, and the plain conversions.

use rust_decimal::Decimal;
use strum::VariantArray;

use super::tokens::Tokens;
use crate::language::logic::words::is_among;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Unit {
    /// An ISO code such as `EUR`, or `$` for dollars of no stated country. Cents are read as 0.01.
    Money(String),
    Percent,
    Measure(Measure),
    Age(Measure),
    /// Whole things, with their noun as written: "nights", "family member".
    Count(String),
    /// "Twice", "3 times".
    Multiple,
    /// In hours since midnight.
    TimeOfDay,
    Date,
    /// The words give none.
    Bare,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::Display, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Measure {
    Minutes,
    Hours,
    Days,
    BusinessDays,
    Weeks,
    Fortnights,
    Months,
    Years,
    Centimetres,
    Metres,
    Kilometres,
    Inches,
    Feet,
    Miles,
    Grams,
    Kilograms,
    Tonnes,
    Ounces,
    Pounds,
}

/// Quantities of different dimensions are never the same thing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Dimension {
    Money,
    Share,
    Time,
    Distance,
    Weight,
    Count,
    TimeOfDay,
    Date,
}

impl Unit {
    /// `None` for a bare number, which could be anything.
    pub fn dimension(&self) -> Option<Dimension> {
        Some(match self {
            Self::Money(_) => Dimension::Money,
            Self::Percent => Dimension::Share,
            Self::Measure(measure) | Self::Age(measure) => measure.dimension(),
            Self::Count(_) | Self::Multiple => Dimension::Count,
            Self::TimeOfDay => Dimension::TimeOfDay,
            Self::Date => Dimension::Date,
            Self::Bare => return None,
        })
    }

    pub fn measure(&self) -> Option<Measure> {
        match self {
            Self::Measure(measure) | Self::Age(measure) => Some(*measure),
            _ => None,
        }
    }

    /// Whether it is counted in whole numbers, so that "more than 7" is "8 or more".
    pub fn is_whole(&self) -> bool {
        use Measure::{BusinessDays, Days};
        matches!(
            self,
            Self::Count(_) | Self::Age(_) | Self::Date | Self::Measure(Days | BusinessDays)
        )
    }
}

impl Measure {
    /// The measure that a word in lower case names, in the singular or plural.
    pub fn named(word: &str) -> Option<Self> {
        let singular = word.strip_suffix('s').unwrap_or(word);
        Some(match singular {
            // Milliseconds are not metres.
            _ if word == "ms" => return None,
            "minute" | "min" => Self::Minutes,
            "hour" | "hr" | "h" => Self::Hours,
            "day" => Self::Days,
            "workday" | "weekday" => Self::BusinessDays,
            "week" | "wk" | "workweek" => Self::Weeks,
            "fortnight" => Self::Fortnights,
            "month" | "mo" => Self::Months,
            "year" | "yr" => Self::Years,
            "centimetre" | "centimeter" | "cm" => Self::Centimetres,
            "metre" | "meter" | "m" => Self::Metres,
            "kilometre" | "kilometer" | "km" => Self::Kilometres,
            "inch" | "inche" => Self::Inches,
            "foot" | "feet" | "ft" => Self::Feet,
            "mile" | "mi" => Self::Miles,
            "gram" | "g" => Self::Grams,
            "kilogram" | "kilo" | "kg" => Self::Kilograms,
            "tonne" => Self::Tonnes,
            "ounce" | "oz" => Self::Ounces,
            "pound" | "lb" => Self::Pounds,
            _ => return None,
        })
    }

    pub fn dimension(self) -> Dimension {
        match self.size().0 {
            Self::Centimetres | Self::Inches => Dimension::Distance,
            Self::Grams | Self::Ounces => Dimension::Weight,
            _ => Dimension::Time,
        }
    }

    /// The measure that a remainder is given in, as in "7 hours 30 minutes".
    pub(super) fn remainder(self) -> Option<Self> {
        Some(match self {
            Self::Years => Self::Months,
            Self::Weeks => Self::Days,
            Self::Hours => Self::Minutes,
            Self::Feet => Self::Inches,
            Self::Pounds => Self::Ounces,
            _ => return None,
        })
    }

    /// The smallest measure that it converts to exactly, and how many of those it holds.
    fn size(self) -> (Self, u32) {
        match self {
            Self::Hours => (Self::Minutes, 60),
            Self::Days => (Self::Minutes, 1_440),
            Self::Weeks => (Self::Minutes, 10_080),
            Self::Fortnights => (Self::Minutes, 20_160),
            Self::Years => (Self::Months, 12),
            Self::Metres => (Self::Centimetres, 100),
            Self::Kilometres => (Self::Centimetres, 100_000),
            Self::Feet => (Self::Inches, 12),
            Self::Miles => (Self::Inches, 63_360),
            Self::Kilograms => (Self::Grams, 1_000),
            Self::Tonnes => (Self::Grams, 1_000_000),
            Self::Pounds => (Self::Ounces, 16),
            smallest => (smallest, 1),
        }
    }

    /// A value in another measure. A year is 365 days or 52 weeks; a month is no number of days.
    pub fn convert(self, value: Decimal, to: Self) -> Option<Decimal> {
        let (times, per) = match (self, to) {
            (Self::Years, Self::Days) => (365, 1),
            (Self::Years, Self::Weeks) => (52, 1),
            _ if self.size().0 == to.size().0 => (self.size().1, to.size().1),
            _ => return None,
        };
        let converted = value.checked_mul(times.into())?.checked_div(per.into())?;
        Some(converted.normalize())
    }
}

const CURRENCY_CODES: &str = "usd|eur|gbp|cad|aud|nzd|chf|jpy|cny|inr|sgd|hkd|zar|sek|nok|dkk|pln|\
    czk|brl|mxn|aed|sdr";
/// Words that may stand between a number and its unit.
const QUALIFIERS: &str = "consecutive|continuous|calendar|clear|full|whole|complete|completed|paid|\
    unpaid|additional|further|extra|successive|business|working|work|school|sitting|banking|court|\
    rolling|total|cumulative|preceding|previous|more|ordinary|straight|nautical|tax|taxation|taxable|\
    fiscal|financial|academic|sick|vacation|personal|-";
const WORKING: &str = "business|working|work|school|sitting|banking|court";
/// Words that cannot be the thing counted.
const NOT_NOUNS: &str = "a|an|the|of|or|and|but|to|in|on|at|by|for|from|with|within|per|if|is|are|\
    was|were|be|has|have|had|may|must|shall|will|can|that|which|who|when|where|as|than|then|each|\
    unless|except|before|after|during|under|over|through|inclusive|not|no|plus|up|referred|until|\
    get|gets|receive|receives|pay|pays|do|does|without|upon|into|x";
/// A number after one of these is a place on a scale.
const RANKS: &str = "grade|grades|level|levels|tier|band|class|category|zone|group|score|rating";

/// A currency sign or code that ends just before a token, and where it starts.
pub fn currency_before(tokens: &Tokens, at: usize) -> Option<(Unit, usize)> {
    if let Some(start) = tokens.any_before(at, "rs|rs .") {
        return Some((Unit::Money("INR".to_owned()), start));
    }
    let start = at.checked_sub(1)?;
    let word = tokens.word(start);
    let country = match tokens.before(start, 1) {
        _ if word != "$" => None,
        code if is_among(code, CURRENCY_CODES) => Some(code),
        _ if !tokens.is_joined(start) => None,
        "us" => Some("usd"),
        "a" | "au" => Some("aud"),
        "c" | "ca" | "can" => Some("cad"),
        "nz" => Some("nzd"),
        _ => None,
    };
    match country {
        Some(code) => Some((Unit::Money(code.to_uppercase()), start - 1)),
        None => currency_sign(word).map(|unit| (unit, start)),
    }
}

fn currency_sign(word: &str) -> Option<Unit> {
    let code = match word {
        "$" => "$",
        "€" => "EUR",
        "£" => "GBP",
        "¥" => "JPY",
        "₹" => "INR",
        code if code.len() == 3 && is_among(code, CURRENCY_CODES) => code,
        _ => return None,
    };
    Some(Unit::Money(code.to_uppercase()))
}

/// A unit found after a number.
pub struct Named {
    pub unit: Unit,
    /// What to multiply the number by: 0.01 for cents.
    pub factor: Decimal,
    pub end: usize,
}

pub fn is_unit(tokens: &Tokens, at: usize) -> bool {
    tokens.word(at) != "-" && named(tokens, at).is_some()
}

/// A unit of the lexicon that starts here.
pub fn named(tokens: &Tokens, at: usize) -> Option<Named> {
    let scaled = |unit, factor, end| Some(Named { unit, factor, end });
    let plain = |unit, end| scaled(unit, Decimal::ONE, end);
    let money = |code: &str| Unit::Money(code.to_owned());
    let cent = Decimal::new(1, 2);
    let percent = "%|percent|per cent|per centum|percentage points|percentage point|- percent";
    if let Some(end) = tokens.any(at, percent) {
        return plain(Unit::Percent, end);
    }
    if let Some(end) = tokens.any(at, "basis points|basis point|bps") {
        return scaled(Unit::Percent, cent, end);
    }
    match tokens.word(at) {
        "rupee" | "rupees" => return plain(money("INR"), at + 1),
        "dollar" | "dollars" => return plain(money("$"), at + 1),
        "euro" | "euros" => return plain(money("EUR"), at + 1),
        "pounds" if tokens.word(at + 1) == "sterling" => return plain(money("GBP"), at + 2),
        "cent" | "cents" | "¢" => return scaled(money("$"), cent, at + 1),
        "pence" => return scaled(money("GBP"), cent, at + 1),
        "p" if tokens.is_joined(at) => return scaled(money("GBP"), cent, at + 1),
        "times" | "x" | "×" => return plain(Unit::Multiple, at + 1),
        "anniversary" => return plain(Unit::Measure(Measure::Years), at + 1),
        "birthday" => return plain(Unit::Age(Measure::Years), at + 1),
        _ => {}
    }
    if let Some(unit) = currency_sign(tokens.word(at)).filter(|_| !tokens.is_digits(at + 1)) {
        return plain(unit, at + 1);
    }
    let noun = (at..at + 4).find(|at| !is_among(tokens.word(*at), QUALIFIERS))?;
    let mut measure = Measure::named(tokens.word(noun))?;
    if measure == Measure::Days && (at..noun).any(|at| is_among(tokens.word(at), WORKING)) {
        measure = Measure::BusinessDays;
    }
    match tokens.any(noun + 1, "of age|old|- old|- olds") {
        Some(end) => plain(Unit::Age(measure), end),
        None => plain(Unit::Measure(measure), noun + 1),
    }
}

/// The things counted, such as "family members", and the token after them.
pub fn counted(tokens: &Tokens, at: usize) -> Option<(Unit, usize)> {
    let is_noun = |at: &usize| tokens.is_letters(*at) && !is_among(tokens.word(*at), NOT_NOUNS);
    let run: Vec<usize> = (at..at + 3).take_while(is_noun).collect();
    let plural = |at: &&usize| {
        tokens.word(**at).ends_with('s') || is_among(tokens.word(**at), "children|people|staff")
    };
    let last = *run.iter().find(plural).or(run.get(1)).or(run.first())?;
    let nouns = (at..=last).map(|at| tokens.word(at));
    let nouns: Vec<&str> = nouns.filter(|it| !is_among(it, QUALIFIERS)).collect();
    (!nouns.is_empty()).then(|| (Unit::Count(nouns.join(" ")), last + 1))
}

/// The unit that the words before a number give it: "aged 18", "grade 5".
pub fn introduced(tokens: &Tokens, at: usize) -> Option<Unit> {
    let ages = "age|aged|ages|age of|ages of|turn|turns|turned|aged between|aged under|aged over|\
        aged at least|older than|younger than";
    if tokens.any_before(at, ages).is_some() {
        return Some(Unit::Age(Measure::Years));
    }
    let word = tokens.before(at, 1);
    is_among(word, RANKS).then(|| Unit::Count(word.to_owned()))
}

/// The unit that a table's header gives its column: "Distance (km)".
pub fn in_header(tokens: &Tokens) -> Option<Unit> {
    (0..tokens.count()).find_map(|at| match tokens.word(at) {
        "age" => Some(Unit::Age(Measure::Years)),
        _ if is_among(tokens.before(at, 1), "per|a|each|/") => None,
        _ => named(tokens, at)
            .map(|it| it.unit)
            .filter(|it| *it != Unit::Multiple),
    })
}
