//! Merging with the user's other machines through a remote.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use super::{Archive, Environment, Progress};
use crate::error::{Error, Result};
pub(crate) use crate::ops::sync::Outcome;
use crate::ops::sync::{self, Key, Remote};

/// The entry in the store's meta that has the address of the last sync.
const LAST_REMOTE: &str = "last_remote";

/// The entry in the store's meta that tells whether the last sync with `remote` was encrypted.
fn encryption_entry(remote: &Remote) -> String {
    format!("encryption of {remote}")
}

const ENCRYPTED: &str = "age";
const UNENCRYPTED: &str = "none";

/// Whether a bucket may hold sessions that are not encrypted. A folder always may.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Plaintext {
    Allow,
    Refuse,
}

/// The remote that [`Archive::sync`] would merge with, and the key that it would use.
pub(crate) struct SyncPlan {
    remote: Remote,
    key: Option<Key>,
}

impl SyncPlan {
    pub fn remote(&self) -> impl Display {
        &self.remote
    }

    pub fn is_plain_http(&self) -> bool {
        matches!(&self.remote, Remote::Bucket(bucket) if bucket.is_plain_http())
    }
}

/// Writes a new encryption key, and returns its absolute path. It needs no archive.
pub(crate) fn create_key(path: &Path, environment: &Environment) -> Result<PathBuf> {
    let path = environment.resolve(path);
    Key::create(&path)?;
    Ok(path)
}

impl Archive {
    /// The address of the last sync that finished. That of a folder is absolute.
    pub(crate) fn last_remote(&self) -> Result<Option<String>> {
        self.home.store.connection()?.meta(LAST_REMOTE)
    }

    /// `address` is a folder, or `s3://bucket/prefix`, and by default the last one. The key is the
    /// one that the config names. A bucket that was last used without a key may be so again.
    pub(crate) fn plan_sync(
        &self,
        address: Option<&str>,
        plaintext: Plaintext,
    ) -> Result<SyncPlan> {
        let last = self.last_remote()?;
        let address = address.or(last.as_deref()).ok_or_else(|| {
            Error::invalid(
                "this archive has not been synced before",
                "give a folder, or s3://bucket/prefix",
            )
        })?;
        let key = self.sync_key()?;
        let remote = Remote::open(address, &self.environment)?;
        let is_bucket = matches!(remote, Remote::Bucket { .. });
        let encryption = self
            .home
            .store
            .connection()?
            .meta(&encryption_entry(&remote))?;
        let is_allowed =
            plaintext == Plaintext::Allow || encryption.as_deref() == Some(UNENCRYPTED);
        if is_bucket && key.is_none() && !is_allowed {
            return Err(Error::invalid(
                format!("{remote} would hold your sessions unencrypted"),
                "make a key with `sessions sync --new-key FILE`, or add --plaintext",
            ));
        }
        Ok(SyncPlan { remote, key })
    }

    fn sync_key(&self) -> Result<Option<Key>> {
        let Some(file) = &self.home.config.sync.key_file else {
            return Ok(None);
        };
        let path = self.home.folder().join(self.environment.expand(file));
        Key::load(&path).map(Some)
    }

    /// Receives, then sends. `progress` is told the sessions done, and how many there are.
    pub(crate) fn sync(&self, plan: &SyncPlan, progress: Progress) -> Result<Outcome> {
        let home = self.home.lock()?;
        let outcome = sync::sync(&home, &plan.remote, plan.key.as_ref(), progress)?;
        let encryption = match plan.key {
            Some(_) => ENCRYPTED,
            None => UNENCRYPTED,
        };
        home.store.write(|writer| {
            writer.set_meta(LAST_REMOTE, &plan.remote.to_string())?;
            writer.set_meta(&encryption_entry(&plan.remote), encryption)
        })?;
        Ok(outcome)
    }
}
