//! A session's messages as they stand after each of the agent's lists that has been aligned.

use foldhash::HashMap;

use super::branch::Branch;
use super::tree::Tree;
use crate::model::{Compaction, Message, MessageKey, Transcript};

#[derive(Default)]
pub struct History {
    tree: Tree,
    head: Option<MessageKey>,
    /// As it was when the last view was asked for.
    branch: Branch,
}

impl History {
    pub fn new(held: Option<Transcript>) -> Self {
        let mut history = Self::default();
        if let Some(held) = held {
            // The agent's lists hold no decisions, so the result before each stands in for it.
            let results: HashMap<_, _> = held
                .messages
                .iter()
                .filter(|message| message.is_decision())
                .map(|decision| (Some(decision.key), decision.parent))
                .collect();
            let listed = |key| results.get(&key).copied().unwrap_or(key);
            history.head = listed(held.session.header.head.value);
            for mut message in held.messages {
                if !message.is_decision() {
                    message.parent = listed(message.parent);
                    history.tree.add(message);
                }
            }
        }
        history
    }

    pub fn head(&self) -> Option<MessageKey> {
        self.head
    }

    pub fn move_head(&mut self, tip: Option<MessageKey>) {
        self.head = tip.or(self.head);
    }

    /// What the agent should have in its list, if that list ends with the same summaries as `list`.
    pub fn view_for(&mut self, list: &[Message]) -> Vec<Message> {
        self.branch.move_to(&self.tree, self.head);
        let length = self.branch.length_for(list);
        let view = self.branch.view(&self.tree, length);
        view.into_iter().cloned().collect()
    }

    /// The one that happened last. That need not be the last in a list, where a summary stands
    /// before the tail that it kept.
    pub fn latest_of(&self, messages: &[Message]) -> Option<MessageKey> {
        messages
            .iter()
            .map(|message| message.key)
            .max_by_key(|key| self.tree.position(*key))
    }

    /// Gives a message its parent and key, and holds it from now on.
    pub fn add_below(&mut self, parent: Option<MessageKey>, mut message: Message) -> Message {
        let signature = message.signature().0.to_le_bytes();
        message.parent = parent;
        message.key = parent.unwrap_or_default().join(signature);
        // A summary of messages that we never saw covers nothing that we hold.
        if let Some(compaction) = &mut message.compaction
            && compaction.from.is_none()
        {
            *compaction = Compaction {
                from: Some(message.key),
                until: None,
                author: None,
            };
        }
        if self.tree.get(message.key).is_none() {
            // A parent that was missing makes the branch longer at its start.
            if self.tree.is_parent(message.key) {
                self.branch = Branch::default();
            }
            self.tree.add(message.clone());
        }
        message
    }
}
