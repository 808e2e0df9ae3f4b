//! Taking in a delivery: verify it, store it with its job, and answer. The check comes afterwards.

use serde::Serialize;

use super::{find_live, job};
use crate::service::{Error, Refusal, Result, Service, jobs};
use crate::store::watches::Watch;
use crate::time::Time;
use crate::watch::Outcome;
use crate::watch::delivery::{Delivery, Headers, Prompt};
use crate::watch::signature::{self, SignatureError};

/// A request for a watch that exists, with a signature that has yet to be verified.
pub struct Arrival {
    watch: Watch,
    headers: Headers,
}

/// What its sender is told, and shows in its own log.
#[derive(Serialize, utoipa::ToSchema)]
#[schema(as = DeliveryReceipt)]
pub struct Receipt {
    pub delivery: i64,
    pub repeated: bool,
    pub ignored: Option<String>,
}

impl From<SignatureError> for Error {
    fn from(error: SignatureError) -> Self {
        Self::new(Refusal::Unauthenticated, "bad_signature", error.to_string())
    }
}

impl Arrival {
    fn read(&self, body: &[u8]) -> Result<Delivery> {
        let (repository, now) = (self.watch.repository(), Time::now());
        let host = repository.map(|it| it.host);
        signature::verify(host, &self.watch.secret, &self.headers, body, now)?;
        Delivery::read(repository, &self.headers, body, now)
            .map_err(|error| Error::invalid("invalid_delivery", error.to_string()))
    }
}

impl Service {
    /// Refuses what it can before the body is read.
    pub async fn expect_delivery(&self, id: &str, headers: Headers) -> Result<Arrival> {
        let watch = find_live(&mut self.store.read().await?, id).await?;
        signature::require_present(watch.repository().map(|it| it.host), &headers)?;
        Ok(Arrival { watch, headers })
    }

    pub async fn receive_delivery(
        &self,
        arrival: Arrival,
        body: impl AsRef<[u8]> + Send + 'static,
    ) -> Result<Receipt> {
        let id = arrival.watch.id.clone();
        let read = move || arrival.read(body.as_ref());
        let delivery = self.deliveries.run(read).await??;

        let mut tx = self.store.write().await?;
        find_live(&mut tx, &id).await?;
        let (receipt, needs_check) = match tx.find_delivery(&id, &delivery.key).await? {
            Some(earlier) => {
                let failed = earlier.outcome == Some(Outcome::Unknown);
                tx.count_repeat(earlier.id, earlier.waiting || failed)
                    .await?;
                let receipt = Receipt {
                    delivery: earlier.id,
                    repeated: true,
                    ignored: earlier.ignored,
                };
                (receipt, failed)
            }
            None => {
                let number = tx.insert_watch_delivery(&id, &delivery).await?;
                let ignored = match delivery.prompt {
                    Prompt::Ignore(why) => Some(why),
                    _ => None,
                };
                let needs_check = ignored.is_none();
                let receipt = Receipt {
                    delivery: number,
                    repeated: false,
                    ignored,
                };
                (receipt, needs_check)
            }
        };
        if needs_check {
            jobs::enqueue(&mut tx, &job(&id), Time::now()).await?;
        }
        tx.commit().await?;
        self.wake_worker();
        Ok(receipt)
    }
}
