//! What every format's reader finds, and how that is written as Markdown.

use crate::source::pattern;
use crate::wording::single_spaced;

/// Spaces for one level of nesting.
pub const LEVEL: usize = 4;
const MAX_INDENT: usize = 40 * LEVEL;

// What Markdown would take for markup within a line, and at the start of one.
pattern!(
    MARKUP,
    r"[\\*`|]|\b_|_\b|<[A-Za-z/!]|&#?\w+;|\][(\[]|^(?:#|~~~|>\s*[^\s\d=$€£])"
);
pattern!(
    LABEL,
    r"^(?:\(?(?:\d{1,3}[A-Za-z]{0,2}|[A-Za-z]{1,2}|[ivxlIVXL]{1,6})(?:\.\d+)*[.)]|[-–—*o•◦▪■●○·\x{e000}-\x{f8ff}])$"
);

#[derive(Debug, Clone, PartialEq)]
pub enum Block {
    Paragraph(Paragraph),
    /// Lines that were laid out by hand, such as a text file that was saved in another format.
    Typed(String),
    Table(Table),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Paragraph {
    /// Its number or bullet, where that is not among its words.
    pub label: Option<String>,
    pub words: String,
    /// In spaces.
    pub indent: usize,
    pub heading: Option<usize>,
    pub bold: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Table {
    pub rows: Vec<Vec<String>>,
    /// Whether the document says that the first row is a header.
    pub headed: bool,
}

/// A cell of a table in a format that has real ones.
pub struct Cell {
    pub blocks: Vec<Block>,
    pub rows: usize,
    pub columns: usize,
}

pub const BULLET: &str = "-";
/// More than this many columns under one cell is not a real table.
const MAX_SPAN: usize = 64;

/// Whether the text is only a list's number or bullet.
pub fn is_label(text: &str) -> bool {
    LABEL.is_match(text.trim())
}

/// A footnote's mark must not join the number before it: 500² is not 5002.
pub fn raised(text: &str) -> String {
    let raise = |c: char| {
        c.to_digit(10)
            .and_then(|it| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(it as usize))
    };
    text.chars().map(|c| raise(c).unwrap_or(c)).collect()
}

/// Struck-out words are kept, and say what they are.
pub fn struck(text: &str) -> String {
    match text.trim() {
        "" => text.to_owned(),
        words => format!(" [struck out: {words}] "),
    }
}

/// Stands for a picture, so that a reviewer has to account for what it may say.
pub fn picture(description: &str) -> String {
    match description.trim() {
        "" => "[A picture stands here, and was not read.]".to_owned(),
        words => format!("[A picture stands here, described as: {words}]"),
    }
}

/// A table of data as it is, or what a table holds that only lays out text.
pub fn from_cells(mut rows: Vec<Vec<Cell>>, headed: bool) -> Vec<Block> {
    let filled = |row: &[Cell]| {
        Vec::from_iter(
            row.iter()
                .map(|cell| words(&cell.blocks))
                .filter(|it| !it.is_empty()),
        )
    };
    let lays_out = |row: &Vec<Cell>| match filled(row).as_slice() {
        [] | [_] => true,
        [label, _] => is_label(label),
        _ => false,
    };
    rows.retain(|row| !filled(row).is_empty());
    if rows.len() > 1 && (headed || !rows.iter().all(lays_out)) {
        return vec![Block::Table(Table {
            rows: grid(&rows),
            headed,
        })];
    }
    rows.into_iter().flat_map(unboxed).collect()
}

/// One row's blocks, with a cell that is only a label put before the words that follow it.
fn unboxed(row: Vec<Cell>) -> Vec<Block> {
    let (mut blocks, mut label) = (Vec::new(), None);
    let last = row.iter().rposition(|cell| !words(&cell.blocks).is_empty());
    for (at, mut cell) in row.into_iter().enumerate() {
        let text = words(&cell.blocks);
        if text.is_empty() {
            continue;
        }
        if is_label(&text) && label.is_none() && Some(at) != last {
            label = Some(text);
            continue;
        }
        if let Some(label) = label.take() {
            put_label(&mut cell.blocks, label);
        }
        blocks.extend(cell.blocks);
    }
    blocks
}

/// Labels the first of an item's blocks, and indents the rest under it.
pub fn put_label(blocks: &mut Vec<Block>, label: String) {
    if !matches!(blocks.first(), Some(Block::Paragraph(first)) if first.label.is_none()) {
        blocks.insert(0, Block::Paragraph(Paragraph::default()));
    }
    let mut label = Some(label);
    for block in blocks {
        match (block, label.take()) {
            (Block::Paragraph(first), label @ Some(_)) => first.label = label,
            (Block::Paragraph(later), None) => later.indent += LEVEL,
            _ => {}
        }
    }
}

/// A merged cell is repeated in each place that it covers, so that no value slips a column.
fn grid(rows: &[Vec<Cell>]) -> Vec<Vec<String>> {
    let mut grid: Vec<Vec<Option<String>>> = vec![Vec::new(); rows.len()];
    for (top, row) in rows.iter().enumerate() {
        let mut left = 0;
        for cell in row {
            while grid[top].get(left).is_some_and(Option::is_some) {
                left += 1;
            }
            let text = words(&cell.blocks);
            let right = left + cell.columns.clamp(1, MAX_SPAN);
            for covered in grid[top..].iter_mut().take(cell.rows.max(1)) {
                covered.resize(covered.len().max(right), None);
                covered[left..right].fill(Some(text.clone()));
            }
            left = right;
        }
    }
    let texts = |row: Vec<Option<String>>| row.into_iter().map(Option::unwrap_or_default).collect();
    grid.into_iter().map(texts).collect()
}

fn words(blocks: &[Block]) -> String {
    let words = blocks.iter().map(|block| match block {
        Block::Paragraph(it) => format!("{} {}", it.label.as_deref().unwrap_or_default(), it.words),
        Block::Typed(text) => text.clone(),
        Block::Table(table) => table.rows.concat().join(" "),
    });
    single_spaced(&Vec::from_iter(words).join(" "))
}

pub fn write(blocks: &[Block]) -> String {
    let mut text = String::new();
    for (at, block) in blocks.iter().enumerate() {
        let follows = at.checked_sub(1).map(|before| (&blocks[before], block));
        text += match follows {
            None => "",
            Some((Block::Typed(_), Block::Typed(_))) => "\n",
            Some((Block::Paragraph(a), Block::Paragraph(b))) if is_tabbed(a) && is_tabbed(b) => {
                "\n"
            }
            Some(_) => "\n\n",
        };
        match block {
            Block::Paragraph(paragraph) => text += &write_paragraph(paragraph),
            Block::Typed(lines) => text += lines,
            Block::Table(table) => text += &write_table(table),
        }
    }
    text + "\n"
}

/// Such lines may be a table that was typed with tabs.
fn is_tabbed(paragraph: &Paragraph) -> bool {
    let cells = paragraph.words.trim().split_once('\t');
    cells.is_some_and(|(first, _)| !is_label(first))
}

fn write_paragraph(paragraph: &Paragraph) -> String {
    let typed = paragraph.words.trim();
    let (label, words) = match (&paragraph.label, typed.split_once(char::is_whitespace)) {
        (Some(label), _) => (label.trim(), typed),
        (None, Some((label, words)))
            if is_label(label) && !label.contains(char::is_alphanumeric) =>
        {
            (label, words)
        }
        (None, _) => ("", typed),
    };
    let cells = words.split('\t').map(escape).filter(|it| !it.is_empty());
    let words = Vec::from_iter(cells).join(if paragraph.heading.is_some() {
        " "
    } else {
        "\t"
    });
    let is_bullet = !label.is_empty() && (label == "o" || !label.contains(char::is_alphanumeric));
    let line = match is_bullet {
        true => words,
        false => format!("{label} {words}").trim().to_owned(),
    };
    let indent = " ".repeat(paragraph.indent.min(MAX_INDENT));
    match paragraph.heading {
        Some(level) => format!("{} {line}", "#".repeat(level.clamp(1, 6))),
        None if is_bullet => format!("{indent}{BULLET} {line}"),
        None if paragraph.bold && !line.contains('\t') => format!("{indent}**{line}**"),
        None => format!("{indent}{line}"),
    }
}

/// Where no header is declared, the splitter judges that from rows parted by tabs.
fn write_table(table: &Table) -> String {
    let mut lines = Vec::new();
    for row in &table.rows {
        let cells = Vec::from_iter(row.iter().map(|cell| escape(cell)));
        if !table.headed {
            lines.push(cells.join("\t"));
            continue;
        }
        lines.push(format!("| {} |", cells.join(" | ")));
        if lines.len() == 1 {
            lines.push(format!("|{}", " --- |".repeat(cells.len())));
        }
    }
    lines.join("\n")
}

/// Entities are used, and not backslashes, as a cell's bars are found before its escapes are read.
fn escape(text: &str) -> String {
    let entity = |found: &regex::Captures<'_>| {
        let (mark, rest) = found[0].split_at(1);
        format!("&#{};{rest}", mark.as_bytes()[0])
    };
    MARKUP
        .replace_all(&single_spaced(text), entity)
        .into_owned()
}

/// Text with line breaks in it, as one paragraph or as one for each line that opens with a label.
pub fn parted_at_labels(text: &str) -> Vec<String> {
    let mut paragraphs: Vec<String> = Vec::new();
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        match paragraphs.last_mut() {
            Some(last) if !line.split_whitespace().next().is_some_and(is_label) => {
                *last += &format!(" {line}")
            }
            _ => paragraphs.push(line.to_owned()),
        }
    }
    paragraphs
}
