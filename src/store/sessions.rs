//! Reading the `sessions` table.

use std::cmp::Reverse;

use rusqlite::types::Value;
use rusqlite::{Row, params_from_iter};

use super::columns::{Columns, credible_activity};
use super::{Db, SessionRow, annotations};
use crate::error::{Error, Result};
use crate::model::{Agent, Filter, Header, Link, ReaderVersion, Session, SessionId, Timestamp};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// What lists show and counts count. See [`Session::is_conversation`].
    Conversations,
    TopLevel,
    WithSubagents,
    /// Also the rows that hold originals but no conversation.
    Everything,
}

const COLUMNS: &str = "parent, relation, id, agent, native_id, cwd, folders, project, remote,
    branch, model, root, machine, author, started, last_active, head, head_at, title, title_at, name,
    name_at, pinned, pinned_at, ended, ended_at, reported, helper, skipped, reader, opening,
    messages, compactions, events, snapshots, input, output, cache_read, cache_write, owner";

/// Reads [`annotations::COLUMNS`], [`COLUMNS`], and then [`credible_activity`].
fn read(row: &Row) -> Result<Session> {
    let mut columns = Columns::of(row);
    let annotations = annotations::read(&mut columns)?;
    let parent: Option<SessionId> = columns.read()?;
    let relation = columns.read()?;
    let header = Header {
        parent: parent
            .zip(relation)
            .map(|(id, relation)| Link { id, relation }),
        id: columns.read()?,
        agent: columns.read()?,
        native_id: columns.read()?,
        cwd: columns.read()?,
        folders: columns.json()?,
        project: columns.read()?,
        remote: columns.read()?,
        branch: columns.read()?,
        model: columns.read()?,
        root: columns.read()?,
        machine: columns.read()?,
        author: columns.read()?,
        started: columns.read()?,
        last_active: columns.read()?,
        head: columns.latest()?,
        title: columns.latest()?,
        name: columns.latest()?,
        pinned: columns.latest()?,
        ended: columns.latest()?,
        annotations,
        reported: columns.json()?,
        is_helper: columns.read()?,
        skipped: columns.json()?,
        reader: columns.read()?,
        is_first_hand: false,
    };
    Ok(Session {
        header,
        opening: columns.read()?,
        messages: columns.read()?,
        compactions: columns.read()?,
        events: columns.read()?,
        snapshots: columns.read()?,
        usage: columns.tokens()?,
        cost: Default::default(),
        owner: columns.read()?,
        credible_activity: columns.read()?,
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
        // A tag also finds an empty or a helper thread, as a name or a pin would show it.
        Depth::Conversations if !filter.tags.is_empty() => "s.listed AND s.owner IS NULL",
        // The index `sessions_conversations` serves only as long as it has the same condition.
        Depth::Conversations => {
            "s.listed AND s.owner IS NULL AND (s.name NOT NULL OR s.pinned
                OR ((s.messages + s.events > 0 OR s.agent = 'sessions') AND NOT s.helper))"
        }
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
        if project.has_root() {
            let path = bind(project.to_string_lossy().into_owned().into());
            let remote = bind(filter.remote.clone().into());
            let others = bind(serde_json::json!(filter.other_folders).to_string().into());
            clauses.push(format!(
                "(s.project = {path} OR s.cwd = {path} OR s.remote = {remote}
                OR s.project IN (SELECT value FROM json_each({others})))"
            ));
        } else {
            let has_name = ends_with("s.project", &bind(as_suffix(project).into()));
            clauses.push(format!("{has_name} COLLATE NOCASE"));
        }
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
    if let Some(machine) = &filter.machine {
        let machine = bind(machine.clone().into());
        clauses.push(format!("s.machine = {machine} COLLATE NOCASE"));
    }
    if let Some(author) = &filter.author {
        let name = bind(author.name.clone().into());
        // The id of one of the user's own sessions is even.
        let or_own = if author.is_user {
            "OR s.id GLOB '*[02468ace]'"
        } else {
            ""
        };
        clauses.push(format!("(s.author = {name} COLLATE NOCASE {or_own})"));
    }
    for tag in &filter.tags {
        let tagged = format!(
            "FROM tags t JOIN sessions e ON e.row = t.session
            WHERE t.is_set AND t.tag = {} COLLATE NOCASE",
            bind(tag.clone().into())
        );
        clauses.push(format!(
            "s.id IN (SELECT e.id {tagged} UNION SELECT e.owner {tagged})"
        ));
    }
    if filter.only_pinned {
        clauses.push("s.pinned".into());
    }
    if let Some(since) = filter.since {
        let since = bind(since.millis().into());
        let activity = credible_activity();
        // The first test alone can use the index.
        clauses.push(format!(
            "s.last_active >= {since} AND coalesce({activity}, s.last_active) >= {since}"
        ));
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
        let activity = credible_activity();
        let annotations = annotations::COLUMNS;
        self.all(
            &format!("SELECT {annotations}, {COLUMNS}, {activity} FROM sessions s WHERE {tail}"),
            params,
            read,
        )
    }

    /// Newest activity first, not counting any that is dated in the future.
    pub fn sessions(
        &self,
        filter: &Filter,
        depth: Depth,
        limit: Option<usize>,
    ) -> Result<Vec<Session>> {
        let (condition, mut values) = condition(filter, depth);
        values.push(Timestamp::horizon().millis().into());
        let is_ahead = format!("s.last_active > ?{}", values.len());
        let most_rows = limit
            .and_then(|limit| i64::try_from(limit).ok())
            .unwrap_or(-1);
        // The index orders all but the few that are dated ahead, which are then sorted in.
        let mut sessions = self.sessions_where(
            &format!(
                "{condition} AND ({is_ahead}) IS NOT TRUE
                ORDER BY last_active DESC, id LIMIT {most_rows}"
            ),
            params_from_iter(&values),
        )?;
        let ahead = self.sessions_where(
            &format!("{condition} AND {is_ahead} ORDER BY last_active DESC, id"),
            params_from_iter(&values),
        )?;
        if !ahead.is_empty() {
            sessions.extend(ahead);
            sessions.sort_by_key(|session| Reverse(session.credible_activity));
            sessions.truncate(limit.unwrap_or(usize::MAX));
        }
        Ok(sessions)
    }

    pub fn session_rows(&self, filter: &Filter, depth: Depth) -> Result<Vec<SessionRow>> {
        let (condition, values) = condition(filter, depth);
        self.values(
            &format!("SELECT row FROM sessions s WHERE {condition}"),
            params_from_iter(values),
        )
    }

    pub fn count_sessions(&self, filter: &Filter, depth: Depth) -> Result<usize> {
        let (condition, values) = condition(filter, depth);
        let sql = format!("SELECT count(*) FROM sessions s WHERE {condition}");
        Ok(self.value(&sql, params_from_iter(values))?.unwrap_or(0))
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

    /// The sessions of an agent whose originals an older reader has read, with their last activity.
    pub fn sessions_read_before(
        &self,
        agent: Agent,
        reader: ReaderVersion,
    ) -> Result<Vec<(Option<Timestamp>, SessionId)>> {
        let sql = "SELECT last_active, id FROM sessions s WHERE agent = ? AND reader < ?
            AND EXISTS (SELECT 1 FROM originals WHERE session = s.row)";
        self.all(sql, (agent, reader), |row| Ok(row.try_into()?))
    }

    /// The agents of all sessions, by name.
    pub fn agents(&self) -> Result<Vec<Agent>> {
        self.values("SELECT DISTINCT agent FROM sessions ORDER BY agent", [])
    }

    /// A number that changes whenever the session does. `None` for one that is not in the archive.
    pub fn revision(&self, id: SessionId) -> Result<Option<i64>> {
        self.value("SELECT revision FROM sessions WHERE id = ?", [id])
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
