//! Lists of messages in the style of the OpenAI and Anthropic APIs, as JSON or JSON lines.

use std::path::Path;

use foldhash::HashMap;
use serde_json::{Value, json};

use super::support::conversation::Conversation;
use super::support::json::{Lenient, attachment, data_url, text_of};
use super::support::lines::{self, Outcome, Passed};
use super::support::source::split_name;
use super::{Descriptor, Files, Probe, Reader, Recognition, Sink, Source};
use crate::error::Result;
use crate::model::{Agent, Header, Kind, Message, MessageKey, Timestamp, Tokens};

pub static MESSAGE_LIST: Descriptor = Descriptor {
    recognition: Recognition::Generic,
    reader_version: 1,
    ..Descriptor::new(Agent::Sessions, "sessions", &MessageList)
};

/// What this reader takes, in words.
pub(super) const FORMAT: &str = "OpenAI- and Anthropic-style message lists";

struct MessageList;

/// The messages of a record that is a list, or that has one.
pub fn list_in(record: &Value) -> Option<&Vec<Value>> {
    record.as_array().or(record["messages"].as_array())
}

impl Reader for MessageList {
    fn recognise(&self, path: &Path, probe: &Probe) -> Option<Source> {
        let is_message = |value: &Value| {
            messages_of(value, Timestamp::default(), false).is_some_and(|found| !found.is_empty())
        };
        let is_ours = probe.any_record(|record| {
            is_message(record) || list_in(record).is_some_and(|list| list.iter().any(is_message))
        });
        if !is_ours {
            return None;
        }
        Source::single(Agent::Sessions, path, &[])
    }

    fn read(&self, _: Agent, files: &dyn Files, sink: &mut dyn Sink) -> Result<()> {
        for name in files.transcripts() {
            read_file(files, &name, sink)?;
        }
        Ok(())
    }
}

/// Each record that holds a list is a conversation, and so are all the bare messages together.
fn read_file(files: &dyn Files, name: &str, sink: &mut dyn Sink) -> Result<()> {
    let (records, mut passed) = records_of(files, name)?;
    let (mut lists, bare): (Vec<_>, Vec<_>) = records
        .into_iter()
        .partition(|record| list_in(record).is_some());
    if !bare.is_empty() {
        lists.push(Value::Array(bare));
    }
    let mut openings: HashMap<MessageKey, usize> = HashMap::default();
    for record in &lists {
        // The same file and the same first prompt are the same conversation, grown or not.
        let opening = MessageKey::of(split_name(name).1).join(first_prompt(record));
        let earlier = openings.entry(opening).or_default();
        let id = format!("list-{}", opening.nth(*earlier));
        *earlier += 1;
        let mut conversation = Conversation::new(Header::new(Agent::Sessions, &id));
        conversation.clock = files.modified(name);
        conversation.note_passed(sink, files, name, std::mem::take(&mut passed));
        read_list(conversation, record, sink)?;
    }
    Ok(())
}

/// The one value in a file of JSON, else the records in a file of JSON lines.
fn records_of(files: &dyn Files, name: &str) -> Result<(Vec<Value>, Passed)> {
    if let Ok(text) = lines::whole(files, name)
        && let Ok(document) = serde_json::from_str(&text)
    {
        return Ok((vec![document], Passed::default()));
    }
    let mut records = Vec::new();
    let passed = lines::each_record(files, name, |line| {
        let Ok(record) = serde_json::from_str(line) else {
            return Ok(Outcome::Invalid);
        };
        records.push(record);
        Ok(Outcome::Read)
    })?;
    Ok((records, passed))
}

fn first_prompt(record: &Value) -> String {
    let mut messages = list_in(record).into_iter().flatten();
    match messages.find(|message| message["role"] == "user") {
        Some(message) => text_of(&message["content"]),
        None => String::new(),
    }
}

fn time_of(value: &Value) -> Option<Timestamp> {
    let fields = ["timestamp", "time", "created_at", "created"];
    fields.iter().find_map(|field| value[field].time())
}

fn read_list(mut conversation: Conversation, record: &Value, sink: &mut dyn Sink) -> Result<()> {
    conversation.header.title.value = record["title"].filled();
    conversation.header.model = record["model"].filled();
    conversation.header.cwd = record["cwd"].filled();
    let list = list_in(record).map(Vec::as_slice).unwrap_or_default();
    conversation.time(list.iter().find_map(time_of).or_else(|| time_of(record)));
    let system = json!({ "role": "system", "content": record["system"] });
    for value in [&system].into_iter().chain(list) {
        let time = conversation.time(time_of(value));
        let Some(messages) = messages_of(value, time, sink.evidence().is_some()) else {
            let kind = value["role"].as_str().unwrap_or(value["type"].text());
            conversation.header.skipped.note_unknown(kind);
            continue;
        };
        if let Some(model) = value["model"].filled() {
            conversation.header.model = Some(model);
        }
        for message in messages {
            let parent = conversation.tip.unwrap_or_default();
            let key = parent.join(message.signature().0.to_le_bytes());
            conversation.push(sink, key, message)?;
        }
    }
    conversation.finish(sink)
}

