//! Lists of messages in the style of the OpenAI and Anthropic APIs, as JSON or JSON lines.

use std::path::Path;

use serde_json::Value;

use super::support::conversation::Conversation;
use super::support::json::{Lenient, attachment, data_url, text_of};
use super::support::lines::{self, Outcome, Passed};
use super::support::source::split_name;
use super::{Descriptor, Files, Probe, Reader, Recognition, Sink, Source};
use crate::error::Result;
use crate::model::{Agent, Header, Kind, Message, MessageKey, Timestamp, Tokens};

pub static MESSAGE_LIST: Descriptor = Descriptor {
    recognition: Recognition::Generic,
    reader_version: 0,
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
        Source::single(Agent::Sessions, path, &[]).filter(|_| is_ours)
    }

    fn read(&self, _: Agent, files: &dyn Files, sink: &mut dyn Sink) -> Result<()> {
        for name in files.transcripts() {
            // Each record that holds a list is a conversation, and so are all the bare messages together.
            let (mut lists, mut bare, mut passed) = (Vec::new(), Vec::new(), Passed::default());
            let mut sort = |record: Value| {
                if list_in(&record).is_some() {
                    lists.push(record)
                } else {
                    bare.push(record)
                }
            };
            match lines::whole(files, &name)
                .ok()
                .and_then(|text| serde_json::from_str(&text).ok())
            {
                Some(document) => sort(document),
                None => {
                    let read = |line: &str| {
                        Ok(serde_json::from_str(line)
                            .map(&mut sort)
                            .map_or(Outcome::Invalid, |()| Outcome::Read))
                    };
                    passed = lines::each_record(files, &name, read)?;
                }
            }
            lists.extend((!bare.is_empty()).then_some(Value::Array(bare)));
            let mut openings: foldhash::HashMap<MessageKey, usize> = Default::default();
            for record in &lists {
                let first = list_in(record)
                    .into_iter()
                    .flatten()
                    .find(|message| message["role"] == "user");
                // The same file and the same first prompt are the same conversation, grown or not.
                let opening = MessageKey::of(split_name(&name).1)
                    .join(first.map(|m| text_of(&m["content"])).unwrap_or_default());
                let seen = openings
                    .entry(opening)
                    .and_modify(|seen| *seen += 1)
                    .or_default();
                let mut conversation = Conversation::new(Header::new(
                    Agent::Sessions,
                    &format!("list-{}", opening.nth(*seen)),
                ));
                conversation.clock = files.modified(&name);
                conversation.note_passed(sink, files, &name, std::mem::take(&mut passed));
                read_list(conversation, record, sink)?;
            }
        }
        Ok(())
    }
}

fn read_list(mut conversation: Conversation, record: &Value, sink: &mut dyn Sink) -> Result<()> {
    let header = &mut conversation.header;
    (header.title.value, header.model, header.cwd) = (
        record["title"].filled(),
        record["model"].filled(),
        record["cwd"].filled(),
    );
    let list = list_in(record).map_or(&[][..], Vec::as_slice);
    let time_of = |value: &Value| {
        ["timestamp", "time", "created_at", "created"]
            .iter()
            .find_map(|field| value[field].time())
    };
    conversation.time(list.iter().find_map(time_of).or_else(|| time_of(record)));
    let system = serde_json::json!({ "role": "system", "content": record["system"] });
    for value in [&system].into_iter().chain(list) {
        let time = conversation.time(time_of(value));
        let Some(messages) = messages_of(value, time, sink.evidence().is_some()) else {
            conversation
                .header
                .skipped
                .note_unknown(value["role"].as_str().unwrap_or(value["type"].text()));
            continue;
        };
        conversation.header.model = value["model"].filled().or(conversation.header.model.take());
        for message in messages {
            let key = conversation
                .tip
                .unwrap_or_default()
                .join(message.signature().0.to_le_bytes());
            conversation.push(sink, key, message)?;
        }
    }
    conversation.finish(sink)
}

