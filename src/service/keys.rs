//! The keys that sign bundles and checkpoints.
//!
//! The database lists their public halves. The private halves are files, because a signature has
//! to be something that whoever can rewrite the database cannot make.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::caller::Caller;
use super::{Error, Result, Service, secret};
use crate::evidence::key::{PrivateKey, PublicKey};
use crate::party::{Party, Scope};
use crate::store::Tx;
use crate::store::keys::KeyRecord;
use crate::time::Time;

pub(super) const CREATED: &str = "key.created";
pub(super) const ROTATED: &str = "key.rotated";

fn file_of(folder: &Path, key: PublicKey) -> PathBuf {
    folder.join(format!("{}.pem", key.id()))
}

/// Paths and causes are for the operator, so they go to the log alone.
fn unavailable(message: &str, path: &Path, cause: impl std::fmt::Display) -> Error {
    tracing::error!(path = %path.display(), %cause, "the signing key is unavailable");
    Error::conflict("key_unavailable", message)
}

/// The file is whole, and on disk, before the database names it.
fn save(folder: &Path, key: &PrivateKey) -> std::io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    // A temporary file is readable by its owner alone.
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    key.write_pem(&mut file)?;
    file.as_file().sync_all()?;
    file.persist_noclobber(file_of(folder, key.public()))?;
    #[cfg(unix)]
    std::fs::File::open(folder)?.sync_all()?;
    Ok(())
}

/// A public key, as the API and the command give it.
#[derive(serde::Serialize, utoipa::ToSchema)]
pub struct PublishedKey {
    id: String,
    pem: String,
    created_at: Time,
    /// Null for the key that signs now.
    retired_at: Option<Time>,
}

impl From<&KeyRecord> for PublishedKey {
    fn from(key: &KeyRecord) -> Self {
        Self {
            id: key.public_key.id(),
            pem: key.public_key.pem(),
            created_at: key.created_at,
            retired_at: key.retired_at,
        }
    }
}

/// Keys as one PEM file, each under a line that says what it is.
pub fn pem_file<'a>(keys: impl IntoIterator<Item = &'a KeyRecord>) -> String {
    let block = |key: &KeyRecord| {
        let state = match key.retired_at {
            Some(at) => format!("retired on {}", at.in_words()),
            None => "current".to_owned(),
        };
        let (id, made) = (key.public_key.id(), key.created_at.in_words());
        format!(
            "Key {id}, made on {made}, {state}\n{}",
            key.public_key.pem()
        )
    };
    keys.into_iter().map(block).collect()
}

impl Service {
    /// Where the private keys are kept. Without this, nothing can be signed.
    pub fn with_keys(self, folder: &Path) -> Self {
        Self {
            keys: Some(folder.into()),
            ..self
        }
    }

    fn key_folder(&self) -> Result<&Path> {
        (self.keys.as_deref()).ok_or_else(|| Error::internal("no folder was given for keys"))
    }

    /// The current key, and then the retired ones. The first is made if there is none, so that an
    /// auditor can take it before anything is signed.
    pub async fn public_keys(&self, caller: &Caller) -> Result<Vec<KeyRecord>> {
        caller.require(Scope::Read)?;
        let keys = self.store.read().await?.list_keys().await?;
        if !keys.is_empty() {
            return Ok(keys);
        }
        let mut tx = self.store.write().await?;
        if tx.list_keys().await?.is_empty() {
            self.add_key(&mut tx, &Party::service()).await?;
        }
        let keys = tx.list_keys().await?;
        tx.commit().await?;
        Ok(keys)
    }

    /// The file that should hold the current key, if it is not there. Unlike a listing, this makes no key.
    pub async fn missing_key_file(&self, caller: &Caller) -> Result<Option<PathBuf>> {
        caller.require_admin()?;
        let keys = self.store.read().await?.list_keys().await?;
        let folder = self.key_folder()?;
        let file = keys.first().map(|key| file_of(folder, key.public_key));
        Ok(file.filter(|file| !file.is_file()))
    }

    /// Retires the current key, whose private half need not be at hand, and gives the new one.
    pub async fn rotate_key(&self, caller: &Caller) -> Result<PublicKey> {
        caller.require_admin()?;
        let mut tx = self.store.write().await?;
        let key = self.add_key(&mut tx, &caller.party()).await?;
        tx.commit().await?;
        Ok(key)
    }

    async fn add_key(&self, tx: &mut Tx, by: &Party) -> Result<PublicKey> {
        let key = PrivateKey::from_seed(&secret::random_key()?);
        let (public, folder) = (key.public(), self.key_folder()?.to_owned());
        let saved = tokio::task::spawn_blocking(move || {
            let message = "A signing key cannot be saved on this server. An admin must give it a folder that it can write to, with --keys.";
            save(&folder, &key).map_err(|cause| unavailable(message, &folder, cause))?;
            tracing::info!(path = %file_of(&folder, public).display(), "made a signing key");
            Ok::<_, Error>(())
        });
        saved.await.map_err(Error::internal)??;
        let retired = tx.list_keys().await?.first().map(|it| it.public_key.id());
        tx.insert_key(public, Time::now()).await?;
        let action = if retired.is_some() { ROTATED } else { CREATED };
        let detail = json!({ "public_key": public.to_string(), "retired": retired });
        tx.audit(by, action, &format!("key:{}", public.id()), detail)
            .await?;
        Ok(public)
    }

    /// Read afresh each time, so that a rotation on any server holds.
    pub(super) async fn signing_key(&self) -> Result<PrivateKey> {
        let keys = self.public_keys(&Caller::operator()).await?;
        let current = keys.first().map(|key| key.public_key);
        let current = current.ok_or_else(|| Error::internal("no key was made"))?;
        let path = file_of(self.key_folder()?, current);
        let message = format!(
            "This server does not have the private half of signing key {}. An admin must give it the folder that does, with --keys, or rotate the key.",
            current.id()
        );
        let text = tokio::fs::read_to_string(&path).await;
        let text = text.map_err(|cause| unavailable(&message, &path, cause))?;
        let key = PrivateKey::from_pem(&text).ok();
        key.filter(|key| key.public() == current)
            .ok_or_else(|| unavailable(&message, &path, "the file holds something else"))
    }
}
