//! What `append` and `snapshot` print.

use serde::Serialize;

use crate::archive::recording::Snapshot;
use crate::model::SessionId;

/// Where an appended message was stored.
#[derive(Serialize)]
pub struct AppendedJson {
    pub id: SessionId,
    pub number: u32,
}

#[derive(Serialize)]
pub struct SnapshotJson {
    goal: String,
    completed: Vec<String>,
    in_progress: Vec<String>,
    blockers: Vec<String>,
    next_steps: Vec<String>,
    id: SessionId,
}

impl SnapshotJson {
    pub fn of(id: SessionId, snapshot: Snapshot) -> Self {
        Self {
            goal: snapshot.goal,
            completed: snapshot.completed,
            in_progress: snapshot.in_progress,
            blockers: snapshot.blockers,
            next_steps: snapshot.next_steps,
            id,
        }
    }
}
