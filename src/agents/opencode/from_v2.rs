//! Turns a message of version 2 into messages of version 1, for our reader and for that client.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use super::UNKNOWN;
use super::message::{StoredMessage, without_nulls};
use crate::agents::support::json::{Lenient, data_url, text_of};
use crate::model::{Label, tool};

/// In a message's metadata: the messages of version 1 that we made it of.
pub const ORIGINALS: &str = "sessionsOriginals";
/// In a part's metadata: the [`Label`] of its message.
pub const LABEL: &str = "sessionsLabel";

/// The client puts this before the task that it gives to a sub-agent.
const SUBAGENT_NOTE: &str = "You are a subagent spawned by another session.\n";
/// `opencode run --file` appends each text file to the prompt, between these.
const FILE_START: &str = "\n\n<file name=\"";
const FILE_END: &str = "</file>";

/// Gives `None` for a type of message that we do not know.
pub fn messages(message: &Value, session: &Value) -> Option<Vec<StoredMessage>> {
    if let Ok(originals) = Vec::deserialize(&message["metadata"][ORIGINALS]) {
        return Some(originals);
    }
    let text = message["text"].text();
    let parts = match message["type"].text() {
        "assistant" => return Some(vec![assistant(message, session)]),
        "compaction" => return Some(compaction(message, session)),
        "user" => prompt_parts(message),
        "synthetic" | "system" => vec![injected(text)],
        "skill" => vec![
            said(&format!("/{}", message["skill"].text())),
            injected(text),
        ],
        "shell" => vec![
            labelled(Label::Shell, message["command"].text()),
            labelled(Label::ShellOutput, message["output"]["output"].text()),
        ],
        "idle" | "agent-switched" | "model-switched" | "location-switched" => {
            return Some(Vec::new());
        }
        _ => return None,
    };
    Some(vec![user(message, session, parts)])
}

