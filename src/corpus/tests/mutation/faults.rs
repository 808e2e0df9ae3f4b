//! Plants each kind of fault at every site in a table that can take it.

use std::collections::BTreeSet;

use rust_decimal::Decimal;
use sha2::{Digest, Sha256};

use crate::corpus::limbs::thresholds;
use crate::corpus::{Cell, Column, Difficulty, Draft, Golden, Outcome, Row, ValueType};
use crate::decision::Table;
use crate::source::Source;

const SEED: u64 = 1;
/// Thresholds that policy often has, so that some are in the cited clause by chance.
const PLAUSIBLE: [u32; 12] = [2, 3, 5, 6, 7, 10, 12, 14, 28, 30, 50, 90];

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::VariantArray,
)]
pub enum Fault {
    #[strum(to_string = "Dropped exception, with its citation")]
    ExceptionRemoved,
    #[strum(to_string = "Dropped exception, still cited")]
    ExceptionIgnored,
    #[strum(to_string = "Dropped condition, with its citation")]
    ConditionRemoved,
    #[strum(to_string = "Dropped condition, still cited")]
    ConditionIgnored,
    #[strum(to_string = "Dropped condition, from one rule")]
    ConditionSkipped,
    #[strum(to_string = "Moved bound, inclusive or exclusive")]
    BoundMoved,
    #[strum(to_string = "Moved bound, reversed")]
    BoundReversed,
    #[strum(to_string = "Changed number, threshold")]
    ThresholdChanged,
    #[strum(to_string = "Changed number, amount")]
    AmountChanged,
    #[strum(to_string = "Swapped connective, and to or")]
    AndToOr,
    #[strum(to_string = "Swapped connective, or to and")]
    OrToAnd,
    #[strum(to_string = "Flipped outcome, rule")]
    RuleFlipped,
    #[strum(to_string = "Flipped outcome, default")]
    DefaultFlipped,
    #[strum(to_string = "Flipped outcome, amounts swapped")]
    AmountsSwapped,
    #[strum(to_string = "Invented threshold, for a judgement")]
    JudgementByThreshold,
    #[strum(to_string = "Invented threshold, a caller's boolean")]
    JudgementByCaller,
    #[strum(to_string = "Invented threshold, extra condition")]
    ExtraCondition,
}

/// A table with one fault, and the places at which a finding would lead a reviewer to it.
pub struct Mutant {
    pub fault: Fault,
    pub change: String,
    pub draft: Draft,
    pub rules: BTreeSet<String>,
    pub clauses: BTreeSet<String>,
}

impl Mutant {
    fn at<'a>(&mut self, rule: &str, clauses: impl IntoIterator<Item = &'a String>) -> &mut Draft {
        self.rules.insert(rule.to_owned());
        self.clauses.extend(clauses.into_iter().cloned());
        &mut self.draft
    }
}

pub fn plant(golden: &Golden, original: &Draft, source: &Source) -> Vec<Mutant> {
    let mut planter = Planter {
        original,
        source,
        mutants: Vec::new(),
    };
    for (at, row) in original.rows.iter().enumerate() {
        if planter.is_exception(golden, row) {
            planter.drop_exception(at, row);
        }
        for (place, cell) in row.cells.iter().enumerate() {
            planter.change_cell(at, place, cell);
        }
        planter.split(at, row);
        planter.add_condition(at, row);
    }
    for column in &original.columns {
        planter.drop_condition(column);
        planter.replace_judgement(column);
    }
    planter.merge_alternatives();
    planter.change_outcomes();
    planter.mutants
}

struct Planter<'a> {
    original: &'a Draft,
    source: &'a Source,
    mutants: Vec<Mutant>,
}

