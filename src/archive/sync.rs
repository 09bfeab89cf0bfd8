//! Merging with the user's other machines through a remote.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use super::{Archive, Environment, Progress};
use crate::error::{Error, Result};
pub(crate) use crate::ops::sync::Outcome;
use crate::ops::sync::{self, Key, Remote};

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
}

/// Writes a new encryption key, and returns its absolute path. It needs no archive.
pub(crate) fn create_key(path: &Path, environment: &Environment) -> Result<PathBuf> {
    let path = environment.resolve(path);
    Key::create(&path)?;
    Ok(path)
}

impl Archive {
    /// `address` is a folder, or `s3://bucket/prefix`. The key is the one that the config names.
    pub(crate) fn plan_sync(&self, address: &str, plaintext: Plaintext) -> Result<SyncPlan> {
        let key = self.sync_key()?;
        let remote = Remote::open(address, &self.environment)?;
        let is_bucket = matches!(remote, Remote::Bucket { .. });
        if is_bucket && key.is_none() && plaintext == Plaintext::Refuse {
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
        sync::sync(&home, &plan.remote, plan.key.as_ref(), progress)
    }
}
