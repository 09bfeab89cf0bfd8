//! EdgeCrab and Hermes, whose `state.db` files have nearly the same tables.

mod align;
mod read;

use std::path::Path;

use serde_json::{Value, json};

use super::support::database::{Database, Tables, database_of};
use super::support::json::Lenient;
use super::tools::ToolKind;
use super::{Descriptor, Dump, Files, Place, Probe, Reader, Restorer, Rows, Sink, Source, Walk};
use crate::error::{Error, Result};
use crate::files;
use crate::model::{Agent, Session};

pub static EDGECRAB: Descriptor = Descriptor {
    executable: Some("edgecrab"),
    place: Some(Place {
        overrides: &[("EDGECRAB_HOME", "")],
        ..Place::in_home(".edgecrab")
    }),
    tools: TOOLS,
    reader_version: 0,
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
    tools: TOOLS,
    reader_version: 0,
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
];

struct StateDb;

impl Reader for StateDb {
    fn discover(&self, agent: Agent, walk: &mut Walk) {
        let profiles = walk
            .list("profiles")
            .folders
            .into_iter()
            .map(|folder| folder + "/");
        for folder in [String::new()].into_iter().chain(profiles) {
            walk.sources.extend(Source::database(
                agent,
                &walk.root,
                &format!("{folder}state.db"),
            ));
            let memories = walk.side_files(&format!("{folder}memories"));
            if agent == Agent::Edgecrab && !memories.is_empty() {
                walk.found(
                    agent,
                    memories.into_iter().map(|file| file.transcript()).collect(),
                );
            }
        }
    }

    fn recognise(&self, path: &Path, probe: &Probe) -> Option<Source> {
        if !probe.has_tables(&["schema_version", "sessions", "messages"]) {
            return None;
        }
        let is_hermes = Database::open(path)
            .ok()?
            .rows("SELECT active FROM messages LIMIT 0", [])
            .is_ok();
        let place = Source::single(Agent::Edgecrab, path, &["profiles"])?;
        Source::database(
            if is_hermes || probe.has_tables(&["state_meta"]) {
                Agent::Hermes
            } else {
                Agent::Edgecrab
            },
            &place.root,
            place.name(),
        )
    }

    fn dump(&self, source: &Source, dump: &mut Dump) -> Result<()> {
        let database = Database::open(&source.path(source.name()))?;
        let sessions = database.rows("SELECT * FROM sessions", [])?;
        for session in &sessions {
            let id = session["id"].verbatim();
            let sql = "SELECT count(*), max(id), total(timestamp), total(octet_length(content)) FROM messages WHERE session_id = ?";
            dump.session(
                source,
                &id,
                &json!([session, database.rows(sql, [&id])?]),
                || {
                    let mut rows = Vec::new();
                    for mut message in database.rows(
                        "SELECT * FROM messages WHERE session_id = ? ORDER BY id",
                        [&id],
                    )? {
                        // Row ids change at every save. Without them, generations share all that did not change.
                        message
                            .as_object_mut()
                            .and_then(|fields| fields.shift_remove("id"));
                        rows.push(("messages", message));
                    }
                    rows.push(("sessions", session.clone()));
                    let parent = sessions
                        .iter()
                        .find(|parent| parent["id"] == session["parent_session_id"]);
                    let needed = |(column, _): &(&String, &Value)| {
                        column.ends_with("_tokens") || *column == "cwd"
                    };
                    let facts = parent.and_then(Value::as_object).map(|row| {
                        row.iter()
                            .filter(needed)
                            .map(|(k, v)| (k.clone(), v.clone()))
                    });
                    rows.extend(facts.map(|facts| ("parent", Value::Object(facts.collect()))));
                    Ok(rows)
                },
            )?;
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

    fn retention(&self, agent: Agent, _: &Path) -> String {
        match agent {
            Agent::Edgecrab => "destroys older messages whenever it compacts: import often",
            _ => "keeps sessions, unless its automatic pruning is on",
        }
        .into()
    }

    #[cfg(fuzzing)]
    fn typical_name(&self) -> &'static str {
        "state.db.rows/1.jsonl"
    }
}

impl Restorer for StateDb {
    fn destination(&self, _: &Path, name: &str, _: Option<&str>) -> Option<String> {
        name.split('/')
            .any(|part| part == "memories")
            .then(|| name.into())
    }

