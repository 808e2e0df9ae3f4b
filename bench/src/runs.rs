//! Runs over HTTP, each authenticated, gated and flushed to disk before its answer.

use std::convert::Infallible;
use std::io::Write;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::client::Client;
use crate::grid::{Grid, HitPolicy};
use crate::load::{self, Served};
use crate::report;
use crate::server::Server;
use crate::timing::{medians, time};

const ROUNDS: usize = 3;
const SECONDS: usize = 4;
const TARGET_PERCENT: f64 = 15.0;
pub const IDLE_MEGABYTES: f64 = 50.0;
pub const BUSY_MEGABYTES: f64 = 300.0;

pub async fn measure(postgres: Option<&str>) -> Result<()> {
    serve("SQLite", None).await?;
    match postgres {
        Some(_) => serve("Postgres", postgres).await,
        None => Ok(()),
    }
}

async fn serve(name: &str, database: Option<&str>) -> Result<()> {
    let server = Server::start(database)?;
    let client = &server.client;
    client.page("/healthz").await?;
    let idle = server.resident_megabytes()?;
    let grid = Grid::new([5, 2, 1, 5, 2], HitPolicy::First);
    client.log_in().await?;
    client.submit("fees", &grid.files("fees")).await?;
    client.sign("fees").await?;
    let requests = String::from_iter(grid.cases(1_000).iter().map(|it| load::run("fees", it)));

    let (mut health, mut runs) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        health.push(load::apply(&server, "/healthz", SECONDS).await?);
        runs.push(load::apply(&server, &requests, SECONDS).await?);
    }
    let peak = server.peak_megabytes()?;
    let crowded = tokio::select! {
        served = load::apply(&server, &requests, SECONDS) => served?,
        Err(error) = heavy_work(client) => return Err(error),
    };
    let answered: usize = runs.iter().chain([&crowded]).map(|it| it.answered).sum();
    let recorded = client
        .get("/runs/export?format=jsonl")
        .await?
        .lines()
        .count();
    ensure!(
        recorded >= answered,
        "{answered} runs were answered, but {recorded} recorded"
    );

    let headings = ["Request", "A second", "p50", "p99", "% of /healthz"];
    report::table(&format!("64 connections on {name}"), &headings);
    let (health, runs) = (middle(health), middle(runs));
    let share = |served: &Served| 100.0 * served.per_second() / health.per_second();
    row("/healthz", &health, "");
    row(
        "Runs",
        &runs,
        &report::at_least(share(&runs), TARGET_PERCENT),
    );
    row(
        "Runs, beside heavy work",
        &crowded,
        &format!("{:.2}", share(&crowded)),
    );
    println!(
        "\nResident MB: {} idle, {} at most under runs, {} with heavy work. One flush to disk: {}.",
        report::at_most(idle, IDLE_MEGABYTES),
        report::at_most(peak, BUSY_MEGABYTES),
        report::at_most(server.peak_megabytes()?, BUSY_MEGABYTES),
        report::time(flush(&server).await?),
    );
    Ok(())
}

/// Two callers check 10,000 rules over and over, while a person keeps logging in.
async fn heavy_work(client: &Client) -> Result<Infallible> {
    let files = Grid::new([10, 10, 10, 5, 2], HitPolicy::First).files("large");
    let body = json!({"files": files});
    let check = async || -> Result<Infallible> {
        loop {
            client.post("/check", &body).await?;
        }
    };
    let log_in = async || -> Result<Infallible> {
        loop {
            Client::new(&client.url, "")?.log_in().await?;
        }
    };
    tokio::select! {
        ended = check() => ended,
        ended = check() => ended,
        ended = log_in() => ended,
    }
}

/// What the disk alone takes to make a page durable.
async fn flush(server: &Server) -> Result<Duration> {
    let mut file = std::fs::File::create(server.folder.path().join("flushed"))?;
    let round = async |_| {
        file.write_all(&[1; 4096])?;
        Ok([time(async { Ok(file.sync_all()?) }).await?])
    };
    Ok(medians(101, round).await?[0])
}

fn middle(mut rounds: Vec<Served>) -> Served {
    rounds.sort_by(|a, b| a.per_second().total_cmp(&b.per_second()));
    rounds.swap_remove(rounds.len() / 2)
}

fn row(request: &str, served: &Served, share: &str) {
    let [p50, p99] =
        [served.p50_micros, served.p99_micros].map(|it| report::time(Duration::from_micros(it)));
    report::row(&[
        request,
        &format!("{:.0}", served.per_second()),
        &p50,
        &p99,
        share,
    ]);
}
