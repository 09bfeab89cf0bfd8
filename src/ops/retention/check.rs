//! Verifies an archive, and mends it as far as that can be done.

use std::path::{Path, PathBuf};

use crate::bundle::originals::digest_of;
use crate::error::{At, Result};
use crate::files;
use crate::home::{ArchiveLock, Config, Environment, Home};
use crate::model::{Filter, Timestamp};
use crate::ops::import::{self, Ownership};
use crate::store::{Db, Depth, Store};

const ASIDE: &str = ".damaged-";

#[derive(Default)]
pub struct Health {
    /// In what is derived, which a repair rebuilds.
    pub derived: Vec<String>,
    /// In the file or its content.
    pub damage: Vec<String>,
    /// How many were read and compared with their hashes.
    pub originals: u64,
}

impl Health {
    pub fn is_sound(&self) -> bool {
        self.derived.is_empty() && self.damage.is_empty()
    }
}

pub fn examine(store: &Store, is_deep: bool) -> Result<Health> {
    let (db, mut health) = (store.read()?, Health::default());
    let or_cause =
        |found: Result<Vec<String>>| found.unwrap_or_else(|cause| vec![cause.to_string()]);
    let is_of_index = |fault: &String| {
        ["terms", "fts5", "text_facts", " index "]
            .iter()
            .any(|name| fault.contains(name))
    };
    (health.derived, health.damage) = or_cause(db.structure_faults())
        .into_iter()
        .partition(is_of_index);
    health.derived.extend(or_cause(db.derived_faults()));
    health.damage.extend(or_cause(content_faults(
        &db,
        is_deep,
        &mut health.originals,
    )));
    Ok(health)
}

fn content_faults(db: &Db, is_deep: bool, verified: &mut u64) -> Result<Vec<String>> {
    let counts = [
        (db.broken_references()?, "rows refer to rows that are gone"),
        (db.altered_texts()?, "texts do not match their hash"),
    ];
    let mut faults: Vec<_> = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, fault)| format!("{count} {fault}"))
        .collect();
    for session in db
        .sessions(&Filter::default(), Depth::Everything, None)?
        .iter()
        .filter(|_| is_deep)
    {
        for original in db.originals(session.id())? {
            *verified += 1;
            if digest_of(db.open_original(&original)).ok() != Some((original.size, original.hash)) {
                faults.push(format!(
                    "the original {} of session {} does not match its hash",
                    original.path,
                    session.id()
                ));
            }
        }
    }
    Ok(faults)
}

/// Rebuilds the index and the totals.
pub fn rebuild(store: &Store) -> Result<()> {
    store.write(|writer| writer.repair(crate::Agent::fork_style))
}

pub struct Salvage {
    pub aside: PathBuf,
    pub sessions: usize,
}

/// Moves a damaged database aside, and starts a new one with all that can still be read from it. Nothing is deleted.
pub fn salvage(database: &Path, config: Config, environment: &Environment) -> Result<Salvage> {
    let lock = ArchiveLock::wait_for(database)?;
    let aside = files::with_suffix(
        database,
        &format!(
            "{ASIDE}{}",
            Timestamp::now().utc().format("%Y%m%dT%H%M%S%3f")
        ),
    );
    // The WAL first: a new database must never meet the old one's.
    for suffix in ["-wal", "-shm", ""]
        .into_iter()
        .filter(|suffix| files::with_suffix(database, suffix).exists())
    {
        std::fs::rename(
            files::with_suffix(database, suffix),
            files::with_suffix(&aside, suffix),
        )
        .at(database)?;
    }
    let home = Home {
        store: Store::open(database)?,
        config,
    };
    let home = lock.guard(&home);
    // Any of these steps may meet the damage. What the others bring is kept, and the caller reports how much that is.
    let _ = Store::open_read_only(&aside).and_then(|old| {
        home.store
            .write(|writer| writer.succeed(&old.connection()?))
    });
    let _ = import::import_backup(
        &home,
        &aside,
        Ownership::Mine,
        &|_, _| {},
        &mut Default::default(),
    );
    import::reparse(&home, environment, &|_, _| {})?;
    let sessions = home
        .store
        .connection()?
        .session_rows(&Filter::default(), Depth::TopLevel)?
        .len();
    Ok(Salvage { aside, sessions })
}

/// The damaged databases that [`salvage`] has kept.
pub fn kept_aside(database: &Path) -> Result<Vec<PathBuf>> {
    let prefix = format!("{}{ASIDE}", files::name_of(database));
    Ok(files::list(files::folder_of(database))?
        .into_iter()
        .filter(|path| files::name_of(path).starts_with(&prefix))
        .collect())
}
