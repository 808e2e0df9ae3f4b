//! Reads a clause in its place: a row under its table's header, a limb under its lead-in.

use super::tokens::Tokens;
use super::{Quantity, Side, Unit, bounds, read, units};
use crate::source::{Clause, Role, Source};

/// How much of the end of a lead-in can hold a bound, in bytes.
const LEAD_IN_TAIL: usize = 80;
/// A header is read again for each row, so a longer one gives them no units or bounds.
const MAX_HEADER_BYTES: usize = 6_000;

/// The quantities in [`Clause::words`]. A row's cells are read one by one and take units and bounds
/// from their header; a limb that opens with a quantity takes the bound that ends its lead-in.
pub fn read_clause(source: &Source, clause: &Clause) -> Vec<Quantity> {
    let parent = clause.parent.as_deref().and_then(|id| source.clause(id));
    if matches!(clause.role, Role::TableRow | Role::TableHeader) {
        let header =
            parent.filter(|it| it.role == Role::TableHeader && it.words.len() <= MAX_HEADER_BYTES);
        let headers = header.map(|it| source.cells(it)).unwrap_or_default();
        return read_row(&clause.words, &source.cells(clause), &headers);
    }
    let mut quantities = read(&clause.words);
    if let (Some(first), Some(parent)) = (quantities.first_mut(), parent)
        && first.span.start == 0
        && first.bound.is_none()
    {
        let start = parent.words.len().saturating_sub(LEAD_IN_TAIL);
        let tail = Tokens::new(&parent.words[parent.words.ceil_char_boundary(start)..]);
        let end = tail
            .any_before(tail.count(), "-|- -")
            .unwrap_or(tail.count());
        first.bound = bounds::before(&tail, end, &first.unit).map(|it| it.0);
    }
    quantities
}

/// The quantities of a row whose `words` hold its `cells`, with units and bounds from the `headers`.
pub fn read_row(words: &str, cells: &[String], headers: &[String]) -> Vec<Quantity> {
    let mut all: Vec<Quantity> = Vec::new();
    let mut from = 0;
    for (column, cell) in cells.iter().enumerate() {
        let Some(start) = words[from..].find(cell.as_str()).map(|at| from + at) else {
            return read(words);
        };
        from = start + cell.len();
        let header = Tokens::new(headers.get(column).map_or("", String::as_str));
        let (unit, bound) = (units::in_header(&header), bounds::in_header(&header));
        for mut quantity in read(cell) {
            quantity.span = quantity.span.start + start..quantity.span.end + start;
            quantity.phrase = quantity.phrase.start + start..quantity.phrase.end + start;
            quantity.cell = Some(column);
            if let (Unit::Bare, Some(unit)) = (&quantity.unit, &unit) {
                quantity.unit = unit.clone();
            }
            if quantity.bound.is_none() && bound.is_some() {
                quantity.bound = bound;
                let opens = |last: &Quantity| {
                    last.side() == Some(Side::Lower)
                        && !last.closes_range
                        && last.unit.dimension() == quantity.unit.dimension()
                };
                quantity.closes_range =
                    quantity.side() == Some(Side::Upper) && all.last().is_some_and(opens);
            }
            all.push(quantity);
        }
    }
    all
}
