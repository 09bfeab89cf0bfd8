//! One connection, on which nothing waits for ever.

use std::cell::Cell;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::runtime::Runtime;
use tokio_postgres::config::SslMode;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{FromSql, ToSql, Type};
use tokio_postgres::{Client, NoTls};

use super::address::Address;
use super::tls;
use crate::error::{Error, Result};
use crate::model::Timestamp;
use crate::text::one_line;

/// How long the server gets to let us in, and then to answer each statement.
#[derive(Clone, Copy)]
pub struct Patience {
    connecting: Duration,
    answering: Duration,
}

impl Patience {
    /// For a person who waits for a list, and can be given their own sessions.
    pub const SHORT: Self = Self {
        connecting: Duration::from_millis(1500),
        answering: Duration::from_secs(15),
    };
    /// For work that is of no use without the server. A hosted one may first have to wake up.
    pub const LONG: Self = Self {
        connecting: Duration::from_secs(15),
        answering: Duration::from_secs(300),
    };
}

pub struct Server {
    client: Client,
    driver: Driver,
    patience: Patience,
    /// The login role, which is the author of all that is sent.
    pub member: String,
    unreadable_rows: Cell<usize>,
}

/// A parameter of a statement.
#[derive(Clone)]
pub(super) enum Value {
    Text(String),
    Texts(Vec<String>),
    Number(i64),
    Numbers(Vec<i64>),
}

impl Value {
    pub fn text(text: impl ToString) -> Self {
        Self::Text(text.to_string())
    }

    pub fn texts(texts: impl IntoIterator<Item = impl ToString>) -> Self {
        Self::Texts(texts.into_iter().map(|text| text.to_string()).collect())
    }

    /// For `to_timestamp($1 / 1000.0)`.
    pub fn time(time: Timestamp) -> Self {
        Self::Number(time.millis())
    }

    pub fn json(value: &impl Serialize) -> Self {
        Self::Text(serde_json::to_string(value).unwrap_or_default())
    }

    fn typed(&self) -> (&(dyn ToSql + Sync), Type) {
        match self {
            Self::Text(text) => (text, Type::TEXT),
            Self::Texts(texts) => (texts, Type::TEXT_ARRAY),
            Self::Number(number) => (number, Type::INT8),
            Self::Numbers(numbers) => (numbers, Type::INT8_ARRAY),
        }
    }
}

pub(super) struct Row(tokio_postgres::Row);

impl Row {
    pub fn get<'a, T: FromSql<'a>>(&'a self, column: usize) -> Result<T> {
        self.0.try_get(column).map_err(failure)
    }
}

impl Server {
    pub fn connect(address: &Address, patience: Patience) -> Result<Self> {
        let config = &address.config;
        let tls = match config.get_ssl_mode() {
            SslMode::Disable => None,
            _ => Some(tls::connector(address.root_certificates.as_deref())?),
        };
        let driver = Driver::new()?;
        let (client, member) = driver.within(patience.connecting, async {
            let client = if let Some(tls) = tls {
                let (client, connection) = config.connect(tls).await?;
                tokio::spawn(connection);
                client
            } else {
                let (client, connection) = config.connect(NoTls).await?;
                tokio::spawn(connection);
                client
            };
            // A pooler lets us in although its server is away, so the wait includes an answer.
            let rows = client.query_typed("SELECT session_user::text", &[]).await?;
            let member = rows.first().map(|row| row.try_get(0)).transpose()?;
            Ok((client, member.unwrap_or_default()))
        })?;
        Ok(Self {
            client,
            driver,
            patience,
            member,
            unreadable_rows: Cell::new(0),
        })
    }

    /// Runs statements that have no parameters.
    pub(super) fn run(&self, sql: &str) -> Result<()> {
        let work = self.client.batch_execute(sql);
        self.driver.within(self.patience.answering, work)
    }

    /// Takes one round trip, and leaves no prepared statement behind in a pooler's connection.
    pub(super) fn rows(&self, sql: &str, values: &[Value]) -> Result<Vec<Row>> {
        let values: Vec<_> = values.iter().map(Value::typed).collect();
        let work = self.client.query_typed(sql, &values);
        let rows = self.driver.within(self.patience.answering, work)?;
        Ok(rows.into_iter().map(Row).collect())
    }

