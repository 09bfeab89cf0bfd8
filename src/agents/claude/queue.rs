//! Prompts that were typed while the agent worked.
//!
//! Versions 2.0 and early 2.1 gave such a prompt to the model without writing a line for it. All
//! that the transcript shows is that it entered the queue, and that something was removed from it.

use std::collections::VecDeque;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::content::decode;
use super::record::Line;
use super::user_text::{self, Author};
use crate::agents::support::json::{Lenient, text_of};
use crate::model::{Kind, Message, MessageKey, Timestamp};

/// Far more than anyone types ahead. It bounds the searches below.
const LONGEST: usize = 64;

#[derive(Default, Serialize, Deserialize)]
pub struct Queue {
    /// Commands and notifications wait here too.
    #[serde(with = "crate::model::message_form::many")]
    waiting: VecDeque<Message>,
    /// The prompts that the next request carries, each dated by its removal.
    #[serde(with = "crate::model::message_form::many")]
    removed: VecDeque<Message>,
    /// How many entries were made at each time, which is all the identity that they have.
    occurrences: HashMap<MessageKey, usize>,
}

impl Queue {
    /// Follows a `queue-operation` line.
    pub fn follow(&mut self, line: &Line) {
        let time = line.timestamp.time().unwrap_or_default();
        let text = text_of(&decode(line.content));
        match line.operation.as_deref() {
            Some("enqueue") => self.enqueue(time, text),
            // What is dequeued starts a turn, and gets a line of its own.
            Some("dequeue") => drop(self.waiting.pop_front()),
            // The person took it all back into the editor.
            Some("popAll") => self.waiting.clear(),
            Some("remove") if text.is_empty() => self.remove(time),
            // The versions that say what they removed also write a line for what they delivered.
            Some("remove") => self.forget(&entry(time, text)),
            _ => {}
        }
    }

    fn enqueue(&mut self, time: Timestamp, text: String) {
        let base = MessageKey::of("queued").join(time.millis().to_le_bytes());
        let seen = self.occurrences.entry(base).or_default();
        let mut message = entry(time, text);
        message.key = base.nth(*seen);
        *seen += 1;
        push_bounded(&mut self.waiting, message);
    }

    /// Notifications also leave the queue unrecorded, so the oldest entry may be long gone. A
    /// prompt that waits is always delivered at the first chance.
    fn remove(&mut self, time: Timestamp) {
        let is_prompt = |message: &Message| message.kind == Kind::Prompt;
        let position = self.waiting.iter().position(is_prompt).unwrap_or(0);
        if let Some(message) = self.waiting.remove(position).filter(is_prompt) {
            push_bounded(&mut self.removed, Message { time, ..message });
        }
    }

    /// Drops the entry for a prompt that has a line of its own.
    pub fn forget(&mut self, prompt: &Message) {
        let is_same = |entry: &Message| entry.text.trim() == prompt.text.trim();
        for entries in [&mut self.removed, &mut self.waiting] {
            if let Some(position) = entries.iter().position(is_same) {
                entries.remove(position);
                return;
            }
        }
    }

    /// The next prompt that a reply of this time was the first to see.
    pub fn take_delivered(&mut self, reply: Timestamp) -> Option<Message> {
        if self.removed.front()?.time > reply {
            return None;
        }
        self.removed.pop_front()
    }
}

fn entry(time: Timestamp, text: String) -> Message {
    let first_word = text.split_whitespace().next().unwrap_or_default();
    let is_command = first_word.rfind('/') == Some(0);
    if is_command {
        return Message::new(Kind::Context, time, text);
    }
    let mut message = user_text::classify(time, text, Author::Person);
    user_text::split_off_notes(&mut message);
    message
}

fn push_bounded(entries: &mut VecDeque<Message>, message: Message) {
    if entries.len() == LONGEST {
        entries.pop_front();
    }
    entries.push_back(message);
}
