//! A session in the shapes that the client exports, whichever way it was stored.

use std::borrow::Cow;

use serde_json::Value;

use super::from_v2;
use super::message::StoredMessage;

pub struct Stored {
    /// With the fields of both versions.
    pub info: Value,
    /// In the order in which they were created.
    pub records: Vec<Record>,
    /// How many rows and files held no JSON object.
    pub invalid: u64,
}

/// A message of either version.
pub struct Record {
    pub shape: Shape,
    /// True for one that was undone, or that the other version of the client went on without.
    pub is_left_behind: bool,
}

pub enum Shape {
    V1(StoredMessage),
    V2(Value),
}

impl Record {
    pub fn of(shape: Shape) -> Self {
        Self {
            shape,
            is_left_behind: false,
        }
    }

    /// The fields of the message itself. Both versions have its `id` and `time` among them.
    pub fn info(&self) -> &Value {
        match &self.shape {
            Shape::V1(message) => &message.info,
            Shape::V2(message) => message,
        }
    }

    /// `None` for a type of message that we do not know. `session` is the session's info.
    pub fn as_v1(&self, session: &Value) -> Option<Cow<'_, [StoredMessage]>> {
        match &self.shape {
            Shape::V1(message) => Some(Cow::Borrowed(std::slice::from_ref(message))),
            Shape::V2(message) => from_v2::messages(message, session).map(Cow::Owned),
        }
    }
}

impl Stored {
    /// The messages that the client goes on from.
    pub fn current(&self) -> impl Iterator<Item = &Record> {
        self.records.iter().filter(|record| !record.is_left_behind)
    }
}
