//! Outgoing webhooks: what admins do with destinations and their logs.

mod send;

use serde_json::{Value, json};
use url::Url;
use uuid::Uuid;

pub(super) use send::{queue, record_failure};

use super::caller::Caller;
use super::paging::{Page, Paging};
use super::{Error, Result, Service, events, jobs, secret, text};
use crate::event::address::Allowed;
use crate::event::{Event, signature};
use crate::party::Party;
use crate::remote::subscriber;
use crate::store::webhooks::{Delivery, Destination, Setup};
use crate::store::{Conn, Json, Tx};
use crate::time::Time;

const MAX_DESTINATIONS: usize = 50;
const MAX_URL_BYTES: usize = 2_000;

async fn find(conn: &mut Conn, id: &str) -> Result<Destination> {
    let found = conn.find_destination(id).await?;
    found.ok_or_else(|| Error::not_found("There is no such webhook."))
}

async fn allowed(conn: &mut Conn) -> Result<Allowed> {
    Allowed::parse(&conn.allowed_networks().await?).map_err(Error::internal)
}

fn new_secret() -> Result<String> {
    Ok(signature::secret(&secret::random_key()?))
}

/// An address that is plainly internal is refused here as a courtesy. The test that counts is made
/// on each connection.
async fn checked(conn: &mut Conn, setup: &Setup) -> Result<Setup> {
    let name = text::party_name(&setup.name)?;
    let refuse = |message: String| Err(Error::in_field("url", message));
    let url = match Url::parse(setup.url.trim()) {
        Ok(url) if url.as_str().len() > MAX_URL_BYTES => {
            return refuse(format!("A URL has at most {MAX_URL_BYTES} characters."));
        }
        Ok(url) if matches!(url.scheme(), "http" | "https") => url,
        _ => return refuse("Give a whole URL that starts with https:// or http://.".to_owned()),
    };
    if let Some(address) = subscriber::literal_address(&url)
        && !allowed(conn).await?.permits(address)
    {
        return refuse(subscriber::refusal(address));
    }
    if setup.topics.is_empty() {
        return Err(Error::in_field("topics", "Choose at least one event."));
    }
    Ok(Setup {
        name,
        url: url.into(),
        ..setup.clone()
    })
}

impl Destination {
    /// The scheme, host and port. The rest of a chat tool's URL is a password.
    pub fn origin(&self) -> String {
        let url = Url::parse(&self.setup.url);
        url.map_or(String::new(), |url| url.origin().ascii_serialization())
    }

    pub fn page(&self) -> String {
        format!("/webhooks/{}", self.id)
    }

    fn described(&self) -> Value {
        let setup = &self.setup;
        json!({ "name": setup.name, "sent_to": self.origin(), "format": setup.format, "types": setup.topics })
    }
}

async fn audit(tx: &mut Tx, actor: &Party, action: &str, destination: &Destination) -> Result<()> {
    let subject = format!("webhook:{}", destination.id);
    Ok(tx
        .audit(actor, action, &subject, destination.described())
        .await?)
}

/// What was waiting is given up, and stays in the log to be sent again by hand.
async fn stop(tx: &mut Tx, destination: &mut Destination, reason: String) -> Result<()> {
    destination.stopped = Some(reason);
    Ok(tx.give_up_outgoing(&destination.id).await?)
}

impl Service {
    pub async fn allowed_networks(&self, caller: &Caller) -> Result<Allowed> {
        caller.require_admin()?;
        allowed(&mut self.store.read().await?).await
    }

    pub async fn allow_networks(&self, caller: &Caller, networks: &str) -> Result<()> {
        caller.require_admin()?;
        text::optional_prose("networks", Some(networks))?;
        let after = Allowed::parse(networks)
            .map_err(|fault| Error::in_field("networks", fault.to_string()))?;
        let mut tx = self.store.write().await?;
        if allowed(&mut tx).await? != after {
            let networks = after.networks();
            tx.save_allowed_networks(&networks.join("\n")).await?;
            let detail = json!({ "networks": networks });
            tx.audit(
                &caller.party(),
                "settings.networks_allowed",
                "settings",
                detail,
            )
            .await?;
        }
        Ok(tx.commit().await?)
    }

    /// Each with its newest delivery.
    pub async fn list_destinations(
        &self,
        caller: &Caller,
    ) -> Result<Vec<(Destination, Option<Delivery>)>> {
        caller.require_admin()?;
        let mut conn = self.store.read().await?;
        let mut listed = Vec::new();
        for destination in conn.list_destinations().await? {
            let newest = conn.list_outgoing(&destination.id, None, 1).await?.pop();
            listed.push((destination, newest));
        }
        Ok(listed)
    }

