//! Messages as the OpenAI and Anthropic APIs take them.

use serde_json::{Value, json};

use crate::agents::tools::Call;
use crate::archive::reading::with_calls_paired;
use crate::model::{Kind, Message};

fn spoken(message: &Message) -> String {
    match message.kind {
        Kind::Summary => format!("Summary of the earlier conversation:\n\n{}", message.text),
        Kind::Attachment => format!("[Attachment: {}]", message.text),
        _ => message.text.clone(),
    }
}

fn sendable(messages: &[Message]) -> impl Iterator<Item = &Message> {
    let is_said = |message: &&Message| {
        message.kind != Kind::Thinking
            && (message.call_id.is_some() || !message.text.trim().is_empty())
    };
    with_calls_paired(messages).into_iter().filter(is_said)
}

pub fn openai(messages: &[Message]) -> Value {
    let mut list: Vec<Value> = Vec::new();
    for message in sendable(messages) {
        match message.kind {
            Kind::ToolCall => {
                if list.last().is_none_or(|last| last["role"] != "assistant") {
                    list.push(json!({ "role": "assistant", "content": null }));
                }
                let function = json!({ "name": message.tool_name(), "arguments": Call::of(message).into_object().to_string() });
                let call =
                    json!({ "id": message.call_id, "type": "function", "function": function });
                match list.last_mut().map(|last| &mut last["tool_calls"]) {
                    Some(Value::Array(calls)) => calls.push(call),
                    Some(none) => *none = json!([call]),
                    None => {}
                }
            }
            Kind::ToolResult => list.push(
                json!({ "role": "tool", "tool_call_id": message.call_id, "content": message.text }),
            ),
            Kind::Reply => list.push(json!({ "role": "assistant", "content": message.text })),
            Kind::Context => list.push(json!({ "role": "system", "content": message.text })),
            _ => list.push(json!({ "role": "user", "content": spoken(message) })),
        }
    }
    list.into()
}

/// This API has no system role in its list, and wants the two others to alternate.
pub fn anthropic(messages: &[Message]) -> Value {
    let mut turns: Vec<(&str, Vec<Value>)> = Vec::new();
    for message in sendable(messages) {
        let block = match message.kind {
            Kind::ToolCall => {
                json!({ "type": "tool_use", "id": message.call_id, "name": message.tool_name(), "input": Call::of(message).into_object() })
            }
            Kind::ToolResult => {
                json!({ "type": "tool_result", "tool_use_id": message.call_id, "content": message.text, "is_error": message.failed })
            }
            _ => json!({ "type": "text", "text": spoken(message) }),
        };
        let role = if matches!(message.kind, Kind::Reply | Kind::ToolCall) {
            "assistant"
        } else {
            "user"
        };
        match turns.last_mut() {
            Some((last, blocks)) if *last == role => blocks.push(block),
            None if role == "assistant" => {
                turns.extend([
                    (
                        "user",
                        vec![json!({ "type": "text", "text": "(Earlier messages are left out.)" })],
                    ),
                    (role, vec![block]),
                ]);
            }
            _ => turns.push((role, vec![block])),
        }
    }
    turns
        .into_iter()
        .map(|(role, content)| json!({ "role": role, "content": content }))
        .collect()
}
