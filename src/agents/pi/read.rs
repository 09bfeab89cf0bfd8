//! Turns the entries of a session file into a tree of messages.

use foldhash::HashMap;
use serde_json::Value;

use super::{AGENT, content, id_in_path};
use crate::agents::support::conversation::Conversation;
use crate::agents::support::json::Lenient;
use crate::agents::support::lines::{self, Outcome};
use crate::agents::support::parents::Parents;
use crate::agents::support::source::split_name;
use crate::agents::{Files, Sink};
use crate::error::Result;
use crate::model::{Compaction, Header, Kind, Message, MessageKey, Relation, Request, Tokens};

/// The types of entry that say nothing to the person or the model.
const BOOKKEEPING: [&str; 6] = [
    "model_change",
    "thinking_level_change",
    "usage",
    "context_edit",
    "custom",
    "label",
];

pub fn transcript(files: &dyn Files, name: &str, sink: &mut dyn Sink) -> Result<()> {
    // The name gives the id where the first line is damaged.
    let named_id = id_in_path(name).unwrap_or(split_name(name).1);
    let mut reader = Reader {
        conversation: Conversation::new(Header::new(AGENT, named_id)),
        parents: Parents::default(),
        occurrences: HashMap::default(),
        keys: Vec::new(),
        starts: Vec::new(),
        positions: HashMap::default(),
    };
    reader.conversation.clock = files.modified(name);
    let passed = lines::each_record(files, name, |line| match serde_json::from_str(line) {
        Ok(entry) => reader.read_entry(&entry, sink),
        Err(_) => Ok(Outcome::Invalid),
    })?;
    reader.conversation.note_passed(sink, files, name, passed);
    reader.conversation.finish(sink)
}

struct Reader {
    conversation: Conversation,
    parents: Parents,
    occurrences: HashMap<MessageKey, usize>,
    /// The keys of all messages so far.
    keys: Vec<MessageKey>,
    /// For each entry, the header included, how many messages come before it.
    starts: Vec<usize>,
    /// Each entry's index in `starts`, by its id.
    positions: HashMap<String, usize>,
}

impl Reader {
    fn read_entry(&mut self, entry: &Value, sink: &mut dyn Sink) -> Result<Outcome> {
        let is_first = self.starts.is_empty();
        if let Some(id) = entry["id"].as_str() {
            self.positions.insert(id.into(), self.starts.len());
        }
        self.starts.push(self.keys.len());
        if entry["type"] == "session" {
            if is_first {
                self.read_header(entry);
            }
            return Ok(Outcome::Read);
        }
        // The client goes on from the last entry, whatever its type.
        let tip = self.conversation.tip;
        self.conversation.tip = self.parents.tip_below(entry.get("parentId"), tip);
        let outcome = self.read_content(entry, sink)?;
        self.parents.note(&entry["id"], self.conversation.tip);
        Ok(outcome)
    }

    fn read_header(&mut self, entry: &Value) {
        let header = &mut self.conversation.header;
        if let Some(id) = entry["id"].filled() {
            *header = Header::new(AGENT, &id);
        }
        header.cwd = entry["cwd"].filled();
        header.started = entry["timestamp"].time();
        let parent = entry.get("parentSession").or(entry.get("branchedFrom"));
        if let Some(id) = parent.and_then(|path| id_in_path(path.text())) {
            header.link(Relation::Fork, id);
        }
        self.conversation.time(entry["timestamp"].time());
    }

    fn read_content(&mut self, entry: &Value, sink: &mut dyn Sink) -> Result<Outcome> {
        let message = &entry["message"];
        let stated_time = message["timestamp"].time().or(entry["timestamp"].time());
        let time = self.conversation.time(stated_time);
        let with_data = sink.evidence().is_some();
        let parts = match entry["type"].text() {
            "message" => match content::of_message(message, time, with_data) {
                Some(parts) => parts,
                None => return Ok(Outcome::Unknown(format!("message/{}", role(entry)))),
            },
            "custom_message" => content::injected(&entry["content"], time, with_data),
            // It tells of a branch that was left, and stands in for nothing on this one.
            "branch_summary" => vec![Message::new(Kind::Context, time, entry["summary"].text())],
            "compaction" => vec![self.summary(entry)],
            "session_info" => {
                self.conversation.header.title.value = entry["name"].filled();
                Vec::new()
            }
            known if BOOKKEEPING.contains(&known) => Vec::new(),
            unknown => return Ok(Outcome::Unknown(unknown.into())),
        };
        let entry_key = self.key_of(entry);
        let model = message["model"].filled();
        for (index, mut part) in parts.into_iter().enumerate() {
            part.model.clone_from(&model);
            let key = entry_key.nth(index);
            self.conversation.push(sink, key, part)?;
            if self.conversation.tip == Some(key) {
                self.keys.push(key);
            }
        }
        if model.is_some() {
            self.conversation.header.model = model;
            if let Some(evidence) = sink.evidence() {
                evidence.provider = message["provider"].text().into();
            }
        }
        self.bill(if message.is_object() { message } else { entry }, entry_key);
        Ok(Outcome::Read)
    }

    /// An entry's id is no part of its key. Version 1 has none, and the client makes up random
    /// ones when it opens such a file.
    fn key_of(&mut self, entry: &Value) -> MessageKey {
        let likeness = MessageKey::of(entry["timestamp"].text())
            .join(entry["type"].text())
            .join(role(entry))
            .join(entry["message"]["toolCallId"].text());
        let seen = self.occurrences.entry(likeness).or_default();
        *seen += 1;
        likeness.join(seen.to_string())
    }

    fn summary(&self, entry: &Value) -> Message {
        let first_kept = match entry["firstKeptEntryId"].as_str() {
            Some(id) => self.positions.get(id).copied(),
            // Version 1 counts the entries.
            None => entry["firstKeptEntryIndex"].as_u64().map(|at| at as usize),
        };
        let start = first_kept.and_then(|position| self.starts.get(position));
        let mut summary = Message::new(
            Kind::Summary,
            self.conversation.clock,
            entry["summary"].text(),
        );
        summary.compaction = Some(Compaction {
            until: start.and_then(|&start| self.keys.get(start)).copied(),
            ..Compaction::default()
        });
        summary
    }

    /// Replies have a `usage`, and so have summaries and requests beside the conversation.
    fn bill(&mut self, record: &Value, entry_key: MessageKey) {
        let usage = &record["usage"];
        let tokens = Tokens::new(
            usage["input"].count(),
            usage["output"].count(),
            usage["cacheRead"].count(),
            usage["cacheWrite"].count(),
        );
        if tokens == Tokens::default() {
            return;
        }
        // The client also says zero where it knows no price.
        let dollars = usage["cost"]["total"].as_f64().filter(|sum| *sum > 0.0);
        let usual_model = self.conversation.header.model.clone();
        self.conversation.bill_request(Request {
            // A fork repeats the entry's time, and with it the key.
            id: Some(entry_key.join(tokens.total().to_le_bytes())),
            time: self.conversation.clock,
            model: record["model"].filled().or(usual_model),
            tokens,
            cost: dollars.map(|dollars| ((dollars * 1e6).round() as u64).min(Tokens::LIMIT)),
            ..Request::default()
        });
    }
}

/// The role of an entry's message, as version 3 calls it.
fn role(entry: &Value) -> &str {
    match entry["message"]["role"].text() {
        "hookMessage" => "custom",
        role => role,
    }
}
