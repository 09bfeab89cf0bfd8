//! Writes a log of events that Copilot CLI resumes. The client makes the rest of the folder itself.

use serde_json::{Value, json};
use uuid::Uuid;

use super::{EVENTS, SESSIONS};
use crate::agents::support::json::push_line;
use crate::agents::{Draft, Written};
use crate::model::{Kind, Message, Timestamp};

pub fn session(draft: &Draft) -> Written {
    let id = Uuid::new_v4().to_string();
    let now = Timestamp::now();
    let mut start = json!({
        "sessionId": id,
        "version": 1,
        "producer": "sessions",
        "copilotVersion": "0.0.0",
        "startTime": now,
        "context": { "cwd": draft.cwd },
    });
    if let Some(model) = &draft.model {
        start["selectedModel"] = json!(model);
    }
    let mut log = Log::default();
    log.add("session.start", now, start);

    let mut messages = draft.all().peekable();
    while let Some((message, begins_view)) = messages.next() {
        let (kind, data) = match message.kind {
            _ if begins_view => (
                "session.compaction_complete",
                json!({ "success": true, "summaryContent": message.text }),
            ),
            Kind::Reply | Kind::ToolCall => {
                // The calls that follow were made in the same answer.
                let mut parts = vec![message];
                while let Some((call, _)) = messages.next_if(|(next, _)| is_call(next)) {
                    parts.push(call);
                }
                ("assistant.message", answer(&parts))
            }
            Kind::ToolResult => ("tool.execution_complete", completion(message)),
            _ => ("user.message", json!({ "content": message.text })),
        };
        log.add(kind, message.time, data);
    }
    Written {
        name: format!("{SESSIONS}/{id}/{EVENTS}"),
        native_id: id,
        text: log.text,
    }
}

#[derive(Default)]
struct Log {
    text: String,
    last_id: Option<String>,
}

impl Log {
    fn add(&mut self, kind: &str, time: Timestamp, data: Value) {
        let id = Uuid::new_v4().to_string();
        let parent = self.last_id.replace(id.clone());
        let mut event = json!({ "type": kind, "id": id, "timestamp": time, "parentId": parent });
        event["data"] = data;
        push_line(&mut self.text, &event);
    }
}

fn is_call(message: &Message) -> bool {
    message.kind == Kind::ToolCall
}

fn answer(parts: &[&Message]) -> Value {
    let reply = parts.iter().find(|part| !is_call(part));
    let calls = parts.iter().filter(|part| is_call(part));
    json!({
        "messageId": Uuid::new_v4().to_string(),
        "content": reply.map_or("", |reply| &reply.text),
        "toolRequests": Vec::from_iter(calls.map(|call| tool_request(call))),
    })
}

/// Arguments that are no JSON, such as a patch, stay a string.
fn tool_request(call: &Message) -> Value {
    let arguments = serde_json::from_str(&call.text).unwrap_or_else(|_| json!(call.text));
    json!({ "toolCallId": call.call_id, "name": call.tool_name(), "arguments": arguments })
}

fn completion(result: &Message) -> Value {
    let mut data = json!({ "toolCallId": result.call_id, "success": !result.failed });
    if result.failed {
        data["error"] = json!({ "message": result.result_text() });
    } else {
        data["result"] = json!({ "content": result.text });
    }
    data
}