/// What one message of either API holds, or `None` for anything else.
pub fn messages_of(value: &Value, time: Timestamp, with_data: bool) -> Option<Vec<Message>> {
    let role = value["role"].text().trim().to_lowercase();
    let kind = match role.as_str() {
        "user" | "human" => Kind::Prompt,
        "assistant" => Kind::Reply,
        "system" | "developer" => Kind::Context,
        "tool" | "function" => {
            let id = value["tool_call_id"]
                .as_str()
                .unwrap_or(value["name"].text());
            return Some(vec![result(time, id, value)]);
        }
        _ => return Some(vec![response_item(value, time)?]),
    };
    let reasoning = value["reasoning"]
        .as_str()
        .unwrap_or(value["reasoning_content"].text());
    let mut messages = vec![Message::new(Kind::Thinking, time, reasoning)];
    let parts = match &value["content"] {
        Value::Array(parts) => parts.as_slice(),
        single => std::slice::from_ref(single),
    };
    for part in parts {
        let message = match attachment_url(part) {
            Some(url) => attachment(time, &url, with_data),
            None => part_message(part, kind, time),
        };
        match messages.last_mut() {
            Some(last) if last.kind == kind && message.kind == kind => {
                last.text.extend(["\n\n", &message.text])
            }
            _ => messages.push(message),
        }
    }
    messages.extend(calls_beside_content(value, time));
    messages.retain(|message| message.call_id.is_some() || !message.text.trim().is_empty());
    if let Some(first) = messages.first_mut() {
        first.model = value["model"].filled();
        first.usage = usage(&value["usage"]);
    }
    Some(messages)
}

/// A call or a result in OpenAI's Responses API, where these have no role.
fn response_item(item: &Value, time: Timestamp) -> Option<Message> {
    let id = &item["call_id"];
    match item["type"].text() {
        "function_call" => Some(call(time, id, &item["name"], &item["arguments"])),
        "function_call_output" => Some(Message::result(
            time,
            id.text(),
            text_of(&item["output"]),
            false,
        )),
        _ => None,
    }
}

fn attachment_url(part: &Value) -> Option<String> {
    match part["type"].text() {
        "image_url" | "input_image" => {
            let image = &part["image_url"];
            Some(image.as_str().unwrap_or(image["url"].text()).into())
        }
        "image" | "document" => {
            let source = &part["source"];
            let inline = || data_url(source["media_type"].text(), source["data"].text());
            Some(source["url"].filled().unwrap_or_else(inline))
        }
        _ => None,
    }
}

/// `kind` is that of plain text in the message that holds the part.
fn part_message(part: &Value, kind: Kind, time: Timestamp) -> Message {
    match part["type"].text() {
        "thinking" | "redacted_thinking" => {
            Message::new(Kind::Thinking, time, part["thinking"].text())
        }
        "tool_use" => call(time, &part["id"], &part["name"], &part["input"]),
        "tool_result" => result(time, part["tool_use_id"].text(), part),
        _ => {
            let text = part.get("text").or(part.get("refusal")).unwrap_or(part);
            Message::new(kind, time, text.verbatim())
        }
    }
}

/// The calls of OpenAI's Chat Completions API, in its present form and its older one.
fn calls_beside_content(value: &Value, time: Timestamp) -> Vec<Message> {
    let function_call =
        |id: &Value, function: &Value| call(time, id, &function["name"], &function["arguments"]);
    let mut calls = Vec::new();
    for item in value["tool_calls"].unpacked().items() {
        calls.push(function_call(&item["id"], &item["function"]));
    }
    if value["function_call"].is_object() {
        calls.push(function_call(&Value::Null, &value["function_call"]));
    }
    calls
}

/// A call without an id is answered by the tool's name.
fn call(time: Timestamp, id: &Value, name: &Value, arguments: &Value) -> Message {
    let name = name.text();
    Message::call(
        time,
        name,
        id.as_str().unwrap_or(name),
        arguments.verbatim(),
    )
}

fn result(time: Timestamp, call_id: &str, value: &Value) -> Message {
    let failed = value["is_error"] == true;
    Message::result(time, call_id, text_of(&value["content"]), failed)
}

/// OpenAI counts cached tokens among the input, and Anthropic apart from it. A gateway may give the
/// same counts in both ways.
fn usage(usage: &Value) -> Tokens {
    let first_count =
        |counts: [&Value; 2]| counts.iter().find_map(|count| count.as_u64()).unwrap_or(0);
    let details = usage
        .get("prompt_tokens_details")
        .unwrap_or(&usage["input_tokens_details"]);
    let cache_read = first_count([&usage["cache_read_input_tokens"], &details["cached_tokens"]]);
    let cache_write = first_count([
        &usage["cache_creation_input_tokens"],
        &details["cache_write_tokens"],
    ]);
    let mut input = first_count([&usage["prompt_tokens"], &usage["input_tokens"]]);
    if details.is_object() {
        input = input.saturating_sub(cache_read).saturating_sub(cache_write);
    }
    let output = first_count([&usage["completion_tokens"], &usage["output_tokens"]]);
    Tokens::new(input, output, cache_read, cache_write)
}
