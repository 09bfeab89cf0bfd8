//! An answer as the model gave it: one round for each request, with the real calls and their output.

use std::collections::VecDeque;

use foldhash::HashMap;
use serde_json::{Value, json};

use super::step::{Step, ToolUse, text_in};
use super::{SKIPPED, parts};
use crate::agents::support::json::Lenient;
use crate::agents::tools::ToolGroup;

/// A result has no status. These are how the editor's own complaints start.
const FAILURES: [&str; 3] = [
    "ERROR while calling tool",
    "ERROR: Your input to the tool",
    SKIPPED,
];
/// What the editing tools say when they have changed a file.
const EDITED: &str = "successfully";

/// Empty for a turn that has no rounds.
pub fn steps(request: &Value) -> Vec<Step> {
    let metadata = &request["result"]["metadata"];
    let mut failures = failures_by_command(request["response"].items());
    let mut steps = Vec::new();
    for round in metadata["toolCallRounds"].items() {
        steps.push(Step::Thinking(text_in(&round["thinking"]["text"])));
        steps.push(Step::Reply(round["response"].text().into()));
        for call in round["toolCalls"].items() {
            let result = metadata["toolCallResults"].get(call["id"].text());
            let mut tool = tool_use(call, result.map(output_of));
            let arguments = call["arguments"].unpacked();
            if let Some(runs) = failures.get_mut(arguments["command"].text()) {
                tool.failed |= runs.pop_front() == Some(true);
            }
            steps.extend(for_each_file(tool, &arguments).into_iter().map(Step::Tool));
        }
        steps.push(Step::EndOfRound(round["id"].text().into()));
    }
    steps
}

/// Whether each run of a command failed. Only the displayed parts have exit codes, and their ids
/// are not those of the calls.
fn failures_by_command(response: &[Value]) -> HashMap<&str, VecDeque<bool>> {
    let mut failures = HashMap::<_, VecDeque<_>>::default();
    for part in response {
        if let Some(command) = parts::command_in(part) {
            let runs = failures.entry(command).or_default();
            runs.push_back(parts::has_failed(part));
        }
    }
    failures
}

fn tool_use(call: &Value, output: Option<String>) -> ToolUse {
    let name = call["name"].text();
    let text = output.as_deref().unwrap_or_default();
    let failed = match ToolGroup::of_tool(name) {
        Some(ToolGroup::Edit) => !text.is_empty() && !text.contains(EDITED),
        _ => FAILURES.iter().any(|failure| text.starts_with(failure)),
    };
    ToolUse {
        name: name.into(),
        arguments: call["arguments"].verbatim(),
        output,
        failed,
    }
}

/// One tool replaces text in several files at once. It becomes a call for each file, in the shape
/// that other agents' calls have.
fn for_each_file(tool: ToolUse, arguments: &Value) -> Vec<ToolUse> {
    let replacements = arguments["replacements"].items();
    if tool.name != "multi_replace_string_in_file" || replacements.is_empty() {
        return vec![tool];
    }
    let text = tool.output.as_deref().unwrap_or_default();
    let call_on = |edits: &[Value]| {
        let path = edits.first().map_or("", |edit| edit["filePath"].text());
        // The files that were changed are listed one on a line, on Windows in the editor's spelling.
        let spelling = path.replace('\\', "/");
        let is_listed = |line: &str| line.replace('\\', "/").eq_ignore_ascii_case(&spelling);
        ToolUse {
            name: tool.name.clone(),
            arguments: json!({ "filePath": path, "edits": edits }).to_string(),
            output: tool.output.clone(),
            failed: tool.failed || !(text.is_empty() || text.lines().any(is_listed)),
        }
    };
    let by_file = replacements.chunk_by(|a, b| a["filePath"] == b["filePath"]);
    by_file.map(call_on).collect()
}

/// Each piece of a result is a string, or a tree whose leaves are the text.
fn output_of(result: &Value) -> String {
    let mut output = String::new();
    for piece in result["content"].items() {
        end_line(&mut output);
        output.push_str(piece["value"].text());
        add_leaves(&piece["value"]["node"], &mut output);
    }
    output
}

fn add_leaves(node: &Value, output: &mut String) {
    if node["lineBreakBefore"] == true {
        end_line(output);
    }
    output.push_str(node["text"].text());
    for child in node["children"].items() {
        add_leaves(child, output);
    }
}

fn end_line(output: &mut String) {
    if !output.is_empty() && !output.ends_with('\n') {
        output.push('\n');
    }
}
