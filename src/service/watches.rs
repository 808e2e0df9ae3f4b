//! Watches as people and agents see them, and as admins manage them.

pub(super) mod check;
pub mod inspect;
pub mod receive;
pub mod request;

use serde_json::{Value, json};

use super::caller::Caller;
use super::jobs::{self, Job};
use super::paging::{Page, Paging};
use super::{Error, Result, Service, drafts, repeat, secret};
use crate::party::{Role, Scope};
use crate::store::drafts::Draft;
use crate::store::watches::{Check, Delivery, NewWatch, Watch};
use crate::store::{Conn, Tx};
use crate::time::Time;
use crate::watch::{Outcome, Secret, signature};
use request::WatchRequest;

/// Each keeps a place or two in the queue, which must always have room when a revision is signed.
const MAX_WATCHES: usize = 2_000;

pub struct WatchView {
    pub watch: Watch,
    /// The last check of the branch's head.
    pub check: Option<Check>,
}

impl WatchView {
    async fn of(conn: &mut Conn, watch: Watch) -> Result<Self> {
        let check = match watch.check_id {
            Some(id) => conn.find_check(&watch.id, id).await?,
            None => None,
        };
        Ok(Self { watch, check })
    }

    /// A check against a revision that has since left force says nothing of the present.
    pub fn current(&self) -> Option<&Check> {
        let is_current = |check: &&Check| check.found.revision == self.watch.in_force;
        self.check
            .as_ref()
            .filter(is_current)
            .filter(|_| self.watch.removed_at.is_none())
    }

    pub fn state(&self) -> Outcome {
        self.current()
            .map_or(Outcome::Unknown, |check| check.found.outcome)
    }

    pub fn note(&self) -> &str {
        match (self.current(), &self.check, &self.watch.repository) {
            _ if self.watch.removed_at.is_some() => "This watch was removed, and checks nothing.",
            (Some(check), ..) => &check.found.note,
            (None, Some(_), _) => {
                "What is in force has changed, and the copy is being checked again."
            }
            (None, None, Some(_)) => "The first check is under way.",
            (None, None, None) => "The pipeline has not sent any files yet.",
        }
    }
}

async fn find(conn: &mut Conn, id: &str) -> Result<Watch> {
    let found = conn.find_watch(id).await?;
    found.ok_or_else(|| Error::not_found("There is no such watch."))
}

async fn find_live(conn: &mut Conn, id: &str) -> Result<Watch> {
    let watch = find(conn, id).await?;
    match watch.removed_at {
        Some(_) => Err(Error::not_found("This watch was removed.")),
        None => Ok(watch),
    }
}

fn job(id: &str) -> Job {
    Job::CheckWatch { id: id.to_owned() }
}

/// A watch decides where a host's token is sent, so a token needs an admin behind it.
async fn require_manager(conn: &mut Conn, caller: &Caller) -> Result<()> {
    if caller.token_id().is_none() {
        return caller.require_admin();
    }
    caller.require(Scope::Watch)?;
    let owner = match caller.answerable() {
        Some(owner) => conn.find_account(owner).await?,
        None => None,
    };
    if owner.is_some_and(|owner| owner.role == Role::Admin) {
        return Ok(());
    }
    let message = "Only a token that an admin owns can manage watches.";
    Err(Error::forbidden("owner_required", message))
}

fn new_secret() -> Result<Secret> {
    Ok(signature::secret_from(&secret::random_key()?))
}

async fn audit(
    tx: &mut Tx,
    caller: &Caller,
    action: &str,
    watch: &Watch,
    mut detail: Value,
) -> Result<()> {
    detail["watch"] = json!(watch.id);
    detail["name"] = json!(watch.name);
    let subject = Draft::subject_for(&watch.draft);
    Ok(tx.audit(&caller.party(), action, &subject, detail).await?)
}

impl Service {
    /// Gives the secret too, unless this repeats a request that was given it.
    pub async fn add_watch(
        &self,
        caller: &Caller,
        request: WatchRequest,
    ) -> Result<(WatchView, Option<Secret>)> {
        require_manager(&mut self.store.read().await?, caller).await?;
        let wanted = request.settle()?;
        let (new_id, secret) = (secret::generate()?[..20].to_owned(), new_secret()?);
        let add = async {
            let mut tx = self.store.write().await?;
            let draft = tx.find_draft(&wanted.draft).await?.ok_or_else(|| {
                Error::in_field(
                    "draft",
                    format!("There is no draft called {}.", wanted.draft),
                )
            })?;
            require_room(&tx.list_watches(None).await?, &wanted.name)?;
            let new = NewWatch {
                id: &new_id,
                name: &wanted.name,
                draft_id: draft.id,
                repository: wanted.repository.as_ref(),
                paths: &wanted.paths,
                secret: &secret,
                token: wanted.token.as_ref(),
            };
            tx.insert_watch(&new, &caller.party()).await?;
            let watch = find(&mut tx, &new_id).await?;
            let detail = json!({"repository": wanted.repository, "paths": wanted.paths});
            audit(&mut tx, caller, "watch.added", &watch, detail).await?;
            jobs::enqueue(&mut tx, &job(&new_id), Time::now()).await?;
            repeat::commit(tx, caller, new_id.clone()).await
        };
        let id = self.once(caller, Box::pin(add)).await?;
        self.wake_worker();
        Ok((
            self.read_watch(&id).await?,
            (id == new_id).then_some(secret),
        ))
    }

