//! The lines of a transcript, each of which is one step.

use foldhash::HashMap;
use serde_json::Value;

use super::FULL;
use crate::agents::Files;
use crate::agents::support::json::Lenient;
use crate::agents::support::lines::{self, Outcome, Passed};
use crate::error::Result;
use crate::model::{Message, MessageKey, Timestamp};

type PassedByFile = Vec<(String, Passed)>;

pub struct Step {
    pub key: MessageKey,
    pub fields: Value,
    /// The short transcript writes each argument of a call as JSON inside a string.
    has_packed_arguments: bool,
}

/// The steps of both transcripts, each in its last and fullest form, and what was passed over in
/// each file.
pub fn load(files: &dyn Files) -> Result<(Vec<Step>, PassedByFile)> {
    let mut steps: Vec<Step> = Vec::new();
    let mut places = HashMap::default();
    let mut passed_over = Vec::new();
    // By their names, the full one comes second.
    for name in files.transcripts() {
        let passed = lines::each_record(files, &name, |line| {
            let Ok(fields) = serde_json::from_str::<Value>(line) else {
                return Ok(Outcome::Invalid);
            };
            if !fields["step_index"].is_u64() {
                return Ok(Outcome::Unknown(fields["type"].verbatim()));
            }
            // After a rewind, an index is given again.
            let key = MessageKey::of(&fields["step_index"].verbatim())
                .join(fields["type"].text())
                .join(fields["created_at"].text());
            let step = Step {
                key,
                fields,
                has_packed_arguments: !name.ends_with(FULL),
            };
            let place = *places.entry(key).or_insert(steps.len());
            match steps.get_mut(place) {
                Some(earlier) => *earlier = step,
                None => steps.push(step),
            }
            Ok(Outcome::Read)
        })?;
        passed_over.push((name, passed));
    }
    Ok((steps, passed_over))
}

impl Step {
    pub fn kind(&self) -> &str {
        self.fields["type"].text()
    }

    pub fn content(&self) -> &str {
        self.fields["content"].text()
    }

    /// True if a later line, or the full transcript, may say more.
    pub fn is_partial(&self) -> bool {
        let is_running = matches!(
            self.fields["status"].text(),
            "RUNNING" | "PENDING" | "GENERATING" | "WAITING"
        );
        is_running || !self.fields["truncated_fields"].items().is_empty()
    }

    /// The names and arguments of its calls.
    pub fn calls(&self) -> impl Iterator<Item = (&str, Value)> {
        let calls = self.fields["tool_calls"].items().iter();
        calls.map(|call| (call["name"].text(), self.arguments(&call["args"])))
    }

    fn arguments(&self, written: &Value) -> Value {
        let mut arguments = serde_json::Map::new();
        for (name, value) in written.as_object().into_iter().flatten() {
            let value = match value.unpacked() {
                unpacked if self.has_packed_arguments && !unpacked.is_null() => unpacked,
                _ => value.clone(),
            };
            // Other agents call a list of replacements so.
            let name = if name == "ReplacementChunks" {
                "edits"
            } else {
                name
            };
            arguments.insert(name.into(), value);
        }
        arguments.into()
    }

    /// The step as the result of a call, without the times that open it.
    pub fn result(&self, time: Timestamp, call_id: &str) -> Message {
        let mut text = self.content();
        for label in ["Created At: ", "Completed At: "] {
            if text.starts_with(label) {
                text = text.split_once('\n').map_or("", |(_, rest)| rest);
            }
        }
        let text = text.trim();
        let failed = self.kind() == "ERROR_MESSAGE"
            || matches!(self.fields["status"].text(), "ERROR" | "CANCELED")
            || text.starts_with("The command failed with exit code");
        Message::result(time, call_id, text, failed)
    }
}
