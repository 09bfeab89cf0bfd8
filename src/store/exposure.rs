//! Finds the secrets in what is held, and replaces them there.
//!
//! Each step leaves a valid archive, so work that was interrupted is simply begun again.

use std::collections::BTreeSet;
use std::io::{self, Read};

use super::originals::Original;
use super::{Db, Prepared, SessionRow, Store, TextId, Writer};
use crate::error::{Error, Result};
use crate::model::{Message, MessageKey, SessionId};
use crate::text::Redactions;

/// A table's columns of free text, other than the bodies of `texts`.
struct TextColumns {
    table: &'static str,
    /// The SQL for the row of the session that they belong to.
    session: &'static str,
    columns: &'static [&'static str],
}

const fn of_session(table: &'static str, columns: &'static [&'static str]) -> TextColumns {
    TextColumns {
        table,
        session: "session",
        columns,
    }
}

const TEXT_COLUMNS: [TextColumns; 8] = [
    TextColumns {
        table: "sessions",
        session: "row",
        columns: &[
            "title", "name", "opening", "cwd", "folders", "project", "remote", "branch", "model",
            "root", "skipped",
        ],
    },
    TextColumns {
        table: "title_hints",
        session: "NULL",
        columns: &["title"],
    },
    of_session("messages", &["tool", "call_id", "model"]),
    of_session("requests", &["model"]),
    of_session("file_changes", &["path"]),
    of_session("unknown_records", &["line"]),
    of_session("tags", &["tag"]),
    of_session("notes", &["text"]),
];

/// A value that holds a secret, in every row of its column that has it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Field {
    table: &'static str,
    column: &'static str,
    value: String,
}

/// Where an archive holds the secrets of a set of redactions.
#[derive(Default)]
pub struct Exposure {
    pub sessions: BTreeSet<SessionId>,
    /// The source files that hold one, each with its session.
    pub originals: Vec<(SessionId, Original)>,
    /// How many texts and originals could not be searched.
    pub damaged: usize,
    texts: Vec<TextId>,
    fields: BTreeSet<Field>,
}

impl Db {
    pub fn exposure(&self, redactions: &Redactions) -> Result<Exposure> {
        let mut exposure = Exposure::default();
        let mut rows = foldhash::HashSet::default();
        self.search_texts(redactions, &mut exposure)?;
        for text in &exposure.texts {
            rows.extend(self.holders(*text)?.iter().map(|holder| holder.session));
        }
        for columns in &TEXT_COLUMNS {
            rows.extend(self.search_columns(columns, redactions, &mut exposure)?);
        }
        for row in rows {
            let id: Option<SessionId> =
                self.value("SELECT id FROM sessions WHERE row = ?", [row])?;
            exposure.sessions.extend(id);
        }
        self.search_originals(redactions, &mut exposure)?;
        Ok(exposure)
    }

    /// A session that is known by a secret: in its agent's id for it, or in the name of a file.
    /// Those cannot change.
    pub fn session_named_by(&self, redactions: &Redactions) -> Result<Option<SessionId>> {
        let sql = "SELECT id, native_id FROM sessions UNION ALL
            SELECT s.id, path FROM originals o JOIN sessions s ON s.row = o.session";
        let mut found = None;
        self.each(sql, [], |row| {
            if redactions.is_in(row.get::<_, String>(1)?) {
                found = Some(row.get(0)?);
            }
            Ok(())
        })?;
        Ok(found)
    }

    fn search_texts(&self, redactions: &Redactions, exposure: &mut Exposure) -> Result<()> {
        self.each("SELECT id, class, body, hash FROM texts", [], |row| {
            match self.verified(row, 1) {
                Ok(text) if redactions.is_in(&text) => exposure.texts.push(row.get(0)?),
                Ok(_) => {}
                Err(_) => exposure.damaged += 1,
            }
            Ok(())
        })
    }

