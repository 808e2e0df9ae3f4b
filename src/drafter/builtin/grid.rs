//! The table for a table in the text. Its first columns say which case a row is for, and the rest
//! what that case gets.

mod keys;

use std::collections::HashSet;
use std::ops::Range;

use indexmap::IndexMap;

use super::amount::{self, Amount, WORKED_OUT};
use super::{Reading, Unread, name, whole};
use crate::decision::{HitPolicy, ValueType};
use crate::drafter::{Cite, Omission, Output, Rule, Table, Then};
use crate::language::logic::ancestry;
use crate::language::logic::lexicon::DIVISION;
use crate::language::logic::words::{has, words};
use crate::language::quantity::{self, Quantity};
use crate::source::{Clause, Role, Source, pattern};
use keys::Key;

const MOST_ROWS: usize = 500;
const MOST_COLUMNS: usize = 40;

const UNCLEAR: Unread = "The drafter could not tell which case each row of this table is for.";

const PAST_THE_BANDS: Unread =
    "It is not a band like the rows above it, so the table refuses such a case.";

const OVERRUN: Unread =
    "It has more cells than the table has columns, so the table refuses such a case.";
const ONLY_NAMES: Unread = "The table does not test the column before the bands, which the drafter took to be only their names.";
/// A column with such a title is known to hold only the names of bands.
const NAMING: &str = "band|bands|tier|tiers|bracket|level|step|name";

struct Line<'s> {
    clause: &'s Clause,
    written: Vec<String>,
    /// As they are read.
    cells: Vec<String>,
    quantities: Vec<Quantity>,
    is_judged: bool,
}

/// Whether a clause is the first line of a table.
pub fn starts_at(source: &Source, clause: &Clause) -> bool {
    let before = || {
        source
            .clauses()
            .get(source.position(&clause.id)?.checked_sub(1)?)
    };
    let is_line = |it: &Clause| matches!(it.role, Role::TableHeader | Role::TableRow);
    clause.role == Role::TableHeader || is_line(clause) && !before().is_some_and(is_line)
}

pub fn read(source: &Source, first: &Clause) -> Result<Option<Reading>, Unread> {
    let start = source.position(&first.id).unwrap_or_default();
    let below = source.clauses()[start + 1..].iter();
    let length = 1 + below.take_while(|it| it.role == Role::TableRow).count();
    let all = &source.clauses()[start..start + length];
    // The splitter takes a line for a row unless it is sure, so that no row escapes review. A line
    // of "Column 1, Column 2" has the real header under it.
    let is_header =
        |it: &Clause| it.role == Role::TableHeader || quantity::read_clause(source, it).is_empty();
    let is_index = |it: &Clause| {
        words(&it.words)
            .iter()
            .all(|it| it.is("column|col") || it.is_number() || it.is_mark())
            && has(&words(&it.words), "column|col")
    };
    let all = &all[usize::from(is_index(first) && length > 1)..];
    let (header, is_header) = (&all[0], is_header(&all[0]));
    let rows = all[usize::from(is_header)..].iter();
    let mut titles = source.cells(header);
    if !is_header {
        titles.fill(String::new());
    }
    let mut lines = Vec::from_iter(rows.map(|clause| {
        let written = source.cells(clause);
        Line {
            clause,
            cells: written.iter().map(|it| without_equivalents(it)).collect(),
            written,
            quantities: Vec::new(),
            is_judged: !source.cues(clause).is_empty(),
        }
    }));
    // A footnote fills one cell.
    lines.retain(|it| it.cells.iter().filter(|cell| !cell.is_empty()).count() > 1);
    if !(2..=MOST_ROWS).contains(&lines.len()) || titles.len() > MOST_COLUMNS {
        return Ok(None);
    }
    for line in &mut lines {
        let words = without_equivalents(&line.clause.words);
        line.quantities = quantity::read_row(&words, &line.cells, &titles);
    }
    if lines.iter().all(|it| it.quantities.is_empty()) {
        return Ok(None);
    }
    let mut grid = Grid {
        header,
        titles,
        lines,
    };
    // A last row such as "each further 30" is left out. Its cases are then refused, as past the bands.
    let mut keys = grid.keys();
    let mut last = None;
    if !keys
        .as_ref()
        .is_some_and(|it| it.iter().any(Key::is_number))
        && grid.lines.len() > 2
    {
        last = grid.lines.pop();
        match grid.keys().filter(|it| it.iter().all(Key::is_banded)) {
            Some(banded) => keys = Some(banded),
            None => grid.lines.extend(last.take()),
        }
    }
    let keys = keys.ok_or(UNCLEAR)?;
    let caption = ancestry(source, header)
        .skip(1)
        .find(|it| !it.words.is_empty());
    let mut reading = grid.table(keys, caption);
    if let Some((reading, last)) = reading.as_mut().zip(last) {
        reading
            .caveats
            .push(Omission::unsupported(&last.clause.id, PAST_THE_BANDS));
    }
    Ok(reading)
}

/// Blanks the same figure in other units, as in "60 (196 ft)". Every other byte keeps its place.
fn without_equivalents(text: &str) -> String {
    pattern!(
        EQUIVALENT,
        r"(\d(?: ?[a-z]{1,10}\.?)? ?)(\([\d,.]+(?: ?[a-z]{1,10}\.?)?\))"
    );
    let blank =
        |found: &regex::Captures<'_>| format!("{}{}", &found[1], " ".repeat(found[2].len()));
    let is_reference = has(&words(text), DIVISION);
    match is_reference {
        true => text.to_owned(),
        false => EQUIVALENT.replace_all(text, blank).into_owned(),
    }
}

