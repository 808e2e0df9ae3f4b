//! Finding a table's gaps and overlaps.

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use countersign::files::Files;
use countersign::policy::Policy;
use zen_engine::Workspace;
use zen_engine::model::DecisionContent;
use zen_engine::policy::DiagnosticCode;

use crate::grid::{self, Grid, HitPolicy};
use crate::report;
use crate::timing::medians;

const ROUNDS: usize = 5;
const TARGET: f64 = 5.0;

/// How long the reading of a table's text took, and then its analysis.
type Times = [Duration; 2];

fn ours(files: &Files, expected: &[&str]) -> Result<Times> {
    let start = Instant::now();
    let decision = grid::compile(files)?;
    let read = start.elapsed();
    let findings = decision.check(None).findings;
    let analysed = start.elapsed() - read;
    let shown = findings.iter().filter(|it| it.witness.is_some());
    let codes = Vec::from_iter(shown.map(|it| &*it.code));
    ensure!(codes == expected, "found {codes:?}");
    Ok([read, analysed])
}

fn theirs(model: &str) -> Result<Times> {
    let start = Instant::now();
    let mut workspace = Workspace::new();
    workspace.set_document("grid", serde_json::from_str::<DecisionContent>(model)?);
    let read = start.elapsed();
    let diagnostics = workspace.diagnostics("grid");
    let analysed = start.elapsed() - read;
    let codes = Vec::from_iter(diagnostics.iter().map(|it| &it.code));
    ensure!(
        codes.contains(&&DiagnosticCode::MissingCases),
        "ZEN found {codes:?}"
    );
    Ok([read, analysed])
}

/// ZEN keeps its findings for each thread, and would answer a second time from memory.
fn in_new_thread(job: impl FnOnce() -> Result<Times> + Send) -> Result<Times> {
    std::thread::scope(|scope| scope.spawn(job).join()).map_err(|_| anyhow!("a job panicked"))?
}

pub async fn measure() -> Result<()> {
    let headings = [
        "Policy",
        "Rules",
        "Countersign",
        "ZEN",
        "Times faster",
        "From text",
        "ZEN from text",
        "Times faster",
    ];
    report::table("Gaps and overlaps", &headings);
    // ZEN has no UNIQUE, so it is given FIRST both times. An overlap is no fault there.
    let policies = [
        (HitPolicy::First, &["gap"][..]),
        (HitPolicy::Unique, &["overlap", "gap"]),
    ];
    for (policy, expected) in policies {
        for sizes in [[5, 5, 4, 5, 2], [10, 10, 10, 5, 2]] {
            let grid = Grid::new(sizes, policy).with_faults();
            let (files, model) = (grid.files("grid"), grid.zen_model(true));
            let round = async |_| {
                let [read, analysed] = in_new_thread(|| ours(&files, expected))?;
                let [zen_read, zen_analysed] = in_new_thread(|| theirs(&model))?;
                Ok([
                    analysed,
                    zen_analysed,
                    read + analysed,
                    zen_read + zen_analysed,
                ])
            };
            let [analysed, zen_analysed, whole, zen_whole] = medians(ROUNDS, round).await?;
            report::row(&[
                policy.name(),
                &grid.rules.len().to_string(),
                &report::time(analysed),
                &report::time(zen_analysed),
                &report::at_least(zen_analysed.div_duration_f64(analysed), TARGET),
                &report::time(whole),
                &report::time(zen_whole),
                &report::at_least(zen_whole.div_duration_f64(whole), TARGET),
            ]);
        }
    }
    Ok(())
}
