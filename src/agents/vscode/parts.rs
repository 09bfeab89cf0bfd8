//! An answer as the editor displayed it. It lacks most tools' arguments and output, so it serves
//! where a turn has no rounds.

use serde_json::{Value, json};

use super::SKIPPED;
use super::step::{Step, ToolUse, text_in};
use super::workspace::path_in;
use crate::agents::support::json::Lenient;
use crate::model::{Skipped, tool};

/// The kinds of part that are no more than a control or a sign of progress.
const DECORATIONS: &[&str] = &[
    "autoModeResolution",
    "clearToPreviousToolInvocation",
    "codeblockUri",
    "command",
    "confirmation",
    "disabledClaudeHooks",
    "elicitation",
    "elicitationSerialized",
    "extensions",
    "hook",
    "mcpServersStarting",
    "multiDiffData",
    "prepareToolInvocation",
    "progressMessage",
    "progressTask",
    "progressTaskSerialized",
    "pullRequest",
    "treeData",
    "undoStop",
    "warning",
];
/// The values of `isConfirmed.type` for a call that the person did not allow.
const DENIED: u64 = 0;
const PASSED_OVER: u64 = 5;

pub fn steps(response: &[Value], skipped: &mut Skipped) -> Vec<Step> {
    let has_edits = response.iter().any(|part| part["kind"] == "textEditGroup");
    let mut steps = Vec::new();
    for part in response {
        let text = match part["kind"].text() {
            // The editor shows an edit inside a code block that is otherwise empty.
            "" if has_edits && is_bare_fence(part["value"].text()) => continue,
            "" => text_in(part),
            "markdownContent" | "markdownVuln" => text_in(&part["content"]),
            "inlineReference" => format!("`{}`", name_of_reference(part)),
            kind => {
                steps.extend(other_step(kind, part, skipped));
                continue;
            }
        };
        match steps.last_mut() {
            Some(Step::Reply(reply)) => reply.push_str(&text),
            _ => steps.push(Step::Reply(text)),
        }
    }
    steps
}

fn other_step(kind: &str, part: &Value, skipped: &mut Skipped) -> Option<Step> {
    match kind {
        "thinking" => Some(Step::Thinking(text_in(part))),
        "toolInvocationSerialized" => Some(Step::Tool(invocation(part))),
        "textEditGroup" | "notebookEditGroup" => Some(Step::Tool(ToolUse {
            name: "insert_edit_into_file".into(),
            arguments: json!({ "filePath": path_in(&part["uri"])? }).to_string(),
            output: Some(String::new()),
            failed: false,
        })),
        _ => {
            if !DECORATIONS.contains(&kind) {
                skipped.note_unknown(kind);
            }
            None
        }
    }
}

fn is_bare_fence(text: &str) -> bool {
    let text = text.trim();
    text.starts_with("```") && text.chars().all(|c| c == '`')
}

/// A reference is to a symbol, a file, or a place in a file.
fn name_of_reference(part: &Value) -> String {
    let target = &part["inlineReference"];
    let file = target.get("uri").unwrap_or(target);
    let name = part["name"].filled().or_else(|| target["name"].filled());
    name.unwrap_or_else(|| tool::file_name(file["path"].text()).into())
}

/// The command that the model asked for, if this part is a call of the terminal.
pub fn command_in(part: &Value) -> Option<&str> {
    let details = &part["toolSpecificData"];
    let command = details["commandLine"]["original"].as_str();
    command.or(details["command"].as_str())
}

pub fn has_failed(part: &Value) -> bool {
    let exit_code = part["toolSpecificData"]["terminalCommandState"]["exitCode"].as_i64();
    exit_code.is_some_and(|code| code != 0) || part["resultDetails"]["isError"] == true
}

fn invocation(part: &Value) -> ToolUse {
    let details = &part["toolSpecificData"];
    let (name, arguments) = match (command_in(part), details.get("rawInput")) {
        (Some(command), _) => ("run_in_terminal", json!({ "command": command })),
        (None, Some(input)) => (part["toolId"].text(), input.clone()),
        (None, None) => {
            let description = text_in(&part["invocationMessage"]);
            (part["toolId"].text(), json!({ "description": description }))
        }
    };
    let consent = &part["isConfirmed"];
    let is_declined =
        *consent == false || matches!(consent["type"].as_u64(), Some(DENIED | PASSED_OVER));
    let output = if is_declined {
        SKIPPED.into()
    } else {
        let printed = details["terminalCommandOutput"]["text"].filled();
        printed.unwrap_or_else(|| text_in(&part["pastTenseMessage"]))
    };
    ToolUse {
        name: name.into(),
        arguments: arguments.verbatim(),
        output: Some(output),
        failed: is_declined || has_failed(part),
    }
}
