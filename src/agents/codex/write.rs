//! Writes a rollout that Codex resumes.

use foldhash::HashSet;
use serde_json::{Value, json};

use crate::agents::support::json::push_line;
use crate::agents::tools::Call;
use crate::agents::{Draft, Written};
use crate::model::{Kind, Message, Timestamp};

pub fn rollout(draft: &Draft) -> Written {
    let id = uuid::Uuid::now_v7().to_string();
    let now = Timestamp::now();
    let mut text = String::new();
    let mut add = |time, kind: &str, payload| push_line(&mut text, &line(time, kind, payload));
    add(now, "session_meta", session_meta(&id, now, draft));
    // A call whose input is no JSON object is a "custom" one, and its output must say so too.
    let mut custom_call_ids = HashSet::default();
    for (message, begins_view) in draft.all() {
        let time = message.time;
        match message.kind {
            _ if begins_view => add(time, "compacted", compacted(message)),
            Kind::ToolCall if Call::of(message).arguments.is_object() => {
                add(time, "response_item", function_call(message));
            }
            Kind::ToolCall => {
                custom_call_ids.insert(&message.call_id);
                add(time, "response_item", custom_call(message));
            }
            Kind::ToolResult => {
                let kind = if custom_call_ids.contains(&&message.call_id) {
                    "custom_tool_call_output"
                } else {
                    "function_call_output"
                };
                add(time, "response_item", call_output(kind, message));
            }
            _ => {
                add(time, "response_item", message_item(message));
                add(time, "event_msg", message_event(message));
            }
        }
    }
    let folder = now.local().format("sessions/%Y/%m/%d");
    let started = now.local().format("%Y-%m-%dT%H-%M-%S");
    Written {
        name: format!("{folder}/rollout-{started}-{id}.jsonl"),
        native_id: id,
        text,
    }
}

fn line(time: Timestamp, kind: &str, payload: Value) -> Value {
    json!({ "timestamp": time, "type": kind, "payload": payload })
}

/// It has no `model_provider`: Codex refuses to resume when that differs from the configured one.
fn session_meta(id: &str, now: Timestamp, draft: &Draft) -> Value {
    json!({
        "id": id,
        "timestamp": now,
        "cwd": draft.cwd,
        "originator": "sessions",
        "cli_version": env!("CARGO_PKG_VERSION"),
        "source": "cli",
    })
}

fn compacted(summary: &Message) -> Value {
    json!({ "message": summary.text, "replacement_history": [message_item(summary)] })
}

fn function_call(call: &Message) -> Value {
    json!({
        "type": "function_call",
        "name": call.tool,
        "arguments": call.text,
        "call_id": call.call_id,
    })
}

fn custom_call(call: &Message) -> Value {
    json!({
        "type": "custom_tool_call",
        "name": call.tool,
        "input": call.text,
        "call_id": call.call_id,
    })
}

fn call_output(kind: &str, result: &Message) -> Value {
    json!({ "type": kind, "call_id": result.call_id, "output": result.text })
}

fn message_item(message: &Message) -> Value {
    let (role, part_type) = match message.kind {
        Kind::Reply => ("assistant", "output_text"),
        _ => ("user", "input_text"),
    };
    json!({
        "type": "message",
        "role": role,
        "content": [{ "type": part_type, "text": message.text }],
    })
}

/// Without these events, the client shows no turns and leaves the session out of its list.
fn message_event(message: &Message) -> Value {
    let kind = match message.kind {
        Kind::Reply => "agent_message",
        _ => "user_message",
    };
    json!({ "type": kind, "message": message.text })
}