    /// Rows by the names of their columns. A member can write anything into their own, so one that
    /// does not fit is counted, and does not cost the others.
    pub(super) fn records<T: DeserializeOwned>(
        &self,
        sql: &str,
        values: &[Value],
    ) -> Result<Vec<T>> {
        let sql = format!("SELECT row_to_json(record)::text FROM ({sql}) record");
        let mut records = Vec::new();
        for row in self.rows(&sql, values)? {
            match serde_json::from_str(row.get(0)?) {
                Ok(record) => records.push(record),
                Err(_) => self.note_unreadable_row(),
            }
        }
        Ok(records)
    }

    pub(super) fn note_unreadable_row(&self) {
        self.unreadable_rows.set(self.unreadable_rows.get() + 1);
    }

    /// How many were passed over since this was last asked.
    pub fn take_unreadable_rows(&self) -> usize {
        self.unreadable_rows.take()
    }

    /// All of `work` or none of it. If this process dies or stalls, the server takes it back.
    pub fn write<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let begin = "BEGIN ISOLATION LEVEL READ COMMITTED;
            SET LOCAL idle_in_transaction_session_timeout = '10min'";
        self.transaction(begin, work)
    }

    /// Reads one snapshot, which a replica can give too.
    pub fn read<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        // With a LIMIT, the planner would read every row in the hope of an early match. With little
        // memory, it would check every candidate's terms again.
        let begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL jit = off;
            SET LOCAL enable_seqscan = off; SET LOCAL work_mem = '64MB'";
        self.transaction(begin, work)
    }

    fn transaction<T>(&self, begin: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.run(begin)?;
        let outcome = work();
        match &outcome {
            Ok(_) => self.run("COMMIT")?,
            Err(_) => {
                // The first failure says more, and a server that is gone has rolled back anyway.
                let rollback = self.client.batch_execute("ROLLBACK");
                let _ = self.driver.within(Patience::SHORT.connecting, rollback);
            }
        }
        outcome
    }
}

/// Runs the asynchronous driver for a caller that simply waits.
struct Driver(Option<Runtime>);

impl Driver {
    fn new() -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build();
        let runtime = runtime.map_err(|cause| Error::unavailable(cause.to_string(), ""))?;
        Ok(Self(Some(runtime)))
    }

    fn within<T: Send>(
        &self,
        limit: Duration,
        work: impl Future<Output = Result<T, tokio_postgres::Error>> + Send,
    ) -> Result<T> {
        let limited = async { tokio::time::timeout(limit, work).await.ok() };
        let run = || self.0.as_ref()?.block_on(limited);
        // The MCP server calls from within a runtime of its own, whose thread cannot enter ours.
        let outcome = std::thread::scope(|scope| scope.spawn(run).join().ok().flatten());
        let silence = || {
            let seconds = limit.as_secs_f32();
            Error::unavailable(
                format!("the team's server did not answer in {seconds} s"),
                "",
            )
        };
        outcome.ok_or_else(silence)?.map_err(failure)
    }
}

impl Drop for Driver {
    /// Does not wait for a name that is still being looked up.
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

fn failure(cause: tokio_postgres::Error) -> Error {
    let reason = match (cause.as_db_error(), std::error::Error::source(&cause)) {
        (Some(refusal), _) => refusal.message().to_owned(),
        (None, Some(source)) => format!("{cause}: {source}"),
        (None, None) => cause.to_string(),
    };
    let hint = match cause.code().cloned() {
        Some(SqlState::INSUFFICIENT_PRIVILEGE) => "a member's login needs the role sessions_member",
        Some(SqlState::READ_ONLY_SQL_TRANSACTION) => "a replica is only read; use the primary",
        _ if reason.contains("password") => "put it into ~/.pgpass, or PGPASSWORD",
        _ if reason.contains("certificate") => "name the server's authority with sslrootcert",
        _ => "",
    };
    Error::unavailable(format!("the team's server: {}", one_line(&reason)), hint)
}
