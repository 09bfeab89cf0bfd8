//! ChatGPT's data export, in which a conversation's `mapping` holds a tree of nodes.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::support::export::tree::{Step, Tree};
use super::support::export::{ExportFormat, Fields};
use super::support::json::{Lenient, text_of};
use super::{Descriptor, Files, Probe, Reader, Sink, Source};
use crate::error::Result;
use crate::model::{Agent, Header, Kind, Label, Message, Skipped, Timestamp};

const AGENT: Agent = Agent::other("chatgpt");
const FORMAT: ExportFormat = ExportFormat {
    messages_field: "mapping",
    id_fields: &["conversation_id", "id"],
};

pub static CHATGPT: Descriptor = Descriptor {
    export: Some(FORMAT),
    ..Descriptor::new(AGENT, "ChatGPT", &ChatGpt)
};

struct ChatGpt;

impl Reader for ChatGpt {
    fn recognise(&self, path: &Path, probe: &Probe) -> Option<Source> {
        probe.export_of(AGENT, path)
    }

    fn read(&self, _: Agent, files: &dyn Files, sink: &mut dyn Sink) -> Result<()> {
        FORMAT.read(files, tree_of, sink)
    }
}

fn tree_of(id: &str, fields: &Fields) -> Tree {
    let mut header = Header::new(AGENT, id);
    header.title.value = fields.value("title").filled();
    header.started = fields.value("create_time").time();
    let nodes = fields.raw(FORMAT.messages_field).and_then(Fields::parse);
    header.skipped.invalid += u64::from(nodes.is_none());
    let mut steps = Vec::new();
    for (id, node) in nodes.unwrap_or_default().0 {
        let Some(node) = Fields::parse(node.get()) else {
            header.skipped.invalid += 1;
            continue;
        };
        let message = node.value("message");
        let mut messages = Vec::new();
        if message.is_object() {
            messages = messages_of(&message, &mut header.skipped);
        } else if node.raw("message").is_some_and(|json| json != "null") {
            header.skipped.invalid += 1;
        }
        steps.push(Step {
            id,
            parent: node.value("parent").filled(),
            time: message["create_time"].time(),
            messages,
        });
    }
    Tree {
        header,
        steps,
        current: fields.value("current_node").filled(),
    }
}

fn messages_of(message: &Value, skipped: &mut Skipped) -> Vec<Message> {
    let content = &message["content"];
    let metadata = &message["metadata"];
    let Some(text) = text_in(content) else {
        skipped.note_unknown(content["content_type"].text());
        return Vec::new();
    };
    let Some(said) = said_in(message, text) else {
        skipped.note_unknown(message["author"]["role"].text());
        return Vec::new();
    };
    let mut messages = vec![said];
    // An uploaded image is both a part and one of the uploads, which alone has its name.
    let uploads = metadata["attachments"].items();
    let mut names: Vec<_> = uploads.iter().map(|file| file["name"].text()).collect();
    for part in content["parts"].items() {
        if let Some(pointer) = part["asset_pointer"].as_str() {
            let id = pointer.rsplit('/').next().unwrap_or(pointer);
            if !uploads.iter().any(|file| file["id"] == id) {
                names.push(id);
            }
        }
    }
    let attachment = |name| Message::new(Kind::Attachment, Timestamp::default(), name);
    messages.extend(names.into_iter().map(attachment));
    messages
}

/// `None` for a type of content that is not known.
fn text_in(content: &Value) -> Option<String> {
    let joined = |value: &Value, fields: &[&str]| {
        let texts = fields.iter().filter_map(|field| value[field].filled());
        texts.collect::<Vec<_>>().join("\n")
    };
    Some(match content["content_type"].text() {
        "text" | "multimodal_text" => text_of(&content["parts"]),
        "code" | "execution_output" | "system_error" => content["text"].verbatim(),
        "tether_quote" | "sonic_webpage" => joined(content, &["title", "url", "text"]),
        "tether_browsing_display" => joined(content, &["summary", "result"]),
        "user_editable_context" => joined(content, &["user_profile", "user_instructions"]),
        "model_editable_context" => content["model_set_context"].verbatim(),
        "thoughts" => {
            let thoughts = content["thoughts"].items().iter();
            let texts = thoughts.map(|thought| joined(thought, &["summary", "content"]));
            texts.collect::<Vec<_>>().join("\n\n")
        }
        // It says only how long the model thought.
        "reasoning_recap" => String::new(),
        _ => return None,
    })
}

/// `None` for a role that is not known.
fn said_in(message: &Value, text: String) -> Option<Message> {
    let time = Timestamp::default();
    let metadata = &message["metadata"];
    let content_type = message["content"]["content_type"].text();
    let is_error = content_type == "system_error";
    let is_injected = content_type.ends_with("_editable_context")
        || metadata["is_visually_hidden_from_conversation"] == true;
    let tool = message["recipient"].filled().filter(|name| name != "all");
    let said = match (message["author"]["role"].text(), tool) {
        ("tool", _) => {
            let has_raised = metadata["aggregate_result"]["status"]
                .text()
                .starts_with("failed");
            return Some(Message {
                tool: message["author"]["name"].filled(),
                ..Message::result(time, "", text, is_error || has_raised)
            });
        }
        _ if is_error => Message::labelled(Label::Error, time, text),
        ("assistant", Some(tool)) => Message::call(time, &tool, "", text),
        ("assistant", None) if content_type == "thoughts" => {
            Message::new(Kind::Thinking, time, text)
        }
        ("system", _) => Message::new(Kind::Context, time, text),
        ("user" | "assistant", _) if is_injected => Message::new(Kind::Context, time, text),
        ("user", _) => Message::new(Kind::Prompt, time, text),
        ("assistant", None) => Message::new(Kind::Reply, time, without_marks(&text, metadata)),
        _ => return None,
    };
    let is_by_model = matches!(said.kind, Kind::Reply | Kind::Thinking | Kind::ToolCall);
    Some(Message {
        model: metadata["model_slug"].filled().filter(|_| is_by_model),
        ..said
    })
}

/// The page draws citations and the like from marks in private-use characters. Each is replaced
/// with the Markdown that the export gives for it. Failing that, a citation is left out, and any
/// other mark stays, since it may hold words of the reply.
fn without_marks(text: &str, metadata: &Value) -> String {
    static MARK: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new("\u{e200}([a-z_]*)[^\u{e200}\u{e201}]*\u{e201}").ok());
    let Some(mark) = MARK.as_ref() else {
        return text.into();
    };
    let references = metadata["content_references"].items().iter();
    let alternatives: foldhash::HashMap<&str, &str> = references
        .filter_map(|found| Some((found["matched_text"].as_str()?, found["alt"].as_str()?)))
        .collect();
    let replacement = |found: &Captures| {
        let (whole, [kind]) = found.extract();
        let fallback = if kind.ends_with("cite") { "" } else { whole };
        alternatives.get(whole).unwrap_or(&fallback).to_string()
    };
    mark.replace_all(text, replacement).into_owned()
}
