//! Turns a task's history into messages, with keys that survive its rewriting.
//!
//! A record of the model's is known by its time, or without one by its content. The record that
//! answers it is taken out and written anew when a task is resumed, so its parts are known by the
//! message that they follow and by what they say.

use std::collections::VecDeque;

use foldhash::HashMap;
use serde_json::Value;

use super::answer::{self, OpenCall};
use super::screen::{Screen, cost_in};
use super::{reply, wording};
use crate::agents::Sink;
use crate::agents::support::anthropic::{Blocks, blocks_in};
use crate::agents::support::conversation::Conversation;
use crate::agents::support::json::{Lenient, text_of};
use crate::error::Result;
use crate::model::{Header, Kind, Message, MessageKey, Request, Timestamp, Tokens};
use crate::text::marker;

pub fn task(
    header: Header,
    started: Timestamp,
    history: &[Value],
    screen: Screen,
    sink: &mut dyn Sink,
) -> Result<()> {
    let mut reader = Reader {
        conversation: Conversation::new(header),
        screen,
        open_calls: VecDeque::new(),
        anchor: None,
    };
    reader.conversation.clock = started;
    if history.iter().any(has_marker)
        && let Some(held) = sink.held(reader.conversation.header.id)?
    {
        reader
            .conversation
            .keep_keys_through_redaction(&held.messages);
    }
    if history.is_empty() {
        reader.fill_gap(None, None, sink)?;
    }
    for (position, record) in history.iter().enumerate() {
        reader.read_record(position, record, sink)?;
    }
    reader.conversation.finish(sink)
}

fn has_marker(value: &Value) -> bool {
    match value {
        Value::String(text) => marker::is_in(text.as_bytes()),
        Value::Array(items) => items.iter().any(has_marker),
        Value::Object(fields) => fields.values().any(has_marker),
        _ => false,
    }
}

struct Reader {
    conversation: Conversation,
    screen: Screen,
    open_calls: VecDeque<OpenCall>,
    /// The last message, but for those that the extension inserts later among older ones.
    anchor: Option<MessageKey>,
}

impl Reader {
    fn read_record(&mut self, position: usize, record: &Value, sink: &mut dyn Sink) -> Result<()> {
        let time_before = self.conversation.clock;
        let time = record["ts"].time().or(self.screen.time_at(position));
        let time = self.conversation.time(time);
        if record["isSummary"] == true {
            // Before summaries had ids, Roo Code deleted what they stand for.
            if record["condenseId"].is_null() {
                self.fill_gap(Some(time_before), Some(time), sink)?;
            }
            return self.push_inserted(Kind::Summary, record, sink);
        }
        if record["isTruncationMarker"] == true {
            return self.push_inserted(Kind::Context, record, sink);
        }
        let blocks = Blocks::of_role(&record["role"], time, sink.evidence().is_some());
        let skipped = &mut self.conversation.header.skipped;
        let mut parts = Vec::new();
        for block in blocks_in(&record["content"]) {
            parts.extend(blocks.read(block, skipped));
            parts.extend(blocks.images_in(block));
        }
        match record["role"].text() {
            "assistant" => self.read_reply(record, parts, sink)?,
            "user" => self.read_answer(parts, sink)?,
            // Reasoning that stands as a record of its own is encrypted.
            _ if record["type"] == "reasoning" => {}
            unknown => skipped.note_unknown(unknown),
        }
        self.anchor = self.conversation.tip;
        Ok(())
    }

    fn push_inserted(&mut self, kind: Kind, record: &Value, sink: &mut dyn Sink) -> Result<()> {
        let message = Message::new(kind, self.conversation.clock, text_of(&record["content"]));
        let key = message.signature().join(record["ts"].verbatim());
        self.conversation.push(sink, key, message)
    }

