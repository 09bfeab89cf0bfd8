//! Writes a transcript that Claude Code resumes.

use serde_json::{Value, json};
use uuid::Uuid;

use super::project_folder;
use crate::agents::support::json::push_line;
use crate::agents::tools::Call;
use crate::agents::{Draft, Written};
use crate::model::{Kind, Message, Timestamp};

pub fn transcript(draft: &Draft) -> Written {
    let id = Uuid::new_v4().to_string();
    let mut chain = Chain {
        session_id: &id,
        cwd: &draft.cwd,
        last_line: Value::Null,
        text: String::new(),
    };
    for (message, begins_view) in draft.all() {
        let mut line = message_line(message, draft.model.as_deref());
        if begins_view {
            chain.push(compact_boundary(), message.time);
            line["isCompactSummary"] = json!(true);
            line["isVisibleInTranscriptOnly"] = json!(true);
        }
        chain.push(line, message.time);
    }
    let mut text = chain.text;
    if let Some(title) = &draft.title {
        let line = json!({ "type": "custom-title", "customTitle": title, "sessionId": id });
        push_line(&mut text, &line);
    }
    Written {
        name: format!("projects/{}/{id}.jsonl", project_folder(&draft.cwd)),
        native_id: id,
        text,
    }
}

/// Lines that each name the one before as their parent.
struct Chain<'a> {
    session_id: &'a str,
    cwd: &'a str,
    last_line: Value,
    text: String,
}

impl Chain<'_> {
    fn push(&mut self, mut line: Value, time: Timestamp) {
        let previous = &self.last_line;
        if line["type"] == "assistant" {
            // The blocks of one reply share an id, or the client sends them as separate turns.
            line["message"]["id"] = if previous["type"] == "assistant" {
                previous["message"]["id"].clone()
            } else {
                json!(format!("msg_{}", Uuid::new_v4().simple()))
            };
        }
        if line["type"] == "system" {
            // A boundary has no parent, so that the model sees nothing from before it.
            line["parentUuid"] = Value::Null;
            line["logicalParentUuid"] = previous["uuid"].clone();
        } else {
            line["parentUuid"] = previous["uuid"].clone();
        }
        line["uuid"] = json!(Uuid::new_v4().to_string());
        line["timestamp"] = json!(time);
        line["sessionId"] = json!(self.session_id);
        line["cwd"] = json!(self.cwd);
        line["isSidechain"] = json!(false);
        push_line(&mut self.text, &line);
        self.last_line = line;
    }
}

fn compact_boundary() -> Value {
    json!({
        "type": "system",
        "subtype": "compact_boundary",
        "content": "Conversation compacted",
        "level": "info",
        "compactMetadata": { "trigger": "manual", "preTokens": 0 },
    })
}

fn message_line(message: &Message, model: Option<&str>) -> Value {
    let role = match message.kind {
        Kind::Reply | Kind::ToolCall => "assistant",
        _ => "user",
    };
    let mut line = json!({
        "type": role,
        "message": { "role": role, "content": content(message) },
    });
    if role == "assistant"
        && let Some(model) = model
    {
        line["message"]["model"] = json!(model);
    }
    line
}

fn content(message: &Message) -> Value {
    match message.kind {
        Kind::Reply => json!([{ "type": "text", "text": message.text }]),
        Kind::ToolCall => json!([{
            "type": "tool_use",
            "id": message.call_id,
            "name": message.tool_name(),
            "input": Call::of(message).into_object(),
        }]),
        Kind::ToolResult => json!([{
            "type": "tool_result",
            "tool_use_id": message.call_id,
            "content": message.result_text(),
            "is_error": message.failed,
        }]),
        _ => json!(message.text),
    }
}
