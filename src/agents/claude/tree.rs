//! Maps the client's tree of lines onto our tree of messages.
//!
//! The two differ because a line may hold no message or several, and because parallel tool calls
//! split the client's tree although the model sees them all.

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::record::Line;
use crate::agents::support::json::Lenient;
use crate::agents::support::recent::Recent;
use crate::model::{Digest, Kind, Message, MessageKey};

/// The index of the session itself among the threads of its transcript.
pub const MAIN_THREAD: usize = 0;

/// What is remembered of a line that has been read.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Node {
    /// Its last message, or for a line without any, the last one above it.
    pub last_message: Option<MessageKey>,
    /// [`MAIN_THREAD`], or the index of a sub-agent that version 1.0 kept in the same file.
    pub thread: usize,
    pub request: Option<RequestId>,
    pub has_messages: bool,
    pub has_children: bool,
    /// The note about local commands that version 1.0 opens a transcript with.
    pub is_caveat: bool,
}

impl Node {
    /// The parent for a line whose own is not in the file.
    pub fn stand_in(thread: usize, last_message: Option<MessageKey>) -> Self {
        Self {
            last_message,
            thread,
            request: None,
            has_messages: false,
            has_children: false,
            is_caveat: false,
        }
    }
}

/// Requests are numbered as they are met.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RequestId(usize);

/// One reply of the model with the results of its calls. The client sends every part of it to the
/// model, whichever branch the part is on, so here each part goes below the one before it.
#[derive(Serialize, Deserialize)]
struct Request {
    reply_id: Option<String>,
    tip: Option<MessageKey>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Tree {
    nodes: Recent<Node>,
    /// At least those that `nodes` name.
    requests: HashMap<RequestId, Request>,
    requests_met: usize,
    /// How often each line without a uuid has occurred, by the key of its text.
    occurrences: HashMap<MessageKey, usize>,
}

impl Tree {
    /// A line's key comes from its uuid, or else from its text and how often that has occurred.
    pub fn key_of(&mut self, line: &Line, text: &str) -> MessageKey {
        if let Some(uuid) = &line.uuid {
            return MessageKey::of(uuid);
        }
        let base = MessageKey::default().join(Digest::of(text.as_bytes()).0);
        let seen = self.occurrences.entry(base).or_default();
        *seen += 1;
        base.nth(*seen - 1)
    }

    pub fn contains(&self, key: MessageKey) -> bool {
        self.nodes.get(key).is_some()
    }

    /// Records a line. Its request, if it has one, goes on from it.
    pub fn insert(&mut self, key: MessageKey, node: Node) {
        if let Some(request) = node.request.and_then(|id| self.requests.get_mut(&id)) {
            request.tip = node.last_message;
        }
        self.nodes.insert(key, node);
    }

    /// Notes that a line has a child, and returns that line's node.
    pub fn add_child_to(&mut self, key: MessageKey) -> Option<Node> {
        let node = self.nodes.get_mut(key)?;
        node.has_children = true;
        Some(*node)
    }

    pub fn leaf_of_main_thread(&self, key: MessageKey) -> Option<&Node> {
        self.nodes
            .get(key)
            .filter(|node| !node.has_children && node.thread == MAIN_THREAD)
    }

    /// The message from which the conversation goes on after a line.
    pub fn tip_at(&self, node: &Node) -> Option<MessageKey> {
        match self.request_at(node) {
            Some(request) => request.tip,
            None => node.last_message,
        }
    }

    fn request_at(&self, node: &Node) -> Option<&Request> {
        self.requests.get(&node.request?)
    }

    pub fn forget_old(&mut self) {
        self.nodes.forget_old();
        let named: HashSet<_> = self
            .nodes
            .values()
            .filter_map(|node| node.request)
            .collect();
        self.requests.retain(|id, _| named.contains(id));
    }

    pub fn has_missed(&self) -> bool {
        self.nodes.has_missed()
    }

    /// The request that a line is part of. A new reply starts one; a prompt or a summary ends it.
    pub fn request_of(
        &mut self,
        line: &Line,
        messages: &[Message],
        parent: &Node,
    ) -> Option<RequestId> {
        let Some(reply) = line.reply() else {
            let ends_request = messages
                .iter()
                .any(|message| matches!(message.kind, Kind::Prompt | Kind::Summary));
            return if ends_request { None } else { parent.request };
        };
        if let Some(request) = self.request_at(parent)
            && reply.id.is_some()
            && request.reply_id == reply.id
        {
            return parent.request;
        }
        let request = Request {
            reply_id: reply.id.clone(),
            tip: self.tip_at(parent),
        };
        let id = RequestId(self.requests_met);
        self.requests_met += 1;
        self.requests.insert(id, request);
        Some(id)
    }

    /// The first message that a `compact_boundary` line says the model still sees.
    pub fn first_preserved(&self, boundary: &Line) -> Option<MessageKey> {
        let listed = boundary.compact_metadata["preservedMessages"]["uuids"].items();
        let segment_head = &boundary.compact_metadata["preservedSegment"]["headUuid"];
        listed
            .iter()
            .chain([segment_head])
            .map(|uuid| MessageKey::of(uuid.text()))
            .find(|key| self.nodes.get(*key).is_some_and(|node| node.has_messages))
    }
}
