//! Puts a session's rows back into the agent's database, and reopens it there.

use std::path::Path;

use rusqlite::types::Value as SqlValue;
use rusqlite::{Connection, TransactionBehavior};
use serde_json::Value;

use super::StateDb;
use crate::agents::support::database::{Tables, database_of};
use crate::agents::support::json::Lenient;
use crate::agents::{Files, Restorer, Rows, is_safe_id};
use crate::error::{Error, Result};
use crate::files;
use crate::model::{Agent, Session};

impl Restorer for StateDb {
    /// Only memories are files.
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
        for name in files.transcripts() {
            if let Some(database) = database_of(&name) {
                let (tables, _) = Tables::read(files, &name)?;
                return restore(&mut open(root, database)?, &tables).map(Some);
            }
        }
        Ok(None)
    }

    fn resume_command(&self, session: &Session, transcript: &str) -> Option<Vec<String>> {
        // Memories are archived as a session, but the agent has none to reopen.
        database_of(transcript)?;
        let mut words: Vec<&str> = vec![session.agent().into()];
        if let Some(profile) = profile_of(transcript) {
            words.extend(["--profile", profile]);
        }
        match session.agent() {
            Agent::Hermes => words.extend(["chat", "-r"]),
            _ => words.push("--session"),
        }
        words.push(session.native_id());
        Some(words.into_iter().map(String::from).collect())
    }
}

fn profile_of(transcript: &str) -> Option<&str> {
    let profile = transcript.strip_prefix("profiles/")?.split('/').next()?;
    is_safe_id(profile).then_some(profile)
}

fn open(root: &Path, database: &str) -> Result<Connection> {
    let path = root.join(database);
    if !files::stays_inside(database) || !path.is_file() {
        return Err(Error::unavailable(
            format!(
                "there is no database at {} to put the session back into",
                path.display()
            ),
            "start the agent once, or continue elsewhere with `resume --to AGENT`",
        ));
    }
    files::refuse_special_side_files(&path)?;
    Ok(Connection::open(&path)?)
}

fn restore(connection: &mut Connection, tables: &Tables) -> Result<Rows> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let has_session = |column: &str, value: &Value| {
        let sql = format!("SELECT 1 FROM sessions WHERE {column} = ?");
        transaction.prepare(&sql)?.exists([value.text()])
    };
    let mut session = tables.one("sessions").clone();
    if has_session("id", &session["id"])? {
        return Ok(Rows::Present);
    }
    remove_dangling_references(&transaction, &mut session)?;
    // Titles are unique.
    if has_session("title", &session["title"])? {
        remove_field(&mut session, "title");
    }
    insert(&transaction, "sessions", &session)?;
    for message in tables.all("messages") {
        insert(&transaction, "messages", message)?;
    }
    transaction.commit()?;
    Ok(Rows::Restored)
}

/// The agent may also have deleted what a session refers to: its parent, or its system prompt,
/// which the agent then builds anew.
fn remove_dangling_references(connection: &Connection, session: &mut Value) -> Result<()> {
    let sql = r#"SELECT "from", "table", coalesce("to", 'id') FROM pragma_foreign_key_list('sessions')
        UNION SELECT 'parent_session_id', 'sessions', 'id'"#;
    let mut references = connection.prepare(sql)?;
    for reference in references.query_map([], |row| row.try_into())? {
        let (column, table, key): (String, String, String) = reference?;
        let sql = format!(
            "SELECT 1 FROM {} WHERE {} = ?",
            quoted(&table),
            quoted(&key)
        );
        if !connection
            .prepare(&sql)?
            .exists([sql_value(&session[&column])])?
        {
            remove_field(session, &column);
        }
    }
    Ok(())
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

fn remove_field(row: &mut Value, column: &str) {
    if let Some(fields) = row.as_object_mut() {
        fields.shift_remove(column);
    }
}

/// Inserts the fields of a row that this version of the table has columns for.
fn insert(connection: &Connection, table: &str, row: &Value) -> Result<()> {
    let mut names = Vec::new();
    let mut values = Vec::new();
    let mut columns = connection.prepare_cached("SELECT name FROM pragma_table_info(?)")?;
    for column in columns.query_map([table], |column| column.get::<_, String>(0))? {
        let column = column?;
        if let Some(value) = row.get(&column) {
            names.push(quoted(&column));
            values.push(sql_value(value));
        }
    }
    let places = vec!["?"; names.len()].join(", ");
    let names = names.join(", ");
    let sql = format!("INSERT INTO {table} ({names}) VALUES ({places})");
    connection.execute(&sql, rusqlite::params_from_iter(values))?;
    Ok(())
}

fn sql_value(value: &Value) -> SqlValue {
    if let Some(integer) = value.as_i64() {
        SqlValue::Integer(integer)
    } else if let Some(real) = value.as_f64() {
        SqlValue::Real(real)
    } else {
        SqlValue::Text(value.verbatim())
    }
}
