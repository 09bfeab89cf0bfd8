//! The `sessions` table.

use rusqlite::types::Value;
use rusqlite::{Row, params, params_from_iter};

use super::columns::{from_json, to_json, tokens};
use super::{Db, Prepared, Writer};
use crate::error::{Error, Result};
use crate::model::{
    Filter, Header, Kind, Latest, Link, Message, MessageKey, Session, SessionId, Timestamp,
};

/// A session's row in this database. Unlike its id, it means nothing elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SessionRow(pub u32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    TopLevel,
    WithSubagents,
    /// Also the rows that hold originals but no conversation.
    Everything,
}

const COLUMNS: &str = "id, agent, native_id, parent, relation, cwd, project, remote, branch, model, root, started,
    last_active, head, head_at, title, title_at, name, name_at, pinned, pinned_at, ended, ended_at, reported, skipped,
    opening, messages, compactions, events, snapshots, input, output, cache_read, cache_write, owner, folders";

fn read(row: &Row) -> Result<Session> {
    fn latest<T: rusqlite::types::FromSql>(row: &Row, first: usize) -> rusqlite::Result<Latest<T>> {
        Ok(Latest {
            value: row.get(first)?,
            at: row.get(first + 1)?,
        })
    }
    let header = Header {
        id: row.get(0)?,
        agent: row.get(1)?,
        native_id: row.get(2)?,
        parent: Option::zip(row.get(3)?, row.get(4)?).map(|(id, relation)| Link { id, relation }),
        cwd: row.get(5)?,
        folders: from_json(row.get(35)?),
        project: row.get(6)?,
        remote: row.get(7)?,
        branch: row.get(8)?,
        model: row.get(9)?,
        root: row.get(10)?,
        started: row.get(11)?,
        last_active: row.get(12)?,
        head: latest(row, 13)?,
        title: latest(row, 15)?,
        name: latest(row, 17)?,
        pinned: latest(row, 19)?,
        ended: latest(row, 21)?,
        reported: from_json(row.get(23)?),
        skipped: from_json(row.get(24)?),
    };
    Ok(Session {
        header,
        opening: row.get(25)?,
        messages: row.get(26)?,
        compactions: row.get(27)?,
        events: row.get(28)?,
        snapshots: row.get(29)?,
        usage: tokens(row, 30)?,
        owner: row.get(34)?,
    })
}

/// True where the path in `column` ends with the whole components in the parameter, which begins with a slash.
pub(super) fn ends_with(column: &str, parameter: &str) -> String {
    format!("substr('/' || replace({column}, '\\', '/'), -length({parameter})) = {parameter}")
}

pub(super) fn as_suffix(path: &std::path::Path) -> String {
    format!(
        "/{}",
        path.to_string_lossy()
            .replace('\\', "/")
            .trim_start_matches("./")
            .trim_end_matches('/')
    )
}

/// The filter as a condition on `sessions s`, with its parameters.
pub(super) fn condition(filter: &Filter, depth: Depth) -> (String, Vec<Value>) {
    let mut clauses = vec![String::from(match depth {
        Depth::TopLevel => "s.listed AND s.owner IS NULL",
        Depth::WithSubagents => "s.listed",
        Depth::Everything => "1",
    })];
    let mut values = Vec::new();
    let mut bind = |value: Value| {
        values.push(value);
        format!("?{}", values.len())
    };
    if !filter.agents.is_empty() {
        let agents: Vec<_> = filter
            .agents
            .iter()
            .map(|agent| bind(agent.to_string().into()))
            .collect();
        clauses.push(format!("s.agent IN ({})", agents.join(", ")));
    }
    if let Some(project) = &filter.project {
        clauses.push(if project.has_root() {
            let (path, remote) = (
                bind(project.to_string_lossy().into_owned().into()),
                bind(filter.remote.clone().into()),
            );
            format!("(s.project = {path} OR s.cwd = {path} OR s.remote = {remote})")
        } else {
            format!(
                "{} COLLATE NOCASE",
                ends_with("s.project", &bind(as_suffix(project).into()))
            )
        });
    }
    if let Some(branch) = &filter.branch {
        clauses.push(format!("s.branch = {}", bind(branch.clone().into())));
    }
    if let Some(model) = &filter.model {
        clauses.push(format!(
            "instr(lower(s.model), lower({}))",
            bind(model.clone().into())
        ));
    }
    if let Some(since) = filter.since {
        clauses.push(format!("s.last_active >= {}", bind(since.millis().into())));
    }
    if let Some(until) = filter.until {
        clauses.push(format!("s.started < {}", bind(until.millis().into())));
    }
    if let Some(file) = &filter.file {
        let changed = ends_with("c.path", &bind(as_suffix(file).into()));
        let editors =
            format!("FROM file_changes c JOIN sessions e ON e.row = c.session WHERE {changed}");
        clauses.push(format!(
            "s.id IN (SELECT e.id {editors} UNION SELECT e.owner {editors})"
        ));
    }
    (clauses.join(" AND "), values)
}

