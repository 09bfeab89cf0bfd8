//! Totals over many sessions.

use rusqlite::params_from_iter;

use super::packs::STORED_BYTES;
use super::sessions::condition;
use super::{Db, Depth};
use crate::error::Result;
use crate::model::{Filter, SessionId, Timestamp};

const QUARTER_HOUR_MILLIS: u32 = 15 * 60 * 1000;

impl Db {
    /// The bytes that each session's originals and texts take, without the index.
    pub fn sizes(&self, filter: &Filter) -> Result<Vec<(SessionId, u64)>> {
        let (condition, values) = condition(filter, Depth::WithSubagents);
        let sql = format!(
            "SELECT s.id,
                 (SELECT coalesce(sum(length(b.data)), 0) FROM blobs b WHERE b.id IN
                     (SELECT c.blob FROM originals o JOIN chunks c ON c.original = o.id
                      WHERE o.session = s.row))
                 + (SELECT coalesce(sum({STORED_BYTES}), 0) FROM texts t WHERE t.id IN
                     (SELECT text FROM messages WHERE session = s.row))
             FROM sessions s WHERE {condition}"
        );
        self.all(&sql, params_from_iter(values), |row| Ok(row.try_into()?))
    }

    /// The number of messages in each quarter of an hour, which is fine enough for the days of any
    /// time zone.
    pub fn activity(&self, filter: &Filter) -> Result<Vec<(Timestamp, u64)>> {
        let (condition, values) = condition(filter, Depth::WithSubagents);
        let sql = format!(
            "SELECT m.time / {QUARTER_HOUR_MILLIS} * {QUARTER_HOUR_MILLIS} AS quarter, count(*)
             FROM sessions s JOIN messages m ON m.session = s.row
             WHERE {condition} AND NOT m.inherited
             AND m.kind NOT IN ('context', 'title', 'snapshot')
             GROUP BY quarter"
        );
        self.all(&sql, params_from_iter(values), |row| Ok(row.try_into()?))
    }
}