    fn has_database(&self) -> bool {
        true
    }

    fn restore_rows(
        &self,
        root: &Path,
        files: &dyn Files,
        _: Option<&str>,
    ) -> Result<Option<Rows>> {
        let names = files.transcripts();
        let Some((name, database)) = names
            .iter()
            .find_map(|name| Some((name, database_of(name)?)))
        else {
            return Ok(None);
        };
        let (path, (tables, _)) = (root.join(database), Tables::read(files, name)?);
        if !files::stays_inside(database) || !path.is_file() {
            let problem = format!(
                "there is no database at {} to put the session back into",
                path.display()
            );
            return Err(Error::unavailable(
                problem,
                "start the agent once, or continue elsewhere with `resume --to AGENT`",
            ));
        }
        let mut connection = rusqlite::Connection::open(&path)?;
        let transaction =
            connection.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
        let has = |column: &str, value: &Value| {
            transaction
                .prepare(&format!("SELECT 1 FROM sessions WHERE {column} = ?"))?
                .exists([value.text()])
        };
        let mut session = tables.one("sessions").clone();
        if has("id", &session["id"])? {
            return Ok(Some(Rows::Present));
        }
        // The parent is a foreign key, and titles are unique.
        let (has_parent, is_title_free) = (
            has("id", &session["parent_session_id"])?,
            !has("title", &session["title"])?,
        );
        if let Some(fields) = session.as_object_mut() {
            fields.retain(|column, _| {
                (has_parent || column != "parent_session_id")
                    && (is_title_free || column != "title")
            });
        }
        insert(&transaction, "sessions", &session)?;
        tables
            .all("messages")
            .iter()
            .try_for_each(|row| insert(&transaction, "messages", row))?;
        transaction.commit()?;
        Ok(Some(Rows::Restored))
    }

    fn resume_command(&self, session: &Session, transcript: &str) -> Option<Vec<String>> {
        database_of(transcript)?;
        let profile = transcript
            .strip_prefix("profiles/")
            .and_then(|rest| rest.split('/').next())
            .filter(|name| super::is_safe_id(name));
        let mut words = vec![session.agent().into()];
        words.extend(
            profile
                .into_iter()
                .flat_map(|profile| ["--profile", profile]),
        );
        words.extend(if session.agent() == Agent::Hermes {
            &["chat", "-r"][..]
        } else {
            &["--session"]
        });
        Some(
            words
                .into_iter()
                .chain([session.native_id()])
                .map(Into::into)
                .collect(),
        )
    }
}

/// Inserts the fields of a row that this version of the table has columns for.
fn insert(connection: &rusqlite::Connection, table: &str, row: &Value) -> Result<()> {
    let mut columns = connection.prepare_cached("SELECT name FROM pragma_table_info(?)")?;
    let mut columns: Vec<String> = columns
        .query_map([table], |column| column.get(0))?
        .collect::<Result<_, _>>()?;
    columns.retain(|column| row.get(column).is_some());
    let values = columns.iter().map(|column| -> rusqlite::types::Value {
        let value = &row[column];
        value
            .as_i64()
            .map(Into::into)
            .or(value.as_f64().map(Into::into))
            .unwrap_or_else(|| value.verbatim().into())
    });
    let names: Vec<_> = columns
        .iter()
        .map(|column| format!("\"{}\"", column.replace('"', "\"\"")))
        .collect();
    let sql = format!(
        "INSERT INTO {table} ({}) VALUES ({})",
        names.join(", "),
        vec!["?"; names.len()].join(", ")
    );
    connection.execute(&sql, rusqlite::params_from_iter(values))?;
    Ok(())
}
