//! Queues for work that would hold up a request thread. Each refuses what it has no room for.

use std::num::NonZero;
use std::sync::Arc;

use tokio::sync::{Semaphore, SemaphorePermit};

use super::{Error, Result};

const PLACES_PER_CORE: usize = 128;
/// More than there are cores, so that a few slow runs share the processor with the quick ones.
const EVALUATING_THREADS: usize = 32;
const EVALUATIONS_THAT_MAY_WAIT: usize = 1_024;

pub(super) struct WorkQueue {
    threads: Arc<Semaphore>,
    places: Semaphore,
}

impl WorkQueue {
    /// Gives each piece of work a core.
    pub fn by_core() -> Self {
        Self::new(cores(), cores() * PLACES_PER_CORE)
    }

    pub fn for_evaluations() -> Self {
        Self::new(cores().max(EVALUATING_THREADS), EVALUATIONS_THAT_MAY_WAIT)
    }

    fn new(threads: usize, places: usize) -> Self {
        Self {
            threads: Arc::new(Semaphore::new(threads)),
            places: Semaphore::new(places),
        }
    }

    pub fn take_place(&self) -> Result<SemaphorePermit<'_>> {
        self.places.try_acquire().map_err(|_| Error::overloaded())
    }

    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        let place = self.take_place()?;
        let permit = Arc::clone(&self.threads)
            .acquire_owned()
            .await
            .map_err(Error::internal)?;
        drop(place);
        let span = tracing::Span::current();
        // The permit travels with the work, which goes on even if its caller hangs up.
        let task = tokio::task::spawn_blocking(move || (span.in_scope(work), permit).0);
        task.await.map_err(Error::internal)
    }
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get)
}
