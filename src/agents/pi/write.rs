//! Writes a session file that Pi resumes.

use foldhash::HashMap;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::agents::support::json::push_line;
use crate::agents::tools::Call;
use crate::agents::{Draft, Written};
use crate::model::{Kind, Message, Timestamp};

const FORMAT_VERSION: u32 = 3;

pub fn transcript(draft: &Draft) -> Written {
    let id = Uuid::new_v4().to_string();
    let now = Timestamp::now();
    let mut chain = Chain {
        now,
        length: 0,
        text: String::new(),
    };
    let header = json!({
        "type": "session",
        "version": FORMAT_VERSION,
        "id": id,
        "timestamp": now,
        "cwd": draft.cwd,
    });
    push_line(&mut chain.text, &header);
    if let Some(title) = &draft.title {
        chain.push(json!({ "type": "session_info", "name": title }));
    }

    let mut tool_names = HashMap::default();
    let mut messages = draft.all().peekable();
    while let Some((message, begins_view)) = messages.next() {
        match message.kind {
            _ if begins_view => chain.push_compaction(message),
            Kind::Reply | Kind::ToolCall => {
                // The results must follow the one answer that holds all their calls.
                let mut parts = vec![message];
                while let Some((call, _)) = messages.next_if(|next| next.0.kind == Kind::ToolCall) {
                    parts.push(call);
                }
                tool_names.extend(parts.iter().map(|&part| (&part.call_id, part.tool_name())));
                chain.push_message(answer(&parts, draft), message.time);
            }
            Kind::ToolResult => {
                let result = json!({
                    "role": "toolResult",
                    "toolCallId": message.call_id,
                    "toolName": tool_names.get(&message.call_id),
                    "content": [text_block(message.result_text())],
                    "isError": message.failed,
                });
                chain.push_message(result, message.time);
            }
            _ => {
                let prompt = json!({ "role": "user", "content": [text_block(&message.text)] });
                chain.push_message(prompt, message.time);
            }
        }
    }
    let started = now.utc().format("%Y-%m-%dT%H-%M-%S-%3fZ");
    Written {
        name: format!("{started}_{id}.jsonl"),
        native_id: id,
        text: chain.text,
    }
}

/// Entries that each name the one before as their parent.
struct Chain {
    /// The time of every entry, from which its key derives. A message has its own time inside.
    now: Timestamp,
    length: usize,
    text: String,
}

impl Chain {
    fn push(&mut self, mut entry: Value) {
        entry["id"] = json!(entry_id(self.length));
        entry["parentId"] = json!(self.length.checked_sub(1).map(entry_id));
        entry["timestamp"] = json!(self.now);
        push_line(&mut self.text, &entry);
        self.length += 1;
    }

    fn push_message(&mut self, mut message: Value, time: Timestamp) {
        message["timestamp"] = json!(time.millis());
        self.push(json!({ "type": "message", "message": message }));
    }

    /// A compaction that names itself as the first kept entry keeps none before it.
    fn push_compaction(&mut self, summary: &Message) {
        self.push(json!({
            "type": "compaction",
            "summary": summary.text,
            "firstKeptEntryId": entry_id(self.length),
            "tokensBefore": 0,
        }));
    }
}

/// An id need only be unique in its file.
fn entry_id(position: usize) -> String {
    format!("{position:08x}")
}

fn text_block(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

/// The client goes on with the model of the last answer if it has that, and else with its default.
fn answer(parts: &[&Message], draft: &Draft) -> Value {
    let block_of = |part: &&Message| match part.kind {
        Kind::ToolCall => json!({
            "type": "toolCall",
            "id": part.call_id,
            "name": part.tool_name(),
            "arguments": Call::of(part).into_object(),
        }),
        _ => text_block(&part.text),
    };
    let has_calls = parts.iter().any(|part| part.kind == Kind::ToolCall);
    json!({
        "role": "assistant",
        "content": parts.iter().map(block_of).collect::<Vec<_>>(),
        "api": "",
        "provider": draft.provider,
        "model": draft.model.as_deref().unwrap_or_default(),
        // The client adds these up without looking whether they are there.
        "usage": {
            "input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "totalTokens": 0,
            "cost": { "input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "total": 0 },
        },
        "stopReason": if has_calls { "toolUse" } else { "stop" },
    })
}