/// What one message of either API holds, or `None` for anything else.
pub fn messages_of(value: &Value, time: Timestamp, with_data: bool) -> Option<Vec<Message>> {
    let call = |id: &Value, name: &Value, arguments: &Value| {
        Message::call(
            time,
            name.text(),
            id.as_str().unwrap_or(name.text()),
            arguments.verbatim(),
        )
    };
    let kind = match (
        value["role"].text().trim().to_lowercase().as_str(),
        value["type"].text(),
    ) {
        ("user" | "human", _) => Kind::Prompt,
        ("assistant", _) => Kind::Reply,
        ("system" | "developer", _) => Kind::Context,
        ("tool" | "function", _) => {
            let id = value["tool_call_id"]
                .as_str()
                .unwrap_or(value["name"].text());
            return Some(vec![Message::result(
                time,
                id,
                text_of(&value["content"]),
                value["is_error"] == true,
            )]);
        }
        (_, "function_call") => {
            return Some(vec![call(
                &value["call_id"],
                &value["name"],
                &value["arguments"],
            )]);
        }
        (_, "function_call_output") => {
            return Some(vec![Message::result(
                time,
                value["call_id"].text(),
                text_of(&value["output"]),
                false,
            )]);
        }
        _ => return None,
    };
    let reasoning = value["reasoning"]
        .as_str()
        .unwrap_or(value["reasoning_content"].text());
    let mut messages = vec![Message::new(Kind::Thinking, time, reasoning)];
    for part in value["content"]
        .as_array()
        .map_or(std::slice::from_ref(&value["content"]), Vec::as_slice)
    {
        let (source, image) = (&part["source"], &part["image_url"]);
        let message = match part["type"].text() {
            "thinking" | "redacted_thinking" => {
                Message::new(Kind::Thinking, time, part["thinking"].text())
            }
            "tool_use" => call(&part["id"], &part["name"], &part["input"]),
            "tool_result" => Message::result(
                time,
                part["tool_use_id"].text(),
                text_of(&part["content"]),
                part["is_error"] == true,
            ),
            "image_url" | "input_image" => attachment(
                time,
                image.as_str().unwrap_or(image["url"].text()),
                with_data,
            ),
            "image" | "document" => {
                let url = source["url"].filled().unwrap_or_else(|| {
                    data_url(source["media_type"].text(), source["data"].text())
                });
                attachment(time, &url, with_data)
            }
            _ => Message::new(
                kind,
                time,
                part.get("text")
                    .or(part.get("refusal"))
                    .unwrap_or(part)
                    .verbatim(),
            ),
        };
        match messages
            .last_mut()
            .filter(|last| last.kind == kind && message.kind == kind)
        {
            Some(last) => last.text.extend(["\n\n", &message.text]),
            None => messages.push(message),
        }
    }
    let calls = value["tool_calls"].unpacked();
    messages.extend(calls.items().iter().map(|item| {
        call(
            &item["id"],
            &item["function"]["name"],
            &item["function"]["arguments"],
        )
    }));
    messages.extend(
        value
            .get("function_call")
            .filter(|item| item.is_object())
            .map(|item| call(&Value::Null, &item["name"], &item["arguments"])),
    );
    messages.retain(|message| message.call_id.is_some() || !message.text.trim().is_empty());
    if let Some(first) = messages.first_mut() {
        (first.model, first.usage) = (value["model"].filled(), usage(&value["usage"]));
    }
    Some(messages)
}

fn usage(usage: &Value) -> Tokens {
    let (count, cached) = (
        |name: &str| usage[name].count(),
        usage["prompt_tokens_details"]["cached_tokens"].count(),
    );
    let openai = Tokens::new(
        count("prompt_tokens").saturating_sub(cached),
        count("completion_tokens"),
        cached,
        0,
    );
    openai.plus(Tokens::new(
        count("input_tokens"),
        count("output_tokens"),
        count("cache_read_input_tokens"),
        count("cache_creation_input_tokens"),
    ))
}
