//! What an archive holds, in a form that two archives can be compared by.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Sandbox, Value, text};

/// The fields of an exported message that are its content. Any other is bookkeeping, in which two
/// equal archives may differ.
const MESSAGE_FIELDS: [&str; 15] = [
    "key",
    "parent",
    "kind",
    "time",
    "text",
    "tool",
    "call_id",
    "failed",
    "model",
    "usage",
    "inherited",
    "partial",
    "echo",
    "changes",
    "compaction",
];

/// One session of [`Sandbox::full_state`].
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionState {
    /// As `list` prints it.
    pub session: Value,
    /// As `load --full` prints it, with the messages' numbers.
    pub active_branch: Vec<Value>,
    /// Every message of every branch, with its key, parent, model and usage, in the order of keys.
    pub stored: Vec<Value>,
}

impl Sandbox {
    /// Each session with its active branch, in the order of ids. `tests/data/releases/1/state.json`
    /// has this shape.
    pub fn state(&self) -> Vec<(Value, Vec<Value>)> {
        let mut sessions = self.json(&["list", "--subagents", "--no-import"]);
        sessions.sort_by_key(|session| session["id"].to_string());
        let mut state = Vec::new();
        for session in sessions {
            let messages = self.json(&["load", "--full", "--no-import", text(&session["id"])]);
            state.push((session, messages));
        }
        state
    }

    /// Everything that a user could tell two archives apart by, except for the original files.
    pub fn full_state(&self) -> Vec<SessionState> {
        let state = self.state();
        if state.is_empty() {
            return Vec::new();
        }
        let mut exported = self.exported_messages();
        let mut full_state = Vec::new();
        for (session, active_branch) in state {
            let stored = exported
                .remove(text(&session["id"]))
                .unwrap_or_else(|| panic!("this is listed, but not exported: {session}"));
            full_state.push(SessionState {
                session,
                active_branch,
                stored,
            });
        }
        full_state
    }

    /// The messages of the lossless export, by their session's id.
    fn exported_messages(&self) -> BTreeMap<String, Vec<Value>> {
        let bundle = self.ok(&["export", "--all", "--format", "jsonl", "--no-import"]);
        let mut sessions = BTreeMap::new();
        let mut current_id = String::new();
        for line in bundle.lines() {
            let mut record: Value = serde_json::from_str(line).unwrap();
            if record["type"] == "session" {
                current_id = text(&record["id"]).to_owned();
                sessions.insert(current_id.clone(), Vec::new());
            } else if record["type"] == "message" {
                let fields = record.as_object_mut().unwrap();
                fields.retain(|name, _| MESSAGE_FIELDS.contains(&name.as_str()));
                sessions.get_mut(&current_id).unwrap().push(record);
            }
        }
        for messages in sessions.values_mut() {
            messages.sort_by_key(|message| message["key"].to_string());
        }
        sessions
    }
}
