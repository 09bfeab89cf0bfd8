//! One session with its relatives, files and events.

use serde::Serialize;

use super::SessionJson;
use super::notes::NoteJson;
use crate::archive::reading::{Commit, Overview, PullRequest};
use crate::model::{Message, Session, SessionId, Timestamp};

#[derive(Serialize)]
pub struct OverviewJson {
    #[serde(flatten)]
    session: SessionJson,
    children: Vec<SessionId>,
    files: Vec<String>,
    event_log: Vec<EventJson>,
    notes: Vec<NoteJson>,
    commits: Vec<CommitJson>,
    pull_requests: Vec<PullRequestJson>,
}

#[derive(Serialize)]
struct CommitJson {
    /// The session that made it, which may be a sub-agent.
    id: SessionId,
    message: u32,
    time: Timestamp,
    hash: Option<String>,
    subject: String,
}

#[derive(Serialize)]
struct PullRequestJson {
    id: SessionId,
    message: u32,
    time: Timestamp,
    url: String,
    title: Option<String>,
}

#[derive(Serialize)]
struct EventJson {
    time: Timestamp,
    #[serde(rename = "type")]
    kind: Option<String>,
    text: String,
}

impl OverviewJson {
    pub fn of(overview: &Overview) -> Self {
        let note = |note| NoteJson::of(&overview.session, note);
        Self {
            session: SessionJson::of(&overview.session),
            children: overview.children.iter().map(Session::id).collect(),
            files: overview.files.keys().cloned().collect(),
            event_log: overview.events.iter().map(EventJson::of).collect(),
            notes: overview.notes.iter().map(note).collect(),
            commits: overview.commits.iter().map(CommitJson::of).collect(),
            pull_requests: overview
                .pull_requests
                .iter()
                .map(PullRequestJson::of)
                .collect(),
        }
    }
}

impl EventJson {
    fn of(event: &Message) -> Self {
        Self {
            time: event.time,
            kind: event.tool.clone(),
            text: event.text.clone(),
        }
    }
}

impl CommitJson {
    fn of((id, commit): &(SessionId, Commit)) -> Self {
        Self {
            id: *id,
            message: commit.message,
            time: commit.time,
            hash: commit.hash.clone(),
            subject: commit.subject.clone(),
        }
    }
}

impl PullRequestJson {
    fn of((id, request): &(SessionId, PullRequest)) -> Self {
        Self {
            id: *id,
            message: request.message,
            time: request.time,
            url: request.url.clone(),
            title: request.title.clone(),
        }
    }
}
