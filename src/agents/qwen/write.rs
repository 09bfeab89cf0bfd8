//! Writes a chat that Qwen Code resumes.

use foldhash::HashMap;
use serde_json::{Value, json};
use uuid::Uuid;

use super::content::ACKNOWLEDGEMENT;
use crate::agents::support::json::push_line;
use crate::agents::tools::Call;
use crate::agents::{Draft, Written};
use crate::model::{Kind, Message, Timestamp};

/// The client's number for a compression that succeeded.
const COMPRESSED: u32 = 1;

pub fn transcript(draft: &Draft) -> Written {
    let id = Uuid::new_v4().to_string();
    let mut chain = Chain {
        session_id: &id,
        cwd: &draft.cwd,
        last_uuid: None,
        text: String::new(),
    };
    let mut tool_names = HashMap::default();
    let mut messages = draft.all().peekable();
    while let Some((message, begins_view)) = messages.next() {
        let line = match message.kind {
            _ if begins_view => compression(message),
            Kind::Reply | Kind::ToolCall => {
                // The results must follow the one answer that holds all their calls.
                let mut parts = vec![message];
                while let Some((call, _)) = messages.next_if(|next| next.0.kind == Kind::ToolCall) {
                    parts.push(call);
                }
                tool_names.extend(parts.iter().map(|&part| (&part.call_id, part.tool_name())));
                answer(&parts, draft.model.as_deref())
            }
            Kind::ToolResult => result(message, tool_names.get(&message.call_id).copied()),
            _ => json!({ "type": "user", "message": said_by("user", &message.text) }),
        };
        chain.push(line, message.time);
    }
    if let Some(title) = &draft.title {
        let line = system_line("custom_title", json!({ "customTitle": title }));
        chain.push(line, Timestamp::now());
    }
    let text = chain.text;
    Written {
        name: format!("{id}.jsonl"),
        native_id: id,
        text,
    }
}

/// Lines that each name the one before as their parent.
struct Chain<'a> {
    session_id: &'a str,
    cwd: &'a str,
    last_uuid: Option<String>,
    text: String,
}

impl Chain<'_> {
    fn push(&mut self, mut line: Value, time: Timestamp) {
        let uuid = Uuid::new_v4().to_string();
        line["uuid"] = json!(uuid);
        line["parentUuid"] = json!(self.last_uuid.replace(uuid));
        line["sessionId"] = json!(self.session_id);
        line["timestamp"] = json!(time);
        line["cwd"] = json!(self.cwd);
        push_line(&mut self.text, &line);
    }
}

fn said_by(role: &str, text: &str) -> Value {
    json!({ "role": role, "parts": [{ "text": text }] })
}

fn system_line(subtype: &str, payload: Value) -> Value {
    json!({ "type": "system", "subtype": subtype, "systemPayload": payload })
}

fn compression(summary: &Message) -> Value {
    let payload = json!({
        "info": { "originalTokenCount": 0, "newTokenCount": 0, "compressionStatus": COMPRESSED },
        "compressedHistory": [said_by("user", &summary.text), said_by("model", ACKNOWLEDGEMENT)],
    });
    system_line("chat_compression", payload)
}

fn answer(messages: &[&Message], model: Option<&str>) -> Value {
    let part_of = |message: &&Message| match message.kind {
        Kind::ToolCall => json!({ "functionCall": {
            "id": message.call_id,
            "name": message.tool_name(),
            "args": Call::of(message).into_object(),
        } }),
        _ => json!({ "text": message.text }),
    };
    let parts: Vec<_> = messages.iter().map(part_of).collect();
    let mut line = json!({ "type": "assistant", "message": { "role": "model", "parts": parts } });
    if let Some(model) = model {
        line["model"] = json!(model);
    }
    line
}

fn result(result: &Message, tool: Option<&str>) -> Value {
    let (status, field) = if result.failed {
        ("error", "error")
    } else {
        ("success", "output")
    };
    let response = json!({
        "id": result.call_id,
        "name": tool,
        "response": { field: result.result_text() },
    });
    json!({
        "type": "tool_result",
        "message": { "role": "user", "parts": [{ "functionResponse": response }] },
        "toolCallResult": { "callId": result.call_id, "status": status },
    })
}
