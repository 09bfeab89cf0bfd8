//! How the model's types are held in columns.

use rusqlite::ToSql;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSqlOutput, ValueRef};

use super::{Fingerprint, OriginalId, SessionRow, TextId};
use crate::model::{
    Agent, ChangeKind, Digest, Kind, Latest, MessageKey, ReaderVersion, Relation, SessionId,
    Timestamp, Tokens, is_default,
};

macro_rules! column {
    ($type:ty, $stored:ty, $store:expr, $load:expr) => {
        impl ToSql for $type {
            fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
                let store: fn(&$type) -> $stored = $store;
                Ok(store(self).into())
            }
        }

        impl FromSql for $type {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                let load: fn(ValueRef<'_>) -> FromSqlResult<$type> = $load;
                load(value)
            }
        }
    };
}

macro_rules! names {
    ($($type:ty),*) => {$(
        column!($type, &'static str, |name| name.into(), |value| value.as_str()?.parse().map_err(FromSqlError::other));
    )*};
}

macro_rules! hashes {
    ($($type:ty),*) => {$(
        column!($type, i64, |hash| hash.0.cast_signed(), |value| Ok(Self(value.as_i64()?.cast_unsigned())));
    )*};
}

macro_rules! small_numbers {
    ($($type:ty),*) => {$(
        column!($type, u32, |id| id.0, |value| u32::column_result(value).map(Self));
    )*};
}

names!(Kind, Relation, ChangeKind);
column!(Agent, &'static str, |agent| agent.into(), |value| {
    Agent::named(value.as_str()?).ok_or(FromSqlError::InvalidType)
});
hashes!(MessageKey, Fingerprint);
small_numbers!(SessionRow, TextId, OriginalId, ReaderVersion);
column!(SessionId, String, |id| id.to_string(), |value| value
    .as_str()?
    .parse()
    .map_err(FromSqlError::other));
column!(Timestamp, i64, |time| time.millis(), |value| value
    .as_i64()
    .map(Timestamp::from_millis));
column!(Digest, Vec<u8>, |digest| digest.0.to_vec(), |value| {
    FromSql::column_result(value).map(Digest)
});

/// Reads a row's columns from left to right, so that a long list needs no positions.
pub struct Columns<'a> {
    row: &'a rusqlite::Row<'a>,
    /// Of the next column.
    pub position: usize,
}

impl<'a> Columns<'a> {
    pub fn of(row: &'a rusqlite::Row<'a>) -> Self {
        Self { row, position: 0 }
    }

    pub fn read<T: FromSql>(&mut self) -> rusqlite::Result<T> {
        self.position += 1;
        self.row.get(self.position - 1)
    }

    /// Four columns: input, output, cache read and cache write.
    pub fn tokens(&mut self) -> rusqlite::Result<Tokens> {
        Ok(Tokens::new(
            self.read()?,
            self.read()?,
            self.read()?,
            self.read()?,
        ))
    }

    /// Two columns: a value, and the time that it was set.
    pub fn latest<T: FromSql>(&mut self) -> rusqlite::Result<Latest<T>> {
        Ok(Latest {
            value: self.read()?,
            at: self.read()?,
        })
    }

    /// A column that [`to_json`] wrote.
    pub fn json<T: serde::de::DeserializeOwned + Default>(&mut self) -> rusqlite::Result<T> {
        let json: Option<String> = self.read()?;
        let value = json.and_then(|json| serde_json::from_str(&json).ok());
        Ok(value.unwrap_or_default())
    }
}

/// A value as JSON, or NULL for the default.
pub fn to_json<T: serde::Serialize + Default + PartialEq>(value: &T) -> Option<String> {
    if is_default(value) {
        return None;
    }
    serde_json::to_string(value).ok()
}

/// SQL for the last activity of `sessions s` that is not dated in the future, or NULL if it has
/// none. It is worked out at each reading, since the wrong clock may be this machine's own.
pub fn credible_activity() -> String {
    let tolerance = Timestamp::CLOCK_TOLERANCE_MILLIS;
    let horizon = format!("(unixepoch() * 1000 + {tolerance})");
    format!(
        "CASE WHEN s.last_active > {horizon} THEN coalesce(
            (SELECT max(time) FROM messages WHERE time <= {horizon} AND session IN
                (SELECT s.row UNION ALL SELECT row FROM sessions WHERE owner = s.id)),
            iif(s.started <= {horizon}, s.started, NULL))
        ELSE s.last_active END"
    )
}

/// SQL that is true where `id_column` holds the id of one of the user's own sessions. Those ids
/// are even, which shows in the last of their 16 hexadecimal digits.
pub fn is_own_session(id_column: &str) -> String {
    format!("(instr('02468ace', substr({id_column}, 16)) > 0)")
}
