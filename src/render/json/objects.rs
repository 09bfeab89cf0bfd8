//! Sessions, messages and memories, which many commands print.

use serde::Serialize;

use super::usage::CostJson;
use crate::archive::search::Memory;
use crate::model::{Agent, Kind, Message, Relation, Session, SessionId, Timestamp, Tokens};

#[derive(Serialize)]
pub struct SessionJson {
    id: String,
    native_id: String,
    agent: Agent,
    title: Option<String>,
    project: Option<String>,
    cwd: Option<String>,
    branch: Option<String>,
    model: Option<String>,
    started: Timestamp,
    last_active: Timestamp,
    messages: u64,
    compactions: u64,
    events: u64,
    parent: Option<SessionId>,
    relation: Option<Relation>,
    pinned: bool,
    foreign: bool,
    #[serde(flatten)]
    cost: CostJson,
    tokens: Tokens,
    machine: Option<String>,
    tags: Vec<String>,
    author: Option<String>,
}

impl SessionJson {
    /// The session must have been given its cost, by `Archive::add_costs`.
    pub fn of(session: &Session) -> Self {
        let header = &session.header;
        Self {
            id: session.id().to_string(),
            native_id: session.native_id().into(),
            agent: session.agent(),
            title: session.title(),
            project: header.project.clone(),
            cwd: header.cwd.clone(),
            branch: header.branch.clone(),
            model: header.model.clone(),
            started: session.started(),
            last_active: session.last_active(),
            messages: session.messages,
            compactions: session.compactions,
            events: session.events,
            parent: header.parent.map(|link| link.id),
            relation: header.parent.map(|link| link.relation),
            pinned: header.pinned.value,
            foreign: session.is_foreign(),
            cost: CostJson::of(&session.cost),
            tokens: session.tokens(),
            machine: header.machine.clone(),
            author: header.author.clone(),
            tags: session.tags().map(String::from).collect(),
        }
    }

    /// A memory in the shape of a session, so that one loop reads all of a search's results.
    pub(super) fn of_memory(memory: &Memory) -> Self {
        Self {
            id: memory.id(),
            native_id: memory.name.clone(),
            agent: Agent::Sessions,
            title: Some(memory.name.clone()),
            project: memory.project.clone(),
            cwd: None,
            branch: None,
            model: None,
            started: memory.modified,
            last_active: memory.modified,
            messages: 0,
            compactions: 0,
            events: 0,
            parent: None,
            relation: None,
            pinned: false,
            foreign: false,
            cost: CostJson::default(),
            tokens: Tokens::default(),
            machine: None,
            author: None,
            tags: Vec::new(),
        }
    }
}

#[derive(Serialize)]
pub struct MessageJson {
    number: u32,
    kind: Kind,
    time: Timestamp,
    text: String,
    tool: Option<String>,
    call_id: Option<String>,
    failed: bool,
}

pub fn message(message: &Message) -> MessageJson {
    MessageJson {
        number: message.number,
        kind: message.kind,
        time: message.time,
        text: message.text.clone(),
        tool: message.tool.clone(),
        call_id: message.call_id.clone(),
        failed: message.failed,
    }
}

#[derive(Serialize)]
pub struct MemoryJson {
    name: String,
    path: String,
    project: Option<String>,
    bytes: u64,
    modified: Timestamp,
    text: String,
}

pub fn memory(memory: &Memory) -> MemoryJson {
    MemoryJson {
        name: memory.name.clone(),
        path: memory.path.to_string_lossy().into(),
        project: memory.project.clone(),
        bytes: memory.bytes,
        modified: memory.modified,
        text: memory.text.clone(),
    }
}
