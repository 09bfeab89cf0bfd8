//! Writes a document that `opencode import` takes.

use serde_json::{Value, json};

use super::stored::Stored;
use crate::agents::tools::Call;
use crate::agents::{Draft, Written};
use crate::model::{Kind, Session, Timestamp};
use crate::text::{one_line, shorten};

/// An id as the client makes them: a prefix, 48 bits of a clock that it sorts by, then random letters.
fn new_id(prefix: &str, tick: u64) -> String {
    format!(
        "{prefix}_{:012x}{}",
        tick & 0xffff_ffff_ffff,
        &uuid::Uuid::new_v4().simple().to_string()[18..]
    )
}

pub fn export(draft: &Draft) -> Written {
    let now = Timestamp::now().millis();
    let id = new_id("ses", !(now.cast_unsigned() << 12));
    // Each message gets a millisecond of its own, all before now, so that the next real one sorts last.
    let mut clock = now - 2 * draft.all().count() as i64 - 2;
    let (mut messages, mut prompt) = (Vec::<(Value, Vec<Value>)>::new(), Value::Null);
    let model = draft.model.as_deref().unwrap_or("unknown");
    let mut add = |role: &str, mut part: Value, is_summary: bool| {
        clock += 1;
        let message_id = new_id("msg", clock.cast_unsigned() << 12);
        let mut info = match role {
            "user" => {
                json!({ "time": { "created": clock }, "model": { "providerID": draft.provider, "modelID": model } })
            }
            _ => {
                json!({ "time": { "created": clock, "completed": clock }, "parentID": prompt, "modelID": model,
                "providerID": draft.provider, "mode": "build", "path": { "cwd": draft.cwd, "root": draft.cwd }, "cost": 0,
                "finish": "stop", "summary": is_summary,
                "tokens": { "input": 0, "output": 0, "reasoning": 0, "cache": { "read": 0, "write": 0 } } })
            }
        };
        (info["id"], info["sessionID"], info["role"], info["agent"]) =
            (json!(message_id), json!(id), json!(role), json!("build"));
        (part["id"], part["sessionID"], part["messageID"]) = (
            json!(new_id("prt", clock.cast_unsigned() << 12)),
            json!(id),
            json!(message_id),
        );
        if role == "user" {
            prompt = json!(message_id);
        }
        messages.push((info, vec![part]));
    };
    for (message, begins_view) in draft.all() {
        let text = json!({ "type": "text", "text": message.text });
        match message.kind {
            _ if begins_view => {
                add(
                    "user",
                    json!({ "type": "compaction", "auto": false }),
                    false,
                );
                add("assistant", text, true);
            }
            Kind::Reply => add("assistant", text, false),
            Kind::ToolCall => {}
            Kind::ToolResult => {
                let mut calls = draft
                    .all()
                    .map(|(call, _)| call)
                    .filter(|call| call.kind == Kind::ToolCall);
                if let Some(call) = calls.find(|call| call.call_id == message.call_id) {
                    let state = json!({ "status": "completed", "input": Call::of(call).into_object(), "output": message.text,
                        "title": "", "metadata": {}, "time": { "start": call.time.millis(), "end": message.time.millis() } });
                    add(
                        "assistant",
                        json!({ "type": "tool", "tool": call.tool_name(), "callID": call.call_id, "state": state }),
                        false,
                    );
                }
            }
            _ => add("user", text, false),
        }
    }
    let prompt = draft
        .messages
        .iter()
        .find(|message| message.kind == Kind::Prompt);
    let opening =
        || prompt.map(|prompt| shorten(&one_line(&prompt.text), Session::TITLE_CHARS).into_owned());
    let info = json!({ "id": id, "slug": "fork", "projectID": "global", "directory": draft.cwd, "version": "1",
        "title": draft.title.clone().or_else(opening).unwrap_or("Fork".into()), "time": { "created": now, "updated": now } });
    Written {
        name: format!("{id}.json"),
        native_id: id,
        text: Stored {
            info,
            messages,
            invalid: 0,
        }
        .document()
        .to_string(),
    }
}
