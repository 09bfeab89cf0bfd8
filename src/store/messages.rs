//! The `messages` table, with the compactions and file changes that hang on it.

use std::path::Path;

use foldhash::HashMap;
use rusqlite::{Row, params};

use super::columns::tokens;
use super::sessions::{as_suffix, ends_with};
use super::texts::verified;
use super::{Db, Prepared, SessionRow, TextId, Writer};
use crate::error::Result;
use crate::model::{
    Compaction, Digest, FileChange, Kind, Message, MessageKey, SessionId, Transcript,
};

const COLUMNS: &str =
    "m.number, m.key, m.parent, m.kind, m.time, m.tool, m.call_id, m.model, m.failed, m.inherited,
    m.partial, m.echo, m.input, m.output, m.cache_read, m.cache_write";
/// The position of the first column after [`COLUMNS`].
const NEXT: usize = 16;

const LOST: &str = "[This text was lost to damage.]";

/// How the texts of messages are read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Texts {
    Omitted,
    /// One that does not match its hash is an error, so that damage is never copied as if it were content.
    Verified,
    /// A damaged one gives way to a partial message, which keeps its place until another copy completes it.
    Salvaged,
}

/// A message without its text, changes or compaction.
fn read(row: &Row) -> Result<Message> {
    Ok(Message {
        number: row.get(0)?,
        key: row.get(1)?,
        parent: row.get(2)?,
        tool: row.get(5)?,
        call_id: row.get(6)?,
        model: row.get(7)?,
        failed: row.get(8)?,
        inherited: row.get(9)?,
        partial: row.get(10)?,
        echo: row.get(11)?,
        usage: tokens(row, 12)?,
        ..Message::new(row.get(3)?, row.get(4)?, "")
    })
}

/// A message as the merge finds it.
pub(super) struct Held {
    /// Without its text.
    pub message: Message,
    pub text: TextId,
    pub hash: Digest,
}

impl Db {
    pub fn transcript(&self, id: SessionId) -> Result<Transcript> {
        self.collect(id, Texts::Verified)
    }

    /// A transcript whose texts are empty, for [`Db::fill`] to load only those that are needed.
    pub fn outline(&self, id: SessionId) -> Result<Transcript> {
        self.collect(id, Texts::Omitted)
    }

    fn collect(&self, id: SessionId, texts: Texts) -> Result<Transcript> {
        let (session, mut messages) = (self.session(id)?, Vec::new());
        self.each_message(id, texts, |message| {
            messages.push(message);
            Ok(())
        })?;
        Ok(Transcript { session, messages })
    }

    /// Copies of messages from an outline, with their texts.
    pub fn fill(&self, id: SessionId, messages: &[&Message]) -> Result<Vec<Message>> {
        let (row, sql) = (
            self.row_of(id)?,
            "SELECT text FROM messages WHERE session = ? AND number = ?",
        );
        let filled = |message: &&Message| {
            let text = self.text(self.value(sql, (row, message.number))?.unwrap_or(TextId(0)))?;
            Ok(Message {
                text,
                ..(*message).clone()
            })
        };
        messages.iter().map(filled).collect()
    }

    /// Visits a session's messages in the order that they were stored.
    pub fn each_message(
        &self,
        id: SessionId,
        texts: Texts,
        mut visit: impl FnMut(Message) -> Result<()>,
    ) -> Result<()> {
        let session = self.row_of(id)?;
        let mut changes: HashMap<MessageKey, Vec<FileChange>> = HashMap::default();
        self.each(
            "SELECT message, path, change FROM file_changes WHERE session = ?",
            [session],
            |row| {
                changes.entry(row.get(0)?).or_default().push(FileChange {
                    path: row.get(1)?,
                    change: row.get(2)?,
                });
                Ok(())
            },
        )?;
        let mut compactions: HashMap<MessageKey, Compaction> = HashMap::default();
        self.each(
            "SELECT summary, from_key, until_key, author FROM compactions WHERE session = ?",
            [session],
            |row| {
                compactions.insert(
                    row.get(0)?,
                    Compaction {
                        from: row.get(1)?,
                        until: row.get(2)?,
                        author: row.get(3)?,
                    },
                );
                Ok(())
            },
        )?;
        let (body, join) = match texts {
            Texts::Omitted => ("NULL", ""),
            _ => (
                "t.class, t.body, t.hash",
                "LEFT JOIN texts t ON t.id = m.text",
            ),
        };
        let sql = format!(
            "SELECT {COLUMNS}, {body} FROM messages m {join} WHERE session = ? AND number > 0 ORDER BY number"
        );
        self.each(&sql, [session], |row| {
            let mut message = read(row)?;
            match (texts != Texts::Omitted).then(|| verified(row, NEXT)) {
                Some(Err(_)) if texts == Texts::Salvaged => {
                    (message.text, message.partial) = (LOST.into(), true)
                }
                Some(text) => message.text = text?,
                None => {}
            }
            visit(Message {
                changes: changes.remove(&message.key).unwrap_or_default(),
                compaction: compactions.remove(&message.key),
                ..message
            })
        })
    }

