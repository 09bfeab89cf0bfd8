//! What a first import found, and how long it would have lasted without us.

use std::path::PathBuf;
use std::time::Duration;

use super::Archive;
use crate::agents::{self, Loss, Retention};
use crate::error::Result;
use crate::model::{Agent, Filter, Timestamp};
use crate::store::Depth;

pub(crate) struct Findings {
    pub database: PathBuf,
    /// Those that have sessions, the one with the most first.
    pub agents: Vec<AgentFindings>,
}

pub(crate) struct AgentFindings {
    pub agent: Agent,
    pub sessions: usize,
    pub fate: Fate,
}

/// What the agent would have done with its sessions.
pub(crate) enum Fate {
    Kept,
    Deleted {
        after: Duration,
        /// Zero if the oldest is past its time.
        oldest_in: Duration,
    },
    /// A rule that gives no date, in words.
    Uncertain(String),
}

impl Archive {
    pub(crate) fn findings(&self) -> Result<Findings> {
        let folders = self.agent_folders()?;
        let db = self.home.store.read()?;
        let sessions = db.sessions(&Filter::default(), Depth::Conversations, None)?;
        let mut found = Vec::new();
        for descriptor in agents::all() {
            let agent = descriptor.agent;
            let own = sessions.iter().filter(|session| session.agent() == agent);
            let Some(oldest) = own.clone().map(|session| session.last_active()).min() else {
                continue;
            };
            let strictest = folders
                .iter()
                .filter(|(owner, root)| *owner == agent && root.exists())
                .map(|(_, root)| descriptor.reader.retention(agent, root))
                .min_by_key(|retention| match retention.loss {
                    Loss::After(span) => span,
                    Loss::Never | Loss::AnyTime => Duration::MAX,
                });
            found.push(AgentFindings {
                agent,
                sessions: own.count(),
                fate: strictest.map_or(Fate::Kept, |retention| fate(retention, oldest)),
            });
        }
        found.sort_by_key(|findings| std::cmp::Reverse(findings.sessions));
        Ok(Findings {
            database: self.home.store.path().into(),
            agents: found,
        })
    }
}

fn fate(retention: Retention, oldest: Timestamp) -> Fate {
    match retention.loss {
        Loss::Never => Fate::Kept,
        Loss::After(after) => Fate::Deleted {
            after,
            oldest_in: after.saturating_sub(Timestamp::now().since(oldest)),
        },
        Loss::AnyTime => Fate::Uncertain(retention.description),
    }
}
