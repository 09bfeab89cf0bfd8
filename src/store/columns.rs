//! How the model's types are held in columns.

use rusqlite::ToSql;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSqlOutput, ValueRef};

use super::{Fingerprint, OriginalId, SessionRow, TextId};
use crate::model::{
    Agent, ChangeKind, Digest, Kind, MessageKey, Relation, SessionId, Timestamp, Tokens,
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

macro_rules! row_ids {
    ($($type:ty),*) => {$(
        column!($type, u32, |id| id.0, |value| u32::column_result(value).map(Self));
    )*};
}

names!(Kind, Relation, ChangeKind);
column!(Agent, &'static str, |agent| agent.into(), |value| {
    Agent::named(value.as_str()?).ok_or(FromSqlError::InvalidType)
});
hashes!(MessageKey, Fingerprint);
row_ids!(SessionRow, TextId, OriginalId);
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

/// Reads four columns of token counts, starting at `first`.
pub fn tokens(row: &rusqlite::Row, first: usize) -> rusqlite::Result<Tokens> {
    Ok(Tokens::new(
        row.get(first)?,
        row.get(first + 1)?,
        row.get(first + 2)?,
        row.get(first + 3)?,
    ))
}

/// A value as JSON, or NULL for the default.
pub fn to_json<T: serde::Serialize + Default + PartialEq>(value: &T) -> Option<String> {
    (*value != T::default())
        .then(|| serde_json::to_string(value).ok())
        .flatten()
}

pub fn from_json<T: serde::de::DeserializeOwned + Default>(json: Option<String>) -> T {
    json.and_then(|json| serde_json::from_str(&json).ok())
        .unwrap_or_default()
}
