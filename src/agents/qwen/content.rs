//! Splits the client's answers, results and compressions into our messages.

use serde_json::Value;

use crate::agents::support::decisions::up_to;
use crate::agents::support::json::{Lenient, attachment, data_url, text_of};
use crate::agents::{Evidence, Sink};
use crate::model::{Kind, Message, Timestamp};

/// What the client answers to a summary in the model's name.
pub const ACKNOWLEDGEMENT: &str = "Got it. Thanks for the additional context!";
/// Begins the instructions that the client adds to a summary.
const AFTER_SUMMARY: &str = "\n\nResume the prior task using the summary above.";
/// How many of an output's last lines may state its exit code.
const STATUS_LINES: usize = 4;

fn parts(line: &Value) -> &[Value] {
    line["message"]["parts"].items()
}

pub fn answer(line: &Value, time: Timestamp, model: Option<&str>) -> Vec<Message> {
    let message_of = |part: &Value| {
        let mut message = match part.get("functionCall") {
            Some(call) => {
                let arguments = call["args"].verbatim();
                Message::call(time, call["name"].text(), call["id"].text(), arguments)
            }
            None if part["thought"] == true => {
                Message::new(Kind::Thinking, time, part["text"].text())
            }
            None => Message::new(Kind::Reply, time, part["text"].text()),
        };
        message.model = model.map(Into::into);
        message
    };
    parts(line).iter().map(message_of).collect()
}

pub fn results(line: &Value, time: Timestamp, sink: &mut dyn Sink) -> Vec<Message> {
    let outcome = &line["toolCallResult"];
    let mut messages = Vec::new();
    for part in parts(line) {
        let Some(response) = part.get("functionResponse") else {
            messages.push(Message::new(Kind::Context, time, part["text"].text()));
            continue;
        };
        let id = response["id"].as_str().unwrap_or(outcome["callId"].text());
        // Older clients put the results of several calls on one line.
        let is_its_own = outcome["callId"].as_str().is_none_or(|own| own == id);
        let outcome = if is_its_own { outcome } else { &Value::Null };
        let result = result(id, response, outcome, time);
        if let Some(evidence) = sink.evidence() {
            note_original(evidence, id, &outcome["resultDisplay"], &result.text);
        }
        messages.push(result);
    }
    messages
}

fn result(call_id: &str, function_response: &Value, outcome: &Value, time: Timestamp) -> Message {
    let response = &function_response["response"];
    let output = response.get("output").or(response.get("error"));
    let text = output.unwrap_or(response).verbatim();
    let last_lines = text.lines().rev().take(STATUS_LINES);
    let mut exit_codes = last_lines.filter_map(|line| line.strip_prefix("Exit Code: "));
    // Older clients call a command a success whatever its exit code.
    let is_failed_command = function_response["name"] == "run_shell_command"
        && exit_codes.any(|code| code.parse::<i64>().is_ok_and(|code| code != 0));
    let failed = is_failed_command
        || matches!(outcome["status"].text(), "error" | "cancelled")
        || !response["error"].is_null();
    Message::result(time, call_id, text, failed)
}

/// Notes what a file held before an edit, unless the client cut that short.
fn note_original(evidence: &mut Evidence, call_id: &str, display: &Value, output: &str) {
    let Some(original) = display.get("originalContent") else {
        return;
    };
    let is_new_file = output.starts_with("Successfully created");
    if display["originalContentTruncated"] != true {
        let content = original.as_str().filter(|_| !is_new_file).map(Vec::from);
        evidence.before_call.insert(call_id.into(), content);
    }
}

/// The images and documents of a line, which a tool's result has inside it.
pub fn attachments(line: &Value, time: Timestamp, with_data: bool) -> Vec<Message> {
    let nested = parts(line)
        .iter()
        .flat_map(|part| part["functionResponse"]["parts"].items());
    let all = parts(line).iter().chain(nested);
    all.filter_map(|part| part.get("inlineData"))
        .map(|data| data_url(data["mimeType"].text(), data["data"].text()))
        .map(|url| attachment(time, &url, with_data))
        .collect()
}

/// The summary in the history that a compression left, if it wrote one.
pub fn summary_in(history: &[Value]) -> Option<String> {
    let is_acknowledgement = |content: &Value| content["parts"][0]["text"] == ACKNOWLEDGEMENT;
    let before = history
        .iter()
        .position(is_acknowledgement)?
        .checked_sub(1)?;
    let text = text_of(&history.get(before)?["parts"]);
    Some(up_to(&text, &[AFTER_SUMMARY]).into())
}
