//! What can be known only once all sources are in: forks, sub-agents' owners, and titles kept in other files.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use super::{SessionRow, TextId, Writer};
use crate::error::Result;
use crate::model::{
    Agent, ForkStyle, Kind, Link, MessageKey, Relation, Session, SessionId, Timestamp,
};

/// A message as it is compared with its copies.
#[derive(Clone, Copy)]
struct Mark {
    number: u32,
    key: MessageKey,
    time: Timestamp,
    text: TextId,
    kind: Kind,
    inherited: bool,
}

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
        self.execute(sql, (folder, key, is_foreign, title))
            .map(drop)
    }

    /// Links the sessions that are new since the last call. The result does not depend on their order of arrival.
    pub fn link_new_sessions(&mut self, style_of: fn(Agent) -> ForkStyle) -> Result<()> {
        self.flush()?;
        let waiting =
            "SELECT 1 FROM sessions WHERE NOT linked UNION ALL SELECT 1 FROM title_hints LIMIT 1";
        if self.value::<bool>(waiting, [])?.is_none() {
            return Ok(());
        }
        self.begin()?;
        let mut affected = std::collections::BTreeSet::new();
        for session in self.sessions_where("NOT linked AND listed", [])? {
            affected.insert(session.id());
            affected.extend(self.children(session.id())?.iter().map(Session::id));
            affected.extend(self.family(session.id())?.iter().map(Session::id));
            if style_of(session.agent()) != ForkStyle::NamesParent {
                affected.extend(self.sharers(&session, true)?);
            }
        }
        for id in affected {
            let session = self.session(id)?;
            match session.header.supervisor() {
                Some(_) => self.link_subagent(&session)?,
                None => self.link_fork(&session, style_of(session.agent()))?,
            }
        }
        self.apply_title_hints()?;
        self.execute("UPDATE sessions SET linked = 1 WHERE NOT linked", [])?;
        self.flush()
    }

    fn link_subagent(&mut self, session: &Session) -> Result<()> {
        let (mut top, mut seen) = (session.clone(), HashSet::from_iter([session.id()]));
        while let Some(id) = top.header.supervisor() {
            if !seen.insert(id) {
                // Sessions that name each other as parents stay top-level, where they can be seen.
                return Ok(());
            }
            match self
                .find_session(id)?
                .filter(|above| above.header.started.is_some())
            {
                Some(above) => top = above,
                None => break,
            }
        }
        if top.id() != session.id() {
            self.execute(
                "UPDATE sessions SET owner = ? WHERE id = ?",
                (top.id(), session.id()),
            )?;
            self.touch(top.id(), session.last_active())?;
        }
        Ok(())
    }

    /// Other top-level sessions that hold this one's first message, or one of its summaries, where forks begin.
    fn sharers(&self, session: &Session, or_summaries: bool) -> Result<Vec<SessionId>> {
        let sql = "WITH first AS (SELECT * FROM messages WHERE session = ?1 AND number > 0
                                  AND kind IN ('prompt', 'summary', 'reply') ORDER BY number LIMIT 1),
            starts AS (SELECT text, key, time FROM first UNION ALL SELECT m.text, m.key, m.time FROM compactions c
                       CROSS JOIN messages m ON m.session = c.session AND m.key = c.summary WHERE c.session = ?1 AND ?2)
            SELECT DISTINCT s.id FROM starts CROSS JOIN messages m INDEXED BY messages_by_text
            ON m.text = starts.text AND m.key = starts.key AND m.time = starts.time
            CROSS JOIN sessions s ON s.row = m.session
            WHERE s.row <> ?1 AND s.agent = ?3 AND s.relation IS NOT 'subagent'";
        let mut sharers: Vec<SessionId> = self.values(
            sql,
            (self.row_of(session.id())?, or_summaries, session.agent()),
        )?;
        sharers.retain(|id| id.is_foreign() == session.is_foreign());
        Ok(sharers)
    }

    fn marks(&self, row: SessionRow) -> Result<Vec<Mark>> {
        let sql = "SELECT number, key, time, text, kind, inherited FROM messages WHERE session = ? AND number > 0";
        let mut marks = self.all(sql, [row], |row| {
            let (number, key, time, text, kind, inherited) = row.try_into()?;
            Ok(Mark {
                number,
                key,
                time,
                text,
                kind,
                inherited,
            })
        })?;
        marks.retain(|mark| mark.kind.is_counted());
        Ok(marks)
    }

    fn link_fork(&mut self, session: &Session, style: ForkStyle) -> Result<()> {
        let candidates = match session.header.parent {
            Some(parent) => Vec::from_iter(self.find_session(parent.id)?.map(|parent| parent.id())),
            None if style != ForkStyle::NamesParent => self.sharers(session, false)?,
            None => Vec::new(),
        };
        if candidates.is_empty() {
            return Ok(());
        }
        let row = self.row_of(session.id())?;
        let own = self.marks(row)?;
        // Of two sessions that begin alike, the parent is the one that went on first, or not at all. OpenCode says
        // which was made first: its ids count down.
        let seniority = |marks: &[Mark], of: &Session| {
            let birth = (style == ForkStyle::KeepsKeysWithDescendingIds)
                .then(|| Reverse(of.native_id().to_owned()));
            (
                birth,
                marks.iter().map(|mark| mark.time).collect::<Vec<_>>(),
                of.id(),
            )
        };
        let mut best = None;
        for id in candidates {
            let (other, theirs) = (self.session(id)?, self.marks(self.row_of(id)?)?);
            let rank = seniority(&theirs, &other);
            let is_its_fork = other
                .header
                .parent
                .is_some_and(|link| link.id == session.id());
            if session.header.parent.is_some() || (rank < seniority(&own, session) && !is_its_fork)
            {
                best = best.max(Some((copied_run(&own, &theirs, style), Reverse(rank))));
            }
        }
        let Some((copied, Reverse((.., parent)))) = best else {
            return Ok(());
        };
        self.edit(session.id(), |header| {
            header.parent = Some(Link {
                id: parent,
                relation: Relation::Fork,
            })
        })?;
        // A reader that marked what was inherited knew better than we can guess.
        if let Some(last) = own[..copied]
            .last()
            .filter(|_| !own.iter().any(|mark| mark.inherited))
        {
            let sql =
                "UPDATE messages SET inherited = 1 WHERE session = ? AND number BETWEEN 1 AND ?";
            self.execute(sql, (row, last.number))?;
            self.mark_for_recount(row)?;
        }
        Ok(())
    }

    fn apply_title_hints(&mut self) -> Result<()> {
        let sql = "WITH holders AS MATERIALIZED (
                SELECT DISTINCT f.folder, o.session FROM (SELECT DISTINCT folder FROM title_hints) f
                JOIN originals o ON o.transcript AND substr(o.path, 1, length(f.folder)) = f.folder)
            SELECT s.id, h.title, m.number FROM holders CROSS JOIN title_hints h ON h.folder = holders.folder
            CROSS JOIN messages m ON m.session = holders.session AND m.key = h.key
            CROSS JOIN sessions s ON s.row = m.session
            WHERE h.is_foreign = (instr('02468ace', substr(s.id, 16)) = 0) ORDER BY m.number";
        let hints: Vec<(SessionId, String, u32)> = self.all(sql, [], |row| Ok(row.try_into()?))?;
        for (id, title, number) in hints {
            // Stamped in 1970 by the message's number: a later message's title wins, and any title of its own does.
            let hint = crate::model::Latest {
                at: Timestamp::from_millis(number.into()),
                value: Some(title),
            };
            self.edit(id, |header| header.title = hint.max(header.title.clone()))?;
        }
        self.execute("DELETE FROM title_hints", []).map(drop)
    }
}

/// How many of a fork's first messages are copies of its parent's. Some agents keep keys and times; others, only text.
fn copied_run(fork: &[Mark], parent: &[Mark], style: ForkStyle) -> usize {
    let exact: HashSet<_> = parent.iter().map(|mark| (mark.key, mark.time)).collect();
    let mut texts: HashMap<TextId, u32> = HashMap::default();
    parent
        .iter()
        .for_each(|mark| *texts.entry(mark.text).or_default() += 1);
    let keeps_keys = style != ForkStyle::NamesParent
        && fork
            .iter()
            .any(|mark| exact.contains(&(mark.key, mark.time)));
    let is_copy = |mark: &&Mark| {
        let mut take_text = || {
            texts
                .get_mut(&mark.text)
                .filter(|left| **left > 0)
                .map(|left| *left -= 1)
                .is_some()
        };
        exact.contains(&(mark.key, mark.time))
            || ((!keeps_keys || mark.kind == Kind::Summary) && take_text())
    };
    fork.iter().take_while(is_copy).count()
}
