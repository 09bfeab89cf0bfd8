//! Task folders. Each holds what the model was sent, the history, and what the person was shown,
//! the screen log. Both are rewritten whole, and neither has ids.

mod answer;
mod read;
mod reply;
mod screen;
mod wording;

use std::path::Path;

use serde_json::Value;

pub use screen::cost_in;
pub use wording::{DECISIONS, SHELL};

use crate::agents::support::anthropic::{blocks_in, document, side_document};
use crate::agents::support::json::Lenient;
use crate::agents::support::source::split_name;
use crate::agents::{Files, Probe, Sink, Source, SourceFile, Walk};
use crate::error::Result;
use crate::files;
use crate::model::{Agent, Header, Relation, Timestamp};

pub const ROO_CODE: Agent = Agent::other("roo");
const HISTORY: &str = "api_conversation_history.json";
const SCREEN_LOG: &str = "ui_messages.json";
/// Roo Code's note of a task's folder and parent.
const ITEM: &str = "history_item.json";

/// True for the name of a task's transcript.
pub fn has_file(name: &str) -> bool {
    [HISTORY, SCREEN_LOG].contains(&split_name(name).1)
}

pub fn discover(agent: Agent, walk: &mut Walk) {
    for folder in walk.list("tasks").folders {
        let files = files_in(&walk.root, &folder);
        if files.iter().any(|file| file.is_transcript) {
            walk.found(agent, files);
        }
    }
}

fn files_in(root: &Path, folder: &str) -> Vec<SourceFile> {
    let find = |name: &str| SourceFile::find(root, &format!("{folder}/{name}"), name != ITEM);
    [HISTORY, SCREEN_LOG, ITEM]
        .into_iter()
        .filter_map(find)
        .collect()
}

/// The two agents write the same format. Cline names a task by the time, and Roo Code by a UUID.
pub fn recognise(path: &Path, probe: &Probe) -> Option<Source> {
    if !has_file(files::name_of(path)) || !probe.any_record(Value::is_array) {
        return None;
    }
    let folder = path.parent()?;
    let id = files::name_of(folder);
    let agent = match uuid::Uuid::try_parse(id) {
        Ok(_) => ROO_CODE,
        Err(_) => Agent::other("cline"),
    };
    let above = folder.parent()?;
    let (root, name) = match files::name_of(above) {
        "tasks" => (above.parent()?, format!("tasks/{id}")),
        _ => (above, id.into()),
    };
    Some(Source::new(agent, root, files_in(root, &name)))
}

pub fn read(agent: Agent, files: &dyn Files, sink: &mut dyn Sink) -> Result<()> {
    let names = files.transcripts();
    let Some(first) = names.first() else {
        return Ok(());
    };
    let load = |wanted: &str| match names.iter().find(|name| name.ends_with(wanted)) {
        Some(name) => document(files, name),
        None => Ok(Value::Null),
    };
    let history = load(HISTORY)?;
    let id = first.rsplit('/').nth(1).unwrap_or(first);
    let mut header = header_of(agent, id, history.items(), &side_document(files, ITEM));
    // The history can be read without the screen log, so damage to that is only counted.
    let screen_log = load(SCREEN_LOG).unwrap_or_else(|_| {
        header.skipped.invalid += 1;
        Value::Null
    });
    let screen = screen::Screen::of(screen_log.items(), agent == ROO_CODE);
    let started = id
        .parse()
        .map_or(files.modified(first), Timestamp::from_millis);
    read::task(header, started, history.items(), screen, sink)
}

fn header_of(agent: Agent, id: &str, history: &[Value], item: &Value) -> Header {
    let mut header = Header::new(agent, id);
    let mut blocks = history
        .iter()
        .flat_map(|record| blocks_in(&record["content"]));
    header.cwd = item["workspace"]
        .filled()
        .or_else(|| blocks.find_map(|block| wording::folder_in(block["text"].text())));
    if let Some(parent) = item["parentTaskId"].as_str() {
        header.link(Relation::Subagent, parent);
    }
    header
}
