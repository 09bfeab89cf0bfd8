//! OpenCode: its database, and the folder of JSON files that came before it. Only the tables
//! `session`, `message` and `part` are ever read: others hold credentials.

mod content;
#[cfg(feature = "cli")]
mod install;
mod read;
mod stored;
mod write;

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use super::support::database::{Database, database_of};
use super::support::json::Lenient;
use super::support::source::split_name;
use super::tools::ToolKind;
use super::{
    Descriptor, Draft, Dump, Files, HookEvent, Hooks, Links, Place, Probe, Reader, Restorer, Rows,
    Sink, Source, SourceFile, Walk, Written,
};
use crate::error::Result;
use crate::files;
use crate::model::{Agent, ForkStyle, Session};
use stored::Stored;

pub static OPENCODE: Descriptor = Descriptor {
    executable: Some("opencode"),
    session_meta_key: Some("ai.opencode/sessionID"),
    place: Some(Place {
        overrides: &[("XDG_DATA_HOME", "opencode")],
        file_variable: Some("OPENCODE_DB"),
        ..Place::in_home(".local/share/opencode")
    }),
    forks: ForkStyle::KeepsKeysWithDescendingIds,
    tools: &[
        ("bash", ToolKind::Shell),
        ("read", ToolKind::Read),
        ("write", ToolKind::Write),
        ("edit", ToolKind::Edit),
        ("multiedit", ToolKind::Edit),
        ("apply_patch", ToolKind::Patch),
        ("patch", ToolKind::EditOrPatch),
        ("grep", ToolKind::Search),
        ("glob", ToolKind::Search),
        ("todowrite", ToolKind::TodoList),
    ],
    hooks: Hooks {
        // It has no hooks of its own. These are the names that our plugin gives to its events.
        events: &[
            ("SessionStart", HookEvent::SessionStart),
            ("Stop", HookEvent::ArchiveOnly),
            ("PreCompact", HookEvent::BeforeCompaction),
        ],
        source_name_part: Some(DATABASE_PREFIX),
    },
    reader_version: 0,
    restorer: Some(&Opencode),
    #[cfg(feature = "cli")]
    installer: Some(&Opencode),
    ..Descriptor::new(Agent::Opencode, "OpenCode", &Opencode)
};

/// Each release channel has a database whose name starts with this.
const DATABASE_PREFIX: &str = "opencode";

struct Opencode;

/// The databases of all release channels. The root itself is one where `OPENCODE_DB` named it.
fn databases(walk: &mut Walk) -> Vec<Source> {
    if walk.root.is_file() {
        return Vec::from_iter(Source::database(
            Agent::Opencode,
            files::folder_of(&walk.root),
            files::name_of(&walk.root),
        ));
    }
    let names = walk.list("").files.into_iter().map(|file| file.name);
    let names = names.filter(|name| name.starts_with(DATABASE_PREFIX) && name.ends_with(".db"));
    names
        .filter_map(|name| Source::database(Agent::Opencode, &walk.root, &name))
        .collect()
}

fn stem(name: &str) -> &str {
    split_name(name).1.trim_end_matches(".json")
}

/// In the folder of JSON files, the messages of the session that has this file.
fn message_files(walk: &mut Walk, session: &str) -> Vec<SourceFile> {
    walk.side_files(&format!("storage/message/{}", stem(session)))
}

/// What changes whenever one of a session's rows does.
fn session_state(database: &Database, session: &Value) -> Result<Value> {
    let summary = |table: &str| {
        let sql = format!("SELECT count(*), total(time_updated) FROM {table} WHERE session_id = ?");
        database.rows(&sql, [session["id"].verbatim()])
    };
    Ok(json!([session, summary("message")?, summary("part")?]))
}

/// Each message is followed by its parts, and the session's own row, which changes at every turn,
/// comes last. So a turn changes only the end, and the generations share all the rest.
fn session_rows(database: &Database, session: &Value) -> Result<Vec<(&'static str, Value)>> {
    let mut by_message = BTreeMap::<String, Vec<_>>::new();
    for (table, message_column) in [("message", "id"), ("part", "message_id")] {
        let sql = format!("SELECT * FROM {table} WHERE session_id = ? ORDER BY id");
        for row in database.rows(&sql, [session["id"].verbatim()])? {
            let message_id = row[message_column].verbatim();
            by_message.entry(message_id).or_default().push((table, row));
        }
    }
    let mut rows: Vec<_> = by_message.into_values().flatten().collect();
    rows.push(("session", session.clone()));
    Ok(rows)
}

