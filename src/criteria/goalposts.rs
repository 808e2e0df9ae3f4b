//! A PRD without its progress: what stays the same while an agent works, and so what drift is
//! measured on.

use super::{Effort, PROGRESS_KEYS, Prd, layout, read};
use crate::files::Files;
use crate::source::pattern;

pattern!(TICK, r"^([\s>]*(?:[-*+]|\d+[.)])\s+)\[[xX]\]");

/// Both sets of files, with the PRD in each reduced to its goalposts and under one name.
pub fn of(frozen: &Files, candidate: &Files) -> (Files, Files) {
    let (mut frozen, mut candidate) = (frozen.clone(), candidate.clone());
    for signed in read::documents(&frozen) {
        let copy = take_copy(&signed, &mut candidate, &frozen);
        frozen.insert(signed.file.clone(), written(&signed, &signed));
        candidate.extend(copy.map(|it| (signed.file.clone(), written(&it, &signed))));
    }
    (frozen, candidate)
}

/// A repository keeps many PRDs in one folder, and may keep this one under another name.
fn take_copy(signed: &Prd, candidate: &mut Files, frozen: &Files) -> Option<Prd> {
    if let Some(text) = candidate.remove(&signed.file) {
        return Some(Prd::read(&signed.file, &text));
    }
    let mut all = read::documents(candidate);
    all.retain(|it| !frozen.contains_key(&it.file));
    if all.len() > 1 {
        all.retain(|it| it.front.id() == signed.front.id());
    }
    let [copy] = <[Prd; 1]>::try_from(all).ok()?;
    candidate.remove(&copy.file);
    Some(copy)
}

pub(super) fn written(prd: &Prd, signed: &Prd) -> String {
    let mut kept = Vec::new();
    for (key, entry) in &prd.front.entries {
        let is_effort = key == prd.front.effort_key();
        let front = if is_effort && has_eased(prd, signed) {
            &signed.front
        } else {
            &prd.front
        };
        let is_empty = entry.value.as_array().is_some_and(Vec::is_empty);
        if !PROGRESS_KEYS.contains(&key.as_str()) && key != "prd" && !is_empty {
            kept.extend(front.text(key).map(|value| format!("{key}: {value}")));
        }
    }
    kept.sort();
    let lines = Vec::from_iter(prd.text.lines());
    let progress = layout::progress(&prd.sections, lines.len());
    let mut criteria = prd.criteria.iter().peekable();
    let mut at = prd.front.lines.as_ref().map_or(0, |it| *it.end());
    while let Some(line) = lines.get(at) {
        at += 1;
        if let Some(criterion) = criteria.next_if(|it| it.line == at) {
            kept.push(format!("- [ ] {}: {}", criterion.id, criterion.wording()));
            at = criterion.last_line;
        } else if !progress[at - 1] && !line.trim().is_empty() {
            kept.push(TICK.replace(line.trim_end(), "$1[ ]").into_owned());
        }
    }
    // Another reader might make something of what this one could not, even in the log.
    let in_prose = |line: usize| {
        progress.get(line - 1) == Some(&false)
            && !prd
                .front
                .lines
                .as_ref()
                .is_some_and(|it| it.contains(&line))
    };
    let hidden = prd
        .faults
        .iter()
        .filter(|it| !it.line.is_some_and(in_prose));
    kept.extend(hidden.map(|it| it.message.clone()));
    kept.join("\n") + "\n"
}

/// Effort drops by itself late in a loop. Any other change to it is the author's.
fn has_eased(copy: &Prd, signed: &Prd) -> bool {
    let iteration = copy.front.count("iteration").unwrap_or(0);
    let effort = copy.front.effort();
    effort < signed.front.effort()
        && matches!(
            (effort, iteration),
            (Effort::Standard, 4..) | (Effort::Fast, 8..)
        )
}
