//! One decision, from a parsed JSON input to its outputs.

use std::hint::black_box;

use anyhow::{Result, anyhow, bail, ensure};
use countersign::policy::{Answers, Case, Conclusion, Policy, same_outputs};
use serde_json::Value;
use zen_engine::Variable;
use zen_engine::model::GraphContent;

use crate::grid::{self, Grid, HitPolicy, Sizes};
use crate::report;
use crate::timing::{medians, repeated};

const CASES: usize = 500;
const ROUNDS: usize = 5;
const TARGET: f64 = 10.0;

/// By how much the enumerations select: all, much, or nothing. ZEN indexes only those columns.
#[rustfmt::skip]
const SHAPES: [(&str, [Sizes; 4]); 3] = [
    ("keyed", [[1, 1, 1, 5, 2], [1, 1, 1, 10, 10], [1, 1, 1, 40, 25], [1, 1, 1, 100, 100]]),
    ("selective", [[2, 1, 1, 5, 1], [5, 2, 1, 5, 2], [5, 5, 4, 5, 2], [10, 10, 10, 5, 2]]),
    ("unselective", [[5, 2, 1, 1, 1], [5, 5, 4, 1, 1], [10, 10, 10, 1, 1], [25, 20, 20, 1, 1]]),
];

pub async fn measure() -> Result<()> {
    let headings = [
        "Columns",
        "Policy",
        "Rules",
        "Countersign",
        "ZEN",
        "Times faster",
        "With its trace",
    ];
    report::table("One decision", &headings);
    for (shape, all_sizes) in SHAPES {
        for policy in [HitPolicy::First, HitPolicy::Collect] {
            for sizes in all_sizes {
                let grid = Grid::new(sizes, policy);
                let [ours, theirs, traced] = compare(&grid).await?;
                report::row(&[
                    shape,
                    policy.name(),
                    &grid.rules.len().to_string(),
                    &report::time(ours),
                    &report::time(theirs),
                    &report::at_least(theirs.div_duration_f64(ours), TARGET),
                    &report::time(traced),
                ]);
            }
        }
    }
    Ok(())
}

async fn compare(grid: &Grid) -> Result<[std::time::Duration; 3]> {
    let decision = grid::compile(&grid.files("grid"))?;
    let model: GraphContent = serde_json::from_str(&grid.zen_model(false))?;
    let mut zen = zen_engine::Decision::from(model);
    zen.compile();
    // Its outputs stay in its own form: turning them into JSON is not counted against it.
    let ask_zen = async |inputs: &Value| {
        let response = zen.evaluate(Variable::from(inputs)).await;
        response
            .map(|it| it.result)
            .map_err(|error| anyhow!("{error}"))
    };

    let (all_inputs, answers) = (grid.cases(CASES), Answers::new());
    let cases = Vec::from_iter(all_inputs.iter().map(|inputs| Case {
        inputs,
        function: None,
        answers: &answers,
    }));
    for case in &cases {
        let Conclusion::Completed(ours) = decision.conclude(case)? else {
            bail!("{} waits for a person", case.inputs);
        };
        let theirs = ask_zen(case.inputs).await?.to_value();
        ensure!(
            same_outputs(&ours, &theirs),
            "{}: {ours}, but ZEN gives {theirs}",
            case.inputs
        );
    }

    let round = async |_| {
        let ours = async || {
            for case in &cases {
                black_box(decision.conclude(case)?);
            }
            Ok(())
        };
        let theirs = async || {
            for case in &cases {
                black_box(ask_zen(case.inputs).await?);
            }
            Ok(())
        };
        let traced = async || {
            for case in &cases {
                black_box(decision.evaluate(case, None)?);
            }
            Ok(())
        };
        Ok([
            repeated(ours).await?,
            repeated(theirs).await?,
            repeated(traced).await?,
        ])
    };
    Ok(medians(ROUNDS, round)
        .await?
        .map(|took| took / CASES as u32))
}
