//! Sums over the `requests` table.

use rusqlite::params_from_iter;

use super::columns::Columns;
use super::replays::IS_COUNTED;
use super::sessions::condition;
use super::{Db, Depth};
use crate::error::Result;
use crate::model::{Filter, SessionId, Timestamp, Tokens};

/// The requests of one session to one model within one quarter of an hour, which is fine enough
/// for the days of any time zone.
pub struct UsageSlice {
    pub session: SessionId,
    /// `None` where the requests name none.
    pub model: Option<String>,
    /// Of the first of them.
    pub time: Timestamp,
    pub tokens: Tokens,
}

impl Db {
    /// The requests made in `period` by the sessions that `filter` selects. Those that count in
    /// another session are left out.
    pub fn usage(
        &self,
        filter: &Filter,
        period: std::ops::Range<Timestamp>,
    ) -> Result<Vec<UsageSlice>> {
        const QUARTER_HOUR_MILLIS: u32 = 15 * 60 * 1000;
        let (condition, values) = condition(filter, Depth::WithSubagents);
        let since = period.start.millis();
        let until = period.end.millis();
        let sql = format!(
            "SELECT s.id, r.model, min(r.time),
                sum(r.input), sum(r.output), sum(r.cache_read), sum(r.cache_write)
            FROM sessions s JOIN requests r ON r.session = s.row
            WHERE {condition} AND {IS_COUNTED} AND r.time >= {since} AND r.time < {until}
            GROUP BY s.row, r.model, r.time / {QUARTER_HOUR_MILLIS}"
        );
        self.all(&sql, params_from_iter(values), |row| {
            let mut columns = Columns::of(row);
            Ok(UsageSlice {
                session: columns.read()?,
                model: columns.read()?,
                time: columns.read()?,
                tokens: columns.tokens()?,
            })
        })
    }
}
