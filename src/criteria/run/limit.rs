//! The numeric bounds in a criterion, and whether a measured value keeps to them.

use std::cmp::Ordering;

use rust_decimal::Decimal;
use serde_json::Value;

use super::edition::Edition;
use crate::criteria::Criterion;
use crate::feel::parse_number;
use crate::language::quantity::{self, Bound, Dimension, Measure, Quantity, Side, Unit};
use crate::source::pattern;
use crate::wording::{excerpt, list};

pattern!(
    CLAUSE_END,
    r"(?i)[;:]|,\s|\b(?:and|but|when|whenever|if|unless|while|until|after|before|so|because)\b"
);
pattern!(
    NEGATION,
    r"(?i)\b(?:no|not|never|none|nothing|nobody|neither|cannot|without|zero)\b|n['’]t\b"
);
pattern!(
    EXACTLY,
    r"(?i)(?:\b(?:exactly|precisely|equals|equal to)|\s==?)\s*$"
);
// A negation that describes the subject, as in "pages that are not cached", turns no bound round.
pattern!(
    DESCRIBING,
    r"(?i)\b(?:that|which|who)\s+(?:\w+\s+)?(?:no|not|never|cannot|\w+n['’]t)\b|",
    r"\b(?:with|having)\s+(?:no|zero)\b|\bzero-|\bno-|\bnot\s+(?:yet\s+)?\w+ed\b"
);
pattern!(
    DENIED_SUBJECT,
    r"(?i)^\W*(?:no|none|nothing|nobody|neither)\b"
);
pattern!(
    SUBJECT_GOES_ON,
    r"(?i)^\W*no \w*[^\Ws](?: and|, (?:[^,;:]+, )?)$"
);
pattern!(
    TRAILING_MAX,
    r"(?i)\b(\d[\d,.]*(?: \w+){0,2}) max(?:imum)? (on|for|at)\b"
);
pattern!(HAS_VERB, r"(?i)^[^,]*\b(?:is|are|was|were|has|have)\b");
pattern!(WITHOUT, r"(?i)\bwithout\s+(\w+ing\s*$)?");
pattern!(
    AUXILIARY_NOT,
    r"(?i)\b(is|are|was|were|has|have|do|does|must|shall|should|will|may|can) not\b"
);
pattern!(ZERO, r"(?i)(?:^|\s)(?:zero|0) (?:\w+ ){0,2}?\w+s\b");
pattern!(IN, r"(?i)\bin\s*$");
pattern!(OPEN_ENDED, r"(?i)\bor\b|\+|\breach");
pattern!(
    BREACH,
    r"(?i)\b(?:exceed|drop|fall|grow|rise|go|goe|slip|climb)(?:s|ing)?\b"
);
pattern!(JOINED_UNIT, r"\b(\d+)(s|B|min|h|hr)\b");
pattern!(MINUS_BEFORE_CURRENCY, r"((?:^|[\s(:,])[-‐‑‒–−])([^\d\s.])");
pattern!(KEEPING, r"(?i)\b(?:stay|remain|keep)s?\b");

/// As a count of negations, it leaves a bound uncompared.
const UNCLEAR: usize = 2;

/// One bound, or the two ends of a range.
struct Limit {
    /// As the criterion has them.
    words: String,
    unit: Unit,
    /// Empty where the words do not settle which side is allowed.
    ends: Vec<(Bound, Decimal)>,
}

pub struct Measured {
    pub holds: bool,
    pub remark: String,
}

pub fn needs_actual(criterion: &Criterion) -> bool {
    !limits(criterion, Edition::LATEST).is_empty()
}

/// In legal English "2s" and "500B" are references, so the reader needs a space to see a unit.
fn spaced(text: &str) -> String {
    JOINED_UNIT.replace_all(text, "$1 $2").replace('`', "")
}

/// Those in its own words, and then those in the items under it.
fn limits(criterion: &Criterion, edition: Edition) -> Vec<Limit> {
    if edition == Edition::First {
        // Set apart from its amount, a minus is read as a dash.
        let text = MINUS_BEFORE_CURRENCY.replace_all(&criterion.text, "$1 $2");
        return limits_in(&text, criterion.anti);
    }
    let mut limits = limits_in(&criterion.text, criterion.anti);
    let is_denied = criterion.anti || NEGATION.is_match(&criterion.text);
    for item in &criterion.details {
        let mut own = limits_in(item, false);
        // Under "no page does any of these", an item may be what must not happen. A ceiling never is.
        if is_denied && !NEGATION.is_match(item) {
            for limit in own.iter_mut().filter(|it| !it.is_ceiling()) {
                limit.ends.clear();
            }
        }
        limits.append(&mut own);
    }
    limits
}

