//! Finds in a reply the edit that Aider says it applied to a file.

use serde_json::{Value, json};

const FENCE: &str = "```";

/// The tool and the arguments with which other agents would make that edit. For a format that is
/// not read here, they name the file alone.
pub fn call_for(reply: &str, path: &str) -> (&'static str, Value) {
    let replacements = replacements(reply, path);
    if !replacements.is_empty() {
        return ("edit", json!({ "file_path": path, "edits": replacements }));
    }
    match whole_file(reply, path) {
        Some(content) => ("write", json!({ "file_path": path, "content": content })),
        None => ("edit", json!({ "file_path": path })),
    }
}

/// Models dress a file's name as a heading, as code or in bold.
fn file_named_by(line: &str) -> &str {
    line.trim_matches(['#', '*', '`', ':', ' '])
}

fn is_marker(line: &str, start: &str, word: &str) -> bool {
    line.starts_with(start) && line.trim_end().ends_with(word)
}

/// The `SEARCH` and `REPLACE` blocks below the file's name.
fn replacements(reply: &str, path: &str) -> Vec<Value> {
    let mut found = Vec::new();
    let mut file = "";
    let mut lines = reply.lines();
    while let Some(line) = lines.next() {
        if is_marker(line, "<<<<<", "SEARCH") {
            let old = text_until(&mut lines, |line| line.trim_end() == "=======");
            let new = text_until(&mut lines, |line| is_marker(line, ">>>>>", "REPLACE"));
            if file == path {
                found.push(json!({ "old_string": old, "new_string": new }));
            }
        } else if !line.starts_with(FENCE) && !line.trim().is_empty() {
            file = file_named_by(line);
        }
    }
    found
}

/// The fenced text below the file's name, unless the reply is in a format of blocks.
fn whole_file(reply: &str, path: &str) -> Option<String> {
    if reply.lines().any(|line| is_marker(line, "<<<<<", "SEARCH")) {
        return None;
    }
    let mut lines = reply.lines();
    let mut previous = "";
    while let Some(line) = lines.next() {
        if line.starts_with(FENCE) && !line.ends_with("diff") && file_named_by(previous) == path {
            // The fence is made longer for a file that has fences of its own.
            let fence = line.trim_end_matches(|c| c != '`');
            return Some(text_until(&mut lines, |line| line.starts_with(fence)));
        }
        previous = line;
    }
    None
}

fn text_until(lines: &mut std::str::Lines, is_end: impl Fn(&str) -> bool) -> String {
    let inside = lines.take_while(|line| !is_end(line));
    inside.flat_map(|line| [line, "\n"]).collect()
}
