//! EdgeCrab and Hermes, whose `state.db` files have nearly the same tables.

mod align;
mod branch;
mod content;
mod decisions;
mod history;
mod memories;
mod read;
mod repeats;
mod restore;
mod separated;
mod tree;
mod typed;
mod usage;

use std::path::Path;

use foldhash::HashMap;
use serde_json::{Value, json};

use super::support::database::{Database, database_of};
use super::support::json::Lenient;
use super::tools::ToolKind;
use super::{Descriptor, Dump, Files, Place, Probe, Reader, Sink, Source, Walk};
use super::{Loss, Retention};
use crate::error::Result;
use crate::model::Agent;

pub static EDGECRAB: Descriptor = Descriptor {
    executable: Some("edgecrab"),
    place: Some(Place {
        overrides: &[("EDGECRAB_HOME", "")],
        ..Place::in_home(".edgecrab")
    }),
    decisions: decisions::WORDING,
    tools: TOOLS,
    reader_version: 1,
    restorer: Some(&StateDb),
    ..Descriptor::new(Agent::Edgecrab, "EdgeCrab", &StateDb)
};

pub static HERMES: Descriptor = Descriptor {
    executable: Some("hermes"),
    place: Some(Place {
        overrides: if cfg!(windows) {
            &[("HERMES_HOME", ""), ("LOCALAPPDATA", "hermes")]
        } else {
            &[("HERMES_HOME", "")]
        },
        ..Place::in_home(".hermes")
    }),
    session_variable: Some("HERMES_SESSION_ID"),
    decisions: decisions::WORDING,
    tools: TOOLS,
    reader_version: 1,
    restorer: Some(&StateDb),
    ..Descriptor::new(Agent::Hermes, "Hermes", &StateDb)
};

const TOOLS: &[(&str, ToolKind)] = &[
    ("terminal", ToolKind::Shell),
    ("read_file", ToolKind::Read),
    ("write_file", ToolKind::Write),
    ("patch", ToolKind::EditOrPatch),
    ("apply_patch", ToolKind::Patch),
    ("search_files", ToolKind::Search),
    ("todo", ToolKind::TodoList),
    ("manage_todo_list", ToolKind::TodoList),
    ("clarify", ToolKind::Question),
];

struct StateDb;

impl Reader for StateDb {
    fn discover(&self, agent: Agent, walk: &mut Walk) {
        let mut prefixes = vec![String::new()];
        for profile in walk.list("profiles").folders {
            prefixes.push(profile + "/");
        }
        for prefix in prefixes {
            let database = Source::database(agent, &walk.root, &format!("{prefix}state.db"));
            walk.sources.extend(database);
            let memories = walk.side_files(&format!("{prefix}memories"));
            if agent == Agent::Edgecrab && !memories.is_empty() {
                let files = memories.into_iter().map(|file| file.transcript());
                walk.found(agent, files.collect());
            }
        }
    }

    fn recognise(&self, path: &Path, probe: &Probe) -> Option<Source> {
        if !probe.has_tables(&["schema_version", "sessions", "messages"]) {
            return None;
        }
        let database = Database::open(path).ok()?;
        let has_active_column = database
            .rows("SELECT active FROM messages LIMIT 0", [])
            .is_ok();
        let agent = if has_active_column || probe.has_tables(&["state_meta"]) {
            Agent::Hermes
        } else {
            Agent::Edgecrab
        };
        let file = Source::single(agent, path, &["profiles"])?;
        Source::database(agent, &file.root, file.name())
    }

    fn dump(&self, source: &Source, dump: &mut Dump) -> Result<()> {
        let database = Database::open(&source.path(source.name()))?;
        let sessions = database.rows("SELECT * FROM sessions", [])?;
        let mut by_id = HashMap::default();
        for session in &sessions {
            by_id.entry(&session["id"]).or_insert(session);
        }
        let mut side_requests = usage::side_request_rows(&database)?;
        for session in &sessions {
            let id = session["id"].verbatim();
            let side_requests = side_requests.remove(&id).unwrap_or_default();
            let state = session_state(&database, session, &side_requests)?;
            let parent = by_id.get(&session["parent_session_id"]).copied();
            let rows = || session_rows(&database, session, parent, side_requests);
            dump.session(source, &id, &state, rows)?;
        }
        Ok(())
    }

    fn read(&self, agent: Agent, files: &dyn Files, sink: &mut dyn Sink) -> Result<()> {
        let (sessions, memories): (Vec<_>, _) = files
            .transcripts()
            .into_iter()
            .partition(|name| database_of(name).is_some());
        sessions
            .iter()
            .try_for_each(|name| read::session(agent, files, name, sink))?;
        read::memories(agent, files, &memories, sink)
    }

    fn retention(&self, agent: Agent, _: &Path) -> Retention {
        let description = match agent {
            Agent::Edgecrab => "destroys older messages whenever it compacts: import often",
            _ => "keeps sessions, unless its automatic pruning is on",
        };
        Retention::new(Loss::AnyTime, description)
    }

    #[cfg(fuzzing)]
    fn typical_name(&self) -> &'static str {
        "state.db.rows/1.jsonl"
    }
}

/// What changes whenever one of a session's rows does.
fn session_state(database: &Database, session: &Value, side_requests: &[Value]) -> Result<Value> {
    // The digest of this state covers the columns' names, so the spelling of the list matters.
    let sql = "SELECT count(*), max(id), total(timestamp), total(octet_length(content)) \
               FROM messages WHERE session_id = ?";
    let summary = database.rows(sql, [session["id"].verbatim()])?;
    let mut state = vec![session.clone(), json!(summary)];
    state.extend_from_slice(side_requests);
    Ok(Value::Array(state))
}

fn session_rows(
    database: &Database,
    session: &Value,
    parent: Option<&Value>,
    side_requests: Vec<Value>,
) -> Result<Vec<(&'static str, Value)>> {
    let mut rows = Vec::new();
    let sql = "SELECT * FROM messages WHERE session_id = ? ORDER BY id";
    for mut message in database.rows(sql, [session["id"].verbatim()])? {
        // Row ids change at every save. Without them, generations share all that did not change.
        if let Some(fields) = message.as_object_mut() {
            fields.shift_remove("id");
        }
        rows.push(("messages", message));
    }
    rows.push(("sessions", session.clone()));
    if let Some(Value::Object(parent)) = parent {
        let mut facts = parent.clone();
        facts.retain(|column, _| column.ends_with("_tokens") || column == "cwd");
        rows.push(("parent", Value::Object(facts)));
    }
    rows.extend(side_requests.into_iter().map(|row| (usage::TABLE, row)));
    Ok(rows)
}
