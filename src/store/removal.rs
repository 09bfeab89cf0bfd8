//! The only code that takes anything out, and the tombstones that keep it out.

use foldhash::HashSet;

use super::{Db, TextId, Writer};
use crate::error::Result;
use crate::model::{Header, MessageKey, SessionId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Removal {
    /// The session returns with its next new message.
    Prune,
    /// It never returns by itself.
    Delete,
}

pub enum Tombstone {
    /// With the keys of the messages that it held.
    Pruned(HashSet<MessageKey>),
    Deleted,
}

impl Db {
    /// The tombstone that covers a session: its own, or for a sub-agent that is new, its supervisor's.
    pub fn tombstone_covering(&self, header: &Header) -> Result<Option<(SessionId, Tombstone)>> {
        for id in [header.id].into_iter().chain(header.supervisor()) {
            if let Some(tombstone) = self.tombstone(id)? {
                return Ok(Some((id, tombstone)));
            }
        }
        Ok(None)
    }

    fn tombstone(&self, id: SessionId) -> Result<Option<Tombstone>> {
        self.first("SELECT keys FROM tombstones WHERE id = ?", [id], |row| {
            let keys = |bytes: Vec<u8>| {
                bytes
                    .as_chunks()
                    .0
                    .iter()
                    .map(|key| MessageKey(u64::from_le_bytes(*key)))
                    .collect()
            };
            Ok(row
                .get::<_, Option<Vec<u8>>>(0)?
                .map(keys)
                .map_or(Tombstone::Deleted, Tombstone::Pruned))
        })
    }
}

impl Writer {
    /// Removes a session with its sub-agents. Texts and blobs stay while anything else refers to them.
    pub fn remove(&mut self, id: SessionId, removal: Removal) -> Result<()> {
        self.begin()?;
        self.flush()?;
        for member in self.family(id)? {
            let row = self.row_of(member.id())?;
            let keys: Vec<MessageKey> =
                self.values("SELECT key FROM messages WHERE session = ?", [row])?;
            let keys: Vec<u8> = keys.iter().flat_map(|key| key.0.to_le_bytes()).collect();
            self.bury(member.id(), id, (removal == Removal::Prune).then_some(keys))?;

            let texts: Vec<TextId> = self.values(
                "SELECT DISTINCT text FROM messages WHERE session = ? ORDER BY 1",
                [row],
            )?;
            let owned = "original IN (SELECT id FROM originals WHERE session = ?)";
            let blobs: Vec<u32> = self.values(
                &format!("SELECT DISTINCT blob FROM chunks WHERE {owned}"),
                [row],
            )?;
            self.execute(&format!("DELETE FROM chunks WHERE {owned}"), [row])?;
            for table in ["originals", "file_changes", "compactions", "messages"] {
                self.execute(&format!("DELETE FROM {table} WHERE session = ?"), [row])?;
            }
            self.execute("DELETE FROM sessions WHERE row = ?", [row])?;
            for blob in blobs {
                self.execute(
                    "DELETE FROM blobs WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM chunks WHERE blob = ?1)",
                    [blob],
                )?;
            }
            texts.into_iter().try_for_each(|text| self.release(text))?;
        }
        Ok(())
    }

    /// Makes sure that a session which is already gone never returns by itself.
    pub fn mark_deleted(&mut self, id: SessionId) -> Result<()> {
        self.begin()?;
        self.bury(id, id, None)?;
        self.execute("UPDATE tombstones SET keys = NULL WHERE family = ?", [id])
            .map(drop)
    }

    /// For an archive that takes another's place, so that what was removed there stays removed.
    pub fn copy_tombstones(&mut self, from: &Db) -> Result<()> {
        self.begin()?;
        from.each("SELECT id, family, keys FROM tombstones", [], |row| {
            self.bury(row.get(0)?, row.get(1)?, row.get(2)?)
        })
    }

    fn bury(&mut self, id: SessionId, family: SessionId, keys: Option<Vec<u8>>) -> Result<()> {
        let sql = "INSERT INTO tombstones VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET family = ?2, keys = ?3";
        self.execute(sql, (id, family, keys)).map(drop)
    }

    /// Removes the tombstones of a session's family, and has their sources and sync objects read again.
    pub(super) fn lift(&mut self, id: SessionId) -> Result<()> {
        let family = "SELECT id FROM tombstones WHERE family = (SELECT family FROM tombstones WHERE id = ?1)";
        for member in self.values::<SessionId>(family, [id])? {
            self.execute(
                "DELETE FROM sources WHERE session IS NULL OR session = ?",
                [member],
            )?;
            self.execute("DELETE FROM sync_state WHERE name = ?", [member])?;
            self.execute("DELETE FROM tombstones WHERE id = ?", [member])?;
            self.tally.lifted = true;
        }
        Ok(())
    }
}
