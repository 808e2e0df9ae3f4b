//! Submitting, showing and diffing a large table, over HTTP.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::client::Client;
use crate::grid::{Grid, HitPolicy};
use crate::report;
use crate::server::Server;
use crate::timing::{medians, time};

const ROUNDS: usize = 9;
const TARGET: f64 = 12.0;
const JOBS: [&str; 6] = [
    "Submit",
    "Review page",
    "Revise",
    "Diff by API",
    "Diff page",
    "Sign-off page",
];

/// Each draft is new, so nothing is remembered from the round before.
async fn review(client: &Client, name: &str, grid: &Grid) -> Result<[Duration; 6]> {
    let mut edited = grid.clone();
    edited.rules[grid.rules.len() / 2].fee += 1;
    let (files, page) = (grid.files(name), format!("/drafts/{name}"));
    let revision = json!({"base": 1, "files": edited.files(name)});
    let diff = async {
        let diff: Value = serde_json::from_str(&client.get(&format!("{page}/diff")).await?)?;
        ensure!(
            diff["behaviour"]["equivalent"] == false,
            "{}",
            diff["behaviour"]
        );
        Ok(())
    };
    Ok([
        time(client.submit(name, &files)).await?,
        time(client.page(&page)).await?,
        time(client.post(&format!("{page}/revisions"), &revision)).await?,
        time(diff).await?,
        time(client.page(&format!("{page}/diff"))).await?,
        time(client.page(&format!("{page}/sign-off"))).await?,
    ])
}

pub async fn measure() -> Result<()> {
    let server = Server::start(None)?;
    let client = &server.client;
    client.log_in().await?;
    let [small, large] = [[5, 5, 4, 5, 2], [10, 10, 10, 5, 2]]
        .map(|sizes| Grid::new(sizes, HitPolicy::Unique).with_faults());
    let round = async |number| {
        let small = review(client, &format!("small{number}"), &small).await?;
        let large = review(client, &format!("large{number}"), &large).await?;
        Ok(<[Duration; 12]>::try_from([small, large].as_flattened())?)
    };
    let times = medians(ROUNDS, round).await?;

    report::table(
        "A large table",
        &["Job", "1,000 rules", "10,000 rules", "Times the cost"],
    );
    let (small, large) = times.split_at(JOBS.len());
    for ((job, &small), &large) in JOBS.iter().zip(small).zip(large) {
        let ratio = report::at_most(large.div_duration_f64(small), TARGET);
        report::row(&[job, &report::time(small), &report::time(large), &ratio]);
    }
    println!(
        "\nReview page: {} kB at 1,000 rules, {} kB at 10,000. Resident MB at most: {}.",
        client.page("/drafts/small1").await?.len() / 1_000,
        client.page("/drafts/large1").await?.len() / 1_000,
        report::at_most(server.peak_megabytes()?, crate::runs::BUSY_MEGABYTES),
    );
    Ok(())
}
