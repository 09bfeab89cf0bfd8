//! What blame answers with.

use crate::agents::tools::Edit;
use crate::model::{ChangeKind, Session, SessionId, Timestamp};
use crate::ops::git::CommitId;

/// All that one prompt did to the file, the lines or the commit.
pub struct Cause {
    pub session: Session,
    /// The prompt's number, or where there was none, the change's.
    pub message: u32,
    pub prompt: String,
    pub time: Timestamp,
    /// Of several files, the one that it did most to.
    pub path: String,
    pub change: ChangeKind,
    pub edits: Vec<Edit>,
    /// `None` where a whole file was asked about.
    pub grounds: Option<Grounds>,
}

/// Why a prompt is named for lines or for a commit.
pub struct Grounds {
    pub evidence: Evidence,
    /// `None` for lines that are not committed.
    pub commit: Option<CommitId>,
    /// How many lines its edits account for, blank ones aside.
    pub matched: usize,
    /// Which of the lines that were asked about it answers for, in order.
    pub lines: Vec<u32>,
    /// What the agent thought or said before it acted, else the call. It may be a sub-agent's.
    pub reasoning: (SessionId, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Evidence {
    /// The session made the commit.
    Commit,
    /// Its edits changed the same lines.
    Lines,
}

impl Grounds {
    /// The reasoning's `SESSION:N`.
    pub fn reasoning_reference(&self) -> String {
        let (session, number) = self.reasoning;
        format!("{}:{number}", session.short())
    }

    /// The evidence in words.
    pub fn explanation(&self) -> String {
        let lines = match self.matched {
            0 => "no edit matches".into(),
            1 => "edits match 1 line".into(),
            count => format!("edits match {count} lines"),
        };
        match self.evidence {
            Evidence::Commit => format!("made the commit; {lines}"),
            Evidence::Lines => lines,
        }
    }

    /// Such as `3-5,9`.
    pub fn line_ranges(&self) -> String {
        let runs = self.lines.chunk_by(|line, next| line + 1 == *next);
        let written = runs.filter_map(|run| match run {
            [first, .., last] => Some(format!("{first}-{last}")),
            _ => run.first().map(u32::to_string),
        });
        written.collect::<Vec<_>>().join(",")
    }

    pub fn short_commit(&self) -> &str {
        self.commit.as_ref().map_or("uncommitted", CommitId::short)
    }
}
