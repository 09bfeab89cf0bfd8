//! Joins results to their calls, notes the files that they changed, and marks our own output where
//! it comes back in a transcript.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::echo;
use crate::agents::tools::{Action, Call};
use crate::model::{ChangeKind, FileChange, Kind, Message, tool};

/// How the results of tools that write a file say that it is new, and how far in.
const CREATED_PHRASES: [&str; 4] = [
    "Created file successfully",
    "File created successfully",
    "Successfully created",
    "action: create",
];
const CREATED_REACH: usize = 80;

/// The calls that still wait for their results, by their ids.
#[derive(Default, Serialize, Deserialize)]
pub struct Calls(HashMap<String, Waiting>);

#[derive(Serialize, Deserialize)]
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
                    echo: echo::calls_only_us(&call, message.tool_name(), &message.text),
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
            (Kind::Context, _) => message.echo = echo::is_hook_text(&message.text),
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

fn says_created(result: &str) -> bool {
    let start = &result[..result.floor_char_boundary(CREATED_REACH)];
    CREATED_PHRASES.iter().any(|phrase| start.contains(phrase))
}
