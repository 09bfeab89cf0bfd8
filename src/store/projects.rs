//! The projects that sessions ran in.

use super::columns::is_own_session;
use super::{Db, TextId};
use crate::error::Result;
use crate::model::{Message, SessionId, Timestamp};

/// Hops along the index from one project to the next, and so reads no row twice.
const EACH_PROJECT: &str = "WITH RECURSIVE hops (project) AS (
    SELECT min(project) FROM sessions
    UNION ALL
    SELECT (SELECT min(project) FROM sessions WHERE project > hops.project)
    FROM hops WHERE project NOT NULL)";

pub struct KnownProject {
    pub folder: String,
    /// That of the session that was archived last.
    pub remote: Option<String>,
}

/// A file that a session created or changed.
pub struct EditedFile {
    pub session: SessionId,
    pub path: String,
    /// The number of the tool result that reports it.
    pub result: u32,
}

impl Db {
    /// The folders of the user's own projects.
    pub fn projects(&self) -> Result<Vec<String>> {
        let sql = format!(
            "{EACH_PROJECT} SELECT project FROM hops
            WHERE EXISTS (SELECT 1 FROM sessions s WHERE s.project = hops.project AND {})",
            is_own_session("s.id")
        );
        self.values(&sql, [])
    }

    /// All projects, those of foreign sessions too.
    pub fn known_projects(&self) -> Result<Vec<KnownProject>> {
        let sql = format!(
            "{EACH_PROJECT} SELECT project,
                (SELECT remote FROM sessions s WHERE s.project = hops.project ORDER BY row DESC)
            FROM hops WHERE project NOT NULL"
        );
        self.all(&sql, [], |row| {
            Ok(KnownProject {
                folder: row.get(0)?,
                remote: row.get(1)?,
            })
        })
    }

    /// Some of the edits of the sessions of a project that were archived last.
    pub fn recently_edited(&self, project: &str, most: usize) -> Result<Vec<EditedFile>> {
        let sql = "SELECT s.id, c.path, m.number FROM sessions s
            CROSS JOIN file_changes c ON c.session = s.row
            CROSS JOIN messages m ON m.session = s.row AND m.key = c.message
            WHERE s.project = ? AND c.change <> 'deleted' ORDER BY s.row DESC LIMIT ?";
        self.all(sql, (project, most), |row| {
            Ok(EditedFile {
                session: row.get(0)?,
                path: row.get(1)?,
                result: row.get(2)?,
            })
        })
    }

    /// The call that the tool result with this number answers, with its tool and its arguments.
    pub fn call_before(&self, session: SessionId, result: u32) -> Result<Option<Message>> {
        let sql = "SELECT c.tool, c.call_id, c.time, c.text FROM messages r
            CROSS JOIN messages c ON c.session = r.session AND c.number < r.number
            WHERE r.session = ? AND r.number = ? AND c.kind = 'tool_call' AND c.call_id = r.call_id
            AND c.tool NOT NULL ORDER BY c.number DESC LIMIT 1";
        let found: Option<(String, String, Timestamp, TextId)> =
            self.first(sql, (self.row_of(session)?, result), |row| {
                Ok(row.try_into()?)
            })?;
        let Some((tool, call_id, time, text)) = found else {
            return Ok(None);
        };
        let arguments = self.text_if_sound(text)?;
        Ok(arguments.map(|arguments| Message::call(time, &tool, &call_id, arguments)))
    }
}
