//! Contxt, which keeps events and snapshots, but no conversation, in a database inside each project.

use std::path::Path;

use serde_json::{Value, json};

use super::support::conversation::Conversation;
use super::support::database::{Database, Tables};
use super::support::json::Lenient;
use super::{Descriptor, Dump, Files, Probe, Reader, Sink, Source, Walk};
use crate::error::Result;
use crate::model::{
    Agent, ChangeKind, EventType, FileChange, Header, Kind, Message, MessageKey, tool,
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
        let place = Source::single(Agent::Contxt, path, &[".contxt"])
            .filter(|_| probe.has_tables(&["memory_entries", "projects"]))?;
        Source::database(Agent::Contxt, &place.root, place.name())
    }

    fn dump(&self, source: &Source, dump: &mut Dump) -> Result<()> {
        let database = Database::open(&source.path(source.name()))?;
        let has_events = database
            .tables()?
            .iter()
            .any(|table| table == "session_events");
        let mut events = if has_events {
            database.rows("SELECT * FROM session_events ORDER BY id", [])?
        } else {
            Vec::new()
        };
        let projects = database.rows("SELECT id, name, path FROM projects", [])?;
        for session in database.rows("SELECT * FROM memory_entries WHERE type = 'session'", [])? {
            let project = projects
                .iter()
                .find(|project| project["id"] == session["project_id"])
                .cloned()
                .unwrap_or_default();
            let own = events
                .extract_if(.., |event| event["session_id"] == session["id"])
                .map(|event| ("session_events", event));
            let rows: Vec<_> = own
                .chain([("projects", project), ("memory_entries", session.clone())])
                .collect();
            dump.session(source, session["id"].text(), &json!(rows), || Ok(rows))?;
        }
        // Events logged outside any session have no place in the list, but they are archived.
        let Some(project) = projects.first().filter(|_| !events.is_empty()) else {
            return Ok(());
        };
        let rows: Vec<_> = events
            .into_iter()
            .map(|event| ("session_events", event))
            .chain([("projects", project.clone())])
            .collect();
        dump.session(source, "no_session", &json!(rows), || Ok(rows))
    }

    fn read(&self, _: Agent, files: &dyn Files, sink: &mut dyn Sink) -> Result<()> {
        files
            .transcripts()
            .iter()
            .try_for_each(|name| session(&Tables::read(files, name)?.0, sink))
    }
}

fn session(tables: &Tables, sink: &mut dyn Sink) -> Result<()> {
    let (row, project) = (tables.one("memory_entries"), tables.one("projects"));
    let id = row["id"]
        .filled()
        .unwrap_or_else(|| format!("no_session-{}", project["id"].text()));
    let mut header = Header::new(Agent::Contxt, &id);
    if row.is_null() {
        header.cwd = project["path"].filled();
        return Conversation::new(header).finish(sink);
    }
    let facts = row["metadata"].unpacked();
    (header.cwd, header.title.value) = (project["path"].filled(), row["title"].filled());
    header.started = facts["startedAt"].time().or(row["created_at"].time());
    let (started, cwd) = (header.started.unwrap_or_default(), header.cwd.clone());
    let changed = |path: &str| FileChange {
        path: tool::absolute(path.trim_start_matches("Edited "), cwd.as_deref()),
        change: ChangeKind::Modified,
    };

    let decisions = facts["decisions"]
        .items()
        .iter()
        .map(|decision| format!("\n- Decided: {}", decision.verbatim()));
    let mut description = Message::new(
        Kind::Reply,
        started,
        [row["content"].verbatim()]
            .into_iter()
            .chain(decisions)
            .collect::<String>(),
    );
    description.changes = facts["filesChanged"]
        .items()
        .iter()
        .map(|path| changed(path.text()))
        .collect();
    let mut messages = vec![(MessageKey::of(&description.text), description)];
    for event in tables.all("session_events") {
        let mut message = Message::event(
            event["event_type"].text(),
            event["timestamp"].time().unwrap_or(started),
            event["summary"].verbatim(),
        );
        if event["event_type"].text().parse() == Ok(EventType::FileEdited) {
            message.changes.push(changed(&message.text));
        }
        messages.push((MessageKey::of(&format!("event {}", event["id"])), message));
    }
    let snapshot = Message::new(
        Kind::Snapshot,
        facts["snapshotAt"].time().unwrap_or(started),
        Value::verbatim(&facts["latestSnapshot"]),
    );
    messages.push((
        MessageKey::of(&format!("snapshot {}", snapshot.text)),
        snapshot,
    ));

    let mut conversation = Conversation::new(header);
    messages
        .into_iter()
        .try_for_each(|(key, message)| conversation.push(sink, key, message))?;
    conversation.finish(sink)
}
