//! The `messages` table.

use std::path::Path;

use rusqlite::{Row, named_params};

use super::columns::Columns;
use super::sessions::{as_suffix, ends_with};
use super::{Db, Prepared, SessionRow, TextId, Writer};
use crate::error::Result;
use crate::model::{Digest, Kind, Message, MessageKey, SessionId, Transcript};

const COLUMNS: &str = "m.number, m.key, m.parent, m.kind, m.time, m.tool, m.call_id, m.model,
    m.failed, m.inherited, m.partial, m.echo, m.input, m.output, m.cache_read, m.cache_write,
    m.reader";
/// The position of the first column after [`COLUMNS`].
const AFTER_COLUMNS: usize = 17;
pub(super) const LOST: &str = "[This text was lost to damage.]";

/// How the texts of messages are read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Texts {
    Omitted,
    /// One that does not match its hash is an error, so that damage is never copied as if it were content.
    Verified,
    /// A damaged one gives way to a partial message, which keeps its place until another copy completes it.
    Salvaged,
}

/// Reads [`COLUMNS`]: a message without its text and its details.
fn read(row: &Row) -> Result<Message> {
    let mut columns = Columns::of(row);
    Ok(Message {
        number: columns.read()?,
        key: columns.read()?,
        parent: columns.read()?,
        kind: columns.read()?,
        time: columns.read()?,
        tool: columns.read()?,
        call_id: columns.read()?,
        model: columns.read()?,
        failed: columns.read()?,
        inherited: columns.read()?,
        partial: columns.read()?,
        echo: columns.read()?,
        usage: columns.tokens()?,
        reader: columns.read()?,
        text: String::new(),
        changes: Vec::new(),
        compaction: None,
        requests: Vec::new(),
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
        let session = self.session(id)?;
        let mut messages = Vec::new();
        self.each_message(id, texts, |message| {
            messages.push(message);
            Ok(())
        })?;
        Ok(Transcript { session, messages })
    }

    /// A transcript that tells only how the messages hang together: no texts, tokens or details.
    /// It is read several times as fast as an outline.
    pub fn skeleton(&self, id: SessionId) -> Result<Transcript> {
        let sql = "SELECT kind, time, number, key, parent, tool, call_id, failed FROM messages
            WHERE session = ? AND number > 0 ORDER BY number";
        let messages = self.all(sql, [self.row_of(id)?], |row| {
            let mut columns = Columns::of(row);
            let blank = Message::new(columns.read()?, columns.read()?, "");
            Ok(Message {
                number: columns.read()?,
                key: columns.read()?,
                parent: columns.read()?,
                tool: columns.read()?,
                call_id: columns.read()?,
                failed: columns.read()?,
                ..blank
            })
        })?;
        let session = self.session(id)?;
        Ok(Transcript { session, messages })
    }

    /// A message with its text, and if it is a summary, what it covers.
    pub fn message_numbered(&self, session: SessionRow, number: u32) -> Result<Option<Message>> {
        let sql =
            format!("SELECT {COLUMNS}, m.text FROM messages m WHERE session = ? AND number = ?");
        self.first(&sql, (session, number), |row| {
            let mut message = read(row)?;
            message.text = self.text(row.get(AFTER_COLUMNS)?)?;
            if message.kind == Kind::Summary {
                self.details_of(session, message.key)?
                    .attach_to(&mut message);
            }
            Ok(message)
        })
    }

    /// Copies of messages from an outline, with their texts.
    pub fn fill(&self, id: SessionId, messages: &[&Message]) -> Result<Vec<Message>> {
        let session = self.row_of(id)?;
        let sql = "SELECT text FROM messages WHERE session = ? AND number = ?";
        let mut filled = Vec::with_capacity(messages.len());
        for &message in messages {
            // No text has the id 0, so a message that is gone is reported as a lost text.
            let text_id = self.value(sql, (session, message.number))?;
            let text = self.text(text_id.unwrap_or(TextId(0)))?;
            filled.push(Message {
                text,
                ..message.clone()
            });
        }
        Ok(filled)
    }

    /// A copy of a message from an outline with its text, or `None` if damage has cost that.
    pub fn with_sound_text(
        &self,
        session: SessionRow,
        message: &Message,
    ) -> Result<Option<Message>> {
        let sql = "SELECT text FROM messages WHERE session = ? AND number = ?";
        let Some(text_id) = self.value(sql, (session, message.number))? else {
            return Ok(None);
        };
        Ok(self.text_if_sound(text_id)?.map(|text| Message {
            text,
            ..message.clone()
        }))
    }

    /// Visits a session's messages in the order that they were stored.
    pub fn each_message(
        &self,
        id: SessionId,
        texts: Texts,
        mut visit: impl FnMut(Message) -> Result<()>,
    ) -> Result<()> {
        let session = self.row_of(id)?;
        let mut details = self.details_of_session(session)?;
        let (text_columns, join) = match texts {
            Texts::Omitted => ("NULL", ""),
            _ => (
                "t.class, t.body, t.hash",
                "LEFT JOIN texts t ON t.id = m.text",
            ),
        };
        let sql = format!(
            "SELECT {COLUMNS}, {text_columns} FROM messages m {join}
            WHERE session = ? AND number > 0 ORDER BY number"
        );
        self.each(&sql, [session], |row| {
            let mut message = read(row)?;
            if texts != Texts::Omitted {
                match self.verified(row, AFTER_COLUMNS) {
                    Ok(text) => message.text = text,
                    Err(_) if texts == Texts::Salvaged => {
                        message.text = LOST.into();
                        message.partial = true;
                    }
                    Err(error) => return Err(error),
                }
            }
            if let Some(details) = details.remove(&message.key) {
                details.attach_to(&mut message);
            }
            visit(message)
        })
    }

    pub(super) fn held(&self, session: SessionRow, key: MessageKey) -> Result<Option<Held>> {
        // An import runs this for every message, so the statement is put together only once.
        static SQL: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| {
            format!(
                "SELECT {COLUMNS}, t.id, t.hash FROM messages m JOIN texts t ON t.id = m.text
                WHERE session = ? AND key = ?"
            )
        });
        self.first(&SQL, (session, key), |row| {
            Ok(Held {
                message: read(row)?,
                text: row.get(AFTER_COLUMNS)?,
                hash: row.get(AFTER_COLUMNS + 1)?,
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
        let mut seen = foldhash::HashSet::from_iter(avoiding);
        let mut at = key;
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
        let message = &prepared.message;
        let usage = message.usage.clamped();
        // By position rather than by name, which would cost a lookup for each value of each message.
        let sql = "INSERT INTO messages (session, number, key, parent, kind, time, text, tool,
            call_id, model, failed, inherited, partial, echo, input, output, cache_read,
            cache_write, reader) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let values = rusqlite::params![
            session,
            number,
            message.key,
            message.parent,
            message.kind,
            message.time,
            text,
            message.tool,
            message.call_id,
            message.model,
            message.failed,
            message.inherited,
            message.partial,
            message.echo,
            usage.input,
            usage.output,
            usage.cache_read,
            usage.cache_write,
            message.reader
        ];
        self.execute(sql, values)?;
        self.add_changes_and_compaction(session, message)?;
        self.insert_requests(session, message.key, &message.billed_requests())
    }

    /// Writes all of a held message but its place in the tree and its details.
    pub(super) fn update_message(
        &mut self,
        session: SessionRow,
        message: &Message,
        text: TextId,
    ) -> Result<()> {
        let sql =
            "UPDATE messages SET kind = :kind, text = :text, tool = :tool, call_id = :call_id,
            model = :model, failed = :failed, inherited = :inherited, partial = :partial,
            echo = :echo, input = :input, output = :output, cache_read = :cache_read,
            cache_write = :cache_write, reader = :reader, time = :time
            WHERE session = :session AND number = :number";
        let usage = message.usage.clamped();
        let values = named_params! {
            ":session": session,
            ":number": message.number,
            ":text": text,
            ":kind": message.kind,
            ":tool": message.tool,
            ":call_id": message.call_id,
            ":model": message.model,
            ":failed": message.failed,
            ":inherited": message.inherited,
            ":partial": message.partial,
            ":echo": message.echo,
            ":reader": message.reader,
            ":time": message.time,
            ":input": usage.input,
            ":output": usage.output,
            ":cache_read": usage.cache_read,
            ":cache_write": usage.cache_write,
        };
        self.execute(sql, values)?;
        Ok(())
    }
}
