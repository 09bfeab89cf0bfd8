//! The messages that one part holds.

use serde_json::Value;

use super::commands::prompt_messages;
use super::from_v2::LABEL;
use crate::agents::Sink;
use crate::agents::support::json::{Lenient, attachment};
use crate::model::{ChangeKind, FileChange, Kind, Message, Timestamp};

/// Gives `None` for a type of part that we do not know. `info` describes the part's message.
pub fn messages_of(
    info: &Value,
    part: &Value,
    time: Timestamp,
    sink: &mut dyn Sink,
) -> Option<Vec<Message>> {
    if let Ok(label) = part["metadata"][LABEL].text().parse() {
        let text = part["text"].text().trim();
        return Some(vec![Message::labelled(label, time, text)]);
    }
    let kind = match part["type"].text() {
        // An ignored text is a notice from a plugin, which only the person sees.
        "text" if part["synthetic"] == true || part["ignored"] == true => Kind::Context,
        "text" if info["role"] == "user" => {
            return Some(prompt_messages(part["text"].text().trim(), None, time));
        }
        "text" if info["summary"] == true => Kind::Summary,
        "text" => Kind::Reply,
        "reasoning" => Kind::Thinking,
        "file" => {
            let with_data = sink.evidence().is_some();
            return Some(vec![attachment(time, part["url"].text(), with_data)]);
        }
        "subtask" => {
            let task = part["prompt"].text().trim();
            return Some(prompt_messages(task, part["command"].as_str(), time));
        }
        "tool" => return Some(tool_messages(part, time, sink)),
        _ => return None,
    };
    let is_streaming = info["role"] == "assistant" && info["time"]["completed"].is_null();
    let mut message = Message::new(kind, time, part["text"].text().trim());
    message.partial = is_streaming;
    Some(vec![message])
}

/// A call, and its result once it has ended.
fn tool_messages(part: &Value, time: Timestamp, sink: &mut dyn Sink) -> Vec<Message> {
    let state = &part["state"];
    let call_id = part["callID"].text();
    let arguments = state["input"].verbatim();
    let mut call = Message::call(time, part["tool"].text(), call_id, arguments);
    call.partial = state["status"] == "pending";
    if !matches!(state["status"].text(), "completed" | "error") {
        return vec![call];
    }
    if let Some(evidence) = sink.evidence()
        && let Some(before) = state["metadata"]["filediff"]["before"].filled()
    {
        evidence
            .before_call
            .insert(call_id.into(), Some(before.into()));
    }
    vec![call, tool_result(call_id, state, time)]
}

fn tool_result(call_id: &str, state: &Value, call_time: Timestamp) -> Message {
    let metadata = &state["metadata"];
    let exit_code = metadata["exit"].as_i64();
    let failed = state["status"] == "error" || exit_code.is_some_and(|code| code != 0);
    let output = state.get("output").unwrap_or(&state["error"]).verbatim();
    let time = state["time"]["end"].time().unwrap_or(call_time);
    let mut result = Message::result(time, call_id, output, failed);
    // `exists` says whether the file was there before it was written.
    if !failed
        && metadata["exists"] == false
        && let Some(path) = metadata["filepath"].filled()
    {
        result.changes.push(FileChange {
            path,
            change: ChangeKind::Created,
        });
    }
    result
}
