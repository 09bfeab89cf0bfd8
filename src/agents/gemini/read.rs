//! Turns a replayed chat into a tree of messages.

use serde_json::Value;

use super::content::{self, Part, Responses};
use super::header;
use super::log::{Entry, Log};
use crate::agents::support::conversation::Conversation;
use crate::agents::support::json::Lenient;
use crate::agents::support::lines::{self, Outcome, Passed};
use crate::agents::{Files, Sink};
use crate::error::Result;
use crate::model::{Compaction, Kind, MessageKey, Request, Tokens};

pub fn chat(files: &dyn Files, name: &str, sink: &mut dyn Sink) -> Result<()> {
    let mut log = Log::default();
    let passed = replay(files, name, &mut log)?;
    log.finish_compression();

    let mut reader = Reader {
        conversation: Conversation::new(header::of_chat(files, name, &log)),
        responses: content::responses(&log),
        spans: Vec::new(),
    };
    reader.conversation.note_passed(sink, files, name, passed);
    for (index, entry) in log.entries.iter().enumerate() {
        let is_last = index + 1 == log.entries.len();
        reader.read_entry(entry, sink)?;
        // An answer without a word is billed with the message before it. The last one may still
        // get its calls, and must not be billed twice.
        if !is_last && reader.spans[index].first.is_none() {
            reader.bill(&entry.message);
        }
    }
    reader.move_tip_to(log.tip);
    reader.conversation.finish(sink)
}

/// An old chat is one JSON document, and a new one has a record on each line.
fn replay(files: &dyn Files, name: &str, log: &mut Log) -> Result<Passed> {
    if !name.ends_with(".jsonl")
        && let Ok(document) = serde_json::from_str(&lines::whole(files, name)?)
    {
        log.apply(&document);
        return Ok(Passed::default());
    }
    lines::each_record(files, name, |text| match serde_json::from_str(text) {
        Ok(record) => Ok(log.apply(&record)),
        Err(_) => Ok(Outcome::Invalid),
    })
}

/// The messages that an entry became.
struct Span {
    first: Option<MessageKey>,
    /// Its last message, or for an entry without any, the last one above it.
    tip: Option<MessageKey>,
}

struct Reader<'a> {
    conversation: Conversation,
    responses: Responses<'a>,
    /// One for each entry that has been read, at the entry's own index.
    spans: Vec<Span>,
}

impl Reader<'_> {
    fn move_tip_to(&mut self, entry: Option<usize>) {
        self.conversation.tip = entry.and_then(|index| self.spans[index].tip);
    }

    fn read_entry(&mut self, entry: &Entry, sink: &mut dyn Sink) -> Result<()> {
        self.move_tip_to(entry.parent);
        let entry_key = MessageKey::of(entry.message["id"].text());
        let model = entry.message["model"].filled();
        let mut first = None;
        for Part { name, mut message } in self.parts_of(entry, sink) {
            message.model.clone_from(&model);
            if message.kind == Kind::Summary {
                message.compaction = Some(Compaction {
                    until: entry.kept_from.and_then(|kept| self.spans[kept].first),
                    ..Compaction::default()
                });
            }
            let key = entry_key.join(name);
            let tip_before = self.conversation.tip;
            self.conversation.push(sink, key, message)?;
            let was_kept = self.conversation.tip != tip_before;
            if was_kept && first.is_none() {
                first = Some(key);
                // The counts go on the first part, which every later form of the message still has.
                self.bill(&entry.message);
            }
        }
        if model.is_some() {
            self.conversation.header.model = model;
        }
        self.spans.push(Span {
            first,
            tip: self.conversation.tip,
        });
        Ok(())
    }

    fn bill(&mut self, message: &Value) {
        let tokens = tokens(&message["tokens"]);
        if tokens == Tokens::default() {
            return;
        }
        // A chat that was copied into a new session keeps the ids and times of its messages.
        let id = message["id"].as_str().map(MessageKey::of);
        self.conversation.bill_request(Request {
            id: id.map(|id| id.join(message["timestamp"].text())),
            time: self.conversation.clock,
            model: message["model"].filled(),
            tokens,
            ..Request::default()
        });
    }

    fn parts_of(&mut self, entry: &Entry, sink: &mut dyn Sink) -> Vec<Part> {
        let message = &entry.message;
        let time = self.conversation.time(message["timestamp"].time());
        match message["type"].text() {
            "user" => {
                let with_data = sink.evidence().is_some();
                content::user_parts(message, time, with_data)
            }
            "gemini" if !entry.is_acknowledgement => {
                content::model_parts(message, time, &self.responses, sink)
            }
            "gemini" | "info" | "warning" | "error" => vec![content::notice(message, time)],
            unknown => {
                self.conversation.header.skipped.note_unknown(unknown);
                vec![content::notice(message, time)]
            }
        }
    }
}

/// Gemini counts cached tokens as input too, what its own tools added apart from input, and
/// thinking apart from output. We do none of that.
fn tokens(counts: &Value) -> Tokens {
    let cache_read = counts["cached"].count();
    let uncached = counts["input"].count().saturating_sub(cache_read);
    let input = uncached.saturating_add(counts["tool"].count());
    let thinking = counts["thoughts"].count();
    let output = counts["output"].count().saturating_add(thinking);
    Tokens::new(input, output, cache_read, 0)
}
