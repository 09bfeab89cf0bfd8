//! Bundle records that only a later release understands. They are kept to be passed on.

use super::{Db, Writer};
use crate::error::Result;
use crate::model::{Digest, SessionId};

impl Db {
    /// In the order of their arrival.
    pub fn unknown_records(&self, id: SessionId) -> Result<Vec<String>> {
        let sql = "SELECT line FROM unknown_records WHERE session = ? ORDER BY rowid";
        self.values(sql, [self.row_of(id)?])
    }
}

impl Writer {
    pub(super) fn keep_unknown_record(&mut self, id: SessionId, line: String) -> Result<()> {
        let line = self.redacted(line)?;
        let row = self.row_of(id)?;
        let sql = "INSERT INTO unknown_records VALUES (?, ?, ?) ON CONFLICT DO NOTHING";
        if self.execute(sql, (row, Digest::of(line.as_bytes()), &line))? > 0 {
            self.tally.changed.insert(id);
            self.execute(
                "UPDATE sessions SET revision = revision + 1 WHERE row = ?",
                [row],
            )?;
        }
        Ok(())
    }
}