fn limits_in(text: &str, anti: bool) -> Vec<Limit> {
    let text = spaced(text);
    let text: &str = &TRAILING_MAX.replace_all(&text, "at most $1 $2");
    let quantities = quantity::read(text);
    let groups = quantities.chunk_by(|_, next| next.closes_range);
    let mut limits = Vec::from_iter(groups.filter_map(|ends| limit(text, ends, anti)));
    // "Under 1% over 24 hours" says for how long it is measured.
    let is_period =
        |it: &Limit| it.words.starts_with("over ") && it.unit.dimension() == Some(Dimension::Time);
    if !limits.iter().all(is_period) {
        limits.retain(|it| !is_period(it));
    }
    limits
}

fn exactly(number: Decimal) -> Vec<(Bound, Decimal)> {
    let at = |side| Bound {
        side,
        inclusive: true,
        ambiguous: false,
    };
    vec![(at(Side::Lower), number), (at(Side::Upper), number)]
}

/// "Zero warnings" asks for no measurement, but one that is given must agree.
fn zero(criterion: &Criterion) -> Option<Limit> {
    let found = ZERO.find(&criterion.text)?;
    Some(Limit {
        words: found.as_str().trim().to_owned(),
        unit: Unit::Bare,
        ends: exactly(Decimal::ZERO),
    })
}

fn limit(text: &str, quantities: &[Quantity], anti: bool) -> Option<Limit> {
    let (first, last) = (quantities.first()?, quantities.last()?);
    if matches!(last.unit, Unit::Date | Unit::TimeOfDay) {
        return None;
    }
    let mut start = first.phrase.start;
    let mut ends = Vec::from_iter(quantities.iter().filter_map(|it| it.bound.zip(it.number())));
    if ends.is_empty() {
        start = EXACTLY.find(&text[..start])?.start();
        ends = exactly(first.number()?);
    }
    let words = text[start..last.phrase.end].trim();
    // The reader has applied a negation that touches the bound. One further back is applied here.
    let clause = CLAUSE_END.split(&text[..start]).last().unwrap_or_default();
    // A subject's "no" may reach over a comma or an "and": "no page, image or script is over 1 MB".
    let passed = &text[..start - clause.len()];
    let is_lower = matches!(ends[..], [(bound, _)] if bound.side == Side::Lower);
    let may_reach = is_lower
        && DENIED_SUBJECT.is_match(passed)
        && !HAS_VERB.is_match(passed)
        && negations(clause) == 0;
    let negations = match (may_reach, SUBJECT_GOES_ON.is_match(passed)) {
        (false, _) => negations(clause),
        (true, true) => 1,
        (true, false) => UNCLEAR,
    };
    // In "no error appears in under 2 seconds", the bound may be what is wanted or what is not.
    let is_plain = !NEGATION.is_match(words) && !IN.is_match(clause);
    // An anti-criterion may be worded as the very thing that must not happen.
    let is_bare_anti = anti && !NEGATION.is_match(text) && !KEEPING.is_match(clause);
    let is_breach = BREACH.is_match(clause) || BREACH.is_match(words);
    ends = match ends[..] {
        _ if negations == 0 && !is_bare_anti => ends,
        [(bound, number)] if is_plain && (!bound.inclusive || OPEN_ENDED.is_match(words)) => {
            let is_turned = negations == 1 || negations == 0 && is_breach;
            Vec::from_iter(is_turned.then(|| (bound.negated(), number)))
        }
        [(bound, _)] if negations == 0 && bound.side == Side::Upper => ends,
        _ => Vec::new(),
    };
    Some(Limit {
        words: words.to_owned(),
        unit: last.unit.clone(),
        ends,
    })
}

/// How many negations in the words before a bound apply to it.
fn negations(clause: &str) -> usize {
    // Only "without taking more than" is about the bound, and not "without images".
    let governing = WITHOUT
        .captures_iter(clause)
        .filter(|it| it.get(1).is_some());
    let rest = WITHOUT.replace_all(clause, "");
    // "Is not allowed more than" has a verb of its own, and "pages not cached" has none.
    let rest = AUXILIARY_NOT.replace_all(&rest, "$1 never");
    governing.count()
        + NEGATION
            .find_iter(&DESCRIBING.replace_all(&rest, ""))
            .count()
}

pub fn written(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => list(items.iter().map(written)),
        other => other.to_string(),
    }
}

