//! Backups: verified copies of the home, each a home itself.
//!
//! A backup is named `sessions-<time>-<start of the archive's UUID>`, and has that name only once
//! it is whole.

use std::fs::File;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use crate::agents::{Links, Walk};
use crate::error::{At, Result};
use crate::files;
use crate::home::{self, Home};
use crate::model::Timestamp;
use crate::store::Db;

/// The key under which the time of the last success is kept.
const LAST_BACKUP: &str = "last backup";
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
        if let Err(error) = copy_home(home, &staged) {
            files::remove(&staged)?;
            return Err(error);
        }
        let now = Timestamp::now();
        let time = now.utc().format(TIME_FORMAT);
        let name = format!("{NAME_PREFIX}{time}{}", self.suffix);
        let path = self.folder.join(name);
        std::fs::rename(&staged, &path).at(&path)?;
        files::sync_dir(&self.folder)?;

        let rotated = self.rotate(&path)?;
        if !home.store.is_read_only() {
            home.store
                .write(|writer| writer.set_meta(LAST_BACKUP, &now.to_string()))?;
        }
        let database = path.join(home::DATABASE);
        Ok(Backup {
            bytes: database.metadata().at(&database)?.len(),
            path,
            rotated,
        })
    }

    fn staging_path(&self) -> PathBuf {
        let name = format!("{}sessions{}", files::UNFINISHED, self.suffix);
        self.folder.join(name)
    }

    /// Removes the oldest backups beyond those to keep, and returns how many.
    fn rotate(&self, newest: &Path) -> Result<usize> {
        let Some(keep) = self.keep else {
            return Ok(0);
        };
        let mut older = files::list(&self.folder)?;
        older.retain(|path| path != newest && self.is_own_backup(path));
        let surplus = older.len().saturating_sub(keep.get() - 1);
        // Renamed first, so that a kill never leaves half a backup under the name of a whole one.
        let staged = self.staging_path();
        for old in &older[..surplus] {
            std::fs::rename(old, &staged).at(old)?;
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

fn copy_home(home: &Home, to: &Path) -> Result<()> {
    home.store.copy_to(&to.join(home::DATABASE))?;
    let config = home::beside(home.store.path(), home::CONFIG);
    copy_if_present(&config, &to.join(home::CONFIG))?;
    copy_folder(&home.memories(), &to.join(home::MEMORIES))?;
    copy_folder(&home.trash(), &to.join(home::TRASH))
}

fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    let mut walk = Walk::new(from);
    let found = walk.files_below("", Links::Follow, DEEPEST_FOLDER);
    if let Some(failure) = walk.failures.pop() {
        return Err(failure);
    }
    for file in found {
        copy_if_present(&from.join(&file.name), &to.join(&file.name))?;
    }
    Ok(())
}

fn copy_if_present(from: &Path, to: &Path) -> Result<()> {
    if from.is_file() {
        let mut input = File::open(from).at(from)?;
        files::write_with(to, |out| std::io::copy(&mut input, out).at(to))?;
    }
    Ok(())
}
