//! Amp's local threads: a JSON file each, rewritten as the thread goes on. Later releases keep
//! threads on Amp's server alone, so they are only read.

use std::path::Path;

use serde_json::Value;

use super::support::anthropic::{Blocks, blocks_in, document};
use super::support::conversation::Conversation;
use super::support::decisions::Wording;
use super::support::json::Lenient;
use super::support::source::split_name;
use super::support::uri;
use super::tools::{Argument, ToolKind};
use super::{Descriptor, Files, Place, Probe, Reader, Sink, Source, Walk};
use crate::error::Result;
use crate::model::{Agent, Header, Kind, Message, MessageKey, Timestamp, Tokens};

const AGENT: Agent = Agent::other("amp");
/// The status of a call that the person declined, which is all that its result says.
const REJECTED: &str = "rejected-by-user";

pub static AMP: Descriptor = Descriptor {
    place: Some(Place {
        overrides: &[("XDG_DATA_HOME", "amp")],
        ..Place::in_home(".local/share/amp")
    }),
    tools: &[
        ("bash", ToolKind::Shell),
        ("shell_command", ToolKind::Shell),
        ("read", ToolKind::Read),
        ("create_file", ToolKind::Write),
        ("edit_file", ToolKind::Edit),
        ("grep", ToolKind::Search),
        ("glob", ToolKind::Search),
        ("todo_write", ToolKind::TodoList),
    ],
    arguments: &[("old_str", Argument::Old), ("new_str", Argument::New)],
    decisions: Wording {
        refusals: &[REJECTED],
        ..Wording::NONE
    },
    ..Descriptor::new(AGENT, "Amp", &Amp)
};

struct Amp;

impl Reader for Amp {
    fn discover(&self, agent: Agent, walk: &mut Walk) {
        for file in walk.list("threads").files {
            if file.name.starts_with("threads/T-") && file.name.ends_with(".json") {
                walk.found(agent, vec![file.transcript()]);
            }
        }
    }

    fn recognise(&self, path: &Path, probe: &Probe) -> Option<Source> {
        let is_thread = |record: &Value| {
            record["id"].text().starts_with("T-")
                && record["created"].is_number()
                && record["messages"].is_array()
        };
        if !probe.any_record(is_thread) {
            return None;
        }
        Source::single(AGENT, path, &["threads"])
    }

    fn read(&self, _: Agent, files: &dyn Files, sink: &mut dyn Sink) -> Result<()> {
        let names = files.transcripts();
        names.iter().try_for_each(|name| read(files, name, sink))
    }

    #[cfg(fuzzing)]
    fn typical_name(&self) -> &'static str {
        "threads/T-1.json"
    }
}

fn header_of(thread: &Value, name: &str) -> Header {
    let file_stem = split_name(name).1.trim_end_matches(".json");
    let mut header = Header::new(AGENT, thread["id"].as_str().unwrap_or(file_stem));
    let tree = &thread["env"]["initial"]["trees"][0];
    header.cwd = tree["uri"].as_str().map(uri::path_of);
    let reference = tree["repository"]["ref"].text();
    header.branch = reference.strip_prefix("refs/heads/").map(Into::into);
    header.title.value = thread["title"].filled();
    header.started = thread["created"].time();
    header
}

fn read(files: &dyn Files, name: &str, sink: &mut dyn Sink) -> Result<()> {
    let thread = document(files, name)?;
    let mut conversation = Conversation::new(header_of(&thread, name));
    conversation.clock = conversation.header.started.unwrap_or(files.modified(name));
    // A message's id is a small number, which may come again after an earlier prompt is edited.
    // So keys also depend on the prompt that began the turn.
    let mut turn = MessageKey::default();
    for (position, record) in thread["messages"].items().iter().enumerate() {
        let sent = &record["meta"]["sentAt"];
        let content = blocks_in(&record["content"]);
        if record["role"] == "user"
            && let Some(typed) = content.iter().find_map(|block| block["text"].as_str())
        {
            turn = MessageKey::of(typed).join(sent.verbatim());
        }
        let id = record["messageId"].as_u64().unwrap_or(position as u64);
        let key = turn.join(id.to_le_bytes());
        conversation.time(sent.time().or(record["usage"]["timestamp"].time()));
        read_record(&mut conversation, key, record, sink)?;
    }
    conversation.finish(sink)
}

fn read_record(
    conversation: &mut Conversation,
    key: MessageKey,
    record: &Value,
    sink: &mut dyn Sink,
) -> Result<()> {
    let time = conversation.clock;
    let blocks = Blocks::of_role(&record["role"], time, sink.evidence().is_some());
    let model = record["usage"]["model"].filled();
    let is_unfinished = record["state"]["type"] == "streaming";
    // The counts of an unfinished reply would be billed again with its last part.
    let mut usage = (!is_unfinished).then(|| tokens(&record["usage"]));
    for (index, block) in blocks_in(&record["content"]).iter().enumerate() {
        let message = match block["type"].text() {
            "tool_result" => result(block, time),
            "summary" => {
                let text = block["summary"]["summary"].text();
                Some(Message::new(Kind::Summary, time, text))
            }
            _ => blocks.read(block, &mut conversation.header.skipped),
        };
        let Some(mut message) = message else {
            continue;
        };
        message.partial = is_unfinished;
        message.model.clone_from(&model);
        if !message.text.trim().is_empty() {
            message.usage = usage.take().unwrap_or_default();
        }
        // Results are added as their calls end, and not in the order of the calls.
        let part_key = match &message.call_id {
            Some(id) => key.join(id),
            None => key.nth(index),
        };
        conversation.push(sink, part_key, message)?;
    }
    conversation.bill(usage.unwrap_or_default());
    if model.is_some() {
        conversation.header.model = model;
    }
    Ok(())
}

/// `None` while the call still runs, or waits for the person.
fn result(block: &Value, time: Timestamp) -> Option<Message> {
    let run = &block["run"];
    let outcome = &run["result"];
    let (text, failed) = match run["status"].text() {
        "done" => {
            let fields = ["output", "content", "diff"];
            let text = fields.iter().find_map(|field| outcome[field].as_str());
            let failed = outcome["exitCode"].as_i64().is_some_and(|code| code != 0);
            (text.map_or_else(|| outcome.verbatim(), Into::into), failed)
        }
        "error" => {
            let error = &run["error"];
            (error.get("message").unwrap_or(error).verbatim(), true)
        }
        status @ ("cancelled" | REJECTED) => (status.into(), true),
        _ => return None,
    };
    let id = block["toolUseID"].text();
    Some(Message::result(time, id, text, failed))
}

fn tokens(usage: &Value) -> Tokens {
    Tokens::new(
        usage["inputTokens"].count(),
        usage["outputTokens"].count(),
        usage["cacheReadInputTokens"].count(),
        usage["cacheCreationInputTokens"].count(),
    )
}
