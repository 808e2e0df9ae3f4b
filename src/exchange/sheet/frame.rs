//! Finds the table in a sheet: its headings, its rows, and what is said above and below it.

use std::sync::LazyLock;

use regex::Regex;

use super::book::{Row, Sheet};
use super::words::{self, Hit, Property, Worded};
use super::{Role, ranges, text};
use crate::grid::{self, Locale};

/// How far down the headings are looked for.
pub const SEARCHED_ROWS: usize = 50;
/// How many of the following rows show the table's width.
const SAMPLED_ROWS: usize = 9;

pub struct Frame<'a> {
    pub sheet: &'a Sheet,
    /// The title, and whatever else is above the table.
    pub above: Vec<&'a Row>,
    /// The row that says When and Then.
    pub band: Option<&'a Row>,
    pub header: &'a Row,
    pub body: Vec<&'a Row>,
    pub statements: Vec<Statement<'a>>,
}

pub struct Statement<'a> {
    pub property: Property,
    pub row: &'a Row,
    /// The column of its value, which any further parts follow.
    pub column: usize,
    pub value: &'a str,
}

impl<'a> Frame<'a> {
    pub fn find(sheet: &'a Sheet, header_line: Option<usize>) -> Option<Self> {
        let (mut rows, mut statements) = (Vec::new(), Vec::new());
        for row in sheet
            .rows
            .iter()
            .filter(|row| row.filled().next().is_some())
        {
            match statement(row) {
                Some(statement) => statements.push(statement),
                None => rows.push(row),
            }
        }
        let mut searched = 0..rows.len().min(SEARCHED_ROWS);
        let at = match header_line {
            Some(line) => rows.iter().position(|row| row.line == line)?,
            None => (searched
                .clone()
                .find(|at| is_band(&rows[*at..]))
                .map(|at| at + 1))
            .or_else(|| searched.find(|at| is_header(&rows[*at..])))?,
        };
        let band = at.checked_sub(1).filter(|at| is_band(&rows[*at..]));
        let frame = Self {
            sheet,
            above: rows[..band.unwrap_or(at)].to_vec(),
            band: band.map(|at| rows[at]),
            header: rows[at],
            body: rows[at + 1..].to_vec(),
            statements,
        };
        (!frame.body.is_empty()).then_some(frame)
    }

    pub fn statement(&self, property: Property) -> Option<&Statement<'a>> {
        self.statements.iter().find(|it| it.property == property)
    }

    pub fn stated(&self, property: Property) -> Option<String> {
        Some(text::label(self.statement(property)?.value)).filter(|it| !it.is_empty())
    }

    /// The hit policy as it is stated in a row, in a title, or in the table's corner.
    pub fn hit_policy(&self) -> Option<String> {
        static IN_TITLE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i)hit[ _]?policy\W+([\w +]+)").expect("the pattern is valid")
        });
        if let Some(row) = self
            .statement(Property::HitPolicy)
            .filter(|it| !it.value.is_empty())
        {
            let aggregation = self.stated(Property::Aggregation).unwrap_or_default();
            return Some(format!("{} {aggregation}", row.value).trim().to_owned());
        }
        let in_title = |row: &&Row| Some(IN_TITLE.captures(&row.joined())?[1].trim().to_owned());
        (self.above.iter().find_map(in_title)).or_else(|| Some(self.corner()?.1.to_owned()))
    }

    /// DMN's mark for the hit policy. Above anything but the rules' numbers, it is a column's name.
    pub fn corner(&self) -> Option<(usize, &'a str)> {
        let (column, mark) = self.band.unwrap_or(self.header).filled().next()?;
        Hit::marked(mark).filter(|_| self.counts_rules(column))?;
        Some((column, mark))
    }

    /// Whether a column holds 1, 2, 3 and so on, or starts at 0.
    pub fn counts_rules(&self, column: usize) -> bool {
        let numbers = self
            .body
            .iter()
            .filter(|row| row.filled().count() > 1)
            .map(|row| row.text(column));
        let numbers = numbers
            .filter(|it| !it.is_empty())
            .map(|it| it.parse::<u32>().ok());
        let numbers = numbers.collect::<Option<Vec<_>>>().unwrap_or_default();
        matches!(numbers.first(), Some(0 | 1))
            && numbers.iter().zip(numbers[0]..).all(|(a, b)| *a == b)
    }
}

