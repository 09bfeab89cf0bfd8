//! The only SQL on our database.
//!
//! A [`Db`] reads. A [`Writer`] applies [`Change`]s, and is the one way in for imports, appends, undo and sync.

mod annotations;
mod checkpoints;
mod columns;
mod deletions;
mod details;
mod erasures;
mod excerpts;
mod exposure;
mod facts;
mod forks;
mod frames;
mod generations;
mod headers;
mod holders;
mod ids;
mod index;
mod links;
mod maintenance;
mod merge;
mod messages;
mod migrate;
mod opener;
mod openings;
mod originals;
mod owed_scrub;
mod packs;
mod parallel;
mod patience;
mod privacy;
mod projects;
mod redactions;
mod reindex;
mod removal;
mod replays;
#[cfg(feature = "cli")]
mod results;
mod salvage;
mod sessions;
#[cfg(feature = "cli")]
mod sql;
mod state;
mod stats;
mod texts;
mod tombstones;
mod totals;
mod unknown_records;
mod usage;
mod vectors;
mod wal;
mod writer;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use r2d2_sqlite::SqliteConnectionManager;
use rusqlite::ErrorCode::{CannotOpen, DiskFull, ReadOnly, SystemIoFailure};
use rusqlite::{Connection, OpenFlags, Params, Row};

pub use checkpoints::SavedCheckpoint;
pub use erasures::Reach;
pub use exposure::Exposure;
pub use facts::{FactReader, TextFacts};
pub use frames::decompress;
pub use ids::{Fingerprint, OriginalId, SessionRow, TextId};
pub use index::{Holder, Node};
pub use merge::Origin;
pub use messages::Texts;
pub use originals::{Chunk, Original};
pub use owed_scrub::ScrubStep;
pub use removal::Removal;
#[cfg(feature = "cli")]
pub use results::ReportedChange;
pub use salvage::{CutOriginal, Loss, Rescue, Snapshot};
pub use sessions::Depth;
#[cfg(feature = "cli")]
pub use sql::{DerivedView, UserQuery};
pub use state::SourceState;
pub use stats::{GroupKey, Overview, Totals};
pub use texts::{Claims, Encoder, Prepared};
pub use tombstones::{Pruned, Revival, Tombstone};
pub use vectors::{Coverage, Dialogue, ModelKey, NewVector, PassageId};
pub use writer::{Change, OpenChanges};

use crate::error::{At, Error, Result};
use crate::files;
use crate::model::{Digest, SessionId};
use crate::text::Redactions;
use facts::FactPages;
use merge::Replaced;
use opener::Opener;
use packs::Packs;
use reindex::IndexAge;
use totals::Additions;
use wal::Wal;

const MOST_CONNECTIONS: u32 = 32;

/// A pool of connections to one database file.
#[derive(Clone)]
pub struct Store {
    pool: r2d2::Pool<SqliteConnectionManager>,
    /// Dropped after the pool, so that the connections are closed when the last clone is gone.
    _opener: Arc<Opener>,
    path: PathBuf,
    wal: Wal,
    read_only: bool,
    /// Holds the migrated copy that is read in place of an older database which cannot be written.
    stand_in: Option<Arc<tempfile::TempDir>>,
}

impl Store {
    /// Opens a database, creating and migrating it as needed. One that cannot be written opens for reading.
    pub fn open(path: &Path) -> Result<Self> {
        if !path.exists() {
            files::create_dir(files::folder_of(path))?;
            // `create_new` never opens a live database, whose locks a close would drop.
            match files::private().create_new(true).open(path) {
                Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => {
                    return Err(error).at(path);
                }
                _ => {}
            }
        }
        let opened =
            Self::connect(path, path.into(), OpenFlags::SQLITE_OPEN_READ_WRITE).and_then(|store| {
                if store.read_only {
                    return store.or_migrated_copy();
                }
                migrate::bring_up_to_date(&store)?;
                Ok(store)
            });
        match opened {
            Err(error) if is_unwritable(&error) => Self::open_read_only(path)
                .and_then(Self::or_migrated_copy)
                .or(Err(error)),
            other => other,
        }
    }

