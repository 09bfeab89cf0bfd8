//! Claude.ai's data export, in which a conversation's `chat_messages` are a list. Where they name
//! their parents, they are a tree.

use std::path::Path;

use serde_json::Value;
use serde_json::value::RawValue;

use super::support::export::tree::{Step, Tree};
use super::support::export::{ExportFormat, Fields};
use super::support::json::Lenient;
use super::tools::ToolKind;
use super::{Descriptor, Files, Probe, Reader, Sink, Source};
use crate::error::Result;
use crate::model::{Agent, Header, Kind, Message, Skipped, Timestamp};

const AGENT: Agent = Agent::other("claude-ai");
const FORMAT: ExportFormat = ExportFormat {
    messages_field: "chat_messages",
    id_fields: &["uuid"],
};

pub static CLAUDE_AI: Descriptor = Descriptor {
    export: Some(FORMAT),
    tools: &[("bash_tool", ToolKind::Shell)],
    ..Descriptor::new(AGENT, "Claude.ai", &ClaudeAi)
};

struct ClaudeAi;

impl Reader for ClaudeAi {
    fn recognise(&self, path: &Path, probe: &Probe) -> Option<Source> {
        probe.export_of(AGENT, path)
    }

    fn read(&self, _: Agent, files: &dyn Files, sink: &mut dyn Sink) -> Result<()> {
        FORMAT.read(files, tree_of, sink)
    }
}

fn tree_of(id: &str, fields: &Fields) -> Tree {
    let mut header = Header::new(AGENT, id);
    header.title.value = fields.value("name").filled();
    header.started = fields.value("created_at").time();
    header.model = fields.value("model").filled();
    let list = fields.raw(FORMAT.messages_field).unwrap_or_default();
    let list: Option<Vec<&RawValue>> = serde_json::from_str(list).ok();
    header.skipped.invalid += u64::from(list.is_none());
    let mut steps: Vec<Step> = Vec::new();
    let mut has_parents = false;
    for (position, json) in list.into_iter().flatten().enumerate() {
        let Ok(message @ Value::Object(_)) = serde_json::from_str(json.get()) else {
            header.skipped.invalid += 1;
            continue;
        };
        let parent = message["parent_message_uuid"].filled();
        has_parents |= parent.is_some();
        let id = message["uuid"].filled();
        steps.push(Step {
            id: id.unwrap_or_else(|| position.to_string()),
            parent: parent.or_else(|| Some(steps.last()?.id.clone()).filter(|_| !has_parents)),
            time: message["created_at"].time(),
            messages: messages_of(&message, &mut header.skipped),
        });
    }
    Tree {
        header,
        steps,
        current: fields.value("current_leaf_message_uuid").filled(),
    }
}

fn messages_of(message: &Value, skipped: &mut Skipped) -> Vec<Message> {
    let kind = match message["sender"].text() {
        "human" => Kind::Prompt,
        "assistant" => Kind::Reply,
        other => {
            skipped.note_unknown(other);
            return Vec::new();
        }
    };
    let blocks = message["content"].items();
    let mut messages: Vec<Message> = Vec::new();
    for block in blocks {
        let Some(next) = message_in(block, kind, skipped) else {
            continue;
        };
        match messages.last_mut() {
            // A reply is cut into blocks at each citation, even in the middle of a sentence.
            Some(last) if last.kind == Kind::Reply && next.kind == Kind::Reply => {
                last.text.push_str(&next.text);
            }
            Some(last) if last.kind == Kind::Prompt && next.kind == Kind::Prompt => {
                last.text.extend(["\n\n", &next.text]);
            }
            _ => messages.push(next),
        }
    }
    // `text` repeats the blocks, with a notice in place of each that is no text.
    if messages.is_empty() {
        messages.push(plain(kind, message["text"].text()));
    }
    let mut messages: Vec<_> = messages.into_iter().flat_map(split_thinking).collect();

    for file in message["attachments"].items() {
        messages.push(plain(Kind::Attachment, file["file_name"].text()));
        messages.push(plain(Kind::Context, file["extracted_content"].text()));
    }
    for file in message["files"].items() {
        let is_same = |other: &Value| other["file_name"] == file["file_name"];
        if !message["attachments"].items().iter().any(is_same) {
            messages.push(plain(Kind::Attachment, file["file_name"].text()));
        }
    }
    messages
}

/// `kind` is that of plain text in the message that holds the block.
fn message_in(block: &Value, kind: Kind, skipped: &mut Skipped) -> Option<Message> {
    let time = Timestamp::default();
    match block["type"].text() {
        "text" | "voice_note" => {
            let text = block["text"].as_str().filter(|text| !text.is_empty())?;
            Some(plain(kind, text))
        }
        "thinking" => Some(plain(Kind::Thinking, block["thinking"].text())),
        "injected_prompt_block" => {
            let text = block["prompt"].as_str().unwrap_or(block["text"].text());
            Some(plain(Kind::Context, text))
        }
        "tool_use" => {
            let (name, id) = (block["name"].text(), block["id"].text());
            Some(Message::call(time, name, id, block["input"].verbatim()))
        }
        "tool_result" => {
            let text = result_text(&block["content"]);
            let failed = block["is_error"] == true;
            Some(Message {
                tool: block["name"].filled(),
                ..Message::result(time, block["tool_use_id"].text(), text, failed)
            })
        }
        "token_budget" => None,
        other => {
            skipped.note_unknown(other);
            None
        }
    }
}

/// A search's results are pages, each with its title and address.
fn result_text(content: &Value) -> String {
    let Value::Array(parts) = content else {
        return content.verbatim();
    };
    let texts = parts
        .iter()
        .flat_map(|part| ["title", "url", "text"].map(|field| part[field].filled()));
    texts.flatten().collect::<Vec<_>>().join("\n")
}

/// Replies from 2024 hold the model's reasoning between tags.
fn split_thinking(message: Message) -> Vec<Message> {
    if message.kind != Kind::Reply {
        return vec![message];
    }
    let mut messages = Vec::new();
    let mut rest = message.text.as_str();
    while let Some((before, tagged)) = rest.split_once("<antThinking>")
        && let Some((thinking, after)) = tagged.split_once("</antThinking>")
    {
        messages.push(plain(Kind::Reply, before.trim()));
        messages.push(plain(Kind::Thinking, thinking.trim()));
        rest = after;
    }
    messages.push(plain(Kind::Reply, rest.trim()));
    messages
}

fn plain(kind: Kind, text: &str) -> Message {
    Message::new(kind, Timestamp::default(), text)
}
