//! What hangs on a message in tables of its own: file changes, a compaction and requests.

use foldhash::HashMap;
use rusqlite::Params;

use super::columns::Columns;
use super::{Db, SessionRow, Writer};
use crate::error::Result;
use crate::model::{Compaction, FileChange, Kind, Message, MessageKey, Request, Tokens};

#[derive(Default, PartialEq)]
pub(super) struct Details {
    /// By path.
    changes: Vec<FileChange>,
    compaction: Option<Compaction>,
    requests: Vec<Request>,
}

impl Details {
    /// As they would be read back once the message is stored.
    fn of(message: &Message) -> Self {
        let mut changes = message.changes.clone();
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        changes.dedup_by(|a, b| a.path == b.path);
        let is_summary = message.kind == Kind::Summary;
        Self {
            changes,
            compaction: is_summary.then(|| message.compaction.clone().unwrap_or_default()),
            requests: message.billed_requests(),
        }
    }

    pub fn attach_to(self, message: &mut Message) {
        message.changes = self.changes;
        message.compaction = self.compaction;
        // A request that only repeats the message's own counts need not travel with it.
        if self.requests != message.billed_requests() {
            message.requests = self.requests;
        }
    }
}

impl Db {
    pub(super) fn details_of_session(
        &self,
        session: SessionRow,
    ) -> Result<HashMap<MessageKey, Details>> {
        self.details_where("", [session])
    }

    pub(super) fn details_of(&self, session: SessionRow, key: MessageKey) -> Result<Details> {
        let mut details = self.details_where("AND message = ?", (session, key))?;
        Ok(details.remove(&key).unwrap_or_default())
    }

    /// `also` narrows the rows of a session further, and calls the message's key `message`.
    fn details_where(
        &self,
        also: &str,
        params: impl Params + Copy,
    ) -> Result<HashMap<MessageKey, Details>> {
        let mut details = HashMap::<MessageKey, Details>::default();

        let sql =
            format!("SELECT message, path, change FROM file_changes WHERE session = ? {also}");
        self.each(&sql, params, |row| {
            let (key, path, change) = row.try_into()?;
            details
                .entry(key)
                .or_default()
                .changes
                .push(FileChange { path, change });
            Ok(())
        })?;

        let sql = format!(
            "SELECT summary AS message, from_key, until_key, author FROM compactions
            WHERE session = ? {also}"
        );
        self.each(&sql, params, |row| {
            let (key, from, until, author) = row.try_into()?;
            details.entry(key).or_default().compaction = Some(Compaction {
                from,
                until,
                author,
            });
            Ok(())
        })?;

        let sql = format!(
            "SELECT message, id, time, model, input, output, cache_read, cache_write,
                cache_write_long, cost
            FROM requests WHERE session = ? {also} ORDER BY message, position"
        );
        self.each(&sql, params, |row| {
            let mut columns = Columns::of(row);
            let of_message = details.entry(columns.read()?).or_default();
            of_message.requests.push(Request {
                id: columns.read()?,
                time: columns.read()?,
                model: columns.read()?,
                tokens: columns.tokens()?,
                cache_write_long: columns.read()?,
                cost: columns.read()?,
            });
            Ok(())
        })?;
        Ok(details)
    }
}

impl Writer {
    /// Adds those that the message does not have yet. Returns whether there were any.
    pub(super) fn add_changes_and_compaction(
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

    pub(super) fn insert_requests(
        &mut self,
        session: SessionRow,
        message: MessageKey,
        requests: &[Request],
    ) -> Result<()> {
        let sql = "INSERT INTO requests VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)";
        for (position, request) in requests.iter().enumerate() {
            let tokens = request.tokens.clamped();
            let values = (
                session,
                message,
                position,
                request.id,
                request.time,
                &request.model,
                tokens.input,
                tokens.output,
                tokens.cache_read,
                tokens.cache_write,
                request.cache_write_long.min(tokens.cache_write),
                request.cost.map(|cost| cost.min(Tokens::LIMIT)),
            );
            self.execute(sql, values)?;
        }
        Ok(())
    }

    pub(super) fn replace_requests(
        &mut self,
        session: SessionRow,
        message: &Message,
    ) -> Result<()> {
        let sql = "DELETE FROM requests WHERE session = ? AND message = ?";
        self.execute(sql, (session, message.key))?;
        self.insert_requests(session, message.key, &message.billed_requests())
    }

    /// Makes the stored details those of `message`. Returns whether they were others.
    pub(super) fn replace_details(
        &mut self,
        session: SessionRow,
        message: &Message,
    ) -> Result<bool> {
        if self.details_of(session, message.key)? == Details::of(message) {
            return Ok(false);
        }
        let key = (session, message.key);
        self.execute(
            "DELETE FROM file_changes WHERE session = ? AND message = ?",
            key,
        )?;
        self.execute(
            "DELETE FROM compactions WHERE session = ? AND summary = ?",
            key,
        )?;
        self.add_changes_and_compaction(session, message)?;
        self.replace_requests(session, message)?;
        Ok(true)
    }
}