struct Grid<'s> {
    header: &'s Clause,
    titles: Vec<String>,
    lines: Vec<Line<'s>>,
}

impl Line<'_> {
    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    fn among(&self, columns: &Range<usize>) -> Vec<Quantity> {
        let is_among = |it: &&Quantity| it.cell.is_some_and(|at| columns.contains(&at));
        self.quantities.iter().filter(is_among).cloned().collect()
    }

    fn amount(&self, column: usize) -> Option<Amount> {
        let own = self.among(&(column..column + 1));
        let text = self.cell(column);
        let first = own.first().map(|it| &self.clause.words[it.span.clone()]);
        let start = first.map_or(Some(0), |first| {
            own[0].span.start.checked_sub(text.find(first)?)
        })?;
        Amount::read(text, start, &Vec::from_iter(&own))
    }
}

impl Grid<'_> {
    fn table(&self, keys: Vec<Key>, caption: Option<&Clause>) -> Option<Reading> {
        let first = keys.last()?.columns.end;
        let mut taken: HashSet<String> = keys
            .iter()
            .flat_map(|it| &it.inputs)
            .map(|it| it.name.clone())
            .collect();
        let results =
            Vec::from_iter((first..self.titles.len()).map(|at| self.results(at, &mut taken)));
        let has_figures = results
            .iter()
            .any(|it| it.outputs[0].ty == ValueType::Number);
        if !has_figures && !keys.iter().any(Key::is_number) {
            return None;
        }
        let clashes =
            |a: usize| (a + 1..self.lines.len()).any(|b| keys.iter().all(|it| it.rows_meet(a, b)));
        let (mut rules, mut caveats, mut expressed) = (Vec::new(), Vec::new(), Vec::new());
        for (at, line) in self.lines.iter().enumerate() {
            let then: Option<Vec<_>> = results.iter().map(|it| it.rows[at].clone()).collect();
            let overruns = line
                .cells
                .iter()
                .skip(self.titles.len())
                .any(|it| !it.is_empty());
            let Some(then) = then.filter(|_| !overruns) else {
                // Its cases must not fall to a later row.
                (!clashes(at)).then_some(())?;
                let why = if overruns { OVERRUN } else { WORKED_OUT };
                caveats.push(Omission::unsupported(&line.clause.id, why));
                continue;
            };
            expressed.push(whole(line.clause));
            rules.push(Rule {
                when: keys.iter().map(|key| key.cell(at)).collect(),
                then: IndexMap::from_iter(then.concat()),
                annotation: None,
                cites: vec![Cite::naming(&line.clause.id)],
            });
        }
        let skipped = self.titles[..keys[0].columns.start].iter();
        let mut untested = skipped.skip(usize::from(self.is_numbering(0)));
        if untested.any(|it| !has(&words(it), NAMING)) {
            caveats.push(Omission::unsupported(&self.header.id, ONLY_NAMES));
        }
        let outputs = Vec::from_iter(results.into_iter().flat_map(|it| it.outputs));
        let by = self.titles[keys[0].columns.start].to_lowercase();
        let name = match caption {
            Some(caption)
                if by.is_empty()
                    || self.titles.len() > first + 1 && caption.role == Role::Heading =>
            {
                caption.words.clone()
            }
            _ => format!("{}, by {by}", self.titles[first..].join("; ")),
        };
        let table = Table {
            id: format!("{}_table", outputs[0].name),
            name,
            hit_policy: if (0..self.lines.len()).any(clashes) {
                HitPolicy::First
            } else {
                HitPolicy::Unique
            },
            cites: vec![Cite::naming(&self.header.id)],
            inputs: keys.into_iter().flat_map(|it| it.inputs).collect(),
            outputs,
            rules,
            default: None,
        };
        (!table.rules.is_empty()).then_some(Reading {
            table,
            expressed,
            caveats,
        })
    }

    /// A column of figures where most of its cells are figures, and otherwise of text.
    fn results(&self, column: usize, taken: &mut HashSet<String>) -> Results {
        let amounts = Vec::from_iter(self.lines.iter().map(|it| it.amount(column)));
        let read = Vec::from_iter(amounts.iter().flatten());
        let title =
            |_: &Amount| Vec::from_iter(name::telling(&self.titles[column]).into_iter().take(6));
        let mut free = |name: &str| match taken.insert(name.to_owned()) {
            true => name.to_owned(),
            false => format!("{name}_column_{}", column + 1),
        };
        if let Some(mut figures) =
            amount::Column::of(&read, title).filter(|_| 2 * read.len() > amounts.len())
        {
            figures.rename(free(figures.name()));
            let rows = amounts
                .iter()
                .map(|it| figures.results(it.as_ref()?))
                .collect();
            return Results {
                outputs: figures.outputs(),
                rows,
            };
        }
        let name = free(&name::join(name::telling(&self.titles[column]), "result"));
        let row = |line: &Line<'_>| {
            Some(vec![(
                name.clone(),
                Then::Literal(line.cell(column).into()),
            )])
        };
        let rows = self.lines.iter().map(row).collect();
        Results {
            outputs: vec![Output {
                name,
                ty: ValueType::String,
            }],
            rows,
        }
    }
}

struct Results {
    outputs: Vec<Output>,
    /// `None` for a cell that is not like the others.
    rows: Vec<Option<Vec<(String, Then)>>>,
}
