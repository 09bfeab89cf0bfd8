//! Other agents' databases. A session's rows become JSON lines, `{"table": …, "row": {…}}`, which
//! are its original.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};
use serde_json::{Value, json};

use super::json::{Lenient, to_lines};
use super::lines::{self, Outcome, Passed};
use super::source::{Source, SourceFile};
use crate::agents::{Files, is_safe_id};
use crate::error::{Error, Result};
use crate::files;
use crate::model::Digest;

/// A read-only snapshot.
pub struct Database {
    connection: Connection,
    path: PathBuf,
    /// The file's state, where it was opened without locks because no agent had it open.
    unlocked_at: Option<FileState>,
}

#[derive(PartialEq)]
struct FileState {
    size: u64,
    modified: SystemTime,
}

fn state_of(path: &Path) -> Option<FileState> {
    let metadata = path.metadata().ok()?;
    Some(FileState {
        size: metadata.len(),
        modified: metadata.modified().ok()?,
    })
}

impl Database {
    pub fn open(path: &Path) -> Result<Self> {
        let state = state_of(path);
        let uri = files::sqlite_uri(path);
        let is_unlocked = uri.ends_with("immutable=1");
        let connection = Connection::open_with_flags(
            &uri,
            OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI,
        )?;
        connection.execute_batch("PRAGMA trusted_schema = OFF; BEGIN")?;
        Ok(Self {
            connection,
            path: path.into(),
            unlocked_at: if is_unlocked { state } else { None },
        })
    }

    pub fn tables(&self) -> Result<Vec<String>> {
        let rows = self.rows("SELECT name FROM sqlite_schema WHERE type = 'table'", [])?;
        Ok(rows.iter().map(|row| row["name"].verbatim()).collect())
    }

    /// Rows as objects, without their NULLs, so that readers need not know which columns a version
    /// has.
    pub fn rows(&self, sql: &str, params: impl rusqlite::Params) -> Result<Vec<Value>> {
        let mut statement = self.connection.prepare_cached(sql)?;
        let names: Vec<String> = statement.column_names().map(Into::into).collect();
        let read = |row: &rusqlite::Row| {
            let mut object = serde_json::Map::new();
            for (index, name) in names.iter().enumerate() {
                let value = match row.get_ref(index)? {
                    ValueRef::Null => continue,
                    ValueRef::Integer(number) => json!(number),
                    ValueRef::Real(number) => json!(number),
                    ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
                        json!(String::from_utf8_lossy(bytes))
                    }
                };
                object.insert(name.clone(), value);
            }
            Ok(Value::Object(object))
        };
        let rows = statement
            .query_map(params, read)?
            .collect::<rusqlite::Result<_>>();
        if self.unlocked_at.is_some() && self.unlocked_at != state_of(&self.path) {
            return Err(Error::busy(
                "it changed while it was being read",
                "the next import will read it",
            ));
        }
        Ok(rows?)
    }
}

/// How many rows the tables have whose names speak of conversations, known to a reader or not.
pub fn count_history_rows(path: &Path) -> Result<u64> {
    const WORDS: [&str; 7] = [
        "session",
        "message",
        "conversation",
        "thread",
        "chat",
        "transcript",
        "turn",
    ];
    /// These say how a session is run. They come and go while nothing is said in it.
    const OTHER_WORDS: [&str; 4] = ["inbox", "input", "lease", "lock"];
    let database = Database::open(path)?;
    // That leaves out the tables of full-text indexes.
    let sql = "SELECT name FROM pragma_table_list WHERE type = 'table'";
    let mut total = 0;
    for table in database.rows(sql, [])? {
        let name = table["name"].text().to_ascii_lowercase();
        let has_word = |word: &&str| name.split('_').any(|part| part.starts_with(word));
        if WORDS.iter().any(has_word) && !OTHER_WORDS.iter().any(has_word) {
            let sql = format!(
                "SELECT count(*) AS n FROM \"{}\"",
                name.replace('"', "\"\"")
            );
            let rows = database.rows(&sql, [])?;
            total += rows.first().map_or(0, |row| row["n"].count());
        }
    }
    Ok(total)
}

/// Receives the sessions of a database.
pub struct Dump<'a> {
    /// Given a session's name and a digest of its state, says whether it has changed since it was
    /// last read.
    pub wants: &'a dyn Fn(&str, Digest) -> bool,
    pub take: &'a mut dyn FnMut(Source, Digest) -> Result<()>,
}

impl Dump<'_> {
    /// Passes on one session, if its `state` has changed. `rows` are then asked for, each with its
    /// table.
    pub fn session(
        &mut self,
        source: &Source,
        id: &str,
        state: &Value,
        rows: impl FnOnce() -> Result<Vec<(&'static str, Value)>>,
    ) -> Result<()> {
        let name = rows_name(source.name(), id);
        let state = Digest::of(state.to_string().as_bytes());
        if !(self.wants)(&name, state) {
            return Ok(());
        }
        let file = SourceFile::in_memory(name, true, rows_text(rows()?));
        (self.take)(Source::new(source.agent, &source.root, vec![file]), state)
    }
}

/// The name of a session's rows, as if they were a file in a folder beside the database.
pub fn rows_name(database: &str, id: &str) -> String {
    let stem = if is_safe_id(id) {
        id.into()
    } else {
        Digest::of(id.as_bytes()).to_string()
    };
    format!("{database}.rows/{stem}.jsonl")
}

/// The database that [`rows_name`] was given.
pub fn database_of(rows_name: &str) -> Option<&str> {
    Some(rows_name.rsplit_once(".rows/")?.0)
}

pub fn rows_text(rows: impl IntoIterator<Item = (&'static str, Value)>) -> String {
    to_lines(
        rows.into_iter()
            .map(|(table, row)| json!({ "table": table, "row": row })),
    )
}

/// Rows read back from their lines.
#[derive(Default)]
pub struct Tables(foldhash::HashMap<String, Vec<Value>>);

impl Tables {
    pub fn read(files: &dyn Files, name: &str) -> Result<(Self, Passed)> {
        let mut tables = Self::default();
        let passed = lines::each_record(files, name, |line| {
            let Ok(mut record @ Value::Object(_)) = serde_json::from_str(line) else {
                return Ok(Outcome::Invalid);
            };
            tables
                .0
                .entry(record["table"].verbatim())
                .or_default()
                .push(record["row"].take());
            Ok(Outcome::Read)
        })?;
        Ok((tables, passed))
    }

    pub fn all(&self, table: &str) -> &[Value] {
        self.0.get(table).map_or(&[], Vec::as_slice)
    }

    pub fn one(&self, table: &str) -> &Value {
        self.all(table).first().unwrap_or(&Value::Null)
    }
}