impl Db {
    pub(super) fn sessions_where(
        &self,
        tail: &str,
        params: impl rusqlite::Params,
    ) -> Result<Vec<Session>> {
        self.all(
            &format!("SELECT {COLUMNS} FROM sessions s WHERE {tail}"),
            params,
            read,
        )
    }

    /// Newest activity first.
    pub fn sessions(
        &self,
        filter: &Filter,
        depth: Depth,
        limit: Option<usize>,
    ) -> Result<Vec<Session>> {
        let (condition, values) = condition(filter, depth);
        let limit = limit
            .and_then(|limit| i64::try_from(limit).ok())
            .unwrap_or(-1);
        self.sessions_where(
            &format!("{condition} ORDER BY last_active DESC, id LIMIT {limit}"),
            params_from_iter(values),
        )
    }

    pub fn session_rows(&self, filter: &Filter, depth: Depth) -> Result<Vec<SessionRow>> {
        let (condition, values) = condition(filter, depth);
        self.values(
            &format!("SELECT row FROM sessions s WHERE {condition}"),
            params_from_iter(values),
        )
    }

    pub fn find_session(&self, id: SessionId) -> Result<Option<Session>> {
        Ok(self.sessions_where("id = ?", [id])?.pop())
    }

    pub fn session(&self, id: SessionId) -> Result<Session> {
        self.find_session(id)?
            .ok_or_else(|| Error::NotFound(id.to_string()))
    }

    pub fn session_at(&self, row: SessionRow) -> Result<Session> {
        let session = self.sessions_where("row = ?", [row])?.pop();
        session.ok_or_else(|| Error::Damaged("the index names a session that is gone".into()))
    }

    pub fn row_of(&self, id: SessionId) -> Result<SessionRow> {
        self.value("SELECT row FROM sessions WHERE id = ?", [id])?
            .ok_or_else(|| Error::NotFound(id.to_string()))
    }

    pub fn sessions_with_id(&self, id: &str) -> Result<Vec<Session>> {
        self.sessions_where(
            "listed AND (id = lower(?1) OR native_id IN (?1, lower(?1)))",
            [id],
        )
    }

    /// Sessions that go by this name, or failing that, by this title.
    pub fn sessions_named(&self, name: &str) -> Result<Vec<Session>> {
        let named = self.sessions_where("listed AND name = ?", [name])?;
        if named.is_empty() {
            self.sessions_where("listed AND name IS NULL AND title = ?", [name])
        } else {
            Ok(named)
        }
    }

    pub fn sessions_with_prefix(&self, prefix: &str) -> Result<Vec<Session>> {
        let starts = |column: &str, prefix: &str| {
            format!("({column} >= {prefix} AND {column} < {prefix} || '~')")
        };
        let any = [
            starts("id", "lower(?1)"),
            starts("native_id", "?1"),
            starts("native_id", "lower(?1)"),
        ]
        .join(" OR ");
        self.sessions_where(&format!("listed AND ({any})"), [prefix])
    }

    /// Its forks and its direct sub-agents, oldest first.
    pub fn children(&self, id: SessionId) -> Result<Vec<Session>> {
        self.sessions_where("listed AND parent = ? ORDER BY started, id", [id])
    }

