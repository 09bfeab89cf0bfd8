//! The lock that keeps imports, removals, syncs and rewinds from interleaving.
//!
//! Reads and appends do not need it. A function that does takes a [`LockedHome`], so it cannot be
//! called without the lock.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use super::Home;
use crate::error::{At, Result};
use crate::files;

/// The lock on an archive, which lasts until it is dropped or the process ends.
pub struct ArchiveLock {
    _file: File,
}

/// A home whose lock this process holds.
pub struct LockedHome<'a> {
    home: &'a Home,
    lock: ArchiveLock,
}

fn lock_file(database: &Path) -> PathBuf {
    files::with_suffix(database, ".lock")
}

impl ArchiveLock {
    /// Waits for the lock. The database need not be one that can be opened.
    pub fn wait_for(database: &Path) -> Result<Self> {
        let file = files::lock(&lock_file(database))?;
        Ok(Self { _file: file })
    }

    /// For a home that was opened after its lock was taken.
    pub fn guard(self, home: &Home) -> LockedHome<'_> {
        LockedHome { home, lock: self }
    }
}

impl Home {
    /// Waits until no other process holds the lock.
    pub fn lock(&self) -> Result<LockedHome<'_>> {
        Ok(ArchiveLock::wait_for(self.store.path())?.guard(self))
    }

    /// `None` while another process holds the lock.
    pub fn try_lock(&self) -> Result<Option<LockedHome<'_>>> {
        let file = try_lock(&lock_file(self.store.path()))?;
        Ok(file.map(|file| ArchiveLock { _file: file }.guard(self)))
    }

    /// Another lock, which only keeps two processes from embedding the same texts. It lasts while
    /// the file is open.
    pub fn try_lock_embedding(&self) -> Result<Option<File>> {
        try_lock(&files::with_suffix(self.store.path(), ".embedding.lock"))
    }
}

fn try_lock(path: &Path) -> Result<Option<File>> {
    let file = files::private().create(true).open(path).at(path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(cause)) => Err(cause).at(path),
    }
}

impl LockedHome<'_> {
    /// Keeps the lock, so that the home can be closed while that is still held.
    pub fn into_lock(self) -> ArchiveLock {
        self.lock
    }
}

impl std::ops::Deref for LockedHome<'_> {
    type Target = Home;

    fn deref(&self) -> &Home {
        self.home
    }
}