    fn read_reply(
        &mut self,
        record: &Value,
        blocks: Vec<Message>,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let time = self.conversation.clock;
        let identity = record.get("ts").unwrap_or(&record["content"]).verbatim();
        let identity = Message::new(Kind::Reply, time, identity);
        let record_key = self.conversation.mint_key(&identity);
        if let Some(model) = record["modelInfo"]["modelId"].filled() {
            self.conversation.header.model = Some(model);
        }
        let has_own_calls = blocks.iter().any(|block| block.kind == Kind::ToolCall);
        let parts = blocks.into_iter().flat_map(|block| match block.kind {
            Kind::Reply if !has_own_calls => reply::split_xml(&block),
            _ => vec![block],
        });
        self.open_calls.clear();
        for (index, mut part) in parts.enumerate() {
            let key = record_key.nth(index);
            if part.kind == Kind::ToolCall {
                let own_id = part.call_id.take().filter(|id| !id.is_empty());
                let id = own_id.unwrap_or_else(|| format!("call_{key}"));
                part.call_id = Some(id.clone());
                let tool = part.tool_name().into();
                self.open_calls.push_back(OpenCall { id, tool });
                part = reply::in_common_shape(part);
            }
            part.model.clone_from(&self.conversation.header.model);
            self.conversation.push(sink, key, part)?;
        }
        let mut requests = self.screen.take_requests(time);
        if requests.is_empty() {
            requests.extend(request_in(&record["metrics"], time));
        }
        self.bill(requests);
        Ok(())
    }

    fn bill(&mut self, requests: Vec<Request>) {
        for mut request in requests {
            request.model.clone_from(&self.conversation.header.model);
            self.conversation.bill_request(request);
        }
    }

    fn read_answer(&mut self, blocks: Vec<Message>, sink: &mut dyn Sink) -> Result<()> {
        if let Some(model) = blocks
            .iter()
            .rev()
            .find_map(|block| wording::model_in(&block.text))
        {
            self.conversation.header.model = Some(model);
        }
        let mut occurrences: HashMap<MessageKey, usize> = HashMap::default();
        for part in answer::sort_out(blocks, &mut self.open_calls) {
            let is_first = part.kind == Kind::Prompt && !occurrences.contains_key(&opening_key());
            let key = match self.anchor {
                None if is_first => opening_key(),
                // By its text and not its kind: a result whose call was deleted is read as a note.
                anchor => anchor.unwrap_or_default().join(part.text.trim()),
            };
            if part.text.is_empty() && part.kind != Kind::ToolResult {
                continue;
            }
            let earlier = occurrences.entry(key).or_default();
            self.conversation.push(sink, key.nth(*earlier), part)?;
            *earlier += 1;
        }
        Ok(())
    }

    /// Stands in for the records that the history has lost between two times. What the archive
    /// holds of them stays in its place, and the dialogue after that comes from the screen log.
    fn fill_gap(
        &mut self,
        mut after: Option<Timestamp>,
        before: Option<Timestamp>,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let lies_between = |after: Option<Timestamp>, message: &Message| {
            after < Some(message.time) && before.is_none_or(|before| message.time < before)
        };
        let held = sink.held(self.conversation.header.id)?;
        let mut branch = held.iter().flat_map(|held| held.branch());
        if let Some(last) = branch.rfind(|held| lies_between(after, held)) {
            self.conversation.tip = Some(last.key);
            self.screen.take_requests(last.time);
            after = Some(last.time);
        }
        let mut lost = self.screen.dialogue.clone();
        lost.retain(|message| lies_between(after, message));
        // The last prompts are those of the record that follows the gap.
        while before.is_some() && lost.last().is_some_and(|last| last.kind == Kind::Prompt) {
            lost.pop();
        }
        for message in lost {
            let key = match self.conversation.tip {
                None => opening_key().nth(0),
                Some(_) => message
                    .signature()
                    .join(message.time.millis().to_le_bytes()),
            };
            let requests = self.screen.take_requests(message.time);
            self.conversation.push(sink, key, message)?;
            self.bill(requests);
        }
        self.anchor = self.conversation.tip;
        Ok(())
    }
}

/// The first prompt reaches the screen log before the history, and must be the same message in both.
fn opening_key() -> MessageKey {
    MessageKey::of("task")
}

/// Cline's own counts on a reply. They do not part cache reads from cache writes.
fn request_in(metrics: &Value, time: Timestamp) -> Option<Request> {
    let counts = metrics.get("tokens")?;
    let input = counts["prompt"].count();
    let output = counts["completion"].count();
    Some(Request {
        time,
        tokens: Tokens::new(input, output, counts["cached"].count(), 0),
        cost: cost_in(metrics),
        ..Request::default()
    })
}
