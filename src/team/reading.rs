//! Lists of the team's sessions, and their messages and requests.

use foldhash::HashMap;
use serde::Deserialize;

use super::rows::{MessageRecord, RequestRow, SessionRecord};
use super::server::{Server, Value};
use crate::error::Result;
use crate::model::{Filter, Message, Request, Session, SessionId, tool};
use crate::store::Depth;

pub(super) const TEAM_ID: &str = "sessions.team_id(s.author, s.id)";

/// Some of the team's sessions, as a condition on `session_rows s`.
#[derive(Clone)]
pub struct Selection {
    clauses: Vec<String>,
    pub(super) values: Vec<Value>,
}

impl Selection {
    pub fn everything() -> Self {
        Self {
            clauses: vec!["true".into()],
            values: Vec::new(),
        }
    }

    /// All but these of the member's own, by their ids in the member's archive.
    pub fn without_own(ids: &[SessionId]) -> Self {
        let condition = "NOT (s.author = session_user AND s.id = ANY(?))";
        Self::everything().and(condition, Value::texts(ids))
    }

    pub fn with_ids(self, ids: impl IntoIterator<Item = SessionId>) -> Self {
        self.and(&format!("{TEAM_ID} = ANY(?)"), Value::texts(ids))
    }

    /// These sessions, and the sub-agents that worked for them.
    pub fn with_families(self, ids: impl IntoIterator<Item = SessionId>) -> Self {
        let condition =
            format!("({TEAM_ID} = ANY(?) OR sessions.team_id(s.author, s.owner) = ANY(?))");
        self.and(&condition, Value::texts(ids))
    }

    pub fn with_id_starting(self, start: &str) -> Self {
        let condition = format!("starts_with({TEAM_ID}, lower(?))");
        self.and(&condition, Value::text(start))
    }

    pub fn with_title_holding(self, words: &str) -> Self {
        let condition = "s.owner IS NULL AND s.title IS NOT NULL AND NOT EXISTS (
            SELECT FROM unnest(?) word WHERE strpos(lower(s.title), lower(word)) = 0)";
        self.and(condition, Value::texts(words.split_whitespace()))
    }

    /// The same as a filter means in a local archive. Pins are personal, and are not shared.
    pub fn filtered(mut self, filter: &Filter, depth: Depth) -> Self {
        match depth {
            Depth::Conversations if filter.tags.is_empty() => {
                self.clauses.push("s.is_conversation".into())
            }
            Depth::Conversations | Depth::TopLevel => self.clauses.push("s.owner IS NULL".into()),
            Depth::WithSubagents | Depth::Everything => {}
        }
        if filter.only_pinned {
            self.clauses.push("false".into());
        }
        let text = |value: &Option<String>| value.as_ref().map(Value::text);
        let author = filter
            .author
            .as_ref()
            .map(|author| Value::text(&author.name));
        let agents = (!filter.agents.is_empty()).then(|| Value::texts(&filter.agents));
        let tags = filter.tags.iter().map(|tag| tag.to_lowercase());
        let tags = (!filter.tags.is_empty()).then(|| Value::texts(tags));
        let file = filter
            .file
            .as_ref()
            .map(|file| Value::text(as_suffix(&file.to_string_lossy())));
        let conditions = [
            ("lower(s.author) = lower(?)", author),
            ("s.agent = ANY(?)", agents),
            ("s.branch = ?", text(&filter.branch)),
            ("strpos(lower(s.model), lower(?)) > 0", text(&filter.model)),
            ("lower(s.machine) = lower(?)", text(&filter.machine)),
            ("s.tags @> ?", tags),
            ("s.last_active >= to_timestamp(? / 1000.0)", filter.since.map(Value::time)),
            ("s.started < to_timestamp(? / 1000.0)", filter.until.map(Value::time)),
            (
                "(s.author, s.id) IN (
                    SELECT e.author, unnest(ARRAY[e.id, e.owner]) FROM sessions.change_rows c
                    JOIN sessions.session_rows e ON (e.author, e.id) = (c.author, c.session)
                    WHERE c.name = substring(? FROM '[^/]*$') AND right('/' || c.path, length(?)) = ?)",
                file,
            ),
        ];
        for (condition, value) in conditions {
            if let Some(value) = value {
                self = self.and(condition, value);
            }
        }
        self.in_project_of(filter)
    }

    /// A project is the same for everyone by its remote. A path means something only without one.
    fn in_project_of(self, filter: &Filter) -> Self {
        let Some(project) = &filter.project else {
            return self;
        };
        let path = project.to_string_lossy();
        if !project.has_root() {
            let condition =
                "lower(?) IN (lower(right('/' || replace(s.project, '\\', '/'), length(?))),
                lower(right('/' || s.remote, length(?))))";
            return self.and(condition, Value::text(as_suffix(&path)));
        }
        match &filter.remote {
            Some(remote) => self.and("s.remote = ?", Value::text(remote)),
            None => self.and("s.project = ?", Value::text(path)),
        }
    }

    /// Each `?` in the condition stands for the value.
    fn and(mut self, condition: &str, value: Value) -> Self {
        let parameter = self.bind(value);
        self.clauses.push(condition.replace('?', &parameter));
        self
    }

    /// Adds a value for the rest of the statement, and gives its placeholder.
    pub(super) fn bind(&mut self, value: Value) -> String {
        self.values.push(value);
        format!("${}", self.values.len())
    }

    pub(super) fn condition(&self) -> String {
        self.clauses.join(" AND ")
    }
}

