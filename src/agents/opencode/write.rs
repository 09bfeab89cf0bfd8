//! Writes a document that `opencode import` takes.

use foldhash::HashMap;
use serde_json::{Value, json};

use super::UNKNOWN;
use crate::agents::tools::Call;
use crate::agents::{Draft, Written};
use crate::model::{Kind, Message, Session, Timestamp};
use crate::text::{one_line, shorten};

/// The client's clock is the milliseconds since 1970, followed by a counter of this many bits.
const COUNTER_BITS: u32 = 12;
/// An id keeps the low 48 bits of that clock.
const CLOCK_MASK: u64 = 0xffff_ffff_ffff;
const RANDOM_LETTERS: usize = 14;

fn ticks(millis: i64) -> u64 {
    millis.cast_unsigned() << COUNTER_BITS
}

/// An id as the client makes them: a prefix, the clock that it sorts by, then random letters.
fn new_id(prefix: &str, ticks: u64) -> String {
    let uuid = uuid::Uuid::new_v4().simple().to_string();
    let random = &uuid[uuid.len() - RANDOM_LETTERS..];
    format!("{prefix}_{:012x}{random}", ticks & CLOCK_MASK)
}

pub fn export(draft: &Draft) -> Written {
    let now = Timestamp::now().millis();
    // The ids of sessions count down, so that the newest sorts first.
    let id = new_id("ses", !ticks(now));
    // Each message gets a millisecond of its own, all before now, so that the next real one sorts
    // last. One of ours becomes two at most.
    let most_messages = 2 * draft.all().count() as i64;
    let mut builder = Builder {
        draft,
        session_id: &id,
        clock: now - most_messages - 2,
        last_prompt_id: None,
        messages: String::new(),
    };
    let mut calls = HashMap::default();
    for (message, begins_view) in draft.all() {
        let text = json!({ "type": "text", "text": message.text });
        match message.kind {
            _ if begins_view => {
                builder.add(Role::User, json!({ "type": "compaction", "auto": false }));
                builder.add(Role::Summarizer, text);
            }
            Kind::Reply => builder.add(Role::Assistant, text),
            // A call and its result are one part, which is written when the result comes.
            Kind::ToolCall => {
                calls.entry(&message.call_id).or_insert(message);
            }
            Kind::ToolResult => {
                if let Some(call) = calls.get(&message.call_id) {
                    builder.add(Role::Assistant, tool_part(call, message));
                }
            }
            _ => builder.add(Role::User, text),
        }
    }
    let info = json!({
        "id": id,
        "slug": "fork",
        "projectID": "global",
        "directory": draft.cwd,
        "version": "1",
        "title": title(draft),
        "time": { "created": now, "updated": now },
    });
    let mut text = builder.messages;
    text.insert_str(0, &format!(r#"{{"info":{info},"messages":["#));
    text.push_str("]}");
    Written {
        name: format!("{id}.json"),
        native_id: id,
        text,
    }
}

fn title(draft: &Draft) -> String {
    if let Some(title) = &draft.title {
        return title.clone();
    }
    let mut messages = draft.messages.iter();
    match messages.find(|message| message.kind == Kind::Prompt) {
        Some(prompt) => shorten(&one_line(&prompt.text), Session::TITLE_CHARS).into_owned(),
        None => "Fork".into(),
    }
}

fn tool_part(call: &Message, result: &Message) -> Value {
    json!({
        "type": "tool",
        "tool": call.tool_name(),
        "callID": call.call_id,
        "state": {
            "status": "completed",
            "input": Call::of(call).into_object(),
            "output": result.text,
            "title": "",
            "metadata": {},
            "time": { "start": call.time.millis(), "end": result.time.millis() },
        },
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    User,
    Assistant,
    /// The assistant, when its message is the summary of a compaction.
    Summarizer,
}

/// Makes messages of one part each.
struct Builder<'a> {
    draft: &'a Draft<'a>,
    session_id: &'a str,
    /// The time of the last message, in milliseconds since 1970.
    clock: i64,
    /// The assistant's messages name the prompt that they answer.
    last_prompt_id: Option<String>,
    /// As JSON with commas between them, which takes far less memory than their values.
    messages: String,
}

impl Builder<'_> {
    fn add(&mut self, role: Role, mut part: Value) {
        self.clock += 1;
        let message_id = new_id("msg", ticks(self.clock));
        let (role_name, mut info) = match role {
            Role::User => ("user", self.user_info()),
            Role::Assistant | Role::Summarizer => ("assistant", self.assistant_info(role)),
        };
        info["id"] = json!(message_id);
        info["sessionID"] = json!(self.session_id);
        info["role"] = json!(role_name);
        info["agent"] = json!("build");
        part["id"] = json!(new_id("prt", ticks(self.clock)));
        part["sessionID"] = json!(self.session_id);
        part["messageID"] = json!(message_id);
        if !self.messages.is_empty() {
            self.messages.push(',');
        }
        let message = json!({ "info": info, "parts": [part] });
        self.messages.push_str(&message.to_string());
        if role == Role::User {
            self.last_prompt_id = Some(message_id);
        }
    }

    fn model(&self) -> &str {
        self.draft.model.as_deref().unwrap_or(UNKNOWN)
    }

    fn user_info(&self) -> Value {
        json!({
            "time": { "created": self.clock },
            "model": { "providerID": self.draft.provider, "modelID": self.model() },
        })
    }

    fn assistant_info(&self, role: Role) -> Value {
        json!({
            "time": { "created": self.clock, "completed": self.clock },
            "parentID": self.last_prompt_id,
            "modelID": self.model(),
            "providerID": self.draft.provider,
            "mode": "build",
            "path": { "cwd": self.draft.cwd, "root": self.draft.cwd },
            "cost": 0,
            "finish": "stop",
            "summary": role == Role::Summarizer,
            "tokens": {
                "input": 0,
                "output": 0,
                "reasoning": 0,
                "cache": { "read": 0, "write": 0 },
            },
        })
    }
}
