//! Copilot Chat in VS Code. A chat is one JSON object, or a log of the changes to that object.

#[cfg(feature = "cli")]
mod install;
mod log;
mod parts;
mod read;
mod request;
mod rounds;
mod step;
mod workspace;

use std::path::Path;

use serde_json::Value;

use super::editors::BUILDS_OF_CODE;
use super::support::decisions::Wording;
use super::tools::ToolKind;
use super::{Descriptor, Files, Place, Probe, Reader, Sink, Source, SourceFile, Walk};
use crate::error::Result;
use crate::model::{Agent, ForkStyle};

const AGENT: Agent = Agent::other("vscode");
const WORKSPACES: &str = "workspaceStorage";
const CHATS_WITHOUT_FOLDER: &str = "globalStorage/emptyWindowChatSessions";
/// The editor's words for a call that the person did not allow.
const SKIPPED: &str = "The user chose to skip the tool call";

pub static VS_CODE: Descriptor = Descriptor {
    place: Some(Place::in_editors(BUILDS_OF_CODE, "")),
    forks: ForkStyle::KeepsKeys,
    tools: &[
        ("run_in_terminal", ToolKind::Shell),
        ("read_file", ToolKind::Read),
        ("create_file", ToolKind::Write),
        ("replace_string_in_file", ToolKind::Edit),
        ("multi_replace_string_in_file", ToolKind::Edit),
        ("insert_edit_into_file", ToolKind::Edit),
        ("edit_notebook_file", ToolKind::Edit),
        ("apply_patch", ToolKind::Patch),
        ("grep_search", ToolKind::Search),
        ("file_search", ToolKind::Search),
        ("semantic_search", ToolKind::Search),
        ("manage_todo_list", ToolKind::TodoList),
    ],
    decisions: Wording {
        refusals: &[SKIPPED],
        ..Wording::NONE
    },
    #[cfg(feature = "cli")]
    installer: Some(&VsCode),
    ..Descriptor::new(AGENT, "VS Code", &VsCode)
};

struct VsCode;

impl Reader for VsCode {
    /// The editor's index of chats is in a database with logins, and forgets chats, so it stays shut.
    fn discover(&self, agent: Agent, walk: &mut Walk) {
        let workspaces = walk.list(WORKSPACES).folders.into_iter();
        let folders = workspaces.map(|workspace| format!("{workspace}/chatSessions"));
        for folder in folders.chain([CHATS_WITHOUT_FOLDER.into()]) {
            let mut chats = walk.list_sessions(&folder).files;
            chats.retain(|file| file.name.ends_with(".json") || file.name.ends_with(".jsonl"));
            // Going on with a `.json` leaves a `.jsonl` twin beside it.
            for twins in chats.chunk_by(|a, b| b.name.strip_prefix(&a.name) == Some("l")) {
                let files = twins.iter().cloned().map(SourceFile::transcript);
                walk.found(agent, files.collect());
            }
        }
    }

    fn recognise(&self, path: &Path, probe: &Probe) -> Option<Source> {
        let is_ours = probe
            .any_record(|record| is_chat(record) || (record["kind"] == 0 && is_chat(&record["v"])));
        if !is_ours {
            return None;
        }
        Source::single(AGENT, path, &[WORKSPACES, "globalStorage"])
    }

    fn gather(&self, source: &mut Source) -> Result<()> {
        if let Some(name) = workspace::description_of(source.name()) {
            source.add_side_file(&name);
        }
        Ok(())
    }

    fn read(&self, _: Agent, files: &dyn Files, sink: &mut dyn Sink) -> Result<()> {
        files
            .transcripts()
            .iter()
            .try_for_each(|name| read::chat(files, name, sink))
    }
}

/// A file made by Export Chat has no id and no date.
fn is_chat(value: &Value) -> bool {
    let is_dated = value["sessionId"].is_string() && value["creationDate"].is_number();
    value["requests"].is_array() && (is_dated || value["responderUsername"].is_string())
}
