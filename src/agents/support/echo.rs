//! Tells our own output where it comes back in a transcript, so that it is left out of the index.
//!
//! What is in doubt is not ours. A search that finds an earlier search is a nuisance, but output
//! that is wrongly left out can never be found.

use crate::agents::HOOK_MARK;
use crate::agents::tools::{Call, ToolKind};
use crate::model::tool;

/// Agents wrap a hook's text, so its mark is looked for this far into a message, in bytes.
const HOOK_MARK_REACH: usize = 200;
/// How agents start the names of our MCP server's tools.
const TOOL_PREFIXES: [&str; 4] = ["mcp__sessions__", "mcp_sessions_", "sessions_", "sessions-"];
/// The prefix alone does not tell, since other programs have tools such as `sessions_spawn`.
const TOOLS: [&str; 9] = [
    "search",
    "read",
    "list",
    "blame",
    "fix",
    "commands",
    "session_resume",
    "session_event",
    "remember",
];
const PROGRAM: &str = "sessions";
/// Commands that may stand beside ours, because they print nothing worth finding.
const QUIET_PROGRAMS: [&str; 5] = ["cd", "echo", "export", "set", "true"];

pub fn is_hook_text(text: &str) -> bool {
    let start = &text[..text.floor_char_boundary(HOOK_MARK_REACH)];
    // Without the space it is a Markdown link, or the heading of a table in TOML.
    start
        .match_indices(HOOK_MARK)
        .any(|(at, mark)| text[at + mark.len()..].starts_with(' '))
}

/// True for a call of our MCP server, or a script or a shell command whose output is all ours.
pub fn calls_only_us(call: &Call, tool: &str, arguments: &str) -> bool {
    if is_our_tool(tool) {
        return true;
    }
    if !call.mentions(PROGRAM) {
        return false;
    }
    if call.kind() == ToolKind::Script {
        let tools = tools_in_script(arguments);
        if !tools.is_empty() && tools.iter().all(|tool| is_our_tool(tool)) {
            return true;
        }
        if tools.len() > 1 {
            return false;
        }
    }
    call.command().is_some_and(|command| runs_only_us(&command))
}

fn is_our_tool(name: &str) -> bool {
    TOOL_PREFIXES
        .iter()
        .filter_map(|prefix| name.strip_prefix(prefix))
        .any(|tool| TOOLS.contains(&tool))
}

/// The NAME of each `tools.NAME` in a script.
fn tools_in_script(script: &str) -> Vec<&str> {
    let ends_name = |c: char| !c.is_alphanumeric() && c != '_';
    let after_each = script.split("tools.").skip(1);
    after_each
        .filter_map(|rest| rest.split(ends_name).next())
        .collect()
}

fn runs_only_us(command: &str) -> bool {
    let mut runs_us = false;
    for pipeline in pipelines(command) {
        let programs: Vec<_> = pipeline.into_iter().filter_map(program_of).collect();
        // The others in our pipeline only feed us, or filter what we print.
        if programs.contains(&PROGRAM) {
            runs_us = true;
        } else if !programs.iter().all(|name| QUIET_PROGRAMS.contains(name)) {
            return false;
        }
    }
    runs_us
}

/// The first word that sets no variable, without its folder or Windows' extension.
fn program_of(step: &str) -> Option<&str> {
    let word = step.split_whitespace().find(|word| !word.contains('='))?;
    let name = tool::file_name(word.trim_matches(['"', '\'']));
    Some(name.strip_suffix(".exe").unwrap_or(name))
}

/// A shell command's pipelines, each as its steps. What is quoted or escaped separates nothing.
fn pipelines(command: &str) -> Vec<Vec<&str>> {
    let mut pipelines = Vec::new();
    let mut steps = Vec::new();
    let mut start = 0;
    let mut quote = None;
    let mut bytes = command.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        if byte == b'\\' && quote != Some(b'\'') {
            bytes.next();
        } else if quote == Some(byte) {
            quote = None;
        } else if quote.is_none() && matches!(byte, b'"' | b'\'') {
            quote = Some(byte);
        } else if quote.is_none() && is_separator(command, at) {
            steps.push(&command[start..at]);
            start = at + 1;
            let is_pipe = byte == b'|' && !command[..at].ends_with('|');
            if !is_pipe {
                pipelines.push(std::mem::take(&mut steps));
            }
        }
    }
    steps.push(&command[start..]);
    pipelines.push(steps);
    pipelines
}

fn is_separator(command: &str, at: usize) -> bool {
    match command.as_bytes()[at] {
        b';' | b'|' | b'(' | b')' | b'`' | b'\n' => true,
        // In `2>&1` and `&>file` it belongs to a redirection.
        b'&' => !command[..at].ends_with('>') && !command[at + 1..].starts_with('>'),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_ours_when_all_its_output_is() {
        for command in [
            "sessions search 'a;b' \"c|d\"",
            "cd /p && SESSIONS_HOME=/x ~/bin/sessions list 2>&1 | head -5",
            "git log | sessions append notes || true",
            "id=$(sessions new)\necho $id",
            r"C:\bin\sessions.exe list",
            "sessions search 語\\語",
        ] {
            assert!(runs_only_us(command), "{command}");
        }
        for command in [
            "grep -rE 'users|sessions|tokens' src",
            "grep users\\|sessions src",
            "python3 -c \"\nsessions = load()\nprint(sessions)\"",
            "git commit -m \"Say \\\"no\\\"\n\nsessions now expire\"",
            "cat <<END\nsessions\nEND",
            "cargo test && sessions event task_completed done",
            "sessions list || make",
            "echo 'a; sessions list'",
            "",
        ] {
            assert!(!runs_only_us(command), "{command}");
        }
    }

    #[test]
    fn a_link_or_a_heading_is_no_hook_text() {
        assert!(is_hook_text("<hook>[sessions] Memories"));
        assert!(!is_hook_text("See [sessions](docs.md)"));
        assert!(!is_hook_text("[sessions]\nttl = 5"));
    }
}
