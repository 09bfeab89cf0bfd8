//! For transcripts in which each record names its parent. A record may give any number of
//! messages, so the links between records are not yet links between messages.

use foldhash::HashMap;
use serde_json::Value;

use crate::model::MessageKey;

/// By a record's id: its last message, or for a record without any, the last one above it.
#[derive(Default)]
pub struct Parents(HashMap<String, Option<MessageKey>>);

impl Parents {
    /// What the messages of a record with this `parent` field go below. Null starts a new tree.
    /// Where the field is absent, or the parent's line was lost, they go on from `tip`.
    pub fn tip_below(&self, parent: Option<&Value>, tip: Option<MessageKey>) -> Option<MessageKey> {
        match parent {
            Some(Value::Null) => None,
            Some(Value::String(id)) => self.0.get(id).copied().unwrap_or(tip),
            _ => tip,
        }
    }

    /// Notes where the branch ends after a record.
    pub fn note(&mut self, id: &Value, tip: Option<MessageKey>) {
        if let Some(id) = id.as_str() {
            self.0.insert(id.into(), tip);
        }
    }
}
