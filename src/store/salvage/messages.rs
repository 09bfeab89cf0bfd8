//! Keeps the place of each message whose row or text was lost, until a copy supplies it.

use std::collections::BTreeMap;

use super::{Loss, Rescue};
use crate::error::Result;
use crate::model::{Kind, Message, MessageKey, SessionId, Timestamp};
use crate::store::messages::LOST;
use crate::store::{FactReader, Prepared, SessionRow, TextId};

/// What the indexes know of a lost row of `messages`.
struct LostMessage {
    session: SessionRow,
    number: u32,
    key: MessageKey,
    /// `None` if that is lost as well.
    text: Option<TextId>,
}

impl Rescue {
    pub(super) fn note_lost_messages(&mut self) -> Result<()> {
        let columns = ["session", "key", "number"];
        self.load_index("messages", "messages_by_key", &columns)?;
        let columns = ["text", "session", "number"];
        self.load_index("messages", "messages_by_text", &columns)?;
        self.run(
            "CREATE TEMP TABLE lost_messages AS
             SELECT session, number, key, text
             FROM old_messages_by_key k LEFT JOIN old_messages_by_text USING (session, number)
             WHERE number > 0 AND session IN (SELECT row FROM sessions) AND NOT EXISTS
                 (SELECT 1 FROM messages m WHERE m.session = k.session AND m.key = k.key)",
        )?;
        // A message that comes back brings its requests, and must not meet its old ones.
        let has_no_message = "NOT EXISTS (SELECT 1 FROM messages m
            WHERE m.session = requests.session AND m.key = requests.message)";
        self.run(&format!(
            "CREATE TEMP TABLE stray_requests AS SELECT * FROM requests WHERE {has_no_message};
             DELETE FROM requests WHERE {has_no_message}"
        ))
    }

    /// A message whose text is gone or altered becomes a preview, which any whole copy replaces.
    pub(super) fn mark_lost_texts(&mut self) -> Result<()> {
        let mut altered: Vec<i64> = Vec::new();
        let sql = "SELECT id, class, body, hash FROM texts";
        self.writer.each(sql, [], |row| {
            if self.writer.verified(row, 1).is_err() {
                altered.push(row.get(0)?);
            }
            Ok(())
        })?;
        for id in altered {
            let sql = "DELETE FROM texts WHERE id = ?";
            self.writer.execute(sql, [id])?;
        }
        self.writer.note_packs_with_lost_texts()?;
        self.writer.flush_packs()?;
        self.run(
            "UPDATE lost_messages SET text = NULL WHERE text NOT IN (SELECT id FROM texts);
             DELETE FROM messages WHERE number = 0 AND text NOT IN (SELECT id FROM texts);
             CREATE TEMP TABLE lost_texts AS
             SELECT session, key FROM messages WHERE text NOT IN (SELECT id FROM texts)",
        )?;
        let Some(session) = self.writer.value("SELECT session FROM lost_texts", [])? else {
            return Ok(());
        };
        let placeholder = self.placeholder(session)?;
        let sql = "UPDATE messages SET text = ?, partial = 1
                   WHERE (session, key) IN (SELECT session, key FROM lost_texts)";
        self.writer.execute(sql, [placeholder])?;
        Ok(())
    }

    fn placeholder(&mut self, session: SessionRow) -> Result<TextId> {
        let message = Message::new(Kind::Reply, Timestamp::default(), LOST);
        self.writer.intern(session, &mut Prepared::lazily(message))
    }

    /// Gives the messages that came back their old numbers, and makes rows for the others.
    pub(super) fn restore_messages(&mut self) -> Result<()> {
        let sql = "SELECT session, number, key, (SELECT id FROM texts WHERE id = text)
                   FROM lost_messages ORDER BY session, number";
        let lost = self.writer.all(sql, [], |row| {
            Ok(LostMessage {
                session: row.get(0)?,
                number: row.get(1)?,
                key: row.get(2)?,
                text: row.get(3)?,
            })
        })?;
        let mut guessed: BTreeMap<SessionRow, Vec<u32>> = BTreeMap::new();
        for message in lost {
            if !self.renumber(&message)? {
                self.insert_guess(&message)?;
                let numbers = guessed.entry(message.session).or_default();
                numbers.push(message.number);
            }
        }
        for (row, numbers) in guessed {
            self.report(row, |session| Loss::Details { session, numbers })?;
        }
        Ok(())
    }

    /// False if the message has not come back. Its number is then free.
    fn renumber(&mut self, lost: &LostMessage) -> Result<bool> {
        let values = (lost.session, lost.number, lost.key);
        let make_room = "UPDATE messages
            SET number = (SELECT max(number) + 1 FROM messages WHERE session = ?1)
            WHERE session = ?1 AND number = ?2 AND key <> ?3";
        self.writer.execute(make_room, values)?;
        let sql = "UPDATE messages SET number = ?2 WHERE session = ?1 AND key = ?3";
        Ok(self.writer.execute(sql, values)? > 0)
    }

    /// Keeps a text whose row is lost: with the kind that the search index noted for it, and after
    /// the message that has the number before its own. It is a preview, so that any whole copy
    /// corrects the guesses.
    fn insert_guess(&mut self, lost: &LostMessage) -> Result<()> {
        let text = match lost.text {
            Some(text) => text,
            None => self.placeholder(lost.session)?,
        };
        let kind = match FactReader::new(&self.writer).get(text) {
            Ok(Some(facts)) if facts.kind != Kind::Title => facts.kind,
            _ => Kind::Context,
        };
        let sql = "INSERT INTO messages (session, number, key, parent, kind, time, text, failed,
                inherited, partial, echo, input, output, cache_read, cache_write)
            VALUES (?1, ?2, ?3,
                (SELECT key FROM messages WHERE ?6 AND session = ?1 AND number < ?2
                 AND kind NOT IN ('event', 'snapshot', 'title') ORDER BY number DESC LIMIT 1),
                ?4,
                coalesce(
                    (SELECT time FROM messages WHERE session = ?1 AND number < ?2
                     ORDER BY number DESC LIMIT 1),
                    (SELECT started FROM sessions WHERE row = ?1), 0),
                ?5, 0, 0, 1, 0, 0, 0, 0, 0)";
        let values = (
            lost.session,
            lost.number,
            lost.key,
            kind,
            text,
            kind.is_in_tree(),
        );
        self.writer.execute(sql, values)?;
        self.restore_usage(lost)?;
        if lost.text.is_none() {
            let sql = "INSERT INTO lost_texts VALUES (?, ?)";
            self.writer.execute(sql, (lost.session, lost.key))?;
        }
        Ok(())
    }

    /// A message's token counts are the sum of its requests, which may have outlived its row.
    fn restore_usage(&mut self, lost: &LostMessage) -> Result<()> {
        let sql = "INSERT INTO requests
                   SELECT * FROM stray_requests WHERE session = ? AND message = ?";
        if self.writer.execute(sql, (lost.session, lost.key))? > 0 {
            let sql = "UPDATE messages SET (model, input, output, cache_read, cache_write) =
                (SELECT max(model), sum(input), sum(output), sum(cache_read), sum(cache_write)
                 FROM requests WHERE session = ?1 AND message = ?2)
                WHERE session = ?1 AND key = ?2";
            self.writer.execute(sql, (lost.session, lost.key))?;
        }
        Ok(())
    }

    /// A message's own counts stand in for its requests, where those are lost or format 1 had none.
    pub(super) fn restore_requests(&mut self) -> Result<()> {
        self.run(
            "INSERT INTO requests (session, message, position, time, model, input, output,
                 cache_read, cache_write, cache_write_long)
             SELECT session, key, 0, time, model, input, output, cache_read, cache_write, 0
             FROM messages m WHERE input + output + cache_read + cache_write > 0 AND NOT EXISTS
                 (SELECT 1 FROM requests r WHERE r.session = m.session AND r.message = m.key)",
        )
    }

    pub(super) fn report_lost_texts(&mut self) -> Result<()> {
        let sql = "SELECT session, number FROM lost_texts JOIN messages USING (session, key)
                   JOIN texts ON texts.id = text WHERE body = ? ORDER BY number";
        let mut lost: BTreeMap<SessionRow, Vec<u32>> = BTreeMap::new();
        self.writer.each(sql, [LOST], |row| {
            lost.entry(row.get(0)?).or_default().push(row.get(1)?);
            Ok(())
        })?;
        for (row, numbers) in lost {
            self.report(row, |session| Loss::Texts { session, numbers })?;
        }
        Ok(())
    }

    fn report(&mut self, row: SessionRow, loss: impl FnOnce(SessionId) -> Loss) -> Result<()> {
        let sql = "SELECT id FROM sessions WHERE row = ?";
        self.losses.extend(self.writer.value(sql, [row])?.map(loss));
        self.forget_sync_state(row)
    }
}