    /// Returns the sessions that the values belong to.
    fn search_columns(
        &self,
        columns: &TextColumns,
        redactions: &Redactions,
        exposure: &mut Exposure,
    ) -> Result<Vec<SessionRow>> {
        let TextColumns { table, session, .. } = columns;
        let mut sessions = Vec::new();
        for column in columns.columns {
            let sql = format!("SELECT {column}, {session} FROM {table} WHERE {column} NOT NULL");
            self.each(&sql, [], |row| {
                let value: String = row.get(0)?;
                if redactions.is_in(&value) {
                    sessions.extend(row.get::<_, Option<SessionRow>>(1)?);
                    exposure.fields.insert(Field {
                        table,
                        column,
                        value,
                    });
                }
                Ok(())
            })?;
        }
        Ok(sessions)
    }

    fn search_originals(&self, redactions: &Redactions, exposure: &mut Exposure) -> Result<()> {
        for id in self.values("SELECT id FROM sessions", [])? {
            for original in self.originals(id)? {
                match redactions.is_in_file(self.open_original(&original)) {
                    Ok(false) => {}
                    Ok(true) => {
                        exposure.sessions.insert(id);
                        exposure.originals.push((id, original));
                    }
                    Err(cause) => match read_failure(cause) {
                        error if error.is_damage() => exposure.damaged += 1,
                        error => return Err(error),
                    },
                }
            }
        }
        Ok(())
    }
}

fn read_failure(cause: io::Error) -> Error {
    cause
        .downcast::<Error>()
        .unwrap_or_else(|cause| Error::Damaged(cause.to_string()))
}

impl Store {
    /// Applies the archive's redactions where `exposure` has found their secrets.
    /// The old bytes stay in free pages, the index and the WAL until the file is scrubbed.
    pub fn redact_held(&self, exposure: &Exposure) -> Result<()> {
        let db = self.connection()?;
        let redactions = db.redactions()?;
        let mut writer = self.writer()?;
        for text in &exposure.texts {
            writer.redact_held_text(*text)?;
            writer.commit_if_large()?;
        }
        for field in &exposure.fields {
            writer.redact_field(field)?;
        }
        for (session, original) in &exposure.originals {
            // `db` goes on seeing the old chunks until the writer commits.
            let content = redactions.redact_file(db.open_original(original));
            let mut content = content.map_err(read_failure)?;
            writer.replace_original(*session, original, &mut |length| {
                let mut bytes = Vec::new();
                let read = content.by_ref().take(length).read_to_end(&mut bytes);
                read.map_err(read_failure)?;
                Ok(bytes)
            })?;
            writer.commit_if_large()?;
        }
        writer.forget_derived(exposure)?;
        writer.commit()
    }
}

impl Writer {
    /// Gives every message that holds the text its redacted form.
    fn redact_held_text(&mut self, id: TextId) -> Result<()> {
        self.begin()?;
        let sql = "SELECT session, key FROM messages INDEXED BY messages_by_text WHERE text = ?";
        let holders: Vec<(SessionRow, MessageKey)> =
            self.all(sql, [id], |row| Ok(row.try_into()?))?;
        for (session, key) in holders {
            let Some(held) = self.held(session, key)? else {
                continue;
            };
            let text = self.text(id)?;
            let mut prepared = Prepared::lazily(Message {
                text: self.redacted(text)?,
                ..held.message
            });
            let new_text = self.intern(session, &mut prepared)?;
            self.update_message(session, &prepared.message, new_text)?;
            // The opening may end in the middle of the secret, so it is made again.
            self.mark_for_recount(session)?;
        }
        self.release(id)
    }

    fn redact_field(&mut self, field: &Field) -> Result<()> {
        self.begin()?;
        let Field { table, column, .. } = field;
        let redacted = self.redacted(field.value.clone())?;
        // Two paths or tags that differed only in their secrets become one.
        let sql = format!("UPDATE OR REPLACE {table} SET {column} = ? WHERE {column} = ?");
        self.execute(&sql, (redacted, &field.value))?;
        Ok(())
    }

    /// Drops the caches that may have been made from a secret, and has sync look again.
    fn forget_derived(&mut self, exposure: &Exposure) -> Result<()> {
        self.begin()?;
        self.forget_checkpoints()?;
        self.clear_rollup()?;
        for id in &exposure.sessions {
            let sql = "UPDATE sessions SET revision = revision + 1 WHERE id = ?";
            self.execute(sql, [id])?;
        }
        Ok(())
    }
}
