//! Kiro's command line: a file of JSON lines for each session, and a file of facts beside it.
//!
//! Its database holds the login, and is never opened.

use std::path::Path;

use foldhash::HashMap;
use serde_json::Value;

use super::support::conversation::Conversation;
use super::support::json::Lenient;
use super::support::lines::{self, Outcome};
use super::support::source::split_name;
use super::tools::{Argument, ToolKind};
use super::{Descriptor, Files, Place, Probe, Reader, Sink, Source, SourceFile, Walk};
use crate::error::Result;
use crate::model::{Agent, Header, Kind, Message, MessageKey, Timestamp, Tokens};

const AGENT: Agent = Agent::other("kiro");

pub static KIRO: Descriptor = Descriptor {
    place: Some(Place {
        overrides: &[("KIRO_HOME", "")],
        ..Place::in_home(".kiro")
    }),
    tools: &[
        ("shell", ToolKind::Shell),
        ("read", ToolKind::Read),
        ("write", ToolKind::Write),
        ("edit", ToolKind::Edit),
        ("glob", ToolKind::Search),
        ("grep", ToolKind::Search),
    ],
    arguments: &[("oldStr", Argument::Old), ("newStr", Argument::New)],
    ..Descriptor::new(AGENT, "Kiro CLI", &Kiro)
};

const KINDS: [&str; 3] = ["Prompt", "AssistantMessage", "ToolResults"];

struct Kiro;

fn facts_name(transcript: &str) -> String {
    format!("{}.json", transcript.trim_end_matches(".jsonl"))
}

fn with_facts(root: &Path, transcript: SourceFile) -> Vec<SourceFile> {
    let facts = SourceFile::find(root, &facts_name(&transcript.name), false);
    [transcript].into_iter().chain(facts).collect()
}

impl Reader for Kiro {
    fn discover(&self, agent: Agent, walk: &mut Walk) {
        for file in walk.list_sessions("sessions/cli").files {
            if file.name.ends_with(".jsonl") {
                let files = with_facts(&walk.root, file.transcript());
                walk.found(agent, files);
            }
        }
    }

    fn recognise(&self, path: &Path, probe: &Probe) -> Option<Source> {
        let is_ours = probe.any_record(|record| {
            KINDS.contains(&record["kind"].text()) && record["data"]["message_id"].is_string()
        });
        if !is_ours {
            return None;
        }
        let mut source = Source::single(AGENT, path, &["sessions"])?;
        source.files = with_facts(&source.root, source.files.pop()?);
        Some(source)
    }

    fn read(&self, _: Agent, files: &dyn Files, sink: &mut dyn Sink) -> Result<()> {
        let names = files.transcripts();
        names.iter().try_for_each(|name| session(files, name, sink))
    }
}

fn session(files: &dyn Files, name: &str, sink: &mut dyn Sink) -> Result<()> {
    // The conversation does not depend on this file, which is written later and may be torn.
    let facts = lines::whole(files, &facts_name(name)).unwrap_or_default();
    let facts: Value = serde_json::from_str(&facts).unwrap_or_default();
    let state = &facts["session_state"];
    let mut header = Header::new(AGENT, &native_id(files, name, &facts)?);
    header.cwd = facts["cwd"].filled();
    header.title.value = facts["title"].filled();
    header.model = state["rts_model_state"]["model_info"]["model_id"].filled();
    header.started = facts["created_at"].time();
    let mut conversation = Conversation::new(header);
    conversation.clock = facts["created_at"].time().unwrap_or(files.modified(name));

    let mut turn_ending_with = HashMap::default();
    for turn in state["conversation_metadata"]["user_turn_metadatas"].items() {
        if let Some(last) = turn["message_ids"].items().last() {
            turn_ending_with.insert(last.text(), turn);
        }
    }
    let passed = lines::each_record(files, name, |line| {
        let Ok(record) = serde_json::from_str::<Value>(line) else {
            return Ok(Outcome::Invalid);
        };
        let kind = record["kind"].text();
        if !KINDS.contains(&kind) {
            return Ok(Outcome::Unknown(kind.into()));
        }
        let data = &record["data"];
        let Some(id) = data["message_id"].as_str() else {
            return Ok(Outcome::Invalid);
        };
        let turn = turn_ending_with.get(id).copied().unwrap_or(&Value::Null);
        let time = data["meta"]["timestamp"].time();
        let time = conversation.time(time.or(turn["end_timestamp"].time()));
        for (index, part) in data["content"].items().iter().enumerate() {
            let Some(mut message) = message_of(part, kind == "Prompt", time) else {
                let unknown = format!("{kind}/{}", part["kind"].text());
                conversation.header.skipped.note_unknown(&unknown);
                continue;
            };
            if kind == "AssistantMessage" {
                message.model.clone_from(&conversation.header.model);
            }
            conversation.push(sink, MessageKey::of(id).nth(index), message)?;
        }
        let input = turn["input_token_count"].count();
        conversation.bill(Tokens::new(input, turn["output_token_count"].count(), 0, 0));
        Ok(Outcome::Read)
    })?;
    conversation.note_passed(sink, files, name, passed);
    conversation.finish(sink)
}

/// A copy that was renamed, and has lost its facts, goes by the id of its first message.
fn native_id(files: &dyn Files, name: &str, facts: &Value) -> Result<String> {
    let stem = split_name(name).1.trim_end_matches(".jsonl");
    if uuid::Uuid::try_parse(stem).is_ok() {
        return Ok(stem.into());
    }
    let mut id = facts["session_id"].filled();
    lines::each_record(files, name, |line| {
        let record: Value = serde_json::from_str(line).unwrap_or_default();
        id = id.take().or(record["data"]["message_id"].filled());
        Ok(Outcome::Stop)
    })?;
    Ok(id.unwrap_or(stem.into()))
}

fn message_of(part: &Value, is_prompt: bool, time: Timestamp) -> Option<Message> {
    let data = &part["data"];
    Some(match part["kind"].text() {
        "text" if is_prompt => Message::new(Kind::Prompt, time, data.text()),
        "text" => Message::new(Kind::Reply, time, data.text()),
        "thinking" => Message::new(Kind::Thinking, time, data["text"].text()),
        "image" => Message::new(Kind::Attachment, time, "image"),
        "toolUse" => call(data, time),
        "toolResult" => result(data, time),
        _ => return None,
    })
}

fn call(data: &Value, time: Timestamp) -> Message {
    let mut tool = data["name"].text();
    let mut input = data["input"].clone();
    // One tool both writes whole files and changes parts of them, and a name has only one kind.
    if tool == "write" && !matches!(input["command"].text(), "create" | "") {
        tool = "edit";
    }
    if let [only] = data["input"]["operations"].items()
        && let Some(fields) = input.as_object_mut()
        && only["path"].is_string()
    {
        fields.entry("path").or_insert(only["path"].clone());
    }
    Message::call(time, tool, data["toolUseId"].text(), input.verbatim())
}

fn result(data: &Value, time: Timestamp) -> Message {
    let mut failed = data["status"] == "error";
    let mut texts = Vec::new();
    for part in data["content"].items() {
        let output = &part["data"];
        if let Some(status) = output["exit_status"].as_str() {
            failed |= status.rsplit(' ').next() != Some("0");
            texts.extend(output["stdout"].filled());
            texts.extend(output["stderr"].filled());
        } else if part["kind"] == "image" {
            texts.push("(image)".into());
        } else {
            texts.push(output.verbatim());
        }
    }
    Message::result(time, data["toolUseId"].text(), texts.join("\n"), failed)
}
