//! The shell commands of a session, each with its outcome.

use foldhash::HashMap;

use crate::agents::tools::{Call, ToolGroup};
use crate::agents::{is_still_running, never_ran};
use crate::error::Result;
use crate::model::{Kind, Message, Timestamp, Transcript, tool};
use crate::store::Db;

/// The names that agents give to the argument that says where a command runs.
const FOLDER_FIELDS: [&str; 4] = ["workdir", "cwd", "dir_path", "directory"];

/// A command that an agent ran.
#[derive(Clone, Debug)]
pub struct Run {
    /// The number of the call.
    pub message: u32,
    /// The number of its result.
    pub result: Option<u32>,
    pub time: Timestamp,
    pub command: String,
    /// The folder that the call names, else the session's. An earlier `cd` is not followed.
    pub cwd: Option<String>,
    /// What the agent recorded. `None` without a result, or if the command was left running.
    pub failed: Option<bool>,
}

/// A run with what it printed, which is empty without a result.
pub struct RunWithOutput {
    pub run: Run,
    pub output: String,
}

/// The session's own runs on all its branches, oldest first. Calls that it inherited from the
/// session that it was forked from, and calls that never ran, are left out.
///
/// Only the commands that are `wanted` are given, and only their results are read.
pub fn with_outputs(
    db: &Db,
    outline: &Transcript,
    wanted: impl Fn(&str) -> bool,
) -> Result<Vec<RunWithOutput>> {
    let row = db.row_of(outline.session.id())?;
    let folder = outline.session.folder();
    let mut runs = Vec::new();
    for (call, result) in shell_calls(outline) {
        let Some(call) = db.with_sound_text(row, call)? else {
            continue;
        };
        let Some(mut run) = run_of(&call, folder).filter(|run| wanted(&run.command)) else {
            continue;
        };
        let mut output = String::new();
        if let Some(result) = result
            && let Some(result) = db.with_sound_text(row, result)?
        {
            if never_ran(&result) {
                continue;
            }
            run.result = Some(result.number);
            run.failed = (!is_still_running(&result)).then_some(result.failed);
            output = result.text;
        }
        runs.push(RunWithOutput { run, output });
    }
    runs.sort_by_key(|each| each.run.time);
    Ok(runs)
}

/// The calls of shell tools, each with its result. Some agents use one id for many calls, so a
/// result answers the latest call with its id.
fn shell_calls(outline: &Transcript) -> Vec<(&Message, Option<&Message>)> {
    let mut calls = Vec::new();
    let mut waiting = HashMap::default();
    for message in &outline.messages {
        let id = message.call_id.as_deref();
        if message.kind == Kind::ToolCall {
            let is_shell = ToolGroup::of_tool(message.tool_name()) == Some(ToolGroup::Shell);
            if is_shell && !message.inherited {
                waiting.insert(id, calls.len());
                calls.push((message, None));
            } else {
                waiting.remove(&id);
            }
        } else if message.kind == Kind::ToolResult
            && let Some(index) = waiting.remove(&id)
        {
            calls[index].1 = Some(message);
        }
    }
    calls
}

/// A run that has no outcome yet. A patch that is handed to the shell tool is an edit, and no run.
fn run_of(message: &Message, folder: Option<&str>) -> Option<Run> {
    let call = Call::of(message);
    let command = call.command()?;
    if command.trim().is_empty() || command.starts_with("apply_patch") {
        return None;
    }
    let named_folder = FOLDER_FIELDS
        .iter()
        .find_map(|field| call.arguments[field].as_str())
        .filter(|named| !matches!(*named, "" | "."));
    Some(Run {
        message: message.number,
        result: None,
        time: message.time,
        command: command.into(),
        cwd: match named_folder {
            Some(named) => Some(tool::absolute(named, folder)),
            None => folder.map(String::from),
        },
        failed: None,
    })
}
