//! Writes a transcript that Claude Code resumes.

use serde_json::{Value, json};
use uuid::Uuid;

use super::project_folder;
use crate::agents::support::json::to_lines;
use crate::agents::tools::Call;
use crate::agents::{Draft, Written};
use crate::model::{Kind, Message};

pub fn transcript(draft: &Draft) -> Written {
    let id = Uuid::new_v4().to_string();
    let mut lines: Vec<Value> = Vec::new();
    let mut add = |message: &Message, mut line: Value| {
        let previous = lines
            .last()
            .map_or(Value::Null, |last| last["uuid"].clone());
        if line["type"] == "assistant" {
            // The blocks of one reply share an id, or the client sends them as separate turns.
            let open = lines
                .last()
                .filter(|last| last["type"] == "assistant")
                .map(|last| last["message"]["id"].clone());
            line["message"]["id"] =
                open.unwrap_or_else(|| json!(format!("msg_{}", Uuid::new_v4().simple())));
        }
        line["parentUuid"] = Value::Null;
        let link = if line["type"] == "system" {
            "logicalParentUuid"
        } else {
            "parentUuid"
        };
        line[link] = previous;
        line["uuid"] = json!(Uuid::new_v4().to_string());
        line["timestamp"] = json!(message.time);
        (line["sessionId"], line["cwd"], line["isSidechain"]) =
            (json!(id), json!(draft.cwd), json!(false));
        lines.push(line);
    };
    for (message, begins_view) in draft.all() {
        let (role, content) = content(message);
        let mut line = json!({ "type": role, "message": { "role": role, "content": content } });
        if let Some(model) = draft.model.as_ref().filter(|_| role == "assistant") {
            line["message"]["model"] = json!(model);
        }
        if begins_view {
            let boundary = json!({ "type": "system", "subtype": "compact_boundary", "content": "Conversation compacted",
                "level": "info", "compactMetadata": { "trigger": "manual", "preTokens": 0 } });
            add(message, boundary);
            (line["isCompactSummary"], line["isVisibleInTranscriptOnly"]) =
                (json!(true), json!(true));
        }
        add(message, line);
    }
    lines.extend(
        draft
            .title
            .iter()
            .map(|title| json!({ "type": "custom-title", "customTitle": title, "sessionId": id })),
    );
    Written {
        name: format!("projects/{}/{id}.jsonl", project_folder(&draft.cwd)),
        native_id: id,
        text: to_lines(lines),
    }
}

fn content(message: &Message) -> (&'static str, Value) {
    match message.kind {
        Kind::Reply => (
            "assistant",
            json!([{ "type": "text", "text": message.text }]),
        ),
        Kind::ToolCall => {
            let input = Call::of(message).into_object();
            (
                "assistant",
                json!([{ "type": "tool_use", "id": message.call_id, "name": message.tool_name(), "input": input }]),
            )
        }
        Kind::ToolResult => (
            "user",
            json!([{ "type": "tool_result", "tool_use_id": message.call_id, "content": message.text, "is_error": message.failed }]),
        ),
        _ => ("user", json!(message.text)),
    }
}
