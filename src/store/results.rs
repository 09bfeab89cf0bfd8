//! Tool results across all sessions, by the files that they changed or by their time.

use super::{Db, Holder, SessionRow, TextId};
use crate::error::Result;
use crate::model::{ChangeKind, Kind, MessageKey, Timestamp};

/// A change to a file, and the tool result that reports it.
#[derive(Clone)]
pub struct ReportedChange {
    pub session: SessionRow,
    /// The result's number.
    pub result: u32,
    pub time: Timestamp,
    pub inherited: bool,
    pub path: String,
    pub change: ChangeKind,
}

impl Db {
    /// All changes to the paths that are wanted, from one pass over the table.
    pub fn changes_where(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<ReportedChange>> {
        let mut changes = Vec::new();
        let sql = "SELECT path, session, message, change FROM file_changes";
        self.each(sql, [], |row| {
            if !row.get_ref(0)?.as_str().is_ok_and(&is_wanted) {
                return Ok(());
            }
            let (path, session, key, change): (_, _, MessageKey, _) = row.try_into()?;
            let sql = "SELECT number, time, inherited FROM messages WHERE session = ? AND key = ?";
            let message = self.first(sql, (session, key), |row| Ok(row.try_into()?))?;
            if let Some((result, time, inherited)) = message {
                changes.push(ReportedChange {
                    session,
                    result,
                    time,
                    inherited,
                    path,
                    change,
                });
            }
            Ok(())
        })?;
        Ok(changes)
    }

    /// The tool results of a period.
    pub fn results_between(&self, from: Timestamp, to: Timestamp) -> Result<Vec<Holder>> {
        let sql = "SELECT m.session, m.number, m.time, m.tool, m.inherited
            FROM sessions s CROSS JOIN messages m ON m.session = s.row
            WHERE s.last_active >= ?1 AND s.started <= ?2
                AND m.time BETWEEN ?1 AND ?2 AND m.kind = 'tool_result'";
        self.all(sql, (from, to), |row| {
            let (session, number, time, tool, inherited) = row.try_into()?;
            Ok(Holder {
                session,
                number,
                kind: Kind::ToolResult,
                time,
                tool,
                inherited,
            })
        })
    }

    /// What a tool result says, and whether it reports an error. `None` if its text is damaged.
    pub fn outcome_of(&self, result: &Holder) -> Result<Option<(String, bool)>> {
        let sql = "SELECT text, failed FROM messages WHERE session = ? AND number = ?";
        let place = (result.session, result.number);
        let found: Option<(TextId, bool)> = self.first(sql, place, |row| Ok(row.try_into()?))?;
        let Some((text, failed)) = found else {
            return Ok(None);
        };
        Ok(self.text_if_sound(text)?.map(|text| (text, failed)))
    }
}
