//! What was removed, so that imports and sync do not bring it back.

use foldhash::HashSet;

use super::{Db, Removal, Writer};
use crate::error::Result;
use crate::model::{
    Header, Kind, Message, MessageKey, ReaderVersion, Session, SessionId, Timestamp,
};
use crate::text::marker;

pub enum Tombstone {
    Pruned(Pruned),
    Deleted,
}

/// What a session held when it was pruned.
pub struct Pruned {
    keys: HashSet<MessageKey>,
    /// The reader that gave those keys.
    reader: ReaderVersion,
    /// Of its whole family. The first release did not note it.
    last_active: Option<Timestamp>,
}

/// Tells from a copy's messages whether a pruned session has gone on since.
///
/// A key that the session did not hold is news if the same reader gave it. Another reader may have
/// split it off an old line, so it must then also be later than all that was pruned.
#[derive(Default)]
pub struct Revival {
    is_certain: bool,
    /// A redaction changes the keys that derive from content, as another reader would. A redacted
    /// message whose key is known shows that it did not.
    has_rekeyed_message: bool,
    /// The last activity of what was pruned, as the tombstone has it.
    recorded_end: Option<Timestamp>,
    /// The same, as far as the copy shows it.
    latest_known: Option<Timestamp>,
    latest_unknown: Option<Timestamp>,
    ends_with_new_reply: bool,
}

impl Revival {
    pub fn observe(&mut self, pruned: &Pruned, message: &Message) {
        let is_known = pruned.keys.contains(&message.key);
        self.has_rekeyed_message |= !is_known && marker::is_in(message.text.as_bytes());
        if !message.kind.is_counted() {
            return;
        }
        self.recorded_end = self.recorded_end.max(pruned.last_active);
        if is_known {
            self.latest_known = self.latest_known.max(Some(message.time));
        } else {
            self.is_certain |= message.reader == pruned.reader && !self.has_rekeyed_message;
            self.latest_unknown = self.latest_unknown.max(Some(message.time));
        }
        // Some agents give every message the time of the last save, so only the order tells.
        self.ends_with_new_reply =
            !is_known && message.kind == Kind::Reply && self.latest_known == Some(message.time);
    }

    /// True when the answer depends on the times of messages that this copy may not hold.
    pub fn needs_earlier_messages(&self) -> bool {
        !self.is_certain && self.recorded_end.is_none() && self.latest_unknown.is_some()
    }

    pub fn has_gone_on(&self) -> bool {
        self.is_certain
            || match self.recorded_end {
                Some(end) => self.latest_unknown > Some(end),
                None => self.latest_unknown > self.latest_known || self.ends_with_new_reply,
            }
    }
}

impl Db {
    /// The tombstone that covers a session, with the id that it is under: the session's own, or for
    /// a sub-agent that is new, its supervisor's.
    pub fn tombstone_covering(&self, header: &Header) -> Result<Option<(SessionId, Tombstone)>> {
        for id in [header.id].into_iter().chain(header.supervisor()) {
            if let Some(tombstone) = self.tombstone(id)? {
                return Ok(Some((id, tombstone)));
            }
        }
        Ok(None)
    }

    /// The removed sessions whose ids start like this.
    pub fn removed_with_prefix(&self, prefix: &str) -> Result<Vec<SessionId>> {
        let sql = "SELECT id FROM tombstones WHERE substr(id, 1, length(?1)) = ?1 ORDER BY id";
        self.values(sql, [prefix])
    }

    /// The sessions that were removed together with this one, as its sub-agents.
    pub fn removed_with(&self, id: SessionId) -> Result<Vec<SessionId>> {
        let sql = "SELECT id FROM tombstones WHERE family = ?1 AND id <> ?1";
        self.values(sql, [id])
    }