/// Sets a pass's `actual` against each bound. An error says what to send.
pub fn compare(
    criterion: &Criterion,
    actual: Option<&Value>,
    edition: Edition,
) -> Result<Vec<Measured>, String> {
    let mut limits = limits(criterion, edition);
    if limits.is_empty() && actual.is_some_and(Value::is_number) {
        limits.extend(zero(criterion));
    }
    let values = match actual {
        _ if limits.is_empty() => return Ok(Vec::new()),
        None => &[],
        Some(Value::Array(values)) => &values[..],
        Some(value) => std::slice::from_ref(value),
    };
    if values.len() != limits.len() {
        let bounds = list(limits.iter().map(|it| format!("“{}”", it.words)));
        return Err(match limits.len() {
            1 => format!(
                "it says {bounds}, so a pass needs “actual”: the one value that was measured."
            ),
            all => format!(
                "it says {bounds}, so a pass needs “actual”: a list of the {all} values that were measured, in that order."
            ),
        });
    }
    (limits.iter().zip(values))
        .map(|(limit, value)| limit.measure(value))
        .collect()
}

impl Limit {
    /// "At most 15".
    fn is_ceiling(&self) -> bool {
        matches!(self.ends[..], [(bound, _)] if bound.side == Side::Upper && bound.inclusive)
            && !self.words.starts_with("within")
    }

    fn measure(&self, value: &Value) -> Result<Measured, String> {
        let (given, words) = (written(value), &self.words);
        let shown = excerpt(&given);
        let number = self.read(given.trim()).ok_or_else(|| {
            format!("“{shown}” cannot be set against “{words}”. Give “actual” as one number, in the criterion's unit.")
        })?;
        let holds = self.ends.iter().all(|(bound, end)| match number.cmp(end) {
            Ordering::Equal => bound.inclusive,
            Ordering::Less => bound.side == Side::Upper,
            Ordering::Greater => bound.side == Side::Lower,
        });
        let allowed = match &self.ends[..] {
            [(_, from), (_, to)] if from == to => format!("exactly {from}"),
            ends => list(ends.iter().map(in_words)),
        };
        let remark = match (self.ends.is_empty(), holds) {
            (true, _) => format!(
                "{shown} was not compared, as it is unclear which side of “{words}” is allowed."
            ),
            (false, true) => format!("{shown} is {allowed}."),
            (false, false) => format!("Reported as passing, but {shown} is not {allowed}."),
        };
        Ok(Measured { holds, remark })
    }

    /// A value in this limit's unit. A bare number is taken to be in it already.
    fn read(&self, given: &str) -> Option<Decimal> {
        if let Some(number) = parse_number(given) {
            return Some(number);
        }
        let given = spaced(given);
        let [found] = &quantity::read(&given)[..] else {
            return None;
        };
        // "Under 20" is no measurement.
        let is_plain = found.bound.is_none() && found.span.start == 0;
        let number = found.number().filter(|_| is_plain)?;
        if let Some((from, to)) = milliseconds(&found.unit).zip(milliseconds(&self.unit)) {
            return number.checked_mul(from.into())?.checked_div(to.into());
        }
        let noun = |words: &str| Some(words.split(' ').next()?.trim_end_matches('s').to_owned());
        match (&found.unit, &self.unit) {
            (Unit::Bare, _) => (found.span.end == given.len()).then_some(number),
            (Unit::Count(from), Unit::Count(to)) => (noun(from) == noun(to)).then_some(number),
            (Unit::Count(_), Unit::Bare) => Some(number),
            (from, to) if from == to => Some(number),
            (from, to) => from.measure()?.convert(number, to.measure()?),
        }
    }
}

fn milliseconds(unit: &Unit) -> Option<u32> {
    match unit {
        Unit::Measure(Measure::Minutes) => Some(60_000),
        Unit::Measure(Measure::Hours) => Some(3_600_000),
        Unit::Count(nouns) => match nouns.split(' ').next()? {
            "ms" | "millisecond" | "milliseconds" => Some(1),
            "s" | "sec" | "secs" | "second" | "seconds" => Some(1_000),
            _ => None,
        },
        _ => None,
    }
}

fn in_words((bound, number): &(Bound, Decimal)) -> String {
    let relation = match (bound.side, bound.inclusive) {
        (Side::Lower, true) => "at least",
        (Side::Lower, false) => "more than",
        (Side::Upper, true) => "at most",
        (Side::Upper, false) => "less than",
    };
    format!("{relation} {number}")
}