impl Reader for Opencode {
    fn discover(&self, agent: Agent, walk: &mut Walk) {
        let databases = databases(walk);
        walk.sources.extend(databases);
        for session in walk.files_below("storage/session", Links::Follow, 2) {
            if session.name.ends_with(".json") {
                let mut files = message_files(walk, &session.name);
                files.insert(0, session.transcript());
                walk.found(agent, files);
            }
        }
    }

    fn recognise(&self, path: &Path, probe: &Probe) -> Option<Source> {
        if probe.has_tables(&["session", "message", "part"]) {
            return Source::database(Agent::Opencode, path.parent()?, files::name_of(path));
        }
        let is_stored = probe.any_record(|record| {
            record["id"].text().starts_with("ses_") && record["time"].is_object()
        });
        if is_stored && let Some(mut source) = Source::single(Agent::Opencode, path, &["storage"]) {
            let messages = message_files(&mut Walk::new(&source.root), source.name());
            source.files.extend(messages);
            return Some(source);
        }
        let is_export = probe.any_record(|record| {
            record["info"]["id"].text().starts_with("ses_") && record["messages"].is_array()
        });
        if !is_export {
            return None;
        }
        Source::single(Agent::Opencode, path, &[])
    }

    fn gather(&self, source: &mut Source) -> Result<()> {
        let mut walk = Walk::new(&source.root);
        let messages = source
            .files
            .iter()
            .filter(|file| file.name.starts_with("storage/message/"));
        let parts: Vec<SourceFile> = messages
            .flat_map(|file| walk.side_files(&format!("storage/part/{}", stem(&file.name))))
            .collect();
        source.files.extend(parts);
        walk.failures.pop().map_or(Ok(()), Err)
    }

    fn dump(&self, source: &Source, dump: &mut Dump) -> Result<()> {
        let database = Database::open(&source.path(source.name()))?;
        for session in database.rows("SELECT * FROM session", [])? {
            let id = session["id"].verbatim();
            let state = session_state(&database, &session)?;
            dump.session(source, &id, &state, || session_rows(&database, &session))?;
        }
        Ok(())
    }

    fn read(&self, _: Agent, files: &dyn Files, sink: &mut dyn Sink) -> Result<()> {
        files
            .transcripts()
            .iter()
            .try_for_each(|name| read::session(&Stored::load(files, name)?, sink))
    }

    #[cfg(fuzzing)]
    fn typical_name(&self) -> &'static str {
        "opencode.db.rows/1.jsonl"
    }
}

impl Restorer for Opencode {
    fn has_database(&self) -> bool {
        true
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, draft: &Draft) -> Option<Written> {
        Some(write::export(draft))
    }

    /// Today's client reads neither our rows nor the old folder, but it imports its own documents.
    fn restore_rows(
        &self,
        root: &Path,
        files: &dyn Files,
        cwd: Option<&str>,
    ) -> Result<Option<Rows>> {
        let names = files.transcripts();
        let from_database = names.iter().find(|name| database_of(name).is_some());
        let Some(name) = from_database.or(names.first()) else {
            return Ok(None);
        };
        let mut stored = Stored::load(files, name)?;
        for source in databases(&mut Walk::new(root)) {
            let database = Database::open(&source.path(source.name()))?;
            let sql = "SELECT directory FROM session WHERE id = ?";
            let Some(row) = database.rows(sql, [stored.info["id"].text()])?.pop() else {
                continue;
            };
            if cwd.is_none_or(|cwd| row["directory"] == cwd) {
                return Ok(Some(Rows::Present));
            }
            // It would run in its old folder. An import, even of no messages, moves it to this one.
            stored.messages.clear();
        }
        Ok(Some(Rows::Import {
            command: vec!["opencode".into(), "import".into()],
            document: stored.document().to_string(),
        }))
    }

    fn resume_command(&self, session: &Session, _: &str) -> Option<Vec<String>> {
        Some(vec![
            "opencode".into(),
            "--session".into(),
            session.native_id().into(),
        ])
    }
}
