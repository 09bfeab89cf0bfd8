//! The messages in single events.

use foldhash::HashMap;
use serde_json::Value;

use crate::agents::support::json::{Lenient, attachment, data_url};
use crate::model::{ChangeKind, FileChange, Kind, Label, Message, Timestamp};

/// How the `source` of a user's message starts when the client wrote it.
const INJECTED_SOURCES: [&str; 3] = ["skill-", "system", "schedule-"];

/// A sub-agent's task is its prompt. What another agent says to the main one is none.
pub fn said(data: &Value, time: Timestamp, is_subagent: bool) -> Message {
    let source = data["source"].text();
    let is_injected = data["isAutopilotContinuation"] == true
        || INJECTED_SOURCES.iter().any(|mark| source.starts_with(mark))
        || (source.starts_with("agent-") && !is_subagent);
    let kind = if is_injected {
        Kind::Context
    } else {
        Kind::Prompt
    };
    Message::new(kind, time, data["content"].text())
}

/// What the client sent along with a user's message, other than the time of day.
pub fn injected(data: &Value, time: Timestamp) -> Message {
    let mut sent = data["transformedContent"].text();
    if sent.starts_with("<current_datetime>")
        && let Some((_, rest)) = sent.split_once("</current_datetime>")
    {
        sent = rest;
    }
    let added = sent.replacen(data["content"].text().trim(), "", 1);
    Message::new(Kind::Context, time, added.trim())
}

pub fn call(request: &Value, time: Timestamp) -> Message {
    let arguments = &request["arguments"];
    // Early releases had one tool for what three do now.
    let name = match (request["name"].text(), arguments["command"].text()) {
        ("str_replace_editor", name @ ("view" | "create")) => name,
        ("str_replace_editor", _) => "edit",
        (name, _) => name,
    };
    let id = request["toolCallId"].text();
    Message::call(time, name, id, arguments.verbatim())
}

pub fn result(data: &Value, time: Timestamp) -> Message {
    let output = data["result"]["content"].filled();
    let text = output.unwrap_or_else(|| data["error"]["message"].verbatim());
    if data["isUserRequested"] == true {
        return Message::labelled(Label::ShellOutput, time, text);
    }
    // A command that ran is a success to the client, whatever its exit code.
    let exit_code = data["shellExecution"]["exitCode"].as_i64();
    let exit_code = exit_code.or_else(|| stated_exit_code(&text));
    let failed = data["success"] == false || exit_code.is_some_and(|code| code != 0);
    let mut result = Message::result(time, data["toolCallId"].text(), text, failed);
    if !failed {
        let edits = data["fileEdits"].items().iter();
        result.changes = edits.filter_map(file_change).collect();
    }
    result
}

/// Older releases tell the code only in the output's last line: `<exited with exit code 1>`.
fn stated_exit_code(output: &str) -> Option<i64> {
    let last_line = output.lines().next_back()?;
    let status = last_line.strip_prefix('<')?.strip_suffix('>')?;
    status.rsplit_once(" with exit code ")?.1.parse().ok()
}

fn file_change(edit: &Value) -> Option<FileChange> {
    let change = match edit["kind"].text() {
        "create" => ChangeKind::Created,
        "delete" => ChangeKind::Deleted,
        _ => ChangeKind::Modified,
    };
    let path = edit["path"].filled()?;
    Some(FileChange { path, change })
}

/// The texts of images, by id. The client logs each once, before the events that name it.
#[derive(Default)]
pub struct Assets(HashMap<String, String>);

impl Assets {
    pub fn add(&mut self, asset: &Value, with_data: bool) {
        if let Some(text) = inline_text(asset, with_data) {
            self.0.insert(asset["assetId"].text().into(), text);
        }
    }

    /// One without data is known by its path or its name.
    pub fn attachment(&self, entry: &Value, time: Timestamp, with_data: bool) -> Message {
        let names = ["path", "filePath", "url", "displayName", "mimeType"];
        let text = inline_text(entry, with_data)
            .or_else(|| self.0.get(entry["assetId"].text()).cloned())
            .or_else(|| names.iter().find_map(|name| entry[name].filled()));
        Message::new(Kind::Attachment, time, text.unwrap_or_default())
    }
}

fn inline_text(entry: &Value, with_data: bool) -> Option<String> {
    let url = data_url(entry["mimeType"].as_str()?, entry["data"].as_str()?);
    Some(attachment(Timestamp::default(), &url, with_data).text)
}
