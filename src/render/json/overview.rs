//! One session with its relatives, files and events.

use serde::Serialize;

use super::SessionJson;
use crate::archive::reading::Overview;
use crate::model::{Message, Session, SessionId, Timestamp};

#[derive(Serialize)]
pub struct OverviewJson {
    #[serde(flatten)]
    session: SessionJson,
    children: Vec<SessionId>,
    files: Vec<String>,
    event_log: Vec<EventJson>,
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
        Self {
            session: SessionJson::of(&overview.session),
            children: overview.children.iter().map(Session::id).collect(),
            files: overview.files.keys().cloned().collect(),
            event_log: overview.events.iter().map(EventJson::of).collect(),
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
