//! The tables `tags` and `notes`, which are read and written as part of a session's header.

use super::columns::Columns;
use super::{Db, SessionRow, Writer};
use crate::error::Result;
use crate::model::{Annotations, Latest, MessageKey, SessionId, Timestamp, UserNote};

/// Two columns for a query on `sessions s`, which [`read`] reads. They are NULL for most sessions.
pub(super) const COLUMNS: &str = "
    (SELECT json_group_array(json_array(tag, is_set, set_at))
        FROM tags WHERE session = s.row GROUP BY session),
    (SELECT json_group_array(json_array(message, text, set_at))
        FROM notes WHERE session = s.row GROUP BY session)";

pub(super) fn read(columns: &mut Columns) -> rusqlite::Result<Annotations> {
    let tags: Vec<(String, i64, i64)> = columns.json()?;
    let notes: Vec<(i64, Option<String>, i64)> = columns.json()?;
    let mut annotations = Annotations::default();
    for (tag, is_set, millis) in tags {
        annotations.tags.insert(tag, set_at(is_set != 0, millis));
    }
    for (key, text, millis) in notes {
        let key = MessageKey(key.cast_unsigned());
        annotations.notes.insert(key, set_at(text, millis));
    }
    Ok(annotations)
}

fn set_at<T>(value: T, millis: i64) -> Latest<T> {
    let at = Timestamp::from_millis(millis);
    Latest { at, value }
}

impl Db {
    /// The note on the whole session first, then the bookmarks by their numbers.
    pub fn notes(&self, session: SessionRow) -> Result<Vec<UserNote>> {
        let sql = "SELECT m.number, n.text, n.set_at FROM notes n
            LEFT JOIN messages m ON m.session = n.session AND m.key = n.message AND n.message <> 0
            WHERE n.session = ? AND n.text NOT NULL ORDER BY m.number, n.set_at";
        self.all(sql, [session], |row| {
            let (message, text, time) = row.try_into()?;
            Ok(UserNote {
                message,
                text,
                time,
            })
        })
    }

    /// The sessions that have a note, the one with the latest note first.
    pub fn sessions_with_notes(&self) -> Result<Vec<SessionRow>> {
        let sql = "SELECT session FROM notes WHERE text NOT NULL
            GROUP BY session ORDER BY max(set_at) DESC";
        self.values(sql, [])
    }
}

impl Writer {
    pub(super) fn replace_annotations(&mut self, id: SessionId, new: &Annotations) -> Result<()> {
        let row = self.row_of(id)?;
        self.execute("DELETE FROM tags WHERE session = ?", [row])?;
        self.execute("DELETE FROM notes WHERE session = ?", [row])?;
        for (tag, is_set) in &new.tags {
            let sql = "INSERT INTO tags VALUES (?, ?, ?, ?)";
            self.execute(sql, (row, tag, is_set.value, is_set.at))?;
        }
        for (key, note) in &new.notes {
            let sql = "INSERT INTO notes VALUES (?, ?, ?, ?)";
            self.execute(sql, (row, key, &note.value, note.at))?;
        }
        Ok(())
    }
}
