//! Replays a chat's log of changes without forgetting: what it rewinds becomes a side branch, and what compression
//! removes and copies stays once, where it was.

use foldhash::HashMap;
use serde_json::Value;

use crate::agents::support::json::{Lenient, text_of};
use crate::agents::support::lines::Outcome;

/// One of the client's messages, in its latest form.
pub struct Entry {
    pub message: Value,
    pub parent: Option<usize>,
    /// For a summary, the first entry that the model still sees after it.
    pub kept_from: Option<usize>,
    /// The canned reply to a summary.
    pub is_canned: bool,
}

/// The stretch after a summary, in which the client writes the kept tail again under new ids.
struct Copying {
    summary: usize,
    copies: Vec<Value>,
}

#[derive(Default)]
pub struct Log {
    pub meta: serde_json::Map<String, Value>,
    pub entries: Vec<Entry>,
    pub tip: Option<usize>,
    by_id: HashMap<String, usize>,
    copying: Option<Copying>,
}

/// What a message says, without reasoning and calls.
pub fn said(message: &Value) -> String {
    let parts = message["content"].as_array().map(|parts| {
        parts
            .iter()
            .filter(|part| part["thought"] != true)
            .cloned()
            .collect()
    });
    text_of(&parts.unwrap_or_else(|| message["content"].clone()))
}

pub fn is_summary(message: &Value) -> bool {
    message["type"] == "user" && said(message).trim_start().starts_with("<state_snapshot>")
}

impl Log {
    pub fn apply(&mut self, record: &Value) -> Outcome {
        let Some(fields) = record.as_object() else {
            return Outcome::Invalid;
        };
        if record["id"].is_string() && record["type"].is_string() {
            self.add(record);
            return Outcome::Read;
        }
        self.end_copying();
        if let Some(id) = record["$rewindTo"].as_str() {
            self.tip = self
                .by_id
                .get(id)
                .and_then(|index| self.entries[*index].parent);
        } else if record["$patch"].is_object() {
            self.patch(&record["$patch"]);
        } else if let Some(set) = record["$set"]
            .as_object()
            .or(record["sessionId"].is_string().then_some(fields))
        {
            self.meta.extend(
                set.iter()
                    .filter(|(name, _)| *name != "messages")
                    .map(|(name, value)| (name.clone(), value.clone())),
            );
            if let Some(messages) = set.get("messages") {
                self.replace(messages.items());
            }
        } else {
            return Outcome::Unknown(
                record["type"]
                    .filled()
                    .or(fields.keys().next().cloned())
                    .unwrap_or_default(),
            );
        }
        Outcome::Read
    }

    fn replace(&mut self, messages: &[Value]) {
        for message in messages.iter().filter(|message| message.is_object()) {
            self.add(message);
        }
        self.end_copying();
        if !messages.iter().any(is_summary) {
            let last = messages
                .iter()
                .filter_map(|message| self.by_id.get(message["id"].text()))
                .max();
            self.tip = last.copied().or(self.tip);
        }
    }

    fn add(&mut self, message: &Value) {
        if let Some(&index) = self.by_id.get(message["id"].text()) {
            return self.update(index, message);
        }
        if let Some(copying) = &mut self.copying {
            let time = |message: &Value| message["timestamp"].time().unwrap_or_default();
            let is_soon = time(message)
                .since(time(&self.entries[copying.summary].message))
                .as_secs()
                < 2;
            if is_soon
                && message["tokens"].is_null()
                && matches!(message["type"].text(), "user" | "gemini")
            {
                return copying.copies.push(message.clone());
            }
        }
        self.end_copying();
        self.append(message.clone(), false);
        if is_summary(message) {
            self.copying = self.tip.map(|summary| Copying {
                summary,
                copies: Vec::new(),
            });
        }
    }

    fn append(&mut self, message: Value, is_canned: bool) {
        self.by_id
            .insert(message["id"].verbatim(), self.entries.len());
        let parent = self.tip.replace(self.entries.len());
        self.entries.push(Entry {
            message,
            parent,
            kept_from: None,
            is_canned,
        });
    }

    /// Matches the copies to the end of the branch before the summary. What matches nothing is new.
    pub fn end_copying(&mut self) {
        let Some(Copying {
            summary,
            mut copies,
        }) = self.copying.take()
        else {
            return;
        };
        if copies
            .first()
            .is_some_and(|first| first["type"] == "gemini")
        {
            self.append(copies.remove(0), true);
        }
        let before = std::iter::successors(self.entries[summary].parent, |index| {
            self.entries[*index].parent
        });
        let mut spoken =
            before.filter(|index| !said(&self.entries[*index].message).trim().is_empty());
        let mut fresh = Vec::new();
        for copy in copies
            .into_iter()
            .rev()
            .filter(|copy| !said(copy).trim().is_empty())
        {
            let mut rest = spoken.clone();
            let is_same = |index: &usize| {
                let original = &self.entries[*index].message;
                original["type"] == copy["type"] && said(original).trim() == said(&copy).trim()
            };
            match rest.find(is_same) {
                Some(index) => {
                    self.by_id.insert(copy["id"].verbatim(), index);
                    spoken = rest;
                    fresh.push(Err(index));
                }
                None => fresh.push(Ok(copy)),
            }
        }
        for copy in fresh.into_iter().rev() {
            match copy {
                Ok(message) => self.append(message, false),
                Err(original) => drop(self.entries[summary].kept_from.get_or_insert(original)),
            }
        }
    }

    /// Takes a later form of a message, but never lets it blank what was said or returned.
    fn update(&mut self, index: usize, update: &Value) {
        let message = &mut self.entries[index].message;
        for (name, value) in update.as_object().into_iter().flatten() {
            match name.as_str() {
                "id" | "timestamp" => {}
                "content" if !said(update).starts_with(&said(message)) => {}
                "toolCalls" => {
                    let mut calls = message["toolCalls"].items().to_vec();
                    for call in value.items() {
                        match calls.iter_mut().find(|held| held["id"] == call["id"]) {
                            Some(Value::Object(held))
                                if held.get("result").is_none_or(Value::is_null) =>
                            {
                                held.extend(call.as_object().cloned().unwrap_or_default());
                            }
                            Some(_) => {}
                            None => calls.push(call.clone()),
                        }
                    }
                    message[name] = calls.into();
                }
                _ if value.is_null() => {}
                _ => message[name] = value.clone(),
            }
        }
    }

    fn patch(&mut self, patch: &Value) {
        for update in patch["updates"].items().iter().chain([patch]) {
            if let Some(&index) = self
                .by_id
                .get(update["id"].text())
                .filter(|_| update["id"].is_string())
            {
                self.update(index, update);
            }
        }
        // Removing the last messages takes them back. Removing earlier ones is compression.
        while let Some(tip) = self.tip.filter(|tip| {
            patch["removeIds"]
                .items()
                .contains(&self.entries[*tip].message["id"])
        }) {
            self.tip = self.entries[tip].parent;
        }
    }
}
