//! Reads a session whose messages have neither ids nor times.
//!
//! An item's key comes from what it says and from the key of the item before it. So a history that
//! grew keeps its keys, one that was taken back and changed makes a branch, and one that was
//! replaced by its summary begins with a new message, which the archive puts after those it holds.

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::content::{self, Part};
use super::{AGENT, start_time_of};
use crate::agents::support::conversation::Conversation;
use crate::agents::support::json::{Lenient, text_of};
use crate::agents::support::{lines, uri};
use crate::agents::{Files, Sink};
use crate::error::{Error, Result};
use crate::model::{Header, Kind, Message, MessageKey, Request, Timestamp, Tokens};

/// The titles of sessions that have none.
const NO_TITLES: [&str; 2] = ["Untitled Session", "New Session"];

pub fn session(files: &dyn Files, name: &str, sink: &mut dyn Sink) -> Result<()> {
    let session: Value = serde_json::from_str(&lines::whole(files, name)?).unwrap_or_default();
    let (Some(id), Some(history)) = (session["sessionId"].filled(), session["history"].as_array())
    else {
        return Err(Error::invalid(
            format!("{}: not a whole session", files.path(name).display()),
            "it is read again when Continue next writes it",
        ));
    };
    let mut header = Header::new(AGENT, &id);
    let folder = session["workspaceDirectory"].filled();
    header.cwd = folder.as_deref().map(uri::path_of);
    let title = session["title"].filled();
    header.title.value = title.filter(|title| !NO_TITLES.contains(&title.as_str()));
    let created = lines::whole(files, &start_time_of(name)).unwrap_or_default();
    header.started = Value::String(created).time();

    let held = sink.held(header.id)?.map(|held| held.messages);
    let held = held.unwrap_or_default();
    let lacks_counts = |item: &Value| item["message"]["usage"].is_null();
    if history.iter().all(lacks_counts) && held.iter().all(|old| old.requests.is_empty()) {
        header.reported = content::tokens(&session["usage"]);
    }
    let mut reading = Reading {
        held_times: held.iter().map(|old| (old.key, old.time)).collect(),
        written: files.modified(name),
        conversation: Conversation::new(header),
        answered_calls: HashSet::default(),
    };
    reading.conversation.keep_keys_through_redaction(&held);
    let mut key = MessageKey::default();
    for item in history {
        key = key_after(key, item);
        reading.read_item(item, key, sink)?;
    }
    reading.conversation.finish(sink)
}

/// Results and summaries are added to an item later, so they are no part of its key.
fn key_after(previous: MessageKey, item: &Value) -> MessageKey {
    let message = &item["message"];
    let mut key = previous
        .join(message["role"].text())
        .join(text_of(&message["content"]));
    for (call, _) in content::calls(item) {
        key = key.join(call["id"].text());
    }
    key
}

struct Reading {
    conversation: Conversation,
    /// A message keeps the time at which it was first seen, however often its file is written.
    held_times: HashMap<MessageKey, Timestamp>,
    written: Timestamp,
    /// The extension repeats each result in an item of its own.
    answered_calls: HashSet<String>,
}

impl Reading {
    fn read_item(&mut self, item: &Value, item_key: MessageKey, sink: &mut dyn Sink) -> Result<()> {
        let role = item["message"]["role"].text();
        let usage = &item["message"]["usage"];
        let header = &mut self.conversation.header;
        let is_opening = role == "user" && self.conversation.tip.is_none();
        let time = header.started.filter(|_| is_opening);
        let time = time.unwrap_or(self.written);
        let Some(parts) = content::parts_of(item, time, sink.evidence().is_some()) else {
            header.skipped.note_unknown(role);
            return Ok(());
        };
        let model = usage["model"].filled();
        header.model = model.clone().or(header.model.take());
        let mut unbilled = Some(content::tokens(usage));
        for Part { name, mut message } in parts {
            let call_id = message.call_id.clone().unwrap_or_default();
            match message.kind {
                Kind::ToolCall => _ = self.answered_calls.remove(&call_id),
                Kind::ToolResult if !self.answered_calls.insert(call_id) => continue,
                _ => {}
            }
            let key = item_key.join(name);
            message.time = self.held_times.get(&key).copied().unwrap_or(time);
            message.model.clone_from(&model);
            let tip_before = self.conversation.tip;
            self.conversation.push(sink, key, message)?;
            // The counts go on the first part, which every later form of the item still has.
            if self.conversation.tip != tip_before
                && let Some(&mut Message { key, time, .. }) = self.conversation.last()
                && let Some(tokens) = unbilled.take()
                && tokens != Tokens::default()
            {
                self.conversation.bill_request(Request {
                    // A fork repeats the items, and so this id.
                    id: Some(key.join(usage.to_string())),
                    time,
                    model: model.clone(),
                    tokens,
                    ..Request::default()
                });
            }
        }
        Ok(())
    }
}
