//! A session's messages as they stand after each of the agent's lists that has been aligned.

use foldhash::{HashMap, HashSet};

use crate::model::{Compaction, Kind, Message, MessageKey, Transcript};

#[derive(Default)]
pub struct History {
    messages: Vec<Message>,
    /// Each key's index in `messages`.
    positions: HashMap<MessageKey, usize>,
    /// The keys that some message names as its parent.
    parents: HashSet<MessageKey>,
    /// The summaries that no message follows. They join a branch from the side.
    leaf_summaries: HashSet<MessageKey>,
    head: Option<MessageKey>,
    /// A long session has a list for each compaction, and walking the whole branch for each would
    /// take quadratic time. So the last view is kept, and extended while the branch only grows.
    last_view: Option<View>,
}

/// What a model sees of the branch that ends at `tip`.
struct View {
    tip: Option<MessageKey>,
    shown: Vec<MessageKey>,
    /// The signatures of all the summaries on the branch, shown or not.
    summaries: HashSet<MessageKey>,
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
                    history.hold(message);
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
        let listed = summary_signatures(list);
        let last_view = self.last_view.take();
        let view = match last_view.and_then(|view| self.extended_to_head(view)) {
            Some(view) if !listed.is_subset(&view.summaries) => view,
            _ => self.view_from_root(&listed),
        };
        let shown = view.shown.iter().filter_map(|key| self.get(*key));
        let messages = shown.cloned().collect();
        if !self.has_side_summaries() {
            self.last_view = Some(view);
        }
        messages
    }

    /// `listed` holds the signatures of the summaries in the agent's list.
    fn view_from_root(&self, listed: &HashSet<MessageKey>) -> View {
        let mut branch = Transcript::path(&self.messages, self.head);
        let has_new_summary = !listed.is_subset(&summary_signatures(branch.iter().copied()));
        // The list may be older than what we hold, and then our later summaries do not apply.
        if !has_new_summary {
            let last_listed = branch
                .iter()
                .rposition(|held| is_summary(held) && listed.contains(&held.signature()));
            let after = last_listed.map_or(0, |position| position + 1);
            if let Some(distance) = branch[after..].iter().position(|held| is_summary(held)) {
                branch.truncate(after + distance);
            }
        }
        let shown = Transcript::compacted(&branch);
        View {
            tip: branch.last().map(|last| last.key),
            shown: shown.iter().map(|message| message.key).collect(),
            summaries: summary_signatures(branch),
        }
    }

    /// The view at the head, or `None` where it does not simply follow from an earlier one.
    fn extended_to_head(&self, mut view: View) -> Option<View> {
        if self.has_side_summaries() {
            return None;
        }
        let mut added = Vec::new();
        let mut next = self.head;
        while next != view.tip {
            // Damaged parents may form a circle.
            if added.len() == self.messages.len() {
                return None;
            }
            let message = self.get(next?)?;
            added.push(message);
            next = message.parent;
        }
        added.reverse();
        let shown = view.shown.iter().filter_map(|key| self.get(*key)).collect();
        let shown = Transcript::compacted_further(shown, &added)?;
        view.tip = self.head;
        view.shown = shown.iter().map(|message| message.key).collect();
        view.summaries.extend(summary_signatures(added));
        Some(view)
    }

    /// Whether a branch may hold more than the head and the messages above it.
    fn has_side_summaries(&self) -> bool {
        self.leaf_summaries
            .iter()
            .any(|key| Some(*key) != self.head)
    }

    /// The one that happened last. That need not be the last in a list, where a summary stands
    /// before the tail that it kept.
    pub fn latest_of(&self, messages: &[Message]) -> Option<MessageKey> {
        messages
            .iter()
            .map(|message| message.key)
            .max_by_key(|key| self.positions.get(key))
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
        if !self.positions.contains_key(&message.key) {
            self.hold(message.clone());
        }
        message
    }

    fn hold(&mut self, message: Message) {
        if let Some(parent) = message.parent {
            self.parents.insert(parent);
            self.leaf_summaries.remove(&parent);
        }
        if is_summary(&message) && !self.parents.contains(&message.key) {
            self.leaf_summaries.insert(message.key);
        }
        self.positions.insert(message.key, self.messages.len());
        self.messages.push(message);
    }

    fn get(&self, key: MessageKey) -> Option<&Message> {
        self.messages.get(*self.positions.get(&key)?)
    }
}

pub fn is_summary(message: &Message) -> bool {
    message.kind == Kind::Summary
}

fn summary_signatures<'a>(messages: impl IntoIterator<Item = &'a Message>) -> HashSet<MessageKey> {
    let summaries = messages.into_iter().filter(|message| is_summary(message));
    summaries.map(Message::signature).collect()
}
