//! The rules by which a copy of a session joins what we hold. Nothing here ever removes a message.
//!
//! Two copies that the same reader gave only complete each other. A copy from a newer reader
//! replaces what an older one made of the same message, which keeps its number.

mod aliases;
mod header;
mod message;

use foldhash::HashSet;

use super::{SessionRow, Writer};
use crate::error::Result;
use crate::model::{Agent, Header, Message, MessageKey, ReaderVersion, SessionId, Timestamp};

/// Where a copy comes from, which decides how far it is believed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// An agent's files. They may have been cut short or rewritten, so they replace nothing.
    Source,
    /// Our own originals, read again from the oldest generation on. This replaces the old reading.
    Reparse,
    /// Another archive, the trash, or this process. Its values say when they were set.
    Archive,
}

/// One copy of one session while it is being merged.
pub(super) struct Merge {
    id: SessionId,
    row: SessionRow,
    origin: Origin,
    /// The session in whose packs its payloads go.
    pub(super) pack: Option<SessionId>,
    /// The reader that gave the head that we held when the merge began.
    held_reader: ReaderVersion,
    has_had_tree_message: bool,
    /// The time of the newest message in the copy.
    latest: Timestamp,
    last_added: Option<MessageKey>,
    moves: Vec<Move>,
}

/// A held message to which the copy gives another parent.
struct Move {
    key: MessageKey,
    old_parent: Option<MessageKey>,
    new_parent: Option<MessageKey>,
    /// The copy is a newer reading, which may also mend the shape of the tree.
    is_correction: bool,
}

/// What a reading of a session's originals has replaced so far. Later generations of the originals
/// may only complete that, since an agent may have blanked it there.
#[derive(Default)]
pub(super) struct Replaced {
    messages: HashSet<(SessionRow, MessageKey)>,
    headers: HashSet<SessionRow>,
}

impl Writer {
    pub(super) fn open_merge(&mut self, header: &Header, origin: Origin) -> Result<Merge> {
        let row = self.ensure_session(header)?;
        // What an older reader brings must be read again by ours.
        let sql = "UPDATE sessions SET reader = ?1 WHERE row = ?2 AND reader > ?1";
        self.execute(sql, (header.reader, row))?;
        // A recorded session has no originals, from which a damaged pack could be mended.
        let has_originals = header.agent != Agent::Sessions;
        Ok(Merge {
            pack: has_originals.then(|| header.supervisor().unwrap_or(header.id)),
            id: header.id,
            row,
            origin,
            held_reader: self.head_of(row)?.map_or(header.reader, |head| head.reader),
            has_had_tree_message: false,
            latest: Timestamp::default(),
            last_added: None,
            moves: Vec::new(),
        })
    }

    pub(super) fn reopen_merge(&mut self, header: &Header) -> Result<Merge> {
        Ok(Merge {
            has_had_tree_message: true,
            latest: header.last_active.unwrap_or_default(),
            ..self.open_merge(header, Origin::Source)?
        })
    }

    /// Without its text.
    fn head_of(&self, session: SessionRow) -> Result<Option<Message>> {
        let Some(key) = self.value("SELECT head FROM sessions WHERE row = ?", [session])? else {
            return Ok(None);
        };
        Ok(self.held(session, key)?.map(|held| held.message))
    }

    pub(super) fn close_merge(&mut self, merge: Merge, mut copy: Header) -> Result<()> {
        self.current_redactions()?.redact_header(&mut copy);
        copy.head.value = self.held_key(merge.row, copy.head.value)?;
        for (key, note) in std::mem::take(&mut copy.annotations.notes) {
            let key = self.held_key(merge.row, Some(key))?.unwrap_or(key);
            copy.annotations.notes.entry(key).or_default().merge(note);
        }
        for change in &merge.moves {
            self.move_message(&merge, change)?;
        }
        self.merge_header(&merge, copy)?;
        let sql = "UPDATE sessions SET listed = 1, linked = 0
            WHERE row = ? AND NOT listed AND started NOT NULL";
        self.execute(sql, [merge.row])?;
        Ok(())
    }

    /// A message moves to make room for ones that belong between it and its parent. A correction
    /// may move it anywhere that does not put it below itself.
    fn move_message(&mut self, merge: &Merge, change: &Move) -> Result<()> {
        let above = if change.is_correction {
            None
        } else {
            change.old_parent
        };
        let is_allowed = match change.new_parent {
            Some(parent) => self.descends(merge.row, parent, above, Some(change.key))?,
            None => true,
        };
        if is_allowed {
            let sql = "UPDATE messages SET parent = ? WHERE session = ? AND key = ?";
            self.execute(sql, (change.new_parent, merge.row, change.key))?;
            self.mark_for_recount(merge.row)?;
        }
        Ok(())
    }
}
