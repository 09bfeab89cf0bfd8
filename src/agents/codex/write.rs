//! Writes a rollout that Codex resumes.

use serde_json::{Value, json};

use crate::agents::support::json::to_lines;
use crate::agents::tools::Call;
use crate::agents::{Draft, Written};
use crate::model::{Kind, Message, Timestamp};

pub fn rollout(draft: &Draft) -> Written {
    let (id, now) = (uuid::Uuid::now_v7().to_string(), Timestamp::now());
    let line = |time: Timestamp, kind: &str, payload: Value| json!({ "timestamp": time, "type": kind, "payload": payload });
    // No `model_provider`: Codex refuses to resume when it differs from the configured one.
    let meta = json!({ "id": id, "timestamp": now, "cwd": draft.cwd, "originator": "sessions",
        "cli_version": env!("CARGO_PKG_VERSION"), "source": "cli" });
    let (mut lines, mut custom_calls) = (vec![line(now, "session_meta", meta)], Vec::new());
    for (message, begins_view) in draft.all() {
        let (text, call_id) = (&message.text, &message.call_id);
        let mut add = |kind, payload| lines.push(line(message.time, kind, payload));
        match message.kind {
            _ if begins_view => add(
                "compacted",
                json!({ "message": text, "replacement_history": [spoken(message)] }),
            ),
            Kind::ToolCall if Call::of(message).arguments.is_object() => {
                add(
                    "response_item",
                    json!({ "type": "function_call", "name": message.tool, "arguments": text, "call_id": call_id }),
                );
            }
            Kind::ToolCall => {
                custom_calls.push(call_id);
                add(
                    "response_item",
                    json!({ "type": "custom_tool_call", "name": message.tool, "input": text, "call_id": call_id }),
                );
            }
            Kind::ToolResult => {
                let kind = if custom_calls.contains(&call_id) {
                    "custom_tool_call_output"
                } else {
                    "function_call_output"
                };
                add(
                    "response_item",
                    json!({ "type": kind, "call_id": call_id, "output": text }),
                );
            }
            kind => {
                add("response_item", spoken(message));
                // Without these, the client shows no turns and leaves the session out of its list.
                add(
                    "event_msg",
                    json!({ "type": if kind == Kind::Reply { "agent_message" } else { "user_message" }, "message": text }),
                );
            }
        }
    }
    let name = now
        .local()
        .format(&format!(
            "sessions/%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S-{id}.jsonl"
        ))
        .to_string();
    Written {
        native_id: id,
        name,
        text: to_lines(lines),
    }
}

fn spoken(message: &Message) -> Value {
    let (role, part) = if message.kind == Kind::Reply {
        ("assistant", "output_text")
    } else {
        ("user", "input_text")
    };
    json!({ "type": "message", "role": role, "content": [{ "type": part, "text": message.text }] })
}
