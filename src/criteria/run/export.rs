//! Writes the signed PRD out with its progress. Only what drift ignores is touched.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::json;

use super::{Mark, Standing, State, Trace, reflection_lines};
use crate::criteria::{Prd, goalposts};
use crate::party::Party;
use crate::source::pattern;
use crate::time::Time;
use crate::wording::{cut, list, single_spaced};

/// The whole text stays with the run.
const QUOTED_BYTES: usize = 400;

/// One recorded report.
#[derive(Debug, Clone, Serialize)]
pub struct Iteration {
    pub run: String,
    pub revision: i64,
    pub caller: Party,
    pub at: Time,
    pub outputs: Standing,
    pub trace: Trace,
}

pattern!(BOX, r"\[\s*[xX✓✔]?\s*\]");
pattern!(KEY, r#"^["']?[\w-]+["']?\s*:|^(?:---|\.\.\.)\s*$|^#"#);
pattern!(
    STATUS_ROW,
    r"(?i)^(\|[\s*]*(Progress|Phase)[\s*]*\|)[^|]*\|\s*$"
);

pub fn export(prd: &Prd, state: &State, standing: &Standing, history: &[Iteration]) -> String {
    let updated = history.last().map(|it| it.at);
    let logged = write(prd, state, standing, history, updated);
    // A code fence or comment that is never closed would swallow the log, and make it drift.
    let copy = Prd::read(&prd.file, &logged);
    match goalposts::written(&copy, prd) == goalposts::written(prd, prd) {
        true => logged,
        false => write(prd, state, standing, &[], updated),
    }
}

fn write(
    prd: &Prd,
    state: &State,
    standing: &Standing,
    history: &[Iteration],
    updated: Option<Time>,
) -> String {
    let mut lines = Vec::from_iter(prd.text.lines().map(str::to_owned));
    for criterion in &prd.criteria {
        let tick = if state.passes(criterion) {
            "[x]"
        } else {
            "[ ]"
        };
        let line = &mut lines[criterion.line - 1];
        *line = BOX.replace(line, tick).into_owned();
    }
    if let Some(section) = prd.section("STATUS") {
        for line in &mut lines[section.line..section.last_line] {
            let Some(row) = STATUS_ROW.captures(line) else {
                continue;
            };
            *line = match row[2].eq_ignore_ascii_case("Progress") {
                true => format!(
                    "{} {} criteria passing |",
                    &row[1], standing.verification_summary
                ),
                false => format!("{} {} |", &row[1], standing.status),
            };
        }
    }
    // From the foot upwards, so that the lines above keep their numbers.
    write_log(prd, &mut lines, history);
    write_front_matter(prd, &mut lines, standing, updated);
    lines.join("\n") + "\n"
}

fn day(at: Time) -> String {
    at.to_string().chars().take("2000-01-01".len()).collect()
}

fn write_front_matter(
    prd: &Prd,
    lines: &mut Vec<String>,
    standing: &Standing,
    updated: Option<Time>,
) {
    let or_null = |word: Option<String>| word.unwrap_or_else(|| "null".to_owned());
    let mut entries = vec![
        ("status", standing.status.to_string()),
        ("iteration", standing.iteration.to_string()),
        (
            "loopStatus",
            or_null(standing.loop_status.map(|it| it.to_string())),
        ),
        (
            "last_phase",
            or_null(standing.last_phase.map(|it| it.to_string())),
        ),
        (
            "failing_criteria",
            json!(standing.failing_criteria).to_string(),
        ),
        (
            "verification_summary",
            json!(standing.verification_summary).to_string(),
        ),
    ];
    entries.extend(updated.map(|at| ("updated", day(at))));
    if standing.effort_level != prd.front.effort()
        && prd.front.get(prd.front.effort_key()).is_some()
    {
        entries.push((prd.front.effort_key(), standing.effort_level.to_string()));
    }
    let Some(front) = &prd.front.lines else {
        let entries = entries
            .iter()
            .map(|(key, value)| format!("{key}: {value}\n"));
        lines.insert(0, format!("---\n{}---", String::from_iter(entries)));
        return;
    };
    let closing = front.end() - 1;
    // Keys written any other way than one to a line could not be replaced safely.
    if !(prd.front.entries.values()).all(|it| KEY.is_match(&lines[it.line - 1])) {
        return;
    }
    let mut edits = BTreeMap::<usize, (usize, Vec<String>)>::new();
    for (key, value) in entries {
        let start = prd.front.entries.get(key).map_or(closing, |it| it.line - 1);
        let end = (start + 1..closing).find(|at| KEY.is_match(&lines[*at]));
        let edit = edits
            .entry(start)
            .or_insert((end.unwrap_or(closing), Vec::new()));
        edit.1.push(format!("{key}: {value}"));
    }
    for (start, (end, new)) in edits.into_iter().rev() {
        lines.splice(start..end, new);
    }
}

/// The entries go after whatever the signed LOG holds.
fn write_log(prd: &Prd, lines: &mut Vec<String>, history: &[Iteration]) {
    if history.is_empty() {
        return;
    }
    let (level, mut end) = match prd.section("LOG") {
        Some(section) => (section.level, section.last_line),
        None => {
            lines.extend([String::new(), "## LOG".to_owned()]);
            (2, lines.len())
        }
    };
    while lines[end - 1].trim().is_empty() {
        end -= 1;
    }
    // Markdown has no seventh level of heading.
    let heading = if level < 6 {
        "#".repeat(level + 1)
    } else {
        "-".to_owned()
    };
    lines.splice(end..end, history.iter().map(|it| entry(&heading, it)));
}

/// A reporter's words, made unable to pass for a criterion, a heading or markup.
fn quoted(text: &str) -> String {
    let line = cut(&single_spaced(text), QUOTED_BYTES).replace(char::is_control, "");
    line.replace('[', "(")
        .replace(']', ")")
        .replace('|', "¦")
        .replace('<', "&lt;")
}

fn entry(heading: &str, iteration: &Iteration) -> String {
    let Iteration { outputs, trace, .. } = iteration;
    let what = if trace.is_verdict {
        "Judgement after iteration"
    } else {
        "Iteration"
    };
    let failing = match list(&outputs.failing_criteria) {
        none if none.is_empty() => "none".to_owned(),
        ids => ids,
    };
    let mut lines = vec![
        format!(
            "\n{heading} {what} {} — {}",
            outputs.iteration,
            day(iteration.at)
        ),
        format!(
            "Reported by: {}, on revision {}",
            iteration.caller.label(),
            iteration.revision
        ),
        format!("Phase reached: {}", trace.phase),
        format!("Criteria progress: {}", outputs.verification_summary),
        format!("Effort level: {}", outputs.effort_level),
    ];
    for result in &trace.results {
        let verb = match result.mark {
            Mark::Passed => "Passed",
            Mark::Failed => "Failed",
            Mark::Offered => "Offered for",
        };
        let remark = result.remark.as_deref().unwrap_or_default();
        let said = quoted(&format!("{remark} {}", result.evidence));
        lines.push(
            format!("{verb} {}: {said}", result.id)
                .trim_end_matches([':', ' '])
                .to_owned(),
        );
    }
    lines.push(format!("Failing: {failing}"));
    lines.extend(trace.note.iter().map(|it| format!("Note: {}", quoted(it))));
    let reflection = trace.reflection.iter().flat_map(reflection_lines);
    lines.extend(reflection.map(|it| format!("Reflection: {}", quoted(&it))));
    lines.join("\n- ")
}
