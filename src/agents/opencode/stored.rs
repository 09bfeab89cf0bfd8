//! A session in the shape of `opencode export`, whichever way it was stored.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::agents::Files;
use crate::agents::support::database::{Tables, database_of};
use crate::agents::support::json::Lenient;
use crate::agents::support::lines;
use crate::error::Result;

/// The ids that a row keeps in columns, each with the field that an export has for it.
const ID_COLUMNS: [(&str, &str); 3] = [
    ("id", "id"),
    ("session_id", "sessionID"),
    ("message_id", "messageID"),
];

pub struct Stored {
    pub info: Value,
    /// In the order in which they were created.
    pub messages: Vec<StoredMessage>,
    /// How many rows and files held no JSON object.
    pub invalid: u64,
}

pub struct StoredMessage {
    pub info: Value,
    pub parts: Vec<Value>,
}

impl Stored {
    /// `name` is that of a session's rows, of an export, or of a session in the old folder.
    pub fn load(files: &dyn Files, name: &str) -> Result<Self> {
        if database_of(name).is_some() {
            let (tables, _) = Tables::read(files, name)?;
            return Ok(Self::from_rows(&tables));
        }
        let document = read_json(files, name)?;
        if document["messages"].is_array() {
            return Ok(Self::from_export(document));
        }
        // If the session's own file is damaged, its name still gives the id.
        let info = if document["id"].is_string() {
            document
        } else {
            json!({ "id": super::stem(name) })
        };
        let messages = read_folder(files, "storage/message/")?;
        let parts = read_folder(files, "storage/part/")?;
        Ok(Self::assemble(info, messages, parts))
    }

    /// Moves the values out of the document, since a long session's take much memory.
    fn from_export(mut document: Value) -> Self {
        let mut messages = Vec::new();
        for mut message in take_items(&mut document, "messages") {
            messages.push(StoredMessage {
                info: take_field(&mut message, "info"),
                parts: take_items(&mut message, "parts"),
            });
        }
        Self {
            info: take_field(&mut document, "info"),
            messages,
            invalid: 0,
        }
    }

    fn from_rows(tables: &Tables) -> Self {
        let info = session_info(tables.one("session"));
        let messages = tables.all("message").iter().map(data_with_ids).collect();
        let parts = tables.all("part").iter().map(data_with_ids).collect();
        Self::assemble(info, messages, parts)
    }

    /// Puts the messages in order, and gives each its parts.
    fn assemble(info: Value, mut message_infos: Vec<Value>, parts: Vec<Value>) -> Self {
        let records = message_infos.iter().chain(&parts);
        let invalid = records.filter(|record| !record.is_object()).count() as u64;

        let mut parts_by_message: BTreeMap<String, Vec<Value>> = BTreeMap::new();
        for part in parts.into_iter().filter(Value::is_object) {
            let message_id = part["messageID"].verbatim();
            parts_by_message.entry(message_id).or_default().push(part);
        }
        message_infos.retain(Value::is_object);
        // They come in the order of their ids, which begin with a clock that wraps every two years.
        // So that order only breaks ties.
        message_infos.sort_by_key(|info| info["time"]["created"].count());
        let mut messages = Vec::new();
        for info in message_infos {
            let parts = parts_by_message.remove(info["id"].text());
            messages.push(StoredMessage {
                info,
                parts: parts.unwrap_or_default(),
            });
        }
        Self {
            info,
            messages,
            invalid,
        }
    }

    /// The document that `opencode import` takes.
    pub fn document(&self) -> Value {
        let messages: Vec<_> = self
            .messages
            .iter()
            .map(|message| json!({ "info": message.info, "parts": message.parts }))
            .collect();
        json!({ "info": self.info, "messages": messages })
    }
}

fn take_field(object: &mut Value, field: &str) -> Value {
    object.get_mut(field).map(Value::take).unwrap_or_default()
}

fn take_items(object: &mut Value, field: &str) -> Vec<Value> {
    match take_field(object, field) {
        Value::Array(items) => items,
        _ => Vec::new(),
    }
}

/// Gives null for a file that holds no JSON.
fn read_json(files: &dyn Files, name: &str) -> Result<Value> {
    let text = lines::whole(files, name)?;
    Ok(serde_json::from_str(&text).unwrap_or_default())
}

fn read_folder(files: &dyn Files, folder: &str) -> Result<Vec<Value>> {
    files
        .side_files()
        .iter()
        .filter(|name| name.starts_with(folder))
        .map(|name| read_json(files, name))
        .collect()
}

fn session_info(row: &Value) -> Value {
    let mut info = json!({
        "id": row["id"],
        "slug": row["slug"],
        "projectID": row["project_id"],
        "parentID": row["parent_id"],
        "directory": row["directory"],
        "title": row["title"],
        "version": row["version"],
        "agent": row["agent"],
        "model": row["model"].unpacked(),
        "time": { "created": row["time_created"], "updated": row["time_updated"] },
    });
    if let Some(fields) = info.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    info
}

/// The JSON in the `data` column of a message or a part, with the row's ids put back into it.
fn data_with_ids(row: &Value) -> Value {
    let mut data = row["data"].unpacked();
    if let Some(fields) = data.as_object_mut() {
        for (column, field) in ID_COLUMNS {
            if let Some(id) = row.get(column) {
                fields.insert(field.into(), id.clone());
            }
        }
    }
    data
}
