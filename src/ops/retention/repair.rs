//! Mends an archive as far as that can be done. Nothing is deleted.
//!
//! The database may not open, so these steps take the bare lock in place of a locked home.

use std::path::{Path, PathBuf};

use super::check::{self, CheckDepth, Health, shows_damage};
use crate::error::{At, Result};
use crate::files;
use crate::home::{ArchiveLock, Config, Environment, Home, LockedHome};
use crate::model::{Agent, Filter, Timestamp};
use crate::ops::import::{self, Ownership, Report};
use crate::store::{Depth, Store};

/// Follows the database's name in the name of a damaged one that was kept.
const ASIDE_SUFFIX: &str = ".damaged-";

/// The state of a database after what is derived was rebuilt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Sound,
    Damaged,
}

/// A new database that took the place of a damaged one.
pub struct Salvage {
    /// Where the damaged one is kept.
    pub aside: PathBuf,
    /// How many sessions the new one holds.
    pub sessions: usize,
}

/// Waits for the lock. A file that is refused for what it is, such as another program's or a later
/// release's, is refused first, so that no lock file appears beside it.
pub fn lock(database: &Path) -> Result<ArchiveLock> {
    match Store::open(database) {
        Err(error) if !shows_damage(&error) => Err(error),
        _ => ArchiveLock::wait_for(database),
    }
}

/// Rebuilds the index and the totals. A failure that is not damage is returned as an error.
pub fn rebuild(_lock: &ArchiveLock, database: &Path) -> Result<Condition> {
    match rebuild_and_examine(database) {
        Ok(health) if health.is_sound() => Ok(Condition::Sound),
        Ok(_) => Ok(Condition::Damaged),
        Err(error) if shows_damage(&error) => Ok(Condition::Damaged),
        Err(error) => Err(error),
    }
}

fn rebuild_and_examine(database: &Path) -> Result<Health> {
    let store = Store::open(database)?;
    store.write(|writer| writer.repair(Agent::fork_style))?;
    check::examine(&store, CheckDepth::Deep)
}

/// Moves a damaged database aside, and starts a new one with all that can still be read from it.
pub fn salvage(
    lock: ArchiveLock,
    database: &Path,
    config: Config,
    environment: &Environment,
) -> Result<Salvage> {
    let aside = move_aside(database)?;
    let home = Home {
        store: Store::open(database)?,
        config,
    };
    let home = lock.guard(&home);
    // Either step may meet the damage. What it brought until then is kept, and counted below.
    let _ = take_over_identity(&home, &aside);
    let mut report = Report::default();
    let _ = import::import_backup(&home, &aside, Ownership::Mine, &|_, _| {}, &mut report);
    import::reparse(&home, environment, &|_, _| {})?;

    let db = home.store.connection()?;
    let sessions = db.session_rows(&Filter::default(), Depth::TopLevel)?.len();
    Ok(Salvage { aside, sessions })
}

fn move_aside(database: &Path) -> Result<PathBuf> {
    let time = Timestamp::now().utc().format("%Y%m%dT%H%M%S%3f");
    let aside = files::with_suffix(database, &format!("{ASIDE_SUFFIX}{time}"));
    // The WAL goes first: a new database must never meet the old one's.
    for suffix in ["-wal", "-shm", ""] {
        let file = files::with_suffix(database, suffix);
        if file.exists() {
            std::fs::rename(file, files::with_suffix(&aside, suffix)).at(database)?;
        }
    }
    Ok(aside)
}

fn take_over_identity(home: &LockedHome, damaged: &Path) -> Result<()> {
    let old = Store::open_read_only(damaged)?.connection()?;
    home.store.write(|writer| writer.succeed(&old))
}

/// The damaged databases that [`salvage`] has kept.
pub fn kept_aside(database: &Path) -> Result<Vec<PathBuf>> {
    let prefix = format!("{}{ASIDE_SUFFIX}", files::name_of(database));
    let mut paths = files::list(files::folder_of(database))?;
    paths.retain(|path| files::name_of(path).starts_with(&prefix));
    Ok(paths)
}
