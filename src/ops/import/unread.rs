//! Notices an agent's store that has grown by nothing that we understand, as after a change of its
//! format. No reader fails on that, so the user would otherwise take it all for archived.
//!
//! Such a source is marked as refused. Every explicit import then reads it again, and says so again.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::reading::Rules;
use crate::agents::{Files, Source, Walk};
use crate::error::Error;
use crate::model::{Agent, SessionId, Skipped};
use crate::store::{Fingerprint, SourceState};

/// A prompt and its reply. Agents often add a single record of some new kind for their own ends.
const SHORTEST_CONVERSATION: u32 = 2;
const UUID_LENGTH: usize = 36;

/// A database or a transcript with news that no reader understands.
pub struct Unread {
    pub agent: Agent,
    pub path: PathBuf,
}

impl Unread {
    pub fn of(source: &Source) -> Self {
        Self {
            agent: source.agent,
            path: source.path(source.name()),
        }
    }

    /// The newest file in the folders of transcripts that is named after a session, if the reader
    /// took no file of that session.
    pub fn passed_over(agent: Agent, walk: &Walk) -> Option<Self> {
        let newest = walk.newest_nested.as_ref()?;
        let own_name = newest.name.rsplit('/').next()?;
        let mut windows = (0..own_name.len()).filter_map(|at| own_name.get(at..at + UUID_LENGTH));
        let id = windows.find(|window| uuid::Uuid::try_parse(window).is_ok())?;
        let mut taken = walk.sources.iter().flat_map(|source| &source.files);
        let is_taken = taken.any(|file| file.name.contains(id));
        (!is_taken).then(|| Self {
            agent,
            path: walk.root.join(&newest.name),
        })
    }
}

/// One for each agent, since a new format may be in thousands of files.
pub fn failures(unread: Vec<Unread>) -> Vec<Error> {
    let mut by_agent = BTreeMap::<Agent, Vec<PathBuf>>::new();
    for Unread { agent, path } in unread {
        by_agent.entry(agent).or_default().push(path);
    }
    let mut failures = Vec::new();
    for (agent, mut paths) in by_agent {
        paths.sort();
        paths.dedup();
        let first = paths[0].display();
        let places = match paths.len() - 1 {
            0 => first.to_string(),
            others => format!("{first} and {others} more"),
        };
        let product = agent.product();
        failures.push(Error::invalid(
            format!("{places}: {product} has written history here that is not understood"),
            "keep these files, and look for a later release of `sessions` that reads them",
        ));
    }
    failures
}

/// How much of a source was understood when it was read, and how much else it held.
#[derive(Clone, Copy)]
pub struct Measure {
    /// Changes whenever something new is understood.
    understood: u32,
    /// A count of records or rows.
    rest: u32,
}

impl Measure {
    pub fn of_transcript(messages: u64, skipped: &Skipped) -> Self {
        let unknown = skipped.unknown.values().copied();
        Self {
            understood: clamped(messages),
            rest: clamped(unknown.fold(skipped.invalid, u64::saturating_add)),
        }
    }

    /// `sessions` is a hash of the states of all its sessions, and zero where there are none.
    pub fn of_database(sessions: u64, rows: u64) -> Self {
        Self {
            understood: sessions as u32,
            rest: clamped(rows),
        }
    }

    /// True if it holds a conversation's worth, and nothing in it is understood.
    pub fn is_all_unread(self) -> bool {
        self.understood == 0 && self.rest >= SHORTEST_CONVERSATION
    }

    /// True if it has gained a conversation's worth since it was last saved, none of it understood.
    pub fn has_grown_unread(self, rules: &Rules, source: &SourceState) -> bool {
        let Some(Fingerprint(saved)) = rules.seen.get(&key_beside(source)) else {
            return false;
        };
        let understood = (saved >> u32::BITS) as u32;
        let rest = *saved as u32;
        self.understood == understood && self.rest.saturating_sub(rest) >= SHORTEST_CONVERSATION
    }

    /// The row that keeps it beside the source's own, with both numbers in its fingerprint.
    pub fn state(self, source: &SourceState, session: Option<SessionId>) -> SourceState {
        let packed = u64::from(self.understood) << u32::BITS | u64::from(self.rest);
        SourceState {
            key: key_beside(source),
            fingerprint: Fingerprint(packed),
            session,
            refused: false,
        }
    }
}

fn key_beside(source: &SourceState) -> Fingerprint {
    Fingerprint(!source.key.0)
}

fn clamped(count: u64) -> u32 {
    count.try_into().unwrap_or(u32::MAX)
}
