//! How far the sources that are growing have been read. This is a cache, and may be emptied.
//!
//! A checkpoint holds the last words of its session. So all of them go when any session is removed
//! and when a secret is redacted.

use super::{Db, Fingerprint, Writer};
use crate::error::Result;
use crate::model::{Digest, ReaderVersion, Timestamp};

/// More sessions than anyone keeps going at once.
const MOST_CHECKPOINTS: u32 = 32;

pub struct SavedCheckpoint {
    pub source: Fingerprint,
    pub reader: ReaderVersion,
    pub state: Vec<u8>,
}

impl Db {
    /// `None` also for a damaged one, and for a source that is to be read as if it were new.
    pub fn checkpoint(&self, source: Fingerprint, reader: ReaderVersion) -> Option<Vec<u8>> {
        let sql = "SELECT hash, state FROM checkpoints JOIN sources ON key = source
                   WHERE source = ? AND reader = ?";
        let row = self.first(sql, (source, reader), |row| Ok(row.try_into()?));
        let (hash, state): (Digest, Vec<u8>) = row.ok()??;
        (Digest::of(&state) == hash).then_some(state)
    }
}

impl Writer {
    pub(super) fn save_checkpoint(&mut self, checkpoint: &SavedCheckpoint) -> Result<()> {
        let SavedCheckpoint {
            source,
            reader,
            state,
        } = checkpoint;
        // Each statement changes one row. One that could change several would open a savepoint,
        // at which FTS5 writes out all that it has buffered.
        let remove = "DELETE FROM checkpoints WHERE source = ?";
        self.execute(remove, [source])?;
        let sql = "SELECT source FROM checkpoints ORDER BY saved DESC LIMIT -1 OFFSET ?";
        for oldest in self.values::<Fingerprint>(sql, [MOST_CHECKPOINTS - 1])? {
            self.execute(remove, [oldest])?;
        }
        let sql = "INSERT INTO checkpoints VALUES (?, ?, ?, ?, ?)";
        let hash = Digest::of(state);
        self.execute(sql, (source, reader, Timestamp::now(), hash, state))?;
        Ok(())
    }

    pub(super) fn forget_checkpoints(&mut self) -> Result<()> {
        self.execute("DELETE FROM checkpoints", [])?;
        Ok(())
    }
}
