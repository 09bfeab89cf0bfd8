//! A change to the code whose authors are looked for: a commit, or what is not committed yet.

use std::time::Duration;

use crate::model::Timestamp;
use crate::ops::git::{Commit, FileDiff};

/// Most work is committed within this time. An older edit has probably gone into an earlier commit.
const USUAL_DELAY: Duration = Duration::from_secs(24 * 3600);
/// Git's times are cut to whole seconds.
pub const GIT_PRECISION: Duration = Duration::from_secs(1);

pub struct Change {
    pub commit: Option<Commit>,
    pub files: Vec<FileDiff>,
    /// Edits from this time on need less evidence than older ones.
    pub recent_from: Timestamp,
}

impl Change {
    pub fn of_commit(commit: Commit, files: Vec<FileDiff>) -> Self {
        Self {
            recent_from: commit.authored.before(USUAL_DELAY),
            commit: Some(commit),
            files,
        }
    }

    /// `last` is the latest commit of these files. No edit after it can be in an earlier one.
    pub fn uncommitted(last: Option<Commit>, files: Vec<FileDiff>) -> Self {
        let usual = Timestamp::now().before(USUAL_DELAY);
        Self {
            recent_from: last.map_or(usual, |commit| commit.authored.min(usual)),
            commit: None,
            files,
        }
    }

    /// The time after which an edit cannot be in the commit as it now stands.
    pub fn latest_edit(&self) -> Option<Timestamp> {
        let commit = self.commit.as_ref()?;
        let latest = commit.committed.max(commit.authored);
        Some(Timestamp::from_millis(
            latest.millis() + Timestamp::CLOCK_TOLERANCE_MILLIS,
        ))
    }

    pub fn may_hold(&self, edited: Timestamp) -> bool {
        self.latest_edit().is_none_or(|latest| edited <= latest)
    }

    /// True for an edit that only an amendment or a squash can have brought in.
    pub fn was_authored_before(&self, edited: Timestamp) -> bool {
        let commit = self.commit.as_ref();
        commit.is_some_and(|commit| edited.since(commit.authored) > GIT_PRECISION)
    }
}
