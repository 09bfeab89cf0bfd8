//! Mends an archive as far as that can be done. Nothing is deleted.
//!
//! The database may not open, so these steps take the bare lock in place of a locked home.

use std::path::{Path, PathBuf};

use super::backup::LAST_LOSS;
use super::check::{self, CheckDepth, Health, shows_damage};
use crate::bundle::originals;
use crate::error::Result;
use crate::home::{ArchiveLock, Config, Environment, Home, LockedHome};
use crate::model::{Agent, Filter, Timestamp};
use crate::ops::import::{self, Scan};
use crate::store::{CutOriginal, Db, Depth, Loss, Rescue, Snapshot, Store};
use crate::{agents, files};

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
    pub losses: Vec<Loss>,
}

/// Where a salvage may look for what the database has lost.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sources {
    Originals,
    OriginalsAndAgents,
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
    // Writing to a file whose structure is damaged could spread the damage.
    let health = check::examine(&store, CheckDepth::Usual)?;
    if !health.damage.is_empty() {
        return Ok(health);
    }
    store.write(|writer| writer.repair(Agent::fork_style))?;
    check::examine(&store, CheckDepth::Deep)
}

/// Builds a new database from all that can be read of a damaged one, beside it. Only when that is
/// whole does it take the other's place, of which a copy is kept.
pub fn salvage(
    lock: ArchiveLock,
    database: &Path,
    config: Config,
    environment: &Environment,
    sources: Sources,
) -> Result<Salvage> {
    let scratch = Scratch::beside(database)?;
    let snapshot = Snapshot::take(database, &scratch.path("damaged"))?;
    let mended = Home {
        store: Store::open(&scratch.path("mended"))?,
        config,
    };
    let home = lock.guard(&mended);
    let losses = mend(&home, &scratch.path("damaged"), environment, sources)?;
    let sessions = home
        .store
        .connection()?
        .session_rows(&Filter::default(), Depth::Conversations)?
        .len();

    let time = Timestamp::now().utc().format("%Y%m%dT%H%M%S%3f");
    let aside = files::with_suffix(database, &format!("{ASIDE_SUFFIX}{time}"));
    let replaced = snapshot.replace(&home.store, &aside);
    // Windows removes no database that is open. The lock stays, since the next repair uses the
    // same names.
    let _lock = home.into_lock();
    drop(mended);
    scratch.clear()?;
    replaced?;
    Ok(Salvage {
        aside,
        sessions,
        losses,
    })
}

/// Fills an empty home from the damaged file, and returns what is lost.
fn mend(
    home: &LockedHome,
    damaged: &Path,
    environment: &Environment,
    sources: Sources,
) -> Result<Vec<Loss>> {
    let mut known: Vec<_> = agents::all().map(|descriptor| descriptor.agent).collect();
    known.push(Agent::Sessions);
    let rescue = Rescue::begin(damaged, &home.store, &known)?;
    if rescue.needs_originals()? {
        import::reparse(home, environment, &|_, _| {})?;
    }
    if sources == Sources::OriginalsAndAgents {
        import::import_agents(home, environment, Scan::CatchUp, &|_, _| {})?;
    }
    let lost_originals = lost_originals(&home.store.connection()?, rescue.cut_originals())?;
    let mut losses = rescue.finish()?;
    losses.extend(lost_originals);
    home.store.write(|writer| {
        if !losses.is_empty() {
            writer.set_meta(LAST_LOSS, &Timestamp::now().to_string())?;
        }
        writer.repair(Agent::fork_style)
    })?;
    Ok(losses)
}

/// Those that the agents' files have not made whole again.
fn lost_originals(db: &Db, cut_originals: &[CutOriginal]) -> Result<Vec<Loss>> {
    let mut losses = Vec::new();
    for cut in cut_originals {
        let original = &cut.original;
        let held = db.generations(cut.session, &original.path)?;
        if !originals::holds(db, &held, original.size, original.hash)? {
            losses.push(Loss::Original {
                session: cut.session,
                path: original.path.clone(),
                bytes: original.size.saturating_sub(cut.bytes_kept),
            });
        }
    }
    Ok(losses)
}

/// The working files of a salvage. They lie in the home itself, from which the config's relative
/// paths start, under names that the next salvage and any erase will clear.
struct Scratch {
    folder: PathBuf,
    prefix: String,
}

impl Scratch {
    fn beside(database: &Path) -> Result<Self> {
        let scratch = Self {
            folder: files::folder_of(database).into(),
            prefix: format!("{}{}-repair-", files::UNFINISHED, files::name_of(database)),
        };
        scratch.clear()?;
        Ok(scratch)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{}{name}", self.prefix))
    }

    fn clear(&self) -> Result<()> {
        for path in files::list(&self.folder)? {
            if files::name_of(&path).starts_with(&self.prefix) {
                files::remove(&path)?;
            }
        }
        Ok(())
    }
}

/// The damaged databases that [`salvage`] has kept.
pub fn kept_aside(database: &Path) -> Result<Vec<PathBuf>> {
    let prefix = format!("{}{ASIDE_SUFFIX}", files::name_of(database));
    let mut paths = files::list(files::folder_of(database))?;
    paths.retain(|path| files::name_of(path).starts_with(&prefix));
    Ok(paths)
}
