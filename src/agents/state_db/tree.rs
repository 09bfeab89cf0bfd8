//! The messages of a session, with the look-ups that following a branch needs.

use foldhash::{HashMap, HashSet};

use crate::model::{Kind, Message, MessageKey};

#[derive(Default)]
pub struct Tree {
    messages: Vec<Message>,
    /// Each key's index in `messages`.
    positions: HashMap<MessageKey, usize>,
    /// The keys that some message names as its parent.
    parents: HashSet<MessageKey>,
    /// The keys of the summaries, by the key of their parent.
    summaries_below: HashMap<MessageKey, Vec<MessageKey>>,
}

impl Tree {
    pub fn add(&mut self, message: Message) {
        if let Some(parent) = message.parent {
            self.parents.insert(parent);
            if is_summary(&message) {
                let summaries = self.summaries_below.entry(parent).or_default();
                summaries.push(message.key);
            }
        }
        self.positions.insert(message.key, self.messages.len());
        self.messages.push(message);
    }

    /// How many messages were added before this one.
    pub fn position(&self, key: MessageKey) -> Option<usize> {
        self.positions.get(&key).copied()
    }

    pub fn get(&self, key: MessageKey) -> Option<&Message> {
        self.messages.get(self.position(key)?)
    }

    pub fn get_all(&self, keys: &[MessageKey]) -> Vec<&Message> {
        keys.iter().filter_map(|key| self.get(*key)).collect()
    }

    pub fn is_parent(&self, key: MessageKey) -> bool {
        self.parents.contains(&key)
    }

    /// The summaries below `parent` that no message follows, oldest first.
    pub fn leaf_summaries(&self, parent: MessageKey) -> Vec<&Message> {
        let Some(keys) = self.summaries_below.get(&parent) else {
            return Vec::new();
        };
        let mut summaries = self.get_all(keys);
        summaries.retain(|summary| !self.is_parent(summary.key));
        summaries.sort_by_key(|summary| (summary.time, summary.key));
        summaries
    }
}

pub fn is_summary(message: &Message) -> bool {
    message.kind == Kind::Summary
}
