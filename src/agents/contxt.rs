//! Contxt, which keeps events and snapshots, but no conversation, in a database inside each
//! project.

use std::path::Path;

use foldhash::HashMap;
use serde_json::{Value, json};

use super::support::conversation::Conversation;
use super::support::database::{Database, Tables};
use super::support::json::Lenient;
use super::{Descriptor, Dump, Files, Probe, Reader, Sink, Source, Walk};
use crate::error::Result;
use crate::model::{
    Agent, ChangeKind, EventType, FileChange, Header, Kind, Message, MessageKey, Timestamp, tool,
};

const DATABASE: &str = ".contxt/local.db";

pub static CONTXT: Descriptor = Descriptor {
    is_in_projects: true,
    reader_version: 0,
    ..Descriptor::new(Agent::Contxt, "Contxt", &Contxt)
};

struct Contxt;

impl Reader for Contxt {
    /// The root is a project's folder.
    fn discover(&self, agent: Agent, walk: &mut Walk) {
        walk.sources
            .extend(Source::database(agent, &walk.root, DATABASE));
    }

    fn recognise(&self, path: &Path, probe: &Probe) -> Option<Source> {
        if !probe.has_tables(&["memory_entries", "projects"]) {
            return None;
        }
        let file = Source::single(Agent::Contxt, path, &[".contxt"])?;
        Source::database(Agent::Contxt, &file.root, file.name())
    }

    fn dump(&self, source: &Source, dump: &mut Dump) -> Result<()> {
        let database = Database::open(&source.path(source.name()))?;
        let has_events = database
            .tables()?
            .iter()
            .any(|table| table == "session_events");
        let events = if has_events {
            database.rows("SELECT * FROM session_events ORDER BY id", [])?
        } else {
            Vec::new()
        };
        let projects = database.rows("SELECT id, name, path FROM projects", [])?;
        let mut projects_by_id = HashMap::default();
        for project in &projects {
            projects_by_id.entry(&project["id"]).or_insert(project);
        }
        let mut unclaimed: HashMap<&Value, Vec<&Value>> = HashMap::default();
        for event in &events {
            unclaimed
                .entry(&event["session_id"])
                .or_default()
                .push(event);
        }
        for session in database.rows("SELECT * FROM memory_entries WHERE type = 'session'", [])? {
            let project = projects_by_id.get(&session["project_id"]).copied();
            let project = project.cloned().unwrap_or_default();
            let own = unclaimed.remove(&session["id"]).unwrap_or_default();
            let mut rows = rows_of(own, project);
            rows.push(("memory_entries", session.clone()));
            dump.session(source, session["id"].text(), &json!(rows), || Ok(rows))?;
        }
        // Events logged outside any session have no place in the list, but they are archived.
        if !unclaimed.is_empty()
            && let Some(project) = projects.first()
        {
            let is_unclaimed = |event: &&Value| unclaimed.contains_key(&event["session_id"]);
            let rows = rows_of(events.iter().filter(is_unclaimed), project.clone());
            dump.session(source, "no_session", &json!(rows), || Ok(rows))?;
        }
        Ok(())
    }

    fn read(&self, _: Agent, files: &dyn Files, sink: &mut dyn Sink) -> Result<()> {
        files
            .transcripts()
            .iter()
            .try_for_each(|name| session(&Tables::read(files, name)?.0, sink))
    }
}

fn rows_of<'a>(
    events: impl IntoIterator<Item = &'a Value>,
    project: Value,
) -> Vec<(&'static str, Value)> {
    let events = events
        .into_iter()
        .map(|event| ("session_events", event.clone()));
    events.chain([("projects", project)]).collect()
}

fn session(tables: &Tables, sink: &mut dyn Sink) -> Result<()> {
    let row = tables.one("memory_entries");
    let project = tables.one("projects");
    let id = row["id"]
        .filled()
        .unwrap_or_else(|| format!("no_session-{}", project["id"].text()));
    let cwd = project["path"].filled();
    let mut header = Header::new(Agent::Contxt, &id);
    header.cwd = cwd.clone();
    if row.is_null() {
        return Conversation::new(header).finish(sink);
    }
    let facts = row["metadata"].unpacked();
    header.title.value = row["title"].filled();
    header.started = facts["startedAt"].time().or(row["created_at"].time());
    let started = header.started.unwrap_or_default();
    let mut conversation = Conversation::new(header);

    let description = description(row, &facts, started, cwd.as_deref());
    conversation.push(sink, MessageKey::of(&description.text), description)?;
    for row in tables.all("session_events") {
        let key = MessageKey::of(&format!("event {}", row["id"]));
        conversation.push(sink, key, event(row, started, cwd.as_deref()))?;
    }
    let time = facts["snapshotAt"].time().unwrap_or(started);
    let snapshot = Message::new(Kind::Snapshot, time, facts["latestSnapshot"].verbatim());
    let key = MessageKey::of(&format!("snapshot {}", snapshot.text));
    conversation.push(sink, key, snapshot)?;
    conversation.finish(sink)
}

/// What the session was about, with its decisions and the files that it changed.
fn description(row: &Value, facts: &Value, time: Timestamp, cwd: Option<&str>) -> Message {
    let mut text = row["content"].verbatim();
    for decision in facts["decisions"].items() {
        text.push_str("\n- Decided: ");
        text.push_str(&decision.verbatim());
    }
    let mut message = Message::new(Kind::Reply, time, text);
    for path in facts["filesChanged"].items() {
        message.changes.push(modified(path.text(), cwd));
    }
    message
}

fn event(row: &Value, started: Timestamp, cwd: Option<&str>) -> Message {
    let event_type = row["event_type"].text();
    let time = row["timestamp"].time().unwrap_or(started);
    let mut message = Message::event(event_type, time, row["summary"].verbatim());
    if event_type.parse() == Ok(EventType::FileEdited) {
        message.changes.push(modified(&message.text, cwd));
    }
    message
}

fn modified(path: &str, cwd: Option<&str>) -> FileChange {
    FileChange {
        path: tool::absolute(path.trim_start_matches("Edited "), cwd),
        change: ChangeKind::Modified,
    }
}
