//! Totals over many sessions, at a cost that does not grow with the archive.
//!
//! Each session's sums are stored, and added to a rollup over all sessions. A write does nothing
//! for them but change the session's revision. [`Store::roll_up`](super::Store::roll_up) later
//! takes the old sums of such sessions out of the rollup and adds the new. An answer never depends
//! on that having happened: sums that are out of date are worked out again in memory.

mod days;
mod rollup;
mod session;
mod upkeep;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashSet;

use super::{Db, Depth};
use crate::error::Result;
use crate::model::{Agent, Filter, Period, Session, SessionId, Timestamp, Tokens};
use days::Quarter;
use session::SessionSums;

/// How many of the largest sessions are named.
const LARGEST: usize = 5;

/// The totals of some sessions.
#[derive(Debug, PartialEq)]
pub struct Overview {
    pub groups: BTreeMap<GroupKey, Totals>,
    /// The places of the groups, the most recently active first.
    pub places: Vec<Place>,
    /// The start of each quarter of an hour that has messages, with their number, oldest first.
    pub activity: Vec<(Timestamp, u64)>,
    /// The sessions that take the most bytes, each together with its sub-agents.
    pub largest: Vec<(SessionId, u64)>,
}

/// The finest grouping. A session counts under its latest model, but the tokens of each request
/// under the model that answered it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct GroupKey {
    pub agent: Agent,
    pub place: Place,
    /// Empty where none is known.
    pub model: String,
}

/// Where a session ran. What is not known is empty.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct Place {
    pub project: String,
    pub remote: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// A sub-agent or a helper thread adds its work, but is no session of its own.
    pub sessions: u64,
    pub messages: u64,
    pub tokens: Tokens,
    /// Of compressed originals and texts, without the index.
    pub bytes: u64,
}

impl Totals {
    pub fn add(&mut self, other: Self) {
        self.sessions = self.sessions.saturating_add(other.sessions);
        self.messages = self.messages.saturating_add(other.messages);
        self.tokens = self.tokens.plus(other.tokens);
        self.bytes = self.bytes.saturating_add(other.bytes);
    }
}

impl Db {
    /// The filter's times choose single messages and requests, and the rest of it chooses sessions.
    /// Bytes are those of the whole sessions in which anything happened then.
    pub fn overview(&self, filter: &Filter) -> Result<Overview> {
        if *filter == Filter::default() && self.is_rolled_up()? {
            return self.rolled_up_overview();
        }
        let period = Period::of(filter);
        let mut selected = Vec::new();
        let mut active_families = HashSet::default();
        for session in self.sessions(filter, Depth::WithSubagents, None)? {
            let sums = self.sums_within(&session, period)?;
            let is_active = sums.latest.is_some() || period.contains(session.last_active());
            if is_active {
                active_families.insert(sums.family);
            }
            selected.push((is_active, sums));
        }
        // A session was at work while any of its sub-agents was.
        selected.retain(|(is_active, sums)| *is_active || active_families.contains(&sums.id));
        Ok(Overview::of(selected.iter().map(|(_, sums)| sums)))
    }

    /// The stored sums serve if they are up to date, and the period holds all of the session.
    fn sums_within(&self, session: &Session, period: Period) -> Result<SessionSums> {
        let row = self.row_of(session.id())?;
        let Some(stored) = self.current_sums(row)? else {
            return self.sum_session(row, session, period, self.session_bytes(row)?);
        };
        let times = [stored.earliest, stored.latest, Some(session.last_active())];
        if times
            .into_iter()
            .flatten()
            .all(|time| period.contains(time))
        {
            return Ok(stored);
        }
        self.sum_session(row, session, period, stored.bytes)
    }
}

impl Overview {
    fn of<'a>(sessions: impl Iterator<Item = &'a SessionSums>) -> Self {
        let horizon = Timestamp::horizon();
        let mut groups = BTreeMap::<GroupKey, Totals>::new();
        let mut places = BTreeMap::<Place, Option<Timestamp>>::new();
        let mut quarters = BTreeMap::<Quarter, u64>::new();
        let mut families = BTreeMap::<SessionId, u64>::new();
        let mut ids = HashSet::default();
        for sums in sessions {
            for (key, totals) in sums.shares() {
                groups.entry(key).or_default().add(totals);
            }
            let latest = places.entry(sums.place.clone()).or_default();
            *latest = sums.latest.filter(|time| *time <= horizon).max(*latest);
            for (quarter, messages) in &sums.activity {
                *quarters.entry(*quarter).or_default() += u64::from(*messages);
            }
            let bytes = families.entry(sums.family).or_default();
            *bytes = bytes.saturating_add(sums.bytes);
            ids.insert(sums.id);
        }

        let mut largest = Vec::from_iter(families);
        largest.retain(|(id, bytes)| ids.contains(id) && *bytes > 0);
        largest.sort_by_key(|(_, bytes)| Reverse(*bytes));
        largest.truncate(LARGEST);
        Self {
            groups,
            places: latest_first(places),
            activity: quarters
                .into_iter()
                .map(|(quarter, messages)| (quarter.start(), messages))
                .collect(),
            largest,
        }
    }
}

fn latest_first(places: BTreeMap<Place, Option<Timestamp>>) -> Vec<Place> {
    let mut places = Vec::from_iter(places);
    places.sort_by_key(|(_, latest)| Reverse(*latest));
    places.into_iter().map(|(place, _)| place).collect()
}
