//! Whether a copy of some policy is still the one that was frozen.

use serde::{Deserialize, Serialize};

use crate::composition;
use crate::criteria;
use crate::diff;
use crate::files::{Files, is_data};
pub use crate::files::{is_note, plain_lines};
use crate::kind::Kind;
use crate::rules::block::{Block, NoBlock};
use crate::yaml;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, utoipa::ToSchema,
)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
#[schema(as = DriftStatus)]
pub enum Status {
    Match,
    Drift,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[schema(as = DriftVerdict)]
pub struct Verdict {
    pub status: Status,
    /// From the frozen files to the copy. It is empty only for a match.
    pub diff: String,
}

/// It compares text and runs nothing, so a copy that no longer parses is still drift.
pub fn compare(kind: Kind, frozen: &Files, candidate: &Files) -> Result<Verdict, NoBlock> {
    let (frozen, candidate) = match kind {
        Kind::Decision => documents(frozen, candidate),
        Kind::Criteria => {
            let (frozen, candidate) = criteria::goalposts::of(frozen, candidate);
            documents(&frozen, &candidate)
        }
        Kind::Composition => {
            // Its Markdown is no note: a skill that only the copy has is drift.
            let (frozen, candidate) = composition::compare::counterparts(frozen, candidate);
            let (frozen, mut aligned) = documents(&frozen, &candidate);
            aligned.extend(
                candidate
                    .into_iter()
                    .filter(|(path, _)| !frozen.contains_key(path)),
            );
            (frozen, aligned)
        }
        Kind::Rules => blocks(frozen, candidate)?,
    };
    Ok(Verdict {
        status: if frozen == candidate {
            Status::Match
        } else {
            Status::Drift
        },
        diff: diff::unified(&frozen, &candidate),
    })
}

/// Each block of the copy beside the frozen one, so that an intact block cannot hide an altered one.
fn blocks(frozen: &Files, candidate: &Files) -> Result<(Files, Files), NoBlock> {
    let block = Block::of(frozen)?;
    let signed = block.normalised();
    if signed.is_empty() {
        return Err(NoBlock::Absent(vec![block.file]));
    }
    let read = |path: &str, text: &str| Block::of_file(path, text).map(|it| it.normalised()).ok();
    // A note that was signed beside the block may quote other code.
    let is_note = |path: &String, own: &String| {
        *path != block.file && frozen.get(path).and_then(|it| read(path, it)).as_ref() == Some(own)
    };
    let copies = candidate
        .iter()
        .filter_map(|(path, text)| Some((path.clone(), read(path, text)?)));
    let mut copies = Files::from_iter(copies.filter(|(path, own)| !is_note(path, own)));
    match copies.len() {
        0 => return Err(NoBlock::Absent(candidate.keys().cloned().collect())),
        1 => {
            copies = copies
                .into_values()
                .map(|it| (block.file.clone(), it))
                .collect()
        }
        _ => {}
    }
    let beside = copies.keys().map(|path| (path.clone(), signed.clone()));
    Ok((beside.collect(), copies))
}

/// Both sets as they are compared. A file of the copy that differs only in layout becomes the
/// frozen one, and a note that was never signed is left out.
fn documents(frozen: &Files, candidate: &Files) -> (Files, Files) {
    let kept = candidate
        .iter()
        .filter(|(path, _)| !is_note(path) || frozen.contains_key(*path));
    let mut kept = Vec::from_iter(kept);
    // A lone file is the same policy under any name.
    if let ([(path, _)], 1) = (&mut kept[..], frozen.len()) {
        *path = frozen.keys().next().unwrap_or(path);
    }
    let frozen = Files::from_iter(
        frozen
            .iter()
            .map(|(path, text)| (path.clone(), plain_lines(text))),
    );
    let aligned = kept.into_iter().map(|(path, text)| {
        let text = plain_lines(text);
        let same = frozen
            .get(path)
            .filter(|it| differ_in_layout_only(path, it, &text));
        (path.clone(), same.cloned().unwrap_or(text))
    });
    let aligned = aligned.collect();
    (frozen, aligned)
}

fn differ_in_layout_only(path: &str, a: &str, b: &str) -> bool {
    let filled = |text| {
        str::lines(text)
            .map(str::trim_ascii_end)
            .filter(|it| !it.is_empty())
    };
    // Within a YAML string, a blank line is part of the value.
    let value = |text| yaml::parse(path, text).root.map(|it| it.to_json());
    a == b || filled(a).eq(filled(b)) && (!is_data(path) || value(a) == value(b))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn status(kind: Kind, frozen: &[(&str, &str)], copy: &[(&str, &str)]) -> Status {
        let files = |it: &[(&str, &str)]| {
            Files::from_iter(it.iter().map(|(a, b)| (a.to_string(), b.to_string())))
        };
        let verdict = compare(kind, &files(frozen), &files(copy)).unwrap();
        assert_eq!(verdict.diff.is_empty(), verdict.status == Status::Match);
        verdict.status
    }

    #[test]
    fn only_trailing_space_blank_lines_and_line_ends_of_a_block_are_not_drift() {
        let frozen = "# It's F.\ndef F(x):\n    return x == \"\"\"a \n\nb\"\"\" or x == 'c d'\n";
        let of = |path, copy: &str| status(Kind::Rules, &[("a.star", frozen)], &[(path, copy)]);
        for same in [
            format!("\u{feff}{}", frozen.replace('\n', "\r\n")),
            frozen.replace('\n', "\r"),
            frozen.replace("F.\n", "F. \t\n\n").replace("d'\n", "d'  "),
        ] {
            assert_eq!(of("b.star", &same), Status::Match, "{same:?}");
        }
        let fenced = format!("Text\n\n```Starlark\n{frozen}```\n\n```starlark\nX = 1\n```\n");
        assert_eq!(of("plan.md", &fenced), Status::Match);
        for (from, to) in [
            ("a \n", "a\n"),
            ("\n\nb", "\nb"),
            ("c d", "c  d"),
            ("    r", "  r"),
            ("F.", "G."),
            ("F.\n", "F.\r"),
        ] {
            assert_eq!(
                of("a.star", &frozen.replace(from, to)),
                Status::Drift,
                "{to:?}"
            );
        }
    }

    #[test]
    fn an_intact_block_does_not_hide_an_altered_one() {
        let (signed, note) = (("a.star", "X = 1"), ("NOTES.md", "```starlark\nY = 2\n```"));
        let of = |other| status(Kind::Rules, &[signed, note], &[signed, other]);
        assert_eq!(of(note), Status::Match);
        assert_eq!(of(("b.star", "X = 1\n")), Status::Match);
        assert_eq!(of(("b.star", "X = 2\n")), Status::Drift);
        assert_eq!(of(("b.md", "```starlark\nX = 2\n```")), Status::Drift);
    }

    #[test]
    fn every_signed_file_of_a_decision_counts() {
        let (table, test) = (
            ("t.yaml", "id: a\nnote: \"x\n  y\"\n"),
            ("tests/t.yaml", "[]"),
        );
        let of = |copy: &[(&str, &str)]| status(Kind::Decision, &[table, test], copy);
        assert_eq!(
            of(&[
                ("t.yaml", "id: a  \r\n\r\nnote: \"x\r\n  y\""),
                test,
                ("README.md", "Hi")
            ]),
            Status::Match
        );
        assert_eq!(
            of(&[("t.yaml", "id: a\nnote: \"x\n\n  y\"\n"), test]),
            Status::Drift
        );
        assert_eq!(of(&[table]), Status::Drift);
        assert_eq!(of(&[table, test, ("u.yaml", "id: b")]), Status::Drift);
        assert_eq!(
            status(Kind::Decision, &[table], &[("copy.yaml", table.1)]),
            Status::Match
        );
    }
}
