//! Splits the client's messages and events into ours.

use serde_json::Value;

use crate::agents::support::json::{Lenient, attachment, text_of};
use crate::model::{Kind, Label, Message, Timestamp};

/// The fields in which a part gives the address of its media.
const MEDIA_FIELDS: [&str; 3] = ["imageUrl", "audioUrl", "videoUrl"];

/// A whole message. Those of the model and of tools come this way only from an older client.
pub fn of_message(message: &Value, time: Timestamp, with_data: bool) -> Vec<Message> {
    let content = &message["content"];
    let mut messages = match message["role"].text() {
        "assistant" => of_model(message, time),
        "tool" => {
            let id = message["toolCallId"].text();
            let failed = message["isError"] == true;
            vec![Message::result(time, id, text_of(content), failed)]
        }
        "user" => of_user(&message["origin"], text_of(content), time),
        _ => vec![Message::new(Kind::Context, time, text_of(content))],
    };
    messages.extend(attachments(content, time, with_data));
    messages
}

fn of_model(message: &Value, time: Timestamp) -> Vec<Message> {
    let parts = message["content"].items().iter();
    let mut messages: Vec<_> = parts.filter_map(|part| of_part(part, time)).collect();
    for call in message["toolCalls"].items() {
        let function = call.get("function").unwrap_or(call);
        let tool = function["name"].text();
        let arguments = function["arguments"].verbatim();
        messages.push(Message::call(time, tool, call["id"].text(), arguments));
    }
    messages
}

pub fn of_part(part: &Value, time: Timestamp) -> Option<Message> {
    match part["type"].text() {
        "text" => Some(Message::new(Kind::Reply, time, part["text"].text())),
        "think" => Some(Message::new(Kind::Thinking, time, part["think"].text())),
        _ => None,
    }
}

pub fn attachments(content: &Value, time: Timestamp, with_data: bool) -> Vec<Message> {
    let parts = content.items().iter();
    parts
        .flat_map(|part| MEDIA_FIELDS.map(|field| part[field]["url"].as_str()))
        .flatten()
        .map(|url| attachment(time, url, with_data))
        .collect()
}

fn of_user(origin: &Value, text: String, time: Timestamp) -> Vec<Message> {
    let prompt = |text| Message::new(Kind::Prompt, time, text);
    match origin["kind"].text() {
        "" | "user" => vec![prompt(text)],
        "system_trigger" if origin["name"] == "subagent" => vec![prompt(text)],
        "shell_command" => vec![shell(&text, origin["phase"] == "input", time)],
        "skill_activation" if is_typed_command(origin) => {
            let name = origin["skillName"].text();
            let typed = format!("/{name} {}", origin["skillArgs"].text());
            let instructions = Message::new(Kind::Context, time, text);
            vec![prompt(typed.trim_end().into()), instructions]
        }
        _ if is_typed_command(origin) => vec![prompt(text)],
        _ => vec![Message::new(Kind::Context, time, text)],
    }
}

fn is_typed_command(origin: &Value) -> bool {
    origin["trigger"] == "user-slash"
}

/// True for a message at which the client's undo counts one turn.
pub fn starts_turn(message: &Value) -> bool {
    let origin = &message["origin"];
    let is_typed = origin.is_null() || origin["kind"] == "user" || is_typed_command(origin);
    message["role"] == "user" && is_typed && origin["inTurn"] != true
}

/// A command that the person ran, or its output. Both stand in tags, and are escaped as XML.
fn shell(text: &str, is_input: bool, time: Timestamp) -> Message {
    let between_tags = text.split('<').filter_map(|piece| piece.split_once('>'));
    let pieces: Vec<_> = between_tags
        .map(|(_, inside)| inside.trim())
        .filter(|inside| !inside.is_empty())
        .collect();
    let text = pieces
        .join("\n")
        .replace("&lt;", "<")
        .replace("&gt;", ">")
        .replace("&quot;", "\"")
        .replace("&amp;", "&");
    let label = if is_input {
        Label::Shell
    } else {
        Label::ShellOutput
    };
    Message::labelled(label, time, text)
}
