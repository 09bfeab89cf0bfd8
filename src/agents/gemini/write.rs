//! Writes a chat that Gemini CLI resumes.

use serde_json::{Value, json};
use uuid::Uuid;

use super::project_hash;
use crate::agents::support::json::to_lines;
use crate::agents::tools::Call;
use crate::agents::{Draft, Written};
use crate::model::{Kind, Timestamp};

pub fn chat(draft: &Draft) -> Written {
    let (id, now) = (Uuid::new_v4().to_string(), Timestamp::now());
    let mut lines = vec![
        json!({ "sessionId": id, "projectHash": project_hash(&draft.cwd), "startTime": now,
        "lastUpdated": now, "kind": "main" }),
    ];
    for (message, begins_view) in draft.all() {
        let entry = |kind: &str, text: &str| json!({ "id": Uuid::new_v4().to_string(), "timestamp": message.time, "type": kind, "content": text });
        match message.kind {
            _ if begins_view => {
                let covered: Vec<_> = lines[1..].iter().map(|line| line["id"].clone()).collect();
                lines.push(entry(
                    "user",
                    &format!("<state_snapshot>{}</state_snapshot>", message.text),
                ));
                lines.push(entry("gemini", "Understood."));
                lines.push(json!({ "$patch": { "removeIds": covered } }));
            }
            Kind::Reply => lines.push(entry("gemini", &message.text)),
            Kind::ToolCall => {
                let mut line = entry("gemini", "");
                line["toolCalls"] = json!([{ "id": message.call_id, "name": message.tool_name(), "args": Call::of(message).into_object() }]);
                lines.push(line);
            }
            Kind::ToolResult => {
                let mut calls = lines
                    .iter_mut()
                    .rev()
                    .filter_map(|line| line.get_mut("toolCalls")?.get_mut(0));
                if let Some(call) =
                    calls.find(|call| call["id"].as_str() == message.call_id.as_deref())
                {
                    let (status, field) = if message.failed {
                        ("error", "error")
                    } else {
                        ("success", "output")
                    };
                    let response = json!({ "id": call["id"], "name": call["name"], "response": { field: message.text } });
                    (call["status"], call["result"]) = (
                        Value::from(status),
                        json!([{ "functionResponse": response }]),
                    );
                }
            }
            _ => lines.push(entry("user", &message.text)),
        }
    }
    lines.extend(
        draft
            .title
            .iter()
            .map(|title| json!({ "$set": { "summary": title } })),
    );
    let name = format!(
        "session-{}-{}.jsonl",
        now.utc().format("%Y-%m-%dT%H-%M"),
        &id[..8]
    );
    Written {
        native_id: id,
        name,
        text: to_lines(lines),
    }
}
