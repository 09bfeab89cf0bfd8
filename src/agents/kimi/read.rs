//! Replays an agent's log without forgetting: what is undone or cleared becomes a side branch.

use foldhash::HashMap;
use serde_json::Value;

use super::{content, header, records};
use crate::agents::support::conversation::Conversation;
use crate::agents::support::json::{Lenient, text_of};
use crate::agents::support::lines::{self, Outcome};
use crate::agents::{Files, Sink};
use crate::error::Result;
use crate::model::{Compaction, Kind, Message, MessageKey, Request, Tokens};

pub fn log(files: &dyn Files, name: &str, sink: &mut dyn Sink) -> Result<()> {
    let mut replay = Replay {
        conversation: Conversation::new(header::of_log(files, name)?),
        context: Vec::new(),
        occurrences: HashMap::default(),
    };
    let passed = lines::each_record(files, name, |line| match serde_json::from_str(line) {
        Ok(record) => replay.apply(&record, sink),
        Err(_) => Ok(Outcome::Invalid),
    })?;
    replay.conversation.note_passed(sink, files, name, passed);
    replay.conversation.finish(sink)
}

/// One message as the client counts them: the person's, a whole step of the model, or a result.
struct Entry {
    tip_before: Option<MessageKey>,
    /// The first of our messages that it gave.
    first: Option<MessageKey>,
    starts_turn: bool,
}

struct Replay {
    conversation: Conversation,
    /// What the model sees. Records that undo or compact count in these.
    context: Vec<Entry>,
    occurrences: HashMap<MessageKey, usize>,
}

impl Replay {
    fn apply(&mut self, record: &Value, sink: &mut dyn Sink) -> Result<Outcome> {
        let stated_time = record["time"].time().or(record["created_at"].time());
        let time = self.conversation.time(stated_time);
        let header = &mut self.conversation.header;
        match record["type"].text() {
            "metadata" => {}
            "profile.bind" if header.cwd.is_none() => {
                header.cwd = record["environmentDisclosure"]["cwd"].filled();
            }
            "llm.request" => header.model = record["model"].filled().or(header.model.take()),
            "context.append_message" => {
                let message = &record["message"];
                self.begin_entry(content::starts_turn(message));
                for part in content::of_message(message, time, sink.evidence().is_some()) {
                    self.push(part, sink)?;
                }
            }
            "context.append_loop_event" => return self.apply_event(&record["event"], sink),
            "context.apply_compaction" => self.compact(record, sink)?,
            "context.undo" => self.undo(record["count"].count()),
            "context.clear" => {
                self.context.clear();
                self.conversation.tip = None;
            }
            // The requests of a turn are counted at the end of their steps, which have ids.
            "usage.record" if record["usageScope"] == "turn" => {}
            "usage.record" => self.bill(&record.to_string(), &record["usage"]),
            other if records::is_bookkeeping(other) => {}
            other => return Ok(Outcome::Unknown(other.into())),
        }
        Ok(Outcome::Read)
    }

    fn apply_event(&mut self, event: &Value, sink: &mut dyn Sink) -> Result<Outcome> {
        let time = self.conversation.clock;
        let call_id = event["toolCallId"].text();
        match event["type"].text() {
            "step.begin" => self.begin_entry(false),
            "step.end" => self.bill(&format!("{} {time}", event["uuid"]), &event["usage"]),
            "content.part" => match content::of_part(&event["part"], time) {
                Some(message) => self.push(message, sink)?,
                None => return Ok(Outcome::Unknown(event["part"]["type"].verbatim())),
            },
            "tool.call" => {
                let tool = event["name"].text();
                let call = Message::call(time, tool, call_id, event["args"].verbatim());
                self.push(call, sink)?;
            }
            "tool.result" => {
                let output = &event["result"]["output"];
                let failed = event["result"]["isError"] == true;
                let result = Message::result(time, call_id, text_of(output), failed);
                self.begin_entry(false);
                self.push(result, sink)?;
                for image in content::attachments(output, time, sink.evidence().is_some()) {
                    self.push(image, sink)?;
                }
            }
            other => return Ok(Outcome::Unknown(other.into())),
        }
        Ok(Outcome::Read)
    }

    fn begin_entry(&mut self, starts_turn: bool) {
        self.context.push(Entry {
            tip_before: self.conversation.tip,
            first: None,
            starts_turn,
        });
    }

    /// Many records have no id, and some models repeat the ids of their calls. So a key comes from
    /// what was said and when, both of which a fork keeps.
    fn push(&mut self, mut message: Message, sink: &mut dyn Sink) -> Result<()> {
        let identity = match message.kind {
            // Its text depends on whether its data was asked for.
            Kind::Attachment => MessageKey::of("attachment"),
            _ => message.signature(),
        };
        let identity = identity.join(message.time.millis().to_le_bytes());
        let seen = self.occurrences.entry(identity).or_default();
        let key = identity.nth(*seen);
        *seen += 1;
        if matches!(message.kind, Kind::Reply | Kind::Thinking | Kind::ToolCall) {
            message.model.clone_from(&self.conversation.header.model);
        }
        self.conversation.push(sink, key, message)?;
        if self.conversation.tip == Some(key)
            && let Some(entry) = self.context.last_mut()
        {
            entry.first.get_or_insert(key);
        }
        Ok(())
    }

    fn undo(&mut self, turns: u64) {
        for _ in 0..turns {
            let Some(start) = self.context.iter().rposition(|entry| entry.starts_turn) else {
                return;
            };
            if let Some(prompt) = self.context.drain(start..).next() {
                self.conversation.tip = prompt.tip_before;
            }
        }
    }

    /// Older clients keep the messages after those that they summarised. Newer ones summarise all.
    fn compact(&mut self, record: &Value, sink: &mut dyn Sink) -> Result<()> {
        let is_old = record["keptUserMessageCount"].is_null();
        let keeps_tail = record["legacyTail"].as_bool().unwrap_or(is_old);
        let covered = match record["compactedCount"].as_u64() {
            Some(count) if keeps_tail => self.context.len().min(count as usize),
            _ => self.context.len(),
        };
        let tail = self.context.split_off(covered);
        let summary = &record["summary"];
        let text = text_of(summary.get("content").unwrap_or(summary));
        let mut message = Message::new(Kind::Summary, self.conversation.clock, text);
        message.compaction = Some(Compaction {
            until: tail.iter().find_map(|entry| entry.first),
            ..Compaction::default()
        });
        self.context.clear();
        self.begin_entry(false);
        self.push(message, sink)?;
        self.context.extend(tail);
        Ok(())
    }

    fn bill(&mut self, id: &str, usage: &Value) {
        let tokens = Tokens::new(
            usage["inputOther"].count(),
            usage["output"].count(),
            usage["inputCacheRead"].count(),
            usage["inputCacheCreation"].count(),
        );
        if tokens == Tokens::default() {
            return;
        }
        self.conversation.bill_request(Request {
            id: Some(MessageKey::of(id)),
            time: self.conversation.clock,
            model: self.conversation.header.model.clone(),
            tokens,
            ..Request::default()
        });
    }
}
