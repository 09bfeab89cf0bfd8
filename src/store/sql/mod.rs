//! A user's own SQL, over the views in `views.sql`.
//!
//! It runs on a connection of its own, which is opened read-only. That alone would still let it
//! write other files, so it must also be a statement that only reads, and may attach nothing.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use rusqlite::fallible_iterator::FallibleIterator;
use rusqlite::functions::FunctionFlags;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::types::{ToSql, ValueRef};
use rusqlite::{Batch, ErrorCode, Statement};
use serde_json::Value;

use super::{Db, Store};
use crate::error::{Error, Result};

const VIEWS: &str = include_str!("views.sql");
const VIEWS_HINT: &str = "the views are sessions, messages, requests, commands, commits and \
    file_changes; `PRAGMA table_info(messages)` lists the columns of one";

/// A view whose rows are not stored, and are worked out for a query that reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum DerivedView {
    Sessions,
    Requests,
    Commands,
    Commits,
}

/// A statement that has been found to be valid, and only to read.
pub struct UserQuery<'a> {
    db: Db,
    sql: &'a str,
    pub columns: Vec<String>,
    /// Each needs its rows before the query runs.
    pub derived_views: Vec<DerivedView>,
}

impl<'a> UserQuery<'a> {
    pub fn check(store: &Store, sql: &'a str) -> Result<Self> {
        let mut db = open_with_views(store)?;
        let derived_views = Arc::new(Mutex::new(Vec::new()));
        let noted = Arc::clone(&derived_views);
        db.0.authorizer(Some(move |context: AuthContext<'_>| {
            let mut noted = noted.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(view) = derived_view_in(&context).filter(|view| !noted.contains(view)) {
                noted.push(view);
            }
            authorize(&context.action)
        }))?;
        let statement = only_statement(&db, sql)?;
        let columns = statement.column_names().map(String::from).collect();
        drop(statement);
        // The derived views have yet to be filled.
        db.0.authorizer(None::<fn(AuthContext<'_>) -> Authorization>)?;
        let derived_views = derived_views
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone();
        Ok(Self {
            db,
            sql,
            columns,
            derived_views,
        })
    }

    /// `values` are in the order of the view's columns.
    pub fn add_row(&self, view: DerivedView, values: &[&dyn ToSql]) -> Result<()> {
        let places = vec!["?"; values.len()].join(", ");
        self.db.execute(
            &format!("INSERT INTO temp.{view} VALUES ({places})"),
            values,
        )?;
        Ok(())
    }

    pub fn each_row(&self, mut visit: impl FnMut(Vec<Value>) -> Result<()>) -> Result<()> {
        let mut statement = only_statement(&self.db, self.sql)?;
        let mut rows = statement.query([]).map_err(explain)?;
        while let Some(row) = rows.next().map_err(explain)? {
            let cells = (0..self.columns.len()).map(|column| row.get_ref(column).map(json_of));
            visit(cells.collect::<Result<_, _>>()?)?;
        }
        Ok(())
    }
}

fn open_with_views(store: &Store) -> Result<Db> {
    let texts = store.read()?;
    // An older archive that cannot be written is read through a copy, so the store's path may not do.
    let path = texts.0.path().map_or(store.path(), Path::new);
    let db = Store::open_read_only(path)?.read()?;
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
    db.0.create_scalar_function("stored_text", 1, flags, move |call| {
        let text = texts.text(call.get(0)?);
        text.map_err(|cause| rusqlite::Error::UserFunctionError(cause.into()))
    })?;
    db.0.execute_batch(VIEWS)?;
    Ok(db)
}

fn derived_view_in(context: &AuthContext<'_>) -> Option<DerivedView> {
    match context.action {
        AuthAction::Read { table_name, .. } if context.database_name != Some("main") => {
            table_name.parse().ok()
        }
        _ => None,
    }
}

/// Denies what SQLite counts as reading although it is not. A pragma acts as soon as it is parsed.
fn authorize(action: &AuthAction<'_>) -> Authorization {
    match action {
        AuthAction::Pragma { pragma_name, .. }
            if pragma_name.eq_ignore_ascii_case("table_info") =>
        {
            Authorization::Allow
        }
        AuthAction::Pragma { .. }
        | AuthAction::Attach { .. }
        | AuthAction::Detach { .. }
        | AuthAction::Transaction { .. }
        | AuthAction::Savepoint { .. } => Authorization::Deny,
        _ => Authorization::Allow,
    }
}

fn only_statement<'a>(db: &'a Db, sql: &str) -> Result<Statement<'a>> {
    let mut statements = Batch::new(&db.0, sql);
    let statement = statements.next().map_err(explain)?;
    let statement = statement.ok_or_else(|| Error::invalid("there is no query", VIEWS_HINT))?;
    if !statement.readonly() {
        return Err(only_reads());
    }
    if statements.next().map_err(explain)?.is_some() {
        return Err(Error::invalid(
            "there is more than one statement",
            "give one at a time",
        ));
    }
    Ok(statement)
}

fn only_reads() -> Error {
    Error::invalid("`sessions sql` only reads", "give a SELECT")
}

/// A mistake in the query is the user's, and no fault of the archive.
fn explain(cause: rusqlite::Error) -> Error {
    use rusqlite::Error::{InvalidParameterCount, SqlInputError, SqliteFailure};
    let message = match cause {
        SqliteFailure(error, _)
            if matches!(
                error.code,
                ErrorCode::AuthorizationForStatementDenied | ErrorCode::ReadOnly
            ) =>
        {
            return only_reads();
        }
        SqlInputError { msg, .. } => msg,
        SqliteFailure(error, Some(message)) if error.code == ErrorCode::Unknown => message,
        InvalidParameterCount(..) => "a query takes no parameters".into(),
        other => return other.into(),
    };
    Error::invalid(message, VIEWS_HINT)
}

fn json_of(value: ValueRef<'_>) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
        ValueRef::Blob(bytes) => {
            String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}"))).into()
        }
    }
}
