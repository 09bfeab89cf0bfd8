//! Tool calls, and their results with whether they failed and which files they changed.

use serde_json::Value;

use crate::agents::support::json::Lenient;
use crate::model::{ChangeKind, FileChange, Message, Timestamp};

/// How many of an output's first lines may state its exit code.
const STATUS_LINES: usize = 4;

/// What the events between a call and its output say about it.
#[derive(Default)]
pub struct CallReport {
    failed: bool,
    changes: Vec<FileChange>,
}

impl CallReport {
    pub fn note_command(&mut self, event: &Value) {
        self.failed |= event["exit_code"].as_i64().is_some_and(|code| code != 0);
    }

    pub fn note_patch(&mut self, event: &Value) {
        let was_applied = event["status"] == "completed" || event["success"] == true;
        if !was_applied {
            self.failed = true;
            return;
        }
        for (path, details) in event["changes"].as_object().into_iter().flatten() {
            // A move deletes one file and creates another.
            let moved_to = details["move_path"].filled();
            let change = match details["type"].text() {
                "add" => ChangeKind::Created,
                "delete" => ChangeKind::Deleted,
                _ if moved_to.is_some() => ChangeKind::Deleted,
                _ => ChangeKind::Modified,
            };
            self.changes.push(FileChange {
                path: path.clone(),
                change,
            });
            if let Some(path) = moved_to {
                self.changes.push(FileChange {
                    path,
                    change: ChangeKind::Created,
                });
            }
        }
    }
}

pub fn call(item: &Value, time: Timestamp) -> Message {
    let arguments = ["arguments", "input", "action"]
        .iter()
        .map(|field| &item[field])
        .find(|value| !value.is_null())
        .map(Lenient::verbatim)
        .unwrap_or_default();
    Message::call(time, &tool_name(item), call_id(item), arguments)
}

fn call_id(item: &Value) -> &str {
    item["call_id"].as_str().unwrap_or(item["id"].text())
}

/// A built-in tool is named by the item's type, and an MCP tool by its server and its own name.
fn tool_name(item: &Value) -> String {
    let built_in = item["type"].text().trim_end_matches("_call");
    let name = item["name"].as_str().unwrap_or(built_in);
    let namespace = item["namespace"].text();
    if namespace.starts_with("mcp__") {
        format!("{}__{name}", namespace.trim_end_matches('_'))
    } else {
        name.into()
    }
}

pub fn result(item: &Value, time: Timestamp, report: CallReport) -> Message {
    let parts = match &item["output"] {
        Value::Array(parts) => parts.as_slice(),
        single => std::slice::from_ref(single),
    };
    let mut output = String::new();
    let mut failed = report.failed;
    for part in parts {
        let text = part
            .as_str()
            .or(part["text"].as_str())
            .unwrap_or(part["content"].text());
        // Some tools wrap their output in JSON, beside the exit code.
        let wrapper = if text.starts_with('{') {
            Value::from(text).unpacked()
        } else {
            Value::Null
        };
        failed |= exit_code(text, &wrapper).is_some_and(|code| code != 0);
        failed |= text.starts_with("apply_patch verification failed");
        output.push_str(wrapper["output"].as_str().unwrap_or(text));
    }
    let mut result = Message::result(time, call_id(item), output, failed);
    result.changes = report.changes;
    result
}

fn exit_code(text: &str, wrapper: &Value) -> Option<i64> {
    let stated_in = |line: &str| {
        let code = line
            .strip_prefix("Process exited with code ")
            .or(line.strip_prefix("Exit code: "))?;
        code.parse().ok()
    };
    wrapper["exit_code"]
        .as_i64()
        .or(wrapper["metadata"]["exit_code"].as_i64())
        .or_else(|| text.lines().take(STATUS_LINES).find_map(stated_in))
}
