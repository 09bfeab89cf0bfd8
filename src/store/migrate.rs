//! Creates the schema and brings an older one up to date. A released migration is never edited.

use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::ErrorCode;

use super::{Db, PATIENCE, Store};
use crate::error::{Error, Result};
use crate::{files, text};

const MIGRATIONS: &[&str] = &[include_str!("../../migrations/0001_archive.sql")];
pub const VERSION: u32 = MIGRATIONS.len() as u32;

/// "SESS" in the file's header, which tells our databases from all others.
const APPLICATION_ID: u32 = 0x5345_5353;

/// Follows the database's name in the name of a copy made before a migration.
pub const COPY_SUFFIX: &str = ".before-v";

pub fn bring_up_to_date(store: &Store) -> Result<()> {
    apply(store, MIGRATIONS)?;
    let wanted = text::ANALYZER_VERSION.to_string();
    if !store.read_only && store.connection()?.meta("analyzer")?.as_ref() != Some(&wanted) {
        store.write(|writer| {
            if writer.meta("analyzer")?.as_ref() != Some(&wanted) {
                writer.rebuild_index()?;
            }
            writer.set_meta("analyzer", &wanted)
        })?;
    }
    Ok(())
}

pub fn version(db: &Db, path: &Path) -> Result<u32> {
    version_up_to(db, path, VERSION)
}

fn version_up_to(db: &Db, path: &Path, supported: u32) -> Result<u32> {
    // One statement, so that a migration in another process cannot fall between the three reads.
    let sql = "SELECT application_id, user_version, EXISTS (SELECT 1 FROM sqlite_schema)
               FROM pragma_application_id, pragma_user_version";
    let read = |row: &rusqlite::Row| {
        Ok((
            row.get::<_, i64>(0)?,
            row.get::<_, i64>(1)?,
            row.get::<_, bool>(2)?,
        ))
    };
    let (application, found, has_tables) = db.first(sql, [], read)?.unwrap_or_default();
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

fn apply(store: &Store, migrations: &[&str]) -> Result<()> {
    let (db, latest) = (store.connection()?, migrations.len() as u32);
    let is_wal = |db: &Db| {
        Ok::<_, Error>(db.value::<String>("PRAGMA journal_mode", [])?.as_deref() == Some("wal"))
    };
    if version_up_to(&db, &store.path, latest)? == latest && (store.read_only || is_wal(&db)?) {
        return Ok(());
    }
    let _lock = files::lock(&files::with_suffix(&store.path, ".migration-lock"))?;
    let found = version_up_to(&db, &store.path, latest)?;
    if found == 0 {
        // Neither can be changed once the file is in WAL mode.
        db.0.execute_batch("PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL")?;
    } else if found < latest {
        store.copy_to(&files::with_suffix(
            &store.path,
            &format!("{COPY_SUFFIX}{latest}"),
        ))?;
    }
    switch_to_wal(&db)?;
    db.0.execute_batch("BEGIN IMMEDIATE")?;
    for migration in &migrations[found as usize..] {
        db.0.execute_batch(migration)?;
    }
    let sql = "INSERT OR IGNORE INTO meta VALUES ('uuid', ?), ('analyzer', ?)";
    db.execute(
        sql,
        (uuid::Uuid::new_v4().to_string(), text::ANALYZER_VERSION),
    )?;
    Ok(db.0.execute_batch(&format!(
        "PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {latest}; COMMIT"
    ))?)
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
                &and_then("DELETE FROM meta; SELECT no_such_column FROM meta")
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
