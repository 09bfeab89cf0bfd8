//! Finds a text within one thread, as it was typed and without the index.

use std::collections::BTreeSet;

use foldhash::HashMap;
use regex::{Regex, RegexBuilder};
use serde_json::Value;

use super::Thread;
use crate::archive::Archive;
use crate::error::{Error, Result};
use crate::model::{Kind, Message};
use crate::store::Texts;

impl Archive {
    /// The positions of the steps that hold `text`, in any case, in order.
    pub(crate) fn find_in(&self, thread: &Thread, text: &str) -> Result<Vec<usize>> {
        let pattern = RegexBuilder::new(&regex::escape(text))
            .case_insensitive(true)
            .build()
            .map_err(|_| Error::invalid("that is too long to look for", "give a part of it"))?;

        let mut positions = HashMap::default();
        for (position, step) in thread.steps.iter().enumerate() {
            positions.insert(step.number, position);
            positions.extend(step.result.map(|result| (result, position)));
        }
        let mut found = BTreeSet::new();
        let db = self.home.store.read()?;
        // One damaged text must not keep the others from being searched.
        db.each_message(thread.session.id(), Texts::Salvaged, |message| {
            if holds(&message, &pattern) {
                found.extend(positions.get(&message.number));
            }
            Ok(())
        })?;
        Ok(found.into_iter().collect())
    }
}

/// A call is read as its tool and the values of its arguments. Their JSON escapes quotes, and its
/// keys would make a word such as `command` match every call.
fn holds(message: &Message, pattern: &Regex) -> bool {
    if message.kind != Kind::ToolCall {
        return pattern.is_match(&message.text);
    }
    pattern.is_match(message.tool_name())
        || match serde_json::from_str(&message.text) {
            Ok(arguments) => value_holds(&arguments, pattern),
            Err(_) => pattern.is_match(&message.text),
        }
}

fn value_holds(value: &Value, pattern: &Regex) -> bool {
    match value {
        Value::String(text) => pattern.is_match(text),
        Value::Array(items) => items.iter().any(|item| value_holds(item, pattern)),
        Value::Object(fields) => fields.values().any(|field| value_holds(field, pattern)),
        other => pattern.is_match(&other.to_string()),
    }
}
