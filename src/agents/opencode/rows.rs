//! Takes each session's rows out of a database. Only the tables of sessions, messages and parts are
//! ever read: others hold credentials.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::agents::support::database::Database;
use crate::agents::support::json::Lenient;
use crate::agents::{Dump, Files, Source};
use crate::error::{Error, Result};

type Rows = Vec<(&'static str, Value)>;

/// The tables in which one version of the client keeps its sessions.
pub struct Layout {
    pub sessions: &'static str,
    pub messages: &'static str,
    pub parts: &'static str,
    /// The column that orders the parts of a message.
    part_order: &'static str,
    message_order: &'static str,
}

pub const V1: Layout = Layout {
    sessions: "session",
    messages: "message",
    parts: "part",
    part_order: "id",
    message_order: "id",
};

pub const V2: Layout = Layout {
    sessions: "session_v2",
    messages: "session_message",
    parts: "session_part",
    part_order: "ordinal",
    message_order: "seq",
};

/// Previews of version 2 kept its messages under the sessions of version 1.
const PREVIEW: Layout = Layout {
    sessions: V1.sessions,
    ..V2
};

/// A session's own row in one layout. After an upgrade it has one in each.
struct Entry {
    layout: &'static Layout,
    row: Value,
}

struct Tables {
    database: Database,
    names: Vec<String>,
}

pub fn dump(source: &Source, dump: &mut Dump) -> Result<()> {
    let database = Database::open(&source.path(source.name()))?;
    let names = database.tables()?;
    let tables = Tables { database, names };
    if !tables.names.is_empty() && !tables.has(V1.sessions) && !tables.has(V2.sessions) {
        return Err(Error::invalid("its tables are not understood", ""));
    }
    for (id, entries) in tables.sessions()? {
        let mut state = Vec::new();
        for entry in &entries {
            state.extend(tables.state(entry)?);
        }
        dump.session(source, &id, &json!(state), || {
            let mut rows = Rows::new();
            for entry in &entries {
                tables.add_rows(entry, &mut rows)?;
            }
            Ok(rows)
        })?;
    }
    Ok(())
}

impl Tables {
    fn has(&self, table: &str) -> bool {
        self.names.iter().any(|name| name == table)
    }

    /// Oldest first, as their ids count down.
    fn sessions(&self) -> Result<impl Iterator<Item = (String, Vec<Entry>)>> {
        let mut sessions = BTreeMap::<String, Vec<Entry>>::new();
        for layout in [&V1, &V2] {
            if !self.has(layout.sessions) {
                continue;
            }
            let sql = format!("SELECT * FROM {}", layout.sessions);
            for row in self.database.rows(&sql, [])? {
                let id = row["id"].verbatim();
                let is_preview = layout.sessions == V1.sessions && self.is_preview(&id)?;
                let layout = if is_preview { &PREVIEW } else { layout };
                sessions.entry(id).or_default().push(Entry { layout, row });
            }
        }
        Ok(sessions.into_iter().rev())
    }

    fn is_preview(&self, id: &str) -> Result<bool> {
        Ok(!self.has(V2.sessions)
            && !self.has_rows_of(V1.messages, id)?
            && self.has_rows_of(V2.messages, id)?)
    }

    fn has_rows_of(&self, table: &str, session_id: &str) -> Result<bool> {
        let sql = format!("SELECT 1 FROM {table} WHERE session_id = ? LIMIT 1");
        Ok(self.has(table) && !self.database.rows(&sql, [session_id])?.is_empty())
    }

    /// Early releases of version 2 have no table of parts.
    fn select(&self, columns: &str, table: &str, order: &str, entry: &Entry) -> Result<Vec<Value>> {
        if table == V2.parts && !self.has(table) {
            return Ok(Vec::new());
        }
        let sql = format!("SELECT {columns} FROM {table} WHERE session_id = ? ORDER BY {order}");
        self.database.rows(&sql, [entry.row["id"].verbatim()])
    }

    /// What changes whenever one of a session's rows does.
    fn state(&self, entry: &Entry) -> Result<[Value; 3]> {
        let summary = |table| self.select("count(*), total(time_updated)", table, "1", entry);
        Ok([
            entry.row.clone(),
            summary(entry.layout.messages)?.into(),
            summary(entry.layout.parts)?.into(),
        ])
    }

    /// Each message is followed by its parts, and the session's own row, which changes at every
    /// turn, comes last. So a turn changes only the end, and the generations share all the rest.
    fn add_rows(&self, entry: &Entry, rows: &mut Rows) -> Result<()> {
        let layout = entry.layout;
        let mut parts = BTreeMap::<String, Rows>::new();
        for part in self.select("*", layout.parts, layout.part_order, entry)? {
            let siblings = parts.entry(part["message_id"].verbatim()).or_default();
            siblings.push((layout.parts, part));
        }
        for message in self.select("*", layout.messages, layout.message_order, entry)? {
            let own_parts = parts.remove(&message["id"].verbatim());
            rows.push((layout.messages, message));
            rows.extend(own_parts.unwrap_or_default());
        }
        // Parts whose message is missing are kept too.
        rows.extend(parts.into_values().flatten());
        rows.push((layout.sessions, entry.row.clone()));
        Ok(())
    }
}
