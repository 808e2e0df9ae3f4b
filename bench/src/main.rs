//! Measures Countersign beside its peer and against its targets. `docs/performance.md` has the figures.

mod analyse;
mod client;
mod decide;
mod drafting;
mod grid;
mod growth;
mod large;
mod load;
mod report;
mod runs;
mod server;
mod timing;

use clap::{Parser, ValueEnum};

#[derive(Parser)]
#[command(about)]
struct Options {
    /// By default, all of them
    parts: Vec<Part>,

    /// An empty database, on which runs are measured as well as on SQLite
    #[arg(long, value_name = "URL")]
    postgres: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// One decision, beside ZEN
    Decide,
    /// Gaps and overlaps, beside ZEN
    Analyse,
    /// A long document, beside a Markdown parser
    Draft,
    /// Runs over HTTP, beside /healthz
    Runs,
    /// 10,000 rules, beside 1,000
    Large,
    /// 10,000 drafts and a million runs, beside a tenth of that
    Growth,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let Options { parts, postgres } = Options::parse();
    anyhow::ensure!(!cfg!(debug_assertions), "build with --release");
    report::machine()?;
    let parts = match parts.as_slice() {
        [] => Part::value_variants(),
        chosen => chosen,
    };
    for part in parts {
        match part {
            Part::Decide => decide::measure().await?,
            Part::Analyse => analyse::measure().await?,
            Part::Draft => drafting::measure().await?,
            Part::Runs => runs::measure(postgres.as_deref()).await?,
            Part::Large => large::measure().await?,
            Part::Growth => growth::measure().await?,
        }
    }
    Ok(())
}
