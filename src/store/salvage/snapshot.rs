//! Copies a damaged database for a salvage to read, and puts the result in its place. Until that
//! one step, the damaged file stays as it is, so a kill costs nothing.

use std::path::{Path, PathBuf};

use rusqlite::OpenFlags;
use rusqlite::backup::{Backup, StepResult};

use crate::error::{At, Error, Result};
use crate::files;
use crate::platform::disk;
use crate::store::{Db, Store, migrate};

pub struct Snapshot {
    database: PathBuf,
    copy: PathBuf,
    /// `None` if SQLite cannot open the file, in which case no other process can use it either.
    live: Option<Live>,
}

struct Live {
    db: Db,
    /// It changes when another connection commits.
    data_version: Option<i64>,
}

impl Snapshot {
    pub fn take(database: &Path, copy: &Path) -> Result<Self> {
        let live = match Live::copy(database, copy) {
            Ok(live) => Some(live),
            Err(error) if error.is_damage() => {
                let mut input = std::fs::File::open(database).at(database)?;
                files::write_with(copy, |out| std::io::copy(&mut input, out).at(copy))?;
                None
            }
            Err(error) => return Err(error),
        };
        Ok(Self {
            database: database.into(),
            copy: copy.into(),
            live,
        })
    }

    /// Keeps the copy as `aside`, and gives the database the content of `mended`.
    pub fn replace(self, mended: &Store, aside: &Path) -> Result<()> {
        if let Some(live) = &self.live
            && live.db.data_version()? != live.data_version
        {
            return Err(in_use());
        }
        disk::rename(&self.copy, aside).at(aside)?;
        files::sync_dir(files::folder_of(aside))?;
        let source = mended.connection()?;
        if let Some(mut live) = self.live {
            // This is one transaction, and processes that have the file open see its result.
            return match Backup::new(&source.0, &mut live.db.0)?.step(-1)? {
                StepResult::Done => Ok(()),
                _ => Err(in_use()),
            };
        }
        // The new database must never meet the old one's WAL.
        for suffix in ["-wal", "-shm"] {
            let file = files::with_suffix(&self.database, suffix);
            if file.exists() {
                disk::rename(&file, &files::with_suffix(aside, suffix)).at(&file)?;
            }
        }
        migrate::copy_pages(&source, &self.database)
    }
}

fn in_use() -> Error {
    Error::busy(
        "another process wrote to the archive during the repair",
        "nothing was changed; run it again",
    )
}

impl Live {
    fn copy(database: &Path, copy: &Path) -> Result<Self> {
        let store = Store::connect(database, database.into(), OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        let db = store.connection()?;
        let data_version = db.data_version()?;
        migrate::copy_pages(&db, copy)?;
        Ok(Self { db, data_version })
    }
}

impl Db {
    fn data_version(&self) -> Result<Option<i64>> {
        self.value("PRAGMA data_version", [])
    }
}
