//! Creates the schema and brings an older one up to date. A released migration is never edited.

use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, ErrorCode};

use super::patience::PATIENCE;
use super::{Db, Store};
use crate::error::{At, Error, Result};
use crate::platform::disk;
use crate::{files, text};

pub(super) const MIGRATIONS: &[&str] = &[
    include_str!("../../migrations/0001_archive.sql"),
    include_str!("../../migrations/0002_requests_and_readers.sql"),
];
pub const VERSION: u32 = MIGRATIONS.len() as u32;

/// "SESS" in the file's header, which tells our databases from all others.
const APPLICATION_ID: u32 = 0x5345_5353;

/// Follows the database's name in the name of a copy made before a migration.
pub const COPY_SUFFIX: &str = ".before-v";

/// How long a start may spend on terms that another version's analyzer made. Imports do the rest.
const REINDEXING_AT_START: Duration = Duration::from_secs(1);

/// Whether the database is copied before it is migrated.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Precaution {
    KeepCopy,
    None,
}

pub fn bring_up_to_date(store: &Store) -> Result<()> {
    apply(store, MIGRATIONS, Precaution::KeepCopy)?;
    store.update_index(Some(Instant::now() + REINDEXING_AT_START))?;
    Ok(())
}

/// For a database that is itself a temporary copy.
pub fn bring_copy_up_to_date(store: &Store) -> Result<()> {
    apply(store, MIGRATIONS, Precaution::None)?;
    store.update_index(None)?;
    Ok(())
}

pub fn version(db: &Db, path: &Path) -> Result<u32> {
    version_up_to(db, path, VERSION)
}

fn version_up_to(db: &Db, path: &Path, supported: u32) -> Result<u32> {
    // One statement, so that a migration in another process cannot fall between the three reads.
    let sql = "SELECT application_id, user_version, EXISTS (SELECT 1 FROM sqlite_schema)
               FROM pragma_application_id, pragma_user_version";
    let (application, found, has_tables): (i64, i64, bool) = db
        .first(sql, [], |row| Ok(row.try_into()?))?
        .unwrap_or_default();
    let found = u32::try_from(found).unwrap_or(u32::MAX);
    if has_tables && application != i64::from(APPLICATION_ID) {
        let problem = format!("{} is another program's database", path.display());
        Err(Error::invalid(
            problem,
            "to read an agent's database, use `sessions import FILE` or `--from FILE`",
        ))
    } else if found > supported {
        Err(Error::TooNew {
            path: path.into(),
            found,
            supported,
        })
    } else {
        Ok(found)
    }
}

/// All the migrations that are due run in one transaction, so a kill leaves the old format whole.
fn apply(store: &Store, migrations: &[&str], precaution: Precaution) -> Result<()> {
    let db = store.connection()?;
    let latest = migrations.len() as u32;
    if version_up_to(&db, &store.path, latest)? == latest {
        let journal_mode: Option<String> = db.value("PRAGMA journal_mode", [])?;
        if journal_mode.as_deref() == Some("wal") {
            return Ok(());
        }
    }
    let _lock = files::lock(&files::with_suffix(&store.path, ".migration-lock"))?;
    // Another process may have migrated while we waited.
    let found = version_up_to(&db, &store.path, latest)?;
    if found == 0 {
        // Neither can be changed once the file is in WAL mode.
        db.0.execute_batch("PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL")?;
    } else if found < latest && precaution == Precaution::KeepCopy {
        copy_pages(
            &db,
            &files::with_suffix(&store.path, &format!("{COPY_SUFFIX}{latest}")),
        )?;
    }
    switch_to_wal(&db)?;
    db.0.execute_batch("BEGIN IMMEDIATE")?;
    for migration in migrations.iter().skip(found as usize) {
        db.0.execute_batch(migration)?;
    }
    let sql = "INSERT OR IGNORE INTO meta VALUES ('uuid', ?), ('analyzer', ?)";
    db.execute(
        sql,
        (uuid::Uuid::new_v4().to_string(), text::ANALYZER_VERSION),
    )?;
    db.0.pragma_update(None, "application_id", APPLICATION_ID)?;
    db.0.pragma_update(None, "user_version", latest)?;
    db.0.execute_batch("COMMIT")?;
    Ok(())
}

