//! What a cell means, once it is read.

use rust_decimal::Decimal;

use super::book::Kind;
use super::{ranges, text, words};
use crate::decision::ValueType;
use crate::feel::{Scope, UnaryTests, Value};
use crate::grid::{self, DateOrder, DecimalMark, Locale};
use crate::wording::excerpt;

#[derive(Debug, Clone, PartialEq)]
pub enum Meaning {
    Any,
    /// FEEL, for the compiler to judge.
    Formula(String),
    OneOf(Vec<Item>),
    NoneOf(Vec<Item>),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Item {
    Is(Point),
    /// It has at least one end.
    Within(Option<End>, Option<End>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct End {
    pub point: Point,
    pub inclusive: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Point {
    /// As written: that of `5%` is 5.
    pub written: Value,
    pub unit: Option<String>,
}

impl From<Value> for Point {
    fn from(written: Value) -> Self {
        Self {
            written,
            unit: None,
        }
    }
}

impl Point {
    pub fn value(&self) -> Value {
        match (&self.written, self.unit.as_deref()) {
            (Value::Number(number), Some("%")) => {
                (number / Decimal::ONE_HUNDRED).normalize().into()
            }
            (value, _) => value.clone(),
        }
    }
}

impl Item {
    fn feel(&self) -> String {
        let pick = |end: &End, closed, open| if end.inclusive { closed } else { open };
        match self {
            Self::Is(point) => point.value().to_string(),
            Self::Within(Some(low), Some(high)) => {
                let (open, close) = (pick(low, "[", "("), pick(high, "]", ")"));
                format!("{open}{}..{}{close}", low.point.value(), high.point.value())
            }
            Self::Within(Some(low), None) => {
                format!("{} {}", pick(low, ">=", ">"), low.point.value())
            }
            Self::Within(None, Some(high)) => {
                format!("{} {}", pick(high, "<=", "<"), high.point.value())
            }
            Self::Within(None, None) => "-".to_owned(),
        }
    }
}

impl Meaning {
    pub fn of(value: Value) -> Self {
        Self::OneOf(vec![Item::Is(value.into())])
    }

    pub fn feel(&self) -> String {
        let listed = || Vec::from_iter(self.items().iter().map(Item::feel)).join(", ");
        match self {
            Self::Any => "-".to_owned(),
            Self::Formula(feel) => feel.clone(),
            Self::OneOf(_) => listed(),
            Self::NoneOf(_) => format!("not({})", listed()),
        }
    }

    /// In the words of the review page, except that no number has a mark between its thousands.
    pub fn in_words(&self, ty: ValueType) -> String {
        let feel = self.feel();
        let words = match (self, self.single()) {
            (Self::Formula(_), _) => return format!("the formula {feel}"),
            (_, Some(point)) if matches!(point.written, Value::Number(_)) => return feel,
            (_, Some(point)) => return point.value().describe(),
            _ => UnaryTests::parse(&feel, &Scope::closed(), &ty.feel())
                .map_or(feel, |it| it.describe()),
        };
        match ty {
            ValueType::Number | ValueType::Days => {
                words.replace(", ", "; ").replace(',', "").replace(';', ",")
            }
            _ => words,
        }
    }

    pub fn items(&self) -> &[Item] {
        match self {
            Self::OneOf(items) | Self::NoneOf(items) => items,
            Self::Any | Self::Formula(_) => &[],
        }
    }

    pub fn points(&self) -> impl Iterator<Item = &Point> {
        let points = self.items().iter().flat_map(|item| match item {
            Item::Is(point) => [Some(point), None],
            Item::Within(low, high) => [low, high].map(|end| end.as_ref().map(|it| &it.point)),
        });
        points.flatten()
    }

    /// Its value, if it is one value and no more.
    pub fn single(&self) -> Option<&Point> {
        match (self, self.items()) {
            (Self::OneOf(_), [Item::Is(point)]) => Some(point),
            _ => None,
        }
    }
}

/// A meaning, or why there is none.
pub type Read = Result<Meaning, String>;

/// How a cell reads under each of the two habits of writing its type.
#[derive(Debug, Clone)]
pub struct Readings {
    /// With a decimal point, or the day first.
    pub one: Read,
    /// With a decimal comma, or the month first.
    pub other: Read,
}

impl Readings {
    /// `is_condition` allows ranges and lists. `known` holds the texts that its column names.
    pub fn of(
        typed: &str,
        kind: Kind,
        ty: ValueType,
        is_condition: bool,
        known: &text::Known,
    ) -> Self {
        let under = |decimal, dates| {
            let locale = Locale {
                decimal: Some(decimal),
                dates: Some(dates),
            };
            read(typed, ty, is_condition, known, locale)
        };
        let one = under(DecimalMark::Point, DateOrder::DayFirst);
        let depends = match ty {
            ValueType::Number | ValueType::Days => typed.contains(['.', ',']),
            ValueType::Date => true,
            ValueType::String | ValueType::Boolean => false,
        };
        let other = match depends && kind == Kind::Text {
            true => under(DecimalMark::Comma, DateOrder::MonthFirst),
            false => one.clone(),
        };
        Self { one, other }
    }

    pub fn any(&self) -> impl Iterator<Item = &Meaning> {
        [&self.one, &self.other].into_iter().flatten()
    }

    /// Its meaning, if that does not turn on the habit.
    pub fn certain(&self) -> Option<&Meaning> {
        let first = self.any().next()?;
        self.any().all(|it| it == first).then_some(first)
    }
}

fn read(
    typed: &str,
    ty: ValueType,
    is_condition: bool,
    known: &text::Known,
    locale: Locale,
) -> Read {
    if let Some(feel) = words::after(typed, words::FORMULA) {
        return Ok(Meaning::Formula(feel.to_owned()));
    }
    if let Some(value) = known.allowed(typed) {
        return Ok(Meaning::of(value.into()));
    }
    if is_condition && words::is_any(typed) {
        return Ok(Meaning::Any);
    }
    if words::is_no_value(typed) {
        return Ok(Meaning::of(Value::Null));
    }
    if is_condition && typed.eq_ignore_ascii_case("has a value") {
        return Ok(Meaning::NoneOf(vec![Item::Is(Value::Null.into())]));
    }
    if is_condition && words::is_otherwise(typed) {
        return Err(format!(
            "“{}” must be the only condition in its row; put it in quotation marks if it is a value",
            excerpt(typed)
        ));
    }
    match (ty, is_condition) {
        (ValueType::String, true) => text::condition(typed, known),
        (ValueType::String, false) => text::value(typed, known).map(Meaning::of),
        (ValueType::Boolean, _) => grid::boolean(typed)
            .map(|it| Meaning::of(it.into()))
            .map_err(|it| it.to_string()),
        (_, true) => ranges::Reader { ty, locale }.condition(typed),
        (_, false) => ranges::Reader { ty, locale }
            .point(typed)
            .map(|it| Meaning::OneOf(vec![Item::Is(it)])),
    }
}
