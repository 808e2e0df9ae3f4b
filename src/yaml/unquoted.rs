//! Values such as `!= 5` and `> 5`, which YAML takes for its own syntax when they lack quotes.
//!
//! Where YAML would silently change one, it is recovered as typed. Where YAML gives up, each such
//! value in the file is named, with its quoted form.

use std::sync::LazyLock;

use regex::Regex;
use serde_saphyr::granit_parser::Span;

use super::{MAX_FAULTS, quote};
use crate::finding::Finding;

/// The text and line of `!= 5`, which YAML reads as `5` with the tag `!=`.
pub(super) fn not_equal(text: &str, span: Span) -> Option<(&str, usize)> {
    let tag = span.tag_span()?;
    let end = if span.is_empty() { tag.end } else { span.end };
    let typed = text.get(tag.start.byte_offset()?..end.byte_offset()?)?;
    (typed.starts_with("!=") && !typed.contains('\n')).then_some((typed, tag.start.line()))
}

/// The text and line of `>5`, which YAML reads as an empty block of lines indented by five.
pub(super) fn greater_than(text: &str, span: Span) -> Option<(&str, usize)> {
    static HEADER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^(>[-+]?[1-9])(?:\s+#.*)?$").expect("the pattern is valid"));
    let start = span.start.byte_offset()?;
    // The span starts either at the header or on a line after it.
    let (from, line) = if text.get(start..)?.starts_with('>') {
        (start, span.start.line())
    } else {
        let before = text.get(..start)?.trim_end();
        let line_start = before.rfind('\n').map_or(0, |at| at + 1);
        let from = line_start + before[line_start..].find(" >")? + 1;
        let lines_back = text[from..start].matches('\n').count();
        (from, span.start.line().checked_sub(lines_back)?)
    };
    let header = text[from..].lines().next()?.trim_end();
    Some((HEADER.captures(header)?.get(1)?.as_str(), line))
}

pub(super) fn no_break_space(file: &str, line: usize) -> Finding {
    let message = "This line is laid out with a no-break space, which YAML reads as a letter.";
    Finding::error("invalid_yaml", message)
        .at(file, line)
        .with_remedy("Replace it with an ordinary space.")
}

/// Every value in a file that stops YAML for want of quotes.
pub(super) fn faults(file: &str, text: &str) -> Vec<Finding> {
    let lines = text.lines().zip(1..);
    let faults = lines.flat_map(|(line, number)| line_faults(file, line, number));
    faults.take(MAX_FAULTS).collect()
}

fn line_faults(file: &str, line: &str, number: usize) -> Vec<Finding> {
    if line.trim_start_matches(' ').starts_with('\u{a0}') || line.contains(":\u{a0}") {
        return vec![no_break_space(file, number)];
    }
    let needs_quotes = |value: &str| {
        let message = format!("YAML cannot read {value} without quotes.");
        Finding::error("unquoted_value", message)
            .at(file, number)
            .with_remedy(format!("Write {}.", quote(value)))
    };
    unreadable_values(line).map(needs_quotes).collect()
}

fn unreadable_values(line: &str) -> impl Iterator<Item = &str> {
    static ON_ITS_OWN_LINE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?x) ^[^{\#"']*? :\s+
            ( >=.*? | >\s+[^\#\s].*? | >-?(?:0|[1-9][^\s]|[^-+1-9\s]).*? | - | \?\s.*?
            | \[[^,]*\.\.[^\]]*? | \].*\.\..*? | \[.*\.\..*\],.*? | "[^"]*"\s*,\s*".*" )
            (?:\s+\#.*)? \s*$"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    // Quoted text and comments are matched too, so that nothing inside them is.
    static BETWEEN_BRACES: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?x) "(?:[^"\\]|\\.)*" | '[^']*' | (?:^|\s)\#.*
            | :\s+ ( >[^,}]* | [(\]][^,}]*\.\.[^,}]*[\[\]] | [\[\]][^,}]*\.\.[^,}\]]*[)\[] | - ) \s*[,}]"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    let pattern = if ON_ITS_OWN_LINE.is_match(line) {
        &*ON_ITS_OWN_LINE
    } else {
        &*BETWEEN_BRACES
    };
    let values = pattern.captures_iter(line).filter_map(|found| found.get(1));
    values.map(|value| value.as_str().trim()).take(MAX_FAULTS)
}
