//! A session in the shape of `opencode export`, whichever way it was stored.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::agents::Files;
use crate::agents::support::database::{Tables, database_of};
use crate::agents::support::json::Lenient;
use crate::agents::support::lines;
use crate::error::Result;

pub struct Stored {
    pub info: Value,
    /// Each message with its parts, in order.
    pub messages: Vec<(Value, Vec<Value>)>,
    /// Rows and files that held no JSON object.
    pub invalid: u64,
}

impl Stored {
    pub fn load(files: &dyn Files, name: &str) -> Result<Self> {
        if database_of(name).is_some() {
            return Ok(Self::from_rows(&Tables::read(files, name)?.0));
        }
        let json = |name: &str| Ok(Value::from(lines::whole(files, name)?).unpacked());
        let mut first = json(name)?;
        if let Some(messages) = first["messages"].as_array() {
            let messages = messages
                .iter()
                .map(|message| (message["info"].clone(), message["parts"].items().to_vec()))
                .collect();
            return Ok(Self {
                info: first["info"].take(),
                messages,
                invalid: 0,
            });
        }
        let side_files = files.side_files();
        let below = |folder: &str| {
            side_files
                .iter()
                .filter(|name| name.starts_with(folder))
                .map(|name| json(name))
                .collect::<Result<_>>()
        };
        if !first["id"].is_string() {
            first = json!({ "id": super::stem(name) });
        }
        Ok(Self::assemble(
            first,
            below("storage/message/")?,
            below("storage/part/")?,
        ))
    }

    fn from_rows(tables: &Tables) -> Self {
        let row = tables.one("session");
        let mut info = json!({ "id": row["id"], "slug": row["slug"], "projectID": row["project_id"], "parentID": row["parent_id"],
            "directory": row["directory"], "title": row["title"], "version": row["version"], "agent": row["agent"],
            "model": row["model"].unpacked(), "time": { "created": row["time_created"], "updated": row["time_updated"] } });
        if let Some(fields) = info.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        let with_ids = |row: &Value| {
            let mut data = row["data"].unpacked();
            for (field, column) in [
                ("id", "id"),
                ("sessionID", "session_id"),
                ("messageID", "message_id"),
            ] {
                if let Some((data, id)) = data.as_object_mut().zip(row.get(column)) {
                    data.insert(field.into(), id.clone());
                }
            }
            data
        };
        Self::assemble(
            info,
            tables.all("message").iter().map(with_ids).collect(),
            tables.all("part").iter().map(with_ids).collect(),
        )
    }

    fn assemble(info: Value, mut messages: Vec<Value>, parts: Vec<Value>) -> Self {
        let invalid = messages
            .iter()
            .chain(&parts)
            .filter(|value| !value.is_object())
            .count() as u64;
        let mut parts_of: BTreeMap<String, Vec<Value>> = BTreeMap::new();
        for part in parts.into_iter().filter(Value::is_object) {
            parts_of
                .entry(part["messageID"].verbatim())
                .or_default()
                .push(part);
        }
        messages.retain(Value::is_object);
        // Ids begin with a clock that wraps every two years, so they only break ties.
        messages.sort_by_key(|message| message["time"]["created"].count());
        let mut with_parts = |message: Value| {
            let parts = parts_of.remove(message["id"].text()).unwrap_or_default();
            (message, parts)
        };
        Self {
            info,
            messages: messages.into_iter().map(&mut with_parts).collect(),
            invalid,
        }
    }

    pub fn document(&self) -> Value {
        let messages: Vec<_> = self
            .messages
            .iter()
            .map(|(info, parts)| json!({ "info": info, "parts": parts }))
            .collect();
        json!({ "info": self.info, "messages": messages })
    }
}