fn said(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

fn injected(text: &str) -> Value {
    json!({ "type": "text", "text": text, "synthetic": true })
}

fn labelled(label: Label, text: &str) -> Value {
    let mut part = injected(text);
    part["metadata"] = json!({ LABEL: label.to_string() });
    part
}

fn prompt_parts(message: &Value) -> Vec<Value> {
    let text = message["text"].text();
    let (text, note) = match text.strip_prefix(SUBAGENT_NOTE) {
        Some(task) => (task, Some(SUBAGENT_NOTE)),
        None => (text, None),
    };
    let (typed, files) = match text.find(FILE_START) {
        Some(start) if text.ends_with(FILE_END) => (&text[..start], Some(&text[start..])),
        _ => (text, None),
    };
    let skills = message["skills"].items().iter();
    let skill_texts = skills.filter_map(|skill| skill["text"].as_str());

    let mut parts = vec![said(typed)];
    parts.extend(
        note.into_iter()
            .chain(files)
            .chain(skill_texts)
            .map(injected),
    );
    for file in message["files"].items() {
        let url = match file["data"].as_str() {
            Some(data) => data_url(file["mime"].text(), data),
            None => file["uri"].verbatim(),
        };
        let part =
            json!({ "type": "file", "mime": file["mime"], "url": url, "filename": file["name"] });
        parts.push(without_nulls(part));
    }
    parts
}

fn user(message: &Value, session: &Value, parts: Vec<Value>) -> StoredMessage {
    let model = &session["model"];
    let info = json!({
        "id": message["id"],
        "role": "user",
        "time": { "created": message["time"]["created"] },
        "agent": session["agent"].as_str().unwrap_or("build"),
        "model": { "providerID": model["providerID"].text(), "modelID": model["id"].text() },
    });
    StoredMessage { info, parts }
}

/// The fields of a message that a model wrote.
fn assistant_info(message: &Value, session: &Value) -> Value {
    let agent = message["agent"].as_str().unwrap_or("build");
    let tokens = &message["tokens"];
    let cache = &tokens["cache"];
    without_nulls(json!({
        "id": message["id"],
        "role": "assistant",
        "time": message["time"],
        "agent": agent,
        "mode": agent,
        "providerID": message["model"]["providerID"].text(),
        "modelID": message["model"]["id"].as_str().unwrap_or(UNKNOWN),
        "path": { "cwd": session["directory"], "root": session["directory"] },
        "finish": message["finish"],
        "cost": message["cost"].as_f64().unwrap_or_default(),
        "tokens": {
            "input": tokens["input"].count(),
            "output": tokens["output"].count(),
            "reasoning": tokens["reasoning"].count(),
            "cache": { "read": cache["read"].count(), "write": cache["write"].count() },
        },
    }))
}

fn assistant(message: &Value, session: &Value) -> StoredMessage {
    let created = &message["time"]["created"];
    let mut parts = Vec::new();
    for content in message["content"].items() {
        parts.push(match content["type"].text() {
            "tool" => tool_part(content, created),
            "reasoning" => {
                json!({ "type": "reasoning", "text": content["text"], "time": { "start": created } })
            }
            _ => json!({ "type": content["type"], "text": content["text"] }),
        });
    }
    let snapshot = &message["snapshot"];
    let root = project_root(session);
    let changed = snapshot["files"].items().iter();
    let files: Vec<_> = changed
        .map(|file| tool::absolute(file.text(), root))
        .collect();
    if !files.is_empty() {
        parts.push(json!({ "type": "patch", "hash": snapshot["start"].text(), "files": files }));
    }
    let info = assistant_info(message, session);
    StoredMessage { info, parts }
}

/// The folder from which a snapshot names its files.
fn project_root(session: &Value) -> Option<&str> {
    let depth = Path::new(session["subpath"].text()).components().count();
    let directory = Path::new(session["directory"].as_str()?);
    directory.ancestors().nth(depth)?.to_str()
}

fn tool_part(call: &Value, message_time: &Value) -> Value {
    let state = &call["state"];
    let start = call["time"].get("created").unwrap_or(message_time);
    let end = call["time"].get("completed").unwrap_or(start);
    let mut converted = json!({
        "status": state["status"],
        "input": state["input"],
        "metadata": state["metadata"].as_object().cloned().unwrap_or_default(),
        "time": { "start": start, "end": end },
    });
    match state["status"].text() {
        "completed" => {
            converted["title"] = "".into();
            converted["output"] = text_of(&state["content"]).into();
        }
        "error" => converted["error"] = error_text(&state["error"]).into(),
        "streaming" => {
            converted = json!({ "status": "pending", "input": {}, "raw": state["input"] })
        }
        _ => {}
    }
    json!({ "type": "tool", "callID": call["id"], "tool": call["name"], "state": converted })
}

/// A refusal is put in the words of version 1, since version 2 keeps only what the person added.
fn error_text(error: &Value) -> String {
    const REFUSAL: &str = "The user rejected permission to use this specific tool call";
    let message = error["message"].text();
    let is_by_rule = message.starts_with("Permission denied: ");
    if message == "The user declined this tool call" {
        format!("{REFUSAL}.")
    } else if error["type"] == "permission.rejected" && !is_by_rule {
        format!("{REFUSAL} with the following feedback: {message}")
    } else {
        message.into()
    }
}

/// In version 1 the user asks for a summary, and the assistant gives it.
fn compaction(message: &Value, session: &Value) -> Vec<StoredMessage> {
    let metadata = &message["metadata"];
    let request = without_nulls(json!({
        "type": "compaction",
        "auto": message["reason"] == "auto",
        "tail_start_id": metadata["keepID"],
    }));
    let mut info = assistant_info(message, session);
    let created = &message["time"]["created"];
    info["id"] = format!("{}s", message["id"].text()).into();
    info["time"] = json!({ "created": created, "completed": created });
    info["summary"] = true.into();

    // One that failed has cost tokens, and one that the provider made has no text that we can read.
    let mut parts = Vec::new();
    if message["status"] == "completed"
        && let Some(summary) = message["summary"].filled()
    {
        info["finish"] = "stop".into();
        // A compaction that was copied from version 1 holds its tail as text.
        let recent = metadata["recent"].text();
        parts.push(said(format!("{summary}\n\n{recent}").trim_end()));
    }
    vec![
        user(message, session, vec![request]),
        StoredMessage { info, parts },
    ]
}
