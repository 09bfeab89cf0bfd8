//! Puts a session back. The client reads neither our rows nor the old folder, but it imports
//! documents, and each version only its own kind.

use std::path::Path;

use serde_json::{Value, json};

use super::message::{StoredMessage, without_nulls};
use super::rows::{Layout, V1, V2};
use super::stored::Stored;
use super::{Opencode, UNKNOWN, databases, to_v2, write};
use crate::agents::support::database::{Database, database_of};
use crate::agents::support::json::Lenient;
use crate::agents::{Client, Draft, Files, Restorer, Rows, Walk, Written, is_safe_id};
use crate::error::Result;
use crate::model::Session;

impl Restorer for Opencode {
    fn has_database(&self) -> bool {
        true
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, draft: &Draft) -> Option<Written> {
        Some(write::export(draft))
    }

    fn restore_rows(
        &self,
        root: &Path,
        files: &dyn Files,
        cwd: Option<&str>,
    ) -> Result<Option<Rows>> {
        let names = files.transcripts();
        let from_database = names.iter().find(|name| database_of(name).is_some());
        let Some(name) = from_database.or(names.first()) else {
            return Ok(None);
        };
        let stored = Stored::load(files, name)?;
        let id = stored.info["id"].text();
        let in_v1 = presence(root, &V1, id, cwd)?;
        let in_v2 = presence(root, &V2, id, cwd)?;
        if matches!(
            (in_v1, in_v2),
            (Presence::There, Presence::There | Presence::NoTables)
                | (Presence::NoTables, Presence::There)
        ) {
            return Ok(Some(Rows::Present));
        }
        let root = root.to_owned();
        let cwd = cwd.unwrap_or_default().to_owned();
        // The tables do not tell which version is installed: there may be none, or those of both.
        Ok(Some(Rows::Import(Box::new(move |client| {
            if is_v2(client) {
                give_to_v2(client, &stored, in_v2, &cwd)
            } else {
                give_to_v1(client, &stored, in_v1, &root)
            }
        }))))
    }

    fn resume_command(&self, session: &Session, _: &str) -> Option<Vec<String>> {
        Some(vec![
            "opencode".into(),
            "--session".into(),
            session.native_id().into(),
        ])
    }
}

/// Whether one version of the client has a session.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Presence {
    NoTables,
    Missing,
    InAnotherFolder,
    There,
}

fn presence(root: &Path, layout: &Layout, id: &str, cwd: Option<&str>) -> Result<Presence> {
    let mut presence = Presence::NoTables;
    for source in databases(&mut Walk::new(root)) {
        let database = Database::open(&source.path(source.name()))?;
        if !database
            .tables()?
            .iter()
            .any(|name| name == layout.sessions)
        {
            continue;
        }
        presence = Presence::Missing;
        let sql = format!("SELECT directory FROM {} WHERE id = ?", layout.sessions);
        match database.rows(&sql, [id])?.pop() {
            Some(row) if cwd.is_none_or(|cwd| row["directory"] == cwd) => {
                return Ok(Presence::There);
            }
            Some(_) => return Ok(Presence::InAnotherFolder),
            None => {}
        }
    }
    Ok(presence)
}

/// Version 1 prints `1.19.5`, and version 2 `opencode v2.2.5`. A client that cannot be run fails
/// again at the import, which reports it.
fn is_v2(client: &dyn Client) -> bool {
    let said = client.run(&["--version"]).unwrap_or_default();
    said.trim_start().starts_with("opencode v")
}

fn give_to_v2(client: &dyn Client, stored: &Stored, presence: Presence, cwd: &str) -> Result<Rows> {
    let id = stored.info["id"].text();
    match presence {
        Presence::There => return Ok(Rows::Present),
        Presence::InAnotherFolder if is_safe_id(id) => {
            let route = format!("/api/session/{id}/move");
            let body = json!({ "directory": cwd }).to_string();
            client.run(&["api", "post", &route, "--data", &body])?;
        }
        _ => client.import(&["session", "import"], &to_v2::document(stored).to_string())?,
    }
    Ok(Rows::Restored)
}

