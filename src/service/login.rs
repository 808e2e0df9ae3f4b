//! Logging in and out, and the one-time link that creates the first admin.

use std::time::Duration;

use super::caller::Person;
use super::people::insert_person;
use super::{Error, Refusal, Result, Service, secret, text};
use crate::files::sha256;
use crate::party::{Party, Role};
use crate::store::Tx;
use crate::store::access::{Account, Attempts};
use crate::time::Time;

pub const LOGIN_LIFETIME: Duration = Duration::from_secs(12 * 60 * 60);
const SETUP_LINK_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
const THROTTLE_WINDOW: Duration = Duration::from_secs(5 * 60);

/// Failures allowed in a window. The tight limit is on the pair, so that a stranger cannot easily
/// lock a person out; the other two stop guesses that are spread over addresses or over names.
const ALLOWED_FAILURES: Attempts = Attempts {
    on_name_from_address: 5,
    on_name: 50,
    from_address: 200,
};

fn throttle(attempts: &Attempts) -> Result<()> {
    if attempts.on_name_from_address < ALLOWED_FAILURES.on_name_from_address
        && attempts.on_name < ALLOWED_FAILURES.on_name
        && attempts.from_address < ALLOWED_FAILURES.from_address
    {
        return Ok(());
    }
    let message = format!(
        "Too many failed attempts. Wait {} minutes and try again.",
        THROTTLE_WINDOW.as_secs() / 60
    );
    Err(Error::new(
        Refusal::Throttled(THROTTLE_WINDOW),
        "throttled",
        message,
    ))
}

pub(super) async fn start_login(tx: &mut Tx, name: &str) -> Result<String> {
    let (secret, now) = (secret::generate()?, Time::now());
    tx.insert_login(&secret::hash(&secret), name, now, now.plus(LOGIN_LIFETIME))
        .await?;
    Ok(secret)
}

impl Service {
    /// Gives the secret for the browser's cookie. `address` is the client's, for throttling.
    pub async fn log_in(&self, name: &str, password: &str, address: &str) -> Result<String> {
        let (account, mut tx) = self.check_password(name.trim(), password, address).await?;
        let secret = start_login(&mut tx, &account.name).await?;
        tx.commit().await?;
        Ok(secret)
    }

    /// On success, gives a transaction in which the password is still the one that was checked.
    pub(super) async fn check_password(
        &self,
        name: &str,
        password: &str,
        address: &str,
    ) -> Result<(Account, Tx)> {
        // People type passwords into the name field, so only a hash of it is kept.
        let name_hash = sha256(name.to_lowercase());
        let now = Time::now();
        let window_start = now.minus(THROTTLE_WINDOW);
        // Asked first without the write lock, so that a flood cannot hold up real work.
        throttle(
            &self
                .store
                .read()
                .await?
                .count_attempts(&name_hash, address, window_start)
                .await?,
        )?;

        // An attempt that finds no room to be checked is no guess, and is asked to try again.
        drop(self.heavy_work.take_place()?);

        // An attempt counts as failed until it succeeds, so that parallel guesses are counted too.
        let mut tx = self.store.write().await?;
        throttle(&tx.count_attempts(&name_hash, address, window_start).await?)?;
        tx.insert_attempt(&name_hash, address, now, window_start)
            .await?;
        let account = tx
            .find_account(name)
            .await?
            .filter(|account| !account.disabled);
        let stored = match &account {
            Some(account) => tx.password_hash(&account.name).await?,
            None => None,
        };
        tx.commit().await?;

        let wrong = || {
            Error::new(
                Refusal::Unauthenticated,
                "wrong_password",
                "The name or the password is wrong.",
            )
        };
        let correct = self.verify_password(password, stored.clone()).await?;
        let account = account.filter(|_| correct).ok_or_else(wrong)?;
        let mut tx = self.store.write().await?;
        if tx.password_hash(&account.name).await? != stored {
            return Err(wrong());
        }
        tx.delete_attempts(&name_hash, address).await?;
        Ok((account, tx))
    }

    pub async fn find_person(&self, login_secret: &str) -> Result<Option<Person>> {
        let account = self
            .store
            .read()
            .await?
            .find_login(&secret::hash(login_secret), Time::now())
            .await?;
        let person = account.map(|it| Person::logged_in(it.name, it.role, login_secret));
        Ok(person.inspect(|person| person.caller().name_in_log()))
    }

    pub async fn log_out(&self, person: &Person) -> Result<()> {
        let mut tx = self.store.write().await?;
        tx.delete_login(person.login_hash()).await?;
        Ok(tx.commit().await?)
    }

    pub async fn has_people(&self) -> Result<bool> {
        Ok(self.store.read().await?.has_people().await?)
    }

    /// While there is nobody, gives the secret of a link that creates the first admin.
    pub async fn new_setup_link(&self) -> Result<Option<String>> {
        let mut tx = self.store.write().await?;
        if tx.has_people().await? {
            return Ok(None);
        }
        let secret = secret::generate()?;
        tx.insert_setup_link(
            &secret::hash(&secret),
            Time::now().plus(SETUP_LINK_LIFETIME),
        )
        .await?;
        tx.commit().await?;
        Ok(Some(secret))
    }

    pub async fn check_setup_link(&self, link_secret: &str) -> Result<()> {
        let valid = self
            .store
            .read()
            .await?
            .is_setup_link(&secret::hash(link_secret), Time::now())
            .await?;
        if valid { Ok(()) } else { Err(spent_link()) }
    }

    /// Creates the first admin, and gives the secret of a login for them.
    pub async fn set_up(&self, link_secret: &str, name: &str, password: &str) -> Result<String> {
        self.check_setup_link(link_secret).await?;
        let name = text::party_name(name)?;
        let password_hash = self.hash_new_password(password).await?;
        let mut tx = self.store.write().await?;
        if tx.has_people().await? {
            return Err(spent_link());
        }
        insert_person(
            &mut tx,
            &Party::person(&name),
            &name,
            Role::Admin,
            &password_hash,
        )
        .await?;
        let secret = start_login(&mut tx, &name).await?;
        tx.commit().await?;
        Ok(secret)
    }
}

fn spent_link() -> Error {
    Error::not_found(
        "This set-up link has been used or has expired. While there are no people, each start prints a new one.",
    )
}
