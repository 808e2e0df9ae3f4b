//! Load on a server, from `wrk`.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::server::Server;

const CONNECTIONS: &str = "64";

#[derive(Deserialize)]
pub struct Served {
    pub answered: usize,
    failed: usize,
    micros: u64,
    pub p50_micros: u64,
    pub p99_micros: u64,
}

impl Served {
    pub fn per_second(&self) -> f64 {
        self.answered as f64 * 1e6 / self.micros as f64
    }
}

/// A line of the requests that [`apply`] takes.
pub fn run(draft: &str, inputs: &Value) -> String {
    format!(
        "/api/v1/drafts/{draft}/runs {}\n",
        json!({"inputs": inputs})
    )
}

/// Fails unless every request succeeds.
pub async fn apply(server: &Server, requests: &str, seconds: usize) -> Result<Served> {
    let folder = server.folder.path();
    std::fs::write(folder.join("load.lua"), include_str!("load.lua"))?;
    std::fs::write(folder.join("requests"), requests)?;
    let ended = Command::new("wrk")
        .current_dir(folder)
        .args([
            "--threads",
            "1",
            "--connections",
            CONNECTIONS,
            "--timeout",
            "30",
        ])
        .args(["--script", "load.lua", "--duration", &seconds.to_string()])
        .args(["--header", "Content-Type: application/json"])
        .args([
            "--header",
            &format!("Authorization: Bearer {}", server.client.token),
        ])
        .args([&server.client.url, "--", "requests"])
        .output()
        .await
        .context("wrk must be on the PATH")?;
    let printed = String::from_utf8(ended.stdout)?;
    let served: Served = serde_json::from_str(printed.lines().last().unwrap_or_default())
        .with_context(|| format!("{printed}{}", String::from_utf8_lossy(&ended.stderr)))?;
    ensure!(served.failed == 0, "{} requests failed", served.failed);
    Ok(served)
}