/// A path's end, with a slash before it.
pub(super) fn as_suffix(path: &str) -> String {
    let slashed = path.replace('\\', "/");
    let name = tool::file_name(&slashed);
    let inner = slashed.trim_start_matches("./").trim_matches('/');
    format!("/{}", if inner.is_empty() { name } else { inner })
}

impl Server {
    /// Newest activity first.
    pub fn sessions(&self, selection: &Selection, limit: Option<usize>) -> Result<Vec<Session>> {
        let limit = limit.and_then(|limit| i64::try_from(limit).ok());
        let sql = format!(
            "SELECT {} FROM sessions.session_rows s WHERE {} ORDER BY s.last_active DESC, s.id LIMIT {}",
            SessionRecord::COLUMNS,
            selection.condition(),
            limit.unwrap_or(i64::MAX),
        );
        let records: Vec<SessionRecord> = self.records(&sql, &selection.values)?;
        Ok(records
            .into_iter()
            .map(SessionRecord::into_session)
            .collect())
    }

    /// In the order of their numbers.
    pub fn messages(&self, id: SessionId) -> Result<Vec<Message>> {
        let sql = format!(
            "SELECT $1 AS session, m.number, m.text, m.rest FROM sessions.session_rows s
            JOIN sessions.message_rows m ON (m.author, m.session) = (s.author, s.id)
            WHERE {TEAM_ID} = $1 AND m.number > 0 ORDER BY m.number"
        );
        let records: Vec<MessageRecord> = self.records(&sql, &[Value::text(id)])?;
        Ok(records
            .into_iter()
            .map(MessageRecord::into_message)
            .collect())
    }

    /// By session, oldest first. Totals are left out, since the sessions' headers have them.
    pub fn requests(&self, selection: &Selection) -> Result<HashMap<SessionId, Vec<Request>>> {
        #[derive(Deserialize)]
        struct Record {
            id: SessionId,
            requests: Option<Vec<RequestRow>>,
        }
        let sql = format!(
            "SELECT {TEAM_ID} AS id, (
                SELECT json_agg(r ORDER BY r.time) FROM sessions.request_rows r
                WHERE (r.author, r.session) = (s.author, s.id) AND NOT r.is_total) AS requests
            FROM sessions.session_rows s WHERE {}",
            selection.condition()
        );
        let into_request = |row: RequestRow| Request {
            id: None,
            time: row.time,
            model: row.model,
            tokens: row.tokens.clamped(),
            cache_write_long: row.cache_write_long,
            cost: row.reported_cost,
        };
        let mut requests = HashMap::default();
        for record in self.records::<Record>(&sql, &selection.values)? {
            let rows = record.requests.into_iter().flatten();
            requests.insert(record.id, rows.map(into_request).collect());
        }
        Ok(requests)
    }
}
