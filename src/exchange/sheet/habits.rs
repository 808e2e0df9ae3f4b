//! Reads the cells of the inputs and outputs, under the habits that the whole table shows.

use std::collections::{HashMap, HashSet};

use super::body::Body;
use super::book::{Cell, Kind, Row};
use super::columns::Column;
use super::meaning::{Meaning, Read, Readings};
use super::words::Attribute;
use super::{Answers, Basis, Reading, Role, Setting};
use crate::decision::ValueType;
use crate::grid::{self, DateOrder, DecimalMark, Locale};
use crate::wording::excerpt;

/// Whether a type is written in its first habit: with a decimal point, or with the day first.
#[derive(Default, Clone, Copy)]
struct Habit {
    is_first: Option<bool>,
    /// A person said so, and a cell in the other habit is a fault.
    is_answered: bool,
}

pub struct Cells<'a> {
    /// Large tables repeat their cells.
    readings: HashMap<(usize, &'a str, Kind), Readings>,
    /// The columns that have any.
    pub percentages: HashSet<usize>,
    numbers: Habit,
    dates: Habit,
}

impl<'a> Cells<'a> {
    /// `sample` is a number that the sheet gives to show its decimal mark.
    pub fn read(
        columns: &[Column],
        body: &Body<'a>,
        sample: Option<&Cell>,
        answers: &Answers,
        reading: &mut Reading,
    ) -> Self {
        let mut readings = HashMap::new();
        let (mut numbers, mut dates) = (Signs::default(), Signs::default());
        if let Some(sample) = sample.filter(|it| it.kind == Kind::Text) {
            let mark = Locale::default().settled_by([sample.text.as_str()]).decimal;
            numbers.shown = [DecimalMark::Point, DecimalMark::Comma]
                .map(|it| (mark == Some(it)).then(|| format!("“{}”", sample.text)));
        }
        let allowed = body.attribute(Attribute::Values);
        for column in columns {
            let Some(ty) = column.ty.filter(|_| column.holds_values()) else {
                continue;
            };
            let signs = match ty {
                ValueType::Date => &mut dates,
                _ => &mut numbers,
            };
            let (at, is_condition) = (column.at, column.is(Role::Input));
            for row in &body.rules {
                let Some(cell) = row.cells.get(&at) else {
                    continue;
                };
                let typed = cell.text.trim();
                readings.entry((at, typed, cell.kind)).or_insert_with(|| {
                    let found = Readings::of(typed, cell.kind, ty, is_condition, &column.known);
                    signs.see(&found, ty, row, at);
                    found
                });
            }
            if let Some((row, cell)) = allowed.and_then(|row| Some((row, row.cells.get(&at)?))) {
                signs.see(&listed(cell, ty), ty, row, at);
            }
        }
        let marks = [
            (DecimalMark::Point.to_string(), "A point, as in 1,500.25"),
            (DecimalMark::Comma.to_string(), "A comma, as in 1.500,25"),
        ];
        let orders = [
            (
                DateOrder::DayFirst.to_string(),
                "Day first: 03/04 is 3 April",
            ),
            (
                DateOrder::MonthFirst.to_string(),
                "Month first: 03/04 is 4 March",
            ),
        ];
        let is_percentage =
            |it: &Meaning| it.points().any(|point| point.unit.as_deref() == Some("%"));
        let percentages = readings
            .iter()
            .filter(|(_, it)| it.any().any(is_percentage));
        Self {
            percentages: percentages.map(|((at, ..), _)| *at).collect(),
            readings,
            numbers: numbers.settle(
                ("decimal", "Decimal mark"),
                marks,
                answers.decimal.map(|it| it == DecimalMark::Point),
                reading,
            ),
            dates: dates.settle(
                ("dates", "Order of dates"),
                orders,
                answers.dates.map(|it| it == DateOrder::DayFirst),
                reading,
            ),
        }
    }

    /// `None` while it waits for an answer.
    pub fn meaning(&self, column: &Column, cell: &'a Cell) -> Option<Read> {
        if let Some(fault) = cell.fault() {
            return Some(Err(fault));
        }
        let ty = column.ty?;
        if cell.kind == Kind::Date && ty != ValueType::Date {
            let problem = format!(
                "it holds the date {}; if the spreadsheet made that of something like 1-5, type it again as “1 to 5”",
                cell.text
            );
            return Some(Err(problem));
        }
        self.choose(
            self.readings
                .get(&(column.at, cell.text.trim(), cell.kind))?,
            ty,
        )
    }

    pub fn choose(&self, readings: &Readings, ty: ValueType) -> Option<Read> {
        let habit = if ty == ValueType::Date {
            self.dates
        } else {
            self.numbers
        };
        match (readings.certain(), habit.is_first) {
            (Some(only), _) if !habit.is_answered => Some(Ok(only.clone())),
            (_, Some(true)) => Some(readings.one.clone()),
            (_, Some(false)) => Some(readings.other.clone()),
            (_, None) => readings
                .any()
                .next()
                .is_none()
                .then(|| readings.one.clone()),
        }
    }
}

/// A cell that lists a column's allowed values.
pub fn listed(cell: &Cell, ty: ValueType) -> Readings {
    Readings::of(cell.text.trim(), cell.kind, ty, true, &Default::default())
}

/// What the cells of one type show of the habit in which they are written.
#[derive(Default)]
struct Signs {
    /// For each habit, a cell that can be read under it alone.
    shown: [Option<String>; 2],
    /// A cell that means something different under each.
    doubt: Option<String>,
}

impl Signs {
    fn see(&mut self, readings: &Readings, ty: ValueType, row: &Row, at: usize) {
        let cell = || {
            format!(
                "“{}” in {}",
                excerpt(row.text(at)),
                grid::address(row.line, at)
            )
        };
        match (&readings.one, &readings.other) {
            (Ok(one), Ok(other)) if one != other && self.doubt.is_none() => {
                let [one, other] = [one, other].map(|it| it.in_words(ty));
                self.doubt = Some(format!("{} could mean “{one}” or “{other}”.", cell()));
            }
            (Ok(_), Err(_)) => drop(self.shown[0].get_or_insert_with(cell)),
            (Err(_), Ok(_)) => drop(self.shown[1].get_or_insert_with(cell)),
            _ => {}
        }
    }

    fn settle(
        self,
        (option, subject): (&str, &str),
        choices: [(String, &str); 2],
        answer: Option<bool>,
        reading: &mut Reading,
    ) -> Habit {
        let (basis, is_first, grounds) = match (answer, &self.shown) {
            (Some(_), _) => (Basis::Answered, answer, String::new()),
            (_, [Some(cell), None] | [None, Some(cell)]) => (
                Basis::Inferred,
                Some(self.shown[0].is_some()),
                format!(" {cell} settles it."),
            ),
            (_, [Some(one), Some(other)]) => {
                (Basis::Open, None, format!(" {one} and {other} disagree."))
            }
            _ => (Basis::Open, None, String::new()),
        };
        if self.doubt.is_some() || answer.is_some() {
            let [(one, one_label), (other, other_label)] = choices;
            let setting = Setting::new(
                option,
                subject,
                basis,
                self.doubt.unwrap_or_default() + &grounds,
            );
            reading.settle(setting.or(one, one_label, is_first == Some(true)).or(
                other,
                other_label,
                is_first == Some(false),
            ));
        }
        Habit {
            is_first,
            is_answered: answer.is_some(),
        }
    }
}