    /// The old secret stops working at once. A repeated request is not shown the new one again.
    pub async fn replace_watch_secret(
        &self,
        caller: &Caller,
        id: &str,
    ) -> Result<(WatchView, Option<Secret>)> {
        let mut made = None;
        let replace = async {
            let (mut tx, watch) = self.manage_watch(caller, id).await?;
            let secret = new_secret()?;
            tx.set_watch_secrets(id, &secret, watch.token.as_ref())
                .await?;
            audit(&mut tx, caller, "watch.secret_replaced", &watch, json!({})).await?;
            repeat::commit(tx, caller, ()).await?;
            made = Some(secret);
            Ok(())
        };
        self.once(caller, Box::pin(replace)).await?;
        Ok((self.read_watch(id).await?, made))
    }

    pub async fn replace_watch_token(
        &self,
        caller: &Caller,
        id: &str,
        token: Secret,
    ) -> Result<WatchView> {
        let (mut tx, watch) = self.manage_watch(caller, id).await?;
        let token = request::host_token(Some(token))?.filter(|_| watch.repository.is_some());
        let token = token.ok_or_else(|| {
            Error::in_field("token", "Give a token, for a watch of a repository.")
        })?;
        tx.set_watch_secrets(id, &watch.secret, Some(&token))
            .await?;
        audit(&mut tx, caller, "watch.token_replaced", &watch, json!({})).await?;
        check::again(&mut tx, &watch).await?;
        tx.commit().await?;
        self.wake_worker();
        self.read_watch(id).await
    }

    pub async fn remove_watch(&self, caller: &Caller, id: &str) -> Result<WatchView> {
        let remove = async {
            let (mut tx, watch) = self.manage_watch(caller, id).await?;
            tx.remove_watch(id).await?;
            jobs::withdraw(&mut tx, &job(id)).await?;
            audit(&mut tx, caller, "watch.removed", &watch, json!({})).await?;
            repeat::commit(tx, caller, ()).await
        };
        self.once(caller, Box::pin(remove)).await?;
        self.read_watch(id).await
    }

    async fn manage_watch(&self, caller: &Caller, id: &str) -> Result<(Tx, Watch)> {
        let mut tx = self.store.write().await?;
        require_manager(&mut tx, caller).await?;
        let watch = find_live(&mut tx, id).await?;
        Ok((tx, watch))
    }

    pub async fn request_check(&self, caller: &Caller, id: &str) -> Result<WatchView> {
        caller
            .require(Scope::Watch)
            .or_else(|_| caller.require(Scope::Review))?;
        let mut tx = self.store.write().await?;
        find_live(&mut tx, id).await?;
        jobs::enqueue(&mut tx, &job(id), Time::now()).await?;
        tx.commit().await?;
        self.wake_worker();
        self.read_watch(id).await
    }

    pub async fn watch(&self, caller: &Caller, id: &str) -> Result<WatchView> {
        caller.require(Scope::Read)?;
        self.read_watch(id).await
    }

    async fn read_watch(&self, id: &str) -> Result<WatchView> {
        let mut conn = self.store.read().await?;
        let watch = find(&mut conn, id).await?;
        WatchView::of(&mut conn, watch).await
    }

    /// Those that need attention come first.
    pub async fn list_watches(
        &self,
        caller: &Caller,
        draft: Option<&str>,
    ) -> Result<Vec<WatchView>> {
        caller.require(Scope::Read)?;
        let mut conn = self.store.read().await?;
        if let Some(draft) = draft {
            drafts::find(&mut conn, draft).await?;
        }
        let mut views = Vec::new();
        for watch in conn.list_watches(draft).await? {
            views.push(WatchView::of(&mut conn, watch).await?);
        }
        views.sort_by_key(|view| {
            (
                view.state() == Outcome::Match,
                view.state() == Outcome::Unknown,
            )
        });
        Ok(views)
    }

    pub async fn list_checks(
        &self,
        caller: &Caller,
        id: &str,
        paging: &Paging,
    ) -> Result<Page<Check>> {
        self.watch(caller, id).await?;
        let mut conn = self.store.read().await?;
        let checks = conn
            .list_checks(id, paging.number(i64::MAX)?, paging.rows_to_fetch())
            .await?;
        Ok(paging.page(checks, |last| last.id.to_string()))
    }

    pub async fn list_watch_deliveries(
        &self,
        caller: &Caller,
        id: &str,
        paging: &Paging,
    ) -> Result<Page<Delivery>> {
        self.watch(caller, id).await?;
        let mut conn = self.store.read().await?;
        let deliveries = conn
            .list_watch_deliveries(id, paging.number(i64::MAX)?, paging.rows_to_fetch())
            .await?;
        Ok(paging.page(deliveries, |last| last.id.to_string()))
    }
}

/// Two watches of one name would overwrite each other's commit statuses.
fn require_room(watches: &[Watch], name: &str) -> Result<()> {
    if watches
        .iter()
        .any(|watch| watch.name.eq_ignore_ascii_case(name))
    {
        let message = format!("There is already a watch called {name}. Choose another name.");
        return Err(Error::conflict("name_taken", message).about("name"));
    }
    if watches.len() >= MAX_WATCHES {
        let message = format!("There can be at most {MAX_WATCHES} watches. Remove one first.");
        return Err(Error::invalid("limit_exceeded", message));
    }
    Ok(())
}
