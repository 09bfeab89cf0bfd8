//! Which of an archive's sessions may leave it.

use foldhash::{HashMap, HashSet};

use super::settings::Share;
use crate::error::Result;
use crate::home::{Environment, Home};
use crate::model::{Filter, Session, SessionId};
use crate::store::Depth;

pub const PRIVATE_TAG: &str = "private";

/// The user's own sessions, sorted by what becomes of them. Sub-agents are among them.
#[derive(Default)]
pub struct Choice {
    /// Newest first.
    pub going: Vec<Session>,
    /// Those of them that were private until the tag was removed.
    pub released: Vec<SessionId>,
    /// In a shared project, but kept back by the tag.
    pub private: Vec<Session>,
    /// Tagged in a project that this archive does not share. Another machine may.
    pub private_elsewhere: Vec<SessionId>,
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

        let mut choice = Self::default();
        for session in &sessions {
            let top_level = session.owner.and_then(|owner| by_id.get(&owner).copied());
            let top_level = top_level.unwrap_or(session);
            // A fork holds its parent's messages, and a sub-agent its parent's task.
            let lineage = lineage(session, &by_id);
            let is_private = lineage
                .iter()
                .any(|each| each.header.annotations.has_tag(PRIVATE_TAG));
            let share = shares.iter().find(|share| share.covers(&top_level.header));
            let Some(share) = share.filter(|_| top_level.is_conversation()) else {
                choice
                    .private_elsewhere
                    .extend(is_private.then(|| session.id()));
                continue;
            };
            let mut session = session.clone();
            if is_private {
                choice.private.push(session);
            } else if lineage.iter().any(|each| each.header.is_in_any(&excluded)) {
                choice.excluded.push(session);
            } else {
                let header = &mut session.header;
                header.remote = header.remote.take().or(share.only_remote().cloned());
                if lineage.iter().any(|each| was_private(each)) {
                    choice.released.push(session.id());
                }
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

/// A tag that was removed stays in the header, unset.
fn was_private(session: &Session) -> bool {
    let mut tags = session.header.annotations.tags.keys();
    tags.any(|tag| tag.eq_ignore_ascii_case(PRIVATE_TAG))
}
