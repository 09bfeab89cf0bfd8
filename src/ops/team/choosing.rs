//! Which of an archive's sessions may leave it.

use foldhash::{HashMap, HashSet};

use super::settings::Share;
use crate::error::Result;
use crate::home::{Environment, Home};
use crate::model::{Filter, Session, SessionId, Timestamp};
use crate::store::Depth;

/// The user's own sessions, sorted by what becomes of them. Sub-agents are among them.
#[derive(Default)]
pub struct Choice {
    /// Newest first.
    pub going: Vec<Session>,
    /// Those of them that were private, with the time at which the tag was removed.
    pub released: Vec<(SessionId, Timestamp)>,
    /// In a shared project, but kept back by the tag.
    pub private: Vec<Session>,
    /// Since when each private session has been so. That includes those which were removed, and
    /// those of a project that only another machine shares.
    pub private_since: HashMap<SessionId, Timestamp>,
    /// In a shared project, but kept back by `exclude_projects`.
    pub excluded: Vec<Session>,
}

impl Choice {
    pub fn of(home: &Home, environment: &Environment, shares: &[Share]) -> Result<Self> {
        let db = home.store.read()?;
        let mut sessions = db.sessions(&Filter::default(), Depth::WithSubagents, None)?;
        sessions.retain(|session| !session.is_foreign());
        let by_id: HashMap<_, _> = sessions
            .iter()
            .map(|session| (session.id(), session))
            .collect();
        let excluded = home.config.excluded_projects(environment);

        let removed = db.removed_private_sessions()?;
        let mut choice = Self {
            private_since: removed.clone(),
            ..Self::default()
        };
        for session in &sessions {
            let top_level = session.owner.and_then(|owner| by_id.get(&owner).copied());
            let top_level = top_level.unwrap_or(session);
            // A fork holds its parent's messages, and a sub-agent its parent's task.
            let lineage = lineage(session, &by_id);
            let privacy = lineage
                .iter()
                .filter_map(|each| each.header.annotations.privacy());
            let (set, unset): (Vec<_>, Vec<_>) = privacy.partition(|state| state.value);
            let parents = lineage.iter().filter_map(|each| each.header.parent);
            let of_removed = parents.filter_map(|link| removed.get(&link.id).copied());
            let private_since = set.iter().map(|state| state.at).chain(of_removed).max();
            choice
                .private_since
                .extend(private_since.map(|since| (session.id(), since)));
            let share = shares.iter().find(|share| share.covers(&top_level.header));
            let Some(share) = share.filter(|_| top_level.is_conversation()) else {
                continue;
            };
            let mut session = session.clone();
            if private_since.is_some() {
                choice.private.push(session);
            } else if lineage.iter().any(|each| each.header.is_in_any(&excluded)) {
                choice.excluded.push(session);
            } else {
                let header = &mut session.header;
                header.remote = header.remote.take().or(share.only_remote().cloned());
                let released = unset.iter().map(|state| state.at).max();
                choice
                    .released
                    .extend(released.map(|time| (session.id(), time)));
                choice.going.push(session);
            }
        }
        Ok(choice)
    }
}

/// A session, and those that it came from.
fn lineage<'a>(session: &'a Session, by_id: &HashMap<SessionId, &'a Session>) -> Vec<&'a Session> {
    let parent = |child: &&'a Session| by_id.get(&child.header.parent?.id).copied();
    let mut seen = HashSet::default();
    let all = std::iter::successors(Some(session), parent);
    all.take_while(|each| seen.insert(each.id())).collect()
}
