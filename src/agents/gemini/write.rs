//! Writes a chat that Gemini CLI resumes.

use serde_json::{Value, json};
use uuid::Uuid;

use super::project_hash;
use crate::agents::support::json::push_line;
use crate::agents::tools::Call;
use crate::agents::{Draft, Written};
use crate::model::{Kind, Message, Timestamp};

/// How many characters of the session's id the client puts in the file's name.
const SHORT_ID: usize = 8;
/// When it resumes a chat, the client leaves out each user's message that begins like this.
const DROPPED_OPENINGS: [&str; 4] = ["/", "?", "<session_context>", "<hook_context>"];

pub fn chat(draft: &Draft) -> Written {
    let id = Uuid::new_v4().to_string();
    let now = Timestamp::now();
    let header = json!({
        "sessionId": id,
        "projectHash": project_hash(&draft.cwd),
        "startTime": now,
        "lastUpdated": now,
        "kind": "main",
    });
    let mut log = Log::default();
    push_line(&mut log.text, &header);
    let mut follows_call = false;
    for (message, begins_view) in draft.all() {
        if !follows_call && message.kind != Kind::ToolResult {
            log.flush();
        }
        follows_call = message.kind == Kind::ToolCall;
        match message.kind {
            _ if begins_view => log.add_summary(message),
            Kind::Reply => log.open.push(entry("gemini", message.time, &message.text)),
            Kind::ToolCall => log.open.push(call_entry(message)),
            Kind::ToolResult => add_result(&mut log.open, message),
            _ => log.open.push(prompt_entry(message)),
        }
    }
    if let Some(title) = &draft.title {
        log.open.push(json!({ "$set": { "summary": title } }));
    }
    log.flush();
    let started = now.utc().format("%Y-%m-%dT%H-%M");
    Written {
        name: format!("session-{started}-{}.jsonl", &id[..SHORT_ID]),
        native_id: id,
        text: log.text,
    }
}

fn entry(kind: &str, time: Timestamp, text: &str) -> Value {
    json!({ "id": Uuid::new_v4().to_string(), "timestamp": time, "type": kind, "content": text })
}

/// A prompt that would be dropped is sent behind a few words, and displayed as it was typed.
fn prompt_entry(prompt: &Message) -> Value {
    let opening = prompt.text.trim_start();
    if !DROPPED_OPENINGS
        .iter()
        .any(|mark| opening.starts_with(mark))
    {
        return entry("user", prompt.time, &prompt.text);
    }
    let mut entry = entry("user", prompt.time, &format!("I typed: {}", prompt.text));
    entry["displayContent"] = json!([{ "text": prompt.text }]);
    entry
}

#[derive(Default)]
struct Log {
    text: String,
    /// The ids of the records in `text`.
    ids: Vec<Value>,
    /// The records that are not in `text` yet, because a result may still be put into them.
    open: Vec<Value>,
}

impl Log {
    fn flush(&mut self) {
        for record in self.open.drain(..) {
            self.ids.push(record["id"].clone());
            push_line(&mut self.text, &record);
        }
    }

    /// Compresses as the client does: a snapshot, its acknowledgement, and the removal of all
    /// before.
    fn add_summary(&mut self, summary: &Message) {
        self.flush();
        let snapshot = format!("<state_snapshot>{}</state_snapshot>", summary.text);
        self.open.push(entry("user", summary.time, &snapshot));
        self.open.push(entry("gemini", summary.time, "Understood."));
        self.open
            .push(json!({ "$patch": { "removeIds": self.ids } }));
    }
}

fn call_entry(call: &Message) -> Value {
    let mut entry = entry("gemini", call.time, "");
    entry["toolCalls"] = json!([{
        "id": call.call_id,
        "name": call.tool_name(),
        "args": Call::of(call).into_object(),
    }]);
    entry
}

/// A result has no entry of its own: it goes inside its call.
fn add_result(records: &mut [Value], result: &Message) {
    let call = records
        .iter_mut()
        .filter_map(|record| record.get_mut("toolCalls")?.get_mut(0))
        .rfind(|call| call["id"].as_str() == result.call_id.as_deref());
    let Some(call) = call else {
        return;
    };
    let response = if result.failed {
        call["status"] = json!("error");
        json!({ "error": result.text })
    } else {
        call["status"] = json!("success");
        json!({ "output": result.text })
    };
    call["result"] = json!([{
        "functionResponse": { "id": call["id"], "name": call["name"], "response": response },
    }]);
}
