//! Totals over many sessions.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use chrono::NaiveDate;

use super::Archive;
use crate::error::Result;
use crate::model::{Filter, ProjectNames, Session, SessionId, Timestamp, Tokens};
use crate::store::{Depth, UsageSlice};

/// How many of the largest sessions are named.
const LARGEST: usize = 5;
/// The name of the group of sessions that have no project, or no model.
const NO_NAME: &str = "-";

pub(crate) struct Stats {
    pub total: Totals,
    /// The size of the whole database, whatever the filter.
    pub database_bytes: u64,
    pub by_agent: Vec<Group>,
    pub by_project: Vec<Group>,
    pub by_model: Vec<Group>,
    /// The number of messages on each local day that has any.
    pub activity: BTreeMap<NaiveDate, u64>,
    pub largest: Vec<SizedSession>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Totals {
    pub sessions: u64,
    pub messages: u64,
    pub tokens: Tokens,
    /// Of compressed originals and texts, without the index.
    pub bytes: u64,
}

pub(crate) struct Group {
    pub name: String,
    pub totals: Totals,
}

pub(crate) struct SizedSession {
    pub session: Session,
    pub bytes: u64,
}

impl Totals {
    fn add(&mut self, SizedSession { session, bytes }: &SizedSession) {
        // A sub-agent or a helper thread adds its work, but is no session of its own.
        if session.is_conversation() {
            self.sessions += 1;
        }
        self.messages += session.messages;
        self.tokens = self.tokens.plus(session.tokens());
        self.bytes += bytes;
    }
}

impl Archive {
    pub(crate) fn stats(&self, filter: &Filter) -> Result<Stats> {
        let db = self.home.store.read()?;
        let sizes: HashMap<_, _> = db.sizes(filter)?.into_iter().collect();
        let mut sessions = Vec::new();
        let mut total = Totals::default();
        for session in db.sessions(filter, Depth::WithSubagents, None)? {
            let bytes = sizes.get(&session.id()).copied().unwrap_or(0);
            let sized = SizedSession { session, bytes };
            total.add(&sized);
            sessions.push(sized);
        }
        let mut activity = BTreeMap::new();
        for (time, messages) in db.activity(filter)? {
            *activity.entry(time.local().date_naive()).or_default() += messages;
        }
        let all_time = Timestamp::default()..Timestamp::from_millis(i64::MAX);
        let usage = db.usage(filter, all_time)?;
        drop(db);
        let projects = ProjectNames::of(sessions.iter().map(|sized| &sized.session));
        Ok(Stats {
            total,
            database_bytes: self.home.store.bytes()?,
            by_agent: groups(&sessions, |session| Some(session.agent().into())),
            by_project: groups(&sessions, |session| projects.name_of(session)),
            by_model: model_groups(&sessions, &usage),
            activity,
            largest: largest(sessions),
        })
    }
}

/// The largest on disk first.
fn groups<'a>(
    sessions: &'a [SizedSession],
    name_of: impl Fn(&'a Session) -> Option<&'a str>,
) -> Vec<Group> {
    let mut by_name = BTreeMap::<&str, Totals>::new();
    for sized in sessions {
        let name = name_of(&sized.session).unwrap_or(NO_NAME);
        by_name.entry(name).or_default().add(sized);
    }
    let mut groups: Vec<_> = by_name
        .into_iter()
        .map(|(name, totals)| Group {
            name: name.into(),
            totals,
        })
        .collect();
    groups.sort_by_key(|group| Reverse(group.totals.bytes));
    groups
}

/// A session counts under its latest model, but each request under the model that answered it.
fn model_groups(sessions: &[SizedSession], usage: &[UsageSlice]) -> Vec<Group> {
    let mut groups = groups(sessions, Session::model);
    let mut positions: HashMap<String, usize> = groups
        .iter()
        .enumerate()
        .map(|(position, group)| (group.name.clone(), position))
        .collect();
    let position_of = |session: &Session| positions[session.model().unwrap_or(NO_NAME)];
    let counted_in: HashMap<SessionId, usize> = sessions
        .iter()
        .map(|sized| (sized.session.id(), position_of(&sized.session)))
        .collect();
    for slice in usage {
        let (Some(model), Some(&from)) = (&slice.model, counted_in.get(&slice.session)) else {
            continue;
        };
        let to = *positions.entry(model.clone()).or_insert_with(|| {
            groups.push(Group {
                name: model.clone(),
                totals: Totals::default(),
            });
            groups.len() - 1
        });
        groups[from].totals.tokens = groups[from].totals.tokens.minus(slice.tokens);
        groups[to].totals.tokens = groups[to].totals.tokens.plus(slice.tokens);
    }
    groups
}

/// The sessions that take the most room, each together with its sub-agents.
fn largest(sessions: Vec<SizedSession>) -> Vec<SizedSession> {
    let mut family_bytes = HashMap::<SessionId, u64>::new();
    for SizedSession { session, bytes } in &sessions {
        let counts_for = session.header.supervisor().unwrap_or(session.id());
        *family_bytes.entry(counts_for).or_default() += bytes;
    }
    let mut largest = Vec::new();
    for SizedSession { session, .. } in sessions {
        if let Some(&bytes) = family_bytes.get(&session.id()) {
            largest.push(SizedSession { session, bytes });
        }
    }
    largest.sort_by_key(|sized| Reverse(sized.bytes));
    largest.truncate(LARGEST);
    largest
}
