//! Reads the first columns of a table in the text as inputs: ranges, categories or cases.

use std::collections::HashSet;
use std::ops::Range;

use indexmap::IndexSet;

use super::{Grid, Line, MOST_COLUMNS};
use crate::decision::ValueType;
use crate::drafter::builtin::name;
use crate::drafter::builtin::span::Span;
use crate::drafter::builtin::threshold::{Threshold, convert, finer};
use crate::drafter::{Cite, Input};
use crate::language::logic::naming::states_fact;
use crate::language::logic::words::{has, words};
use crate::language::quantity::{self, Quantity, Unit};

const NUMBERING: &str = "item|no|number|row|line|ref|s.no";
/// In the last row, they mean whatever is above the band before.
const REMAINDER: &str = "remainder|thereafter|balance|the rest|above that|over that";
/// A longer cell states a case, where a shorter one names a category.
const CATEGORY_WORDS: usize = 6;

/// What a row asks of one input.
#[derive(Clone, PartialEq)]
enum Test {
    Within(Span),
    Named(String),
    /// The index of the input that stands for the row's own words.
    Holds(usize),
}

/// A column, or the two that give the ends of a range, as an input with each row's test.
pub struct Key {
    pub inputs: Vec<Input>,
    tests: Vec<Test>,
    pub columns: Range<usize>,
}

impl Grid<'_> {
    /// The fewest first columns that tell the rows apart, leaving some for results.
    pub fn keys(&self) -> Option<Vec<Key>> {
        let mut next = usize::from(self.is_numbering(0));
        let mut keys: Vec<Key> = Vec::new();
        while next + 1 < self.titles.len() {
            let key = (self
                .limits(next..next + 2)
                .filter(|_| next + 2 < self.titles.len()))
            .or_else(|| self.limits(next..next + 1))
            .or_else(|| self.categories(next))?;
            next = key.columns.end;
            keys.push(key);
            let repeats = |a: usize, b: usize| keys.iter().all(|it| it.tests[a] == it.tests[b]);
            let is_told = (0..self.lines.len()).all(|a| !(0..a).any(|b| repeats(a, b)));
            // A name in the first column only labels the band that the second gives.
            let banded = self
                .limits(next..next + 1)
                .filter(|_| next + 1 < self.titles.len());
            match banded.filter(|it| it.is_banded()) {
                Some(band) if is_told && keys.len() == 1 && !keys[0].is_banded() => {
                    return Some(vec![band]);
                }
                _ if is_told => return Some(keys),
                _ => {}
            }
        }
        None
    }

    pub fn is_numbering(&self, column: usize) -> bool {
        let title = self.titles.get(column).map_or("", String::as_str);
        let is_serial = |(at, it): (usize, &Line<'_>)| {
            it.cell(column).trim_end_matches('.') == (at + 1).to_string()
        };
        let is_titled = title.trim_matches('#').is_empty()
            || words(title)
                .iter()
                .all(|it| it.is_mark() || it.is(NUMBERING));
        let says_item = has(&words(title), "item");
        self.titles.len() > 2
            && (says_item && self.lines.iter().all(|it| it.cell(column).len() <= 4)
                || is_titled && self.lines.iter().enumerate().all(is_serial))
    }

    /// Each row gives one range or one figure, and little else.
    fn limits(&self, columns: Range<usize>) -> Option<Key> {
        let own = Vec::from_iter(self.lines.iter().map(|it| it.among(&columns)));
        let spans_both =
            |it: &Vec<Quantity>| it.len() == 2 && it[1].closes_range && it[0].cell != it[1].cell;
        if columns.len() == 2 && !own.iter().any(spans_both) {
            return None;
        }
        let unit = own.iter().flatten().map(|it| &it.unit).reduce(finer)?;
        let spans = self.spans(&own, unit, columns.start)?;
        if !self.differ_only_in_limits(&own, &columns) || unit.measure().is_some() && skips(&own) {
            return None;
        }
        let title = &self.titles[columns.start];
        let mut words = name::telling(title);
        words.truncate(5);
        let mut input = self.input(
            name::with_unit(words, unit),
            ValueType::Number,
            columns.start,
        );
        input
            .cites
            .push(self.quoting(&self.lines[0], columns.start));
        Some(Key {
            inputs: vec![input],
            tests: spans.into_iter().map(Test::Within).collect(),
            columns,
        })
    }

    /// The numbers that each row is for, given each row's quantities.
    fn spans(&self, own: &[Vec<Quantity>], unit: &Unit, column: usize) -> Option<Vec<Span>> {
        let intervals = own.iter().flat_map(|it| quantity::intervals(it));
        let neighbours = Vec::from_iter(intervals.filter_map(Threshold::of));
        let span = |quantities: &Vec<Quantity>| {
            let is_one =
                quantities.len() == 1 || quantities.len() == 2 && quantities[1].closes_range;
            match (&quantity::intervals(quantities)[..], &quantities[..]) {
                ([interval], _) if is_one => {
                    let mut threshold = Threshold::of(*interval)?;
                    neighbours.iter().for_each(|it| threshold.yield_to(it));
                    threshold.span(unit)
                }
                ([], [only]) => {
                    convert(only.number()?.normalize(), &only.unit, unit).map(Span::point)
                }
                _ => None,
            }
        };
        let mut spans = Vec::from_iter(own.iter().map(span));
        let last = words(self.lines.last()?.cell(column));
        let is_remainder = has(&last, REMAINDER) && own.last()?.is_empty();
        if let ([.., Some(before), last], true) = (&mut spans[..], is_remainder) {
            *last = before.above();
        }
        let spans: Vec<Span> = spans.into_iter().collect::<Option<_>>()?;
        if (0..spans.len()).any(|at| spans[..at].contains(&spans[at])) {
            return Some(spans);
        }
        let step = |span: &Span| spans.iter().fold(*span, |span, it| span.stopping_at(*it));
        Some(spans.iter().map(step).collect())
    }

    /// Words beside the limits must not tell the rows apart, or they would be lost.
    fn differ_only_in_limits(&self, own: &[Vec<Quantity>], columns: &Range<usize>) -> bool {
        let beside = |(line, own): (&Line<'_>, &Vec<Quantity>)| {
            let cells = Vec::from_iter(columns.clone().map(|at| line.cell(at)));
            let phrases = own.iter().map(|it| &line.clause.words[it.phrase.clone()]);
            let all = name::subject(&cells.join(" "));
            phrases.fold(all, |rest, phrase| &rest - &name::subject(phrase))
        };
        let rows = self.lines.iter().zip(own).filter(|it| !it.1.is_empty());
        let subjects = Vec::from_iter(rows.map(beside));
        let fullest = subjects.iter().max_by_key(|it| it.len());
        fullest.is_some_and(|fullest| subjects.iter().all(|it| it.is_subset(fullest)))
    }

    fn categories(&self, column: usize) -> Option<Key> {
        let cells = Vec::from_iter(self.lines.iter().map(|it| it.cell(column)));
        if cells.iter().any(|it| it.is_empty()) {
            return None;
        }
        let distinct: IndexSet<&str> = cells.iter().copied().collect();
        let is_case = |it: &&str| words(it).len() > CATEGORY_WORDS || states_fact(it);
        let columns = column..column + 1;
        if !distinct.iter().any(is_case) && !self.lines.iter().any(|it| it.is_judged) {
            let name = name::join(name::telling(&self.titles[column]), "category");
            let mut input = self.input(name, ValueType::String, column);
            input.values = distinct.iter().map(|it| (*it).to_owned()).collect();
            let tests = cells
                .iter()
                .map(|it| Test::Named((*it).to_owned()))
                .collect();
            return Some(Key {
                inputs: vec![input],
                tests,
                columns,
            });
        }
        let mut names = HashSet::new();
        let input = |(at, text): (usize, &&str)| {
            let line = self.lines.iter().find(|it| it.cell(column) == *text)?;
            let mut name = name::fact(text, &self.titles[column]);
            if !names.insert(name.clone()) {
                name = format!("{name}_{}", at + 1);
            }
            let cites = vec![self.quoting(line, column)];
            let judgement = line.is_judged;
            Some(Input {
                cites,
                judgement,
                ..self.input(name, ValueType::Boolean, column)
            })
        };
        let inputs = distinct
            .iter()
            .enumerate()
            .map(input)
            .collect::<Option<Vec<_>>>()?;
        let tests = cells
            .iter()
            .filter_map(|it| distinct.get_index_of(it))
            .map(Test::Holds)
            .collect();
        (inputs.len() <= MOST_COLUMNS).then_some(Key {
            inputs,
            tests,
            columns,
        })
    }

    fn input(&self, name: String, ty: ValueType, column: usize) -> Input {
        Input {
            name,
            ty,
            values: Vec::new(),
            judgement: false,
            cites: vec![Cite::new(&self.header.id, &self.titles[column])],
        }
    }

    fn quoting(&self, line: &Line<'_>, column: usize) -> Cite {
        Cite::new(
            &line.clause.id,
            line.written.get(column).map_or("", String::as_str),
        )
    }
}

