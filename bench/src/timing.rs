//! Times jobs side by side.

use std::time::{Duration, Instant};

use anyhow::Result;

pub async fn time<T>(job: impl Future<Output = Result<T>>) -> Result<Duration> {
    let start = Instant::now();
    std::hint::black_box(job.await?);
    Ok(start.elapsed())
}

/// The median of each time that a round gives. Every round does every job, so a slow spell of the
/// machine falls on them all. One more round comes first, to warm up.
pub async fn medians<const N: usize>(
    rounds: usize,
    mut round: impl AsyncFnMut(usize) -> Result<[Duration; N]>,
) -> Result<[Duration; N]> {
    round(0).await?;
    let mut times = Vec::new();
    for number in 1..=rounds {
        times.push(round(number).await?);
    }
    Ok(std::array::from_fn(|job| {
        times.sort_by_key(|round| round[job]);
        times[rounds / 2][job]
    }))
}
