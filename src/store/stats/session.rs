//! One session's sums, worked out from its messages and requests.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::days::Quarter;
use super::{GroupKey, Place, Totals};
use crate::error::Result;
use crate::model::{Agent, Period, Session, SessionId, Timestamp, Tokens};
use crate::store::columns::Columns;
use crate::store::packs::STORED_BYTES;
use crate::store::replays::IS_COUNTED;
use crate::store::{Db, SessionRow};

/// All that an overview needs of a session. Its JSON form is stored.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct SessionSums {
    pub id: SessionId,
    /// The top-level session that its bytes count for, which may be itself.
    pub family: SessionId,
    pub agent: Agent,
    pub place: Place,
    /// Its latest model, or empty.
    pub model: String,
    pub is_conversation: bool,
    pub messages: u64,
    pub bytes: u64,
    /// By the model that answered.
    pub tokens: BTreeMap<String, Tokens>,
    /// Its messages and events, without those that it inherited.
    pub activity: BTreeMap<Quarter, u32>,
    /// Of the messages and requests that were summed.
    pub earliest: Option<Timestamp>,
    pub latest: Option<Timestamp>,
}

impl SessionSums {
    /// What the session adds to each group.
    pub fn shares(&self) -> impl Iterator<Item = (GroupKey, Totals)> {
        let own = Totals {
            sessions: self.is_conversation.into(),
            messages: self.messages,
            tokens: Tokens::default(),
            bytes: self.bytes,
        };
        let mut by_model = BTreeMap::from([(&self.model, own)]);
        for (model, tokens) in &self.tokens {
            by_model.entry(model).or_default().tokens = tokens.clamped();
        }
        by_model.into_iter().map(|(model, totals)| {
            let key = GroupKey {
                agent: self.agent,
                place: self.place.clone(),
                model: model.clone(),
            };
            (key, totals)
        })
    }

    /// Tokens that name no model count under the session's.
    fn add_tokens(&mut self, model: Option<String>, tokens: Tokens) {
        let model = model.unwrap_or_else(|| self.model.clone());
        let sum = self.tokens.entry(model).or_default();
        *sum = sum.plus(tokens);
    }

    fn span(&mut self, time: Timestamp) {
        self.earliest = Some(self.earliest.map_or(time, |earliest| earliest.min(time)));
        self.latest = self.latest.max(Some(time));
    }
}

impl Db {
    /// The bytes that a session's originals and texts take, without the index.
    pub(super) fn session_bytes(&self, row: SessionRow) -> Result<u64> {
        let sql = format!(
            "SELECT
            (SELECT coalesce(sum(length(b.data)), 0) FROM blobs b WHERE b.id IN
                (SELECT c.blob FROM originals o JOIN chunks c ON c.original = o.id
                 WHERE o.session = ?1))
            + (SELECT coalesce(sum({STORED_BYTES}), 0) FROM texts t WHERE t.id IN
                (SELECT text FROM messages WHERE session = ?1))"
        );
        Ok(self.value(&sql, [row])?.unwrap_or(0))
    }

    /// Sums what happened in a period. Bytes have no time, so the caller gives those of the whole.
    pub(super) fn sum_session(
        &self,
        row: SessionRow,
        session: &Session,
        period: Period,
        bytes: u64,
    ) -> Result<SessionSums> {
        let header = &session.header;
        let mut sums = SessionSums {
            id: session.id(),
            family: session.owner.unwrap_or(session.id()),
            agent: session.agent(),
            place: Place {
                project: header.project.clone().unwrap_or_default(),
                remote: header.remote.clone().unwrap_or_default(),
            },
            model: self.model_at_end(row, session, period)?.unwrap_or_default(),
            is_conversation: session.is_conversation(),
            messages: 0,
            bytes,
            tokens: BTreeMap::new(),
            activity: BTreeMap::new(),
            earliest: None,
            latest: None,
        };
        self.sum_messages(row, period, &mut sums)?;
        self.sum_requests(row, period, &mut sums)?;
        // Tokens that an agent reports only for a whole session count at its last activity.
        if header.reported != Tokens::default() && period.contains(session.last_active()) {
            sums.add_tokens(None, header.reported);
        }
        Ok(sums)
    }

    /// A session that went on after the period may have changed its model since.
    fn model_at_end(
        &self,
        row: SessionRow,
        session: &Session,
        period: Period,
    ) -> Result<Option<String>> {
        let latest = session.header.model.clone();
        if period.contains(session.last_active()) {
            return Ok(latest);
        }
        let sql = "SELECT model FROM messages WHERE session = ? AND model NOT NULL AND time < ?
            ORDER BY time DESC, number DESC LIMIT 1";
        Ok(self.value(sql, (row, period.end_millis()))?.or(latest))
    }

    fn sum_messages(&self, row: SessionRow, period: Period, sums: &mut SessionSums) -> Result<()> {
        let sql = "SELECT time, kind = 'event', inherited FROM messages
            WHERE session = ? AND kind <> 'context' AND kind <> 'title' AND kind <> 'snapshot'";
        self.each(sql, [row], |message| {
            let (time, is_event, is_inherited): (Timestamp, bool, bool) = message.try_into()?;
            if !period.contains(time) {
                return Ok(());
            }
            sums.span(time);
            if !is_event {
                sums.messages += 1;
            }
            if !is_inherited {
                *sums.activity.entry(Quarter::of(time)).or_default() += 1;
            }
            Ok(())
        })
    }

    fn sum_requests(&self, row: SessionRow, period: Period, sums: &mut SessionSums) -> Result<()> {
        let sql = format!(
            "SELECT r.model, min(r.time), max(r.time),
                sum(r.input), sum(r.output), sum(r.cache_read), sum(r.cache_write)
            FROM requests r WHERE r.session = ? AND r.time >= ? AND r.time < ? AND {IS_COUNTED}
            GROUP BY r.model"
        );
        let values = (row, period.start_millis(), period.end_millis());
        self.each(&sql, values, |requests| {
            let mut columns = Columns::of(requests);
            let model = columns.read()?;
            sums.span(columns.read()?);
            sums.span(columns.read()?);
            sums.add_tokens(model, columns.tokens()?);
            Ok(())
        })
    }
}
