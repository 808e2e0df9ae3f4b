//! Differences between two revisions of any kind: as unified text, and rule against rule.

pub mod pairs;

use std::collections::BTreeSet;
use std::time::Duration;

use similar::{Algorithm, DiffOp, TextDiff};

use crate::files::Files;
use crate::policy::RulePlace;
use pairs::Pairs;

/// Past this a diff is still right, but no longer the shortest.
const SEARCH_TIME: Duration = Duration::from_secs(2);

pub fn lines<'a>(before: &'a str, after: &'a str) -> TextDiff<'a, 'a, str> {
    TextDiff::configure()
        .algorithm(Algorithm::Patience)
        .timeout(SEARCH_TIME)
        .diff_lines(before, after)
}

/// A patch from one set of files to the other; empty only when they are the same.
pub fn unified(before: &Files, after: &Files) -> String {
    let paths: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
    let mut patch = String::new();
    for path in paths {
        let (old, new) = (before.get(path), after.get(path));
        if old == new {
            continue;
        }
        let side = |prefix, text: Option<&String>| match text {
            Some(_) => format!("{prefix}/{path}"),
            None => "/dev/null".to_owned(),
        };
        patch += &format!("--- {}\n+++ {}\n", side("a", old), side("b", new));
        let text_diff = lines(
            old.map_or("", String::as_str),
            new.map_or("", String::as_str),
        );
        patch += &text_diff.unified_diff().to_string();
    }
    patch
}

/// Where a line, counted from 1, stands after an edit. A rewritten line follows its replacement.
pub fn follow_line(operations: &[DiffOp], line: usize) -> Option<usize> {
    let index = line.checked_sub(1)?;
    let operation = operations
        .iter()
        .find(|operation| operation.old_range().contains(&index))?;
    let offset = index - operation.old_range().start;
    let new = operation.new_range();
    (!new.is_empty()).then(|| (new.start + offset + 1).min(new.end))
}

/// For each earlier rule, the index of the later rule that continues it, if any does.
///
/// Rules pair by id where the author gave one, then by having the same text, then by likeness.
pub fn pair_rules(before: &[RulePlace], after: &[RulePlace]) -> Vec<Option<usize>> {
    Pairs::new(before, after)
        .equal(|rule| rule.named.then_some((&rule.file, &rule.rule)))
        .equal(|rule| Some((&rule.file, &rule.text)))
        // Two different ids say that these are different rules.
        .alike(
            |rule| &rule.file,
            |rule| &rule.text,
            |old, new| !(old.named && new.named),
        )
        .finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rules(texts: &[&str]) -> Vec<RulePlace> {
        let place = |(index, text): (usize, &&str)| {
            let (id, text) = text
                .split_once('=')
                .map_or((None, *text), |(id, text)| (Some(id), text));
            RulePlace {
                file: "t".into(),
                rule: id.map_or((index + 1).to_string(), str::to_owned),
                named: id.is_some(),
                line: index + 1,
                text: text.into(),
            }
        };
        texts.iter().enumerate().map(place).collect()
    }

    #[test]
    fn rules_pair_across_insertions_edits_and_moves() {
        let before = rules(&[
            "age under 5 then free",
            "age over 65 then half",
            "staff yes so nothing",
        ]);
        let after = rules(&[
            "wholly new row",
            "age over 67 then half",
            "age under 5 then free",
        ]);
        assert_eq!(pair_rules(&before, &after), [Some(2), Some(1), None]);
    }

    #[test]
    fn a_removed_rule_does_not_claim_its_neighbours_edit() {
        let before = rules(&["when days < 7 then fee 0", "when days > 7 then fee 12"]);
        assert_eq!(
            pair_rules(&before, &rules(&["when days > 7 then fee 15"])),
            [None, Some(0)]
        );
    }

    #[test]
    fn an_id_pairs_rules_that_share_no_words_and_parts_rules_that_do() {
        let before = rules(&["a=one two", "b=x y z"]);
        let after = rules(&["c=x y w", "a=three four"]);
        assert_eq!(pair_rules(&before, &after), [Some(1), None]);
    }

    #[test]
    fn lines_follow_edits() {
        let edit = lines("a\nb\nc\nd\n", "new\na\nB\nd\n");
        let followed: Vec<_> = (1..=5).map(|line| follow_line(edit.ops(), line)).collect();
        assert_eq!(followed, [Some(2), Some(3), Some(3), Some(4), None]);
        assert_eq!(follow_line(lines("a\nb\nc\n", "a\nc\n").ops(), 2), None);
    }

    #[test]
    fn an_added_empty_file_is_a_difference() {
        let after = Files::from([("a".to_owned(), String::new())]);
        assert_eq!(unified(&Files::new(), &after), "--- /dev/null\n+++ b/a\n");
        assert_eq!(unified(&after, &after), "");
    }
}
