//! Finds tab-separated and Markdown tables, and reads their cells.

use super::label::{self, Form};
use super::lines::{Kind, Line};
use super::{markup, wording};

pattern!(DELIMITER_ROW, r"^\|?(?:\s*:?-+:?\s*\|)+(?:\s*:?-+:?\s*)?$");
pattern!(COLUMN_NUMBER, r"(?i)\bcolumn \d+");

pub fn mark(lines: &mut [Line]) {
    let mut at = 0;
    while at < lines.len() {
        let captioned = at > 0 && wording::is_table_caption(&lines[at - 1].shown);
        let rest = &mut lines[at..];
        let taken = mark_piped(rest).or_else(|| mark_tabbed(rest, captioned));
        at += taken.unwrap_or(1);
    }
}

/// The cells of one row, without markup.
pub fn cells(row: &str) -> Vec<String> {
    let trimmed = row.trim_matches(|c: char| c.is_whitespace() || markup::is_invisible(c));
    if trimmed.contains('\t') && !trimmed.starts_with('|') || !trimmed.contains('|') {
        return row.trim_end().split('\t').map(markup::plain).collect();
    }
    let escaped = trimmed.replace("\\|", "&#124;");
    let inner = escaped.strip_prefix('|').unwrap_or(&escaped);
    let inner = inner.strip_suffix('|').unwrap_or(inner);
    inner.split('|').map(markup::plain).collect()
}

/// Marks the Markdown table that starts at the first line, and counts its lines.
fn mark_piped(lines: &mut [Line]) -> Option<usize> {
    let is_piped = |line: &Line| line.kind == Kind::Text && line.body.contains('|');
    let [first, second, ..] = &*lines else {
        return None;
    };
    let headed = DELIMITER_ROW.is_match(second.body);
    let fenced = |line: &Line| line.body.starts_with('|') && line.body.ends_with('|');
    if !is_piped(first) || !(headed || fenced(first) && fenced(second)) {
        return None;
    }
    let rows = lines[1..]
        .iter()
        .take_while(|line| is_piped(line) && !line.after_blank);
    let count = 1 + rows.count();
    // Converters promote the first row of any table to a header, even a row of figures.
    let header = headed && !(has_figure(first) && wording::has_amount(&first.shown));
    mark_rows(&mut lines[..count], header);
    Some(count)
}

fn mark_tabbed(lines: &mut [Line], captioned: bool) -> Option<usize> {
    let first = lines
        .first()
        .filter(|line| is_tabbed(line) && !is_hanging(line))?;
    let columns = first.body.split('\t').count();
    let is_row = |line: &&Line| {
        let is_limb = label::parse(&line.shown).is_some_and(|(label, _)| label.form != Form::Bare);
        let fits = line.body.split('\t').count() == columns && !is_limb;
        is_tabbed(line) && (fits || !line.after_blank && !is_hanging(line))
    };
    let count = 1 + lines[1..].iter().take_while(is_row).count();
    if count < 2 {
        return None;
    }
    // Nothing marks a header here, and a row taken for one would escape review.
    let header = !has_figure(first) && (captioned || has_figure(&lines[1]));
    mark_rows(&mut lines[..count], header);
    Some(count)
}

fn mark_rows(rows: &mut [Line], header: bool) {
    for (at, row) in rows.iter_mut().enumerate() {
        row.kind = if at > 0 && DELIMITER_ROW.is_match(row.body) {
            Kind::Decoration
        } else {
            Kind::Row {
                header: header && at == 0,
                first: at == 0,
            }
        };
    }
}

fn is_tabbed(line: &Line) -> bool {
    line.kind == Kind::Text && line.bullet.is_none() && line.body.contains('\t')
}

/// Whether the line's tabs only set its label off from its words.
fn is_hanging(line: &Line) -> bool {
    let Some((before, words)) = line.body.rsplit_once('\t') else {
        return false;
    };
    let is_label = |cell: &str| {
        let cell = markup::plain(cell);
        cell.is_empty()
            || cell.ends_with(':')
            || wording::is_aside_caption(&cell)
            || label::parse(&cell).is_some_and(|(_, rest)| rest.is_empty())
    };
    words.contains(char::is_alphabetic)
        && before.split('\t').all(is_label)
        && (label::parse(&line.shown).is_some()
            || before.ends_with(':')
            || wording::is_aside_caption(before.trim()))
}

fn has_figure(line: &Line) -> bool {
    COLUMN_NUMBER
        .replace_all(&line.shown, "")
        .contains(|c: char| c.is_ascii_digit())
}
