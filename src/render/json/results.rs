//! What a search found.

use serde::Serialize;

use super::{MessageJson, SessionJson, message};
use crate::archive::search::{Hit, MatchKind, MemoryHit, SearchResult};
use crate::model::{Message, SessionId, Timestamp};

#[derive(Serialize)]
pub struct ResultJson {
    #[serde(flatten)]
    session: SessionJson,
    #[serde(rename = "match")]
    fit: String,
    weak: bool,
    hits: Vec<HitJson>,
}

#[derive(Serialize)]
pub struct HitJson {
    message: u32,
    kind: &'static str,
    time: Timestamp,
    snippet: String,
    subagent: Option<SessionId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<String>,
    /// The message with its neighbours, where they were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    context: Option<Vec<MessageJson>>,
}

impl ResultJson {
    pub fn of_session(result: &SearchResult, hits: Vec<HitJson>) -> Self {
        Self {
            session: SessionJson::of(&result.session),
            fit: result.fit.to_string(),
            weak: result.is_weak,
            hits,
        }
    }

    pub fn of_memory(found: &MemoryHit) -> Self {
        let hit = HitJson {
            message: 0,
            kind: "memory",
            time: found.memory.modified,
            snippet: found.snippet.clone(),
            subagent: None,
            command: None,
            context: None,
        };
        Self {
            session: SessionJson::of_memory(&found.memory),
            fit: MatchKind::Exact.to_string(),
            weak: false,
            hits: vec![hit],
        }
    }
}

impl HitJson {
    pub fn of(hit: &Hit, context: Option<&[Message]>) -> Self {
        Self {
            message: hit.message,
            kind: hit.kind.into(),
            time: hit.time,
            snippet: hit.snippet.clone(),
            subagent: hit.subagent,
            command: hit.command.clone(),
            context: context.map(|messages| messages.iter().map(message).collect()),
        }
    }
}