    /// For a store that is only read: itself if its schema is this release's, and otherwise a
    /// temporary copy that has been migrated.
    fn or_migrated_copy(self) -> Result<Self> {
        if self.is_current()? {
            return Ok(self);
        }
        let folder = tempfile::tempdir().at(std::env::temp_dir())?;
        let copy = folder.path().join("migrated.db");
        migrate::copy_pages(&self.connection()?, &copy)?;
        let migrated = Self::connect(&copy, copy.clone(), OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        migrate::bring_copy_up_to_date(&migrated)?;
        let mut store = Self::connect(&self.path, copy, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        store.stand_in = Some(Arc::new(folder));
        Ok(store)
    }

    /// Opens a database without changing anything in its folder.
    pub fn open_read_only(path: &Path) -> Result<Self> {
        Self::connect(
            path,
            files::sqlite_uri(path).into(),
            OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI,
        )
    }

    fn connect(path: &Path, name: PathBuf, flags: OpenFlags) -> Result<Self> {
        let manager =
            SqliteConnectionManager::file(name).with_flags(flags | OpenFlags::SQLITE_OPEN_NO_MUTEX);
        // The pool would retry a failure until its timeout, and then report no cause.
        let probe = r2d2::ManageConnection::connect(&manager)?;
        let read_only = probe.is_readonly(rusqlite::MAIN_DB)?;
        let opener = Opener::start();
        let pool = r2d2::Pool::builder()
            .thread_pool(opener.thread())
            .max_size(MOST_CONNECTIONS)
            .min_idle(Some(0))
            .idle_timeout(None)
            .max_lifetime(None)
            .test_on_check_out(false)
            .connection_timeout(Duration::from_secs(60))
            .build_unchecked(manager.with_init(configure));
        Ok(Self {
            pool,
            _opener: Arc::new(opener),
            path: path.into(),
            wal: Wal::of(path),
            read_only,
            stand_in: None,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_read_only(&self) -> bool {
        self.read_only
    }

    /// True when the schema is this release's. A newer one is an error.
    pub fn is_current(&self) -> Result<bool> {
        Ok(migrate::version(&self.connection()?, &self.path)? == migrate::VERSION)
    }

    /// A connection on which each statement sees the latest commit.
    pub fn connection(&self) -> Result<Db> {
        self.pool
            .get()
            .map(Db::new)
            .map_err(|cause| Error::Database(cause.into()))
    }

    /// A consistent view. Drop it soon: the WAL cannot be reset while it lives.
    pub fn read(&self) -> Result<Db> {
        let db = self.connection()?;
        db.0.execute_batch("BEGIN")?;
        Ok(db)
    }

    pub fn writer(&self) -> Result<Writer> {
        Writer::new(self.connection()?, self.wal.clone())
    }

    /// Runs `work` in one transaction.
    pub fn write<T>(&self, work: impl FnOnce(&mut Writer) -> Result<T>) -> Result<T> {
        let mut writer = self.writer()?;
        writer.begin()?;
        let value = work(&mut writer)?;
        writer.commit()?;
        Ok(value)
    }
}

/// True for a failure that reading alone might get past.
fn is_unwritable(error: &Error) -> bool {
    use std::io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem, StorageFull};
    match error {
        Error::Io { source, .. } => matches!(
            source.kind(),
            PermissionDenied | ReadOnlyFilesystem | StorageFull
        ),
        _ => matches!(
            error.sqlite_code(),
            Some(ReadOnly | CannotOpen | SystemIoFailure | DiskFull)
        ),
    }
}

fn archive_is_full() -> Error {
    Error::unavailable("the archive is full", "start a second home")
}

/// Only settings that do not touch the file: a failure here would stall the pool.
fn configure(connection: &mut Connection) -> rusqlite::Result<()> {
    connection.set_prepared_statement_cache_capacity(64);
    // Otherwise a statement whose plan could depend on a parameter is compiled again at every use.
    connection.set_db_config(
        rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG,
        true,
    )?;
    // On macOS a plain fsync leaves the data in the drive's cache. Other systems ignore this.
    connection.execute_batch("PRAGMA fullfsync = ON")?;
    connection.busy_handler(Some(patience::wait_for_lock))
}

/// A connection from the pool. Its reading methods are spread over the files of this module.
pub struct Db(
    r2d2::PooledConnection<SqliteConnectionManager>,
    RefCell<Packs>,
);

impl Db {
    fn new(connection: r2d2::PooledConnection<SqliteConnectionManager>) -> Self {
        Self(connection, RefCell::default())
    }

    fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.0.prepare_cached(sql)?.execute(params)?)
    }

    fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        self.0
            .prepare_cached(sql)?
            .query(params)?
            .next()?
            .map(read)
            .transpose()
    }

    fn value<T: rusqlite::types::FromSql>(
        &self,
        sql: &str,
        params: impl Params,
    ) -> Result<Option<T>> {
        Ok(self
            .first(sql, params, |row| Ok(row.get::<_, Option<T>>(0)?))?
            .flatten())
    }

    fn each(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(&Row) -> Result<()>,
    ) -> Result<()> {
        let mut statement = self.0.prepare_cached(sql)?;
        let mut rows = statement.query(params)?;
        while let Some(row) = rows.next()? {
            visit(row)?;
        }
        Ok(())
    }

    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        mut read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.each(sql, params, |row| read(row).map(|item| all.push(item)))?;
        Ok(all)
    }

    fn values<T: rusqlite::types::FromSql>(
        &self,
        sql: &str,
        params: impl Params,
    ) -> Result<Vec<T>> {
        self.all(sql, params, |row| Ok(row.get(0)?))
    }
}

impl Drop for Db {
    fn drop(&mut self) {
        if !self.0.is_autocommit() {
            // A rollback fails only when SQLite has already done it.
            let _ = self.0.execute_batch("ROLLBACK");
        }
    }
}

/// What a writer has added.
#[derive(Default)]
pub struct Tally {
    pub messages: u64,
    pub changed: HashSet<SessionId>,
    pub lifted: bool,
}

/// Writes in transactions that begin with the first change and end at [`Writer::commit`]. Dropping it
/// rolls back. Its methods are spread over the files of this module.
pub struct Writer {
    db: Db,
    wal: Wal,
    /// The size of the WAL when this transaction began.
    wal_bytes: u64,
    encoder: Encoder,
    facts: FactPages,
    /// Bytes stored in this transaction.
    written: usize,
    /// The texts that this writer has written or checked, by their hashes.
    sound_texts: HashSet<Digest>,
    replaced: Replaced,
    additions: HashMap<SessionRow, Additions>,
    outdated_openings: HashSet<SessionRow>,
    index_age: IndexAge,
    /// `None` until this transaction needs them.
    redactions: Option<Arc<Redactions>>,
    pub tally: Tally,
}

impl std::ops::Deref for Writer {
    type Target = Db;

    fn deref(&self) -> &Db {
        &self.db
    }
}
