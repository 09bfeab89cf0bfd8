//! Keeps the WAL small.
//!
//! SQLite starts the WAL afresh only at a moment when nobody reads it. Where many processes overlap,
//! that never comes by itself. We bring it about by holding up all writers until the readers are done.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::patience::{wait_for_lock, with_patience};
use super::{Db, Store};
use crate::error::Result;
use crate::files;

/// A WAL beyond this size is worth holding up other writers for, though not for long.
const LARGE_BYTES: u64 = 16 << 20;
/// How long readers may hold that up: after a commit, and in a command that is in no hurry.
const COMMIT_PATIENCE: Duration = Duration::from_secs(1);
const COMMAND_PATIENCE: Duration = Duration::from_secs(10);

/// The WAL's file.
#[derive(Clone)]
pub(super) struct Wal(PathBuf);

impl Wal {
    pub fn of(database: &Path) -> Self {
        Self(files::with_suffix(&files::real_path(database), "-wal"))
    }

    pub fn bytes(&self) -> u64 {
        self.0.metadata().map_or(0, |file| file.len())
    }

    /// Follows a commit on `db`, and empties a large WAL if that has taken it past a mark.
    pub fn keep_bounded(&self, db: &Db, bytes_before: u64) {
        if bytes_before >= LARGE_BYTES && self.bytes() >= next_mark(bytes_before) {
            // The commit stands whatever happens here, so a failure must not be reported as its own.
            let _ = db.empty_wal(COMMIT_PATIENCE);
        }
    }
}

/// There are four marks to each doubling: 20, 24, 28, 32, 40, 48 MB and so on. If every commit tried,
/// a reader that stays for minutes would make each of them wait in vain.
fn next_mark(bytes: u64) -> u64 {
    let step = (bytes + 1).next_power_of_two() / 8;
    (bytes + 1).next_multiple_of(step)
}

impl Store {
    /// For a command that is in no hurry. If a reader outlasts this, the next one tries again.
    pub fn empty_wal_if_large(&self) -> Result<()> {
        if !self.read_only && self.wal.bytes() > LARGE_BYTES {
            self.connection()?.empty_wal(COMMAND_PATIENCE)?;
        }
        Ok(())
    }

    /// Empties the WAL unless that would mean waiting for a reader. Returns whether it did.
    pub fn try_to_empty_wal(&self) -> Result<bool> {
        self.connection()?.empty_wal(Duration::ZERO)
    }
}

impl Db {
    /// Folds the WAL into the file and empties it. False if it is still in use after `patience`.
    pub(super) fn empty_wal(&self, patience: Duration) -> Result<bool> {
        with_patience(patience, || {
            while self.value("PRAGMA wal_checkpoint(TRUNCATE)", [])? == Some(true) {
                // Another process's checkpoint makes this one return without calling the handler.
                if !wait_for_lock(0) {
                    return Ok(false);
                }
            }
            Ok(true)
        })
    }
}
