//! Splits one of the client's messages into ours.

use foldhash::HashMap;
use serde_json::Value;

use super::log::Log;
use super::message::{is_summary, said};
use super::user_text::UserText;
use crate::agents::support::json::{Lenient, attachment, data_url};
use crate::agents::{Evidence, Sink};
use crate::model::{Kind, Message, Timestamp};

/// How many of an output's last lines may state its exit code.
const STATUS_LINES: usize = 4;
/// What the client says in the model's name.
const PLACEHOLDERS: [&str; 2] = [
    "[The previous response was interrupted before it completed.]",
    "Binary content received. Proceeding with analysis.",
];

pub struct Part {
    /// Its place in the client's message. Its key is made from this, so the names are stored
    /// format.
    pub name: String,
    pub message: Message,
}

impl Part {
    fn new(name: impl Into<String>, message: Message) -> Self {
        Self {
            name: name.into(),
            message,
        }
    }
}

/// The `functionResponse` parts of a whole chat, by the id of their call.
pub type Responses<'a> = HashMap<&'a str, &'a Value>;

pub fn responses(log: &Log) -> Responses<'_> {
    log.entries
        .iter()
        .flat_map(|entry| entry.message["content"].items())
        .map(|part| &part["functionResponse"])
        .map(|response| (response["id"].text(), response))
        .collect()
}

/// A message that neither the user nor the model wrote.
pub fn notice(message: &Value, time: Timestamp) -> Part {
    Part::new("said", Message::new(Kind::Context, time, said(message)))
}

pub fn user_parts(message: &Value, time: Timestamp, with_data: bool) -> Vec<Part> {
    if is_summary(message) {
        return vec![summary(message, time)];
    }
    let content = match &message["content"] {
        Value::Array(parts) => parts.as_slice(),
        single => std::slice::from_ref(single),
    };
    let text = UserText::of(content, &message["displayContent"], time);
    let mut parts = vec![
        Part::new("said", text.said),
        Part::new("context", text.context),
    ];
    for (index, data) in objects_named("inlineData", content).enumerate() {
        let url = data_url(data["mimeType"].text(), data["data"].text());
        let message = attachment(time, &url, with_data);
        parts.push(Part::new(format!("data {index}"), message));
    }
    parts
}

fn summary(message: &Value, time: Timestamp) -> Part {
    let text = said(message);
    let summary = text
        .trim()
        .trim_start_matches("<state_snapshot>")
        .trim_end_matches("</state_snapshot>")
        .trim();
    Part::new("said", Message::new(Kind::Summary, time, summary))
}

/// The thinking, the reply, every call, and then every result.
pub fn model_parts(
    message: &Value,
    time: Timestamp,
    responses: &Responses,
    sink: &mut dyn Sink,
) -> Vec<Part> {
    let thinking = Message::new(Kind::Thinking, time, thoughts(message).join("\n\n"));
    let mut reply = Message::new(Kind::Reply, time, said(message));
    if PLACEHOLDERS.contains(&reply.text.as_str()) {
        reply.kind = Kind::Context;
    }
    let mut parts = vec![Part::new("thinking", thinking), Part::new("said", reply)];
    let mut results = Vec::new();
    for (index, call) in calls(message).into_iter().enumerate() {
        let id = call["id"]
            .filled()
            .unwrap_or_else(|| format!("{}-{index}", message["id"].text()));
        let request = Message::call(time, call["name"].text(), &id, call["args"].verbatim());
        parts.push(Part::new(format!("call {id}"), request));

        let own_response = objects_named("functionResponse", call["result"].items()).next();
        let Some(response) = own_response.or(responses.get(id.as_str()).copied()) else {
            continue;
        };
        let result = tool_result(call, &id, &response["response"], time);
        if let Some(evidence) = sink.evidence() {
            note_original(evidence, &id, &call["resultDisplay"], &result.text);
        }
        results.push(Part::new(format!("result {id}"), result));
    }
    parts.extend(results);
    parts
}

/// The objects that any of `parts` holds in `field`.
fn objects_named<'a>(field: &'a str, parts: &'a [Value]) -> impl Iterator<Item = &'a Value> {
    parts
        .iter()
        .map(move |part| &part[field])
        .filter(|value| value.is_object())
}

/// Thoughts have a field of their own, or else are among the content.
fn thoughts(message: &Value) -> Vec<String> {
    let listed = message["thoughts"].items();
    if listed.is_empty() {
        return message["content"]
            .items()
            .iter()
            .filter(|part| part["thought"] == true)
            .map(|part| part["text"].verbatim())
            .collect();
    }
    let with_subject = |thought: &Value| match thought["subject"].text() {
        "" => thought["description"].verbatim(),
        subject => format!("**{subject}**\n\n{}", thought["description"].text()),
    };
    listed.iter().map(with_subject).collect()
}

/// Calls have a field of their own, or else are among the content.
fn calls(message: &Value) -> Vec<&Value> {
    match message["toolCalls"].items() {
        [] => objects_named("functionCall", message["content"].items()).collect(),
        listed => listed.iter().collect(),
    }
}

fn tool_result(call: &Value, call_id: &str, response: &Value, time: Timestamp) -> Message {
    let output = response
        .get("output")
        .or(response.get("error"))
        .unwrap_or(response)
        .verbatim();
    let text = output
        .trim_start_matches("<untrusted_context>\n")
        .trim_end_matches("\n</untrusted_context>");
    let last_lines = text.lines().rev().take(STATUS_LINES);
    let mut exit_codes = last_lines.filter_map(|line| line.strip_prefix("Exit Code: "));
    let failed = matches!(call["status"].text(), "error" | "cancelled")
        || !response["error"].is_null()
        || exit_codes.any(|code| code != "0");
    let time = call["timestamp"].time().unwrap_or(time);
    Message::result(time, call_id, text, failed)
}

/// Notes what a file held before an edit, from what the client displayed of it.
fn note_original(evidence: &mut Evidence, call_id: &str, display: &Value, output: &str) {
    let Some(original) = display.get("originalContent") else {
        return;
    };
    let is_new_file = display["isNewFile"] == true || output.starts_with("Successfully created");
    let content = if is_new_file {
        None
    } else {
        original.as_str().map(Vec::from)
    };
    evidence.before_call.insert(call_id.into(), content);
}
