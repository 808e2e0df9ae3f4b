//! Nothing is lost under faults: kills, outages, a full disk, overload, input past a limit,
//! altered files, and servers that race.
//!
//! `COUNTERSIGN_TEST_SURVIVAL=full` makes each run far longer than CI has time for.

mod altered;
mod jobs;
mod kills;
#[cfg(target_os = "linux")]
mod limits;
mod load;
#[cfg(target_os = "linux")]
mod outages;
mod overload;
#[cfg(target_os = "linux")]
mod postgres;
mod promises;
mod races;

/// How many times to do something.
fn rounds(quick: usize, full: usize) -> usize {
    match std::env::var("COUNTERSIGN_TEST_SURVIVAL").as_deref() {
        Ok("full") => full,
        _ => quick,
    }
}

/// The same choices on every run.
struct Dice(u64);

impl Dice {
    fn below(&mut self, count: usize) -> usize {
        self.0 = (self.0.wrapping_mul(6_364_136_223_846_793_005)).wrapping_add(1);
        (self.0 >> 33) as usize % count
    }
}
