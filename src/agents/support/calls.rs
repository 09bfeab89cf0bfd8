//! Joins results to their calls, notes the files that they changed, and marks our own output where
//! it comes back in a transcript.

use foldhash::HashMap;

use crate::agents::HOOK_MARK;
use crate::agents::tools::{Action, Call, ToolKind};
use crate::model::{ChangeKind, FileChange, Kind, Message, tool};

/// Agents wrap a hook's text, so its mark is looked for this far into a message, in bytes.
const HOOK_MARK_REACH: usize = 200;
/// How the results of tools that write a file say that it is new, and how far in.
const CREATED_PHRASES: [&str; 3] = [
    "File created successfully",
    "Successfully created",
    "action: create",
];
const CREATED_REACH: usize = 80;
/// How agents start the names of our MCP server's tools.
const OUR_TOOL_PREFIXES: [&str; 3] = ["mcp__sessions__", "mcp_sessions_", "sessions_"];

/// The calls that still wait for their results, by their ids.
#[derive(Default)]
pub struct Calls(HashMap<String, Waiting>);

struct Waiting {
    tool: Option<String>,
    echo: bool,
    changes: Vec<FileChange>,
}

impl Calls {
    pub fn awaits(&self, call_id: &str) -> bool {
        self.0.contains_key(call_id)
    }

    pub fn annotate(&mut self, message: &mut Message, cwd: Option<&str>) {
        match (message.kind, &message.call_id) {
            (Kind::ToolCall, Some(id)) => {
                let call = Call::of(message);
                let waiting = Waiting {
                    tool: message.tool.clone(),
                    echo: calls_us(&call, message.tool_name()),
                    changes: changes_of(&call, cwd),
                };
                message.echo = waiting.echo;
                self.0.insert(id.clone(), waiting);
            }
            (Kind::ToolResult, Some(id)) => {
                if let Some(call) = self.0.remove(id) {
                    call.annotate_result(message);
                }
            }
            (Kind::Context, _) => {
                message.echo = start_of(&message.text, HOOK_MARK_REACH).contains(HOOK_MARK)
            }
            _ => {}
        }
    }
}

impl Waiting {
    fn annotate_result(mut self, result: &mut Message) {
        result.tool = self.tool;
        result.echo = self.echo;
        if let [only] = &mut self.changes[..]
            && says_created(&result.text)
        {
            only.change = ChangeKind::Created;
        }
        if !result.failed && result.changes.is_empty() {
            result.changes = self.changes;
        }
    }
}

fn changes_of(call: &Call, cwd: Option<&str>) -> Vec<FileChange> {
    let mut changes: Vec<FileChange> = Vec::new();
    for edit in call.edits() {
        let path = tool::absolute(&edit.path, cwd);
        let change = match edit.action {
            Action::Create(_) => ChangeKind::Created,
            Action::Delete => ChangeKind::Deleted,
            _ => ChangeKind::Modified,
        };
        match changes.iter_mut().find(|earlier| earlier.path == path) {
            Some(earlier) if change == ChangeKind::Deleted => earlier.change = change,
            Some(_) => {}
            None => changes.push(FileChange { path, change }),
        }
    }
    changes
}

fn start_of(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

fn says_created(result: &str) -> bool {
    let start = start_of(result, CREATED_REACH);
    CREATED_PHRASES.iter().any(|phrase| start.contains(phrase))
}

/// True for a call of our MCP server, or a shell command that runs us.
fn calls_us(call: &Call, tool: &str) -> bool {
    if OUR_TOOL_PREFIXES
        .iter()
        .any(|prefix| tool.starts_with(prefix))
    {
        return true;
    }
    if call.kind() == ToolKind::Script && call.mentions("tools.mcp__sessions__") {
        return true;
    }
    call.mentions("sessions") && call.command().is_some_and(|command| runs_us(&command))
}

fn runs_us(command: &str) -> bool {
    // The lines of a here-document are not commands, and may start with any word.
    if command.contains("<<") {
        return false;
    }
    command.split([';', '|', '&', '(', '\n']).any(|step| {
        let program = step.split_whitespace().find(|word| !word.contains('='));
        program.map(tool::file_name) == Some("sessions")
    })
}