fn give_to_v1(
    client: &dyn Client,
    stored: &Stored,
    presence: Presence,
    root: &Path,
) -> Result<Rows> {
    let mut messages = match presence {
        Presence::There => return Ok(Rows::Present),
        // An import, even of no messages, moves the session to the folder that it runs in.
        Presence::InAnotherFolder => Vec::new(),
        Presence::NoTables | Presence::Missing => v1_messages(stored),
    };
    name_a_model(&mut messages, client, root);
    let document = json!({ "info": v1_info(&stored.info), "messages": messages });
    client.import(&["import"], &document.to_string())?;
    Ok(Rows::Restored)
}

fn v1_info(info: &Value) -> Value {
    let mut info = info.as_object().cloned().unwrap_or_default();
    // The turns that were undone are left out.
    info.remove("revert");
    for required in ["slug", "title", "version"] {
        info.entry(required).or_insert("".into());
    }
    without_nulls(info.into())
}

/// With the ids that a message of version 2 does not have.
fn v1_messages(stored: &Stored) -> Vec<StoredMessage> {
    let session_id = &stored.info["id"];
    let converted = stored
        .current()
        .filter_map(|record| record.as_v1(&stored.info));
    let mut messages: Vec<_> = converted.flat_map(|each| each.into_owned()).collect();
    messages.retain(|message| message.info.is_object());
    let mut prompt_id = None;
    for StoredMessage { info, parts } in &mut messages {
        let id = info["id"].verbatim();
        info["sessionID"] = session_id.clone();
        if info["role"] == "user" {
            prompt_id = Some(id.clone());
        } else if info["parentID"].is_null() {
            info["parentID"] = prompt_id.as_ref().unwrap_or(&id).as_str().into();
        }
        let stem = id.trim_start_matches("msg_");
        for (index, part) in parts
            .iter_mut()
            .filter_map(Value::as_object_mut)
            .enumerate()
        {
            part.entry("id")
                .or_insert(format!("prt_{stem}{index:04}").into());
            part.insert("sessionID".into(), session_id.clone());
            part.insert("messageID".into(), id.as_str().into());
        }
    }
    messages
}

/// Version 1 demands a model of every prompt, and goes on with that one. Where a prompt has none,
/// it gets one that the user has chosen, since any other could send it to a stranger.
fn name_a_model(messages: &mut [StoredMessage], client: &dyn Client, root: &Path) {
    let mut chosen = None;
    for StoredMessage { info, .. } in messages {
        if info["role"] == "user" && !is_model(&info["model"]) {
            let model = chosen.get_or_insert_with(|| {
                let found = configured_model(client).or_else(|| last_used_model(root));
                found.unwrap_or_else(|| json!({ "providerID": UNKNOWN, "modelID": UNKNOWN }))
            });
            info["model"] = model.clone();
        }
    }
}

fn is_model(model: &Value) -> bool {
    !matches!(model["providerID"].text(), "" | UNKNOWN)
}

fn configured_model(client: &dyn Client) -> Option<Value> {
    let config: Value = client.run(&["debug", "config"]).ok()?.parse().ok()?;
    let (provider, model) = config["model"].text().split_once('/')?;
    Some(json!({ "providerID": provider, "modelID": model }))
}

fn last_used_model(root: &Path) -> Option<Value> {
    let sql = "SELECT data ->> 'model' AS model FROM message
        WHERE json_valid(data) AND data ->> 'role' = 'user'
        ORDER BY time_created DESC";
    databases(&mut Walk::new(root)).iter().find_map(|source| {
        let database = Database::open(&source.path(source.name())).ok()?;
        let rows = database.rows(sql, []).ok()?;
        rows.iter()
            .map(|row| row["model"].unpacked())
            .find(is_model)
    })
}
