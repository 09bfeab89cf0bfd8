//! The only code that takes sessions out.

use super::{SessionRow, TextId, Writer};
use crate::error::Result;
use crate::model::SessionId;

/// The tables whose rows belong to one session, each before those that it refers to.
const SESSION_TABLES: [&str; 9] = [
    "originals",
    "file_changes",
    "compactions",
    "requests",
    "tags",
    "notes",
    "unknown_records",
    "aliases",
    "messages",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Removal {
    /// The session returns with its next new message.
    Prune,
    /// It never returns by itself.
    Delete,
}

impl Writer {
    /// Removes a session with its sub-agents. Texts and blobs stay while anything else needs them.
    pub fn remove(&mut self, id: SessionId, removal: Removal) -> Result<()> {
        self.begin()?;
        self.flush()?;
        self.forget_checkpoints()?;
        let family = self.family(id)?;
        let last_active = family.iter().map(|member| member.last_active()).max();
        for member in &family {
            self.note_privacy(member)?;
            self.leave_tombstone(member, id, removal, last_active)?;
            self.remove_rows(self.row_of(member.id())?)?;
        }
        Ok(())
    }

    fn remove_rows(&mut self, session: SessionRow) -> Result<()> {
        let sql = "SELECT DISTINCT text FROM messages WHERE session = ? ORDER BY text";
        let texts: Vec<TextId> = self.values(sql, [session])?;
        let is_its_own = "original IN (SELECT id FROM originals WHERE session = ?)";
        let sql = format!("SELECT DISTINCT blob FROM chunks WHERE {is_its_own}");
        let blobs: Vec<u32> = self.values(&sql, [session])?;
        let shared_requests = self.shared_requests(session)?;

        self.execute(&format!("DELETE FROM chunks WHERE {is_its_own}"), [session])?;
        for table in SESSION_TABLES {
            self.execute(&format!("DELETE FROM {table} WHERE session = ?"), [session])?;
        }
        self.remove_from_rollup(session)?;
        self.execute("DELETE FROM sessions WHERE row = ?", [session])?;

        self.settle_requests(shared_requests)?;
        self.release_blobs(&blobs)?;
        texts.into_iter().try_for_each(|text| self.release(text))
    }

    /// Drops those of the blobs that no chunk uses any more.
    pub(super) fn release_blobs(&mut self, blobs: &[u32]) -> Result<()> {
        let sql = "DELETE FROM blobs
            WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM chunks WHERE blob = ?1)";
        for blob in blobs {
            self.execute(sql, [blob])?;
        }
        Ok(())
    }
}
