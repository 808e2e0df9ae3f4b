//! Keeps a file's bytes through a trip round a `textarea`, which rewrites every line end.

use similar::{DiffTag, DiffableStr};

use crate::diff;

const MARK: &str = "\u{feff}";

/// A file as a `textarea` holds it.
pub fn for_textarea(text: &str) -> String {
    text.strip_prefix(MARK)
        .unwrap_or(text)
        .replace("\r\n", "\n")
        .replace('\r', "\n")
}

/// What `original` becomes when its `textarea` comes back as `typed`. Untouched lines keep their
/// own ends, and new ones take the file's usual end.
pub fn restore(original: &str, typed: &str) -> String {
    let (shown, typed) = (for_textarea(original), for_textarea(typed));
    if shown == typed {
        return original.to_owned();
    }
    let body = original.strip_prefix(MARK).unwrap_or(original);
    let (old_lines, new_lines) = (body.tokenize_lines(), typed.as_str().tokenize_lines());
    let end = usual_line_end(body);
    let mut text = original[..original.len() - body.len()].to_owned();
    for operation in diff::lines(&shown, &typed).ops() {
        match operation.as_tag_tuple() {
            (DiffTag::Equal, old, _) => text.extend(old_lines[old].iter().copied()),
            (_, _, new) => text.extend(new_lines[new].iter().map(|line| line.replace('\n', end))),
        }
    }
    text
}

fn usual_line_end(text: &str) -> &'static str {
    let both = text.matches("\r\n").count();
    let alone = |end| text.matches(end).count() - both;
    let counts = [(alone('\r'), "\r"), (both, "\r\n"), (alone('\n'), "\n")];
    counts
        .into_iter()
        .max_by_key(|(count, _)| *count)
        .map_or("\n", |(_, end)| end)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn as_posted(text: &str) -> String {
        for_textarea(text).replace('\n', "\r\n")
    }

    #[test]
    fn an_untouched_file_keeps_its_bytes() {
        for text in ["", "\n\na\n", "\u{feff}a\r\nb", "a\rb\nc\r\n"] {
            assert_eq!(restore(text, &as_posted(text)), text);
        }
    }

    #[test]
    fn an_edited_file_keeps_its_mark_and_line_ends() {
        for (original, expected) in [
            ("a\nb\n", "a\nx\ny\n"),
            ("\u{feff}a\r\nb\r\n", "\u{feff}a\r\nx\r\ny\r\n"),
            ("a\nb\r\nb\r\n", "a\nx\r\ny\r\n"),
            ("a\rb\r", "a\rx\ry\r"),
            ("", "a\nx\ny\n"),
        ] {
            assert_eq!(restore(original, "a\r\nx\r\ny\r\n"), expected);
        }
    }
}