/// "1 year", "5 years", "10 years" are probably the starts of bands, which the text does not say.
fn skips(own: &[Vec<Quantity>]) -> bool {
    let point = |row: &[Quantity]| match row.iter().all(|it| it.bound.is_none()) {
        true => row.first()?.number(),
        false => None,
    };
    let mut steps = own
        .windows(2)
        .filter_map(|it| point(&it[0]).zip(point(&it[1])));
    steps.any(|(a, b)| b.saturating_sub(a).abs() > 1.into())
}

impl Key {
    pub fn is_number(&self) -> bool {
        self.inputs[0].ty == ValueType::Number
    }

    /// Whether its rows are ranges that follow one another.
    pub fn is_banded(&self) -> bool {
        let is_range = |it: &Test| matches!(it, Test::Within(span) if span.is_range());
        self.tests.iter().any(is_range) && self.tests.windows(2).all(|it| !it[0].meets(&it[1]))
    }

    /// Whether one case could pass the tests of both rows.
    pub fn rows_meet(&self, a: usize, b: usize) -> bool {
        self.tests[a].meets(&self.tests[b])
    }

    pub fn cell(&self, row: usize) -> (String, String) {
        let (input, text) = match &self.tests[row] {
            Test::Within(span) => (0, span.to_string()),
            Test::Named(name) => (0, serde_json::Value::from(name.as_str()).to_string()),
            Test::Holds(input) => (*input, "true".to_owned()),
        };
        (self.inputs[input].name.clone(), text)
    }
}

impl Test {
    fn meets(&self, other: &Self) -> bool {
        match (self, other) {
            // Where ranges only touch, the text gives no answer, and UNIQUE refuses to pick one.
            (Self::Within(a), Self::Within(b)) => a.meet(*b).is_some() && !a.only_touches(*b),
            (Self::Holds(_), Self::Holds(_)) => true,
            _ => self == other,
        }
    }
}
