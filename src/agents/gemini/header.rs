//! The facts about a chat: its id, parent, title and project folder.

use std::path::Path;

use serde_json::Value;

use super::log::Log;
use super::{marker_of, project_hash};
use crate::agents::Files;
use crate::agents::support::json::Lenient;
use crate::agents::support::lines;
use crate::agents::support::source::split_name;
use crate::model::{Agent, Header, Relation};

/// The arguments in which tools are given a file or a folder.
const PATH_ARGUMENTS: [&str; 4] = ["file_path", "absolute_path", "dir_path", "path"];
/// How far above such a path the project is looked for.
const MOST_ANCESTORS: usize = 32;

pub fn of_chat(files: &dyn Files, name: &str, log: &Log) -> Header {
    let meta = Value::Object(log.meta.clone());
    let id = meta["sessionId"].as_str().unwrap_or(split_name(name).1);
    let mut header = Header::new(Agent::Gemini, id);
    if let Some(parent) = parent_id(name) {
        header.link(Relation::Subagent, parent);
    } else if meta["kind"] == "subagent" {
        // Older clients keep it among the person's own chats, and do not say whose it is.
        header.is_helper = true;
    } else {
        header.title.value = meta["summary"].filled();
    }
    header.cwd = project_from_marker(files, name)
        .or_else(|| project_from_calls(log, &meta["projectHash"]))
        .or_else(|| meta["directories"][0].filled());
    header.started = meta["startTime"].time();
    header
}

/// A sub-agent's chat is in a folder below `chats/` that has its parent's id for a name.
fn parent_id(name: &str) -> Option<&str> {
    let (_, below_chats) = name.split_once("/chats/")?;
    below_chats.rsplit('/').nth(1)
}

fn project_from_marker(files: &dyn Files, name: &str) -> Option<String> {
    let path = lines::whole(files, &marker_of(name)?).ok()?;
    Some(path.trim().to_owned())
}

/// An old chat names its project by a hash alone, but the project is above the files that its
/// tools were given.
fn project_from_calls(log: &Log, hash: &Value) -> Option<String> {
    log.entries
        .iter()
        .flat_map(|entry| entry.message["toolCalls"].items())
        .flat_map(|call| PATH_ARGUMENTS.map(|argument| call["args"][argument].text()))
        .flat_map(|path| Path::new(path).ancestors().take(MOST_ANCESTORS))
        .filter_map(Path::to_str)
        .find(|folder| *hash == project_hash(folder))
        .map(String::from)
}
