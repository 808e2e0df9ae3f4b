//! Times jobs side by side.

use std::time::{Duration, Instant};

use anyhow::Result;

pub async fn time<T>(job: impl Future<Output = Result<T>>) -> Result<Duration> {
    let start = Instant::now();
    std::hint::black_box(job.await?);
    Ok(start.elapsed())
}

/// The mean time of a job that is done over and over, for long enough that it does not matter what
/// the job before it left in the processor's caches.
pub async fn repeated(mut job: impl AsyncFnMut() -> Result<()>) -> Result<Duration> {
    const AT_LEAST: Duration = Duration::from_millis(50);
    let (start, mut times) = (Instant::now(), 0);
    while start.elapsed() < AT_LEAST {
        job().await?;
        times += 1;
    }
    Ok(start.elapsed() / times)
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