    /// The session, then the sub-agents that worked for it at any depth.
    pub fn family(&self, id: SessionId) -> Result<Vec<Session>> {
        let members = "WITH RECURSIVE members (id) AS (SELECT ?1 UNION
            SELECT c.id FROM sessions c JOIN members ON c.parent = members.id WHERE c.relation = 'subagent')
            SELECT id FROM members";
        self.sessions_where(
            &format!("id IN ({members}) ORDER BY id <> ?1, started, id"),
            [id],
        )
    }

    /// The folders of the user's own projects.
    pub fn projects(&self) -> Result<Vec<String>> {
        // Hops along the index from one project to the next, and so reads no row twice.
        let sql = "WITH RECURSIVE hops (project) AS (SELECT min(project) FROM sessions UNION ALL
                   SELECT (SELECT min(project) FROM sessions WHERE project > hops.project) FROM hops WHERE project NOT NULL)
                   SELECT project FROM hops WHERE EXISTS (SELECT 1 FROM sessions s
                       WHERE s.project = hops.project AND instr('02468ace', substr(s.id, 16)))";
        self.values(sql, [])
    }

    /// Every session's id, with a number that changes whenever the session does.
    pub fn revisions(&self) -> Result<Vec<(SessionId, i64)>> {
        self.all(
            "SELECT id, revision FROM sessions ORDER BY row",
            [],
            |row| Ok(row.try_into()?),
        )
    }
}

impl Writer {
    /// The session's row, made if need be.
    pub(super) fn ensure_session(&mut self, header: &Header) -> Result<SessionRow> {
        // A random first revision, so that a session removed and brought back never looks unchanged to sync.
        let sql = "INSERT INTO sessions (id, agent, native_id, parent, relation, revision)
                   VALUES (?, ?, ?, ?, ?, random() >> 8) ON CONFLICT DO NOTHING";
        let parent = header.parent;
        self.execute(
            sql,
            (
                header.id,
                header.agent,
                &header.native_id,
                parent.map(|p| p.id),
                parent.map(|p| p.relation),
            ),
        )?;
        self.row_of(header.id)
    }

    /// Changes a session's header. Returns whether anything changed.
    pub fn edit(&mut self, id: SessionId, change: impl FnOnce(&mut Header)) -> Result<bool> {
        self.begin()?;
        let session = self.session(id)?;
        let (before, mut after) = (&session.header, session.header.clone());
        change(&mut after);
        if after == *before {
            return Ok(false);
        }
        let Header {
            parent,
            head,
            title,
            name,
            pinned,
            ended,
            ..
        } = &after;
        let sql =
            "UPDATE sessions SET (parent, relation, cwd, project, remote, branch, model, root, started, last_active,
                   head, head_at, title, title_at, name, name_at, pinned, pinned_at, ended, ended_at, reported, skipped,
                   folders) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?),
                   linked = linked AND ?, revision = revision + 1 WHERE id = ?";
        #[rustfmt::skip]
        self.execute(sql, params![
            parent.map(|link| link.id), parent.map(|link| link.relation), after.cwd, after.project, after.remote,
            after.branch, after.model, after.root, after.started, after.last_active, head.value, head.at, title.value,
            title.at, name.value, name.at, pinned.value, pinned.at, ended.value, ended.at, to_json(&after.reported),
            to_json(&after.skipped), to_json(&after.folders), *parent == before.parent, id,
        ])?;
        if (&title.value, &name.value) != (&before.title.value, &before.name.value) {
            self.index_title(&after)?;
        }
        if let Some((owner, time)) = session.owner.zip(after.last_active) {
            self.touch(owner, time)?;
        }
        Ok(true)
    }

    pub(super) fn touch(&mut self, id: SessionId, time: Timestamp) -> Result<()> {
        let sql =
            "UPDATE sessions SET last_active = ?2 WHERE id = ?1 AND coalesce(last_active, 0) < ?2";
        self.execute(sql, (id, time)).map(drop)
    }

    /// Keeps name and title in message 0, where search finds them.
    fn index_title(&mut self, header: &Header) -> Result<()> {
        let row = self.row_of(header.id)?;
        let old = self.value(
            "SELECT text FROM messages WHERE session = ? AND number = 0",
            [row],
        )?;
        self.execute(
            "DELETE FROM messages WHERE session = ? AND number = 0",
            [row],
        )?;
        let lines: Vec<_> = [&header.name.value, &header.title.value]
            .into_iter()
            .flatten()
            .cloned()
            .collect();
        if !lines.is_empty() {
            let mut title = Message::new(
                Kind::Title,
                header.started.unwrap_or_default(),
                lines.join("\n"),
            );
            title.key = MessageKey::of("\0title");
            self.insert_message(row, 0, &mut Prepared::lazily(title))?;
        }
        old.map_or(Ok(()), |text| self.release(text))
    }
}