/// `Version: 2`, in one cell or two. Without its colon, a label could be a heading or a condition.
pub fn labelled(text: &str) -> Option<(Property, &str)> {
    let (label, rest) = text.split_once(':').unwrap_or((text, ""));
    let property = Property::named(label)?;
    let is_certain = matches!(property, Property::HitPolicy | Property::Aggregation);
    (is_certain || text.contains(':')).then_some((property, rest.trim()))
}

fn statement(row: &Row) -> Option<Statement<'_>> {
    let mut cells = row.filled();
    let (at, first) = cells.next()?;
    let (property, rest) = labelled(first)?;
    let (column, value) = match rest {
        "" => cells.next().unwrap_or((at + 1, "")),
        _ => (at, rest),
    };
    let is_heading =
        !first.contains(':') && row.filled().count() > 2 && Hit::named(value).is_none();
    // A rule may well begin `Source: web`.
    let is_rule = !rest.is_empty() && property == Property::Source && row.filled().count() > 1;
    (!is_heading && !is_rule).then_some(Statement {
        property,
        row,
        column,
        value,
    })
}

pub fn is_wordy(row: &Row) -> bool {
    let is_value = |text: &str| {
        let date = Locale::default().date(text);
        ranges::looks_numeric(text) && !text.starts_with(|c: char| c.is_ascii_digit())
            || date.map_or_else(|it| it.is_ambiguous(), |_| true)
            || Locale::default().amount(text).is_ok()
            || (text.len() > 2 && grid::boolean(text).is_ok())
            || text.eq_ignore_ascii_case(words::ANY)
    };
    let is_words =
        |text: &str| text == "#" || (text.contains(char::is_alphabetic) && !is_value(text));
    row.filled().all(|(_, text)| is_words(text))
}

fn is_band(rows: &[&Row]) -> bool {
    let [band, header, rest @ ..] = rows else {
        return false;
    };
    let fits = |(column, text): (usize, &str)| {
        let below = header.text(column);
        let is_aside = words::aside(text).is_some() || Hit::marked(text).is_some();
        words::side(text).is_some()
            || (is_aside && (below.is_empty() || below == text || words::aside(below).is_some()))
    };
    let first = header
        .filled()
        .next()
        .and_then(|(_, text)| words::aside(text));
    // With two columns of words, `Condition` and `Result` are the headings themselves.
    let is_headed =
        || header.filled().count() > 2 || rest.first().is_some_and(|row| !is_wordy(row));
    let says = |role| {
        band.filled()
            .any(|(_, text)| words::side(text) == Some(role))
    };
    // `Results` alone is a title, unless it stands to the right of the rules' ids.
    let is_inset = band.filled().next() > header.filled().next().map(|(at, _)| (at + 1, ""));
    says(Role::Output)
        && (says(Role::Input) || (first == Some(Role::Rule) && is_inset))
        && band.filled().all(fits)
        && (first == Some(Role::Rule) || (is_wordy(header) && is_headed()))
}

fn is_header(rows: &[&Row]) -> bool {
    const BYLINES: [&str; 9] = [
        "prepared_by",
        "approved_by",
        "reviewed_by",
        "author",
        "last_updated",
        "effective_from",
        "exported_by",
        "created_by",
        "version",
    ];
    let [row, rest @ ..] = rows else {
        return false;
    };
    let width = |row: &Row| row.filled().count();
    let mut widths = Vec::from_iter(rest.iter().take(SAMPLED_ROWS).map(|row| width(row)));
    widths.sort_unstable();
    let is_outdone = rest
        .first()
        .is_some_and(|next| width(next) > width(row) && is_wordy(next));
    let is_byline = |(_, first): (usize, &str)| {
        width(row) == 2 && (first.ends_with(':') || BYLINES.contains(&grid::key(first).as_str()))
    };
    // One column may lack its heading, which is then reported.
    let least = widths
        .get(widths.len() / 2)
        .map_or(2, |usual| usual.saturating_sub(1).max(2));
    width(row) >= least
        && is_wordy(row)
        && !is_outdone
        && !row.filled().next().is_some_and(is_byline)
}
