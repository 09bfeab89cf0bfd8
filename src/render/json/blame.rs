//! What `blame` prints.

use serde::Serialize;

use super::SessionJson;
use crate::archive::blame::{Cause, Evidence, Grounds};
use crate::model::{ChangeKind, Timestamp};

/// A session, with one of its prompts and what that did to the file, the lines or the commit.
#[derive(Serialize)]
pub struct CauseJson {
    #[serde(flatten)]
    session: SessionJson,
    message: u32,
    time: Timestamp,
    prompt: String,
    path: String,
    change: ChangeKind,
    /// Null unless it was asked for.
    diff: Option<String>,
    /// Absent where a whole file was asked about.
    #[serde(flatten)]
    grounds: Option<GroundsJson>,
}

#[derive(Serialize)]
struct GroundsJson {
    /// Null for lines that are not committed.
    commit: Option<String>,
    evidence: Evidence,
    matched: usize,
    lines: Vec<u32>,
    /// A `SESSION:N`.
    reasoning: String,
}

impl GroundsJson {
    fn of(grounds: &Grounds) -> Self {
        let (session, number) = grounds.reasoning;
        Self {
            commit: grounds.commit.as_ref().map(|id| id.as_str().into()),
            evidence: grounds.evidence,
            matched: grounds.matched,
            lines: grounds.lines.clone(),
            reasoning: format!("{session}:{number}"),
        }
    }
}

impl CauseJson {
    pub fn new(cause: &Cause, diff: Option<String>) -> Self {
        Self {
            session: SessionJson::of(&cause.session),
            message: cause.message,
            time: cause.time,
            prompt: cause.prompt.clone(),
            path: cause.path.clone(),
            change: cause.change,
            diff,
            grounds: cause.grounds.as_ref().map(GroundsJson::of),
        }
    }
}
