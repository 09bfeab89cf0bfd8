//! Replays a chat's log of changes without forgetting: what it rewinds becomes a side branch, and
//! what compression removes and copies stays once, where it was.

use foldhash::{HashMap, HashSet};
use serde_json::{Map, Value};

use super::message::{is_blank, is_summary, merge, says_the_same};
use crate::agents::support::json::Lenient;
use crate::agents::support::lines::Outcome;

/// The copies that follow a summary are all written within this many seconds of it.
const COPYING_SECONDS: u64 = 2;

/// One of the client's messages, in its latest form. Entries name each other by their index.
pub struct Entry {
    pub message: Value,
    pub parent: Option<usize>,
    /// For a summary, the first entry that the model still sees after it.
    pub kept_from: Option<usize>,
    /// This is the fixed answer that the client gives to a summary in the model's name.
    pub is_acknowledgement: bool,
}

/// The stretch after a summary, in which the client writes the kept tail again under new ids.
struct Compression {
    summary: usize,
    copies: Vec<Value>,
}

#[derive(Default)]
pub struct Log {
    /// The fields that describe the session.
    pub meta: Map<String, Value>,
    pub entries: Vec<Entry>,
    pub tip: Option<usize>,
    /// A copy's id leads to the entry that it is a copy of.
    by_id: HashMap<String, usize>,
    compression: Option<Compression>,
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
        self.finish_compression();
        if let Some(id) = record["$rewindTo"].as_str() {
            let first_removed = self.by_id.get(id);
            self.tip = first_removed.and_then(|index| self.entries[*index].parent);
        } else if record["$patch"].is_object() {
            self.patch(&record["$patch"]);
        } else if let Some(fields) = record["$set"].as_object() {
            self.set(fields);
        } else if record["sessionId"].is_string() {
            self.set(fields);
        } else {
            let first_field = fields.keys().next().cloned();
            let kind = record["type"].filled().or(first_field);
            return Outcome::Unknown(kind.unwrap_or_default());
        }
        Outcome::Read
    }

    fn set(&mut self, fields: &Map<String, Value>) {
        for (name, value) in fields {
            if name == "messages" {
                self.replace_messages(value.items());
            } else {
                self.meta.insert(name.clone(), value.clone());
            }
        }
    }

    fn replace_messages(&mut self, messages: &[Value]) {
        for message in messages.iter().filter(|message| message.is_object()) {
            self.add(message);
        }
        self.finish_compression();
        // A list without a summary may be a rewind, so the tip goes to the latest entry in it.
        if !messages.iter().any(is_summary) {
            let latest = messages
                .iter()
                .filter_map(|message| self.by_id.get(message["id"].text()))
                .max();
            self.tip = latest.copied().or(self.tip);
        }
    }

    fn patch(&mut self, patch: &Value) {
        // A patch holds a list of updates, or is one itself.
        for update in patch["updates"].items().iter().chain([patch]) {
            if let Some(id) = update["id"].as_str()
                && let Some(&index) = self.by_id.get(id)
            {
                merge(&mut self.entries[index].message, update);
            }
        }
        // Removing the last messages takes them back. Removing earlier ones is compression.
        let removed_ids: HashSet<_> = patch["removeIds"].items().iter().collect();
        while let Some(tip) = self.tip
            && removed_ids.contains(&self.entries[tip].message["id"])
        {
            self.tip = self.entries[tip].parent;
        }
    }

    fn add(&mut self, message: &Value) {
        if let Some(&index) = self.by_id.get(message["id"].text()) {
            merge(&mut self.entries[index].message, message);
            return;
        }
        if let Some(compression) = &mut self.compression
            && may_be_copy(message, &self.entries[compression.summary].message)
        {
            compression.copies.push(message.clone());
            return;
        }
        self.finish_compression();
        let index = self.append(message.clone());
        if is_summary(message) {
            self.compression = Some(Compression {
                summary: index,
                copies: Vec::new(),
            });
        }
    }

    /// Adds an entry below the tip, and returns its index.
    fn append(&mut self, message: Value) -> usize {
        let index = self.entries.len();
        self.by_id.insert(message["id"].verbatim(), index);
        self.entries.push(Entry {
            message,
            parent: self.tip,
            kept_from: None,
            is_acknowledgement: false,
        });
        self.tip = Some(index);
        index
    }

    /// Matches the copies to the end of the branch before the summary. What matches nothing is new.
    pub fn finish_compression(&mut self) {
        let Some(compression) = self.compression.take() else {
            return;
        };
        let mut copies = compression.copies.into_iter().peekable();
        if let Some(acknowledgement) = copies.next_if(|first| first["type"] == "gemini") {
            let index = self.append(acknowledgement);
            self.entries[index].is_acknowledgement = true;
        }
        // Both lists are walked backwards, so each original lies above the one found before it.
        let mut search_from = self.entries[compression.summary].parent;
        let mut unmatched = Vec::new();
        for copy in copies.rev().filter(|copy| !is_blank(copy)) {
            match self.find_original(&copy, search_from) {
                Some(original) => {
                    self.by_id.insert(copy["id"].verbatim(), original);
                    self.entries[compression.summary].kept_from = Some(original);
                    search_from = self.entries[original].parent;
                }
                None => unmatched.push(copy),
            }
        }
        for message in unmatched.into_iter().rev() {
            self.append(message);
        }
    }

    /// The nearest entry at or above `start` that says what `copy` says.
    fn find_original(&self, copy: &Value, start: Option<usize>) -> Option<usize> {
        std::iter::successors(start, |index| self.entries[*index].parent)
            .find(|index| says_the_same(&self.entries[*index].message, copy))
    }
}

/// A copy is written at once, and no request is made for it.
fn may_be_copy(message: &Value, summary: &Value) -> bool {
    let time_of = |message: &Value| message["timestamp"].time().unwrap_or_default();
    let delay = time_of(message).since(time_of(summary));
    delay.as_secs() < COPYING_SECONDS
        && message["tokens"].is_null()
        && matches!(message["type"].text(), "user" | "gemini")
}
