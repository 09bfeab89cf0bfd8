//! The messages in the items that hold words: prompts, replies, reasoning and summaries.

use serde_json::Value;

use crate::agents::support::json::{Lenient, attachment, text_of};
use crate::model::{Kind, Label, Message, Timestamp};

/// How the parts begin that are messages of their own. Keys depend on this list, so it never
/// changes: any other text that the client sends in the user's name is told apart in `typed`.
const INJECTED: &[&str] = &[
    "# AGENTS.md instructions",
    "<environment_context>",
    "<user_instructions>",
    "<user_shell_command>",
    "<turn_aborted>",
    "<skill>",
    "<subagent_notification>",
    "<image",
    "</image>",
];

/// No token of the provider's encryption is shorter.
const SHORTEST_CIPHERTEXT: usize = 100;

/// What a `message` item holds.
pub struct Content {
    pub messages: Vec<Message>,
    /// The working directory that injected context names. The oldest format has it nowhere else.
    pub cwd: Option<String>,
}

pub fn message(item: &Value, time: Timestamp, with_data: bool) -> Content {
    let kind = match item["role"].text() {
        "user" if item["content"].is_array() => return user_parts(item, time, with_data),
        "user" => Kind::Prompt,
        "assistant" => Kind::Reply,
        _ => Kind::Context,
    };
    Content {
        messages: vec![Message::new(kind, time, text_of(&item["content"]))],
        cwd: None,
    }
}

/// Joins the typed parts into one prompt, which goes before its images. Each other part is a
/// message of its own.
fn user_parts(item: &Value, time: Timestamp, with_data: bool) -> Content {
    let part_kinds = &item["internal_chat_message_metadata_passthrough"]["content_item_kinds"];
    let mut messages = Vec::new();
    let mut typed = Vec::new();
    let mut cwd = None;
    for (index, part) in item["content"].items().iter().enumerate() {
        let text = part["text"].text();
        if let Some(url) = part["image_url"].as_str() {
            messages.push(attachment(time, url, with_data));
        } else if is_typed(text, part_kinds[index].as_str()) {
            typed.push(text);
        } else if text.starts_with("<user_shell_command>")
            && let Some(command) = inside_tag(text, "command")
        {
            let output = inside_tag(text, "result").unwrap_or_default();
            messages.push(Message::labelled(Label::Shell, time, command));
            messages.push(Message::labelled(Label::ShellOutput, time, output));
        } else {
            if cwd.is_none() {
                cwd = inside_tag(text, "cwd").map(String::from);
            }
            messages.push(Message::new(Kind::Context, time, text));
        }
    }
    if !typed.is_empty() {
        let before_images = messages
            .iter()
            .position(|message| message.kind == Kind::Attachment)
            .unwrap_or(messages.len());
        let prompt = Message::new(Kind::Prompt, time, typed.join("\n\n"));
        messages.insert(before_images, prompt);
    }
    Content { messages, cwd }
}

/// Newer clients say what kind each part is. For the others, the text's opening decides.
fn is_typed(text: &str, stated_kind: Option<&str>) -> bool {
    match stated_kind {
        None | Some("unknown") => {
            let text = text.trim_start();
            !INJECTED.iter().any(|mark| text.starts_with(mark))
        }
        Some(kind) => kind.starts_with("user."),
    }
}

pub fn inside_tag<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    let (inside, _) = rest.split_once(&format!("</{tag}>"))?;
    Some(inside.trim())
}

/// A message from another agent, as it was sent. One that hands over a task is this thread's
/// prompt.
pub fn agent_message(item: &Value, time: Timestamp) -> Message {
    let texts: Vec<_> = item["content"].items().iter().map(part_text).collect();
    from_agent(&texts, time)
}

/// The same without ciphertext. The name of an encrypted task stands for it.
pub fn legible_agent_message(item: &Value, time: Timestamp) -> Message {
    let parts = item["content"].items();
    let envelope = parts.first().map(part_text).unwrap_or_default();
    let task_name = envelope
        .lines()
        .find_map(|line| line.strip_prefix("Task name: "));
    let stand_in = match task_name {
        Some(name) if is_task(envelope) => format!("Task {name} (encrypted)"),
        _ => "(encrypted)".into(),
    };
    let mut texts = Vec::new();
    for part in parts {
        if is_ciphertext(part["encrypted_content"].text()) {
            texts.push(stand_in.as_str());
        } else {
            texts.push(part_text(part));
        }
    }
    from_agent(&texts, time)
}

fn from_agent(texts: &[&str], time: Timestamp) -> Message {
    match texts {
        [envelope, task @ ..] if is_task(envelope) => {
            Message::new(Kind::Prompt, time, task.join("\n"))
        }
        _ => Message::new(Kind::Context, time, texts.join("\n")),
    }
}

fn is_task(envelope: &str) -> bool {
    envelope.contains("NEW_TASK")
}

fn part_text(part: &Value) -> &str {
    let text = part["text"].as_str();
    text.unwrap_or(part["encrypted_content"].text())
}

/// A provider that does not encrypt leaves plain words in the same field.
fn is_ciphertext(text: &str) -> bool {
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"-_+/=".contains(&byte);
    text.len() >= SHORTEST_CIPHERTEXT && text.bytes().all(is_base64)
}

pub fn reasoning(item: &Value, time: Timestamp) -> Message {
    let summary = text_of(&item["summary"]);
    let content = text_of(&item["content"]);
    Message::new(Kind::Thinking, time, format!("{summary}\n{content}").trim())
}

/// The summary of a `compacted` line, without the line that introduces it to the next model.
pub fn summary(payload: &Value, time: Timestamp) -> Message {
    let mut text = payload["message"].text();
    if text.starts_with("Another language model started")
        && let Some((_, rest)) = text.split_once('\n')
    {
        text = rest;
    }
    Message::new(Kind::Summary, time, text)
}
