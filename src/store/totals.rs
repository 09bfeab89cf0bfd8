//! A session's totals, which are derived from its messages.

use std::collections::hash_map::Entry;

use rusqlite::named_params;

use super::openings::OPENING_WITHIN;
use super::replays::IS_COUNTED;
use super::{SessionRow, Writer};
use crate::error::Result;
use crate::model::{Kind, Message, MessageKey, Timestamp, Tokens};

/// The columns of `sessions` that [`recount`] derives from its messages and requests.
pub(super) const TOTALS: &str =
    "messages, compactions, events, snapshots, input, output, cache_read, cache_write";

/// A query for the [`TOTALS`] of the row `sessions.row`.
pub(super) fn recount() -> String {
    format!(
        "SELECT {TOTALS} FROM
        (SELECT count(*) FILTER (WHERE kind NOT IN ('context', 'event', 'snapshot', 'title'))
                AS messages,
            count(*) FILTER (WHERE kind = 'summary') AS compactions,
            count(*) FILTER (WHERE kind = 'event') AS events,
            count(*) FILTER (WHERE kind = 'snapshot') AS snapshots
         FROM messages WHERE session = sessions.row),
        (SELECT coalesce(sum(r.input), 0) AS input, coalesce(sum(r.output), 0) AS output,
            coalesce(sum(r.cache_read), 0) AS cache_read,
            coalesce(sum(r.cache_write), 0) AS cache_write
         FROM requests r WHERE r.session = sessions.row AND {IS_COUNTED})"
    )
}

/// What a transaction has added to one session, kept here so that its row is written once.
#[derive(Default)]
pub(super) struct Additions {
    last_number: u32,
    messages: u64,
    compactions: u64,
    events: u64,
    snapshots: u64,
    usage: Tokens,
    first_time: Option<Timestamp>,
    last_time: Option<Timestamp>,
    request_ids: Vec<MessageKey>,
    needs_recount: bool,
    needs_opening: bool,
}

impl Writer {
    fn additions(&mut self, session: SessionRow) -> Result<&mut Additions> {
        Ok(match self.additions.entry(session) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let last = self.db.value(
                    "SELECT max(number) FROM messages WHERE session = ?",
                    [session],
                )?;
                entry.insert(Additions {
                    last_number: last.unwrap_or(0),
                    ..Additions::default()
                })
            }
        })
    }

    /// Counts a new message, and returns its number.
    pub(super) fn count_message(&mut self, session: SessionRow, message: &Message) -> Result<u32> {
        let added = self.additions(session)?;
        added.last_number += 1;
        added.messages += u64::from(message.kind.is_counted());
        added.compactions += u64::from(message.kind == Kind::Summary);
        added.events += u64::from(message.kind == Kind::Event);
        added.snapshots += u64::from(message.kind == Kind::Snapshot);
        added.needs_opening |= added.last_number <= OPENING_WITHIN;
        for request in message.billed_requests() {
            added.request_ids.extend(request.id);
            if request.id.is_some() || !message.inherited {
                added.usage = added.usage.plus(request.tokens.clamped());
            }
        }
        added.first_time = Some(
            added
                .first_time
                .map_or(message.time, |first| first.min(message.time)),
        );
        added.last_time = added.last_time.max(Some(message.time));
        Ok(added.last_number)
    }

    /// For when held messages changed, so that adding to the totals is not enough.
    pub(super) fn mark_for_recount(&mut self, session: SessionRow) -> Result<()> {
        let added = self.additions(session)?;
        added.needs_recount = true;
        added.needs_opening = true;
        Ok(())
    }

    /// For when something other than its first messages bears on a session's opening.
    pub(super) fn mark_for_new_opening(&mut self, session: SessionRow) {
        self.outdated_openings.insert(session);
    }

    /// Writes the totals and facts that were kept in memory.
    pub(super) fn flush(&mut self) -> Result<()> {
        let mut shared = foldhash::HashSet::default();
        for (session, added) in std::mem::take(&mut self.additions) {
            self.add_to_totals(session, &added)?;
            if added.needs_recount {
                self.recount(session)?;
                shared.extend(self.shared_requests(session)?);
            } else {
                shared.extend(self.shared_among(session, added.request_ids)?);
            }
            if added.needs_opening {
                self.outdated_openings.insert(session);
            }
        }
        for session in std::mem::take(&mut self.outdated_openings) {
            self.refresh_opening(session)?;
        }
        self.settle_requests(shared)?;
        self.flush_packs()?;
        self.facts.flush(&self.db)
    }

    /// Another session may be the cause, so the revision does not tell the rollup of the change.
    pub(super) fn recount(&mut self, session: SessionRow) -> Result<()> {
        let sql = format!(
            "UPDATE sessions SET ({TOTALS}) = ({}), rolled_up = NULL WHERE row = ?",
            recount()
        );
        self.execute(&sql, [session])?;
        Ok(())
    }

    fn add_to_totals(&mut self, session: SessionRow, added: &Additions) -> Result<()> {
        // A session that is listed for the first time has yet to be linked.
        let sql = "UPDATE sessions SET messages = messages + :messages,
            compactions = compactions + :compactions, events = events + :events,
            snapshots = snapshots + :snapshots, input = input + :input, output = output + :output,
            cache_read = cache_read + :cache_read, cache_write = cache_write + :cache_write,
            started = coalesce(min(started, :first), started, :first),
            last_active = coalesce(max(last_active, :last), last_active, :last),
            revision = revision + 1, linked = linked AND listed, listed = 1
            WHERE row = :session";
        let values = named_params! {
            ":session": session,
            ":first": added.first_time,
            ":last": added.last_time,
            ":messages": added.messages,
            ":compactions": added.compactions,
            ":events": added.events,
            ":snapshots": added.snapshots,
            ":input": added.usage.input,
            ":output": added.usage.output,
            ":cache_read": added.usage.cache_read,
            ":cache_write": added.usage.cache_write,
        };
        self.execute(sql, values)?;
        Ok(())
    }
}
