//! The facts of a turn, other than its answer.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use crate::agents::support::json::{Lenient, attachment, data_url, text_of};
use crate::model::{Kind, Label, Message, Timestamp, Tokens};

/// The values of `modelState.value` for an answer that is being written, or waits for the person.
const UNFINISHED_STATES: [u64; 2] = [0, 4];

pub fn is_finished(request: &Value) -> bool {
    match request["modelState"]["value"].as_u64() {
        _ if request["result"].is_object() => true,
        Some(state) => !UNFINISHED_STATES.contains(&state),
        None => request["isCanceled"] == true,
    }
}

/// The oldest chats have a string in place of the message.
fn typed(request: &Value) -> &str {
    let message = &request["message"];
    message.as_str().unwrap_or(message["text"].text())
}

/// The editor also writes a message when a button is pressed, or a background command has ended.
pub fn said(request: &Value, time: Timestamp) -> Message {
    let text = typed(request);
    if text.split_whitespace().next() == Some("/compact") {
        Message::labelled(Label::Command, time, text)
    } else if request["confirmation"].is_string() || request["isSystemInitiated"] == true {
        Message::new(Kind::Context, time, text)
    } else {
        Message::new(Kind::Prompt, time, text)
    }
}

/// What the model was sent along with the prompt.
pub fn injected(request: &Value, time: Timestamp) -> Message {
    let metadata = &request["result"]["metadata"];
    let surroundings = text_of(&metadata["renderedGlobalContext"]);
    let prompt = format!("<userRequest>\n{}\n</userRequest>", typed(request).trim());
    let mut wrapping = text_of(&metadata["renderedUserMessage"]).replace(&prompt, "");
    if wrapping.trim() == typed(request).trim() {
        wrapping.clear();
    }
    let text = format!("{surroundings}\n{wrapping}");
    Message::new(Kind::Context, time, text.trim())
}

pub fn images(request: &Value, time: Timestamp, with_data: bool) -> Vec<Message> {
    let variables = request["variableData"]["variables"].items().iter();
    let as_attachment = |image: &Value| {
        let media_type = image["mimeType"].as_str().unwrap_or("image/png");
        match base64_of(&image["value"]) {
            Some(data) => attachment(time, &data_url(media_type, &data), with_data),
            None => Message::new(Kind::Attachment, time, image["name"].text()),
        }
    };
    variables
        .filter(|variable| variable["kind"] == "image")
        .map(as_attachment)
        .collect()
}

/// Older releases store bytes as an object with a key for each index.
fn base64_of(value: &Value) -> Option<String> {
    if let Some(data) = value["$base64"].filled() {
        return Some(data);
    }
    let byte_at = |index: usize| u8::try_from(value[index.to_string()].as_u64()?).ok();
    let bytes: Option<Vec<u8>> = (0..value.as_object()?.len()).map(byte_at).collect();
    Some(STANDARD.encode(bytes?))
}

/// Without the name of the extension that offers it, as in `copilot/gpt-5`.
pub fn model(request: &Value) -> Option<String> {
    let resolved = request["result"]["metadata"]["resolvedModel"].filled();
    let name = resolved.or_else(|| request["modelId"].filled())?;
    name.rsplit('/').next().map(Into::into)
}

/// The counts have moved from release to release. The input is that of the turn's last request.
pub fn tokens(request: &Value) -> Tokens {
    let result = &request["result"];
    let places = [request, &result["usage"], &result["metadata"]];
    let first = |name: &str| places.iter().find_map(|place| place[name].as_u64());
    let output = first("completionTokens").or_else(|| first("outputTokens"));
    let input = first("promptTokens");
    Tokens::new(input.unwrap_or(0), output.unwrap_or(0), 0, 0)
}

pub fn summaries(request: &Value) -> &[Value] {
    let metadata = &request["result"]["metadata"];
    match metadata["summaries"].items() {
        [] if metadata["summary"].is_object() => std::slice::from_ref(&metadata["summary"]),
        listed => listed,
    }
}
