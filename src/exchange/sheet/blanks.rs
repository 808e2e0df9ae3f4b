//! Settles whether an empty condition matches anything, or repeats the cell above.

use std::collections::HashSet;

use super::body::Body;
use super::book::{Row, Sheet};
use super::columns::Column;
use super::{Answers, Basis, Blanks, Reading, Role, Setting, words};
use crate::grid;
use crate::wording::excerpt;

/// It is asked where the first column looks like one whose merged cells were lost: each value once,
/// at the head of its group.
pub fn repeat(
    sheet: &Sheet,
    columns: &[Column],
    body: &Body<'_>,
    answers: &Answers,
    reading: &mut Reading,
) -> bool {
    let inputs = Vec::from_iter(
        columns
            .iter()
            .filter(|it| it.is(Role::Input) && it.half.is_none()),
    );
    let is_default = |row: &Row| {
        row.filled()
            .next()
            .is_some_and(|(_, text)| words::is_otherwise(text))
    };
    let rules = Vec::from_iter(body.rules.iter().filter(|row| !is_default(row)));
    let blank = |row: &&&Row| {
        Some((
            row.line,
            inputs.iter().find(|it| row.text(it.at).is_empty())?.at,
        ))
    };
    let Some((line, at)) = rules.iter().find_map(blank) else {
        return false;
    };
    let first = Vec::from_iter(rules.iter().map(|row| row.text(inputs[0].at)));
    let heads = Vec::from_iter(first.iter().filter(|it| !it.is_empty()));
    let has_groups = first
        .windows(2)
        .any(|it| it[0].is_empty() && !it[1].is_empty());
    let is_doubtful = inputs.len() > 1
        && !first[0].is_empty()
        && has_groups
        && HashSet::<_>::from_iter(&heads).len() == heads.len();
    let basis = match answers.blanks {
        Some(_) => Basis::Answered,
        None if is_doubtful => Basis::Open,
        None => Basis::Inferred,
    };
    let reason = match is_doubtful {
        true => format!(
            "The empty cells under “{}” could match anything, or repeat the cell above.",
            excerpt(&inputs[0].heading)
        ),
        false => format!("{} is one of them.", grid::address(line, at)),
    };
    let repeats = answers.blanks == Some(Blanks::Above);
    let setting = Setting::new("blanks", "Empty conditions", basis, reason);
    reading.settle(setting.or(Blanks::Any, "Match any value", !repeats).or(
        Blanks::Above,
        "Repeat the cell above",
        repeats,
    ));
    if basis == Basis::Inferred && inputs[0].is_declared {
        let message = format!(
            "Cell {} is empty, and so matches any value.",
            grid::address(line, at)
        );
        reading
            .notes
            .push(sheet.warning("empty_cell", line, message));
    }
    repeats
}
