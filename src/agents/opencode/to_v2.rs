//! Writes the document that version 2 imports, which takes no message of version 1.

use serde_json::{Value, json};

use super::UNKNOWN;
use super::from_v2::ORIGINALS;
use super::message::{StoredMessage, without_nulls};
use super::stored::{Shape, Stored};
use crate::agents::support::json::Lenient;

pub fn document(stored: &Stored) -> Value {
    let mut messages = Vec::new();
    let mut compaction_request = None;
    for record in stored.current() {
        match &record.shape {
            Shape::V2(message) => messages.push(message.clone()),
            Shape::V1(message) if parts_of(message, "compaction").next().is_some() => {
                compaction_request = Some(message);
            }
            Shape::V1(message) if message.info["summary"] == true => {
                let request = compaction_request.take();
                messages.extend(request.and_then(|request| compaction(request, message)));
            }
            Shape::V1(message) if message.info["role"] == "user" => messages.push(user(message)),
            Shape::V1(message) => messages.push(assistant(message)),
        }
    }
    json!({ "info": session_info(&stored.info, &messages), "messages": messages })
}

fn session_info(info: &Value, messages: &[Value]) -> Value {
    let total = |pointer: &str| -> f64 {
        let amounts = messages
            .iter()
            .filter_map(|message| message.pointer(pointer));
        amounts.filter_map(Value::as_f64).sum()
    };
    // With no model the client takes its default.
    let of_messages = messages.iter().rev().map(|message| &message["model"]);
    let model = std::iter::once(&info["model"])
        .chain(of_messages)
        .find(|model| !matches!(model["providerID"].text(), "" | UNKNOWN));
    without_nulls(json!({
        "id": info["id"],
        "parentID": info["parentID"],
        "projectID": info["projectID"].as_str().unwrap_or("global"),
        "title": info["title"],
        "agent": info["agent"],
        "model": model,
        "metadata": info["metadata"],
        "permissions": info["permissions"],
        "location": { "directory": info["directory"] },
        "time": { "created": info["time"]["created"], "updated": info["time"]["updated"] },
        "cost": total("/cost"),
        "tokens": {
            "input": total("/tokens/input"),
            "output": total("/tokens/output"),
            "reasoning": total("/tokens/reasoning"),
            "cache": { "read": total("/tokens/cache/read"), "write": total("/tokens/cache/write") },
        },
    }))
}

fn parts_of<'a>(message: &'a StoredMessage, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    message
        .parts
        .iter()
        .filter(move |part| part["type"] == kind)
}

/// The text that the model was sent, or that it wrote.
fn joined_text(message: &StoredMessage) -> String {
    let sent = parts_of(message, "text").filter(|part| part["ignored"] != true);
    let texts: Vec<_> = sent.map(|part| part["text"].text()).collect();
    texts.join("\n\n")
}

fn user(message: &StoredMessage) -> Value {
    let mut files = Vec::new();
    for part in parts_of(message, "file") {
        // The content of a file that is only named stands in the text.
        if let Some((_, data)) = part["url"].text().split_once(";base64,") {
            files.push(
                json!({ "data": data, "mime": part["mime"], "source": { "type": "inline" } }),
            );
        }
    }
    let mut converted = json!({
        "id": message.info["id"],
        "type": "user",
        "time": { "created": message.info["time"]["created"] },
        "text": joined_text(message),
        "files": files,
    });
    // Version 2 has one text where this may have several parts. They go with it, or the message
    // would come back from the client as other messages than those that the archive holds.
    let is_plain = matches!(&message.parts[..], [part]
        if part["type"] == "text" && part["synthetic"] != true && part["ignored"] != true);
    if !is_plain {
        converted["metadata"] = json!({ ORIGINALS: [message] });
    }
    converted
}

/// `None` unless the summary was finished.
fn compaction(request: &StoredMessage, summary: &StoredMessage) -> Option<Value> {
    if summary.info["error"].is_object() || summary.info["time"]["completed"].is_null() {
        return None;
    }
    let part = parts_of(request, "compaction").next()?;
    let metadata = json!({ "keepID": part["tail_start_id"], ORIGINALS: [request, summary] });
    Some(json!({
        "id": request.info["id"],
        "type": "compaction",
        "time": { "created": request.info["time"]["created"] },
        "status": "completed",
        "reason": if part["auto"] == true { "auto" } else { "manual" },
        "summary": joined_text(summary),
        "metadata": without_nulls(metadata),
    }))
}

fn assistant(message: &StoredMessage) -> Value {
    let info = &message.info;
    let created = &info["time"]["created"];
    let mut content = Vec::new();
    for part in &message.parts {
        match part["type"].text() {
            kind @ ("text" | "reasoning") => content.push(without_nulls(
                json!({ "type": kind, "text": part["text"].text(), "native": part["metadata"] }),
            )),
            "tool" => content.push(tool(part, created)),
            _ => {}
        }
    }
    // The client leaves out a message that was never completed.
    let completed = info["time"].get("completed").unwrap_or(created);
    without_nulls(json!({
        "id": info["id"],
        "type": "assistant",
        "time": { "created": created, "completed": completed },
        "agent": info["agent"].as_str().unwrap_or("build"),
        "model": {
            "providerID": info["providerID"].filled().unwrap_or(UNKNOWN.into()),
            "id": info["modelID"].as_str().unwrap_or(UNKNOWN),
        },
        "content": content,
        "cost": info["cost"],
        "tokens": info["tokens"],
    }))
}

fn tool(part: &Value, message_time: &Value) -> Value {
    let state = &part["state"];
    let mut converted = without_nulls(json!({
        "status": state["status"],
        "input": state["input"],
        "metadata": state["metadata"],
    }));
    if state["status"] == "completed" {
        converted["content"] = json!([{ "type": "text", "text": state["output"].text() }]);
    } else {
        let message = state["error"]
            .as_str()
            .unwrap_or("The call was interrupted");
        converted["status"] = "error".into();
        converted["error"] = json!({ "type": "tool.execution", "message": message });
    }
    let start = state["time"].get("start").unwrap_or(message_time);
    let end = state["time"].get("end").unwrap_or(start);
    without_nulls(json!({
        "type": "tool",
        "id": part["callID"],
        "name": part["tool"],
        "native": part["metadata"],
        "state": converted,
        "time": { "created": start, "completed": end },
    }))
}
