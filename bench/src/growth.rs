//! Whether a full database is slower than one with a tenth as much in it. Both are filled through
//! the API and the pages.

use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use crate::grid::{Grid, HitPolicy};
use crate::runs::BUSY_MEGABYTES;
use crate::server::Server;
use crate::timing::{medians, time};
use crate::{load, report};

const ROUNDS: usize = 201;
const TARGET: f64 = 1.5;
/// One draft in so many is signed and run. The rest wait in the inbox.
const SIGNED_EVERY: usize = 10;
const RUNS_PER_DRAFT: usize = 100;

struct Filled {
    server: Server,
    drafts: usize,
    runs: usize,
    /// Runs of each signed draft in turn.
    requests: String,
}

fn name(number: usize) -> String {
    format!("fees{number}")
}

async fn fill(drafts: usize, grid: &Grid, cases: &[Value]) -> Result<Filled> {
    let server = Server::start(None)?;
    let (client, mut requests) = (&server.client, String::new());
    client.log_in().await?;
    for (number, inputs) in (0..drafts).zip(cases.iter().cycle()) {
        let name = name(number);
        client.submit(&name, &grid.files(&name)).await?;
        if number % SIGNED_EVERY == 0 {
            client.sign(&name).await?;
            requests += &load::run(&name, inputs);
        }
    }
    let mut runs = 0;
    while runs < drafts * RUNS_PER_DRAFT {
        runs += load::apply(&server, &requests, 1).await?.answered;
    }
    Ok(Filled {
        server,
        drafts,
        runs,
        requests,
    })
}

impl Filled {
    /// Each round takes other drafts.
    async fn visit(&self, round: usize, inputs: &Value) -> Result<[Duration; 3]> {
        let client = &self.server.client;
        let any = fastrand::Rng::with_seed(round as u64).usize(..self.drafts);
        let signed = name(any - any % SIGNED_EVERY);
        let (page, run) = (format!("/drafts/{}", name(any)), json!({"inputs": inputs}));
        // A person's first look at a draft is written down, and only one side would soon run out of those.
        client.page(&page).await?;
        Ok([
            time(client.page("/")).await?,
            time(client.page(&page)).await?,
            time(client.post(&format!("/drafts/{signed}/runs"), &run)).await?,
        ])
    }

    /// The time for each run at 64 connections.
    async fn crowd(&self) -> Result<Duration> {
        let served = load::apply(&self.server, &self.requests, 1).await?;
        Ok(Duration::from_secs(1).div_f64(served.per_second()))
    }
}

pub async fn measure() -> Result<()> {
    let grid = Grid::new([2, 1, 1, 5, 1], HitPolicy::First);
    let cases = grid.cases(ROUNDS + 1);
    let small = fill(1_000, &grid, &cases).await?;
    let large = fill(10_000, &grid, &cases).await?;
    let round = async |round: usize| {
        let [inbox, page, run] = small.visit(round, &cases[round]).await?;
        let [full_inbox, full_page, full_run] = large.visit(round, &cases[round]).await?;
        Ok([inbox, full_inbox, page, full_page, run, full_run])
    };
    let alone = medians(ROUNDS, round).await?;
    let crowded = medians(3, async |_| {
        Ok([small.crowd().await?, large.crowd().await?])
    })
    .await?;

    let [few, many] = [&small, &large].map(|it| format!("{} drafts, {} runs", it.drafts, it.runs));
    report::table("A full database", &["Request", &few, &many, "Times slower"]);
    let jobs = ["Inbox", "Review page", "Run", "Run, at 64 connections"];
    for (job, times) in jobs.iter().zip(alone.chunks(2).chain([&crowded[..]])) {
        let ratio = report::at_most(times[1].div_duration_f64(times[0]), TARGET);
        report::row(&[
            job,
            &report::time(times[0]),
            &report::time(times[1]),
            &ratio,
        ]);
    }
    let peak = report::at_most(large.server.peak_megabytes()?, BUSY_MEGABYTES);
    println!("\nResident MB at most, with the full database: {peak}.");
    Ok(())
}
