//! Backups: verified copies of the home, each a home itself.
//!
//! A backup is named `sessions-<time>-<start of the archive's UUID>`, and has that name only once
//! it is whole.

use std::fs::File;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use super::check::{self, CheckDepth};
use crate::error::{At, Error, Result};
use crate::files;
use crate::home::{self, Home};
use crate::model::Timestamp;
use crate::platform::disk;
use crate::store::{Db, Store};

/// The key under which the time of the last success is kept.
const LAST_BACKUP: &str = "last backup";
/// The key under which a repair that lost something leaves its time.
pub(super) const LAST_LOSS: &str = "last loss";
const NAME_PREFIX: &str = "sessions-";
const TIME_FORMAT: &str = "%Y%m%dT%H%M%S%3fZ";
const TIME_LENGTH: usize = "20260402T030000000Z".len();
const UUID_CHARACTERS: usize = 8;
/// How many levels of the memories and the trash are copied.
const DEEPEST_FOLDER: usize = 6;

/// Where a backup will go, and how many are to stay there.
pub struct BackupPlan {
    folder: PathBuf,
    /// The end of a name, which tells this archive's backups from all else in the folder.
    suffix: String,
    keep: Option<NonZeroUsize>,
}

/// A backup that was written.
pub struct Backup {
    pub path: PathBuf,
    /// The size of its database.
    pub bytes: u64,
    /// How many older backups were removed.
    pub rotated: usize,
    /// Files beside the database that could not be read. With any, no older backup is removed.
    pub unread: Vec<Error>,
}

/// When the last backup was made, as far as that can still be read.
pub fn last_backup(db: &Db) -> Option<Timestamp> {
    db.meta(LAST_BACKUP).ok()??.parse().ok()
}

impl BackupPlan {
    pub fn new(home: &Home, folder: PathBuf, keep: Option<NonZeroUsize>) -> Result<Self> {
        let uuid = home.store.connection()?.uuid()?;
        let start: String = uuid.chars().take(UUID_CHARACTERS).collect();
        Ok(Self {
            folder,
            suffix: format!("-{start}"),
            keep,
        })
    }

    /// Takes the lock itself, and does without where it cannot be had: an archive on a disk that
    /// cannot be written is all the more worth copying.
    pub fn apply(&self, home: &Home) -> Result<Backup> {
        let _lock = home.lock().ok();
        let staged = self.staging_path();
        files::create_dir(&self.folder)?;
        files::remove(&staged)?;
        let mut unread = Vec::new();
        if let Err(error) = copy_home(home, &staged, &mut unread) {
            files::remove(&staged)?;
            return Err(error);
        }
        let now = Timestamp::now();
        let time = now.utc().format(TIME_FORMAT);
        let name = format!("{NAME_PREFIX}{time}{}", self.suffix);
        let path = self.folder.join(name);
        disk::rename(&staged, &path).at(&path)?;
        files::sync_dir(&self.folder)?;

        let rotated = if unread.is_empty() {
            self.rotate(home, &path)?
        } else {
            0
        };
        if !home.store.is_read_only() {
            home.store
                .write(|writer| writer.set_meta(LAST_BACKUP, &now.to_string()))?;
        }
        let database = path.join(home::DATABASE);
        Ok(Backup {
            bytes: database.metadata().at(&database)?.len(),
            path,
            rotated,
            unread,
        })
    }

    fn staging_path(&self) -> PathBuf {
        let name = format!("{}sessions{}", files::UNFINISHED, self.suffix);
        self.folder.join(name)
    }

    /// Removes the oldest backups beyond those to keep, and returns how many.
    fn rotate(&self, home: &Home, newest: &Path) -> Result<usize> {
        let Some(keep) = self.keep else {
            return Ok(0);
        };
        let mut older = files::list(&self.folder)?;
        older.retain(|path| path != newest && self.is_own_backup(path) && !is_in_use(home, path));
        if let Some(position) = last_before_loss(home, &older)? {
            older.remove(position);
        }
        let surplus = older.len().saturating_sub(keep.get() - 1);
        // Renamed first, so that a kill never leaves half a backup under the name of a whole one.
        let staged = self.staging_path();
        for old in &older[..surplus] {
            disk::rename(old, &staged).at(old)?;
            files::remove(&staged)?;
        }
        Ok(surplus)
    }

    fn is_own_backup(&self, path: &Path) -> bool {
        let time = files::name_of(path)
            .strip_prefix(NAME_PREFIX)
            .and_then(|rest| rest.strip_suffix(&self.suffix));
        let has_our_name =
            time.is_some_and(|time| time.len() == TIME_LENGTH && time.ends_with('Z'));
        has_our_name && path.join(home::DATABASE).is_file()
    }
}

/// True for a backup that the user has gone on with as a home: this one, or one that another
/// process has open.
fn is_in_use(home: &Home, backup: &Path) -> bool {
    let backup = files::real_path(backup);
    let wal = files::with_suffix(&backup.join(home::DATABASE), "-wal");
    let our_paths = [home.folder(), home.store.path()];
    let is_inside = |path: &&Path| files::real_path(path).starts_with(&backup);
    our_paths.iter().any(is_inside) || wal.exists()
}

/// The newest backup from before a repair lost something, which may be the only copy of that.
fn last_before_loss(home: &Home, oldest_first: &[PathBuf]) -> Result<Option<usize>> {
    let stored = home.store.connection()?.meta(LAST_LOSS)?;
    let Some(time) = stored.and_then(|time| time.parse::<Timestamp>().ok()) else {
        return Ok(None);
    };
    let name = format!("{NAME_PREFIX}{}", time.utc().format(TIME_FORMAT));
    let is_earlier = |path: &PathBuf| files::name_of(path) < name.as_str();
    Ok(oldest_first.iter().rposition(is_earlier))
}

fn copy_home(home: &Home, to: &Path, unread: &mut Vec<Error>) -> Result<()> {
    let database = to.join(home::DATABASE);
    home.store.copy_to(&database)?;
    verify(&database)?;
    for name in [home::CONFIG, home::MEMORIES, home::TRASH] {
        let from = home::beside(home.store.path(), name);
        copy_tree(&from, &to.join(name), DEEPEST_FOLDER, unread)?;
    }
    Ok(())
}

/// Reads every text and original of the copy, and compares it with its hash.
fn verify(database: &Path) -> Result<()> {
    let health = check::examine(&Store::open_read_only(database)?, CheckDepth::Deep)?;
    match health.damage.first() {
        None => Ok(()),
        Some(fault) => Err(Error::Damaged(format!(
            "{fault}, so no backup was made and none removed"
        ))),
    }
}

/// Follows links. What has no content, such as a link to nowhere or a pipe, is passed over.
fn copy_tree(from: &Path, to: &Path, depth: usize, unread: &mut Vec<Error>) -> Result<()> {
    if let Err(source) = from.symlink_metadata() {
        if source.kind() != std::io::ErrorKind::NotFound {
            let path = from.into();
            unread.push(Error::Io { path, source });
        }
    } else if from.is_file() {
        match File::open(from).at(from) {
            Ok(mut input) => {
                files::write_with(to, |out| std::io::copy(&mut input, out).at(to))?;
            }
            Err(error) => unread.push(error),
        }
    } else if from.is_dir() && depth > 0 {
        match files::list(from) {
            Ok(entries) => {
                for name in entries.iter().filter_map(|entry| entry.file_name()) {
                    copy_tree(&from.join(name), &to.join(name), depth - 1, unread)?;
                }
            }
            Err(error) => unread.push(error),
        }
    }
    Ok(())
}
