//! Lets requests that ask the database the same thing share one answer.
//!
//! INVARIANT: a request is given only an answer whose reading began after it asked. So this is no
//! cache: whatever was acknowledged before a request came, on any server, that request sees.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::Mutex;

use super::Result;
use super::caches::Shelf;

/// Past this a request reads for itself, so that one stalled connection cannot hold up the rest.
const PATIENCE: Duration = Duration::from_secs(1);

/// The latest answer, and when its reading began.
type Slot<T> = Arc<Mutex<Option<(Instant, Result<T>)>>>;

pub(super) struct Fresh<T>(Shelf<Slot<T>, 24>);

impl<T> Default for Fresh<T> {
    fn default() -> Self {
        Self(Shelf::default())
    }
}

impl<T: Clone> Fresh<T> {
    pub async fn read(&self, key: &str, read: impl Future<Output = Result<T>>) -> Result<T> {
        let asked = Instant::now();
        // If two requests each make a slot, they only share less.
        let slot = self.0.get(key).unwrap_or_else(|| {
            let slot = Slot::default();
            // A refusal may repeat the key.
            self.0.insert(key, Arc::clone(&slot), 2 * key.len());
            slot
        });
        let Ok(mut latest) = tokio::time::timeout(PATIENCE, slot.lock()).await else {
            return read.await;
        };
        if let Some((began, answer)) = &*latest
            && *began > asked
        {
            return answer.clone();
        }
        latest.insert((Instant::now(), read.await)).1.clone()
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[tokio::test]
    async fn those_who_come_during_a_reading_share_the_next() {
        let (fresh, readings) = (Fresh::default(), Cell::new(0));
        let ask = |key| {
            fresh.read(key, async {
                let number = readings.get() + 1;
                readings.set(number);
                tokio::time::sleep(std::time::Duration::from_millis(1)).await;
                Ok(number)
            })
        };
        let answers = tokio::join!(ask("a"), ask("a"), ask("b"), ask("a"));
        let answers = <[_; 4]>::from(answers).map(Result::unwrap);
        assert_eq!(answers, [1, 3, 2, 3]);
        assert_eq!(ask("a").await.unwrap(), 4);
    }

    #[tokio::test]
    async fn a_reading_that_never_ends_holds_up_only_its_own_request() {
        let fresh = Fresh::default();
        let answer = tokio::select! {
            biased;
            answer = fresh.read("a", std::future::pending()) => answer,
            answer = fresh.read("a", async { Ok(2) }) => answer,
            () = tokio::time::sleep(PATIENCE * 30) => Ok(0),
        };
        assert_eq!(answer.unwrap(), 2);
    }
}
