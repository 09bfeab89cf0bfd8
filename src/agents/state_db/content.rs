//! The messages that one row holds.

use serde_json::{Map, Value};

use crate::agents::message_list;
use crate::agents::support::json::Lenient;
use crate::model::{Kind, Message, Timestamp};

/// How the text begins that the agent sends in the user's name. Keys depend on this list, so it
/// never changes: further marks belong in `typed`.
const INJECTED: &[&str] = &[
    "[harness",
    "[system:",
    "[System:",
    "[file-mutation-verifier]",
    "[Your active task list",
    "[Continuing toward your standing goal]",
    "Continuing from previous session",
];
/// Opens a line of instructions to the model. The summary starts on the next line.
const COMPACTION_NOTICE: &str = "[CONTEXT COMPACTION";
/// The summary follows this at once.
const SUMMARY_LABEL: &str = "[CONTEXT SUMMARY]:";
const SUMMARY_END: &str = "--- END OF CONTEXT SUMMARY";
/// Opens a message that has other text in front of its summary.
const PRIOR_CONTEXT: &str = "[PRIOR CONTEXT";
/// Opens the line of status that comes before a shell command's output.
pub const TERMINAL_RESULT: &str = "[terminal_result ";

pub fn messages_of(row: &Value, time: Timestamp, with_data: bool) -> Vec<Message> {
    let mut chat_message = row.clone();
    // Content that is a list of parts is stored as JSON behind this prefix.
    if let Some(parts) = row["content"].text().strip_prefix("\0json:") {
        chat_message["content"] = Value::from(parts).unpacked();
    }
    let unsplit = message_list::messages_of(&chat_message, time, with_data)
        .unwrap_or_else(|| vec![Message::new(Kind::Context, time, row["content"].verbatim())]);
    let mut messages = Vec::new();
    for message in unsplit {
        match message.kind {
            Kind::ToolResult => messages.push(tool_result(message)),
            Kind::Prompt | Kind::Reply | Kind::Context => messages.extend(split(row, message)),
            _ => messages.push(message),
        }
    }
    messages.retain(|message| message.call_id.is_some() || !message.text.trim().is_empty());
    messages
}

/// Separates summaries and injected text from what was said. Some of the pieces may be blank.
fn split(row: &Value, message: Message) -> Vec<Message> {
    if let Some(start) = summary_start(&message.text) {
        split_summary(&message, start)
    } else if row["tool_name"] == "context_summary" {
        split_summary(&message, 0)
    } else if message.kind == Kind::Prompt {
        split_prompt(&message)
    } else {
        vec![message]
    }
}

/// A mark in the middle of an ordinary message is only a quotation, and starts no summary.
fn summary_start(text: &str) -> Option<usize> {
    let start = text
        .find(COMPACTION_NOTICE)
        .or_else(|| text.find(SUMMARY_LABEL))?;
    (start == 0 || text.starts_with(PRIOR_CONTEXT)).then_some(start)
}

/// The agent may merge a summary into a neighbouring message, with text on either side of it.
fn split_summary(message: &Message, start: usize) -> Vec<Message> {
    let (before, marked) = message.text.split_at(start);
    let body = if marked.starts_with(COMPACTION_NOTICE) {
        after_first_line(marked).unwrap_or(marked)
    } else {
        marked.strip_prefix(SUMMARY_LABEL).unwrap_or(marked)
    };
    let (summary, end) = body.split_once(SUMMARY_END).unwrap_or((body, ""));
    let after = after_first_line(end).unwrap_or_default();
    vec![
        Message::new(Kind::Summary, message.time, summary.trim()),
        Message::new(Kind::Context, message.time, before.trim()),
        Message::new(message.kind, message.time, after.trim()),
    ]
}

fn after_first_line(text: &str) -> Option<&str> {
    text.split_once('\n').map(|(_, rest)| rest)
}

fn split_prompt(prompt: &Message) -> Vec<Message> {
    let text = prompt.text.as_str();
    if INJECTED.iter().any(|mark| text.starts_with(mark)) {
        return vec![Message::new(Kind::Context, prompt.time, text.trim())];
    }
    // This marks what the user typed while the agent was working.
    let text = text.strip_prefix("[⛵ STEER]").unwrap_or(text);
    let (typed, attached) = text
        .split_once("--- Attached Context ---")
        .unwrap_or((text, ""));
    vec![
        Message::new(Kind::Prompt, prompt.time, typed.trim()),
        Message::new(Kind::Context, prompt.time, attached.trim()),
    ]
}

/// Finds whether a result is a failure, and makes one that is a JSON object readable.
fn tool_result(mut result: Message) -> Message {
    result.partial = result.text.starts_with("[tool_result_spill]");
    if let Ok(Value::Object(fields)) = serde_json::from_str(&result.text) {
        result.text = field_per_line(&fields);
        result.failed = reports_failure(&Value::Object(fields));
    } else {
        result.failed = terminal_status(&result.text).is_some_and(is_failed_status);
    }
    result
}

pub fn terminal_status(result: &str) -> Option<&str> {
    let first_line = result.lines().next();
    first_line.filter(|line| line.starts_with(TERMINAL_RESULT))
}

fn is_failed_status(status: &str) -> bool {
    status.contains(" status=error")
        || (status.contains(" exit_code=") && !status.contains(" exit_code=0"))
}

fn reports_failure(result: &Value) -> bool {
    result["type"] == "tool_error"
        || result["error"].filled().is_some()
        || result["success"] == false
        || result["exit_code"].as_i64().is_some_and(|code| code != 0)
}

fn field_per_line(fields: &Map<String, Value>) -> String {
    let mut lines = Vec::new();
    for (name, value) in fields {
        if value.text().contains('\n') {
            lines.push(format!("{name}:\n{}", value.text()));
        } else if !value.is_null() {
            lines.push(format!("{name}: {}", value.verbatim()));
        }
    }
    lines.join("\n")
}
