//! Finds the call, the reasoning and the prompt above a message.

use foldhash::{HashMap, HashSet};

use crate::model::{ChangeKind, Kind, Message, MessageKey, Session, Transcript};

/// A session's messages, arranged so that no change costs a walk through all the others.
pub struct Tree<'a> {
    pub session: &'a Session,
    by_key: HashMap<MessageKey, &'a Message>,
    /// The messages that changed each path.
    pub changes: HashMap<&'a str, Vec<(&'a Message, ChangeKind)>>,
    call_ids: HashSet<&'a Option<String>>,
    /// The prompt above each message that has been asked about.
    prompts: HashMap<MessageKey, Option<&'a Message>>,
}

impl<'a> Tree<'a> {
    pub fn of(outline: &'a Transcript) -> Self {
        let mut tree = Self {
            session: &outline.session,
            by_key: HashMap::default(),
            changes: HashMap::default(),
            call_ids: HashSet::default(),
            prompts: HashMap::default(),
        };
        for message in &outline.messages {
            tree.by_key.insert(message.key, message);
            if message.kind == Kind::ToolCall {
                tree.call_ids.insert(&message.call_id);
            }
            for change in &message.changes {
                let of_path = tree.changes.entry(&change.path).or_default();
                of_path.push((message, change.change));
            }
        }
        tree
    }

    pub fn call_of(&self, result: &'a Message) -> Option<&'a Message> {
        if !self.call_ids.contains(&result.call_id) {
            return None;
        }
        ancestors(&self.by_key, result)
            .find(|call| call.kind == Kind::ToolCall && call.call_id == result.call_id)
    }

    /// What the agent last thought or said before a call, within the same turn.
    pub fn reasoning_before(&self, call: &'a Message) -> Option<&'a Message> {
        ancestors(&self.by_key, call)
            .take_while(|above| above.kind != Kind::Prompt)
            .find(|above| matches!(above.kind, Kind::Thinking | Kind::Reply))
    }

    pub fn prompt_of(&mut self, message: &'a Message) -> Option<&'a Message> {
        let mut passed = Vec::new();
        let mut prompt = None;
        for above in ancestors(&self.by_key, message) {
            if above.kind == Kind::Prompt {
                prompt = Some(above);
                break;
            }
            if let Some(known) = self.prompts.get(&above.key) {
                prompt = *known;
                break;
            }
            passed.push(above.key);
        }
        for key in passed {
            self.prompts.insert(key, prompt);
        }
        prompt
    }
}

/// A message and those above it. The walk ends even where damaged links form a loop.
fn ancestors<'a>(
    by_key: &HashMap<MessageKey, &'a Message>,
    message: &'a Message,
) -> impl Iterator<Item = &'a Message> {
    std::iter::successors(Some(message), |child| by_key.get(&child.parent?).copied())
        .take(by_key.len())
}