    /// With a page of its log, newest first.
    pub async fn destination(
        &self,
        caller: &Caller,
        id: &str,
        paging: &Paging,
    ) -> Result<(Destination, Page<Delivery>)> {
        caller.require_admin()?;
        let mut conn = self.store.read().await?;
        let destination = find(&mut conn, id).await?;
        let log = conn
            .list_outgoing(id, paging.key(), paging.rows_to_fetch())
            .await?;
        Ok((destination, paging.page(log, |it| it.id.clone())))
    }

    pub async fn add_destination(&self, caller: &Caller, setup: &Setup) -> Result<Destination> {
        caller.require_admin()?;
        let mut tx = self.store.write().await?;
        if tx.list_destinations().await?.len() >= MAX_DESTINATIONS {
            let message =
                format!("There are {MAX_DESTINATIONS} webhooks already. Remove one first.");
            return Err(Error::invalid("limit_exceeded", message));
        }
        let destination = Destination {
            id: Uuid::now_v7().to_string(),
            setup: Json(checked(&mut tx, setup).await?),
            secret: new_secret()?,
            added_by: caller.party(),
            stopped: None,
            paused_until: None,
        };
        tx.save_destination(&destination).await?;
        audit(&mut tx, &caller.party(), "webhook.added", &destination).await?;
        tx.commit().await?;
        Ok(destination)
    }

    pub async fn change_destination(
        &self,
        caller: &Caller,
        id: &str,
        change: Change,
    ) -> Result<Destination> {
        caller.require_admin()?;
        let (actor, mut tx) = (caller.party(), self.store.write().await?);
        let mut destination = find(&mut tx, id).await?;
        let action = match change {
            Change::Setup(setup) => {
                destination.setup = Json(checked(&mut tx, &setup).await?);
                "webhook.changed"
            }
            Change::NewSecret => {
                destination.secret = new_secret()?;
                "webhook.secret_replaced"
            }
            Change::Stop => {
                let reason = format!("{} turned it off.", actor.label());
                stop(&mut tx, &mut destination, reason).await?;
                "webhook.stopped"
            }
            Change::Start => {
                (destination.stopped, destination.paused_until) = (None, None);
                "webhook.started"
            }
        };
        tx.save_destination(&destination).await?;
        audit(&mut tx, &actor, action, &destination).await?;
        tx.commit().await?;
        Ok(destination)
    }

    pub async fn remove_destination(&self, caller: &Caller, id: &str) -> Result<()> {
        caller.require_admin()?;
        let mut tx = self.store.write().await?;
        let destination = find(&mut tx, id).await?;
        jobs::withdraw(&mut tx, &send::job(id)).await?;
        tx.delete_destination(id).await?;
        audit(&mut tx, &caller.party(), "webhook.removed", &destination).await?;
        Ok(tx.commit().await?)
    }

    /// Sends the event of an earlier delivery again or, given none, a test. An admin's wish ends
    /// any pause that the receiver asked for.
    pub async fn send_by_hand(&self, caller: &Caller, id: &str, again: Option<&str>) -> Result<()> {
        caller.require_admin()?;
        let mut tx = self.store.write().await?;
        let mut destination = find(&mut tx, id).await?;
        if destination.stopped.is_some() {
            return Err(Error::conflict(
                "webhook_off",
                "This webhook is off. Turn it on first.",
            ));
        }
        destination.paused_until = None;
        tx.save_destination(&destination).await?;
        let now = Time::now();
        if let Some(again) = again {
            let earlier = tx.find_outgoing(id, again).await?;
            let mut earlier =
                earlier.ok_or_else(|| Error::not_found("There is no such delivery."))?;
            match &mut earlier.due_at {
                Some(due_at) => {
                    *due_at = now;
                    tx.update_outgoing(&earlier).await?;
                    jobs::enqueue(&mut tx, &send::job(id), now).await?;
                }
                None => queue(&mut tx, id, &earlier.event).await?,
            }
        } else {
            let test = Event::test(events::new_id(), now, &caller.party(), destination.page());
            queue(&mut tx, id, &test).await?;
        }
        tx.commit().await?;
        self.wake_worker();
        Ok(())
    }
}

/// What an admin can do to a destination, short of removing it.
#[derive(Debug, Clone)]
pub enum Change {
    Setup(Setup),
    NewSecret,
    Stop,
    Start,
}
