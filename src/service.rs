//! The use cases. Pages, the API and commands all come through here, and it alone owns
//! permissions, transactions and audit records.

mod algebra;
pub mod amendments;
pub mod audit;
pub mod backup;
pub mod batches;
pub mod bundle;
mod caches;
pub mod caller;
mod check;
pub mod compare;
mod compose;
pub mod content;
pub mod drafting;
pub mod drafts;
mod error;
mod events;
mod fresh;
pub mod gate;
pub mod handover;
pub mod impact;
pub mod inspection;
pub mod jobs;
mod judgement;
pub mod keys;
pub mod login;
pub mod metrics;
pub mod notes;
pub mod paging;
pub mod panel;
pub mod people;
pub mod progress;
mod recorder;
mod repeat;
pub mod reviews;
pub mod run_search;
pub mod runs;
mod secret;
mod sequence;
pub mod settings;
pub mod sign_on;
pub mod signing;
pub mod sources;
pub mod standing;
pub mod submit;
mod text;
pub mod tokens;
pub mod transfer;
pub mod verify;
pub mod watches;
pub mod webhooks;
mod work;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use tokio::sync::Notify;

pub use error::{Error, Refusal, Result};

use crate::store::{OpenError, Store};
use work::WorkQueue;

/// Cheap to clone. It keeps nothing that another server could make stale: its caches hold only
/// what can never change.
#[derive(Clone)]
pub struct Service {
    store: Store,
    caches: Arc<caches::Caches>,
    /// Checks and password hashing queue here, so that they leave room for runs.
    heavy_work: Arc<WorkQueue>,
    /// A run that finds its revision not yet compiled must not wait behind those.
    loads_for_runs: Arc<WorkQueue>,
    /// Nor must a run that is too long to evaluate on its request's thread.
    evaluations: Arc<WorkQueue>,
    /// Apart from those, since a flood of slow rule blocks would otherwise shut out every table.
    sandboxed_evaluations: Arc<WorkQueue>,
    /// A webhook's sender may give up after ten seconds.
    deliveries: Arc<WorkQueue>,
    /// A step holds the write lock, so it must not wait behind anything.
    steps: Arc<WorkQueue>,
    recorder: Arc<recorder::Recorder>,
    new_job: Arc<Notify>,
    stopping: Arc<AtomicBool>,
    metrics: Arc<metrics::Metrics>,
    sign_on: Option<Arc<crate::remote::sign_on::Provider>>,
    model: Option<Arc<dyn drafting::PartDrafter>>,
    /// Where people reach the service, with no closing slash. Links that leave it start with this.
    public_url: Arc<str>,
    /// The folder of private signing keys.
    keys: Option<Arc<std::path::Path>>,
}

impl Service {
    pub async fn open(database_url: &str) -> Result<Self, OpenError> {
        Ok(Self::on(Store::open(database_url).await?))
    }

    /// Neither creates a database nor migrates one.
    pub async fn open_existing(database_url: &str) -> Result<Self, OpenError> {
        Ok(Self::on(Store::open_existing(database_url).await?))
    }

    fn on(store: Store) -> Self {
        Self {
            store,
            keys: None,
            caches: Arc::default(),
            heavy_work: WorkQueue::by_core().into(),
            loads_for_runs: WorkQueue::by_core().into(),
            evaluations: WorkQueue::for_evaluations().into(),
            sandboxed_evaluations: WorkQueue::for_evaluations().into(),
            deliveries: WorkQueue::by_core().into(),
            steps: WorkQueue::by_core().into(),
            recorder: Arc::default(),
            new_job: Arc::default(),
            stopping: Arc::default(),
            metrics: Arc::default(),
            sign_on: None,
            model: None,
            public_url: Arc::default(),
        }
    }

    pub fn with_public_url(self, url: &str) -> Self {
        Self {
            public_url: url.into(),
            ..self
        }
    }

    /// A link to one of our pages, for use outside the service.
    pub fn public_link(&self, path: &str) -> String {
        format!("{}{path}", self.public_url)
    }

    pub async fn close(&self) {
        self.store.close().await;
    }

    pub async fn check_health(&self) -> Result<()> {
        Ok(self.store.read().await?.ping().await?)
    }

    /// Runs slow, pure work off the request threads. Hold no connection while awaiting it.
    pub async fn compute<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        self.heavy_work.run(work).await
    }
}
