//! Turns a transcript's lines into a tree of messages.

use foldhash::HashMap;
use serde_json::Value;

use super::{AGENT, SETTINGS};
use crate::agents::support::anthropic::{Blocks, blocks_in, side_document};
use crate::agents::support::checklist::spell_out_todos;
use crate::agents::support::conversation::Conversation;
use crate::agents::support::json::Lenient;
use crate::agents::support::lines::{self, Outcome};
use crate::agents::support::source::split_name;
use crate::agents::support::title;
use crate::agents::{Files, Sink};
use crate::error::Result;
use crate::model::{Compaction, Header, Kind, Message, MessageKey, Relation, Tokens};

const REMINDER_START: &str = "<system-reminder>";
const REMINDER_END: &str = "</system-reminder>";

pub fn transcript(files: &dyn Files, name: &str, sink: &mut dyn Sink) -> Result<()> {
    let file_stem = split_name(name).1.trim_end_matches(".jsonl");
    let mut reader = Reader {
        conversation: Conversation::new(Header::new(AGENT, file_stem)),
        ends: HashMap::default(),
        successors: HashMap::default(),
        last_id: String::new(),
    };
    reader.conversation.clock = files.modified(name);
    let passed = lines::each_record(files, name, |line| match serde_json::from_str(line) {
        Ok(record) => reader.read_record(&record, sink),
        Err(_) => Ok(Outcome::Invalid),
    })?;
    let mut conversation = reader.conversation;
    conversation.note_passed(sink, files, name, passed);
    add_settings(&mut conversation.header, &side_document(files, SETTINGS));
    conversation.finish(sink)
}

fn add_settings(header: &mut Header, settings: &Value) {
    let usage = &settings["tokenUsage"];
    header.reported = Tokens::new(
        usage["inputTokens"].count(),
        usage["outputTokens"].count(),
        usage["cacheReadTokens"].count(),
        usage["cacheCreationTokens"].count(),
    );
    header.model = header.model.take().or(settings["model"].filled());
}

fn header_of(id: &str, start: &Value) -> Header {
    let mut header = Header::new(AGENT, id);
    header.cwd = start["cwd"].filled();
    header.title.value = ["sessionTitle", "title"]
        .iter()
        .filter_map(|field| start[field].filled())
        .find(|title| title != "New Session");
    if let Some(caller) = start["callingSessionId"].as_str() {
        header.link(Relation::Subagent, caller);
    } else if let Some(parent) = start["parent"].as_str() {
        header.link(Relation::Fork, parent);
    }
    header
}

struct Reader {
    conversation: Conversation,
    /// What a child of each line goes below, by the line's id.
    ends: HashMap<String, MessageKey>,
    /// The message that last followed each message.
    successors: HashMap<MessageKey, MessageKey>,
    /// Of the last line that held a message.
    last_id: String,
}

impl Reader {
    fn read_record(&mut self, record: &Value, sink: &mut dyn Sink) -> Result<Outcome> {
        self.conversation.time(record["timestamp"].time());
        match record["type"].text() {
            "session_start" => {
                if let Some(id) = record["id"].filled()
                    && self.conversation.tip.is_none()
                {
                    self.conversation.header = header_of(&id, record);
                }
            }
            "message" if record["message"].is_object() => self.read_message(record, sink)?,
            "message" => return Ok(Outcome::Invalid),
            "compaction_state" => self.read_compaction(record, sink)?,
            "todo_state" | "agent_turn_outcome" | "session_end" => {}
            unknown => return Ok(Outcome::Unknown(unknown.into())),
        }
        Ok(Outcome::Read)
    }

