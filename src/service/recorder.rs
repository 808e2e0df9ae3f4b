//! Group commit. The runs that arrive while one transaction goes to disk share the next, so each is
//! still durable before it is answered, and a busy server pays for one flush in place of many.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::sync::oneshot;
use tracing::{Instrument, Span};

use super::caller::Caller;
use super::gate::Permit;
use super::{Error, Refusal, Result, Service, repeat, runs};
use crate::store::Tx;
use crate::store::runs::Run;

/// A revocation waits for at most one group.
const MAX_GROUP: usize = 128;
const MAX_WAITING: usize = 1_024;

#[derive(Default)]
pub struct Recorder(Mutex<Queue>);

#[derive(Default)]
struct Queue {
    waiting: VecDeque<(Entry, oneshot::Sender<Recorded>)>,
    /// Whether a task is emptying it.
    is_served: bool,
}

struct Entry {
    permit: Permit,
    caller: Caller,
    run: Run,
    /// Its request, so that a fault is logged under that id.
    span: Span,
}

/// The run, or `None` if its revision was no longer in force.
type Recorded = Result<Option<Run>>;

impl Recorder {
    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn next_group(&self) -> Option<(Vec<Entry>, Vec<oneshot::Sender<Recorded>>)> {
        let mut queue = self.queue();
        // A caller who has hung up was never answered, so their run need not be made.
        queue.waiting.retain(|(_, reply)| !reply.is_closed());
        let size = queue.waiting.len().min(MAX_GROUP);
        queue.is_served = size > 0;
        let mut group = Vec::from_iter(queue.waiting.drain(..size));
        drop(queue);
        group.sort_by_cached_key(|(entry, _)| entry.permit.key());
        (size > 0).then(|| group.into_iter().unzip())
    }
}

fn runs_of(entries: &[Entry]) -> Vec<&Run> {
    entries.iter().map(|entry| &entry.run).collect()
}

/// The entries are all for one revision.
async fn write(tx: &mut Tx, entries: &[Entry]) -> Result<bool> {
    if !runs::insert(tx, &entries[0].permit, &runs_of(entries)).await? {
        return Ok(false);
    }
    for entry in entries {
        repeat::remember(tx, &entry.caller, &entry.run.summary.id).await?;
    }
    Ok(true)
}

impl Service {
    /// Gives the run back once it is committed.
    pub(super) async fn record_run(&self, permit: Permit, caller: Caller, run: Run) -> Recorded {
        let (reply, answer) = oneshot::channel();
        let was_served = {
            let mut queue = self.recorder.queue();
            if queue.waiting.len() >= MAX_WAITING {
                return Err(Error::overloaded());
            }
            queue.waiting.push_back((
                Entry {
                    permit,
                    caller,
                    run,
                    span: Span::current(),
                },
                reply,
            ));
            std::mem::replace(&mut queue.is_served, true)
        };
        if !was_served {
            let service = self.clone();
            tokio::spawn(async move {
                while let Some((group, replies)) = service.recorder.next_group() {
                    // In a task of its own, a panic costs one group and not the queue.
                    let span = group[0].span.clone();
                    let answer = service.clone().answer_group(group, replies);
                    drop(tokio::spawn(answer.instrument(span)).await);
                }
            });
        }
        answer.await.map_err(Error::internal)?
    }

    async fn answer_group(self, group: Vec<Entry>, replies: Vec<oneshot::Sender<Recorded>>) {
        let results = match self.commit_group(&group).await {
            Ok(Ok(inserted)) => inserted.into_iter().map(Ok).collect(),
            Ok(Err(error)) if group.len() > 1 && error.refusal != Refusal::Unavailable => {
                // One run's fault, such as a key that is taken, must not fail the others.
                let mut results = Vec::new();
                for entry in group.chunks(1) {
                    results.push(self.commit_group(entry).await.flatten().map(|it| it[0]));
                }
                results
            }
            Ok(Err(error)) | Err(error) => vec![Err(error); group.len()],
        };
        for ((entry, reply), result) in group.into_iter().zip(replies).zip(results) {
            drop(reply.send(result.map(|inserted| inserted.then_some(entry.run))));
        }
    }

    /// Says which runs were inserted. After an inner error nothing was written. After an outer one
    /// that is not known, so nothing may be tried again.
    async fn commit_group(&self, group: &[Entry]) -> Result<Result<Vec<bool>>> {
        let mut tx = self.begin_runs(&runs_of(group)).await?;
        let mut inserted = Vec::with_capacity(group.len());
        let alike = Vec::from_iter(group.chunk_by(|a, b| a.permit.key() == b.permit.key()));
        for entries in alike {
            match write(&mut tx, entries)
                .instrument(entries[0].span.clone())
                .await
            {
                Ok(it) => inserted.resize(inserted.len() + entries.len(), it),
                Err(error) => return Ok(Err(error)),
            }
        }
        tx.commit().await?;
        Ok(Ok(inserted))
    }
}
