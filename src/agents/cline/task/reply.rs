//! What the model wrote. Until models had calls of their own, it wrote them as XML in its text.

use serde_json::{Map, Value, json};

use crate::agents::support::checklist::spell_out_todos;
use crate::agents::support::json::Lenient;
use crate::model::{Kind, Message};

/// The tags that are no mere text.
const TAGS: [&str; 28] = [
    "thinking",
    "access_mcp_resource",
    "apply_diff",
    "ask_followup_question",
    "attempt_completion",
    "browser_action",
    "codebase_search",
    "condense",
    "execute_command",
    "fetch_instructions",
    "insert_content",
    "list_code_definition_names",
    "list_files",
    "load_mcp_documentation",
    "new_task",
    "plan_mode_respond",
    "plan_mode_response",
    "read_file",
    "replace_in_file",
    "run_slash_command",
    "search_and_replace",
    "search_files",
    "summarize_task",
    "switch_mode",
    "update_todo_list",
    "use_mcp_tool",
    "web_fetch",
    "write_to_file",
];

/// For a tool through which the model only speaks: the kind of that, and the argument that holds it.
pub fn speech_of(tool: &str) -> Option<(Kind, &'static str)> {
    match tool {
        "attempt_completion" => Some((Kind::Reply, "result")),
        "plan_mode_respond" | "plan_mode_response" => Some((Kind::Reply, "response")),
        "summarize_task" => Some((Kind::Summary, "context")),
        _ => None,
    }
}

/// Cuts a reply into text, thinking and calls. The calls have no ids yet.
pub fn split_xml(reply: &Message) -> Vec<Message> {
    let time = reply.time;
    let mut parts = Vec::new();
    let mut rest = reply.text.as_str();
    while let Some((before, tag, opened)) = next_tag(rest)
        && let Some((inside, after)) = opened.split_once(&format!("</{tag}>"))
    {
        parts.push(Message::new(Kind::Reply, time, before.trim()));
        parts.push(match tag {
            "thinking" => Message::new(Kind::Thinking, time, inside.trim()),
            tool => Message::call(time, tool, "", parameters(inside).to_string()),
        });
        rest = after;
    }
    parts.push(Message::new(Kind::Reply, time, rest.trim()));
    parts
}

/// The text before the first of [`TAGS`], that tag, and the text after it.
fn next_tag(text: &str) -> Option<(&str, &'static str, &str)> {
    text.match_indices('<').find_map(|(start, _)| {
        let (before, rest) = text.split_at(start);
        TAGS.iter().find_map(|&tag| {
            let after = rest
                .strip_prefix('<')?
                .strip_prefix(tag)?
                .strip_prefix('>')?;
            Some((before, tag, after))
        })
    })
}

fn parameters(call: &str) -> Value {
    let mut parameters = Map::new();
    let mut rest = call;
    while let Some((_, opening)) = rest.split_once('<')
        && let Some((name, opened)) = opening.split_once('>')
    {
        let closing = format!("</{name}>");
        // Nothing is escaped, so a file's content may hold the tag that ends it.
        let (value, after) = if name == "content" {
            let (value, after) = opened.rsplit_once(&closing).unwrap_or((opened, ""));
            (value.strip_prefix('\n').unwrap_or(value), after)
        } else {
            let (value, after) = opened.split_once(&closing).unwrap_or((opened, ""));
            (value.trim(), after)
        };
        parameters.insert(name.into(), value.into());
        rest = after;
    }
    parameters.into()
}

/// Gives a call the arguments that other agents' calls have, or makes it the reply that it is.
pub fn in_common_shape(call: Message) -> Message {
    let mut arguments: Value = serde_json::from_str(&call.text).unwrap_or_default();
    if let Some((kind, argument)) = speech_of(call.tool_name()) {
        return Message::new(kind, call.time, arguments[argument].text());
    }
    spell_out_todos(&mut arguments);
    let Some(fields) = arguments.as_object_mut() else {
        return call;
    };
    // Roo Code nests the files of a call in one parameter.
    let nested = fields
        .get("args")
        .and_then(Value::filled)
        .unwrap_or_default();
    let mut paths = nested.split("<path>").skip(1);
    if let Some((path, _)) = paths.next().and_then(|rest| rest.split_once("</path>")) {
        fields.entry("path").or_insert(path.trim().into());
    }
    let first_file = nested.split("</file>").next().unwrap_or_default();
    let edits = replacements(fields.get("diff").map_or(first_file, Value::text));
    if !edits.is_empty() {
        fields.shift_remove("diff");
        fields.insert("edits".into(), edits.into());
    }
    Message {
        text: arguments.to_string(),
        ..call
    }
}

/// The blocks of a diff, each of the form SEARCH, old lines, `=======`, new lines, REPLACE.
fn replacements(diff: &str) -> Vec<Value> {
    let is_marker = |line: &str, signs: [char; 2], word: &str| {
        line.starts_with(signs) && line.trim_start_matches(signs).trim() == word
    };
    let mut edits = Vec::new();
    let mut lines = diff.lines();
    while lines.any(|line| is_marker(line, ['<', '-'], "SEARCH")) {
        let old: Vec<_> = lines
            .by_ref()
            .take_while(|line| line.trim_end() != "=======")
            .skip_while(|line| is_line_hint(line))
            .collect();
        let new: Vec<_> = lines
            .by_ref()
            .take_while(|line| !is_marker(line, ['>', '+'], "REPLACE"))
            .collect();
        edits.push(json!({ "old_string": old.join("\n"), "new_string": new.join("\n") }));
    }
    edits
}

/// Roo Code's blocks begin by saying where in the file to look.
fn is_line_hint(line: &str) -> bool {
    line.starts_with(":start_line:") || line.starts_with(":end_line:") || line == "-------"
}
