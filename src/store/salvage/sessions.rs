//! Rebuilds lost rows of `sessions` and `tombstones` from what else names them.

use super::schema::SESSIONS_BY_ID;
use super::{Loss, Rescue};
use crate::error::Result;
use crate::model::{Agent, Header, Latest, SessionId, Timestamp};
use crate::store::SessionRow;
use crate::store::headers::BEFORE_ANNOTATIONS;

impl Rescue {
    /// Gives each lost row its identity back, so that its messages and originals have a session.
    pub(super) fn recover_sessions(&mut self, agents: &[Agent]) -> Result<()> {
        self.load_index("sessions", SESSIONS_BY_ID, &["id", "row"])?;
        self.load_index("sessions", "sessions_by_native_id", &["native_id", "row"])?;
        self.load_index("sessions", "sessions_by_project", &["project", "row"])?;
        self.load_index("sessions", "sessions_by_parent", &["parent", "row"])?;
        self.load_index("sessions", "sessions_by_owner", &["owner", "row"])?;
        let columns = ["agent", "reader", "row"];
        self.load_index("sessions", "sessions_by_reader", &columns)?;
        // Message 0 repeats the name and the title, until the originals are read again.
        self.run(&format!(
            "CREATE TEMP TABLE lost_sessions AS
             SELECT row, id, native_id, agent, project, parent, owner,
                 (SELECT body FROM messages m JOIN texts t ON t.id = m.text
                  WHERE m.session = i.row AND m.number = 0 AND typeof(body) = 'text') AS labels
             FROM old_{SESSIONS_BY_ID} i JOIN old_sessions_by_native_id USING (row)
             LEFT JOIN old_sessions_by_reader USING (row)
             LEFT JOIN old_sessions_by_project USING (row)
             LEFT JOIN old_sessions_by_parent USING (row)
             LEFT JOIN old_sessions_by_owner USING (row)
             WHERE row NOT IN (SELECT row FROM sessions)"
        ))?;
        self.find_agents(agents)?;
        self.run(
            "INSERT OR IGNORE INTO sessions
                 (row, id, agent, native_id, project, parent, relation, revision)
             SELECT row, id, agent, native_id, project, parent,
                 CASE WHEN owner NOT NULL THEN 'subagent' WHEN parent NOT NULL THEN 'fork' END,
                 random() >> 8
             FROM lost_sessions;
             DELETE FROM lost_sessions WHERE row NOT IN (SELECT row FROM sessions)",
        )
    }