    pub(super) fn held(&self, session: SessionRow, key: MessageKey) -> Result<Option<Held>> {
        static SQL: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| {
            format!(
                "SELECT {COLUMNS}, t.id, t.hash FROM messages m JOIN texts t ON t.id = m.text WHERE session = ? AND key = ?"
            )
        });
        self.first(&SQL, (session, key), |row| {
            Ok(Held {
                message: read(row)?,
                text: row.get(NEXT)?,
                hash: row.get(NEXT + 1)?,
            })
        })
    }

    /// The message with this key, without its text.
    pub fn message_by_key(&self, id: SessionId, key: MessageKey) -> Result<Option<Message>> {
        Ok(self.held(self.row_of(id)?, key)?.map(|held| held.message))
    }

    /// The call that a new result answers, without its text. It looks only at the latest messages, where calls wait.
    pub fn recent_call(&self, id: SessionId, call_id: &str) -> Result<Option<Message>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM (SELECT * FROM messages WHERE session = ? ORDER BY number DESC LIMIT 256) m
             WHERE kind = 'tool_call' AND call_id = ? LIMIT 1"
        );
        self.first(&sql, (self.row_of(id)?, call_id), read)
    }

    /// The sessions that changed a file, given by its absolute path or the end of it, each with the path it used.
    pub fn editors(&self, path: &Path) -> Result<Vec<(SessionId, String)>> {
        let sql = format!(
            "SELECT DISTINCT s.id, c.path FROM file_changes c JOIN sessions s ON s.row = c.session WHERE {}",
            ends_with("c.path", "?1")
        );
        self.all(&sql, [as_suffix(path)], |row| Ok(row.try_into()?))
    }

    /// True when `ancestor` is above `key` on a path that does not pass `avoiding`. `None` is above every root.
    pub(super) fn descends(
        &self,
        session: SessionRow,
        key: MessageKey,
        ancestor: Option<MessageKey>,
        avoiding: Option<MessageKey>,
    ) -> Result<bool> {
        let (mut seen, mut at) = (foldhash::HashSet::from_iter(avoiding), key);
        while seen.insert(at) {
            let sql = "SELECT parent FROM messages WHERE session = ? AND key = ?";
            match self.first(sql, (session, at), |row| {
                Ok(row.get::<_, Option<MessageKey>>(0)?)
            })? {
                Some(parent) if parent == ancestor => return Ok(true),
                Some(Some(parent)) => at = parent,
                _ => break,
            }
        }
        Ok(false)
    }
}

impl Writer {
    pub(super) fn insert_message(
        &mut self,
        session: SessionRow,
        number: u32,
        prepared: &mut Prepared,
    ) -> Result<()> {
        let text = self.intern(session, prepared)?;
        let m = &prepared.message;
        let sql =
            "INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let usage = m.usage.plus(Default::default());
        #[rustfmt::skip]
        self.execute(sql, params![
            session, number, m.key, m.parent, m.kind, m.time, text, m.tool, m.call_id, m.model, m.failed, m.inherited,
            m.partial, m.echo, usage.input, usage.output, usage.cache_read, usage.cache_write,
        ])?;
        self.insert_details(session, m).map(drop)
    }

    pub(super) fn update_message(
        &mut self,
        session: SessionRow,
        m: &Message,
        text: TextId,
    ) -> Result<()> {
        let sql = "UPDATE messages SET (kind, text, tool, model, failed, inherited, partial, echo, input, output,
                   cache_read, cache_write) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE session = ? AND number = ?";
        #[rustfmt::skip]
        self.execute(sql, params![
            m.kind, text, m.tool, m.model, m.failed, m.inherited, m.partial, m.echo, m.usage.input, m.usage.output,
            m.usage.cache_read, m.usage.cache_write, session, m.number,
        ])?;
        Ok(())
    }

    /// Adds the message's file changes and compaction. Returns whether any was new.
    pub(super) fn insert_details(
        &mut self,
        session: SessionRow,
        message: &Message,
    ) -> Result<bool> {
        let mut added = 0;
        for FileChange { path, change } in &message.changes {
            let sql = "INSERT INTO file_changes VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING";
            added += self.execute(sql, (session, message.key, path, change))?;
        }
        if message.kind == Kind::Summary {
            let Compaction {
                from,
                until,
                author,
            } = message.compaction.clone().unwrap_or_default();
            let sql = "INSERT INTO compactions VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING";
            added += self.execute(sql, (session, message.key, from, until, author))?;
        }
        Ok(added > 0)
    }
}
