//! Differences between two revisions of any kind: as unified text, and rule against rule.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::time::Duration;

use similar::{Algorithm, DiffOp, TextDiff};

use crate::files::Files;
use crate::policy::RulePlace;

/// Past this a diff is still right, but no longer the shortest.
const SEARCH_TIME: Duration = Duration::from_secs(2);

/// How far each way an edited rule is looked for, among the rules that have no exact twin.
const REACH: usize = 8;

/// The share of their words that two rules must have in common to be one rule, edited.
const LIKENESS: f32 = 0.5;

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
    let mut pairs = Pairs {
        later: vec![None; before.len()],
        taken: vec![false; after.len()],
    };
    pairs.join_equal(before, after, |rule| {
        rule.named.then_some((&rule.file, &rule.rule))
    });
    pairs.join_equal(before, after, |rule| Some((&rule.file, &rule.text)));
    pairs.join_alike(before, after);
    pairs.later
}

struct Pairs {
    later: Vec<Option<usize>>,
    taken: Vec<bool>,
}

type Key = for<'a> fn(&'a RulePlace) -> Option<(&'a String, &'a String)>;

impl Pairs {
    fn join(&mut self, earlier: usize, later: usize) {
        self.later[earlier] = Some(later);
        self.taken[later] = true;
    }

    fn join_equal(&mut self, before: &[RulePlace], after: &[RulePlace], key: Key) {
        let mut free: HashMap<_, VecDeque<usize>> = HashMap::new();
        for (index, rule) in after
            .iter()
            .enumerate()
            .filter(|(index, _)| !self.taken[*index])
        {
            if let Some(key) = key(rule) {
                free.entry(key).or_default().push_back(index);
            }
        }
        for (index, rule) in before.iter().enumerate() {
            if self.later[index].is_none()
                && let Some(twin) = key(rule).and_then(|key| free.get_mut(&key)?.pop_front())
            {
                self.join(index, twin);
            }
        }
    }

    /// The most alike pair first, so that a removed rule cannot claim its neighbour's edit.
    fn join_alike(&mut self, before: &[RulePlace], after: &[RulePlace]) {
        let mut free: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, rule) in after
            .iter()
            .enumerate()
            .filter(|(index, _)| !self.taken[*index])
        {
            free.entry(&rule.file).or_default().push(index);
        }
        let mut candidates = Vec::new();
        // Where the rule would stand if nothing had been added since the last pair.
        let mut expected = 0;
        for (earlier, rule) in before.iter().enumerate() {
            if let (None, Some(free)) = (self.later[earlier], free.get(rule.file.as_str())) {
                let middle = free.partition_point(|later| *later < expected);
                let nearby = &free[middle.saturating_sub(REACH)..free.len().min(middle + REACH)];
                // Two different ids say that these are different rules.
                for &later in nearby
                    .iter()
                    .filter(|later| !(rule.named && after[**later].named))
                {
                    candidates.push((likeness(&rule.text, &after[later].text), earlier, later));
                }
            }
            expected = self.later[earlier].unwrap_or(expected) + 1;
        }
        candidates.retain(|(likeness, ..)| *likeness >= LIKENESS);
        candidates.sort_by(|left, right| right.0.total_cmp(&left.0));
        for (_, earlier, later) in candidates {
            if self.later[earlier].is_none() && !self.taken[later] {
                self.join(earlier, later);
            }
        }
    }
}

fn likeness(left: &str, right: &str) -> f32 {
    let left: BTreeSet<&str> = left.split_whitespace().collect();
    let right: BTreeSet<&str> = right.split_whitespace().collect();
    2.0 * left.intersection(&right).count() as f32 / (left.len() + right.len()).max(1) as f32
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
