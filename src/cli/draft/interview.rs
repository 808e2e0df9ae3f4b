//! An interview at the command line: prompts for a person, and JSON for an agent.

use std::io::BufRead;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Options;
use crate::cli::terminal::say_json;
use crate::cli::{Failure, Outcome, folder, printable};
use crate::drafter::rules::interview::{Answers, Interview};

const SAVED: &str = ".interview/answers.json";

#[derive(Serialize, Deserialize)]
struct Saved {
    target: String,
    answers: Answers,
}

/// Goes on from any answers that the folder holds for this target, and keeps each new one there.
pub fn conduct(target: &str, mut interview: Interview, options: &Options) -> Outcome<Interview> {
    let path = options.out.as_ref().map(|out| out.join(SAVED));
    if let Some(path) = path.as_ref().filter(|it| it.exists()) {
        let saved: Saved = serde_json::from_value(read_json(path)?)
            .map_err(|cause| folder::unreadable(path, cause))?;
        if saved.target != target {
            let cause = format_args!(
                "it holds an interview about “{}”. Remove that, or name another folder",
                saved.target
            );
            return Err(folder::unreadable(path, cause));
        }
        interview.answers = saved.answers;
    }
    let record = |interview: &mut Interview, answers| {
        (interview.record(answers)).map_err(|cause| Failure::BadInput(cause.to_string()))?;
        save(path.as_ref(), target, interview)
    };
    if let Some(file) = &options.answers {
        record(&mut interview, given(file)?)?;
    }
    if !options.json && options.answers.is_none() && !interview.is_complete() {
        eprintln!(
            "{} End each answer with an empty line.",
            printable(&interview.cause)
        );
        for question in interview
            .questions()
            .into_iter()
            .filter(|it| it.answer.is_none())
        {
            eprintln!("\n{}\n{}", question.question, question.hint);
            match typed()? {
                Some(answer) => record(&mut interview, Answers::from([(question.id, answer)]))?,
                None => break,
            }
        }
    }
    if interview.is_complete() {
        return Ok(interview);
    }
    if options.json || options.answers.is_some() {
        let asked = json!({"state": "interviewing", "cause": interview.cause, "questions": interview.questions()});
        say_json(&asked);
    }
    let next = match path {
        Some(_) => {
            "Answers so far are kept: run the command again to go on, or give the rest with --answers"
        }
        None => "Give them with --answers, and use --out to keep them between runs",
    };
    Err(Failure::BadInput(format!(
        "the interview has questions without answers. {next}"
    )))
}

fn save(path: Option<&PathBuf>, target: &str, interview: &Interview) -> Outcome {
    let Some(path) = path else {
        return Ok(());
    };
    let saved = json!(Saved {
        target: target.to_owned(),
        answers: interview.answers.clone()
    });
    folder::write_file(path, &format!("{saved:#}\n"))
        .map_err(|cause| folder::unreadable(path, cause))
}

fn read_json(path: &Path) -> Outcome<Value> {
    serde_json::from_str(&folder::read_text(path)?).map_err(|cause| folder::unreadable(path, cause))
}

/// Answers by question, bare or under `answers` as the API takes them.
fn given(file: &Path) -> Outcome<Answers> {
    let whole = read_json(if file == Path::new("-") {
        Path::new("/dev/stdin")
    } else {
        file
    })?;
    Answers::deserialize(whole.get("answers").unwrap_or(&whole))
        .map_err(|cause| folder::unreadable(file, cause))
}

/// The lines up to an empty one; `None` once the input has ended.
fn typed() -> Outcome<Option<String>> {
    let mut lines = Vec::new();
    for line in std::io::stdin().lock().lines() {
        match line.map_err(|cause| Failure::BadInput(format!("standard input: {cause}")))? {
            line if line.trim().is_empty() => return Ok(Some(lines.join("\n"))),
            line => lines.push(line),
        }
    }
    Ok((!lines.is_empty()).then(|| lines.join("\n")))
}
