//! What can be known only once all sources are in: sub-agents' owners, titles kept in other files,
//! and which sessions to look at for forks.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use super::Writer;
use super::columns::is_own_session;
use super::forks::ForkPoints;
use super::holders::Holders;
use crate::error::Result;
use crate::model::{Agent, ForkStyle, Latest, MessageKey, Session, SessionId, Timestamp};

impl Writer {
    pub(super) fn add_title_hint(
        &mut self,
        folder: &str,
        key: MessageKey,
        title: &str,
        is_foreign: bool,
    ) -> Result<()> {
        let sql =
            "INSERT INTO title_hints VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET title = ?4";
        self.execute(sql, (folder, key, is_foreign, title))?;
        Ok(())
    }

    /// Links the sessions that are new since the last call. The result does not depend on their
    /// order of arrival.
    pub fn link_new_sessions(&mut self, style_of: fn(Agent) -> ForkStyle) -> Result<()> {
        self.flush()?;
        let any_work =
            "SELECT 1 FROM sessions WHERE NOT linked UNION ALL SELECT 1 FROM title_hints LIMIT 1";
        if self.value::<bool>(any_work, [])?.is_none() {
            return Ok(());
        }
        self.begin()?;
        let mut holders = Holders::default();
        for id in self.sessions_to_link(style_of, &mut holders)? {
            let session = self.session(id)?;
            match session.header.supervisor() {
                Some(_) => self.link_subagent(&session)?,
                None => self.link_fork(&session, style_of(session.agent()), &mut holders)?,
            }
        }
        self.apply_title_hints()?;
        self.execute("UPDATE sessions SET linked = 1 WHERE NOT linked", [])?;
        self.flush()
    }

    /// The new sessions, and the older ones whose parent or owner may be among the new.
    fn sessions_to_link(
        &self,
        style_of: fn(Agent) -> ForkStyle,
        holders: &mut Holders,
    ) -> Result<BTreeSet<SessionId>> {
        let mut ids = BTreeSet::new();
        for session in self.sessions_where("NOT linked AND listed", [])? {
            ids.insert(session.id());
            ids.extend(self.children(session.id())?.iter().map(Session::id));
            ids.extend(self.family(session.id())?.iter().map(Session::id));
            if style_of(session.agent()) != ForkStyle::NamesParent {
                let points = ForkPoints::FirstMessageOrSummary;
                ids.extend(self.sessions_sharing(&session, points, holders)?);
            }
        }
        Ok(ids)
    }

    /// Makes the topmost archived session above a sub-agent its owner.
    fn link_subagent(&mut self, subagent: &Session) -> Result<()> {
        let mut top = subagent.clone();
        let mut seen = HashSet::from_iter([subagent.id()]);
        while let Some(id) = top.header.supervisor() {
            if !seen.insert(id) {
                // Sessions that name each other as parents stay top-level, where they can be seen.
                return Ok(());
            }
            match self.find_session(id)? {
                Some(supervisor) if supervisor.header.started.is_some() => top = supervisor,
                _ => break,
            }
        }
        if top.id() != subagent.id() {
            let sql = "UPDATE sessions SET owner = ?, rolled_up = NULL WHERE id = ?";
            self.execute(sql, (top.id(), subagent.id()))?;
            self.touch(top.id(), subagent.header.last_active.unwrap_or_default())?;
        }
        Ok(())
    }

    /// Gives each hint's title to the sessions that hold its message and come from its folder.
    fn apply_title_hints(&mut self) -> Result<()> {
        let is_own = is_own_session("s.id");
        let sql = format!(
            "WITH holders AS MATERIALIZED (
                 SELECT DISTINCT f.folder, o.session
                 FROM (SELECT DISTINCT folder FROM title_hints) f
                 JOIN originals o
                     ON o.transcript AND substr(o.path, 1, length(f.folder)) = f.folder)
             SELECT s.id, h.title, m.number
             FROM holders
             CROSS JOIN title_hints h ON h.folder = holders.folder
             CROSS JOIN messages m ON m.session = holders.session AND m.key = h.key
             CROSS JOIN sessions s ON s.row = m.session
             WHERE h.is_foreign = (NOT {is_own})
             ORDER BY m.number"
        );
        let hints: Vec<(SessionId, String, u32)> = self.all(&sql, [], |row| Ok(row.try_into()?))?;
        let mut winners = BTreeMap::<SessionId, Latest<Option<String>>>::new();
        for (id, title, message_number) in hints {
            // Of two titles, the one with the later time wins. A hint has no time, so it is given
            // its message's number as milliseconds since 1970. That way a hint for a later message
            // beats one for an earlier message, and a title with a real time beats every hint.
            let hint = Latest {
                at: Timestamp::from_millis(message_number.into()),
                value: Some(title),
            };
            winners.entry(id).or_default().merge(hint);
        }
        for (id, hint) in winners {
            self.edit(id, |header| header.title.merge(hint))?;
        }
        self.execute("DELETE FROM title_hints", [])?;
        Ok(())
    }
}