/// Copies a database page by page. That is as quick as the disk, and a damaged page does not stop it.
pub fn copy_pages(db: &Db, path: &Path) -> Result<()> {
    // Under a fixed name, the next attempt takes the place of what a killed one has left.
    let staged = path.with_file_name(format!("{}{}", files::UNFINISHED, files::name_of(path)));
    files::remove(&staged)?;
    files::private()
        .create_new(true)
        .open(&staged)
        .at(&staged)?;
    let copy = || -> Result<()> {
        let mut target = Connection::open(&staged)?;
        target.pragma_update(None, "journal_mode", "OFF")?;
        let backup = Backup::new(&db.0, &mut target)?;
        // All pages in one step: a write by another process would restart a copy made in several.
        match backup.step(-1)? {
            StepResult::Done => Ok(()),
            _ => Err(Error::busy(
                "another process kept the database from being copied",
                "try again",
            )),
        }
    };
    if let Err(error) = copy() {
        files::remove(&staged)?;
        return Err(error);
    }
    disk::rename(&staged, path).at(path)?;
    files::sync_dir(files::folder_of(path))
}

/// The switch ignores the busy handler, so it has a loop of its own.
fn switch_to_wal(db: &Db) -> Result<()> {
    let start = Instant::now();
    loop {
        match db.values::<String>("PRAGMA journal_mode = WAL", []) {
            Err(error)
                if error.sqlite_code() == Some(ErrorCode::DatabaseBusy)
                    && start.elapsed() < PATIENCE =>
            {
                std::thread::sleep(Duration::from_millis(5));
            }
            other => return other.map(drop),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn store_with_a_row() -> (tempfile::TempDir, Store) {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&folder.path().join("sessions.db")).unwrap();
        store
            .write(|writer| writer.set_meta("kept", "yes"))
            .unwrap();
        (folder, store)
    }

    fn and_then(next: &'static str) -> Vec<&'static str> {
        MIGRATIONS.iter().copied().chain([next]).collect()
    }

    #[test]
    fn the_linked_sqlite_is_free_of_the_wal_reset_bug() {
        assert!(rusqlite::version_number() >= 3_051_003);
    }

    #[test]
    fn a_migration_follows_a_copy_and_an_older_release_then_refuses_the_file() {
        let (_folder, store) = store_with_a_row();
        apply(
            &store,
            &and_then("ALTER TABLE sessions ADD COLUMN colour TEXT"),
            Precaution::KeepCopy,
        )
        .unwrap();
        assert_eq!(
            store.connection().unwrap().meta("kept").unwrap().unwrap(),
            "yes"
        );
        assert!(matches!(
            Store::open(store.path()),
            Err(Error::TooNew { .. })
        ));

        let copy = Store::open(&files::with_suffix(
            store.path(),
            &format!("{COPY_SUFFIX}{}", VERSION + 1),
        ))
        .unwrap();
        assert_eq!(
            copy.connection().unwrap().meta("kept").unwrap().unwrap(),
            "yes"
        );
    }

    #[test]
    fn a_failing_migration_changes_nothing() {
        let (_folder, store) = store_with_a_row();
        assert!(
            apply(
                &store,
                &and_then("DELETE FROM meta; SELECT no_such_column FROM meta"),
                Precaution::KeepCopy
            )
            .is_err()
        );
        assert!(store.is_current().unwrap());
        assert_eq!(
            store.connection().unwrap().meta("kept").unwrap().unwrap(),
            "yes"
        );
    }
}
