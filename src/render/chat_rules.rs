//! Mends what the OpenAI and Anthropic APIs would refuse in a list of messages.

use foldhash::{HashMap, HashSet};

use crate::archive::reading::with_calls_paired;
use crate::model::{Agent, Kind, Message, Session};

/// OpenAI's limits, which are lower than Anthropic's.
const LONGEST_CALL_ID: usize = 40;
const LONGEST_TOOL_NAME: usize = 64;

/// The messages with each result right after its call, and with ids and names that are allowed.
/// Both APIs refuse empty text, and thinking that they did not sign.
pub fn sendable(session: &Session, messages: &[Message]) -> Vec<Message> {
    // A program that records its session may yet answer the last calls. Nobody answers an agent's.
    let keeps_pending = session.agent() == Agent::Sessions;
    let mut ids = CallIds::default();
    let mut sendable = Vec::new();
    for message in with_calls_paired(messages, keeps_pending) {
        let mut message = message.clone();
        match message.kind {
            Kind::ToolCall => {
                message.call_id = Some(ids.of_call(message.call_id.take()));
                message.tool = Some(allowed_name(message.tool_name()));
            }
            Kind::ToolResult => message.call_id = ids.of_result(&message.call_id),
            Kind::Thinking => continue,
            _ if message.text.trim().is_empty() => continue,
            _ => {}
        }
        sendable.push(message);
    }
    // Anthropic goes on writing a last reply, and refuses one that ends in white space.
    if let Some(last) = sendable.last_mut()
        && last.kind == Kind::Reply
    {
        last.text.truncate(last.text.trim_end().len());
    }
    sendable
}

/// Gives each call an id of its own. An id that is allowed and new stays as it is.
#[derive(Default)]
struct CallIds {
    used: HashSet<String>,
    /// For each stored id, the one that its latest call was given.
    given: HashMap<Option<String>, String>,
}

impl CallIds {
    fn of_call(&mut self, stored: Option<String>) -> String {
        let mut id = stored.clone().unwrap_or_default();
        let mut number = self.used.len();
        while !is_allowed_id(&id) || !self.used.insert(id.clone()) {
            number += 1;
            id = format!("call_{number}");
        }
        self.given.insert(stored, id.clone());
        id
    }

    fn of_result(&self, stored: &Option<String>) -> Option<String> {
        self.given.get(stored).cloned()
    }
}

fn is_allowed(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}

fn is_allowed_id(id: &str) -> bool {
    (1..=LONGEST_CALL_ID).contains(&id.len()) && id.chars().all(is_allowed)
}

fn allowed_name(name: &str) -> String {
    if name.is_empty() {
        return "tool".into();
    }
    let allowed = name.chars().map(|c| if is_allowed(c) { c } else { '_' });
    allowed.take(LONGEST_TOOL_NAME).collect()
}
