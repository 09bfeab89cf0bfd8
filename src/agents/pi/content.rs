//! Splits one of the client's messages into ours.
//!
//! A part's key comes from its index, so blank parts hold their places and new ones go at the end.

use serde_json::Value;

use super::user_text::UserText;
use crate::agents::support::json::{Lenient, attachment, data_url, text_of};
use crate::model::{Kind, Label, Message, Timestamp};

/// `None` for a role that we do not know.
pub fn of_message(message: &Value, time: Timestamp, with_data: bool) -> Option<Vec<Message>> {
    let content = &message["content"];
    let mut parts = match message["role"].text() {
        "user" => {
            let UserText { typed, injected } = UserText::of(&text_of(content));
            vec![
                Message::new(Kind::Prompt, time, typed),
                Message::new(Kind::Context, time, injected),
            ]
        }
        "assistant" => answer(message, time),
        "toolResult" => {
            let call_id = message["toolCallId"].text();
            let failed = message["isError"] == true;
            vec![Message::result(time, call_id, text_of(content), failed)]
        }
        "bashExecution" => vec![
            Message::labelled(Label::Shell, time, message["command"].text()),
            Message::labelled(Label::ShellOutput, time, message["output"].text()),
        ],
        "system" => vec![Message::new(Kind::Context, time, instructions(message))],
        "custom" | "hookMessage" => return Some(injected(content, time, with_data)),
        _ => return None,
    };
    parts.extend(images(content, time, with_data));
    Some(parts)
}

/// What an extension told the model.
pub fn injected(content: &Value, time: Timestamp, with_data: bool) -> Vec<Message> {
    let mut parts = vec![Message::new(Kind::Context, time, text_of(content))];
    parts.extend(images(content, time, with_data));
    parts
}

fn answer(message: &Value, time: Timestamp) -> Vec<Message> {
    let part_of = |block: &Value| match block["type"].text() {
        "thinking" => Message::new(Kind::Thinking, time, block["thinking"].text()),
        "toolCall" => {
            let arguments = block["arguments"].verbatim();
            Message::call(time, block["name"].text(), block["id"].text(), arguments)
        }
        _ => Message::new(Kind::Reply, time, block["text"].text()),
    };
    let mut parts: Vec<_> = match &message["content"] {
        Value::String(text) => vec![Message::new(Kind::Reply, time, text)],
        blocks => blocks.items().iter().map(part_of).collect(),
    };
    let label = match message["stopReason"].text() {
        "aborted" => Label::Interrupted,
        "error" => Label::Error,
        _ => return parts,
    };
    parts.push(Message::labelled(
        label,
        time,
        message["errorMessage"].text(),
    ));
    parts
}

/// The system prompt, or the sections of it that have changed.
fn instructions(message: &Value) -> String {
    let sections = message["sections"].as_object().into_iter().flatten();
    let mut texts = vec![text_of(&message["content"])];
    texts.extend(sections.map(|(_name, text)| text.verbatim()));
    texts.retain(|text| !text.is_empty());
    texts.join("\n\n")
}

fn images(content: &Value, time: Timestamp, with_data: bool) -> impl Iterator<Item = Message> {
    let blocks = content.items().iter();
    blocks
        .filter(|block| block["type"] == "image")
        .map(move |image| {
            let url = data_url(image["mimeType"].text(), image["data"].text());
            attachment(time, &url, with_data)
        })
}
