//! `countersign compose`: analyses a chain against a catalogue, without a server.

use std::path::{Path, PathBuf};

use super::terminal::say_json_text;
use super::{Failure, Outcome, folder, report, say};
use crate::composition::gate::UNREADABLE;
use crate::composition::{Catalogue, Composition, PLAN_FILE, Plan};
use crate::finding::{Finding, Severity};

#[derive(clap::Args)]
pub struct Options {
    /// Protocols in order, such as "clarify → goal", a shortcut such as planning, or a composition.yaml
    #[arg(required = true)]
    chain: Vec<String>,
    /// The catalogue's folder. For a composition.yaml it defaults to the folder that holds it
    #[arg(long, value_name = "DIR")]
    protocols: Option<PathBuf>,
    /// Print the analysis as JSON
    #[arg(long)]
    json: bool,
}

/// Exits with 1 on a violation, an error, or a line of the catalogue that may be an uncounted gate.
pub fn run(options: &Options) -> Outcome {
    let chain = options.chain.join(" ");
    let file = plan_file(&chain);
    let beside = file
        .as_deref()
        .and_then(Path::parent)
        .map(|it| Path::new(".").join(it));
    let protocols = options.protocols.clone().or(beside).ok_or_else(|| {
        Failure::BadInput("name the catalogue's folder with --protocols".to_owned())
    })?;
    let mut faults = Vec::new();
    let plan = match &file {
        Some(file) => Plan::read_file(
            &file.to_string_lossy(),
            &folder::read_text(file)?,
            &mut faults,
        ),
        None => Plan {
            chain,
            ..Plan::default()
        },
    };
    if !faults.is_empty() {
        return Err(refusal(faults));
    }
    let catalogue = Catalogue::read(&folder::read_composition(&protocols)?).map_err(refusal)?;
    let composition = Composition::new(plan, catalogue).map_err(refusal)?;
    if options.json {
        say_json_text(
            serde_json::to_string_pretty(&composition.summary()).map_err(Failure::internal)?,
        );
    } else {
        say(format_args!("{}\n", composition.summary_text()));
        report::print_findings(&composition.findings);
    }
    let fails = |it: &Finding| it.severity == Severity::Error || it.code == UNREADABLE;
    match composition.violations.is_empty() && !composition.findings.iter().any(fails) {
        true => Ok(()),
        false => Err(Failure::Checks),
    }
}

/// A word stays a chain even where a folder has its name, as each protocol's does.
fn plan_file(chain: &str) -> Option<PathBuf> {
    let path = Path::new(chain);
    match path.extension().and_then(|it| it.to_str()) {
        Some("yaml" | "yml" | "json") => Some(path.to_owned()),
        _ => Some(path.join(PLAN_FILE)).filter(|it| chain.contains(['/', '.']) && it.is_file()),
    }
}

fn refusal(findings: Vec<Finding>) -> Failure {
    let line = |it: Finding| {
        let parts = [
            it.place().map(|place| format!("{place}:")),
            Some(it.message),
            it.remedy,
        ];
        Vec::from_iter(parts.into_iter().flatten()).join(" ")
    };
    Failure::BadInput(Vec::from_iter(findings.into_iter().map(line)).join("\n"))
}
