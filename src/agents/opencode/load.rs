//! Loads a session from its rows, from an export, or from the old folder of JSON files.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::message::{StoredMessage, without_nulls};
use super::rows::{V1, V2};
use super::stored::{Record, Shape, Stored};
use super::upgrade;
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

impl Stored {
    /// `name` is that of a session's rows, of an export, or of a session in the old folder.
    pub fn load(files: &dyn Files, name: &str) -> Result<Self> {
        let mut stored = Self::parse(files, name)?;
        stored.mark_undone();
        Ok(stored)
    }

    /// The client keeps the turns that `/undo` took back until the next prompt.
    fn mark_undone(&mut self) {
        let revert = &self.info["revert"];
        let is_named = |record: &Record| record.info()["id"] == revert["messageID"];
        if revert["messageID"].is_string()
            && let Some(named) = self.records.iter().position(is_named)
        {
            // Where only its later parts are taken back, the message itself stays.
            let first = named + usize::from(revert["partID"].is_string());
            for record in &mut self.records[first..] {
                record.is_left_behind = true;
            }
        }
    }

    fn parse(files: &dyn Files, name: &str) -> Result<Self> {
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
        let mut records = Vec::new();
        for mut message in take_items(&mut document, "messages") {
            records.push(Record::of(if message["type"].is_string() {
                Shape::V2(message)
            } else {
                Shape::V1(StoredMessage {
                    info: take_field(&mut message, "info"),
                    parts: take_items(&mut message, "parts"),
                })
            }));
        }
        let mut info = take_field(&mut document, "info");
        if let Some(directory) = info["location"]["directory"].filled() {
            info["directory"] = directory.into();
        }
        Self {
            info,
            records,
            invalid: 0,
        }
    }

    fn from_rows(tables: &Tables) -> Self {
        let has_v1 = tables.one(V1.sessions).is_object();
        let has_v2 = tables.one(V2.sessions).is_object();
        if has_v1 && has_v2 {
            upgrade::join(Self::from_v1_rows(tables), Self::from_v2_rows(tables))
        } else if has_v2 || !tables.all(V2.messages).is_empty() {
            Self::from_v2_rows(tables)
        } else {
            Self::from_v1_rows(tables)
        }
    }

    fn from_v1_rows(tables: &Tables) -> Self {
        let info = session_info(tables.one(V1.sessions));
        let messages = tables.all(V1.messages).iter().map(data_with_ids).collect();
        let parts = tables.all(V1.parts).iter().map(data_with_ids).collect();
        Self::assemble(info, messages, parts)
    }

    fn from_v2_rows(tables: &Tables) -> Self {
        // A message's content lies in rows of its own while it is being written.
        let mut contents = BTreeMap::<&str, Vec<Value>>::new();
        for row in tables.all(V2.parts) {
            let content = contents.entry(row["message_id"].text()).or_default();
            content.push(row["data"].unpacked());
        }
        let own_row = tables.all(V2.sessions).first();
        let mut stored = Self {
            info: session_info(own_row.unwrap_or(tables.one(V1.sessions))),
            records: Vec::new(),
            invalid: 0,
        };
        for row in tables.all(V2.messages) {
            let mut message = row["data"].unpacked();
            if !message.is_object() {
                stored.invalid += 1;
                continue;
            }
            message["id"] = row["id"].clone();
            message["type"] = row["type"].clone();
            if let Some(content) = contents.remove(row["id"].text()) {
                message["content"] = content.into();
            }
            stored.records.push(Record::of(Shape::V2(message)));
        }
        stored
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
        let mut records = Vec::new();
        for info in message_infos {
            let parts = parts_by_message.remove(info["id"].text());
            records.push(Record::of(Shape::V1(StoredMessage {
                info,
                parts: parts.unwrap_or_default(),
            })));
        }
        Self {
            info,
            records,
            invalid,
        }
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
    let fork = row
        .get("fork_session_id")
        .map(|parent| json!({ "sessionID": parent, "boundary": row["fork_boundary"].unpacked() }));
    // Version 1 has the same column, with rules of another form.
    let permissions = row["permission"].unpacked();
    let has_v2_rules = permissions[0]["effect"].is_string();
    without_nulls(json!({
        "id": row["id"],
        "slug": row["slug"],
        "projectID": row["project_id"],
        "parentID": row["parent_id"],
        "fork": fork,
        "directory": row["directory"],
        "subpath": row["path"],
        "title": row["title"],
        "version": row["version"],
        "agent": row["agent"],
        "model": row["model"].unpacked(),
        "metadata": row["metadata"].unpacked(),
        "permissions": has_v2_rules.then_some(permissions),
        "revert": row["revert"].unpacked(),
        "time": { "created": row["time_created"], "updated": row["time_updated"] },
    }))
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