    fn read_message(&mut self, record: &Value, sink: &mut dyn Sink) -> Result<()> {
        if let Some(&parent) = self.ends.get(record["parentId"].text()) {
            self.conversation.tip = Some(parent);
        }
        let model = record["message"]["modelId"].filled();
        let parts = self.parts_of(&record["message"], sink);
        for (index, mut part) in parts.into_iter().enumerate() {
            let key = match record["id"].as_str() {
                Some(id) => MessageKey::of(id).nth(index),
                None => self.conversation.mint_key(&part),
            };
            part.model.clone_from(&model);
            title::drop_if_cut_from(&mut self.conversation.header, &part);
            if part.kind == Kind::Context
                && let Some(branch) = branch_in(&part.text)
            {
                self.conversation.header.branch = Some(branch.into());
            }
            let before = self.conversation.tip;
            self.conversation.push(sink, key, part)?;
            if self.conversation.tip != before {
                self.successors.extend(before.map(|before| (before, key)));
            }
        }
        if model.is_some() {
            self.conversation.header.model = model;
        }
        self.last_id = record["id"].text().into();
        self.note_end();
        Ok(())
    }

    fn note_end(&mut self) {
        if let Some(tip) = self.conversation.tip
            && !self.last_id.is_empty()
        {
            self.ends.insert(self.last_id.clone(), tip);
        }
    }

    fn parts_of(&mut self, message: &Value, sink: &mut dyn Sink) -> Vec<Message> {
        let time = self.conversation.clock;
        let mut blocks = Blocks::of_role(&message["role"], time, sink.evidence().is_some());
        // What only the model or only the person is shown comes from the client.
        if matches!(message["visibility"].text(), "llm_only" | "user_only") {
            blocks.speaker = Kind::Context;
        }
        let mut parts: Vec<Message> = Vec::new();
        let mut has_prompt = false;
        for block in blocks_in(&message["content"]) {
            let Some(mut part) = blocks.read(block, &mut self.conversation.header.skipped) else {
                continue;
            };
            if part.kind == Kind::Prompt {
                let reminders: String = part.text.drain(..end_of_reminders(&part.text)).collect();
                parts.push(Message::new(Kind::Context, time, reminders));
                // A file that the prompt mentions follows it.
                if has_prompt && part.text.starts_with("Contents of ") {
                    part.kind = Kind::Context;
                }
                has_prompt |= !part.text.is_empty();
            } else if part.kind == Kind::ToolCall && part.tool_name() == "TodoWrite" {
                let mut arguments = block["input"].clone();
                spell_out_todos(&mut arguments);
                part.text = arguments.verbatim();
            }
            parts.push(part);
            parts.extend(blocks.images_in(block));
        }
        parts
    }

    /// The summary covers all up to its anchor. The next line names the last message as its parent,
    /// and must go below the summary.
    fn read_compaction(&mut self, record: &Value, sink: &mut dyn Sink) -> Result<()> {
        let time = self.conversation.clock;
        let mut summary = Message::new(Kind::Summary, time, record["summaryText"].text());
        let anchor = self.ends.get(record["anchorMessage"]["id"].text());
        summary.compaction = Some(Compaction {
            until: anchor.and_then(|last| self.successors.get(last)).copied(),
            ..Compaction::default()
        });
        let key = self.conversation.mint_key(&summary);
        self.conversation.push(sink, key, summary)?;
        self.note_end();
        Ok(())
    }
}

/// Where the person's words begin in a text that may open with the client's reminders.
fn end_of_reminders(text: &str) -> usize {
    let mut rest = text;
    while let Some(inside) = rest.trim_start().strip_prefix(REMINDER_START)
        && let Some((_, after)) = inside.split_once(REMINDER_END)
    {
        rest = after.trim_start();
    }
    text.len() - rest.len()
}

/// The client runs `git status` as a session starts, and shows the model what it printed.
fn branch_in(reminder: &str) -> Option<&str> {
    let (_, status) = reminder.split_once("% git status --short --branch\n## ")?;
    let line = status.lines().next()?;
    let branch = line.split("...").next()?;
    // With a space, it is a remark such as `HEAD (no branch)`.
    (!branch.contains(' ')).then_some(branch)
}
