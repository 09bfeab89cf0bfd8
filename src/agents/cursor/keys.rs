//! Gives a message the same key in the editor's rows and in the transcript, which has no ids.
//!
//! That key is its position: the prompt of its turn, and how many calls came before it there. So the
//! two merge in any order, also when each was read on another machine. A position can be taken
//! twice, as when the same prompt is sent again after a rewind. The editor's bubble is then told
//! from the earlier one by its time, and goes by its own id.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use crate::model::{Kind, Message, MessageKey, Timestamp};

/// Counts the positions along one branch.
#[derive(Default)]
pub struct Positions {
    /// How often each prompt has been sent.
    prompts: HashMap<MessageKey, usize>,
    turn: MessageKey,
    calls: usize,
    replies_since_call: usize,
}

impl Positions {
    /// `None` for a kind of message that transcripts leave out.
    pub fn advance(&mut self, message: &Message) -> Option<MessageKey> {
        match message.kind {
            Kind::Prompt => {
                let words: String = message.text.split_whitespace().collect();
                let prompt = MessageKey::of("prompt").join(words);
                let times = self.prompts.entry(prompt).or_default();
                self.turn = prompt.nth(*times);
                *times += 1;
                self.calls = 0;
                self.replies_since_call = 0;
                Some(self.turn)
            }
            Kind::Reply => {
                self.replies_since_call += 1;
                let step = self.turn.join("reply").nth(self.calls);
                Some(step.join(self.replies_since_call.to_string()))
            }
            Kind::ToolCall => {
                self.calls += 1;
                self.replies_since_call = 0;
                Some(self.turn.join("call").nth(self.calls))
            }
            _ => None,
        }
    }

    /// Leaves the turn's usual positions, from a message on that says something new at one of them.
    /// Returns that message's key.
    pub fn branch_off(&mut self, text: &str) -> MessageKey {
        self.turn = self.turn.join(text);
        self.turn
    }
}

/// True if one text is the other, or the other as it was while it was being written.
pub fn is_same_text(one: &str, other: &str) -> bool {
    one.starts_with(other) || other.starts_with(one)
}

/// Finds the keys of the editor's messages, given what the archive holds of their conversation.
pub struct Keys<'a> {
    held: HashMap<MessageKey, &'a Message>,
    /// The held messages that no bubble has claimed yet.
    unclaimed: HashMap<(Kind, Timestamp), VecDeque<&'a Message>>,
    given: HashSet<MessageKey>,
}

impl<'a> Keys<'a> {
    pub fn new(held: &'a [Message]) -> Self {
        let mut unclaimed = HashMap::<_, VecDeque<_>>::default();
        for message in held {
            let alike = unclaimed.entry((message.kind, message.time)).or_default();
            alike.push_back(message);
        }
        Self {
            held: held.iter().map(|message| (message.key, message)).collect(),
            unclaimed,
            given: HashSet::default(),
        }
    }

    /// The key of a prompt, a reply or a call. `own` derives from the id of its bubble.
    pub fn of(
        &mut self,
        message: &Message,
        own: MessageKey,
        position: Option<MessageKey>,
    ) -> MessageKey {
        let key = match self.held.get(&own) {
            Some(held) if is_same_message(held, message) => own,
            // The bubble was rewritten to say something else, and both are kept.
            Some(_) => own.join(&message.text),
            None => self
                .claim(message)
                .or(position.filter(|key| self.is_free(*key)))
                .unwrap_or(own),
        };
        self.given.insert(key);
        key
    }

    /// The key under which this message is held already.
    fn claim(&mut self, message: &Message) -> Option<MessageKey> {
        let alike = self.unclaimed.get_mut(&(message.kind, message.time))?;
        let is_match =
            |held: &&Message| !self.given.contains(&held.key) && is_same_message(held, message);
        let index = alike.iter().position(is_match)?;
        Some(alike.remove(index)?.key)
    }

    /// True if nothing but a preview stands at a position.
    fn is_free(&self, key: MessageKey) -> bool {
        !self.given.contains(&key) && self.held.get(&key).is_none_or(|held| held.partial)
    }
}

fn is_same_message(held: &Message, message: &Message) -> bool {
    match message.kind {
        Kind::ToolCall => held.call_id == message.call_id,
        Kind::Prompt => held.text == message.text,
        _ => is_same_text(&held.text, &message.text),
    }
}
