//! Recognises a held message that comes again under another key.
//!
//! Where an agent gives no ids, a key is a hash of what the message says, and in some formats of
//! all that came before. A redaction changes that, so a message has one key where it was read
//! with its secret, and another where it was read with a marker. The first to arrive stays.

use super::Merge;
use crate::error::Result;
use crate::model::{Message, MessageKey};
use crate::store::{SessionRow, TextId, Writer};
use crate::text::marker;

/// Whether a copy of a message must also state the same time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Times {
    /// A prompt that was sent again after going back is another message.
    MustAgree,
    /// Its key comes from its parent and its content alone, and its time may be that of the file.
    MayDiffer,
}

impl Times {
    /// For a message as its reader gave it.
    pub(super) fn of(message: &Message) -> Self {
        let signature = message.signature().0.to_le_bytes();
        if message.key == message.parent.unwrap_or_default().join(signature) {
            Self::MayDiffer
        } else {
            Self::MustAgree
        }
    }
}

impl Writer {
    /// Replaces the keys in a redacted message with those that the session holds.
    pub(super) fn adopt_held_keys(
        &mut self,
        merge: &Merge,
        message: &mut Message,
        times: Times,
    ) -> Result<()> {
        let session = merge.row;
        let given_parent = message.parent;
        message.parent = self.held_key(session, given_parent)?;
        let may_have_other_key =
            message.parent != given_parent || marker::is_in(message.text.as_bytes());

        if let Some(key) = self.aliased(session, message.key)? {
            message.key = key;
        } else if may_have_other_key
            && self.held(session, message.key)?.is_none()
            && let Some(key) = self.find_same(session, message, times)?
        {
            let sql = "INSERT INTO aliases VALUES (?, ?, ?)";
            self.execute(sql, (session, message.key, key))?;
            message.key = key;
        }

        if let Some(compaction) = &mut message.compaction {
            compaction.from = self.held_key(session, compaction.from)?;
            compaction.until = self.held_key(session, compaction.until)?;
        }
        Ok(())
    }

    /// The key under which a message is held, given any of its keys.
    pub(super) fn held_key(
        &self,
        session: SessionRow,
        key: Option<MessageKey>,
    ) -> Result<Option<MessageKey>> {
        match key {
            Some(key) => Ok(self.aliased(session, key)?.or(Some(key))),
            None => Ok(None),
        }
    }

    fn aliased(&self, session: SessionRow, alias: MessageKey) -> Result<Option<MessageKey>> {
        let sql = "SELECT key FROM aliases WHERE session = ? AND alias = ?";
        self.value(sql, (session, alias))
    }

    /// The held message that says the same at the same place in the tree.
    fn find_same(
        &self,
        session: SessionRow,
        message: &Message,
        times: Times,
    ) -> Result<Option<MessageKey>> {
        let sql = "SELECT key, text FROM messages
            WHERE session = ? AND parent IS ? AND kind = ? AND call_id IS ? AND (time = ? OR ?)
            ORDER BY number";
        let values = (
            session,
            message.parent,
            message.kind,
            &message.call_id,
            message.time,
            times == Times::MayDiffer,
        );
        let siblings: Vec<(MessageKey, TextId)> =
            self.all(sql, values, |row| Ok(row.try_into()?))?;
        // A marker is as long as the secret was written, which in a file includes its escapes.
        let text = marker::shortened(&message.text);
        for (key, held_text) in siblings {
            if marker::shortened(&self.text(held_text)?) == text {
                return Ok(Some(key));
            }
        }
        Ok(None)
    }
}
