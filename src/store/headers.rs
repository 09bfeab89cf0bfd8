//! Writing the `sessions` table.

use rusqlite::named_params;

use super::columns::to_json;
use super::{Prepared, SessionRow, Store, Writer};
use crate::error::Result;
use crate::model::{Agent, Header, Kind, Message, MessageKey, ReaderVersion, SessionId, Timestamp};

/// The key in `meta` of this machine's name, where every writer finds it.
const MACHINE: &str = "machine";

/// In message 0, what parts the name and the title from the tags and notes. It reads as a line end.
pub(super) const BEFORE_ANNOTATIONS: char = '\u{c}';

impl Store {
    /// Sets the name that new sessions are marked with.
    pub fn name_machine(&self, name: &str) -> Result<()> {
        let known = self.connection()?.meta(MACHINE)?;
        if self.is_read_only() || known.as_deref() == Some(name) {
            return Ok(());
        }
        self.write(|writer| writer.set_meta(MACHINE, name))
    }
}

/// True for a session that is being read from one of the user's agents' folders, or recorded. One
/// that is found in stored originals has no root, and may have come from anywhere.
fn arises_here(header: &Header) -> bool {
    let is_local = header.root.is_some() || header.agent == Agent::Sessions;
    header.is_first_hand && is_local && !header.id.is_foreign()
}

/// The text of message 0.
fn searchable_labels(header: &Header) -> String {
    let titles = [header.name.value.as_deref(), header.title.value.as_deref()];
    let mut text = Vec::from_iter(titles.into_iter().flatten()).join("\n");
    let tags = header.annotations.current_tags();
    let annotations = Vec::from_iter(tags.chain(header.annotations.current_notes()));
    if !annotations.is_empty() {
        text.push(BEFORE_ANNOTATIONS);
        text += &annotations.join("\n");
    }
    text
}

impl Writer {
    /// The session's row, made if need be.
    pub(super) fn ensure_session(&mut self, header: &Header) -> Result<SessionRow> {
        // Only a new row is marked: a session that we hold may have been restored here from
        // another machine.
        let machine = if arises_here(header) {
            self.meta(MACHINE)?
        } else {
            None
        };
        // The first revision is random, so that a session that is removed and brought back never
        // looks unchanged to sync.
        let sql = "INSERT INTO sessions
            (id, agent, native_id, parent, relation, reader, machine, author, revision)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, random() >> 8) ON CONFLICT DO NOTHING";
        let parent = header.parent.map(|link| link.id);
        let relation = header.parent.map(|link| link.relation);
        self.execute(
            sql,
            (
                header.id,
                header.agent,
                &header.native_id,
                parent,
                relation,
                header.reader,
                machine,
                &header.author,
            ),
        )?;
        self.row_of(header.id)
    }

    /// Changes a session's header. Returns whether anything changed.
    pub fn edit(&mut self, id: SessionId, change: impl FnOnce(&mut Header)) -> Result<bool> {
        self.begin()?;
        let session = self.session(id)?;
        let before = &session.header;
        let mut after = before.clone();
        change(&mut after);
        self.current_redactions()?.redact_header(&mut after);
        if after == *before {
            return Ok(false);
        }
        self.update_header(&after)?;
        if after.parent != before.parent {
            self.execute("UPDATE sessions SET linked = 0 WHERE id = ?", [id])?;
        }
        if after.annotations != before.annotations {
            self.replace_annotations(id, &after.annotations)?;
        }
        if searchable_labels(&after) != searchable_labels(before) {
            self.index_title(&after)?;
        }
        if after.branch != before.branch {
            self.mark_for_new_opening(self.row_of(id)?);
        }
        if let Some((owner, time)) = session.owner.zip(after.last_active) {
            self.touch(owner, time)?;
        }
        Ok(true)
    }

    fn update_header(&mut self, header: &Header) -> Result<()> {
        let sql = "UPDATE sessions SET parent = :parent, relation = :relation, cwd = :cwd,
            folders = :folders, project = :project, remote = :remote, branch = :branch,
            model = :model, root = :root, started = :started, last_active = :last_active,
            head = :head, head_at = :head_at, title = :title, title_at = :title_at, name = :name,
            name_at = :name_at, pinned = :pinned, pinned_at = :pinned_at, ended = :ended,
            ended_at = :ended_at, reported = :reported, skipped = :skipped, machine = :machine,
            helper = :helper, revision = revision + 1 WHERE id = :id";
        let values = named_params! {
            ":id": header.id,
            ":parent": header.parent.map(|link| link.id),
            ":relation": header.parent.map(|link| link.relation),
            ":cwd": header.cwd,
            ":project": header.project,
            ":remote": header.remote,
            ":branch": header.branch,
            ":model": header.model,
            ":root": header.root,
            ":machine": header.machine,
            ":helper": header.is_helper,
            ":started": header.started,
            ":last_active": header.last_active,
            ":head": header.head.value,
            ":head_at": header.head.at,
            ":title": header.title.value,
            ":title_at": header.title.at,
            ":name": header.name.value,
            ":name_at": header.name.at,
            ":pinned": header.pinned.value,
            ":pinned_at": header.pinned.at,
            ":ended": header.ended.value,
            ":ended_at": header.ended.at,
            ":folders": to_json(&header.folders),
            ":reported": to_json(&header.reported),
            ":skipped": to_json(&header.skipped),
        };
        self.execute(sql, values)?;
        Ok(())
    }

    /// Notes that all of a session's originals have been read by this version of its reader.
    pub fn mark_as_read_by(&mut self, id: SessionId, reader: ReaderVersion) -> Result<()> {
        self.begin()?;
        self.execute(
            "UPDATE sessions SET reader = max(reader, ?) WHERE id = ?",
            (reader, id),
        )?;
        self.replaced = Default::default();
        if let Some(row) = self.value("SELECT row FROM sessions WHERE id = ?", [id])? {
            self.mark_for_new_opening(row);
        }
        Ok(())
    }

    /// Moves a session's last activity forward to `time`.
    pub(super) fn touch(&mut self, id: SessionId, time: Timestamp) -> Result<()> {
        let sql = "UPDATE sessions SET last_active = ?2
            WHERE id = ?1 AND coalesce(last_active, 0) < ?2";
        self.execute(sql, (id, time))?;
        Ok(())
    }

    /// Keeps name, title, tags and notes in message 0, where search finds them.
    pub(super) fn index_title(&mut self, header: &Header) -> Result<()> {
        let row = self.row_of(header.id)?;
        let old_text = self.value(
            "SELECT text FROM messages WHERE session = ? AND number = 0",
            [row],
        )?;
        // This statement makes FTS5 write out all that it has buffered, so it runs only if needed.
        if old_text.is_some() {
            let sql = "DELETE FROM messages WHERE session = ? AND number = 0";
            self.execute(sql, [row])?;
        }
        let labels = searchable_labels(header);
        if !labels.is_empty() {
            let mut title = Message::new(Kind::Title, header.started.unwrap_or_default(), labels);
            title.key = MessageKey::of("\0title");
            self.insert_message(row, 0, &mut Prepared::lazily(title))?;
        }
        if let Some(text) = old_text {
            self.release(text)?;
        }
        Ok(())
    }
}