    pub fn tombstone(&self, id: SessionId) -> Result<Option<Tombstone>> {
        let sql = "SELECT keys, reader, last_active FROM tombstones WHERE id = ?";
        self.first(sql, [id], |row| {
            let Some(packed) = row.get::<_, Option<Vec<u8>>>(0)? else {
                return Ok(Tombstone::Deleted);
            };
            let keys = packed.as_chunks().0.iter();
            Ok(Tombstone::Pruned(Pruned {
                keys: keys
                    .map(|key| MessageKey(u64::from_le_bytes(*key)))
                    .collect(),
                reader: row.get(1)?,
                last_active: row.get(2)?,
            }))
        })
    }
}

/// A row of `tombstones`.
struct Row {
    id: SessionId,
    family: SessionId,
    packed_keys: Option<Vec<u8>>,
    reader: ReaderVersion,
    last_active: Option<Timestamp>,
}

impl Row {
    fn deleted(id: SessionId, family: SessionId) -> Self {
        Self {
            id,
            family,
            packed_keys: None,
            reader: ReaderVersion::default(),
            last_active: None,
        }
    }
}

impl Writer {
    /// For a session that is about to be removed with the top-level session `family`.
    pub(super) fn leave_tombstone(
        &mut self,
        session: &Session,
        family: SessionId,
        removal: Removal,
        last_active: Option<Timestamp>,
    ) -> Result<()> {
        let id = session.id();
        if removal == Removal::Delete {
            return self.save_tombstone(Row::deleted(id, family));
        }
        let keys: Vec<MessageKey> = self.values(
            "SELECT key FROM messages WHERE session = ?",
            [self.row_of(id)?],
        )?;
        self.save_tombstone(Row {
            id,
            family,
            packed_keys: Some(keys.iter().flat_map(|key| key.0.to_le_bytes()).collect()),
            reader: session.header.reader,
            last_active,
        })
    }

    /// Makes sure that a session which is already gone never returns by itself. It is lifted only
    /// with `family`, which is itself or a session that it worked for.
    pub fn mark_deleted(&mut self, id: SessionId, family: SessionId) -> Result<()> {
        self.begin()?;
        self.save_tombstone(Row::deleted(id, family))
    }

    /// For an archive that takes another's place, so that what was removed there stays removed.
    pub fn copy_tombstones(&mut self, from: &Db) -> Result<()> {
        self.begin()?;
        let sql = "SELECT id, family, keys, reader, last_active FROM tombstones";
        from.each(sql, [], |row| {
            let (id, family, packed_keys, reader, last_active) = row.try_into()?;
            self.save_tombstone(Row {
                id,
                family,
                packed_keys,
                reader,
                last_active,
            })
        })?;
        self.copy_erasures(from)
    }

    fn save_tombstone(&mut self, row: Row) -> Result<()> {
        let sql = "INSERT INTO tombstones VALUES (?1, ?2, ?3, ?4, ?5)
            ON CONFLICT DO UPDATE SET family = ?2, keys = ?3, reader = ?4, last_active = ?5";
        self.execute(
            sql,
            (
                row.id,
                row.family,
                row.packed_keys,
                row.reader,
                row.last_active,
            ),
        )?;
        Ok(())
    }

    /// Removes the tombstones of a session's family, and has their sources and sync objects read
    /// again.
    pub(super) fn lift(&mut self, id: SessionId) -> Result<()> {
        let sql = "SELECT id FROM tombstones
            WHERE family = (SELECT family FROM tombstones WHERE id = ?)";
        for member in self.values::<SessionId>(sql, [id])? {
            // A database of many sessions has no session of its own, and may hold this one.
            self.execute(
                "DELETE FROM sources WHERE session IS NULL OR session = ?",
                [member],
            )?;
            self.execute("DELETE FROM sync_state WHERE name = ?", [member])?;
            self.execute("DELETE FROM tombstones WHERE id = ?", [member])?;
            self.forget_erasure(member)?;
            self.tally.lifted = true;
        }
        Ok(())
    }
}
