//! Separates the person's words from aligned messages, and undoes that in the held ones.
//!
//! Keys come from aligning messages as the agent has them. So the words are separated only
//! afterwards, and no key depends on how well that is done.

use foldhash::HashMap;

use super::typed;
use crate::model::{Kind, Message, MessageKey};

/// Which messages are followed by one that was split off them.
#[derive(Default)]
pub struct Separations {
    split_off: HashMap<MessageKey, MessageKey>,
}

impl Separations {
    /// Puts held messages and their head back into the form in which they were aligned.
    pub fn undo(held: &mut Vec<Message>, head: &mut Option<MessageKey>) -> Self {
        let mut separations = Self::default();
        let mut sources = HashMap::default();
        let mut whole_texts = HashMap::default();
        let is_split_off = |held: &mut Message| held.parent.map(split_off_key) == Some(held.key);
        for message in held.extract_if(.., is_split_off) {
            let source = message.parent.unwrap_or_default();
            separations.split_off.insert(source, message.key);
            sources.insert(message.key, source);
            if message.kind == Kind::Context {
                whole_texts.insert(source, message.text);
            }
        }
        let rejoined = |key: Option<MessageKey>| key.map(|key| *sources.get(&key).unwrap_or(&key));
        *head = rejoined(*head);
        for message in held {
            message.parent = rejoined(message.parent);
            if let Some(compaction) = &mut message.compaction {
                compaction.from = rejoined(compaction.from);
                compaction.until = rejoined(compaction.until);
            }
            if let Some(text) = whole_texts.remove(&message.key) {
                message.text = text;
            } else if was_aligned_as_prompt(message) {
                message.kind = Kind::Prompt;
            }
        }
        separations
    }

    /// Leaves only the typed words in a prompt, and returns the message that is to follow this one.
    /// That is the prompt as it was sent, or what the person typed during a call.
    pub fn separate(&mut self, message: &mut Message) -> Option<Message> {
        let mut split_off = match message.kind {
            Kind::Prompt => take_whole_text(message)?,
            Kind::ToolResult => {
                let words = typed::words_in_result(&message.text)?;
                Message::new(Kind::Prompt, message.time, words)
            }
            _ => return None,
        };
        split_off.key = split_off_key(message.key);
        self.split_off.insert(message.key, split_off.key);
        Some(split_off)
    }

    /// The last of the messages that an aligned one has become.
    pub fn end_of(&self, key: Option<MessageKey>) -> Option<MessageKey> {
        key.map(|key| *self.split_off.get(&key).unwrap_or(&key))
    }
}

fn split_off_key(source: MessageKey) -> MessageKey {
    source.join("split off")
}

/// A prompt of which nothing was typed becomes context itself.
fn take_whole_text(prompt: &mut Message) -> Option<Message> {
    let words = typed::words_in_prompt(&prompt.text);
    if words.is_empty() {
        prompt.kind = Kind::Context;
        return None;
    }
    if words == prompt.text {
        return None;
    }
    let whole = std::mem::replace(&mut prompt.text, words);
    Some(Message::new(Kind::Context, prompt.time, whole))
}

/// Context that was aligned as context has the key that follows from that.
fn was_aligned_as_prompt(held: &Message) -> bool {
    let own_key = || {
        let signature = held.signature().0.to_le_bytes();
        held.parent.unwrap_or_default().join(signature)
    };
    held.kind == Kind::Context
        && typed::words_in_prompt(&held.text).is_empty()
        && held.key != own_key()
}
