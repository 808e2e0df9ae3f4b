//! People and their roles.

use serde_json::json;

use super::caller::{Caller, Person};
use super::{Error, Refusal, Result, Service, text};
use crate::party::{Party, Role};
use crate::store::access::Account;
use crate::store::{Conn, Tx};
use crate::time::Time;

pub(super) fn subject(name: &str) -> String {
    Party::person(name).to_string()
}

pub(super) async fn insert_person(
    tx: &mut Tx,
    by: &Party,
    name: &str,
    role: Role,
    password_hash: &str,
) -> Result<()> {
    if let Some(existing) = tx.find_account(name).await? {
        return Err(Error::conflict(
            "name_taken",
            format!("There is already a person called {}.", existing.name),
        )
        .about("name"));
    }
    tx.insert_account(name, role, password_hash, Time::now())
        .await?;
    Ok(tx
        .audit(by, "person.added", &subject(name), json!({ "role": role }))
        .await?)
}

pub(super) async fn account(conn: &mut Conn, name: &str) -> Result<Account> {
    conn.find_account(name.trim())
        .await?
        .ok_or_else(|| Error::not_found(format!("There is no person called {name}.")))
}

/// A password or a role that was set here would get round the provider.
fn require_local(account: &Account, what: &str) -> Result<()> {
    if !account.uses_sign_on() {
        return Ok(());
    }
    let name = &account.name;
    let message = format!("{name} logs in by single sign-on, so their {what} set at the provider.");
    Err(Error::conflict("uses_sign_on", message))
}

impl Service {
    pub async fn own_account(&self, person: &Person) -> Result<Account> {
        account(&mut self.store.read().await?, person.name()).await
    }

    pub async fn add_person(
        &self,
        caller: &Caller,
        name: &str,
        role: Role,
        password: &str,
    ) -> Result<()> {
        caller.require_admin()?;
        let name = text::party_name(name)?;
        let password_hash = self.hash_new_password(password).await?;
        let mut tx = self.store.write().await?;
        insert_person(&mut tx, &caller.party(), &name, role, &password_hash).await?;
        Ok(tx.commit().await?)
    }

    pub async fn list_people(&self, caller: &Caller) -> Result<Vec<Account>> {
        caller.require_admin()?;
        Ok(self.store.read().await?.list_accounts().await?)
    }

    /// Kept for programs that call it. The service uses [`Self::amend_person`].
    pub async fn update_person(
        &self,
        caller: &Caller,
        name: &str,
        role: Role,
        disabled: bool,
    ) -> Result<()> {
        self.amend_person(caller, name, Some(role), Some(disabled))
            .await
    }

    /// Changes only what is given. People are disabled, never removed: their signatures must keep
    /// their name.
    pub async fn amend_person(
        &self,
        caller: &Caller,
        name: &str,
        role: Option<Role>,
        disabled: Option<bool>,
    ) -> Result<()> {
        caller.require_admin()?;
        let mut tx = self.store.write().await?;
        let before = account(&mut tx, name).await?;
        let (role, disabled) = (
            role.unwrap_or(before.role),
            disabled.unwrap_or(before.disabled),
        );
        if role != before.role {
            require_local(&before, "role follows from the groups that are")?;
        }
        if (before.role, before.disabled) == (role, disabled) {
            return Ok(());
        }
        tx.update_account(&before.name, role, disabled).await?;
        let is_admin = |account: &Account| account.role == Role::Admin && !account.disabled;
        if is_admin(&before) && !tx.list_accounts().await?.iter().any(is_admin) {
            return Err(Error::conflict(
                "last_admin",
                "This is the only admin. Make someone else an admin first.",
            ));
        }
        if disabled {
            tx.delete_logins_except(&before.name, "").await?;
        }
        let detail = json!({ "role": role, "disabled": disabled });
        tx.audit(
            &caller.party(),
            "person.changed",
            &subject(&before.name),
            detail,
        )
        .await?;
        Ok(tx.commit().await?)
    }

    /// An admin's remedy for a forgotten password. It ends that person's logins.
    pub async fn reset_password(&self, caller: &Caller, name: &str, password: &str) -> Result<()> {
        caller.require_admin()?;
        let password_hash = self.hash_new_password(password).await?;
        let mut tx = self.store.write().await?;
        let account = account(&mut tx, name).await?;
        require_local(&account, "password is")?;
        let name = account.name;
        tx.update_password(&name, &password_hash).await?;
        tx.delete_logins_except(&name, "").await?;
        tx.audit(
            &caller.party(),
            "person.password_reset",
            &subject(&name),
            json!({}),
        )
        .await?;
        Ok(tx.commit().await?)
    }

    /// Ends the person's other logins.
    pub async fn change_password(
        &self,
        person: &Person,
        current: &str,
        new: &str,
        address: &str,
    ) -> Result<()> {
        require_local(&self.own_account(person).await?, "password is")?;
        let password_hash = self.hash_new_password(new).await?;
        let (_, mut tx) = self
            .check_password(person.name(), current, address)
            .await
            .map_err(|error| match error.refusal {
                Refusal::Unauthenticated => {
                    Error::in_field("current_password", "That is not your current password.")
                }
                _ => error,
            })?;
        tx.update_password(person.name(), &password_hash).await?;
        tx.delete_logins_except(person.name(), person.login_hash())
            .await?;
        tx.audit(
            &person.party(),
            "person.password_changed",
            &subject(person.name()),
            json!({}),
        )
        .await?;
        Ok(tx.commit().await?)
    }
}
