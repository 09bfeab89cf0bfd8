//! Which top-level sessions hold a message with a given text.
//!
//! A scheduled agent begins thousands of sessions with one prompt. Each would look through all the
//! others for its forks, so the answer is kept while sessions are linked.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::{Db, TextId};
use crate::error::Result;
use crate::model::{Agent, MessageKey, SessionId, Timestamp};

/// Sessions by their agent, and by the key and time that the message has in them.
type SessionsByMessage = HashMap<(Agent, MessageKey, Timestamp), Vec<SessionId>>;

#[derive(Default)]
pub(super) struct Holders(HashMap<TextId, SessionsByMessage>);

impl Holders {
    pub fn of(&mut self, db: &Db, text: TextId) -> Result<&SessionsByMessage> {
        let vacant = match self.0.entry(text) {
            Entry::Occupied(known) => return Ok(known.into_mut()),
            Entry::Vacant(vacant) => vacant,
        };
        let sql = "SELECT s.agent, m.key, m.time, s.id FROM messages m INDEXED BY messages_by_text
            CROSS JOIN sessions s ON s.row = m.session
            WHERE m.text = ? AND s.relation IS NOT 'subagent'";
        let mut sessions = SessionsByMessage::default();
        db.each(sql, [text], |row| {
            let (agent, key, time, id) = row.try_into()?;
            sessions.entry((agent, key, time)).or_default().push(id);
            Ok(())
        })?;
        Ok(vacant.insert(sessions))
    }
}