impl Planter<'_> {
    /// Adds a copy of the original for the caller to spoil.
    fn add(&mut self, fault: Fault, change: String) -> &mut Mutant {
        self.mutants.push(Mutant {
            fault,
            change,
            draft: self.original.clone(),
            rules: BTreeSet::new(),
            clauses: BTreeSet::new(),
        });
        self.mutants.last_mut().unwrap()
    }

    /// Seeded by the site, so that a new site or document changes no other choice.
    fn choose<T: Copy>(&self, site: &str, options: &[T]) -> T {
        let hash = Sha256::digest(format!("{SEED} {} {site}", self.original.opening.text));
        options[usize::from(hash[0]) % options.len()]
    }

    /// A row that defeats the provision, or tests words that "except" or the like introduces.
    fn is_exception(&self, golden: &Golden, row: &Row) -> bool {
        let is_excepted = |column: &Column| {
            let before = self.source.text()[..column.quote.span.start].split_whitespace();
            let first = column.quote.text.split_whitespace().take(1);
            let mut near = before.rev().take(2).chain(first);
            near.any(|word| ["except", "unless"].contains(&word.to_lowercase().as_str()))
        };
        let mut tested = (self.original.columns.iter()).filter(|it| tests(row, it).is_some());
        row.then == Outcome::Boolean(false)
            || golden.hard.contains(&Difficulty::Exception) && tested.any(is_excepted)
    }

    fn drop_exception(&mut self, at: usize, row: &Row) {
        for fault in [Fault::ExceptionRemoved, Fault::ExceptionIgnored] {
            let mutant = self.add(fault, format!("{} removed", row.id));
            let draft = mutant.at(&row.id, row.cited());
            draft.rows.remove(at);
            if fault == Fault::ExceptionRemoved {
                let rows = &draft.rows;
                (draft.columns).retain(|it| rows.iter().any(|row| tests(row, it).is_some()));
            }
        }
    }

    /// A condition is a fact that some rule tests together with another.
    fn drop_condition(&mut self, column: &Column) {
        let rows = self.original.rows.iter().enumerate();
        let sites: Vec<_> = rows
            .filter_map(|(at, row)| Some((at, row, tests(row, column)?)))
            .collect();
        if sites.iter().all(|(_, row, _)| row.cells.len() == 1) {
            return;
        }
        for fault in [Fault::ConditionRemoved, Fault::ConditionIgnored] {
            let mutant = self.add(fault, format!("{} never tested", column.name));
            for &(at, row, place) in &sites {
                let changed = &mut mutant.at(&row.id, &row.cells[place].clauses).rows[at];
                let cell = changed.cells.remove(place);
                if fault == Fault::ConditionIgnored {
                    changed.clauses.extend(cell.clauses);
                }
            }
            if fault == Fault::ConditionRemoved {
                mutant.draft.columns.retain(|it| it != column);
            }
        }
        for &(at, row, place) in &sites {
            if sites.len() > 1 && row.cells.len() > 1 {
                let change = format!("{} not tested in {}", column.name, row.id);
                let mutant = self.add(Fault::ConditionSkipped, change);
                let draft = mutant.at(&row.id, &row.cells[place].clauses);
                draft.rows[at].cells.remove(place);
            }
        }
    }

    fn change_cell(&mut self, at: usize, place: usize, cell: &Cell) {
        let (id, test) = (&self.original.rows[at].id, &cell.test);
        let mut changes = moved_bounds(test);
        let numbers: Vec<_> = thresholds(test).collect();
        for (nth, (bytes, number)) in numbers.iter().enumerate() {
            // A range must keep its ends in order.
            let keeps_order = |new: &Decimal| {
                let others = numbers.iter().filter(|(other, _)| other != bytes);
                { others }.all(|(_, other)| new.cmp(other) == number.cmp(other))
            };
            let options: Vec<_> = slips(*number).filter(keeps_order).collect();
            let new = self.choose(&format!("{id} {} {nth}", cell.column), &options);
            let mut changed = test.clone();
            changed.replace_range(bytes.clone(), &new.to_string());
            changes.push((Fault::ThresholdChanged, changed));
        }
        for (fault, changed) in changes {
            let change = format!("{id} {}: {test} to {changed}", cell.column);
            self.add(fault, change).at(id, &cell.clauses).rows[at].cells[place].test = changed;
        }
    }

    /// Makes each of a rule's conditions enough alone.
    fn split(&mut self, at: usize, row: &Row) {
        if row.cells.len() < 2 {
            return;
        }
        let part = |(cell, nth): (&Cell, usize)| Row {
            id: format!("{}_{nth}", row.id),
            cells: vec![cell.clone()],
            ..row.clone()
        };
        let parts: Vec<Row> = row.cells.iter().zip(1..).map(part).collect();
        let clauses = self.with_parents(row);
        let mutant = self.add(Fault::AndToOr, format!("{} split", row.id));
        for part in &parts {
            mutant.at(&part.id, &clauses);
        }
        mutant.draft.rows.splice(at..=at, parts);
    }

    /// Joins each list of rules with one outcome, and each pair of neighbours in a longer list.
    fn merge_alternatives(&mut self) {
        let mut start = 0;
        for list in self.original.rows.chunk_by(|a, b| a.then == b.then) {
            if list.len() > 2 {
                self.merge(start, list);
            }
            for (offset, pair) in list.windows(2).enumerate() {
                self.merge(start + offset, pair);
            }
            start += list.len();
        }
    }

    fn merge(&mut self, at: usize, rows: &[Row]) {
        let mut merged = rows[0].clone();
        for cell in rows[1..].iter().flat_map(|row| &row.cells) {
            match merged.cells.iter().find(|it| it.column == cell.column) {
                None => merged.cells.push(cell.clone()),
                Some(held) if held.test == cell.test => {}
                // Tiers of one quantity are not limbs that "and" could join.
                Some(_) => return,
            }
        }
        let clauses = self.with_parents(&merged);
        let change = format!("{} to {} merged", merged.id, rows[rows.len() - 1].id);
        let draft = self.add(Fault::OrToAnd, change).at(&merged.id, &clauses);
        draft.rows.splice(at..at + rows.len(), [merged]);
    }

    /// A connective belongs to its limbs, and to the words that open their list.
    fn with_parents(&self, row: &Row) -> Vec<String> {
        let opening = &self.original.opening.clauses;
        let limbs = row.cited().into_iter().filter(|id| !opening.contains(id));
        let parents = limbs.filter_map(|id| self.source.clause(id)?.parent.clone());
        row.cited().into_iter().cloned().chain(parents).collect()
    }

    /// The default is changed like one more row, after the rest.
    fn change_outcomes(&mut self) {
        let original = self.original;
        let default = original.default.map(|then| Row {
            id: Table::DEFAULT_LABEL.to_owned(),
            cells: Vec::new(),
            then,
            clauses: match &original.default_clause {
                Some(clause) => vec![clause.clone()],
                None => original.opening.clauses.clone(),
            },
        });
        let rows: Vec<&Row> = original.rows.iter().chain(&default).collect();
        let set = |mutant: &mut Mutant, at: usize, then: Outcome| {
            let clauses = match then {
                Outcome::Boolean(_) => rows[at].cited(),
                Outcome::Number(_) => rows[at].clauses.iter().collect(),
            };
            let draft = mutant.at(&rows[at].id, clauses);
            match draft.rows.get_mut(at) {
                Some(row) => row.then = then,
                None => draft.default = Some(then),
            }
        };
        for (at, row) in rows.iter().enumerate() {
            let (fault, then) = match row.then {
                Outcome::Boolean(holds) if at == original.rows.len() => {
                    (Fault::DefaultFlipped, Outcome::Boolean(!holds))
                }
                Outcome::Boolean(holds) => (Fault::RuleFlipped, Outcome::Boolean(!holds)),
                Outcome::Number(amount) => {
                    let new = self.choose(&row.id, &slips(amount).collect::<Vec<_>>());
                    (Fault::AmountChanged, Outcome::Number(new))
                }
            };
            set(
                self.add(fault, format!("{}: {} to {then}", row.id, row.then)),
                at,
                then,
            );
            let next = rows.get(at + 1).filter(|next| next.then != row.then);
            if let (Some(next), ValueType::Number) = (next, original.outcome) {
                let mutant = self.add(Fault::AmountsSwapped, format!("{} and {}", row.id, next.id));
                set(mutant, at, next.then);
                set(mutant, at + 1, row.then);
            }
        }
    }

    /// The limb's marker goes with the judgement, as it would in a draft that overlooked it.
    fn replace_judgement(&mut self, column: &Column) {
        if !column.judgement || column.ty != ValueType::Boolean {
            return;
        }
        let threshold = self.choose(&column.name, &PLAUSIBLE);
        let score = format!("{}_score", column.name);
        for fault in [Fault::JudgementByThreshold, Fault::JudgementByCaller] {
            let by_threshold = fault == Fault::JudgementByThreshold;
            let mutant = self.add(fault, column.name.clone());
            mutant.clauses.extend(column.quote.clauses.clone());
            for changed in mutant.draft.columns.iter_mut().filter(|it| *it == column) {
                changed.judgement = false;
                if by_threshold {
                    (changed.name, changed.ty) = (score.clone(), ValueType::Number);
                }
            }
            for row in &mut mutant.draft.rows {
                let Some(place) = tests(row, column) else {
                    continue;
                };
                mutant.rules.insert(row.id.clone());
                if by_threshold {
                    let cell = &mut row.cells[place];
                    let comparison = if cell.test == "true" { ">=" } else { "<" };
                    (cell.column, cell.test) = (score.clone(), format!("{comparison} {threshold}"));
                }
            }
        }
    }

    /// The new input claims to come from the same words as the rule's last condition.
    fn add_condition(&mut self, at: usize, row: &Row) {
        let mut columns = self.original.columns.iter().rev();
        let beside = columns.find(|column| tests(row, column).is_some());
        let quote = beside.map_or(&self.original.opening, |column| &column.quote);
        let comparison = self.choose(&format!("{} comparison", row.id), &[">=", "<=", ">", "<"]);
        let threshold = self.choose(&format!("{} extra", row.id), &PLAUSIBLE);
        let (name, test) = ("days_elapsed", format!("{comparison} {threshold}"));
        let mutant = self.add(Fault::ExtraCondition, format!("{} {name} {test}", row.id));
        let draft = mutant.at(&row.id, &quote.clauses);
        draft.columns.push(Column {
            name: name.to_owned(),
            ty: ValueType::Number,
            judgement: false,
            quote: quote.clone(),
        });
        draft.rows[at].cells.push(Cell {
            column: name.to_owned(),
            test,
            clauses: Vec::new(),
        });
    }
}

