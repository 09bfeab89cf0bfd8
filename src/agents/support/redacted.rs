//! Finds the held messages again after a redaction, for readers that derive keys from content.
//!
//! The archive does so itself for a message that keeps its time and the id of its call. That is not
//! enough where the time is the file's, or where a call's id derives from content too.

use foldhash::{HashMap, HashSet};

use crate::model::{Kind, Message, MessageKey, Timestamp};
use crate::text::marker;

/// What a held message must keep when it is read again.
struct Identity {
    key: MessageKey,
    parent: Option<MessageKey>,
    time: Timestamp,
    call_id: Option<String>,
}

/// The messages that the archive holds of a session in which something was redacted.
pub struct Redacted {
    keys: HashSet<MessageKey>,
    by_content: HashMap<MessageKey, Vec<Identity>>,
    /// The held id of each call, by the id that the reader gives it now.
    call_ids: HashMap<String, String>,
}

impl Redacted {
    /// `None` if nothing was redacted in these messages.
    pub fn of(held: &[Message]) -> Option<Self> {
        if !held.iter().any(has_marker) {
            return None;
        }
        let mut by_content = HashMap::<_, Vec<_>>::default();
        for message in held {
            let alike = by_content.entry(content_of(message)).or_default();
            alike.push(Identity {
                key: message.key,
                parent: message.parent,
                time: message.time,
                call_id: message.call_id.clone(),
            });
        }
        Some(Self {
            keys: held.iter().map(|message| message.key).collect(),
            by_content,
            call_ids: HashMap::default(),
        })
    }

    /// Gives a message the identity of the held one that says the same at the same place.
    pub fn recognise(&mut self, message: &mut Message) {
        if message.kind == Kind::ToolResult
            && let Some(id) = &mut message.call_id
            && let Some(held_id) = self.call_ids.get(id)
        {
            id.clone_from(held_id);
        }
        if self.keys.contains(&message.key) {
            return;
        }
        let Some(alike) = self.by_content.get(&content_of(message)) else {
            return;
        };
        // A source that lost its beginning starts with a message that is held further down.
        let may_be_anywhere = message.parent.is_none() && has_marker(message);
        let in_place = alike.iter().find(|held| held.parent == message.parent);
        let Some(held) = in_place.or(alike.last().filter(|_| may_be_anywhere)) else {
            return;
        };
        message.key = held.key;
        message.time = held.time;
        if message.kind == Kind::ToolCall
            && let (Some(id), Some(held_id)) = (&mut message.call_id, &held.call_id)
        {
            let given_id = std::mem::replace(id, held_id.clone());
            self.call_ids.insert(given_id, held_id.clone());
        }
    }
}

fn has_marker(message: &Message) -> bool {
    marker::is_in(message.text.as_bytes())
}

/// A marker is as long as the secret was written, which in a file includes its escapes.
fn content_of(message: &Message) -> MessageKey {
    MessageKey::of(message.kind.into()).join(marker::shortened(&message.text))
}