    /// Format 1 has no index of agents, but only one agent gives a session its id.
    fn find_agents(&mut self, agents: &[Agent]) -> Result<()> {
        let sql = "SELECT id, native_id FROM lost_sessions WHERE agent IS NULL";
        let unknown: Vec<(SessionId, String)> =
            self.writer.all(sql, [], |row| Ok(row.try_into()?))?;
        for (id, native_id) in unknown {
            let gives_id =
                |agent: &&Agent| SessionId::derive(**agent, &native_id) == id.with_foreign(false);
            let sql = "UPDATE lost_sessions SET agent = ? WHERE id = ?";
            self.writer
                .execute(sql, (agents.iter().find(gives_id), id))?;
        }
        // A sub-agent's id may derive from its parent's too, and it has its owner's agent.
        self.run(
            "UPDATE lost_sessions AS lost SET agent = coalesce(
                 (SELECT agent FROM sessions s WHERE s.id = lost.owner),
                 (SELECT agent FROM lost_sessions s WHERE s.id = lost.owner))
             WHERE agent IS NULL",
        )
    }

    /// A session that was read from a source and is not here has been removed. Nothing tells
    /// whether it was pruned or erased, so it is taken as deleted.
    pub(super) fn recover_tombstones(&mut self) -> Result<()> {
        if !self.is_damaged("tombstones") {
            return Ok(());
        }
        let mut restored = 0;
        // Otherwise a session may be missing because of the damage.
        if !self.is_damaged(SESSIONS_BY_ID) {
            let sql = format!(
                "INSERT OR IGNORE INTO tombstones (id, family) SELECT session, session FROM sources
                 WHERE session NOT IN (SELECT id FROM sessions)
                 AND session NOT IN (SELECT id FROM old_{SESSIONS_BY_ID})"
            );
            restored = self.writer.execute(&sql, [])?;
        }
        self.losses.push(Loss::Tombstones { restored });
        Ok(())
    }

    /// Removes the rows of sessions that could not be told apart any more.
    pub(super) fn remove_orphans(&mut self) -> Result<()> {
        let is_orphan = "session NOT IN (SELECT row FROM sessions)";
        let sql = format!(
            "SELECT session FROM messages WHERE {is_orphan}
             UNION SELECT session FROM originals WHERE {is_orphan}"
        );
        let count = self.writer.values::<i64>(&sql, [])?.len();
        if count > 0 {
            self.losses.push(Loss::Sessions { count });
            self.run("DELETE FROM sync_state")?;
        }
        let sql = "SELECT s.name FROM sqlite_schema s, pragma_foreign_key_list(s.name) k
                   WHERE s.type = 'table' AND k.\"table\" = 'sessions' AND k.\"from\" = 'session'";
        for table in self.writer.values::<String>(sql, [])? {
            let table = table.replace('"', "\"\"");
            self.run(&format!("DELETE FROM \"{table}\" WHERE {is_orphan}"))?;
        }
        self.run("DELETE FROM chunks WHERE original NOT IN (SELECT id FROM originals)")
    }

    /// Fills in what the originals did not say of a lost row, as far as its messages show it.
    pub(super) fn restore_headers(&mut self) -> Result<()> {
        self.run(
            "UPDATE sessions SET listed = 1,
                 started = coalesce(started, (SELECT min(time) FROM messages WHERE session = row)),
                 last_active =
                     coalesce(last_active, (SELECT max(time) FROM messages WHERE session = row)),
                 head = coalesce(head, (SELECT key FROM messages WHERE session = row
                     AND kind NOT IN ('event', 'snapshot', 'title') ORDER BY number DESC LIMIT 1))
             WHERE row IN (SELECT row FROM lost_sessions)
             AND row IN (SELECT session FROM messages)",
        )?;
        let sql = "SELECT id, row, labels FROM lost_sessions ORDER BY id";
        let lost: Vec<(SessionId, SessionRow, Option<String>)> =
            self.writer.all(sql, [], |row| Ok(row.try_into()?))?;
        for (session, row, labels) in lost {
            if let Some(labels) = labels {
                self.writer
                    .edit(session, |header| restore_name(header, &labels))?;
            }
            self.forget_sync_state(row)?;
            self.losses.push(Loss::Labels { session });
        }
        Ok(())
    }

    /// Writes message 0 again where it is missing.
    pub(super) fn restore_titles(&mut self) -> Result<()> {
        let sql = "SELECT id FROM sessions
                   WHERE NOT EXISTS (SELECT 1 FROM messages WHERE session = row AND number = 0)";
        for id in self.writer.values::<SessionId>(sql, [])? {
            let header = self.writer.session(id)?.header;
            self.writer.index_title(&header)?;
        }
        Ok(())
    }

    /// Has the next sync fetch all that its remote holds of the session.
    pub(super) fn forget_sync_state(&self, session: SessionRow) -> Result<()> {
        let sql = "DELETE FROM sync_state WHERE name = (SELECT id FROM sessions WHERE row = ?)";
        self.writer.execute(sql, [session])?;
        Ok(())
    }
}

/// `labels` is the name and the title, each on a line of its own if there is one. Tags and
/// notes may follow.
fn restore_name(header: &mut Header, labels: &str) {
    let labels = labels.split(BEFORE_ANNOTATIONS).next().unwrap_or_default();
    let title = header.title.value.as_deref().unwrap_or_default();
    let name = labels.strip_suffix(title).unwrap_or(labels);
    if let Some(name) = name.lines().next() {
        // The earliest time there is, so that any copy which knows better wins.
        header.name = Latest {
            at: Timestamp::from_millis(1),
            value: Some(name.into()),
        };
    }
}