/// Where among a row's cells a column is tested.
fn tests(row: &Row, column: &Column) -> Option<usize> {
    row.cells.iter().position(|cell| cell.column == column.name)
}

fn moved_bounds(test: &str) -> Vec<(Fault, String)> {
    let comparisons = [
        ("<=", "<", ">="),
        (">=", ">", "<="),
        ("<", "<=", ">"),
        (">", ">=", "<"),
    ];
    for (written, moved, reversed) in comparisons {
        if let Some(bound) = test.strip_prefix(written) {
            return vec![
                (Fault::BoundMoved, format!("{moved}{bound}")),
                (Fault::BoundReversed, format!("{reversed}{bound}")),
            ];
        }
    }
    let ends = [('[', "("), ('(', "["), (']', ")"), (')', "]")].into_iter();
    ends.filter(|(end, _)| test.contains("..") && test.contains(*end))
        .map(|(end, moved)| (Fault::BoundMoved, test.replacen(end, moved, 1)))
        .collect()
}

/// What a number might be miswritten as.
fn slips(number: Decimal) -> impl Iterator<Item = Decimal> {
    let (one, two, ten) = (Decimal::ONE, Decimal::TWO, Decimal::TEN);
    let near = [number + one, number - one, number + ten];
    let scaled = [number * two, number / two, number * ten];
    let slips = near.into_iter().chain(scaled).map(|it| it.normalize());
    slips
        .filter(move |slip| *slip != number && slip.is_sign_negative() == number.is_sign_negative())
}
