//! The JSON that `--json` prints. Programs rely on it: fields may be added, never renamed or removed.

use serde_json::{Value, json};

use crate::model::{Agent, Message, Session, Tokens};
use crate::ops::context::memory::{Memory, MemoryHit};
use crate::search::{Hit, SearchResult};

pub fn session(session: &Session) -> Value {
    let header = &session.header;
    json!({
        "id": session.id(),
        "native_id": session.native_id(),
        "agent": session.agent(),
        "title": session.title(),
        "project": header.project,
        "cwd": header.cwd,
        "branch": header.branch,
        "model": header.model,
        "started": session.started(),
        "last_active": session.last_active(),
        "messages": session.messages,
        "compactions": session.compactions,
        "events": session.events,
        "parent": header.parent.map(|link| link.id),
        "relation": header.parent.map(|link| link.relation),
        "pinned": header.pinned.value,
        "foreign": session.is_foreign(),
        "tokens": session.tokens(),
    })
}

pub fn hit(hit: &Hit) -> Value {
    json!({ "message": hit.message, "kind": hit.kind, "time": hit.time, "snippet": hit.snippet, "subagent": hit.subagent })
}

pub fn result(result: &SearchResult) -> Value {
    let mut object = session(&result.session);
    (object["match"], object["hits"]) = (
        json!(result.fit.to_string()),
        result.hits.iter().map(hit).collect(),
    );
    object
}

pub fn memory(memory: &Memory) -> Value {
    json!({
        "name": memory.name,
        "path": memory.path.to_string_lossy(),
        "project": memory.project,
        "bytes": memory.bytes,
        "modified": memory.modified,
        "text": memory.text,
    })
}

/// Shaped as a session's result, so that one loop reads both.
pub fn memory_hit(
    MemoryHit {
        memory, snippet, ..
    }: &MemoryHit,
) -> Value {
    let hit = json!({ "message": 0, "kind": "memory", "time": memory.modified, "snippet": snippet, "subagent": null });
    json!({
        "id": memory.id(), "native_id": memory.name, "agent": Agent::Sessions, "title": memory.name,
        "project": memory.project, "cwd": null, "branch": null, "model": null, "started": memory.modified,
        "last_active": memory.modified, "messages": 0, "compactions": 0, "events": 0, "parent": null, "relation": null,
        "pinned": false, "foreign": false, "tokens": Tokens::default(), "match": "exact", "hits": [hit],
    })
}

pub fn message(message: &Message) -> Value {
    json!({
        "number": message.number,
        "kind": message.kind,
        "time": message.time,
        "text": message.text,
        "tool": message.tool,
        "call_id": message.call_id,
        "failed": message.failed,
    })
}

/// One line, in which even the controls that JSON allows are escaped, since a terminal may be reading.
pub fn line(value: &Value) -> String {
    let text = value.to_string();
    if !text.contains(crate::text::is_unsafe) {
        return text;
    }
    text.chars()
        .map(|c| {
            if crate::text::is_unsafe(c) {
                format!("\\u{:04x}", u32::from(c))
            } else {
                c.into()
            }
        })
        .collect()
}
